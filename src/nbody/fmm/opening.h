/*
 * Which cells a target may take whole, and which it must open, for the CPU and the GPU.
 *
 * No one angle decides. An interaction's error is estimated, and held to a share of the target's
 * acceleration, so heavy cells are opened further and the many light ones nearby less.
 */
#ifndef PENTAD_NBODY_FMM_OPENING_H
#define PENTAD_NBODY_FMM_OPENING_H

#include "nbody/fmm/walker.h"

/* Of the two radii over the distance. Expansions converge below 1. */
#define WIDEST_ANGLE ((real)0.9)

/* Errors from one softening that stands for many all lean one way, where the others cancel. */
#define SOFTENING_WEIGHT ((real)16)

/* Nor do any cancel the error of one cell that gives a body most of its acceleration. */
#define DOMINANCE_WEIGHT ((real)32)

/* A cell below this share of a leaf's radius is small: opening it would barely help. */
#define SMALL_CELL ((real)0.75)

/* ---- The test ---- */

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
