/* The two objects of the API, and the checks that their calls share. */
#ifndef PENTAD_NBODY_PLAN_H
#define PENTAD_NBODY_PLAN_H

#include <pentad/nbody.h>

#include "core/array.h"
#include "nbody/kernels.h"

struct pentad_nbody {
    pentad_context *ctx;
    pentad_backend backend;
    const pentad_nbody_kernels *kernels;
    nbody_system system;
    pentad_buffer work;
};

struct pentad_nbody_simulation {
    pentad_nbody *plan;
    pentad_nbody_stepping stepping;
    int64_t steps;
    bool failed;
    bool step_was_undone; /* Then `last` holds the present state and nothing else of use. */
    double total_mass;

    nbody_step last; /* Its `after` is the present state, and its field has their accelerations. */
    pentad_buffer state, cells;
};

/* Checks the array of vectors that says how many bodies there are, in how many dimensions. */
pentad_status pentad_nbody_system_of(const pentad_array *array, const char *name,
                                     pentad_types types, nbody_system *system);

/* Check an array of a vector, or of a number, for each body. */
pentad_status pentad_nbody_check_vectors(const nbody_system *system, const pentad_array *array,
                                         const char *name, pentad_types types);
pentad_status pentad_nbody_check_scalars(const nbody_system *system, const pentad_array *array,
                                         const char *name, pentad_types types);

/* The arguments of pentad_nbody_forces(), which its verification also takes. */
pentad_status pentad_nbody_check_forces(const pentad_nbody *plan, const pentad_array *positions,
                                        const pentad_array *masses,
                                        const pentad_array *accelerations,
                                        const pentad_array *potentials);

/* Checks the caller's options, which may be NULL, and completes them with the defaults. */
pentad_status pentad_nbody_read_options(const pentad_nbody_options *given,
                                        pentad_nbody_options *options);

/* Checks the masses, and the velocities, which no force looks at. Both are on the host. */
pentad_status pentad_nbody_check_motion(const nbody_system *system, const double *velocities,
                                        const double *masses);

/* Refuses results in the plan's memory that their `output`, which may be NULL, cannot hold. */
pentad_status pentad_nbody_check_range(const pentad_nbody *plan, const double *results,
                                       const pentad_array *output);

/* Refuses a simulation that is NULL or has failed. */
pentad_status pentad_nbody_check_simulation(const pentad_nbody_simulation *simulation);

/* The exact sum of masses, times `values` unless NULL. The context keeps reporting the forces. */
pentad_status pentad_nbody_total(pentad_context *ctx, const pentad_array *masses,
                                 const pentad_array *values, double *total);

/* View a vector, or a number, for each body in the plan's memory. */
pentad_array pentad_nbody_view_vectors(const pentad_nbody *plan, const double *data);
pentad_array pentad_nbody_view_scalars(const pentad_nbody *plan, const double *data);

#endif
