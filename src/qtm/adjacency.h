/* The cells around one cell, found by crossing edges. All ids are row-major, of one level. */
#ifndef PENTAD_QTM_ADJACENCY_H
#define PENTAD_QTM_ADJACENCY_H

#include "qtm/spellings.h"

enum { EDGE_NEIGHBORS = 3, VERTEX_NEIGHBORS = 12 };

/* Anticlockwise from the left. */
PENTAD_INLINE void cross_edges(int64_t cell, int level, int64_t around[EDGE_NEIGHBORS])
{
    const adjacent found = row_major_neighbors((uint64_t)cell, level);
    const bool inverted = triangle_at_row_major((uint64_t)cell, level).column % 2;
    around[0] = (int64_t)found.left;
    around[1] = (int64_t)(inverted ? found.right : found.base);
    around[2] = (int64_t)(inverted ? found.base : found.right);
}

/* Walks round each corner in turn, from one edge's neighbour to the next edge's. */
PENTAD_INLINE int circle_corners(int64_t cell, int level, int64_t around[VERTEX_NEIGHBORS])
{
    int64_t starts[EDGE_NEIGHBORS];
    cross_edges(cell, level, starts);
    int count = 0;
    for (int edge = 0; edge < EDGE_NEIGHBORS; edge++) {
        const int64_t stop = starts[(edge + 1) % EDGE_NEIGHBORS];
        for (int64_t from = cell, at = starts[edge]; at != stop && count < VERTEX_NEIGHBORS;) {
            around[count++] = at;
            int64_t exits[EDGE_NEIGHBORS];
            cross_edges(at, level, exits);
            const int64_t next = exits[0] == from   ? exits[2]
                                 : exits[1] == from ? exits[0]
                                                    : exits[1];
            from = at;
            at = next;
        }
    }
    return count;
}

/* The first position from `begin` whose cell is not below `cell`. */
PENTAD_INLINE int64_t seek_cell(const int64_t *sorted, int64_t begin, int64_t end, int64_t cell)
{
    while (begin < end) {
        const int64_t middle = (begin + end) / 2;
        if (sorted[middle] < cell)
            begin = middle + 1;
        else
            end = middle;
    }
    return begin;
}

PENTAD_INLINE bool ring_has(const int64_t *disc, int64_t begin, int64_t end, int64_t cell)
{
    const int64_t at = seek_cell(disc, begin, end, cell);
    return at < end && disc[at] == cell;
}

/* Gives the ring's new end. Cells arrive almost in order, so few move. */
PENTAD_INLINE int64_t add_to_ring(int64_t *disc, int64_t begin, int64_t end, int64_t cell)
{
    const int64_t at = seek_cell(disc, begin, end, cell);
    if (at < end && disc[at] == cell) return end;
    for (int64_t k = end; k > at; k--) disc[k] = disc[k - 1];
    disc[at] = cell;
    return end + 1;
}

/* A step leads to the ring before, the same ring or the next, so the disc is its own work space. */
PENTAD_INLINE int64_t grow_disc(int64_t cell, int level, int steps, pentad_qtm_step step,
                                int64_t *disc)
{
    int64_t inner = 0, ring = 0, outer = 1;
    disc[0] = cell;
    for (int done = 0; done < steps; done++) {
        int64_t end = outer;
        for (int64_t k = ring; k < outer; k++) {
            int64_t around[VERTEX_NEIGHBORS];
            int count = EDGE_NEIGHBORS;
            if (step == PENTAD_QTM_STEP_EDGE)
                cross_edges(disc[k], level, around);
            else
                count = circle_corners(disc[k], level, around);
            for (int n = 0; n < count; n++)
                if (!ring_has(disc, inner, ring, around[n]) &&
                    !ring_has(disc, ring, outer, around[n]))
                    end = add_to_ring(disc, outer, end, around[n]);
        }
        inner = ring;
        ring = outer;
        outer = end;
    }
    return outer;
}

/* Respells `count` row-major ids in place, and fills up to `room` with no cells. */
PENTAD_INLINE void spell_and_pad(int64_t *cells, int64_t count, int64_t room, int level,
                                 pentad_qtm_ids ids)
{
    for (int64_t k = 0; k < count && ids != PENTAD_QTM_IDS_ROW_MAJOR; k++)
        cells[k] = spell_id(read_id(cells[k], level, PENTAD_QTM_IDS_ROW_MAJOR), ids);
    for (int64_t k = count; k < room; k++) cells[k] = qtm_no_cell(ids);
}

#endif
