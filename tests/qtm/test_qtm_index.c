/* From points to cells. */
#include <math.h>

#include "mesh.h"

typedef struct points {
    double *latitudes, *longitudes;
    int64_t count;
} points;

static points random_points(int64_t count)
{
    const points p = {test_memory(count, sizeof(double)), test_memory(count, sizeof(double)),
                      count};
    for (int64_t i = 0; i < count; i++) {
        p.latitudes[i] = random_uniform(-90, 90);
        p.longitudes[i] = random_uniform(-180, 360);
    }
    return p;
}

static int64_t *cells_of(pentad_context *ctx, points p, int level, pentad_qtm_ids ids)
{
    return index_points(ctx, p.latitudes, p.longitudes, p.count, level, ids);
}

static void reference_cells(pentad_context *reference, points p, int level, pentad_qtm_ids ids,
                            int64_t *out)
{
    const pentad_qtm_options options = options_for(ids);
    const pentad_array lat = pentad_vector(p.latitudes, PENTAD_FLOAT64, p.count);
    const pentad_array lon = pentad_vector(p.longitudes, PENTAD_FLOAT64, p.count);
    const pentad_array cells = pentad_vector(out, PENTAD_INT64, p.count);
    assert_ok(pentad_qtm_index(reference, &lat, &lon, level, &options, &cells));
}

static void assert_matches_reference(pentad_context *ctx, pentad_context *reference, points p,
                                     int level)
{
    int64_t *expected = test_memory(p.count, sizeof *expected);
    for (size_t s = 0; s < LENGTH(spellings); s++) {
        reference_cells(reference, p, level, spellings[s], expected);
        const int64_t *found = cells_of(ctx, p, level, spellings[s]);
        for (int64_t i = 0; i < p.count; i++)
            if (found[i] != expected[i])
                fail_msg("(%a, %a) at level %d", p.latitudes[i], p.longitudes[i], level);
    }
}

static void known_places_have_their_ids(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const double latitudes[] = {51.4779, -33.8568, 90, 0, 0};
    const double longitudes[] = {-0.0015, 151.2153, 77, 0, 180};
    const int64_t native[] = {0x1bfb000000000000, 0x29a1000000000000, 0x02ab000000000000,
                              0x0555000000000000, 0x1555000000000000};
    const int64_t row_major[] = {3296, 5574, 0, 961, 3009};
    assert_memory_equal(index_points(ctx, latitudes, longitudes, 5, 5, PENTAD_QTM_IDS_NATIVE),
                        native, sizeof native);
    assert_memory_equal(index_points(ctx, latitudes, longitudes, 5, 5, PENTAD_QTM_IDS_ROW_MAJOR),
                        row_major, sizeof row_major);
}

/* The centres come from the sphere's areas, so this also proves the cells equal in area. */
static void a_cell_holds_its_own_centre(void **state)
{
    pentad_context *ctx = context_or_skip(state);

    enum { COUNT = 1000 };

    triangle triangles[COUNT];
    const points p = random_points(COUNT);
    for (int level = 0; level <= PENTAD_QTM_MAX_LEVEL; level++) {
        for (int i = 0; i < COUNT; i++) {
            triangles[i] = random_triangle(level);
            centre_of(triangles[i], &p.latitudes[i], &p.longitudes[i]);
        }
        for (size_t s = 0; s < LENGTH(spellings); s++) {
            const int64_t *cells = cells_of(ctx, p, level, spellings[s]);
            for (int i = 0; i < COUNT; i++)
                assert_int_equal(cells[i], id_of_triangle(triangles[i], spellings[s]));
        }
    }
}

static void a_points_cell_lies_inside_its_coarser_cells(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const points p = random_points(1000);
    const int64_t *finest = cells_of(ctx, p, PENTAD_QTM_MAX_LEVEL, PENTAD_QTM_IDS_NATIVE);
    for (int level = 0; level <= PENTAD_QTM_MAX_LEVEL; level++) {
        const int64_t *cells = cells_of(ctx, p, level, PENTAD_QTM_IDS_NATIVE);
        for (int64_t i = 0; i < p.count; i++) {
            const int64_t marker = cells[i] & -cells[i];
            assert_int_equal(pentad_qtm_cell_level(cells[i]), level);
            assert_in_range(finest[i], cells[i] - marker + 1, cells[i] + marker - 1);
        }
    }
}

static void any_count_matches_the_reference(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    pentad_context *reference = extra_context(PENTAD_BACKEND_REFERENCE, 1);
    for (size_t k = 0; k < LENGTH(ragged_counts); k++)
        assert_matches_reference(ctx, reference, random_points(ragged_counts[k]), 29 - (int)k);
}

