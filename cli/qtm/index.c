/* pentad qtm index */
#include <inttypes.h>
#include <math.h>

#include "formats/npy.h"
#include "formats/table_share.h"
#include "qtm/cell_geojson.h"
#include "qtm/commands.h"
#include "qtm/map.h"
#include "qtm/points.h"
#include "qtm/spelling.h"

const option qtm_index_options[] = {
    QTM_LEVEL_OPTION, QTM_GEOMETRY_OPTION, QTM_IDS_OPTION, QTM_SEGMENTS_OPTION, {0}};

const cli_result qtm_index_results[] = {
    {"cells", FORMAT_ARRAY | FORMAT_TABLE | FORMAT_GEOJSON | FORMAT_PICTURE,
     "(n) int64, the input's columns with the cell or its polygon, or a map"},
    {0}};

typedef struct indexing {
    cli_job *job;
    qtm_grid grid;
    const qtm_map *map;
    const char *name;
    point_columns columns;

    point_rows points; /* This rank's. The leader's come first, and are enough for a preview. */
    pentad_array cells;
    point_tally tally;
    pentad_array all_cells; /* On the leader, if a map or --verify needs them. */
} indexing;

/* ---- Points ---- */

static bool read_rows(indexing *x, const row_file *file, bool finds_columns)
{
    return cli_array(PENTAD_INT64, 1, &file->count, &x->cells) &&
           (!finds_columns || point_columns_find(file, x->job->options, false, &x->columns)) &&
           point_rows_read(file, &x->columns, &x->points, &x->tally);
}

static bool read_no_rows(indexing *x)
{
    row_file none = {x->name, .columns = 2};
    x->columns = (point_columns){0, 1, -1};
    return cli_array(PENTAD_FLOAT64, 2, (int64_t[]){0, 2}, &none.array) &&
           read_rows(x, &none, false);
}

static bool read_table_rows(void *user, const table *t, bool is_top)
{
    indexing *x = user;
    const row_file file = row_file_of_table(x->name, t);
    return read_rows(x, &file, is_top);
}

static bool read_array_share(indexing *x, row_file *file)
{
    if (!point_columns_find(file, x->job->options, false, &x->columns)) return false;
    const team_share share = team_share_of(file->count, team_rank());
    file->array = pentad_array_slice(&file->array, 0, share.first, share.count);
    file->first = share.first;
    file->count = share.count;
    return read_rows(x, file, false);
}

static bool read_share(indexing *x, const input_file *input)
{
    /* GeoJSON takes its properties' types from whole columns, so it needs them in one place. */
    const bool may_split = !job_wants(x->job, "cells", FORMAT_GEOJSON);
    if (!may_split && team_size() > 1) report_note("for GeoJSON, one rank did all the work");
    if (!may_split && !team_leads()) return read_no_rows(x);

    const table *t;
    if (may_split && !npy_matches(input))
        return table_read_share(input, &row_file_hints, read_table_rows, x, &t) &&
               (t || read_no_rows(x));
    row_file file;
    if (!row_file_from_input(input, &file)) return false;
    if (may_split && team_size() > 1 && file.count / team_size() >= PREVIEW_ROWS)
        return read_array_share(x, &file);
    return team_leads() ? read_rows(x, &file, true) : read_no_rows(x);
}

static bool read_input(indexing *x)
{
    input_file input;
    if (!input_open(option_operand(x->job->options, 0), &input)) return false;
    x->name = input.name;
    if (!read_share(x, &input) || !point_tally_gather(&x->tally)) return false;
    point_tally_report_longitudes(&x->tally);
    return true;
}

/* ---- The report ---- */

static const char *coordinate_text(const pentad_array *values, int64_t row)
{
    const double value = ((const double *)values->data)[row * values->strides[0]];
    return isnan(value) ? "none" : cli_format("%.10g", value);
}

static void report_preview(const indexing *x)
{
    const point_rows *points = &x->points;
    const int64_t *cells = x->cells.data;
    const pentad_qtm_ids ids = x->grid.options.ids;
    json_t *preview = json_array();
    if (points->file.count > 0) report_line("  %-13s %-13s cell", "latitude", "longitude");
    for (int64_t row = 0; row < points->file.count && row < PREVIEW_ROWS; row++) {
        report_line("  %-13s %-13s %s", coordinate_text(&points->latitudes, row),
                    coordinate_text(&points->longitudes, row), spelling_text(cells[row], ids));
        json_array_append_new(preview, spelling_json(cells[row], ids));
    }
    if (x->tally.rows > PREVIEW_ROWS) report_line("  ...");
    report_value("preview", preview);
}

