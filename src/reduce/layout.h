/* The order of a sum is free, so its arrays can be walked in whatever order suits memory. */
#ifndef PENTAD_REDUCE_LAYOUT_H
#define PENTAD_REDUCE_LAYOUT_H

#include "core/base.h"

/*
 * Rewrites two views of one shape with the fewest axes, at least one, and with the strides of `x`
 * positive and descending. Elements that were at the same index still are.
 */
void pentad_reduce_simplify_layout(pentad_array *x, pentad_array *y);

#endif
