/* The reduction engine's part in `pentad demo` and `pentad doctor`. */
#include <float.h>
#include <math.h>

#include "random.h"
#include "reduce/reduce.h"

/* The variances are of the first 16 samples, and then of more: four lengths to a doubling. */
enum { SHORTEST = 16, MOST_LENGTHS = 73 };

enum { TEXTBOOK, WELFORD, TWO_PASSES, PENTAD, METHODS };

typedef struct contest {
    int count;
    double lengths[MOST_LENGTHS], halves[MOST_LENGTHS];
    double truths[MOST_LENGTHS], errors[METHODS][MOST_LENGTHS];
    figure_series series[METHODS + 1];
} contest;

static void score(contest *c, int method, int k, float variance)
{
    const double ulp = ldexp(FLT_EPSILON, ilogb(c->truths[k]));
    c->errors[method][k] = fabs(variance - c->truths[k]) / ulp;
}

/* ---- What programs usually do, in float32 ---- */

static void score_single_passes(contest *c, const float *x)
{
    float sum = 0, squares = 0, mean = 0, deviations = 0;
    for (int n = 1, k = 0; k < c->count; n++, x++) {
        sum += *x;
        squares += *x * *x;
        const float step = *x - mean;
        mean += step / (float)n;
        deviations += step * (*x - mean);
        if (n < c->lengths[k]) continue;
        score(c, TEXTBOOK, k, squares / (float)n - sum / (float)n * (sum / (float)n));
        score(c, WELFORD, k++, deviations / (float)n);
    }
}

/* Of x - centre, or of its squares. */
static float pairwise_sum(const float *x, int64_t count, float centre, bool is_squared)
{
    if (count > 16)
        return pairwise_sum(x, count / 2, centre, is_squared) +
               pairwise_sum(x + count / 2, count - count / 2, centre, is_squared);
    float sum = 0;
    for (int64_t k = 0; k < count; k++) sum += (x[k] - centre) * (is_squared ? x[k] - centre : 1);
    return sum;
}

static float two_pass_variance(const float *x, int64_t count)
{
    const float mean = pairwise_sum(x, count, 0, false) / (float)count;
    return pairwise_sum(x, count, mean, true) / (float)count;
}

/* ---- Pentad ---- */

/* Times the call, and adds its verdict to the run's. */
static bool find_variance(demo_run *run, const pentad_array *x, pentad_type type, void *out)
{
    pentad_context *ctx = run->job->ctx;
    const pentad_reduce_options options = reduce_options(PENTAD_REDUCE_VAR);
    const pentad_array result = pentad_vector(out, type, 1);
    pentad_verification verdict;
    pentad_verification_init(&verdict, sizeof verdict);
    if (!job_start_clock(run->job) ||
        !cli_check(pentad_reduce(ctx, x, NULL, &options, &result), NULL) ||
        !job_stop_clock(run->job) ||
        !cli_check(pentad_reduce_verify(ctx, x, NULL, &options, &result, &verdict), NULL))
        return false;
    report_join_verifications(&run->verification, &verdict, 0);
    return true;
}

static bool hold_contest(demo_run *run, contest *c)
{
    const double level = 1000;
    for (int k = 0; k < c->count; k++) c->lengths[k] = round(SHORTEST * exp2(k / 4.0));
    pentad_array readings;
    if (!cli_array(PENTAD_FLOAT32, 1, (int64_t[]){(int64_t)c->lengths[c->count - 1]}, &readings))
        return false;
    random_fill_normal(&readings, 1);
    float *x = readings.data;
    for (int64_t i = 0; i < readings.shape[0]; i++) x[i] += (float)level;

    for (int k = 0; k < c->count; k++) {
        const pentad_array first = pentad_array_slice(&readings, 0, 0, (int64_t)c->lengths[k]);
        float variance;
        if (!find_variance(run, &first, PENTAD_FLOAT64, &c->truths[k]) ||
            !find_variance(run, &first, PENTAD_FLOAT32, &variance))
            return false;
        score(c, PENTAD, k, variance);
        score(c, TWO_PASSES, k, two_pass_variance(x, first.shape[0]));
    }
    score_single_passes(c, x);
    return true;
}

static figure draw_errors(contest *c)
{
    static const char *const labels[METHODS] = {"sum of squares", "Welford", "two passes",
                                                "Pentad"};
    for (int method = 0; method < METHODS; method++)
        c->series[method] =
            (figure_series){labels[method], c->lengths, c->errors[method], c->count, .dots = true};
    for (int k = 0; k < c->count; k++) c->halves[k] = 0.5;
    c->series[METHODS] = (figure_series){"\xc2\xbd ulp", c->lengths, c->halves, c->count, false};
    return (figure){.title = "The error of a variance in float32",
                    .x = {.label = "number of values", .logarithmic = true},
                    .y = {.label = "error (ulps)", .logarithmic = true},
                    .series = c->series,
                    .series_count = METHODS + 1};
}

static double greatest(const double *values, int count)
{
    double most = 0;
    for (int k = 0; k < count; k++) most = fmax(most, values[k]);
    return most;
}

bool reduce_demo(demo_run *run)
{
    contest *c = cli_alloc(1, sizeof *c);
    if (!c) return false;
    c->count =
        (int)by_backend(pentad_context_backend(run->job->ctx), MOST_LENGTHS, MOST_LENGTHS, 49);
    if (!hold_contest(run, c)) return false;

    run->task = cli_format("variances of up to %.0f values", c->lengths[c->count - 1]);
    run->caption = cli_format(
        "Readings of 1000 \xc2\xb1 1, and the error of their variance in units of float32's last "
        "place (ulps). At worst, Welford's update is off by %.0f and two pairwise passes by %.1f. "
        "Pentad takes one pass and rounds the exact value once, so it is never off by over a half.",
        greatest(c->errors[WELFORD], c->count), greatest(c->errors[TWO_PASSES], c->count));
    run->check = "Each of Pentad's results is worked out again in long integers, and so is the "
                 "float64 one that the errors are measured from.";
    run->figure = draw_errors(c);
    return true;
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
