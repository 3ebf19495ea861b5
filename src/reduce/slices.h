/* A parallel loop that a progress callback can follow and cancel. */
#ifndef PENTAD_REDUCE_SLICES_H
#define PENTAD_REDUCE_SLICES_H

#include "core/parallel.h"

/*
 * As pentad_parallel_for(), for items of about `item_elements` each. If there is a callback, a long
 * loop runs in slices and reports after each, the last included.
 */
pentad_status pentad_reduce_in_slices(pentad_context *ctx, int64_t count, int64_t grain,
                                      int64_t item_elements, pentad_range_task task, void *user);

#endif
