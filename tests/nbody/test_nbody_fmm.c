/* The multipole method's promise, for every body, on the systems that break tree codes. */
#include <math.h>
#include <string.h>

#include "cluster.h"
#include "core/random.h"
#include "nbody/fmm/fmm.h"

/* Enough for several levels of cells above the groups. */
static int64_t many(void)
{
    return small_cases_only() ? 1100 : 5000;
}

static pentad_context *tuned_context_or_skip(void **state)
{
    if (backend_under_test() == PENTAD_BACKEND_REFERENCE) skip();
    return context_or_skip(state);
}

static cluster fmm_cluster(int64_t count, int dimensions, pentad_type precision, double tolerance)
{
    cluster c = random_cluster(count, dimensions);
    c.options.method = PENTAD_NBODY_METHOD_FMM;
    c.options.precision = precision;
    c.options.tolerance = tolerance;
    return c;
}

static cluster copy_without_results(const cluster *c)
{
    cluster copy = empty_cluster(c->count, c->dimensions);
    copy.options = c->options;
    memcpy(copy.x, c->x, (size_t)(c->count * c->dimensions) * sizeof *c->x);
    memcpy(copy.m, c->m, (size_t)c->count * sizeof *c->m);
    return copy;
}

static void round_to_24_bits(double *values, int64_t count)
{
    for (int64_t k = 0; k < count; k++) {
        int exponent;
        const double fraction = frexp(values[k], &exponent);
        values[k] = ldexp(rint(ldexp(fraction, 24)), exponent - 24);
    }
}

/* Against float64 direct sums of the bodies as the precision sees them. Gives the L2 error. */
static double assert_within_tolerance(pentad_context *ctx, const cluster *c)
{
    assert_ok(compute_forces(ctx, c, true));
    cluster exact = copy_without_results(c);
    if (c->options.precision == PENTAD_FLOAT32) {
        round_to_24_bits(exact.x, c->count * c->dimensions);
        round_to_24_bits(exact.m, c->count);
    }
    exact.options.method = PENTAD_NBODY_METHOD_DIRECT;
    exact.options.precision = PENTAD_FLOAT64;
    assert_ok(compute_forces(extra_context(PENTAD_BACKEND_CPU, 1), &exact, true));

    const double tolerance = c->options.tolerance;
    double error = 0, size = 0, potential_error = 0, potential_size = 0;
    int64_t far_off = 0;
    for (int64_t body = 0; body < c->count; body++) {
        double own_error = 0, own_size = 0;
        for (int64_t k = body * c->dimensions; k < (body + 1) * c->dimensions; k++) {
            own_error = hypot(own_error, c->a[k] - exact.a[k]);
            own_size = hypot(own_size, exact.a[k]);
        }
        far_off += !(own_error <= 10 * tolerance * own_size);
        error = hypot(error, own_error);
        size = hypot(size, own_size);
        potential_error = hypot(potential_error, c->phi[body] - exact.phi[body]);
        potential_size = hypot(potential_size, exact.phi[body]);
    }
    assert_at_most(error, tolerance * size);
    assert_at_most(100.0 * (double)far_off, (double)c->count);
    assert_at_most(potential_error, tolerance * potential_size);
    return error / size;
}

/* ---- Shapes ---- */

static void check_shape(void **state, void (*shape)(cluster *c))
{
    static const struct {
        pentad_type precision;
        double tolerance;
    } cases[] = {{PENTAD_FLOAT32, 1e-3}, {PENTAD_FLOAT64, 1e-3}, {PENTAD_FLOAT32, 1e-6}};

    pentad_context *ctx = tuned_context_or_skip(state);
    for (size_t k = 0; k < (small_cases_only() ? 1 : LENGTH(cases)); k++) {
        cluster c = fmm_cluster(many(), 3, cases[k].precision, cases[k].tolerance);
        c.options.softening = 1e-3;
        shape(&c);
        assert_within_tolerance(ctx, &c);
    }
}

