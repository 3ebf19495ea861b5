/* When a transmitted wave reaches a point, and how much its echo from there weighs. SI units. */
#ifndef PENTAD_BEAMFORM_WAVE_H
#define PENTAD_BEAMFORM_WAVE_H

#include <math.h>

#include "core/base.h"

#define BEAMFORM_PI 3.14159265358979323846

typedef struct beamform_point {
    double x, y, z;
} beamform_point;

PENTAD_INLINE beamform_point beamform_between(beamform_point from, beamform_point to)
{
    const beamform_point step = {to.x - from.x, to.y - from.y, to.z - from.z};
    return step;
}

PENTAD_INLINE double beamform_dot(beamform_point a, beamform_point b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

PENTAD_INLINE double beamform_distance(beamform_point from, beamform_point to)
{
    const beamform_point step = beamform_between(from, to);
    return sqrt(beamform_dot(step, step));
}

/* from + scale step */
PENTAD_INLINE beamform_point beamform_moved(beamform_point from, double scale, beamform_point step)
{
    const beamform_point to = {from.x + scale * step.x, from.y + scale * step.y,
                               from.z + scale * step.z};
    return to;
}

/* A step of no length gives +z. */
PENTAD_INLINE beamform_point beamform_unit(beamform_point step)
{
    const double length = hypot(hypot(step.x, step.y), step.z);
    const beamform_point ahead = {0, 0, 1};
    if (length == 0) return ahead;
    const beamform_point unit = {step.x / length, step.y / length, step.z / length};
    return unit;
}

/* Of an array of (count, 3). */
PENTAD_INLINE beamform_point beamform_point_at(const double *values, int64_t index)
{
    const beamform_point point = {values[3 * index], values[3 * index + 1], values[3 * index + 2]};
    return point;
}

typedef enum beamform_front {
    FRONT_PLANE,
    FRONT_DIVERGING,
    FRONT_FOCUSED,
    FRONT_TABLE
} beamform_front;

typedef struct beamform_wave {
    beamform_front front;
    double time; /* When it passes `source` (the origin, for a plane wave), on the recording's
                    clock; for a table, what is added to it. No lens or pulse delay. */
    beamform_point source;
    beamform_point direction; /* Of a plane wave, or of a focused beam's axis. */

    /* Of a focused beam. */
    double spread;         /* The tangent of its half-angle. */
    double waist;          /* Its half-width at the focus. */
    double core;           /* A half-width of even weight, added where no other beam is near. */
    double depth_of_focus; /* Rayleigh's range. */
    double fanning; /* How fast the scan's beams part, as a share of their gap at the foci. */
    bool is_round;  /* It narrows in y as well as in x. */
} beamform_wave;

typedef struct beamform_path {
    double length; /* From the source; negative before it. */
    double weight;
} beamform_path;

/* For any front but a table. */
PENTAD_INLINE beamform_path beamform_path_to(const beamform_wave *wave, beamform_point point)
{
    const beamform_point step = beamform_between(wave->source, point);
    beamform_path path = {beamform_dot(step, wave->direction), 1};
    if (wave->front == FRONT_DIVERGING) path.length = sqrt(beamform_dot(step, step));
    if (wave->front != FRONT_FOCUSED) return path;

    /* A Gaussian beam's wavefront near the focus, and a sphere far from it. */
    const double along = path.length, across2 = fmax(beamform_dot(step, step) - along * along, 0.0);
    path.length *=
        sqrt(1 + across2 / (along * along + wave->depth_of_focus * wave->depth_of_focus));

    /*
     * A pixel lies in as many beams as their width holds gaps. Weighing each by its own amplitude
     * and by the gap keeps their sum equally bright at any depth.
     */
    const double flare = along * wave->spread;
    const double width = sqrt(flare * flare + wave->waist * wave->waist);
    const double inside = fmax(1 - fmax(sqrt(across2) - wave->core, 0.0) / width, 0.0);
    const double gain = sqrt(wave->waist / width) * fmax(1 + along * wave->fanning, 0.1);
    path.weight = inside * inside * (3 - 2 * inside) * (wave->is_round ? gain * gain : gain);
    return path;
}

#endif
