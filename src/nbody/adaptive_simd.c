/* The adaptive integrator's sweep, with a step's eight nodes in the lanes of vectors. */
#include <float.h>

#include "nbody/adaptive.h"
#include "nbody/pair_simd.h"

/* The columns from `node` on. The largest term, that of row 0, comes last. */
PENTAD_INLINE vf64 product(const radau_matrix *matrix, const double polynomial[RADAU_NODES],
                           int node)
{
    vf64 sum = {0};
#pragma GCC unroll 8
    for (int j = RADAU_NODES - 1; j >= 0; j--)
        sum = vf64_madd(vf64_load(&matrix->rows[j][node]), vf64_splat(polynomial[j]), sum);
    return sum;
}

static void transform(const radau_matrix *matrix, const double from[3][RADAU_NODES],
                      double to[3][RADAU_NODES])
{
    for (int axis = 0; axis < 3; axis++)
        for (int node = 0; node < RADAU_NODES; node += F64_LANES)
            vf64_store(&to[axis][node], product(matrix, from[axis], node));
}

/* The step multiplies before the node does, since their product would round alike at every step. */
static void place(const adaptive_system *system, double step)
{
    const vf64 kick = vf64_splat(system->gravity * step);
    adaptive_body *const end = system->bodies + system->count;
    for (adaptive_body *body = system->bodies; body < end; body++) {
        const adaptive_phase *start = &body->path.start;
        for (int node = 0; node < RADAU_NODES; node += F64_LANES) {
            UNROLLED for (int axis = 0; axis < 3; axis++)
            {
                const vf64 mean_velocity =
                    vf64_madd(kick, product(&pentad_radau_mean_kicks, body->path.pull[axis], node),
                              vf64_splat(start->velocity[axis].high));
                vf64_store(&body->shift[axis][node],
                           vf64_madd(vf64_load(&pentad_radau_nodes[node]), step * mean_velocity,
                                     vf64_splat(start->position[axis].low)));
            }
            UNROLLED for (int c = 0; c < ADAPTIVE_SUMS; c++)
                vf64_store(&body->sums[c][node], (vf64){0});
        }
    }
}

/* ---- Pulls ---- */

/* What a unit mass at `source` adds to each of the target's sums. */
PENTAD_INLINE void pair_terms(const adaptive_body *target, const adaptive_body *source, int node,
                              nbody_law law, vf64 terms[ADAPTIVE_SUMS])
{
    const double softening =
        target->softening > source->softening ? target->softening : source->softening;
    vf64 apart[3], distance2 = vf64_splat(law == NBODY_PLUMMER ? softening * softening : 0);
    UNROLLED for (int axis = 0; axis < 3; axis++)
    {
        apart[axis] =
            (source->path.start.position[axis].high - target->path.start.position[axis].high) +
            (vf64_load(&source->shift[axis][node]) - vf64_load(&target->shift[axis][node]));
        distance2 = vf64_madd(apart[axis], apart[axis], distance2);
    }
    vf64 distance = vf64_sqrt(distance2), factor = 1 / (distance * distance2);
    if (law == NBODY_SPLINE) {
        const vf64 reach2 = vf64_splat(nbody_size_squared(law, softening));
        const vi64 is_within = distance2 < reach2;
        if (vi32_any((vi32)is_within))
            factor = vf64_select(is_within, vf64_spline(distance2 + DBL_MIN, reach2).pull, factor);
        distance = vf64_sqrt(distance2 + softening * softening);
    }
    UNROLLED for (int axis = 0; axis < 3; axis++) terms[axis] = factor * apart[axis];
    terms[ADAPTIVE_STRENGTH] = factor * distance;
    terms[ADAPTIVE_STIFFNESS] = factor;
}

