/* The demodulators as the textbooks give them, in float64. */
#include "beamform/kernels.h"
#include "beamform/reference.h"
#include "core/parallel.h"

/* Bluestein's identity makes a Fourier transform of any length a convolution with a chirp. */
typedef struct fourier_tables {
    int64_t count;
    int64_t padded;                 /* A power of two, at least twice `count`. */
    double complex *roots;          /* exp(-2 pi i k / padded), for half a turn. */
    double complex *chirp;          /* exp(-pi i n^2 / count) */
    double complex *chirp_spectrum; /* Of its conjugate, for -count < n < count. */
} fourier_tables;

typedef struct demodulating demodulating;

/* Gives one trace's IQ, somewhere in `work`. */
typedef const double complex *trace_demodulator(const demodulating *job, const float *rf,
                                                double complex *work);

struct demodulating {
    const pentad_beamform_recording *recording;
    trace_demodulator *demodulate;
    const double complex *mixer; /* exp(-2 pi i fc t) at each sample. */
    const fourier_tables *tables;
    const float *rf;
    float *iq;
    double complex *work;
    int64_t work_length; /* Of each thread's part. */
};

/* Runs (b0 + b1 / z + b2 / z^2) / (a0 + a1 / z + a2 / z^2), of unit gain, from a steady state. */
static void filter_section(const double b[3], const double a[3], double complex *x, int64_t count,
                           int64_t step)
{
    double complex x1 = x[0], x2 = x[0], y1 = x[0], y2 = x[0];
    for (int64_t k = 0; k < count; k++) {
        const double complex x0 = x[k * step];
        x[k * step] = (b[0] * x0 + b[1] * x1 + b[2] * x2 - a[1] * y1 - a[2] * y2) / a[0];
        x2 = x1, x1 = x0;
        y2 = y1, y1 = x[k * step];
    }
}

/* 1 / ((s + 1) (s^2 + 2 cos(pi / 5) s + 1) (s^2 + 2 cos(2 pi / 5) s + 1)), made digital. */
static void low_pass(double cut_off, double complex *x, int64_t count, int64_t step)
{
    const double w = tan(BEAMFORM_PI * cut_off / 2);
    filter_section((double[]){w, w, 0}, (double[]){w + 1, w - 1, 0}, x, count, step);
    for (int pair = 1; pair <= 2; pair++) {
        const double damping = 2 * cos(pair * BEAMFORM_PI / 5) * w;
        const double b[] = {w * w, 2 * w * w, w * w};
        const double a[] = {1 + damping + w * w, 2 * (w * w - 1), 1 - damping + w * w};
        filter_section(b, a, x, count, step);
    }
}

static const double complex *butterworth_trace(const demodulating *job, const float *rf,
                                               double complex *work)
{
    const int64_t last = job->recording->samples - 1, count = last + 1 + 2L * LOW_PASS_PADDING;
    double complex *x = work + LOW_PASS_PADDING;
    for (int64_t n = 0; n <= last; n++) x[n] = 2.0 * rf[n] * job->mixer[n];
    for (int k = 1; k <= LOW_PASS_PADDING; k++) {
        x[-k] = 2 * x[0] - x[k];
        x[last + k] = 2 * x[last] - x[last - k];
    }
    low_pass(pentad_beamform_cut_off(job->recording), work, count, 1);
    low_pass(pentad_beamform_cut_off(job->recording), work + count - 1, count, -1);
    return x;
}

/* The Fourier transform of every `stride`th of the `padded` values of `x`. */
static void padded_fourier(const fourier_tables *tables, const double complex *x, int64_t stride,
                           double complex *spectrum)
{
    const int64_t half = tables->padded / stride / 2;
    if (half == 1) {
        spectrum[0] = x[0];
        spectrum[1] = x[stride];
    } else {
        padded_fourier(tables, x, 2 * stride, spectrum);
        padded_fourier(tables, x + stride, 2 * stride, spectrum + half);
    }
    for (int64_t k = 0; k < half; k++) {
        const double complex odd = spectrum[half + k] * tables->roots[k * stride];
        spectrum[half + k] = spectrum[k] - odd;
        spectrum[k] += odd;
    }
}

/* Transforms `count` values in place. `x` has room for twice `padded`. */
static void fourier(const fourier_tables *tables, double complex *x)
{
    const int64_t count = tables->count, padded = tables->padded;
    double complex *y = x + padded;
    for (int64_t n = 0; n < padded; n++) x[n] = n < count ? x[n] * tables->chirp[n] : 0;
    padded_fourier(tables, x, 1, y);
    for (int64_t k = 0; k < padded; k++) x[k] = conj(y[k] * tables->chirp_spectrum[k]);
    padded_fourier(tables, x, 1, y);
    for (int64_t k = 0; k < count; k++) x[k] = conj(y[k]) * tables->chirp[k] / (double)padded;
}

