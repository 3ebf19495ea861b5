/* Where the cells lie, in each geometry: their points, centres, boundaries and areas. */
#include <math.h>

#include "calls.h"

static const double equal_weights[3] = {1, 1, 1};

static int64_t native(triangle t)
{
    return id_of_triangle(t, PENTAD_QTM_IDS_NATIVE);
}

static int64_t *cells_of(pentad_context *ctx, const place *places, int64_t count, int level,
                         const pentad_qtm_options *options, layout how)
{
    const place_columns p = lay_out_places(ctx, places, count, how);
    const laid_array cells = lay_out_blank(ctx, PENTAD_INT64, 1, &count, how);
    assert_ok(pentad_qtm_index(ctx, &p.latitudes, &p.longitudes, level, options, &cells.view));
    return fetch(ctx, &cells);
}

/* These call nothing that depends on the back end, so one run will do. */
static void once_only(void)
{
    if (backend_under_test() != PENTAD_BACKEND_REFERENCE) skip();
}

/* A point may be within a hundredth of the cell's width of an edge or a corner. */
static void a_cell_holds_the_points_between_its_corners(void **state)
{
    pentad_context *ctx = context_or_skip(state);

    enum { COUNT = 101 };

    triangle triangles[COUNT];
    place places[COUNT];
    for (size_t g = 0; g < LENGTH(geometries); g++) {
        const pentad_qtm_options options = options_in(geometries[g], PENTAD_QTM_IDS_NATIVE);
        for (int level = 0; level <= finest_level(geometries[g], PENTAD_QTM_IDS_NATIVE); level++) {
            for (int i = 0; i < COUNT; i++) {
                double weights[3];
                for (int k = 0; k < 3; k++) weights[k] = pow(0.01, random_uniform(0, 1));
                triangles[i] = random_triangle(level);
                places[i] = place_in(triangles[i], geometries[g], weights);
            }
            const int64_t *cells = cells_of(ctx, places, COUNT, level, &options, ON_BACKEND);
            for (int i = 0; i < COUNT; i++) assert_int_equal(cells[i], native(triangles[i]));
        }
    }
}

/* Random ones, the corners of cells with the doubles beside them, poles and borders. */
static place *awkward_places(int64_t count, pentad_qtm_geometry geometry)
{
    place *places = test_memory(count, sizeof *places);
    for (int64_t i = 0; i < count; i++) {
        const triangle t = random_triangle((int)(random_bits() % 25));
        place p = i % 4 == 0 ? random_place() : place_in(t, geometry, (double[]){1, i % 4 == 1, 0});
        if (i % 3 == 0) p.latitude = nextafter(p.latitude, i % 2 ? 90 : -90);
        if (i % 5 == 0) p.longitude = nextafter(p.longitude, i % 2 ? 180 : -180);
        if (i % 7 == 0 && p.longitude <= 0) p.longitude += 360;
        places[i] = p;
    }
    return places;
}

static void children_hold_exactly_their_parents_points(void **state)
{
    pentad_context *ctx = context_or_skip(state);

    enum { COUNT = 1001 };

    for (size_t g = 0; g < LENGTH(geometries); g++) {
        const pentad_qtm_options options = options_in(geometries[g], PENTAD_QTM_IDS_NATIVE);
        const place *places = awkward_places(COUNT, geometries[g]);
        const int64_t *parents = cells_of(ctx, places, COUNT, 0, &options, ON_BACKEND);
        for (int level = 1; level <= finest_level(geometries[g], PENTAD_QTM_IDS_NATIVE); level++) {
            const int64_t *cells = cells_of(ctx, places, COUNT, level, &options, ON_BACKEND);
            for (int i = 0; i < COUNT; i++) {
                assert_int_equal(pentad_qtm_cell_level(cells[i]), level);
                assert_int_equal(cells[i] >> (61 - 2 * level), parents[i] >> (61 - 2 * level));
            }
            parents = cells;
        }
    }
}

static void any_array_gives_the_cells_of_its_single_points(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const int64_t most = small_cases_only() ? 1025 : 32769;
    for (size_t g = 0; g < LENGTH(geometries); g++) {
        place *places = awkward_places(1500, geometries[g]);
        places[6].latitude = places[700].longitude = NAN;
        for (size_t k = 0; k < LENGTH(ragged_counts) && ragged_counts[k] <= most; k++) {
            const int64_t count = ragged_counts[k];
            place *repeated = test_memory(count, sizeof *repeated);
            for (int64_t i = 0; i < count; i++) repeated[i] = places[i % 1500];
            const pentad_qtm_ids ids = all_spellings[(k + g) % LENGTH(all_spellings)];
            const pentad_qtm_options options = options_in(geometries[g], ids);
            const int level = finest_level(geometries[g], ids) - (int)(k % 3 * 11);
            const int64_t *cells = cells_of(ctx, repeated, count, level, &options, k % LAYOUTS);
            for (int64_t i = 0; i < count; i++) {
                const int64_t cell = pentad_qtm_cell_at(repeated[i].latitude, repeated[i].longitude,
                                                        level, geometries[g]);
                assert_int_equal(cells[i],
                                 pentad_qtm_cell_convert(cell, level, PENTAD_QTM_IDS_NATIVE, ids));
            }
        }
    }
}

/* Some units in the last place of 180 degrees. */
static void assert_same_place(const double found[2], place expected)
{
    assert_at_most(fabs(found[1]), 180);
    assert_at_most(
        degrees_between(direction_of((place){found[0], found[1]}), direction_of(expected)), 2e-13);
}

