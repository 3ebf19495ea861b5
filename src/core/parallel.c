/*
 * Each thread starts on its own stretch of the ranges, and then helps with the others'. So it reads
 * memory in order, meets the same data from one loop to the next, and seldom faults in a page
 * that another thread is faulting in too.
 */
#include "core/parallel.h"

#include <omp.h>
#include <stdatomic.h>

#include "core/context.h"

enum { MOST_STRETCHES = 64 }; /* More threads than this share them. */

static const double seconds_between_reports = 0.1;

typedef struct stretch {
    _Alignas(64) _Atomic int64_t next;
    int64_t end;
} stretch;

typedef struct loop {
    pentad_range_task task;
    void *user;
    int64_t count, grain, ranges;
    int stretch_count;
    stretch *stretches;
} loop;

int pentad_default_threads(void)
{
    return pentad_host_is_forked() ? 1 : omp_get_max_threads();
}

/* Also keeps messages moving. A cancellation leaves no range to take. */
static pentad_status report_if_due(const loop *all, pentad_context *ctx)
{
    if (ctx->has_transfers) ctx->transport.poll(ctx->transport.user);
    if (!ctx->progress || pentad_host_clock() < ctx->next_report + seconds_between_reports)
        return PENTAD_OK;

    int64_t waiting = 0;
    for (int k = 0; k < all->stretch_count; k++)
        waiting += pentad_max(all->stretches[k].end - all->stretches[k].next, 0);
    const pentad_status status =
        pentad_report_progress(ctx, 1 - (double)waiting / (double)all->ranges);
    for (int k = 0; k < all->stretch_count && status != PENTAD_OK; k++)
        all->stretches[k].next = all->stretches[k].end;
    return status;
}

/* Reports progress to `listener`, unless that is NULL. */
static pentad_status take_ranges(const loop *all, int thread, pentad_context *listener)
{
    const pentad_float_mode mode = pentad_float_mode_reset();
    pentad_status status = PENTAD_OK;
    for (int visited = 0; visited < all->stretch_count; visited++) {
        stretch *s = &all->stretches[(thread + visited) % all->stretch_count];
        /* Relaxed, or a race checker would take any two ranges of a stretch for ordered. */
        while (atomic_load_explicit(&s->next, memory_order_relaxed) < s->end) {
            const int64_t range = atomic_fetch_add_explicit(&s->next, 1, memory_order_relaxed);
            if (range >= s->end) break;
            const int64_t begin = range * all->grain;
            all->task(all->user, begin, pentad_min(begin + all->grain, all->count), thread);
            if (listener) status = report_if_due(all, listener);
        }
    }
    pentad_float_mode_restore(mode);
    return status;
}

static pentad_status run_loop(int threads, int64_t count, int64_t grain, pentad_range_task task,
                              void *user, pentad_context *listener)
{
    grain = pentad_max(grain, 1);
    const int64_t ranges = pentad_ceil_div(count, grain);

    /* A forked child has OpenMP's records of its parent's threads, but not the threads. */
    if (ranges <= 1 || pentad_host_is_forked()) threads = 1;
    const int parts = (int)pentad_min(threads, MOST_STRETCHES);
    stretch stretches[MOST_STRETCHES];
    for (int k = 0; k < parts; k++) {
        atomic_init(&stretches[k].next, pentad_ceil_div(k * ranges, parts));
        stretches[k].end = pentad_ceil_div((k + 1) * ranges, parts);
    }
    const loop all = {task, user, count, grain, ranges, parts, stretches};
    if (threads == 1) return take_ranges(&all, 0, listener);

    /* Always the whole team: OpenMP ends and restarts threads when its size changes. */
    pentad_status status = PENTAD_OK;
#pragma omp parallel num_threads(threads)
    {
        const int thread = omp_get_thread_num();
        if (thread == 0)
            status = take_ranges(&all, 0, listener);
        else
            (void)take_ranges(&all, thread, NULL);
    }
    return status;
}

void pentad_parallel_for(const pentad_context *ctx, int64_t count, int64_t grain,
                         pentad_range_task task, void *user)
{
    (void)run_loop(ctx->threads, count, grain, task, user, NULL);
}

pentad_status pentad_parallel_for_watched(pentad_context *ctx, int64_t count, int64_t grain,
                                          pentad_range_task task, void *user)
{
    const bool is_watched = ctx->progress || ctx->has_transfers;
    return run_loop(ctx->threads, count, grain, task, user, is_watched ? ctx : NULL);
}
