/* pentad qtm neighbors */
#include <inttypes.h>

#include "qtm/commands.h"
#include "qtm/rows.h"
#include "qtm/spelling.h"

static bool write_neighbors(cli_job *job, const cell_rows *rows, const pentad_array *neighbors)
{
    static const char *const edges[] = {"left", "right", "base"};
    table_column columns[4] = {0};
    if (job_wants(job, "neighbors", FORMAT_TABLE)) {
        if (!spelling_column(spelling_heading(rows->ids), &rows->cells, rows->ids, &columns[0]))
            return false;
        for (int edge = 0; edge < 3; edge++) {
            const pentad_array across = pentad_array_select(neighbors, 1, edge);
            if (!spelling_column(edges[edge], &across, rows->ids, &columns[1 + edge])) return false;
        }
    }
    const table_content content = rows->file.table
                                      ? (table_content){rows->file.table, &columns[1], 3}
                                      : (table_content){NULL, columns, 4};
    return job_write(job, "neighbors", &(cli_content){.array = neighbors, .table = &content});
}

static void report_preview(const cell_rows *rows, const int64_t *neighbors)
{
    const int64_t *cells = rows->cells.data;
    const pentad_qtm_ids ids = rows->ids;
    json_t *preview = json_array();
    if (rows->file.count > 0) report_line("  %-19s %-19s %-19s base", "cell", "left", "right");
    for (int64_t row = 0; row < rows->file.count && row < PREVIEW_ROWS; row++) {
        const int64_t *found = neighbors + 3 * row;
        report_line("  %-19s %-19s %-19s %s", spelling_text(cells[row], ids),
                    spelling_text(found[0], ids), spelling_text(found[1], ids),
                    spelling_text(found[2], ids));
        json_array_append_new(preview, json_pack("[ooo]", spelling_json(found[0], ids),
                                                 spelling_json(found[1], ids),
                                                 spelling_json(found[2], ids)));
    }
    if (rows->file.count > PREVIEW_ROWS) report_line("  ...");
    report_value("preview", preview);
}

static void report_neighbors(const cell_rows *rows, const int64_t *neighbors)
{
    const int64_t cells = rows->file.count - rows->missing;
    const bool one_level = rows->level != PENTAD_QTM_ANY_LEVEL;
    const char *levels = cells > 0 ? " of several levels" : "";
    report_line("neighbours of %" PRId64 " %s%s (%s ids)", cells, cells == 1 ? "cell" : "cells",
                one_level ? cli_format(" of level %d", rows->level) : levels,
                spelling_name(rows->ids));
    if (rows->missing > 0)
        report_note("%" PRId64 " of %" PRId64 " rows had no cell and got no neighbours",
                    rows->missing, rows->file.count);
    report_value("rows", json_integer(rows->file.count));
    report_value("missing", json_integer(rows->missing));
    report_value("level", one_level ? json_integer(rows->level) : json_null());
    report_value("ids", json_string(spelling_name(rows->ids)));
    report_preview(rows, neighbors);
}

bool qtm_run_neighbors(cli_job *job)
{
    row_file file;
    cell_rows rows;
    pentad_array neighbors;
    if (!row_file_open(option_operand(job->options, 0), &file) ||
        !cli_array(PENTAD_INT64, 2, (int64_t[]){file.count, 3}, &neighbors) ||
        !read_cells(&file, job->options, &rows))
        return false;
    pentad_qtm_options options;
    pentad_qtm_options_init(&options, sizeof options);
    options.ids = rows.ids;

    const pentad_array *cells = &rows.cells;
    if (!job_start_clock(job) ||
        !cli_check(pentad_qtm_neighbors(job->ctx, cells, rows.level, &options, &neighbors), NULL) ||
        !job_stop_clock(job))
        return false;
    report_neighbors(&rows, neighbors.data);

    if (job->verify) {
        pentad_verification verdict;
        pentad_verification_init(&verdict, sizeof verdict);
        if (!cli_check(pentad_qtm_neighbors_verify(job->ctx, cells, rows.level, &options,
                                                   &neighbors, &verdict),
                       NULL))
            return false;
        report_verification(&verdict, "rows");
    }
    return write_neighbors(job, &rows, &neighbors);
}
