/* The textbook formulas in SI units and float64. Traces are float32 between the stages. */
#include "beamform/reference.h"

#include "beamform/kernels.h"
#include "core/parallel.h"

/* ---- Reading a trace ---- */

static double sinc(double v)
{
    return v == 0 ? 1 : sin(BEAMFORM_PI * v) / (BEAMFORM_PI * v);
}

/* The weight of a sample that lies `v` >= 0 away, within the interpolator's reach. */
static double tap_weight(pentad_beamform_interpolation interpolation, double v)
{
    if (interpolation == PENTAD_BEAMFORM_INTERPOLATION_LANCZOS) return sinc(v) * sinc(v / 3);
    if (interpolation == PENTAD_BEAMFORM_INTERPOLATION_LINEAR) return 1 - v;
    return v <= 1 ? (1.5 * v - 2.5) * v * v + 1 : ((-0.5 * v + 2.5) * v - 4) * v + 2;
}

static double complex sample(const beamform_setup *setup, const float *trace, int64_t k)
{
    if (k < 0 || k >= setup->trace_samples) return 0;
    return beamform_is_complex(setup) ? trace[2 * k] + I * (double)trace[2 * k + 1] : trace[k];
}

static double complex interpolate(const beamform_setup *setup, const float *trace, double at)
{
    static const int reaches[] = {[PENTAD_BEAMFORM_INTERPOLATION_LINEAR] = 1,
                                  [PENTAD_BEAMFORM_INTERPOLATION_CUBIC] = 2,
                                  [PENTAD_BEAMFORM_INTERPOLATION_LANCZOS] = 3};
    const pentad_beamform_interpolation interpolation = setup->options.interpolation;
    if (interpolation == PENTAD_BEAMFORM_INTERPOLATION_NEAREST)
        return sample(setup, trace, (int64_t)floor(at + 0.5));

    const int64_t before = (int64_t)floor(at), reach = reaches[interpolation];
    double complex value = 0;
    for (int64_t k = before + 1 - reach; k <= before + reach; k++)
        value += tap_weight(interpolation, fabs(at - (double)k)) * sample(setup, trace, k);
    return value;
}

/* ---- One term ---- */

typedef struct reception {
    double distance;
    double weight; /* As if the pixel were within the aperture. */
    double margin; /* How far within it is, in samples. */
} reception;

static double samples_per_metre(const beamform_setup *setup)
{
    return setup->trace_frequency / setup->recording.sound_speed;
}

static reception receive(const beamform_setup *setup, const beamform_element *element,
                         beamform_point point, const double edge[2])
{
    const beamform_point step = beamform_between(element->position, point);
    reception heard = {sqrt(beamform_dot(step, step)), 1, INFINITY};
    if (!isfinite(setup->half_angle)) return heard;

    const double along = beamform_dot(step, element->normal);
    const double aside =
        beamform_distance(beamform_moved(element->position, along, element->normal), point);
    heard.margin =
        (along * edge[1] - aside * edge[0]) * samples_per_metre(setup) + BEAMFORM_APERTURE_SLACK;
    const bool is_on_it = heard.distance * samples_per_metre(setup) < BEAMFORM_APERTURE_SLACK;
    if (beamform_weighs_elements(setup) && heard.margin > -BEAMFORM_APERTURE_SLACK)
        heard.weight = pentad_beamform_receive_weight(setup, is_on_it ? 0 : atan2(aside, along));
    return heard;
}

/* How far, in samples, the kernels' float32 may misplace an element's echo. */
static double doubt_of(const beamform_setup *setup, const beamform_element *element)
{
    const double longest_lag =
        beamform_distance(setup->centre, element->position) * samples_per_metre(setup);
    return 6e-7 * (2 + fmin(longest_lag, BEAMFORM_LONGEST_SHORT_LAG));
}

