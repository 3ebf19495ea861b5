/* The grid's maps: what they frame, what their pixels hold, and what lies on top. */
#include <math.h>

#include "pictures.h"
#include "qtm/map.h"

static figure map_of(const figure_place *places, const double *values, int64_t count, int level,
                     bool is_count)
{
    int64_t *cells = cli_alloc(count, sizeof *cells);
    for (int64_t i = 0; i < count; i++)
        cells[i] = pentad_qtm_cell_at(places[i].latitude, places[i].longitude, level,
                                      PENTAD_QTM_GEOMETRY_EQUAL_AREA);
    const qtm_map_layer layer = {
        "<Tom & Jerry>", pentad_vector(cells, PENTAD_INT64, count),    PENTAD_QTM_IDS_NATIVE,
        level,           pentad_vector(values, PENTAD_FLOAT64, count), "mean of <b>",
        is_count};
    figure f;
    assert_true(qtm_map_cells(qtm_map_plain(NULL, PENTAD_QTM_GEOMETRY_EQUAL_AREA), &layer, &f));
    return f;
}

/* Counted by rows from the south. */
static int64_t pixel_at(const figure *f, double latitude, double longitude)
{
    const double x = fmod(longitude - f->x.low + 720, 360) / (f->x.high - f->x.low);
    const double y = (latitude - f->y.low) / (f->y.high - f->y.low);
    assert_true(x < 1 && y >= 0 && y < 1);
    return (int64_t)(y * (double)f->image.shape[0]) * f->image.shape[1] +
           (int64_t)(x * (double)f->image.shape[1]);
}

static double value_at(const figure *f, double latitude, double longitude)
{
    return ((const double *)f->image.data)[pixel_at(f, latitude, longitude)];
}

static const char *svg_of(const figure *f)
{
    FILE *stream = capture_begin();
    assert_true(figure_write_svg(stream, f));
    return (const char *)capture_end(stream).bytes;
}

static void tiny_cells_show_as_dots_on_a_world_map(void **state)
{
    (void)state;
    const figure_place places[] = {{60.1, -150.1}, {-45.1, 170.1}, {-30.1, -60.1},
                                   {10.1, 20.1},   {10.101, 20.1}, {1, 90}};
    const double values[] = {1, 2, 3, 100, 300, NAN};
    const figure counts = map_of(places, values, 6, 20, true),
                 means = map_of(places, values, 6, 20, false);
    assert_true(counts.x.low == -180 && counts.x.high == 180 && counts.y.low == -90 &&
                counts.y.high == 90);
    for (int k = 0; k < 3; k++)
        assert_true(value_at(&counts, places[k].latitude + 0.5, places[k].longitude) == values[k]);
    assert_true(value_at(&counts, 10.1, 20.1) == 300 && value_at(&means, 10.1, 20.1) == 200);
    assert_true(isnan(value_at(&counts, 1, 90)) && isnan(value_at(&counts, 13, 20)));
    assert_true(counts.value.logarithmic && !means.value.logarithmic);

    const char *svg = svg_of(&means);
    assert_contains(svg, ">&lt;Tom &amp; Jerry&gt;</text>");
    assert_contains(svg, ">mean of &lt;b&gt;</text>");
    assert_contains(svg, ">120°W</text>");
}

static void a_region_is_framed_across_the_antimeridian(void **state)
{
    (void)state;
    const figure_place places[] = {{-16, 177}, {-19, -178}, {-17, 179.9}};
    const figure f = map_of(places, (double[]){1, 2, 3}, 3, 7, true);
    assert_true(f.x.high - f.x.low < 10 && f.y.high - f.y.low < 6);
    for (int k = 0; k < 3; k++) {
        double centre[2];
        pentad_qtm_cell_center(pentad_qtm_cell_at(places[k].latitude, places[k].longitude, 7, 0), 0,
                               centre);
        assert_true(value_at(&f, centre[0], centre[1]) == k + 1);
    }
    assert_contains(svg_of(&f), ">178°E</text>");
    assert_contains(svg_of(&f), ">178°W</text>");
}

