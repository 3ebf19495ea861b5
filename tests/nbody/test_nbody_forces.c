/* Forces against mathematics and the reference, and the contract of the call. */
#include <math.h>
#include <string.h>

#include "cluster.h"

static void two_bodies_obey_the_softened_law(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    cluster c = empty_cluster(2, 3);
    memcpy(c.x, (double[]){1, 1, 1, 2, 3, 5}, 6 * sizeof(double));
    c.m[0] = 3, c.m[1] = 7;
    c.options.gravity = 2;
    c.options.softening = 2; /* 1 + 4 + 16 + 4 is 5 squared. */
    assert_ok(compute_forces(ctx, &c, true));

    const double d[] = {1, 2, 4};
    for (int axis = 0; axis < 3; axis++) {
        assert_at_most(fabs(c.a[axis] - 2 * 7 * d[axis] / 125), 1e-15);
        assert_at_most(fabs(c.a[3 + axis] + 2 * 3 * d[axis] / 125), 1e-15);
    }
    assert_at_most(fabs(c.phi[0] + 2 * 7.0 / 5), 2e-15);
    assert_at_most(fabs(c.phi[1] + 2 * 3.0 / 5), 2e-15);
}

/* With S the sum of 1 / sin(pi k / n), unit masses on a unit ring feel S / 4 and lie at -S / 2. */
static void a_ring_pulls_inwards_as_geometry_says(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const cluster c = empty_cluster(tiled_count(), 2);
    double series = 0;
    for (int64_t k = 0; k < c.count; k++) {
        const double half_angle = PI * (double)k / (double)c.count;
        c.x[2 * k] = cos(2 * half_angle), c.x[2 * k + 1] = sin(2 * half_angle), c.m[k] = 1;
        if (k > 0) series += 1 / sin(half_angle);
    }
    assert_ok(compute_forces(ctx, &c, true));

    /* The ring's own rounding, 1e-16, tilts pulls of n^2 / 40 between neighbours 6 / n apart. */
    for (int64_t k = 0; k < 2 * c.count; k++) {
        assert_at_most(fabs(c.a[k] / (series / 4) + c.x[k]), 1e-9);
        assert_at_most(fabs(c.phi[k / 2] / (series / 2) + 1), 1e-12);
    }
}

static void check_every_kernel(pentad_context *ctx, int64_t count)
{
    for (int variant = 0; variant < 8; variant++) {
        cluster c = random_cluster(count, 2 + variant % 2);
        c.options.precision = both_precisions[variant / 2 % 2];
        c.options.softening = (count + variant) % 3 == 0 ? 0.01 : 0;
        assert_forces_within_bound(ctx, &c, variant >= 4);
    }
}

static void any_count_meets_the_bound(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    static const int64_t counts[] = {0,  1,   2,   15,  16,  17,  31,  32,  33,  63,  64,
                                     65, 127, 128, 129, 255, 256, 257, 511, 512, 513, 769};
    for (size_t k = 0; k < LENGTH(counts); k += small_cases_only() ? 4 : 1)
        check_every_kernel(ctx, counts[k]);

    if (backend_under_test() == PENTAD_BACKEND_CPU) check_every_kernel(ctx, tiled_count());
    if (backend_under_test() != PENTAD_BACKEND_CUDA) return;
    static const int64_t tiled[] = {3073, 3072, 3327, 3328, 3329, 3584};
    for (size_t k = 0; k < (small_cases_only() ? 1 : LENGTH(tiled)); k++)
        check_every_kernel(ctx, tiled[k]);
}

/* Enough rounds that they share ledgers on the GPU, and take several batches on the CPU. */
static int64_t large_count(void)
{
    if (backend_under_test() == PENTAD_BACKEND_CUDA) return small_cases_only() ? 7700 : 70001;
    return small_cases_only() || backend_under_test() == PENTAD_BACKEND_REFERENCE ? 700 : 8500;
}

static void a_large_sum_meets_the_bound_and_repeats_with_any_threads(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    cluster c = random_cluster(large_count(), 3);
    const size_t bytes = (size_t)c.count * 3 * sizeof(double);
    double *first = test_memory(c.count * 3, sizeof(double));

    for (size_t p = tiles_are_slow() ? 1 : 0; p < LENGTH(both_precisions); p++) {
        c.options.precision = both_precisions[p];
        assert_forces_within_bound(ctx, &c, true);
        memcpy(first, c.a, bytes);
        for (int threads = 1; threads <= 7 && !tiles_are_slow(); threads += 3) {
            assert_ok(compute_forces(extra_context(backend_under_test(), threads), &c, true));
            assert_memory_equal(first, c.a, bytes);
        }
    }
}

