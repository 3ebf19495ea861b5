/* RF to IQ on the CPU. Each lane has a trace of its own, so the arithmetic is that of one trace. */
#include "beamform/lanes.h"

typedef struct vcomplex {
    vf32 re, im;
} vcomplex;

/* a b + c */
PENTAD_INLINE vcomplex multiply_add(beamform_complex a, vcomplex b, vcomplex c)
{
    const vf32 re = vf32_splat(a.re), im = vf32_splat(a.im);
    return (vcomplex){vf32_madd(re, b.re, vf32_madd(-im, b.im, c.re)),
                      vf32_madd(re, b.im, vf32_madd(im, b.re, c.im))};
}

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

typedef struct demodulating demodulating;

/* Demodulates `traces` traces, a bundle at most. */
typedef void bundle_demodulator(const demodulating *job, const float *rf, int64_t traces,
                                vcomplex *work, float *iq);

struct demodulating {
    const beamform_filters *filters;
    bundle_demodulator *demodulate;
    int64_t samples, frame_traces;
    int64_t bundle;      /* Traces that are taken together. They come from one frame. */
    int64_t work_length; /* Of each thread's part. */
    vcomplex *work;
    const float *rf;
    float *iq;
};

/* ---- Butterworth ---- */

/* Filters in place, as if x[0] had always been the input before. The gain at zero frequency is 1.
 */
static void filter_pass(const beamform_low_pass *filter, vcomplex *x, int64_t count, int64_t step)
{
    const vcomplex level = x[0];
    const vf32 direct = vf32_splat(filter->direct);
    vcomplex states[LOW_PASS_ORDER] = {0};
    for (int64_t n = 0; n < count; n++) {
        const vcomplex in = subtract(x[n * step], level);
        vcomplex out = {vf32_madd(direct, in.re, level.re), vf32_madd(direct, in.im, level.im)};
#pragma GCC unroll 5
        for (int j = 0; j < LOW_PASS_ORDER; j++) {
            out = multiply_add(filter->residues[j], states[j], out);
            states[j] = multiply_add(filter->poles[j][0], states[j], in);
        }
        x[n * step] = out;
    }
}

static void butterworth_bundle(const demodulating *job, const float *rf, int64_t traces,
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
    from_lanes((const vf32 *)x, 2 * samples, traces, 2 * samples, iq);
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
static void analytic_bundle(const demodulating *job, const float *rf, int64_t traces,
                            vcomplex *work, float *iq)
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

/* ---- Both ---- */

static void demodulate_bundles(void *user, int64_t begin, int64_t end, int thread)
{
    const demodulating *job = user;
    const int64_t frame_bundles = pentad_ceil_div(job->frame_traces, job->bundle);
    for (int64_t k = begin; k < end; k++) {
        const int64_t trace = k % frame_bundles * job->bundle;
        const int64_t first = (k / frame_bundles * job->frame_traces + trace) * job->samples;
        job->demodulate(job, job->rf + first, pentad_min(job->bundle, job->frame_traces - trace),
                        job->work + thread * job->work_length, job->iq + 2 * first);
    }
}

static pentad_status demodulate(pentad_call *call, const pentad_beamform *plan, demodulating job,
                                const float *rf, int frames, float *iq)
{
    job.filters = &plan->filters;
    job.samples = plan->geometry.samples;
    job.frame_traces = (int64_t)plan->geometry.transmits * plan->geometry.elements;
    job.work = pentad_call_scratch(call, call->ctx->threads * job.work_length, sizeof *job.work);
    job.rf = rf;
    job.iq = iq;
    PENTAD_TRY(call->status);
    return pentad_parallel_for_watched(call->ctx,
                                       frames * pentad_ceil_div(job.frame_traces, job.bundle), 1,
                                       demodulate_bundles, &job);
}

pentad_status PENTAD_FOR_THIS_ISA(pentad_beamform_butterworth)(pentad_call *call,
                                                               const pentad_beamform *plan,
                                                               const float *rf, int frames,
                                                               float *iq)
{
    const demodulating job = {.demodulate = butterworth_bundle,
                              .bundle = F32_LANES,
                              .work_length = 2L * (plan->geometry.samples + LOW_PASS_PADDING)};
    return demodulate(call, plan, job, rf, frames, iq);
}

pentad_status PENTAD_FOR_THIS_ISA(pentad_beamform_analytic)(pentad_call *call,
                                                            const pentad_beamform *plan,
                                                            const float *rf, int frames, float *iq)
{
    const demodulating job = {.demodulate = analytic_bundle,
                              .bundle = 2L * F32_LANES,
                              .work_length = plan->filters.hilbert.length + plan->geometry.samples};
    return demodulate(call, plan, job, rf, frames, iq);
}
