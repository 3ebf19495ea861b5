/* Bins: their totals, their exact sums and their failures. */
#include <float.h>
#include <math.h>

#include "calls.h"
#include "totals.h"

static pentad_status add(pentad_context *ctx, pentad_qtm_bins *bins, sample s, int64_t first,
                         int64_t count, layout how)
{
    const place_columns p = lay_out_places(ctx, s.places + first, count, how);
    if (!s.values) return pentad_qtm_bins_add(bins, &p.latitudes, &p.longitudes, NULL);
    const pentad_array host = pentad_vector(s.values + first, PENTAD_FLOAT64, count);
    const laid_array values = lay_out(ctx, &host, how);
    return pentad_qtm_bins_add(bins, &p.latitudes, &p.longitudes, &values.view);
}

static pentad_qtm_bins *new_bins(pentad_context *ctx, int level, const pentad_qtm_options *options)
{
    pentad_qtm_bins *bins;
    assert_ok(pentad_qtm_bins_create(ctx, level, options, &bins));
    return bins;
}

static void *read_bins(pentad_context *ctx, pentad_qtm_bins *bins, const pentad_array *cells,
                       int64_t count, pentad_qtm_statistic statistic, layout how)
{
    const bool is_count =
        statistic == PENTAD_QTM_STATISTIC_COUNT || statistic == PENTAD_QTM_STATISTIC_VALUE_COUNT;
    const laid_array result =
        lay_out_blank(ctx, is_count ? PENTAD_INT64 : PENTAD_FLOAT64, 1, &count, how);
    assert_ok(pentad_qtm_bins_read(bins, cells, statistic, &result.view));
    return fetch(ctx, &result);
}

static pentad_verification verify(pentad_qtm_bins *bins, sample s)
{
    const place_columns p = places_on_host(s.places, s.count);
    const pentad_array values = pentad_vector(s.values, PENTAD_FLOAT64, s.count);
    pentad_verification report = blank_report();
    assert_ok(pentad_qtm_bins_verify(bins, &p.latitudes, &p.longitudes, s.values ? &values : NULL,
                                     &report));
    return report;
}

static double area_of(int64_t id, int level, pentad_qtm_ids ids, pentad_qtm_geometry geometry)
{
    return pentad_qtm_cell_area(pentad_qtm_cell_convert(id, level, ids, PENTAD_QTM_IDS_NATIVE),
                                geometry);
}

static void assert_bins_hold(pentad_context *ctx, pentad_qtm_bins *bins, sample s, int level,
                             const pentad_qtm_options *options)
{
    int64_t count, occupied;
    const total *totals = totals_of(s, level, options, &count);
    assert_ok(pentad_qtm_bins_occupied(bins, &occupied));
    assert_int_equal(occupied, count);
    const laid_array cells = lay_out_blank(ctx, PENTAD_INT64, 1, &count, random_bits() % LAYOUTS);
    assert_ok(pentad_qtm_bins_cells(bins, &cells.view));
    const int64_t *ids = fetch(ctx, &cells);
    for (int64_t i = 0; i < count; i++) assert_int_equal(ids[i], totals[i].id);

    for (pentad_qtm_statistic k = 0; k <= PENTAD_QTM_STATISTIC_VALUE_COUNT; k++) {
        const void *found = read_bins(ctx, bins, &cells.view, count, k, random_bits() % LAYOUTS);
        for (int64_t i = 0; i < count; i++)
            assert_statistic(found, i, k, &totals[i],
                             k == PENTAD_QTM_STATISTIC_DENSITY_PER_SR
                                 ? area_of(ids[i], level, options->ids, options->geometry)
                                 : 0);
    }
}

static void check_sample(pentad_context *ctx, sample s, int level, pentad_qtm_options options,
                         layout how)
{
    pentad_qtm_bins *bins = new_bins(ctx, level, &options);
    assert_ok(add(ctx, bins, s, 0, s.count, how));
    assert_bins_hold(ctx, bins, s, level, &options);
    pentad_qtm_bins_destroy(bins);
}

/* ---- Totals ---- */

static void any_count_is_totalled_in_any_grid(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const int levels[] = {0, 3, 6, 8, 11, 14, 24};
    for (size_t k = 0; k < 60; k++) {
        const sample s = random_sample(ragged_counts[k % 20], 0.3, k % 3 != 0);
        check_sample(ctx, s, levels[k % LENGTH(levels)],
                     options_in(geometries[k / 3 % 4], all_spellings[k / 4 % 5]), k / 5 % LAYOUTS);
    }
}

