/* Covers of polygons and circles, against points of each cell and against the reference. */
#include <math.h>

#include "polygons.h"

enum { MODES = 3, SEGMENTS = 12 };

/* A polygon, or without one a circle. */
typedef struct region {
    const polygon *polygon;
    pentad_qtm_circle circle;
} region;

static bool region_holds(const region *r, place p)
{
    if (r->polygon) return polygon_holds(r->polygon, p);
    const place centre = {r->circle.latitude, r->circle.longitude};
    return degrees_between(direction_of(centre), direction_of(p)) <= r->circle.radius;
}

static pentad_qtm_set *cover_of(pentad_context *ctx, const region *r, int level,
                                pentad_qtm_mode mode, pentad_qtm_geometry geometry)
{
    const pentad_qtm_options options = options_in(geometry, PENTAD_QTM_IDS_NATIVE);
    pentad_qtm_set *set;
    if (!r->polygon) {
        assert_ok(pentad_qtm_cover_circle(ctx, &r->circle, level, mode, &options, &set));
        return set;
    }
    pentad_qtm_shapes *shapes = shapes_of(ctx, r->polygon, 1);
    assert_ok(pentad_qtm_cover(shapes, 0, level, mode, &options, &set));
    pentad_qtm_shapes_destroy(shapes);
    return set;
}

static int64_t count_of(pentad_context *ctx, region r, int level, pentad_qtm_mode mode,
                        pentad_qtm_geometry geometry)
{
    pentad_qtm_set *set = cover_of(ctx, &r, level, mode, geometry);
    const int64_t count = pentad_qtm_set_count(set, level);
    pentad_qtm_set_destroy(set);
    return count;
}

static bool has(const pentad_qtm_set *set, int64_t cell)
{
    uint8_t is_in = 0;
    const pentad_array cells = pentad_vector(&cell, PENTAD_INT64, 1);
    const pentad_array contained = pentad_vector(&is_in, PENTAD_UINT8, 1);
    assert_ok(pentad_qtm_set_contains(set, &cells, PENTAD_QTM_ANY_LEVEL, NULL, &contained));
    return is_in;
}

static int64_t count_of_difference(const pentad_qtm_set *a, const pentad_qtm_set *b, int level)
{
    pentad_qtm_set *rest;
    assert_ok(pentad_qtm_set_difference(a, b, &rest));
    const int64_t count = pentad_qtm_set_count(rest, level);
    pentad_qtm_set_destroy(rest);
    return count;
}

/* A point of the boundary, or of the hole's, moved by up to `reach` degrees. */
static place place_near_boundary(const region *r, double reach)
{
    if (r->polygon) {
        const int64_t *sizes = r->polygon->ring_sizes;
        const int ring = sizes[1] && random_bits() % 4 == 0;
        const place *corners = r->polygon->places + ring * sizes[0];
        const int64_t k = (int64_t)(random_bits() % (uint64_t)sizes[ring]);
        const place a = corners[k], b = corners[(k + 1) % sizes[ring]];
        const double along = fmax(random_uniform(-0.2, 1), 0);
        return random_place_near((place){a.latitude + along * (b.latitude - a.latitude),
                                         a.longitude + along * (b.longitude - a.longitude)},
                                 reach);
    }
    const double radians = M_PI / 180, bearing = random_uniform(0, 2 * M_PI);
    const double tilt = r->circle.latitude * radians, radius = r->circle.radius * radians;
    const double north = sin(radius) * cos(bearing), east = sin(radius) * sin(bearing);
    const double x = cos(tilt) * cos(radius) - sin(tilt) * north;
    const double z = sin(tilt) * cos(radius) + cos(tilt) * north;
    return random_place_near(
        (place){atan2(z, hypot(x, east)) / radians, r->circle.longitude + atan2(east, x) / radians},
        reach);
}

