/* The benchmarks of bins: from empty ones to a result for every cell. */
#include "qtm/bench_points.h"
#include "qtm/commands.h"
#include "random.h"

enum { LEVEL = QTM_CLUSTER_LEVEL, CELLS = 8 << 2 * LEVEL };

typedef struct binning {
    pentad_qtm_bins *bins;
    qtm_sample points;
    const pentad_array *values; /* Or NULL. */
    pentad_array counts, sums;
} binning;

static pentad_status call_bin(void *user)
{
    const binning *b = user;
    pentad_status status = pentad_qtm_bins_clear(b->bins);
    if (status == PENTAD_OK)
        status =
            pentad_qtm_bins_add(b->bins, &b->points.latitudes, &b->points.longitudes, b->values);
    if (status == PENTAD_OK)
        status = pentad_qtm_bins_read(b->bins, NULL, PENTAD_QTM_STATISTIC_COUNT, &b->counts);
    if (status == PENTAD_OK && b->values)
        status = pentad_qtm_bins_read(b->bins, NULL, PENTAD_QTM_STATISTIC_SUM, &b->sums);
    return status;
}

static void destroy_bins(void *bins)
{
    pentad_qtm_bins_destroy(bins);
}

static bool make_values(bench_run *run, int64_t count, pentad_array *values)
{
    pentad_array host;
    if (!cli_array(PENTAD_FLOAT64, 1, &count, &host)) return false;
    random_fill_normal(&host, 1);
    if (run->backend == PENTAD_BACKEND_CUDA) return bench_upload(run, &host, values);
    *values = host;
    return true;
}

/* The library checks its bins, and this that the counts read from them hold every point. */
static bool verify(bench_run *run, const binning *b)
{
    pentad_array counts;
    if (!cli_check(pentad_qtm_bins_verify(b->bins, &b->points.latitudes, &b->points.longitudes,
                                          b->values, &run->verification),
                   NULL) ||
        !cli_array(PENTAD_INT64, 1, b->counts.shape, &counts) ||
        !cli_check(pentad_array_copy(run->ctx, &b->counts, &counts), NULL))
        return false;
    int64_t lost = b->points.latitudes.shape[0];
    for (int cell = 0; cell < CELLS; cell++) lost -= ((const int64_t *)counts.data)[cell];
    run->verification.error += (double)(lost < 0 ? -lost : lost);
    run->verification.passed &= lost == 0;
    return true;
}

bool qtm_bench_bin(bench_run *run)
{
    const int exponent = qtm_bench_exponent(run->backend);
    const int64_t count = (int64_t)1 << exponent, cells = CELLS;
    const bool is_clustered = run->variant == QTM_BIN_CLUSTERED;
    run->size = is_clustered ? cli_format("2^%d points in %d cells", exponent, QTM_CLUSTERS)
                             : cli_format("2^%d points, level %d", exponent, LEVEL);
    run->work = (double)count;

    pentad_array values;
    binning b = {.values = run->variant == QTM_BIN_VALUES ? &values : NULL};
    if (b.values &&
        !(make_values(run, count, &values) && bench_array(run, PENTAD_FLOAT64, 1, &cells, &b.sums)))
        return false;
    return qtm_bench_sample(run, count, is_clustered ? QTM_IN_CLUSTERS : QTM_OVER_SPHERE,
                            &b.points) &&
           bench_array(run, PENTAD_INT64, 1, &cells, &b.counts) &&
           cli_check(pentad_qtm_bins_create(run->ctx, LEVEL, NULL, &b.bins), NULL) &&
           cli_defer(destroy_bins, b.bins) && bench_time(run, call_bin, &b) && verify(run, &b);
}
