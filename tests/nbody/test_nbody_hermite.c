/* Hermite's block steps against known orbits, and against what they must conserve. */
#include <math.h>
#include <string.h>

#include "cluster.h"

static pentad_nbody_simulation *hermite_to(pentad_context *ctx, const cluster *c, double eta,
                                           double longest_step, double time)
{
    pentad_nbody_stepping stepping = stepping_of(PENTAD_NBODY_INTEGRATOR_HERMITE, longest_step);
    stepping.eta = eta;
    pentad_nbody_simulation *simulation = start_stepping(ctx, c, &stepping);
    assert_ok(pentad_nbody_simulation_advance_to(simulation, time));
    return simulation;
}

static cluster state_at(pentad_context *ctx, const cluster *c, double eta, double time)
{
    pentad_nbody_simulation *simulation = hermite_to(ctx, c, eta, 0, time);
    const cluster end = present_state(simulation, c);
    pentad_nbody_simulation_destroy(simulation);
    return end;
}

/* The miss after one unit of time on an orbit of eccentricity 0.9, by Kepler's equation. */
static double kepler_error(pentad_context *ctx, double eta, double direction)
{
    const cluster c = empty_cluster(2, 2);
    assert_ok(pentad_nbody_make_kepler(ctx, 0.9, &c.positions, &c.velocities, &c.masses));
    const double *x = state_at(ctx, &c, eta, direction).x;
    return hypot(x[2] - x[0] + 1.18718846634586, x[3] - x[1] - direction * 0.41752763873976);
}

static void its_order_is_four_in_both_directions(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    for (int direction = -1; direction <= 1; direction += 2) {
        /* A quarter of eta halves every step. */
        const double order =
            log2(kepler_error(ctx, 0.008, direction) / kepler_error(ctx, 0.002, direction));
        assert_at_most(fabs(order - 4), 0.3);
    }
    if (!small_cases_only()) assert_at_most(kepler_error(ctx, 1e-6, 1), 1e-11);
}

static void it_follows_the_pythagorean_problem_from_rest(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    if (tiles_are_slow()) skip();
    const cluster c = empty_cluster(3, 2);
    assert_ok(pentad_nbody_make_problem(ctx, PENTAD_NBODY_PROBLEM_PYTHAGOREAN, &c.positions,
                                        &c.velocities, &c.masses));
    const double known[] = {0.778480410, 0.141392300, -2.025092478,
                            0.097219384, 1.152985736, -0.162610887};
    const cluster end = state_at(ctx, &c, 1e-5, 10);
    for (size_t k = 0; k < LENGTH(known); k++) assert_at_most(fabs(end.x[k] - known[k]), 1e-8);
}

static void every_law_keeps_its_own_energy(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    for (softening_law law = 0; law < SOFTENING_LAWS; law++) {
        cluster c = random_cluster(small_cases_only() ? 12 : 40, 3);
        soften(&c, law, 0.4);
        c.options.gravity = 3;
        pentad_nbody_simulation *simulation = hermite_to(ctx, &c, 0.002, 0, 0);
        const double before = total_energy(simulation);
        assert_ok(pentad_nbody_simulation_advance_to(simulation, tiles_are_slow() ? 0.1 : 1.5));

        /* A wrong rate of the force would leave a scheme of second order, and some 1e-4. */
        assert_at_most(fabs(total_energy(simulation) / before - 1), 1e-6);
        pentad_nbody_simulation_destroy(simulation);
    }
}

static void check_hard_binary(pentad_context *ctx, pentad_type precision)
{
    if (tiles_are_slow()) skip();
    cluster c = random_cluster(60, 3);
    c.options.precision = precision;
    const double distance = 1e-3;
    memcpy(&c.x[3], c.x, 3 * sizeof *c.x);
    memcpy(&c.v[3], c.v, 3 * sizeof *c.v);
    c.x[3] += distance;
    c.v[4] += sqrt((c.m[0] + c.m[1]) / distance);

    pentad_nbody_simulation *simulation = hermite_to(ctx, &c, 0.004, 0, 0);
    const double before = total_energy(simulation);
    assert_ok(pentad_nbody_simulation_advance_to(simulation, 0.02));
    const double binding_energy = c.m[0] * c.m[1] / (2 * distance);

    /* Float32 forces may be off by 2e-6, for some 2,500 steps of a twentieth of a radian. */
    const double rounding = precision == PENTAD_FLOAT32 ? 4 * 2e-6 * sqrt(2500) / 20 : 0;
    assert_at_most(fabs(total_energy(simulation) - before) / binding_energy, 1e-5 + rounding);
    const cluster end = present_state(simulation, &c);
    assert_true(verify_state(simulation, &end).passed);
    const int64_t blocks = pentad_nbody_simulation_steps(simulation);
    assert_in_range(blocks, 1000, 10000);
    assert_in_range(pentad_nbody_simulation_body_steps(simulation), blocks, 3 * blocks);
    pentad_nbody_simulation_destroy(simulation);
}

