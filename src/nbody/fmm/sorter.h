/* The passes that put the bodies in order and cut them into leaves, for the CPU and the GPU. */
#ifndef PENTAD_NBODY_FMM_SORTER_H
#define PENTAD_NBODY_FMM_SORTER_H

#include "nbody/fmm/tree.h"

enum { DEPTHS_PER_ROUND = 64, TIED_DEPTH = 1 + FMM_MOST_ROUNDS * DEPTHS_PER_ROUND };

/* ---- The survey ---- */

PENTAD_INLINE void keep_higher(uint64_t *highest, uint64_t word)
{
    *highest = word > *highest ? word : *highest;
}

PENTAD_INLINE void survey_body(const nbody_field *field, int64_t body,
                               uint64_t extremes[FMM_EXTREMES])
{
    keep_higher(&extremes[FMM_FAULT], ~nbody_input_fault(field, body));
    for (int axis = 0; axis < 3; axis++) {
        const double x = nbody_coordinate(field, body, axis);
        keep_higher(&extremes[FMM_HIGH + axis], fmm_rank(x));
        keep_higher(&extremes[FMM_LOW + axis], fmm_rank(-x));
    }
    const double mass = nbody_mass(field, body);
    keep_higher(&extremes[FMM_HEAVIEST], fmm_rank(mass));
    keep_higher(&extremes[FMM_LIGHTEST], fmm_rank(mass == 0 ? -INFINITY : -mass));
}

/* ---- Keys ---- */

/* Puts two zeros after each of 16 bits. */
PENTAD_INLINE uint64_t spread_bits(uint64_t bits)
{
    bits = (bits | bits << 16) & 0x0000FF0000FFULL;
    bits = (bits | bits << 8) & 0x00F00F00F00FULL;
    bits = (bits | bits << 4) & 0x0C30C30C30C3ULL;
    return (bits | bits << 2) & 0x249249249249ULL;
}

/* `place` is in the unit cube. Even a NaN, which the survey reports, gives a key in range. */
PENTAD_INLINE uint64_t morton_key(const double place[3], int bits)
{
    const double steps = (double)(1 << bits / 3);
    uint64_t key = 0;
    for (int axis = 0; axis < 3; axis++) {
        const double step = place[axis] > 0 ? place[axis] * steps : 0;
        key = key << 1 | spread_bits((uint32_t)(step < steps ? step : steps - 1));
    }
    return key;
}

PENTAD_INLINE uint64_t softening_class(const fmm_tree *tree, int64_t body)
{
    uint64_t below = 0;
    for (int k = 1; k < NBODY_MOST_CLASSES; k++)
        below += k < tree->classes.count && tree->classes.least[k] <= tree->field.softenings[body];
    return below;
}

PENTAD_INLINE int key_bits(const fmm_tree *tree)
{
    if (tree->round == 0)
        return FMM_FIRST_KEY_BITS + (tree->classes.count > 1 ? NBODY_CLASS_BITS : 0);
    return FMM_LATER_KEY_BITS + 64 - pentad_leading_zeros((uint64_t)tree->sorting.count);
}

/* Like the next, it writes to the spare items. */
PENTAD_INLINE void make_first_key(const fmm_tree *tree, int64_t body)
{
    const uint64_t *extremes = tree->counters->extremes;
    double place[3], side = DBL_MIN;
    for (int axis = 0; axis < 3; axis++) {
        const double minus_low = fmm_unrank(extremes[FMM_LOW + axis]);
        place[axis] = nbody_coordinate(&tree->field, body, axis) + minus_low;
        side = f64_max(side, fmm_unrank(extremes[FMM_HIGH + axis]) + minus_low);
    }
    for (int axis = 0; axis < 3; axis++) place[axis] *= 1 / side;
    const uint64_t kind = tree->classes.count > 1 ? softening_class(tree, body) : 0;
    tree->sorting.spare.keys[body] =
        kind << FMM_FIRST_KEY_BITS | morton_key(place, FMM_FIRST_KEY_BITS);
    tree->sorting.spare.values[body] = (int32_t)body;
}

/* The first slot with this one's key, if more than a leaf's bodies share that. Otherwise -1. */
PENTAD_INLINE int64_t overfull_run_of(const pentad_sorting *sorting, int64_t slot)
{
    const uint64_t *keys = sorting->items.keys, key = keys[slot];
    int64_t first = slot, stride = 1;
    for (; stride <= first && keys[first - stride] == key; stride *= 2) first -= stride;
    for (stride /= 2; stride > 0; stride /= 2)
        if (stride <= first && keys[first - stride] == key) first -= stride;
    return first + FMM_LEAF_SIZE < sorting->count && keys[first + FMM_LEAF_SIZE] == key ? first
                                                                                        : -1;
}

