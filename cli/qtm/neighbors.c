/* pentad qtm neighbors */
#include <inttypes.h>

#include "qtm/cell_checks.h"
#include "qtm/cell_geojson.h"
#include "qtm/commands.h"
#include "qtm/map.h"
#include "qtm/spelling.h"

enum { EDGES = 3, MOST_AROUND = 12 };

const option qtm_neighbors_options[] = {
    {"vertex", .help = "cells that share a corner are neighbours too: 12 instead of 3"},
    {"disc", OPTION_INTEGER, "K", "give all cells within K steps, from the cell itself outwards",
     .limit = OPTION_BETWEEN, .most = PENTAD_QTM_MAX_STEPS},
    QTM_GIVEN_LEVEL_OPTION,
    QTM_GEOMETRY_OPTION,
    QTM_IDS_OPTION,
    QTM_COLUMN_OPTION,
    QTM_SEGMENTS_OPTION,
    {0}};

const cli_result qtm_neighbors_results[] = {
    {"neighbors", FORMAT_ARRAY | FORMAT_TABLE | FORMAT_GEOJSON | FORMAT_PICTURE,
     "(n, 3) int64, or the input's columns and left, right, base; wider with --vertex or --disc"},
    {0}};

typedef struct neighborhood {
    cell_rows rows;
    pentad_qtm_step step;
    bool is_disc;
    int steps;
    int64_t width;
    pentad_array found; /* (n, width) */
} neighborhood;

static pentad_status find(pentad_context *ctx, const neighborhood *n)
{
    const pentad_array *cells = &n->rows.cells;
    const qtm_grid *grid = &n->rows.grid;
    if (n->is_disc)
        return pentad_qtm_discs(ctx, cells, grid->level, n->steps, n->step, &grid->options,
                                &n->found);
    if (n->step == PENTAD_QTM_STEP_VERTEX)
        return pentad_qtm_vertex_neighbors(ctx, cells, grid->level, &grid->options, &n->found);
    return pentad_qtm_neighbors(ctx, cells, grid->level, &grid->options, &n->found);
}

static bool verify(pentad_context *ctx, const neighborhood *n)
{
    if (n->is_disc || n->step == PENTAD_QTM_STEP_VERTEX)
        return qtm_verify_walks(&n->rows, n->is_disc ? n->steps : QTM_CORNER_RING, n->step,
                                &n->found);
    const qtm_grid *grid = &n->rows.grid;
    pentad_verification verdict;
    pentad_verification_init(&verdict, sizeof verdict);
    if (!cli_check(pentad_qtm_neighbors_verify(ctx, &n->rows.cells, grid->level, &grid->options,
                                               &n->found, &verdict),
                   NULL))
        return false;
    report_verification(&verdict, "rows");
    return true;
}

/* ---- Files ---- */

/* A column for each neighbour, after the input's. */
static table_content wide_table(const neighborhood *n, table_column columns[1 + MOST_AROUND])
{
    static const char *const edges[] = {"left", "right", "base"};
    const cell_rows *rows = &n->rows;
    const pentad_qtm_ids ids = rows->grid.options.ids;
    int count = 0;
    if (!rows->file.table)
        columns[count++] = spelling_column(qtm_grid_heading(&rows->grid), rows->cells, ids);
    for (int k = 0; k < n->width; k++)
        columns[count++] =
            spelling_column(n->width == EDGES ? edges[k] : cli_format("neighbor_%d", k + 1),
                            pentad_array_select(&n->found, 1, k), ids);
    return (table_content){rows->file.table, columns, count};
}

/* A row for each neighbour: the given cell, and that. */
static bool long_table(const neighborhood *n, table_column columns[2])
{
    const qtm_grid *grid = &n->rows.grid;
    pentad_array origins, cells;
    if (!cell_rows_repeat(&n->rows, n->width, &origins) ||
        !cli_array(PENTAD_INT64, 1, origins.shape, &cells))
        return false;
    const int64_t *found = n->found.data, none = pentad_qtm_no_cell(grid->options.ids);
    int64_t *origin = origins.data, *cell = cells.data, count = 0;
    for (int64_t k = 0; k < origins.shape[0]; k++) {
        origin[count] = origin[k];
        cell[count] = found[k];
        count += found[k] != none;
    }
    origins.shape[0] = cells.shape[0] = count;
    columns[0] = spelling_column("origin", origins, grid->options.ids);
    columns[1] = spelling_column(qtm_grid_heading(grid), cells, grid->options.ids);
    return true;
}

