/*
 * Which cells a target may take whole, and which it must open, for the CPU and the GPU.
 *
 * No one angle decides. An interaction's error is estimated, and held to a share of the target's
 * acceleration, so heavy cells are opened further and the many light ones nearby less.
 */
#ifndef PENTAD_NBODY_FMM_OPENING_H
#define PENTAD_NBODY_FMM_OPENING_H

#include "nbody/fmm/sample.h"

/* Of the two radii over the distance. Expansions converge below 1. */
#define WIDEST_ANGLE ((real)0.9)

/* Errors from one softening that stands for many all lean one way, where the others cancel. */
#define SOFTENING_WEIGHT ((real)16)

/* Nor do any cancel the error of one cell that gives a body most of its acceleration. */
#define DOMINANCE_WEIGHT ((real)32)

/* A cell below this share of a leaf's radius is small: opening it would barely help. */
#define SMALL_CELL ((real)0.75)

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

/* ---- The test ---- */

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
 * It must then walk again from the root, with the lower allowance that this gives it. If
 * they cancel beyond float32's digits, that precision fails.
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

/* The numbers of fmm_cell, in its order, for a cell in each lane. */
typedef struct cell_lanes {
    lanes centre[3], mass, radius, spread, least_size2, most_size2;
} cell_lanes;

PENTAD_INLINE cell_lanes in_every_lane(const fmm_cell *cell)
{
    const cell_lanes cells = {{LANES(splat)(cell->centre[0]), LANES(splat)(cell->centre[1]),
                               LANES(splat)(cell->centre[2])},
                              LANES(splat)(cell->mass),
                              LANES(splat)(cell->radius),
                              LANES(splat)(cell->spread),
                              LANES(splat)(cell->least_size2),
                              LANES(splat)(cell->most_size2)};
    return cells;
}

/* The range of `size2` among the pairs of a walker and these cells. */
PENTAD_INLINE lanes least_size2_with(const fmm_walker *walker, const cell_lanes *cells)
{
    return LANES(max)(cells->least_size2, LANES(splat)(walker->target.least_size2));
}

PENTAD_INLINE lanes most_size2_with(const fmm_walker *walker, const cell_lanes *cells)
{
    return LANES(max)(cells->most_size2, LANES(splat)(walker->target.most_size2));
}

PENTAD_INLINE lanes distance2_to(const cell_lanes *cells, const lanes point[3])
{
    lanes sum = LANES(splat)(0);
    for (int axis = 0; axis < 3; axis++) {
        const lanes offset = point[axis] - cells->centre[axis];
        sum = LANES(madd)(offset, offset, sum);
    }
    return sum;
}

/*
 * Whether a ball of the walker's bodies may take these cells whole. With q the two sizes over the
 * softened distance s, the terms left out come to about m q^order / (s (1 - q))^2. The spline has
 * no expansion, so every pair must lie beyond its reach.
 */
PENTAD_INLINE lane_mask is_far_enough(const fmm_walker *walker, const cell_lanes *cells,
                                      lanes distance2, real radius)
{
    const lanes least = least_size2_with(walker, cells), most = most_size2_with(walker, cells);
    const lanes inverse = LANES(inverse_root)(walker->is_spline ? distance2 : distance2 + least);
    const lanes inverse2 = inverse * inverse;
    const lanes angle = (cells->radius + radius) * inverse, q = (cells->spread + radius) * inverse;

    lanes error = q;
    for (int power = 1; power < FMM_ORDER; power++) error *= q;
    lane_mask is_apart = angle < WIDEST_ANGLE;
    if (walker->is_spline)
        is_apart &= (1 - angle) * (1 - angle) >= most * inverse2;
    else
        error += SOFTENING_WEIGHT * (most - least) * inverse2;

    const lanes pull = cells->mass * inverse2, ratio = pull * walker->per_acceleration;
    const lanes share = LANES(select)(ratio < 1, ratio, LANES(splat)(1));
    error *= 1 + DOMINANCE_WEIGHT * share * share;
    return is_apart & (pull * error <= walker->allowance * (1 - q) * (1 - q));
}

PENTAD_INLINE lane_mask is_far_from_target(const fmm_walker *walker, const cell_lanes *cells)
{
    const real *centre = walker->target.centre;
    const lanes point[] = {LANES(splat)(centre[0]), LANES(splat)(centre[1]),
                           LANES(splat)(centre[2])};
    return is_far_enough(walker, cells, distance2_to(cells, point), walker->target.radius);
}

PENTAD_INLINE bool is_far_from_each_body(const fmm_cells *all, const fmm_walker *leaf,
                                         const fmm_cell *cell)
{
    real nearest2 = INFINITY;
    for (int32_t k = 0; k < leaf->target.count; k++) {
        const fmm_body body = all->bodies[leaf->target.first + k];
        nearest2 = real_min(nearest2, distance_squared(body.position, cell->centre));
    }
    const cell_lanes cells = in_every_lane(cell);
    return ANY_LANE(is_far_enough(leaf, &cells, LANES(splat)(nearest2), 0));
}

