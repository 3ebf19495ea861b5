/* The bodies on which a strictness is tried, and their errors, for the CPU and the GPU. */
#ifndef PENTAD_NBODY_FMM_SAMPLE_H
#define PENTAD_NBODY_FMM_SAMPLE_H

#include "core/random.h"
#include "nbody/fmm/cells.h"

/* In tolerances. A body whose pulls cancel could otherwise outweigh all the others. */
#define LARGEST_OWN_ERROR 8.0

/* An error below this share of a group's rough acceleration is float64's own rounding. */
#define ROUNDING_ERROR 1e-13

/*
 * A clump too small for the even sample may still make up most of the L2 norm. So leaves also
 * compete for the strong sample, with chances that go as their acceleration squared.
 */
PENTAD_INLINE void enter_for_sample(const fmm_cells *all, int32_t leaf, real acceleration)
{
    const double score = acceleration / sqrt(1 - pentad_random_uniform(0, (uint64_t)leaf));
    fmm_raise(&all->strongest[leaf % FMM_STRONG_SAMPLES],
              fmm_rank(score) >> 32 << 32 | (uint64_t)leaf);
}

/* The even ones come from equal stretches of the curve, at places that no lattice can match. */
PENTAD_INLINE int32_t sample_slot(const fmm_cells *all, int sample)
{
    const int64_t steps = 1 << 16,
                  step = (int64_t)(pentad_random_bits(0, (uint64_t)sample) % steps);
    if (sample < FMM_EVEN_SAMPLES)
        return (int32_t)((sample * steps + step) * all->tree.sorting.count /
                         (steps * FMM_EVEN_SAMPLES));
    const int32_t *starts =
        all->tree.leaf_starts + (uint32_t)all->strongest[sample - FMM_EVEN_SAMPLES];
    return starts[0] + (int32_t)(step * (starts[1] - starts[0]) / steps);
}

PENTAD_INLINE int32_t sample_part_start(const fmm_cells *all, int64_t part)
{
    return (int32_t)(part * all->tree.sorting.count / SAMPLE_PARTS);
}

PENTAD_INLINE int32_t leaf_of_slot(const fmm_tree *tree, int32_t slot)
{
    int32_t leaf = tree->cuts_before[slot / FMM_CUTS_PER_WORD];
    while (tree->leaf_starts[leaf] <= slot) leaf++;
    return leaf - 1;
}

PENTAD_INLINE int32_t group_of_leaf(const fmm_cells *all, int32_t leaf)
{
    while (all->group_ends[leaf] == 0) leaf--;
    return leaf;
}

/* Its own error is that of its potential if that is worse. Sums that are not finite fail. */
PENTAD_INLINE fmm_errors errors_of_sample(const fmm_cells *all, int sample)
{
    const fmm_tree *tree = &all->tree;
    const int32_t slot = sample_slot(all, sample);
    const fmm_sums found = all->sample_trial[sample];
    double sums[NBODY_COMPONENTS] = {0}, error = 0, exact = 0;
    for (int part = 0; part < SAMPLE_PARTS; part++)
        for (int c = 0; c < NBODY_COMPONENTS; c++) sums[c] += all->sample_parts[part][sample].of[c];
    for (int axis = 0; axis < 3; axis++) {
        error = hypot(error, found.of[axis] - sums[axis]);
        exact = hypot(exact, sums[axis]);
    }
    const double in_potential = fabs(found.of[NBODY_POTENTIAL] - sums[NBODY_POTENTIAL]);
    if (!isfinite(error + in_potential)) fail_slot(all, slot);
    if (error < ROUNDING_ERROR * all->accelerations[group_of_leaf(all, leaf_of_slot(tree, slot))])
        error = 0;

    const fmm_errors strong = {0, 0, 0, error, exact};
    if (sample >= FMM_EVEN_SAMPLES) return strong;
    double own = error > 0 ? error / exact : 0;
    if (in_potential > 0) own = fmax(own, in_potential / sums[NBODY_POTENTIAL]);
    const fmm_errors even = {error, exact, fmin(own, LARGEST_OWN_ERROR * tree->tolerance), 0, 0};
    return even;
}

PENTAD_INLINE fmm_errors join_errors(fmm_errors a, fmm_errors b)
{
    const fmm_errors both = {hypot(a.error, b.error), hypot(a.exact, b.exact), hypot(a.own, b.own),
                             hypot(a.strong_error, b.strong_error),
                             hypot(a.strong_exact, b.strong_exact)};
    return both;
}

#endif
