/* The first shape that holds each point: by the tree, or for the reference by every edge. */
#include "core/parallel.h"
#include "qtm/jobs.h"
#include "qtm/shapes/shapes.h"
#include "qtm/verify.h"

/* The top of the tree is 512 cells square, a megabyte, so that it stays in cache. */
enum { TOP_DEPTH = 9, GRAIN = 64 };

/* Of a point against an edge, which bounds the sample for large shapes. */
#define VERIFIED_TESTS ((int64_t)1 << 32)

enum { VERIFIED_RUN = 256, VERIFIED_RUNS = 256, FEWEST_VERIFIED_RUNS = 4 };

typedef struct join_job {
    qtm_batch batch;
    qtm_operands operands;
    const pentad_qtm_join_kernels *kernels; /* NULL for the reference. */
    qtm_polygons polygons;
    qtm_locator locator;

    /* Of the piece in hand. */
    qtm_batch part;
    qtm_points points;
    int32_t *found;
    uint64_t fault;
} join_job;

static int32_t test_every_polygon(qtm_polygons polygons, double x, double y)
{
    for (int64_t k = 0; k < polygons.count; k++)
        if (polygon_holds(&polygons.items[k], polygons.edges, x, y)) return polygons.items[k].shape;
    return NO_SHAPE;
}

static void join_range(void *user, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    join_job *job = user;
    for (int64_t row = begin; row < end; row++) {
        const qtm_points own = qtm_points_from(job->points, row);
        const double y = *own.latitudes, x = within_180(*own.longitudes);
        if (is_out_of_range(y, *own.longitudes)) {
            job->found[row] = NO_SHAPE;
            if (!job->part.skip_invalid)
                pentad_keep_lowest_fault(&job->fault, qtm_point_fault(&job->part, row, y));
        } else {
            job->found[row] = test_every_polygon(job->polygons, x, y);
        }
    }
}

static pentad_status join_part(pentad_context *ctx, join_job *job)
{
    if (job->kernels)
        return job->kernels->join(ctx, job->part, job->locator, job->points, job->found);
    job->fault = PENTAD_NO_FAULT;
    pentad_parallel_for(ctx, job->part.count, GRAIN, join_range, job);
    return pentad_qtm_report_fault(job->fault);
}

static pentad_status join_piece(pentad_context *ctx, const pentad_piece *piece, void *user)
{
    join_job *job = user;
    job->part = qtm_part_of(job->batch, piece->first, piece->rows);
    job->points = pentad_qtm_points_of_piece(&job->operands, piece);
    job->found = piece->data[0];
    return join_part(ctx, job);
}

static qtm_locator prepare_locator(pentad_call *call, pentad_qtm_shapes *shapes,
                                   qtm_polygons polygons)
{
    if (!shapes->tree.locator.top) pentad_qtm_build_tree(call, polygons, TOP_DEPTH, &shapes->tree);
    if (call->memory != PENTAD_DEVICE) return shapes->tree.locator;
    if (!shapes->device_locator.top && call->status == PENTAD_OK)
        call->status = pentad_qtm_upload_tree(call->ctx, &shapes->tree, shapes->edges.count,
                                              &shapes->device_tree, &shapes->device_locator);
    return shapes->device_locator;
}

static pentad_status check_join(const pentad_qtm_shapes *shapes, const pentad_array *latitudes,
                                const pentad_array *longitudes, const pentad_qtm_options *options,
                                const pentad_array *found, join_job *job)
{
    PENTAD_TRY(pentad_qtm_select_shape(shapes, PENTAD_QTM_ALL_SHAPES, &job->polygons));
    PENTAD_TRY(pentad_qtm_read_options(options, &job->batch));
    PENTAD_TRY(pentad_qtm_check_points(latitudes, longitudes, &job->batch.count));
    return pentad_qtm_check_result(found, "found", QTM_NUMBER_TYPES, job->batch.count, latitudes,
                                   longitudes);
}

pentad_status pentad_qtm_join(pentad_qtm_shapes *shapes, const pentad_array *latitudes,
                              const pentad_array *longitudes, const pentad_qtm_options *options,
                              const pentad_array *found)
{
    join_job job = {0};
    PENTAD_TRY(check_join(shapes, latitudes, longitudes, options, found, &job));
    pentad_qtm_add_operand(&job.operands, found, PENTAD_INT32, true);
    pentad_qtm_add_points(&job.operands, latitudes, longitudes);
    const pentad_backend backend =
        pentad_qtm_choose_backend(shapes->ctx, &job.operands, 8e-9 * (double)job.batch.count);

    pentad_call call;
    pentad_call_begin(&call, shapes->ctx, backend);
    if (backend != PENTAD_BACKEND_REFERENCE) {
        job.kernels = PENTAD_SELECT_TUNED_KERNELS(pentad_qtm_join_kernels, shapes->ctx, backend);
        job.locator = prepare_locator(&call, shapes, job.polygons);
    }
    pentad_call_in_pieces(&call, job.operands.all, job.operands.count, 1, join_piece, &job);
    return pentad_call_end(&call);
}

static pentad_status check_run(pentad_context *ctx, join_job *job, const pentad_array *latitudes,
                               const pentad_array *longitudes, const pentad_array *found,
                               pentad_verification *tally)
{
    pentad_call call;
    pentad_call_begin_in(&call, ctx, PENTAD_HOST);
    int32_t expected[VERIFIED_RUN];
    job->found = expected;
    job->points = pentad_qtm_points_on_host(&call, latitudes, longitudes, job->part);
    const int64_t *claimed = pentad_qtm_rows_on_host(&call, found, job->part, PENTAD_INT64);
    if (call.status == PENTAD_OK) call.status = join_part(ctx, job);
    for (int64_t k = 0; k < job->part.count && call.status == PENTAD_OK; k++)
        qtm_tally_row(tally, job->part.first + k, claimed[k] == expected[k]);
    job->found = NULL;
    return pentad_call_end(&call);
}

pentad_status pentad_qtm_join_verify(pentad_qtm_shapes *shapes, const pentad_array *latitudes,
                                     const pentad_array *longitudes,
                                     const pentad_qtm_options *options, const pentad_array *found,
                                     pentad_verification *report)
{
    join_job job = {0};
    PENTAD_TRY(check_join(shapes, latitudes, longitudes, options, found, &job));
    PENTAD_TRY(pentad_check_report(report));
    pentad_verification tally = pentad_tally_begin(0);
    const int64_t affordable = VERIFIED_TESTS / VERIFIED_RUN / pentad_max(shapes->edges.count, 1);
    const int64_t runs = pentad_max(pentad_min(affordable, VERIFIED_RUNS), FEWEST_VERIFIED_RUNS);
    for (int64_t k = 0; pentad_qtm_sample_run(job.batch, VERIFIED_RUN, runs, k, &job.part); k++) {
        PENTAD_TRY(check_run(shapes->ctx, &job, latitudes, longitudes, found, &tally));
        PENTAD_TRY(pentad_report_progress(shapes->ctx, (double)(job.part.first + job.part.count) /
                                                           (double)job.batch.count));
    }
    pentad_tally_end(&tally, report);
    return PENTAD_OK;
}
