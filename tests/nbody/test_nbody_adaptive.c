/* The adaptive integrator against known orbits, its order, and the promises of its track. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "cluster.h"
#include "nbody/adaptive.h"
#include "nbody/simulation.h"

#define DEFAULT_TOLERANCE 1e-9

typedef pentad_nbody_simulation simulation;

/* ---- Bodies ---- */

static cluster problem(pentad_context *ctx, pentad_nbody_problem which, int dimensions)
{
    const bool is_solar = which == PENTAD_NBODY_PROBLEM_OUTER_SOLAR_SYSTEM;
    cluster c = empty_cluster(is_solar ? 6 : 3, dimensions);
    assert_ok(pentad_nbody_make_problem(ctx, which, &c.positions, &c.velocities, &c.masses));
    if (is_solar) c.options.gravity = PENTAD_NBODY_SOLAR_GRAVITY;
    return c;
}

static cluster kepler(pentad_context *ctx, double eccentricity)
{
    const cluster c = empty_cluster(2, 2);
    assert_ok(pentad_nbody_make_kepler(ctx, eccentricity, &c.positions, &c.velocities, &c.masses));
    return c;
}

/* Unit masses at rest, at x = -1 and 1. Without softening they meet at t = pi / sqrt(2). */
static cluster falling_pair(void)
{
    const cluster c = empty_cluster(2, 2);
    c.m[0] = c.m[1] = 1;
    c.x[0] = -1, c.x[2] = 1;
    return c;
}

/* ---- Runs ---- */

static pentad_nbody_stepping adaptive(double tolerance, double longest_step)
{
    pentad_nbody_stepping stepping = stepping_of(PENTAD_NBODY_INTEGRATOR_ADAPTIVE, longest_step);
    stepping.step_tolerance = tolerance;
    return stepping;
}

static simulation *start_with(pentad_context *ctx, const cluster *c, pentad_nbody_stepping stepping)
{
    return start_stepping(ctx, c, &stepping);
}

static simulation *start(pentad_context *ctx, const cluster *c)
{
    return start_with(ctx, c, adaptive(DEFAULT_TOLERANCE, 0));
}

static pentad_verification verify(simulation *run, const cluster *now)
{
    pentad_verification report;
    pentad_verification_init(&report, sizeof report);
    assert_ok(pentad_nbody_simulation_verify(run, &now->positions, &now->velocities, &report));
    return report;
}

/* The state at `time`, which must verify. */
static cluster state_at(simulation *run, const cluster *c, double time)
{
    assert_ok(pentad_nbody_simulation_advance_to(run, time));
    assert_true(pentad_nbody_simulation_time(run) == time);
    const cluster now = present_state(run, c);
    const pentad_verification report = verify(run, &now);
    assert_at_most(report.error, report.bound);
    return now;
}

typedef struct outcome {
    cluster end;
    double steps;
    double energy_error; /* Over the sum of the two energies' sizes at the start. */
} outcome;

static outcome run_with(pentad_context *ctx, const cluster *c, pentad_nbody_stepping stepping,
                        double time)
{
    simulation *run = start_with(ctx, c, stepping);
    double kinetic[2], potential[2];
    assert_ok(pentad_nbody_simulation_energy(run, &kinetic[0], &potential[0]));
    outcome result = {.end = state_at(run, c, time)};
    assert_ok(pentad_nbody_simulation_energy(run, &kinetic[1], &potential[1]));
    result.steps = (double)pentad_nbody_simulation_steps(run);
    result.energy_error = fabs((kinetic[1] - kinetic[0]) + (potential[1] - potential[0])) /
                          (kinetic[0] - potential[0]);
    pentad_nbody_simulation_destroy(run);
    return result;
}

static outcome run_until(pentad_context *ctx, const cluster *c, double time)
{
    return run_with(ctx, c, adaptive(DEFAULT_TOLERANCE, 0), time);
}

/* ---- Comparisons ---- */

static double largest_difference(const double *a, const double *b, int64_t count)
{
    double largest = 0;
    for (int64_t k = 0; k < count; k++)
        if (isnan(a[k] - b[k]) || fabs(a[k] - b[k]) > largest) largest = fabs(a[k] - b[k]);
    return largest;
}

