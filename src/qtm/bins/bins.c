/* Fills the bins, and rebuilds their table whenever it needs more slots, more limbs or a carry. */
#include "qtm/bins/bins.h"

enum {
    FEWEST_SLOTS = 1 << 6,
    SMALL_TABLE_WORDS = 1 << 21, /* Dense, however few cells are occupied. */
    MOST_UNCARRIED = 1 << 30
};

pentad_status pentad_qtm_bins_create(pentad_context *ctx, int level,
                                     const pentad_qtm_options *options, pentad_qtm_bins **out)
{
    PENTAD_REQUIRE(out);
    *out = NULL;
    PENTAD_REQUIRE(ctx);
    qtm_batch grid;
    PENTAD_TRY(pentad_qtm_check_grid(level, options, &grid));
    *out = pentad_calloc(1, sizeof **out);
    if (!*out) return pentad_fail(PENTAD_ERROR_MEMORY, "no memory for bins");
    **out = (pentad_qtm_bins){ctx, grid, .table.limbs = no_limbs()};
    return PENTAD_OK;
}

void pentad_qtm_bins_destroy(pentad_qtm_bins *bins)
{
    if (!bins) return;
    pentad_buffer_release(bins->ctx, &bins->buffer);
    pentad_free(bins);
}

pentad_status pentad_qtm_bins_clear(pentad_qtm_bins *bins)
{
    PENTAD_REQUIRE(bins);
    PENTAD_TRY(
        pentad_zero_bytes(bins->ctx, bins->buffer.data, bins->buffer.memory, bins->buffer.bytes));
    bins->occupied = bins->uncarried = 0;
    bins->is_spoiled = false;
    return PENTAD_OK;
}

pentad_status pentad_qtm_check_bins(const pentad_qtm_bins *bins)
{
    PENTAD_REQUIRE(bins);
    if (!bins->is_spoiled) return PENTAD_OK;
    return pentad_fail(PENTAD_ERROR_ARGUMENT,
                       "the bins hold part of a call that failed; clear them");
}

static void use_backend(pentad_qtm_bins *bins, pentad_backend backend)
{
    bins->backend = backend;
    bins->grid_kernels = PENTAD_SELECT_KERNELS(pentad_qtm_kernels, bins->ctx, backend);
    bins->kernels = PENTAD_SELECT_TUNED_KERNELS(pentad_qtm_bin_kernels, bins->ctx, backend);
}

void pentad_qtm_begin_on_bins(pentad_call *call, pentad_qtm_bins *bins,
                              const qtm_operands *operands, int64_t rows)
{
    if (!bins->table.words)
        use_backend(bins, pentad_qtm_choose_backend(bins->ctx, operands, 5e-9 * (double)rows));
    pentad_call_begin(call, bins->ctx, bins->backend);
}

pentad_status pentad_qtm_move_bins(pentad_qtm_bins *bins, pentad_backend backend)
{
    const pentad_memory memory = pentad_backend_memory(backend);
    if (bins->table.words && memory != bins->buffer.memory) {
        const pentad_buffer *old = &bins->buffer;
        pentad_buffer copy = {0};
        PENTAD_TRY(pentad_buffer_reserve(bins->ctx, memory, (int64_t)old->bytes, 1, &copy));
        pentad_status status =
            pentad_copy_bytes(bins->ctx, old->data, old->memory, copy.data, memory, old->bytes);
        if (status == PENTAD_OK) status = pentad_catch_up(bins->ctx, PENTAD_BACKEND_CUDA);
        pentad_buffer_release(bins->ctx, status == PENTAD_OK ? &bins->buffer : &copy);
        PENTAD_TRY(status);
        bins->buffer = copy;
        bins->table.words = copy.data;
        bins->table.counter = record_in_slot(&bins->table, bins->table.slots);
    }
    use_backend(bins, backend);
    return PENTAD_OK;
}

/* ---- The table ---- */

