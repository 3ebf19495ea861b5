/* The plan of a force evaluation, and what the calls of the API share. */
#ifndef PENTAD_NBODY_PLAN_H
#define PENTAD_NBODY_PLAN_H

#include <pentad/nbody.h>

#include "core/array.h"
#include "core/call.h"
#include "nbody/fmm/fmm.h"
#include "nbody/ring.h"

struct pentad_nbody {
    pentad_context *ctx;
    pentad_backend backend;
    const pentad_nbody_kernels *kernels;
    nbody_system system;
    pentad_nbody_kernel kernel;
    double least_softening;
    nbody_classes classes;

    pentad_nbody_method wanted; /* `auto` only where the masses decide. */
    pentad_nbody_method method; /* The latest choice. */
    double tolerance;

    /* Each is empty unless it is needed. `work` is that of direct sums. */
    nbody_fmm *fmm;
    pentad_buffer work, softenings, order;
    nbody_ring ring;
};

/* The system of that count and dimensions, as far as the options tell without their softenings. */
nbody_system pentad_nbody_system_under(const nbody_system *shape,
                                       const pentad_nbody_options *options);

/* As pentad_nbody_create(), with options that are checked already. */
pentad_status pentad_nbody_create_on(pentad_context *ctx, pentad_backend backend, int64_t count,
                                     int dimensions, const pentad_nbody_options *options,
                                     pentad_nbody **out);

/* ---- Methods ---- */

/* `shape` gives the count and the dimensions. */
pentad_backend pentad_nbody_choose_backend(pentad_context *ctx, const nbody_system *shape,
                                           const pentad_nbody_options *options);

/* Gives a new plan its method and that method's work space, within a call on its back end. */
pentad_status pentad_nbody_begin_method(pentad_nbody *plan, pentad_nbody_method wanted);

/* The method by which the plan sums the forces on its bodies, if so many of them have mass. */
pentad_nbody_method pentad_nbody_method_for(const pentad_nbody *plan, int64_t sources);

static inline double pentad_nbody_tolerance_in_use(const pentad_nbody *plan)
{
    return plan->method == PENTAD_NBODY_METHOD_FMM ? plan->tolerance : 0;
}

/* ---- Evaluations ---- */

/* An evaluation of masses in the plan's memory, as yet without positions and outputs. */
nbody_field pentad_nbody_field_of(const pentad_nbody *plan, const double *masses);

/*
 * Chooses the method for the field's masses, and its positions if it has any. For direct sums,
 * gives the field its work space, and an order if leaving the tracers out saves time. One that
 * `is_reused` is worth a wait for that.
 */
pentad_status pentad_nbody_prepare(pentad_nbody *plan, nbody_field *field, bool is_reused);

/* Checks the bodies of a prepared field, and sums its forces by the plan's method. */
pentad_status pentad_nbody_sum(const pentad_nbody *plan, const nbody_field *field);

/* On the host: how many bodies have mass. */
int64_t pentad_nbody_count_sources(const double *masses, int64_t count);

/* On the host: every body's number, the massive ones first. */
void pentad_nbody_order_bodies(const double *masses, int64_t count, int32_t *order);

/* ---- Ranks. With only one, none of these communicates. ---- */

/* Refuses, on several ranks, what only one can do. */
pentad_status pentad_nbody_check_distributed(const pentad_context *ctx, pentad_nbody_method method,
                                             pentad_nbody_integrator integrator);

/* The rest are collective. Under `auto`, all take the CPU if any has chosen it. */
pentad_status pentad_nbody_agree_on_backend(pentad_context *ctx, pentad_backend *backend);
pentad_status pentad_nbody_match_plans(const pentad_nbody *plan);

/* Compares a sample, which shows if each rank has passed only its share. NULL is allowed. */
pentad_status pentad_nbody_match_rows(pentad_context *ctx, const pentad_array *rows,
                                      const char *what);

/* Gives the field a ring if sharing its sum saves time. */
pentad_status pentad_nbody_prepare_ring(pentad_nbody *plan, nbody_field *field);
pentad_status pentad_nbody_sum_directly(const pentad_nbody *plan, const nbody_field *field);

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
