/* The choice of a method, and what plans, simulations and verification make of it. */
#include <math.h>
#include <string.h>

#include "cluster.h"
#include "nbody/plan.h"

#define TOLERANCE 1e-3

static pentad_context *tuned_or_skip(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    if (backend_under_test() == PENTAD_BACKEND_REFERENCE) skip();
    return ctx;
}

static cluster cluster_by(pentad_nbody_method method, int64_t count)
{
    cluster c = random_cluster(count, 3);
    c.options.softening = 0.05;
    c.options.method = method;
    return c;
}

static pentad_nbody *plan_for(pentad_context *ctx, const cluster *c)
{
    pentad_nbody *plan = NULL;
    assert_ok(pentad_nbody_create(ctx, c->count, c->dimensions, &c->options, &plan));
    return plan;
}

static void assert_method(const pentad_nbody_info *info, pentad_nbody_method method,
                          double tolerance)
{
    assert_int_equal(info->method, method);
    assert_true(info->tolerance == (method == PENTAD_NBODY_METHOD_FMM ? tolerance : 0));
}

static void assert_plan_takes(const pentad_nbody *plan, pentad_nbody_method method,
                              double tolerance)
{
    pentad_nbody_info info;
    assert_ok(pentad_nbody_describe(plan, &info, sizeof info));
    assert_method(&info, method, tolerance);
}

static void assert_simulation_takes(pentad_context *ctx, const cluster *c,
                                    pentad_nbody_integrator integrator, pentad_nbody_method method)
{
    pentad_nbody_simulation *simulation = start_simulation(ctx, c, integrator, 0.01);
    pentad_nbody_info info;
    assert_ok(pentad_nbody_simulation_describe(simulation, &info, sizeof info));
    pentad_nbody_simulation_destroy(simulation);
    assert_method(&info, method, c->options.tolerance);
}

/* ---- The choice ---- */

static void a_bad_method_or_tolerance_is_refused(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    cluster c = cluster_by(PENTAD_NBODY_METHOD_AUTO + 1, 3);
    pentad_nbody *plan = NULL;
    assert_fails(pentad_nbody_create(ctx, 3, 3, &c.options, &plan), PENTAD_ERROR_ARGUMENT,
                 "method is 3");
    const double tolerances[] = {0, 9e-7, 0.11, -1, NAN};
    for (int method = 0; method <= PENTAD_NBODY_METHOD_AUTO; method++)
        for (size_t k = 0; k < LENGTH(tolerances); k++) {
            c.options.method = method;
            c.options.tolerance = tolerances[k];
            assert_fails(pentad_nbody_create(ctx, 3, 3, &c.options, &plan), PENTAD_ERROR_ARGUMENT,
                         "use 1e-6 to 0.1");
        }
}

static void a_few_bodies_take_multipoles_only_on_request(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const bool is_reference = backend_under_test() == PENTAD_BACKEND_REFERENCE;
    for (int wanted = 0; wanted <= PENTAD_NBODY_METHOD_AUTO; wanted++) {
        const cluster c = cluster_by(wanted, 20);
        const pentad_nbody_method method = wanted == PENTAD_NBODY_METHOD_FMM && !is_reference
                                               ? PENTAD_NBODY_METHOD_FMM
                                               : PENTAD_NBODY_METHOD_DIRECT;
        pentad_nbody *plan = plan_for(ctx, &c);
        assert_plan_takes(plan, method, TOLERANCE);
        pentad_nbody_destroy(plan);
        assert_simulation_takes(ctx, &c, PENTAD_NBODY_INTEGRATOR_LEAPFROG, method);
    }
}

static void hermite_and_adaptive_steps_need_direct_sums(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    for (int integrator = PENTAD_NBODY_INTEGRATOR_HERMITE;
         integrator <= PENTAD_NBODY_INTEGRATOR_ADAPTIVE; integrator++) {
        cluster c = cluster_by(PENTAD_NBODY_METHOD_FMM, 5);
        pentad_nbody_simulation *simulation = NULL;
        assert_fails(try_simulation(ctx, &c, integrator, 0, &simulation), PENTAD_ERROR_ARGUMENT,
                     "need direct sums");
        c.options.method = PENTAD_NBODY_METHOD_AUTO;
        assert_simulation_takes(ctx, &c, integrator, PENTAD_NBODY_METHOD_DIRECT);
    }
}

