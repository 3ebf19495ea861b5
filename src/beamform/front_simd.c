/* The front end on the CPU. A filter gives each lane a trace, so its arithmetic is that of one. */
#include "beamform/front.h"
#include "beamform/lanes.h"
#include "core/convert.h"

enum { VALUES_PER_TASK = 1 << 15 };

typedef struct vcomplex {
    vf32 re, im;
} vcomplex;

PENTAD_INLINE vcomplex multiply(beamform_complex a, vcomplex b)
{
    return (vcomplex){vf32_madd(vf32_splat(a.re), b.re, -a.im * b.im),
                      vf32_madd(vf32_splat(a.re), b.im, a.im * b.re)};
}

PENTAD_INLINE vcomplex add(vcomplex a, vcomplex b)
{
    return (vcomplex){a.re + b.re, a.im + b.im};
}

PENTAD_INLINE vcomplex subtract(vcomplex a, vcomplex b)
{
    return (vcomplex){a.re - b.re, a.im - b.im};
}

typedef struct filtering filtering;

/* Filters `traces` traces, a bundle at most. */
typedef void bundle_filter(const filtering *job, const float *from, int64_t traces, vcomplex *work,
                           float *iq);

struct filtering {
    bundle_filter *filter;
    int64_t parts;       /* Floats in each sample that it reads. */
    int64_t step;        /* It keeps every so many samples. */
    int64_t bundle;      /* Traces that are taken together. They come from one frame. */
    int64_t work_length; /* Of each thread's part. */

    const beamform_filters *filters;
    int64_t samples, kept, frame_traces;
    vcomplex *work;
    beamform_frames from;
    float *widened; /* A bundle for each thread, where `from` is int16. */
    float *to;
};

/* ---- Butterworth ---- */

typedef struct filter_state {
    vcomplex pairs[LOW_PASS_PAIRS];
    vf32 real;
} filter_state;

PENTAD_INLINE filter_state steady_state(const beamform_low_pass *filter, vf32 x)
{
    filter_state u = {.real = filter->real.steady.re * x};
    for (int j = 0; j < LOW_PASS_PAIRS; j++)
        u.pairs[j] = (vcomplex){filter->pairs[j].steady.re * x, filter->pairs[j].steady.im * x};
    return u;
}

/* a b + c */
PENTAD_INLINE vf32 scale_add(float a, vf32 b, vf32 c)
{
    return vf32_madd(vf32_splat(a), b, c);
}

PENTAD_INLINE vf32 filter_sample(const beamform_low_pass *filter, filter_state *u, vf32 x)
{
    vf32 y = scale_add(filter->real.residue.re, u->real, filter->direct * x);
    u->real = scale_add(filter->real.powers[1].re, u->real, x);
    UNROLLED for (int j = 0; j < LOW_PASS_PAIRS; j++)
    {
        const beamform_complex pole = filter->pairs[j].powers[1],
                               residue = filter->pairs[j].residue;
        const vcomplex old = u->pairs[j];
        y = scale_add(residue.re, old.re, scale_add(-residue.im, old.im, y));
        u->pairs[j] = (vcomplex){scale_add(pole.re, old.re, scale_add(-pole.im, old.im, x)),
                                 scale_add(pole.re, old.im, pole.im * old.re)};
    }
    return y;
}

/* Filters in place, as if x[0] had always been the input before. */
static void filter_pass(const beamform_low_pass *restrict filter, vcomplex *restrict x,
                        int64_t count, int64_t step)
{
    filter_state re = steady_state(filter, x[0].re), im = steady_state(filter, x[0].im);
    for (int64_t n = 0; n < count; n++)
        x[n * step] = (vcomplex){filter_sample(filter, &re, x[n * step].re),
                                 filter_sample(filter, &im, x[n * step].im)};
}

static void butterworth_bundle(const filtering *job, const float *rf, int64_t traces,
                               vcomplex *work, float *iq)
{
    const int64_t samples = job->samples, last = samples - 1;
    const int64_t padded = samples + LOW_PASS_PADDING;
    const beamform_complex *mixer = job->filters->mixer;
    vcomplex *x = work + LOW_PASS_PADDING;
    vf32 *real = (vf32 *)(x + padded);

    to_lanes(rf, samples, traces, samples, real);
    for (int64_t n = 0; n < samples; n++)
        x[n] = (vcomplex){2 * mixer[n].re * real[n], 2 * mixer[n].im * real[n]};
    for (int k = 1; k <= LOW_PASS_PADDING; k++) {
        x[-k] = subtract(add(x[0], x[0]), x[k]);
        x[last + k] = subtract(add(x[last], x[last]), x[last - k]);
    }
    filter_pass(&job->filters->low_pass, work, LOW_PASS_PADDING + padded, 1);
    filter_pass(&job->filters->low_pass, x + padded - 1, padded, -1);
    if (job->step > 1)
        for (int64_t n = 1; n < job->kept; n++) x[n] = x[n * job->step];
    from_lanes((const vf32 *)x, 2 * job->kept, traces, 2 * job->kept, iq);
}

