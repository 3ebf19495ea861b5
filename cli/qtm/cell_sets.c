/* pentad qtm cells, when it takes the cells together as a region. */
#include "qtm/cell_checks.h"
#include "qtm/cells_command.h"
#include "qtm/set_files.h"

/* In the order of qtm_set_operation. */
static const struct {
    const char *name;
    pentad_status (*call)(const pentad_qtm_set *a, const pentad_qtm_set *b, pentad_qtm_set **out);
} operations[] = {{"union", pentad_qtm_set_union},
                  {"intersection", pentad_qtm_set_intersection},
                  {"difference", pentad_qtm_set_difference}};

static bool make_set(cli_job *job, const cell_rows *rows, pentad_qtm_set **out)
{
    const qtm_grid *grid = &rows->grid;
    pentad_array ranges = {0};
    if (rows->lasts.data) {
        if (!cli_array(PENTAD_INT64, 2, (int64_t[]){rows->file.count, 2}, &ranges)) return false;
        const int64_t *firsts = rows->cells.data, *lasts = rows->lasts.data;
        int64_t (*ends)[2] = (int64_t (*)[2])ranges.data;
        for (int64_t row = 0; row < rows->file.count; row++) {
            ends[row][0] = firsts[row];
            ends[row][1] = lasts[row];
        }
    }
    if (!job_start_clock(job)) return false;
    const pentad_status status =
        ranges.data
            ? pentad_qtm_set_from_ranges(job->ctx, &ranges, grid->level, &grid->options, out)
            : pentad_qtm_set_from_cells(job->ctx, &rows->cells, grid->level, &grid->options, out);
    if (rows->missing > 0)
        report_note("%s: %s without a cell left out", rows->file.name,
                    cli_counted(rows->missing, "row"));
    return cli_check(status, rows->file.name) && qtm_keep_set(status, out) && job_stop_clock(job);
}

/* `*finest` takes in the other file's levels. */
static bool compute(cli_job *job, const cell_rows *rows, pentad_qtm_set **out, int *finest)
{
    if (!make_set(job, rows, out)) return false;
    for (int k = QTM_UNION; k <= QTM_DIFFERENCE; k++) {
        const char *path = option_text(job->options, operations[k].name);
        if (!path) continue;
        cell_rows other;
        pentad_qtm_set *first = *out, *second;
        if (!cell_rows_read_other(path, rows, &other) || !make_set(job, &other, &second) ||
            !job_start_clock(job) || !qtm_keep_set(operations[k].call(first, second, out), out) ||
            !job_stop_clock(job))
            return false;
        report_line("the %s of %s and %s", operations[k].name, cell_rows_text(rows),
                    cell_rows_text(&other));
        if (other.finest > *finest) *finest = other.finest;
        return !job->verify || qtm_verify_set(job, rows, &other, (qtm_set_operation)k, *out);
    }
    report_line("the region of %s", cell_rows_text(rows));
    return !job->verify || qtm_verify_set(job, rows, NULL, QTM_UNION, *out);
}

static bool choose_level(const option_values *options, const pentad_qtm_set *set, qtm_grid *grid)
{
    if (option_given(options, "expand")) grid->level = (int)option_integer(options, "expand");
    if (grid->level < pentad_qtm_set_level(set))
        return cli_fail("--expand is %d, but the region has cells of level %d; use that or more, "
                        "or --parent for coarser cells",
                        grid->level, pentad_qtm_set_level(set));
    return qtm_cells_check_spelling(grid, grid->level) &&
           qtm_grid_check_level(grid, grid->level, "expand");
}

bool qtm_run_cell_sets(cli_job *job, const cell_rows *rows, qtm_grid grid, const qtm_map *map)
{
    if (job_wants(job, "centers", ~0U) || job_wants(job, "areas", ~0U) ||
        job_wants(job, "boundaries", ~0U))
        return cli_fail_usage("a region is written as cells or ranges; for centres, areas or "
                              "boundaries, give its cells to this command again");
    pentad_qtm_set *set;
    set_files files;
    if (grid.level < 0) grid.level = rows->finest < 0 ? 0 : rows->finest;
    if (!compute(job, rows, &set, &grid.level) || !choose_level(job->options, set, &grid) ||
        !set_files_plan(job, &grid, NULL, &files) ||
        !set_files_check_room(&files, (double)pentad_qtm_set_count(set, grid.level), 0) ||
        !set_files_start(&files) || !set_files_add(&files, set, 0) || !set_files_end(&files, set) ||
        !set_files_report(&files, set))
        return false;
    report_value("rows", json_integer(rows->file.count));
    report_value("missing", json_integer(rows->missing));
    return set_files_draw(&files, map, qtm_cells_title(rows), set);
}
