/*
 * The children of a run are a run in each of two rows. So runs pass between levels whole, and the
 * work follows a region's perimeter.
 */
#include "qtm/sets/runs.h"

enum { RUNS_WORTH_A_REPORT = 1 << 14 };

/* Both ends are included. */
typedef struct columns {
    int64_t first, last;
} columns;

static columns columns_of(qtm_range run, int level)
{
    const int64_t first = (int64_t)triangle_at_key(run.begin, level).column;
    return (columns){first, first + (int64_t)(run.end - run.begin) - 1};
}

/* Counted through all octants. */
static uint64_t row_of(qtm_range run, int level)
{
    return run.begin >> (level + 2);
}

static void add_run(pentad_call *call, qtm_list *runs, int level, uint64_t row, columns span)
{
    const uint64_t start = row << (level + 2);
    if (span.first <= span.last)
        pentad_qtm_add_range(call, runs, start + (uint64_t)span.first,
                             start + (uint64_t)span.last + 1);
}

/* The end of the runs from `begin` that lie in `row`. */
static int64_t end_of_row(const qtm_list *runs, int level, int64_t begin, uint64_t row)
{
    while (begin < runs->count && row_of(LIST_ITEMS(qtm_range, runs)[begin], level) == row) begin++;
    return begin;
}

/* An upright cell has one child in the upper row and three in the lower; an inverted one, three and
 * one. */
static columns children_in(columns parents, bool is_lower)
{
    const int64_t first_turn = parents.first % 2, last_turn = parents.last % 2;
    if (is_lower)
        return (columns){2 * parents.first + first_turn, 2 * parents.last + 2 - last_turn};
    return (columns){2 * parents.first - first_turn, 2 * parents.last + last_turn};
}

/* Replaces `children` with the runs of the level after `level`. */
static void split_runs(pentad_call *call, const qtm_list *parents, int level, qtm_list *children)
{
    const qtm_range *runs = LIST_ITEMS(qtm_range, parents);
    children->count = 0;
    for (int64_t begin = 0, end; begin < parents->count; begin = end) {
        const uint64_t row = row_of(runs[begin], level);
        end = end_of_row(parents, level, begin, row);
        for (unsigned lower = 0; lower < 2; lower++)
            for (int64_t k = begin; k < end; k++)
                add_run(call, children, level + 1, 2 * row + lower,
                        children_in(columns_of(runs[k], level), lower));
    }
}

/* The parents whose four children are all in these two runs. There may be none. */
static columns whole_parents(columns upper, columns lower)
{
    columns parents = {pentad_max(upper.first, lower.first) / 2,
                       pentad_min(upper.last, lower.last) / 2};
    while (children_in(parents, false).first < upper.first ||
           children_in(parents, true).first < lower.first)
        parents.first++;
    while (parents.last >= parents.first && (children_in(parents, false).last > upper.last ||
                                             children_in(parents, true).last > lower.last))
        parents.last--;
    return parents;
}

/* Replaces `parents` with the runs of the level before `level` that `children` fill. */
static void join_runs(pentad_call *call, const qtm_list *children, int level, qtm_list *parents)
{
    const qtm_range *runs = LIST_ITEMS(qtm_range, children);
    parents->count = 0;
    for (int64_t upper = 0, end; upper < children->count; upper = end) {
        const uint64_t row = row_of(runs[upper], level) / 2;
        const int64_t middle = end_of_row(children, level, upper, 2 * row);
        end = end_of_row(children, level, middle, 2 * row + 1);
        for (int64_t lower = middle; upper < middle && lower < end;) {
            const columns above = columns_of(runs[upper], level),
                          below = columns_of(runs[lower], level);
            add_run(call, parents, level - 1, row, whole_parents(above, below));
            if (above.last < below.last)
                upper++;
            else
                lower++;
        }
    }
}

static void add_each_cell(pentad_call *call, const qtm_list *runs, int level, qtm_list *ranges)
{
    for (int64_t k = 0; k < runs->count; k++) {
        const qtm_range run = LIST_ITEMS(qtm_range, runs)[k];
        for (uint64_t key = run.begin; key < run.end && call->status == PENTAD_OK; key++)
            pentad_qtm_add_cell(call, ranges, cell_of(triangle_at_key(key, level)));
    }
}

void pentad_qtm_ranges_from_runs(pentad_call *call, qtm_list *runs, int level, qtm_list *ranges)
{
    qtm_list parents = {0}, joined = {0}, left_over = {0};
    for (int done = 0; level > 0 && runs->count > 0 && call->status == PENTAD_OK; level--, done++) {
        if (runs->count > RUNS_WORTH_A_REPORT)
            call->status = pentad_report_progress(call->ctx, 1 - 1.0 / (1 << done));
        join_runs(call, runs, level, &parents);
        split_runs(call, &parents, level - 1, &joined);
        left_over.count = 0;
        pentad_qtm_combine_ranges(call, runs, &joined, QTM_DIFFERENCE, &left_over);
        add_each_cell(call, &left_over, level, ranges);
        swap_lists(runs, &parents);
    }
    add_each_cell(call, runs, level, ranges);
    runs->count = 0;
    pentad_qtm_list_release(call->ctx, &parents);
    pentad_qtm_list_release(call->ctx, &joined);
    pentad_qtm_list_release(call->ctx, &left_over);
}

void pentad_qtm_runs_from_cells(pentad_call *call, const qtm_list *cells, int level, qtm_list *runs)
{
    qtm_list coarser = {0};
    for (int reached = 0; reached <= level && call->status == PENTAD_OK; reached++) {
        swap_lists(runs, &coarser);
        if (reached > 0) split_runs(call, &coarser, reached - 1, runs);
        const int64_t inherited = runs->count;
        for (int64_t k = 0; k < cells->count; k++) {
            const uint64_t cell = LIST_ITEMS(uint64_t, cells)[k];
            if (marker_of(cell) != qtm_marker(reached)) continue;
            const uint64_t key = run_key(triangle_of(cell));
            LIST_PUSH(call, qtm_range, runs, key, key + 1);
        }
        if (runs->count > inherited) pentad_qtm_tidy_ranges(call, runs);
    }
    pentad_qtm_list_release(call->ctx, &coarser);
}
