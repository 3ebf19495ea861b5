/* The answer to each question about one cell, for the CPU and the GPU alike. */
#ifndef PENTAD_QTM_ANSWERS_H
#define PENTAD_QTM_ANSWERS_H

#include "qtm/adjacency.h"
#include "qtm/kernels.h"
#include "qtm/outline.h"

PENTAD_INLINE qtm_range range_of(uint64_t cell)
{
    const qtm_range range = {(cell - marker_of(cell)) / 2, (cell + marker_of(cell)) / 2};
    return range;
}

/* The ranges are sorted, and no two touch. */
PENTAD_INLINE bool ranges_hold(const qtm_range *ranges, int64_t count, uint64_t cell)
{
    const qtm_range own = range_of(cell);
    int64_t low = 0, high = count;
    while (low < high) {
        const int64_t middle = (low + high) / 2;
        if (ranges[middle].begin <= own.begin)
            low = middle + 1;
        else
            high = middle;
    }
    return low > 0 && own.end <= ranges[low - 1].end;
}

PENTAD_INLINE void list_children(uint64_t cell, pentad_qtm_ids ids, int64_t children[4])
{
    for (unsigned digit = 0; digit < 4; digit++) {
        const int64_t child = spell_id(child_of(cell, digit), ids);
        unsigned at = digit;
        for (; at > 0 && children[at - 1] > child; at--) children[at] = children[at - 1];
        children[at] = child;
    }
}

/* Not for row-major ids. */
PENTAD_INLINE void bound_descendants(uint64_t cell, int level, pentad_qtm_ids ids, int64_t range[2])
{
    if (ids == PENTAD_QTM_IDS_NATIVE) {
        range[0] = (int64_t)(cell - marker_of(cell) + qtm_marker(level));
        range[1] = (int64_t)(cell + marker_of(cell) - qtm_marker(level));
        return;
    }
    const int64_t count = (int64_t)1 << 2 * (level - level_of(cell));
    range[0] = spell_id(cell, ids) * count;
    range[1] = range[0] + count - 1;
}

PENTAD_INLINE void list_edge_neighbors(uint64_t cell, pentad_qtm_ids ids, int64_t neighbors[3])
{
    const adjacent found = native_neighbors(cell);
    neighbors[0] = spell_id(found.left, ids);
    neighbors[1] = spell_id(found.right, ids);
    neighbors[2] = spell_id(found.base, ids);
}

/* Vertex neighbours or a disc. Gives their number. */
PENTAD_INLINE int64_t list_surroundings(uint64_t cell, const qtm_query *query, pentad_qtm_ids ids,
                                        int64_t *cells)
{
    const triangle t = triangle_of(cell);
    const int64_t own = (int64_t)row_major_of(t);
    const int64_t count = query->question == QTM_DISC
                              ? grow_disc(own, t.level, query->steps, query->step, cells)
                              : circle_corners(own, t.level, cells);
    spell_and_pad(cells, count, query->width, t.level, ids);
    return count;
}

PENTAD_INLINE void answer_in_cells(const qtm_batch *batch, const qtm_query *query, uint64_t cell,
                                   int64_t *answer)
{
    if (cell == 0) {
        spell_and_pad(answer, 0, query->width, 0, query->to);
        return;
    }
    switch (query->question) {
    case QTM_CONVERSION: *answer = spell_id(cell, query->to); break;
    case QTM_PARENT: *answer = spell_id(parent_of(cell, query->level), batch->ids); break;
    case QTM_CHILDREN: list_children(cell, batch->ids, answer); break;
    case QTM_DESCENDANTS: bound_descendants(cell, query->level, batch->ids, answer); break;
    case QTM_EDGE_NEIGHBORS: list_edge_neighbors(cell, batch->ids, answer); break;
    default: list_surroundings(cell, query, batch->ids, answer);
    }
}

PENTAD_INLINE void answer_in_numbers(const qtm_batch *batch, const qtm_query *query, uint64_t cell,
                                     double *answer)
{
    if (cell == 0) {
        for (int64_t k = 0; k < query->width; k++) answer[k] = (double)NAN;
    } else if (query->question == QTM_CENTER) {
        const geo_point center = center_of(cell, batch->geometry);
        answer[0] = center.latitude;
        answer[1] = center.longitude;
    } else if (query->question == QTM_BOUNDARY) {
        trace_boundary(cell, batch->geometry, query->segments, answer);
    } else {
        *answer = area_of(cell, batch->geometry);
    }
}

/* The cell has no answer unless its level is within these. */
PENTAD_INLINE int coarsest_answered(const qtm_query *query)
{
    return query->question == QTM_PARENT ? query->level : 0;
}

PENTAD_INLINE int finest_answered(const qtm_batch *batch, const qtm_query *query)
{
    if (query->question == QTM_DESCENDANTS) return query->level;
    return qtm_finest_level(batch->geometry, query->to) - (query->question == QTM_CHILDREN);
}

/* Writes the answer for the id in `row`, and gives its fault or PENTAD_NO_FAULT. */
PENTAD_INLINE uint64_t answer_row(const qtm_batch *batch, const qtm_query *query, int64_t row,
                                  int64_t id, void *answers)
{
    const int coarsest = coarsest_answered(query), finest = finest_answered(batch, query);
    uint64_t cell = read_id(id, batch->level, batch->ids), fault = PENTAD_NO_FAULT;
    if (cell == 0 && id != qtm_no_cell(batch->ids)) fault = qtm_id_fault(batch, row);
    if (cell != 0 && level_of(cell) < coarsest)
        fault = qtm_fault(batch, row, QTM_TOO_COARSE, coarsest);
    if (cell != 0 && level_of(cell) > finest) fault = qtm_fault(batch, row, QTM_TOO_FINE, finest);
    if (fault != PENTAD_NO_FAULT) cell = 0;

    switch (query->question) {
    case QTM_LEVEL: ((int8_t *)answers)[row] = (int8_t)(cell ? level_of(cell) : -1); break;
    case QTM_MEMBERSHIP:
        ((uint8_t *)answers)[row] = cell && ranges_hold(query->ranges, query->range_count, cell);
        break;
    case QTM_CENTER:
    case QTM_BOUNDARY:
    case QTM_AREA:
        answer_in_numbers(batch, query, cell, (double *)answers + row * query->width);
        break;
    default: answer_in_cells(batch, query, cell, (int64_t *)answers + row * query->width);
    }
    return fault;
}

#endif
