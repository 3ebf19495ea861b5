/* Points in polygons, against a test of every edge. */
#include <math.h>

#include "polygons.h"

static const double grain = 0.25; /* So coarse that many points fall on edges and corners. */

static pentad_status run(pentad_context *ctx, pentad_qtm_shapes *shapes, const place *points,
                         int64_t count, const pentad_qtm_options *options, layout how,
                         laid_array *found)
{
    const place_columns p = lay_out_places(ctx, points, count, how);
    *found = lay_out_blank(ctx, count % 4 == 1 ? PENTAD_INT32 : PENTAD_INT64, 1, &count, how);
    return finished(ctx,
                    pentad_qtm_join(shapes, &p.latitudes, &p.longitudes, options, &found->view));
}

static const int64_t *joined(pentad_context *ctx, pentad_qtm_shapes *shapes, const place *points,
                             int64_t count, const pentad_qtm_options *options, layout how)
{
    laid_array found;
    assert_ok(run(ctx, shapes, points, count, options, how, &found));
    const pentad_array host = pentad_vector(fetch(ctx, &found), found.view.type, count);
    const pentad_array wide = test_array(ctx, PENTAD_HOST, PENTAD_INT64, 1, &count);
    assert_ok(pentad_array_copy(ctx, &host, &wide));
    return wide.data;
}

/* Gives how many points are in a polygon. */
static int64_t assert_first_holders(const polygon *polygons, int polygon_count, const place *points,
                                    int64_t count, const int64_t *found)
{
    int64_t held = 0;
    for (int64_t i = 0; i < count; i++) {
        int k = 0;
        while (k < polygon_count && !polygon_holds(&polygons[k], points[i])) k++;
        if (found[i] != (k < polygon_count ? polygons[k].shape : -1))
            fail_msg("(%.17g, %.17g) is not first in shape %lld", points[i].latitude,
                     points[i].longitude, (long long)found[i]);
        held += found[i] >= 0;
    }
    return held;
}

/* They overlap, and cross the antimeridian and each octant's borders. Some shapes are empty. */
static polygon *random_stars(int count)
{
    polygon *stars = test_memory(count, sizeof *stars);
    for (int k = 0; k < count; k++) {
        const place centre = {random_uniform(-55, 55), random_uniform(-320, 320)};
        stars[k] = random_star(centre, random_uniform(2, 34), 5 + k % 20, grain);
        stars[k].shape = k / 2 * 3;
    }
    return stars;
}

static place *grid_points(int64_t count)
{
    place *points = test_memory(count, sizeof *points);
    for (int64_t i = 0; i < count; i++)
        points[i] = (place){grain * round(random_uniform(-90, 90) / grain),
                            grain * round(random_uniform(-180, 360) / grain)};
    return points;
}

static void any_count_in_any_layout_finds_its_first_shape(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const polygon *stars = random_stars(30);
    pentad_qtm_shapes *shapes = shapes_of(ctx, stars, 30);
    for (size_t k = 0; k < LENGTH(ragged_counts) - (small_cases_only() ? 2 : 1); k++) {
        const int64_t count = ragged_counts[k];
        const place *points = grid_points(count);
        const int64_t held = assert_first_holders(
            stars, 30, points, count, joined(ctx, shapes, points, count, NULL, k % LAYOUTS));
        assert_true(count < 500 || (held > count / 10 && held < count / 2));
    }
    pentad_qtm_shapes_destroy(shapes);
}

/* Along each edge: on it, and the least step to either side that polygon_holds() is sure of. */
static void a_polygon_holds_its_boundary_and_nothing_beyond(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    for (int round = 0; round < 6; round++) {
        const polygon *star = random_stars(20) + 19 - round;
        const int64_t corners = star->ring_sizes[0], count = corners * 16 * 5;
        place *points = test_memory(count, sizeof *points);
        for (int64_t i = 0; i < count; i++) {
            const place a = star->places[i / 80], b = star->places[(i / 80 + 1) % corners];
            const double along = (double)(i / 5 % 16) / 16, step = i % 5 % 2 ? 0x1p-36 : -0x1p-36;
            const double longitude = a.longitude + along * (b.longitude - a.longitude);
            points[i] = (place){a.latitude + along * (b.latitude - a.latitude) + (i % 5 > 2) * step,
                                remainder(longitude + (i % 5 == 1 || i % 5 == 2) * step, 360)};
        }
        pentad_qtm_shapes *shapes = shapes_of(ctx, star, 1);
        const int64_t held = assert_first_holders(
            star, 1, points, count, joined(ctx, shapes, points, count, NULL, ON_BACKEND));
        assert_in_range(held, count / 2, 3 * count / 4);
        pentad_qtm_shapes_destroy(shapes);
    }
}

