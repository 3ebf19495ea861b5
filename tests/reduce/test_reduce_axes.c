/* Reductions along axes, in every layout that takes a path of its own, against the reference. */
#include <math.h>
#include <string.h>

#include "helpers.h"

static int64_t random_below(int64_t count)
{
    return (int64_t)(random_bits() % (uint64_t)count);
}

typedef enum family { ORDINARY, WITH_NANS, WITH_INFINITIES, WIDE, CANCELLING, FAMILIES } family;

static double draw(family kind, pentad_type type, int64_t k)
{
    const double x = random_normal();
    if (kind == WITH_NANS && random_below(300) == 0) return NAN;
    if (kind == WITH_INFINITIES && random_below(900) == 0) return x * INFINITY;
    const int reach = type == PENTAD_FLOAT32 ? 120 : 1000;
    if (kind == WIDE) return ldexp(x, (int)random_below(2 * (int64_t)reach) - reach - 30);

    /* Runs of large terms sum to nothing along any short stride, and leave only the small ones. */
    if (kind == CANCELLING) return k % 7 < 6 ? (k % 7 < 3 ? 0x1p100 : -0x1p100) : x * 0x1p-80;
    return x;
}

/* Components of any real type. Those of integers and halves are random bits, or small. */
static pentad_array drawn_components(pentad_type type, int64_t count, family kind)
{
    const size_t size = pentad_type_size(type);
    char *data = test_memory(count, size);
    for (int64_t k = 0; k < count; k++) {
        uint64_t bits = random_bits();
        if (kind == ORDINARY) bits &= size == 8 ? 0xFFFFFFFFFF : ~0x4000ULL;
        const double x = draw(kind, type, k);
        const float narrow = (float)x;
        memcpy(data + (size_t)k * size,
               type == PENTAD_FLOAT32   ? (const void *)&narrow
               : type == PENTAD_FLOAT64 ? (const void *)&x
                                        : &bits,
               size);
    }
    return pentad_vector(data, type, count);
}

typedef struct operand {
    pentad_array host, resident;
    pentad_reduce_encoding encoding;
} operand;

static pentad_type draw_type(void)
{
    const pentad_type other = (pentad_type)(1 + random_below(PENTAD_FLOAT32));
    const pentad_type choices[] = {PENTAD_FLOAT32, PENTAD_FLOAT64,
                                   other == PENTAD_FLOAT32 ? PENTAD_BFLOAT16 : other};
    return choices[random_below(3)];
}

/* Half are dense. The rest start off an alignment, and have gaps, reversals or repeats. */
static operand draw_operand(pentad_context *ctx, pentad_type type, bool is_paired, int rank,
                            const int64_t *shape, family kind)
{
    const bool is_dense = random_below(2);
    pentad_array view = {.type = type, .rank = rank + is_paired};
    view.shape[rank] = 2;
    view.strides[rank] = 1;
    int64_t span = is_paired ? 2 : 1, first = is_dense ? 0 : random_below(3);
    for (int axis = rank - 1; axis >= 0; axis--) {
        const int64_t twist = is_dense ? 0 : random_below(8);
        if (twist == 1) span++;
        view.shape[axis] = shape[axis];
        view.strides[axis] = twist == 2 ? -span : twist == 3 ? 0 : span;
        if (twist == 2) first += (shape[axis] - 1) * span;
        span *= shape[axis];
    }
    const pentad_array all = drawn_components(type, span + 3, kind);
    const pentad_array copy = copy_to_backend(ctx, &all);
    operand o = {view, view, {.scale = 1, .paired = is_paired}};
    o.host.data = pentad_array_slice(&all, 0, first, 1).data;
    o.resident.data = pentad_array_slice(&copy, 0, first, 1).data;
    o.resident.memory = copy.memory;
    static const double offsets[] = {127.5, -3, 0.1}, scales[] = {0x1p-15, -1.0 / 3, 1e-200};
    if (random_below(pentad_type_is_integer(type) ? 2 : 12) == 0)
        o.encoding.offset = offsets[random_below(3)];
    if (random_below(4) == 0) o.encoding.scale = scales[random_below(3)];
    return o;
}

static void assert_verified(pentad_context *ctx, const operand *x, const operand *y,
                            const pentad_reduce_options *options, const pentad_array *result,
                            const char *how)
{
    pentad_verification report;
    pentad_verification_init(&report, sizeof report);
    assert_ok(pentad_reduce_verify(ctx, &x->host, y ? &y->host : NULL, options, result, &report));
    if (report.passed) return;
    fail_msg("%s: %s of %s, rank %d (%lld, %lld, ..), axes %u, in %s: output %lld is %g steps off",
             how, pentad_reduce_operation_name(options->operation), pentad_type_name(x->host.type),
             x->host.rank, (long long)x->host.shape[0], (long long)x->host.shape[1], options->axes,
             pentad_type_name(result->type), (long long)report.worst, report.error);
}

