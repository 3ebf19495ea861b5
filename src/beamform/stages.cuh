// The GPU's stages, each in a file of its own.
#ifndef PENTAD_BEAMFORM_STAGES_CUH
#define PENTAD_BEAMFORM_STAGES_CUH

#include "beamform/kernels.h"

beamform_stage pentad_beamform_butterworth_cuda, pentad_beamform_analytic_cuda,
    pentad_beamform_sum_float16_cuda;

#endif
