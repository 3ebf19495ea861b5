/* The contract of the grid's calls: layouts, faults, arguments, progress and verification. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "mesh.h"

enum { LEVEL = 14 };

/* Random points as the columns of an (n, 2) array, with room for their results; all on the host. */
typedef struct job {
    pentad_array pairs, lat, lon, cells, neighbors;
} job;

static job random_job(int64_t count)
{
    double *pairs = test_memory(2 * count, sizeof *pairs);
    /* Exact in float32. */
    for (int64_t i = 0; i < 2 * count; i++) pairs[i] = (float)random_uniform(-90, 90);
    job j = {.pairs = pentad_matrix(pairs, PENTAD_FLOAT64, count, 2)};
    j.lat = pentad_array_select(&j.pairs, 1, 0);
    j.lon = pentad_array_select(&j.pairs, 1, 1);
    j.cells = pentad_vector(test_memory(count, sizeof(int64_t)), PENTAD_INT64, count);
    j.neighbors = pentad_matrix(test_memory(3 * count, sizeof(int64_t)), PENTAD_INT64, count, 3);
    return j;
}

static job job_on_backend(pentad_context *ctx, const job *host)
{
    job j = {.pairs = copy_to_backend(ctx, &host->pairs),
             .cells = copy_to_backend(ctx, &host->cells),
             .neighbors = copy_to_backend(ctx, &host->neighbors)};
    j.lat = pentad_array_select(&j.pairs, 1, 0);
    j.lon = pentad_array_select(&j.pairs, 1, 1);
    return j;
}

/* A fault in device data comes with the wait. */
static pentad_status finish(pentad_context *ctx, pentad_status status)
{
    return status == PENTAD_OK ? pentad_wait(ctx) : status;
}

static pentad_status run_index(pentad_context *ctx, const job *j, const pentad_qtm_options *options)
{
    return finish(ctx, pentad_qtm_index(ctx, &j->lat, &j->lon, LEVEL, options, &j->cells));
}

static pentad_status run_neighbors(pentad_context *ctx, const job *j, int level,
                                   const pentad_qtm_options *options)
{
    return finish(ctx, pentad_qtm_neighbors(ctx, &j->cells, level, options, &j->neighbors));
}

static pentad_verification verify_index(pentad_context *ctx, const job *j)
{
    pentad_verification report;
    pentad_verification_init(&report, sizeof report);
    assert_ok(pentad_qtm_index_verify(ctx, &j->lat, &j->lon, LEVEL, NULL, &j->cells, &report));
    return report;
}

static pentad_verification verify_neighbors(pentad_context *ctx, const job *j)
{
    pentad_verification report;
    pentad_verification_init(&report, sizeof report);
    assert_ok(pentad_qtm_neighbors_verify(ctx, &j->cells, LEVEL, NULL, &j->neighbors, &report));
    return report;
}

static void assert_job_is_right(pentad_context *ctx, const job *j)
{
    assert_ok(run_index(ctx, j, NULL));
    assert_true(verify_index(ctx, j).passed);
    assert_ok(run_neighbors(ctx, j, LEVEL, NULL));
    assert_true(verify_neighbors(ctx, j).passed);
}

/* Enough to be staged in several pieces, and to be sampled by verification. */
static int64_t large_count(void)
{
    return small_cases_only() ? 5000 : ((int64_t)3 << 20) + 5;
}

/* ---- Layouts ---- */

static void pairs_of_any_count_are_read_in_place(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    for (size_t k = 0; k < LENGTH(ragged_counts); k++) {
        if (small_cases_only() && ragged_counts[k] > 2000) continue;
        const job host = random_job(ragged_counts[k]);
        const job j = job_on_backend(ctx, &host);
        assert_job_is_right(ctx, &j);
    }
}

static pentad_array reversed(pentad_array array)
{
    const pentad_array last = pentad_array_slice(&array, 0, array.shape[0] - 1, 1);
    array.data = last.data;
    array.strides[0] = -array.strides[0];
    return array;
}