/* ---- Analytic signal ---- */

/* Transforms, applies the gains and transforms back, depth first, so the halves stay in cache. */
static void convolve(const beamform_complex *twiddles, const float *gains, vcomplex *x,
                     int64_t length)
{
    const int64_t half = length / 2;
    for (int64_t k = 0; k < half; k++) {
        const vcomplex a = x[k], b = x[k + half];
        x[k] = add(a, b);
        x[k + half] = multiply(twiddles[half + k], subtract(a, b));
    }
    if (half == 1) {
        for (int k = 0; k < 2; k++) x[k] = (vcomplex){-gains[k] * x[k].im, gains[k] * x[k].re};
    } else {
        convolve(twiddles, gains, x, half);
        convolve(twiddles, gains + half, x + half, half);
    }
    for (int64_t k = 0; k < half; k++) {
        const beamform_complex back = {twiddles[half + k].re, -twiddles[half + k].im};
        const vcomplex a = x[k], b = multiply(back, x[k + half]);
        x[k] = add(a, b);
        x[k + half] = subtract(a, b);
    }
}

/* The first vector of traces is the transform's real part, and the second its imaginary part. */
static void analytic_bundle(const filtering *job, const float *rf, int64_t traces, vcomplex *work,
                            float *iq)
{
    const beamform_hilbert *hilbert = &job->filters->hilbert;
    const beamform_complex *mixer = job->filters->mixer;
    const int64_t samples = job->samples;
    const int64_t second = pentad_min(traces, F32_LANES), more = traces - second;
    vf32 *first_rf = (vf32 *)(work + hilbert->length), *second_rf = first_rf + samples;

    to_lanes(rf, samples, second, samples, first_rf);
    to_lanes(rf + second * samples, samples, more, samples, second_rf);
    for (int64_t n = 0; n < samples; n++) work[n] = (vcomplex){first_rf[n], second_rf[n]};
    memset(work + samples, 0, (size_t)(hilbert->length - samples) * sizeof *work);
    convolve(hilbert->twiddles, hilbert->gains, work, hilbert->length);

    for (int64_t n = 0; n < samples; n++) {
        work[samples + n] = multiply(mixer[n], (vcomplex){second_rf[n], work[n].im});
        work[n] = multiply(mixer[n], (vcomplex){first_rf[n], work[n].re});
    }
    from_lanes((const vf32 *)work, 2 * samples, second, 2 * samples, iq);
    from_lanes((const vf32 *)(work + samples), 2 * samples, more, 2 * samples,
               iq + 2 * second * samples);
}

/* ---- Windowed sincs ---- */

/* Puts complex traces in lanes between two margins of zeros, and gives their first sample. */
static const vcomplex *with_margins(const filtering *job, const float *from, int64_t traces,
                                    int64_t margin, vcomplex *work)
{
    memset(work, 0, (size_t)margin * sizeof *work);
    to_lanes(from, 2 * job->samples, traces, 2 * job->samples, (vf32 *)(work + margin));
    memset(work + margin + job->samples, 0, (size_t)margin * sizeof *work);
    return work + margin;
}

/* Here and below, a result takes the place of a sample that no later one reads. */
static void quadrature_bundle(const filtering *job, const float *from, int64_t traces,
                              vcomplex *work, float *iq)
{
    const float *taps = job->filters->quadrature_taps + QUADRATURE_REACH;
    const vcomplex *pairs = with_margins(job, from, traces, QUADRATURE_REACH, work);
    for (int64_t n = 0; n < job->samples; n++) {
        vcomplex z = {.re = pairs[n].re};
        UNROLLED for (int k = -QUADRATURE_REACH; k < QUADRATURE_REACH; k++) z.im =
            scale_add(taps[k], pairs[n + k].im, z.im);
        work[n] = multiply(job->filters->mixer[n], z);
    }
    from_lanes((const vf32 *)work, 2 * job->kept, traces, 2 * job->kept, iq);
}