static void spread_and_crowded_points_are_totalled(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const int levels[] = {2, 8, 29};
    for (size_t k = 0; k < 4 * LENGTH(levels); k++) {
        const sample s = random_sample(small_cases_only() ? 3001 : 40003, k % 2 ? 1 : 0, k / 2 % 2);
        check_sample(ctx, s, levels[k / 4], options_for(PENTAD_QTM_IDS_NATIVE), ON_BACKEND);
    }
}

/* One point repeated: counts pass 16 bits, and a host array is staged in pieces. */
static void millions_of_points_may_share_a_cell(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const int64_t count = small_cases_only() ? 70001 : (1 << 21) + 3;
    const double value = -0x1.fffffffffffffp+7;
    pentad_array repeated = pentad_vector(&value, PENTAD_FLOAT64, count);
    pentad_array angles = pentad_vector(&(double){12.5}, PENTAD_FLOAT64, count);
    repeated.strides[0] = angles.strides[0] = 0;
    const pentad_array resident = copy_to_backend(ctx, &angles);
    for (int level = 8; level <= 20; level += 12) {
        pentad_qtm_bins *bins = new_bins(ctx, level, NULL);
        assert_ok(pentad_qtm_bins_add(bins, &resident, &resident, NULL));
        assert_ok(pentad_qtm_bins_add(bins, &angles, &angles, &repeated));
        const int64_t id = pentad_qtm_cell_at(12.5, 12.5, level, PENTAD_QTM_GEOMETRY_EQUAL_AREA);
        const pentad_array cell = pentad_vector(&id, PENTAD_INT64, 1);
        assert_int_equal(
            *(int64_t *)read_bins(ctx, bins, &cell, 1, PENTAD_QTM_STATISTIC_COUNT, ON_HOST),
            2 * count);
        assert_same(*(double *)read_bins(ctx, bins, &cell, 1, PENTAD_QTM_STATISTIC_SUM, ON_HOST),
                    (double)count * value);
        assert_same(*(double *)read_bins(ctx, bins, &cell, 1, PENTAD_QTM_STATISTIC_MEAN, ON_HOST),
                    value);
        pentad_qtm_bins_destroy(bins);
    }
}

static void bins_grow_piece_by_piece_in_any_order_and_can_be_cleared(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const pentad_qtm_options options = options_for(PENTAD_QTM_IDS_NATIVE);
    for (int level = 5; level <= 17; level += 6) {
        pentad_qtm_bins *bins = new_bins(ctx, level, &options);
        for (int round = 0; round < 2; round++) {
            const sample s = random_sample(small_cases_only() || round ? 3000 : 30000, 0.2, true);
            for (int64_t end = s.count, size = 1; end > 0; end -= size, size = 3 * size + 1) {
                if (size > end) size = end;
                assert_ok(add(ctx, bins, s, end - size, size, random_bits() % LAYOUTS));
                if (size == 40)
                    assert_bins_hold(ctx, bins,
                                     (sample){s.places + end - size, s.values + end - size,
                                              s.count - end + size},
                                     level, &options);
            }
            assert_bins_hold(ctx, bins, s, level, &options);
            assert_true(verify(bins, s).passed);
            assert_ok(pentad_qtm_bins_clear(bins));
            assert_bins_hold(ctx, bins, (sample){0}, level, &options);
        }
        pentad_qtm_bins_destroy(bins);
    }
}

static void points_may_come_as_cells_and_values_as_any_type(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    for (size_t k = 0; k < LENGTH(all_spellings); k++) {
        const int level = 2 + 5 * (int)k;
        const pentad_qtm_options options = options_for(all_spellings[k]);
        const sample s = random_sample(1237, 0.5, true);
        int16_t *small = test_memory(s.count, sizeof *small);
        for (int64_t i = 0; i < s.count; i++) s.values[i] = small[i] = (int16_t)random_bits();
        const place_columns p = places_on_host(s.places, s.count);
        const laid_array cells = lay_out_blank(ctx, PENTAD_INT64, 1, &s.count, k % LAYOUTS);
        assert_ok(pentad_qtm_index(ctx, &p.latitudes, &p.longitudes, level, &options, &cells.view));
        const pentad_array host = pentad_vector(small, PENTAD_INT16, s.count);
        const laid_array values = lay_out(ctx, &host, k % LAYOUTS);
        pentad_qtm_bins *bins = new_bins(ctx, level, &options);
        assert_ok(pentad_qtm_bins_add_cells(bins, &cells.view, &values.view));
        assert_bins_hold(ctx, bins, s, level, &options);
        pentad_qtm_bins_destroy(bins);
    }
}