/* How far the second body is, as the first sees it, from (x, y). */
static double miss_in_orbit(const cluster *c, double x, double y)
{
    return hypot(c->x[2] - c->x[0] - x, c->x[3] - c->x[1] - y);
}

/* ---- The method ---- */

static void the_constants_are_exact_for_every_power_that_they_should_be(void **state)
{
    (void)context_or_skip(state);
    const double *nodes = pentad_radau_nodes;
    const radau_matrix resampling = pentad_radau_resampling(0.25, 0.5);
    for (int power = 1; power <= 14; power++) {
        long double read[RADAU_NODES] = {0}, kicks[RADAU_NODES] = {0}, values[RADAU_NODES] = {0};
        for (int j = 1; j < RADAU_NODES; j++)
            for (int k = 0; k < RADAU_NODES; k++) {
                const long double value = powl(nodes[j], power);
                read[k] += value * pentad_radau_readings.rows[j][k];
                kicks[k] += value * pentad_radau_mean_kicks.rows[j][k];
                values[k] += value * resampling.rows[j][k];
            }
        /* Beyond the 7th power, the rounding of the nodes themselves shows. */
        const double bound =
            2 * (double)LDBL_EPSILON + DBL_EPSILON * (power > 7 ? 0.125 : DBL_EPSILON);
        const long double once = 1.0L / (power + 1), twice = once / (power + 2);
        assert_at_most((double)fabsl(read[RADAU_KICK] + read[RADAU_KICK_LOW] - once), bound);
        if (power < 14)
            assert_at_most((double)fabsl(read[RADAU_DRIFT] + read[RADAU_DRIFT_LOW] - twice), bound);
        if (power > 7) continue;

        assert_at_most((double)fabsl(read[RADAU_JERK] - power), 1e-13);
        assert_at_most((double)fabsl(read[RADAU_SNAP] - power * (power - 1)), 1e-12);
        assert_at_most((double)fabsl(read[RADAU_TAIL] - (power == 7) / RADAU_TAIL_SCALE),
                       DBL_EPSILON);
        for (int k = 1; k < RADAU_NODES; k++) {
            assert_at_most((double)fabsl(kicks[k] - powl(nodes[k], power + 1) * twice),
                           DBL_EPSILON / 8);
            assert_at_most((double)fabsl(values[0] + values[k] - powl(0.25 + nodes[k] / 2, power)),
                           1e-14);
        }
    }
}

static void fixed_steps_show_order_15(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const cluster c = kepler(ctx, 0);
    static const double steps[2] = {2, 1.6};
    double errors[2];
    for (int k = 0; k < 2; k++) {
        const outcome run = run_with(ctx, &c, adaptive(1e10, steps[k]), 160);
        assert_true(run.steps == rint(160 / steps[k]));
        errors[k] = miss_in_orbit(&run.end, cos(160), sin(160));
    }
    assert_at_most(fabs(log(errors[0] / errors[1]) / log(steps[0] / steps[1]) - 15), 0.5);
}

static void steps_go_as_the_7th_root_of_the_tolerance(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const cluster c = kepler(ctx, 0);
    static const double tolerances[] = {1e-20, 1e-9, 1e-3};
    for (size_t k = 0; k < LENGTH(tolerances); k++) {
        const double step = pow(5040 * tolerances[k], 1.0 / 7);
        const outcome run = run_with(ctx, &c, adaptive(tolerances[k], 0), 100 * step);
        assert_at_most(fabs(run.steps - 101), 1);
    }
}

static void energy_errors_stay_near_rounding_and_walk_at_random(void **state)
{
    pentad_context *ctx = context_or_skip(state);

    enum { RUNS = 16 };

    static const int64_t steps[2] = {128, 4096};
    double sums[2] = {0}, squares[2] = {0};
    for (int k = 0; k < RUNS; k++) {
        const cluster c = kepler(ctx, random_uniform(0, 0.2));
        simulation *run = start(ctx, &c);
        double kinetic, potential;
        assert_ok(pentad_nbody_simulation_energy(run, &kinetic, &potential));
        const double energy = kinetic + potential;
        for (int look = 0; look < 2; look++) {
            assert_ok(pentad_nbody_simulation_advance(run, steps[look] -
                                                               pentad_nbody_simulation_steps(run)));
            assert_ok(pentad_nbody_simulation_energy(run, &kinetic, &potential));
            const double error = (kinetic + potential - energy) / energy;
            sums[look] += error;
            squares[look] += error * error;
        }
        pentad_nbody_simulation_destroy(run);
    }
    /* A step turns the velocity by 0.17, with an error of about an ulp in that. */
    for (int look = 0; look < 2; look++) {
        const double typical = sqrt(squares[look] / RUNS);
        assert_at_most(typical, 0.35 * DBL_EPSILON * sqrt((double)steps[look]));
        assert_at_most(fabs(sums[look] / RUNS), 3 * typical / sqrt(RUNS)); /* A drift gives 4. */
    }
}

