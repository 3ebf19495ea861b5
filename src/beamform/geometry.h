/*
 * Where echoes lie in the traces, as the CPU and GPU kernels reckon it.
 *
 * A delay of thousands of samples leaves float32 too few bits for its fraction. So it is split.
 * The arrival, when the echo from pixel p reaches the probe's centre, is found in float64, once for
 * each pixel and transmit. The element at r hears it later or sooner by a lag of at most |r|, for
 * which float32 is ample when written without cancellation:
 *
 *     lag = |p - r| - |p| = (|r|^2 - 2 p.r) / (|p - r| + |p|)
 *
 * A probe hundreds of wavelengths wide has long lags, and its plan finds them in float64 too.
 *
 * Doubles are in metres. Floats are in samples (metres times fs / c) from the probe's centre.
 */
#ifndef PENTAD_BEAMFORM_GEOMETRY_H
#define PENTAD_BEAMFORM_GEOMETRY_H

#include "beamform/setup.h"

/*
 * Grids of round numbers put elements exactly on the edge of an aperture, where they count. The
 * aperture is wider by this many samples, so that rounding does not decide.
 */
#define BEAMFORM_APERTURE_SLACK 1e-8

/*
 * A float32 lag is good to about one part in 10^7. A probe whose radius is this long, in radians
 * of the steepest signal, therefore costs -80 dB.
 */
#define BEAMFORM_LONGEST_SHORT_LAG 1500.0

/* An element in float32. */
typedef struct __attribute__((aligned(16))) beamform_receiver {
    float x, y, z, square; /* square = |r|^2 */
    float normal_x, normal_y, normal_z, unused;
} beamform_receiver;

/* A stretch of the table of receive weights. */
typedef struct __attribute__((aligned(8))) beamform_ramp {
    float value, rise;
} beamform_ramp;

/* Pointers are to the back end's memory. */
typedef struct beamform_geometry {
    int transmits, elements, samples;
    double samples_per_metre;
    beamform_point centre; /* Of the probe. */

    /* Pixels count through (rows, lines, columns): (z, y, x), (range, 1, angle) or (1, 1, points).
     */
    pentad_beamform_grid_kind grid_kind;
    int columns, lines, rows;
    int first_column, first_line,
        first_row;              /* Where those start, if they are a part of the grid. */
    beamform_point first, step; /* For a sector: its apex, and in step.z the step in range. */
    double first_range;
    const beamform_point
        *points; /* A list's pixels, or the direction of each column of a sector. */

    const beamform_wave *waves;
    const double *times, *weights; /* (transmit, pixel), or NULL. */
    double samples_per_second;
    double zero_sample; /* Where an echo at time 0 lies, with the lens's and the pulse's delays. */
    double cycles_per_sample, cycles_at_start;
    float radians_per_sample;
    float largest_weight; /* No term's transmit weight times receive weight exceeds it. */

    const beamform_element *exact_elements;
    const beamform_receiver *receivers;
    float line_pitch; /* Of a linear probe, whose receivers follow from it; otherwise 0. */
    bool has_long_lags;

    /*
     * With d = p - r, an element hears a pixel if the margin d.normal - edge_cosine |d| is
     * positive. Within `doubt` of zero float32 cannot tell, and beamform_hears() decides. If all
     * elements hear all pixels, edge_cosine is -2.
     */
    float edge_cosine, doubt;
    double exact_edge_cosine, exact_edge_sine;

    /*
     * The window times the sensitivity, or NULL for 1. It is read at ramps_per_tangent times the
     * tangent of half the angle from the normal, which is sqrt((|d| - d.normal) / (|d| +
     * d.normal)). Clamp the whole part to `last_ramp`.
     */
    const beamform_ramp *ramps;
    float ramps_per_tangent;
    int last_ramp;

    pentad_beamform_interpolation interpolation;
} beamform_geometry;

/* A pixel in float32. */
typedef struct __attribute__((aligned(16))) beamform_pixel {
    float x, y, z;
    float range; /* |p|, and never 0. */
} beamform_pixel;

typedef struct __attribute__((aligned(16))) beamform_arrival {
    int sample;
    float fraction;
    float phase;  /* Of the carrier, in radians. */
    float weight; /* Of the transmit in this pixel. */
} beamform_arrival;

PENTAD_INLINE int64_t beamform_frame_samples(const beamform_geometry *geometry)
{
    return (int64_t)geometry->transmits * geometry->elements * geometry->samples;
}

