/* The reference for one pixel, which verification uses without forming the whole image. */
#ifndef PENTAD_BEAMFORM_REFERENCE_H
#define PENTAD_BEAMFORM_REFERENCE_H

#include <complex.h>

#include "beamform/plan.h"

static inline double complex beamform_phasor(double cycles)
{
    const double angle = 2 * BEAMFORM_PI * (cycles - rint(cycles));
    return cos(angle) + I * sin(angle);
}

typedef struct beamform_exact_pixel {
    double complex value;
    bool is_on_an_edge; /* Rounding may decide whether one of its terms counts. */
} beamform_exact_pixel;

/* `traces` is one frame, ready to sum, and `pixel` counts through (z, x). */
beamform_exact_pixel pentad_beamform_reference_pixel(const beamform_setup *setup,
                                                     const float *traces, int64_t pixel);

#endif
