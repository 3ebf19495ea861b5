/* Reaching a time, turning round, and failing in a step that has a number. */
#include <math.h>

#include "cluster.h"

static cluster small_cluster(void)
{
    cluster c = random_cluster(7, 3);
    c.options.softening = 0.2;
    return c;
}

static void a_time_within_rounding_of_a_step_is_that_step(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const cluster c = small_cluster();
    pentad_nbody_simulation *by_steps =
        start_simulation(ctx, &c, PENTAD_NBODY_INTEGRATOR_LEAPFROG, 0.1);
    pentad_nbody_simulation *by_time =
        start_simulation(ctx, &c, PENTAD_NBODY_INTEGRATOR_LEAPFROG, 0.1);
    assert_ok(pentad_nbody_simulation_advance(by_steps, 3));
    assert_ok(pentad_nbody_simulation_advance_to(by_steps, 0.3)); /* Just behind 3 * 0.1. */
    assert_ok(pentad_nbody_simulation_advance_to(by_time, 0.3));
    for (int again = 0; again < 2; again++) {
        const cluster a = present_state(by_steps, &c), b = present_state(by_time, &c);
        assert_same_state(&a, &b);
        assert_int_equal(pentad_nbody_simulation_steps(by_steps), 3 + again);
        assert_int_equal(pentad_nbody_simulation_steps(by_time), 3 + again);
        assert_true(again || pentad_nbody_simulation_time(by_time) == 0.3);
        assert_ok(pentad_nbody_simulation_advance(by_steps, 1));
        assert_ok(pentad_nbody_simulation_advance(by_time, 1));
    }
    pentad_nbody_simulation_destroy(by_steps);
    pentad_nbody_simulation_destroy(by_time);
}

static void a_time_between_steps_takes_a_shorter_one(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const cluster c = small_cluster();
    pentad_nbody_stepping stepping = stepping_of(PENTAD_NBODY_INTEGRATOR_LEAPFROG, 0.25);
    stepping.start_time = 8;
    pentad_nbody_simulation *whole = start_stepping(ctx, &c, &stepping);
    assert_ok(pentad_nbody_simulation_advance(whole, 2));
    const cluster halfway = present_state(whole, &c);
    pentad_nbody_simulation *rest =
        start_simulation(ctx, &halfway, PENTAD_NBODY_INTEGRATOR_LEAPFROG, 0.125);
    assert_ok(pentad_nbody_simulation_advance(rest, 1));

    assert_ok(pentad_nbody_simulation_advance_to(whole, 8.625));
    assert_int_equal(pentad_nbody_simulation_steps(whole), 3);
    const cluster a = present_state(whole, &c), b = present_state(rest, &c);
    assert_same_state(&a, &b);
    assert_true(verify_state(whole, &a).passed);
    assert_false(verify_state(whole, &halfway).passed);
    pentad_nbody_simulation_destroy(whole);
    pentad_nbody_simulation_destroy(rest);
}

static void looking_at_any_time_changes_no_bit(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    for (int integrator = 0; integrator <= PENTAD_NBODY_INTEGRATOR_ADAPTIVE; integrator++) {
        const cluster c = small_cluster();
        pentad_nbody_simulation *runs[2];
        for (int k = 0; k < 2; k++) runs[k] = start_simulation(ctx, &c, integrator, -0.125);
        for (int look = 1; look < 12; look++) {
            assert_ok(pentad_nbody_simulation_advance_to(runs[0], -look / 16.0 - look % 3 * 0.01));
            assert_true(isfinite(total_energy(runs[0])));
        }
        for (int k = 0; k < 2; k++) assert_ok(pentad_nbody_simulation_advance_to(runs[k], -0.9));

        const cluster looked_at = present_state(runs[0], &c), left = present_state(runs[1], &c);
        assert_same_state(&looked_at, &left);
        assert_int_equal(pentad_nbody_simulation_steps(runs[0]),
                         pentad_nbody_simulation_steps(runs[1]));
        for (int k = 0; k < 2; k++) pentad_nbody_simulation_destroy(runs[k]);
    }
}

static void a_simulation_turns_round_and_comes_home(void **state)
{
    pentad_context *ctx = context_or_skip(state);

    const struct {
        pentad_nbody_integrator integrator;
        double time_step, bound;
    } cases[] = {{PENTAD_NBODY_INTEGRATOR_LEAPFROG, 0.125, 1e-14},
                 {PENTAD_NBODY_INTEGRATOR_HERMITE, 0, 1e-5},
                 {PENTAD_NBODY_INTEGRATOR_ADAPTIVE, 0, 1e-14}};

    for (size_t k = 0; k < LENGTH(cases); k++) {
        const cluster c = small_cluster();
        pentad_nbody_simulation *run =
            start_simulation(ctx, &c, cases[k].integrator, cases[k].time_step);
        assert_ok(pentad_nbody_simulation_advance_to(run, 0.875));
        const int64_t out = pentad_nbody_simulation_steps(run);
        assert_ok(pentad_nbody_simulation_advance_to(run, 0));
        assert_true(pentad_nbody_simulation_steps(run) > out);

        const cluster home = present_state(run, &c);
        for (int64_t i = 0; i < 3 * c.count; i++)
            assert_at_most(fabs(home.x[i] - c.x[i]), cases[k].bound);
        assert_fails(pentad_nbody_simulation_advance_to(run, NAN), PENTAD_ERROR_ARGUMENT, "time");
        pentad_nbody_simulation_destroy(run);
    }
}

