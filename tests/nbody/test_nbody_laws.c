/* The spline, a softening for each body, tracers, and the field at points. */
#include <math.h>
#include <string.h>

#include "cluster.h"

/* The acceleration of, and the potential at, a tracer `r` from a unit mass. */
static void probe(pentad_context *ctx, const pentad_nbody_options *options, double r, double *pull,
                  double *potential)
{
    cluster c = empty_cluster(2, 3);
    c.options = *options;
    c.m[0] = 1, c.x[4] = r;
    assert_ok(compute_forces(ctx, &c, true));
    *pull = -c.a[4];
    *potential = c.phi[1];
}

/* The spline's density, as a share of its mass in each unit of u = r / h (Monaghan 1985). */
static double mass_in_shell(double u)
{
    return 32 * u * u * (u < 0.5 ? 1 - 6 * u * u + 6 * u * u * u : 2 * pow(1 - u, 3));
}

static void the_spline_is_the_gravity_of_its_density(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    pentad_nbody_options options = empty_cluster(0, 3).options;
    options.kernel = PENTAD_NBODY_KERNEL_SPLINE;
    options.softening = 1 / 2.8;

    enum { SHELLS = 4000 };

    for (int inner = 0; inner <= SHELLS; inner += SHELLS / 8) {
        const double r = (double)inner / SHELLS;
        double within = 0, depth_from_outside = 0, pull, potential;
        for (int k = 0; k < SHELLS; k++) {
            const double u = (k + 0.5) / SHELLS, mass = mass_in_shell(u) / SHELLS;
            within += k < inner ? mass : 0;
            depth_from_outside += k < inner ? 0 : mass / u;
        }
        probe(ctx, &options, r, &pull, &potential);
        /* The midpoint rule's error. */
        assert_at_most(fabs(pull - (r > 0 ? within / (r * r) : 0)), 1e-5);
        assert_at_most(fabs(potential + (r > 0 ? within / r : 0) + depth_from_outside), 1e-5);
    }
}

static void both_kernels_have_the_same_central_potential(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    pentad_nbody_options options = empty_cluster(0, 3).options;
    options.softening = 0.25;
    for (options.kernel = 0; options.kernel <= PENTAD_NBODY_KERNEL_SPLINE; options.kernel++) {
        double pull, potential;
        probe(ctx, &options, 0, &pull, &potential);
        assert_at_most(fabs(pull) + fabs(potential + 4), 4e-15);
    }
}

static void a_pair_takes_the_larger_softening(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    pentad_nbody_options options = empty_cluster(0, 3).options;
    const double lengths[] = {4, 0.5, 4};
    for (int first = 0; first < 2; first++) {
        const pentad_array each = pentad_vector(lengths + first, PENTAD_FLOAT64, 2);
        options.softenings = &each;
        double pull, potential;
        probe(ctx, &options, 3, &pull, &potential);
        assert_at_most(fabs(pull - 3.0 / 125) + fabs(potential + 0.2), 1e-16);
    }
}

static void every_law_meets_the_bound(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const int64_t counts[] = {1, 2, 15, 17, 257, tiled_count()};
    for (size_t k = 0; k < LENGTH(counts); k++)
        for (softening_law law = 0; law < SOFTENING_LAWS; law++)
            for (size_t p = 0; p < LENGTH(both_precisions); p++) {
                const bool is_large = counts[k] == tiled_count();
                if (is_large && tiles_are_slow() && (law != SPLINE_EACH || p > 0)) continue;
                cluster c = random_cluster(counts[k], k % 3 == 1 ? 2 : 3);
                soften(&c, law, law == SPLINE_COMMON ? 0.03 : 0.5);
                c.options.precision = both_precisions[p];
                assert_forces_within_bound(ctx, &c, true);
                if (law != SPLINE_EACH && !(is_large && small_cases_only()))
                    assert_forces_within_bound(ctx, &c, false);
            }
}

