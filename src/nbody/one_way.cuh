// The pull of all sources on any number of targets. With d and w a source's position and velocity
// less the target's: a = sum of m pull d, and its rate is the sum of m (pull w + bend (d.w) d).
//
// Work:     a lane owns one target of a tile of 32. A block takes one tile and one slice of the
//           sources, which its warps share out. The fewer the targets, the more slices there are,
//           so even one target fills the GPU. Where sources are few, each warp takes its own tile.
// Limit:    the float64 units: some 35 instructions a pair with the rate, and 20 without.
// Rounding: 32 terms in a row are folded into a long sum, and warps and slices are added in a fixed
//           order. It depends on how many the targets are, but not on their order.
//
// A Job has target(k), and finish(k, sums), which one thread calls for each target.
#ifndef PENTAD_NBODY_ONE_WAY_CUH
#define PENTAD_NBODY_ONE_WAY_CUH

#include "nbody/device.cuh"
#include "nbody/one_way.h"
#include "nbody/tiles.h"

constexpr int BLOCKS_PER_MULTIPROCESSOR = 2;

// Items for each block. With this many, little is lost if the last wave is not full.
constexpr int MOST_WAVES = 8;

static inline int64_t most_blocks(const pentad_context *ctx)
{
    return int64_t{BLOCKS_PER_MULTIPROCESSOR} * ctx->gpu_info.multiprocessors;
}

// Room for each slice's sums: (component, target, slice).
static inline size_t partial_bytes(const pentad_context *ctx)
{
    return sizeof(double) * NBODY_SUMS * WARP_SIZE * MOST_WAVES * most_blocks(ctx);
}

struct slicing {
    int targets, tiles, slices;
    bool warps_apart;
};

static __host__ __device__ __forceinline__ slicing slice_for(int targets, int sources, int blocks)
{
    constexpr int FEWEST_PER_WARP = 8, MOST_SLICES = 128;
    const int tiles = (targets + WARP_SIZE - 1) / WARP_SIZE;
    const int waves = min((MOST_WAVES * min(tiles, blocks) + blocks - 1) / blocks, MOST_WAVES);
    const int most = min(sources / (FEWEST_PER_WARP * WARPS), MOST_SLICES);
    return {targets, tiles, max(min(waves * blocks / max(tiles, 1), most), 1), most == 0};
}

// 32 sources, as pairs of rows. The softening's row holds the law's squared length.
using staged_chunk = double2[MOVING_SOURCE_ROWS / 2][WARP_SIZE];

template <bool MOVE> constexpr int SUMS = MOVE ? int{NBODY_SUMS} : int{NBODY_COMPONENTS};

template <nbody_law LAW, bool MOVE>
static __device__ __forceinline__ void pull_target(const nbody_target &target, double size2,
                                                   const staged_chunk &chunk, int place,
                                                   bool is_self, double (&sums)[SUMS<MOVE>])
{
    double source[MOVING_SOURCE_ROWS], d[3];
    for (int row = 0; row < MOVING_SOURCE_ROWS; row += 2) {
        const double2 both = chunk[row / 2][place];
        source[row] = both.x;
        source[row + 1] = both.y;
    }
    for (int axis = 0; axis < 3; axis++)
        d[axis] = source[SOURCE_POSITION + axis] - target.position[axis];
    if (LAW != NBODY_PLUMMER) size2 = fmax(size2, source[SOURCE_SOFTENING]);

    // Any length keeps a body's pull on itself finite, and a mass of 0 then removes it.
    const double mass = is_self ? 0 : source[SOURCE_MASS];
    const f64_pair pair = nbody_pair_law(LAW, d, is_self ? 1 : size2);
    const double pull = mass * pair.pull;
    for (int axis = 0; axis < 3; axis++) sums[axis] = fma(pull, d[axis], sums[axis]);
    if constexpr (MOVE) {
        sums[NBODY_TIDE] += pull;
        double approach = 0;
        for (int axis = 0; axis < 3; axis++) {
            const double w = source[SOURCE_VELOCITY + axis] - target.velocity[axis];
            approach = fma(d[axis], w, approach);
            sums[NBODY_JERK + axis] = fma(pull, w, sums[NBODY_JERK + axis]);
        }
        const double turn = mass * pair.bend * approach;
        for (int axis = 0; axis < 3; axis++)
            sums[NBODY_JERK + axis] = fma(turn, d[axis], sums[NBODY_JERK + axis]);
    } else {
        sums[NBODY_POTENTIAL] = fma(mass, pair.depth, sums[NBODY_POTENTIAL]);
    }
}

