/*
 * Finds the first polygon that holds a point. A quadtree divides the polygons' box into cells. Most
 * know their answer, and one on a boundary tests only the edges that pass through it.
 */
#ifndef PENTAD_QTM_SHAPES_LOCATOR_H
#define PENTAD_QTM_SHAPES_LOCATOR_H

#include "qtm/cells.h"
#include "qtm/kernels.h"
#include "qtm/shapes/planar.h"

enum { LOCATOR_DEPTH = 30, NO_SHAPE = -1 };

/* A node is one of these, plus 4 times a shape's number + 1, a leaf's number or a branch's. */
enum { NODE_ANSWER, NODE_LEAF, NODE_BRANCH };

/* A polygon as one cell sees it. With no edges there, it holds the whole cell. */
typedef struct qtm_candidate {
    int32_t shape;
    int32_t first, count; /* In `near`. */
    int32_t parity;       /* What all its other edges add to the crossings of a ray. */
} qtm_candidate;

typedef struct qtm_leaf {
    double east;
    int32_t first, count; /* In `candidates`. */
} qtm_leaf;

typedef struct qtm_locator {
    qtm_box box;
    double x_scale, y_scale; /* To coordinates of LOCATOR_DEPTH bits. */
    int top_depth;
    const int32_t *top;      /* The nodes of that depth, by row and column. */
    const int32_t *branches; /* Four nodes each. */
    const qtm_leaf *leaves;
    const qtm_candidate *candidates;
    const int32_t *near; /* Numbers of edges. */
    const qtm_edge *edges;
} qtm_locator;

/*
 * An edge's share of the parity, for a point in a cell that ends at `east`. A chain of edges east
 * of the cell is crossed if just one of its ends is above the ray. Those ends belong to near edges
 * too, which count them here, so that the far edges add the same throughout the cell.
 */
PENTAD_INLINE int share_of_parity(qtm_edge e, double east, double x, double y)
{
    return cast_ray(e, x, y) ^ (e.ax > east && e.ay > y) ^ (e.bx > east && e.by > y);
}

PENTAD_INLINE int32_t search_leaf(const qtm_locator *locator, qtm_leaf leaf, double x, double y)
{
    for (int32_t k = leaf.first; k < leaf.first + leaf.count; k++) {
        const qtm_candidate polygon = locator->candidates[k];
        int parity = polygon.parity;
        for (int32_t e = polygon.first; e < polygon.first + polygon.count; e++) {
            const int share = share_of_parity(locator->edges[locator->near[e]], leaf.east, x, y);
            if (share & RAY_STARTS_ON) return polygon.shape;
            parity ^= share;
        }
        if (parity) return polygon.shape;
    }
    return NO_SHAPE;
}

/* Coordinates of LOCATOR_DEPTH bits. A point outside the box, or a NaN, gets some within it. */
typedef struct grid_point {
    int32_t column, row;
} grid_point;

PENTAD_INLINE grid_point grid_point_of(const qtm_locator *locator, double x, double y)
{
    const double last = (1 << LOCATOR_DEPTH) - 1;
    const grid_point p = {
        (int32_t)lesser(greater((x - locator->box.west) * locator->x_scale, 0), last),
        (int32_t)lesser(greater((y - locator->box.south) * locator->y_scale, 0), last)};
    return p;
}

PENTAD_INLINE int32_t top_position(const qtm_locator *locator, grid_point p)
{
    const int shift = LOCATOR_DEPTH - locator->top_depth;
    return (p.row >> shift << locator->top_depth) + (p.column >> shift);
}

/* `x` is from -180 to 180. */
PENTAD_INLINE int32_t locate(const qtm_locator *locator, double x, double y)
{
    if (!box_holds(locator->box, x, y)) return NO_SHAPE;
    const grid_point p = grid_point_of(locator, x, y);
    int32_t node = locator->top[top_position(locator, p)];
    for (int shift = LOCATOR_DEPTH - locator->top_depth - 1; node % 4 == NODE_BRANCH; shift--)
        node =
            locator
                ->branches[node - NODE_BRANCH + 2 * (p.row >> shift & 1) + (p.column >> shift & 1)];
    return node % 4 == NODE_ANSWER ? node / 4 - 1
                                   : search_leaf(locator, locator->leaves[node / 4], x, y);
}

/* Exact, unlike moving a western longitude east. */
PENTAD_INLINE double within_180(double longitude)
{
    return longitude > 180 ? longitude - 360 : longitude;
}

PENTAD_BEGIN_C

typedef struct pentad_qtm_join_kernels {
    pentad_status (*join)(pentad_context *ctx, qtm_batch batch, qtm_locator locator,
                          qtm_points points, int32_t *found);
} pentad_qtm_join_kernels;

PENTAD_DECLARE_KERNELS(pentad_qtm_join_kernels);

PENTAD_END_C

#endif
