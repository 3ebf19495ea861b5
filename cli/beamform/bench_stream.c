/* Benchmarks of what comes before the sum: long int16 recordings, and the demodulators alone. */
#include <inttypes.h>
#include <math.h>

#include "beamform/commands.h"
#include "beamform/scan.h"
#include "random.h"

enum { DISTINCT_FRAMES = 7, MOST_ANGLES = 11 };

/* RF at four samples a cycle from a 5 MHz probe of 128 elements, at F = 1. */
static scan rf_scan(int64_t samples)
{
    scan s = scan_blank();
    s.probe.elements = 128;
    s.probe.pitch = 0.298e-3;
    s.recording.samples = samples;
    s.recording.sampling_frequency = 20e6;
    s.recording.center_frequency = 5e6;
    s.options.f_number = 1;
    return s;
}

/* Long traces to few pixels. */
static scan link_bound_scan(void)
{
    scan s = rf_scan(2792);
    s.options.decimation = 2;
    s.grid.x = (pentad_beamform_axis){-18.3e-3, 18.3e-3, 124};
    s.grid.z = (pentad_beamform_axis){1.54e-3, 59e-3, 374};
    return s;
}

/* Short, band-pass sampled traces from many angles to many pixels. */
static scan kernel_bound_scan(void)
{
    static const double angles[MOST_ANGLES] = {-0.1, -0.08, -0.06, -0.04, -0.02, 0,
                                               0.02, 0.04,  0.06,  0.08,  0.1};
    scan s = rf_scan(334);
    s.transmits.count = MOST_ANGLES;
    s.transmits.angles = angles;
    s.recording.sampling_frequency = 20e6 / 3;
    s.recording.start_time = 9.95e-6;
    s.grid.x = (pentad_beamform_axis){-12.5e-3, 12.5e-3, 251};
    s.grid.z = (pentad_beamform_axis){10e-3, 35e-3, 251};
    return s;
}

/* Where a scanner's driver would leave its echoes. */
static pentad_memory host_memory_for(const bench_run *run)
{
    return run->backend == PENTAD_BACKEND_CUDA ? PENTAD_PINNED : PENTAD_HOST;
}

static bool record_noise(bench_run *run, scan *s, int64_t gpu_frames, int64_t cpu_frames)
{
    const int64_t frames = run->backend == PENTAD_BACKEND_CUDA  ? gpu_frames
                           : run->backend == PENTAD_BACKEND_CPU ? cpu_frames
                                                                : 1;
    if (!scan_make_echoes(s, DISTINCT_FRAMES)) return false;
    random_fill_uniform(&s->echoes, 1, INT16_MIN, INT16_MAX);
    const float *noise = s->echoes.data;
    const int64_t distinct = pentad_array_count(&s->echoes);

    const int64_t shape[] = {frames, s->transmits.count, s->probe.elements, s->recording.samples};
    if (!bench_array_in(run, host_memory_for(run), PENTAD_INT16, 4, shape, &s->echoes))
        return false;
    int16_t *values = s->echoes.data;
    for (int64_t k = 0, count = pentad_array_count(&s->echoes); k < count; k++)
        values[k] = k < distinct ? (int16_t)noise[k] : values[k - distinct];
    return true;
}

/* ---- Long recordings ---- */

typedef struct transfer {
    pentad_context *ctx;
    pentad_beamform *plan;
    pentad_array from, to;
} transfer;

static pentad_status copy(void *user)
{
    const transfer *t = user;
    return pentad_array_copy(t->ctx, &t->from, &t->to);
}

static pentad_status form_images(void *user)
{
    const transfer *t = user;
    return pentad_beamform_image(t->plan, &t->from, &t->to);
}

/* Says how the time just measured compares with those of the link alone and the kernels alone. */
static bool compare_with_limits(bench_run *run, const scan *s)
{
    bench_run link = *run, kernels = *run;
    transfer upload = {.ctx = run->ctx, .from = s->echoes}, resident = {.plan = s->plan};
    if (!bench_array(run, s->echoes.type, s->echoes.rank, s->echoes.shape, &upload.to) ||
        !bench_array(run, s->images.type, s->images.rank, s->images.shape, &resident.to))
        return false;
    resident.from = upload.to;
    if (!bench_time(&link, copy, &upload) || !bench_time(&kernels, form_images, &resident))
        return false;
    run->size = cli_format("%s; %.0f%% of the lower of the link's %.3g and the kernels' %.3g B/s",
                           run->size, 100 * fmax(link.seconds, kernels.seconds) / run->seconds,
                           run->work / link.seconds, run->work / kernels.seconds);
    return true;
}