static void a_hard_binary_takes_short_steps_alone(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    for (size_t p = 0; p < LENGTH(both_precisions); p++) check_hard_binary(ctx, both_precisions[p]);
}

static void tracers_circle_a_sun(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const cluster c = empty_cluster(small_cases_only() ? 40 : 700, 2);
    const int64_t sun = 17;
    c.m[sun] = 1;
    for (int64_t body = 0; body < c.count; body++) {
        c.x[2 * body] = body == sun ? 0 : 1 + 0.01 * (double)body;
        c.v[2 * body + 1] = body == sun ? 0 : 1 / sqrt(c.x[2 * body]);
    }
    const cluster end = state_at(ctx, &c, 0.002, 2);
    for (int64_t body = 0; body < c.count; body++) {
        const double radius = c.x[2 * body], angle = body == sun ? 0 : 2 * pow(radius, -1.5);
        assert_at_most(
            hypot(end.x[2 * body] - radius * cos(angle), end.x[2 * body + 1] - radius * sin(angle)),
            1e-6);
    }
}

/* The force on the middle body is rounding alone, and says nothing of the step that it needs. */
static void check_centre_of_symmetry(pentad_context *ctx, pentad_type precision)
{
    cluster c = empty_cluster(8, 3);
    c.options.precision = precision;
    c.m[7] = 1;
    for (int64_t k = 0; k < 7; k++) {
        const double angle = 2 * PI * (double)k / 7;
        c.m[k] = 1e-3;
        c.x[3 * k] = cos(angle), c.x[3 * k + 1] = sin(angle);
        c.v[3 * k] = -sin(angle), c.v[3 * k + 1] = cos(angle);
    }
    pentad_nbody_simulation *simulation = hermite_to(ctx, &c, 0.01, 0, 0);
    assert_ok(pentad_nbody_simulation_advance(simulation, 200));
    assert_at_most(2, pentad_nbody_simulation_time(simulation));
    pentad_nbody_simulation_destroy(simulation);
}

static void a_centre_of_symmetry_does_not_stall_it(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    for (size_t p = 0; p < LENGTH(both_precisions); p++)
        check_centre_of_symmetry(ctx, both_precisions[p]);
}

static void check_units(pentad_context *ctx, pentad_type precision)
{
    cluster c = random_cluster(10, 3);
    c.options.precision = precision;
    const cluster plain = state_at(ctx, &c, 0.01, 0.5);
    const double length = 0x1p60, mass = 0x1p100, time = 0x1p50;
    for (int64_t k = 0; k < 3 * c.count; k++) c.x[k] *= length, c.v[k] *= length / time;
    for (int64_t body = 0; body < c.count; body++) c.m[body] *= mass;
    c.options.gravity = length * length * length / (mass * time * time);
    const cluster scaled = state_at(ctx, &c, 0.01, 0.5 * time);
    for (int64_t k = 0; k < 3 * c.count; k++)
        assert_at_most(fabs(scaled.x[k] / length - plain.x[k]), 1e-13);
}

static void units_change_no_digit(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    for (size_t p = 0; p < LENGTH(both_precisions); p++) check_units(ctx, both_precisions[p]);
}

