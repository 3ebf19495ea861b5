/* The grid's benchmarks and its check for the doctor, on random points. */
#include "qtm/commands.h"
#include "random.h"

enum { NEIGHBORS_LEVEL = 20, CHUNK_ROWS = 1 << 22 };

typedef struct workload {
    pentad_context *ctx;
    pentad_array latitudes, longitudes, cells, neighbors;
} workload;

/* A power of two. The CPU's is far beyond its caches. */
static int size_exponent(pentad_backend backend)
{
    if (backend == PENTAD_BACKEND_CUDA) return 28;
    return backend == PENTAD_BACKEND_CPU ? 24 : 20;
}

static bool random_points(int64_t count, uint64_t seed, pentad_array *latitudes,
                          pentad_array *longitudes)
{
    if (!cli_array(PENTAD_FLOAT64, 1, &count, latitudes) ||
        !cli_array(PENTAD_FLOAT64, 1, &count, longitudes))
        return false;
    random_fill_uniform(latitudes, 2 * seed, -90, 90);
    random_fill_uniform(longitudes, 2 * seed + 1, -180, 180);
    return true;
}

typedef pentad_status (*point_sink)(const workload *w, int64_t first, const pentad_array *latitudes,
                                    const pentad_array *longitudes);

/* Makes a point for each of the workload's cells, in chunks that spare the host's memory. */
static bool feed_random_points(const workload *w, point_sink sink)
{
    const int64_t count = w->cells.shape[0];
    const int64_t rows = count < CHUNK_ROWS ? count : CHUNK_ROWS;
    pentad_array latitudes;
    pentad_array longitudes;
    for (int64_t first = 0; first < count; first += rows) {
        const cli_arena_mark mark = cli_mark();
        if (!random_points(rows, (uint64_t)first, &latitudes, &longitudes) ||
            !cli_check(sink(w, first, &latitudes, &longitudes), NULL))
            return false;
        cli_release_to(mark);
    }
    return true;
}

static pentad_status keep_points(const workload *w, int64_t first, const pentad_array *latitudes,
                                 const pentad_array *longitudes)
{
    const pentad_array lat = pentad_array_slice(&w->latitudes, 0, first, latitudes->shape[0]);
    const pentad_array lon = pentad_array_slice(&w->longitudes, 0, first, latitudes->shape[0]);
    const pentad_status status = pentad_array_copy(w->ctx, latitudes, &lat);
    return status == PENTAD_OK ? pentad_array_copy(w->ctx, longitudes, &lon) : status;
}

static pentad_status keep_cells(const workload *w, int64_t first, const pentad_array *latitudes,
                                const pentad_array *longitudes)
{
    const pentad_array cells = pentad_array_slice(&w->cells, 0, first, latitudes->shape[0]);
    return pentad_qtm_index(w->ctx, latitudes, longitudes, NEIGHBORS_LEVEL, NULL, &cells);
}

static pentad_status call_index(void *user)
{
    const workload *w = user;
    return pentad_qtm_index(w->ctx, &w->latitudes, &w->longitudes, PENTAD_QTM_MAX_LEVEL, NULL,
                            &w->cells);
}

static pentad_status call_neighbors(void *user)
{
    const workload *w = user;
    return pentad_qtm_neighbors(w->ctx, &w->cells, PENTAD_QTM_ANY_LEVEL, NULL, &w->neighbors);
}

static bool verify_index(const workload *w, pentad_verification *verification)
{
    return cli_check(pentad_qtm_index_verify(w->ctx, &w->latitudes, &w->longitudes,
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
    const int exponent = size_exponent(run->backend);
    const int64_t count = (int64_t)1 << exponent;
    run->size = cli_format("2^%d points, level %d", exponent, PENTAD_QTM_MAX_LEVEL);
    run->work = (double)count;
    workload w = {.ctx = run->ctx};
    return bench_array(run, PENTAD_FLOAT64, 1, &count, &w.latitudes) &&
           bench_array(run, PENTAD_FLOAT64, 1, &count, &w.longitudes) &&
           bench_array(run, PENTAD_INT64, 1, &count, &w.cells) &&
           feed_random_points(&w, keep_points) && bench_time(run, call_index, &w) &&
           verify_index(&w, &run->verification);
}

bool qtm_bench_neighbors(bench_run *run)
{
    const int exponent = size_exponent(run->backend);
    const int64_t count = (int64_t)1 << exponent;
    run->size = cli_format("2^%d cells, level %d", exponent, NEIGHBORS_LEVEL);
    run->work = (double)count;
    workload w = {.ctx = run->ctx};
    return bench_array(run, PENTAD_INT64, 1, &count, &w.cells) &&
           bench_array(run, PENTAD_INT64, 2, (int64_t[]){count, 3}, &w.neighbors) &&
           feed_random_points(&w, keep_cells) && bench_time(run, call_neighbors, &w) &&
           verify_neighbors(&w, &run->verification);
}

bool qtm_check(pentad_context *ctx, pentad_verification *verification)
{
    const int64_t count = 10007;
    workload w = {.ctx = ctx};
    if (!random_points(count, 1, &w.latitudes, &w.longitudes) ||
        !cli_array(PENTAD_INT64, 1, &count, &w.cells) ||
        !cli_array(PENTAD_INT64, 2, (int64_t[]){count, 3}, &w.neighbors) ||
        !cli_check(call_index(&w), NULL) || !verify_index(&w, verification))
        return false;
    if (!verification->passed) return true;
    return cli_check(call_neighbors(&w), NULL) && verify_neighbors(&w, verification);
}