static void make_plummer(cluster *c)
{
    assert_ok(pentad_nbody_make_plummer(extra_context(PENTAD_BACKEND_CPU, 1), 7, &c->positions,
                                        &c->velocities, &c->masses));
}

static void make_uniform(cluster *c, int axes)
{
    for (int64_t k = 0; k < 3 * c->count; k++) c->x[k] = k % 3 < axes ? random_uniform(0, 1) : 0;
}

static void make_disc(cluster *c)
{
    for (int64_t body = 0; body < c->count; body++) {
        const double radius = -log(random_uniform(1e-9, 1) * random_uniform(1e-9, 1));
        const double angle = random_uniform(0, 2 * PI);
        c->x[3 * body] = radius * cos(angle);
        c->x[3 * body + 1] = radius * sin(angle);
        c->x[3 * body + 2] *= 0.02;
    }
}

SHAPE_TEST(a_plummer_sphere)
{
    make_plummer(c);
}

SHAPE_TEST(a_uniform_cube)
{
    make_uniform(c, 3);
}

SHAPE_TEST(a_plane)
{
    make_uniform(c, 2);
}

SHAPE_TEST(a_line)
{
    make_uniform(c, 1);
}

/* Neighbours pull a thousand times harder than the net force. */
SHAPE_TEST(an_even_line_whose_pulls_cancel)
{
    make_uniform(c, 0);
    for (int64_t body = 0; body < c->count; body++) {
        c->x[3 * body] = (double)body / 8192;
        c->m[body] = 1;
    }
    c->options.softening = 0;
}

SHAPE_TEST(a_thin_disc)
{
    make_disc(c);
}

SHAPE_TEST(a_disc_softened_beyond_its_leaves)
{
    make_disc(c);
    c->options.softening = 0.5;
}

SHAPE_TEST(a_disc_under_a_spline_beyond_its_leaves)
{
    make_disc(c);
    soften(c, SPLINE_COMMON, 0.2);
}

SHAPE_TEST(a_softening_for_each_body)
{
    soften(c, PLUMMER_EACH, 0.1);
}

SHAPE_TEST(a_spline_for_each_body)
{
    soften(c, SPLINE_EACH, 0.1);
}

SHAPE_TEST(masses_over_twelve_decades)
{
    for (int64_t body = 0; body < c->count; body++) c->m[body] = pow(10, random_uniform(-12, 0));
}

SHAPE_TEST(a_sun_in_a_disc_of_dust)
{
    make_disc(c);
    c->m[7] = 1e8;
}

SHAPE_TEST(masses_beyond_the_range_of_float32)
{
    for (int64_t body = 0; body < c->count; body++) c->m[body] *= body == 7 ? 1e40 : 1e-40;
}

SHAPE_TEST(a_galaxy_in_si_units)
{
    for (int64_t k = 0; k < 3 * c->count; k++) c->x[k] *= 3e20;
    for (int64_t body = 0; body < c->count; body++) c->m[body] *= 2e42;
    c->options.gravity = 6.6743e-11;
}

SHAPE_TEST(unsoftened_tracers_of_which_some_share_a_point)
{
    make_tracers(c, 3);
    for (int64_t body = 0; body < 300; body++)
        if (c->m[body] == 0) memset(c->x + 3 * body, 0, 3 * sizeof *c->x);
    c->options.softening = 0;
}

SHAPE_TEST(a_thousand_softened_bodies_at_one_point)
{
    for (int64_t k = 0; k < 3 * 1000; k++) c->x[k] = 0.25;
}

/* The few bodies beside the point make up the L2 norm, and one cell gives them all their pull. */
static void a_heavy_point_anywhere_in_a_cube(void **state)
{
    pentad_context *ctx = tuned_context_or_skip(state);
    if (small_cases_only()) skip();
    static const uint64_t seeds[] = {60, 68, 70,
                                     98}; /* With such a body at the edge of its leaf. */
    for (size_t draw = 0; draw < LENGTH(seeds); draw++) {
        cluster c = fmm_cluster(6000, 3, PENTAD_FLOAT64, 1e-5);
        for (int64_t k = 0; k < 3 * c.count; k++)
            c.x[k] = pentad_random_uniform(seeds[draw], (uint64_t)k);
        for (int64_t body = 0; body < c.count; body++) c.m[body] = 1;
        for (int64_t k = 3; k < 3 * 1000; k++) c.x[k] = c.x[k % 3];
        c.options.softening = 0.01;
        assert_within_tolerance(ctx, &c);
    }
}

