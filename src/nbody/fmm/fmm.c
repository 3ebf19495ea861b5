/* An evaluation by the multipole method: sort, build, try a sample until it passes, and sum. */
#include "nbody/fmm/fmm.h"

#include "core/buffer.h"
#include "nbody/fmm/tree.h"

struct nbody_fmm {
    pentad_context *ctx;
    pentad_backend backend;
    nbody_classes classes;
    double tolerance;
    pentad_buffer order, leaf_starts, room;
};

pentad_status pentad_nbody_fmm_create(pentad_context *ctx, pentad_backend backend,
                                      const nbody_classes *classes, double tolerance,
                                      nbody_fmm **out)
{
    *out = pentad_calloc(1, sizeof **out);
    if (!*out) return pentad_fail(PENTAD_ERROR_MEMORY, "no memory for an N-body plan");
    **out =
        (nbody_fmm){.ctx = ctx, .backend = backend, .classes = *classes, .tolerance = tolerance};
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
    return pentad_buffer_reserve(fmm->ctx, memory_of(fmm), (int64_t)(bytes + bytes / 32), 1,
                                 buffer);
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
    return pentad_copy_bytes(fmm->ctx, tree->counters, memory_of(fmm), copy, PENTAD_HOST,
                             sizeof *copy);
}

/* ---- The order ---- */

static const pentad_nbody_fmm_sorter *sorter_of(const nbody_fmm *fmm)
{
    return fmm->backend == PENTAD_BACKEND_CUDA ? PENTAD_CUDA_KERNELS(pentad_nbody_fmm_sorter)
                                               : &pentad_nbody_fmm_sorter_cpu;
}

static pentad_status sort_into_leaves(nbody_fmm *fmm, fmm_tree *tree, fmm_counters *counters)
{
    const pentad_nbody_fmm_sorter *sorter = sorter_of(fmm);
    PENTAD_TRY(
        pentad_buffer_reserve(fmm->ctx, memory_of(fmm), lay_out_order(tree, NULL), 1, &fmm->order));
    lay_out_order(tree, fmm->order.data);
    PENTAD_TRY(pentad_zero_bytes(fmm->ctx, tree->counters, memory_of(fmm), sizeof *counters));
    for (;; tree->round++) {
        PENTAD_TRY(sorter->sort(fmm->ctx, tree));
        PENTAD_TRY(read_counters(fmm, tree, counters));
        PENTAD_TRY(pentad_nbody_report_fault(~counters->extremes[FMM_FAULT]));
        if (!counters->round.is_crowded || tree->round == FMM_MOST_ROUNDS - 1) break;
        PENTAD_TRY(pentad_zero_bytes(fmm->ctx, &tree->counters->round, memory_of(fmm),
                                     sizeof counters->round));
    }
    tree->leaf_count = counters->round.leaves;
    PENTAD_TRY(grow(fmm, &fmm->leaf_starts, ((size_t)tree->leaf_count + 1) * sizeof(int32_t)));
    tree->leaf_starts = fmm->leaf_starts.data;
    return sorter->list_leaves(fmm->ctx, tree);
}

/* ---- Cells ---- */

/* The units for float32. Gives false if its range cannot hold the masses. */
static bool choose_single_scales(const nbody_system *system, const uint64_t *extremes,
                                 nbody_scales *scales)
{
    double farthest = 0;
    for (int k = FMM_HIGH; k < FMM_HEAVIEST; k++)
        farthest = fmax(farthest, fmm_unrank(extremes[k]));
    *scales = nbody_choose_scales(system, farthest, fmm_unrank(extremes[FMM_HEAVIEST]));
    return -fmm_unrank(extremes[FMM_LIGHTEST]) * scales->mass >= 0x1p-60;
}

static const fmm_evaluator *evaluator_of(const nbody_fmm *fmm, bool single)
{
    return single ? PENTAD_SELECT_TUNED_KERNELS(pentad_nbody_fmm_f32, fmm->ctx, fmm->backend)
                  : PENTAD_SELECT_TUNED_KERNELS(pentad_nbody_fmm_f64, fmm->ctx, fmm->backend);
}

