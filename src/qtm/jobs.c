/* Takes arrays of points or cells to a back end's kernels. */
#include "qtm/jobs.h"

void pentad_qtm_add_operand(qtm_operands *operands, const pentad_array *array, pentad_type type,
                            bool is_output)
{
    operands->all[operands->count++] = (pentad_operand){array, type, is_output};
}

/* Whether the two are neighbouring columns of one array. */
static bool are_paired(const pentad_array *latitudes, const pentad_array *longitudes)
{
    const uintptr_t gap = (uintptr_t)longitudes->data - (uintptr_t)latitudes->data;
    return latitudes->type == longitudes->type && latitudes->memory == longitudes->memory &&
           latitudes->strides[0] == 2 && longitudes->strides[0] == 2 &&
           gap == pentad_type_size(latitudes->type);
}

void pentad_qtm_add_points(qtm_operands *operands, const pentad_array *latitudes,
                           const pentad_array *longitudes)
{
    operands->are_paired = are_paired(latitudes, longitudes);
    if (operands->are_paired) {
        operands->pairs = pentad_matrix(latitudes->data, latitudes->type, latitudes->shape[0], 2);
        operands->pairs.memory = latitudes->memory;
        pentad_qtm_add_operand(operands, &operands->pairs, PENTAD_FLOAT64, false);
    } else {
        pentad_qtm_add_operand(operands, latitudes, PENTAD_FLOAT64, false);
        pentad_qtm_add_operand(operands, longitudes, PENTAD_FLOAT64, false);
    }
}

qtm_points pentad_qtm_points_of_piece(const qtm_operands *operands, const pentad_piece *piece)
{
    const double *last = piece->data[operands->count - 1];
    if (operands->are_paired) return (qtm_points){last, last + 1, true};
    return (qtm_points){piece->data[operands->count - 2], last, false};
}

pentad_backend pentad_qtm_choose_backend(pentad_context *ctx, const qtm_operands *operands,
                                         double cpu_seconds)
{
    pentad_cost cost = {.cpu_seconds = cpu_seconds};
    for (int k = 0; k < operands->count; k++) {
        const pentad_array *array = operands->all[k].array;
        if (!array) continue;
        cost.on_device |= array->memory == PENTAD_DEVICE;
        cost.bytes += (double)pentad_array_count(array) * (double)pentad_type_size(array->type);
    }
    return pentad_choose_backend(ctx, cost);
}

/* ---- Spellings that the tuned kernels lack ---- */

pentad_status pentad_qtm_respell(const pentad_qtm_kernels *kernels, pentad_context *ctx,
                                 qtm_batch batch, pentad_qtm_ids to, int64_t *cells)
{
    if (to == batch.ids) return PENTAD_OK;
    batch.skip_invalid = true;
    return kernels->answer(ctx, batch, (qtm_query){QTM_CONVERSION, 1, .to = to}, cells, cells);
}

pentad_status pentad_qtm_run_index(const pentad_qtm_kernels *kernels, pentad_context *ctx,
                                   qtm_batch batch, qtm_points points, int64_t *cells)
{
    const pentad_qtm_ids wanted = batch.ids;
    if (qtm_is_address(wanted)) batch.ids = PENTAD_QTM_IDS_NATIVE;
    PENTAD_TRY(kernels->index(ctx, batch, points, cells));
    return pentad_qtm_respell(kernels, ctx, batch, wanted, cells);
}

pentad_status pentad_qtm_run_neighbors(const pentad_qtm_kernels *kernels, pentad_context *ctx,
                                       qtm_batch batch, const int64_t *cells, int64_t *neighbors)
{
    if (!qtm_is_address(batch.ids)) return kernels->neighbors(ctx, batch, cells, neighbors);
    const qtm_query query = {QTM_EDGE_NEIGHBORS, 3, .to = batch.ids};
    return kernels->answer(ctx, batch, query, cells, neighbors);
}

/* ---- Jobs ---- */

typedef struct qtm_job {
    qtm_batch all;
    qtm_query query;
    qtm_operands operands; /* The output comes first. */
    const pentad_qtm_kernels *kernels;
} qtm_job;

static pentad_status index_piece(pentad_context *ctx, const pentad_piece *piece, void *user)
{
    const qtm_job *job = user;
    return pentad_qtm_run_index(job->kernels, ctx, qtm_part_of(job->all, piece->first, piece->rows),
                                pentad_qtm_points_of_piece(&job->operands, piece), piece->data[0]);
}

static pentad_status query_piece(pentad_context *ctx, const pentad_piece *piece, void *user)
{
    const qtm_job *job = user;
    const qtm_batch batch = qtm_part_of(job->all, piece->first, piece->rows);
    if (job->query.question == QTM_EDGE_NEIGHBORS)
        return pentad_qtm_run_neighbors(job->kernels, ctx, batch, piece->data[1], piece->data[0]);
    return job->kernels->answer(ctx, batch, job->query, piece->data[1], piece->data[0]);
}

static pentad_status run_job(pentad_context *ctx, qtm_job *job, pentad_piece_kernel run_piece,
                             double seconds_per_row)
{
    PENTAD_REQUIRE(ctx);
    const pentad_backend backend =
        pentad_qtm_choose_backend(ctx, &job->operands, seconds_per_row * (double)job->all.count);
    job->kernels = PENTAD_SELECT_KERNELS(pentad_qtm_kernels, ctx, backend);
    pentad_call call;
    pentad_call_begin(&call, ctx, backend);
    const pentad_array ranges =
        pentad_matrix(job->query.ranges, PENTAD_UINT64, job->query.range_count, 2);
    if (job->query.range_count > 0)
        job->query.ranges = pentad_call_input(&call, &ranges, PENTAD_UINT64);
    pentad_call_in_pieces(&call, job->operands.all, job->operands.count, 1, run_piece, job);
    return pentad_call_end(&call);
}

pentad_status pentad_qtm_index(pentad_context *ctx, const pentad_array *latitudes,
                               const pentad_array *longitudes, int level,
                               const pentad_qtm_options *options, const pentad_array *cells)
{
    qtm_job job = {0};
    PENTAD_TRY(pentad_qtm_check_index(latitudes, longitudes, level, options, cells, &job.all));
    pentad_qtm_add_operand(&job.operands, cells, PENTAD_INT64, true);
    pentad_qtm_add_points(&job.operands, latitudes, longitudes);
    const int passes = (job.all.geometry == PENTAD_QTM_GEOMETRY_HTM) + qtm_is_address(job.all.ids);
    return run_job(ctx, &job, index_piece, 2e-9 * (1 + passes * level));
}

pentad_status pentad_qtm_ask(pentad_context *ctx, qtm_batch batch, qtm_query query,
                             const pentad_array *cells, const pentad_array *answers)
{
    qtm_job job = {.all = batch, .query = query};
    pentad_qtm_add_operand(&job.operands, answers, answers->type, true);
    pentad_qtm_add_operand(&job.operands, cells, PENTAD_INT64, false);
    const bool is_tuned = query.question == QTM_EDGE_NEIGHBORS && !qtm_is_address(batch.ids);
    return run_job(ctx, &job, query_piece, is_tuned ? 2e-9 : 2e-8 * (double)query.width);
}
