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
    bool is_on_an_edge; /* Rounding may decide whether a term counts, or which sample it reads. */
    double leeway;      /* The most that those decisions could change the value. */
} beamform_exact_pixel;

/* What one transmit adds to a pixel. `traces` is a whole frame, ready to sum. */
beamform_exact_pixel pentad_beamform_reference_pixel(const beamform_setup *setup,
                                                     const float *traces, int64_t transmit,
                                                     int64_t pixel);

#endif
