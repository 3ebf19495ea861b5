/* Making sets, and asking them simple things. */
#include "qtm/sets/set.h"

#include <inttypes.h>

#include "qtm/jobs.h"
#include "qtm/sets/runs.h"

pentad_status pentad_qtm_end_with_set(pentad_call *call, qtm_list *ranges, pentad_qtm_set **out)
{
    pentad_qtm_tidy_ranges(call, ranges);
    pentad_status status = pentad_call_end(call);
    pentad_qtm_set *set = status == PENTAD_OK ? pentad_calloc(1, sizeof *set) : NULL;
    if (!set) {
        pentad_qtm_list_release(call->ctx, ranges);
        return status == PENTAD_OK ? pentad_fail(PENTAD_ERROR_MEMORY, "no memory for a set")
                                   : status;
    }
    *set = (pentad_qtm_set){call->ctx, *ranges, 0, 0};
    uint64_t bounds = qtm_marker(0);
    for (int64_t k = 0; k < ranges->count; k++) {
        const qtm_range range = LIST_ITEMS(qtm_range, ranges)[k];
        bounds |= range.begin | range.end;
        set->size += range.end - range.begin;
    }
    set->level = level_of(bounds);
    *out = set;
    return PENTAD_OK;
}

void pentad_qtm_set_destroy(pentad_qtm_set *set)
{
    if (!set) return;
    pentad_qtm_list_release(set->ctx, &set->ranges);
    pentad_free(set);
}

/* ---- From ids ---- */

pentad_status pentad_qtm_set_from_cells(pentad_context *ctx, const pentad_array *cells, int level,
                                        const pentad_qtm_options *options, pentad_qtm_set **out)
{
    PENTAD_REQUIRE(out);
    *out = NULL;
    PENTAD_REQUIRE(ctx);
    qtm_batch batch;
    PENTAD_TRY(pentad_qtm_check_cells(cells, level, options, &batch));

    pentad_call call;
    pentad_call_begin_in(&call, ctx, PENTAD_HOST);
    const int64_t *ids = pentad_call_input(&call, cells, PENTAD_INT64);
    qtm_list ranges = {0};
    for (int64_t k = 0; k < batch.count && call.status == PENTAD_OK; k++) {
        const uint64_t cell = read_id(ids[k], level, batch.ids);
        if (cell != 0)
            pentad_qtm_add_cell(&call, &ranges, cell);
        else if (ids[k] != qtm_no_cell(batch.ids) && !batch.skip_invalid)
            call.status = pentad_qtm_report_fault(qtm_id_fault(&batch, k));
    }
    return pentad_qtm_end_with_set(&call, &ranges, out);
}

/* Whole octants need no runs, which spares the globe its billions of rows. */
static void add_row_major_range(pentad_call *call, int level, qtm_range ids, qtm_list *runs,
                                qtm_list *ranges)
{
    const uint64_t per_octant = (uint64_t)1 << 2 * level;
    while (ids.begin < ids.end && call->status == PENTAD_OK) {
        const triangle t = triangle_at_row_major(ids.begin, level);
        uint64_t length = (uint64_t)pentad_min((int64_t)(ids.end - ids.begin),
                                               (int64_t)(2 * t.row + 1 - t.column));
        if (ids.begin % per_octant == 0 && ids.end - ids.begin >= per_octant) {
            length = per_octant;
            pentad_qtm_add_cell(call, ranges, cell_at_position(t.octant, 0));
        } else {
            pentad_qtm_add_range(call, runs, run_key(t), run_key(t) + length);
        }
        ids.begin += length;
    }
}

static void add_address_range(pentad_call *call, int level, pentad_qtm_ids spelling, qtm_range ids,
                              qtm_list *ranges)
{
    while (ids.begin < ids.end) {
        uint64_t address;
        const int block_level = pentad_qtm_take_block(&ids, level, &address);
        pentad_qtm_add_cell(call, ranges, cell_at_address(address, block_level, spelling));
    }
}

static void add_id_range(pentad_call *call, const qtm_batch *batch, int64_t row,
                         const int64_t ids[2], qtm_list *runs, qtm_list *ranges)
{
    const uint64_t first = read_id(ids[0], batch->level, batch->ids);
    const uint64_t last = read_id(ids[1], batch->level, batch->ids);
    if (!first || !last || marker_of(first) != marker_of(last) || ids[0] > ids[1]) {
        const bool is_missing = ids[0] == qtm_no_cell(batch->ids) && ids[1] == ids[0];
        if (is_missing || batch->skip_invalid) return;
        call->status = pentad_fail(
            PENTAD_ERROR_DATA, "ranges[%" PRId64 "] is not a first and a last %s id of %s level",
            row, pentad_qtm_spelling_name(batch->ids),
            batch->level == PENTAD_QTM_ANY_LEVEL ? "one" : "the given");
        return;
    }
    const qtm_range span = {(uint64_t)ids[0], (uint64_t)ids[1] + 1};
    if (batch->ids == PENTAD_QTM_IDS_NATIVE)
        pentad_qtm_add_range(call, ranges, (first - marker_of(first)) / 2,
                             (last + marker_of(last)) / 2);
    else if (batch->ids == PENTAD_QTM_IDS_ROW_MAJOR)
        add_row_major_range(call, batch->level, span, runs, ranges);
    else
        add_address_range(call, level_of(first), batch->ids, span, ranges);
}

