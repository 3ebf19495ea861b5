/* The library's one source of threads. */
#ifndef PENTAD_CORE_PARALLEL_H
#define PENTAD_CORE_PARALLEL_H

#include "core/base.h"

PENTAD_BEGIN_C

/* `thread` is below the context's `threads`, for indexing private work space. */
typedef void (*pentad_range_task)(void *user, int64_t begin, int64_t end, int thread);

/*
 * Runs `task` on each range [k grain, (k + 1) grain) of [0, count), in any order. The ranges do
 * not depend on the number of threads, so neither does a result that is built range by range.
 * Tasks run in the default floating-point mode.
 */
void pentad_parallel_for(const pentad_context *ctx, int64_t count, int64_t grain,
                         pentad_range_task task, void *user);

/*
 * The same for a loop that may be long. After each of its ranges the calling thread reports
 * progress, unless there has just been a report. A cancellation leaves ranges undone.
 */
pentad_status pentad_parallel_for_watched(pentad_context *ctx, int64_t count, int64_t grain,
                                          pentad_range_task task, void *user);

int pentad_default_threads(void);

PENTAD_END_C

#endif
