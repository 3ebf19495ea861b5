/*
 * Where echoes lie in the traces, as the CPU and GPU kernels reckon it.
 *
 * A delay of thousands of samples leaves float32 too few bits for its fraction. So it is split.
 * The arrival, when the echo reaches the array straight above the pixel, is found in float64, once
 * for each pixel and transmit. Each element hears it later by a short lag, for which float32 is
 * ample when written without cancellation:
 *
 *     lag = sqrt(dx^2 + z^2) - z = dx^2 / (sqrt(dx^2 + z^2) + z)
 *
 * Wide apertures can make the lags long too, and a plan with such lags finds them in float64.
 *
 * Lengths are in samples (metres times fs / c), but x is in pitches from element 0.
 */
#ifndef PENTAD_BEAMFORM_GEOMETRY_H
#define PENTAD_BEAMFORM_GEOMETRY_H

#include <math.h>

#include "core/base.h"

#define BEAMFORM_PI 3.14159265358979323846

/*
 * Grids of round numbers put elements exactly on the edge of an aperture, where they count. The
 * aperture is wider by this many pitches, so that rounding does not decide.
 */
#define BEAMFORM_APERTURE_SLACK 1e-8

/*
 * A float32 lag is good to about one part in 10^7. One that is this long, in radians of the
 * steepest signal, therefore costs -80 dB.
 */
#define BEAMFORM_LONGEST_SHORT_LAG 1000.0

/* The arrival of a plane wave's echo from (x, z) is per_x x + per_z z + offset. */
typedef struct beamform_wave {
    double per_x, per_z, offset;
} beamform_wave;

typedef struct beamform_geometry {
    int columns, rows, transmits, elements, samples;
    double first_x, step_x, first_z, step_z;
    double reach_per_z, least_reach; /* Half the aperture is reach_per_z z + least_reach. */
    double cycles_per_sample, cycles_at_start;
    float pitch, radians_per_sample;
    const beamform_wave *waves; /* In the back end's memory. */
    double exact_pitch;
    bool has_long_lags;
} beamform_geometry;

typedef struct beamform_pixel {
    double x, z;
    int first, end; /* Its aperture, which may be empty. */
    int nearest;    /* The element from which dx is measured, so that dx stays small. */
    float aside;    /* That element's dx. */
    float depth;
} beamform_pixel;

typedef struct beamform_arrival {
    int sample;
    float fraction;
    float phase; /* Of the carrier, in radians. */
} beamform_arrival;

PENTAD_INLINE int beamform_clamp(double whole, int most)
{
    return whole <= 0 ? 0 : whole >= most ? most : (int)whole;
}

PENTAD_INLINE beamform_pixel beamform_pixel_at(const beamform_geometry *geometry, int column,
                                               int row)
{
    beamform_pixel pixel;
    pixel.x = geometry->first_x + column * geometry->step_x;
    pixel.z = geometry->first_z + row * geometry->step_z;

    const double reach = geometry->reach_per_z * pixel.z + geometry->least_reach;
    pixel.first = beamform_clamp(ceil(pixel.x - reach), geometry->elements);
    pixel.end = beamform_clamp(floor(pixel.x + reach) + 1, geometry->elements);
    pixel.nearest = beamform_clamp(pixel.x + 0.5, geometry->elements - 1);
    pixel.aside = (float)(pixel.nearest - pixel.x) * geometry->pitch;
    pixel.depth = (float)pixel.z + 1e-12F; /* On an element, the lag would be 0 / 0. */
    return pixel;
}

PENTAD_INLINE double beamform_arrival_time(const beamform_wave *wave, const beamform_pixel *pixel)
{
    return wave->per_x * pixel->x + wave->per_z * pixel->z + wave->offset;
}

PENTAD_INLINE beamform_arrival beamform_arrival_at(const beamform_geometry *geometry,
                                                   const beamform_pixel *pixel, int transmit)
{
    const double time = beamform_arrival_time(&geometry->waves[transmit], pixel);
    const double sample = floor(time);
    const double cycles = geometry->cycles_per_sample * time + geometry->cycles_at_start;

    beamform_arrival arrival;
    arrival.sample = (int)sample;
    arrival.fraction = (float)(time - sample);
    arrival.phase = (float)(2 * BEAMFORM_PI * (cycles - floor(cycles)));
    return arrival;
}

/* An element's lag in float64, split as an arrival is. Its parts add to the arrival's. */
PENTAD_INLINE beamform_arrival beamform_long_lag(const beamform_geometry *geometry,
                                                 const beamform_pixel *pixel, int element)
{
    const int last = geometry->elements - 1;
    const double dx = ((element < last ? element : last) - pixel->x) * geometry->exact_pitch;
    const double time = sqrt(dx * dx + pixel->z * pixel->z) - pixel->z;
    const double cycles = geometry->cycles_per_sample * time;

    beamform_arrival lag;
    lag.sample = (int)time;
    lag.fraction = (float)(time - lag.sample);
    lag.phase = (float)(2 * BEAMFORM_PI * (cycles - (int)cycles));
    return lag;
}

/* Samples in one frame. */
PENTAD_INLINE int64_t beamform_frame_samples(const beamform_geometry *geometry)
{
    return (int64_t)geometry->transmits * geometry->elements * geometry->samples;
}

PENTAD_INLINE int64_t beamform_frame_pixels(const beamform_geometry *geometry)
{
    return (int64_t)geometry->rows * geometry->columns;
}

#endif