PENTAD_INLINE double offset_between(const fmm_tree *tree, int64_t from, int64_t to, int axis)
{
    const int32_t *bodies = tree->sorting.items.values;
    return nbody_coordinate(&tree->field, bodies[to], axis) -
           nbody_coordinate(&tree->field, bodies[from], axis);
}

/* It starts with a slot, so that only the bodies of an overfull run move, and only within it. */
PENTAD_INLINE void make_later_key(const fmm_tree *tree, int64_t slot)
{
    const int64_t run = overfull_run_of(&tree->sorting, slot);
    uint64_t key = (uint64_t)(run < 0 ? slot : run) << FMM_LATER_KEY_BITS;
    if (run >= 0 && tree->reaches[run / FMM_CUTS_PER_WORD] != 0) {
        const double reach = fmm_unrank(tree->reaches[run / FMM_CUTS_PER_WORD]);
        double place[3];
        for (int axis = 0; axis < 3; axis++)
            place[axis] = (offset_between(tree, run, slot, axis) / reach + 1) / 2;
        key |= morton_key(place, FMM_LATER_KEY_BITS);
    }
    tree->sorting.spare.keys[slot] = key;
    tree->sorting.spare.values[slot] = tree->sorting.items.values[slot];
}

PENTAD_INLINE void make_key(const fmm_tree *tree, int64_t item)
{
    if (tree->round == 0)
        make_first_key(tree, item);
    else
        make_later_key(tree, item);
}

/* ---- Depths ---- */

PENTAD_INLINE void measure_crowding(const fmm_tree *tree, int64_t slot)
{
    const int64_t run = overfull_run_of(&tree->sorting, slot);
    if (run < 0) return;
    double reach = 0;
    for (int axis = 0; axis < 3; axis++)
        reach = fmax(reach, fabs(offset_between(tree, run, slot, axis)));
    if (reach == 0) return;
    fmm_raise(&tree->reaches[run / FMM_CUTS_PER_WORD], fmm_rank(reach));
    fmm_raise(&tree->counters->round.is_crowded, 1);
}

/* For the boundary before `slot`, which may be the count. The reaches start as zeros. */
PENTAD_INLINE void measure_depth(const fmm_tree *tree, int64_t slot)
{
    uint16_t *depth = &tree->depths[slot];
    if (slot == 0 || slot == tree->sorting.count) {
        *depth = 0;
        return;
    }
    if (tree->round > 0 && *depth < TIED_DEPTH) return;
    const uint64_t *keys = tree->sorting.items.keys, difference = keys[slot] ^ keys[slot - 1];
    if (difference != 0) {
        *depth = (uint16_t)(1 + tree->round * DEPTHS_PER_ROUND + pentad_leading_zeros(difference));
        return;
    }
    *depth = (uint16_t)(TIED_DEPTH + pentad_leading_zeros((uint64_t)(slot ^ (slot - 1))));
    measure_crowding(tree, slot);
}

/* ---- Leaves ---- */

/* Whether the run that splits here, up to the nearest shallower boundaries, overfills a leaf. */
PENTAD_INLINE bool starts_leaf(const fmm_tree *tree, int64_t slot)
{
    if (slot == 0 || slot >= tree->sorting.count) return slot == 0;
    const uint16_t *depths = tree->depths + slot;
    int before = 1, after = 1;
    while (before < FMM_LEAF_SIZE && depths[-before] > depths[0]) before++;
    while (before + after <= FMM_LEAF_SIZE && depths[after] > depths[0]) after++;
    return before + after > FMM_LEAF_SIZE;
}

PENTAD_INLINE void list_leaves_of_word(const fmm_tree *tree, int64_t word)
{
    int32_t leaf = tree->cuts_before[word];
    for (uint32_t cuts = tree->cuts[word]; cuts != 0; cuts &= cuts - 1)
        tree->leaf_starts[leaf++] =
            (int32_t)(word * FMM_CUTS_PER_WORD + 63 - pentad_leading_zeros(cuts & (0 - cuts)));
    if (word == 0) tree->leaf_starts[tree->leaf_count] = (int32_t)tree->sorting.count;
}

PENTAD_INLINE void find_fault(const fmm_tree *tree, int64_t unused)
{
    (void)unused;
    fmm_cell_counters *counters = &tree->counters->cells;
    counters->fault = nbody_force_fault(&tree->field, (int64_t)~counters->failed);
}

#endif
