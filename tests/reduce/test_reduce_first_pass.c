/*
 * The first pass alone. If it gave up on ordinary data every result would still be right, only
 * much slower, and no other test would notice.
 */
#include <math.h>

#include "core/call.h"
#include "helpers.h"
#include "reduce/kernels.h"

/* Absent from a build without CUDA, where its tests are skipped. */
#pragma weak pentad_reduce_kernels_cuda

/* Whether the first pass writes a result, which must then be the right one. */
static bool settles(pentad_context *ctx, pentad_array host_x, pentad_array host_y,
                    pentad_reduce_operation operation, pentad_type precision)
{
    const pentad_array x = copy_to_backend(ctx, &host_x);
    const pentad_array y = copy_to_backend(ctx, &host_y);
    const bool is_dot = operation == PENTAD_REDUCE_DOTU || operation == PENTAD_REDUCE_DOTC;
    const reduce_terms terms = {operation, x.data,     is_dot ? y.data : x.data, x.type,
                                y.type,    x.shape[0], .is_first = true,         .is_last = true};
    const pentad_array unwritten = precision == PENTAD_FLOAT32
                                       ? VECTOR_OF(float, PENTAD_COMPLEX64, NAN, NAN)
                                       : COMPLEXES(NAN, NAN);
    const pentad_array result = copy_to_backend(ctx, &unwritten);
    const pentad_reduce_kernels *kernels = x.memory == PENTAD_DEVICE
                                               ? &pentad_reduce_kernels_cuda
                                               : PENTAD_CPU_KERNELS(pentad_reduce_kernels, ctx);
    pentad_call call;
    pentad_call_begin_in(&call, ctx, x.memory);
    reduce_job job = {
        .output = {result.data, 2, precision == PENTAD_FLOAT32, operation == PENTAD_REDUCE_NORM},
        .work = pentad_call_scratch(&call, 1, kernels->work_bytes(ctx))};
    if (call.status == PENTAD_OK) call.status = kernels->enclose(ctx, &terms, &job);
    assert_ok(pentad_call_end(&call));

    value got = {0};
    const pentad_array wide = pentad_vector(&got, PENTAD_COMPLEX128, 1);
    assert_ok(pentad_array_copy(ctx, &result, &wide));
    if (isnan(got.real)) return false;
    pentad_context *reference = extra_context(PENTAD_BACKEND_REFERENCE, 0);
    assert_true(have_same_bits(got, reduce_to(reference, host_x, host_y, operation, precision)));
    return true;
}

static bool has_first_pass(const pentad_context *ctx, pentad_type type,
                           pentad_reduce_operation operation)
{
    if (backend_under_test() != PENTAD_BACKEND_CPU)
        return backend_under_test() == PENTAD_BACKEND_CUDA;
    return ctx->isa != PENTAD_ISA_BASELINE || pentad_component_type(type) == PENTAD_FLOAT32 ||
           operation == PENTAD_REDUCE_SUM;
}

static void assert_all_settle(pentad_context *ctx, double (*draw)(int64_t k))
{
    for (int t = PENTAD_FLOAT32; t <= PENTAD_COMPLEX128; t++) {
        const pentad_type type = (pentad_type)t;
        const pentad_array x = drawn_vector(type, small_cases_only() ? 500 : 20000, draw);
        const pentad_array y = drawn_vector(type, x.shape[0], draw);
        for (int k = 0; k < 2 * (PENTAD_REDUCE_NORM + 1); k += small_cases_only() ? 5 : 1) {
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
    return k % 2 ? 0 : 1e6 + random_normal();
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

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ordinary_data_needs_no_second_pass),
        cmocka_unit_test(an_exact_tie_settles_and_a_near_one_does_not),
    };
    return run_on_every_backend(tests, argc, argv);
}
