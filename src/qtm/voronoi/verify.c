/* Checks nearest sites by trying every site, and their distances by the C library's arctangent. */
#include "qtm/verify.h"

#include "core/parallel.h"
#include "qtm/voronoi/sites.h"

enum { RUN_ROWS = 16, MOST_RUNS = 256 };

typedef struct inquiry {
    qtm_batch cells;
    qtm_sites sites;
    qtm_batch run; /* Counted from the first result. */
    const int64_t *nearest;
    const double *distances;
    double precision; /* Of the distances. */
    bool is_right[RUN_ROWS];
} inquiry;

static void check_range(void *user, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    inquiry *q = user;
    for (int64_t k = begin; k < end; k++) {
        const vec3 center = pentad_qtm_center_on_globe(q->cells.first + q->run.first + k,
                                                       q->cells.level, q->cells.geometry);
        const qtm_site *site = pentad_qtm_nearest_of_all(q->sites, center);
        const vec3 normal = vec3_cross(center, direction_of_site(site));
        const double radians =
            atan2(sqrt(vec3_dot(normal, normal)), vec3_dot(center, direction_of_site(site)));
        const double degrees = 90 * radians / QTM_RIGHT_ANGLE,
                     bound = 90 * QTM_TIE + q->precision * degrees;
        q->is_right[k] = q->nearest[k] == site->number &&
                         (!q->distances || fabs(q->distances[k] - degrees) <= bound);
    }
}

static pentad_status check_run(pentad_context *ctx, inquiry *q, const pentad_array *nearest,
                               const pentad_array *distances, pentad_verification *tally)
{
    pentad_call call;
    pentad_call_begin_in(&call, ctx, PENTAD_HOST);
    q->nearest = pentad_qtm_rows_on_host(&call, nearest, q->run, PENTAD_INT64);
    q->distances = pentad_qtm_rows_on_host(&call, distances, q->run, PENTAD_FLOAT64);
    if (call.status != PENTAD_OK) return pentad_call_end(&call);
    pentad_parallel_for(ctx, q->run.count, pentad_ceil_div(1 << 14, q->sites.count), check_range,
                        q);
    for (int64_t k = 0; k < q->run.count; k++)
        qtm_tally_row(tally, q->run.first + k, q->is_right[k]);
    call.status =
        pentad_report_progress(ctx, (double)(q->run.first + q->run.count) / (double)q->cells.count);
    return pentad_call_end(&call);
}

pentad_status pentad_qtm_voronoi_verify(pentad_context *ctx, const pentad_array *latitudes,
                                        const pentad_array *longitudes, int level, int64_t first,
                                        const pentad_qtm_options *options,
                                        const pentad_array *nearest, const pentad_array *distances,
                                        pentad_verification *report)
{
    PENTAD_REQUIRE(ctx);
    inquiry q = {0};
    PENTAD_TRY(pentad_qtm_check_voronoi(latitudes, longitudes, level, first, options, nearest,
                                        distances, &q.cells));
    PENTAD_TRY(pentad_check_report(report));
    q.precision = distances && distances->type == PENTAD_FLOAT32 ? 0x1p-24 : 0x1p-53;

    pentad_call call;
    pentad_call_begin_in(&call, ctx, PENTAD_HOST);
    q.sites = pentad_qtm_read_sites(&call, q.cells, latitudes, longitudes);
    pentad_verification tally = pentad_tally_begin(0);
    const qtm_batch results = {.count = q.cells.count};
    for (int64_t k = 0;
         call.status == PENTAD_OK && pentad_qtm_sample_run(results, RUN_ROWS, MOST_RUNS, k, &q.run);
         k++)
        call.status = check_run(ctx, &q, nearest, distances, &tally);
    if (call.status == PENTAD_OK) pentad_tally_end(&tally, report);
    return pentad_call_end(&call);
}
