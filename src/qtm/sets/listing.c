/* A set as ids: its fewest cells, its ranges, or every cell. */
#include <string.h>

#include "qtm/arguments.h"
#include "qtm/sets/runs.h"
#include "qtm/sets/set.h"

/* Native ids, ascending. */
static void list_fewest_cells(pentad_call *call, const pentad_qtm_set *set, qtm_list *cells)
{
    for (int64_t k = 0; k < set->ranges.count; k++) {
        qtm_range range = LIST_ITEMS(qtm_range, &set->ranges)[k];
        while (range.begin < range.end) {
            uint64_t position;
            const int level = pentad_qtm_take_block(&range, PENTAD_QTM_MAX_LEVEL, &position);
            LIST_PUSH(call, uint64_t, cells, cell_at_position(position, level));
        }
    }
}

/* Whole octants need no runs, which spares the globe its billions of rows. */
static void list_row_major_ranges(pentad_call *call, qtm_list *cells, int level, qtm_list *ranges)
{
    uint64_t *items = LIST_ITEMS(uint64_t, cells);
    int64_t kept = 0;
    for (int64_t k = 0; k < cells->count; k++) {
        const uint64_t octant = octant_of(items[k]);
        if (level_of(items[k]) == 0)
            pentad_qtm_add_range(call, ranges, octant << 2 * level, (octant + 1) << 2 * level);
        else
            items[kept++] = items[k];
    }
    cells->count = kept;

    qtm_list runs = {0};
    pentad_qtm_runs_from_cells(call, cells, level, &runs);
    for (int64_t k = 0; k < runs.count; k++) {
        const qtm_range run = LIST_ITEMS(qtm_range, &runs)[k];
        const uint64_t first = row_major_of(triangle_at_key(run.begin, level));
        pentad_qtm_add_range(call, ranges, first, first + run.end - run.begin);
    }
    pentad_qtm_list_release(call->ctx, &runs);
}

/* Tidy ranges of the ids themselves, but for native ids, which are given by their positions. */
static void list_ranges(pentad_call *call, const pentad_qtm_set *set, const qtm_batch *grid,
                        qtm_list *ranges)
{
    if (grid->ids == PENTAD_QTM_IDS_NATIVE) {
        const int shift = 2 * (PENTAD_QTM_MAX_LEVEL - grid->level);
        for (int64_t k = 0; k < set->ranges.count; k++) {
            const qtm_range range = LIST_ITEMS(qtm_range, &set->ranges)[k];
            LIST_PUSH(call, qtm_range, ranges, range.begin >> shift, range.end >> shift);
        }
        return;
    }
    qtm_list cells = {0};
    list_fewest_cells(call, set, &cells);
    if (grid->ids == PENTAD_QTM_IDS_ROW_MAJOR) {
        list_row_major_ranges(call, &cells, grid->level, ranges);
    } else {
        for (int64_t k = 0; k < cells.count; k++) {
            const uint64_t cell = LIST_ITEMS(uint64_t, &cells)[k];
            const uint64_t address = (uint64_t)spell_id(cell, grid->ids);
            const int shift = 2 * (grid->level - level_of(cell));
            pentad_qtm_add_range(call, ranges, address << shift, (address + 1) << shift);
        }
    }
    pentad_qtm_list_release(call->ctx, &cells);
    pentad_qtm_tidy_ranges(call, ranges);
}

static uint64_t id_in_range(uint64_t listed, const qtm_batch *grid)
{
    return grid->ids == PENTAD_QTM_IDS_NATIVE ? cell_at_position(listed, grid->level) : listed;
}

/* Ends the call, and moves the list into a new array of `width` ids a row. */
static pentad_status end_with_array(pentad_call *call, qtm_list *list, int width, pentad_array *out)
{
    pentad_status status = pentad_call_end(call);
    if (status == PENTAD_OK)
        status = pentad_array_alloc(call->ctx, PENTAD_HOST, PENTAD_INT64, width == 1 ? 1 : 2,
                                    (int64_t[]){list->count, width}, out);
    if (status == PENTAD_OK && list->count > 0)
        memcpy(out->data, list->buffer.data, (size_t)(list->count * width) * sizeof(int64_t));
    pentad_qtm_list_release(call->ctx, list);
    return status;
}

