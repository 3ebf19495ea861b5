/* Covers two circles, takes what they share, and says which cells of some readings lie there. */
#include <inttypes.h>
#include <stdio.h>

#include <pentad/qtm.h>

enum { LEVEL = 9, READINGS = 5 };

/* Latitude, longitude and temperature. The first three were taken in Lille. */
static const double readings[READINGS][3] = {{50.63, 3.06, 11.5},
                                             {50.62, 3.07, 12.0},
                                             {50.64, 3.06, 13.1},
                                             {50.95, 1.85, 10.4},
                                             {43.30, 5.37, 19.8}};

/* The cells whose centres are within 2.5 degrees, or 278 km, of both London and Paris. */
static pentad_status find_region(pentad_context *ctx, pentad_qtm_set **region)
{
    const pentad_qtm_circle circles[2] = {{51.51, -0.13, 2.5}, {48.86, 2.35, 2.5}};
    pentad_qtm_set *covers[2] = {NULL, NULL};
    pentad_status status = PENTAD_OK;
    for (int k = 0; k < 2 && status == PENTAD_OK; k++)
        status = pentad_qtm_cover_circle(ctx, &circles[k], LEVEL, PENTAD_QTM_MODE_CENTER, NULL,
                                         &covers[k]);
    if (status == PENTAD_OK) status = pentad_qtm_set_intersection(covers[0], covers[1], region);
    pentad_qtm_set_destroy(covers[0]);
    pentad_qtm_set_destroy(covers[1]);
    return status;
}

static pentad_status bin_readings(pentad_context *ctx, pentad_qtm_bins **bins,
                                  pentad_verification *verdict)
{
    const pentad_array table = pentad_matrix(readings, PENTAD_FLOAT64, READINGS, 3);
    const pentad_array latitudes = pentad_array_select(&table, 1, 0);
    const pentad_array longitudes = pentad_array_select(&table, 1, 1);
    const pentad_array values = pentad_array_select(&table, 1, 2);
    pentad_status status = pentad_qtm_bins_create(ctx, LEVEL, NULL, bins);
    if (status == PENTAD_OK) status = pentad_qtm_bins_add(*bins, &latitudes, &longitudes, &values);
    if (status != PENTAD_OK) return status;
    return pentad_qtm_bins_verify(*bins, &latitudes, &longitudes, &values, verdict);
}

static pentad_status print_means(pentad_qtm_bins *bins, const pentad_qtm_set *region)
{
    int64_t count = 0, ids[READINGS] = {0};
    double means[READINGS] = {0};
    uint8_t is_in_region[READINGS] = {0};
    pentad_status status = pentad_qtm_bins_occupied(bins, &count);
    const pentad_array cells = pentad_vector(ids, PENTAD_INT64, count);
    const pentad_array result = pentad_vector(means, PENTAD_FLOAT64, count);
    const pentad_array contained = pentad_vector(is_in_region, PENTAD_UINT8, count);
    if (status == PENTAD_OK) status = pentad_qtm_bins_cells(bins, &cells);
    if (status == PENTAD_OK)
        status = pentad_qtm_bins_read(bins, &cells, PENTAD_QTM_STATISTIC_MEAN, &result);
    if (status == PENTAD_OK)
        status = pentad_qtm_set_contains(region, &cells, LEVEL, NULL, &contained);
    if (status != PENTAD_OK) return status;

    printf("the region has %" PRId64 " cells of level %d\n", pentad_qtm_set_count(region, LEVEL),
           LEVEL);
    for (int64_t k = 0; k < count; k++) {
        char id[PENTAD_QTM_TEXT_SIZE];
        pentad_qtm_cell_to_text(ids[k], PENTAD_QTM_IDS_NATIVE, id);
        printf("%s  mean %4.1f  %s\n", id, means[k], is_in_region[k] ? "inside" : "outside");
    }
    return PENTAD_OK;
}

int main(void)
{
    pentad_verification verdict;
    pentad_verification_init(&verdict, sizeof verdict);
    pentad_context *ctx = NULL;
    pentad_qtm_set *region = NULL;
    pentad_qtm_bins *bins = NULL;
    pentad_status status = pentad_context_create(NULL, &ctx);
    if (status == PENTAD_OK) status = find_region(ctx, &region);
    if (status == PENTAD_OK) status = bin_readings(ctx, &bins, &verdict);
    if (status == PENTAD_OK) status = print_means(bins, region);
    const bool failed = status != PENTAD_OK || !verdict.passed;
    if (failed)
        fprintf(stderr, "%s\n", status != PENTAD_OK ? pentad_last_error() : "verification failed");
    pentad_qtm_bins_destroy(bins);
    pentad_qtm_set_destroy(region);
    pentad_context_destroy(ctx);
    return failed;
}