static void decimate_bundle(const filtering *job, const float *from, int64_t traces, vcomplex *work,
                            float *iq)
{
    const float *taps = job->filters->decimation_taps;
    const int64_t reach = DECIMATION_REACH * job->step;
    const vcomplex *first = with_margins(job, from, traces, reach, work);
    for (int64_t n = 0; n < job->kept; n++) {
        const vcomplex *x = first + n * job->step;
        vcomplex sum = {taps[0] * x->re, taps[0] * x->im};
        for (int64_t k = 1; k < reach; k++) {
            const vcomplex both = add(x[-k], x[k]);
            sum = (vcomplex){scale_add(taps[k], both.re, sum.re),
                             scale_add(taps[k], both.im, sum.im)};
        }
        work[n] = sum;
    }
    from_lanes((const vf32 *)work, 2 * job->kept, traces, 2 * job->kept, iq);
}

/* ---- The filters as stages ---- */

/* Widening a bundle at a time spares a float32 copy of the whole batch. */
static const float *bundle_floats(const filtering *job, int64_t first, int64_t traces, int thread)
{
    const int64_t length = job->samples * job->parts;
    if (!job->widened) return (const float *)job->from.data + first * length;

    const int16_t *from = (const int16_t *)job->from.data + first * length;
    float *to = job->widened + thread * job->bundle * length;
    for (int64_t k = 0; k < traces * length; k++) to[k] = from[k];
    return to;
}

static void filter_bundles(void *user, int64_t begin, int64_t end, int thread)
{
    const filtering *job = user;
    const int64_t frame_bundles = pentad_ceil_div(job->frame_traces, job->bundle);
    for (int64_t k = begin; k < end; k++) {
        const int64_t within = k % frame_bundles * job->bundle;
        const int64_t trace = k / frame_bundles * job->frame_traces + within;
        const int64_t traces = pentad_min(job->bundle, job->frame_traces - within);
        job->filter(job, bundle_floats(job, trace, traces, thread), traces,
                    job->work + thread * job->work_length, job->to + 2 * trace * job->kept);
    }
}

/* `job` comes with its filter and what that needs. */
static pentad_status run_filter(pentad_call *call, const pentad_beamform *plan, filtering job,
                                const beamform_frames *from, float *to)
{
    job.filters = &plan->filters;
    job.samples = plan->setup.recording.samples;
    job.kept = pentad_ceil_div(job.samples, job.step);
    job.frame_traces = beamform_frame_traces(&plan->setup);
    job.work = pentad_call_scratch(call, call->ctx->threads * job.work_length, sizeof *job.work);
    if (from->type == PENTAD_INT16)
        job.widened = pentad_call_scratch(
            call, call->ctx->threads * job.bundle * job.samples * job.parts, sizeof *job.widened);
    job.from = *from;
    job.to = to;
    PENTAD_TRY(call->status);
    const int64_t bundles = from->count * pentad_ceil_div(job.frame_traces, job.bundle);
    return pentad_parallel_for_watched(call->ctx, bundles, 1, filter_bundles, &job);
}

static pentad_status butterworth(pentad_call *call, const pentad_beamform *plan,
                                 const beamform_frames *from, float *to)
{
    const filtering job = {.filter = butterworth_bundle,
                           .parts = 1,
                           .step = plan->setup.options.decimation,
                           .bundle = F32_LANES,
                           .work_length = 2 * (plan->setup.recording.samples + LOW_PASS_PADDING)};
    return run_filter(call, plan, job, from, to);
}

static pentad_status analytic(pentad_call *call, const pentad_beamform *plan,
                              const beamform_frames *from, float *to)
{
    const filtering job = {.filter = analytic_bundle,
                           .parts = 1,
                           .step = 1,
                           .bundle = 2L * F32_LANES,
                           .work_length =
                               plan->filters.hilbert.length + plan->setup.recording.samples};
    return run_filter(call, plan, job, from, to);
}

static pentad_status quadrature(pentad_call *call, const pentad_beamform *plan,
                                const beamform_frames *from, float *to)
{
    const filtering job = {.filter = quadrature_bundle,
                           .parts = 2,
                           .step = 1,
                           .bundle = F32_LANES,
                           .work_length = plan->setup.recording.samples + 2L * QUADRATURE_REACH};
    return run_filter(call, plan, job, from, to);
}

