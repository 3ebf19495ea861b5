/*
 * Sums that go one way, from sources to targets, common to the CPU and the GPU. They serve where
 * the third law saves nothing: tracers, the field at points, and Hermite's blocks. They are
 * float64 in any precision, and in the caller's units.
 */
#ifndef PENTAD_NBODY_ONE_WAY_H
#define PENTAD_NBODY_ONE_WAY_H

#include "nbody/body.h"

/* Velocities are there only if the sources move. */
enum {
    SOURCE_POSITION = 0,
    SOURCE_MASS = 3,
    SOURCE_SOFTENING,
    SOURCE_VELOCITY,
    STILL_SOURCE_ROWS = SOURCE_VELOCITY,
    MOVING_SOURCE_ROWS = SOURCE_VELOCITY + 3
};

/* Past `count`, rows are padded with finite numbers. */
typedef struct nbody_sources {
    double *rows;
    int64_t count;
    nbody_law law;
    bool move;
} nbody_sources;

/* A line more than whole vectors need keeps the rows out of each other's cache sets. */
PENTAD_INLINE int64_t nbody_source_stride(int64_t count)
{
    return pentad_round_up(count, 8) + 8;
}

PENTAD_INLINE double *nbody_source_row(const nbody_sources *sources, int row)
{
    return sources->rows + row * nbody_source_stride(sources->count);
}

#define NBODY_NO_SOURCE (-1)

typedef struct nbody_target {
    double position[3], velocity[3], softening;
    int64_t self; /* The source that it is, which it skips. */
} nbody_target;

/*
 * Still sources give the NBODY_COMPONENTS. Moving ones give the acceleration's rate of change too,
 * and in the potential's place the sum of m / r^3, which is one over a dynamical time squared.
 */
enum { NBODY_TIDE = NBODY_POTENTIAL, NBODY_JERK = NBODY_COMPONENTS, NBODY_SUMS = NBODY_JERK + 3 };

/* ---- A field's sources and targets ---- */

PENTAD_INLINE nbody_sources nbody_field_sources(const nbody_field *field)
{
    const nbody_sources sources = {(double *)field->work,
                                   field->order ? field->source_count : field->system.count,
                                   field->system.law, false};
    return sources;
}

/* For any `slot` below the stride. Whatever has no mass is put where no target can be. */
PENTAD_INLINE void nbody_pack_source(const nbody_field *field, int64_t slot)
{
    const nbody_sources sources = nbody_field_sources(field);
    const int64_t body = slot < sources.count && field->order ? field->order[slot] : slot;
    const bool pulls = slot < sources.count && field->masses[body] != 0;
    for (int axis = 0; axis < 3; axis++)
        nbody_source_row(&sources, SOURCE_POSITION + axis)[slot] =
            pulls ? nbody_coordinate(field, body, axis) : 2 * NBODY_LARGEST_VALUE;
    nbody_source_row(&sources, SOURCE_MASS)[slot] = pulls ? nbody_mass(field, body) : 0;
    nbody_source_row(&sources, SOURCE_SOFTENING)[slot] = pulls ? nbody_softening(field, body) : 0;
}

/* The body or point that target number `k` is. */
PENTAD_INLINE int64_t nbody_field_row(const nbody_field *field, int64_t k)
{
    return field->at_points ? k : field->order[k];
}

PENTAD_INLINE nbody_target nbody_field_target(const nbody_field *field, int64_t k)
{
    const int64_t row = nbody_field_row(field, k);
    nbody_target target = {
        {0}, {0}, nbody_target_softening(field, row), field->at_points ? NBODY_NO_SOURCE : k};
    for (int axis = 0; axis < 3; axis++)
        target.position[axis] = nbody_as_seen(field, nbody_target_coordinate(field, row, axis));
    return target;
}

#endif
