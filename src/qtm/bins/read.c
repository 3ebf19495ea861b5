/* Gives out the bins' cells and statistics. */
#include "qtm/bins/bins.h"
#include "qtm/list.h"

/* Counts the occupied cells, and lists them as row-major ids if there is room for that. */
static int64_t collect_cells(pentad_call *call, const pentad_qtm_bins *bins, int64_t *cells)
{
    int64_t count = 0;
    uint64_t *counter = pentad_call_scratch(call, 1, sizeof *counter);
    if (call->status == PENTAD_OK)
        call->status = pentad_zero_bytes(call->ctx, counter, call->memory, sizeof count);
    if (call->status == PENTAD_OK)
        call->status = bins->kernels->collect(call->ctx, bins->table, cells, counter);
    if (call->status == PENTAD_OK)
        call->status =
            pentad_copy_bytes(call->ctx, counter, call->memory, &count, PENTAD_HOST, sizeof count);
    return count;
}

pentad_status pentad_qtm_bins_occupied(pentad_qtm_bins *bins, int64_t *count)
{
    PENTAD_TRY(pentad_qtm_check_bins(bins));
    PENTAD_REQUIRE(count);
    *count = bins->occupied;
    if (!bins->table.words || bins->table.is_sparse) return PENTAD_OK;
    pentad_call call;
    pentad_call_begin_in(&call, bins->ctx, bins->buffer.memory);
    *count = collect_cells(&call, bins, NULL);
    return pentad_call_end(&call);
}

pentad_status pentad_qtm_bins_cells(pentad_qtm_bins *bins, const pentad_array *cells)
{
    int64_t count;
    PENTAD_TRY(pentad_qtm_bins_occupied(bins, &count));
    PENTAD_TRY(
        pentad_qtm_check_result(cells, "cells", PENTAD_TYPE_BIT(PENTAD_INT64), count, NULL, NULL));
    if (count == 0) return PENTAD_OK;

    pentad_call call;
    pentad_call_begin_in(&call, bins->ctx, bins->buffer.memory);
    int64_t *ids = pentad_call_output(&call, cells, PENTAD_INT64);
    qtm_batch batch = qtm_part_of(bins->grid, 0, count);
    batch.ids = PENTAD_QTM_IDS_ROW_MAJOR;
    collect_cells(&call, bins, ids);
    if (call.status == PENTAD_OK)
        call.status = pentad_qtm_respell(bins->grid_kernels, call.ctx, batch, bins->grid.ids, ids);
    pentad_qtm_sort_words(&call, (uint64_t *)ids, count);
    return pentad_call_end(&call);
}

typedef struct reading {
    const pentad_qtm_bins *bins;
    pentad_qtm_statistic statistic;
} reading;

/* The result's own memory holds the row-major ids, until each is replaced. */
static pentad_status read_piece(pentad_context *ctx, const pentad_piece *piece, void *user)
{
    const reading *job = user;
    const pentad_qtm_bins *bins = job->bins;
    const qtm_batch batch = qtm_part_of(bins->grid, piece->first, piece->rows);
    int64_t *cells = piece->data[1] ? piece->data[0] : NULL;
    if (cells) PENTAD_TRY(pentad_qtm_read_bin_ids(bins, batch, piece->data[1], cells));
    return bins->kernels->read(ctx, batch, bins->table, cells, job->statistic, piece->data[0]);
}

pentad_status pentad_qtm_bins_read(pentad_qtm_bins *bins, const pentad_array *cells,
                                   pentad_qtm_statistic statistic, const pentad_array *result)
{
    PENTAD_TRY(pentad_qtm_check_bins(bins));
    if ((unsigned)statistic > PENTAD_QTM_STATISTIC_VALUE_COUNT)
        return pentad_fail(PENTAD_ERROR_ARGUMENT, "statistic is %d; use a pentad_qtm_statistic",
                           (int)statistic);
    if (cells)
        PENTAD_TRY(
            pentad_qtm_check_vector(cells, "cells", PENTAD_INTEGER_TYPES, PENTAD_ANY_LENGTH));
    const int64_t rows = cells ? cells->shape[0] : qtm_cell_count(bins->grid.level);
    const pentad_type type = type_of_statistic(statistic);
    PENTAD_TRY(pentad_qtm_check_result(result, "result", PENTAD_TYPE_BIT(type), rows, NULL, NULL));
    PENTAD_TRY(pentad_check_apart(result, "result", cells, "cells"));

    qtm_operands operands = {0};
    pentad_qtm_add_operand(&operands, result, type, true);
    pentad_qtm_add_operand(&operands, cells, PENTAD_INT64, false);
    pentad_call call;
    pentad_qtm_begin_on_bins(&call, bins, &operands, rows);
    if (call.status == PENTAD_OK && !bins->table.words)
        call.status = pentad_qtm_prepare_table(bins, 0, NULL);
    pentad_call_in_pieces(&call, operands.all, operands.count, 1, read_piece,
                          &(reading){bins, statistic});
    return pentad_call_end(&call);
}