/* Gives whether its points show that the boundary cuts the cell. `is_in` is by mode. */
static bool check_cell(const region *r, int64_t cell, pentad_qtm_geometry geometry,
                       const bool is_in[MODES])
{
    const triangle t = triangle_of_id(cell, pentad_qtm_cell_level(cell), PENTAD_QTM_IDS_NATIVE);
    const place centre = place_in(t, geometry, (double[]){1, 1, 1});
    const bool has_centre = region_holds(r, centre);
    assert_int_equal(is_in[PENTAD_QTM_MODE_CENTER], has_centre);

    /* Moved just inside, since a boundary that only grazes the cell may count either way. */
    place outline[3 * SEGMENTS];
    assert_true(pentad_qtm_cell_boundary(cell, geometry, SEGMENTS, &outline->latitude));
    int held = has_centre;
    for (const place *p = outline; p < outline + LENGTH(outline); p++)
        held += region_holds(r, (place){p->latitude + 1e-4 * (centre.latitude - p->latitude),
                                        p->longitude + 1e-4 * (centre.longitude - p->longitude)});
    if (held > 0) assert_true(is_in[PENTAD_QTM_MODE_TOUCHING]);
    if (held <= 3 * SEGMENTS) assert_false(is_in[PENTAD_QTM_MODE_INSIDE]);
    return held > 0 && held <= 3 * SEGMENTS;
}

/* The cells of many points of the boundary. */
static pentad_qtm_set *cells_on_boundary(pentad_context *ctx, const region *r, int level,
                                         pentad_qtm_geometry geometry)
{
    int64_t ids[1500];
    for (size_t i = 0; i < LENGTH(ids); i++) {
        const place p = place_near_boundary(r, 0);
        ids[i] = pentad_qtm_cell_at(p.latitude, p.longitude, level, geometry);
    }
    const pentad_array cells = pentad_vector(ids, PENTAD_INT64, LENGTH(ids));
    pentad_qtm_set *set;
    assert_ok(pentad_qtm_set_from_cells(ctx, &cells, level, NULL, &set));
    return set;
}

/* Points can miss a sliver, so a few more cells may be cut than they show. */
static void check_cells(pentad_context *ctx, const region *r, pentad_qtm_set *const sets[MODES],
                        int level, pentad_qtm_geometry geometry)
{
    enum { COUNT = 150 };

    int64_t cells[COUNT];
    uint8_t contained[MODES][COUNT];
    for (int i = 0; i < COUNT; i++) {
        const place p = i % 10 ? place_near_boundary(r, ldexp(90, -level)) : random_place();
        cells[i] = pentad_qtm_cell_at(p.latitude, p.longitude, level, geometry);
    }
    const pentad_array host = pentad_vector(cells, PENTAD_INT64, COUNT);
    const pentad_array asked = copy_to_backend(ctx, &host);
    for (int mode = 0; mode < MODES; mode++) {
        const pentad_array answers = pentad_vector(contained[mode], PENTAD_UINT8, COUNT);
        assert_ok(pentad_qtm_set_contains(sets[mode], &asked, level, NULL, &answers));
    }
    pentad_qtm_set *crossed = cells_on_boundary(ctx, r, level, geometry);
    assert_int_equal(count_of_difference(crossed, sets[PENTAD_QTM_MODE_TOUCHING], level), 0);
    int unproven = 0;
    for (int i = 0; i < COUNT; i++) {
        const bool is_in[MODES] = {contained[0][i], contained[1][i], contained[2][i]};
        const bool is_cut = check_cell(r, cells[i], geometry, is_in);
        unproven += !is_cut && is_in[PENTAD_QTM_MODE_TOUCHING] && !is_in[PENTAD_QTM_MODE_INSIDE] &&
                    !has(crossed, cells[i]);
    }
    pentad_qtm_set_destroy(crossed);
    assert_in_range(unproven, 0, COUNT / 30);
}

static void check_region(pentad_context *ctx, region r, int level, pentad_qtm_geometry geometry)
{
    pentad_context *reference = extra_context(PENTAD_BACKEND_REFERENCE, 1);
    pentad_qtm_set *sets[MODES];
    for (int mode = 0; mode < MODES; mode++) {
        sets[mode] = cover_of(ctx, &r, level, mode, geometry);
        if (backend_under_test() == PENTAD_BACKEND_REFERENCE) continue;
        pentad_qtm_set *expected = cover_of(reference, &r, level, mode, geometry);
        assert_int_equal(count_of_difference(sets[mode], expected, level), 0);
        assert_int_equal(count_of_difference(expected, sets[mode], level), 0);
        pentad_qtm_set_destroy(expected);
    }
    assert_int_equal(
        count_of_difference(sets[PENTAD_QTM_MODE_INSIDE], sets[PENTAD_QTM_MODE_CENTER], level), 0);
    assert_int_equal(
        count_of_difference(sets[PENTAD_QTM_MODE_CENTER], sets[PENTAD_QTM_MODE_TOUCHING], level),
        0);
    check_cells(ctx, &r, sets, level, geometry);
    for (int mode = 0; mode < MODES; mode++) pentad_qtm_set_destroy(sets[mode]);
}