static void columns_of_one_table_and_the_back_ends_own_arrays_give_the_same(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const cluster c = random_cluster(100, 3);
    const pentad_array table = test_array(ctx, PENTAD_HOST, PENTAD_FLOAT32, 2, (int64_t[]){100, 8});
    const pentad_array held = copy_to_backend(ctx, &table);
    const pentad_array m = pentad_array_select(&held, 1, 0), x = pentad_array_slice(&held, 1, 1, 3);
    const pentad_array a = pentad_array_slice(&held, 1, 4, 3),
                       phi = pentad_array_select(&held, 1, 7);
    assert_ok(pentad_array_copy(ctx, &c.positions, &x));
    assert_ok(pentad_array_copy(ctx, &c.masses, &m));
    assert_ok(pentad_array_copy(ctx, &x, &c.positions));
    assert_ok(pentad_array_copy(ctx, &m, &c.masses));
    assert_ok(compute_forces(ctx, &c, true));

    pentad_nbody *plan = NULL;
    pentad_verification report;
    pentad_verification_init(&report, sizeof report);
    assert_ok(pentad_nbody_create(ctx, 100, 3, NULL, &plan));
    pentad_nbody_info info;
    assert_ok(pentad_nbody_describe(plan, &info, sizeof info));
    assert_true(info.size == sizeof info && info.precision == PENTAD_FLOAT64);
    assert_int_equal(info.backend, backend_under_test());
    assert_ok(pentad_nbody_forces(plan, &x, &m, &a, &phi));
    assert_ok(pentad_nbody_forces_verify(plan, &x, &m, &a, &phi, &report));
    pentad_nbody_destroy(plan);
    assert_true(report.passed && report.bound == 2e-6);

    const float *rows = copy_to_host(ctx, &held).data;
    for (int64_t body = 0; body < 100; body++, rows += 8) {
        assert_true(rows[4] == (float)c.a[3 * body] && rows[6] == (float)c.a[3 * body + 2]);
        assert_true(rows[7] == (float)c.phi[body]);
    }
}

static void a_corrupted_result_fails_verification(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const cluster c = random_cluster(200, 3);
    double *const places[] = {&c.a[3 * 77 + 2], &c.phi[77]};
    assert_ok(compute_forces(ctx, &c, true));
    assert_int_equal(verify_forces(ctx, &c, true).checked, 200);

    for (size_t k = 0; k < 2 * LENGTH(places); k++) {
        const double right = *places[k / 2];
        *places[k / 2] = k % 2 ? NAN : right + 1e-12;
        const pentad_verification report = verify_forces(ctx, &c, true);
        assert_false(report.passed);
        assert_int_equal(report.worst, 77);
        *places[k / 2] = right;
    }
}

static void bad_bodies_are_named(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    for (int variant = 0; variant < (tiles_are_slow() ? 3 : 4); variant++) {
        cluster c = random_cluster(variant < 2 ? 12 : tiled_count(), 3);
        c.options.precision = both_precisions[variant % 2];
        c.x[3 * 7 + 1] = NAN;
        assert_fails(compute_forces(ctx, &c, false), PENTAD_ERROR_DATA, "body 7 has a position");
        c.x[3 * 7 + 1] = 1e61;
        assert_fails(compute_forces(ctx, &c, false), PENTAD_ERROR_DATA, "body 7 has a position");
        c.x[3 * 7 + 1] = 0;
        c.m[5] = -1e-60;
        assert_fails(compute_forces(ctx, &c, false), PENTAD_ERROR_DATA, "body 5 has a negative");
        c.m[5] = 1e-101;
        assert_fails(compute_forces(ctx, &c, false), PENTAD_ERROR_DATA, "body 5 has a mass below");
        c.m[5] = INFINITY;
        assert_fails(compute_forces(ctx, &c, false), PENTAD_ERROR_DATA, "body 5 has a mass");
        c.m[5] = 0;
        memcpy(c.x + 3 * (c.count - 1), c.x + 9, 3 * sizeof(double));
        assert_fails(compute_forces(ctx, &c, false), PENTAD_ERROR_DATA, "bodies 3 and");
        c.options.softening = 1e-3;
        assert_forces_within_bound(ctx, &c, true);
    }
}

static void bodies_too_close_for_the_precision_are_refused(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    cluster c = empty_cluster(2, 2);
    c.m[0] = c.m[1] = 1;
    c.x[0] = 1, c.x[2] = 1 + 1e-9;
    assert_forces_within_bound(ctx, &c, true);
    c.options.precision = PENTAD_FLOAT32;
    assert_fails(compute_forces(ctx, &c, true), PENTAD_ERROR_DATA, "rounded to float32");
    c.x[0] = 0, c.x[2] = 1e-200;
    assert_fails(compute_forces(ctx, &c, true), PENTAD_ERROR_DATA, "too close");
    c.x[2] = 1e-110;
    assert_fails(compute_forces(ctx, &c, true), PENTAD_ERROR_DATA, "too close");
}