/* The least power of two at which the back end under test gains by multipoles. */
static int64_t count_for_multipoles(double tolerance)
{
    nbody_system system = {.count = 64, .dimensions = 3, .gravity = 1, .softening = 0.05};
    while (pentad_nbody_fmm_cost(&system, &(nbody_classes){0}, backend_under_test(), tolerance) >=
           (double)system.count * (double)system.count / 2)
        system.count *= 2;
    return system.count;
}

static void auto_sees_that_a_wide_spline_leaves_no_pair_far(void **state)
{
    pentad_context *ctx = tuned_or_skip(state);
    if (small_cases_only()) skip();
    cluster c = cluster_by(PENTAD_NBODY_METHOD_AUTO, count_for_multipoles(TOLERANCE));
    soften(&c, SPLINE_COMMON, 1e-3);
    assert_simulation_takes(ctx, &c, PENTAD_NBODY_INTEGRATOR_LEAPFROG, PENTAD_NBODY_METHOD_FMM);
    soften(&c, SPLINE_COMMON, 2);
    assert_simulation_takes(ctx, &c, PENTAD_NBODY_INTEGRATOR_LEAPFROG, PENTAD_NBODY_METHOD_DIRECT);
    assert_ok(compute_forces(ctx, &c, true));
    assert_at_most(verify_forces(ctx, &c, true).error, 1e-13);
}

static void auto_follows_the_tracers(void **state)
{
    pentad_context *ctx = tuned_or_skip(state);
    if (small_cases_only()) skip();
    const double tolerance = 0.01;
    cluster heavy = cluster_by(PENTAD_NBODY_METHOD_AUTO, count_for_multipoles(tolerance));
    cluster light = cluster_by(PENTAD_NBODY_METHOD_AUTO, heavy.count);
    heavy.options.tolerance = light.options.tolerance = tolerance;
    make_tracers(&light, light.count / 4);
    assert_simulation_takes(ctx, &heavy, PENTAD_NBODY_INTEGRATOR_LEAPFROG, PENTAD_NBODY_METHOD_FMM);
    assert_simulation_takes(ctx, &light, PENTAD_NBODY_INTEGRATOR_LEAPFROG,
                            PENTAD_NBODY_METHOD_DIRECT);

    pentad_nbody *plan = plan_for(ctx, &heavy);
    assert_plan_takes(plan, PENTAD_NBODY_METHOD_FMM, tolerance);
    for (int k = 0; k < 3; k++) {
        const cluster *c = k == 1 ? &light : &heavy;
        assert_ok(pentad_nbody_forces(plan, &c->positions, &c->masses, &c->accelerations, NULL));
        assert_plan_takes(plan, c == &heavy ? PENTAD_NBODY_METHOD_FMM : PENTAD_NBODY_METHOD_DIRECT,
                          tolerance);
    }
    pentad_nbody_destroy(plan);

    const pentad_verification of_light = verify_forces(ctx, &light, false);
    assert_true(of_light.passed && of_light.bound == 1e-14);
}

static void only_the_field_at_points_takes_room_for_direct_sums(void **state)
{
    pentad_context *ctx = tuned_or_skip(state);
    const cluster c = cluster_by(PENTAD_NBODY_METHOD_FMM, 600), at = random_cluster(10, 3);
    pentad_nbody *plan = plan_for(ctx, &c);
    assert_ok(pentad_nbody_forces(plan, &c.positions, &c.masses, &c.accelerations, NULL));
    assert_null(plan->work.data);

    pentad_verification report;
    pentad_verification_init(&report, sizeof report);
    assert_ok(pentad_nbody_field(plan, &c.positions, &c.masses, &at.positions, &at.accelerations,
                                 &at.potentials));
    assert_ok(pentad_nbody_field_verify(plan, &c.positions, &c.masses, &at.positions,
                                        &at.accelerations, &at.potentials, &report));
    assert_true(report.passed && report.bound == 1e-14);
    assert_plan_takes(plan, PENTAD_NBODY_METHOD_FMM, TOLERANCE);
    pentad_nbody_destroy(plan);
}

