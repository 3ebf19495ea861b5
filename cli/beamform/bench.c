/* The beamformer's benchmarks and its check for the doctor, on white noise. */
#include <inttypes.h>
#include <math.h>

#include "beamform/commands.h"
#include "beamform/scan.h"
#include "random.h"

/* One unsteered wave from a 5 MHz probe of 128 elements, at F = 1. */
static scan plain_scan(void)
{
    scan s = scan_blank();
    s.probe.elements = 128;
    s.probe.pitch = 0.298e-3;
    s.recording.center_frequency = 5e6;
    s.options.f_number = 1;
    s.options.demodulation = PENTAD_BEAMFORM_DEMODULATION_NONE;
    return s;
}

/* IQ, laid out as MUST's recording of a rotating disk. */
static scan disk_scan(void)
{
    scan s = plain_scan();
    s.recording.signal = PENTAD_BEAMFORM_SIGNAL_IQ;
    s.recording.samples = 334;
    s.recording.sampling_frequency = 20e6 / 3;
    s.recording.start_time = 9.95e-6;
    s.recording.sound_speed = 1480;
    s.grid.x = (pentad_beamform_axis){-12.5e-3, 12.5e-3, 251};
    s.grid.z = (pentad_beamform_axis){10e-3, 35e-3, 251};
    return s;
}

/* RF at four samples a cycle, to pixels a pitch wide and half a wavelength deep. */
static scan rf_scan(void)
{
    scan s = plain_scan();
    const double wavelength = s.recording.sound_speed / s.recording.center_frequency;
    s.recording.samples = 2792;
    s.recording.sampling_frequency = 20e6;
    s.grid.x = (pentad_beamform_axis){-61.5 * s.probe.pitch, 61.5 * s.probe.pitch, 124};
    s.grid.z = (pentad_beamform_axis){5 * wavelength, 191.5 * wavelength, 374};
    return s;
}

/* The size of PICMUS's recordings: 75 steered waves, in IQ at one sample a cycle. */
static scan compound_scan(void)
{
    enum { ANGLES = 75 };

    static double angles[ANGLES];
    for (int k = 0; k < ANGLES; k++) angles[k] = (32.0 * k / (ANGLES - 1) - 16) * acos(-1) / 180;

    scan s = plain_scan();
    s.probe.pitch = 0.3e-3;
    s.transmits.count = ANGLES;
    s.transmits.angles = angles;
    s.transmits.clock = PENTAD_BEAMFORM_CLOCK_ORIGIN;
    s.recording.signal = PENTAD_BEAMFORM_SIGNAL_IQ;
    s.recording.samples = 832;
    s.recording.sampling_frequency = s.recording.center_frequency = 5.208e6;
    s.grid.x = (pentad_beamform_axis){-19e-3, 19e-3, 387};
    s.grid.z = (pentad_beamform_axis){5e-3, 50e-3, 609};
    s.options.f_number = 1.75;
    return s;
}

/* A matrix of 32 x 32 elements, to voxels of half its pitch. */
static scan volume_scan(void)
{
    scan s = plain_scan();
    s.probe.kind = PENTAD_BEAMFORM_PROBE_MATRIX;
    s.probe.elements = 1024;
    s.probe.rows = 32;
    s.probe.pitch = 0.3e-3;
    s.recording.signal = PENTAD_BEAMFORM_SIGNAL_IQ;
    s.recording.samples = 256;
    s.recording.sampling_frequency = s.recording.center_frequency = 7.8e6;
    s.grid.x = s.grid.y = (pentad_beamform_axis){-4.725e-3, 4.725e-3, 64};
    s.grid.z = (pentad_beamform_axis){5e-3, 14.45e-3, 64};
    return s;
}

static scan scan_of(int variant, int64_t *frames)
{
    *frames = variant & BEAMFORM_BENCH_ODD ? 1 : 0;
    if (variant & BEAMFORM_BENCH_DISK) {
        *frames += 32;
        return disk_scan();
    }
    if (variant & BEAMFORM_BENCH_VOLUME) {
        *frames += 128;
        return volume_scan();
    }
    *frames += 1;
    return variant & BEAMFORM_BENCH_COMPOUND ? compound_scan() : rf_scan();
}

static bool make_noise(scan *s, int64_t frames)
{
    if (!scan_make_echoes(s, frames)) return false;
    random_fill_normal(&s->echoes, 1);
    return true;
}

static pentad_status form_images(void *user)
{
    const scan *s = user;
    return pentad_beamform_image(s->plan, &s->echoes, &s->images);
}

