// The pull of all sources on any number of targets. With d and w a source's position and velocity
// less the target's, a is the sum of m pull d, and its rate that of m pull (w + steepness (d.w) d).
//
// Work:     a lane owns one target of a tile of 32. A block takes one tile and one slice of the
//           sources, which its warps share out. The fewer the targets, the more slices there are,
//           so even one target fills the GPU. Where sources are few, each warp takes its own tile.
// Limit:    arithmetic. A pair takes 18 float64 instructions, or with the rate 32 in either type.
// Rounding: 16 terms in a row are folded into a long sum, and warps and slices are added in a fixed
//           order. It depends on how many the targets are, but not on their order.
//
// A Job has target(k), and finish(k, sums), which one thread calls for each target.
#ifndef PENTAD_NBODY_ONE_WAY_CUH
#define PENTAD_NBODY_ONE_WAY_CUH

#include "nbody/one_way.h"
#include "nbody/pull.cuh"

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

PENTAD_INLINE slicing slice_for(int targets, int sources, int blocks)
{
    constexpr int FEWEST_PER_WARP = 8, MOST_SLICES = 128;
    const auto least = [](int a, int b) { return a < b ? a : b; };
    const int tiles = (targets + WARP_SIZE - 1) / WARP_SIZE;
    const int waves = (MOST_WAVES * least(tiles, blocks) + blocks - 1) / blocks;
    const int most = least(sources / (FEWEST_PER_WARP * WARPS), MOST_SLICES);
    const int slices = tiles > 0 ? least(waves * blocks / tiles, most) : 0;
    return {targets, tiles, slices > 1 ? slices : 1, most == 0};
}

// A source or a target, as the sources are stored. The softening's row holds the law's squared
// length.
template <typename Real> struct alignas(16) stored_body {
    static constexpr int ROWS = IS_SINGLE<Real> ? int{SINGLE_SOURCE_ROWS} : int{MOVING_SOURCE_ROWS};
    Real values[ROWS];
};

template <bool MOVE> constexpr int SUMS = MOVE ? int{NBODY_SUMS} : int{NBODY_COMPONENTS};

template <nbody_law LAW, typename Real, int COUNT>
static __device__ __forceinline__ void pull_target(const stored_body<Real> &target,
                                                   const stored_body<Real> source, bool is_self,
                                                   Real (&sums)[COUNT])
{
    const auto offset = [&](int row) { return source.values[row] - target.values[row]; };
    Real size2 = target.values[SOURCE_SOFTENING];
    if (LAW != NBODY_PLUMMER) size2 = max(size2, source.values[SOURCE_SOFTENING]);

    // Any length keeps a body's pull on itself finite, and a mass of 0 then removes it.
    const Real mass = is_self ? 0 : source.values[SOURCE_MASS];
    Real d[3], r2 = LAW == NBODY_SPLINE ? SMALLEST<Real> : size2;
    if (is_self) r2 = 1;
    for (int axis = 0; axis < 3; axis++) {
        d[axis] = offset(SOURCE_POSITION + axis);
        if constexpr (IS_SINGLE<Real>) d[axis] += offset(SOURCE_REST + axis);
        r2 = fma(d[axis], d[axis], r2);
    }
    const auto pair = LAW == NBODY_SPLINE && r2 < size2 ? spline(r2, size2) : plummer(r2);
    const Real pull = mass * pair.pull;
    for (int axis = 0; axis < 3; axis++) sums[axis] = fma(pull, d[axis], sums[axis]);

    if constexpr (COUNT == NBODY_SUMS) {
        Real w[3];
        for (int axis = 0; axis < 3; axis++) w[axis] = offset(SOURCE_VELOCITY + axis);
        const Real turn = pair.steepness * fma(d[2], w[2], fma(d[1], w[1], d[0] * w[0]));
        for (int axis = 0; axis < 3; axis++) w[axis] = fma(turn, d[axis], w[axis]);
        for (int axis = 0; axis < 3; axis++)
            sums[NBODY_JERK + axis] = fma(pull, w[axis], sums[NBODY_JERK + axis]);
        sums[NBODY_MAGNITUDE] = fma(mass, pair.depth * pair.depth, sums[NBODY_MAGNITUDE]);
        sums[NBODY_TIDE] += pull;
    } else {
        sums[NBODY_POTENTIAL] = fma(mass, pair.depth, sums[NBODY_POTENTIAL]);
    }
}

