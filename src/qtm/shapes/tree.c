/* Builds the quadtree that locator.h searches. */
#include <string.h>

#include "qtm/shapes/shapes.h"

/* Degrees that a cell's box reaches beyond it: far more than the rounding of a point's place. */
static const double margin = 1e-11;

enum {
    MOST_VERTICES = 8,     /* In a leaf, unless dividing it would not help. */
    EDGES_PER_VERTEX = 16, /* With more, the edges are long, and every child would keep them. */
    MOST_LONG_EDGES = 32,  /* In a leaf, if dividing it parts them and there is room. */
    MOST_ITEMS = 1 << 28   /* So that a node fits its integer. */
};

/* Room for the copies of edges that leaves keep: this much, and this much more for each edge. */
static const double least_room = 1 << 21, room_per_edge = 16;

typedef struct builder {
    pentad_call *call;
    qtm_tree *tree;
    int64_t nodes;
    qtm_list candidates, near; /* Stacks, with those of each cell on the way down. */
} builder;

typedef struct tree_cell {
    int depth;
    int32_t column, row;
    qtm_box box;
    int64_t first, end; /* In the stack of candidates. */
    double room;        /* For each of its edges. */
} tree_cell;

static tree_cell cell_in(const qtm_locator *locator, int depth, int32_t column, int32_t row)
{
    const double size = 1 << (LOCATOR_DEPTH - depth);
    const qtm_box box = {locator->box.west + column * size / locator->x_scale - margin,
                         locator->box.south + row * size / locator->y_scale - margin,
                         locator->box.west + (column + 1) * size / locator->x_scale + margin,
                         locator->box.south + (row + 1) * size / locator->y_scale + margin};
    return (tree_cell){depth, column, row, box, 0, 0, 0};
}

static tree_cell quarter_of(const qtm_locator *locator, const tree_cell *cell, int quarter)
{
    return cell_in(locator, cell->depth + 1, 2 * cell->column + quarter % 2,
                   2 * cell->row + quarter / 2);
}

/* May err towards yes. */
static bool passes_through(qtm_edge e, qtm_box box)
{
    const qtm_box own = box_of_edge(e);
    if (own.west > box.east || own.east < box.west || own.south > box.north ||
        own.north < box.south)
        return false;
    const double dx = e.bx - e.ax, dy = e.by - e.ay;
    const double offset =
        dx * ((box.south + box.north) / 2 - e.ay) - dy * ((box.west + box.east) / 2 - e.ax);
    return fabs(offset) <= fabs(dx) * ((box.north - box.south) / 2 + margin) +
                               fabs(dy) * ((box.east - box.west) / 2 + margin);
}

/* The child's constant is whatever makes it agree with its parent at its middle. */
static qtm_candidate narrow_candidate(builder *b, qtm_candidate polygon, double parents_east,
                                      qtm_box box)
{
    const double x = (box.west + box.east) / 2, y = (box.south + box.north) / 2;
    qtm_candidate narrowed = {polygon.shape, (int32_t)b->near.count, 0, polygon.parity};
    for (int32_t k = polygon.first; k < polygon.first + polygon.count; k++) {
        const int32_t number = LIST_ITEMS(int32_t, &b->near)[k];
        const qtm_edge e = b->tree->locator.edges[number];
        narrowed.parity ^= share_of_parity(e, parents_east, x, y) & 1;
        if (!passes_through(e, box)) continue;
        narrowed.parity ^= share_of_parity(e, box.east, x, y) & 1;
        LIST_PUSH(b->call, int32_t, &b->near, number);
    }
    narrowed.count = (int32_t)(b->near.count - narrowed.first);
    return narrowed;
}

/* Polygons after one that holds the whole cell can never come first. */
static void inherit_candidates(builder *b, const tree_cell *parent, tree_cell *cell)
{
    cell->first = b->candidates.count;
    for (int64_t k = parent->first; k < parent->end; k++) {
        const qtm_candidate kept = narrow_candidate(b, LIST_ITEMS(qtm_candidate, &b->candidates)[k],
                                                    parent->box.east, cell->box);
        if (kept.count == 0 && !kept.parity) continue;
        LIST_PUSH(b->call, qtm_candidate, &b->candidates, kept.shape, kept.first, kept.count,
                  kept.parity);
        if (kept.count == 0) break;
    }
    cell->end = b->candidates.count;
}

/* Long edges side by side, as of bands or strips, part at the price of a copy in each child they
 * cross. */
static bool division_parts_edges(const builder *b, tree_cell *cell, int64_t first)
{
    const int64_t edges = b->near.count - first;
    if (edges <= MOST_LONG_EDGES) return false;
    int64_t all = 0, most = 0;
    for (int quarter = 0; quarter < 4; quarter++) {
        const qtm_box box = quarter_of(&b->tree->locator, cell, quarter).box;
        int64_t kept = 0;
        for (int64_t k = first; k < b->near.count; k++)
            kept += passes_through(b->tree->locator.edges[LIST_ITEMS(int32_t, &b->near)[k]], box);
        all += kept;
        most = pentad_max(most, kept);
    }
    cell->room *= (double)edges / (double)pentad_max(all, edges);
    return cell->room >= 1 && 4 * most <= 3 * edges;
}