/*
 * pull_i += sum over j of m_j f(r) (x_j - x_i), for the sources from `source` to `end`
 *
 * Work:     a lane is a node, so no lane is idle and none is shuffled, whatever the count. The
 *           target's sums stay in registers. If `is_mutual`, each source gets the opposite pull.
 * Limit:    arithmetic, with one square root and one division for each pair.
 * Edges:    a pair at zero distance without softening gives a NaN, which refuses the step.
 * Rounding: separations keep their digits, as `shift` explains. The order of the sums is fixed.
 */
PENTAD_INLINE void meet(adaptive_body *target, adaptive_body *source, const adaptive_body *end,
                        int node, nbody_law law, bool is_mutual)
{
    vf64 sums[ADAPTIVE_SUMS], terms[ADAPTIVE_SUMS];
    const vf64 own_mass = vf64_splat(target->mass);
    UNROLLED for (int c = 0; c < ADAPTIVE_SUMS; c++) sums[c] = vf64_load(&target->sums[c][node]);
    for (; source < end; source++) {
        if (!is_mutual && source == target) continue;
        pair_terms(target, source, node, law, terms);
        const vf64 mass = vf64_splat(source->mass);
        UNROLLED for (int c = 0; c < ADAPTIVE_SUMS; c++)
        {
            double *theirs = &source->sums[c][node];
            sums[c] = vf64_madd(mass, terms[c], sums[c]);
            if (is_mutual)
                vf64_store(theirs,
                           vf64_madd(c < 3 ? -own_mass : own_mass, terms[c], vf64_load(theirs)));
        }
    }
    UNROLLED for (int c = 0; c < ADAPTIVE_SUMS; c++) vf64_store(&target->sums[c][node], sums[c]);
}

PENTAD_INLINE void pull_range(const adaptive_system *system, int64_t begin, int64_t end,
                              bool is_mutual)
{
    adaptive_body *const bodies = system->bodies, *const tracers = bodies + system->sources;
    for (adaptive_body *target = bodies + begin; target < bodies + end; target++) {
        adaptive_body *first = is_mutual ? target + 1 : bodies;
        for (int node = 0; node < RADAU_NODES; node += F64_LANES) {
            if (system->law == NBODY_SPLINE)
                meet(target, first, tracers, node, NBODY_SPLINE, is_mutual);
            else
                meet(target, first, tracers, node, NBODY_PLUMMER, is_mutual);
        }
    }
}

static void pull_on(const adaptive_system *system, int64_t begin, int64_t end)
{
    pull_range(system, begin, end, false);
}

static void pull_together(const adaptive_system *system)
{
    pull_range(system, 0, system->sources - 1, true);
}

static double adopt(const adaptive_system *system)
{
    vf64 largest = {0}, total = {0}; /* A NaN survives in a sum, but not in a maximum. */
    adaptive_body *const end = system->bodies + system->count;
    for (adaptive_body *body = system->bodies; body < end; body++) {
        for (int node = 0; node < RADAU_NODES; node += F64_LANES) {
            const vi64 is_later = vf64_load(&pentad_radau_nodes[node]) > 0;
            vf64 change = {0};
            UNROLLED for (int axis = 0; axis < 3; axis++)
            {
                const vf64 first =
                    vf64_select(is_later, vf64_splat(body->sums[axis][0]), (vf64){0});
                const vf64 pull = vf64_load(&body->sums[axis][node]) - first;
                change += vf64_abs(pull - vf64_load(&body->path.pull[axis][node]));
                vf64_store(&body->path.pull[axis][node], pull);
            }
            change /= vf64_load(&body->sums[ADAPTIVE_STRENGTH][node]) + DBL_MIN;
            largest = vf64_max(largest, change);
            total += change;
        }
    }
    double change = largest[0];
    for (int lane = 1; lane < F64_LANES; lane++)
        change = largest[lane] > change ? largest[lane] : change;
    return vi32_any((vi32) ~(total >= 0)) ? NAN : change;
}

const pentad_adaptive_kernels PENTAD_FOR_THIS_ISA(pentad_adaptive_kernels) = {
    .transform = transform,
    .place = place,
    .pull_on = pull_on,
    .pull_together = pull_together,
    .adopt = adopt,
};