/* Under 2^31. */
PENTAD_INLINE int64_t beamform_frame_pixels(const beamform_geometry *geometry)
{
    return (int64_t)geometry->rows * geometry->lines * geometry->columns;
}

/* A pixel in float64. */
typedef struct beamform_place {
    beamform_point point;
    double range; /* From the probe's centre. */
    int index;    /* In an image. */
} beamform_place;

PENTAD_INLINE beamform_place beamform_place_at(const beamform_geometry *geometry, int column,
                                               int line, int row)
{
    beamform_place place;
    place.index = (row * geometry->lines + line) * geometry->columns + column;
    place.point = geometry->first;
    if (geometry->grid_kind == PENTAD_BEAMFORM_GRID_CARTESIAN) {
        place.point.x += (geometry->first_column + column) * geometry->step.x;
        place.point.y += (geometry->first_line + line) * geometry->step.y;
        place.point.z += (geometry->first_row + row) * geometry->step.z;
    } else if (geometry->grid_kind == PENTAD_BEAMFORM_GRID_SECTOR) {
        const double range = geometry->first_range + (geometry->first_row + row) * geometry->step.z;
        place.point.x += range * geometry->points[column].x;
        place.point.z += range * geometry->points[column].z;
    } else {
        place.point = geometry->points[column];
    }
    const beamform_point step = beamform_between(geometry->centre, place.point);
    place.range = sqrt(beamform_dot(step, step));
    return place;
}

PENTAD_INLINE beamform_pixel beamform_pixel_at(const beamform_geometry *geometry,
                                               const beamform_place *place)
{
    const beamform_point step = beamform_between(geometry->centre, place->point);
    const double scale = geometry->samples_per_metre;
    const beamform_pixel pixel = {(float)(step.x * scale), (float)(step.y * scale),
                                  (float)(step.z * scale),
                                  (float)(place->range * scale) + 1e-12F}; /* Or a lag is 0 / 0. */
    return pixel;
}

PENTAD_INLINE beamform_arrival beamform_split(double time, double cycles, double weight)
{
    const double sample = floor(time);
    const beamform_arrival parts = {(int)sample, (float)(time - sample),
                                    (float)(2 * BEAMFORM_PI * (cycles - floor(cycles))),
                                    (float)weight};
    return parts;
}

/* The plan keeps its sample, and any lag, within +-2^21. */
PENTAD_INLINE beamform_arrival beamform_arrival_at(const beamform_geometry *geometry,
                                                   const beamform_place *place, int transmit)
{
    const beamform_wave *wave = &geometry->waves[transmit];
    const int64_t entry = transmit * beamform_frame_pixels(geometry) + place->index;
    beamform_path path = {0, 1};
    double seconds = wave->time;
    if (wave->front == FRONT_TABLE)
        seconds += geometry->times[entry];
    else
        path = beamform_path_to(wave, place->point);

    const double time = (path.length + place->range) * geometry->samples_per_metre +
                        seconds * geometry->samples_per_second + geometry->zero_sample;
    return beamform_split(time, geometry->cycles_per_sample * time + geometry->cycles_at_start,
                          geometry->weights ? geometry->weights[entry] : path.weight);
}

/* An element's lag in float64. Its parts add to an arrival's. */
PENTAD_INLINE beamform_arrival beamform_long_lag(const beamform_geometry *geometry,
                                                 const beamform_place *place, int element)
{
    const beamform_point step =
        beamform_between(geometry->exact_elements[element].position, place->point);
    const double lag =
        (sqrt(beamform_dot(step, step)) - place->range) * geometry->samples_per_metre;
    return beamform_split(lag, geometry->cycles_per_sample * lag, 1);
}

/* Whether the pixel is within the element's aperture, in float64. */
PENTAD_INLINE bool beamform_hears(const beamform_geometry *geometry, beamform_point point,
                                  int element)
{
    if (geometry->edge_cosine < -1) return true;
    const beamform_point normal = geometry->exact_elements[element].normal;
    const beamform_point step = beamform_between(geometry->exact_elements[element].position, point);
    const double along = beamform_dot(step, normal);
    const beamform_point aside = {step.x - along * normal.x, step.y - along * normal.y,
                                  step.z - along * normal.z};
    const double inside = along * geometry->exact_edge_sine -
                          sqrt(beamform_dot(aside, aside)) * geometry->exact_edge_cosine;
    return inside * geometry->samples_per_metre >= -BEAMFORM_APERTURE_SLACK;
}

#endif
