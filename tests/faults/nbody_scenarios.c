#include "faults/trial.h"

typedef struct bodies {
    const pentad_array *positions, *velocities, *masses;
} bodies;

/* Whole masses from 0 to below `heaviest`, so a low one makes many tracers. */
static bodies random_bodies(trial *t, int64_t count, double heaviest)
{
    bodies b = {.positions = random_input(t, -9, 9, PENTAD_FLOAT64, SHAPE(count, 3))};
    b.velocities = random_input(t, -1, 1, PENTAD_FLOAT32, SHAPE(count, 3));
    b.masses = random_input(t, 0, heaviest, PENTAD_INT32, SHAPE(count));
    return b;
}

static bodies output_bodies(trial *t, int64_t count)
{
    bodies b = {.positions = output(t, PENTAD_FLOAT64, SHAPE(count, 3))};
    b.velocities = output(t, PENTAD_FLOAT64, SHAPE(count, 3));
    b.masses = output(t, PENTAD_FLOAT32, SHAPE(count));
    return b;
}

static pentad_nbody_options summing(pentad_nbody_method method)
{
    pentad_nbody_options options;
    pentad_nbody_options_init(&options, sizeof options);
    options.method = method;
    options.softening = 0.1;
    return options;
}

/* ---- Forces ---- */

static void sum_forces(trial *t, const bodies *b, const pentad_nbody_options *options)
{
    const int64_t count = b->masses->shape[0];
    const pentad_array *a = output(t, PENTAD_FLOAT64, SHAPE(count, 3));
    const pentad_array *phi = output(t, PENTAD_FLOAT64, SHAPE(count));
    pentad_nbody *plan = NULL;
    ATTEMPT(t, pentad_nbody_create(t->ctx, count, 3, options, &plan));
    ATTEMPT(t, pentad_nbody_forces(plan, b->positions, b->masses, a, phi));
    VERIFY(t, pentad_nbody_forces_verify(plan, b->positions, b->masses, a, phi, &t->verdict));
    pentad_nbody_destroy(plan);
}

static void direct_forces_among_tracers(trial *t)
{
    const bodies b = random_bodies(t, 70, 1.2);
    pentad_nbody_options options = summing(PENTAD_NBODY_METHOD_DIRECT);
    options.softening = 0;
    options.softenings = random_input(t, 0.1, 0.2, PENTAD_FLOAT32, SHAPE(70));
    sum_forces(t, &b, &options);
}

static void multipole_forces(trial *t)
{
    const bodies b = random_bodies(t, 100, 9);
    pentad_nbody_options options = summing(PENTAD_NBODY_METHOD_FMM);
    options.precision = PENTAD_FLOAT32;
    sum_forces(t, &b, &options);
}

static void a_field_at_points(trial *t)
{
    const bodies b = random_bodies(t, 20, 9);
    const pentad_array *points = random_input(t, -9, 9, PENTAD_FLOAT32, SHAPE(7, 3));
    const pentad_array *a = output(t, PENTAD_FLOAT64, SHAPE(7, 3));
    pentad_nbody *plan = NULL;
    ATTEMPT(t, pentad_nbody_create(t->ctx, 20, 3, NULL, &plan));
    ATTEMPT(t, pentad_nbody_field(plan, b.positions, b.masses, points, a, NULL));
    VERIFY(t, pentad_nbody_field_verify(plan, b.positions, b.masses, points, a, NULL, &t->verdict));
    pentad_nbody_destroy(plan);
}

static pentad_nbody_grid small_grid(void)
{
    pentad_nbody_grid grid;
    pentad_nbody_grid_init(&grid, sizeof grid);
    for (int axis = 0; axis < 2; axis++) {
        grid.cells[axis] = 4;
        grid.low[axis] = -9;
        grid.high[axis] = 9;
    }
    return grid;
}

