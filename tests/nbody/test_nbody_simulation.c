/* Integrators against known orbits, and the contract of a simulation. */
#include <math.h>
#include <string.h>

#include "cluster.h"

static const pentad_nbody_integrator integrators[] = {PENTAD_NBODY_INTEGRATOR_LEAPFROG,
                                                      PENTAD_NBODY_INTEGRATOR_EULER,
                                                      PENTAD_NBODY_INTEGRATOR_SYMPLECTIC_EULER};

static cluster state_after(pentad_context *ctx, const cluster *c,
                           pentad_nbody_integrator integrator, double time, int64_t steps)
{
    pentad_nbody_simulation *simulation =
        start_simulation(ctx, c, integrator, time / (double)steps);
    assert_ok(pentad_nbody_simulation_advance(simulation, steps));
    assert_int_equal(pentad_nbody_simulation_steps(simulation), steps);
    assert_at_most(fabs(pentad_nbody_simulation_time(simulation) / time - 1), 1e-15);
    const cluster end = present_state(simulation, c);
    pentad_nbody_simulation_destroy(simulation);
    return end;
}

/* The miss after one unit of time on an orbit of eccentricity 1/2, by Kepler's equation. */
static double kepler_error(pentad_context *ctx, pentad_nbody_integrator integrator, int64_t steps)
{
    const cluster c = empty_cluster(2, 2);
    c.m[0] = 0.75, c.m[1] = 0.25;
    c.x[2] = 0.5, c.v[3] = sqrt(3);
    const double *x = state_after(ctx, &c, integrator, 1, steps).x;
    return hypot(x[2] - x[0] + 0.42796724556111, x[3] - x[1] - 0.86377570104510);
}

static void each_integrator_converges_at_its_order(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const int64_t steps = small_cases_only() ? 100 : 1000;
    for (size_t k = 0; k < LENGTH(integrators); k++) {
        const double order = log2(kepler_error(ctx, integrators[k], steps) /
                                  kepler_error(ctx, integrators[k], 2 * steps));
        assert_at_most(fabs(order - (integrators[k] == PENTAD_NBODY_INTEGRATOR_LEAPFROG ? 2 : 1)),
                       0.05);
    }
}

static void one_step_of_each_integrator_is_its_formula(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const cluster c = empty_cluster(2, 2); /* A massless body at 2 moves out at 1, and feels -1. */
    c.m[0] = 4, c.x[2] = 2, c.v[2] = 1;
    const double x[] = {2.375, 2.5, 2.25}, v[] = {0.75 - 1 / (2.375 * 2.375), 0.5, 0.5};
    for (size_t k = 0; k < LENGTH(integrators); k++) {
        const cluster end = state_after(ctx, &c, integrators[k], 0.5, 1);
        assert_at_most(fabs(end.x[2] - x[k]) + fabs(end.v[2] - v[k]), 1e-15);
    }
}

/* Chenciner and Montgomery (2000). */
static void the_figure_eight_closes_and_keeps_its_energy(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const cluster c = empty_cluster(3, 2);
    const double x[] = {0.97000436, -0.24308753}, v[] = {-0.93240737, -0.86473146};
    for (int axis = 0; axis < 2; axis++) {
        c.x[axis] = x[axis], c.x[2 + axis] = -x[axis];
        c.v[axis] = c.v[2 + axis] = -v[axis] / 2, c.v[4 + axis] = v[axis];
    }
    c.m[0] = c.m[1] = c.m[2] = 1;
    const int64_t steps = small_cases_only() ? 100 : 10001;
    const double dt = 6.32591398 / (double)steps;

    pentad_nbody_simulation *simulation =
        start_simulation(ctx, &c, PENTAD_NBODY_INTEGRATOR_LEAPFROG, dt);
    double kinetic = 0, potential = 0;
    assert_ok(pentad_nbody_simulation_advance(simulation, steps));
    assert_ok(pentad_nbody_simulation_energy(simulation, &kinetic, &potential));
    const cluster end = present_state(simulation, &c);
    pentad_nbody_simulation_destroy(simulation);

    assert_at_most(fabs(kinetic + potential + 1.287141991766), dt * dt);
    for (int k = 0; k < 6; k++) assert_at_most(fabs(end.x[k] - c.x[k]), 3 * dt * dt);
}

static void leapfrog_retraces_its_steps(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    cluster c = random_cluster(tiles_are_slow() ? 100 : tiled_count(), 3);
    c.options.softening = 0.1;
    const cluster there = state_after(ctx, &c, PENTAD_NBODY_INTEGRATOR_LEAPFROG, 0.2, 2);
    const cluster back = state_after(ctx, &there, PENTAD_NBODY_INTEGRATOR_LEAPFROG, -0.2, 2);
    assert_true(there.x[0] != c.x[0]);
    for (int64_t k = 0; k < 3 * c.count; k++) assert_at_most(fabs(back.x[k] - c.x[k]), 1e-14);
}