/* The edge lies on latitude = longitude, where rounded products cannot tell the sides apart. */
static void the_last_bit_decides_a_side(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const polygon below = {.places = (place[]){{-70.1, -70.1}, {-70.1, 80.3}, {80.3, 80.3}},
                           .ring_sizes = {3}};
    pentad_qtm_shapes *shapes = shapes_of(ctx, &below, 1);

    enum { COUNT = 3000 };

    place *points = test_memory(COUNT, sizeof *points);
    for (int i = 0; i < COUNT; i++) {
        const double x = ldexp(random_uniform(-70, 80), -(i % 40));
        points[i] = (place){i % 3 == 0 ? x : nextafter(x, i % 3 == 1 ? -90 : 90), x};
    }
    const int64_t *found = joined(ctx, shapes, points, COUNT, NULL, ON_BACKEND);
    for (int i = 0; i < COUNT; i++) assert_int_equal(found[i], i % 3 == 2 ? -1 : 0);
    pentad_qtm_shapes_destroy(shapes);
}

static void poles_the_antimeridian_and_specks_are_found(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    polygon boxes[] = {box_of(80, -180, 90, 180),    box_of(-90, 0, -85, 360),
                       box_of(10, 170, 20, 190),     box_of(0, -170, 30, 170),
                       box_of(-40, -180, -30, -175), box_of(-50, 7, -50 + 1e-9, 7 + 1e-9)};
    for (size_t k = 0; k < LENGTH(boxes); k++) boxes[k].shape = (int64_t)k;
    const place points[] = {{90, 33},
                            {80, 360},
                            {-90, -120},
                            {15, 180},
                            {15, -175},
                            {15, -170},
                            {15, 191},
                            {25, 175},
                            {-35, -180},
                            {-35, 179},
                            {-50 + 5e-10, 7 + 5e-10},
                            {-50, 7 + 2e-9},
                            {NAN, 0},
                            {15, NAN}};
    const int64_t expected[] = {0, 0, 1, 2, 2, 2, 3, -1, 4, -1, 5, -1, -1, -1};
    pentad_qtm_shapes *shapes = shapes_of(ctx, boxes, LENGTH(boxes));
    assert_memory_equal(joined(ctx, shapes, points, LENGTH(points), NULL, ON_BACKEND), expected,
                        sizeof expected);
    pentad_qtm_shapes_destroy(shapes);
}

static void a_towns_parcels_are_told_apart(void **state)
{
    pentad_context *ctx = context_or_skip(state);

    enum { PARCELS = 300, COUNT = 2002 };

    const place town = {51.5, 0};
    polygon *parcels = test_memory(PARCELS, sizeof *parcels);
    for (int k = 0; k < PARCELS; k++) {
        parcels[k] = random_star(random_place_near(town, 0.01), 0.001, k ? 6 : 3000, 0x1p-30);
        parcels[k].shape = k;
    }
    place *points = test_memory(COUNT, sizeof *points);
    for (int i = 0; i < COUNT; i++)
        points[i] = random_place_near(i % 8 ? town : parcels[0].places[0], i % 8 ? 0.012 : 0.001);
    pentad_qtm_shapes *shapes = shapes_of(ctx, parcels, PARCELS);
    assert_true(assert_first_holders(parcels, PARCELS, points, COUNT,
                                     joined(ctx, shapes, points, COUNT, NULL, ON_BACKEND)) >
                COUNT / 4);
    pentad_qtm_shapes_destroy(shapes);
}

