/* The plan of a force evaluation, and what the calls of the API share. */
#ifndef PENTAD_NBODY_PLAN_H
#define PENTAD_NBODY_PLAN_H

#include <pentad/nbody.h>

#include "core/array.h"
#include "core/call.h"
#include "nbody/kernels.h"

struct pentad_nbody {
    pentad_context *ctx;
    pentad_backend backend;
    const pentad_nbody_kernels *kernels;
    nbody_system system;
    pentad_nbody_kernel kernel;
    double least_softening;
    pentad_buffer work;
    pentad_buffer softenings, order; /* Empty unless they are needed. */
};

pentad_backend pentad_nbody_choose_backend(pentad_context *ctx, int64_t bodies,
                                           const pentad_nbody_options *options);

/* As pentad_nbody_create(), with options that are checked already. */
pentad_status pentad_nbody_create_on(pentad_context *ctx, pentad_backend backend, int64_t count,
                                     int dimensions, const pentad_nbody_options *options,
                                     pentad_nbody **out);

/* ---- Evaluations ---- */

/* An evaluation of masses in the plan's memory, as yet without positions and outputs. */
nbody_field pentad_nbody_field_of(const pentad_nbody *plan, const double *masses);

/* Counts the field's sources, and gives it an order if leaving the tracers out saves time. */
pentad_status pentad_nbody_find_tracers(pentad_nbody *plan, nbody_field *field);

/* On the host: every body's number, the massive ones first. */
void pentad_nbody_order_bodies(const double *masses, int64_t count, int32_t *order);

/* ---- Checks ---- */

/* Checks the array of vectors that says how many bodies there are, in how many dimensions. */
pentad_status pentad_nbody_system_of(const pentad_array *array, const char *name,
                                     pentad_types types, nbody_system *system);

/* Check an array of a vector, or of a number, for each body. */
pentad_status pentad_nbody_check_vectors(const nbody_system *system, const pentad_array *array,
                                         const char *name, pentad_types types);
pentad_status pentad_nbody_check_scalars(const nbody_system *system, const pentad_array *array,
                                         const char *name, pentad_types types);

/* The arrays of an evaluation, or of its verification. `points` is NULL for the bodies' forces. */
typedef struct nbody_arguments {
    const pentad_array *positions, *masses, *points, *accelerations, *potentials;
} nbody_arguments;

pentad_status pentad_nbody_check_forces(const pentad_nbody *plan, const nbody_arguments *given);

/* `things` are "bodies" or "points". */
pentad_status pentad_nbody_check_count(int64_t count, const char *things);
pentad_status pentad_nbody_check_reserved(int32_t reserved);

/* Checks the caller's options, which may be NULL, and completes them with the defaults. */
pentad_status pentad_nbody_read_options(const pentad_nbody_options *given,
                                        pentad_nbody_options *options);

/* Checks the masses, and the velocities, which no force looks at. */
pentad_status pentad_nbody_check_motion(pentad_context *ctx, const pentad_array *velocities,
                                        const pentad_array *masses);

/* Refuses results in the plan's memory that their `output`, which may be NULL, cannot hold. */
pentad_status pentad_nbody_check_range(const pentad_nbody *plan, const double *results,
                                       const pentad_array *output);

/* ---- Arrays ---- */

/* The exact sum of masses, times `values` unless NULL. The context keeps reporting the forces. */
pentad_status pentad_nbody_total(pentad_context *ctx, const pentad_array *masses,
                                 const pentad_array *values, double *total);

/* View a vector, or a number, for each body in the plan's memory. */
pentad_array pentad_nbody_view_vectors(const pentad_nbody *plan, const double *data);
pentad_array pentad_nbody_view_scalars(const pentad_nbody *plan, const double *data);

/* So many float64 in the plan's memory, for a call on the host. NULL gives NULL. */
const double *pentad_nbody_fetch(pentad_call *call, const pentad_nbody *plan, const double *data,
                                 int64_t count);

#endif