static void types_with_like_softenings_are_kept_apart(void **state)
{
    pentad_context *ctx = tuned_context_or_skip(state);
    cluster c = fmm_cluster(many(), 3, PENTAD_FLOAT32, 1e-3);
    static const double of_types[] = {0.01, 0.4, 0.5};
    double *each = test_memory(c.count, sizeof *each);
    for (int64_t body = 0; body < c.count; body++) each[body] = of_types[body % 3];
    const pentad_array softenings = pentad_vector(each, PENTAD_FLOAT64, c.count);
    c.options.softenings = &softenings;
    assert_within_tolerance(ctx, &c);
    const nbody_classes classes = pentad_nbody_fmm_classify(each, c.count);
    assert_int_equal(classes.count, LENGTH(of_types));
    assert_memory_equal(classes.least, of_types, sizeof of_types);
}

SHAPE_TEST(unsoftened_bodies_one_ulp_apart)
{
    const double ulp = c->options.precision == PENTAD_FLOAT32 ? 0x1p-23 : 0x1p-52;
    for (int body = 0; body < 1000; body++)
        for (int axis = 0, rest = body; axis < 3; axis++, rest /= 10)
            c->x[3 * body + axis] = 1 + rest % 10 * ulp;
    c->options.softening = 0;
}

SHAPE_TEST(an_outlier_at_1e12)
{
    c->x[3 * 7] = -1e12;
}

/* Each round of sorting peels off only one of them, so the rest are split by number. */
SHAPE_TEST(outliers_at_a_dozen_scales)
{
    for (int body = 0; body < 12; body++) c->x[3 * body] = pow(1e4, body + 3);
}

/* The tree is a chain, with a leaf of one body at each link. */
SHAPE_TEST(bodies_that_halve_their_distance_to_a_point)
{
    for (int64_t k = 0; k < 3 * c->count; k++) c->x[k] = ldexp(c->x[k], -(int)(k / 3 % 60));
}

SHAPE_TEST(two_clusters_far_apart)
{
    for (int64_t body = 0; body < c->count; body += 2) c->x[3 * body] += 1e5;
}

/* The sparse bodies' leaves are far larger than the clumps beside them. */
SHAPE_TEST(dense_clumps_in_a_sparse_halo)
{
    for (int64_t k = 0; k < 3 * c->count; k++) {
        const int clump = (int)(k / 3 % 8);
        if (clump > 0) c->x[k] = 1e-3 * c->x[k] + sin(clump * (double)(k % 3 + 1));
    }
    c->options.softening = 1e-5;
}

/* Their distances squared underflow, and with them every radius. */
SHAPE_TEST(softened_bodies_within_1e_170)
{
    c->count = c->positions.shape[0] = c->masses.shape[0] = 600;
    c->accelerations.shape[0] = c->potentials.shape[0] = 600;
    for (int64_t k = 0; k < 3 * c->count; k++) c->x[k] *= 1e-170;
    c->options.softening = 1;
}

