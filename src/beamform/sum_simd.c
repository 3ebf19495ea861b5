/* The CPU's sum. */
#include "beamform/kernels.h"
#include "core/simd.h"

const pentad_beamform_kernels PENTAD_FOR_THIS_ISA(pentad_beamform_kernels) = {
    .sum = pentad_beamform_sum_reference};
