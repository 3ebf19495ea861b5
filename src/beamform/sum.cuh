// The GPU's two ways to sum a batch.
#ifndef PENTAD_BEAMFORM_SUM_CUH
#define PENTAD_BEAMFORM_SUM_CUH

#include "beamform/kernels.h"

pentad_status pentad_beamform_sum_gathered(const pentad_beamform *plan, const beamform_batch *batch);

beamform_sum pentad_beamform_sum_banded;

#endif
