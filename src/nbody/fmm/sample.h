/* The bodies on which a strictness is tried, and their errors, for the CPU and the GPU. */
#ifndef PENTAD_NBODY_FMM_SAMPLE_H
#define PENTAD_NBODY_FMM_SAMPLE_H

#include "nbody/fmm/cells.h"

/* In tolerances. A body whose pulls cancel could otherwise outweigh all the others. */
#define LARGEST_OWN_ERROR 8.0

/* One from each equal stretch of the curve, at no fixed place in it, which a lattice could match.
 */
PENTAD_INLINE int32_t sample_slot(const fmm_cells *all, int sample)
{
    const uint32_t golden_fraction = (uint32_t)(sample + 1) * 0x9E3779B9U;
    const int64_t place = (int64_t)sample << 16 | golden_fraction >> 16;
    return (int32_t)((place * all->tree.sorting.count >> 16) / FMM_SAMPLES);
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

/* Its own error is that of its potential if that is worse. */
PENTAD_INLINE fmm_errors errors_of_sample(const fmm_cells *all, int sample)
{
    const fmm_sums found = all->sample_trial[sample];
    double exact[NBODY_COMPONENTS] = {0};
    for (int part = 0; part < SAMPLE_PARTS; part++)
        for (int c = 0; c < NBODY_COMPONENTS; c++)
            exact[c] += all->sample_parts[part][sample].of[c];

    fmm_errors errors = {0, 0, 0};
    for (int axis = 0; axis < 3; axis++) {
        errors.error = hypot(errors.error, found.of[axis] - exact[axis]);
        errors.exact = hypot(errors.exact, exact[axis]);
    }
    const double in_potential = fabs(found.of[NBODY_POTENTIAL] - exact[NBODY_POTENTIAL]);
    if (errors.error > 0) errors.own = errors.error / errors.exact;
    if (in_potential > 0) errors.own = fmax(errors.own, in_potential / exact[NBODY_POTENTIAL]);
    errors.own = fmin(errors.own, LARGEST_OWN_ERROR * all->tree.tolerance);
    return errors;
}

PENTAD_INLINE fmm_errors join_errors(fmm_errors a, fmm_errors b)
{
    const fmm_errors both = {hypot(a.error, b.error), hypot(a.exact, b.exact), hypot(a.own, b.own)};
    return both;
}

#endif