static void a_result_too_large_for_its_float32_array_is_refused(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    cluster c = empty_cluster(2, 2);
    c.m[0] = 2e40, c.m[1] = 1, c.x[3] = 1;
    const pentad_array a = test_array(ctx, PENTAD_HOST, PENTAD_FLOAT32, 2, (int64_t[]){2, 2});
    const pentad_array phi = test_array(ctx, PENTAD_HOST, PENTAD_FLOAT32, 1, &c.count);
    pentad_nbody *plan = NULL;
    assert_ok(pentad_nbody_create(ctx, 2, 2, NULL, &plan));
    assert_fails(pentad_nbody_forces(plan, &c.positions, &c.masses, &a, NULL), PENTAD_ERROR_DATA,
                 "body 1 is too large for float32");
    assert_fails(pentad_nbody_forces(plan, &c.positions, &c.masses, &c.accelerations, &phi),
                 PENTAD_ERROR_DATA, "body 1 is too large for float32");
    c.m[0] = 0x1p127;
    assert_ok(pentad_nbody_forces(plan, &c.positions, &c.masses, &a, &phi));
    assert_true(((const float *)a.data)[3] == -0x1p127F);
    pentad_nbody_destroy(plan);

    c.x[3] = 1e40;
    pentad_nbody_simulation *simulation =
        start_simulation(ctx, &c, PENTAD_NBODY_INTEGRATOR_LEAPFROG, 1);
    assert_fails(pentad_nbody_simulation_state(simulation, &a, NULL), PENTAD_ERROR_DATA,
                 "body 1 is too large for float32");
    assert_ok(pentad_nbody_simulation_state(simulation, &c.positions, &a));
    pentad_nbody_simulation_destroy(simulation);
}

static pentad_status try_energy(pentad_context *ctx, const cluster *c)
{
    double kinetic, potential;
    return pentad_nbody_energy(ctx, &c->velocities, &c->masses, &c->potentials, &kinetic,
                               &potential);
}

static void the_energy_of_bad_bodies_is_refused(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const cluster c = random_cluster(5, 3);
    assert_ok(try_energy(ctx, &c));
    c.phi[4] = NAN;
    assert_fails(try_energy(ctx, &c), PENTAD_ERROR_DATA, "potentials");
    c.v[3 * 3 + 2] = NAN;
    assert_fails(try_energy(ctx, &c), PENTAD_ERROR_DATA, "body 3 has a velocity");
    c.m[2] = -1;
    assert_fails(try_energy(ctx, &c), PENTAD_ERROR_DATA, "body 2 has a negative mass");
}

static void any_device_array_has_a_simulation_choose_the_gpu(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    pentad_context *automatic = extra_context(PENTAD_BACKEND_AUTO, 1);
    for (int moved = 0; moved < 3; moved++) {
        cluster c = random_cluster(4, 3);
        c.options.precision = PENTAD_FLOAT32;
        pentad_array *const arrays[] = {&c.positions, &c.velocities, &c.masses};
        *arrays[moved] = copy_to_backend(ctx, arrays[moved]);
        assert_ok(pentad_wait(ctx));

        pentad_nbody_simulation *simulation =
            start_simulation(automatic, &c, PENTAD_NBODY_INTEGRATOR_LEAPFROG, 1);
        pentad_nbody_info info;
        assert_ok(pentad_nbody_simulation_describe(simulation, &info, sizeof info));
        pentad_nbody_simulation_destroy(simulation);
        assert_int_equal(info.backend, arrays[moved]->memory == PENTAD_DEVICE ? PENTAD_BACKEND_CUDA
                                                                              : PENTAD_BACKEND_CPU);
        assert_int_equal(info.precision, PENTAD_FLOAT32);
    }
}

