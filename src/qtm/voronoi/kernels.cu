// Divides and fills tiles on the GPU.
#include "core/cuda.cuh"
#include "qtm/voronoi/pruning.h"

namespace
{

constexpr int MOST_THREADS = 512;
constexpr int FILLING_THREADS = 128;

// children = the tiles that `parents` divide into, with the sites that each keeps
//
// Work:     a block takes one child, and passes three times over its parent's sites: to find the
//           nearest, to count those that stay, and to list them.
// Limit:    latency, since most lists are short; the few long ones get large blocks.
// Edges:    a block whose child does not exist, or is not wanted, leaves at once.
// Rounding: may change which losers are dropped, never a winner.
__global__ void __launch_bounds__(MOST_THREADS)
    divide_tiles(qtm_survey survey, qtm_generation parents, qtm_generation children)
{
    __shared__ unsigned long long lowest_bid, first;
    __shared__ int counted, listed;
    qtm_tile child;
    if (!find_child(&survey, &parents, blockIdx.x / 4, static_cast<int>(blockIdx.x % 4), &child))
        return;
    if (threadIdx.x == 0) {
        lowest_bid = ~0ULL;
        counted = listed = 0;
    }
    __syncthreads();

    const ball b = ball_around(&survey, child, children.height);
    const int32_t *members = parents.members + child.first;
    const auto site_at = [&](int64_t k) { return direction_of_site(&survey.sites[members[k]]); };
    unsigned long long bid = ~0ULL;
    for (int64_t k = threadIdx.x; k < child.count; k += blockDim.x)
        bid = min(bid, static_cast<unsigned long long>(bid_of(b.center, site_at(k), members[k])));
    for (int distance = WARP_SIZE / 2; distance > 0; distance /= 2)
        bid = min(bid, __shfl_xor_sync(ALL_LANES, bid, distance));
    if (pentad_lane() == 0) atomicMin(&lowest_bid, bid);
    __syncthreads();

    const vec3 leader = direction_of_site(&survey.sites[static_cast<unsigned>(lowest_bid)]);
    for (int64_t k = threadIdx.x; k < child.count; k += blockDim.x)
        if (may_win(b.center, b.radius, leader, site_at(k))) atomicAdd(&counted, 1);
    __syncthreads();

    if (threadIdx.x == 0) {
        auto *used = reinterpret_cast<unsigned long long *>(children.used);
        first = atomicAdd(&used[1], static_cast<unsigned long long>(counted));
        children.tiles[atomicAdd(&used[0], 1ULL)] = {child.octant, child.row, child.pair, counted,
                                                     static_cast<int64_t>(first)};
    }
    __syncthreads();
    for (int64_t k = threadIdx.x; k < child.count; k += blockDim.x)
        if (may_win(b.center, b.radius, leader, site_at(k)))
            children.members[first + atomicAdd(&listed, 1)] = members[k];
}

// nearest[cell], distances[cell] = for each cell of a final tile
//
// Work:     a block takes one tile, and its threads the cells in order, so stores fill lines.
// Limit:    memory where a tile has one site; otherwise float64 arithmetic.
// Edges:    cells beyond the octant's border or the survey are skipped.
// Rounding: fixed operations in float64, the same as on a CPU.
__global__ void __launch_bounds__(FILLING_THREADS)
    fill_tiles(qtm_survey survey, qtm_generation tiles)
{
    const qtm_tile tile = tiles.tiles[blockIdx.x];
    const int height = tiles.height;
    if (!is_final(tile, height)) return;
    const int32_t *members = tiles.members + tile.first;
    for (unsigned k = threadIdx.x; k < 2U << 2 * height; k += blockDim.x) {
        const int64_t row = (int64_t{tile.row} << height) + (k >> (height + 1));
        const int64_t column = (int64_t{tile.pair} << (height + 1)) + (k & ((2U << height) - 1));
        const column_span span = wanted_columns(&survey, tile, height, row);
        if (column < span.begin || column >= span.end) continue;

        const int64_t at = start_of_row(&survey, tile, row) + column;
        if (tile.count == 1 && !survey.distances) {
            write_nearest(&survey, at, survey.sites[*members].number);
            continue;
        }
        const vec3 center =
            on_globe(center_direction(row, column, survey.level, survey.geometry), tile.octant);
        const winner best = find_winner(survey.sites, members, tile.count, center);
        write_nearest(&survey, at, static_cast<int64_t>(best.number));
        if (survey.distances) write_distance(&survey, at, degrees_between(center, best.direction));
    }
}

pentad_status fill(pentad_context *ctx, qtm_survey survey, qtm_generation tiles)
{
    const int threads = tiles.height > 3 ? FILLING_THREADS : WARP_SIZE;
    return pentad_launch(ctx, fill_tiles, {tiles.count, threads}, survey, tiles);
}

pentad_status divide(pentad_context *ctx, qtm_survey survey, qtm_generation parents,
                     qtm_generation children)
{
    const int threads = parents.count <= 256    ? MOST_THREADS
                        : parents.count <= 4096 ? 4 * WARP_SIZE
                                                : WARP_SIZE;
    return pentad_launch(ctx, divide_tiles, {4 * parents.count, threads}, survey, parents,
                         children);
}

} // namespace

const pentad_qtm_voronoi_kernels pentad_qtm_voronoi_kernels_cuda = {divide, fill};
