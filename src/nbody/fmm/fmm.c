/* An evaluation by the multipole method: sort the bodies, then attempt until the errors pass. */
#include "nbody/fmm/fmm.h"

#include <stdio.h>
#include <stdlib.h>

#include "core/buffer.h"
#include "nbody/fmm/tree.h"

struct nbody_fmm {
    pentad_context *ctx;
    pentad_backend backend;
    double least_softening, tolerance;
    pentad_buffer order, leaf_starts, room;
};

static double knob(const char *name, double otherwise)
{
    return getenv(name) ? atof(getenv(name)) : otherwise;
}

pentad_status pentad_nbody_fmm_create(pentad_context *ctx, pentad_backend backend,
                                      double least_softening, double tolerance, nbody_fmm **out)
{
    *out = pentad_calloc(1, sizeof **out);
    if (!*out) return pentad_fail(PENTAD_ERROR_MEMORY, "no memory for an N-body plan");
    **out = (nbody_fmm){
        .ctx = ctx, .backend = backend, .least_softening = least_softening, .tolerance = tolerance};
    return PENTAD_OK;
}

void pentad_nbody_fmm_destroy(nbody_fmm *fmm)
{
    if (!fmm) return;
    pentad_buffer_release(fmm->ctx, &fmm->order);
    pentad_buffer_release(fmm->ctx, &fmm->leaf_starts);
    pentad_buffer_release(fmm->ctx, &fmm->room);
    pentad_free(fmm);
}

/* ---- Memory ---- */

static pentad_memory memory_of(const nbody_fmm *fmm)
{
    return pentad_backend_memory(fmm->backend);
}

/* With some to spare, since the number of leaves wanders as the bodies move. */
static pentad_status grow(nbody_fmm *fmm, pentad_buffer *buffer, size_t bytes)
{
    if (bytes <= buffer->bytes) return PENTAD_OK;
    return pentad_buffer_reserve(fmm->ctx, memory_of(fmm), (int64_t)(bytes + bytes / 32), 1, buffer);
}

/* Gives the bytes that the order takes, and points the tree into them unless `base` is NULL. */
static int64_t lay_out_order(fmm_tree *tree, char *base)
{
    const int64_t count = tree->sorting.count, words = fmm_word_count(tree);
    int64_t bytes = 0;
#define PLACE(array, length)                                                                       \
    (tree->array = base ? (void *)(base + bytes) : NULL,                                           \
     bytes += pentad_round_up((length) * (int64_t)sizeof *tree->array, 256))
    PLACE(counters, 1);
    PLACE(sorting.items.keys, count);
    PLACE(sorting.items.values, count);
    PLACE(sorting.spare.keys, count);
    PLACE(sorting.spare.values, count);
    PLACE(sorting.tallies, pentad_sort_tallies(count));
    PLACE(depths, count + 1);
    PLACE(reaches, words);
    PLACE(cuts, words);
    PLACE(cuts_before, words);
#undef PLACE
    return bytes;
}

static pentad_status read_counters(const nbody_fmm *fmm, const fmm_tree *tree, fmm_counters *copy)
{
    return pentad_copy_bytes(fmm->ctx, tree->counters, memory_of(fmm), copy, PENTAD_HOST, sizeof *copy);
}

/* ---- The order ---- */

static pentad_status sort_into_leaves(nbody_fmm *fmm, fmm_tree *tree, fmm_counters *counters)
{
    const pentad_nbody_fmm_sorter *sorter = fmm->backend == PENTAD_BACKEND_CUDA
                                                ? PENTAD_CUDA_KERNELS(pentad_nbody_fmm_sorter)
                                                : &pentad_nbody_fmm_sorter_cpu;
    PENTAD_TRY(pentad_buffer_reserve(fmm->ctx, memory_of(fmm), lay_out_order(tree, NULL), 1, &fmm->order));
    lay_out_order(tree, fmm->order.data);
    PENTAD_TRY(pentad_zero_bytes(fmm->ctx, tree->counters, memory_of(fmm), sizeof *counters));
    for (;; tree->round++) {
        PENTAD_TRY(sorter->sort(fmm->ctx, tree));
        PENTAD_TRY(read_counters(fmm, tree, counters));
        PENTAD_TRY(pentad_nbody_report_fault(~counters->extremes[FMM_FAULT]));
        if (!counters->round.is_crowded || tree->round == FMM_MOST_ROUNDS - 1) break;
        PENTAD_TRY(pentad_zero_bytes(fmm->ctx, &tree->counters->round, memory_of(fmm), sizeof counters->round));
    }
    tree->leaf_count = counters->round.leaves;
    PENTAD_TRY(grow(fmm, &fmm->leaf_starts, ((size_t)tree->leaf_count + 1) * sizeof(int32_t)));
    tree->leaf_starts = fmm->leaf_starts.data;
    return sorter->list_leaves(fmm->ctx, tree);
}

