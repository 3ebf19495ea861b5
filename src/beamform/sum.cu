// Divides a batch between the tensor cores, which take frames in passes, and the gathering kernel.
#include "beamform/sum.cuh"

namespace
{

pentad_status sum(pentad_call *call, const pentad_beamform *plan, const beamform_batch *batch)
{
    const int least = plan->least_banded_frames;
    if (least == 0) return pentad_beamform_sum_gathered(plan, batch, false);

    const int pass = BEAMFORM_PASS_SIGNALS * (beamform_is_complex(&plan->setup) ? 1 : 2);
    const int over = batch->frames % pass;
    const int split = over > pass / 2 && over >= least ? batch->frames : batch->frames - over;
    const beamform_batch passes = frames_of(plan, *batch, 0, split);
    const beamform_batch rest = frames_of(plan, *batch, split, batch->frames);

    if (passes.frames > 0) PENTAD_TRY(pentad_beamform_sum_banded(call, plan, &passes));
    if (rest.frames >= least) return pentad_beamform_sum_banded(call, plan, &rest);
    return pentad_beamform_sum_gathered(plan, &rest, passes.frames > 0);
}

} // namespace

const pentad_beamform_kernels pentad_beamform_kernels_cuda = {sum};
