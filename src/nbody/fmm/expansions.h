/*
 * Cartesian expansions of g(r) = (r^2 + softening^2)^(-1/2). They are not traceless, since a
 * softened law is not harmonic: the far field is softened exactly as the near field is.
 *
 * With k = (kx, ky, kz), a cell's moments are M_k = sum of m u^k / k!, where u is its centre less a
 * body's position. A target's local terms L_j are the derivatives of sum of m g at its centre, and
 * L_j = sum over k of M_k D^(j + k) g(target's centre - cell's centre), for |j| + |k| <= FMM_ORDER.
 *
 * Lengths are measured in the cell's radius, the target's radius or their distance, so that only
 * ratios are raised to powers, and float32 has the range for any order.
 */
#ifndef PENTAD_NBODY_FMM_EXPANSIONS_H
#define PENTAD_NBODY_FMM_EXPANSIONS_H

#include "nbody/fmm/numbers.h"

#define TERMS_UP_TO(degree) (((degree) + 1) * ((degree) + 2) * ((degree) + 3) / 6)

enum {
    MOMENT_ORDER = FMM_ORDER - 1, /* Higher moments would change only the potential. */
    MOMENTS = TERMS_UP_TO(MOMENT_ORDER),
    LOCAL_TERMS = TERMS_UP_TO(FMM_ORDER)
};

typedef struct __attribute__((aligned(16))) fmm_moments {
    real terms[MOMENTS];
} fmm_moments;

/* ---- Terms ---- */

/* The powers of x, y and z. */
typedef struct term {
    int of[3];
} term;

PENTAD_INLINE int degree_of(term k)
{
    return k.of[0] + k.of[1] + k.of[2];
}

/* Terms are stored by degree: 1; x, y, z; xx, xy, xz, yy, yz, zz; and so on. */
PENTAD_INLINE int at(term k)
{
    const int yz = k.of[1] + k.of[2];
    return TERMS_UP_TO(degree_of(k) - 1) + yz * (yz + 1) / 2 + k.of[2];
}

/* The inverse, up to degree 6. */
PENTAD_INLINE term term_at(int k)
{
    const int degree = (k >= 1) + (k >= 4) + (k >= 10) + (k >= 20) + (k >= 35) + (k >= 56);
    const int rest = k - TERMS_UP_TO(degree - 1);
    const int yz =
        (rest >= 1) + (rest >= 3) + (rest >= 6) + (rest >= 10) + (rest >= 15) + (rest >= 21);
    const int z = rest - yz * (yz + 1) / 2;
    const term found = {{degree - yz, yz - z, z}};
    return found;
}

PENTAD_INLINE term product_of(term j, term k)
{
    const term product = {{j.of[0] + k.of[0], j.of[1] + k.of[1], j.of[2] + k.of[2]}};
    return product;
}

PENTAD_INLINE term raised(term k, int axis, int power)
{
    const term factor = {{axis == 0 ? power : 0, axis == 1 ? power : 0, axis == 2 ? power : 0}};
    return product_of(k, factor);
}

/* Of the axes in a term above degree 0. */
PENTAD_INLINE int first_axis_of(term k)
{
    return k.of[0] > 0 ? 0 : k.of[1] > 0 ? 1 : 2;
}

PENTAD_INLINE int power_of(term k, int axis)
{
    return axis == 0 ? k.of[0] : axis == 1 ? k.of[1] : k.of[2];
}

PENTAD_INLINE bool starts_degree(int k)
{
    return term_at(k).of[0] == degree_of(term_at(k));
}

/* Unrolled, a loop over terms has constant indices, and its expansions stay in registers. */
#define FOR_EACH_TERM(k, first, end) UNROLLED_FULLY for (int k = (first); k < (end); k++)
#define FOR_EACH_AXIS(axis) FOR_EACH_TERM (axis, 0, 3)

