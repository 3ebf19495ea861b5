// The GPU's sum.
#include "beamform/kernels.h"

static pentad_status sum(pentad_call *, const pentad_beamform *, const beamform_batch *)
{
    return pentad_fail(PENTAD_ERROR_DEVICE, "this build cannot beamform on the GPU; use the CPU");
}

const pentad_beamform_kernels pentad_beamform_kernels_cuda = {sum};