static void all_cells_are_read_in_row_major_order(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    for (int level = 0; level <= 6; level += 2) {
        const pentad_qtm_geometry geometry = geometries[3 - level / 2];
        const pentad_qtm_options options = options_in(geometry, PENTAD_QTM_IDS_DUTTON);
        const pentad_qtm_options row_major = options_in(geometry, PENTAD_QTM_IDS_ROW_MAJOR);
        const sample s = random_sample(999, 0.1, true);
        int64_t count;
        const total *totals = totals_of(s, level, &row_major, &count);
        const total empty = {.minimum = NAN, .maximum = NAN};
        pentad_qtm_bins *bins = new_bins(ctx, level, &options);
        assert_ok(add(ctx, bins, s, 0, s.count, ON_BACKEND));
        for (pentad_qtm_statistic k = 0; k <= PENTAD_QTM_STATISTIC_VALUE_COUNT; k++) {
            const void *found = read_bins(ctx, bins, NULL, 8 << 2 * level, k, k % LAYOUTS);
            for (int64_t id = 0, at = 0; id < 8 << 2 * level; id++)
                assert_statistic(found, id, k,
                                 at < count && totals[at].id == id ? &totals[at++] : &empty,
                                 area_of(id, level, PENTAD_QTM_IDS_ROW_MAJOR, geometry));
        }
        const pentad_array none = pentad_vector(&(int64_t){0}, PENTAD_INT64, 1);
        assert_int_equal(
            *(int64_t *)read_bins(ctx, bins, &none, 1, PENTAD_QTM_STATISTIC_COUNT, ON_HOST), 0);
        pentad_qtm_bins_destroy(bins);
    }
}

/* ---- Exact sums ---- */

static const struct {
    double values[4], sum, mean, minimum, maximum;
} hard_cases[] = {{{1, 0x1p-53, NAN, NAN}, 1, 0.5, 0x1p-53, 1},
                  {{1, 0x1p-53, DBL_TRUE_MIN, 0}, 1 + 0x1p-52, 0.25 + 0x1p-54, 0, 1},
                  {{1e300, 1, -1e300, NAN}, 1, 1.0 / 3, -1e300, 1e300},
                  {{DBL_MAX, DBL_MAX, NAN, NAN}, INFINITY, DBL_MAX, DBL_MAX, DBL_MAX},
                  {{DBL_MAX, DBL_MAX, -DBL_MAX, 0}, DBL_MAX, DBL_MAX / 4, -DBL_MAX, DBL_MAX},
                  {{DBL_TRUE_MIN, 2 * DBL_TRUE_MIN, NAN, NAN},
                   3 * DBL_TRUE_MIN,
                   2 * DBL_TRUE_MIN,
                   DBL_TRUE_MIN,
                   2 * DBL_TRUE_MIN},
                  {{INFINITY, -DBL_MAX, 1, NAN}, INFINITY, INFINITY, -DBL_MAX, INFINITY},
                  {{-INFINITY, -INFINITY, 1, 2}, -INFINITY, -INFINITY, -INFINITY, 2},
                  {{INFINITY, -INFINITY, 1, 2}, NAN, NAN, -INFINITY, INFINITY},
                  {{0.0, -0.0, 0.0, -0.0}, 0, 0, -0.0, 0.0},
                  {{NAN, NAN, NAN, NAN}, 0, NAN, NAN, NAN}};