static void float32_forces_move_a_float64_state(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    cluster c = empty_cluster(1, 2);
    c.options.precision = PENTAD_FLOAT32;
    c.x[0] = 1, c.v[0] = 0x1p-40;
    assert_true(state_after(ctx, &c, PENTAD_NBODY_INTEGRATOR_LEAPFROG, 8, 8).x[0] == 1 + 0x1p-37);
}

static void a_state_verifies_unless_it_is_corrupted(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    for (int variant = 0; variant < (small_cases_only() ? 2 : 12); variant++) {
        cluster c = random_cluster(variant % 4 < 2 ? 50 : tiled_count(), 2 + variant / 6);
        c.options.precision = both_precisions[variant % 2];
        c.options.softening = 0.05;
        pentad_nbody_simulation *simulation =
            start_simulation(ctx, &c, integrators[variant % 3], 0.02);
        if (c.count == 50) assert_true(verify_state(simulation, &c).passed);
        assert_ok(pentad_nbody_simulation_advance(simulation, 2 + variant / 3));

        const cluster now = present_state(simulation, &c);
        assert_true(verify_state(simulation, &now).passed);
        double *spoilt = variant / 3 % 2 ? now.x : now.v;
        spoilt[9 * c.dimensions] += c.options.precision == PENTAD_FLOAT32 ? 1e-6 : 1e-13;
        const pentad_verification report = verify_state(simulation, &now);
        assert_false(report.passed);
        assert_int_equal(report.worst, 9);
        pentad_nbody_simulation_destroy(simulation);
    }
}

static void cutting_a_run_and_looking_at_it_change_no_bit(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    for (int variant = 0; variant < (tiles_are_slow() ? 1 : 2); variant++) {
        cluster c = random_cluster(variant ? tiled_count() : 100, 3);
        c.options.softening = 0.05;
        const cluster whole = state_after(ctx, &c, PENTAD_NBODY_INTEGRATOR_LEAPFROG, 3.0 / 64, 3);

        c.positions = copy_to_backend(ctx, &c.positions);
        c.velocities = copy_to_backend(ctx, &c.velocities);
        pentad_nbody_simulation *simulation = start_simulation(
            extra_context(backend_under_test(), 3), &c, PENTAD_NBODY_INTEGRATOR_LEAPFROG, 1.0 / 64);
        double kinetic = 0, potential = 0;
        assert_ok(pentad_nbody_simulation_advance(simulation, 2));
        assert_ok(pentad_nbody_simulation_energy(simulation, &kinetic, &potential));
        assert_ok(pentad_nbody_simulation_advance(simulation, 0));
        assert_ok(pentad_nbody_simulation_advance(simulation, 1));
        const cluster cut = present_state(simulation, &c);
        pentad_nbody_simulation_destroy(simulation);
        assert_memory_equal(whole.x, cut.x, (size_t)c.count * 3 * sizeof(double));
        assert_memory_equal(whole.v, cut.v, (size_t)c.count * 3 * sizeof(double));
    }
}

static bool cancel_once_begun(void *user, double fraction)
{
    (void)user;
    return fraction == 0;
}

static void a_cancelled_simulation_goes_on(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    if (small_cases_only() && backend_under_test() == PENTAD_BACKEND_CUDA) skip();
    const cluster c = random_cluster(2, 3);
    const int64_t steps = 8192;
    pentad_nbody_simulation *simulation =
        start_simulation(ctx, &c, PENTAD_NBODY_INTEGRATOR_EULER, 0x1p-13);
    pentad_context_set_progress(ctx, cancel_once_begun, NULL);
    assert_fails(pentad_nbody_simulation_advance(simulation, steps), PENTAD_ERROR_CANCELLED, "");
    const int64_t taken = pentad_nbody_simulation_steps(simulation);
    assert_in_range(taken, 1, steps - 1);

    pentad_context_set_progress(ctx, NULL, NULL);
    assert_ok(pentad_nbody_simulation_advance(simulation, steps - taken));
    assert_memory_equal(present_state(simulation, &c).x,
                        state_after(ctx, &c, PENTAD_NBODY_INTEGRATOR_EULER, 1, steps).x,
                        6 * sizeof(double));
    pentad_nbody_simulation_destroy(simulation);
}

static void drawing_many_bodies_can_be_cancelled(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const cluster c = empty_cluster(70000, 3);
    pentad_context_set_progress(ctx, cancel_once_begun, NULL);
    assert_fails(pentad_nbody_make_plummer(ctx, 0, &c.positions, &c.velocities, &c.masses),
                 PENTAD_ERROR_CANCELLED, "");
    assert_fails(pentad_nbody_make_square(ctx, 0, &c.positions, &c.velocities, &c.masses),
                 PENTAD_ERROR_CANCELLED, "");
}

static bool cancel_in_the_second_of_two_steps(void *user, double fraction)
{
    (void)user;
    return fraction <= 0.5;
}

