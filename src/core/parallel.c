#include "core/parallel.h"

#include <omp.h>

#include "core/context.h"

int pentad_default_threads(void)
{
    return omp_get_max_threads();
}

void pentad_parallel_for(const pentad_context *ctx, int64_t count, int64_t grain,
                         pentad_range_task task, void *user)
{
    grain = pentad_max(grain, 1);
    const int64_t ranges = pentad_ceil_div(count, grain);

    /* A forked child has OpenMP's records of its parent's threads, but not the threads. */
    if (ranges <= 1 || ctx->threads == 1 || pentad_host_is_forked()) {
        const pentad_float_mode mode = pentad_float_mode_reset();
        for (int64_t begin = 0; begin < count; begin += grain)
            task(user, begin, pentad_min(begin + grain, count), 0);
        pentad_float_mode_restore(mode);
        return;
    }

    /* Always the whole team: OpenMP ends and restarts threads when its size changes. */
#pragma omp parallel num_threads(ctx->threads)
    {
        const pentad_float_mode mode = pentad_float_mode_reset();
        const int thread = omp_get_thread_num();
#pragma omp for schedule(dynamic) nowait
        for (int64_t k = 0; k < ranges; k++)
            task(user, k * grain, pentad_min((k + 1) * grain, count), thread);
        pentad_float_mode_restore(mode);
    }
}
