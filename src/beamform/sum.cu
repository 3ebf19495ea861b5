// Divides a batch between the tensor cores, which take frames in passes, and the gathering kernel.
#include "beamform/sum.cuh"

namespace
{

pentad_status sum(pentad_call *call, const pentad_beamform *plan, const beamform_batch *batch)
{
    const int least = plan->tiling.least_banded_frames;
    if (least == 0) return pentad_beamform_sum_gathered(plan, batch);

    const int parts = beamform_is_complex(&plan->setup) ? 2 : 1;
    const int pass = 2 * BEAMFORM_PASS_SIGNALS / parts;
    beamform_batch passes = *batch, rest = *batch;
    rest.frames %= pass;
    if (rest.frames > pass / 2 && rest.frames >= least) rest.frames = 0;
    passes.frames -= rest.frames;
    rest.traces += passes.frames * beamform_frame_samples(&plan->geometry) * parts;
    rest.images += passes.frames * beamform_frame_pixels(&plan->geometry) * parts;

    if (passes.frames > 0) PENTAD_TRY(pentad_beamform_sum_banded(call, plan, &passes));
    if (rest.frames >= least) return pentad_beamform_sum_banded(call, plan, &rest);
    return rest.frames > 0 ? pentad_beamform_sum_gathered(plan, &rest) : PENTAD_OK;
}

} // namespace

const pentad_beamform_kernels pentad_beamform_kernels_cuda = {sum};
