// The GPU's two ways to sum a batch.
#ifndef PENTAD_BEAMFORM_SUM_CUH
#define PENTAD_BEAMFORM_SUM_CUH

#include "beamform/kernels.h"

// Frames [first, end) of a batch.
static inline beamform_batch frames_of(const pentad_beamform *plan, beamform_batch batch, int first,
                                       int end)
{
    const int parts = beamform_is_complex(&plan->setup) ? 2 : 1;
    batch.traces += first * beamform_frame_samples(&plan->geometry) * parts;
    batch.images += first * beamform_frame_pixels(&plan->geometry) * parts;
    batch.frames = end - first;
    return batch;
}

// `is_apart` lets it run beside the kernel before it, a banded sum of other frames of the batch.
pentad_status pentad_beamform_sum_gathered(const pentad_beamform *plan, const beamform_batch *batch,
                                           bool is_apart);

beamform_sum pentad_beamform_sum_banded;

#endif