/* The cell's edges are the top of their stack, from `first`. */
static bool is_worth_dividing(const builder *b, tree_cell *cell, int64_t first)
{
    const int64_t edges = b->near.count - first;
    const double size = greater(cell->box.east - cell->box.west, cell->box.north - cell->box.south);
    if (cell->depth == LOCATOR_DEPTH || size < 8 * margin) return false;
    if (cell->depth < b->tree->locator.top_depth &&
        edges <= (int64_t)MOST_VERTICES * EDGES_PER_VERTEX)
        return true;

    int64_t vertices = 0;
    bool all_coincide = true;
    qtm_edge previous = {0};
    for (int64_t k = first; k < b->near.count; k++) {
        const qtm_edge e = b->tree->locator.edges[LIST_ITEMS(int32_t, &b->near)[k]];
        if (!box_holds(cell->box, e.ax, e.ay)) continue;
        if (vertices++ > 0) all_coincide &= e.ax == previous.ax && e.ay == previous.ay;
        previous = e;
    }
    return (vertices > MOST_VERTICES && vertices * EDGES_PER_VERTEX >= edges && !all_coincide) ||
           division_parts_edges(b, cell, first);
}

static int32_t add_leaf(builder *b, const tree_cell *cell, int64_t first_edge)
{
    qtm_list *parts = b->tree->parts;
    const int32_t node = (int32_t)(4 * parts[TREE_LEAVES].count + NODE_LEAF);
    const int64_t edges = b->near.count - first_edge, shift = parts[TREE_NEAR].count - first_edge;
    LIST_PUSH(b->call, qtm_leaf, &parts[TREE_LEAVES], cell->box.east,
              (int32_t)parts[TREE_CANDIDATES].count, (int32_t)(cell->end - cell->first));
    for (int64_t k = cell->first; k < cell->end; k++) {
        const qtm_candidate c = LIST_ITEMS(qtm_candidate, &b->candidates)[k];
        LIST_PUSH(b->call, qtm_candidate, &parts[TREE_CANDIDATES], c.shape,
                  (int32_t)(c.first + shift), c.count, c.parity);
    }
    int32_t *near = pentad_qtm_list_extend(b->call, &parts[TREE_NEAR], edges, sizeof *near);
    if (near)
        memcpy(near, LIST_ITEMS(int32_t, &b->near) + first_edge, (size_t)edges * sizeof *near);
    return node;
}

static int32_t build_node(builder *b, const tree_cell *parent, tree_cell cell);

// NOLINTNEXTLINE(misc-no-recursion): no deeper than LOCATOR_DEPTH.
static int32_t add_branch(builder *b, const tree_cell *cell)
{
    int32_t children[4];
    for (int k = 0; k < 4; k++)
        children[k] = build_node(b, cell, quarter_of(&b->tree->locator, cell, k));
    qtm_list *branches = &b->tree->parts[TREE_BRANCHES];
    const int32_t node = (int32_t)(branches->count + NODE_BRANCH);
    for (int k = 0; k < 4; k++) LIST_PUSH(b->call, int32_t, branches, children[k]);
    return node;
}

// NOLINTNEXTLINE(misc-no-recursion): no deeper than LOCATOR_DEPTH.
static int32_t build_node(builder *b, const tree_cell *parent, tree_cell cell)
{
    const qtm_list *parts = b->tree->parts;
    const int64_t first_edge = b->near.count;
    if (b->call->status == PENTAD_OK &&
        first_edge + parts[TREE_NEAR].count + parts[TREE_BRANCHES].count > MOST_ITEMS)
        b->call->status =
            pentad_fail(PENTAD_ERROR_MEMORY, "the shapes have too many edges to index");
    report_now_and_then(b->call, &b->nodes, 0);
    if (b->call->status != PENTAD_OK) return NODE_ANSWER;
    cell.room = parent->room;
    inherit_candidates(b, parent, &cell);

    int32_t node = 4 * (NO_SHAPE + 1) + NODE_ANSWER;
    if (cell.end > cell.first) {
        const qtm_candidate *candidates = LIST_ITEMS(qtm_candidate, &b->candidates);
        const qtm_candidate last = candidates[cell.end - 1];
        if (last.count == 0 && last.shape == candidates[cell.first].shape)
            node = 4 * (last.shape + 1) + NODE_ANSWER;
        else
            node = is_worth_dividing(b, &cell, first_edge) ? add_branch(b, &cell)
                                                           : add_leaf(b, &cell, first_edge);
    }
    b->candidates.count = cell.first;
    b->near.count = first_edge;
    return node;
}

/* The whole plane, where every edge is near. */
static tree_cell start_stacks(builder *b, qtm_polygons polygons)
{
    for (int64_t k = 0; k < polygons.count; k++) {
        const qtm_polygon *p = &polygons.items[k];
        LIST_PUSH(b->call, qtm_candidate, &b->candidates, p->shape, (int32_t)b->near.count,
                  p->count, 0);
        for (int32_t e = p->first; e < p->first + p->count; e++)
            LIST_PUSH(b->call, int32_t, &b->near, e);
    }
    return (tree_cell){.box.east = INFINITY,
                       .end = b->candidates.count,
                       .room = room_per_edge + least_room / (double)(b->near.count + 1)};
}