static void a_state_verifies_unless_it_is_corrupted(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const bool is_quick = backend_under_test() == PENTAD_BACKEND_CUDA && !small_cases_only();
    const int64_t counts[] = {2, 9, 33, 131, 258, is_quick ? 70000 : 300, is_quick ? 9001 : 65};
    for (size_t turn = 0; turn < 2 * LENGTH(counts); turn++) {
        const size_t k = turn / 2;
        cluster c = random_cluster(counts[k], k % 3 == 1 ? 2 : 3);
        if (k % 4 > 0) soften(&c, (softening_law)(k % 4 - 1), 0.2);
        if (k == 4) make_tracers(&c, 3);
        c.options.precision = both_precisions[turn % 2];
        pentad_nbody_simulation *simulation = hermite_to(ctx, &c, 0.01, 0, 0);
        assert_true(verify_state(simulation, &c).passed);
        assert_ok(pentad_nbody_simulation_advance(simulation, tiles_are_slow() ? 3 : 25));

        const cluster end = present_state(simulation, &c);
        assert_at_most(verify_state(simulation, &end).error, turn % 2 ? 1e-14 : 2e-6);
        end.v[c.count * c.dimensions - 1] += turn % 2 ? 1e-9 : 1e-4;
        const pentad_verification report = verify_state(simulation, &end);
        assert_false(report.passed);
        assert_int_equal(report.worst, c.count - 1);
        pentad_nbody_simulation_destroy(simulation);
    }
}

static void back_ends_agree_on_a_cluster(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    if (backend_under_test() == PENTAD_BACKEND_REFERENCE) skip();

    /* A GPU cuts more sources into more slices, and only the CPU is quick enough to follow. */
    const bool is_large = backend_under_test() == PENTAD_BACKEND_CUDA && !small_cases_only();
    cluster c = random_cluster(is_large ? 9001 : small_cases_only() ? 140 : 300, 3);
    c.options.softening = 0.05;
    const double time = tiles_are_slow() ? 0.01 : 0.3;
    pentad_context *other =
        extra_context(is_large ? PENTAD_BACKEND_CPU : PENTAD_BACKEND_REFERENCE, 0);
    const cluster ours = state_at(ctx, &c, 0.01, time), theirs = state_at(other, &c, 0.01, time);
    for (int64_t k = 0; k < 3 * c.count; k++) assert_at_most(fabs(ours.v[k] - theirs.v[k]), 1e-12);
}

static void threads_and_repeats_change_no_bit(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    if (tiles_are_slow() || backend_under_test() == PENTAD_BACKEND_REFERENCE) skip();
    cluster c = random_cluster(backend_under_test() == PENTAD_BACKEND_CUDA ? 5000 : 500, 3);
    soften(&c, SPLINE_EACH, 0.05);
    for (int threads = 1; threads <= 5; threads += 4) {
        c.options.precision = both_precisions[threads > 1];
        const cluster first = state_at(ctx, &c, 0.02, 0.1);
        const cluster again = state_at(extra_context(backend_under_test(), threads), &c, 0.02, 0.1);
        assert_same_state(&first, &again);
    }
}

static void a_head_on_collision_is_named(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    if (tiles_are_slow()) skip();
    const cluster c = empty_cluster(3, 3);
    c.m[1] = c.m[2] = 1, c.x[1] = 50, c.x[3] = -1, c.x[6] = 1;
    pentad_nbody_simulation *simulation = hermite_to(ctx, &c, 0.01, 0, 0);
    assert_fails(pentad_nbody_simulation_advance_to(simulation, 5), PENTAD_ERROR_DATA,
                 "body 1 collides");

    /* They fall together in pi / sqrt(2). */
    assert_at_most(fabs(pentad_nbody_simulation_time(simulation) - PI / sqrt(2)), 1e-4);
    pentad_nbody_simulation_destroy(simulation);

    c.x[6] = -1;
    assert_fails(try_simulation(ctx, &c, PENTAD_NBODY_INTEGRATOR_HERMITE, 0, &simulation),
                 PENTAD_ERROR_DATA, "bodies 1 and 2 are at one point");
}

/* Deep in a softened core the force is a spring's, and far below the rounding of m / eps^2. */
static void a_small_oscillation_keeps_its_phase(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    for (size_t p = 0; p < LENGTH(both_precisions); p++) {
        cluster c = empty_cluster(2, 2);
        const double amplitude = p == 0 ? 1e-6 : 1e-15, time = tiles_are_slow() ? 2 : 30;
        c.m[0] = c.options.softening = 1, c.x[2] = amplitude;
        c.options.precision = both_precisions[p];
        pentad_nbody_simulation *simulation = hermite_to(ctx, &c, 0.01, 64, time);

        /* Steps of a tenth of a radian, to the fourth power. */
        assert_at_most(fabs(present_state(simulation, &c).x[2] / amplitude - cos(time)), 1e-4);
        pentad_nbody_simulation_destroy(simulation);
    }
}

