/* Arithmetic on single bodies that the CPU and the GPU share: rounding, faults, steps and maps. */
#ifndef PENTAD_NBODY_BODY_H
#define PENTAD_NBODY_BODY_H

#include <float.h>
#include <math.h>
#include <string.h>

#include "nbody/kernels.h"

/* ---- Positions and masses as the forces see them ---- */

/* Rounds to the 24 bits of a float32, ties to even, but keeps the range of a float64. */
PENTAD_INLINE double nbody_round_to_single(double x)
{
    const int dropped = 53 - 24;
    const uint64_t dropped_bits = (1ULL << dropped) - 1;
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    bits = (bits + dropped_bits / 2 + ((bits >> dropped) & 1)) & ~dropped_bits;
    memcpy(&x, &bits, sizeof x);
    return x;
}

PENTAD_INLINE double nbody_coordinate(const nbody_field *field, int64_t body, int axis)
{
    const int dimensions = field->system.dimensions;
    const double x = axis < dimensions ? field->positions[body * dimensions + axis] : 0;
    return field->system.single ? nbody_round_to_single(x) : x;
}

PENTAD_INLINE double nbody_mass(const nbody_field *field, int64_t body)
{
    const double mass = field->masses[body];
    return field->system.single ? nbody_round_to_single(mass) : mass;
}

/* ---- Faults ---- */

/*
 * Within these limits neither m / r^3 nor G m / r^2 can underflow, which would cost digits unseen.
 * They overflow only for distances below 1e-80, and that shows in the sum.
 */
#define NBODY_LARGEST_VALUE 1e60
#define NBODY_SMALLEST_GRAVITY 1e-60
#define NBODY_SMALLEST_MASS 1e-100

enum { NBODY_INDEX_BITS = 30 };

/* A cause comes before what it may bring about, since the lowest fault is the one reported. */
typedef enum nbody_fault_kind {
    NBODY_NEGATIVE_MASS,
    NBODY_TINY_MASS,
    NBODY_WILD_MASS,
    NBODY_WILD_VELOCITY,
    NBODY_WILD_POSITION,
    NBODY_COINCIDENT,
    NBODY_COINCIDENT_IN_SINGLE,
    NBODY_OVERFLOW,
    NBODY_BEYOND_SINGLE
} nbody_fault_kind;

PENTAD_INLINE uint64_t nbody_fault(nbody_fault_kind kind, int64_t body, int64_t other)
{
    return ((uint64_t)kind << NBODY_INDEX_BITS | (uint64_t)body) << NBODY_INDEX_BITS |
           (uint64_t)other;
}

PENTAD_BEGIN_C

/* Gives PENTAD_OK for PENTAD_NO_FAULT, and otherwise fails with the fault's message. */
pentad_status pentad_nbody_report_fault(uint64_t fault);

PENTAD_END_C

PENTAD_INLINE bool nbody_is_wild(double x)
{
    return !(fabs(x) <= NBODY_LARGEST_VALUE);
}

PENTAD_INLINE uint64_t nbody_mass_fault(double mass, int64_t body)
{
    if (mass < NBODY_SMALLEST_MASS && mass != 0)
        return nbody_fault(mass < 0 ? NBODY_NEGATIVE_MASS : NBODY_TINY_MASS, body, 0);
    return nbody_is_wild(mass) ? nbody_fault(NBODY_WILD_MASS, body, 0) : PENTAD_NO_FAULT;
}

PENTAD_INLINE uint64_t nbody_input_fault(const nbody_field *field, int64_t body)
{
    const int dimensions = field->system.dimensions;
    const uint64_t fault = nbody_mass_fault(field->masses[body], body);
    if (fault != PENTAD_NO_FAULT) return fault;
    for (int axis = 0; axis < dimensions; axis++)
        if (nbody_is_wild(field->positions[body * dimensions + axis]))
            return nbody_fault(NBODY_WILD_POSITION, body, 0);
    return PENTAD_NO_FAULT;
}

PENTAD_INLINE bool nbody_is_beyond_single(double x)
{
    return fabs(x) > FLT_MAX;
}

/* Why the force on a body is not finite. */
PENTAD_INLINE uint64_t nbody_force_fault(const nbody_field *field, int64_t body)
{
    const int dimensions = field->system.dimensions;
    for (int64_t other = 0; other < field->system.count && field->system.softening == 0; other++) {
        bool same = true, same_as_rounded = true;
        for (int axis = 0; axis < dimensions; axis++) {
            same &= field->positions[body * dimensions + axis] ==
                    field->positions[other * dimensions + axis];
            same_as_rounded &=
                nbody_coordinate(field, body, axis) == nbody_coordinate(field, other, axis);
        }
        if (same_as_rounded && other != body && field->masses[other] > 0)
            return nbody_fault(same ? NBODY_COINCIDENT : NBODY_COINCIDENT_IN_SINGLE, body, other);
    }
    return nbody_fault(NBODY_OVERFLOW, body, 0);
}

/*
 * Stores a body's sums, taken with G = 1 and the potential positive. If they are not finite it
 * stores zeros, so that steps already queued add no faults of their own, and gives false.
 */
PENTAD_INLINE bool nbody_store(const nbody_field *field, int64_t body,
                               const double sums[NBODY_COMPONENTS])
{
    const int dimensions = field->system.dimensions;
    const double gravity = field->system.gravity;
    bool finite = true;
    for (int c = 0; c < NBODY_COMPONENTS; c++) finite &= isfinite(gravity * sums[c]) != 0;

    for (int axis = 0; axis < 3; axis++)
        if (axis < dimensions)
            field->accelerations[body * dimensions + axis] = finite ? gravity * sums[axis] : 0;
    if (field->potentials)
        field->potentials[body] = finite ? 0 - gravity * sums[NBODY_POTENTIAL] : 0;
    return finite;
}

/* ---- Steps ---- */

PENTAD_INLINE void nbody_open_coordinate(const nbody_step *step, int64_t k)
{
    const double a = step->field.accelerations[k];
    const double v = step->before.velocities[k] + step->scheme.early_kick * a;
    step->after.positions[k] = step->before.positions[k] + step->scheme.drift * v;
    step->after.velocities[k] = v + step->scheme.late_kick * a;
}

PENTAD_INLINE void nbody_close_coordinate(const nbody_step *step, int64_t k)
{
    step->after.velocities[k] += step->scheme.closing_kick * step->field.accelerations[k];
}

/* Makes the end of one step the start of the next. */
PENTAD_INLINE void nbody_swap_states(nbody_step *step)
{
    const nbody_state spare = step->before;
    step->before = step->after;
    step->after = spare;
    step->field.positions = spare.positions;
}

/* ---- Maps ---- */

/* The cell that holds a body, or NULL. */
PENTAD_INLINE nbody_cell *nbody_cell_of(const nbody_step *step, int64_t body)
{
    const nbody_map *map = &step->map;
    int64_t index = 0;
    for (int axis = 1; axis >= 0; axis--) {
        const double x = step->after.positions[body * step->field.system.dimensions + axis];
        if (!(x >= map->low[axis] && x < map->high[axis])) return NULL;
        const double place =
            (x - map->low[axis]) * (double)map->shape[axis] / (map->high[axis] - map->low[axis]);
        index = index * map->shape[axis] + pentad_min((int64_t)place, map->shape[axis] - 1);
    }
    return map->cells + index;
}

PENTAD_INLINE uint64_t nbody_weight_of(const nbody_step *step, int64_t body)
{
    if (!step->map.by_mass) return 1;
    return (uint64_t)rint(step->field.masses[body] * step->map.weight_per_mass);
}

#endif