/* ---- Attempts ---- */

/* The sample must pass with this share of the tolerance, since it is only a sample. */
#define SAMPLE_MARGIN 0.75

/* Below this tolerance float32's own rounding would show. */
#define FINEST_IN_SINGLE 2e-5

enum { MOST_ATTEMPTS = 12 };

/* The units of a float32 attempt. Gives false if its range cannot hold the masses. */
static bool choose_single_scales(const nbody_system *system, const uint64_t *extremes,
                                 nbody_scales *scales)
{
    double farthest = 0;
    for (int k = FMM_HIGH; k < FMM_HEAVIEST; k++) farthest = fmax(farthest, fmm_unrank(extremes[k]));
    *scales = nbody_choose_scales(system, farthest, fmm_unrank(extremes[FMM_HEAVIEST]));
    return -fmm_unrank(extremes[FMM_LIGHTEST]) * scales->mass >= 0x1p-60;
}

static const fmm_evaluator *choose_evaluator(const nbody_fmm *fmm, bool single, bool high)
{
    const pentad_context *ctx = fmm->ctx;
    if (single)
        return high ? PENTAD_SELECT_TUNED_KERNELS(pentad_nbody_fmm_f32_high, ctx, fmm->backend)
                    : PENTAD_SELECT_TUNED_KERNELS(pentad_nbody_fmm_f32_low, ctx, fmm->backend);
    return high ? PENTAD_SELECT_TUNED_KERNELS(pentad_nbody_fmm_f64_high, ctx, fmm->backend)
                : PENTAD_SELECT_TUNED_KERNELS(pentad_nbody_fmm_f64_low, ctx, fmm->backend);
}

/* `aim` is the tolerance that it would meet on an ordinary system. */
static pentad_status attempt(nbody_fmm *fmm, fmm_tree *tree, double aim, bool single,
                             fmm_counters *counters)
{
    const bool high = aim < knob("HIGH_BELOW", 3e-4);
    const fmm_evaluator *evaluator = choose_evaluator(fmm, single, high);
    tree->strictness = aim * (high ? knob("SH", 4) : knob("SL", 2));
    if (!single) tree->scales = (nbody_scales){1, 1};
    PENTAD_TRY(grow(fmm, &fmm->room, evaluator->room_bytes(tree)));
    tree->room = fmm->room.data;
    PENTAD_TRY(pentad_zero_bytes(fmm->ctx, &tree->counters->attempt, memory_of(fmm), sizeof counters->attempt));
    PENTAD_TRY(evaluator->attempt(fmm->ctx, tree));
    return read_counters(fmm, tree, counters);
}

/* How many times too large the sample's errors are. */
static double excess_of(const fmm_errors *errors, double tolerance)
{
    if (errors->error == 0) return 0;
    const double overall = errors->error / errors->exact, own = errors->own / sqrt(FMM_SAMPLES);
    if (getenv("TRACE")) printf("[l2 %.2f own %.2f]", overall / tolerance, own / tolerance);
    return fmax(overall / SAMPLE_MARGIN, own) / tolerance;
}

pentad_status pentad_nbody_fmm_sum(nbody_fmm *fmm, const nbody_field *field)
{
    if (field->system.count == 0) return PENTAD_OK;
    fmm_tree tree = {.field = *field,
                     .least_softening = fmm->least_softening,
                     .tolerance = fmm->tolerance,
                     .sorting.count = field->system.count,
                     .group_size = (int)knob("GROUP", 256)};
    fmm_counters counters;
    PENTAD_TRY(sort_into_leaves(fmm, &tree, &counters));

    bool single = field->system.single && choose_single_scales(&field->system, counters.extremes, &tree.scales);
    double aim = fmm->tolerance;
    for (int attempts = 1;; attempts++) {
        single &= aim >= FINEST_IN_SINGLE;
        PENTAD_TRY(attempt(fmm, &tree, aim, single, &counters));
        if (counters.attempt.failed) {
            if (!single) return pentad_nbody_report_fault(counters.attempt.fault);
            single = false;
            continue;
        }
        const double excess = excess_of(&counters.attempt.errors, fmm->tolerance);
        if (excess <= 1 || aim == 0 || getenv("ONCE")) return PENTAD_OK;
        aim = attempts < MOST_ATTEMPTS ? aim / (2 * excess) : 0;
    }
}

double pentad_nbody_fmm_cost(const nbody_system *system, pentad_backend backend, double tolerance)
{
    const double pairs_per_body = 2000 * pow(1e-3 / tolerance, 0.3);
    const double start = backend == PENTAD_BACKEND_CUDA ? 1e9 : 1e5;
    return start + pairs_per_body * (double)system->count;
}
