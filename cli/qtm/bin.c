/* pentad qtm bin */
#include <inttypes.h>

#include "formats/input.h"
#include "qtm/cell_geojson.h"
#include "qtm/commands.h"
#include "qtm/map.h"
#include "qtm/room.h"
#include "qtm/spelling.h"
#include "qtm/statistics.h"

enum { FINEST_DENSE_LEVEL = 13, CELLS_IN_PIECE = 1 << 19 };

typedef struct binning {
    cli_job *job;
    qtm_grid grid;
    const qtm_map *map;
    pentad_qtm_bins *bins;
    point_stream points;
    double (*held)[3]; /* For --verify: every row's latitude, longitude and value. */
    int64_t held_rows;
    pentad_array all_points; /* Those of every rank. */
    pentad_array cells;      /* That hold a point, ascending. */
} binning;

/* ---- Before the work ---- */

static bool check_dense_array(const binning *b, const char *result)
{
    const int level = b->grid.level;
    const double cells = (double)(INT64_C(8) << 2 * level);
    if (level > FINEST_DENSE_LEVEL && job_wants(b->job, result, FORMAT_ARRAY))
        return cli_fail("too large to write: a .npy of all %.3g cells of level %d would take %s; "
                        "write the occupied ones, as .csv or with -o cells=IDS.npy -o "
                        "values=VALUES.npy",
                        cells, level, qtm_size_text(cells * 8));
    return true;
}

static bool check_dense_arrays(const binning *b)
{
    for (pentad_qtm_statistic s = PENTAD_QTM_STATISTIC_COUNT; s <= PENTAD_QTM_STATISTIC_MAX; s++)
        if (!check_dense_array(b, qtm_statistic_name(s))) return false;
    return check_dense_array(b, "bins");
}

/* Only the first rows show whether there are values. */
static bool check_statistics(const binning *b)
{
    const point_tally *tally = &b->points.tally;
    for (pentad_qtm_statistic s = PENTAD_QTM_STATISTIC_COUNT; s <= PENTAD_QTM_STATISTIC_MAX; s++)
        if (job_wants(b->job, qtm_statistic_name(s), ~0U) && !qtm_check_statistic(s, tally))
            return false;
    return qtm_check_statistic(qtm_chosen_statistic(b->job, tally), tally);
}

/* ---- Points ---- */

static bool hold(binning *b, const point_rows *run)
{
    const int64_t first = b->held_rows;
    b->held_rows += run->file.count;
    b->held = cli_resize(b->held, b->held_rows, sizeof *b->held);
    const pentad_array *columns[] = {&run->latitudes, &run->longitudes, &run->values};
    for (int k = 0; b->held && k < 3 && columns[k]->data; k++)
        for (int64_t row = 0; row < run->file.count; row++)
            b->held[first + row][k] = point_number(columns[k], row);
    return b->held != NULL;
}

static bool add_run(void *user, const point_rows *run)
{
    binning *b = user;
    const pentad_array *values = run->values.data ? &run->values : NULL;
    return check_statistics(b) && (!b->job->verify || hold(b, run)) && job_start_clock(b->job) &&
           cli_check(pentad_qtm_bins_add(b->bins, &run->latitudes, &run->longitudes, values),
                     run->file.name) &&
           job_stop_clock(b->job);
}

static bool gather_points(binning *b)
{
    b->all_points = pentad_array_view(b->held, PENTAD_FLOAT64, 2, (int64_t[]){b->held_rows, 3});
    return qtm_gather_bins(b->job, b->bins) &&
           (!b->job->verify || gather_rows(&b->all_points, &b->all_points));
}

static bool fill_bins(binning *b)
{
    b->points = (point_stream){b->job->options, add_run, b, .needs_text = false};
    b->held = cli_alloc(0, sizeof *b->held);
    if (!b->held) return false;
    for (int k = 0; option_operand(b->job->options, k); k++)
        if (!point_stream_read(&b->points, option_operand(b->job->options, k))) return false;
    return gather_points(b);
}

static bool list_cells(binning *b)
{
    int64_t occupied;
    return job_start_clock(b->job) &&
           cli_check(pentad_qtm_bins_occupied(b->bins, &occupied), NULL) &&
           cli_array(PENTAD_INT64, 1, &occupied, &b->cells) &&
           cli_check(pentad_qtm_bins_cells(b->bins, &b->cells), NULL) && job_stop_clock(b->job);
}

static bool verify(const binning *b)
{
    const pentad_array all = b->all_points;
    const pentad_array lat = pentad_array_select(&all, 1, 0), lon = pentad_array_select(&all, 1, 1);
    const pentad_array values = pentad_array_select(&all, 1, 2);
    pentad_verification verdict;
    pentad_verification_init(&verdict, sizeof verdict);
    if (!cli_check(pentad_qtm_bins_verify(b->bins, &lat, &lon,
                                          b->points.tally.has_values ? &values : NULL, &verdict),
                   NULL))
        return false;
    report_verification_of_cells(&verdict, spelling_text(verdict.worst, b->grid.options.ids));
    cli_free(all.data);
    return true;
}