/* With one term, no other's magnitude hides its error. */
static void a_lone_source_meets_the_bound_at_any_distance(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    if (tiles_are_slow()) skip();
    for (size_t p = 0; p < LENGTH(both_precisions); p++)
        for (int64_t dust = 0; dust < 2; dust++) {
            cluster c = random_cluster(tiled_count(), 3);
            for (int64_t body = 1; body < c.count; body++) c.m[body] = dust ? 1e-20 : 0;
            soften(&c, SPLINE_COMMON, 1);
            c.options.precision = both_precisions[p];
            assert_forces_within_bound(ctx, &c, true);
        }
}

static void only_unsoftened_bodies_cannot_coincide(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const int64_t counts[] = {12, tiles_are_slow() ? 40 : tiled_count()};
    for (size_t k = 0; k < LENGTH(counts); k++)
        for (softening_law law = 0; law < SOFTENING_LAWS; law += SPLINE_EACH) {
            cluster c = random_cluster(counts[k], 3);
            soften(&c, law, 0.1);
            c.options.precision = both_precisions[k];
            memcpy(&c.x[12], &c.x[9], 3 * sizeof *c.x); /* Body 4 has no softening, but 3 has. */
            assert_forces_within_bound(ctx, &c, true);
            memcpy(&c.x[27], &c.x[12], 3 * sizeof *c.x);
            assert_fails(compute_forces(ctx, &c, true), PENTAD_ERROR_DATA, "bodies 4 and 9");
        }
}

static void bad_softenings_are_named(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    cluster c = random_cluster(6, 3);
    soften(&c, SPLINE_EACH, 0.1);
    pentad_nbody *plan = NULL;
    assert_fails(pentad_nbody_create(ctx, 5, 3, &c.options, &plan), PENTAD_ERROR_ARGUMENT,
                 "softenings");
    ((double *)c.options.softenings->data)[2] = -1;
    assert_fails(pentad_nbody_create(ctx, 6, 3, &c.options, &plan), PENTAD_ERROR_DATA,
                 "body 2 has a softening of -1");
    c.options.softening = 1;
    assert_fails(pentad_nbody_create(ctx, 6, 3, &c.options, &plan), PENTAD_ERROR_ARGUMENT, "both");
    c.options.softenings = NULL;
    c.options.kernel = (pentad_nbody_kernel)2;
    assert_fails(pentad_nbody_create(ctx, 6, 3, &c.options, &plan), PENTAD_ERROR_ARGUMENT,
                 "kernel");
    assert_null(plan);
}

/* ---- Tracers ---- */

static void tracers_meet_the_bound(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const bool on_gpu = backend_under_test() == PENTAD_BACKEND_CUDA;
    if (tiles_are_slow()) skip();
    const int64_t strides[] = {4, 37, 5000, 200000};
    for (size_t k = 0; k < LENGTH(strides); k++) {
        cluster c = random_cluster(on_gpu ? 66000 : 1100, k == 1 ? 2 : 3);
        make_tracers(&c, strides[k]);
        if (k > 0) soften(&c, (softening_law)(k - 1), 0.2);
        c.options.precision = both_precisions[k % 2];
        assert_forces_within_bound(ctx, &c, true);
    }
}

static void a_million_tracers_feel_one_source(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    if (small_cases_only() || backend_under_test() == PENTAD_BACKEND_REFERENCE) skip();
    const cluster c = empty_cluster(1 << 20, 2);
    for (int64_t body = 0; body < c.count; body++) c.x[2 * body] = (double)body;
    c.m[0] = 1;
    assert_ok(compute_forces(ctx, &c, true));
    for (int64_t body = 1; body < c.count; body++)
        assert_at_most(fabs(c.a[2 * body] * c.x[2 * body] * c.x[2 * body] + 1), 1e-14);
}

/* ---- Points ---- */

typedef struct field_result {
    pentad_status status;
    pentad_verification report;
} field_result;

