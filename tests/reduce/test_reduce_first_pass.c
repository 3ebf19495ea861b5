/*
 * The first pass alone. If it gave up on ordinary data every result would still be right, only
 * much slower, and no other test would notice.
 */
#include <math.h>
#include <string.h>

#include "core/call.h"
#include "helpers.h"
#include "reduce/request.h"

/* Absent from a build without CUDA, where its tests are skipped. */
#pragma weak pentad_reduce_kernels_cuda

/* The share of the outputs that the first pass writes, which must be the right ones. */
static double settled_share(pentad_context *ctx, pentad_array host_x, pentad_array host_y,
                            const pentad_reduce_options *options, pentad_type precision)
{
    const pentad_array x = copy_to_backend(ctx, &host_x);
    const pentad_array second = copy_to_backend(ctx, &host_y);
    const pentad_array *y = reduce_is_dot(options->operation) ? &second : NULL;
    reduce_request request;
    assert_ok(pentad_reduce_make_request(&x, y, options, &request));
    const int64_t outputs = pentad_reduce_count_along(&request, false);
    const pentad_type type = precision == PENTAD_FLOAT32 ? PENTAD_COMPLEX64 : PENTAD_COMPLEX128;
    const size_t size = pentad_type_size(type);
    char *first = test_memory(outputs, size), *final = test_memory(outputs, size);
    memset(first, 0xFF, (size_t)outputs * size);
    const pentad_array after_first = pentad_vector(first, type, outputs);
    const pentad_array after_both = pentad_vector(final, type, outputs);
    const pentad_array result = test_array(ctx, x.memory, type, 1, &outputs);
    assert_ok(pentad_array_copy(ctx, &after_first, &result));

    const pentad_reduce_kernels *kernels = x.memory == PENTAD_DEVICE
                                               ? &pentad_reduce_kernels_cuda
                                               : PENTAD_CPU_KERNELS(pentad_reduce_kernels, ctx);
    reduce_problem problem;
    pentad_reduce_pose_problem(&request, reduce_output_at(result.data, type), &problem);
    reduce_job job = {0};
    pentad_call call;
    pentad_call_begin_in(&call, ctx, x.memory);
    kernels->enclose(&call, &problem, &job);
    pentad_call_copy(&call, &result, &after_first);
    if (!job.is_settled) kernels->finish(&call, &problem, &job);
    pentad_call_copy(&call, &result, &after_both);
    assert_ok(pentad_call_end(&call));

    pentad_verification report;
    pentad_verification_init(&report, sizeof report);
    assert_ok(
        pentad_reduce_verify(ctx, &host_x, y ? &host_y : NULL, options, &after_both, &report));
    assert_true(report.passed);
    int64_t settled = 0;
    for (size_t at = 0; at < (size_t)outputs * size; at += size)
        settled += memcmp(first + at, final + at, size) == 0;
    return (double)settled / (double)outputs;
}

static bool settles(pentad_context *ctx, pentad_array x, pentad_array y,
                    pentad_reduce_operation operation, pentad_type precision)
{
    const pentad_reduce_options options = options_for(operation);
    return settled_share(ctx, x, y, &options, precision) == 1;
}

static bool has_first_pass(const pentad_context *ctx, pentad_type type,
                           pentad_reduce_operation operation)
{
    if (backend_under_test() != PENTAD_BACKEND_CPU)
        return backend_under_test() == PENTAD_BACKEND_CUDA;
    return ctx->isa != PENTAD_ISA_BASELINE || pentad_component_type(type) == PENTAD_FLOAT32 ||
           operation == PENTAD_REDUCE_SUM || operation == PENTAD_REDUCE_MEAN;
}

static void assert_all_settle(pentad_context *ctx, double (*draw)(int64_t k))
{
    for (int t = PENTAD_FLOAT32; t <= PENTAD_COMPLEX128; t++) {
        const pentad_type type = (pentad_type)t;
        const pentad_array x = drawn_vector(type, small_cases_only() ? 500 : 20000, draw);
        const pentad_array y = drawn_vector(type, x.shape[0], draw);
        for (int k = 0; k < 2 * OPERATIONS; k += small_cases_only() ? 5 : 1) {
            const pentad_reduce_operation operation = (pentad_reduce_operation)(k / 2);
            const pentad_type precision = k % 2 ? PENTAD_FLOAT32 : PENTAD_FLOAT64;
            if (has_first_pass(ctx, type, operation) && !settles(ctx, x, y, operation, precision))
                fail_msg("operation %d on %s for %s", k / 2, pentad_type_name(type),
                         pentad_type_name(precision));
        }
    }
}