/* An error near the tolerance shows that the shell's own bodies are not summed as finely. */
static void tracers_inside_a_shell_get_the_little_that_is_left(void **state)
{
    pentad_context *ctx = tuned_context_or_skip(state);
    for (int k = 0; k < (small_cases_only() ? 1 : 2); k++) {
        cluster c =
            fmm_cluster(small_cases_only() ? many() : 2 * many(), 3, both_precisions[k], 1e-3);
        const int64_t massive = c.count - c.count / 60;
        for (int64_t body = 0; body < c.count; body++) {
            const double z = 1 - (2 * (double)body + 1) / (double)massive;
            const double angle = (double)body * PI * (3 - sqrt(5)), radius = sqrt(fabs(1 - z * z));
            const double on_shell[] = {radius * cos(angle), radius * sin(angle), z};
            for (int axis = 0; axis < 3; axis++)
                c.x[3 * body + axis] = body < massive ? on_shell[axis] : random_uniform(-0.3, 0.3);
            c.m[body] = body < massive;
        }
        const double error = assert_within_tolerance(ctx, &c);
        if (!small_cases_only()) assert_at_most(1e-5, error);
    }
}

/* It has one body in 700 and nearly all of the L2 norm, and its pulls on itself outweigh the rest.
 */
static void a_filament_that_an_even_sample_would_miss(void **state)
{
    pentad_context *ctx = tuned_context_or_skip(state);
    if (small_cases_only()) skip();
    cluster c = fmm_cluster(1000000, 3, PENTAD_FLOAT64, 1e-3);
    cluster filament = empty_cluster(1500, 3);
    c.options.softening = filament.options.softening = 7e-8;
    make_tracers(&c, 100); /* Which saves time. */
    for (int64_t body = 0; body < filament.count; body++) {
        const double place[] = {0.3 + 1e-6 * (double)body / 1000, 0.2, 0.1};
        memcpy(filament.x + 3 * body, place, sizeof place);
        memcpy(c.x + 3 * body, place, sizeof place);
        c.m[body] = filament.m[body] = 1;
    }
    assert_ok(compute_forces(ctx, &c, false));
    assert_ok(compute_forces(ctx, &filament, false));
    double error = 0, size = 0;
    for (int64_t k = 0; k < 3 * filament.count; k++) {
        error = hypot(error, c.a[k] - filament.a[k]);
        size = hypot(size, filament.a[k]);
    }
    assert_at_most(error, 1e-3 * size);
}

/* ---- Sizes and tolerances ---- */

/* Float64 stands in where float32 fails, and could hide that it always does. */
static void an_ordinary_system_is_summed_in_float32(void **state)
{
    pentad_context *ctx = tuned_context_or_skip(state);
    const cluster c = fmm_cluster(many(), 3, PENTAD_FLOAT32, 1e-3);
    assert_ok(compute_forces(ctx, &c, false));
    const cluster rounded = copy_without_results(&c);
    memcpy(rounded.a, c.a, 3 * (size_t)c.count * sizeof *c.a);
    round_to_24_bits(rounded.a, 3 * c.count);
    assert_memory_equal(rounded.a, c.a, 3 * (size_t)c.count * sizeof *c.a);
}

static void counts_around_a_leaf_a_group_and_a_tile(void **state)
{
    pentad_context *ctx = tuned_context_or_skip(state);
    static const int64_t counts[] = {0, 1, 2, 31, 32, 33, 64, 65, 512, 513, 2048, 2049};
    for (size_t k = 0; k < LENGTH(counts); k++) {
        const cluster c =
            fmm_cluster(counts[k], 2 + (int)(k / 2 % 2), both_precisions[k % 2], 1e-3);
        assert_within_tolerance(ctx, &c);
    }
}

static void the_middle_of_three_in_a_line_feels_nothing(void **state)
{
    pentad_context *ctx = tuned_context_or_skip(state);
    for (int k = 0; k < 2; k++) {
        cluster c = fmm_cluster(3, 3, both_precisions[k], 1e-3);
        memcpy(c.x, (double[]){-1, 0, 0, 0, 0, 0, 1, 0, 0}, 9 * sizeof *c.x);
        c.m[0] = c.m[1] = c.m[2] = 1;
        assert_ok(compute_forces(ctx, &c, true));
        assert_at_most(fabs(c.a[0] - 1.25) + fabs(c.a[6] + 1.25) + fabs(c.phi[1] + 2), 1e-6);
        assert_at_most(fabs(c.a[3]), 0);
    }
}

