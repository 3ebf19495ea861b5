/* The textbook formulas in SI units and float64. Traces are float32 between the stages. */
#include "beamform/reference.h"

#include "beamform/kernels.h"
#include "core/parallel.h"

static double position(const pentad_beamform_axis *axis, int64_t index)
{
    if (axis->count == 1) return axis->first;
    return axis->first + (axis->last - axis->first) * (double)index / (double)(axis->count - 1);
}

static double transmit_time(const beamform_setup *setup, int64_t transmit, double x, double z)
{
    const double angle = setup->transmits.angles[transmit];
    double path = x * sin(angle) + z * cos(angle);
    if (setup->transmits.clock == PENTAD_BEAMFORM_CLOCK_FIRST_FIRE)
        path += (double)(setup->probe.elements - 1) / 2 * setup->probe.pitch * fabs(sin(angle));
    return path / setup->recording.sound_speed + setup->transmits.time_offsets[transmit];
}

/* The trace that starts at `first`, `at` samples in, brought back up to the carrier at `tau`. */
static double complex echo(const beamform_setup *setup, const float *traces, int64_t first,
                           double at, double tau)
{
    const int64_t k = first + (int64_t)at;
    const double u = at - floor(at);
    if (!beamform_is_complex(setup)) return (1 - u) * traces[k] + u * traces[k + 1];

    const double re = (1 - u) * traces[2 * k] + u * traces[2 * k + 2];
    const double im = (1 - u) * traces[2 * k + 1] + u * traces[2 * k + 3];
    return (re + I * im) * beamform_phasor(setup->recording.center_frequency * tau);
}

beamform_exact_pixel pentad_beamform_reference_pixel(const beamform_setup *setup,
                                                     const float *traces, int64_t pixel)
{
    const pentad_beamform_recording *recording = &setup->recording;
    const int64_t elements = setup->probe.elements;
    const double pitch = setup->probe.pitch, f_number = setup->options.f_number;
    const double x = position(&setup->grid.x, pixel % setup->grid.x.count);
    const double z = position(&setup->grid.z, pixel / setup->grid.x.count);
    const double reach =
        f_number > 0 ? z / (2 * f_number) + BEAMFORM_APERTURE_SLACK * pitch : INFINITY;
    const double last = (double)(recording->samples - 1);

    beamform_exact_pixel result = {0};
    for (int64_t t = 0; t < setup->transmits.count; t++) {
        const double outward = transmit_time(setup, t, x, z);
        for (int64_t e = 0; e < elements; e++) {
            const double dx = fabs(x - ((double)e - (double)(elements - 1) / 2) * pitch);
            result.is_on_an_edge |= fabs(dx - reach) < 1e-10 * pitch;
            if (dx > reach) continue;

            const double distance = sqrt(dx * dx + z * z);
            const double tau = outward + distance / recording->sound_speed;
            const double at = (tau - recording->start_time) * recording->sampling_frequency;

            /* The kernels hold at most this much of a delay, in samples, in float32. */
            const double lag =
                (distance - z) * recording->sampling_frequency / recording->sound_speed;
            const double in_float32 = 1 + fmin(lag, 2 * BEAMFORM_LONGEST_SHORT_LAG);
            result.is_on_an_edge |= fmin(fabs(at), fabs(at - last)) < 2e-6 * in_float32;
            if (at >= 0 && at < last)
                result.value +=
                    echo(setup, traces, (t * elements + e) * recording->samples, at, tau);
        }
    }
    return result;
}

typedef struct summing {
    const pentad_beamform *plan;
    const float *traces;
    float *images;
} summing;

static void sum_pixels(void *user, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const summing *job = user;
    const int64_t pixels = beamform_frame_pixels(&job->plan->geometry);
    const int64_t parts = beamform_is_complex(&job->plan->setup) ? 2 : 1;
    for (int64_t k = begin; k < end; k++) {
        const float *frame =
            job->traces + k / pixels * beamform_frame_samples(&job->plan->geometry) * parts;
        const double complex value =
            pentad_beamform_reference_pixel(&job->plan->setup, frame, k % pixels).value;
        job->images[k * parts] = (float)creal(value);
        if (parts == 2) job->images[k * parts + 1] = (float)cimag(value);
    }
}

static pentad_status sum(pentad_call *call, const pentad_beamform *plan, const float *traces,
                         int frames, float *images)
{
    summing job = {.plan = plan, .traces = traces};
    job.images = images;
    return pentad_parallel_for_watched(call->ctx, frames * beamform_frame_pixels(&plan->geometry),
                                       64, sum_pixels, &job);
}

const pentad_beamform_kernels pentad_beamform_kernels_reference = {
    .butterworth = pentad_beamform_butterworth_reference,
    .analytic = pentad_beamform_analytic_reference,
    .sum = sum};