/* ---- The report ---- */

static bool report_fullest(const binning *b)
{
    pentad_array counts;
    if (!qtm_read_statistic(b->bins, &b->cells, PENTAD_QTM_STATISTIC_COUNT, &counts)) return false;
    const int64_t *count = counts.data;
    int64_t best = 0;
    for (int64_t k = 1; k < counts.shape[0]; k++)
        if (count[k] > count[best]) best = k;

    const pentad_qtm_ids ids = b->grid.options.ids;
    const int64_t cell = ((const int64_t *)b->cells.data)[best];
    double center[2];
    pentad_qtm_cell_center(pentad_qtm_cell_convert(cell, b->grid.level, ids, PENTAD_QTM_IDS_NATIVE),
                           b->grid.options.geometry, center);
    report_line("the fullest is %s, at %.6g, %.6g, with %s", spelling_text(cell, ids), center[0],
                center[1], cli_counted(count[best], "point"));
    report_value("fullest",
                 json_pack("{so sf sf sI}", "cell", spelling_json(cell, ids), "lat", center[0],
                           "lon", center[1], "count", (json_int_t)count[best]));
    cli_free(counts.data);
    return true;
}

static bool report_bins(const binning *b)
{
    const point_tally *tally = &b->points.tally;
    const int64_t points = tally->rows - tally->missing, occupied = b->cells.shape[0];
    report_line("%s in %s of level %d (%s)", cli_counted(points, "point"),
                cli_counted(occupied, "cell"), b->grid.level, qtm_grid_text(&b->grid));
    point_tally_report(tally, "were left out");
    report_values(qtm_grid_json(&b->grid));
    report_value("points", json_integer(points));
    report_value("cells", json_integer(occupied));

    const char *statistic = qtm_statistic_name(qtm_chosen_statistic(b->job, tally));
    report_value("statistic", json_string(statistic));
    if (!option_given(b->job->options, "statistic") && tally->has_values &&
        (job_wants(b->job, "bins", FORMAT_ARRAY | FORMAT_PICTURE) ||
         job_wants(b->job, "values", FORMAT_ARRAY)))
        report_note("arrays and maps hold the %s; --statistic chooses another", statistic);
    if (occupied > 0) return report_fullest(b);
    report_value("fullest", json_null());
    return true;
}

/* ---- Files ---- */

/* A row, or a feature, for each occupied cell. */
static bool write_listing(const binning *b)
{
    table_column columns[3 + QTM_STATISTICS] = {
        spelling_column(qtm_grid_heading(&b->grid), b->cells, b->grid.options.ids)};
    int count = 1;
    pentad_array centers;
    if (!cli_array(PENTAD_FLOAT64, 2, (int64_t[]){b->cells.shape[0], 2}, &centers) ||
        !cli_check(
            pentad_qtm_centers(b->job->ctx, &b->cells, b->grid.level, &b->grid.options, &centers),
            NULL))
        return false;
    columns[count++] = (table_column){"center_lat", .values = pentad_array_select(&centers, 1, 0)};
    columns[count++] = (table_column){"center_lon", .values = pentad_array_select(&centers, 1, 1)};
    for (pentad_qtm_statistic s = PENTAD_QTM_STATISTIC_COUNT;
         s <= PENTAD_QTM_STATISTIC_DENSITY_PER_SR; s++) {
        columns[count].heading = qtm_statistic_heading(s);
        if (!qtm_read_statistic(b->bins, &b->cells, s, &columns[count++].values)) return false;
    }
    if (b->points.tally.has_values && !qtm_add_value_columns(b->bins, &b->cells, columns, &count))
        return false;
    return qtm_geojson_write(b->job, "bins", &b->grid, &b->cells,
                             &(table_content){NULL, columns + 1, count - 1}) &&
           job_write_as(b->job, "bins", FORMAT_TABLE,
                        &(cli_content){.table = &(table_content){NULL, columns, count}});
}

/* In pieces, so that memory follows the occupied cells here too. */
static bool write_dense(const binning *b, const char *result, pentad_qtm_statistic statistic)
{
    const int64_t total = INT64_C(8) << 2 * b->grid.level;
    const int64_t count = total < CELLS_IN_PIECE ? total : CELLS_IN_PIECE;
    pentad_qtm_options row_major = b->grid.options;
    row_major.ids = PENTAD_QTM_IDS_ROW_MAJOR;
    const cli_arena_mark mark = cli_mark();
    for (int64_t first = 0; first < total; first += count, cli_release_to(mark)) {
        pentad_array places, cells, values;
        if (!qtm_count_from(first, count, &places) || !cli_array(PENTAD_INT64, 1, &count, &cells) ||
            !cli_check(pentad_qtm_convert(b->job->ctx, &places, b->grid.level, b->grid.options.ids,
                                          &row_major, &cells),
                       NULL) ||
            !qtm_read_statistic(b->bins, &cells, statistic, &values) ||
            !job_write_frames(b->job, result, &values, total))
            return false;
    }
    return true;
}