/* ---- Verdicts ---- */

typedef enum fmm_verdict {
    CELL_IS_IGNORED,
    CELL_IS_FAR,    /* It adds to the target's local terms. */
    CELL_IS_MIDDLE, /* Its moments act on each of a leaf's bodies. */
    CELL_IS_NEAR,   /* A group leaves it to its leaves, and a leaf sums it body by body. */
    CELL_IS_OPENED,
    CELL_IS_OPENED_SMALL
} fmm_verdict;

/* An expansion would have a body act on itself. */
PENTAD_INLINE bool overlaps(const fmm_walker *walker, const fmm_cell *cell)
{
    return cell->first_leaf <= walker->last_leaf && cell->last_leaf >= walker->first_leaf;
}

PENTAD_INLINE fmm_verdict group_verdict(const fmm_walker *group, int32_t index,
                                        const fmm_cell *cell, bool is_far)
{
    if (cell->mass == 0) return CELL_IS_IGNORED;
    if (is_far && !overlaps(group, cell)) return CELL_IS_FAR;
    return is_leaf(index) || cell->radius <= group->target.radius ? CELL_IS_NEAR : CELL_IS_OPENED;
}

/*
 * A small cell's error comes from the leaf's own size. Its parts would each pass the test and yet
 * add up to the same error, so nothing that `is_in_small` one is far. A leaf sums itself apart.
 */
PENTAD_INLINE fmm_verdict leaf_verdict(const fmm_cells *all, const fmm_walker *leaf, int32_t index,
                                       const fmm_cell *cell, bool is_far, bool is_in_small)
{
    if (cell->mass == 0 || index == 2 * leaf->first_leaf) return CELL_IS_IGNORED;
    if (overlaps(leaf, cell)) return CELL_IS_OPENED;
    if (is_far && !is_in_small) return CELL_IS_FAR;
    if (is_leaf(index)) return CELL_IS_NEAR;
    if (!is_in_small && cell->radius >= SMALL_CELL * leaf->target.radius) return CELL_IS_OPENED;
    return is_far_from_each_body(all, leaf, cell) ? CELL_IS_MIDDLE : CELL_IS_OPENED_SMALL;
}

enum { COUNTING_SAMPLES = 64 };

/* One sample's share of `near_bodies`. */
PENTAD_INLINE void count_near_bodies(const fmm_cells *all, int64_t sample)
{
    const fmm_tree *tree = &all->tree;
    const int32_t slot = sample_slot(all, (int)sample * (FMM_EVEN_SAMPLES / COUNTING_SAMPLES));
    const int32_t leaf = leaf_of_slot(tree, slot);
    const fmm_walker group = group_walker(all, group_of_leaf(all, leaf));
    const fmm_walker walker = leaf_walker(all, &group, leaf);
    int32_t bodies = 0;
    for (int32_t index = tree->counters->cells.root; index != NO_CELL;) {
        const fmm_cell cell = all->cells[index];
        const cell_lanes numbers = in_every_lane(&cell);
        const bool is_far = ANY_LANE(is_far_from_target(&walker, &numbers));
        const fmm_verdict verdict = leaf_verdict(all, &walker, index, &cell, is_far, false);
        if (verdict == CELL_IS_NEAR) bodies += all->leaves[cell.first_leaf].count;
        index = verdict >= CELL_IS_OPENED ? cell.left : cell_after(all, &cell);
    }
    fmm_add(&tree->counters->cells.near_bodies, bodies / COUNTING_SAMPLES);
}

/*
 * How many cells to take off a stack at once, each of which may put two back. One at a time needs
 * no more room than the tree is high, so that much is kept in hand, and no stack can overflow.
 */
PENTAD_INLINE int cells_to_pop(const fmm_tree *tree, int height, int length, int most)
{
    const int room = length - 2 - FMM_HEIGHT(tree->round + 1) - height;
    const int count = height < most ? height : most;
    return count <= room ? count : room > 1 ? room : 1;
}

/* Fills all but the moments, for a target at `point`. */
PENTAD_INLINE void place_far_cell(const fmm_walker *walker, const cell_lanes *cells,
                                  const lanes point[3], far_cell *far)
{
    for (int axis = 0; axis < 3; axis++) far->offset[axis] = point[axis] - cells->centre[axis];
    far->radius = cells->radius;
    const lanes least = least_size2_with(walker, cells), most = most_size2_with(walker, cells);
    far->softening2 = walker->is_spline ? LANES(splat)(0) : (least + most) / 2;
}

#endif