static void centres_and_corners_are_where_the_definitions_put_them(void **state)
{
    (void)state;
    once_only();
    for (size_t g = 0; g < LENGTH(geometries); g++) {
        for (int i = 0; i < 3000; i++) {
            const triangle t = random_triangle(i % (finest_level(geometries[g], 0) + 1));
            double centre[2], corners[3][2];
            assert_true(pentad_qtm_cell_center(native(t), geometries[g], centre));
            assert_same_place(centre, place_in(t, geometries[g], equal_weights));
            assert_int_equal(pentad_qtm_cell_at(centre[0], centre[1], t.level, geometries[g]),
                             native(t));

            assert_true(pentad_qtm_cell_boundary(native(t), geometries[g], 1, corners[0]));
            const int second = t.column % 2 ? RIGHT_CORNER : LEFT_CORNER;
            for (int k = 0; k < 3; k++) {
                double weights[3] = {0};
                weights[k * second % 3] = 1;
                assert_same_place(corners[k], place_in(t, geometries[g], weights));
                assert_at_most(fabs(corners[k][1] - centre[1]), 90);
            }
        }
    }
}

static bool has_same_bits(const double a[2], const double b[2])
{
    return a[0] == b[0] &&
           (a[1] == b[1] || fabs(a[0]) == 90 || (a[1] == -b[1] && fabs(a[1]) == 180));
}

static void neighbours_share_the_bits_of_their_edge(void **state)
{
    (void)state;
    once_only();

    enum { SEGMENTS = 7, POINTS = 3 * SEGMENTS };

    for (size_t g = 0; g < LENGTH(geometries); g++) {
        for (int i = 0; i < 1000; i++) {
            const int64_t cell = native(random_triangle(i % (finest_level(geometries[g], 0) + 1)));
            int64_t neighbors[3];
            double own[POINTS][2], other[POINTS][2];
            assert_true(pentad_qtm_cell_neighbors(cell, neighbors));
            assert_true(pentad_qtm_cell_boundary(cell, geometries[g], SEGMENTS, own[0]));
            for (int edge = 0; edge < 3; edge++) {
                assert_true(
                    pentad_qtm_cell_boundary(neighbors[edge], geometries[g], SEGMENTS, other[0]));
                int shared = 0;
                for (int k = 0; k < POINTS * POINTS; k++)
                    shared += has_same_bits(own[k / POINTS], other[k % POINTS]);
                assert_int_equal(shared, SEGMENTS + 1);
            }
        }
    }
}

static void areas_sum_to_the_globes_and_to_their_parents(void **state)
{
    (void)state;
    once_only();
    for (size_t g = 0; g < LENGTH(geometries); g++) {
        for (int level = 0; level <= 4; level++) {
            long double sum = 0;
            for (int64_t id = 0; id < 8 << 2 * level; id++)
                sum += pentad_qtm_cell_area(
                    native(triangle_of_id(id, level, PENTAD_QTM_IDS_ROW_MAJOR)), geometries[g]);
            assert_at_most(fabs((double)sum / (4 * M_PI) - 1), 1e-14);
        }
        for (int i = 0; i < 3000; i++) {
            const triangle t = random_triangle(i % finest_level(geometries[g], 0));
            int64_t children[4];
            assert_true(pentad_qtm_cell_children(native(t), children));
            double sum = 0;
            for (int k = 0; k < 4; k++) sum += pentad_qtm_cell_area(children[k], geometries[g]);
            const double area = pentad_qtm_cell_area(native(t), geometries[g]);

            /* HTM's corners are rounded, by a share of the cell's width that doubles each level. */
            const double bound =
                geometries[g] == PENTAD_QTM_GEOMETRY_HTM ? ldexp(4e-15, t.level) : 1e-14;
            assert_at_most(fabs(sum / area - 1), bound);
            if (geometries[g] <= PENTAD_QTM_GEOMETRY_WGS84)
                assert_true(area == ldexp(M_PI_2, -2 * t.level));
        }
    }
}

/* Sums the slices between the boundary and the pole. It is positive if that is anticlockwise. */
static double area_inside(int64_t cell, pentad_qtm_geometry geometry, int segments)
{
    const int count = 3 * segments;
    place *points = test_memory(count, sizeof *points);
    assert_true(pentad_qtm_cell_boundary(cell, geometry, segments, &points->latitude));
    long double sum = 0;
    for (int k = 0; k < count; k++) {
        const place before = points[(k + count - 1) % count], after = points[(k + 1) % count];
        sum +=
            share_beyond(points[k].latitude, geometry) * (after.longitude - before.longitude) / 2;
    }
    return (double)sum * (cell >> 59 < 4 ? M_PI : -M_PI) / 180;
}

/* For wgs84 that is the ellipsoid's closed form, of geodetic latitudes. */
static void a_boundary_runs_anticlockwise_round_its_area(void **state)
{
    (void)state;
    once_only();
    for (size_t g = 0; g < LENGTH(geometries); g++) {
        for (int i = 0; i < 120; i++) {
            const int64_t cell = native(random_triangle(i % 20));
            /* The trapezoid rule's error goes as 1 / segments^2. */
            assert_at_most(fabs(area_inside(cell, geometries[g], 512) /
                                    pentad_qtm_cell_area(cell, geometries[g]) -
                                1),
                           1e-5);
        }
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cell_holds_the_points_between_its_corners),
        cmocka_unit_test(children_hold_exactly_their_parents_points),
        cmocka_unit_test(any_array_gives_the_cells_of_its_single_points),
        cmocka_unit_test(centres_and_corners_are_where_the_definitions_put_them),
        cmocka_unit_test(neighbours_share_the_bits_of_their_edge),
        cmocka_unit_test(areas_sum_to_the_globes_and_to_their_parents),
        cmocka_unit_test(a_boundary_runs_anticlockwise_round_its_area),
    };
    return run_on_every_backend(tests, argc, argv);
}