/* ---- Verification ---- */

static double norm_of(const double *values, int64_t count)
{
    double norm = 0;
    for (int64_t k = 0; k < count; k++) norm = hypot(norm, values[k]);
    return norm;
}

/* The squares of these accelerations overflow, and then underflow. */
static void the_error_is_relative_l2_in_any_units(void **state)
{
    pentad_context *ctx = tuned_or_skip(state);
    const double units[] = {1, 1e50, 1e-50};
    for (size_t k = 0; k < LENGTH(units); k++) {
        cluster c = cluster_by(PENTAD_NBODY_METHOD_DIRECT, 100);
        c.options.gravity = units[k];
        c.options.softening /= units[k];
        for (int64_t i = 0; i < 3 * c.count; i++) c.x[i] /= units[k];
        for (int64_t body = 0; body < c.count; body++) c.m[body] *= units[k];
        assert_ok(compute_forces(ctx, &c, true));
        c.options.method = PENTAD_NBODY_METHOD_FMM;

        const double size = norm_of(c.a, 3 * c.count), depth = norm_of(c.phi, c.count);
        c.a[3 * 7 + 1] += 3e-4 * size;
        c.a[3 * 40 + 2] -= 4e-4 * size;
        pentad_verification report = verify_forces(ctx, &c, true);
        assert_at_most(fabs(report.error - 5e-4), 1e-12);
        assert_true(report.passed && report.bound == TOLERANCE);
        assert_true(report.worst == 40 && report.checked == c.count);

        c.phi[9] += 2e-3 * depth;
        report = verify_forces(ctx, &c, true);
        assert_at_most(fabs(report.error - 2e-3), 1e-12);
        assert_true(!report.passed && report.worst == 9);
    }
}

/* An even sample has one chance in twenty of holding that body, and would then overrate it. */
static void a_body_that_makes_up_the_norm_is_checked_and_counted_once(void **state)
{
    pentad_context *ctx = tuned_or_skip(state);
    if (small_cases_only()) skip();
    cluster c = cluster_by(PENTAD_NBODY_METHOD_DIRECT, 20000);
    c.options.softening = 0;
    for (int axis = 0; axis < 3; axis++) c.x[3 * 777 + axis] = c.x[3 * 12345 + axis] + 1e-4;
    assert_ok(compute_forces(ctx, &c, false));
    c.options.method = PENTAD_NBODY_METHOD_FMM;
    c.a[3 * 777] += 3e-3 * norm_of(c.a, 3 * c.count);
    const pentad_verification report = verify_forces(ctx, &c, false);
    assert_true(!report.passed && report.worst == 777);
    assert_at_most(fabs(report.error - 3e-3), 1e-4);
}

static void corrupted_forces_fail(void **state)
{
    pentad_context *ctx = tuned_or_skip(state);
    const cluster c = cluster_by(PENTAD_NBODY_METHOD_FMM, 600);
    assert_ok(compute_forces(ctx, &c, true));
    assert_true(verify_forces(ctx, &c, true).passed);

    for (int64_t k = 0; k < 3 * c.count; k++) c.a[k] *= 1 + 3 * TOLERANCE;
    assert_false(verify_forces(ctx, &c, true).passed);
    const int64_t body = 17;
    c.a[3 * body] = NAN;
    const pentad_verification report = verify_forces(ctx, &c, true);
    assert_true(!report.passed && isnan(report.error) && report.worst == body);
}

static void forces_of_zero_pass_only_as_zero(void **state)
{
    pentad_context *ctx = tuned_or_skip(state);
    const cluster c = cluster_by(PENTAD_NBODY_METHOD_FMM, 40);
    memset(c.x, 0, 3 * sizeof(double) * (size_t)c.count);
    assert_ok(compute_forces(ctx, &c, true));
    assert_true(verify_forces(ctx, &c, true).passed);
    c.a[0] = 1e-9;
    assert_false(verify_forces(ctx, &c, true).passed);
}