static void a_long_step_that_is_cancelled_is_undone(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    if (small_cases_only() || backend_under_test() == PENTAD_BACKEND_REFERENCE) skip();
    const int64_t count = backend_under_test() == PENTAD_BACKEND_CUDA ? 600000 : 12000;
    const cluster c = random_cluster(count, 3);
    const size_t bytes = (size_t)count * 3 * sizeof(double);
    pentad_nbody_simulation *simulation =
        start_simulation(ctx, &c, PENTAD_NBODY_INTEGRATOR_LEAPFROG, 0x1p-9);
    pentad_context_set_progress(ctx, cancel_in_the_second_of_two_steps, NULL);
    assert_fails(pentad_nbody_simulation_advance(simulation, 2), PENTAD_ERROR_CANCELLED, "");
    pentad_context_set_progress(ctx, NULL, NULL);

    assert_int_equal(pentad_nbody_simulation_steps(simulation), 1);
    const cluster halfway = present_state(simulation, &c);
    assert_memory_equal(halfway.x,
                        state_after(ctx, &c, PENTAD_NBODY_INTEGRATOR_LEAPFROG, 0x1p-9, 1).x, bytes);
    pentad_verification report;
    pentad_verification_init(&report, sizeof report);
    assert_fails(pentad_nbody_simulation_verify(simulation, &halfway.positions, &halfway.velocities,
                                                &report),
                 PENTAD_ERROR_ARGUMENT, "cancelled");

    assert_ok(pentad_nbody_simulation_advance(simulation, 1));
    assert_memory_equal(present_state(simulation, &c).v,
                        state_after(ctx, &c, PENTAD_NBODY_INTEGRATOR_LEAPFROG, 0x1p-8, 2).v, bytes);
    pentad_nbody_simulation_destroy(simulation);
}

static void a_collision_ends_the_simulation(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const cluster c = empty_cluster(2, 2);
    c.m[0] = c.m[1] = 1e-30;
    c.x[0] = c.x[1] = c.x[3] = 1, c.x[2] = 4, c.v[0] = 1, c.v[2] = -2;
    pentad_nbody_simulation *simulation =
        start_simulation(ctx, &c, PENTAD_NBODY_INTEGRATOR_EULER, 0.25);
    assert_fails(pentad_nbody_simulation_advance(simulation, 10), PENTAD_ERROR_DATA,
                 "bodies 0 and 1 are at one point");
    assert_fails(pentad_nbody_simulation_state(simulation, &c.positions, NULL),
                 PENTAD_ERROR_ARGUMENT, "failed");
    pentad_nbody_simulation_destroy(simulation);
}

static void bad_starts_are_named(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    cluster c = random_cluster(5, 3);
    pentad_nbody_simulation *simulation = NULL;
    assert_fails(try_simulation(ctx, &c, PENTAD_NBODY_INTEGRATOR_EULER, 0, &simulation),
                 PENTAD_ERROR_ARGUMENT, "time_step");
    c.m[4] = -1;
    assert_fails(try_simulation(ctx, &c, PENTAD_NBODY_INTEGRATOR_EULER, 1, &simulation),
                 PENTAD_ERROR_DATA, "body 4 has a negative mass");
    c.m[4] = 1;
    c.v[7] = NAN;
    assert_fails(try_simulation(ctx, &c, PENTAD_NBODY_INTEGRATOR_EULER, 1, &simulation),
                 PENTAD_ERROR_DATA, "body 2 has a velocity");
    c.velocities = c.masses;
    assert_fails(try_simulation(ctx, &c, PENTAD_NBODY_INTEGRATOR_EULER, 1, &simulation),
                 PENTAD_ERROR_ARGUMENT, "velocities");
    assert_null(simulation);
}

static void no_bodies_step_and_have_no_energy(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const cluster c = empty_cluster(0, 3);
    pentad_nbody_simulation *simulation =
        start_simulation(ctx, &c, PENTAD_NBODY_INTEGRATOR_LEAPFROG, 1);
    double kinetic = NAN, potential = NAN;
    assert_fails(pentad_nbody_simulation_advance(simulation, -1), PENTAD_ERROR_ARGUMENT, "steps");
    assert_ok(pentad_nbody_simulation_advance(simulation, 3));
    assert_ok(pentad_nbody_simulation_energy(simulation, &kinetic, &potential));
    assert_true(kinetic == 0 && potential == 0 && verify_state(simulation, &c).passed);
    pentad_nbody_simulation_destroy(simulation);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_integrator_converges_at_its_order),
        cmocka_unit_test(one_step_of_each_integrator_is_its_formula),
        cmocka_unit_test(the_figure_eight_closes_and_keeps_its_energy),
        cmocka_unit_test(leapfrog_retraces_its_steps),
        cmocka_unit_test(float32_forces_move_a_float64_state),
        cmocka_unit_test(a_state_verifies_unless_it_is_corrupted),
        cmocka_unit_test(cutting_a_run_and_looking_at_it_change_no_bit),
        cmocka_unit_test(a_cancelled_simulation_goes_on),
        cmocka_unit_test(drawing_many_bodies_can_be_cancelled),
        cmocka_unit_test(a_long_step_that_is_cancelled_is_undone),
        cmocka_unit_test(a_collision_ends_the_simulation),
        cmocka_unit_test(bad_starts_are_named),
        cmocka_unit_test(no_bodies_step_and_have_no_energy),
    };
    return run_on_every_backend(tests, argc, argv);
}