static void neither_a_huge_limit_nor_far_tracers_coarsen_a_binary(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    for (int kind = 0; kind < 3; kind++) {
        cluster c = empty_cluster(kind == 0 ? 2 : 20, 2);
        c.m[0] = c.m[1] = 0.5, c.x[2] = 0.5, c.v[3] = sqrt(3);
        for (int64_t body = 2; body < c.count; body++) {
            c.x[2 * body] = 1e20 * (double)body;
            c.m[body] = kind == 2 ? 1e-3 : 0;
        }
        c.options.precision = kind == 0 ? PENTAD_FLOAT64 : PENTAD_FLOAT32;
        pentad_nbody_simulation *simulation = hermite_to(ctx, &c, 0.01, kind == 0 ? 1e30 : 0, 1);
        const cluster end = present_state(simulation, &c);
        assert_at_most(fabs(end.x[2] - end.x[0] + 0.42796724556111), 1e-5);

        /* Float32 cannot hold a pull across so wide a system. */
        pentad_nbody_info info;
        assert_ok(pentad_nbody_simulation_describe(simulation, &info, sizeof info));
        assert_true(info.precision == PENTAD_FLOAT64 && verify_state(simulation, &end).passed);
        pentad_nbody_simulation_destroy(simulation);
    }
}

static bool cancel_once_begun(void *user, double fraction)
{
    (void)user;
    return fraction == 0;
}

static void a_long_side_step_can_be_cancelled(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    if (small_cases_only() || backend_under_test() == PENTAD_BACKEND_REFERENCE) skip();
    const cluster c =
        random_cluster(backend_under_test() == PENTAD_BACKEND_CUDA ? 140000 : 8300, 3);
    pentad_nbody_simulation *simulation = hermite_to(ctx, &c, 0.01, 0, 1e-6);
    pentad_context_set_progress(ctx, cancel_once_begun, NULL);
    assert_fails(pentad_nbody_simulation_state(simulation, &c.positions, NULL),
                 PENTAD_ERROR_CANCELLED, "");
    pentad_context_set_progress(ctx, NULL, NULL);
    const cluster end = present_state(simulation, &c);
    assert_true(verify_state(simulation, &end).passed);
    pentad_nbody_simulation_destroy(simulation);
}

static void free_bodies_coast(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    for (int64_t count = 0; count <= 2; count++) {
        const cluster c = random_cluster(count, 3);
        if (count == 2) c.m[0] = c.m[1] = 0;
        const cluster end = state_at(ctx, &c, 0.01, 3e13);
        for (int64_t k = 0; k < 3 * count; k++)
            assert_at_most(fabs((end.x[k] - c.x[k]) / 3e13 - c.v[k]), 1e-15);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(its_order_is_four_in_both_directions),
        cmocka_unit_test(it_follows_the_pythagorean_problem_from_rest),
        cmocka_unit_test(every_law_keeps_its_own_energy),
        cmocka_unit_test(a_hard_binary_takes_short_steps_alone),
        cmocka_unit_test(tracers_circle_a_sun),
        cmocka_unit_test(a_centre_of_symmetry_does_not_stall_it),
        cmocka_unit_test(units_change_no_digit),
        cmocka_unit_test(a_state_verifies_unless_it_is_corrupted),
        cmocka_unit_test(back_ends_agree_on_a_cluster),
        cmocka_unit_test(threads_and_repeats_change_no_bit),
        cmocka_unit_test(a_head_on_collision_is_named),
        cmocka_unit_test(a_small_oscillation_keeps_its_phase),
        cmocka_unit_test(neither_a_huge_limit_nor_far_tracers_coarsen_a_binary),
        cmocka_unit_test(a_long_side_step_can_be_cancelled),
        cmocka_unit_test(free_bodies_coast),
    };
    return run_on_every_backend(tests, argc, argv);
}