/* first u^k / k!, for each of so many terms. */
#define DEFINE_MONOMIALS(name, Number, count)                                                      \
    PENTAD_INLINE void name(Number first, const Number u[3], Number monomials[count])              \
    {                                                                                              \
        monomials[0] = first;                                                                      \
        FOR_EACH_TERM (k, 1, count) {                                                              \
            const term powers = term_at(k);                                                        \
            const int axis = first_axis_of(powers);                                                \
            monomials[k] = monomials[at(raised(powers, axis, -1))] *                               \
                           (u[axis] * (1 / (real)power_of(powers, axis)));                         \
        }                                                                                          \
    }

DEFINE_MONOMIALS(moment_monomials, real, MOMENTS)
DEFINE_MONOMIALS(local_monomials, lanes, LOCAL_TERMS)

/* ---- Moments ---- */

PENTAD_INLINE void add_body_moments(fmm_moments *moments, real mass, const real u[3])
{
    real monomials[MOMENTS];
    moment_monomials(mass, u, monomials);
    FOR_EACH_TERM (k, 0, MOMENTS) moments->terms[k] += monomials[k];
}

/*
 * Adds a child's, whose radius is `ratio` of its parent's and whose centre is at `u`. They move
 * along one axis at a time, from the highest down, so that each reads only those yet to move.
 */
PENTAD_INLINE void add_child_moments(fmm_moments *moments, fmm_moments child, real ratio,
                                     const real u[3])
{
    real scale = 1;
    FOR_EACH_TERM (k, 1, MOMENTS) {
        if (starts_degree(k)) scale *= ratio;
        child.terms[k] *= scale;
    }
    FOR_EACH_AXIS (axis)
        FOR_EACH_TERM (back, 1, MOMENTS) {
            const term powers = term_at(MOMENTS - back);
            real shift = 1;
            UNROLLED_FULLY for (int n = 1; n <= MOMENT_ORDER; n++)
            {
                shift *= u[axis] * (1 / (real)n);
                if (n <= powers.of[axis])
                    child.terms[MOMENTS - back] +=
                        shift * child.terms[at(raised(powers, axis, -n))];
            }
        }
    FOR_EACH_TERM (k, 0, MOMENTS) moments->terms[k] += child.terms[k];
}

/* ---- From moments to local terms ---- */

/*
 * The derivatives of g at `r`, where r^2 + softening^2 is 1. Differentiating
 * (r^2 + softening^2) dg/dx = -x g gives each from those of the two degrees below.
 */
PENTAD_INLINE void find_derivatives(const lanes r[3], lanes derivatives[LOCAL_TERMS])
{
    derivatives[0] = LANES(splat)(1);
    FOR_EACH_TERM (k, 1, LOCAL_TERMS) {
        const term powers = term_at(k);
        const int first = first_axis_of(powers);
        lanes sum = r[first] * (real)(1 - 2 * power_of(powers, first)) *
                    derivatives[at(raised(powers, first, -1))];
        FOR_EACH_AXIS (axis) {
            const int n = powers.of[axis];
            if (n > 0 && axis != first)
                sum = LANES(madd)(r[axis] * (real)(-2 * n),
                                  derivatives[at(raised(powers, axis, -1))], sum);
            if (n > 1)
                sum = LANES(madd)(LANES(splat)((real)((1 - n) * (axis == first ? n - 1 : n))),
                                  derivatives[at(raised(powers, axis, -2))], sum);
        }
        derivatives[k] = sum;
    }
}

/* A cell as a target sees it. */
typedef struct far_cell {
    lanes offset[3]; /* The target's centre less its own. */
    lanes softening2, radius;
    lanes moments[MOMENTS];
} far_cell;