/* On a GPU, all three ways to take a step: fused, in tiles, and one way. */
static void a_body_that_runs_wild_is_named_with_its_step(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    for (int kind = 0; kind < 3; kind++) {
        if (kind == 1 && tiles_are_slow()) continue;
        const cluster c = random_cluster(kind == 0 ? 9 : tiled_count(), 3);
        if (kind == 2) make_tracers(&c, 100);

        /* Body 1 leaves the range later, and would be named if the step were lost. */
        c.v[3 * 7 + 1] = 0.4e60, c.v[3] = 0.3e60;
        pentad_nbody_simulation *run =
            start_simulation(ctx, &c, PENTAD_NBODY_INTEGRATOR_LEAPFROG, 1);
        assert_fails(pentad_nbody_simulation_advance(run, 6), PENTAD_ERROR_DATA,
                     "step 3, near time 3: body 7 has a position");
        pentad_nbody_simulation_destroy(run);
    }
}

static void an_infinite_kick_is_named_in_its_own_step(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const cluster c = empty_cluster(2, 2);
    c.m[0] = 1e60, c.x[2] = 1e-30;
    pentad_nbody_simulation *run = start_simulation(ctx, &c, PENTAD_NBODY_INTEGRATOR_EULER, 1e300);
    assert_fails(pentad_nbody_simulation_advance(run, 1), PENTAD_ERROR_DATA,
                 "step 1, near time 1e+300: body 1 has a velocity");
    pentad_nbody_simulation_destroy(run);
}

static void a_side_step_that_fails_spares_the_track(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const cluster c = empty_cluster(2, 2);
    c.m[0] = 1e-30, c.x[2] = -1, c.v[2] = 2;
    pentad_nbody_simulation *run = start_simulation(ctx, &c, PENTAD_NBODY_INTEGRATOR_EULER, 1);
    assert_ok(pentad_nbody_simulation_advance_to(run, 0.5));
    assert_fails(pentad_nbody_simulation_state(run, &c.positions, NULL), PENTAD_ERROR_DATA,
                 "step 1, near time 0.5: bodies 1 and 0 are at one point");
    assert_ok(pentad_nbody_simulation_advance_to(run, 2));
    assert_true(present_state(run, &c).x[2] == 3);
    pentad_nbody_simulation_destroy(run);
}

static void tracers_and_laws_step_as_the_reference_does(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    for (softening_law law = 0; law < SOFTENING_LAWS; law++) {
        cluster c = random_cluster(law == PLUMMER_EACH ? 70 : tiled_count(), 3);
        soften(&c, law, 0.1);
        if (law == SPLINE_EACH || tiles_are_slow()) make_tracers(&c, 16);
        pentad_nbody_simulation *run =
            start_simulation(ctx, &c, PENTAD_NBODY_INTEGRATOR_LEAPFROG, 0.01);
        assert_ok(pentad_nbody_simulation_advance(run, 2));
        const cluster end = present_state(run, &c);
        assert_at_most(verify_state(run, &end).error, 1e-14);
        pentad_nbody_simulation_destroy(run);
    }
}

/* With one thread, since more have some megabytes of work space whatever the size. */
static void leapfrog_holds_at_most_300_bytes_a_body(void **state)
{
    (void)context_or_skip(state);
    if (small_cases_only() || backend_under_test() == PENTAD_BACKEND_REFERENCE) skip();
    const bool on_gpu = backend_under_test() == PENTAD_BACKEND_CUDA;
    pentad_context *ctx = extra_context(backend_under_test(), 1);
    cluster c = random_cluster(on_gpu ? 300000 : 6000, 3);
    soften(&c, SPLINE_EACH, 0.01);
    pentad_nbody_simulation *run =
        start_simulation(ctx, &c, PENTAD_NBODY_INTEGRATOR_LEAPFROG, 0.01);
    assert_ok(pentad_nbody_simulation_advance_to(run, 0.015));
    assert_true(isfinite(total_energy(run)));
    assert_at_most((double)pentad_context_peak_bytes(ctx) / (double)c.count, 300);
    pentad_nbody_simulation_destroy(run);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_time_within_rounding_of_a_step_is_that_step),
        cmocka_unit_test(a_time_between_steps_takes_a_shorter_one),
        cmocka_unit_test(looking_at_any_time_changes_no_bit),
        cmocka_unit_test(a_simulation_turns_round_and_comes_home),
        cmocka_unit_test(a_body_that_runs_wild_is_named_with_its_step),
        cmocka_unit_test(an_infinite_kick_is_named_in_its_own_step),
        cmocka_unit_test(a_side_step_that_fails_spares_the_track),
        cmocka_unit_test(tracers_and_laws_step_as_the_reference_does),
        cmocka_unit_test(leapfrog_holds_at_most_300_bytes_a_body),
    };
    return run_on_every_backend(tests, argc, argv);
}