static void bodies_all_at_one_point_feel_only_a_potential(void **state)
{
    pentad_context *ctx = tuned_context_or_skip(state);
    cluster c = fmm_cluster(1000, 3, PENTAD_FLOAT32, 1e-3);
    for (int64_t k = 0; k < 3 * c.count; k++) c.x[k] = 3;
    c.options.softening = 0.5;
    assert_within_tolerance(ctx, &c);
}

/* An error far below the tolerance would mean that time is wasted, or that nothing is expanded. */
static void the_error_follows_the_tolerance(void **state)
{
    pentad_context *ctx = tuned_context_or_skip(state);
    if (small_cases_only()) skip();
    for (int digits = 2; digits <= 6; digits++) {
        cluster c = fmm_cluster(3 * many(), 3, both_precisions[digits % 2], pow(10, -digits));
        make_plummer(&c);
        c.options.softening = 0.01;
        assert_at_most(c.options.tolerance / 20, assert_within_tolerance(ctx, &c));
    }
}

/* Under so wide a spline every leaf is near every other, and a tiny group lists each by itself. */
static void lists_that_fill_lose_nothing(void **state)
{
    pentad_context *ctx = tuned_context_or_skip(state);
    cluster c = fmm_cluster(small_cases_only() ? 4500 : 30000, 3, PENTAD_FLOAT32, 1e-3);
    make_uniform(&c, 3);
    for (int64_t k = 0; k < 3 * 1000; k++) c.x[k] *= 1e-4;
    make_tracers(&c, 10);
    soften(&c, SPLINE_COMMON, 1);
    assert_at_most(assert_within_tolerance(ctx, &c), 1e-5);
}

/* ---- Repeats and faults ---- */

static void neither_threads_nor_earlier_calls_change_a_bit(void **state)
{
    pentad_context *ctx = tuned_context_or_skip(state);
    const bool on_gpu = backend_under_test() == PENTAD_BACKEND_CUDA;
    cluster first = fmm_cluster(many(), 3, PENTAD_FLOAT32, 1e-3),
            line = copy_without_results(&first);
    const cluster again = copy_without_results(&first);
    make_uniform(&line, 1);
    first.options.softening = 1e-3;
    assert_ok(compute_forces(on_gpu ? ctx : extra_context(PENTAD_BACKEND_CPU, 1), &first, true));

    pentad_nbody *plan;
    assert_ok(pentad_nbody_create(on_gpu ? ctx : extra_context(PENTAD_BACKEND_CPU, 3), first.count,
                                  3, &first.options, &plan));
    assert_ok(pentad_nbody_forces(plan, &line.positions, &line.masses, &line.accelerations, NULL));
    assert_ok(
        pentad_nbody_forces(plan, &again.positions, &again.masses, &again.accelerations, NULL));
    pentad_nbody_destroy(plan);
    assert_memory_equal(first.a, again.a, 3 * (size_t)first.count * sizeof *first.a);
}

/* With the caller's arrays, which are on the back end. */
static void a_body_takes_at_most_250_bytes(void **state)
{
    tuned_context_or_skip(state);
    if (small_cases_only()) skip();
    for (int k = 0; k < 2; k++) {
        pentad_context *ctx = extra_context(backend_under_test(), 1);
        cluster c = fmm_cluster(40000, 3, both_precisions[k], 0.1);
        c.options.softening = 0.01;
        pentad_array *arrays[] = {&c.positions, &c.masses, &c.accelerations, &c.potentials};
        for (size_t a = 0; a < LENGTH(arrays); a++) *arrays[a] = copy_to_backend(ctx, arrays[a]);
        assert_ok(compute_forces(ctx, &c, true));
        assert_at_most((double)pentad_context_peak_bytes(ctx) / (double)c.count, 250);
    }
}

static bool cancel(void *user, double fraction)
{
    (void)fraction;
    (void)user;
    return false;
}