/* Cells that can be added without a look at the table. A sparse one stays a quarter empty. */
static int64_t room_in(const pentad_qtm_bins *bins)
{
    if (!bins->table.words) return -1;
    return bins->table.is_sparse ? bins->table.slots / 4 * 3 - bins->occupied : INT64_MAX;
}

static qtm_table plan_table(const pentad_qtm_bins *bins, int64_t rows, const limb_window *window)
{
    qtm_table table = bins->table;
    if (window) {
        table.has_values = true;
        table.limbs = *window;
    }
    table.width = record_width(&table);
    if (table.words && !table.is_sparse) return table;

    table.slots = pentad_max(table.slots, FEWEST_SLOTS);
    while (table.slots / 4 * 3 < bins->occupied + rows) table.slots *= 2;
    const int64_t cells = qtm_cell_count(bins->grid.level);
    table.is_sparse = cells > 2 * table.slots && cells > SMALL_TABLE_WORDS / table.width;
    if (!table.is_sparse) table.slots = cells;
    return table;
}

static pentad_status move_into(pentad_qtm_bins *bins, qtm_table *table, pentad_buffer *buffer)
{
    const pentad_memory memory = pentad_backend_memory(bins->backend);
    const size_t record_bytes = (size_t)(table->width + table->is_sparse) * sizeof(uint64_t);
    PENTAD_TRY(pentad_buffer_reserve(bins->ctx, memory, table->slots + 1, record_bytes, buffer));
    PENTAD_TRY(pentad_zero_bytes(bins->ctx, buffer->data, memory, buffer->bytes));
    table->words = buffer->data;
    table->counter = record_in_slot(table, table->slots);
    if (!bins->table.words) return PENTAD_OK;
    PENTAD_TRY(bins->kernels->move(bins->ctx, bins->table, *table));
    return pentad_catch_up(bins->ctx, bins->backend);
}

pentad_status pentad_qtm_prepare_table(pentad_qtm_bins *bins, int64_t rows,
                                       const limb_window *window)
{
    qtm_table table = plan_table(bins, rows, window);
    if (room_in(bins) >= rows && table.width == bins->table.width &&
        bins->uncarried < MOST_UNCARRIED)
        return PENTAD_OK;

    pentad_buffer buffer = {0};
    const pentad_status status = move_into(bins, &table, &buffer);
    pentad_buffer_release(bins->ctx, status == PENTAD_OK ? &bins->buffer : &buffer);
    PENTAD_TRY(status);
    bins->buffer = buffer;
    bins->table = table;
    bins->uncarried = 0;
    return PENTAD_OK;
}

/* ---- Adding ---- */

typedef struct adding {
    pentad_qtm_bins *bins;
    qtm_operands operands; /* The values, and then the cells or the points. */
    bool has_points;
    int64_t *cells; /* A chunk of row-major ids; NULL if the kernel finds them itself. */
} adding;

pentad_status pentad_qtm_read_bin_ids(const pentad_qtm_bins *bins, qtm_batch batch,
                                      const int64_t *ids, int64_t *cells)
{
    const qtm_query query = {QTM_CONVERSION, 1, .to = PENTAD_QTM_IDS_ROW_MAJOR};
    return bins->grid_kernels->answer(bins->ctx, batch, query, ids, cells);
}

