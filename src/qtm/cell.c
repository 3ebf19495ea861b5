/* The calls on one cell, which need no context. */
#include "qtm/answers.h"
#include "qtm/arguments.h"

static bool is_cell(int64_t cell)
{
    return is_native_id((uint64_t)cell, PENTAD_QTM_ANY_LEVEL);
}

static bool has_level(pentad_qtm_geometry geometry, pentad_qtm_ids ids, int level)
{
    return (unsigned)geometry <= PENTAD_QTM_GEOMETRY_HTM && pentad_qtm_spelling_name(ids) &&
           level >= 0 && level <= qtm_finest_level(geometry, ids);
}

static bool is_cell_of(int64_t cell, pentad_qtm_geometry geometry)
{
    return has_level(geometry, PENTAD_QTM_IDS_NATIVE, pentad_qtm_cell_level(cell));
}

int64_t pentad_qtm_no_cell(pentad_qtm_ids ids)
{
    return qtm_no_cell(ids);
}

int pentad_qtm_cell_level(int64_t cell)
{
    return is_cell(cell) ? level_of((uint64_t)cell) : -1;
}

int64_t pentad_qtm_cell_at(double latitude, double longitude, int level,
                           pentad_qtm_geometry geometry)
{
    if (!has_level(geometry, PENTAD_QTM_IDS_NATIVE, level)) return QTM_NO_NATIVE_CELL;
    const bearing b = bearing_of_point(latitude, longitude);
    return (int64_t)cell_at(b, place_of(b, geometry, level), level, PENTAD_QTM_IDS_NATIVE);
}

int64_t pentad_qtm_cell_convert(int64_t id, int level, pentad_qtm_ids from, pentad_qtm_ids to)
{
    const bool holds_level = level == PENTAD_QTM_ANY_LEVEL && from != PENTAD_QTM_IDS_ROW_MAJOR;
    if (!has_level(PENTAD_QTM_GEOMETRY_EQUAL_AREA, from, holds_level ? 0 : level))
        return qtm_no_cell(to);
    const uint64_t cell = read_id(id, level, from);
    if (cell == 0 || !has_level(PENTAD_QTM_GEOMETRY_EQUAL_AREA, to, level_of(cell)))
        return qtm_no_cell(to);
    return spell_id(cell, to);
}

bool pentad_qtm_cell_is_valid(int64_t id, int level, pentad_qtm_ids ids)
{
    return pentad_qtm_cell_convert(id, level, ids, PENTAD_QTM_IDS_NATIVE) != QTM_NO_NATIVE_CELL;
}

bool pentad_qtm_cell_center(int64_t cell, pentad_qtm_geometry geometry, double center[2])
{
    if (!is_cell_of(cell, geometry) || !center) return false;
    const geo_point point = center_of((uint64_t)cell, geometry);
    center[0] = point.latitude;
    center[1] = point.longitude;
    return true;
}

bool pentad_qtm_cell_boundary(int64_t cell, pentad_qtm_geometry geometry, int segments,
                              double *points)
{
    if (!is_cell_of(cell, geometry) || segments < 1 || segments > PENTAD_QTM_MAX_SEGMENTS ||
        !points)
        return false;
    trace_boundary((uint64_t)cell, geometry, segments, points);
    return true;
}

double pentad_qtm_cell_area(int64_t cell, pentad_qtm_geometry geometry)
{
    return is_cell_of(cell, geometry) ? area_of((uint64_t)cell, geometry) : (double)NAN;
}

int64_t pentad_qtm_cell_parent(int64_t cell, int level)
{
    if (level < 0 || level > pentad_qtm_cell_level(cell)) return QTM_NO_NATIVE_CELL;
    return (int64_t)parent_of((uint64_t)cell, level);
}

bool pentad_qtm_cell_children(int64_t cell, int64_t children[4])
{
    if (!is_cell(cell) || pentad_qtm_cell_level(cell) == PENTAD_QTM_MAX_LEVEL || !children)
        return false;
    list_children((uint64_t)cell, PENTAD_QTM_IDS_NATIVE, children);
    return true;
}

bool pentad_qtm_cell_descendants(int64_t cell, int level, int64_t range[2])
{
    if (!is_cell(cell) || level < pentad_qtm_cell_level(cell) || level > PENTAD_QTM_MAX_LEVEL ||
        !range)
        return false;
    bound_descendants((uint64_t)cell, level, PENTAD_QTM_IDS_NATIVE, range);
    return true;
}

bool pentad_qtm_cell_neighbors(int64_t cell, int64_t neighbors[3])
{
    if (!is_cell(cell) || !neighbors) return false;
    list_edge_neighbors((uint64_t)cell, PENTAD_QTM_IDS_NATIVE, neighbors);
    return true;
}

int pentad_qtm_cell_vertex_neighbors(int64_t cell, int64_t neighbors[12])
{
    if (!is_cell(cell) || !neighbors) return 0;
    const qtm_query query = {.question = QTM_VERTEX_NEIGHBORS, .width = VERTEX_NEIGHBORS};
    return (int)list_surroundings((uint64_t)cell, &query, PENTAD_QTM_IDS_NATIVE, neighbors);
}

int64_t pentad_qtm_disc_size(int steps, pentad_qtm_step step)
{
    if (steps < 0 || steps > PENTAD_QTM_MAX_STEPS || (unsigned)step > PENTAD_QTM_STEP_VERTEX)
        return 0;
    const int64_t first_ring = step == PENTAD_QTM_STEP_EDGE ? EDGE_NEIGHBORS : VERTEX_NEIGHBORS;
    return 1 + first_ring * steps * (steps + 1) / 2;
}

int64_t pentad_qtm_cell_disc(int64_t cell, int steps, pentad_qtm_step step, int64_t *cells)
{
    const qtm_query query = {QTM_DISC, pentad_qtm_disc_size(steps, step), .steps = steps,
                             .step = step};
    if (!is_cell(cell) || query.width == 0 || !cells) return 0;
    return list_surroundings((uint64_t)cell, &query, PENTAD_QTM_IDS_NATIVE, cells);
}