static void measures_of_bodies(trial *t)
{
    const bodies b = random_bodies(t, 20, 9);
    const pentad_array *map = output(t, PENTAD_FLOAT32, SHAPE(4, 4));
    const pentad_nbody_grid grid = small_grid();
    pentad_nbody_totals totals = {0};
    double energy[2] = {0}, radius = 0;
    ATTEMPT(t, pentad_nbody_energy(t->ctx, b.velocities, b.masses, b.masses, energy, energy + 1));
    ATTEMPT(t, pentad_nbody_measure(t->ctx, b.positions, b.velocities, b.masses, &totals,
                                    sizeof totals));
    ATTEMPT(t, pentad_nbody_lagrangian_radii(t->ctx, b.positions, b.masses, totals.center_of_mass,
                                             &(double){0.5}, 1, &radius));
    ATTEMPT(t, pentad_nbody_density(t->ctx, b.positions, b.masses, &grid, map));
    NOTE(t, energy);
    NOTE(t, totals);
    NOTE(t, radius);
}

/* ---- Simulations ---- */

static pentad_nbody_simulation *start(trial *t, int64_t count, pentad_nbody_integrator integrator,
                                      pentad_nbody_method method)
{
    const bodies b = random_bodies(t, count, 9);
    const pentad_nbody_options options = summing(method);
    pentad_nbody_stepping stepping;
    pentad_nbody_stepping_init(&stepping, sizeof stepping);
    stepping.integrator = integrator;
    stepping.time_step = 0x1p-6;
    pentad_nbody_simulation *simulation = NULL;
    ATTEMPT(t, pentad_nbody_simulation_create(t->ctx, b.positions, b.velocities, b.masses,
                                              &stepping, &options, &simulation));
    return simulation;
}

/* To a time between two steps, and then back. */
static void run_and_turn(trial *t, int64_t count, pentad_nbody_integrator integrator,
                         pentad_nbody_method method)
{
    pentad_nbody_simulation *simulation = start(t, count, integrator, method);
    const bodies b = output_bodies(t, count);
    ATTEMPT(t, pentad_nbody_simulation_advance_to(simulation, 0.02));
    ATTEMPT(t, pentad_nbody_simulation_advance_to(simulation, 0.01));
    ATTEMPT(t, pentad_nbody_simulation_state(simulation, b.positions, b.velocities));
    VERIFY(t, pentad_nbody_simulation_verify(simulation, b.positions, b.velocities, &t->verdict));
    pentad_nbody_simulation_destroy(simulation);
}

static void leapfrog_steps(trial *t)
{
    run_and_turn(t, 20, PENTAD_NBODY_INTEGRATOR_LEAPFROG, PENTAD_NBODY_METHOD_DIRECT);
}

static void multipole_steps(trial *t)
{
    run_and_turn(t, 20, PENTAD_NBODY_INTEGRATOR_LEAPFROG, PENTAD_NBODY_METHOD_FMM);
}

static void hermite_steps(trial *t)
{
    run_and_turn(t, 9, PENTAD_NBODY_INTEGRATOR_HERMITE, PENTAD_NBODY_METHOD_DIRECT);
}

static void adaptive_steps(trial *t)
{
    run_and_turn(t, 3, PENTAD_NBODY_INTEGRATOR_ADAPTIVE, PENTAD_NBODY_METHOD_DIRECT);
}

/* A loaded simulation has no tree yet, so its first step allocates one. */
static void a_multipole_step_after_a_checkpoint(trial *t)
{
    pentad_nbody_simulation *saved =
        start(t, 40, PENTAD_NBODY_INTEGRATOR_LEAPFROG, PENTAD_NBODY_METHOD_FMM);
    pentad_nbody_simulation *loaded = NULL;
    const bodies b = output_bodies(t, 40);
    char bytes[8192];
    size_t size = 0;
    ATTEMPT(t, pentad_nbody_simulation_save(saved, NULL, 0, bytes, sizeof bytes, &size));
    ATTEMPT(t, pentad_nbody_simulation_load(t->ctx, bytes, size, &loaded));
    ATTEMPT(t, pentad_nbody_simulation_advance(loaded, 1));
    ATTEMPT(t, pentad_nbody_simulation_state(loaded, b.positions, b.velocities));
    pentad_nbody_simulation_destroy(saved);
    pentad_nbody_simulation_destroy(loaded);
}

