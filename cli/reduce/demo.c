/* The reduction engine's part in `pentad demo` and `pentad doctor`. */
#include <math.h>

#include "random.h"
#include "reduce/reduce.h"

enum { LEAST_BITS = 6, MOST_BITS = 24, POINTS_PER_BIT = 2 };

enum { POINTS = (MOST_BITS - LEAST_BITS) * POINTS_PER_BIT + 1 };

enum { PLAIN, PAIRWISE, ROUNDED_ONCE, METHODS };

static float plain_sum(const float *values, int64_t count)
{
    float sum = 0;
    for (int64_t k = 0; k < count; k++) sum += values[k];
    return sum;
}

/* Short runs add plainly, and sums of equally many runs add in pairs, as in a binary counter. */
static float pairwise_sum(const float *values, int64_t count)
{
    enum { RUN = 16 };

    float pending[MOST_BITS] = {0};
    int depth = 0;
    for (int64_t run = 0; run * RUN < count; run++) {
        const int64_t left = count - run * RUN;
        float sum = plain_sum(values + run * RUN, left < RUN ? left : RUN);
        for (int64_t carries = run; carries % 2; carries /= 2) sum += pending[--depth];
        pending[depth++] = sum;
    }
    float total = 0;
    while (depth > 0) total += pending[--depth];
    return total;
}

typedef struct curves {
    double counts[POINTS], errors[METHODS][POINTS];
    figure_series series[METHODS];
} curves;

/* The float64 result is within 2^-53 of the exact sum, which is as good as exact on this plot. */
static bool measure_point(pentad_context *ctx, const float *values, int point, curves *c)
{
    const int64_t count = llround(exp2(LEAST_BITS + (double)point / POINTS_PER_BIT));
    const pentad_array x = pentad_vector(values, PENTAD_FLOAT32, count);
    float sums[METHODS] = {plain_sum(values, count), pairwise_sum(values, count)};
    const pentad_array rounded = pentad_vector(&sums[ROUNDED_ONCE], PENTAD_FLOAT32, 1);
    double exact = 0;
    if (!cli_check(pentad_reduce(ctx, &x, NULL, NULL, &rounded), NULL) ||
        !cli_check(pentad_reduce_scalar(ctx, &x, NULL, PENTAD_REDUCE_SUM, &exact, NULL), NULL))
        return false;
    c->counts[point] = (double)count;
    for (int method = 0; method < METHODS; method++)
        c->errors[method][point] = fabs(sums[method] - exact) / exact;
    return true;
}

static bool draw_errors(pentad_context *ctx, const float *values, figure *out)
{
    static const char *const labels[METHODS] = {"plain loop", "pairwise", "Pentad"};
    curves *c = cli_alloc(1, sizeof *c);
    if (!c) return false;
    for (int point = 0; point < POINTS; point++)
        if (!measure_point(ctx, values, point, c)) return false;
    for (int method = 0; method < METHODS; method++)
        c->series[method] = (figure_series){labels[method], c->counts, c->errors[method], POINTS,
                                            .dots = method == ROUNDED_ONCE};
    *out = (figure){.title = "The error of a float32 sum",
                    .x = {.label = "number of values", .logarithmic = true},
                    .y = {.label = "relative error", .logarithmic = true},
                    .series = c->series,
                    .series_count = METHODS};
    return true;
}

bool reduce_demo(demo_run *run)
{
    pentad_context *ctx = run->job->ctx;
    const int64_t count = (int64_t)1 << MOST_BITS;
    pentad_array x;
    if (!cli_array(PENTAD_FLOAT32, 1, &count, &x)) return false;
    random_fill_uniform(&x, 1, 1, 2);
    run->task = "sum of 2^24 float32 values";
    run->caption = "Float32 sums of random numbers between 1 and 2. A plain loop drifts as the sum "
                   "grows, and pairwise addition is only close. Pentad's result is always the "
                   "float32 nearest to the exact sum.";

    float sum = 0;
    const pentad_array result = pentad_vector(&sum, PENTAD_FLOAT32, 1);
    return draw_errors(ctx, x.data, &run->figure) && job_start_clock(run->job) &&
           cli_check(pentad_reduce(ctx, &x, NULL, NULL, &result), NULL) &&
           job_stop_clock(run->job) &&
           cli_check(pentad_reduce_verify(ctx, &x, NULL, NULL, &result, &run->verification), NULL);
}

bool reduce_check(pentad_context *ctx, pentad_verification *verification)
{
    const int64_t count = 10000;
    pentad_array host;
    if (!cli_array(PENTAD_COMPLEX128, 1, &count, &host)) return false;
    random_fill_normal(&host, 1);

    /* Only arrays that are already on a GPU meet its first pass. */
    const bool is_gpu = pentad_context_backend(ctx) == PENTAD_BACKEND_CUDA;
    const pentad_reduce_options options = reduce_options(PENTAD_REDUCE_SUMSQ);
    double sum[2];
    const pentad_array result = pentad_vector(sum, PENTAD_COMPLEX128, 1);
    pentad_array x;
    pentad_status status =
        pentad_array_alloc(ctx, is_gpu ? PENTAD_DEVICE : PENTAD_HOST, host.type, 1, &count, &x);
    if (status == PENTAD_OK) status = pentad_array_copy(ctx, &host, &x);
    if (status == PENTAD_OK) status = pentad_reduce(ctx, &x, NULL, &options, &result);
    if (status == PENTAD_OK)
        status = pentad_reduce_verify(ctx, &host, NULL, &options, &result, verification);
    pentad_array_free(ctx, &x);
    return cli_check(status, NULL);
}
