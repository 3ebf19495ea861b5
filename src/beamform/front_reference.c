/* The front end as the textbooks give it, in float64. Traces are float32 between the stages. */
#include "beamform/front.h"
#include "beamform/reference.h"
#include "core/convert.h"
#include "core/parallel.h"

/* Bluestein's identity makes a Fourier transform of any length a convolution with a chirp. */
typedef struct fourier_tables {
    int64_t count;
    int64_t padded;                 /* A power of two, at least twice `count`. */
    double complex *roots;          /* exp(-2 pi i k / padded), for half a turn. */
    double complex *chirp;          /* exp(-pi i n^2 / count) */
    double complex *chirp_spectrum; /* Of its conjugate, for -count < n < count. */
} fourier_tables;

typedef struct filtering filtering;

/* Gives one trace's IQ, somewhere in `work`. */
typedef const double complex *trace_filter(const filtering *job, const float *trace,
                                           double complex *work);

struct filtering {
    trace_filter *filter;
    int parts;           /* Floats in each sample that it reads. */
    bool decimates;      /* Whether only every so many of its samples are kept. */
    int64_t work_length; /* Of each thread's part. */
    const fourier_tables *tables;

    const beamform_setup *setup;
    int64_t samples;
    const double complex *mixer; /* exp(-2 pi i fc t) at each sample. */
    const float *from;
    float *to;
    double complex *work;
};

/* ---- Butterworth ---- */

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

static const double complex *butterworth_trace(const filtering *job, const float *rf,
                                               double complex *work)
{
    const int64_t last = job->samples - 1, count = last + 1 + 2L * LOW_PASS_PADDING;
    double complex *x = work + LOW_PASS_PADDING;
    for (int64_t n = 0; n <= last; n++) x[n] = 2.0 * rf[n] * job->mixer[n];
    for (int k = 1; k <= LOW_PASS_PADDING; k++) {
        x[-k] = 2 * x[0] - x[k];
        x[last + k] = 2 * x[last] - x[last - k];
    }
    const double cut_off =
        pentad_beamform_cut_off(&job->setup->recording, job->setup->options.decimation);
    low_pass(cut_off, work, count, 1);
    low_pass(cut_off, work + count - 1, count, -1);
    return x;
}

/* ---- Analytic signal ---- */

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

