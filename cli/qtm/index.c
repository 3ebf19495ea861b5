/* pentad qtm index */
#include <inttypes.h>
#include <math.h>

#include "qtm/cell_geojson.h"
#include "qtm/commands.h"
#include "qtm/map.h"
#include "qtm/rows.h"
#include "qtm/spelling.h"

const option qtm_index_options[] = {
    QTM_LEVEL_OPTION, QTM_GEOMETRY_OPTION, QTM_IDS_OPTION, QTM_SEGMENTS_OPTION, {0}};

const cli_result qtm_index_results[] = {
    {"cells", FORMAT_ARRAY | FORMAT_TABLE | FORMAT_GEOJSON | FORMAT_PICTURE,
     "(n) int64, the input's columns with the cell or its polygon, or a map"},
    {0}};

static bool write_cells(cli_job *job, const point_rows *points, const pentad_array *cells,
                        const qtm_grid *grid, const qtm_map *map)
{
    const table_column columns[] = {
        {.heading = "lat", points->latitudes},
        {.heading = "lon", points->longitudes},
        spelling_column(qtm_grid_heading(grid), *cells, grid->options.ids)};
    const table_content rows = points->file.table
                                   ? (table_content){points->file.table, &columns[2], 1}
                                   : (table_content){NULL, columns, 3};
    const qtm_map_layer layer = {.title = input_short_name(points->file.name),
                                 .cells = *cells,
                                 .ids = grid->options.ids,
                                 .level = grid->level};
    figure picture;
    return qtm_geojson_write(job, "cells", grid, cells, &rows) &&
           (!job_wants(job, "cells", FORMAT_PICTURE) || qtm_map_cells(map, &layer, &picture)) &&
           job_write(job, "cells",
                     &(cli_content){.array = cells, .table = &rows, .figure = &picture});
}

static const char *coordinate_text(const pentad_array *values, int64_t row)
{
    const double value = ((const double *)values->data)[row * values->strides[0]];
    return isnan(value) ? "none" : cli_format("%.10g", value);
}

static void report_preview(const point_rows *points, const int64_t *cells, pentad_qtm_ids ids)
{
    json_t *preview = json_array();
    if (points->file.count > 0) report_line("  %-13s %-13s cell", "latitude", "longitude");
    for (int64_t row = 0; row < points->file.count && row < PREVIEW_ROWS; row++) {
        report_line("  %-13s %-13s %s", coordinate_text(&points->latitudes, row),
                    coordinate_text(&points->longitudes, row), spelling_text(cells[row], ids));
        json_array_append_new(preview, spelling_json(cells[row], ids));
    }
    if (points->file.count > PREVIEW_ROWS) report_line("  ...");
    report_value("preview", preview);
}

/* Every spelling starts with a number for the octant, which is the id of its cell of level 0. */
static void report_octants(const int64_t *cells, int64_t count, const qtm_grid *grid)
{
    const pentad_qtm_ids ids = grid->options.ids;
    const int shift = ids == PENTAD_QTM_NATIVE ? 59 : 2 * grid->level;
    const int64_t none = pentad_qtm_no_cell(ids);
    int64_t spelled[8] = {0}, counts[8];
    for (int64_t row = 0; row < count; row++)
        if (cells[row] != none) spelled[cells[row] >> shift & 7]++;
    for (int octant = 0; octant < 8; octant++) {
        const int64_t root = pentad_qtm_cell_convert(octant, 0, PENTAD_QTM_ROW_MAJOR, ids);
        counts[octant] = spelled[ids == PENTAD_QTM_NATIVE ? octant : root & 7];
    }

    json_t *list = json_array();
    const char *line = "points in octants 0 to 7:";
    for (int octant = 0; octant < 8; octant++) {
        json_array_append_new(list, json_integer(counts[octant]));
        line = cli_format("%s %" PRId64, line, counts[octant]);
    }
    report_line("%s", line);
    report_value("octants", list);
}

static void report_cells(const point_rows *points, const int64_t *cells, const qtm_grid *grid)
{
    const int64_t count = points->file.count;
    report_line("%s indexed at level %d (%s)", cli_counted(count - points->missing, "point"),
                grid->level, qtm_grid_text(grid));
    if (points->missing > 0)
        report_note("%" PRId64 " of %" PRId64 " rows had no coordinates and got no cell",
                    points->missing, count);
    report_value("rows", json_integer(count));
    report_value("missing", json_integer(points->missing));
    report_values(qtm_grid_json(grid));
    report_preview(points, cells, grid->options.ids);
    report_octants(cells, count, grid);
}

bool qtm_run_index(cli_job *job)
{
    qtm_grid grid;
    if (!qtm_grid_for_points(job->options, &grid)) return false;
    const qtm_map *map = qtm_map_create(job, grid.options.geometry);
    if (!map) return false;

    row_file file;
    point_rows points;
    pentad_array cells;
    if (!row_file_open(option_operand(job->options, 0), &file) ||
        !cli_array(PENTAD_INT64, 1, &file.count, &cells) ||
        !read_points(&file, job->options, &points))
        return false;
    const pentad_array *lat = &points.latitudes;
    const pentad_array *lon = &points.longitudes;
    if (!job_start_clock(job) ||
        !cli_check(pentad_qtm_index(job->ctx, lat, lon, grid.level, &grid.options, &cells), NULL) ||
        !job_stop_clock(job))
        return false;
    report_cells(&points, cells.data, &grid);

    if (job->verify) {
        pentad_verification verdict;
        pentad_verification_init(&verdict, sizeof verdict);
        if (!cli_check(pentad_qtm_index_verify(job->ctx, lat, lon, grid.level, &grid.options,
                                               &cells, &verdict),
                       NULL))
            return false;
        report_verification(&verdict, "rows");
    }
    return write_cells(job, &points, &cells, &grid, map);
}