static void assert_same_bytes(pentad_context *ctx, const pentad_array *a, const pentad_array *b)
{
    const pentad_array first = copy_to_host(ctx, a), second = copy_to_host(ctx, b);
    assert_memory_equal(first.data, second.data,
                        (size_t)pentad_array_count(a) * pentad_type_size(a->type));
}

/* One random operation, on resident arrays, on host arrays, and through an accumulator. */
static void check_shape(pentad_context *ctx, int rank, const int64_t *shape, uint32_t axes)
{
    pentad_reduce_options options = options_for((pentad_reduce_operation)random_below(OPERATIONS));
    const bool is_dot =
        options.operation == PENTAD_REDUCE_DOTU || options.operation == PENTAD_REDUCE_DOTC;
    const family kind = (family)random_below(FAMILIES);
    const pentad_type type = draw_type();
    const bool is_paired = random_below(2), is_alike = random_below(3);
    const operand x = draw_operand(ctx, type, is_paired, rank, shape, kind);
    operand second = x;
    if (is_dot && random_below(6))
        second = draw_operand(ctx, is_alike ? type : draw_type(), is_alike ? is_paired : !is_paired,
                              rank, shape, kind == CANCELLING ? ORDINARY : kind);
    const operand *y = is_dot ? &second : NULL;
    options.axes = axes;
    options.ddof = random_below(3);
    options.skip_nan = random_below(3) == 0;
    options.x = x.encoding;
    options.y = second.encoding;

    int64_t kept[PENTAD_MAX_RANK];
    int kept_rank = 0;
    for (int axis = 0; axis < rank; axis++)
        if (!(axes >> axis & 1)) kept[kept_rank++] = shape[axis];
    const pentad_type result_type = pentad_reduce_result_type(
        type, second.host.type, &options, random_below(2) ? PENTAD_FLOAT32 : PENTAD_FLOAT64);
    const pentad_array result = test_array(ctx, x.resident.memory, result_type, kept_rank, kept);
    assert_ok(pentad_reduce(ctx, &x.resident, y ? &y->resident : NULL, &options, &result));
    assert_verified(ctx, &x, y, &options, &result, "resident");

    const pentad_array again = test_array(ctx, PENTAD_HOST, result_type, kept_rank, kept);
    if (x.resident.memory == PENTAD_DEVICE) {
        assert_ok(pentad_reduce(ctx, &x.host, y ? &y->host : NULL, &options, &again));
        assert_same_bytes(ctx, &result, &again);
    }
    if (pentad_array_count(&result) > 2000) return;
    pentad_reduce_accumulator *sums;
    assert_ok(pentad_reduce_accumulator_create(ctx, kept_rank, kept, &options, &sums));
    assert_ok(pentad_reduce_accumulator_add(sums, &x.resident, y ? &y->resident : NULL, &options));
    assert_ok(pentad_reduce_accumulator_round(sums, &again, NULL));
    pentad_reduce_accumulator_destroy(sums);
    assert_same_bytes(ctx, &result, &again);
}

static void short_and_long_axes_match_the_reference(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    if (backend_under_test() == PENTAD_BACKEND_REFERENCE) return;
    static const int64_t lengths[] = {1,  2,  3,  4,   5,   7,   8,   9,   15,  16,   17,   31,  32,
                                      33, 64, 97, 127, 129, 191, 200, 256, 515, 1024, 1031, 5000};
    for (int trial = 0; trial < (small_cases_only() ? 25 : 250); trial++) {
        const int rank = 1 + (int)random_below(4);
        const uint32_t axes = (uint32_t)random_below(1 << rank);
        int64_t shape[4], count, outputs;
        do {
            count = outputs = 1;
            for (int axis = 0; axis < rank; axis++) {
                count *= shape[axis] = lengths[random_below(LENGTH(lengths))];
                if (!(axes >> axis & 1)) outputs *= shape[axis];
            }
        } while (count > (small_cases_only() ? 3000 : 30000) ||
                 outputs > (trial % 10 ? 300 : 1100));
        check_shape(ctx, rank, shape, axes);
    }
}

/* Threads and blocks share an output, outputs outnumber the GPU's records, and staging cuts. */
static void large_arrays_match_the_reference(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    if (backend_under_test() == PENTAD_BACKEND_REFERENCE || small_cases_only()) return;

    static const struct {
        int64_t shape[3];
        uint32_t axes;
    } cases[] = {{{1, 270001, 3}, 3}, {{3, 1, 270004}, 6}, {{300, 1, 1100}, 3}, {{1, 70000, 4}, 4},
                 {{4, 1, 70001}, 1},  {{5, 6, 10001}, 5},  {{600, 3, 200}, 5},  {{2, 70001, 2}, 7}};

    const int rounds = backend_under_test() == PENTAD_BACKEND_CUDA ? 6 : 1;
    for (size_t k = 0; k < rounds * LENGTH(cases); k++)
        check_shape(ctx, 3, cases[k % LENGTH(cases)].shape, cases[k % LENGTH(cases)].axes);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(short_and_long_axes_match_the_reference),
        cmocka_unit_test(large_arrays_match_the_reference),
    };
    return run_on_every_backend(tests, argc, argv);
}