static bool write_map(const binning *b, const char *result, pentad_qtm_statistic statistic)
{
    const char *source = b->points.files > 1
                             ? cli_counted(b->points.files, "file")
                             : input_short_name(input_name(option_operand(b->job->options, 0)));
    qtm_map_layer layer = {.title = cli_format("%s in cells of level %d", source, b->grid.level),
                           .cells = b->cells,
                           .ids = b->grid.options.ids,
                           .level = b->grid.level,
                           .label = qtm_statistic_label(b->job, statistic),
                           .is_count = !qtm_statistic_needs_values(statistic)};
    figure picture;
    return qtm_read_statistic(b->bins, &b->cells, statistic, &layer.values) &&
           qtm_map_cells(b->map, &layer, &picture) &&
           job_write_as(b->job, result, FORMAT_PICTURE, &(cli_content){.figure = &picture});
}

static bool write_statistic(const binning *b, const char *result, pentad_qtm_statistic statistic)
{
    const cli_arena_mark mark = cli_mark();
    const bool ok =
        (!job_wants(b->job, result, FORMAT_ARRAY) || write_dense(b, result, statistic)) &&
        (!job_wants(b->job, result, FORMAT_PICTURE) || write_map(b, result, statistic));
    cli_release_to(mark);
    return ok;
}

static bool write_bins(const binning *b)
{
    const pentad_qtm_statistic chosen = qtm_chosen_statistic(b->job, &b->points.tally);
    for (pentad_qtm_statistic s = PENTAD_QTM_STATISTIC_COUNT; s <= PENTAD_QTM_STATISTIC_MAX; s++)
        if (!write_statistic(b, qtm_statistic_name(s), s)) return false;
    pentad_array values;
    if (job_wants(b->job, "values", FORMAT_ARRAY) &&
        !(qtm_read_statistic(b->bins, &b->cells, chosen, &values) &&
          job_write(b->job, "values", &(cli_content){.array = &values})))
        return false;
    return write_statistic(b, "bins", chosen) &&
           job_write(b->job, "cells", &(cli_content){.array = &b->cells}) &&
           (!job_wants(b->job, "bins", FORMAT_TABLE | FORMAT_GEOJSON) || write_listing(b));
}

bool qtm_run_bin(cli_job *job)
{
    job->quality.adds_up = true;
    binning b = {.job = job};
    if (!qtm_grid_for_points(job->options, &b.grid) || !check_dense_arrays(&b)) return false;
    b.map = qtm_map_create(job, b.grid.options.geometry);
    b.bins = b.map ? qtm_create_bins(job, b.grid.level, &b.grid.options) : NULL;
    if (!b.bins || !fill_bins(&b)) return false;
    if (!team_leads()) return true;
    return list_cells(&b) && report_bins(&b) && (!job->verify || verify(&b)) && write_bins(&b);
}

/* ---- Options and results ---- */

const option qtm_bin_options[] = {
    QTM_LEVEL_OPTION,
    QTM_VALUE_OPTION,
    {"statistic", OPTION_CHOICE, "count|density|sum|mean|min|max",
     .help =
         "what an array or a map holds; without it the mean if there are values, else the count"},
    QTM_GEOMETRY_OPTION,
    QTM_IDS_OPTION,
    QTM_SEGMENTS_OPTION,
    {0}};

#define ONE_STATISTIC (FORMAT_ARRAY | FORMAT_PICTURE)

const cli_result qtm_bin_results[] = {
    {"bins", ONE_STATISTIC | FORMAT_TABLE | FORMAT_GEOJSON,
     "every statistic of the occupied cells; as .npy, the --statistic of all cells in row-major "
     "order, or a map of it"},
    {"cells", FORMAT_ARRAY, "(n) int64: the occupied cells, ascending"},
    {"values", FORMAT_ARRAY, "(n): the --statistic of those"},
    {"count", ONE_STATISTIC, "the points in every cell, whatever --statistic says"},
    {"density", ONE_STATISTIC, "the points for each square kilometre of every cell"},
    {"sum", ONE_STATISTIC, "the sum of the values in every cell"},
    {"mean", ONE_STATISTIC, "the mean of the values in every cell"},
    {"min", ONE_STATISTIC, "the least value in every cell"},
    {"max", ONE_STATISTIC, "the greatest value in every cell"},
    {0}};