template <nbody_law LAW, typename Real, bool MOVE>
static __device__ __forceinline__ stored_body<Real> load_source(const nbody_sources &sources,
                                                                int slot)
{
    stored_body<Real> source = {};
    for (int row = 0; row < (MOVE ? stored_body<Real>::ROWS : int{STILL_SOURCE_ROWS}); row++)
        if (row != SOURCE_SOFTENING || LAW != NBODY_PLUMMER)
            source.values[row] =
                static_cast<const Real *>(sources.rows)[nbody_source_index(&sources, row, slot)];
    Real &size = source.values[SOURCE_SOFTENING];
    size = static_cast<Real>(nbody_size_squared(LAW, size));
    return source;
}

// A warp's targets against the sources from `begin` to `end`. The sums are of stored values.
template <nbody_law LAW, typename Real, bool MOVE>
static __device__ __forceinline__ void sweep_sources(const nbody_sources &sources, int begin,
                                                     int end, const nbody_target &given,
                                                     double (&sums)[SUMS<MOVE>])
{
    constexpr int TERMS_PER_FOLD = 16;
    __shared__ stored_body<Real> chunks[WARPS][WARP_SIZE];
    if (begin >= end) return;
    const int lane = static_cast<int>(threadIdx.x) % WARP_SIZE;
    stored_body<Real> *chunk = chunks[threadIdx.x / WARP_SIZE], own;
    const auto stage = [&](int first) {
        const auto source = load_source<LAW, Real, MOVE>(sources, min(first + lane, end - 1));
        __syncwarp();
        chunk[lane] = source;
        __syncwarp();
    };

    stage(begin);
    for (int row = 0; row < stored_body<Real>::ROWS; row++)
        own.values[row] = static_cast<Real>(nbody_target_as_stored(&sources, &given, row));
    own.values[SOURCE_SOFTENING] =
        static_cast<Real>(nbody_size_squared(LAW, own.values[SOURCE_SOFTENING]));

    Real total[SUMS<MOVE>] = {}, running[SUMS<MOVE>] = {};
    for (int first = begin; first < end; first += TERMS_PER_FOLD) {
        const int place = (first - begin) % WARP_SIZE, length = min(end - first, TERMS_PER_FOLD);
        const int self = static_cast<int>(given.self) - first;
        if (place == 0 && first > begin) stage(first);
        if (length < TERMS_PER_FOLD || __any_sync(ALL_LANES, self >= 0 && self < length)) {
#pragma unroll 4
            for (int k = 0; k < length; k++)
                pull_target<LAW>(own, chunk[place + k], k == self, running);
        } else {
#pragma unroll 4
            for (int k = 0; k < TERMS_PER_FOLD; k++)
                pull_target<LAW>(own, chunk[place + k], false, running);
        }
        for (int c = 0; c < SUMS<MOVE>; c++) NBODY_FOLD(Real, total[c], running[c]);
    }
    for (int c = 0; c < SUMS<MOVE>; c++) sums[c] = total[c];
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
template <nbody_law LAW, typename Real, bool MOVE, typename Job>
static __device__ __forceinline__ void sum_slices(nbody_sources sources, const slicing cut,
                                                  double *partials, const Job &job)
{
    const int lane = static_cast<int>(threadIdx.x) % WARP_SIZE;
    const int warp = static_cast<int>(threadIdx.x) / WARP_SIZE;
    const int count = static_cast<int>(sources.count);
    sources.single = IS_SINGLE<Real>;
    const int ways = cut.warps_apart ? 1 : cut.slices * WARPS;
    const int share = (count + ways * 4 - 1) / (ways * 4) * 4;
    const int items = cut.warps_apart ? (cut.tiles + WARPS - 1) / WARPS : cut.tiles * cut.slices;

    for (int item = static_cast<int>(blockIdx.x); item < items;
         item += static_cast<int>(gridDim.x)) {
        const int tile = cut.warps_apart ? item * WARPS + warp : item % cut.tiles;
        const int slice = item / cut.tiles, k = tile * WARP_SIZE + lane;
        const int begin = cut.warps_apart ? 0 : (slice * WARPS + warp) * share;
        double sums[SUMS<MOVE>] = {};
        sweep_sources<LAW, Real, MOVE>(sources, begin, min(begin + share, count),
                                       job.target(min(k, cut.targets - 1)), sums);
        if (!cut.warps_apart) add_warps(sums);
        if (k >= cut.targets || (warp > 0 && !cut.warps_apart)) continue;

        for (int c = 0; c < SUMS<MOVE>; c++) sums[c] = nbody_sum_in_units(&sources, c, sums[c]);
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