static pentad_status check_listing(const pentad_qtm_set *set, int level,
                                   const pentad_qtm_options *options, qtm_batch *grid)
{
    PENTAD_REQUIRE(set);
    PENTAD_TRY(pentad_qtm_check_grid(level, options, grid));
    if (level >= set->level) return PENTAD_OK;
    return pentad_fail(PENTAD_ERROR_ARGUMENT,
                       "level is %d, but the set has cells of level %d; use that or a finer one",
                       level, set->level);
}

pentad_status pentad_qtm_set_compact(const pentad_qtm_set *set, const pentad_qtm_options *options,
                                     pentad_array *cells)
{
    PENTAD_REQUIRE(cells);
    *cells = (pentad_array){0};
    PENTAD_REQUIRE(set);
    qtm_batch grid;
    PENTAD_TRY(pentad_qtm_read_options(options, &grid));
    PENTAD_TRY(pentad_qtm_check_level(set->level, "the set's level", &grid));
    if (grid.ids == PENTAD_QTM_IDS_ROW_MAJOR)
        return pentad_fail(PENTAD_ERROR_ARGUMENT,
                           "compact cells have mixed levels, which row-major ids do not hold; "
                           "use another spelling, or ranges");

    pentad_call call;
    pentad_call_begin_in(&call, set->ctx, PENTAD_HOST);
    qtm_list list = {0};
    list_fewest_cells(&call, set, &list);
    uint64_t *ids = LIST_ITEMS(uint64_t, &list);
    for (int64_t k = 0; k < list.count; k++) ids[k] = (uint64_t)spell_id(ids[k], grid.ids);
    return end_with_array(&call, &list, 1, cells);
}

pentad_status pentad_qtm_set_ranges(const pentad_qtm_set *set, int level,
                                    const pentad_qtm_options *options, pentad_array *ranges)
{
    PENTAD_REQUIRE(ranges);
    *ranges = (pentad_array){0};
    qtm_batch grid;
    PENTAD_TRY(check_listing(set, level, options, &grid));

    pentad_call call;
    pentad_call_begin_in(&call, set->ctx, PENTAD_HOST);
    qtm_list list = {0};
    list_ranges(&call, set, &grid, &list);
    qtm_range *items = LIST_ITEMS(qtm_range, &list);
    for (int64_t k = 0; k < list.count; k++)
        items[k] =
            (qtm_range){id_in_range(items[k].begin, &grid), id_in_range(items[k].end - 1, &grid)};
    return end_with_array(&call, &list, 2, ranges);
}

pentad_status pentad_qtm_set_expand(const pentad_qtm_set *set, int level,
                                    const pentad_qtm_options *options, const pentad_array *cells)
{
    qtm_batch grid;
    PENTAD_TRY(check_listing(set, level, options, &grid));
    PENTAD_TRY(pentad_qtm_check_result(cells, "cells", PENTAD_TYPE_BIT(PENTAD_INT64),
                                       pentad_qtm_set_count(set, level), NULL, NULL));

    pentad_call call;
    pentad_call_begin_in(&call, set->ctx, PENTAD_HOST);
    qtm_list list = {0};
    list_ranges(&call, set, &grid, &list);
    uint64_t *next = pentad_call_output(&call, cells, PENTAD_INT64);
    const uint64_t step = id_in_range(1, &grid) - id_in_range(0, &grid);
    for (int64_t k = 0; k < list.count && call.status == PENTAD_OK; k++) {
        const qtm_range range = LIST_ITEMS(qtm_range, &list)[k];
        uint64_t id = id_in_range(range.begin, &grid);
        for (uint64_t left = range.end - range.begin; left > 0; left--, id += step) *next++ = id;
    }
    pentad_qtm_list_release(set->ctx, &list);
    return pentad_call_end(&call);
}
