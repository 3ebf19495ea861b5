/* The benchmarks of ids and neighbours, and the check for the doctor, on random points. */
#include "qtm/bench_points.h"
#include "qtm/commands.h"

enum { NEIGHBORS_LEVEL = 20 };

typedef struct workload {
    pentad_context *ctx;
    qtm_sample points;
    pentad_array cells, neighbors;
} workload;

static pentad_status keep_cells(const void *user, int64_t first, const qtm_sample *chunk)
{
    const workload *w = user;
    const pentad_array cells = pentad_array_slice(&w->cells, 0, first, chunk->latitudes.shape[0]);
    return pentad_qtm_index(w->ctx, &chunk->latitudes, &chunk->longitudes, NEIGHBORS_LEVEL, NULL,
                            &cells);
}

static pentad_status call_index(void *user)
{
    const workload *w = user;
    return pentad_qtm_index(w->ctx, &w->points.latitudes, &w->points.longitudes,
                            PENTAD_QTM_MAX_LEVEL, NULL, &w->cells);
}

static pentad_status call_neighbors(void *user)
{
    const workload *w = user;
    return pentad_qtm_neighbors(w->ctx, &w->cells, PENTAD_QTM_ANY_LEVEL, NULL, &w->neighbors);
}

static bool verify_index(const workload *w, pentad_verification *verification)
{
    return cli_check(pentad_qtm_index_verify(w->ctx, &w->points.latitudes, &w->points.longitudes,
                                             PENTAD_QTM_MAX_LEVEL, NULL, &w->cells, verification),
                     NULL);
}

static bool verify_neighbors(const workload *w, pentad_verification *verification)
{
    return cli_check(pentad_qtm_neighbors_verify(w->ctx, &w->cells, PENTAD_QTM_ANY_LEVEL, NULL,
                                                 &w->neighbors, verification),
                     NULL);
}

bool qtm_bench_index(bench_run *run)
{
    const int exponent = qtm_bench_exponent(run->backend);
    const int64_t count = (int64_t)1 << exponent;
    run->size = cli_format("2^%d points, level %d", exponent, PENTAD_QTM_MAX_LEVEL);
    run->work = (double)count;
    workload w = {.ctx = run->ctx};
    return qtm_bench_sample(run, count, QTM_OVER_MAP, &w.points) &&
           bench_array(run, PENTAD_INT64, 1, &count, &w.cells) && bench_time(run, call_index, &w) &&
           verify_index(&w, &run->verification);
}

bool qtm_bench_neighbors(bench_run *run)
{
    const int exponent = qtm_bench_exponent(run->backend);
    const int64_t count = (int64_t)1 << exponent;
    run->size = cli_format("2^%d cells, level %d", exponent, NEIGHBORS_LEVEL);
    run->work = (double)count;
    workload w = {.ctx = run->ctx};
    return bench_array(run, PENTAD_INT64, 1, &count, &w.cells) &&
           bench_array(run, PENTAD_INT64, 2, (int64_t[]){count, 3}, &w.neighbors) &&
           qtm_feed_sample(count, QTM_OVER_MAP, keep_cells, &w) &&
           bench_time(run, call_neighbors, &w) && verify_neighbors(&w, &run->verification);
}

bool qtm_check(pentad_context *ctx, pentad_verification *verification)
{
    const int64_t count = 10007;
    workload w = {.ctx = ctx};
    if (!qtm_random_sample(count, 1, QTM_OVER_MAP, &w.points) ||
        !cli_array(PENTAD_INT64, 1, &count, &w.cells) ||
        !cli_array(PENTAD_INT64, 2, (int64_t[]){count, 3}, &w.neighbors) ||
        !cli_check(call_index(&w), NULL) || !verify_index(&w, verification))
        return false;
    if (!verification->passed) return true;
    return cli_check(call_neighbors(&w), NULL) && verify_neighbors(&w, verification);
}
