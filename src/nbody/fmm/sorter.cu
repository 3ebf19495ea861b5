// The order of the bodies, and the leaves, on the GPU.
#include "nbody/fmm/sorter.h"

#include "core/buffer.h"
#include "nbody/fmm/passes.cuh"

static __global__ void __launch_bounds__(THREADS) survey(const fmm_tree tree)
{
    uint64_t extremes[FMM_EXTREMES] = {};
    for (int64_t body = thread_number(); body < tree.sorting.count;
         body += int64_t{gridDim.x} * THREADS)
        survey_body(&tree.field, body, extremes);

    __shared__ uint64_t of_warps[WARPS][FMM_EXTREMES];
    for (int k = 0; k < FMM_EXTREMES; k++) {
        for (int distance = WARP_SIZE / 2; distance > 0; distance /= 2)
            keep_higher(&extremes[k], __shfl_xor_sync(ALL_LANES, extremes[k], distance));
        if (threadIdx.x % WARP_SIZE == 0) of_warps[threadIdx.x / WARP_SIZE][k] = extremes[k];
    }
    __syncthreads();
    if (threadIdx.x >= FMM_EXTREMES) return;
    uint64_t highest = 0;
    for (const auto &of_warp : of_warps) keep_higher(&highest, of_warp[threadIdx.x]);
    fmm_raise(&tree.counters->extremes[threadIdx.x], highest);
}

static_assert(FMM_CUTS_PER_WORD == WARP_SIZE, "a warp votes on a word");

static __device__ void cut_slot(const fmm_tree *tree, int64_t slot)
{
    const unsigned cuts = __ballot_sync(ALL_LANES, starts_leaf(tree, slot));
    if (slot % WARP_SIZE != 0) return;
    tree->cuts[slot / WARP_SIZE] = cuts;
    tree->cuts_before[slot / WARP_SIZE] = __popc(cuts);
}

static pentad_status sort(pentad_context *ctx, fmm_tree *tree)
{
    const int64_t count = tree->sorting.count, words = fmm_word_count(tree);
    if (tree->round == 0)
        PENTAD_TRY(pentad_launch(
            ctx, survey, pentad_shape_resident(ctx, survey, count, THREADS, THREADS), *tree));
    PENTAD_TRY(run_pass<make_key>(ctx, *tree, count));
    pentad_swap_with_spare(&tree->sorting);
    PENTAD_TRY(pentad_sort(ctx, PENTAD_BACKEND_CUDA, &tree->sorting, key_bits(tree)));

    PENTAD_TRY(pentad_zero_bytes(ctx, tree->reaches, PENTAD_DEVICE, words * sizeof *tree->reaches));
    PENTAD_TRY(run_pass<measure_depth>(ctx, *tree, count + 1));
    PENTAD_TRY(run_pass<cut_slot>(ctx, *tree, words * WARP_SIZE));
    return pentad_gpu_scan_rows(ctx, tree->cuts_before, 1, words, &tree->counters->round.leaves);
}

static pentad_status list_leaves(pentad_context *ctx, const fmm_tree *tree)
{
    return run_pass<list_leaves_of_word>(ctx, *tree, fmm_word_count(tree));
}

static pentad_status explain_failure(pentad_context *ctx, const fmm_tree *tree)
{
    return run_pass<find_fault>(ctx, *tree, 1);
}

extern const pentad_nbody_fmm_sorter pentad_nbody_fmm_sorter_cuda = {sort, list_leaves,
                                                                     explain_failure};
