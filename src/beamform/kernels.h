/* What each back end does for the beamformer. */
#ifndef PENTAD_BEAMFORM_KERNELS_H
#define PENTAD_BEAMFORM_KERNELS_H

#include "beamform/plan.h"

PENTAD_BEGIN_C

/* The most frames in one call of a stage. */
enum { BEAMFORM_MOST_FRAMES = 1024 };

/*
 * Turns whole frames into whole frames. Both sides are contiguous, and complex values are aligned
 * as pairs. Work space comes from `call`.
 */
typedef pentad_status beamform_stage(pentad_call *call, const pentad_beamform *plan,
                                     const float *from, int frames, float *to);

typedef struct pentad_beamform_kernels {
    beamform_stage *butterworth, *analytic; /* RF to IQ. */
    beamform_stage *sum;                    /* Traces to images. */
    beamform_stage *sum_float16;            /* NULL where there is none. */
} pentad_beamform_kernels;

PENTAD_DECLARE_KERNELS(pentad_beamform_kernels);

beamform_stage pentad_beamform_butterworth_reference, pentad_beamform_analytic_reference;

/* The traces to sum: `echoes` themselves, or their IQ in work space of `call`. */
const float *pentad_beamform_demodulated(pentad_call *call, const pentad_beamform *plan,
                                         const pentad_beamform_kernels *kernels,
                                         const float *echoes, int frames);

PENTAD_END_C

#endif
