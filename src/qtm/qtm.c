/* The grid's computations on arrays: each row stands alone, so a job is cut wherever it suits. */
#include "core/call.h"
#include "qtm/arguments.h"

typedef struct qtm_job {
    qtm_batch all;
    pentad_operand operands[PENTAD_MAX_OPERANDS]; /* The output comes first. */
    int operand_count;
    pentad_piece_kernel run_piece;
    const pentad_qtm_kernels *kernels;
} qtm_job;

static qtm_batch batch_of_piece(const qtm_job *job, const pentad_piece *piece)
{
    qtm_batch batch = job->all;
    batch.first = piece->first;
    batch.count = piece->rows;
    return batch;
}

static pentad_status index_piece(pentad_context *ctx, const pentad_piece *piece, void *user)
{
    const qtm_job *job = user;
    qtm_points points = {.latitudes = piece->data[1], .paired = job->operand_count == 2};
    points.longitudes = points.paired ? points.latitudes + 1 : piece->data[2];
    return job->kernels->index(ctx, batch_of_piece(job, piece), points, piece->data[0]);
}

static pentad_status neighbors_piece(pentad_context *ctx, const pentad_piece *piece, void *user)
{
    const qtm_job *job = user;
    return job->kernels->neighbors(ctx, batch_of_piece(job, piece), piece->data[1], piece->data[0]);
}

static pentad_cost cost_of(const qtm_job *job)
{
    pentad_cost cost = {.cpu_seconds = 2e-9 * (double)job->all.count};
    for (int k = 0; k < job->operand_count; k++) {
        const pentad_array *array = job->operands[k].array;
        cost.on_device |= array->memory == PENTAD_DEVICE;
        cost.bytes += (double)pentad_array_count(array) * (double)pentad_type_size(array->type);
    }
    return cost;
}

static pentad_status run_job(pentad_context *ctx, qtm_job *job)
{
    PENTAD_REQUIRE(ctx);
    const pentad_backend backend = pentad_choose_backend(ctx, cost_of(job));
    job->kernels = PENTAD_SELECT_KERNELS(pentad_qtm_kernels, ctx, backend);
    pentad_call call;
    pentad_call_begin(&call, ctx, backend);
    pentad_call_in_pieces(&call, job->operands, job->operand_count, 1, job->run_piece, job);
    return pentad_call_end(&call);
}

/* Whether the two are neighbouring columns of one array. */
static bool are_paired(const pentad_array *latitudes, const pentad_array *longitudes)
{
    const uintptr_t gap = (uintptr_t)longitudes->data - (uintptr_t)latitudes->data;
    return latitudes->type == longitudes->type && latitudes->memory == longitudes->memory &&
           latitudes->strides[0] == 2 && longitudes->strides[0] == 2 &&
           gap == pentad_type_size(latitudes->type);
}

pentad_status pentad_qtm_index(pentad_context *ctx, const pentad_array *latitudes,
                               const pentad_array *longitudes, int level,
                               const pentad_qtm_options *options, const pentad_array *cells)
{
    qtm_job job = {.operands = {{cells, PENTAD_INT64, true},
                                {latitudes, PENTAD_FLOAT64, false},
                                {longitudes, PENTAD_FLOAT64, false}},
                   .operand_count = 3,
                   .run_piece = index_piece};
    PENTAD_TRY(pentad_qtm_check_index(latitudes, longitudes, level, options, cells, &job.all));

    pentad_array pairs = pentad_matrix(latitudes->data, latitudes->type, job.all.count, 2);
    pairs.memory = latitudes->memory;
    if (are_paired(latitudes, longitudes)) {
        job.operands[1].array = &pairs;
        job.operand_count = 2;
    }
    return run_job(ctx, &job);
}

pentad_status pentad_qtm_neighbors(pentad_context *ctx, const pentad_array *cells, int level,
                                   const pentad_qtm_options *options, const pentad_array *neighbors)
{
    qtm_job job = {.operands = {{neighbors, PENTAD_INT64, true}, {cells, PENTAD_INT64, false}},
                   .operand_count = 2,
                   .run_piece = neighbors_piece};
    PENTAD_TRY(pentad_qtm_check_neighbors(cells, level, options, neighbors, &job.all));
    return run_job(ctx, &job);
}