static void bad_arguments_are_named(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    cluster c = random_cluster(4, 3);
    pentad_nbody *plan = NULL;
    assert_fails(pentad_nbody_create(NULL, 4, 3, NULL, &plan), PENTAD_ERROR_ARGUMENT, "ctx");
    assert_fails(pentad_nbody_create(ctx, -1, 3, NULL, &plan), PENTAD_ERROR_ARGUMENT, "count");
    assert_fails(pentad_nbody_create(ctx, INT64_MAX, 3, NULL, &plan), PENTAD_ERROR_MEMORY, "many");
    assert_fails(pentad_nbody_create(ctx, 4, 4, NULL, &plan), PENTAD_ERROR_ARGUMENT, "dimensions");
    c.options.expected_memory = PENTAD_PINNED;
    c.options.expected_memory++;
    assert_fails(pentad_nbody_create(ctx, 4, 3, &c.options, &plan), PENTAD_ERROR_ARGUMENT,
                 "expected_memory");
    c.options.precision = PENTAD_FLOAT16;
    assert_fails(pentad_nbody_create(ctx, 4, 3, &c.options, &plan), PENTAD_ERROR_ARGUMENT,
                 "float16");
    c.options.softening = NAN;
    assert_fails(pentad_nbody_create(ctx, 4, 3, &c.options, &plan), PENTAD_ERROR_ARGUMENT,
                 "soften");
    c.options.gravity = 1e-61;
    assert_fails(pentad_nbody_create(ctx, 4, 3, &c.options, &plan), PENTAD_ERROR_ARGUMENT,
                 "gravity");
    assert_null(plan);

    assert_ok(pentad_nbody_create(ctx, 4, 3, NULL, &plan));
    const pentad_array three = pentad_array_slice(&c.masses, 0, 0, 3);
    const pentad_array integers = pentad_matrix(c.a, PENTAD_INT64, 4, 3);
    assert_fails(pentad_nbody_forces(plan, &c.positions, &three, &c.accelerations, NULL),
                 PENTAD_ERROR_ARGUMENT, "masses");
    assert_fails(pentad_nbody_forces(plan, &c.positions, &c.masses, &integers, NULL),
                 PENTAD_ERROR_ARGUMENT, "accelerations");
    assert_fails(pentad_nbody_forces(plan, &c.positions, &c.masses, &c.positions, NULL),
                 PENTAD_ERROR_ARGUMENT, "overlaps");
    pentad_nbody_destroy(plan);
}

static bool cancel_once_begun(void *user, double fraction)
{
    *(double *)user = fraction;
    return fraction == 0;
}

static void a_long_sum_can_be_cancelled(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const bool on_gpu = backend_under_test() == PENTAD_BACKEND_CUDA;
    if (on_gpu && small_cases_only()) skip();
    cluster c = random_cluster(on_gpu ? 400000 : 20000, 2);
    c.options.precision = PENTAD_FLOAT32;
    c.options.softening = 0.01;
    double heard = 0;
    pentad_context *one_thread = extra_context(backend_under_test(), 1);
    pentad_context_set_progress(one_thread, cancel_once_begun, &heard);
    assert_fails(compute_forces(one_thread, &c, false), PENTAD_ERROR_CANCELLED, "");
    assert_true(heard > 0 && heard < 1);
    if (on_gpu) assert_forces_within_bound(ctx, &c, false); /* It takes several launches. */
}

static bool count_reports(void *user, double fraction)
{
    *(int *)user += fraction > 0;
    return true;
}

/* The GPU waits for each report, and finds the pair only after the last. */
static void a_watched_sum_still_names_a_collision(void **state)
{
    pentad_context *ctx = gpu_or_skip(state);
    if (small_cases_only()) skip();
    cluster c = random_cluster(400000, 2);
    memcpy(c.x + 2L * 7, c.x + 2L * 399000, 2 * sizeof *c.x);
    int reports = 0;
    pentad_context_set_progress(ctx, count_reports, &reports);
    assert_fails(compute_forces(ctx, &c, false), PENTAD_ERROR_DATA, "7 and 399000");
    assert_true(reports > 0);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_bodies_obey_the_softened_law),
        cmocka_unit_test(a_ring_pulls_inwards_as_geometry_says),
        cmocka_unit_test(any_count_meets_the_bound),
        cmocka_unit_test(a_large_sum_meets_the_bound_and_repeats_with_any_threads),
        cmocka_unit_test(columns_of_one_table_and_the_back_ends_own_arrays_give_the_same),
        cmocka_unit_test(a_corrupted_result_fails_verification),
        cmocka_unit_test(bad_bodies_are_named),
        cmocka_unit_test(bodies_too_close_for_the_precision_are_refused),
        cmocka_unit_test(a_result_too_large_for_its_float32_array_is_refused),
        cmocka_unit_test(the_energy_of_bad_bodies_is_refused),
        cmocka_unit_test(any_device_array_has_a_simulation_choose_the_gpu),
        cmocka_unit_test(bad_arguments_are_named),
        cmocka_unit_test(a_long_sum_can_be_cancelled),
        cmocka_unit_test(a_watched_sum_still_names_a_collision),
    };
    return run_on_every_backend(tests, argc, argv);
}