/* ---- Known answers ---- */

static void the_figure_eight_closes(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const cluster c = problem(ctx, PENTAD_NBODY_PROBLEM_FIGURE_EIGHT, 2);
    const outcome run = run_until(ctx, &c, 6.32591398);
    assert_at_most(largest_difference(run.end.x, c.x, 6), 4e-8);
    assert_at_most(run.energy_error, 1e-15);
    assert_at_most(run.steps, 150); /* Each body passes twice through a point of no force. */
}

static void kepler_orbits_match_their_equation_forwards_and_backwards(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    static const double known[2][3] = {{0.5, -0.42796724556111, 0.86377570104510},
                                       {0.9, -1.18718846634586, 0.41752763873976}};
    for (int k = 0; k < 4; k++) {
        const double *orbit = known[k / 2], time = k % 2 ? -1 : 1;
        const cluster c = kepler(ctx, orbit[0]);
        const outcome run = run_until(ctx, &c, time);
        assert_at_most(miss_in_orbit(&run.end, orbit[1], time * orbit[2]), 1e-14);
        assert_at_most(run.energy_error, 1e-15);
    }
}

static void the_pythagorean_problem_ends_in_a_binary_and_an_escape(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const cluster c = problem(ctx, PENTAD_NBODY_PROBLEM_PYTHAGOREAN, 2);
    static const double at_10[] = {0.778480410, 0.141392300, -2.025092478,
                                   0.097219384, 1.152985736, -0.162610887};
    assert_at_most(largest_difference(run_until(ctx, &c, 10).end.x, at_10, 6), 7e-10);

    const outcome run = run_until(ctx, &c, 70);
    const double *x = run.end.x, *v = run.end.v;
    assert_at_most(hypot(x[0] - 6.9, x[1] - 20.3), 0.1);
    const double r[2] = {x[4] - x[2], x[5] - x[3]}, u[2] = {v[4] - v[2], v[5] - v[3]};
    const double axis = 1 / (2 / hypot(r[0], r[1]) - (u[0] * u[0] + u[1] * u[1]) / 9);
    const double spin = r[0] * u[1] - r[1] * u[0];
    assert_at_most(fabs(axis - 0.55), 0.005);
    assert_at_most(fabs(sqrt(1 - spin * spin / (9 * axis)) - 0.99), 0.005);

    /* At the closest approach the energies are 4,000 times the total, and so is their rounding. */
    assert_at_most(run.energy_error, 4 * 4000 * DBL_EPSILON);
}

static void the_outer_solar_system_arrives_in_any_units(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    static const double known[6][3] = {
        {1.23584254, -0.48994382, -0.24610536},  {2.61107957, -5.07952550, -2.24472068},
        {-7.66913625, -4.05205225, -1.33111567}, {-5.82474395, 15.33717375, 6.78246341},
        {20.66398025, 20.58295604, 7.89479541},  {36.56695070, -13.76768440, -15.04346922}};
    static const double units[2][3] = {{1, 1, 1}, {1.495978707e11, 86400, 1.989e30}};
    double steps[2];
    for (int k = 0; k < 2; k++) {
        const double length = units[k][0], time = units[k][1], mass = units[k][2];
        cluster c = problem(ctx, PENTAD_NBODY_PROBLEM_OUTER_SOLAR_SYSTEM, 3);
        for (int i = 0; i < 18; i++) c.x[i] *= length, c.v[i] *= length / time;
        for (int body = 0; body < 6; body++) c.m[body] *= mass;
        c.options.gravity *= length * length * length / (time * time * mass);

        const outcome run = run_until(ctx, &c, 200000 * time);
        for (int i = 0; i < 18; i++)
            assert_at_most(fabs(run.end.x[i] / length - known[i / 3][i % 3]), 5.4e-9);
        assert_at_most(run.energy_error, 2e-15);
        steps[k] = run.steps;
    }
    assert_at_most(fabs(steps[1] - steps[0]), 1);
}