/* Multiples of 7.5 degrees and zeros of both signs, each with the doubles on either side. */
static void borders_and_poles_match_the_reference(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const points p = random_points((int64_t)25 * 73 * 16);
    int64_t i = 0;
    for (int y = -12; y <= 12; y++) {
        for (int x = -24; x <= 48; x++) {
            const double lat = 7.5 * y;
            const double lon = 7.5 * x;
            const double lats[] = {lat, -lat, nextafter(lat, -90), nextafter(lat, 90)};
            const double lons[] = {lon, x ? lon : -0.0, nextafter(lon, -180), nextafter(lon, 360)};
            for (int k = 0; k < 16; k++, i++) {
                p.latitudes[i] = lats[k / 4];
                p.longitudes[i] = lons[k % 4];
            }
        }
    }
    pentad_context *reference = extra_context(PENTAD_BACKEND_REFERENCE, 1);
    for (int level = 1; level <= PENTAD_QTM_MAX_LEVEL; level += 14)
        assert_matches_reference(ctx, reference, p, level);
}

/*
 * Narrows each range of one coordinate, `low` in `p` to `high`, until it is two adjacent doubles
 * in different cells.
 */
static void bisect_to_edges(pentad_context *reference, points p, double *low, double *high)
{
    double *start = test_memory(p.count, sizeof *start);
    int64_t *home = test_memory(p.count, sizeof *home);
    int64_t *cells = test_memory(p.count, sizeof *cells);
    reference_cells(reference, p, PENTAD_QTM_MAX_LEVEL, PENTAD_QTM_IDS_NATIVE, home);
    for (int step = 0; step < 50; step++) {
        for (int64_t i = 0; i < p.count; i++) {
            start[i] = low[i];
            low[i] = (low[i] + high[i]) / 2;
        }
        reference_cells(reference, p, PENTAD_QTM_MAX_LEVEL, PENTAD_QTM_IDS_NATIVE, cells);
        for (int64_t i = 0; i < p.count; i++) {
            if (cells[i] == home[i]) continue;
            high[i] = low[i];
            low[i] = start[i];
        }
    }
}

/* A random point would hardly ever show a wrong last bit in the arithmetic. These do. */
static void the_last_bit_beside_an_edge_matches_the_reference(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    pentad_context *reference = extra_context(PENTAD_BACKEND_REFERENCE, 1);
    for (int eastward = 0; eastward < 2; eastward++) {
        points p = random_points(small_cases_only() ? 500 : 10000);
        double **moving = eastward ? &p.longitudes : &p.latitudes;
        double *beyond = test_memory(p.count, sizeof *beyond);
        for (int64_t i = 0; i < p.count; i++) beyond[i] = (*moving)[i] * 0.999;
        bisect_to_edges(reference, p, *moving, beyond);
        assert_matches_reference(ctx, reference, p, PENTAD_QTM_MAX_LEVEL);
        *moving = beyond;
        assert_matches_reference(ctx, reference, p, PENTAD_QTM_MAX_LEVEL);
    }
}

static void longitudes_past_180_are_west(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const double latitudes[] = {10, -20, 30, -40, 50};
    const double east[] = {180, 200.25, 270, 359.5, 360};
    const double west[] = {-180, -159.75, -90, -0.5, 0};
    assert_memory_equal(index_points(ctx, latitudes, east, 5, 29, PENTAD_QTM_IDS_NATIVE),
                        index_points(ctx, latitudes, west, 5, 29, PENTAD_QTM_IDS_NATIVE),
                        5 * sizeof(int64_t));
}

static void a_point_with_a_nan_gets_no_cell(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const double latitudes[] = {NAN, 0, -NAN, 90, 90};
    const double longitudes[] = {0, NAN, NAN, NAN, 0};
    const int64_t native[] = {0, 0, 0, 0, 0x0400000000000000};
    const int64_t row_major[] = {-1, -1, -1, -1, 0};
    assert_memory_equal(index_points(ctx, latitudes, longitudes, 5, 0, PENTAD_QTM_IDS_NATIVE),
                        native, sizeof native);
    assert_memory_equal(index_points(ctx, latitudes, longitudes, 5, 0, PENTAD_QTM_IDS_ROW_MAJOR),
                        row_major, sizeof row_major);
}

/* The CPU has a quicker path for blocks without one. */
static void a_lone_pole_or_nan_among_ordinary_points_is_noticed(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const points p = random_points(20000);
    for (int64_t k = 0; k * 131 < p.count; k++) {
        const int64_t i = k * 131;
        if (k % 5 == 0)
            p.longitudes[i] = NAN;
        else
            p.latitudes[i] = k % 5 == 1 ? NAN : k % 2 ? 90 : -90;
    }
    assert_matches_reference(ctx, extra_context(PENTAD_BACKEND_REFERENCE, 1), p, 29);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(known_places_have_their_ids),
        cmocka_unit_test(a_cell_holds_its_own_centre),
        cmocka_unit_test(a_points_cell_lies_inside_its_coarser_cells),
        cmocka_unit_test(any_count_matches_the_reference),
        cmocka_unit_test(borders_and_poles_match_the_reference),
        cmocka_unit_test(the_last_bit_beside_an_edge_matches_the_reference),
        cmocka_unit_test(longitudes_past_180_are_west),
        cmocka_unit_test(a_point_with_a_nan_gets_no_cell),
        cmocka_unit_test(a_lone_pole_or_nan_among_ordinary_points_is_noticed),
    };
    return run_on_every_backend(tests, argc, argv);
}