static bool write_neighbors(cli_job *job, const neighborhood *n, const qtm_map *map)
{
    const qtm_grid *grid = &n->rows.grid;
    table_column wide[1 + MOST_AROUND], pair[2] = {0};
    const table_content pairs = {NULL, pair, 2}, listed = n->is_disc ? pairs : wide_table(n, wide);
    if (job_wants(job, "neighbors", FORMAT_GEOJSON | (n->is_disc ? FORMAT_TABLE : 0)) &&
        !(long_table(n, pair) &&
          qtm_geojson_write(job, "neighbors", grid, &pair[1].values, &pairs)))
        return false;

    const qtm_map_layer layer = {
        .title = cli_format("Neighbours of %s", cell_rows_text(&n->rows)),
        .cells = pentad_vector(n->found.data, PENTAD_INT64, pentad_array_count(&n->found)),
        .ids = grid->options.ids,
        .level = grid->level};
    figure picture;
    return (!job_wants(job, "neighbors", FORMAT_PICTURE) || qtm_map_cells(map, &layer, &picture)) &&
           job_write(job, "neighbors",
                     &(cli_content){.array = &n->found, .table = &listed, .figure = &picture});
}

/* ---- The report ---- */

static json_t *preview_row(const neighborhood *n, int64_t row)
{
    enum { MOST_SHOWN = 1 + MOST_AROUND };

    const pentad_qtm_ids ids = n->rows.grid.options.ids;
    const int64_t *found = (const int64_t *)n->found.data + n->width * row;
    const char *line = "", *last = spelling_text(((const int64_t *)n->rows.cells.data)[row], ids);
    json_t *list = json_array();
    for (int64_t k = 0; k < n->width && k < MOST_SHOWN; k++) {
        json_array_append_new(list, spelling_json(found[k], ids));
        if (k >= EDGES && found[k] == pentad_qtm_no_cell(ids)) continue;
        if (k > 0 && k % EDGES == 0) {
            report_line("  %s%s", line, last);
            line = last = "";
        }
        line = cli_format("%s%-19s ", line, last);
        last = spelling_text(found[k], ids);
    }
    report_line("  %s%s%s", line, last, n->width > MOST_SHOWN ? " ..." : "");
    return list;
}

static void report_neighbors(const neighborhood *n)
{
    const cell_rows *rows = &n->rows;
    const char *across = n->step == PENTAD_QTM_STEP_VERTEX ? "vertex" : "edge";
    const char *what = "neighbours of";
    if (n->step == PENTAD_QTM_STEP_VERTEX) what = "vertex neighbours of";
    if (n->is_disc)
        what =
            cli_format("discs of %s round", cli_counted(n->steps, cli_format("%s step", across)));
    report_line("%s %s (%s)", what, cell_rows_text(rows), qtm_grid_text(&rows->grid));
    if (rows->missing > 0)
        report_note("%" PRId64 " of %" PRId64 " rows had no cell and got no neighbours",
                    rows->missing, rows->file.count);
    report_value("rows", json_integer(rows->file.count));
    report_value("missing", json_integer(rows->missing));
    report_values(qtm_grid_json(&rows->grid));
    report_value("step", json_string(across));
    report_value("disc", n->is_disc ? json_integer(n->steps) : json_null());

    const int64_t shown = cell_rows_previewed(rows, rows->file.count);
    json_t *preview = json_array();
    if (shown > 0 && n->width == EDGES)
        report_line("  %-19s %-19s %-19s base", "cell", "left", "right");
    else if (shown > 0)
        report_line("  %-19s %s", "cell", n->is_disc ? "disc" : "neighbours");
    for (int64_t row = 0; row < shown; row++) json_array_append_new(preview, preview_row(n, row));
    if (rows->file.count > shown) report_line("  ...");
    report_value("preview", preview);
}

bool qtm_run_neighbors(cli_job *job)
{
    const option_values *options = job->options;
    const bool over_vertices = option_given(options, "vertex");
    neighborhood n = {.step = over_vertices ? PENTAD_QTM_STEP_VERTEX : PENTAD_QTM_STEP_EDGE,
                      .is_disc = option_given(options, "disc"),
                      .steps = (int)option_integer(options, "disc"),
                      .width = over_vertices ? MOST_AROUND : EDGES};
    if (n.is_disc) n.width = pentad_qtm_disc_size(n.steps, n.step);
    if (!cell_rows_open(options, &n.rows) ||
        !cli_array(PENTAD_INT64, 2, (int64_t[]){n.rows.file.count, n.width}, &n.found) ||
        !cell_rows_read(options, &n.rows) || !cell_rows_refuse_ranges(&n.rows))
        return false;
    const qtm_map *map = qtm_map_create(job, n.rows.grid.options.geometry);
    if (!map || !job_start_clock(job) || !cli_check(find(job->ctx, &n), NULL) ||
        !job_stop_clock(job))
        return false;
    report_neighbors(&n);
    return (!job->verify || verify(job->ctx, &n)) && write_neighbors(job, &n, map);
}