static qtm_locator frame_around(qtm_polygons polygons, int top_depth)
{
    qtm_box box = polygons.count > 0 ? polygons.items[0].box : (qtm_box){0};
    for (int64_t k = 1; k < polygons.count; k++) box = box_around(box, polygons.items[k].box);
    box.west = greater(box.west, -180);
    box.east = lesser(box.east, 180);
    return (qtm_locator){box, (1 << LOCATOR_DEPTH) / greater(box.east - box.west, margin),
                         (1 << LOCATOR_DEPTH) / greater(box.north - box.south, margin), top_depth,
                         .edges = polygons.edges};
}

static void fill_top(pentad_call *call, qtm_tree *tree, int32_t root)
{
    const int depth = tree->locator.top_depth;
    int32_t *top =
        pentad_qtm_list_extend(call, &tree->parts[TREE_TOP], (int64_t)1 << 2 * depth, sizeof *top);
    if (!top) return;
    const int32_t *branches = LIST_ITEMS(int32_t, &tree->parts[TREE_BRANCHES]);
    top[0] = root;
    /* Each depth overwrites the one before from the end, behind what it still reads. */
    for (int d = 1; d <= depth; d++)
        for (int32_t k = (1 << 2 * d) - 1; k >= 0; k--) {
            const int32_t row = k >> d, column = k & ((1 << d) - 1);
            const int32_t node = top[(row / 2 << (d - 1)) + column / 2];
            top[k] = node % 4 == NODE_BRANCH
                         ? branches[node - NODE_BRANCH + 2 * (row % 2) + column % 2]
                         : node;
        }
}

static void point_at_parts(qtm_locator *locator, const void *const parts[TREE_PARTS])
{
    locator->top = parts[TREE_TOP];
    locator->branches = parts[TREE_BRANCHES];
    locator->leaves = parts[TREE_LEAVES];
    locator->candidates = parts[TREE_CANDIDATES];
    locator->near = parts[TREE_NEAR];
}

void pentad_qtm_build_tree(pentad_call *call, qtm_polygons polygons, int top_depth, qtm_tree *tree)
{
    builder b = {.call = call, .tree = tree};
    tree->locator = frame_around(polygons, top_depth);
    const tree_cell plane = start_stacks(&b, polygons);
    fill_top(call, tree, build_node(&b, &plane, cell_in(&tree->locator, 0, 0, 0)));
    pentad_qtm_list_release(call->ctx, &b.candidates);
    pentad_qtm_list_release(call->ctx, &b.near);

    const void *parts[TREE_PARTS];
    for (int k = 0; k < TREE_PARTS; k++) parts[k] = tree->parts[k].buffer.data;
    point_at_parts(&tree->locator, parts);
    if (call->status != PENTAD_OK) pentad_qtm_release_tree(call->ctx, tree);
}

pentad_status pentad_qtm_upload_tree(pentad_context *ctx, const qtm_tree *tree, int64_t edge_count,
                                     pentad_buffer *buffer, qtm_locator *locator)
{
    static const size_t sizes[TREE_PARTS] = {sizeof(int32_t), sizeof(int32_t), sizeof(qtm_leaf),
                                             sizeof(qtm_candidate), sizeof(int32_t)};
    int64_t offsets[TREE_PARTS + 1] = {edge_count * (int64_t)sizeof(qtm_edge)};
    for (int k = 0; k < TREE_PARTS; k++)
        offsets[k + 1] = pentad_round_up(offsets[k] + tree->parts[k].count * (int64_t)sizes[k],
                                         sizeof(qtm_edge));
    PENTAD_TRY(pentad_buffer_reserve(ctx, PENTAD_DEVICE, offsets[TREE_PARTS], 1, buffer));

    char *base = buffer->data;
    PENTAD_TRY(pentad_copy_bytes(ctx, tree->locator.edges, PENTAD_HOST, base, PENTAD_DEVICE,
                                 (size_t)offsets[0]));
    const void *parts[TREE_PARTS];
    for (int k = 0; k < TREE_PARTS; k++) {
        parts[k] = base + offsets[k];
        PENTAD_TRY(pentad_copy_bytes(ctx, tree->parts[k].buffer.data, PENTAD_HOST,
                                     base + offsets[k], PENTAD_DEVICE,
                                     (size_t)tree->parts[k].count * sizes[k]));
    }
    *locator = tree->locator;
    locator->edges = buffer->data;
    point_at_parts(locator, parts);
    return PENTAD_OK;
}

void pentad_qtm_release_tree(pentad_context *ctx, qtm_tree *tree)
{
    for (int k = 0; k < TREE_PARTS; k++) pentad_qtm_list_release(ctx, &tree->parts[k]);
    tree->locator = (qtm_locator){0};
}
