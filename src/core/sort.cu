// The radix sort on the GPU. CUB's would tie the library to the C++ runtime.
#include "core/sort.h"

#include "core/cuda.cuh"

constexpr int SORT_THREADS = SORT_DIGITS; // So a thread can stand for a digit.
constexpr int SORT_WARPS = SORT_THREADS / WARP_SIZE;
constexpr int ITEMS = SORT_TILE / SORT_THREADS;

// The sum of `value` over the block's earlier threads. Every thread of the block calls it.
static __device__ int sum_before(int value, int &total)
{
    __shared__ int warp_totals[WARP_SIZE];
    const int lane = pentad_lane(), warp = static_cast<int>(threadIdx.x / WARP_SIZE);
    const int running = pentad_warp_running_sum(value);
    __syncthreads();
    if (lane == WARP_SIZE - 1) warp_totals[warp] = running;
    __syncthreads();
    const int own = lane < static_cast<int>(blockDim.x / WARP_SIZE) ? warp_totals[lane] : 0;
    const int of_warps = pentad_warp_running_sum(own);
    total = __shfl_sync(ALL_LANES, of_warps, WARP_SIZE - 1);
    return __shfl_sync(ALL_LANES, of_warps - own, warp) + running - value;
}

// ---- Running sums ----

constexpr int SCAN_THREADS = 1024;

static __global__ void __launch_bounds__(SCAN_THREADS)
    scan_rows(int32_t *counts, int64_t length, int32_t *totals)
{
    int32_t *row = counts + blockIdx.x * length;
    int carried = 0;
    for (int64_t begin = 0; begin < length; begin += SCAN_THREADS * ITEMS) {
        const int64_t first = begin + int64_t{threadIdx.x} * ITEMS;
        int own[ITEMS], sum = 0, total;
        for (int k = 0; k < ITEMS; k++) {
            own[k] = first + k < length ? row[first + k] : 0;
            sum += own[k];
        }
        sum = carried + sum_before(sum, total);
        for (int k = 0; k < ITEMS; k++) {
            if (first + k < length) row[first + k] = sum;
            sum += own[k];
        }
        carried += total;
    }
    if (threadIdx.x == 0) totals[blockIdx.x] = carried;
}

pentad_status pentad_gpu_scan_rows(pentad_context *ctx, int32_t *counts, int rows, int64_t length,
                                   int32_t *totals)
{
    return pentad_launch(ctx, scan_rows, {rows, SCAN_THREADS}, counts, length, totals);
}

// ---- A pass. The tallies are each digit's total, and then a row of tiles for each digit. ----

static __device__ int32_t &own_tally(const pentad_sorting &sorting)
{
    return sorting.tallies[SORT_DIGITS + int64_t{threadIdx.x} * gridDim.x + blockIdx.x];
}

static __global__ void __launch_bounds__(SORT_THREADS)
    count_digits(const pentad_sorting sorting, int shift)
{
    __shared__ int counts[SORT_DIGITS];
    counts[threadIdx.x] = 0;
    __syncthreads();
    for (int k = 0; k < ITEMS; k++) {
        const int64_t item = int64_t{blockIdx.x} * SORT_TILE + k * SORT_THREADS + threadIdx.x;
        if (item < sorting.count)
            atomicAdd(&counts[pentad_sort_digit(sorting.items.keys[item], shift)], 1);
    }
    __syncthreads();
    own_tally(sorting) = counts[threadIdx.x];
}

static __device__ unsigned lanes_with_same(int digit)
{
    unsigned lanes = ALL_LANES;
    for (int bit = 1; bit < SORT_DIGITS; bit *= 2) {
        const unsigned set = __ballot_sync(ALL_LANES, (digit & bit) != 0);
        lanes &= (digit & bit) != 0 ? set : ~set;
    }
    return lanes;
}

// Work:  a warp ranks a stretch of the tile by digit. The block then sorts the tile in shared
//        memory, so that each digit's items leave it as one run.
// Limit: memory.
// Edges: the last tile is padded with the highest key, which a stable sort leaves at its end.
static __global__ void __launch_bounds__(SORT_THREADS)
    deal_out(const pentad_sorting sorting, int shift)
{
    __shared__ int places[SORT_WARPS][SORT_DIGITS], moves[SORT_DIGITS];
    __shared__ uint64_t sorted_keys[SORT_TILE];
    __shared__ int32_t sorted_values[SORT_TILE];
    const int lane = pentad_lane(), warp = static_cast<int>(threadIdx.x / WARP_SIZE);
    const int64_t tile = int64_t{blockIdx.x} * SORT_TILE;

    uint64_t keys[ITEMS];
    int32_t values[ITEMS], ranks[ITEMS];
    for (int k = 0; k < ITEMS; k++) {
        const int64_t item = tile + (warp * ITEMS + k) * WARP_SIZE + lane;
        keys[k] = item < sorting.count ? sorting.items.keys[item] : UINT64_MAX;
        values[k] = item < sorting.count ? sorting.items.values[item] : 0;
    }
    for (int digit = lane; digit < SORT_DIGITS; digit += WARP_SIZE) places[warp][digit] = 0;
    for (int k = 0; k < ITEMS; k++) {
        const int digit = pentad_sort_digit(keys[k], shift);
        const unsigned peers = lanes_with_same(digit);
        __syncwarp();
        ranks[k] = places[warp][digit] + pentad_lanes_before(peers);
        __syncwarp();
        if (peers >> lane == 1) places[warp][digit] = ranks[k] + 1;
    }
    __syncthreads();

    int count = 0, total;
    for (auto &of_warp : places) count += of_warp[threadIdx.x];
    int place = sum_before(count, total);
    moves[threadIdx.x] =
        sum_before(sorting.tallies[threadIdx.x], total) + own_tally(sorting) - place;
    for (auto &of_warp : places) {
        count = of_warp[threadIdx.x];
        of_warp[threadIdx.x] = place;
        place += count;
    }
    __syncthreads();

    for (int k = 0; k < ITEMS; k++) {
        place = places[warp][pentad_sort_digit(keys[k], shift)] + ranks[k];
        sorted_keys[place] = keys[k];
        sorted_values[place] = values[k];
    }
    __syncthreads();
    for (int k = 0; k < ITEMS; k++) {
        place = k * SORT_THREADS + static_cast<int>(threadIdx.x);
        if (tile + place >= sorting.count) break;
        const int to = moves[pentad_sort_digit(sorted_keys[place], shift)] + place;
        sorting.spare.keys[to] = sorted_keys[place];
        sorting.spare.values[to] = sorted_values[place];
    }
}

pentad_status pentad_gpu_sort(pentad_context *ctx, pentad_sorting *sorting, int bits)
{
    const pentad_launch_shape tiles =
        pentad_shape_covering(sorting->count, SORT_TILE, SORT_THREADS);
    for (int shift = 0; shift < bits; shift += SORT_DIGIT_BITS) {
        PENTAD_TRY(pentad_launch(ctx, count_digits, tiles, *sorting, shift));
        PENTAD_TRY(pentad_gpu_scan_rows(ctx, sorting->tallies + SORT_DIGITS, SORT_DIGITS,
                                        tiles.blocks, sorting->tallies));
        PENTAD_TRY(pentad_launch(ctx, deal_out, tiles, *sorting, shift));
        pentad_swap_with_spare(sorting);
    }
    return PENTAD_OK;
}
