/* Rectangular parts of an array, and the cutting of a large one into parts that fit memory. */
#ifndef CLI_REDUCE_BOX_H
#define CLI_REDUCE_BOX_H

#include <pentad/core.h>

typedef struct box {
    int rank;
    int64_t start[PENTAD_MAX_RANK], length[PENTAD_MAX_RANK];
} box;

/* The axes, from the fastest to the slowest. */
typedef struct axis_order {
    int axes[PENTAD_MAX_RANK];
} axis_order;

/* In a set of axes, bit k stands for axis k. */
static inline bool has_axis(uint32_t axes, int axis)
{
    return axes >> axis & 1;
}

static inline int64_t lesser(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t greater(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

/* The product of the lengths of `axes`, or INT64_MAX if it is more. */
int64_t box_count(const box *b, uint32_t axes);

/* An axis of stride 0 counts as the slowest. */
axis_order order_of_strides(int rank, const int64_t *strides);
axis_order order_of_c(int rank);

/*
 * The first part of `whole`, which is not empty, when `axes` are cut to `limit` elements or fewer.
 * It has long runs in each of the `orders`.
 */
box box_first_part(const box *whole, uint32_t axes, int64_t limit, const axis_order *orders,
                   int order_count);

/* The first part of `whole` when it is cut into parts of the lengths of `size`. */
box box_first_like(const box *whole, const box *size);

/* Moves `part` on to the next of the size of `first`. False after the last. */
bool box_next_part(const box *whole, const box *first, const axis_order *order, box *part);

/* ---- Sharing a box among ranks ---- */

/* Each rank takes some of the `slabs` across `axis`, in order. The last slab may be thinner. */
typedef struct cut {
    int axis, ranks;
    int64_t thickness, slabs;
    double gain; /* The box over the largest share. */
} cut;

/*
 * Cuts across the slowest of `axes` that shares the box evenly, or else as evenly as can be. No cut
 * goes through a part of the lengths of `grain`, which may be NULL.
 */
cut cut_across(const box *whole, uint32_t axes, const box *grain, const axis_order *order,
               int ranks);

bool cut_is_even(const cut *c);

/* No share is larger than rank 0's. Those from rank `slabs` on have no length along the axis. */
box cut_share(const cut *c, const box *whole, int rank);

#endif
