// Hermite's block steps on the GPU.
#include <cooperative_groups.h>

#include "nbody/hermite.h"
#include "nbody/one_way.cuh"

// What the grid agrees on, at the head of the work space. It starts as zeros, so the least of
// something is kept as the greatest of its opposite. Blocks of even and odd number take turns.
struct agreement {
    unsigned long long due_count[2];
    unsigned long long time_left[2]; // In the epoch after the next block, as a double's bits.
    unsigned long long inverted_fault;
    nbody_blocks result;
};

// The partial sums follow it, in the room that a field's sum has for its sources and its own.
constexpr int AGREEMENT_WORDS = 32;
static_assert(sizeof(agreement) <= sizeof(double[AGREEMENT_WORDS]) &&
              AGREEMENT_WORDS <= STILL_SOURCE_ROWS * 16);

struct block_job {
    const nbody_hermite &hermite;
    double now;
    agreement *agreed;
    int turn;

    __device__ int slot_of(int k) const
    {
        return hermite.purpose == HERMITE_STEP ? hermite.due[k]
                                               : static_cast<int>(hermite.first_slot) + k;
    }

    __device__ nbody_target target(int k) const
    {
        return hermite_target(&hermite, slot_of(k), now);
    }

    // The shortest step always ends first, and it is that of a body that has just moved.
    __device__ void finish(int k, const double *sums) const
    {
        const int slot = slot_of(k);
        const uint64_t fault = hermite_correct(&hermite, slot, now, sums);
        if (fault != PENTAD_NO_FAULT) atomicMax(&agreed->inverted_fault, ~fault);
        atomicMax(&agreed->time_left[turn],
                  __double_as_longlong(1 - hermite_due_time(&hermite, slot)));
    }
};

static __device__ __forceinline__ void predict_and_list(const block_job &job)
{
    const nbody_hermite &h = job.hermite;

    // Warps take their turns across the blocks, so that a few bodies spread over the GPU.
    const int64_t turn = int64_t{threadIdx.x} / WARP_SIZE * gridDim.x + blockIdx.x;
    for (int64_t slot = turn * WARP_SIZE + threadIdx.x % WARP_SIZE; slot < h.system.count;
         slot += int64_t{gridDim.x} * THREADS) {
        const bool is_due = h.purpose == HERMITE_STEP && hermite_due_time(&h, slot) == job.now;
        const nbody_target predicted = hermite_target(&h, slot, job.now);
        for (int axis = 0; axis < 3 && slot < h.sources.count; axis++) {
            nbody_set_source(&h.sources, SOURCE_POSITION + axis, slot, predicted.position[axis]);
            nbody_set_source(&h.sources, SOURCE_VELOCITY + axis, slot, predicted.velocity[axis]);
        }
        if (is_due) h.due[atomicAdd(&job.agreed->due_count[job.turn], 1)] = static_cast<int>(slot);
    }
}

// Many block steps in one launch. Every thread keeps its own copy of where the run stands.
//
// Work:     predict all bodies and list those that are due; sum their forces in slices; add the
//           slices and correct the bodies. A barrier across the grid ends each of the three.
// Limit:    arithmetic for a large block, and the barriers' latency for a small one.
// Rounding: the list's order varies from run to run, but no sum depends on it.
template <nbody_law LAW, typename Real>
static __global__ void __launch_bounds__(THREADS, BLOCKS_PER_MULTIPROCESSOR)
    step_blocks(const __grid_constant__ nbody_hermite hermite, nbody_blocks blocks)
{
    const cooperative_groups::grid_group grid = cooperative_groups::this_grid();
    auto *agreed = static_cast<agreement *>(hermite.work);
    double *partials = static_cast<double *>(hermite.work) + AGREEMENT_WORDS;

    for (int turn = 0; hermite_goes_on(&hermite, &blocks); turn ^= 1) {
        const block_job job = {hermite, blocks.next, agreed, turn};
        predict_and_list(job);
        grid.sync();

        const auto due = static_cast<int>(hermite.purpose == HERMITE_STEP ? agreed->due_count[turn]
                                                                          : hermite.slots);
        if (thread_number() == 0) agreed->due_count[turn ^ 1] = agreed->time_left[turn ^ 1] = 0;
        const slicing cut =
            slice_for(due, static_cast<int>(hermite.sources.count), static_cast<int>(gridDim.x));
        sum_slices<LAW, Real, true>(hermite.sources, cut, partials, job);
        if (cut.slices > 1) {
            grid.sync();
            finish_slices<true>(cut, partials, job);
        }
        grid.sync();

        const auto left = static_cast<long long>(agreed->time_left[turn]);
        blocks.fault = ~agreed->inverted_fault;
        hermite_count_block(&blocks, due, 1 - __longlong_as_double(left));
    }
    if (thread_number() == 0) agreed->result = blocks;
}

pentad_status pentad_nbody_cuda_take_blocks(pentad_context *ctx, const nbody_hermite *hermite,
                                            nbody_blocks *blocks)
{
    constexpr int BODIES_PER_BLOCK = 16; // A small system's barriers are quicker with few blocks.
    auto *agreed = static_cast<agreement *>(hermite->work);
    PENTAD_TRY(pentad_zero_bytes(ctx, agreed, PENTAD_DEVICE, sizeof *agreed));
    PENTAD_TRY(under_law(hermite->system.law, [&](auto law) {
        constexpr nbody_law LAW = decltype(law)::value;
        const auto kernel =
            hermite->sources.single ? step_blocks<LAW, float> : step_blocks<LAW, double>;
        pentad_launch_shape shape = pentad_shape_resident(
            ctx, kernel, pentad_max(hermite->system.count, 1), BODIES_PER_BLOCK, THREADS);
        shape.blocks = pentad_min(shape.blocks, most_blocks(ctx));
        shape.cooperative = true;
        return pentad_launch(ctx, kernel, shape, *hermite, *blocks);
    }));
    return pentad_copy_bytes(ctx, &agreed->result, PENTAD_DEVICE, blocks, PENTAD_HOST,
                             sizeof *blocks);
}