/* Every spelling starts with a number for the octant, which is the id of its cell of level 0. */
static bool report_octants(const int64_t *cells, int64_t count, const qtm_grid *grid)
{
    const pentad_qtm_ids ids = grid->options.ids;
    const int shift = ids == PENTAD_QTM_IDS_NATIVE ? 59 : 2 * grid->level;
    const int64_t none = pentad_qtm_no_cell(ids);
    int64_t spelled[8] = {0}, counts[8];
    for (int64_t row = 0; row < count; row++)
        if (cells[row] != none) spelled[cells[row] >> shift & 7]++;
    if (!team_combine(spelled, 8, PENTAD_COMBINE_SUM)) return false;
    for (int octant = 0; octant < 8; octant++) {
        const int64_t root = pentad_qtm_cell_convert(octant, 0, PENTAD_QTM_IDS_ROW_MAJOR, ids);
        counts[octant] = spelled[ids == PENTAD_QTM_IDS_NATIVE ? octant : root & 7];
    }

    json_t *list = json_array();
    const char *line = "points in octants 0 to 7:";
    for (int octant = 0; octant < 8; octant++) {
        json_array_append_new(list, json_integer(counts[octant]));
        line = cli_format("%s %" PRId64, line, counts[octant]);
    }
    report_line("%s", line);
    report_value("octants", list);
    return true;
}

static bool report_cells(const indexing *x)
{
    const int64_t count = x->tally.rows, missing = x->tally.missing;
    report_line("%s indexed at level %d (%s)", cli_counted(count - missing, "point"), x->grid.level,
                qtm_grid_text(&x->grid));
    if (missing > 0)
        report_note("%" PRId64 " of %" PRId64 " rows had no coordinates and got no cell", missing,
                    count);
    report_value("rows", json_integer(count));
    report_value("missing", json_integer(missing));
    report_values(qtm_grid_json(&x->grid));
    report_preview(x);
    return report_octants(x->cells.data, x->cells.shape[0], &x->grid);
}

static bool gather_coordinates(const pentad_array *own, pentad_array *all)
{
    *all = *own;
    return team_size() == 1 || (cli_array_as(own, PENTAD_FLOAT64, all) && gather_rows(all, all));
}

/* The sample is drawn from all the rows. */
static bool verify(const indexing *x)
{
    pentad_array lat, lon;
    if (!gather_coordinates(&x->points.latitudes, &lat) ||
        !gather_coordinates(&x->points.longitudes, &lon))
        return false;
    if (!team_leads()) return true;
    pentad_verification verdict;
    pentad_verification_init(&verdict, sizeof verdict);
    if (!cli_check(pentad_qtm_index_verify(x->job->ctx, &lat, &lon, x->grid.level, &x->grid.options,
                                           &x->all_cells, &verdict),
                   NULL))
        return false;
    report_verification(&verdict, "rows");
    return true;
}

/* ---- Files ---- */

static bool write_map(const indexing *x)
{
    if (!team_leads() || !job_wants(x->job, "cells", FORMAT_PICTURE)) return true;
    const qtm_map_layer layer = {.title = input_short_name(x->name),
                                 .cells = x->all_cells,
                                 .ids = x->grid.options.ids,
                                 .level = x->grid.level};
    figure picture;
    return qtm_map_cells(x->map, &layer, &picture) &&
           job_write_as(x->job, "cells", FORMAT_PICTURE, &(cli_content){.figure = &picture});
}

static bool write_cells(const indexing *x)
{
    cli_job *job = x->job;
    table_column columns[] = {
        {.heading = "lat", x->points.latitudes},
        {.heading = "lon", x->points.longitudes},
        spelling_column(qtm_grid_heading(&x->grid), x->cells, x->grid.options.ids)};
    const table *kept = x->points.file.table;
    const table_content rows = {kept, kept ? columns + 2 : columns, kept ? 1 : 3};
    if ((team_leads() && !qtm_geojson_write(job, "cells", &x->grid, &x->cells, &rows)) ||
        !write_map(x))
        return false;

    for (int k = 0; k < 3 && !team_leads(); k++) columns[k].heading = NULL;
    const pentad_array outline = pentad_vector(NULL, PENTAD_INT64, x->tally.rows);
    return job_share_result(job, "cells", FORMAT_ARRAY | FORMAT_TABLE) &&
           job_start_array(job, "cells", &outline) &&
           job_append(job, "cells", FORMAT_ARRAY, &(cli_content){.array = &x->cells}) &&
           job_append(job, "cells", FORMAT_TABLE, &(cli_content){.table = &rows}) &&
           job_collect(job) && job_end_appending(job, "cells", &outline);
}

bool qtm_run_index(cli_job *job)
{
    indexing x = {.job = job};
    if (!qtm_grid_for_points(job->options, &x.grid)) return false;
    x.map = qtm_map_create(job, x.grid.options.geometry);
    if (!x.map || !read_input(&x) || !job_start_clock(job) ||
        !cli_check(pentad_qtm_index(job->ctx, &x.points.latitudes, &x.points.longitudes,
                                    x.grid.level, &x.grid.options, &x.cells),
                   NULL) ||
        !job_stop_clock(job) || !report_cells(&x))
        return false;
    const bool needs_all = job->verify || job_wants(job, "cells", FORMAT_PICTURE);
    return (!needs_all || gather_rows(&x.cells, &x.all_cells)) && (!job->verify || verify(&x)) &&
           write_cells(&x);
}