static const double complex *analytic_trace(const filtering *job, const float *rf,
                                            double complex *x)
{
    const int64_t count = job->samples;
    for (int64_t n = 0; n < count; n++) x[n] = rf[n];
    fourier(job->tables, x);

    /* Keep the half of the spectrum that the carrier folds into. Conjugates turn it back. */
    const pentad_beamform_recording *recording = &job->setup->recording;
    const double carrier = recording->center_frequency / recording->sampling_frequency;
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

/* ---- Windowed sincs ---- */

static double sinc(double x)
{
    return x == 0 ? 1 : sin(BEAMFORM_PI * x) / (BEAMFORM_PI * x);
}

static double hann(double x)
{
    return pow(cos(BEAMFORM_PI * x / 2), 2);
}

/* Each Q adds its pulse, centred a quarter of the carrier's period after its I. */
static const double complex *quadrature_trace(const filtering *job, const float *pairs,
                                              double complex *x)
{
    const pentad_beamform_recording *recording = &job->setup->recording;
    const double late = recording->sampling_frequency / (4 * recording->center_frequency);
    for (int64_t n = 0; n < job->samples; n++) x[n] = pairs[2 * n];
    for (int k = -QUADRATURE_REACH; k < QUADRATURE_REACH; k++) {
        const double weight = sinc(k + late) * hann((k + late) / QUADRATURE_REACH);
        for (int64_t n = 0; n < job->samples; n++)
            if (n + k >= 0 && n + k < job->samples) x[n] -= I * weight * pairs[2 * (n + k) + 1];
    }
    for (int64_t n = 0; n < job->samples; n++) x[n] *= job->mixer[n];
    return x;
}

static const double complex *decimated_trace(const filtering *job, const float *iq,
                                             double complex *x)
{
    const int decimation = (int)job->setup->options.decimation;
    const int reach = DECIMATION_REACH * decimation;
    const double cut_off = DECIMATION_CUT_OFF / decimation;
    for (int64_t n = 0; n < job->samples; n++) x[n] = 0;
    for (int k = -reach; k <= reach; k++) {
        const double weight = cut_off * sinc(cut_off * k) * hann((double)k / reach);
        for (int64_t n = 0; n < job->samples; n += decimation)
            if (n + k >= 0 && n + k < job->samples)
                x[n] += weight * (iq[2 * (n + k)] + I * iq[2 * (n + k) + 1]);
    }
    return x;
}

/* ---- The stages ---- */

static void filter_traces(void *user, int64_t begin, int64_t end, int thread)
{
    const filtering *job = user;
    const int64_t step = job->decimates ? job->setup->options.decimation : 1;
    float *to = job->to + 2 * begin * pentad_ceil_div(job->samples, step);
    for (int64_t trace = begin; trace < end; trace++) {
        const double complex *iq = job->filter(job, job->from + trace * job->samples * job->parts,
                                               job->work + thread * job->work_length);
        for (int64_t n = 0; n < job->samples; n += step) {
            *to++ = (float)creal(iq[n]);
            *to++ = (float)cimag(iq[n]);
        }
    }
}

/* `job` comes with its filter and what that needs. */
static pentad_status run_filter(pentad_call *call, const pentad_beamform *plan, filtering job,
                                const beamform_frames *from, float *to)
{
    const pentad_beamform_recording *recording = &plan->setup.recording;
    job.samples = recording->samples;
    job.work_length = pentad_max(job.work_length, job.samples + 2L * LOW_PASS_PADDING);
    double complex *mixer = pentad_call_scratch(call, job.samples, sizeof *mixer);
    job.work = pentad_call_scratch(call, call->ctx->threads * job.work_length, sizeof *job.work);
    PENTAD_TRY(call->status);

    for (int64_t n = 0; n < job.samples; n++) {
        const double time = recording->start_time + (double)n / recording->sampling_frequency;
        mixer[n] = beamform_phasor(-recording->center_frequency * time);
    }
    job.setup = &plan->setup;
    job.mixer = mixer;
    job.from = from->data;
    job.to = to;
    return pentad_parallel_for_watched(call->ctx, from->count * beamform_frame_traces(job.setup), 4,
                                       filter_traces, &job);
}

static pentad_status butterworth(pentad_call *call, const pentad_beamform *plan,
                                 const beamform_frames *from, float *to)
{
    const filtering job = {.filter = butterworth_trace, .parts = 1, .decimates = true};
    return run_filter(call, plan, job, from, to);
}

static pentad_status analytic(pentad_call *call, const pentad_beamform *plan,
                              const beamform_frames *from, float *to)
{
    const fourier_tables tables = tables_for(call, plan->setup.recording.samples);
    const filtering job = {
        .filter = analytic_trace, .parts = 1, .tables = &tables, .work_length = 2 * tables.padded};
    return run_filter(call, plan, job, from, to);
}

static pentad_status quadrature(pentad_call *call, const pentad_beamform *plan,
                                const beamform_frames *from, float *to)
{
    return run_filter(call, plan, (filtering){.filter = quadrature_trace, .parts = 2}, from, to);
}

static pentad_status decimate(pentad_call *call, const pentad_beamform *plan,
                              const beamform_frames *from, float *to)
{
    const filtering job = {.filter = decimated_trace, .parts = 2, .decimates = true};
    return run_filter(call, plan, job, from, to);
}

static pentad_status level(pentad_call *call, const pentad_beamform *plan,
                           const beamform_frames *from, float *to)
{
    const beamform_setup *setup = &plan->setup;
    const int64_t samples = setup->recording.samples, parts = beamform_recorded_parts(setup);
    const int64_t count = from->count * beamform_frame_traces(setup) * samples * parts;
    const pentad_array stored = pentad_vector(from->data, from->type, count);
    const pentad_array widened = pentad_vector(to, PENTAD_FLOAT32, count);
    PENTAD_TRY(pentad_convert(call->ctx, &stored, &widened));

    for (float *trace = to; trace < to + count; trace += samples * parts)
        for (float *x = trace; x < trace + parts; x++) {
            double sum = 0;
            for (int64_t n = 0; n < samples; n++) sum += x[n * parts];
            const double silence =
                setup->options.remove_mean ? sum / (double)samples : setup->recording.offset;
            for (int64_t n = 0; n < samples; n++) x[n * parts] = (float)(x[n * parts] - silence);
        }
    return PENTAD_OK;
}

static pentad_status add_magnitudes(pentad_context *ctx, const float *values, int parts,
                                    int64_t count, float *totals)
{
    (void)ctx;
    for (int64_t k = 0; k < count; k++)
        totals[k] += hypotf(values[k * parts], parts == 2 ? values[2 * k + 1] : 0);
    return PENTAD_OK;
}

const pentad_beamform_front_kernels pentad_beamform_front_kernels_reference = {
    .level = level,
    .butterworth = butterworth,
    .analytic = analytic,
    .quadrature = quadrature,
    .decimate = decimate,
    .add_magnitudes = add_magnitudes};
