/* The order of the bodies, and the leaves, on the CPU. */
#include "nbody/fmm/sorter.h"

#include "nbody/fmm/passes.h"

enum { GRAIN = 16384 };

static void survey(void *user, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const fmm_tree *tree = user;
    uint64_t extremes[FMM_EXTREMES] = {0};
    for (int64_t body = begin; body < end; body++) survey_body(&tree->field, body, extremes);
    for (int k = 0; k < FMM_EXTREMES; k++) fmm_raise(&tree->counters->extremes[k], extremes[k]);
}

static void cut_word(const fmm_tree *tree, int64_t word)
{
    uint32_t cuts = 0;
    for (int bit = 0; bit < FMM_CUTS_PER_WORD; bit++)
        cuts |= (uint32_t)starts_leaf(tree, word * FMM_CUTS_PER_WORD + bit) << bit;
    tree->cuts[word] = cuts;
}

DEFINE_PASS(make_keys, fmm_tree, make_key)
DEFINE_PASS(measure_depths, fmm_tree, measure_depth)
DEFINE_PASS(cut_words, fmm_tree, cut_word)
DEFINE_PASS(list_leaves_of_words, fmm_tree, list_leaves_of_word)

static pentad_status sort(pentad_context *ctx, fmm_tree *tree)
{
    const int64_t count = tree->sorting.count, words = fmm_word_count(tree);
    if (tree->round == 0) pentad_parallel_for(ctx, count, GRAIN, survey, tree);
    pentad_parallel_for(ctx, count, GRAIN, make_keys, tree);
    pentad_swap_with_spare(&tree->sorting);
    PENTAD_TRY(pentad_sort(ctx, PENTAD_BACKEND_CPU, &tree->sorting, key_bits(tree)));

    memset(tree->reaches, 0, (size_t)words * sizeof *tree->reaches);
    pentad_parallel_for(ctx, count + 1, GRAIN, measure_depths, tree);
    pentad_parallel_for(ctx, words, GRAIN / FMM_CUTS_PER_WORD, cut_words, tree);
    for (int64_t word = 0; word < words; word++) {
        tree->cuts_before[word] = tree->counters->round.leaves;
        tree->counters->round.leaves += __builtin_popcount(tree->cuts[word]);
    }
    return PENTAD_OK;
}

static pentad_status list_leaves(pentad_context *ctx, const fmm_tree *tree)
{
    pentad_parallel_for(ctx, fmm_word_count(tree), GRAIN, list_leaves_of_words, (void *)tree);
    return PENTAD_OK;
}

static pentad_status explain_failure(pentad_context *ctx, const fmm_tree *tree)
{
    (void)ctx;
    find_fault(tree, 0);
    return PENTAD_OK;
}

const pentad_nbody_fmm_sorter pentad_nbody_fmm_sorter_cpu = {sort, list_leaves, explain_failure};
