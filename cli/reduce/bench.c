/* The reduction engine's cases of `pentad bench`. */
#include <math.h>
#include <string.h>

#include "random.h"
#include "reduce/reduce.h"

typedef enum variant {
    DOT_C64,
    DOT_C128,
    SMALL,
    HARD,
    SUM_F32,
    SUM_F64,
    MEAN_F32,
    MEAN_F64,
    VAR_F32,
    VAR_F64,
    SQUARE,
    TALL_AXIS0,
    TALL_AXIS1,
    WIDE_AXIS0,
    WIDE_AXIS1,
    STREAM_CU8,
    STREAM_DOT
} variant;

/* Elements as powers of two. The CPU's still exceed its caches, or are bound by arithmetic. */
static const struct workload {
    pentad_reduce_operation operation;
    pentad_type type; /* Bytes are I, Q pairs, as in a .cu8 recording. */
    int gpu_bits, cpu_bits;
} WORKLOADS[] = {[DOT_C64] = {PENTAD_REDUCE_DOTU, PENTAD_COMPLEX64, 28, 24},
                 [DOT_C128] = {PENTAD_REDUCE_DOTU, PENTAD_COMPLEX128, 28, 23},
                 [SMALL] = {PENTAD_REDUCE_DOTU, PENTAD_COMPLEX64, 20, 20},
                 [HARD] = {PENTAD_REDUCE_DOTU, PENTAD_COMPLEX128, 28, 20},
                 [SUM_F32] = {PENTAD_REDUCE_SUM, PENTAD_FLOAT32, 28, 26},
                 [SUM_F64] = {PENTAD_REDUCE_SUM, PENTAD_FLOAT64, 28, 25},
                 [MEAN_F32] = {PENTAD_REDUCE_MEAN, PENTAD_FLOAT32, 28, 26},
                 [MEAN_F64] = {PENTAD_REDUCE_MEAN, PENTAD_FLOAT64, 28, 25},
                 [VAR_F32] = {PENTAD_REDUCE_VAR, PENTAD_FLOAT32, 28, 26},
                 [VAR_F64] = {PENTAD_REDUCE_VAR, PENTAD_FLOAT64, 28, 25},
                 [SQUARE] = {PENTAD_REDUCE_SUM, PENTAD_FLOAT32, 28, 26},
                 [TALL_AXIS0] = {PENTAD_REDUCE_SUM, PENTAD_FLOAT32, 28, 26},
                 [TALL_AXIS1] = {PENTAD_REDUCE_SUM, PENTAD_FLOAT32, 28, 26},
                 [WIDE_AXIS0] = {PENTAD_REDUCE_SUM, PENTAD_FLOAT32, 28, 26},
                 [WIDE_AXIS1] = {PENTAD_REDUCE_SUM, PENTAD_FLOAT32, 28, 26},
                 [STREAM_CU8] = {PENTAD_REDUCE_POWER, PENTAD_UINT8, 28, 25},
                 [STREAM_DOT] = {PENTAD_REDUCE_DOTU, PENTAD_COMPLEX64, 28, 24}};

enum { REFERENCE_BITS = 18, SHORT_SIDE_BITS = 2, HARD_EXPONENT = 400 };

static int bits_of(const bench_run *run)
{
    const struct workload *w = &WORKLOADS[run->variant];
    if (run->backend == PENTAD_BACKEND_REFERENCE) return REFERENCE_BITS;
    return run->backend == PENTAD_BACKEND_CUDA ? w->gpu_bits : w->cpu_bits;
}

/* ---- The data ---- */

typedef struct reduction {
    pentad_context *ctx;
    pentad_reduce_options options;
    bool is_dot;
    pentad_array host_x, host_y; /* For the reference. */
    pentad_array x, y, result;
    pentad_reduce_accumulator *accumulator;
} reduction;

/*
 * Scatters the exponents of the first half, and makes the second half `sign` times it. One pair of
 * elements is spared, so that the result is not simply zero.
 */
