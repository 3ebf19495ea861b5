/* Arithmetic on single bodies that the CPU and the GPU share: rounding, faults, steps and maps. */
#ifndef PENTAD_NBODY_BODY_H
#define PENTAD_NBODY_BODY_H

#include <float.h>
#include <math.h>
#include <string.h>

#include "nbody/pair.h"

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

PENTAD_INLINE double nbody_as_seen(const nbody_field *field, double x)
{
    return field->system.single ? nbody_round_to_single(x) : x;
}

/* In a plane, z is 0. */
PENTAD_INLINE double nbody_vector_part(const nbody_field *field, const double *vectors, int64_t row,
                                       int axis)
{
    const int dimensions = field->system.dimensions;
    return axis < dimensions ? vectors[row * dimensions + axis] : 0;
}

PENTAD_INLINE double nbody_coordinate(const nbody_field *field, int64_t body, int axis)
{
    return nbody_as_seen(field, nbody_vector_part(field, field->positions, body, axis));
}

PENTAD_INLINE double nbody_mass(const nbody_field *field, int64_t body)
{
    return nbody_as_seen(field, field->masses[body]);
}

PENTAD_INLINE double nbody_softening(const nbody_field *field, int64_t body)
{
    return field->softenings ? field->softenings[body] : field->system.softening;
}

/* ---- Targets: the bodies, or the points if there are any ---- */

PENTAD_INLINE int64_t nbody_target_count(const nbody_field *field)
{
    return field->at_points ? field->point_count : field->system.count;
}

/* Before any rounding. */
PENTAD_INLINE double nbody_target_coordinate(const nbody_field *field, int64_t row, int axis)
{
    return nbody_vector_part(field, field->at_points ? field->points : field->positions, row, axis);
}

PENTAD_INLINE double nbody_target_softening(const nbody_field *field, int64_t row)
{
    return field->at_points && field->softenings ? 0 : nbody_softening(field, row);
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
    NBODY_WILD_POINT,
    NBODY_COINCIDENT,
    NBODY_COINCIDENT_IN_SINGLE,
    NBODY_OVERFLOW,
    NBODY_POINT_ON_BODY,
    NBODY_POINT_OVERFLOW,
    NBODY_COLLISION,
    NBODY_RUNAWAY,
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

PENTAD_INLINE uint64_t nbody_point_fault(const nbody_field *field, int64_t point)
{
    for (int axis = 0; axis < 3; axis++)
        if (nbody_is_wild(nbody_target_coordinate(field, point, axis)))
            return nbody_fault(NBODY_WILD_POINT, point, 0);
    return PENTAD_NO_FAULT;
}

PENTAD_INLINE bool nbody_is_beyond_single(double x)
{
    return fabs(x) > FLT_MAX;
}

/* Why the force on a target is not finite. */
PENTAD_INLINE uint64_t nbody_force_fault(const nbody_field *field, int64_t row)
{
    const bool is_sharp = nbody_target_softening(field, row) == 0;
    for (int64_t other = 0; other < field->system.count && is_sharp; other++) {
        bool same = true, same_as_rounded = true;
        for (int axis = 0; axis < field->system.dimensions; axis++) {
            const double x = nbody_target_coordinate(field, row, axis);
            same &= x == nbody_vector_part(field, field->positions, other, axis);
            same_as_rounded &= nbody_as_seen(field, x) == nbody_coordinate(field, other, axis);
        }
        if (!same_as_rounded || field->masses[other] == 0 || nbody_softening(field, other) > 0)
            continue;
        if (field->at_points) return nbody_fault(NBODY_POINT_ON_BODY, row, other);
        if (other != row)
            return nbody_fault(same ? NBODY_COINCIDENT : NBODY_COINCIDENT_IN_SINGLE, row, other);
    }
    return nbody_fault(field->at_points ? NBODY_POINT_OVERFLOW : NBODY_OVERFLOW, row, 0);
}

/* The search for a cause is slow, so it is left out once a fault below this is known. */
PENTAD_INLINE uint64_t nbody_least_force_fault(const nbody_field *field, int64_t row)
{
    return nbody_fault(field->at_points ? NBODY_POINT_ON_BODY : NBODY_COINCIDENT, row, 0);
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
        if (axis < dimensions && field->accelerations)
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

/* Gives the fault of a velocity that has run wild. Positions are checked by the forces. */
PENTAD_INLINE uint64_t nbody_close_coordinate(const nbody_step *step, int64_t k)
{
    const double v =
        step->after.velocities[k] + step->scheme.closing_kick * step->field.accelerations[k];
    step->after.velocities[k] = v;
    return nbody_is_wild(v) ? nbody_fault(NBODY_RUNAWAY, k / step->field.system.dimensions, 0)
                            : PENTAD_NO_FAULT;
}

/* Makes the end of one step the start of the next. */
PENTAD_INLINE void nbody_follow_step(nbody_step *step)
{
    const nbody_state spare = step->before;
    step->before = step->after;
    step->after = spare;
    step->field.positions = spare.positions;
    if (step->field.fault) step->field.fault++;
}

/* ---- Maps ---- */

PENTAD_INLINE int64_t nbody_cell_count(const nbody_map *map)
{
    return map->grid.cells[0] * map->grid.cells[1];
}

/* The cell that holds a body, or NULL. */
PENTAD_INLINE nbody_cell *nbody_cell_of(const nbody_field *field, const nbody_map *map,
                                        int64_t body)
{
    const pentad_nbody_grid *grid = &map->grid;
    double position[3];
    for (int axis = 0; axis < 3; axis++)
        position[axis] = nbody_vector_part(field, field->positions, body, axis);

    int64_t index = 0;
    for (int side = 2; side >= 0; side--) {
        const double *along = grid->axes[side], low = grid->low[side], high = grid->high[side];
        const double x = along[0] * position[0] + along[1] * position[1] + along[2] * position[2];
        if (!(x >= low && x < high)) return NULL;
        if (side == 2) continue;
        const double place = (x - low) * (double)grid->cells[side] / (high - low);
        index = index * grid->cells[side] + pentad_min((int64_t)place, grid->cells[side] - 1);
    }
    return map->cells + index;
}

PENTAD_INLINE uint64_t nbody_weight_of(const nbody_field *field, const nbody_map *map, int64_t body)
{
    if (map->grid.weight == PENTAD_NBODY_WEIGHT_NUMBER) return 1;
    return (uint64_t)rint(field->masses[body] * map->weight_per_mass);
}

#endif
