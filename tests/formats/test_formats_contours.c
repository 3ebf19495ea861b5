/* Contour lines: where they are traced, and how PNG and SVG show them. */
#include "figures/contours.h"
#include "pictures.h"

static figure field_of(double (*value)(double x, double y), int rows, int columns)
{
    figure f = {.contours = true, .y_down = true};
    assert_true(cli_array(PENTAD_FLOAT64, 2, (int64_t[]){rows, columns}, &f.image));
    for (int y = 0; y < rows; y++)
        for (int x = 0; x < columns; x++)
            ((double *)f.image.data)[y * columns + x] =
                value((x + 0.5) / columns, (y + 0.5) / rows);
    return f;
}

/* For a drawing of 500 by 500 pixels. */
static contour_set traced(const figure *f)
{
    picture p;
    contour_set set = {0};
    const palette colors = palette_for(f);
    assert_true(picture_of(f, false, &p) && contours_trace(&p, &colors, 500, 500, &set));
    return set;
}

static double cone(double x, double y)
{
    return hypot(x - 0.5, y - 0.45);
}

static void the_contours_of_a_cone_are_whole_circles(void **state)
{
    (void)state;
    /* The last is averaged down to the drawing's size. */
    for (int side = 60; side < 1100; side *= 17) {
        figure f = field_of(cone, side, side + 7);
        f.value.high = 0.4;
        f.y_down = side == 60;
        const contour_set set = traced(&f);
        assert_int_equal(set.count, 7);
        for (int level = 0; level < set.count; level++) {
            const contour *c = &set.contours[level];
            const double radius = 25 * (level + 1), middle = f.y_down ? 225 : 275;
            double length = 0;
            for (int64_t k = 0; k < c->count; k++) {
                const contour_point a = c->pieces[k][0], b = c->pieces[k][1];
                assert_at_most(fabs(hypot(a.x - 250.0, a.y - middle) - radius), 1); /* A pixel. */
                length += hypotf(a.x - b.x, a.y - b.y);
            }
            assert_at_most(fabs(length / (2 * M_PI * radius) - 1), 0.03);
        }
    }
}

static void at_a_saddle_the_corners_on_the_side_of_the_mean_stay_joined(void **state)
{
    (void)state;
    const figure f = {.image = pentad_matrix((double[]){1, 0, 0, 1}, PENTAD_FLOAT64, 2, 2),
                      .y_down = true};
    const contour_set set = traced(&f);
    assert_int_equal(set.count, 9);
    for (const contour *c = set.contours; c < set.contours + set.count; c++) {
        for (int64_t k = 0; k < c->count; k++) {
            /* Low lines keep clear of the diagonal through the ones, and high lines of the other.
             */
            const contour_point a = c->pieces[k][0], b = c->pieces[k][1];
            if (c->fraction < 0.45) assert_true((a.x > a.y) == (b.x > b.y));
            if (c->fraction > 0.55) assert_true((a.x + a.y > 500) == (b.x + b.y > 500));
        }
    }
}

static double noise(double x, double y)
{
    (void)x, (void)y;
    return random_uniform(0, 1);
}

static double rounded_one(double x, double y)
{
    return 1 + 1e-15 * noise(x, y);
}

static void neither_noise_nor_rounding_is_traced(void **state)
{
    (void)state;
    figure f = field_of(noise, 200, 200);
    assert_int_equal(traced(&f).count, 0);
    f = field_of(rounded_one, 10, 10);
    const contour_set set = traced(&f);
    for (int k = 0; k < set.count; k++) assert_int_equal(set.contours[k].count, 0);
}

static double ramp_above_a_void(double x, double y)
{
    return y < 0.5 ? x : NAN;
}

static void lines_stand_out_reach_the_edge_and_keep_out_of_grey_voids(void **state)
{
    (void)state;
    figure f = field_of(ramp_above_a_void, 32, 32);
    f.value.high = 1;
    FILE *stream = capture_begin();
    assert_true(figure_write_png(stream, &f));
    const input_file png = capture_end(stream);
    const pentad_array drawn =
        picture_in(saved("a.png", png.bytes, png.size), IMAGE_CHANNELS).pixels;
    assert_string_equal(cli_shape_text(&drawn), "(512, 512, 3)");
    const uint8_t (*pixels)[512][3] = drawn.data;
    assert_true(pixels[0][102][1] > pixels[0][99][1] + 60);  /* At 0.2, on dark blue. */
    assert_true(pixels[0][409][1] < pixels[0][406][1] - 60); /* At 0.8, on bright green. */
    for (int x = 0; x < 512; x++) assert_memory_equal(pixels[256][x], "\xa8\xa8\xa8", 3);

    stream = capture_begin();
    assert_true(figure_write_svg(stream, &f));
    int paths = 0;
    for (const char *at = (const char *)capture_end(stream).bytes;
         (at = strstr(at + 1, "stroke-opacity"));)
        paths++;
    assert_int_equal(paths, 9);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        format_test(the_contours_of_a_cone_are_whole_circles),
        format_test(at_a_saddle_the_corners_on_the_side_of_the_mean_stay_joined),
        format_test(neither_noise_nor_rounding_is_traced),
        picture_test(lines_stand_out_reach_the_edge_and_keep_out_of_grey_voids),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