static void make_hard(const pentad_array *array, double sign)
{
    double *parts = array->data;
    const int64_t half = pentad_array_count(array);
    for (int64_t k = 2; k < half; k++) {
        uint64_t noise;
        memcpy(&noise, &parts[k], sizeof noise);
        parts[k] = ldexp(parts[k], (int)(noise % (2 * HARD_EXPONENT + 1)) - HARD_EXPONENT);
        parts[half + k] = sign * parts[k];
    }
}

static bool make_operand(bench_run *run, int rank, const int64_t *shape, bool is_y,
                         pentad_array *host, pentad_array *resident)
{
    const pentad_type type = WORKLOADS[run->variant].type;
    if (!bench_array_in(run, PENTAD_HOST, type, rank, shape, host)) return false;
    if (type == PENTAD_UINT8)
        random_fill_uniform(host, 1, 0, 256);
    else
        random_fill_normal(host, is_y ? 2 : 1);
    if (run->variant == HARD) make_hard(host, is_y ? 1 : -1);
    run->work += (double)pentad_array_count(host) * (double)pentad_type_size(type);
    *resident = *host;
    return run->backend != PENTAD_BACKEND_CUDA || bench_upload(run, host, resident);
}

/* The result has `results` elements. The work is the bytes that are read. */
static bool prepare(bench_run *run, int rank, const int64_t *shape, int64_t results, reduction *r)
{
    const struct workload *w = &WORKLOADS[run->variant];
    *r = (reduction){.ctx = run->ctx, .is_dot = w->operation == PENTAD_REDUCE_DOTU};
    pentad_reduce_options_init(&r->options, sizeof r->options);
    r->options.operation = w->operation;
    if (w->type == PENTAD_UINT8)
        r->options.x = (pentad_reduce_encoding){.offset = 127.5, .scale = 1, .paired = true};

    const pentad_type result_type = pentad_reduce_result_type(
        w->type, r->is_dot ? w->type : PENTAD_TYPE_AUTO, &r->options, PENTAD_TYPE_AUTO);
    return make_operand(run, rank, shape, false, &r->host_x, &r->x) &&
           (!r->is_dot || make_operand(run, rank, shape, true, &r->host_y, &r->y)) &&
           bench_array(run, result_type, 1, &results, &r->result);
}

static pentad_status call_reduce(void *user)
{
    const reduction *r = user;
    return pentad_reduce(r->ctx, &r->x, r->is_dot ? &r->y : NULL, &r->options, &r->result);
}

static bool verify(const reduction *r, pentad_verification *report)
{
    return cli_check(pentad_reduce_verify(r->ctx, &r->host_x, r->is_dot ? &r->host_y : NULL,
                                          &r->options, &r->result, report),
                     NULL);
}

/* ---- The cases ---- */

static bool run_whole(bench_run *run)
{
    const int64_t count = (int64_t)1 << bits_of(run);
    run->size =
        cli_format("2^%d %s%s", bits_of(run), pentad_type_name(WORKLOADS[run->variant].type),
                   run->variant == HARD ? ", cancelling" : "");
    reduction r;
    return prepare(run, 1, &count, 1, &r) && bench_time(run, call_reduce, &r) &&
           verify(&r, &run->verification);
}

/* Gives the time of the slower axis, and the verdict of the worse. */
static bool run_square(bench_run *run)
{
    const int64_t side = (int64_t)1 << bits_of(run) / 2;
    reduction r;
    if (!prepare(run, 2, (int64_t[]){side, side}, side, &r)) return false;

    double seconds[2];
    for (int axis = 0; axis < 2; axis++) {
        pentad_verification report;
        pentad_verification_init(&report, sizeof report);
        r.options.axes = 1U << axis;
        if (!bench_time(run, call_reduce, &r) || !verify(&r, &report)) return false;
        seconds[axis] = run->seconds;
        if (axis == 0 || !report.passed) run->verification = report;
    }
    run->seconds = fmax(seconds[0], seconds[1]);
    run->size = cli_format("%d x %d float32; axis 0 takes %s, and axis 1 %s", (int)side, (int)side,
                           report_duration(seconds[0]), report_duration(seconds[1]));
    return true;
}

