/* Bodies for the N-body tests, and the calls that most of those make. */
#ifndef TESTS_NBODY_CLUSTER_H
#define TESTS_NBODY_CLUSTER_H

#include <pentad/nbody.h>

#include "support.h"

#define PI 3.14159265358979323846

/* Host arrays of float64, freed after the test, with a pointer to each one's values. */
typedef struct cluster {
    int64_t count;
    int dimensions;
    pentad_nbody_options options;
    pentad_array positions, velocities, masses, accelerations, potentials;
    double *x, *v, *m, *a, *phi;
} cluster;

extern const pentad_type both_precisions[2];

/* All zeros. */
cluster empty_cluster(int64_t count, int dimensions);

/* Normal positions and velocities, and unequal masses whose total is near 1. */
cluster random_cluster(int64_t count, int dimensions);

/* The laws beyond Plummer's with one length. */
typedef enum softening_law {
    PLUMMER_EACH,
    SPLINE_COMMON,
    SPLINE_EACH,
    SOFTENING_LAWS
} softening_law;

/* Lengths of up to `largest`. Where each body has its own, some have none. */
void soften(cluster *c, softening_law law, double largest);

/* Opens a test's shaping of a cluster, which the file's own check_shape() then checks. */
#define SHAPE_TEST(name)                                                                           \
    static void shape_##name(cluster *c);                                                          \
    static void name(void **state)                                                                 \
    {                                                                                              \
        check_shape(state, shape_##name);                                                          \
    }                                                                                              \
    static void shape_##name(cluster *c)

/* Leaves every `stride`th body its mass. */
void make_tracers(const cluster *c, int64_t stride);

/* A count that the back end under test cuts into several tiles, of its largest size. */
int64_t tiled_count(void);

/* Whether so many would take seconds, as under compute-sanitizer, and are best used sparingly. */
bool tiles_are_slow(void);

/* Fills `a`, and `phi` if asked. */
pentad_status compute_forces(pentad_context *ctx, const cluster *c, bool with_potential);
pentad_verification verify_forces(pentad_context *ctx, const cluster *c, bool with_potential);

/* Both of the above, which must succeed and meet the bound of the cluster's precision. */
void assert_forces_within_bound(pentad_context *ctx, const cluster *c, bool with_potential);

pentad_nbody_stepping stepping_of(pentad_nbody_integrator integrator, double time_step);
pentad_nbody_simulation *start_stepping(pentad_context *ctx, const cluster *c,
                                        const pentad_nbody_stepping *stepping);

pentad_status try_simulation(pentad_context *ctx, const cluster *c,
                             pentad_nbody_integrator integrator, double time_step,
                             pentad_nbody_simulation **out);
pentad_nbody_simulation *start_simulation(pentad_context *ctx, const cluster *c,
                                          pentad_nbody_integrator integrator, double time_step);

/* The cluster with the simulation's present positions and velocities, in new arrays. */
cluster present_state(pentad_nbody_simulation *simulation, const cluster *c);

void assert_same_state(const cluster *a, const cluster *b);

/* Kinetic and potential together. */
double total_energy(pentad_nbody_simulation *simulation);

/* pentad_nbody_simulation_verify() of the positions and velocities in `state`. */
pentad_verification verify_state(pentad_nbody_simulation *simulation, const cluster *state);

#endif
