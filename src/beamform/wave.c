/* Brings every kind of transmit, on either clock, to one form. */
#include <inttypes.h>
#include <string.h>

#include "beamform/checks.h"
#include "core/call.h"
#include "core/parallel.h"

/* ---- Firing ---- */

static double time_offset(const pentad_beamform_transmits *transmits, int64_t transmit)
{
    return transmits->time_offsets ? transmits->time_offsets[transmit] : 0;
}

double pentad_beamform_firing_strength(const beamform_setup *setup, int64_t transmit,
                                       int64_t element)
{
    const pentad_beamform_transmits *transmits = &setup->transmits;
    const pentad_beamform_wave_kind kind = beamform_wave_kind(transmits, transmit);
    const int64_t entry = transmit * setup->probe.elements + element;
    if (kind == PENTAD_BEAMFORM_WAVE_ELEMENT &&
        element != beamform_lone_element(transmits, transmit))
        return 0;
    if (kind == PENTAD_BEAMFORM_WAVE_DELAYS && isnan(transmits->delays[entry])) return 0;
    return transmits->apodization ? transmits->apodization[entry] : 1;
}

/* How far past its source an ideal wave is when it is at `point`, near the probe. */
static double launch_path(const beamform_wave *wave, beamform_point point)
{
    if (wave->front == FRONT_PLANE) return beamform_dot(point, wave->direction);
    const double distance = beamform_distance(wave->source, point);
    return wave->front == FRONT_FOCUSED ? -distance : distance;
}

beamform_firing pentad_beamform_firing(const beamform_setup *setup, int64_t transmit,
                                       int64_t element)
{
    const pentad_beamform_transmits *transmits = &setup->transmits;
    const beamform_wave *wave = &setup->waves[transmit];
    beamform_firing firing = {0, pentad_beamform_firing_strength(setup, transmit, element)};
    if (firing.strength == 0) return firing;
    if (beamform_wave_kind(transmits, transmit) == PENTAD_BEAMFORM_WAVE_DELAYS)
        firing.time = transmits->delays[transmit * setup->probe.elements + element] +
                      time_offset(transmits, transmit);
    else
        firing.time = wave->time + launch_path(wave, setup->elements[element].position) /
                                       setup->recording.sound_speed;
    return firing;
}

/* ---- Waves that the caller names ---- */

static beamform_wave named_wave(const beamform_setup *setup, int64_t transmit)
{
    const pentad_beamform_transmits *transmits = &setup->transmits;
    const pentad_beamform_wave_kind kind = beamform_wave_kind(transmits, transmit);
    beamform_wave wave = {.front = FRONT_DIVERGING, .direction = {0, 0, 1}};
    if (kind == PENTAD_BEAMFORM_WAVE_PLANE) {
        const double angle = transmits->angles ? transmits->angles[transmit] : 0;
        const double elevation = transmits->elevations ? transmits->elevations[transmit] : 0;
        wave.front = FRONT_PLANE;
        wave.direction = (beamform_point){sin(angle) * cos(elevation), sin(elevation),
                                          cos(angle) * cos(elevation)};
    } else if (kind == PENTAD_BEAMFORM_WAVE_ELEMENT) {
        wave.source = setup->elements[beamform_lone_element(transmits, transmit)].position;
    } else {
        wave.source = beamform_point_at(transmits->sources, transmit);
        if (kind == PENTAD_BEAMFORM_WAVE_FOCUSED) wave.front = FRONT_FOCUSED;
    }
    return wave;
}

/* How far past its source the wave is at time zero. */
static double path_at_zero(const beamform_setup *setup, int64_t transmit, const beamform_wave *wave)
{
    if (setup->transmits.clock == PENTAD_BEAMFORM_CLOCK_ORIGIN)
        return launch_path(wave, (beamform_point){0});
    double least = INFINITY;
    for (int64_t e = 0; e < setup->probe.elements; e++)
        if (pentad_beamform_firing_strength(setup, transmit, e) != 0)
            least = fmin(least, launch_path(wave, setup->elements[e].position));
    return least;
}

/* A source on the wrong side is most often a slip of sign, and would make a wrong image. */
static pentad_status check_source(const beamform_setup *setup, int64_t transmit,
                                  const beamform_wave *wave)
{
    const bool is_focused = wave->front == FRONT_FOCUSED;
    const double wavelength = beamform_wavelength(&setup->recording), face = 1e-3 * wavelength;
    const double distance = beamform_distance(setup->centre, wave->source);
    if (distance > 1e8 * wavelength) /* Its times would drown in rounding. */
        return REFUSE("source %" PRId64 " is %g m from the probe; use one within %.3g m, or a "
                      "plane wave",
                      transmit, distance, 1e8 * wavelength);
    for (int64_t e = 0; e < setup->probe.elements; e++) {
        const beamform_element *element = &setup->elements[e];
        const double ahead =
            beamform_dot(beamform_between(element->position, wave->source), element->normal);
        if ((ahead > face) == is_focused &&
            pentad_beamform_firing_strength(setup, transmit, e) != 0)
            return PENTAD_OK;
    }
    return REFUSE("source %" PRId64 ", at (%.5g, %.5g, %.5g) mm, is %s", transmit,
                  1e3 * wave->source.x, 1e3 * wave->source.y, 1e3 * wave->source.z,
                  is_focused ? "not in front of the probe, as a focus is; is the wave diverging?"
                             : "in front of the probe, and a diverging wave's is behind it; is "
                               "the wave focused?");
}

