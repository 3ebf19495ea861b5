/* The reduction engine's cases of `pentad bench`: complex dot products. */
#include <math.h>
#include <string.h>

#include "random.h"
#include "reduce/reduce.h"

typedef enum variant { DOT_C64, DOT_C128, SMALL, HARD } variant;

/* Lengths as powers of two. The CPU's are still larger than its caches, or bound by arithmetic. */
static const struct workload {
    pentad_type type;
    int gpu_bits, cpu_bits, reference_bits;
} WORKLOADS[] = {[DOT_C64] = {PENTAD_COMPLEX64, 28, 23, 18},
                 [DOT_C128] = {PENTAD_COMPLEX128, 28, 22, 18},
                 [SMALL] = {PENTAD_COMPLEX64, 20, 20, 18},
                 [HARD] = {PENTAD_COMPLEX128, 28, 20, 18}};

enum { HARD_EXPONENT = 400 };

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

typedef struct dot_call {
    pentad_context *ctx;
    pentad_array x, y, result;
    pentad_reduce_options options;
} dot_call;

static pentad_status call_dot(void *user)
{
    const dot_call *c = user;
    return pentad_reduce(c->ctx, &c->x, &c->y, &c->options, &c->result);
}

static bool run_dot(bench_run *run)
{
    const struct workload *w = &WORKLOADS[run->variant];
    const int bits = run->backend == PENTAD_BACKEND_CUDA  ? w->gpu_bits
                     : run->backend == PENTAD_BACKEND_CPU ? w->cpu_bits
                                                          : w->reference_bits;
    const int64_t count = (int64_t)1 << bits;
    run->size = cli_format("2^%d %s%s", bits, pentad_type_name(w->type),
                           run->variant == HARD ? ", cancelling" : "");
    run->work = 2.0 * (double)count * (double)pentad_type_size(w->type);

    pentad_array x;
    pentad_array y;
    if (!cli_array(w->type, 1, &count, &x) || !cli_array(w->type, 1, &count, &y)) return false;
    random_fill_normal(&x, 1);
    random_fill_normal(&y, 2);
    if (run->variant == HARD) {
        make_hard(&x, -1);
        make_hard(&y, 1);
    }
    dot_call c = {.ctx = run->ctx, .options = reduce_options(PENTAD_REDUCE_DOTU)};
    return bench_upload(run, &x, &c.x) && bench_upload(run, &y, &c.y) &&
           bench_array(run, w->type, 0, NULL, &c.result) && bench_time(run, call_dot, &c) &&
           cli_check(
               pentad_reduce_verify(run->ctx, &x, &y, &c.options, &c.result, &run->verification),
               NULL);
}

const bench_case reduce_benchmarks[] = {{"reduce-dot-c64", "B/s", DOT_C64, run_dot},
                                        {"reduce-dot-c128", "B/s", DOT_C128, run_dot},
                                        {"reduce-small", "B/s", SMALL, run_dot},
                                        {"reduce-hard", "B/s", HARD, run_dot},
                                        {0}};