/* ---- Laws and counts ---- */

static void each_softening_conserves_its_own_energy(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    for (int variant = 0; variant < 4; variant++) {
        cluster c = random_cluster(5, variant % 3 ? 3 : 2);
        static const double lengths[] = {0.3, 0, 0.1, 0.5, 0.2};
        const pentad_array softenings = pentad_vector(lengths, PENTAD_FLOAT64, c.count);
        const bool is_spline = variant / 2;
        c.options.gravity = 3;
        c.options.kernel = is_spline ? PENTAD_NBODY_KERNEL_SPLINE : PENTAD_NBODY_KERNEL_PLUMMER;
        if (variant % 2)
            c.options.softenings = &softenings;
        else
            c.options.softening = 0.2;

        /* A step across one of the spline's kinks has a low order, and only its tolerance holds. */
        const outcome run = run_until(ctx, &c, 10);
        assert_at_most(run.energy_error, is_spline ? DEFAULT_TOLERANCE : 1e-14);
        assert_at_most(run.steps, 1000);
    }
}

static void bodies_swing_through_a_softened_core_however_gently(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    cluster c = falling_pair();
    c.options.softening = 1e9;
    const double frequency = sqrt(2 / 1e27);
    const outcome run = run_until(ctx, &c, 20 / frequency);
    assert_at_most(fabs(run.end.x[2] - cos(20)), 1e-14);
    assert_at_most(run.steps, 120);
}

static void tracers_follow_the_sources_and_leave_them_alone(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const cluster c = empty_cluster(20, 3);
    const int64_t sun = 7;
    for (int64_t body = 0; body < c.count; body++) {
        if (body == sun) continue;
        c.x[3 * body] = 1 + (double)body / 4;
        c.v[3 * body + 2] = sqrt(2 / c.x[3 * body]);
    }
    c.m[sun] = 2;
    const cluster end = run_until(ctx, &c, 5).end;
    for (int64_t body = 0; body < c.count; body++) {
        const double radius = c.x[3 * body];
        const double angle = body == sun ? 0 : 5 * c.v[3 * body + 2] / radius;
        const double circle[3] = {radius * cos(angle), 0, radius * sin(angle)};
        assert_at_most(largest_difference(&end.x[3 * body], circle, 3), 4e-15 * radius);
    }
}

static void hundreds_of_bodies_verify_and_ignore_the_threads(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const bool is_quick = backend_under_test() != PENTAD_BACKEND_REFERENCE && !small_cases_only();
    cluster c = random_cluster(is_quick ? 530 : 140, 3);
    c.options.softening = 0.1;
    for (int64_t body = 0; body < c.count; body += 50) c.m[body] = 0;

    const pentad_nbody_stepping stepping = adaptive(DEFAULT_TOLERANCE, 0.01);
    const outcome run = run_with(ctx, &c, stepping, 0.015);
    assert_at_most(run.energy_error, 1e-15);

    simulation *other = start_with(extra_context(backend_under_test(), 3), &c, stepping);
    assert_ok(pentad_nbody_simulation_advance_to(other, 0.015));
    const cluster end = present_state(other, &c);
    assert_same_state(&end, &run.end);
    pentad_nbody_simulation_destroy(other);
}

/* ---- What must not collapse the step ---- */

static void free_bodies_fly_straight_for_any_time_or_steps(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    for (int64_t count = 0; count <= 2; count++) {
        const cluster c = random_cluster(count, 3);
        if (count == 2) c.m[0] = c.m[1] = 0;
        simulation *run = start(ctx, &c);
        const cluster end = state_at(run, &c, 1e17);
        for (int64_t k = 0; k < 3 * count; k++)
            assert_at_most(fabs(end.x[k] / (1e17 * c.v[k]) - 1), 4 * DBL_EPSILON);
        assert_at_most(pentad_nbody_simulation_steps(run), 32);
        assert_ok(pentad_nbody_simulation_advance(run, 1000));
        pentad_nbody_simulation_destroy(run);
    }
}