/* Adds the piece's rows from `done`, as many as suit, and moves `done` past them. */
static pentad_status add_some(const adding *job, const pentad_piece *piece, int64_t *done)
{
    pentad_qtm_bins *bins = job->bins;
    const int64_t left = piece->rows - *done, chunk = pentad_min(left, bins->kernels->chunk);
    qtm_entries entries = {.cells = job->cells};
    int64_t rows = job->cells ? chunk : pentad_min(left, MOST_UNCARRIED);
    if (room_in(bins) >= 0) rows = pentad_min(rows, pentad_max(room_in(bins), chunk));

    limb_window window = bins->table.limbs;
    if (piece->data[0]) {
        entries.values = (const double *)piece->data[0] + *done;
        PENTAD_TRY(bins->kernels->survey(bins->ctx, entries.values, rows, &window));
    }
    PENTAD_TRY(pentad_qtm_prepare_table(bins, chunk, entries.values ? &window : NULL));
    qtm_batch batch =
        qtm_part_of(bins->grid, piece->first + *done, pentad_min(rows, room_in(bins)));

    if (job->has_points) {
        batch.ids = PENTAD_QTM_IDS_ROW_MAJOR;
        entries.points = qtm_points_from(pentad_qtm_points_of_piece(&job->operands, piece), *done);
        if (job->cells)
            PENTAD_TRY(bins->grid_kernels->index(bins->ctx, batch, entries.points, job->cells));
    } else {
        PENTAD_TRY(pentad_qtm_read_bin_ids(bins, batch, (const int64_t *)piece->data[1] + *done,
                                           job->cells));
    }
    PENTAD_TRY(bins->kernels->add(bins->ctx, batch, entries, bins->table));
    if (entries.values) bins->uncarried += batch.count;
    *done += batch.count;
    if (!bins->table.is_sparse) return PENTAD_OK;
    return pentad_copy_bytes(bins->ctx, bins->table.counter, bins->buffer.memory, &bins->occupied,
                             PENTAD_HOST, sizeof bins->occupied);
}

static pentad_status add_piece(pentad_context *ctx, const pentad_piece *piece, void *user)
{
    (void)ctx;
    for (int64_t done = 0; done < piece->rows;) PENTAD_TRY(add_some(user, piece, &done));
    return PENTAD_OK;
}

static pentad_status add_rows(adding *job, int64_t rows)
{
    pentad_qtm_bins *bins = job->bins;
    pentad_call call;
    pentad_qtm_begin_on_bins(&call, bins, &job->operands, rows);
    if (call.status != PENTAD_OK) return pentad_call_end(&call);

    if (!job->has_points || !bins->kernels->takes_points ||
        bins->grid.geometry == PENTAD_QTM_GEOMETRY_HTM)
        job->cells =
            pentad_call_scratch(&call, pentad_min(rows, bins->kernels->chunk), sizeof *job->cells);
    pentad_call_in_pieces(&call, job->operands.all, job->operands.count, 1, add_piece, job);
    call.must_wait = true; /* To know whether a row was refused. */
    const pentad_status status = pentad_call_end(&call);
    bins->is_spoiled = status != PENTAD_OK;
    return status;
}

static pentad_status begin_adding(pentad_qtm_bins *bins, const pentad_array *values, int64_t rows,
                                  adding *job)
{
    PENTAD_TRY(pentad_qtm_check_bins(bins));
    if (values) PENTAD_TRY(pentad_qtm_check_vector(values, "values", PENTAD_REAL_TYPES, rows));
    *job = (adding){.bins = bins};
    pentad_qtm_add_operand(&job->operands, values, PENTAD_FLOAT64, false);
    return PENTAD_OK;
}

pentad_status pentad_qtm_bins_add(pentad_qtm_bins *bins, const pentad_array *latitudes,
                                  const pentad_array *longitudes, const pentad_array *values)
{
    int64_t rows;
    adding job;
    PENTAD_TRY(pentad_qtm_check_points(latitudes, longitudes, &rows));
    PENTAD_TRY(begin_adding(bins, values, rows, &job));
    pentad_qtm_add_points(&job.operands, latitudes, longitudes);
    job.has_points = true;
    return add_rows(&job, rows);
}

pentad_status pentad_qtm_bins_add_cells(pentad_qtm_bins *bins, const pentad_array *cells,
                                        const pentad_array *values)
{
    adding job;
    PENTAD_TRY(pentad_qtm_check_vector(cells, "cells", PENTAD_INTEGER_TYPES, PENTAD_ANY_LENGTH));
    PENTAD_TRY(begin_adding(bins, values, cells->shape[0], &job));
    pentad_qtm_add_operand(&job.operands, cells, PENTAD_INT64, false);
    return add_rows(&job, cells->shape[0]);
}
