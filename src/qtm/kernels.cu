// The grid on the GPU. The arithmetic is in cells.h; these kernels only keep memory busy.
#include "qtm/faults.cuh"
#include "qtm/htm.h"

namespace
{

constexpr int THREADS = 256;
constexpr int POINTS_PER_THREAD = 2;

// cells[i] = the cell that holds point i
//
// Work:     a thread takes two points, a block's width apart, and loads both before it
//           computes. Accesses are of 8 bytes, so any array of doubles is aligned.
// Limit:    memory, 24 bytes a point; for HTM, the roots and divisions of each level.
// Edges:    threads past the end repeat the last point and store nothing.
// Rounding: fixed operations in float64, the same as on a CPU.
template <pentad_qtm_geometry GEOMETRY, pentad_qtm_ids IDS>
__global__ void __launch_bounds__(THREADS)
    index_points(qtm_batch batch, qtm_points points, int64_t *__restrict__ cells,
                 pentad_fault_slot *fault)
{
    const int64_t first = int64_t{blockIdx.x} * THREADS * POINTS_PER_THREAD + threadIdx.x;
    double latitudes[POINTS_PER_THREAD];
    double longitudes[POINTS_PER_THREAD];
#pragma unroll
    for (int64_t k = 0; k < POINTS_PER_THREAD; k++) {
        const int64_t at = pentad_min(first + k * THREADS, batch.count - 1) << int{points.paired};
        latitudes[k] = __ldg(points.latitudes + at);
        longitudes[k] = __ldg(points.longitudes + at);
    }
#pragma unroll
    for (int64_t k = 0; k < POINTS_PER_THREAD; k++) {
        const int64_t row = first + k * THREADS;
        const bearing b = bearing_of_point(latitudes[k], longitudes[k]);
        const word cell = cell_at(b, place_of(b, GEOMETRY, batch.level), batch.level, IDS);
        if (row >= batch.count) return;
        cells[row] = static_cast<int64_t>(cell);
        if (!b.valid && fault && is_out_of_range(latitudes[k], longitudes[k]))
            pentad_raise_fault(fault, qtm_point_fault(&batch, row, latitudes[k]));
    }
}

// neighbors[i] = the left, right and base neighbours of cells[i]
//
// Work:     a thread takes one cell. A warp's triples pass through shared memory, so that each
//           of its stores fills whole cache lines.
// Limit:    memory, 32 bytes a cell.
// Edges:    threads past the end take no cell, since all must reach the warp's barrier.
// Rounding: none.
template <pentad_qtm_ids IDS>
__global__ void __launch_bounds__(THREADS)
    find_neighbors(qtm_batch batch, const int64_t *__restrict__ cells,
                   int64_t *__restrict__ neighbors, pentad_fault_slot *fault)
{
    __shared__ word triples[3 * THREADS];
    const int thread = static_cast<int>(threadIdx.x);
    const int64_t row = int64_t{blockIdx.x} * THREADS + thread;

    const word cell = row < batch.count ? static_cast<word>(cells[row]) : no_cell(IDS);
    const adjacent found = neighbors_of_cell(cell, batch.level, IDS);
    const int mine = 3 * thread;
    triples[mine] = found.left;
    triples[mine + 1] = found.right;
    triples[mine + 2] = found.base;
    if (is_bad_id(cell, found, IDS) && fault) pentad_raise_fault(fault, qtm_id_fault(&batch, row));
    __syncwarp();

    const int lane = thread % WARP_SIZE;
#pragma unroll
    for (int k = 0; k < 3; k++) {
        const int at = 3 * (thread - lane) + k * WARP_SIZE + lane;
        const int64_t to = 3 * (row - thread) + at;
        if (to < 3 * batch.count) neighbors[to] = static_cast<int64_t>(triples[at]);
    }
}

template <pentad_qtm_ids IDS> auto index_kernel(pentad_qtm_geometry geometry)
{
    switch (geometry) {
    case PENTAD_QTM_GEOMETRY_WGS84: return index_points<PENTAD_QTM_GEOMETRY_WGS84, IDS>;
    case PENTAD_QTM_GEOMETRY_LINEAR: return index_points<PENTAD_QTM_GEOMETRY_LINEAR, IDS>;
    case PENTAD_QTM_GEOMETRY_HTM: return index_points<PENTAD_QTM_GEOMETRY_HTM, IDS>;
    default: return index_points<PENTAD_QTM_GEOMETRY_EQUAL_AREA, IDS>;
    }
}

pentad_status launch_index(pentad_context *ctx, qtm_batch batch, qtm_points points, int64_t *cells)
{
    pentad_fault_slot *fault;
    PENTAD_TRY(watch_batch(ctx, batch, &fault));
    const auto kernel = batch.ids == PENTAD_QTM_IDS_NATIVE
                            ? index_kernel<PENTAD_QTM_IDS_NATIVE>(batch.geometry)
                            : index_kernel<PENTAD_QTM_IDS_ROW_MAJOR>(batch.geometry);
    const auto shape =
        pentad_shape_covering(batch.count, int64_t{THREADS} * POINTS_PER_THREAD, THREADS);
    return pentad_launch(ctx, kernel, shape, batch, points, cells, fault);
}

pentad_status launch_neighbors(pentad_context *ctx, qtm_batch batch, const int64_t *cells,
                               int64_t *neighbors)
{
    pentad_fault_slot *fault;
    PENTAD_TRY(watch_batch(ctx, batch, &fault));
    const auto kernel = batch.ids == PENTAD_QTM_IDS_NATIVE
                            ? find_neighbors<PENTAD_QTM_IDS_NATIVE>
                            : find_neighbors<PENTAD_QTM_IDS_ROW_MAJOR>;
    const auto shape = pentad_shape_covering(batch.count, THREADS, THREADS);
    return pentad_launch(ctx, kernel, shape, batch, cells, neighbors, fault);
}

} // namespace

const pentad_qtm_kernels pentad_qtm_kernels_cuda = {launch_index, launch_neighbors,
                                                    pentad_qtm_answer_cuda};