/* Larger groups repeat less of the walk, but a GPU needs thousands of them. */
static int choose_group_size(const nbody_fmm *fmm, int64_t count)
{
    const int64_t least = 2 * FMM_LEAF_SIZE, most = 16 * FMM_LEAF_SIZE, groups = 4096;
    if (fmm->backend != PENTAD_BACKEND_CUDA) return (int)most;
    return (int)pentad_max(least, pentad_min(count / groups, most));
}

static pentad_status build_cells(nbody_fmm *fmm, bool single, fmm_tree *tree)
{
    const fmm_evaluator *evaluator = evaluator_of(fmm, single);
    if (!single) tree->scales = (nbody_scales){1, 1};
    PENTAD_TRY(grow(fmm, &fmm->room, evaluator->room_bytes(tree)));
    tree->room = fmm->room.data;
    PENTAD_TRY(pentad_zero_bytes(fmm->ctx, &tree->counters->cells, memory_of(fmm),
                                 sizeof(fmm_cell_counters)));
    return evaluator->build(fmm->ctx, tree);
}

/* ---- Trials ---- */

/* An *aim* is a tolerance for a Plummer sphere. Below this one, float32's rounding shows. */
#define FINEST_AIM_IN_SINGLE 2e-5

/* A sample may miss the worst bodies, so it must pass with these shares of the tolerance. */
#define SAMPLE_MARGIN 0.65
#define OWN_ERROR_MARGIN 0.9
#define LONG_TAIL_MARGIN 0.55 /* For own errors that a few bodies make up. */

/* After so many the strictness is 0, which sums every pair. */
enum { MOST_TRIALS = 24 };

/* Fitted to give the sphere an error of half the aim. Larger trees add up more errors. */
static double strictness_for(double aim, bool single, int64_t count)
{
    const double at_a_million =
        single ? 2.3e-3 * pow(aim / 1e-3, 1.55) : 3.5e-3 * pow(aim / 1e-3, 1.4);
    return fmin(at_a_million * pow(fmax((double)count / 1e6, 0.03), -0.12), 0.03);
}

static double ratio_of(double error, double exact)
{
    return error > 0 ? error / exact : 0;
}

/* How many times too large the sample's errors are. */
static double excess_of(const fmm_errors *errors, double tolerance)
{
    const double even = ratio_of(errors->error, errors->exact);
    const double strong = ratio_of(errors->strong_error, errors->strong_exact);
    const double own = errors->own / sqrt(FMM_EVEN_SAMPLES);
    const double own_margin = own > 3 * even ? LONG_TAIL_MARGIN : OWN_ERROR_MARGIN;
    return fmax(fmax(even, strong) / SAMPLE_MARGIN, own / own_margin) / tolerance;
}

/* Lowers the tree's strictness until the sample passes, unless that is beyond the precision. */
static pentad_status find_strictness(nbody_fmm *fmm, bool single, fmm_tree *tree, bool *is_found)
{
    double aim = fmm->tolerance;
    *is_found = false;
    for (int trial = 0; trial < MOST_TRIALS && !*is_found; trial++) {
        if (single && aim < FINEST_AIM_IN_SINGLE) return PENTAD_OK;
        if (trial > 0 && tree->field.reports_progress)
            PENTAD_TRY(pentad_report_progress(fmm->ctx, 0));
        tree->strictness = strictness_for(aim, single, tree->sorting.count);
        fmm_counters counters;
        PENTAD_TRY(evaluator_of(fmm, single)->try_sample(fmm->ctx, tree));
        PENTAD_TRY(read_counters(fmm, tree, &counters));
        if (counters.cells.failed) return PENTAD_OK;
        const double excess = excess_of(&counters.cells.errors, fmm->tolerance);
        *is_found = excess <= 1;
        aim /= 1.3 * fmin(excess, 100);
    }
    if (!*is_found) tree->strictness = 0;
    *is_found = true;
    return PENTAD_OK;
}

