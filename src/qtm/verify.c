/* Verification: the reference repeats runs of rows, wherever the arrays are, and must agree. */
#include <string.h>

#include "core/call.h"
#include "core/verify.h"
#include "qtm/arguments.h"

enum { RUN_ROWS = 4096, MOST_RUNS = 256 };

/* Has the reference compute the rows of `run` from `inputs`. */
typedef void (*recomputation)(pentad_call *call, qtm_batch run, const pentad_array *const *inputs,
                              int64_t *expected);

static const void *rows_on_host(pentad_call *call, const pentad_array *array, qtm_batch run,
                                pentad_type type)
{
    const pentad_array rows = pentad_array_slice(array, 0, run.first, run.count);
    return pentad_call_input(call, &rows, type);
}

static void recompute_index(pentad_call *call, qtm_batch run, const pentad_array *const *inputs,
                            int64_t *expected)
{
    qtm_points points = {0};
    points.latitudes = rows_on_host(call, inputs[0], run, PENTAD_FLOAT64);
    points.longitudes = rows_on_host(call, inputs[1], run, PENTAD_FLOAT64);
    if (call->status == PENTAD_OK)
        call->status =
            pentad_qtm_run_index(&pentad_qtm_kernels_reference, call->ctx, run, points, expected);
}

static void recompute_neighbors(pentad_call *call, qtm_batch run, const pentad_array *const *inputs,
                                int64_t *expected)
{
    const int64_t *cells = rows_on_host(call, inputs[0], run, PENTAD_INT64);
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
    const int64_t *found = rows_on_host(&call, result, run, PENTAD_INT64);
    int64_t *expected = pentad_call_scratch(&call, run.count * width, sizeof *expected);
    recompute(&call, run, inputs, expected);
    for (int64_t i = 0; i < run.count && call.status == PENTAD_OK; i++) {
        tally->checked++;
        if (memcmp(found + i * width, expected + i * width, (size_t)width * sizeof *found) == 0)
            continue;
        if (tally->error == 0) tally->worst = run.first + i;
        tally->error++;
    }
    return pentad_call_end(&call);
}

static pentad_status check_sample(pentad_context *ctx, qtm_batch all, recomputation recompute,
                                  const pentad_array *const *inputs, const pentad_array *result,
                                  pentad_verification *report)
{
    PENTAD_REQUIRE(ctx);
    PENTAD_TRY(pentad_check_report(report));
    pentad_verification tally = pentad_tally_begin(0);
    const int64_t runs = pentad_ceil_div(all.count, RUN_ROWS);
    const int64_t samples = pentad_min(runs, MOST_RUNS);
    for (int64_t k = 0; k < samples; k++) {
        qtm_batch run = all;
        run.first = pentad_sample_position(runs, samples, k) * RUN_ROWS;
        run.count = pentad_min(RUN_ROWS, all.count - run.first);
        PENTAD_TRY(check_run(ctx, run, recompute, inputs, result, &tally));
    }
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