pentad_status pentad_qtm_set_from_ranges(pentad_context *ctx, const pentad_array *ranges, int level,
                                         const pentad_qtm_options *options, pentad_qtm_set **out)
{
    PENTAD_REQUIRE(out);
    *out = NULL;
    PENTAD_REQUIRE(ctx);
    qtm_batch batch;
    PENTAD_TRY(pentad_qtm_check_any_grid(level, options, &batch));
    PENTAD_TRY(pentad_check_array(ranges, "ranges", PENTAD_INTEGER_TYPES));
    PENTAD_TRY(pentad_check_shape(ranges, "ranges", 2, (int64_t[]){PENTAD_ANY_LENGTH, 2}));

    pentad_call call;
    pentad_call_begin_in(&call, ctx, PENTAD_HOST);
    const int64_t *ids = pentad_call_input(&call, ranges, PENTAD_INT64);
    qtm_list runs = {0}, found = {0};
    for (int64_t k = 0; k < ranges->shape[0] && call.status == PENTAD_OK; k++)
        add_id_range(&call, &batch, k, ids + 2 * k, &runs, &found);
    pentad_qtm_tidy_ranges(&call, &runs);
    if (call.status == PENTAD_OK && level != PENTAD_QTM_ANY_LEVEL)
        pentad_qtm_ranges_from_runs(&call, &runs, level, &found);
    pentad_qtm_list_release(ctx, &runs);
    return pentad_qtm_end_with_set(&call, &found, out);
}

/* ---- From other sets ---- */

static pentad_status combine(const pentad_qtm_set *a, const pentad_qtm_set *b, qtm_combination kept,
                             pentad_qtm_set **out)
{
    PENTAD_REQUIRE(out);
    *out = NULL;
    PENTAD_REQUIRE(a);
    PENTAD_REQUIRE(b);
    pentad_call call;
    pentad_call_begin_in(&call, a->ctx, PENTAD_HOST);
    qtm_list ranges = {0};
    pentad_qtm_combine_ranges(&call, &a->ranges, &b->ranges, kept, &ranges);
    return pentad_qtm_end_with_set(&call, &ranges, out);
}

pentad_status pentad_qtm_set_union(const pentad_qtm_set *a, const pentad_qtm_set *b,
                                   pentad_qtm_set **out)
{
    return combine(a, b, QTM_UNION, out);
}

pentad_status pentad_qtm_set_intersection(const pentad_qtm_set *a, const pentad_qtm_set *b,
                                          pentad_qtm_set **out)
{
    return combine(a, b, QTM_INTERSECTION, out);
}

pentad_status pentad_qtm_set_difference(const pentad_qtm_set *a, const pentad_qtm_set *b,
                                        pentad_qtm_set **out)
{
    return combine(a, b, QTM_DIFFERENCE, out);
}

/* ---- Questions ---- */

int pentad_qtm_set_level(const pentad_qtm_set *set)
{
    return set ? set->level : -1;
}

int64_t pentad_qtm_set_count(const pentad_qtm_set *set, int level)
{
    if (!set || level < set->level || level > PENTAD_QTM_MAX_LEVEL) return -1;
    return (int64_t)(set->size / qtm_marker(level));
}

pentad_status pentad_qtm_set_contains(const pentad_qtm_set *set, const pentad_array *cells,
                                      int level, const pentad_qtm_options *options,
                                      const pentad_array *contained)
{
    PENTAD_REQUIRE(set);
    qtm_batch batch;
    PENTAD_TRY(pentad_qtm_check_cells(cells, level, options, &batch));
    PENTAD_TRY(
        pentad_qtm_check_answers(contained, "contained", PENTAD_UINT8, (int64_t[]){0, 0}, cells));
    const qtm_query query = {QTM_MEMBERSHIP, 1, .to = batch.ids,
                             .ranges = LIST_ITEMS(qtm_range, &set->ranges),
                             .range_count = set->ranges.count};
    return pentad_qtm_ask(set->ctx, batch, query, cells, contained);
}