static void add_term(const beamform_setup *setup, const float *trace, double tau, reception heard,
                     double doubt, beamform_exact_pixel *pixel)
{
    const double margin_doubt = BEAMFORM_APERTURE_SLACK / 10;
    const double at = (tau - setup->recording.start_time) * setup->trace_frequency;
    const double last = (double)(setup->trace_samples - 1);
    if (at < -doubt || at > last + doubt || heard.margin < -margin_doubt) return;

    double complex term = heard.weight * interpolate(setup, trace, at);
    if (beamform_is_complex(setup))
        term *= beamform_phasor(setup->recording.center_frequency * tau);
    if (at >= 0 && at < last && heard.margin >= 0) pixel->value += term;

    if (at < doubt || at > last - doubt || heard.margin < margin_doubt) {
        pixel->is_on_an_edge = true;
        pixel->leeway += cabs(term);
    }
    if (setup->options.interpolation == PENTAD_BEAMFORM_INTERPOLATION_NEAREST &&
        fabs(at - floor(at) - 0.5) < doubt) {
        pixel->is_on_an_edge = true;
        pixel->leeway += cabs(heard.weight * (interpolate(setup, trace, ceil(at)) -
                                              interpolate(setup, trace, floor(at))));
    }
}

/* ---- Pixels ---- */

beamform_exact_pixel pentad_beamform_reference_pixel(const beamform_setup *setup,
                                                     const float *traces, int64_t transmit,
                                                     int64_t pixel)
{
    const beamform_point point = pentad_beamform_part_position(setup, pixel);
    const int64_t entry = transmit * beamform_part_pixels(setup) + pixel;
    const beamform_wave *wave = &setup->waves[transmit];
    const double speed = setup->recording.sound_speed;

    const beamform_path path = wave->front == FRONT_TABLE
                                   ? (beamform_path){setup->times[entry] * speed, 1}
                                   : beamform_path_to(wave, point);
    const double weight = setup->weights ? setup->weights[entry] : path.weight;
    const double outward =
        wave->time + path.length / speed + setup->probe.lens_delay + setup->transmits.pulse_delay;

    const double edge[] = {cos(setup->half_angle), sin(setup->half_angle)};
    const int64_t trace_floats = setup->trace_samples * (beamform_is_complex(setup) ? 2 : 1);
    beamform_exact_pixel result = {0};
    for (int64_t e = 0; e < setup->probe.elements && weight != 0; e++) {
        const beamform_element *element = &setup->elements[e];
        reception heard = receive(setup, element, point, edge);
        heard.weight *= weight;
        add_term(setup, traces + (transmit * setup->probe.elements + e) * trace_floats,
                 outward + heard.distance / speed, heard, doubt_of(setup, element), &result);
    }
    return result;
}

typedef struct summing {
    const pentad_beamform *plan;
    const beamform_batch *batch;
} summing;

static void sum_pixels(void *user, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const pentad_beamform *plan = ((const summing *)user)->plan;
    const beamform_batch *batch = ((const summing *)user)->batch;
    const int64_t pixels = beamform_frame_pixels(&plan->geometry);
    const int64_t parts = beamform_is_complex(&plan->setup) ? 2 : 1;
    for (int64_t k = begin; k < end; k++) {
        const float *frame =
            batch->traces + k / pixels * beamform_frame_samples(&plan->geometry) * parts;
        double complex value = 0;
        for (int t = batch->first_transmit; t < batch->end_transmit; t++)
            value += pentad_beamform_reference_pixel(&plan->setup, frame, t, k % pixels).value;
        batch->images[k * parts] = (float)creal(value);
        if (parts == 2) batch->images[k * parts + 1] = (float)cimag(value);
    }
}

pentad_status pentad_beamform_sum_reference(pentad_call *call, const pentad_beamform *plan,
                                            const beamform_batch *batch)
{
    summing job = {plan, batch};
    return pentad_parallel_for_watched(
        call->ctx, batch->frames * beamform_frame_pixels(&plan->geometry), 64, sum_pixels, &job);
}

const pentad_beamform_kernels pentad_beamform_kernels_reference = {
    .sum = pentad_beamform_sum_reference};
