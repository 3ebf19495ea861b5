/* What each back end does to sum traces into images. */
#ifndef PENTAD_BEAMFORM_KERNELS_H
#define PENTAD_BEAMFORM_KERNELS_H

#include "beamform/plan.h"

PENTAD_BEGIN_C

/* The most frames in one batch. */
enum { BEAMFORM_MOST_FRAMES = 1024 };

/* Both arrays are contiguous, in the back end's memory, with complex values aligned as pairs. */
typedef struct beamform_batch {
    const float *traces; /* (frames, all transmits, elements, samples). */
    float *images;       /* (frames, pixels): overwritten, and complex if the traces are. */
    int frames;
    int first_transmit, end_transmit; /* Those to sum. */
} beamform_batch;

/* Work space comes from `call`. */
typedef pentad_status beamform_sum(pentad_call *call, const pentad_beamform *plan,
                                   const beamform_batch *batch);

typedef struct pentad_beamform_kernels {
    beamform_sum *sum;
} pentad_beamform_kernels;

PENTAD_DECLARE_KERNELS(pentad_beamform_kernels);

beamform_sum pentad_beamform_sum_reference;

PENTAD_END_C

#endif