static void a_body_without_net_force_does_not_shorten_the_steps(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const cluster pair = kepler(ctx, 0), c = empty_cluster(3, 2);
    memcpy(c.x, pair.x, 4 * sizeof(double));
    memcpy(c.v, pair.v, 4 * sizeof(double));
    memcpy(c.m, pair.m, 2 * sizeof(double));
    const outcome run = run_until(ctx, &c, 2 * PI);
    assert_true(run.end.x[4] == 0 && run.end.x[5] == 0);

    /* Its balance is unstable, on a time scale of 1 / sqrt(8) of the pair's. */
    assert_at_most(run.steps, sqrt(8) * run_until(ctx, &pair, 2 * PI).steps);
}

static void a_far_origin_in_space_and_time_changes_neither_steps_nor_digits(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const cluster c = kepler(ctx, 0.5);
    const outcome near = run_until(ctx, &c, 16);
    for (int k = 0; k < 4; k++) c.x[k] += 0x1p40;
    pentad_nbody_stepping late = adaptive(DEFAULT_TOLERANCE, 0);
    late.start_time = 0x1p52; /* Whose ulp is longer than any of the steps. */
    const outcome far = run_with(ctx, &c, late, late.start_time + 16);
    assert_true(far.steps == near.steps);
    assert_at_most(largest_difference(far.end.v, near.end.v, 4), 1e-13);
}

static void a_fast_drift_changes_no_steps_and_still_verifies(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const cluster c = kepler(ctx, 0.5);
    const double steps = run_until(ctx, &c, 7).steps;
    c.v[0] = c.v[2] = 1e6;
    assert_true(run_until(ctx, &c, 7).steps == steps);
}

/* ---- The track ---- */

static simulation *reloaded(pentad_context *ctx, simulation *run)
{
    size_t size;
    assert_ok(pentad_nbody_simulation_save(run, NULL, 0, NULL, 0, &size));
    void *bytes = test_memory((int64_t)size, 1);
    assert_ok(pentad_nbody_simulation_save(run, NULL, 0, bytes, size, &size));
    pentad_nbody_simulation_destroy(run);
    assert_ok(pentad_nbody_simulation_load(ctx, bytes, size, &run));
    return run;
}

static void cuts_and_checkpoints_change_no_bit(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    for (int variant = 0; variant < 2; variant++) {
        /* The spline's kinks and the loose tolerance each have many steps refused. */
        cluster c = random_cluster(4, 2 + variant);
        c.m[1] = 0;
        c.options.kernel = PENTAD_NBODY_KERNEL_SPLINE;
        c.options.softening = variant ? 0.3 : 0.01;
        const pentad_nbody_stepping stepping = adaptive(variant ? 1e-9 : 1e-3, 0);
        const double until = variant ? -12 : 12;
        const outcome whole = run_with(ctx, &c, stepping, until);

        simulation *run = start_with(ctx, &c, stepping);
        run = reloaded(ctx, run);
        for (int cut = 1; cut < 200; cut++) {
            const double time = until * (cut - random_uniform(0, 1)) / 200;
            if (fabs(time) <= fabs(pentad_nbody_simulation_time(run))) continue;
            assert_ok(pentad_nbody_simulation_advance_to(run, time));
            if (cut % 16 == 0 && cut < 100) assert_ok(pentad_nbody_simulation_advance(run, 1));
            if (cut % 3 != 0) continue;
            const cluster before = present_state(run, &c);
            run = reloaded(ctx, run);
            const cluster after = present_state(run, &c);
            assert_same_state(&after, &before);
        }
        const cluster end = state_at(run, &c, until);
        assert_same_state(&end, &whole.end);
        assert_true((double)pentad_nbody_simulation_steps(run) == whole.steps);
        assert_true((double)pentad_nbody_simulation_body_steps(run) == 4 * whole.steps);
        pentad_nbody_simulation_destroy(run);
    }
}

