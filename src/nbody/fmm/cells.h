/*
 * The cells of the tree, and where they lie in its room.
 *
 * Leaf j is cell 2 j, and the cell that splits between leaves j and j + 1 is 2 j + 1. A *group* is
 * a highest cell of at most the tree's `group_size` bodies, and is known by its first leaf. A
 * `size2` is the law's nbody_size_squared().
 */
#ifndef PENTAD_NBODY_FMM_CELLS_H
#define PENTAD_NBODY_FMM_CELLS_H

#include "nbody/fmm/expansions.h"

typedef struct __attribute__((aligned(16))) fmm_body {
    real position[3], mass;
} fmm_body;

typedef struct __attribute__((aligned(16))) fmm_sums {
    real of[NBODY_COMPONENTS];
} fmm_sums;

/* A cell as a source, in which only the massive bodies count. */
typedef struct __attribute__((aligned(16))) fmm_cell {
    real centre[3], mass;
    real radius; /* Holds them all. */
    real spread; /* About the fourth root of their mean r^4. */
    real least_size2, most_size2;
    int32_t first_leaf, last_leaf, left, right;
} fmm_cell;

/* A leaf or a group as a target: a ball around some slots. */
typedef struct __attribute__((aligned(16))) fmm_target {
    real centre[3], radius;
    real least_size2, most_size2;
    int32_t first, count;
} fmm_target;

typedef struct fmm_box {
    real low[3], high[3];
} fmm_box;

/* The sample's direct sums are taken in so many parts. */
enum { SAMPLE_PARTS = 64 };

/* The tree, and its room cut into arrays. */
typedef struct fmm_cells {
    fmm_tree tree;
    real size2; /* Of every body, if `sizes2` is empty. */

    fmm_body *bodies; /* These two by slot. */
    real *sizes2;

    fmm_cell *cells;
    fmm_moments *moments;
    fmm_box *boxes;

    /* By leaf. */
    fmm_target *leaves, *groups;
    real *accelerations; /* A rough measure of a group's. */

    /* These start as zeros, and lie together in `zeroed_bytes`. */
    int32_t *group_ends; /* The leaf after a group's last; 0 where none starts. */
    int32_t *arrivals; /* One more than the first child to be finished of the cell that follows. */
    uint64_t *strongest; /* For each of the strong samples, a score and then its leaf. */

    int32_t *group_list;                   /* In no fixed order. */
    fmm_sums (*sample_parts)[FMM_SAMPLES]; /* Direct sums. */
    fmm_sums *sample_trial;
    size_t bytes, zeroed_bytes;
} fmm_cells;

PENTAD_INLINE bool is_leaf(int cell)
{
    return cell % 2 == 0;
}

enum { NO_CELL = -1 };

/* The highest that starts where this one ends, which lets a walk do without a stack. */
PENTAD_INLINE int32_t cell_after(const fmm_cells *all, const fmm_cell *cell)
{
    return cell->last_leaf + 1 < all->tree.leaf_count ? all->cells[2 * cell->last_leaf + 1].right
                                                      : NO_CELL;
}

PENTAD_INLINE bool has_sizes(const fmm_cells *all)
{
    return all->tree.field.softenings;
}

PENTAD_INLINE real size2_of(const fmm_cells *all, int64_t slot)
{
    return has_sizes(all) ? all->sizes2[slot] : all->size2;
}

/* For a body whose sums this precision cannot give. */
PENTAD_INLINE void fail_slot(const fmm_cells *all, int64_t slot)
{
    fmm_raise(&all->tree.counters->cells.failed, ~(uint64_t)all->tree.sorting.items.values[slot]);
}

/* ---- Room ---- */

/* With no room yet, it only counts. A gap follows, into which a vector's load may run. */
static inline void *take_room(fmm_cells *all, int64_t count, size_t size)
{
    const size_t offset = all->bytes;
    all->bytes += (size_t)pentad_round_up(count * (int64_t)size + 64, 256);
    return all->tree.room ? (char *)all->tree.room + offset : NULL;
}

#define TAKE_ROOM(array, count)                                                                    \
    all.array = (__typeof__(all.array))take_room(&all, count, sizeof *all.array)

static inline fmm_cells lay_out_cells(const fmm_tree *tree)
{
    const int64_t count = tree->sorting.count, leaves = tree->leaf_count;
    const nbody_system *system = &tree->field.system;
    fmm_cells all;
    all.tree = *tree;
    all.size2 = (real)nbody_size_squared(system->law, system->softening * tree->scales.length);
    all.bytes = 0;
    TAKE_ROOM(bodies, count);
    TAKE_ROOM(sizes2, has_sizes(&all) ? count : 0);
    TAKE_ROOM(cells, 2 * leaves);
    TAKE_ROOM(moments, 2 * leaves);
    TAKE_ROOM(boxes, 2 * leaves);
    TAKE_ROOM(leaves, leaves);
    TAKE_ROOM(groups, leaves);
    TAKE_ROOM(accelerations, leaves);
    const size_t before_zeros = all.bytes;
    TAKE_ROOM(group_ends, leaves);
    TAKE_ROOM(arrivals, leaves);
    TAKE_ROOM(strongest, FMM_STRONG_SAMPLES);
    all.zeroed_bytes = all.bytes - before_zeros;
    TAKE_ROOM(group_list, leaves);
    TAKE_ROOM(sample_parts, SAMPLE_PARTS);
    TAKE_ROOM(sample_trial, FMM_SAMPLES);
    return all;
}

static inline size_t room_bytes(const fmm_tree *tree)
{
    fmm_tree roomless = *tree;
    roomless.room = NULL;
    return lay_out_cells(&roomless).bytes;
}

#endif
