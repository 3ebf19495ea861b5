#include "reduce/slices.h"

#include "core/context.h"

enum { ELEMENTS_PER_THREAD = 1 << 22, MOST_THREADS = 16 };

typedef struct slice {
    pentad_range_task task;
    void *user;
    int64_t first;
} slice;

static void run_range(void *user, int64_t begin, int64_t end, int thread)
{
    const slice *s = user;
    s->task(s->user, s->first + begin, s->first + end, thread);
}

pentad_status pentad_reduce_in_slices(pentad_context *ctx, int64_t count, int64_t grain,
                                      int64_t item_elements, pentad_range_task task, void *user)
{
    const int64_t items = pentad_max(ELEMENTS_PER_THREAD * pentad_min(ctx->threads, MOST_THREADS) /
                                         pentad_max(item_elements, 1),
                                     pentad_max(grain, 1) * ctx->threads);
    if (!ctx->progress || count <= items) {
        pentad_parallel_for(ctx, count, grain, task, user);
        return PENTAD_OK;
    }
    for (slice s = {task, user, 0}; s.first < count; s.first += items) {
        const int64_t length = pentad_min(items, count - s.first);
        pentad_parallel_for(ctx, length, grain, run_range, &s);
        PENTAD_TRY(pentad_report_progress(ctx, (double)(s.first + length) / (double)count));
    }
    return PENTAD_OK;
}
