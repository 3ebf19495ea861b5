/* The join on the CPU. The search is in locator.h. */
#include "core/parallel.h"
#include "core/simd.h"
#include "qtm/shapes/locator.h"

enum { GRAIN = 1 << 13, BLOCK = 256 };

typedef struct shared_work {
    qtm_batch batch;
    qtm_locator locator;
    qtm_points points;
    int32_t *found;
    uint64_t fault;
} shared_work;

/* Answers from the top of the tree, without a branch. Lists the rows that need more, and counts
 * them. */
PENTAD_INLINE int64_t answer_from_top(const qtm_locator *locator, qtm_points points, int64_t count,
                                      int32_t *restrict found, int32_t undecided[BLOCK])
{
    int32_t positions[BLOCK], is_inside[BLOCK], is_bad[BLOCK];
    const int64_t stride = points.paired ? 2 : 1;
#pragma omp simd
    for (int64_t k = 0; k < count; k++) {
        const double y = points.latitudes[k * stride], longitude = points.longitudes[k * stride];
        const double x = within_180(longitude);
        positions[k] = top_position(locator, grid_point_of(locator, x, y));
        is_inside[k] = box_holds(locator->box, x, y);
        is_bad[k] = is_out_of_range(y, longitude);
    }
    int64_t left = 0;
    for (int32_t k = 0; k < count; k++) {
        const int32_t node = locator->top[positions[k]] * is_inside[k];
        found[k] = (node >> 2) - 1;
        undecided[left] = k;
        left += ((node & 3) | is_bad[k]) != 0;
    }
    return left;
}

static void join_range(void *user, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    shared_work *work = user;
    const qtm_locator locator = work->locator;
    for (int64_t first = begin; first < end; first += BLOCK) {
        int32_t undecided[BLOCK];
        const int64_t left =
            answer_from_top(&locator, qtm_points_from(work->points, first),
                            pentad_min(end - first, BLOCK), work->found + first, undecided);
        for (int64_t k = 0; k < left; k++) {
            const int64_t row = first + undecided[k];
            const qtm_points own = qtm_points_from(work->points, row);
            const bool is_bad = is_out_of_range(*own.latitudes, *own.longitudes);
            if (is_bad && !work->batch.skip_invalid)
                pentad_keep_lowest_fault(&work->fault,
                                         qtm_point_fault(&work->batch, row, *own.latitudes));
            work->found[row] =
                is_bad ? NO_SHAPE : locate(&locator, within_180(*own.longitudes), *own.latitudes);
        }
    }
}

static pentad_status join(pentad_context *ctx, qtm_batch batch, qtm_locator locator,
                          qtm_points points, int32_t *found)
{
    shared_work work = {batch, locator, points, found, PENTAD_NO_FAULT};
    pentad_parallel_for(ctx, batch.count, GRAIN, join_range, &work);
    return pentad_qtm_report_fault(work.fault);
}

const pentad_qtm_join_kernels PENTAD_FOR_THIS_ISA(pentad_qtm_join_kernels) = {join};
