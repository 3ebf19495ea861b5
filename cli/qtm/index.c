/* pentad qtm index */
#include <inttypes.h>
#include <math.h>

#include "qtm/commands.h"
#include "qtm/rows.h"
#include "qtm/spelling.h"

static bool write_cells(cli_job *job, const point_rows *points, const pentad_array *cells,
                        pentad_qtm_ids ids)
{
    table_column columns[] = {
        {.heading = "lat", points->latitudes}, {.heading = "lon", points->longitudes}, {0}};
    const char *heading = spelling_heading(ids);
    if (job_wants(job, "cells", FORMAT_TABLE) && !spelling_column(heading, cells, ids, &columns[2]))
        return false;
    const table_content content = points->file.table
                                      ? (table_content){points->file.table, &columns[2], 1}
                                      : (table_content){NULL, columns, 3};
    return job_write(job, "cells", &(cli_content){.array = cells, .table = &content});
}

static const char *coordinate_text(const pentad_array *values, int64_t row)
{
    const double value = ((const double *)values->data)[row * values->strides[0]];
    char text[NUMBER_TEXT_SIZE];
    number_to_text(value, PENTAD_FLOAT64, text);
    return isnan(value) ? "none" : cli_format("%s", text);
}

static void report_preview(const point_rows *points, const int64_t *cells, pentad_qtm_ids ids)
{
    json_t *preview = json_array();
    if (points->file.count > 0) report_line("  %-12s %-12s cell", "latitude", "longitude");
    for (int64_t row = 0; row < points->file.count && row < PREVIEW_ROWS; row++) {
        report_line("  %-12s %-12s %s", coordinate_text(&points->latitudes, row),
                    coordinate_text(&points->longitudes, row), spelling_text(cells[row], ids));
        json_array_append_new(preview, spelling_json(cells[row], ids));
    }
    if (points->file.count > PREVIEW_ROWS) report_line("  ...");
    report_value("preview", preview);
}

static void report_octants(const int64_t *cells, int64_t count, int level, pentad_qtm_ids ids)
{
    const int shift = ids == PENTAD_QTM_NATIVE ? 59 : 2 * level;
    const int64_t none = pentad_qtm_no_cell(ids);
    int64_t counts[8] = {0};
    for (int64_t row = 0; row < count; row++)
        if (cells[row] != none) counts[cells[row] >> shift & 7]++;

    json_t *list = json_array();
    const char *line = "points in octants 0 to 7:";
    for (int octant = 0; octant < 8; octant++) {
        json_array_append_new(list, json_integer(counts[octant]));
        line = cli_format("%s %" PRId64, line, counts[octant]);
    }
    report_line("%s", line);
    report_value("octants", list);
}

static void report_cells(const point_rows *points, const int64_t *cells, int level,
                         pentad_qtm_ids ids)
{
    const int64_t count = points->file.count;
    report_line("%" PRId64 " %s indexed at level %d (equal-area, %s ids)", count - points->missing,
                count - points->missing == 1 ? "point" : "points", level, spelling_name(ids));
    if (points->missing > 0)
        report_note("%" PRId64 " of %" PRId64 " rows had no coordinates and got no cell",
                    points->missing, count);
    report_value("rows", json_integer(count));
    report_value("missing", json_integer(points->missing));
    report_value("level", json_integer(level));
    report_value("geometry", json_string("equal-area"));
    report_value("ids", json_string(spelling_name(ids)));
    report_preview(points, cells, ids);
    report_octants(cells, count, level, ids);
}

bool qtm_run_index(cli_job *job)
{
    const int level = (int)option_integer(job->options, "level");
    pentad_qtm_options options;
    pentad_qtm_options_init(&options, sizeof options);
    options.ids = (pentad_qtm_ids)option_choice(job->options, "ids");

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
        !cli_check(pentad_qtm_index(job->ctx, lat, lon, level, &options, &cells), NULL) ||
        !job_stop_clock(job))
        return false;
    report_cells(&points, cells.data, level, options.ids);

    if (job->verify) {
        pentad_verification verdict;
        pentad_verification_init(&verdict, sizeof verdict);
        if (!cli_check(
                pentad_qtm_index_verify(job->ctx, lat, lon, level, &options, &cells, &verdict),
                NULL))
            return false;
        report_verification(&verdict, "rows");
    }
    return write_cells(job, &points, &cells, options.ids);
}
