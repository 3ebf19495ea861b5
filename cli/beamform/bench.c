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

/* Of all pairs of pixel and element, those within the aperture. */
static double active_share(const scan *s)
{
    const pentad_beamform_axis *x = &s->grid.x, *z = &s->grid.z;
    const double last = (double)(s->probe.elements - 1), pitch = s->probe.pitch;
    double active = 0;
    for (int64_t row = 0; row < z->count; row++)
        for (int64_t column = 0; column < x->count; column++) {
            const double centre = axis_position(x, column) / pitch + last / 2;
            const double reach = axis_position(z, row) / pitch / (2 * s->options.f_number);
            active += fmin(floor(centre + reach), last) - fmax(ceil(centre - reach), 0) + 1;
        }
    return active / (double)(x->count * z->count * s->probe.elements);
}

/* A point is one pixel, element and frame, whether or not the element is in the aperture. */
bool beamform_bench(bench_run *run)
{
    const bool is_disk = run->variant != BEAMFORM_RF_F32;
    const int64_t frames = is_disk && run->backend != PENTAD_BACKEND_REFERENCE ? 32 : 1;
    scan s = is_disk ? disk_scan() : rf_scan();
    if (run->variant == BEAMFORM_DISK_F16) s.options.precision = PENTAD_FLOAT16;
    if (!make_noise(&s, frames) || !scan_plan(run->ctx, &s)) return false;

    run->work = (double)(pentad_array_count(&s.images) * s.probe.elements);
    run->size = cli_format("%" PRId64 " x %" PRId64 " x %" PRId64 " pixels in %s, %.0f%% active",
                           frames, s.grid.z.count, s.grid.x.count,
                           pentad_type_name(s.info.precision), 100 * active_share(&s));
    return bench_upload(run, &s.echoes, &s.echoes) && bench_upload(run, &s.images, &s.images) &&
           bench_time(run, form_images, &s) && scan_verify(&s, &run->verification);
}

/* Both demodulators and both precisions; the verdict is the first failure, or else the last. */
bool beamform_check(pentad_context *ctx, pentad_verification *verification)
{
    for (int pass = 0; pass < 2; pass++) {
        scan s = plain_scan();
        s.probe.elements = 16;
        s.recording.samples = 160;
        s.recording.sampling_frequency = 20e6;
        s.grid.x = (pentad_beamform_axis){-2e-3, 2e-3, 19};
        s.grid.z = (pentad_beamform_axis){1e-3, 5e-3, 13};
        s.options.precision = pass == 0 ? PENTAD_FLOAT16 : PENTAD_FLOAT32;
        s.options.demodulation = pass == 0 ? PENTAD_BEAMFORM_DEMODULATION_ANALYTIC
                                           : PENTAD_BEAMFORM_DEMODULATION_BUTTERWORTH;
        if (!make_noise(&s, 9) || !scan_plan(ctx, &s) || !cli_check(form_images(&s), NULL) ||
            !scan_verify(&s, verification))
            return false;
        if (!verification->passed) break;
    }
    return true;
}
