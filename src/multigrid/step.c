#include "multigrid/step.h"

enum { LEAST_GRAIN = 8192 };

runner pentad_runner(pentad_call *call)
{
    const pentad_memory memory = call->memory == PENTAD_DEVICE ? PENTAD_PINNED : PENTAD_HOST;
    return (runner){call, pentad_call_scratch_in(call, memory, MOST_PARTS, sizeof(tally))};
}

tally pentad_run_step(const runner *run, const step *what, lattice box, const void *arguments)
{
    tally total = empty_tally();
    if (!is_running(run) || box.cells == 0) return total;

    pentad_call *call = run->call;
    const step_job job = {arguments, box,
                          pentad_max(LEAST_GRAIN, pentad_ceil_div(box.cells, MOST_PARTS)),
                          run->parts};
    int64_t parts = pentad_ceil_div(box.cells, job.grain);
    const bool tallies = what->sums + what->maxima > 0;
    if (call->memory == PENTAD_DEVICE) {
        call->status = what->on_device(call->ctx, &job, &parts);
        if (tallies && is_running(run))
            call->status = pentad_catch_up(call->ctx, PENTAD_BACKEND_CUDA);
    } else {
        pentad_parallel_for(call->ctx, box.cells, job.grain, what->on_host, (void *)&job);
    }

    for (int64_t part = 0; tallies && is_running(run) && part < parts; part++) {
        for (int k = 0; k < what->sums; k++) total.sum[k] += job.parts[part].sum[k];
        for (int k = 0; k < what->maxima; k++) keep_most(&total.most[k], job.parts[part].most[k]);
    }
    return total;
}

void pentad_run_zero(const runner *run, void *data, size_t bytes)
{
    pentad_call *call = run->call;
    if (is_running(run)) call->status = pentad_zero_bytes(call->ctx, data, call->memory, bytes);
}

void pentad_run_copy(const runner *run, const void *from, pentad_memory from_memory, void *to,
                     pentad_memory to_memory, size_t bytes)
{
    if (is_running(run))
        run->call->status =
            pentad_copy_bytes(run->call->ctx, from, from_memory, to, to_memory, bytes);
}
