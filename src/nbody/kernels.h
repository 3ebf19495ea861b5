/* What each back end provides. All arrays are contiguous, and in the back end's own memory. */
#ifndef PENTAD_NBODY_KERNELS_H
#define PENTAD_NBODY_KERNELS_H

#include <pentad/nbody.h>

#include "core/context.h"

PENTAD_BEGIN_C

/* ---- Forces ---- */

/* Kernels are compiled for each of these. */
typedef enum nbody_law {
    NBODY_PLUMMER,      /* One softening, which may be 0, for all bodies. */
    NBODY_PLUMMER_EACH, /* One for each body. */
    NBODY_SPLINE        /* Either. */
} nbody_law;

/* What a plan fixes. */
typedef struct nbody_system {
    int64_t count;
    int dimensions;
    bool single; /* Forces in float32. */
    nbody_law law;
    double gravity;
    double softening; /* The largest. */
} nbody_system;

/* One evaluation of the forces. */
typedef struct nbody_field {
    nbody_system system;
    const double *positions, *masses;
    const double *softenings; /* NULL if the system's serves all. */

    /* If not NULL, every body's number with the `source_count` massive ones first. */
    const int32_t *order;
    int64_t source_count;

    /* Whether the forces are wanted at these points, and not on the bodies. */
    bool at_points;
    const double *points;
    int64_t point_count;

    double *accelerations, *potentials; /* Either may be NULL. */
    void *work;
    const struct nbody_ring *ring; /* If not NULL, the ranks share the sum. */
    bool reports_progress;
    uint64_t *fault; /* On the GPU, a word to keep faults in; NULL for the context's. */
} nbody_field;

/* A body's acceleration along x, y and z, then its potential. */
enum { NBODY_POTENTIAL = 3, NBODY_COMPONENTS = 4 };

/* ---- Fixed steps ---- */

/* A step: v += early_kick a, x += drift v, v += late_kick a, new forces, v += closing_kick a. */
typedef struct nbody_scheme {
    double early_kick, drift, late_kick, closing_kick;
} nbody_scheme;

/* A 128-bit sum of integer weights, which no order of adding can change. */
typedef struct nbody_cell {
    unsigned long long low, high;
} nbody_cell;

typedef struct nbody_map {
    nbody_cell *cells; /* NULL if no map is kept. */
    pentad_nbody_grid grid;
    double weight_per_mass;
} nbody_map;

typedef struct nbody_state {
    double *positions, *velocities;
} nbody_state;

/* A step reads `before` and writes `after`, whose positions are those of `field`. */
typedef struct nbody_step {
    nbody_field field;
    nbody_scheme scheme;
    nbody_state before, after;
    nbody_map map;
} nbody_step;

/* ---- The table ---- */

/* The work space that count_sources() and order_bodies() need. */
enum { NBODY_COUNTING_BYTES = 8192 };

typedef struct nbody_hermite nbody_hermite;
typedef struct nbody_blocks nbody_blocks;

typedef struct pentad_nbody_kernels {
    size_t (*work_bytes)(const pentad_context *ctx, const nbody_system *system);

    /* Checks the bodies and sums their forces: one way if the field has points or an order. With a
     * ring, a sum that goes one way leaves other ranks' targets alone, and any other is collective.
     */
    pentad_status (*sum_forces)(pentad_context *ctx, const nbody_field *field);

    /* Refuses `count` values, `width` to a body, if float32 cannot hold one of them. */
    pentad_status (*check_single)(pentad_context *ctx, const double *values, int64_t count,
                                  int width);

    /* The parts of a fixed step before and after its forces. */
    pentad_status (*open_step)(pentad_context *ctx, const nbody_step *step);
    pentad_status (*close_step)(pentad_context *ctx, const nbody_step *step);

    /* Adds the field's bodies to the map. */
    pentad_status (*deposit)(pentad_context *ctx, const nbody_field *field, const nbody_map *map);

    /* Hermite's block steps. `blocks` is on the host, and is up to date on return. */
    pentad_status (*take_blocks)(pentad_context *ctx, const nbody_hermite *hermite,
                                 nbody_blocks *blocks);

    /* ---- NULL on the host ---- */

    /*
     * If launches would cost more than the work, takes many fixed steps in one. Each step has the
     * word for faults after that of the one before.
     */
    bool (*fuses_steps)(const pentad_context *ctx, const nbody_system *system);
    pentad_status (*take_steps)(pentad_context *ctx, const nbody_step *first, int64_t steps);

    /* The share of an H100's speed, at most 1, at which the GPU sums forces. */
    double (*relative_speed)(const pentad_context *ctx, const nbody_system *system);

    /* Counts the bodies that have mass, and waits for the answer. */
    pentad_status (*count_sources)(pentad_context *ctx, const nbody_field *field, int64_t *count);

    /* Straight after that, gives every body's number, with those first. */
    pentad_status (*order_bodies)(pentad_context *ctx, const nbody_field *field, int32_t *order);
} pentad_nbody_kernels;

PENTAD_DECLARE_KERNELS(pentad_nbody_kernels);

PENTAD_END_C

#endif
