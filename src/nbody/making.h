/* What the pentad_nbody_make calls share. They use only exactly rounded operations. */
#ifndef PENTAD_NBODY_MAKING_H
#define PENTAD_NBODY_MAKING_H

#include <math.h>
#include <pentad/nbody.h>

#include "core/call.h"
#include "core/random.h"

/* The caller's arrays, as a model fills them. */
typedef struct made_bodies {
    int64_t count;
    int dimensions;
    double *positions, *velocities, *masses;
    int32_t *components; /* Or NULL. */
} made_bodies;

typedef struct nbody_model {
    const char *name; /* "a sphere", for messages. */
    int64_t count;    /* 0 if any will do. */
    bool is_flat;     /* Then 2 dimensions will do. */
    pentad_status (*fill)(pentad_call *call, const void *parameters, const made_bodies *out);
} nbody_model;

/* Checks the arrays, of which `components` may be NULL, and has the model fill them. */
pentad_status pentad_nbody_make(pentad_context *ctx, const nbody_model *model,
                                const void *parameters, const pentad_array *positions,
                                const pentad_array *velocities, const pentad_array *masses,
                                const pentad_array *components);

/* Comes before each body, of which every so many are reported. */
static inline pentad_status report_body(pentad_context *ctx, int64_t body, int64_t count)
{
    enum { BODIES_BETWEEN_REPORTS = 1 << 16 };

    if (body % BODIES_BETWEEN_REPORTS != 0) return PENTAD_OK;
    return pentad_report_progress(ctx, (double)body / (double)count);
}

typedef struct draws {
    uint64_t seed, count;
} draws;

/* From 0 to below 1. */
static inline double draw(draws *random)
{
    return pentad_random_uniform(random->seed, random->count++);
}

/* Draws a point uniformly from the unit ball, and gives its squared distance from the centre. */
static inline double draw_from_ball(draws *random, int dimensions, double *point)
{
    for (;;) {
        double radius2 = 0;
        for (int axis = 0; axis < dimensions; axis++) {
            point[axis] = 2 * draw(random) - 1;
            radius2 += point[axis] * point[axis];
        }
        if (radius2 < 1) return radius2;
    }
}

/* Draws a vector of this length in any direction. */
static inline void draw_direction(draws *random, int dimensions, double length, double *vector)
{
    double radius2;
    do radius2 = draw_from_ball(random, dimensions, vector);
    while (radius2 == 0);
    for (int axis = 0; axis < dimensions; axis++) vector[axis] *= length / sqrt(radius2);
}

#endif