static bool run_skinny(bench_run *run)
{
    const bool is_tall = run->variant == TALL_AXIS0 || run->variant == TALL_AXIS1;
    const int axis = run->variant == TALL_AXIS1 || run->variant == WIDE_AXIS1;
    const int long_bits = bits_of(run) - SHORT_SIDE_BITS, short_side = 1 << SHORT_SIDE_BITS;
    int64_t shape[] = {short_side, short_side};
    shape[is_tall ? 0 : 1] = (int64_t)1 << long_bits;
    run->size = is_tall ? cli_format("2^%d x %d float32", long_bits, short_side)
                        : cli_format("%d x 2^%d float32", short_side, long_bits);
    reduction r;
    if (!prepare(run, 2, shape, shape[1 - axis], &r)) return false;
    r.options.axes = 1U << axis;
    return bench_time(run, call_reduce, &r) && verify(&r, &run->verification);
}

static pentad_status call_add(void *user)
{
    const reduction *r = user;
    return pentad_reduce_accumulator_add(r->accumulator, &r->x, r->is_dot ? &r->y : NULL,
                                         &r->options);
}

static void destroy_accumulator(void *accumulator)
{
    pentad_reduce_accumulator_destroy(accumulator);
}

/* What is verified is the first add. The timed ones go on adding the same piece. */
static bool run_stream(bench_run *run)
{
    const bool is_paired = run->variant == STREAM_CU8;
    const int64_t shape[] = {(int64_t)1 << bits_of(run), 2};
    run->size = cli_format("%s of 2^%d %s, into an accumulator",
                           pentad_reduce_operation_name(WORKLOADS[run->variant].operation),
                           bits_of(run), is_paired ? "cu8" : "complex64");
    reduction r;
    return prepare(run, is_paired ? 2 : 1, shape, 1, &r) &&
           cli_check(pentad_reduce_accumulator_create(r.ctx, 0, NULL, &r.options, &r.accumulator),
                     NULL) &&
           cli_defer(destroy_accumulator, r.accumulator) && cli_check(call_add(&r), NULL) &&
           cli_check(pentad_reduce_accumulator_round(r.accumulator, &r.result, NULL), NULL) &&
           bench_time(run, call_add, &r) && verify(&r, &run->verification);
}

const bench_case reduce_benchmarks[] = {{"reduce-dot-c64", "B/s", DOT_C64, run_whole},
                                        {"reduce-dot-c128", "B/s", DOT_C128, run_whole},
                                        {"reduce-small", "B/s", SMALL, run_whole},
                                        {"reduce-hard", "B/s", HARD, run_whole},
                                        {"reduce-sum-f32", "B/s", SUM_F32, run_whole},
                                        {"reduce-sum-f64", "B/s", SUM_F64, run_whole},
                                        {"reduce-mean-f32", "B/s", MEAN_F32, run_whole},
                                        {"reduce-mean-f64", "B/s", MEAN_F64, run_whole},
                                        {"reduce-var-f32", "B/s", VAR_F32, run_whole},
                                        {"reduce-var-f64", "B/s", VAR_F64, run_whole},
                                        {"reduce-axis", "B/s", SQUARE, run_square},
                                        {"reduce-tall-axis0", "B/s", TALL_AXIS0, run_skinny},
                                        {"reduce-tall-axis1", "B/s", TALL_AXIS1, run_skinny},
                                        {"reduce-wide-axis0", "B/s", WIDE_AXIS0, run_skinny},
                                        {"reduce-wide-axis1", "B/s", WIDE_AXIS1, run_skinny},
                                        {"reduce-stream-cu8", "B/s", STREAM_CU8, run_stream},
                                        {"reduce-stream-dot", "B/s", STREAM_DOT, run_stream},
                                        {0}};
