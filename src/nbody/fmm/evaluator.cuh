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
    bool holds_sample = false;
    for (const int32_t slot : slots) holds_sample |= slot >= begin && slot < end;
    if (holds_sample)
        sum(true);
    else
        sum(false);

    for (int t = 0; t < SAMPLES_PER_WARP; t++)
        for (int c = 0; c < NBODY_COMPONENTS; c++) {
            const real total = total_across_warp(targets[t].sums[c]);
            if (pentad_lane() == 0) all.sample_parts[blockIdx.y][first + t].of[c] = total;
        }
}

static __global__ void __launch_bounds__(FMM_SAMPLES) judge(const __grid_constant__ fmm_cells all)
{
    __shared__ fmm_errors errors[FMM_SAMPLES];
    const int sample = static_cast<int>(threadIdx.x);
    errors[sample] = errors_of_sample(&all, sample);
    for (int count = FMM_SAMPLES; count > 1; count = (count + 1) / 2) {
        __syncthreads();
        if (sample < count / 2)
            errors[sample] = join_errors(errors[sample], errors[count - 1 - sample]);
    }
    if (sample == 0) all.tree.counters->cells.errors = errors[0];
}

// ---- The table ----

static pentad_status build(pentad_context *ctx, const fmm_tree *tree)
{
    const fmm_cells all = lay_out_cells(tree);
    PENTAD_TRY(pentad_zero_bytes(ctx, all.group_ends, PENTAD_DEVICE, all.zeroed_bytes));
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
    int32_t *next_ticket = &all.tree.counters->cells.next_ticket;
    PENTAD_TRY(pentad_zero_bytes(ctx, next_ticket, PENTAD_DEVICE, sizeof *next_ticket));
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

static pentad_status count_near(pentad_context *ctx, const fmm_tree *tree)
{
    return run_pass<count_near_bodies>(ctx, lay_out_cells(tree), COUNTING_SAMPLES);
}

// So many take some tens of milliseconds, which keeps a sum cancellable, but still fill the card.
static int64_t leaves_per_launch(const pentad_context *ctx, const fmm_tree *tree)
{
    nbody_system system = tree->field.system;
    system.single = FMM_BITS == 32;
    const double ease = fmin(1, cbrt(tree->strictness / 5e-5));
    return static_cast<int64_t>(
        fmax(0x1p20 * ease * pentad_nbody_cuda_relative_speed(ctx, &system), 0x1p15));
}

static pentad_status sum(pentad_context *ctx, const fmm_tree *tree)
{
    const fmm_cells all = lay_out_cells(tree);
    const int64_t per_launch = leaves_per_launch(ctx, tree);
    for (int64_t begin = 0; begin < tree->leaf_count; begin += per_launch) {
        PENTAD_TRY(
            report_launches(ctx, tree->field, static_cast<double>(begin) / tree->leaf_count));
        PENTAD_TRY(
            launch_walks(ctx, all, begin, pentad_min(begin + per_launch, tree->leaf_count), false));
    }
    return PENTAD_OK;
}

extern const fmm_evaluator FMM_EVALUATOR = {room_bytes, build, try_sample, count_near, sum};
