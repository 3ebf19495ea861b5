#include "qtm/bench_points.h"

#include <math.h>
#include <pentad/qtm.h>

#include "random.h"

enum { CHUNK_ROWS = 1 << 22 };

int qtm_bench_exponent(pentad_backend backend)
{
    if (backend == PENTAD_BACKEND_CUDA) return 28;
    return backend == PENTAD_BACKEND_CPU ? 24 : 20;
}

static void spread_by_area(int64_t count, double *latitudes)
{
#pragma omp parallel for if (count > 100000)
    for (int64_t i = 0; i < count; i++) latitudes[i] = asin(latitudes[i] / 90) / M_PI_2 * 90;
}

/* A point's longitude picks its cell, and what is left of its place moves it off the centre. */
static void gather_in_clusters(int64_t count, double *latitudes, double *longitudes)
{
    const double reach = 0.03; /* Degrees, of a cell's 0.35. */
    double centres[QTM_CLUSTERS][2] = {
        {40.7, -74}, {51.5, 0}, {35.7, 139.7}, {-23.6, -46.6}, {6.5, 3.4}};
    for (int k = 0; k < QTM_CLUSTERS; k++)
        pentad_qtm_cell_center(pentad_qtm_cell_at(centres[k][0], centres[k][1], QTM_CLUSTER_LEVEL,
                                                  PENTAD_QTM_GEOMETRY_EQUAL_AREA),
                               PENTAD_QTM_GEOMETRY_EQUAL_AREA, centres[k]);
#pragma omp parallel for if (count > 100000)
    for (int64_t i = 0; i < count; i++) {
        const double choice = (longitudes[i] + 180) / 360 * QTM_CLUSTERS;
        const double *centre = centres[(int)choice % QTM_CLUSTERS];
        latitudes[i] = centre[0] + reach * latitudes[i] / 90;
        longitudes[i] = centre[1] + reach * (2 * (choice - floor(choice)) - 1);
    }
}

bool qtm_random_sample(int64_t count, uint64_t seed, qtm_scatter scatter, qtm_sample *out)
{
    if (!cli_array(PENTAD_FLOAT64, 1, &count, &out->latitudes) ||
        !cli_array(PENTAD_FLOAT64, 1, &count, &out->longitudes))
        return false;
    random_fill_uniform(&out->latitudes, 2 * seed, -90, 90);
    random_fill_uniform(&out->longitudes, 2 * seed + 1, -180, 180);
    if (scatter == QTM_OVER_SPHERE) spread_by_area(count, out->latitudes.data);
    if (scatter == QTM_IN_CLUSTERS)
        gather_in_clusters(count, out->latitudes.data, out->longitudes.data);
    return true;
}

bool qtm_feed_sample(int64_t count, qtm_scatter scatter, qtm_sample_sink *sink, const void *user)
{
    for (int64_t first = 0; first < count; first += CHUNK_ROWS) {
        const cli_arena_mark mark = cli_mark();
        const int64_t rows = count - first < CHUNK_ROWS ? count - first : CHUNK_ROWS;
        qtm_sample chunk;
        if (!qtm_random_sample(rows, (uint64_t)first, scatter, &chunk) ||
            !cli_check(sink(user, first, &chunk), NULL))
            return false;
        cli_release_to(mark);
    }
    return true;
}

typedef struct store {
    pentad_context *ctx;
    const qtm_sample *all;
} store;

static pentad_status keep_points(const void *user, int64_t first, const qtm_sample *chunk)
{
    const store *s = user;
    const int64_t rows = chunk->latitudes.shape[0];
    const pentad_array lat = pentad_array_slice(&s->all->latitudes, 0, first, rows);
    const pentad_array lon = pentad_array_slice(&s->all->longitudes, 0, first, rows);
    const pentad_status status = pentad_array_copy(s->ctx, &chunk->latitudes, &lat);
    return status == PENTAD_OK ? pentad_array_copy(s->ctx, &chunk->longitudes, &lon) : status;
}

bool qtm_bench_sample(bench_run *run, int64_t count, qtm_scatter scatter, qtm_sample *out)
{
    return bench_array(run, PENTAD_FLOAT64, 1, &count, &out->latitudes) &&
           bench_array(run, PENTAD_FLOAT64, 1, &count, &out->longitudes) &&
           qtm_feed_sample(count, scatter, keep_points, &(store){run->ctx, out});
}