static void any_one_cell_fills_its_frame_and_no_cell_leaves_the_world_blank(void **state)
{
    (void)state;
    const figure_place places[] = {{90, 0}, {-90, 0}, {0, 180}, {51.5, -1e-9}};
    for (size_t k = 0; k < LENGTH(places); k++) {
        const figure f = map_of(&places[k], NULL, 1, k == 1 ? 0 : PENTAD_QTM_MAX_LEVEL, false);
        int64_t painted = 0;
        for (int64_t at = 0; at < pentad_array_count(&f.image); at++)
            painted += !isnan(((const double *)f.image.data)[at]);
        assert_in_range(painted, pentad_array_count(&f.image) / 10,
                        pentad_array_count(&f.image) - 1);
        assert_null(strstr(svg_of(&f), "nan "));
    }
    const figure f = map_of((figure_place[]){{NAN, NAN}}, NULL, 1, 5, false);
    assert_true(f.x.high - f.x.low == 360 && isnan(value_at(&f, 0, 0)));
}

static const uint8_t *color_at(const figure *f, const image_data *png, double latitude,
                               double longitude)
{
    const int64_t at = pixel_at(f, latitude, longitude), width = f->image.shape[1];
    assert_int_equal(png->pixels.shape[1], width);
    return (const uint8_t *)png->pixels.data +
           3 * ((f->image.shape[0] - 1 - at / width) * width + at % width);
}

static void a_cover_shows_its_levels_under_its_outline(void **state)
{
    (void)state;
    pentad_context *ctx;
    assert_ok(pentad_context_create(NULL, &ctx));
    const pentad_qtm_circle circle = {40, 175, 10};
    pentad_qtm_set *set;
    assert_ok(pentad_qtm_cover_circle(ctx, &circle, 7, PENTAD_QTM_MODE_INSIDE, NULL, &set));
    qtm_map *map = qtm_map_plain(ctx, PENTAD_QTM_GEOMETRY_EQUAL_AREA);
    figure flat = {0}, compact = {0};
    assert_true(qtm_map_add_circle(map, &circle) && qtm_map_set(map, "", set, 7, &flat) &&
                qtm_map_set(map, "", set, PENTAD_QTM_ANY_LEVEL, &compact));
    pentad_qtm_set_destroy(set);
    pentad_context_destroy(ctx);
    assert_true(value_at(&compact, 40, 175) < 6 && compact.value.high == 7);
    assert_true(value_at(&flat, 40, -175) == 0 && isnan(value_at(&flat, 49, -175)));

    FILE *stream = capture_begin();
    assert_true(figure_write_png(stream, &flat));
    const input_file file = capture_end(stream);
    const image_data png = picture_in(saved("map.png", file.bytes, file.size), IMAGE_COLORS);
    const uint8_t *outline = color_at(&flat, &png, 50, 175),
                  *inside = color_at(&flat, &png, 48, 176);
    assert_true(outline[0] > 200 && outline[2] < 100 && inside[2] > inside[0] + 30);
}

/* The octants come in two pieces. Sites 0 and 10 would take the same colour if they did not meet.
 */
static void regions_that_meet_differ_in_colour(void **state)
{
    (void)state;
    double angles[11] = {80, [10] = -80};
    const pentad_array sites = pentad_vector(angles, PENTAD_FLOAT64, 11);
    qtm_site_map *map =
        qtm_site_map_create(qtm_map_plain(NULL, PENTAD_QTM_GEOMETRY_EQUAL_AREA), &sites, &sites, 0);
    for (int first = 0; first < 8; first += 4) {
        const int32_t site = first ? 10 : 0, nearest[] = {site, site, site, site};
        const float distances[] = {(float)first, 1, 2, 3};
        const pentad_array found = pentad_vector(nearest, PENTAD_INT32, 4);
        const pentad_array far = pentad_vector(distances, PENTAD_FLOAT32, 4);
        qtm_site_map_take(map, first, &found, &far);
    }
    figure regions = {0}, distances = {0};
    assert_true(qtm_site_map_regions(map, "", &regions) &&
                qtm_site_map_distances(map, "", "km", &distances));
    assert_true(value_at(&regions, 45, 45) == value_at(&regions, 45, -135));
    assert_true(fabs(value_at(&regions, 45, 45) - value_at(&regions, -45, 45)) >= 1);
    assert_true(value_at(&distances, -45, 45) == 4 && value_at(&distances, 45, -45) == 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        format_test(tiny_cells_show_as_dots_on_a_world_map),
        format_test(a_region_is_framed_across_the_antimeridian),
        format_test(any_one_cell_fills_its_frame_and_no_cell_leaves_the_world_blank),
        picture_test(a_cover_shows_its_levels_under_its_outline),
        format_test(regions_that_meet_differ_in_colour),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