static void hard_sums_are_rounded_once(void **state)
{
    pentad_context *ctx = context_or_skip(state);

    enum { CASES = LENGTH(hard_cases) };

    const pentad_qtm_options options = options_for(PENTAD_QTM_IDS_ROW_MAJOR);
    int64_t ids[CASES];
    for (int k = 0; k < CASES; k++) ids[k] = k;
    const pentad_array cells = pentad_vector(ids, PENTAD_INT64, CASES);
    for (int start = 0; start < 8; start++) {
        pentad_qtm_bins *bins = new_bins(ctx, start < 4 ? 2 : 20, &options);
        for (int step = 0; step < 4; step++) {
            double values[CASES];
            for (int k = 0; k < CASES; k++) values[k] = hard_cases[k].values[(start + step) % 4];
            const pentad_array host = pentad_vector(values, PENTAD_FLOAT64, CASES);
            const pentad_array added = copy_to_backend(ctx, &host);
            assert_ok(pentad_qtm_bins_add_cells(bins, &cells, &added));
        }
        const double *sums =
            read_bins(ctx, bins, &cells, CASES, PENTAD_QTM_STATISTIC_SUM, ON_BACKEND);
        const double *means =
            read_bins(ctx, bins, &cells, CASES, PENTAD_QTM_STATISTIC_MEAN, ON_BACKEND);
        const double *least =
            read_bins(ctx, bins, &cells, CASES, PENTAD_QTM_STATISTIC_MIN, ON_BACKEND);
        const double *most =
            read_bins(ctx, bins, &cells, CASES, PENTAD_QTM_STATISTIC_MAX, ON_BACKEND);
        for (int k = 0; k < CASES; k++) {
            assert_same(sums[k], hard_cases[k].sum);
            assert_same(means[k], hard_cases[k].mean);
            assert_same(least[k], hard_cases[k].minimum);
            assert_same(most[k], hard_cases[k].maximum);
            if (most[k] == 0) assert_true(signbit(least[k]) && !signbit(most[k]));
        }
        pentad_qtm_bins_destroy(bins);
    }
}

/* Values of every exponent come, and later their negatives, which must leave no trace. */
static void values_of_any_size_cancel_exactly(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const pentad_qtm_options options = options_for(PENTAD_QTM_IDS_NATIVE);
    for (int level = 1; level <= 21; level += 10) {
        const sample s = random_sample(small_cases_only() ? 1001 : 10001, 0.5, true);
        const sample noise = {s.places, test_memory(s.count, sizeof(double)), s.count};
        for (int64_t i = 0; i < s.count; i++)
            noise.values[i] = ldexp(random_uniform(-1, 1), (int)(random_bits() % 2098) - 1074);
        pentad_qtm_bins *bins = new_bins(ctx, level, &options);
        assert_ok(add(ctx, bins, s, 0, 500, ON_BACKEND));
        assert_ok(add(ctx, bins, noise, 0, s.count, ON_BACKEND));
        assert_ok(add(ctx, bins, s, 500, s.count - 500, ON_HOST));
        for (int64_t i = 0; i < s.count; i++) noise.values[i] *= -1;
        assert_ok(add(ctx, bins, noise, 0, s.count, STRIDED_ON_BACKEND));

        int64_t count;
        const total *totals = totals_of(s, level, &options, &count);
        const pentad_array cells = test_array(ctx, PENTAD_HOST, PENTAD_INT64, 1, &count);
        assert_ok(pentad_qtm_bins_cells(bins, &cells));
        const void *sums =
            read_bins(ctx, bins, &cells, count, PENTAD_QTM_STATISTIC_SUM, ON_BACKEND);
        for (int64_t i = 0; i < count; i++)
            assert_statistic(sums, i, PENTAD_QTM_STATISTIC_SUM, &totals[i], 0);
        pentad_qtm_bins_destroy(bins);
    }
}

/* ---- Failures ---- */

static void a_point_out_of_range_is_named_and_spoils_the_bins_until_cleared(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    for (layout how = 0; how < LAYOUTS; how++) {
        const int level = how % 2 ? 4 : 16;
        const sample s = random_sample(2003, 0.5, how / 2);
        s.places[1500].latitude = -90.5;
        s.places[2002].longitude = INFINITY;
        pentad_qtm_options options = options_for(PENTAD_QTM_IDS_NATIVE);
        pentad_qtm_bins *bins = new_bins(ctx, level, &options);
        assert_fails(add(ctx, bins, s, 0, s.count, how), PENTAD_ERROR_DATA, "latitudes[1500]");
        int64_t occupied;
        assert_fails(pentad_qtm_bins_occupied(bins, &occupied), PENTAD_ERROR_ARGUMENT, "clear");
        assert_fails(add(ctx, bins, s, 0, 5, how), PENTAD_ERROR_ARGUMENT, "clear");
        assert_ok(pentad_qtm_bins_clear(bins));
        assert_ok(add(ctx, bins, s, 0, 1500, how));
        assert_bins_hold(ctx, bins, (sample){s.places, s.values, 1500}, level, &options);

        const pentad_array host = pentad_vector((int64_t[]){0, 0, 2, 2}, PENTAD_INT64, 4);
        const laid_array bad = lay_out(ctx, &host, how);
        assert_fails(pentad_qtm_bins_add_cells(bins, &bad.view, NULL), PENTAD_ERROR_DATA,
                     "cells[2]");
        pentad_qtm_bins_destroy(bins);
        options.skip_invalid = true;
        check_sample(ctx, s, level, options, how);
    }
}