/* Measures the moments in the softened distance, and gives its inverse. */
PENTAD_INLINE lanes scale_to_distance(far_cell *cell, lanes derivatives[LOCAL_TERMS])
{
    lanes distance2 = cell->softening2, r[3];
    for (int axis = 0; axis < 3; axis++)
        distance2 = LANES(madd)(cell->offset[axis], cell->offset[axis], distance2);
    const lanes inverse = LANES(inverse_root)(distance2);
    for (int axis = 0; axis < 3; axis++) r[axis] = cell->offset[axis] * inverse;
    find_derivatives(r, derivatives);

    lanes scale = LANES(splat)(1);
    FOR_EACH_TERM (k, 1, MOMENTS) {
        if (starts_degree(k)) scale *= cell->radius * inverse;
        cell->moments[k] *= scale;
    }
    return inverse;
}

PENTAD_INLINE lanes local_term(const far_cell *cell, const lanes derivatives[LOCAL_TERMS], term j)
{
    lanes sum = cell->moments[0] * derivatives[at(j)];
    FOR_EACH_TERM (k, 1, MOMENTS) {
        const term product = product_of(j, term_at(k));
        if (degree_of(product) <= FMM_ORDER)
            sum = LANES(madd)(cell->moments[k], derivatives[at(product)], sum);
    }
    return sum;
}

/*
 * Local terms above degree 0 are kept times the target's radius to one power less than their
 * degree, which makes them all accelerations.
 */
PENTAD_INLINE void add_local_terms(far_cell *cell, real target_radius, lanes local[LOCAL_TERMS])
{
    lanes derivatives[LOCAL_TERMS];
    const lanes inverse = scale_to_distance(cell, derivatives);
    lanes scale = inverse;
    FOR_EACH_TERM (j, 0, LOCAL_TERMS) {
        if (j > 0 && starts_degree(j)) scale *= j == 1 ? inverse : target_radius * inverse;
        local[j] = LANES(madd)(local_term(cell, derivatives, term_at(j)), scale, local[j]);
    }
}

/* ---- Forces. Sums are in the order of NBODY_COMPONENTS, with the potential positive. ---- */

/* Of one cell on bodies, whose positions stand for the target's centre. */
PENTAD_INLINE void add_cell_forces(far_cell *cell, lanes sums[NBODY_COMPONENTS])
{
    lanes derivatives[LOCAL_TERMS];
    const lanes inverse = scale_to_distance(cell, derivatives);
    sums[NBODY_POTENTIAL] += local_term(cell, derivatives, term_at(0)) * inverse;
    FOR_EACH_AXIS (axis)
        sums[axis] += local_term(cell, derivatives, term_at(1 + axis)) * inverse * inverse;
}

/* Of a target's local terms on bodies in it. */
PENTAD_INLINE void add_local_forces(const real local[LOCAL_TERMS], const real centre[3],
                                    real radius, const lanes position[3],
                                    lanes sums[NBODY_COMPONENTS])
{
    lanes u[3], monomials[LOCAL_TERMS], found[NBODY_COMPONENTS];
    for (int axis = 0; axis < 3; axis++)
        u[axis] = (position[axis] - centre[axis]) * inverse_or_zero(radius);
    for (int c = 0; c < NBODY_COMPONENTS; c++) found[c] = LANES(splat)(0);
    local_monomials(LANES(splat)(1), u, monomials);
    FOR_EACH_TERM (j, 1, LOCAL_TERMS) {
        const lanes derivative = LANES(splat)(local[j]);
        found[NBODY_POTENTIAL] = LANES(madd)(derivative, monomials[j], found[NBODY_POTENTIAL]);
        FOR_EACH_AXIS (axis)
            if (term_at(j).of[axis] > 0)
                found[axis] = LANES(madd)(derivative, monomials[at(raised(term_at(j), axis, -1))],
                                          found[axis]);
    }
    found[NBODY_POTENTIAL] = found[NBODY_POTENTIAL] * radius + local[0];
    for (int c = 0; c < NBODY_COMPONENTS; c++) sums[c] += found[c];
}

#endif
