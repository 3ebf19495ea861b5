/* Verification: the reference repeats runs of rows, wherever the arrays are, and must agree. */
#include "qtm/verify.h"

#include <string.h>

#include "qtm/arguments.h"

enum { RUN_ROWS = 4096, MOST_RUNS = 256 };

bool pentad_qtm_sample_run(qtm_batch all, int64_t run_rows, int64_t most_runs, int64_t k,
                           qtm_batch *run)
{
    const int64_t runs = pentad_ceil_div(all.count, run_rows),
                  samples = pentad_min(runs, most_runs);
    if (k >= samples) return false;
    const int64_t first = pentad_sample_position(runs, samples, k) * run_rows;
    *run = qtm_part_of(all, first, pentad_min(run_rows, all.count - first));
    return true;
}

const void *pentad_qtm_rows_on_host(pentad_call *call, const pentad_array *array, qtm_batch run,
                                    pentad_type type)
{
    if (!array) return NULL;
    const pentad_array rows = pentad_array_slice(array, 0, run.first, run.count);
    return pentad_call_input(call, &rows, type);
}

qtm_points pentad_qtm_points_on_host(pentad_call *call, const pentad_array *latitudes,
                                     const pentad_array *longitudes, qtm_batch run)
{
    qtm_points points = {0};
    points.latitudes = pentad_qtm_rows_on_host(call, latitudes, run, PENTAD_FLOAT64);
    points.longitudes = pentad_qtm_rows_on_host(call, longitudes, run, PENTAD_FLOAT64);
    return points;
}

/* Has the reference compute the rows of `run` from `inputs`. */
typedef void (*recomputation)(pentad_call *call, qtm_batch run, const pentad_array *const *inputs,
                              int64_t *expected);

static void recompute_index(pentad_call *call, qtm_batch run, const pentad_array *const *inputs,
                            int64_t *expected)
{
    const qtm_points points = pentad_qtm_points_on_host(call, inputs[0], inputs[1], run);
    if (call->status == PENTAD_OK)
        call->status =
            pentad_qtm_run_index(&pentad_qtm_kernels_reference, call->ctx, run, points, expected);
}

static void recompute_neighbors(pentad_call *call, qtm_batch run, const pentad_array *const *inputs,
                                int64_t *expected)
{
    const int64_t *cells = pentad_qtm_rows_on_host(call, inputs[0], run, PENTAD_INT64);
    if (call->status == PENTAD_OK)
        call->status = pentad_qtm_run_neighbors(&pentad_qtm_kernels_reference, call->ctx, run,
                                                cells, expected);
}

static pentad_status check_run(pentad_context *ctx, qtm_batch run, recomputation recompute,
                               const pentad_array *const *inputs, const pentad_array *result,
                               pentad_verification *tally)
{
    const int64_t width = result->rank == 2 ? result->shape[1] : 1;
    pentad_call call;
    pentad_call_begin_in(&call, ctx, PENTAD_HOST);
    const int64_t *found = pentad_qtm_rows_on_host(&call, result, run, PENTAD_INT64);
    int64_t *expected = pentad_call_scratch(&call, run.count * width, sizeof *expected);
    recompute(&call, run, inputs, expected);
    const size_t bytes = (size_t)width * sizeof *found;
    for (int64_t i = 0; i < run.count && call.status == PENTAD_OK; i++)
        qtm_tally_row(tally, run.first + i,
                      memcmp(found + i * width, expected + i * width, bytes) == 0);
    return pentad_call_end(&call);
}

static pentad_status check_sample(pentad_context *ctx, qtm_batch all, recomputation recompute,
                                  const pentad_array *const *inputs, const pentad_array *result,
                                  pentad_verification *report)
{
    PENTAD_REQUIRE(ctx);
    PENTAD_TRY(pentad_check_report(report));
    pentad_verification tally = pentad_tally_begin(0);
    qtm_batch run;
    for (int64_t k = 0; pentad_qtm_sample_run(all, RUN_ROWS, MOST_RUNS, k, &run); k++)
        PENTAD_TRY(check_run(ctx, run, recompute, inputs, result, &tally));
    pentad_tally_end(&tally, report);
    return PENTAD_OK;
}

pentad_status pentad_qtm_index_verify(pentad_context *ctx, const pentad_array *latitudes,
                                      const pentad_array *longitudes, int level,
                                      const pentad_qtm_options *options, const pentad_array *cells,
                                      pentad_verification *report)
{
    qtm_batch all;
    PENTAD_TRY(pentad_qtm_check_index(latitudes, longitudes, level, options, cells, &all));
    const pentad_array *const inputs[] = {latitudes, longitudes};
    return check_sample(ctx, all, recompute_index, inputs, cells, report);
}

pentad_status pentad_qtm_neighbors_verify(pentad_context *ctx, const pentad_array *cells, int level,
                                          const pentad_qtm_options *options,
                                          const pentad_array *neighbors,
                                          pentad_verification *report)
{
    qtm_batch all;
    PENTAD_TRY(pentad_qtm_check_cells(cells, level, options, &all));
    PENTAD_TRY(
        pentad_qtm_check_answers(neighbors, "neighbors", PENTAD_INT64, (int64_t[]){3, 0}, cells));
    return check_sample(ctx, all, recompute_neighbors, &cells, neighbors, report);
}