/* Into the `a` and `phi` of `points`, the first of which is then changed by `corruption`. */
static field_result field_at(pentad_context *ctx, const cluster *c, const cluster *points,
                             double corruption)
{
    pentad_nbody *plan = NULL;
    field_result result;
    pentad_verification_init(&result.report, sizeof result.report);
    assert_ok(pentad_nbody_create(ctx, c->count, c->dimensions, &c->options, &plan));
    result.status = pentad_nbody_field(plan, &c->positions, &c->masses, &points->positions,
                                       &points->accelerations, &points->potentials);
    if (corruption != 0) points->a[0] += corruption;
    if (result.status == PENTAD_OK)
        assert_ok(pentad_nbody_field_verify(plan, &c->positions, &c->masses, &points->positions,
                                            &points->accelerations, &points->potentials,
                                            &result.report));
    pentad_nbody_destroy(plan);
    return result;
}

static void the_field_at_points_meets_the_bound(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const int64_t many = small_cases_only() ? 700 : 9001;
    const int64_t sizes[][2] = {{0, 3},   {3, 0},   {1, 1},    {7, 33},    {63, 257},
                                {64, 31}, {130, 9}, {many, 1}, {many, 70}, {257, many / 3}};
    for (size_t k = 0; k < LENGTH(sizes); k++) {
        cluster c = random_cluster(sizes[k][0], k % 3 == 0 ? 2 : 3);
        if (k % 4 > 0) soften(&c, (softening_law)(k % 4 - 1), 0.3);
        c.options.precision = both_precisions[k % 5 != 0];
        const cluster points = random_cluster(sizes[k][1], c.dimensions);
        const field_result result = field_at(ctx, &c, &points, 0);
        assert_ok(result.status);
        assert_at_most(result.report.error, 1e-14);
        assert_int_equal(result.report.checked, points.count);
    }
}

static void a_point_feels_what_a_tracer_would(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    cluster c = random_cluster(50, 3);
    c.options.gravity = 7;
    c.m[49] = 0;
    assert_ok(compute_forces(ctx, &c, true));
    const cluster point = empty_cluster(1, 3);
    memcpy(point.x, &c.x[147], 3 * sizeof *c.x);
    assert_true(field_at(ctx, &c, &point, 0).report.passed);
    assert_at_most(fabs(point.a[1] - c.a[148]) + fabs(point.phi[0] - c.phi[49]), 1e-13);
    assert_false(field_at(ctx, &c, &point, 1e-11).report.passed);
}

static void bad_points_are_named(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const cluster c = random_cluster(20, 3), points = random_cluster(9, 3);
    memcpy(&points.x[15], &c.x[33], 3 * sizeof *c.x);
    assert_fails(field_at(ctx, &c, &points, 0).status, PENTAD_ERROR_DATA, "point 5 is at body 11");
    points.x[22] = NAN;
    assert_fails(field_at(ctx, &c, &points, 0).status, PENTAD_ERROR_DATA, "point 7 is NaN");
    const cluster flat = random_cluster(9, 2);
    assert_fails(field_at(ctx, &c, &flat, 0).status, PENTAD_ERROR_ARGUMENT, "points");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_spline_is_the_gravity_of_its_density),
        cmocka_unit_test(both_kernels_have_the_same_central_potential),
        cmocka_unit_test(a_pair_takes_the_larger_softening),
        cmocka_unit_test(every_law_meets_the_bound),
        cmocka_unit_test(a_lone_source_meets_the_bound_at_any_distance),
        cmocka_unit_test(only_unsoftened_bodies_cannot_coincide),
        cmocka_unit_test(bad_softenings_are_named),
        cmocka_unit_test(tracers_meet_the_bound),
        cmocka_unit_test(a_million_tracers_feel_one_source),
        cmocka_unit_test(the_field_at_points_meets_the_bound),
        cmocka_unit_test(a_point_feels_what_a_tracer_would),
        cmocka_unit_test(bad_points_are_named),
    };
    return run_on_every_backend(tests, argc, argv);
}
