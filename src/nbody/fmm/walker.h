/* The acceleration that a target expects, and so the errors that it may bear. */
#ifndef PENTAD_NBODY_FMM_WALKER_H
#define PENTAD_NBODY_FMM_WALKER_H

#include "nbody/fmm/building.h"
#include "nbody/fmm/sample.h"

/* Where pulls cancel, a rough net one is mostly noise. This share of their sizes is added. */
#define SHARE_OF_MAGNITUDES ((real)0.05)

/* A leaf whose acceleration comes out below this share of the expected one is summed again. */
#define FAINT_LEAF ((real)0.2)

/* About the rounding of a float32 sum whose pulls cancel, over the acceleration expected. */
#define SINGLE_ROUNDING ((real)2e-7)

/* ---- A group's acceleration ---- */

/* From a walk with point masses, at an opening angle of 1. It leaves out the group's own bodies. */
PENTAD_INLINE real rough_acceleration(const fmm_cells *all, const fmm_target *group,
                                      int32_t first_leaf, int32_t end_leaf)
{
    real net[3] = {0}, magnitudes = 0;
    for (int32_t index = all->tree.counters->cells.root; index != NO_CELL;) {
        const fmm_cell cell = all->cells[index];
        const real distance2 = distance_squared(cell.centre, group->centre);
        const real blur2 =
            group->radius * group->radius + SCALAR(max)(cell.most_size2, group->most_size2);
        const bool is_own = cell.first_leaf >= first_leaf && cell.last_leaf < end_leaf;
        const bool holds_group = cell.first_leaf <= first_leaf && cell.last_leaf >= end_leaf - 1;
        if (!is_own && !is_leaf(index) &&
            (holds_group || cell.radius * cell.radius > distance2 + blur2)) {
            index = cell.left;
            continue;
        }
        if (!is_own && distance2 > 0) {
            const real inverse = SCALAR(inverse_root)(distance2 + blur2);
            const real pull = cell.mass * inverse * inverse;
            for (int axis = 0; axis < 3; axis++)
                net[axis] += pull * ((cell.centre[axis] - group->centre[axis]) * inverse);
            magnitudes += pull * (distance2 * SCALAR(inverse_root)(distance2) * inverse);
        }
        index = cell_after(all, &cell);
    }
    const double length =
        sqrt((double)net[0] * net[0] + (double)net[1] * net[1] + (double)net[2] * net[2]);
    const real acceleration = (real)length + SHARE_OF_MAGNITUDES * magnitudes;
    return acceleration < INFINITY ? acceleration : 0;
}

/* For an entry of the list of groups, or a place past its end. */
PENTAD_INLINE void prepare_group(const fmm_cells *all, int64_t entry)
{
    if (entry >= all->tree.counters->cells.groups) return;
    const int32_t leaf = all->group_list[entry], end = all->group_ends[leaf];
    const fmm_target group = target_around_leaves(all, leaf, end);
    all->groups[leaf] = group;
    const real acceleration = rough_acceleration(all, &group, leaf, end);
    all->accelerations[leaf] = acceleration;
    for (int32_t k = leaf; k < end; k++) enter_for_sample(all, k, acceleration);
}

/* ---- Walkers ---- */

/* What a walk is for. */
typedef struct fmm_walker {
    fmm_target target;
    int32_t first_leaf, last_leaf;
    real per_acceleration; /* The inverse of the one that it expects, or 0. */
    real allowance;        /* The error that one interaction may bring. Below 0, no cell is far. */
    bool is_spline;
} fmm_walker;

PENTAD_INLINE fmm_walker group_walker(const fmm_cells *all, int32_t leaf)
{
    const real acceleration = all->accelerations[leaf], strictness = (real)all->tree.strictness;
    const fmm_walker walker = {all->groups[leaf],
                               leaf,
                               all->group_ends[leaf] - 1,
                               inverse_or_zero(acceleration),
                               strictness > 0 ? strictness * acceleration : -1,
                               all->tree.field.system.law == NBODY_SPLINE};
    return walker;
}

PENTAD_INLINE fmm_walker leaf_walker(const fmm_cells *all, const fmm_walker *group, int32_t leaf)
{
    const fmm_walker walker = {
        all->leaves[leaf], leaf, leaf, group->per_acceleration, group->allowance, group->is_spline};
    return walker;
}

PENTAD_INLINE real size_of_acceleration(const fmm_sums *sums)
{
    return REAL_ABS(sums->of[0]) + REAL_ABS(sums->of[1]) + REAL_ABS(sums->of[2]);
}

/*
 * Given the sum of those over its bodies: whether a leaf's pulls have cancelled, as inside a shell.
 * It must then walk again from the root, with the lower allowance that this gives it. If they
 * cancel beyond float32's digits, that precision fails.
 */
PENTAD_INLINE bool tighten_if_faint(const fmm_cells *all, const fmm_walker *group, fmm_walker *leaf,
                                    real total)
{
    const real mean = total / (real)leaf->target.count, ratio = mean * leaf->per_acceleration;
    if (!(ratio < FAINT_LEAF && leaf->per_acceleration > 0 && leaf->allowance > 0)) return false;
    if (FMM_BITS == 32 &&
        mean * group->per_acceleration * (real)all->tree.tolerance < SINGLE_ROUNDING) {
        fail_slot(all, leaf->target.first);
        return false;
    }
    leaf->allowance *= ratio * REAL_SQRT(ratio); /* A sum's error falls slower than each term's. */
    leaf->per_acceleration = inverse_or_zero(mean);
    return true;
}

#endif