static fourier_tables tables_for(pentad_call *call, int64_t count)
{
    fourier_tables tables = {.count = count, .padded = 2};
    while (tables.padded < 2 * count) tables.padded *= 2;
    const int64_t padded = tables.padded;
    tables.roots = pentad_call_scratch(call, padded / 2, sizeof(double complex));
    tables.chirp = pentad_call_scratch(call, count, sizeof(double complex));
    tables.chirp_spectrum = pentad_call_scratch(call, padded, sizeof(double complex));
    double complex *wrapped = pentad_call_scratch(call, padded, sizeof *wrapped);
    if (call->status != PENTAD_OK) return tables;

    for (int64_t k = 0; k < padded / 2; k++)
        tables.roots[k] = beamform_phasor(-(double)k / (double)padded);
    for (int64_t n = 0; n < count; n++)
        tables.chirp[n] = beamform_phasor(-(double)(n * n % (2 * count)) / (double)(2 * count));
    for (int64_t k = 0; k < padded; k++) {
        const int64_t n = pentad_min(k, padded - k);
        wrapped[k] = n < count ? conj(tables.chirp[n]) : 0;
    }
    padded_fourier(&tables, wrapped, 1, tables.chirp_spectrum);
    return tables;
}

static const double complex *analytic_trace(const demodulating *job, const float *rf,
                                            double complex *x)
{
    const int64_t count = job->recording->samples;
    for (int64_t n = 0; n < count; n++) x[n] = rf[n];
    fourier(job->tables, x);

    /* Keep the half of the spectrum that the carrier folds into. Conjugates turn it back. */
    const double carrier = job->recording->center_frequency / job->recording->sampling_frequency;
    const bool keep_upper = carrier - floor(carrier) > 0.5;
    for (int64_t k = 0; k < count; k++) {
        double gain = (2 * k > count) == keep_upper ? 2 : 0;
        if (k == 0 || 2 * k == count) gain = 1;
        x[k] = conj(x[k]) * (gain / (double)count);
    }
    fourier(job->tables, x);
    for (int64_t n = 0; n < count; n++) x[n] = conj(x[n]) * job->mixer[n];
    return x;
}

static void demodulate_traces(void *user, int64_t begin, int64_t end, int thread)
{
    const demodulating *job = user;
    const int64_t samples = job->recording->samples;
    for (int64_t first = begin * samples; first < end * samples; first += samples) {
        const double complex *iq =
            job->demodulate(job, job->rf + first, job->work + thread * job->work_length);
        for (int64_t n = 0; n < samples; n++) {
            job->iq[2 * (first + n)] = (float)creal(iq[n]);
            job->iq[2 * (first + n) + 1] = (float)cimag(iq[n]);
        }
    }
}

/* `job` comes with its method and what that needs. */
static pentad_status demodulate(pentad_call *call, const pentad_beamform *plan, demodulating job,
                                const float *rf, int frames, float *iq)
{
    const pentad_beamform_recording *recording = &plan->setup.recording;
    const int64_t samples = recording->samples;
    double complex *mixer = pentad_call_scratch(call, samples, sizeof *mixer);
    job.work = pentad_call_scratch(call, call->ctx->threads * job.work_length, sizeof *job.work);
    PENTAD_TRY(call->status);

    for (int64_t n = 0; n < samples; n++) {
        const double time = recording->start_time + (double)n / recording->sampling_frequency;
        mixer[n] = beamform_phasor(-recording->center_frequency * time);
    }
    job.recording = recording;
    job.mixer = mixer;
    job.rf = rf;
    job.iq = iq;
    return pentad_parallel_for_watched(call->ctx,
                                       frames * beamform_frame_samples(&plan->geometry) / samples,
                                       4, demodulate_traces, &job);
}

pentad_status pentad_beamform_butterworth_reference(pentad_call *call, const pentad_beamform *plan,
                                                    const float *rf, int frames, float *iq)
{
    const demodulating job = {.demodulate = butterworth_trace,
                              .work_length = plan->setup.recording.samples + 2L * LOW_PASS_PADDING};
    return demodulate(call, plan, job, rf, frames, iq);
}

pentad_status pentad_beamform_analytic_reference(pentad_call *call, const pentad_beamform *plan,
                                                 const float *rf, int frames, float *iq)
{
    const fourier_tables tables = tables_for(call, plan->setup.recording.samples);
    const demodulating job = {
        .demodulate = analytic_trace, .tables = &tables, .work_length = 2 * tables.padded};
    return demodulate(call, plan, job, rf, frames, iq);
}
