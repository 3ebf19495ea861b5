/* The shape of each focused beam, from the elements that form it and the beams beside it. */
#include "beamform/setup.h"

/* A beam's half-width at its focus, in units of the distance to its first null. */
#define LEAST_WAIST 1.5
#define MOST_WAIST 4.0 /* To bridge the gaps of a sparse scan. */

/* The running mean and variance of points, across the depth. */
typedef struct scatter {
    beamform_point mean;
    double count, squares;
} scatter;

static void add_point(scatter *s, beamform_point point)
{
    point.z = 0;
    const beamform_point step = beamform_between(s->mean, point);
    s->mean = beamform_moved(s->mean, 1 / ++s->count, step);
    s->squares += beamform_dot(step, beamform_between(s->mean, point));
}

/*
 * The axis is the mean of the rays, and the spread that of an even aperture of their variance.
 * Gives the middle of the aperture.
 */
static beamform_point aim_beam(const beamform_setup *setup, int64_t transmit, beamform_wave *wave)
{
    beamform_point rays = {0}, middle = {0};
    beamform_box aperture = beamform_empty_box();
    double total = 0;
    for (int64_t e = 0; e < setup->probe.elements; e++) {
        const beamform_point element = setup->elements[e].position;
        const double strength = fabs(pentad_beamform_firing_strength(setup, transmit, e));
        if (strength == 0) continue;
        total += strength;
        rays =
            beamform_moved(rays, strength, beamform_unit(beamform_between(element, wave->source)));
        middle = beamform_moved(middle, strength / total, beamform_between(middle, element));
        beamform_enclose(&aperture, element);
    }
    const beamform_point size = beamform_between(aperture.low, aperture.high);
    wave->direction = beamform_unit(rays);
    wave->is_round = fmin(size.x, size.y) > fmax(size.x, size.y) / 4;

    const double variance = 2 * fmax(1 - beamform_dot(rays, wave->direction) / total, 0);
    const double half_angle = sqrt((wave->is_round ? 2 : 3) * variance);
    wave->spread = tan(fmin(fmax(half_angle, 0.01), 1.2));
    return middle;
}

/* To the nearest other focus among the transmits round this one; or 0. */
static double gap_at_focus(const beamform_setup *setup, int64_t transmit)
{
    enum { NEIGHBOURS = 256 };

    const double same = 0.05 * beamform_wavelength(&setup->recording);
    const int64_t end = pentad_min(transmit + NEIGHBOURS + 1, setup->transmits.count);
    double least = INFINITY;
    for (int64_t t = pentad_max(transmit - NEIGHBOURS, 0); t < end; t++) {
        const double apart =
            beamform_distance(setup->waves[t].source, setup->waves[transmit].source);
        if (setup->waves[t].front == FRONT_FOCUSED && apart > same && apart < least) least = apart;
    }
    return isfinite(least) ? least : 0;
}

void pentad_beamform_shape_beams(const beamform_setup *setup, beamform_wave *waves)
{
    const double wavelength = beamform_wavelength(&setup->recording);
    scatter apertures = {0}, foci = {0};
    for (int64_t t = 0; t < setup->transmits.count; t++) {
        beamform_wave *wave = &waves[t];
        if (wave->front != FRONT_FOCUSED) continue;
        const beamform_point middle = aim_beam(setup, t, wave);
        add_point(&apertures, middle);
        add_point(&foci, wave->source);

        const double null = wavelength / (2 * wave->spread);
        const double gap = gap_at_focus(setup, t);
        wave->waist = fmin(fmax(LEAST_WAIST * null, gap), MOST_WAIST * null);
        if (gap == 0 || gap > 2 * MOST_WAIST * null) {
            /* With no neighbour to make up for it, a slope would draw points to the axis. */
            wave->core = 2 * null;
            wave->waist = null;
        }
        wave->depth_of_focus = wavelength / (BEAMFORM_PI * wave->spread * wave->spread);
        wave->fanning = 1 / fmax(beamform_distance(middle, wave->source), wavelength);
    }

    /* That fanning is a phased scan's. The more the aperture walks with the focus, the less. */
    const bool is_a_scan = foci.squares > pow(0.05 * wavelength, 2) * foci.count;
    const double walk = is_a_scan ? fmin(sqrt(apertures.squares / foci.squares), 1) : 1;
    for (int64_t t = 0; t < setup->transmits.count; t++) waves[t].fanning *= 1 - walk;
}
