/*
 * Sums that go one way, from sources to targets, common to the CPU and the GPU. They serve where
 * the third law saves nothing: tracers, the field at points, and Hermite's blocks.
 */
#ifndef PENTAD_NBODY_ONE_WAY_H
#define PENTAD_NBODY_ONE_WAY_H

#include "nbody/body.h"

/*
 * Velocities are there only if the sources move. In float32, which only moving sources use, a
 * position is its nearest float and the rest, so that a close pair keeps its digits.
 */
enum {
    SOURCE_POSITION = 0,
    SOURCE_MASS = 3,
    SOURCE_SOFTENING,
    SOURCE_VELOCITY,
    SOURCE_REST = SOURCE_VELOCITY + 3,

    STILL_SOURCE_ROWS = SOURCE_VELOCITY,
    MOVING_SOURCE_ROWS = SOURCE_REST,
    SINGLE_SOURCE_ROWS = SOURCE_REST + 3
};

/* Past `count`, rows are padded with finite numbers. */
typedef struct nbody_sources {
    void *rows;
    int64_t count;
    nbody_law law;
    bool move, single;
    double length_scale, mass_scale, speed_scale; /* Powers of two that bring floats near 1, */
    double mass_unit, speed_unit;                 /* and two of their inverses. */
} nbody_sources;

/* A line more than whole vectors need keeps the rows out of each other's cache sets. */
PENTAD_INLINE int64_t nbody_source_stride(int64_t count)
{
    return pentad_round_up(count, 16) + 16;
}

PENTAD_INLINE int64_t nbody_source_index(const nbody_sources *sources, int row, int64_t slot)
{
    return row * nbody_source_stride(sources->count) + slot;
}

/* Of float64 sources. */
PENTAD_INLINE double *nbody_source_row(const nbody_sources *sources, int row)
{
    return (double *)sources->rows + nbody_source_index(sources, row, 0);
}

/* What a row holds of a value, before any rounding to float32. */
PENTAD_INLINE double nbody_as_stored(const nbody_sources *sources, int row, double value)
{
    if (!sources->single) return value;
    if (row == SOURCE_MASS) return value * sources->mass_scale;
    if (row >= SOURCE_VELOCITY && row < SOURCE_REST) return value * sources->speed_scale;
    const double length = value * sources->length_scale;

    /* Not by a cast to float and back, which GCC 12 drops where it makes vectors of it. */
    return row < SOURCE_REST ? length : length - nbody_round_to_single(length);
}

/* A coordinate sets its rest too. */
PENTAD_INLINE void nbody_set_source(const nbody_sources *sources, int row, int64_t slot,
                                    double value)
{
    float *floats = (float *)sources->rows;
    if (sources->single)
        floats[nbody_source_index(sources, row, slot)] =
            (float)nbody_as_stored(sources, row, value);
    else
        nbody_source_row(sources, row)[slot] = value;
    if (sources->single && row < SOURCE_MASS)
        floats[nbody_source_index(sources, SOURCE_REST + row, slot)] =
            (float)nbody_as_stored(sources, SOURCE_REST + row, value);
}

#define NBODY_NO_SOURCE (-1)

typedef struct nbody_target {
    double position[3], velocity[3], softening;
    int64_t self; /* The source that it is, which it skips. */
} nbody_target;

PENTAD_INLINE double nbody_target_as_stored(const nbody_sources *sources,
                                            const nbody_target *target, int row)
{
    const double value = row < SOURCE_MASS       ? target->position[row]
                         : row < SOURCE_VELOCITY ? target->softening
                         : row < SOURCE_REST     ? target->velocity[row - SOURCE_VELOCITY]
                                                 : target->position[row - SOURCE_REST];
    return nbody_as_stored(sources, row, value);
}

/*
 * Still sources give the NBODY_COMPONENTS. Moving ones give the acceleration's rate of change too,
 * and two sums that steps are judged by. That of m / r^2 stands in the potential's place, and that
 * of m / r^3, the tide, is one over a dynamical time squared.
 */
enum { NBODY_MAGNITUDE = NBODY_POTENTIAL, NBODY_TIDE, NBODY_JERK, NBODY_SUMS = NBODY_JERK + 3 };

/* A sum of stored values, in the caller's units. */
PENTAD_INLINE double nbody_sum_in_units(const nbody_sources *sources, int component, double sum)
{
    if (!sources->single) return sum;
    const double length = sources->length_scale, pull = length * sources->mass_unit * length;
    if (component < NBODY_TIDE) return sum * pull;
    return sum * pull * (component == NBODY_TIDE ? length : length * sources->speed_unit);
}

/* ---- A field's sources and targets ---- */

PENTAD_INLINE nbody_sources nbody_field_sources(const nbody_field *field)
{
    nbody_sources sources;
    memset(&sources, 0, sizeof sources);
    sources.rows = field->work;
    sources.count = field->order ? field->source_count : field->system.count;
    sources.law = field->system.law;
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
