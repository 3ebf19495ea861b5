// The join on the GPU. The search is in locator.h.
#include "qtm/faults.cuh"
#include "qtm/shapes/locator.h"

namespace
{

constexpr int THREADS = 256;

// found[i] = the first shape that holds point i
//
// Work:     a thread takes one point. The tree is small, and stays in cache.
// Limit:    memory, 20 bytes a point, until many warps have a point in a boundary cell.
// Edges:    threads past the end do nothing.
// Rounding: none that decides anything.
__global__ void __launch_bounds__(THREADS)
    join_points(qtm_batch batch, qtm_locator locator, qtm_points points,
                int32_t *__restrict__ found, pentad_fault_slot *fault)
{
    const int64_t row = int64_t{blockIdx.x} * THREADS + threadIdx.x;
    if (row >= batch.count) return;
    const qtm_points own = qtm_points_from(points, row);
    const double latitude = __ldcs(own.latitudes), longitude = __ldcs(own.longitudes);
    const bool is_bad = is_out_of_range(latitude, longitude);
    if (is_bad && fault) pentad_raise_fault(fault, qtm_point_fault(&batch, row, latitude));
    found[row] = is_bad ? NO_SHAPE : locate(&locator, within_180(longitude), latitude);
}

pentad_status join(pentad_context *ctx, qtm_batch batch, qtm_locator locator, qtm_points points,
                   int32_t *found)
{
    pentad_fault_slot *fault;
    PENTAD_TRY(watch_batch(ctx, batch, &fault));
    const auto shape = pentad_shape_covering(batch.count, THREADS, THREADS);
    return pentad_launch(ctx, join_points, shape, batch, locator, points, found, fault);
}

} // namespace

const pentad_qtm_join_kernels pentad_qtm_join_kernels_cuda = {join};