/* The poles, the antimeridian, vertices of the octahedron, and anywhere. */
static const place centres[] = {{33, 17},  {0, 0},         {-20, 180}, {89, 40},
                                {0, -270}, {-89.999, 135}, {61, 271}};

static void ragged_polygons_with_holes_are_covered_at_any_scale(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    for (size_t k = 0; k < LENGTH(centres) * LENGTH(geometries); k++) {
        place centre = centres[k % LENGTH(centres)];
        const int level = 4 + (int)(k * 5 % 19);
        const double radius = ldexp(k % 3 ? 600 : 1100, -level);
        centre.latitude = fmax(fmin(centre.latitude, 89.9 - radius), radius - 89.9);
        const polygon star = random_star(centre, radius, 9, 0x1p-44);
        check_region(ctx, (region){.polygon = &star}, level, geometries[k % 4]);
    }
}

static void caps_bands_and_wide_boxes_are_covered(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const polygon boxes[] = {box_of(71.3, -180, 90, 180), box_of(-84, -180, -74, 180),
                             box_of(-12.3, -170, 41, 170), box_of(-90, 170.1, -61, 190.3),
                             box_of(50, 351, -3.3, 13)};
    for (size_t k = 0; k < LENGTH(boxes) * LENGTH(geometries); k++)
        check_region(ctx, (region){.polygon = &boxes[k / 4]}, 5, geometries[k % 4]);
}

static void circles_are_covered_at_any_scale(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    for (size_t k = 0; k < LENGTH(centres) * LENGTH(geometries); k++) {
        const place centre = centres[k % LENGTH(centres)];
        const int level = 3 + (int)(k * 5 % 19);
        const double reach = ldexp(random_uniform(300, 900), -level);
        const pentad_qtm_circle circle = {centre.latitude, remainder(centre.longitude, 360),
                                          k % 5 ? reach : 180 - reach};
        check_region(ctx, (region){.circle = circle}, level, geometries[k % 4]);
    }
}

/* Row r of the four northern octants has 4 (2r + 1) cells, and 30 N lies at row N / sqrt(2). */
static void whole_rows_have_their_counts(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const polygon cap = box_of(30, -180, 90, 180), globe = box_of(-90, -180, 90, 180);
    const region caps[] = {{.polygon = &cap}, {.circle = {90, 12, 60}}};
    for (size_t k = 0; k < LENGTH(caps); k++) {
        const int64_t rows = 181; /* 181.02 at level 8. */
        assert_int_equal(count_of(ctx, caps[k], 8, PENTAD_QTM_MODE_INSIDE, 0), 4 * rows * rows);
        assert_int_equal(count_of(ctx, caps[k], 8, PENTAD_QTM_MODE_CENTER, 0), 4 * rows * rows);
        assert_int_equal(count_of(ctx, caps[k], 8, PENTAD_QTM_MODE_TOUCHING, 0),
                         4 * (rows + 1) * (rows + 1));
    }
    for (size_t k = 0; k < MODES * LENGTH(geometries); k++) {
        assert_int_equal(
            count_of(ctx, (region){.polygon = &globe}, 5, k % MODES, geometries[k % 4]), 8 << 10);
        assert_int_equal(
            count_of(ctx, (region){.circle = {1, 2, 180}}, 5, k % MODES, geometries[k % 4]),
            8 << 10);
    }
}