/* ---- Evaluations ---- */

/* `*is_done` is false if the precision cannot do it, which in float64 means a fault in the data. */
static pentad_status sum_in(nbody_fmm *fmm, bool single, fmm_tree *tree, bool *is_done)
{
    PENTAD_TRY(build_cells(fmm, single, tree));
    PENTAD_TRY(find_strictness(fmm, single, tree, is_done));
    if (!*is_done) return PENTAD_OK;
    fmm_counters counters;
    PENTAD_TRY(evaluator_of(fmm, single)->sum(fmm->ctx, tree));
    PENTAD_TRY(read_counters(fmm, tree, &counters));
    *is_done = !counters.cells.failed;
    return PENTAD_OK;
}

/* Sorts the bodies, and says whether to try them in float32. */
static pentad_status begin(nbody_fmm *fmm, const nbody_field *field, fmm_tree *tree, bool *single)
{
    const nbody_system *system = &field->system;
    *tree = (fmm_tree){.field = *field,
                       .classes = fmm->classes,
                       .tolerance = fmm->tolerance,
                       .sorting.count = system->count,
                       .group_size = choose_group_size(fmm, system->count)};
    fmm_counters counters;
    PENTAD_TRY(sort_into_leaves(fmm, tree, &counters));
    *single = system->single && fmm->tolerance >= FINEST_AIM_IN_SINGLE &&
              choose_single_scales(system, counters.extremes, &tree->scales);
    return PENTAD_OK;
}

pentad_status pentad_nbody_fmm_sum(nbody_fmm *fmm, const nbody_field *field)
{
    if (field->system.count == 0) return PENTAD_OK;
    fmm_tree tree;
    bool single;
    PENTAD_TRY(begin(fmm, field, &tree, &single));
    bool is_done = false;
    if (single) PENTAD_TRY(sum_in(fmm, true, &tree, &is_done));
    if (!is_done) PENTAD_TRY(sum_in(fmm, false, &tree, &is_done));
    if (is_done) return PENTAD_OK;

    fmm_counters counters;
    PENTAD_TRY(sorter_of(fmm)->explain_failure(fmm->ctx, &tree));
    PENTAD_TRY(read_counters(fmm, &tree, &counters));
    return pentad_nbody_report_fault(counters.cells.fault);
}

/* ---- Costs ---- */

/* Fitted to a Plummer sphere. Float64 slows both methods alike. */
double pentad_nbody_fmm_cost(const nbody_system *system, const nbody_classes *classes,
                             pentad_backend backend, double tolerance)
{
    const bool on_gpu = backend == PENTAD_BACKEND_CUDA;
    const double start = on_gpu ? 1e9 : 3e7, per_body = on_gpu ? 2700 : 2200;
    const double precision = system->single && tolerance < FINEST_AIM_IN_SINGLE ? 2 : 1;
    const double subtrees = pow(fmax(classes->count, 1), 0.7);
    const double accuracy = pow(1e-3 / fmin(tolerance, 3e-3), 0.3);
    return (start + per_body * subtrees * (double)system->count) * precision * accuracy;
}

pentad_status pentad_nbody_fmm_cost_of_softening(nbody_fmm *fmm, const nbody_field *field,
                                                 double *pairs)
{
    fmm_tree tree;
    fmm_counters counters;
    bool single;
    PENTAD_TRY(begin(fmm, field, &tree, &single));
    PENTAD_TRY(build_cells(fmm, single, &tree));
    tree.strictness = strictness_for(fmm->tolerance, single, tree.sorting.count);
    PENTAD_TRY(evaluator_of(fmm, single)->count_near(fmm->ctx, &tree));
    PENTAD_TRY(read_counters(fmm, &tree, &counters));

    /* A sphere's own near field is in the cost already. Trials tend to widen any more than that. */
    const double usual = 1500 * pow(1e-3 / fmm->tolerance, 0.35);
    *pairs = 3 * fmax(counters.cells.near_bodies - usual, 0) * (double)tree.sorting.count;
    return PENTAD_OK;
}
