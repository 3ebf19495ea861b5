// A pass does one thing, `step(state, item)`, for each of many items. This runs one on the GPU.
#ifndef PENTAD_NBODY_FMM_PASSES_CUH
#define PENTAD_NBODY_FMM_PASSES_CUH

#include "nbody/device.cuh"

constexpr int PASS_THREADS = 128;

template <auto STEP, typename State>
static __global__ void __launch_bounds__(PASS_THREADS) each_item(const State state, int64_t items)
{
    const int64_t item = int64_t{blockIdx.x} * PASS_THREADS + threadIdx.x;
    if (item < items) STEP(&state, item);
}

template <auto STEP, typename State>
static pentad_status run_pass(pentad_context *ctx, const State &state, int64_t items)
{
    return pentad_launch(ctx, each_item<STEP, State>,
                         pentad_shape_covering(items, PASS_THREADS, PASS_THREADS), state, items);
}

#endif