static void any_strides_and_memory_serve(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const job host = random_job(777);
    const job layouts[] = {host, job_on_backend(ctx, &host)};
    for (size_t k = 0; k < LENGTH(layouts); k++) {
        job j = layouts[k];
        j.lat = layouts[k].lon; /* Longitude first is no pair. */
        j.lon = layouts[k].lat;
        j.cells = reversed(j.cells);
        j.neighbors.strides[0] = 1;
        j.neighbors.strides[1] = 777;
        assert_job_is_right(ctx, &j);

        j.lat.strides[0] = 0;
        j.lon = reversed(layouts[1 - k].lon);
        assert_job_is_right(ctx, &j);
    }
}

static void narrower_types_give_the_same_cells(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const pentad_qtm_options options = options_for(PENTAD_QTM_IDS_ROW_MAJOR);

    enum { COUNT = 100 };

    const job wide = random_job(COUNT);
    assert_ok(run_index(ctx, &wide, &options));
    assert_ok(run_neighbors(ctx, &wide, LEVEL, &options));

    job narrow = random_job(COUNT);
    narrow.pairs = test_array(ctx, PENTAD_HOST, PENTAD_FLOAT32, 2, wide.pairs.shape);
    assert_ok(pentad_array_copy(ctx, &wide.pairs, &narrow.pairs));
    narrow = job_on_backend(ctx, &narrow);
    assert_ok(run_index(ctx, &narrow, &options));
    assert_memory_equal(copy_to_host(ctx, &narrow.cells).data, wide.cells.data,
                        COUNT * sizeof(int64_t));

    narrow.cells = test_array(ctx, narrow.pairs.memory, PENTAD_INT32, 1, wide.cells.shape);
    assert_ok(pentad_array_copy(ctx, &wide.cells, &narrow.cells));
    assert_ok(run_neighbors(ctx, &narrow, LEVEL, &options));
    assert_memory_equal(copy_to_host(ctx, &narrow.neighbors).data, wide.neighbors.data,
                        COUNT * sizeof(int64_t[3]));
}

static void threads_and_pieces_do_not_change_a_bit(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const int64_t count = large_count();
    const job j = random_job(count);
    assert_job_is_right(ctx, &j);

    job other = random_job(count);
    other.lat = j.lat;
    other.lon = j.lon;
    assert_job_is_right(extra_context(PENTAD_BACKEND_CPU, 3), &other);
    assert_memory_equal(other.cells.data, j.cells.data, (size_t)count * sizeof(int64_t));
    assert_memory_equal(other.neighbors.data, j.neighbors.data, (size_t)count * sizeof(int64_t[3]));
}

/* ---- Faults in the data ---- */

static void the_first_point_out_of_range_is_named(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const double bad[][2] = {{0x1.6800000000001p6, 0}, {-91, 0},      {INFINITY, 0},  {1e300, NAN},
                             {0, 0x1.6800000000001p8}, {0, -180.001}, {90, -INFINITY}};
    const job host = random_job(1001);
    double (*pairs)[2] = host.pairs.data;
    pairs[3][0] = NAN;
    pairs[1000][0] = 100;
    pentad_qtm_options lenient = options_for(PENTAD_QTM_IDS_NATIVE);
    lenient.skip_invalid = true;
    for (size_t k = 0; k < LENGTH(bad); k++) {
        pairs[613][0] = bad[k][0];
        pairs[613][1] = bad[k][1];
        const job j = job_on_backend(ctx, &host);
        assert_fails(run_index(ctx, &j, NULL), PENTAD_ERROR_DATA,
                     k < 4 ? "latitudes[613] is outside" : "longitudes[613] is outside");

        assert_ok(run_index(ctx, &j, &lenient));
        const int64_t *cells = copy_to_host(ctx, &j.cells).data;
        for (int i = 0; i < 1001; i++)
            assert_int_equal(cells[i] == 0, i == 3 || i == 613 || i == 1000);
    }
}