static void a_speck_touches_only_its_own_cell(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    for (size_t k = 0; k < 40; k++) {
        const pentad_qtm_geometry geometry = geometries[k % 4];
        const triangle t = random_triangle((int)k / 2);
        const place p = place_in(t, geometry, (double[]){2, 1, 1.5});
        const double size = ldexp(0.1, -t.level);
        const polygon box = box_of(p.latitude, p.longitude, p.latitude + size, p.longitude + size);
        const region r = {k / 4 % 2 ? &box : NULL, {p.latitude, p.longitude, k % 3 ? size : 0}};
        assert_int_equal(count_of(ctx, r, t.level, PENTAD_QTM_MODE_CENTER, geometry), 0);
        assert_int_equal(count_of(ctx, r, t.level, PENTAD_QTM_MODE_INSIDE, geometry), 0);
        pentad_qtm_set *set = cover_of(ctx, &r, t.level, PENTAD_QTM_MODE_TOUCHING, geometry);
        assert_int_equal(pentad_qtm_set_count(set, t.level), 1);
        assert_true(has(set, id_of_triangle(t, PENTAD_QTM_IDS_NATIVE)));
        pentad_qtm_set_destroy(set);
    }
}

/* Its sides lie on the edges of cells, where only the rule for ties says which cell has a point. */
static void the_cell_of_any_point_on_the_boundary_touches(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const polygon boxes[] = {box_of(0, 0, 45, 90), box_of(-90, 90, 0, 180),
                             box_of(-22.5, -180, 90, -90)};
    for (size_t k = 0; k < LENGTH(boxes) * LENGTH(geometries); k++) {
        const region r = {.polygon = &boxes[k / 4]};
        pentad_qtm_set *set = cover_of(ctx, &r, 4, PENTAD_QTM_MODE_TOUCHING, geometries[k % 4]);
        for (int i = 0; i < 100; i++) {
            const place p = place_near_boundary(&r, 0);
            assert_true(
                has(set, pentad_qtm_cell_at(p.latitude, p.longitude, 4, geometries[k % 4])));
        }
        pentad_qtm_set_destroy(set);
    }
}

static void several_polygons_are_covered_as_their_union(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    polygon stars[3];
    for (int k = 0; k < 3; k++) stars[k] = random_star((place){10, 15.0 * k}, 20, 8, 0x1p-40);
    for (int mode = 0; mode < MODES; mode++) {
        pentad_qtm_set *parts[3], *pair, *all, *found;
        stars[2].shape = 0;
        for (int k = 0; k < 3; k++)
            parts[k] = cover_of(ctx, &(region){.polygon = &stars[k]}, 6, mode, 0);
        assert_ok(pentad_qtm_set_union(parts[0], parts[1], &pair));
        assert_ok(pentad_qtm_set_union(pair, parts[2], &all));
        stars[2].shape = 2;
        pentad_qtm_shapes *shapes = shapes_of(ctx, stars, 3);
        for (int64_t k = -1; k <= 2; k++) {
            const int64_t shape = k < 0 ? PENTAD_QTM_ALL_SHAPES : k;
            const pentad_qtm_set *expected = shape < 0 ? all : shape == 0 ? pair : parts[2];
            assert_ok(pentad_qtm_cover(shapes, shape, 6, mode, NULL, &found));
            assert_int_equal(count_of_difference(found, expected, 6), 0);
            assert_int_equal(pentad_qtm_set_count(found, 6),
                             shape == 1 ? 0 : pentad_qtm_set_count(expected, 6));
            pentad_qtm_set_destroy(found);
        }
        pentad_qtm_shapes_destroy(shapes);
        for (int k = 0; k < 3; k++) pentad_qtm_set_destroy(parts[k]);
        pentad_qtm_set_destroy(pair);
        pentad_qtm_set_destroy(all);
    }
}

static void assert_estimate_is_close(pentad_context *ctx, region r, int level, double cells,
                                     double compact)
{
    pentad_qtm_set *set =
        cover_of(ctx, &r, level, PENTAD_QTM_MODE_CENTER, PENTAD_QTM_GEOMETRY_EQUAL_AREA);
    pentad_array list;
    assert_ok(pentad_qtm_set_compact(set, NULL, &list));
    assert_at_most(fabs(cells / (double)pentad_qtm_set_count(set, level) - 1), 0.02);
    assert_at_most(fabs(log(compact / (double)list.shape[0])), log(4));
    pentad_array_free(ctx, &list);
    pentad_qtm_set_destroy(set);
}