/* A GPU reports only between launches, of millions of bodies each. */
static void a_long_evaluation_can_be_cancelled(void **state)
{
    tuned_context_or_skip(state);
    if (small_cases_only() || backend_under_test() == PENTAD_BACKEND_CUDA) skip();
    const cluster c = fmm_cluster(100000, 3, PENTAD_FLOAT64, 1e-6);
    pentad_context *one_thread = extra_context(PENTAD_BACKEND_CPU, 1);
    pentad_context_set_progress(one_thread, cancel, NULL);
    assert_fails(compute_forces(one_thread, &c, false), PENTAD_ERROR_CANCELLED, "");
}

static void faults_name_their_bodies(void **state)
{
    pentad_context *ctx = tuned_context_or_skip(state);
    for (int k = 0; k < 2; k++) {
        const cluster c = fmm_cluster(1200, 3, both_precisions[k], 1e-3);
        memcpy(c.x + 3 * 1100, c.x + 3 * 40, 3 * sizeof *c.x);
        assert_fails(compute_forces(ctx, &c, true), PENTAD_ERROR_DATA, "at one point");
        assert_true(strstr(pentad_last_error(), " 40 ") && strstr(pentad_last_error(), " 1100 "));
        c.x[3 * 900] = NAN;
        assert_fails(compute_forces(ctx, &c, true), PENTAD_ERROR_DATA, "body 900");
        c.m[1000] = -1;
        assert_fails(compute_forces(ctx, &c, true), PENTAD_ERROR_DATA, "body 1000");
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_plummer_sphere),
        cmocka_unit_test(a_uniform_cube),
        cmocka_unit_test(a_plane),
        cmocka_unit_test(a_line),
        cmocka_unit_test(an_even_line_whose_pulls_cancel),
        cmocka_unit_test(a_thin_disc),
        cmocka_unit_test(a_disc_softened_beyond_its_leaves),
        cmocka_unit_test(a_disc_under_a_spline_beyond_its_leaves),
        cmocka_unit_test(a_softening_for_each_body),
        cmocka_unit_test(a_spline_for_each_body),
        cmocka_unit_test(masses_over_twelve_decades),
        cmocka_unit_test(a_sun_in_a_disc_of_dust),
        cmocka_unit_test(masses_beyond_the_range_of_float32),
        cmocka_unit_test(a_galaxy_in_si_units),
        cmocka_unit_test(unsoftened_tracers_of_which_some_share_a_point),
        cmocka_unit_test(a_thousand_softened_bodies_at_one_point),
        cmocka_unit_test(a_heavy_point_anywhere_in_a_cube),
        cmocka_unit_test(types_with_like_softenings_are_kept_apart),
        cmocka_unit_test(unsoftened_bodies_one_ulp_apart),
        cmocka_unit_test(an_outlier_at_1e12),
        cmocka_unit_test(outliers_at_a_dozen_scales),
        cmocka_unit_test(bodies_that_halve_their_distance_to_a_point),
        cmocka_unit_test(two_clusters_far_apart),
        cmocka_unit_test(dense_clumps_in_a_sparse_halo),
        cmocka_unit_test(softened_bodies_within_1e_170),
        cmocka_unit_test(tracers_inside_a_shell_get_the_little_that_is_left),
        cmocka_unit_test(a_filament_that_an_even_sample_would_miss),
        cmocka_unit_test(an_ordinary_system_is_summed_in_float32),
        cmocka_unit_test(counts_around_a_leaf_a_group_and_a_tile),
        cmocka_unit_test(the_middle_of_three_in_a_line_feels_nothing),
        cmocka_unit_test(bodies_all_at_one_point_feel_only_a_potential),
        cmocka_unit_test(the_error_follows_the_tolerance),
        cmocka_unit_test(lists_that_fill_lose_nothing),
        cmocka_unit_test(neither_threads_nor_earlier_calls_change_a_bit),
        cmocka_unit_test(a_body_takes_at_most_250_bytes),
        cmocka_unit_test(a_long_evaluation_can_be_cancelled),
        cmocka_unit_test(faults_name_their_bodies),
    };
    return run_on_every_backend(tests, argc, argv);
}