static void the_stored_track_has_its_documented_layout(void **state)
{
    cluster c = empty_cluster(2, 2);
    c.m[1] = 8, c.options.gravity = 3;
    c.x[0] = 5, c.x[1] = 1, c.x[2] = 5, c.x[3] = 3;
    c.v[0] = 6, c.v[3] = 7;
    pentad_nbody_stepping stepping = adaptive(DEFAULT_TOLERANCE, -0x1p-10);
    stepping.start_time = 9;
    simulation *run = start_with(context_or_skip(state), &c, stepping);
    static const double track[2][36] = {{[8] = 2, [24] = 5, [26] = 1, [30] = 6},
                                        {[24] = 5, [26] = 3, [32] = 7}};
    assert_at_most(largest_difference(run->track, track[0], 36), 0);
    assert_at_most(largest_difference(run->track + 36, track[1], 36), 0);
    assert_ok(pentad_nbody_simulation_advance(run, 2));
    const double marks[] = {9 - 0x1p-10, 0, -0x1p-10, -0x1p-8};
    assert_at_most(largest_difference(run->marks, marks, LENGTH(marks)), 0);
    pentad_nbody_simulation_destroy(run);
}

static bool count_down(void *user, double fraction)
{
    (void)fraction;
    return --*(int *)user > 0;
}

static void a_step_that_is_cancelled_midway_leaves_no_trace(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const cluster c = random_cluster(2100, 2);
    for (int64_t body = 8; body < c.count; body++) c.m[body] = 0;
    simulation *whole = start(ctx, &c), *cut = start(ctx, &c);
    assert_ok(pentad_nbody_simulation_advance(whole, 1));

    /* A report is then always due, and the third comes from within the first sweep. */
    int reports_left = 3;
    pentad_context_set_progress(ctx, count_down, &reports_left);
    ctx->progress_interval = -1, ctx->threads = 1;
    assert_fails(pentad_nbody_simulation_advance(cut, 1), PENTAD_ERROR_CANCELLED, "cancelled");
    assert_int_equal(pentad_nbody_simulation_steps(cut), 0);
    pentad_context_set_progress(ctx, NULL, NULL);

    assert_ok(pentad_nbody_simulation_advance(cut, 1));
    const cluster a = present_state(whole, &c), b = present_state(cut, &c);
    assert_same_state(&a, &b);
    pentad_nbody_simulation_destroy(whole);
    pentad_nbody_simulation_destroy(cut);
}

static void goals_in_steps_and_in_time_agree(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const cluster c = kepler(ctx, 0.9);
    simulation *by_steps = start(ctx, &c), *by_time = start(ctx, &c);
    for (int64_t steps = 0; steps < 30; steps++) {
        const cluster a = present_state(by_steps, &c);
        const cluster b = state_at(by_time, &c, pentad_nbody_simulation_time(by_steps));
        assert_same_state(&a, &b);
        assert_int_equal(pentad_nbody_simulation_steps(by_time), steps);
        assert_ok(pentad_nbody_simulation_advance(by_steps, 1));
    }
    pentad_nbody_simulation_destroy(by_steps);
    pentad_nbody_simulation_destroy(by_time);
}

static void a_time_that_rounds_back_over_a_steps_start_keeps_the_state(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const cluster c = kepler(ctx, 0);
    simulation *run = start_with(ctx, &c, adaptive(1e-6, 0.125));
    const cluster after = state_at(run, &c, nextafter(1, 2));
    const cluster before = state_at(run, &c, nextafter(1, 0));
    assert_at_most(largest_difference(before.x, after.x, 4), 2 * DBL_EPSILON);
    pentad_nbody_simulation_destroy(run);
}

static void a_run_that_turns_round_comes_home(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const cluster c = problem(ctx, PENTAD_NBODY_PROBLEM_FIGURE_EIGHT, 3);
    simulation *run = start(ctx, &c);
    assert_true(largest_difference(state_at(run, &c, 5).x, c.x, 9) > 0.5);
    const cluster home = state_at(run, &c, 0);
    assert_at_most(largest_difference(home.x, c.x, 9), 2e-14);
    assert_at_most(largest_difference(home.v, c.v, 9), 2e-14);
    pentad_nbody_simulation_destroy(run);
}

/* ---- Failures ---- */

static void collisions_name_their_bodies(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const cluster c = empty_cluster(3, 2), pair = falling_pair();
    c.x[0] = 50;
    memcpy(c.x + 2, pair.x, 4 * sizeof(double));
    memcpy(c.m + 1, pair.m, 2 * sizeof(double));
    simulation *run = start(ctx, &c);
    assert_fails(pentad_nbody_simulation_advance_to(run, 3), PENTAD_ERROR_DATA,
                 "from body 2 at time 2.22144147");
    assert_non_null(strstr(pentad_last_error(), "body 1 is"));
    pentad_nbody_simulation_destroy(run);

    c.x[4] = c.x[2];
    assert_fails(try_simulation(ctx, &c, PENTAD_NBODY_INTEGRATOR_ADAPTIVE, 0, &run),
                 PENTAD_ERROR_DATA, "bodies 1 and 2");
}