/* ---- Steps ---- */

static void a_step_verifies_and_a_corrupted_one_does_not(void **state)
{
    pentad_context *ctx = tuned_or_skip(state);
    const cluster c = cluster_by(PENTAD_NBODY_METHOD_FMM, 600);
    const double dt = 0.01;
    for (int integrator = 0; integrator <= PENTAD_NBODY_INTEGRATOR_SYMPLECTIC_EULER; integrator++) {
        pentad_nbody_simulation *simulation = start_simulation(ctx, &c, integrator, dt);
        assert_ok(pentad_nbody_simulation_advance_to(simulation, (integrator ? 2 : 1.5) * dt));
        const cluster now = present_state(simulation, &c);
        pentad_verification report = verify_state(simulation, &now);
        assert_true(report.passed && report.bound == TOLERANCE && report.checked == c.count);

        /* The accelerations' norm is about 5, so these are some ten times what is allowed. */
        const int64_t body = 11;
        double *value =
            integrator == PENTAD_NBODY_INTEGRATOR_LEAPFROG ? &now.v[3 * body] : &now.x[3 * body];
        *value += 0.05 * (integrator == PENTAD_NBODY_INTEGRATOR_LEAPFROG ? dt : dt * dt);
        report = verify_state(simulation, &now);
        assert_true(!report.passed && report.worst == body);
        pentad_nbody_simulation_destroy(simulation);
    }
}

static void a_simulation_gives_the_potentials(void **state)
{
    pentad_context *ctx = tuned_or_skip(state);
    const cluster c = cluster_by(PENTAD_NBODY_METHOD_FMM, 600), out = empty_cluster(600, 3);
    pentad_nbody_simulation *simulation =
        start_simulation(ctx, &c, PENTAD_NBODY_INTEGRATOR_LEAPFROG, 0.01);
    assert_ok(pentad_nbody_simulation_potentials(simulation, &out.potentials));
    pentad_nbody_simulation_destroy(simulation);
    assert_ok(compute_forces(ctx, &c, true));
    for (int64_t body = 0; body < c.count; body++)
        assert_at_most(fabs(out.phi[body] / c.phi[body] - 1), 10 * TOLERANCE);
}

static void a_fault_names_its_step(void **state)
{
    pentad_context *ctx = tuned_or_skip(state);
    cluster c = empty_cluster(2, 3);
    c.options.method = PENTAD_NBODY_METHOD_FMM;
    c.m[0] = 1e-60;
    c.x[3] = 3, c.v[3] = -1;
    pentad_nbody_simulation *simulation =
        start_simulation(ctx, &c, PENTAD_NBODY_INTEGRATOR_LEAPFROG, 1);
    assert_fails(pentad_nbody_simulation_advance(simulation, 10), PENTAD_ERROR_DATA,
                 "step 3, near time 3: bodies 1 and 0 are at one point");
    assert_int_equal(pentad_nbody_simulation_steps(simulation), 3);
    pentad_nbody_simulation_destroy(simulation);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bad_method_or_tolerance_is_refused),
        cmocka_unit_test(a_few_bodies_take_multipoles_only_on_request),
        cmocka_unit_test(hermite_and_adaptive_steps_need_direct_sums),
        cmocka_unit_test(auto_sees_that_a_wide_spline_leaves_no_pair_far),
        cmocka_unit_test(a_body_that_makes_up_the_norm_is_checked_and_counted_once),
        cmocka_unit_test(auto_follows_the_tracers),
        cmocka_unit_test(only_the_field_at_points_takes_room_for_direct_sums),
        cmocka_unit_test(the_error_is_relative_l2_in_any_units),
        cmocka_unit_test(corrupted_forces_fail),
        cmocka_unit_test(forces_of_zero_pass_only_as_zero),
        cmocka_unit_test(a_step_verifies_and_a_corrupted_one_does_not),
        cmocka_unit_test(a_simulation_gives_the_potentials),
        cmocka_unit_test(a_fault_names_its_step),
    };
    return run_on_every_backend(tests, argc, argv);
}