static void wrong_arguments_leave_the_bins_as_they_were(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const pentad_status refused = PENTAD_ERROR_ARGUMENT;
    const pentad_qtm_options options = options_in(PENTAD_QTM_GEOMETRY_HTM, PENTAD_QTM_IDS_NATIVE);
    pentad_qtm_bins *bins;
    assert_fails(pentad_qtm_bins_create(ctx, 25, &options, &bins), refused, "level is 25");
    assert_null(bins);

    const sample s = random_sample(50, 0, true);
    const place_columns p = places_on_host(s.places, s.count);
    const pentad_array few = pentad_vector(s.values, PENTAD_FLOAT64, 8);
    bins = new_bins(ctx, 0, &options);
    assert_ok(add(ctx, bins, s, 0, s.count, ON_BACKEND));
    assert_fails(pentad_qtm_bins_add(bins, &p.latitudes, &few, NULL), refused, "longitudes");
    assert_fails(pentad_qtm_bins_add(bins, &p.latitudes, &p.longitudes, &few), refused, "values");
    assert_fails(pentad_qtm_bins_read(bins, NULL, PENTAD_QTM_STATISTIC_COUNT, &few), refused,
                 "int64");
    assert_fails(pentad_qtm_bins_read(bins, NULL, PENTAD_QTM_STATISTIC_SUM, &p.latitudes), refused,
                 "result");
    assert_fails(pentad_qtm_bins_cells(bins, &few), refused, "cells");
    assert_bins_hold(ctx, bins, s, 0, &options);
    pentad_qtm_bins_destroy(bins);
    pentad_qtm_bins_destroy(NULL);
}

static void adding_can_be_cancelled(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    pentad_array angles = pentad_vector(&(double){1}, PENTAD_FLOAT64, 1 << 26);
    angles.strides[0] = 0;
    pentad_qtm_bins *bins = new_bins(ctx, 6, NULL);
    cancel_calls(ctx, true);
    assert_fails(pentad_qtm_bins_add(bins, &angles, &angles, NULL), PENTAD_ERROR_CANCELLED, "");
    pentad_qtm_bins_destroy(bins);
}

static void other_points_or_values_fail_verification(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const sample s = random_sample(3000, 0.1, true);
    pentad_qtm_bins *bins = new_bins(ctx, 7, NULL);
    assert_ok(add(ctx, bins, s, 0, s.count, ON_BACKEND));
    const pentad_verification report = verify(bins, s);
    assert_true(report.passed && report.error == 0 && report.bound == 0 && report.checked > 2000);
    assert_false(verify(bins, (sample){s.places, s.values, s.count - 1}).passed);

    const double value = s.values[7];
    s.values[7] = 0x1p99;
    assert_true(verify(bins, s).error == 1);
    s.values[7] = value;
    s.places[7].latitude *= -1;
    assert_false(verify(bins, s).passed);
    pentad_qtm_bins_destroy(bins);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_count_is_totalled_in_any_grid),
        cmocka_unit_test(spread_and_crowded_points_are_totalled),
        cmocka_unit_test(millions_of_points_may_share_a_cell),
        cmocka_unit_test(bins_grow_piece_by_piece_in_any_order_and_can_be_cleared),
        cmocka_unit_test(points_may_come_as_cells_and_values_as_any_type),
        cmocka_unit_test(all_cells_are_read_in_row_major_order),
        cmocka_unit_test(hard_sums_are_rounded_once),
        cmocka_unit_test(values_of_any_size_cancel_exactly),
        cmocka_unit_test(a_point_out_of_range_is_named_and_spoils_the_bins_until_cleared),
        cmocka_unit_test(wrong_arguments_leave_the_bins_as_they_were),
        cmocka_unit_test(adding_can_be_cancelled),
        cmocka_unit_test(other_points_or_values_fail_verification),
    };
    return run_on_every_backend(tests, argc, argv);
}