/* Of all pairs of pixel and element of a flat probe, those within the aperture. */
static double active_share(const scan *s)
{
    const pentad_beamform_grid *grid = &s->grid;
    const int64_t rows = s->probe.rows, across = s->probe.elements / rows;
    const int64_t lines = grid->y.count ? grid->y.count : 1;
    const int64_t pixels = grid->x.count * lines * grid->z.count;
    const double last = (double)(across - 1), pitch = s->probe.pitch;
    double active = 0;
    for (int64_t k = 0; k < pixels; k++) {
        const double x = axis_position(&grid->x, k % grid->x.count) / pitch + last / 2;
        const double y = axis_position(&grid->y, k / grid->x.count % lines) / pitch;
        const double z = axis_position(&grid->z, k / grid->x.count / lines) / pitch;
        const double radius = z / (2 * s->options.f_number);
        for (int64_t row = 0; row < rows; row++) {
            const double aside = y + (double)(rows - 1) / 2 - (double)row;
            if (fabs(aside) > radius) continue;
            const double reach = sqrt(radius * radius - aside * aside);
            active += fmax(fmin(floor(x + reach), last) - fmax(ceil(x - reach), 0) + 1, 0);
        }
    }
    return active / (double)(pixels * s->probe.elements);
}

/* A point is one pixel, element, transmit and frame, whether or not it is in the aperture. */
bool beamform_bench(bench_run *run)
{
    int64_t frames;
    scan s = scan_of(run->variant, &frames);
    if (run->variant & BEAMFORM_BENCH_F16) s.options.precision = PENTAD_FLOAT16;
    if (run->variant & BEAMFORM_BENCH_HANN) s.options.window = PENTAD_BEAMFORM_WINDOW_HANN;
    if (run->variant & BEAMFORM_BENCH_LANCZOS)
        s.options.interpolation = PENTAD_BEAMFORM_INTERPOLATION_LANCZOS;
    if (run->backend == PENTAD_BACKEND_REFERENCE) { /* Or it would take hours. */
        frames = 1;
        if (run->variant & (BEAMFORM_BENCH_COMPOUND | BEAMFORM_BENCH_VOLUME)) s.grid.z.count = 3;
    }
    if (!make_noise(&s, frames) || !scan_plan(run->ctx, &s)) return false;

    const bool is_rounded = s.info.least_float16_frames && frames >= s.info.least_float16_frames;
    const pentad_type precision =
        s.info.precision == PENTAD_FLOAT16 && !is_rounded ? PENTAD_FLOAT32 : s.info.precision;
    const int64_t values = pentad_array_count(&s.images);
    run->work = (double)(values * s.probe.elements * s.transmits.count);
    run->size = cli_format("%" PRId64 " x %" PRId64 " pixels in %s, %.0f%% active", frames,
                           values / frames, pentad_type_name(precision), 100 * active_share(&s));
    return bench_upload(run, &s.echoes, &s.echoes) && bench_upload(run, &s.images, &s.images) &&
           bench_time(run, form_images, &s) && scan_verify(&s, &run->verification);
}

/* Both demodulators and both precisions; the verdict is the first failure, or else the last. */
bool beamform_check(pentad_context *ctx, pentad_verification *verification)
{
    /* The GPU's tensor cores need a fine grid, and leave the 33rd frame to its other kernel. */
    const bool is_gpu = pentad_context_backend(ctx) == PENTAD_BACKEND_CUDA;
    const int64_t fineness = is_gpu ? 10 : 1, frames = is_gpu ? 33 : 9;
    for (int pass = 0; pass < 2; pass++) {
        scan s = plain_scan();
        s.probe.elements = 16;
        s.recording.samples = 160;
        s.recording.sampling_frequency = 20e6;
        s.grid.x = (pentad_beamform_axis){-2e-3, 2e-3, 19 * fineness};
        s.grid.z = (pentad_beamform_axis){1e-3, 5e-3, 13 * fineness};
        s.options.precision = pass == 0 ? PENTAD_FLOAT16 : PENTAD_FLOAT32;
        s.options.demodulation = pass == 0 ? PENTAD_BEAMFORM_DEMODULATION_ANALYTIC
                                           : PENTAD_BEAMFORM_DEMODULATION_BUTTERWORTH;
        if (!make_noise(&s, frames) || !scan_plan(ctx, &s) || !cli_check(form_images(&s), NULL) ||
            !scan_verify(&s, verification))
            return false;
        if (!verification->passed) break;
    }
    return true;
}