/* The images come back to the host too, but the rate counts only the echoes' bytes. */
bool beamform_bench_stream(bench_run *run)
{
    const bool is_link_bound = run->variant == BEAMFORM_STREAM_LINK;
    scan s = is_link_bound ? link_bound_scan() : kernel_bound_scan();
    if (!record_noise(run, &s, 512, is_link_bound ? 64 : 16) || !scan_plan(run->ctx, &s))
        return false;
    const pentad_array like = s.images;
    cli_free(like.data);
    if (!bench_array_in(run, host_memory_for(run), like.type, like.rank, like.shape, &s.images))
        return false;

    run->work = (double)pentad_array_count(&s.echoes) * sizeof(int16_t);
    run->size = cli_format("%" PRId64 " x %" PRId64 " x %" PRId64 " pixels from host int16",
                           like.shape[0], like.shape[1], like.shape[2]);
    transfer stream = {.plan = s.plan, .from = s.echoes, .to = s.images};
    return bench_time(run, form_images, &stream) && scan_verify(&s, &run->verification) &&
           (run->backend != PENTAD_BACKEND_CUDA || compare_with_limits(run, &s));
}

/* ---- The demodulators ---- */

static pentad_status demodulate(void *user)
{
    const transfer *t = user;
    return pentad_beamform_demodulate(t->plan, &t->from, &t->to);
}

static void destroy_context(void *ctx)
{
    pentad_context_destroy(ctx);
}

/* The RMS error of the last frame's IQ, under the bound of an image in float32. */
static bool verify_iq(bench_run *run, scan s, const pentad_array *iq)
{
    pentad_context_options options;
    pentad_context_options_init(&options, sizeof options);
    options.backend = PENTAD_BACKEND_REFERENCE;
    pentad_context *reference;
    if (!cli_check(pentad_context_create(&options, &reference), NULL) ||
        !cli_defer(destroy_context, reference))
        return false;

    const pentad_array last = pentad_array_slice(iq, 0, iq->shape[0] - 1, 1);
    s.echoes = pentad_array_slice(&s.echoes, 0, iq->shape[0] - 1, 1);
    pentad_array got, exact;
    if (!cli_array(last.type, last.rank, last.shape, &got) ||
        !cli_array(last.type, last.rank, last.shape, &exact) ||
        !cli_check(pentad_array_copy(run->ctx, &last, &got), NULL) || !scan_plan(reference, &s) ||
        !cli_check(pentad_beamform_demodulate(s.plan, &s.echoes, &exact), NULL))
        return false;

    pentad_verification *report = &run->verification;
    report->checked = pentad_array_count(&exact);
    const float *x = got.data, *y = exact.data;
    double noise = 0, signal = 0;
    for (int64_t k = 0; k < 2 * report->checked; k++) {
        noise += pow((double)x[k] - y[k], 2);
        signal += pow(y[k], 2);
    }
    report->error = sqrt(noise / signal);
    report->bound = pow(10, -3.5);
    report->passed = report->error <= report->bound;
    return true;
}

bool beamform_bench_demodulation(bench_run *run)
{
    scan s = link_bound_scan();
    s.options.decimation = 1;
    s.options.demodulation = run->variant == BEAMFORM_ANALYTIC
                                 ? PENTAD_BEAMFORM_DEMODULATION_ANALYTIC
                                 : PENTAD_BEAMFORM_DEMODULATION_BUTTERWORTH;
    if (!record_noise(run, &s, 64, 16) || !scan_plan(run->ctx, &s)) return false;

    run->work = (double)pentad_array_count(&s.echoes);
    run->size = cli_format("%" PRId64 " x %" PRId64 " x %" PRId64 " int16 to complex64",
                           s.echoes.shape[0], s.probe.elements, s.recording.samples);
    transfer t = {.plan = s.plan};
    return bench_upload(run, &s.echoes, &t.from) &&
           bench_array(run, PENTAD_COMPLEX64, 4, s.echoes.shape, &t.to) &&
           bench_time(run, demodulate, &t) && verify_iq(run, s, &t.to);
}
