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

/* Moves `part` on to the next of the size of `first`. False after the last. */
bool box_next_part(const box *whole, const box *first, const axis_order *order, box *part);

#endif
