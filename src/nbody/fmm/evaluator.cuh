// An evaluator on the GPU: its launches, and the direct sums that judge a trial.
#include "core/buffer.h"
#include "nbody/fmm/passes.cuh"
#include "nbody/fmm/walk.cuh"

// ---- The sample ----

constexpr int SAMPLES_PER_WARP = 4;

// A warp sums one part of the sources for a few of the sample. A block's warps share the part.
template <nbody_law LAW>
static __global__ void __launch_bounds__(THREADS)
    sum_sample_parts(const __grid_constant__ fmm_cells all)
{
    const int first = static_cast<int>(thread_number() / WARP_SIZE) * SAMPLES_PER_WARP;
    int32_t slots[SAMPLES_PER_WARP];
    pulled targets[SAMPLES_PER_WARP];
    for (int t = 0; t < SAMPLES_PER_WARP; t++) {
        slots[t] = sample_slot(&all, first + t);
        targets[t] = load_pulled(all, slots[t]);
    }
    const int32_t begin = sample_part_start(&all, blockIdx.y),
                  end = sample_part_start(&all, blockIdx.y + 1);
    const auto sum = [&](bool may_be_self) {
#pragma unroll(sizeof(real) == 4 && LAW == NBODY_PLUMMER ? 4 : 1)
        for (int32_t slot = begin + pentad_lane(); slot < end; slot += WARP_SIZE) {
            const fmm_body source = as_source(all.bodies[slot]);
            const real size2 = LAW == NBODY_PLUMMER ? all.size2 : size2_of(&all, slot);
            for (int t = 0; t < SAMPLES_PER_WARP; t++)
                add_pull_unless(LAW, &source, size2, &targets[t], may_be_self, slot == slots[t]);
        }
    };
    if (begin <= slots[SAMPLES_PER_WARP - 1] && end > slots[0])
        sum(true);
    else
        sum(false);

    for (int t = 0; t < SAMPLES_PER_WARP; t++)
        for (int c = 0; c < NBODY_COMPONENTS; c++) {
            real total = targets[t].sums[c];
            for (int distance = 1; distance < WARP_SIZE; distance *= 2)
                total += __shfl_xor_sync(ALL_LANES, total, distance);
            if (pentad_lane() == 0) all.sample_parts[blockIdx.y][first + t].of[c] = total;
        }
}

static __global__ void __launch_bounds__(FMM_SAMPLES) judge(const __grid_constant__ fmm_cells all)
{
    __shared__ fmm_errors errors[FMM_SAMPLES];
    const int sample = static_cast<int>(threadIdx.x);
    errors[sample] = errors_of_sample(&all, sample);
    for (int half = FMM_SAMPLES / 2; half > 0; half /= 2) {
        __syncthreads();
        if (sample < half) errors[sample] = join_errors(errors[sample], errors[sample + half]);
    }
    if (sample == 0) all.tree.counters->cells.errors = errors[0];
}

// ---- The table ----

static pentad_status build(pentad_context *ctx, const fmm_tree *tree)
{
    const fmm_cells all = lay_out_cells(tree);
    PENTAD_TRY(pentad_zero_bytes(ctx, all.group_ends, PENTAD_DEVICE, zeroed_bytes(&all)));
    PENTAD_TRY(run_pass<pack_body>(ctx, all, tree->sorting.count));
    PENTAD_TRY(run_pass<build_from_leaf>(ctx, all, tree->leaf_count));
    PENTAD_TRY(run_pass<prepare_group>(ctx, all, tree->leaf_count));
    return under_law(tree->field.system.law, [&](auto law) {
        return pentad_launch(ctx, sum_sample_parts<decltype(law)::value>,
                             {FMM_SAMPLES / (WARPS * SAMPLES_PER_WARP), THREADS, 0, SAMPLE_PARTS},
                             all);
    });
}

static pentad_status launch_walks(pentad_context *ctx, const fmm_cells &all, int64_t begin,
                                  int64_t end, bool is_trial)
{
    int32_t *next_leaf = &all.tree.counters->cells.next_leaf;
    PENTAD_TRY(pentad_zero_bytes(ctx, next_leaf, PENTAD_DEVICE, sizeof *next_leaf));
    return pentad_launch(
        ctx, sum_groups,
        pentad_shape_resident(ctx, sum_groups, end - begin, WALK_WARPS, WALK_WARPS * WARP_SIZE),
        all, begin, end, is_trial);
}

static pentad_status try_sample(pentad_context *ctx, const fmm_tree *tree)
{
    const fmm_cells all = lay_out_cells(tree);
    PENTAD_TRY(launch_walks(ctx, all, 0, FMM_SAMPLES, true));
    return pentad_launch(ctx, judge, {1, FMM_SAMPLES}, all);
}

// On an H100 a launch then takes some tens of milliseconds, and on a slower card has fewer.
constexpr double LEAVES_PER_LAUNCH = 1 << 20;

static pentad_status sum(pentad_context *ctx, const fmm_tree *tree)
{
    const fmm_cells all = lay_out_cells(tree);
    const auto per_launch = static_cast<int64_t>(
        ceil(LEAVES_PER_LAUNCH * pentad_nbody_cuda_relative_speed(ctx, &tree->field.system)));
    for (int64_t begin = 0; begin < tree->leaf_count; begin += per_launch) {
        PENTAD_TRY(
            report_launches(ctx, tree->field, static_cast<double>(begin) / tree->leaf_count));
        PENTAD_TRY(
            launch_walks(ctx, all, begin, pentad_min(begin + per_launch, tree->leaf_count), false));
    }
    return PENTAD_OK;
}

extern const fmm_evaluator FMM_EVALUATOR = {room_bytes, build, try_sample, sum};