static pentad_status decimate(pentad_call *call, const pentad_beamform *plan,
                              const beamform_frames *from, float *to)
{
    const int64_t step = plan->setup.options.decimation;
    const filtering job = {.filter = decimate_bundle,
                           .parts = 2,
                           .step = step,
                           .bundle = F32_LANES,
                           .work_length =
                               plan->setup.recording.samples + 2 * step * DECIMATION_REACH};
    return run_filter(call, plan, job, from, to);
}

/* ---- Levels ---- */

typedef struct levelling {
    const beamform_setup *setup;
    pentad_conversion widening;
    int64_t trace_values;
} levelling;

/* Gives each lane the mean of its part: even lanes hold I and odd ones Q, or all hold RF. */
static vf64 mean_of(const float *x, int64_t count, int parts)
{
    vf64 sums = {0};
    int64_t n = 0;
    for (; n + F64_LANES <= count; n += F64_LANES) sums += vf64_load_floats(x + n);
    for (; n < count; n++) sums[n % F64_LANES] += x[n];

    double totals[2] = {0};
    for (int lane = 0; lane < F64_LANES; lane++) totals[lane % parts] += sums[lane];
    for (int lane = 0; lane < F64_LANES; lane++) sums[lane] = totals[lane % parts];
    return sums * parts / (double)count;
}

/* In float64, or rounding the level would leave some of it in a faint signal. */
static void subtract_level(vf64 silence, float *x, int64_t count)
{
    int64_t n = 0;
    for (; n + F64_LANES <= count; n += F64_LANES) {
        const vf32_narrow rest =
            __builtin_convertvector(vf64_load_floats(x + n) - silence, vf32_narrow);
        memcpy(x + n, &rest, sizeof rest);
    }
    for (; n < count; n++) x[n] = (float)(x[n] - silence[n % F64_LANES]);
}

static void level_traces(void *user, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const levelling *job = user;
    const beamform_setup *setup = job->setup;
    const pentad_conversion widening = job->widening;
    const int64_t count = job->trace_values;
    for (int64_t first = begin * count; first < end * count; first += count) {
        pentad_convert_run(&widening, (pentad_conversion_run){first, 1, first, 1, count});
        float *x = (float *)widening.to + first;
        if (setup->options.remove_mean)
            subtract_level(mean_of(x, count, beamform_recorded_parts(setup)), x, count);
        else if (setup->recording.offset != 0)
            subtract_level(vf64_splat(setup->recording.offset), x, count);
    }
}

static pentad_status level(pentad_call *call, const pentad_beamform *plan,
                           const beamform_frames *from, float *to)
{
    const beamform_setup *setup = &plan->setup;
    levelling job = {
        .setup = setup,
        .widening = {.from = from->data, .from_type = from->type, .to_type = PENTAD_FLOAT32},
        .trace_values = beamform_recorded_parts(setup) * setup->recording.samples};
    job.widening.to = to;
    return pentad_parallel_for_watched(call->ctx, from->count * beamform_frame_traces(setup),
                                       pentad_ceil_div(VALUES_PER_TASK, job.trace_values),
                                       level_traces, &job);
}

/* ---- Magnitudes ---- */

typedef struct adding {
    const float *values;
    int parts;
    float *totals;
} adding;

/* The squares are float64, in which none overflows. */
static void add_range(void *user, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const adding job = *(const adding *)user;
    if (job.parts == 1) {
        for (int64_t k = begin; k < end; k++) job.totals[k] += fabsf(job.values[k]);
        return;
    }
    for (int64_t k = begin; k < end; k++) {
        const double re = job.values[2 * k], im = job.values[2 * k + 1];
        job.totals[k] += (float)sqrt(re * re + im * im);
    }
}

static pentad_status add_magnitudes(pentad_context *ctx, const float *values, int parts,
                                    int64_t count, float *totals)
{
    adding job = {.values = values, .parts = parts};
    job.totals = totals;
    pentad_parallel_for(ctx, count, VALUES_PER_TASK, add_range, &job);
    return PENTAD_OK;
}

const pentad_beamform_front_kernels PENTAD_FOR_THIS_ISA(pentad_beamform_front_kernels) = {
    .level = level,
    .butterworth = butterworth,
    .analytic = analytic,
    .quadrature = quadrature,
    .decimate = decimate,
    .add_magnitudes = add_magnitudes,
    .butterworth_reads_int16 = true};
