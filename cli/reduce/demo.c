/* The reduction engine's part in `pentad demo` and `pentad doctor`. */
#include <math.h>

#include "random.h"
#include "reduce/reduce.h"

/* A recording of two seconds or so, in blocks of 2 ms. */
enum { BLOCKS = 1024, BLOCK = 8000, SAMPLES = BLOCKS * BLOCK, SAMPLE_RATE = 4000000 };

enum { POWER, VARIANCE, CURVES };

/* A receiver's noise and offset, and bursts of a tone that grow fainter. */
static void record(const pentad_array *pairs)
{
    enum { PERIOD = 16, BURST_SPACING = 128 * BLOCK, BURST = 24 * BLOCK };

    const float noise = 0.002F, offset = 0.1F;
    float tone[PERIOD][2], (*z)[2] = pairs->data;
    for (int k = 0; k < PERIOD; k++) {
        tone[k][0] = cosf(2 * (float)M_PI * (float)k / PERIOD);
        tone[k][1] = sinf(2 * (float)M_PI * (float)k / PERIOD);
    }
    random_fill_normal(pairs, 1);
    for (int k = 0; k < SAMPLES; k++) {
        const bool is_on = (k + BURST_SPACING / 2) % BURST_SPACING < BURST;
        const float amplitude = is_on ? 1.0F / (float)(1 << k / BURST_SPACING) : 0;
        for (int part = 0; part < 2; part++)
            z[k][part] = offset + noise * z[k][part] + amplitude * tone[k % PERIOD][part];
    }
}

/* Times the call, and adds its verdict to the run's. */
static bool reduce_and_verify(demo_run *run, const pentad_array *x,
                              const pentad_reduce_options *options, const pentad_array *result)
{
    pentad_context *ctx = run->job->ctx;
    pentad_verification verdict;
    pentad_verification_init(&verdict, sizeof verdict);

    /* The reference is slow, so it checks the first outputs only. */
    const int64_t checked = result->shape[0] / 8;
    const pentad_array x_part = pentad_array_slice(x, 0, 0, checked);
    const pentad_array result_part = pentad_array_slice(result, 0, 0, checked);
    if (!job_start_clock(run->job) ||
        !cli_check(pentad_reduce(ctx, x, NULL, options, result), NULL) ||
        !job_stop_clock(run->job) ||
        !cli_check(pentad_reduce_verify(ctx, &x_part, NULL, options, &result_part, &verdict), NULL))
        return false;
    report_join_verifications(&run->verification, &verdict, 0);
    return true;
}

typedef struct curves {
    double times[BLOCKS], levels[CURVES][BLOCKS];
    figure_series series[CURVES];
} curves;

static bool draw_power(demo_run *run, const pentad_array *pairs)
{
    static const char *const labels[CURVES] = {"power", "variance: without the offset"};
    curves *c = cli_alloc(1, sizeof *c);
    if (!c) return false;
    const pentad_array blocks = pentad_matrix(pairs->data, PENTAD_COMPLEX64, BLOCKS, BLOCK);
    for (int k = 0; k < BLOCKS; k++) c->times[k] = (double)k * BLOCK / SAMPLE_RATE;
    for (int curve = 0; curve < CURVES; curve++) {
        pentad_reduce_options options =
            reduce_options(curve == POWER ? PENTAD_REDUCE_POWER : PENTAD_REDUCE_VAR);
        options.axes = 1U << 1;
        double *levels = c->levels[curve];
        const pentad_array result = pentad_vector(levels, PENTAD_FLOAT64, BLOCKS);
        if (!reduce_and_verify(run, &blocks, &options, &result)) return false;
        for (int k = 0; k < BLOCKS; k++) levels[k] = 10 * log10(levels[k]);
        c->series[curve] = (figure_series){labels[curve], c->times, levels, BLOCKS, .dots = false};
    }
    run->figure = (figure){.title = "Bursts in a radio recording",
                           .x = {.label = "time (s)"},
                           .y = {.label = "power (dB relative to 1)"},
                           .series = c->series,
                           .series_count = CURVES};
    return true;
}

/* Row after row, as array libraries add along the slow axis. */
static float plain_mean_of_i(const pentad_array *pairs)
{
    const float (*z)[2] = pairs->data;
    float sum = 0;
    for (int k = 0; k < SAMPLES; k++) sum += z[k][0];
    return sum / SAMPLES;
}

bool reduce_demo(demo_run *run)
{
    pentad_array pairs;
    if (!cli_array(PENTAD_FLOAT32, 2, (int64_t[]){SAMPLES, 2}, &pairs)) return false;
    record(&pairs);

    float means[2] = {0};
    const pentad_array result = pentad_vector(means, PENTAD_FLOAT32, 2);
    pentad_reduce_options options = reduce_options(PENTAD_REDUCE_MEAN);
    options.axes = 1U << 0;
    if (!cli_check(pentad_reduce(run->job->ctx, &pairs, NULL, &options, &result), NULL))
        return false;
    run->task = "power and variance of 8 million IQ samples";
    run->caption = cli_format(
        "Power in blocks of 2 ms. The receiver's offset hides the faint bursts, and the variance "
        "shows them. That offset is the mean along axis 0: %.7g, correctly rounded, where a "
        "float32 loop down the rows gives %.7g.",
        (double)means[0], (double)plain_mean_of_i(&pairs));
    return draw_power(run, &pairs);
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
