/* Polygons as the join and the covers keep them. */
#ifndef PENTAD_QTM_SHAPES_SHAPES_H
#define PENTAD_QTM_SHAPES_SHAPES_H

#include "qtm/list.h"
#include "qtm/shapes/locator.h"

/*
 * Only longitudes from -180 to 180 are ever asked about. A polygon that goes beyond them is
 * followed by a copy, one turn away, which has no area or perimeter of its own.
 */
typedef struct qtm_polygon {
    int32_t shape;
    int32_t first, count; /* Of its edges. */
    qtm_box box;
    double area, perimeter; /* For estimates: steradians, and radians off the octants' borders. */
} qtm_polygon;

/* Consecutive polygons, and the edges that their `first` counts in. */
typedef struct qtm_polygons {
    const qtm_polygon *items;
    int64_t count;
    const qtm_edge *edges;
} qtm_polygons;

enum { TREE_TOP, TREE_BRANCHES, TREE_LEAVES, TREE_CANDIDATES, TREE_NEAR, TREE_PARTS };

/* The memory behind a locator. All zeros is none. */
typedef struct qtm_tree {
    qtm_list parts[TREE_PARTS];
    qtm_locator locator;
} qtm_tree;

/* Builds on the host. Boundary cells go down to `top_depth` at least, if their edges are few. */
void pentad_qtm_build_tree(pentad_call *call, qtm_polygons polygons, int top_depth, qtm_tree *tree);

/* Copies a tree and its edges into one device buffer, and gives their locator. */
pentad_status pentad_qtm_upload_tree(pentad_context *ctx, const qtm_tree *tree, int64_t edge_count,
                                     pentad_buffer *buffer, qtm_locator *locator);

void pentad_qtm_release_tree(pentad_context *ctx, qtm_tree *tree);

struct pentad_qtm_shapes {
    pentad_context *ctx;
    int64_t count;
    qtm_list polygons, edges;

    /* For joins. A locator whose `top` is NULL is yet to be made. */
    qtm_tree tree;
    pentad_buffer device_tree;
    qtm_locator device_locator;
};

/* The polygons of a shape, or of PENTAD_QTM_ALL_SHAPES. */
pentad_status pentad_qtm_select_shape(const pentad_qtm_shapes *shapes, int64_t shape,
                                      qtm_polygons *polygons);

static inline bool polygon_holds(const qtm_polygon *polygon, const qtm_edge *edges, double x,
                                 double y)
{
    return box_holds(polygon->box, x, y) &&
           edges_hold(edges + polygon->first, polygon->count, x, y);
}

#endif