static pentad_status check_fires(const beamform_setup *setup, int64_t transmit)
{
    for (int64_t e = 0; e < setup->probe.elements; e++)
        if (pentad_beamform_firing_strength(setup, transmit, e) != 0) return PENTAD_OK;
    return REFUSE("no element fires in transmit %" PRId64 "; check its apodization and delays, or "
                  "leave it out",
                  transmit);
}

static pentad_status shape_wave(const beamform_setup *setup, int64_t transmit, beamform_wave *wave)
{
    const pentad_beamform_wave_kind kind = beamform_wave_kind(&setup->transmits, transmit);

    /* A plane wave with no direction is everywhere at once. */
    *wave = (beamform_wave){.front = setup->transmits.times ? FRONT_TABLE : FRONT_PLANE};
    if (kind == PENTAD_BEAMFORM_WAVE_TABLE) return PENTAD_OK;

    PENTAD_TRY(check_fires(setup, transmit));
    if (kind == PENTAD_BEAMFORM_WAVE_DELAYS) {
        *wave = pentad_beamform_fit_wave(setup, transmit);
        return PENTAD_OK;
    }
    *wave = named_wave(setup, transmit);
    wave->time = -path_at_zero(setup, transmit, wave) / setup->recording.sound_speed;
    const bool has_source =
        kind == PENTAD_BEAMFORM_WAVE_DIVERGING || kind == PENTAD_BEAMFORM_WAVE_FOCUSED;
    return has_source ? check_source(setup, transmit, wave) : PENTAD_OK;
}

pentad_status pentad_beamform_shape_waves(const beamform_setup *setup, beamform_wave *waves)
{
    for (int64_t t = 0; t < setup->transmits.count; t++) {
        PENTAD_TRY(shape_wave(setup, t, &waves[t]));
        waves[t].time += time_offset(&setup->transmits, t);
    }
    pentad_beamform_shape_beams(setup, waves);
    return PENTAD_OK;
}

/* ---- Tables ---- */

double pentad_beamform_first_arrival(const beamform_setup *setup, int64_t transmit,
                                     beamform_point point)
{
    const double *delays = setup->transmits.delays + transmit * setup->probe.elements;
    double first = INFINITY;
    for (int64_t e = 0; e < setup->probe.elements; e++)
        if (pentad_beamform_firing_strength(setup, transmit, e) != 0)
            first = fmin(first, delays[e] + beamform_distance(setup->elements[e].position, point) /
                                                setup->recording.sound_speed);
    return first;
}

typedef struct wavelet {
    beamform_point source;
    double delay;
} wavelet;

typedef struct tabulating {
    const beamform_setup *setup;
    const wavelet *wavelets;
    int64_t count;
    double *times;
} tabulating;

static void find_first_arrivals(void *user, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const tabulating *job = user;
    const double slowness = 1 / job->setup->recording.sound_speed;
    for (int64_t pixel = begin; pixel < end; pixel++) {
        const beamform_point point = pentad_beamform_part_position(job->setup, pixel);
        double first = INFINITY;
        for (const wavelet *from = job->wavelets; from < job->wavelets + job->count; from++) {
            const double time = from->delay + beamform_distance(from->source, point) * slowness;
            if (time < first) first = time;
        }
        job->times[pixel] = first;
    }
}

static int64_t list_wavelets(const beamform_setup *setup, int64_t transmit, wavelet *wavelets)
{
    const double *delays = setup->transmits.delays + transmit * setup->probe.elements;
    int64_t count = 0;
    for (int64_t e = 0; e < setup->probe.elements; e++)
        if (pentad_beamform_firing_strength(setup, transmit, e) != 0)
            wavelets[count++] = (wavelet){setup->elements[e].position, delays[e]};
    return count;
}

pentad_status pentad_beamform_tabulate_waves(pentad_context *ctx, const beamform_setup *setup,
                                             double *times)
{
    const int64_t pixels = beamform_part_pixels(setup);
    pentad_call call;
    pentad_call_begin_in(&call, ctx, PENTAD_HOST);
    wavelet *wavelets = pentad_call_scratch(&call, setup->probe.elements, sizeof *wavelets);
    for (int64_t t = 0; t < setup->transmits.count && call.status == PENTAD_OK; t++) {
        if (setup->waves[t].front != FRONT_TABLE) continue;
        double *row = times + t * pixels;
        if (beamform_wave_kind(&setup->transmits, t) == PENTAD_BEAMFORM_WAVE_TABLE) {
            beamform_copy_part(setup, setup->transmits.times, t, row);
        } else {
            tabulating job = {setup, wavelets, list_wavelets(setup, t, wavelets), row};
            pentad_parallel_for(ctx, pixels, 1024, find_first_arrivals, &job);
        }
    }
    return pentad_call_end(&call);
}
