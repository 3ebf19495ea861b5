/*
 * Finds the plane, diverging or focused wave that firing delays make, by least squares.
 *
 * A front that passes the aperture's middle in direction u, with curvature k, has gone a further
 *
 *     (|u + k d| - 1) / k = (2 u.d + k |d|^2) / (|u + k d| + 1)
 *
 * when it reaches the element at d from there. That is smooth from a focus (k < 0) through a plane
 * to a source behind the probe (k > 0), so one search finds all three.
 */
#include "beamform/setup.h"

/* How far the delays may stray, in periods RMS. A clock of four ticks a period leaves 0.072. */
#define FIT_TOLERANCE 0.1

/* The path at the middle, the parts of u across the aperture, and k. */
enum { PATH, ACROSS, ASIDE, CURVATURE, UNKNOWNS };

/* Lengths are in units of `size`, so that the unknowns are alike in scale. */
typedef struct aperture {
    const beamform_setup *setup;
    int64_t transmit;
    beamform_point middle, ahead, across, aside;
    double size, mean_delay;
    int64_t count;
} aperture;

typedef struct fit {
    double unknowns[UNKNOWNS];
    double squares, worst;                    /* Of the residuals. */
    double equations[UNKNOWNS][UNKNOWNS + 1]; /* The normal equations for the next step. */
} fit;

static bool fires(const aperture *a, int64_t element)
{
    return pentad_beamform_firing_strength(a->setup, a->transmit, element) != 0;
}

static double delay_of(const aperture *a, int64_t element)
{
    return a->setup->transmits.delays[a->transmit * a->setup->probe.elements + element];
}