static void the_first_bad_id_is_named(void **state)
{
    pentad_context *ctx = context_or_skip(state);

    static const struct {
        pentad_qtm_ids ids;
        int level;
        int64_t id;
        const char *says;
    } bad[] = {
        {PENTAD_QTM_IDS_NATIVE, PENTAD_QTM_ANY_LEVEL, 2, "cells[69] is not a native id"},
        {PENTAD_QTM_IDS_NATIVE, PENTAD_QTM_ANY_LEVEL, -1, "cells[69] is not a native id"},
        {PENTAD_QTM_IDS_NATIVE, PENTAD_QTM_ANY_LEVEL, INT64_MIN, "cells[69] is not a native id"},
        {PENTAD_QTM_IDS_NATIVE, PENTAD_QTM_ANY_LEVEL, 0x1000000000000000, "is not a native id"},
        {PENTAD_QTM_IDS_NATIVE, PENTAD_QTM_ANY_LEVEL, 0x4000000000000001, "is not a native id"},
        {PENTAD_QTM_IDS_NATIVE, LEVEL, 1, "cells[69] is not a native id of level 14"},
        {PENTAD_QTM_IDS_ROW_MAJOR, LEVEL, -2, "cells[69] is not a row-major id of level 14"},
        {PENTAD_QTM_IDS_ROW_MAJOR, LEVEL, (int64_t)8 << 2 * LEVEL, "is not a row-major id"}};

    for (size_t k = 0; k < LENGTH(bad); k++) {
        pentad_qtm_options options = options_for(bad[k].ids);
        const job host = random_job(71);
        assert_ok(run_index(ctx, &host, &options));
        int64_t *cells = host.cells.data;
        cells[69] = cells[70] = bad[k].id;
        const job j = job_on_backend(ctx, &host);
        assert_fails(run_neighbors(ctx, &j, bad[k].level, &options), PENTAD_ERROR_DATA,
                     bad[k].says);
        if (bad[k].level == PENTAD_QTM_ANY_LEVEL)
            assert_int_equal(pentad_qtm_cell_level(bad[k].id), -1);

        options.skip_invalid = true;
        assert_ok(run_neighbors(ctx, &j, bad[k].level, &options));
        const int64_t *found = copy_to_host(ctx, &j.neighbors).data;
        for (int i = 0; i < 3 * 71; i++)
            assert_int_equal(found[i] == pentad_qtm_no_cell(bad[k].ids), i >= 3 * 69);
    }
}

static void a_fault_late_in_a_long_job_keeps_its_position(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const int64_t row = large_count() - 2;
    job j = random_job(large_count());
    ((double *)j.pairs.data)[2 * row] = 95;
    j.cells = reversed(j.cells);
    char says[64];
    snprintf(says, sizeof says, "latitudes[%lld]", (long long)row);
    assert_fails(run_index(ctx, &j, NULL), PENTAD_ERROR_DATA, says);
}

/* ---- Arguments ---- */