static void a_polygon_added_after_a_join_counts_and_a_refused_one_does_not(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const place point = {5, 5};
    pentad_qtm_shapes *shapes;
    assert_fails(pentad_qtm_shapes_create(ctx, -1, &shapes), PENTAD_ERROR_ARGUMENT, "count");
    assert_ok(pentad_qtm_shapes_create(ctx, 3, &shapes));
    const polygon box = box_of(0, 0, 10, 10);
    const place_columns p = places_on_host(box.places, 4), two = places_on_host(box.places, 2);
    const pentad_array sizes = pentad_vector((int32_t[]){3}, PENTAD_INT32, 1);
    assert_fails(pentad_qtm_shapes_add(shapes, 3, &p.latitudes, &p.longitudes, NULL),
                 PENTAD_ERROR_ARGUMENT, "shape");
    assert_int_not_equal(pentad_qtm_shapes_add(shapes, 0, &two.latitudes, &two.longitudes, NULL),
                         PENTAD_OK);
    assert_int_not_equal(pentad_qtm_shapes_add(shapes, 0, &p.latitudes, &p.longitudes, &sizes),
                         PENTAD_OK);
    box.places[3].latitude = NAN;
    assert_fails(pentad_qtm_shapes_add(shapes, 0, &p.latitudes, &p.longitudes, NULL),
                 PENTAD_ERROR_DATA, "position 3");
    assert_int_equal(*joined(ctx, shapes, &point, 1, NULL, ON_BACKEND), -1);

    box.places[3].latitude = 10;
    assert_ok(pentad_qtm_shapes_add(shapes, 1, &p.latitudes, &p.longitudes, NULL));
    assert_fails(pentad_qtm_shapes_add(shapes, 0, &p.latitudes, &p.longitudes, NULL),
                 PENTAD_ERROR_ARGUMENT, "shape");
    assert_int_equal(*joined(ctx, shapes, &point, 1, NULL, ON_BACKEND), 1);
    pentad_qtm_shapes_destroy(shapes);
    pentad_qtm_shapes_destroy(NULL);
}

static void a_point_out_of_range_is_named_or_skipped(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const polygon globe = box_of(-90, -180, 90, 180);
    pentad_qtm_shapes *shapes = shapes_of(ctx, &globe, 1);
    pentad_qtm_options lenient = options_for(PENTAD_QTM_IDS_NATIVE);
    lenient.skip_invalid = true;
    for (layout how = 0; how < LAYOUTS; how++) {
        place *points = grid_points(901);
        points[555].longitude = 361;
        points[900].latitude = 91;
        laid_array unused;
        assert_fails(run(ctx, shapes, points, 901, NULL, how, &unused), PENTAD_ERROR_DATA,
                     "longitudes[555]");
        const int64_t *found = joined(ctx, shapes, points, 901, &lenient, how);
        for (int i = 0; i < 901; i++) assert_int_equal(found[i], i == 555 || i == 900 ? -1 : 0);
    }

    pentad_array angles = pentad_vector(&(double){1}, PENTAD_FLOAT64, 1 << 22);
    angles.strides[0] = 0;
    const pentad_array found = test_array(ctx, PENTAD_HOST, PENTAD_INT32, 1, angles.shape);
    cancel_calls(ctx, true);
    assert_fails(pentad_qtm_join(shapes, &angles, &angles, NULL, &found), PENTAD_ERROR_CANCELLED,
                 "");
    pentad_qtm_shapes_destroy(shapes);
}

static void a_wrong_shape_fails_verification(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    pentad_qtm_shapes *shapes = shapes_of(ctx, random_stars(10), 10);
    const place *points = grid_points(5000);
    laid_array found;
    assert_ok(run(ctx, shapes, points, 5000, NULL, ON_HOST, &found));
    const place_columns p = lay_out_places(ctx, points, 5000, ON_BACKEND);
    for (int wrong = 0; wrong < 2; wrong++) {
        ((int64_t *)found.view.data)[4321] += wrong;
        const pentad_array checked = copy_to_backend(ctx, &found.view);
        pentad_verification report = blank_report();
        assert_ok(
            pentad_qtm_join_verify(shapes, &p.latitudes, &p.longitudes, NULL, &checked, &report));
        assert_true(report.passed == !wrong && report.error == wrong && report.checked == 5000);
        assert_int_equal(report.worst, wrong ? 4321 : -1);
    }
    pentad_qtm_shapes_destroy(shapes);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_count_in_any_layout_finds_its_first_shape),
        cmocka_unit_test(a_polygon_holds_its_boundary_and_nothing_beyond),
        cmocka_unit_test(the_last_bit_decides_a_side),
        cmocka_unit_test(poles_the_antimeridian_and_specks_are_found),
        cmocka_unit_test(a_towns_parcels_are_told_apart),
        cmocka_unit_test(a_polygon_added_after_a_join_counts_and_a_refused_one_does_not),
        cmocka_unit_test(a_point_out_of_range_is_named_or_skipped),
        cmocka_unit_test(a_wrong_shape_fails_verification),
    };
    return run_on_every_backend(tests, argc, argv);
}