static double draw_after_silence(int64_t k)
{
    return k < 300 ? 0 : random_normal();
}

/* As complex values these have no imaginary part, so one part of every result is exactly zero. */
static double draw_alternate_zeros(int64_t k)
{
    return k % 2 ? 0 : 1e3 + random_normal();
}

static double draw_zero(int64_t k)
{
    (void)k;
    return 0;
}

static void ordinary_data_needs_no_second_pass(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    assert_all_settle(ctx, draw_after_silence);
    assert_all_settle(ctx, draw_alternate_zeros);
    assert_all_settle(ctx, draw_zero);
}

static void an_exact_tie_settles_and_a_near_one_does_not(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    if (!has_first_pass(ctx, PENTAD_FLOAT64, PENTAD_REDUCE_SUM)) return;
    const pentad_array tie = DOUBLES(1, 0x1p-53);
    const pentad_array near_tie = DOUBLES(1, 0x1p-53, 0x1p-300);
    assert_true(settles(ctx, tie, tie, PENTAD_REDUCE_SUM, PENTAD_FLOAT64));
    assert_false(settles(ctx, near_tie, near_tie, PENTAD_REDUCE_SUM, PENTAD_FLOAT64));
}

/* A quarter of these sums are exact ties, and many of the means. */
static void nearly_every_short_sum_settles(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    static const int64_t lengths[] = {3, 4, 49};
    const int64_t rows = small_cases_only() ? 40 : 500;
    for (int k = 0; k < 2 * OPERATIONS; k += small_cases_only() ? 5 : 1) {
        const pentad_type type = k % 2 ? PENTAD_FLOAT32 : PENTAD_FLOAT64;
        pentad_reduce_options options = options_for((pentad_reduce_operation)(k / 2));
        options.axes = 2;
        for (size_t n = 0; n < LENGTH(lengths) && has_first_pass(ctx, type, options.operation);
             n++) {
            const int64_t count = rows * lengths[n];
            const pentad_array x =
                pentad_matrix(normal_vector(type, count).data, type, rows, lengths[n]);
            const pentad_array y =
                pentad_matrix(normal_vector(type, count).data, type, rows, lengths[n]);
            const double share = settled_share(ctx, x, y, &options, type);
            if (!(share > 0.997))
                fail_msg("%s of %d %s: %g", pentad_reduce_operation_name(options.operation),
                         (int)lengths[n], pentad_type_name(type), share);
        }
    }
}

static void a_nan_settles_but_an_overflow_does_not(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    if (!has_first_pass(ctx, PENTAD_FLOAT64, PENTAD_REDUCE_SUM)) return;
    const pentad_array gap = DOUBLES(1, NAN, 3);
    const pentad_array huge = DOUBLES(1.7e308, 1.7e308, -1.7e308, -1.7e308, 1);
    assert_true(settles(ctx, gap, gap, PENTAD_REDUCE_MEAN, PENTAD_FLOAT64));
    assert_false(settles(ctx, huge, huge, PENTAD_REDUCE_MEAN, PENTAD_FLOAT64));
}

/* The CPU takes such subnormals for zeros, which must not hide a product that they make. */
static void subnormal_factors_settle_only_where_they_cannot_matter(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    if (!has_first_pass(ctx, PENTAD_FLOAT64, PENTAD_REDUCE_DOTU)) return;
    const pentad_array x = normal_vector(PENTAD_FLOAT64, 20000),
                       y = normal_vector(PENTAD_FLOAT64, 20000);
    double *a = x.data, *b = y.data;
    for (int64_t k = 0; k < x.shape[0]; k += 7) a[k] *= 0x1p-1030;
    assert_true(settles(ctx, x, y, PENTAD_REDUCE_DOTU, PENTAD_FLOAT64));
    assert_true(settles(ctx, x, y, PENTAD_REDUCE_VAR, PENTAD_FLOAT64));
    b[14000] = 0x1p1020;
    (void)settles(ctx, x, y, PENTAD_REDUCE_DOTU, PENTAD_FLOAT64); /* Which checks the result. */
    b[14000] = INFINITY;
    assert_false(settles(ctx, x, y, PENTAD_REDUCE_DOTU, PENTAD_FLOAT64));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ordinary_data_needs_no_second_pass),
        cmocka_unit_test(an_exact_tie_settles_and_a_near_one_does_not),
        cmocka_unit_test(nearly_every_short_sum_settles),
        cmocka_unit_test(a_nan_settles_but_an_overflow_does_not),
        cmocka_unit_test(subnormal_factors_settle_only_where_they_cannot_matter),
    };
    return run_on_every_backend(tests, argc, argv);
}