// A warp's targets against the sources from `begin` to `end`.
template <nbody_law LAW, bool MOVE>
static __device__ __forceinline__ void sweep_sources(const nbody_sources &sources, int begin,
                                                     int end, const nbody_target &target,
                                                     double (&total)[SUMS<MOVE>])
{
    __shared__ staged_chunk chunks[WARPS];
    staged_chunk &chunk = chunks[threadIdx.x / WARP_SIZE];
    const int lane = static_cast<int>(threadIdx.x) % WARP_SIZE;
    const double size2 = nbody_size_squared(LAW, target.softening);
    double running[SUMS<MOVE>] = {};

    for (int first = begin; first < end; first += WARP_SIZE) {
        const int length = min(end - first, WARP_SIZE),
                  self = static_cast<int>(target.self) - first;
        double source[MOVING_SOURCE_ROWS] = {};
        for (int row = 0; row < (MOVE ? MOVING_SOURCE_ROWS : STILL_SOURCE_ROWS); row++)
            if (row != SOURCE_SOFTENING || LAW != NBODY_PLUMMER)
                source[row] = nbody_source_row(&sources, row)[first + min(lane, length - 1)];
        source[SOURCE_SOFTENING] = nbody_size_squared(LAW, source[SOURCE_SOFTENING]);
        __syncwarp();
        for (int row = 0; row < MOVING_SOURCE_ROWS; row += 2)
            chunk[row / 2][lane] = {source[row], source[row + 1]};
        __syncwarp();

#pragma unroll 4
        for (int place = 0; place < length; place++)
            pull_target<LAW, MOVE>(target, size2, chunk, place, place == self, running);
        for (int c = 0; c < SUMS<MOVE>; c++) NBODY_FOLD(double, total[c], running[c]);
    }
}

// Leaves the sum of all the block's warps with the first.
template <int COUNT> static __device__ __forceinline__ void add_warps(double (&sums)[COUNT])
{
    __shared__ double gathered[WARPS][COUNT][WARP_SIZE];
    const unsigned lane = threadIdx.x % WARP_SIZE, warp = threadIdx.x / WARP_SIZE;
    __syncthreads();
    for (int c = 0; c < COUNT; c++) gathered[warp][c][lane] = sums[c];
    __syncthreads();
    for (int other = 1; other < WARPS && warp == 0; other++)
        for (int c = 0; c < COUNT; c++) sums[c] += gathered[other][c][lane];
}

// With one slice this finishes the targets. With more, finish_slices() must follow a grid barrier.
template <nbody_law LAW, bool MOVE, typename Job>
static __device__ __forceinline__ void sum_slices(const nbody_sources &sources, const slicing cut,
                                                  double *partials, const Job &job)
{
    const int lane = static_cast<int>(threadIdx.x) % WARP_SIZE;
    const int warp = static_cast<int>(threadIdx.x) / WARP_SIZE;
    const int count = static_cast<int>(sources.count);
    const int ways = cut.warps_apart ? 1 : cut.slices * WARPS, share = (count + ways - 1) / ways;
    const int items = cut.warps_apart ? (cut.tiles + WARPS - 1) / WARPS : cut.tiles * cut.slices;

    for (int item = static_cast<int>(blockIdx.x); item < items;
         item += static_cast<int>(gridDim.x)) {
        const int tile = cut.warps_apart ? item * WARPS + warp : item % cut.tiles;
        const int slice = item / cut.tiles, k = tile * WARP_SIZE + lane;
        const int begin = cut.warps_apart ? 0 : (slice * WARPS + warp) * share;
        double sums[SUMS<MOVE>] = {};
        sweep_sources<LAW, MOVE>(sources, begin, min(begin + share, count),
                                 job.target(min(k, cut.targets - 1)), sums);
        if (!cut.warps_apart) add_warps(sums);
        if (k >= cut.targets || (warp > 0 && !cut.warps_apart)) continue;

        if (cut.slices == 1) job.finish(k, sums);
        for (int c = 0; c < SUMS<MOVE> && cut.slices > 1; c++)
            partials[(c * cut.targets + k) * cut.slices + slice] = sums[c];
    }
}

// A group of lanes adds a target's slices, and its first lane finishes the target.
template <bool MOVE, typename Job>
static __device__ __forceinline__ void finish_slices(const slicing cut, const double *partials,
                                                     const Job &job)
{
    int width = 1;
    while (width < WARP_SIZE && 4 * width < cut.slices) width *= 2;

    // Warps take their turns across the blocks, so that a few targets spread over the GPU.
    const int lane = static_cast<int>(threadIdx.x) % WARP_SIZE, groups = WARP_SIZE / width;
    const int turn = static_cast<int>(threadIdx.x / WARP_SIZE * gridDim.x + blockIdx.x);
    for (int first = turn * groups; first < cut.targets;
         first += static_cast<int>(gridDim.x) * WARPS * groups) {
        const int k = first + lane / width;
        double sums[SUMS<MOVE>] = {};
#pragma unroll 4
        for (int slice = lane % width; slice < cut.slices && k < cut.targets; slice += width)
            for (int c = 0; c < SUMS<MOVE>; c++)
                sums[c] += partials[(c * cut.targets + k) * cut.slices + slice];
        for (int distance = width / 2; distance > 0; distance /= 2)
            for (double &sum : sums) sum += __shfl_xor_sync(ALL_LANES, sum, distance);
        if (k < cut.targets && lane % width == 0) job.finish(k, sums);
    }
}

#endif