static void maps_and_energies_of_a_simulation(trial *t)
{
    pentad_nbody_simulation *simulation =
        start(t, 20, PENTAD_NBODY_INTEGRATOR_EULER, PENTAD_NBODY_METHOD_DIRECT);
    const pentad_nbody_grid grid = small_grid();
    const pentad_array *present = output(t, PENTAD_FLOAT32, SHAPE(4, 4));
    const pentad_array *summed = output(t, PENTAD_FLOAT64, SHAPE(4, 4));
    const pentad_array *masses = output(t, PENTAD_FLOAT32, SHAPE(20));
    const pentad_array *softenings = output(t, PENTAD_FLOAT32, SHAPE(20));
    const pentad_array *potentials = output(t, PENTAD_FLOAT32, SHAPE(20));
    double energy[2] = {0};
    ATTEMPT(t, pentad_nbody_simulation_set_grid(simulation, &grid));
    ATTEMPT(t, pentad_nbody_simulation_advance(simulation, 2));
    ATTEMPT(t, pentad_nbody_simulation_density(simulation, present, summed));
    ATTEMPT(t, pentad_nbody_simulation_bodies(simulation, masses, softenings));
    ATTEMPT(t, pentad_nbody_simulation_potentials(simulation, potentials));
    ATTEMPT(t, pentad_nbody_simulation_energy(simulation, &energy[0], &energy[1]));
    NOTE(t, energy);
    pentad_nbody_simulation_destroy(simulation);
}

/* ---- Bodies to start from ---- */

static void simple_models(trial *t)
{
    bodies b = output_bodies(t, 20);
    ATTEMPT(t, pentad_nbody_make_plummer(t->ctx, 1, b.positions, b.velocities, b.masses));
    b = output_bodies(t, 20);
    ATTEMPT(t, pentad_nbody_make_square(t->ctx, 1, b.positions, b.velocities, b.masses));
    b = output_bodies(t, 2);
    ATTEMPT(t, pentad_nbody_make_kepler(t->ctx, 0.5, b.positions, b.velocities, b.masses));
    b = output_bodies(t, 3);
    ATTEMPT(t, pentad_nbody_make_problem(t->ctx, PENTAD_NBODY_PROBLEM_PYTHAGOREAN, b.positions,
                                         b.velocities, b.masses));
}

static void a_galaxy(trial *t)
{
    const bodies b = output_bodies(t, 40);
    const pentad_array *parts = output(t, PENTAD_INT32, SHAPE(40));
    ATTEMPT(t,
            pentad_nbody_make_galaxy(t->ctx, 1, NULL, b.positions, b.velocities, b.masses, parts));
}

static void a_merger(trial *t)
{
    const bodies b = output_bodies(t, 40);
    ATTEMPT(t, pentad_nbody_make_merger(t->ctx, 1, NULL, NULL, b.positions, b.velocities, b.masses,
                                        NULL));
}

const scenario nbody_scenarios[] = {SCENARIO(direct_forces_among_tracers),
                                    SCENARIO(multipole_forces),
                                    SCENARIO(a_field_at_points),
                                    SCENARIO(measures_of_bodies),
                                    SCENARIO(leapfrog_steps),
                                    SCENARIO(multipole_steps),
                                    SCENARIO(hermite_steps),
                                    SCENARIO(adaptive_steps),
                                    SCENARIO(a_multipole_step_after_a_checkpoint),
                                    SCENARIO(maps_and_energies_of_a_simulation),
                                    SCENARIO(simple_models),
                                    SCENARIO(a_galaxy),
                                    SCENARIO(a_merger),
                                    {0}};
