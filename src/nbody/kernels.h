/* What each back end provides. All arrays are contiguous float64 in the back end's own memory. */
#ifndef PENTAD_NBODY_KERNELS_H
#define PENTAD_NBODY_KERNELS_H

#include "core/context.h"

PENTAD_BEGIN_C

/* What a plan fixes. */
typedef struct nbody_system {
    int64_t count;
    int dimensions;
    bool single; /* Forces in float32. */
    double gravity, softening;
} nbody_system;

/* One evaluation of the forces. */
typedef struct nbody_field {
    nbody_system system;
    const double *positions, *masses;
    double *accelerations;
    double *potentials; /* May be NULL. */
    void *work;
    bool reports_progress;
} nbody_field;

/* A body's acceleration along x, y and z, then its potential. */
enum { NBODY_POTENTIAL = 3, NBODY_COMPONENTS = 4 };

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
    int64_t shape[2];  /* Along x and y. */
    double low[2], high[2];
    bool by_mass;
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

typedef struct pentad_nbody_kernels {
    size_t (*work_bytes)(const pentad_context *ctx, const nbody_system *system);

    /* Checks the bodies and sums their forces. */
    pentad_status (*sum_forces)(pentad_context *ctx, const nbody_field *field);

    /* Refuses `count` values, `width` to a body, if float32 cannot hold one of them. */
    pentad_status (*check_single)(pentad_context *ctx, const double *values, int64_t count,
                                  int width);

    /* The parts of a step before and after its forces. */
    pentad_status (*open_step)(pentad_context *ctx, const nbody_step *step);
    pentad_status (*close_step)(pentad_context *ctx, const nbody_step *step);

    /* Adds the bodies of `after` to the map. */
    pentad_status (*deposit)(pentad_context *ctx, const nbody_step *step);

    /* Both may be NULL. If launches would cost more than the work, takes many steps in one. */
    bool (*fuses_steps)(const pentad_context *ctx, const nbody_system *system);
    pentad_status (*take_steps)(pentad_context *ctx, const nbody_step *first, int64_t steps);

    /* NULL on the host. The share of an H100's speed, at most 1, at which the GPU sums forces. */
    double (*relative_speed)(const pentad_context *ctx, const nbody_system *system);
} pentad_nbody_kernels;

PENTAD_DECLARE_KERNELS(pentad_nbody_kernels);

PENTAD_END_C

#endif