static void wrong_arguments_are_refused_by_name(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const pentad_status refused = PENTAD_ERROR_ARGUMENT;
    const job j = random_job(4);
    const job longer = random_job(5);
    assert_fails(pentad_qtm_index(NULL, &j.lat, &j.lon, 1, NULL, &j.cells), refused, "ctx");
    assert_fails(pentad_qtm_index(ctx, NULL, &j.lon, 1, NULL, &j.cells), refused, "latitudes");
    assert_fails(pentad_qtm_index(ctx, &j.pairs, &j.lon, 1, NULL, &j.cells), refused, "latitudes");
    assert_fails(pentad_qtm_index(ctx, &j.lat, &longer.lon, 1, NULL, &j.cells), refused,
                 "longitudes");
    assert_fails(pentad_qtm_index(ctx, &j.lat, &j.lon, 1, NULL, &longer.cells), refused, "cells");
    assert_fails(pentad_qtm_index(ctx, &j.lat, &j.lon, 1, NULL, &j.lat), refused, "int64");
    assert_fails(pentad_qtm_index(ctx, &j.cells, &j.lon, 1, NULL, &j.cells), refused, "overlaps");
    assert_fails(pentad_qtm_index(ctx, &j.lat, &j.lon, 30, NULL, &j.cells), refused,
                 "level is 30; use 0 to 29");
    assert_fails(pentad_qtm_index(ctx, &j.lat, &j.lon, -1, NULL, &j.cells), refused, "level is -1");
    assert_fails(pentad_qtm_index_verify(ctx, &j.lat, &j.lon, 1, NULL, &j.cells, NULL), refused,
                 "report");

    const pentad_array column = pentad_array_select(&j.neighbors, 1, 0);
    assert_fails(pentad_qtm_neighbors(ctx, &j.lat, 1, NULL, &j.neighbors), refused, "cells");
    assert_fails(pentad_qtm_neighbors(ctx, &j.cells, 1, NULL, &longer.neighbors), refused,
                 "neighbors");
    assert_fails(pentad_qtm_neighbors(ctx, &column, 1, NULL, &j.neighbors), refused, "overlaps");
    assert_fails(run_neighbors(ctx, &j, 30, NULL), refused, "level is 30");

    pentad_qtm_options options = options_for(PENTAD_QTM_IDS_ROW_MAJOR);
    assert_fails(run_neighbors(ctx, &j, PENTAD_QTM_ANY_LEVEL, &options), refused,
                 "hold their level");
    memset(&options.ids, 1, sizeof options.ids);
    assert_fails(run_index(ctx, &j, &options), refused, "ids is");
    memset(&options.geometry, 1, sizeof options.geometry);
    assert_fails(run_index(ctx, &j, &options), refused, "geometry is");
}

static bool cancel_at_once(void *user, double fraction)
{
    *(double *)user = fraction;
    return false;
}

static void a_staged_call_can_be_cancelled(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    job j = random_job(1);
    const int64_t count = 1 << 21; /* Of one point, repeated. */
    j.lat.shape[0] = j.lon.shape[0] = count;
    j.lat.strides[0] = j.lon.strides[0] = 0;
    j.cells = test_array(ctx, PENTAD_HOST, PENTAD_INT64, 1, &count);
    double heard = 0;
    pentad_context_set_progress(ctx, cancel_at_once, &heard);
    assert_fails(run_index(ctx, &j, NULL), PENTAD_ERROR_CANCELLED, "");
    assert_true(heard > 0 && heard < 1);
    j = random_job(100);
    assert_job_is_right(ctx, &j);
}

/* ---- Verification ---- */

static void a_corrupted_result_fails_verification(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const int64_t counts[] = {4500, large_count()};
    for (size_t k = 0; k < LENGTH(counts); k++) {
        const int64_t last = counts[k] - 1;
        const job host = random_job(counts[k]);
        assert_job_is_right(ctx, &host);

        ((int64_t *)host.neighbors.data)[3 * last + 2] ^= 1;
        job j = job_on_backend(ctx, &host);
        pentad_verification report = verify_neighbors(ctx, &j);
        assert_true(!report.passed && report.error == 1 && report.bound == 0);
        assert_int_equal(report.worst, last);
        assert_in_range(report.checked, k == 0 ? counts[k] : 5000, k == 0 ? counts[k] : 1 << 20);

        ((int64_t *)host.cells.data)[17] ^= (int64_t)1 << 40;
        ((int64_t *)host.cells.data)[last] = 0;
        j.cells = copy_to_backend(ctx, &host.cells);
        report = verify_index(ctx, &j);
        assert_true(!report.passed && report.error == 2);
        assert_int_equal(report.worst, 17);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pairs_of_any_count_are_read_in_place),
        cmocka_unit_test(any_strides_and_memory_serve),
        cmocka_unit_test(narrower_types_give_the_same_cells),
        cmocka_unit_test(threads_and_pieces_do_not_change_a_bit),
        cmocka_unit_test(the_first_point_out_of_range_is_named),
        cmocka_unit_test(the_first_bad_id_is_named),
        cmocka_unit_test(a_fault_late_in_a_long_job_keeps_its_position),
        cmocka_unit_test(wrong_arguments_are_refused_by_name),
        cmocka_unit_test(a_staged_call_can_be_cancelled),
        cmocka_unit_test(a_corrupted_result_fails_verification),
    };
    return run_on_every_backend(tests, argc, argv);
}