static void sizes_are_estimated_and_huge_or_long_covers_stop(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const polygon star = random_star((place){40, 100}, 25, 12, 0x1p-40);
    const pentad_qtm_circle circle = {-50, 179, 20};
    pentad_qtm_shapes *shapes = shapes_of(ctx, &star, 1);
    double cells, compact;
    assert_ok(pentad_qtm_cover_estimate(shapes, 0, 9, &cells, &compact));
    assert_estimate_is_close(ctx, (region){.polygon = &star}, 9, cells, compact);
    assert_ok(pentad_qtm_cover_circle_estimate(&circle, 9, &cells, &compact));
    assert_estimate_is_close(ctx, (region){.circle = circle}, 9, cells, compact);

    pentad_qtm_set *set;
    assert_fails(pentad_qtm_cover(shapes, 1, 5, 0, NULL, &set), PENTAD_ERROR_ARGUMENT, "shape");
    assert_fails(pentad_qtm_cover(shapes, 0, 30, 0, NULL, &set), PENTAD_ERROR_ARGUMENT,
                 "level is 30");
    assert_fails(pentad_qtm_cover_circle(ctx, &(pentad_qtm_circle){0, 0, -1}, 5, 0, NULL, &set),
                 PENTAD_ERROR_ARGUMENT, "radius");
    assert_fails(pentad_qtm_cover_circle(ctx, &(pentad_qtm_circle){91, 0, 1}, 5, 0, NULL, &set),
                 PENTAD_ERROR_ARGUMENT, "latitude");
    cancel_calls(ctx, true);
    assert_fails(pentad_qtm_cover(shapes, 0, 18, 0, NULL, &set), PENTAD_ERROR_CANCELLED, "");
    assert_fails(pentad_qtm_cover_circle(ctx, &circle, 18, 0, NULL, &set), PENTAD_ERROR_CANCELLED,
                 "");
    pentad_qtm_shapes_destroy(shapes);

    /* A perimeter of some 10^13 cells. */
    const polygon comb = random_star((place){0, 0}, 80, 100000, 0x1p-40);
    shapes = shapes_of(ctx, &comb, 1);
    assert_fails(pentad_qtm_cover(shapes, 0, 29, 0, NULL, &set), PENTAD_ERROR_MEMORY, "");
    assert_null(set);
    pentad_qtm_shapes_destroy(shapes);
}

static void the_cover_of_another_mode_fails_verification(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const polygon star = random_star((place){-30, 170}, 25, 12, 0x1p-40);
    const region regions[] = {{.polygon = &star}, {.circle = {70, 10, 25}}};
    pentad_qtm_shapes *shapes = shapes_of(ctx, &star, 1);
    for (size_t k = 0; k < MODES * LENGTH(regions); k++) {
        const region *r = &regions[k / MODES];
        const pentad_qtm_options options = options_in(geometries[k % 4], PENTAD_QTM_IDS_NATIVE);
        pentad_qtm_set *set = cover_of(ctx, r, 5, k % MODES, options.geometry);
        for (int mode = 0; mode < MODES; mode++) {
            pentad_verification report = blank_report();
            assert_ok(r->polygon
                          ? pentad_qtm_cover_verify(shapes, 0, 5, mode, &options, set, &report)
                          : pentad_qtm_cover_circle_verify(ctx, &r->circle, 5, mode, &options, set,
                                                           &report));
            assert_int_equal(report.passed, mode == (int)(k % MODES));
            assert_true(report.checked > 100 && report.bound == 0);
            assert_int_equal(pentad_qtm_cell_level(report.worst), report.passed ? -1 : 5);
        }
        pentad_qtm_set_destroy(set);
    }
    pentad_qtm_shapes_destroy(shapes);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ragged_polygons_with_holes_are_covered_at_any_scale),
        cmocka_unit_test(caps_bands_and_wide_boxes_are_covered),
        cmocka_unit_test(circles_are_covered_at_any_scale),
        cmocka_unit_test(whole_rows_have_their_counts),
        cmocka_unit_test(a_speck_touches_only_its_own_cell),
        cmocka_unit_test(the_cell_of_any_point_on_the_boundary_touches),
        cmocka_unit_test(several_polygons_are_covered_as_their_union),
        cmocka_unit_test(sizes_are_estimated_and_huge_or_long_covers_stop),
        cmocka_unit_test(the_cover_of_another_mode_fails_verification),
    };
    return run_on_every_backend(tests, argc, argv);
}
