// Makes a step's kernel and its launcher.
#ifndef PENTAD_MULTIGRID_STEP_DEVICE_CUH
#define PENTAD_MULTIGRID_STEP_DEVICE_CUH

#include "core/cuda.cuh"
#include "multigrid/step.h"

constexpr int STEP_THREADS = 256;

// Leaves the block's total in `*total`.
template <bool IS_SUM> __device__ void reduce_block(double value, double *total)
{
    __shared__ double of_warp[STEP_THREADS / WARP_SIZE];
    const auto combine = [](double a, double b) { return IS_SUM ? a + b : fmax(a, b); };
    for (int distance = WARP_SIZE / 2; distance > 0; distance /= 2)
        value = combine(value, __shfl_down_sync(ALL_LANES, value, distance));
    __syncthreads();
    if (threadIdx.x % WARP_SIZE == 0) of_warp[threadIdx.x / WARP_SIZE] = value;
    __syncthreads();
    if (threadIdx.x > 0) return;
    for (int warp = 1; warp < STEP_THREADS / WARP_SIZE; warp++)
        value = combine(value, of_warp[warp]);
    *total = value;
}

// Work:     a thread takes places a grid's width apart, and a block fills one part of the tally.
// Rounding: the grid's width depends on the card alone, so runs on one card repeat bit for bit.
template <typename Step>
__global__ void __launch_bounds__(STEP_THREADS)
    take_step(const __grid_constant__ typename Step::Given given,
              const __grid_constant__ lattice box, tally *parts)
{
    pentad_await_previous_kernel();
    pentad_admit_next_kernel();
    tally found = empty_tally();
    const unsigned places = static_cast<unsigned>(box.cells);
    for (unsigned first = blockIdx.x * STEP_THREADS; first < places;
         first += gridDim.x * STEP_THREADS) {
        const unsigned index = first + threadIdx.x;
        if (index < places) Step::take(&given, place_of(&box, static_cast<int32_t>(index)), &found);
        __syncwarp(); // Lanes that a step's loops have parted would otherwise stay apart.
    }
#pragma unroll
    for (int k = 0; k < Step::SUMS; k++)
        reduce_block<true>(found.sum[k], &parts[blockIdx.x].sum[k]);
#pragma unroll
    for (int k = 0; k < Step::MAXIMA; k++)
        reduce_block<false>(found.most[k], &parts[blockIdx.x].most[k]);
}

template <typename Step>
pentad_status launch_step(const pentad_context *ctx, const step_job *job, int64_t *parts)
{
    pentad_launch_shape shape = pentad_shape_covering(job->box.cells, STEP_THREADS, STEP_THREADS);
    if (Step::SUMS + Step::MAXIMA > 0) {
        shape =
            pentad_shape_resident(ctx, take_step<Step>, job->box.cells, STEP_THREADS, STEP_THREADS);
        shape.blocks = pentad_min(shape.blocks, MOST_PARTS);
    }
    shape.early = true;
    *parts = shape.blocks;
    return pentad_launch(ctx, take_step<Step>, shape,
                         *static_cast<const typename Step::Given *>(job->arguments), job->box,
                         job->parts);
}

// NOLINTBEGIN(bugprone-macro-parentheses): one argument is a type.
#define DEFINE_STEP(name, Arguments, sums, maxima)                                                 \
    struct name##_step {                                                                           \
        using Given = Arguments;                                                                   \
        static constexpr int SUMS = sums, MAXIMA = maxima;                                         \
        static __device__ __forceinline__ void take(const Given *given, place at, tally *found)    \
        {                                                                                          \
            name(given, at, found);                                                                \
        }                                                                                          \
    };                                                                                             \
    pentad_status pentad_launch_##name(const pentad_context *ctx, const step_job *job,             \
                                       int64_t *parts)                                             \
    {                                                                                              \
        return launch_step<name##_step>(ctx, job, parts);                                          \
    }
// NOLINTEND(bugprone-macro-parentheses)

#endif
