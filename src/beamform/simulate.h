/*
 * Echoes as sums of Gaussian pulses, with the carrier taken out.
 *
 * A Gaussian is three narrower ones convolved, and on a fine enough grid of times a convolution is
 * a short sum. The first spreads each firing element's pulse onto the grid, which gives the wave at
 * a scatterer. The second delays that whole wave to each element. The third reads the grid at the
 * recording's times. Nothing is interpolated or aliased: the error is 10^-5 of a pulse's peak.
 */
#ifndef PENTAD_BEAMFORM_SIMULATE_H
#define PENTAD_BEAMFORM_SIMULATE_H

#include "core/context.h"

enum { SPREAD_POINTS = 12 };

/* A narrow Gaussian on the grid from `first`, times a complex gain. */
typedef struct beamform_spread {
    int64_t first;
    float heights[SPREAD_POINTS];
    float re, im;
} beamform_spread;

/* A complex signal on the grid. */
typedef struct beamform_envelope {
    float *re, *im;
} beamform_envelope;

/* No vector is longer. A convolution may run so far past its end. */
enum { CONVOLUTION_SLACK = 16 };

typedef struct pentad_beamform_simulator {
    /* to[first + n] += gain * (the sum of heights[k] from[n - k]), for n from `begin` to `end`. */
    void (*convolve)(const beamform_spread *by, beamform_envelope from, int64_t begin, int64_t end,
                     beamform_envelope to);
} pentad_beamform_simulator;

PENTAD_DECLARE_KERNELS(pentad_beamform_simulator);

#endif