static beamform_point cross(beamform_point a, beamform_point b)
{
    return (beamform_point){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

static aperture aperture_of(const beamform_setup *setup, int64_t transmit)
{
    aperture a = {.setup = setup, .transmit = transmit};
    beamform_box box = beamform_empty_box();
    for (int64_t e = 0; e < setup->probe.elements; e++) {
        if (!fires(&a, e)) continue;
        const double share = 1 / (double)++a.count;
        const beamform_element *element = &setup->elements[e];
        a.middle = beamform_moved(a.middle, share, beamform_between(a.middle, element->position));
        a.mean_delay += share * (delay_of(&a, e) - a.mean_delay);
        a.ahead = beamform_moved(a.ahead, 1, element->normal);
        beamform_enclose(&box, element->position);
    }
    a.size = beamform_distance(box.low, box.high) / 2;
    a.ahead = beamform_unit(a.ahead);
    const beamform_point other = {fabs(a.ahead.y) > 0.9, fabs(a.ahead.y) <= 0.9, 0};
    a.across = beamform_unit(cross(other, a.ahead));
    a.aside = cross(a.ahead, a.across);
    return a;
}

/* NaN if the unknowns are past a right angle. */
static beamform_point direction_of(const aperture *a, const double *unknowns)
{
    const double ahead = sqrt(1 - pow(unknowns[ACROSS], 2) - pow(unknowns[ASIDE], 2));
    beamform_point u = beamform_moved((beamform_point){0}, ahead, a->ahead);
    u = beamform_moved(u, unknowns[ACROSS], a->across);
    return beamform_moved(u, unknowns[ASIDE], a->aside);
}

static fit measure(const aperture *a, const double *unknowns)
{
    fit result = {.unknowns = {unknowns[0], unknowns[1], unknowns[2], unknowns[3]}};
    const beamform_point u = direction_of(a, unknowns), zero = {0};
    const double k = unknowns[CURVATURE], ahead = beamform_dot(u, a->ahead);
    for (int64_t e = 0; e < a->setup->probe.elements; e++) {
        if (!fires(a, e)) continue;
        const beamform_point d = beamform_moved(
            zero, 1 / a->size, beamform_between(a->middle, a->setup->elements[e].position));
        const double square = beamform_dot(d, d), rise = beamform_dot(d, a->ahead) / ahead;
        const double root = beamform_distance(zero, beamform_moved(u, k, d));
        const double path = (2 * beamform_dot(u, d) + k * square) / (root + 1);
        const double fired = (delay_of(a, e) - a->mean_delay) * a->setup->recording.sound_speed;
        const double residual = fired / a->size - unknowns[PATH] - path;
        const double row[] = {1, (beamform_dot(d, a->across) - unknowns[ACROSS] * rise) / root,
                              (beamform_dot(d, a->aside) - unknowns[ASIDE] * rise) / root,
                              (square - path * path) / (2 * root), residual};
        for (int i = 0; i < UNKNOWNS; i++)
            for (int j = 0; j <= UNKNOWNS; j++) result.equations[i][j] += row[i] * row[j];
        result.squares += residual * residual;
        result.worst = fmax(result.worst, fabs(residual));
    }
    return result;
}

/* Moves the first `count` unknowns. Damping also holds still any that the delays do not show. */
static fit step_from(const aperture *a, fit from, int count, double damping)
{
    for (int i = 0; i < count; i++) from.equations[i][i] += damping * (double)a->count;
    for (int pivot = 0; pivot < count; pivot++)
        for (int i = 0; i < count; i++) {
            const double factor = from.equations[i][pivot] / from.equations[pivot][pivot];
            for (int j = 0; j <= UNKNOWNS && i != pivot; j++)
                from.equations[i][j] -= factor * from.equations[pivot][j];
        }
    for (int i = 0; i < count; i++)
        from.unknowns[i] += from.equations[i][UNKNOWNS] / from.equations[i][i];
    return measure(a, from.unknowns);
}

/* By Levenberg and Marquardt's method. */
static fit refine(const aperture *a, fit best, int count)
{
    enum { MOST_STEPS = 200 };

    double damping = 1e-6;
    for (int k = 0; k < MOST_STEPS && damping < 1e3 && best.worst > 1e-13; k++) {
        const fit next = step_from(a, best, count, damping);
        const bool has_settled = fabs(next.squares - best.squares) < 1e-9 * best.squares;
        damping = next.squares < best.squares ? fmax(damping / 4, 1e-9) : damping * 16;
        if (next.squares < best.squares) best = next;
        if (has_settled) break;
    }
    return best;
}

static beamform_wave wave_of(const aperture *a, const fit *found)
{
    const double k = found->unknowns[CURVATURE];
    beamform_wave wave = {.front = FRONT_PLANE, .direction = direction_of(a, found->unknowns)};
    double to_middle = beamform_dot(a->middle, wave.direction);
    if (k != 0) {
        to_middle = a->size / k;
        wave.front = k > 0 ? FRONT_DIVERGING : FRONT_FOCUSED;
        wave.source = beamform_moved(a->middle, -to_middle, wave.direction);
    }
    wave.time = a->mean_delay +
                (found->unknowns[PATH] * a->size - to_middle) / a->setup->recording.sound_speed;
    return wave;
}

beamform_wave pentad_beamform_fit_wave(const beamform_setup *setup, int64_t transmit)
{
    const aperture a = aperture_of(setup, transmit);
    const beamform_wave table = {.front = FRONT_TABLE};
    if (a.count == 1)
        return (beamform_wave){.front = FRONT_DIVERGING,
                               .time = a.mean_delay,
                               .source = a.middle,
                               .direction = a.ahead};
    if (a.count == 2 || a.size == 0) return table; /* Any two delays lie on a plane. */

    const fit plane = refine(&a, measure(&a, (double[UNKNOWNS]){0}), CURVATURE);
    const fit sphere = refine(&a, plane, UNKNOWNS);
    const double period = beamform_wavelength(&setup->recording) / a.size;

    /* A curve that rounding could explain is none, and nor is one too slight to form a focus. */
    const bool is_curved = sphere.unknowns[CURVATURE] > 0 && plane.squares > 2 * sphere.squares &&
                           plane.worst > 1e-3 * period;
    if (plane.worst <= FIT_TOLERANCE * period && !is_curved) return wave_of(&a, &plane);
    if (!(sqrt(sphere.squares / (double)a.count) <= FIT_TOLERANCE * period)) return table;
    return wave_of(&a, plane.squares > 1.5 * sphere.squares ? &sphere : &plane);
}
