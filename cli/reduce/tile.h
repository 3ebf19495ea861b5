/* Computes the outputs of one tile of a region. For the walk alone. */
#ifndef CLI_REDUCE_TILE_H
#define CLI_REDUCE_TILE_H

#include "reduce/walk.h"

/* A region as the library sees it. Blocks have split axis 0 in two. */
typedef struct grid {
    const region *region;
    box whole;
    pentad_reduce_options options;
    uint32_t reduced, kept;
    layout layouts[2];

    /* Of the inputs whose order matters. The first leads, and is a pipe if any is. */
    axis_order orders[2];
    int order_count;
    const source *leader;
} grid;

/* These fill `values`. The first takes one call of the library, so the terms must fit in memory. */
bool tile_reduce(walk *w, const grid *g, const box *tile, const pentad_array *values);
bool tile_accumulate(walk *w, const grid *g, const box *tile, const pentad_array *values);

/* Collective: each rank accumulates a share of the terms, and only rank 0 gets the values. */
bool tile_accumulate_together(walk *w, const grid *g, const box *tile, const pentad_array *values);

#endif