static void steps_that_cannot_advance_and_bodies_that_fly_off_are_refused(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const cluster c = falling_pair();
    pentad_nbody_stepping stepping = adaptive(DEFAULT_TOLERANCE, 1e-30);
    stepping.start_time = 1;
    simulation *run = start_with(ctx, &c, stepping);
    assert_fails(pentad_nbody_simulation_advance_to(run, 2), PENTAD_ERROR_DATA,
                 "time_step of 1e-30");
    pentad_nbody_simulation_destroy(run);

    c.v[3] = 1e3;
    run = start(ctx, &c);
    assert_fails(pentad_nbody_simulation_advance(run, 100000), PENTAD_ERROR_DATA,
                 "body 1 has a position");
    pentad_nbody_simulation_destroy(run);
}

static void verification_finds_a_corrupted_body(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const cluster c = problem(ctx, PENTAD_NBODY_PROBLEM_FIGURE_EIGHT, 2);
    c.m[0] = 0;
    simulation *run = start(ctx, &c);
    for (int look = 0; look < 2; look++) {
        const cluster now = state_at(run, &c, look);
        assert_true(verify(run, &now).bound == DEFAULT_TOLERANCE);
        assert_at_most(verify(run, &now).error, 1e-13);

        double *const values[] = {&now.x[1], &now.v[4], &now.x[2]};
        static const int64_t bodies[] = {0, 2, 1};
        static const double changes[] = {1e-10, 1e-9, NAN};
        for (size_t k = 0; k < LENGTH(values); k++) {
            const double kept = *values[k];
            *values[k] += changes[k];
            const pentad_verification report = verify(run, &now);
            assert_false(report.passed);
            assert_int_equal(report.worst, bodies[k]);
            *values[k] = kept;
        }
    }
    pentad_nbody_simulation_destroy(run);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_constants_are_exact_for_every_power_that_they_should_be),
        cmocka_unit_test(fixed_steps_show_order_15),
        cmocka_unit_test(steps_go_as_the_7th_root_of_the_tolerance),
        cmocka_unit_test(energy_errors_stay_near_rounding_and_walk_at_random),
        cmocka_unit_test(the_figure_eight_closes),
        cmocka_unit_test(kepler_orbits_match_their_equation_forwards_and_backwards),
        cmocka_unit_test(the_pythagorean_problem_ends_in_a_binary_and_an_escape),
        cmocka_unit_test(the_outer_solar_system_arrives_in_any_units),
        cmocka_unit_test(each_softening_conserves_its_own_energy),
        cmocka_unit_test(bodies_swing_through_a_softened_core_however_gently),
        cmocka_unit_test(tracers_follow_the_sources_and_leave_them_alone),
        cmocka_unit_test(hundreds_of_bodies_verify_and_ignore_the_threads),
        cmocka_unit_test(free_bodies_fly_straight_for_any_time_or_steps),
        cmocka_unit_test(a_body_without_net_force_does_not_shorten_the_steps),
        cmocka_unit_test(a_far_origin_in_space_and_time_changes_neither_steps_nor_digits),
        cmocka_unit_test(a_fast_drift_changes_no_steps_and_still_verifies),
        cmocka_unit_test(cuts_and_checkpoints_change_no_bit),
        cmocka_unit_test(the_stored_track_has_its_documented_layout),
        cmocka_unit_test(a_step_that_is_cancelled_midway_leaves_no_trace),
        cmocka_unit_test(goals_in_steps_and_in_time_agree),
        cmocka_unit_test(a_time_that_rounds_back_over_a_steps_start_keeps_the_state),
        cmocka_unit_test(a_run_that_turns_round_comes_home),
        cmocka_unit_test(collisions_name_their_bodies),
        cmocka_unit_test(steps_that_cannot_advance_and_bodies_that_fly_off_are_refused),
        cmocka_unit_test(verification_finds_a_corrupted_body),
    };
    return run_on_every_backend(tests, argc, argv);
}
