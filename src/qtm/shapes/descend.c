/*
 * Covers by descent: a cell that the boundary misses is taken or left whole, and any other is
 * divided. This serves circles, HTM, whose centres lie on no parallels, and the reference.
 */
#include "qtm/sets/ranges.h"
#include "qtm/shapes/cover.h"

/* The region is a cap, or else a polygon. */
typedef struct descent {
    pentad_call *call;
    qtm_covering covering;
    qtm_list *ranges;
    const qtm_cap *cap;
    qtm_tree polygon;
    qtm_list arcs; /* The polygon's, in this octant. */
    qtm_list near; /* A stack, with the numbers of the arcs that meet each cell on the way down. */
    int64_t visited;
} descent;

/* Tests the arcs from `first` up the stack, and pushes those that meet the cell. */
static bool boundary_meets(descent *d, uint64_t cell, const corners *c, int64_t first, double pad)
{
    if (d->cap) return pentad_qtm_rim_meets(d->cap, cell, c, pad);
    const qtm_walls walls = pentad_qtm_walls_of(c, d->covering.geometry);
    const int64_t end = d->near.count;
    for (int64_t k = first; k < end; k++) {
        const int32_t arc = LIST_ITEMS(int32_t, &d->near)[k];
        if (pentad_qtm_arc_meets(&LIST_ITEMS(qtm_arc, &d->arcs)[arc], &walls, pad))
            LIST_PUSH(d->call, int32_t, &d->near, arc);
    }
    return d->near.count > end;
}

static bool holds_center(const descent *d, uint64_t cell, const corners *c)
{
    if (d->cap) return pentad_qtm_cap_clearance(d->cap, cell, c) <= QTM_GRAZE / 2;
    const geo_point center = d->covering.geometry == PENTAD_QTM_GEOMETRY_HTM
                                 ? point_of_direction(htm_center(c), octant_of(cell))
                                 : center_of(cell, d->covering.geometry);
    return locate(&d->polygon.locator, center.longitude, center.latitude) != NO_SHAPE;
}

static bool takes_cell(descent *d, uint64_t cell, const corners *c, int64_t first)
{
    switch (d->covering.mode) {
    case PENTAD_QTM_MODE_INSIDE:
        return holds_center(d, cell, c) && !boundary_meets(d, cell, c, first, -QTM_GRAZE);
    case PENTAD_QTM_MODE_TOUCHING:
        return holds_center(d, cell, c) || boundary_meets(d, cell, c, first, QTM_GRAZE);
    default: return holds_center(d, cell, c);
    }
}

/* The arcs that meet its parent are the top of the stack, from `first`. */
// NOLINTNEXTLINE(misc-no-recursion): no deeper than the level.
static void visit(descent *d, uint64_t cell, const corners *c, int64_t first)
{
    report_now_and_then(d->call, &d->visited, (double)cell * 0x1p-62);
    if (d->call->status != PENTAD_OK) return;

    const int64_t own = d->near.count;
    if (level_of(cell) == d->covering.level) {
        if (takes_cell(d, cell, c, first)) pentad_qtm_add_cell(d->call, d->ranges, cell);
    } else if (!boundary_meets(d, cell, c, first, QTM_GRAZE)) {
        if (holds_center(d, cell, c)) pentad_qtm_add_cell(d->call, d->ranges, cell);
    } else {
        const corners middle = pentad_qtm_midpoints(c, d->covering.geometry);
        for (unsigned digit = 0; digit < 4; digit++) {
            const corners child = corners_of_child(c, &middle, digit);
            visit(d, child_of(cell, digit), &child, own);
        }
    }
    d->near.count = own;
}

/* A boundary that only runs along the octant need not be followed, as that of the globe does. */
static void visit_octant(descent *d, unsigned octant)
{
    if (d->call->status != PENTAD_OK) return; /* The tree or some arcs may be missing. */
    const corners c = octant_corners();
    const uint64_t cell = cell_at_position(octant, 0);
    const int64_t arcs = d->near.count;
    const bool is_entered = boundary_meets(d, cell, &c, 0, -QTM_GRAZE);
    d->near.count = arcs;
    if (!is_entered && holds_center(d, cell, &c))
        pentad_qtm_add_cell(d->call, d->ranges, cell);
    else if (is_entered || d->covering.mode == PENTAD_QTM_MODE_TOUCHING)
        visit(d, cell, &c, 0);
}

static void gather_arcs(descent *d, const qtm_edge *edges, int64_t count, unsigned octant)
{
    d->arcs.count = d->near.count = 0;
    for (int64_t k = 0; k < count; k++) {
        qtm_segment parts[MOST_SEGMENTS_OF_EDGE];
        for (int n = pentad_qtm_clip_edge(edges[k], octant, d->covering.mode, parts); n > 0; n--) {
            LIST_PUSH(d->call, int32_t, &d->near, (int32_t)d->arcs.count);
            qtm_arc *arc = pentad_qtm_list_extend(d->call, &d->arcs, 1, sizeof *arc);
            if (arc) *arc = pentad_qtm_arc_of(parts[n - 1], d->covering.geometry);
        }
    }
}

void pentad_qtm_descend_polygons(pentad_call *call, qtm_polygons polygons, qtm_covering covering,
                                 qtm_list *ranges)
{
    descent d = {.call = call, .covering = covering, .ranges = ranges};
    for (int64_t k = 0; k < polygons.count && call->status == PENTAD_OK; k++) {
        const qtm_polygon *polygon = &polygons.items[k];
        const pentad_span whole =
            pentad_narrow_progress(call->ctx, (double)k / (double)polygons.count,
                                   (double)(k + 1) / (double)polygons.count);
        pentad_qtm_build_tree(call, (qtm_polygons){polygon, 1, polygons.edges}, 0, &d.polygon);
        for (unsigned octant = 0; octant < 8; octant++) {
            if (!pentad_qtm_box_nears_octant(polygon->box, octant)) continue;
            gather_arcs(&d, polygons.edges + polygon->first, polygon->count, octant);
            visit_octant(&d, octant);
        }
        pentad_qtm_release_tree(call->ctx, &d.polygon);
        call->ctx->progress_span = whole;
    }
    pentad_qtm_list_release(call->ctx, &d.arcs);
    pentad_qtm_list_release(call->ctx, &d.near);
}

void pentad_qtm_descend_circle(pentad_call *call, pentad_qtm_circle circle, qtm_covering covering,
                               qtm_list *ranges)
{
    const qtm_cap cap = pentad_qtm_cap_of(circle, covering.geometry);
    descent d = {.call = call, .covering = covering, .ranges = ranges, .cap = &cap};
    for (unsigned octant = 0; octant < 8; octant++) visit_octant(&d, octant);
}
