/* Figures: their scales, their pixels as libpng and giflib decode them, and their SVG. */
#include <float.h>
#include <png.h>
#include <stdlib.h>
#ifdef PENTAD_HAVE_GIF
#include <gif_lib.h>
#endif

#include "figures/raster.h"
#include "fixtures.h"

static const char *labels_of(scale s, int wanted)
{
    tick_set set;
    scale_ticks(&s, wanted, &set);
    const char *text = "";
    for (const tick *t = set.ticks; t < set.ticks + set.count; t++)
        if (t->text[0])
            text = cli_format("%s%s%s%s%s", text, *text ? " " : "", t->text,
                              *t->exponent ? "^" : "", t->exponent);
    return text;
}

static void ticks_are_round_and_labelled_exactly(void **state)
{
    (void)state;
    assert_string_equal(labels_of((scale){.low = 0, .high = 1}, 5), "0.0 0.2 0.4 0.6 0.8 1.0");
    assert_string_equal(labels_of((scale){.low = 0, .high = -60}, 3), "−60 −40 −20 0");
    assert_string_equal(labels_of((scale){.low = -180, .high = 180, .compass = "WE"}, 4),
                        "180° 90°W 0° 90°E 180°");
    assert_string_equal(labels_of((scale){.low = 168, .high = 192, .compass = "WE"}, 4),
                        "170°E 180° 170°W");
    assert_string_equal(labels_of((scale){.low = -0.03, .high = 0.03, .compass = "SN"}, 4),
                        "0.02°S 0.00° 0.02°N");
    assert_string_equal(labels_of((scale){.low = 360, .high = -90, .compass = ""}, 5),
                        "−90° 0° 90° 180° 270° 360°");
    assert_string_equal(labels_of((scale){.low = 0, .high = 3e11}, 3), "0 1×10^11 2×10^11 3×10^11");
    assert_string_equal(labels_of((scale){.low = 1, .high = 1.0000002}, 3),
                        "1.0000000 1.0000001 1.0000002");
    assert_string_equal(labels_of((scale){-0.5, 2.5, .whole = true}, 10), "0 1 2");
    assert_string_equal(labels_of((scale){1, 30, .logarithmic = true}, 8), "1 2 5 10 20");
    assert_string_equal(labels_of((scale){1e-16, 1e-4, .logarithmic = true}, 3),
                        "10^−15 10^−10 10^−5");
}

/* Reads a label back, so that its place can be checked. */
static double value_of(const tick *t)
{
    char text[64] = "";
    const char *minus = "−";
    bool negative = strncmp(t->text, minus, 3) == 0, small = strncmp(t->exponent, minus, 3) == 0;
    const char *digits = t->text + 3 * negative;
    if (*t->exponent && strcmp(digits, "10") == 0) digits = "1";
    snprintf(text, sizeof text, "%s%.*se%s0%s", negative ? "-" : "",
             (int)strspn(digits, "0123456789."), digits, small ? "-" : "", t->exponent + 3 * small);
    return strtod(text, NULL);
}

static void any_range_has_labels_that_tell_the_truth(void **state)
{
    (void)state;
    for (int trial = 0; trial < 4000; trial++) {
        figure_axis axis = {.logarithmic = trial % 3 == 0};
        double a = random_normal() * pow(10, random_uniform(-1, 1) * (trial % 2 ? 300 : 8));
        double b = a + fabs(a) * pow(10, random_uniform(-17, 6));
        extent e = EMPTY_EXTENT;
        extent_add(&e, a, axis.logarithmic);
        extent_add(&e, trial % 100 ? b : DBL_MAX, axis.logarithmic);
        scale s = scale_for(&axis, e, 0.05);
        tick_set set;
        scale_ticks(&s, 6, &set);
        int labels = 0;
        for (const tick *t = set.ticks; t < set.ticks + set.count; t++) {
            if (!t->text[0]) continue;
            labels++;
            assert_at_most(fabs(scale_fraction(&s, value_of(t)) - t->fraction), 1e-3);
        }
        if (labels < 2 || labels > 9) fail_msg("%d labels from %a to %a", labels, s.low, s.high);
    }
}

static double lightness(const uint8_t rgb[3])
{
    double y = 0.2126 * pow(rgb[0] / 255.0, 2.2) + 0.7152 * pow(rgb[1] / 255.0, 2.2) +
               0.0722 * pow(rgb[2] / 255.0, 2.2);
    return cbrt(y);
}

static void colour_maps_brighten_steadily(void **state)
{
    (void)state;
    for (figure_colors colors = FIGURE_VIRIDIS; colors <= FIGURE_DIVERGING; colors++) {
        palette p = palette_of(colors);
        for (int level = 0; level + 8 < PALETTE_LEVELS; level++) {
            double rise = lightness(p.rgb[level + 8]) - lightness(p.rgb[level]);
            if (colors != FIGURE_DIVERGING || level + 8 <= PALETTE_LEVELS / 2)
                assert_true(rise > 0);
            else if (level >= PALETTE_LEVELS / 2)
                assert_true(rise < 0);
        }
    }
}

typedef struct decoded {
    int width, height;
    uint8_t (*pixels)[2]; /* Grey and alpha. */
} decoded;

static decoded drawn(figure f)
{
    f.colors = FIGURE_GRAY;
    FILE *stream = capture_begin();
    assert_true(figure_write_png(stream, &f));
    input_file file = capture_end(stream);
    png_image image = {.version = PNG_IMAGE_VERSION};
    assert_true(png_image_begin_read_from_memory(&image, file.bytes, file.size));
    image.format = PNG_FORMAT_GA;
    decoded d = {(int)image.width, (int)image.height, cli_alloc(PNG_IMAGE_SIZE(image), 1)};
    assert_true(png_image_finish_read(&image, NULL, d.pixels, 0, NULL));
    return d;
}

static figure image_of(const double *values, int64_t rows, int64_t columns)
{
    return (figure){.image = pentad_matrix(values, PENTAD_FLOAT64, rows, columns)};
}

static void a_tiny_image_is_enlarged_crisply_and_the_right_way_up(void **state)
{
    (void)state;
    figure f = image_of((double[]){0, 1, NAN, 2, -INFINITY, INFINITY}, 2, 3);
    static const uint8_t greys[] = {0, 128, 0, 255, 0, 255};
    for (int down = 0; down < 2; down++) {
        f.y_down = down;
        decoded d = drawn(f);
        assert_true(d.width == 510 && d.height == 340);
        for (int k = 0; k < d.width * d.height; k++) {
            int row = k / d.width / 170, cell = 3 * (down ? row : 1 - row) + k % d.width / 170;
            assert_int_equal(d.pixels[k][1], cell == 2 ? 0 : 255);
            if (cell != 2) assert_int_equal(d.pixels[k][0], greys[cell]);
        }
    }
}

static void an_image_keeps_the_proportions_of_its_axes(void **state)
{
    (void)state;
    figure f = image_of(cli_alloc(600 * 50, sizeof(double)), 600, 50);
    f.x = (figure_axis){.low = -10, .high = 10};
    f.y = (figure_axis){.low = 5, .high = 35};
    decoded d = drawn(f);
    assert_true(d.width == 400 && d.height == 600);
    assert_int_equal(d.pixels[0][0], 128); /* A constant lies mid-scale. */
}

static void a_huge_image_is_averaged_and_never_a_sliver(void **state)
{
    (void)state;

    enum { COUNT = 4 * 8192 };

    double *stripes = cli_alloc(COUNT, sizeof *stripes);
    for (int k = 0; k < COUNT; k++) stripes[k] = k % 4 ? DBL_MAX : -DBL_MAX;
    decoded d = drawn(image_of(stripes, 1, COUNT));
    assert_true(d.width == 8192 && d.height == 819);
    for (int k = 0; k < d.width; k++) assert_int_equal(d.pixels[k][0], 192);
}

static void value_scales_are_logarithmic_or_symmetric_on_request(void **state)
{
    (void)state;
    figure f = image_of((double[]){-1, 1, 10, 100}, 1, 4);
    f.value.logarithmic = true;
    decoded d = drawn(f);
    assert_true(d.pixels[0][0] == 0 && d.pixels[0][1] == 255 && d.pixels[d.width - 1][0] == 255);
    assert_int_equal(d.pixels[d.width * 5 / 8][0], 128);

    f.value.logarithmic = false;
    f.colors = FIGURE_DIVERGING;
    picture p;
    assert_true(picture_of(&f, false, &p));
    assert_true(p.value.low == -100 && p.value.high == 100);
}

static const char *svg_of(figure f)
{
    FILE *stream = capture_begin();
    assert_true(figure_write_svg(stream, &f));
    const char *svg = (const char *)capture_end(stream).bytes;
    assert_memory_equal(svg, "<svg ", 5);
    static const char *const unwanted[] = {" id=",  "<style", "url(", "nan ",
                                           "nan\"", "inf ",   "inf\""};
    for (size_t k = 0; k < LENGTH(unwanted); k++) assert_null(strstr(svg, unwanted[k]));
    return svg;
}

static void text_stays_text_in_svg(void **state)
{
    (void)state;
    figure f = image_of((double[]){NAN}, 1, 1);
    f.title = "<script>'a' & \"é\"\x01\xff";
    f.value.label = "a<b";
    const char *svg = svg_of(f);
    assert_contains(svg, ">&lt;script&gt;&#39;a&#39; &amp; &quot;é&quot;\uFFFD\uFFFD</text>");
    assert_contains(svg, ">a&lt;b</text>");
}

static void a_long_series_stays_small_and_keeps_its_spikes_and_gaps(void **state)
{
    (void)state;

    enum { COUNT = 200000 };

    double *x = cli_alloc(COUNT, sizeof *x), *y = cli_alloc(COUNT, sizeof *y);
    for (int k = 0; k < COUNT; k++) x[k] = k;
    y[77777] = 1;
    y[COUNT / 2] = NAN;
    figure f = {.x = {.low = 0, .high = COUNT}, .y = {.low = -1, .high = 2}, .series_count = 1};
    f.series = &(figure_series){.label = "flat", .x = x, .y = y, .count = COUNT};
    const char *svg = svg_of(f);
    assert_true(strlen(svg) < 50000);
    assert_contains(svg, "V130.0");
    assert_contains(svg, "M310.0 260.0");
    assert_contains(svg, ">flat</text>");

    f.y = (figure_axis){.logarithmic = true};
    f.series = &(figure_series){.x = x, .y = y, .count = COUNT, .dots = true};
    assert_contains(svg_of(f), "d=\"M241.1 195.0h.01\"");
}

static void what_cannot_be_drawn_is_refused(void **state)
{
    (void)state;
    FILE *stream = capture_begin();
    figure empty = image_of(NULL, 0, 3);
    assert_refused(figure_write_svg(stream, &empty), "(0, 3) float64 array cannot be drawn");
#ifdef PENTAD_HAVE_GIF
    figure plot = {.series = &(figure_series){0}, .series_count = 1};
    assert_refused(figure_write_gif(stream, &plot), "write it as .svg");
#endif
    assert_int_equal(capture_end(stream).size, 0);
}

#ifdef PENTAD_HAVE_GIF
static int read_bytes(GifFileType *gif, GifByteType *bytes, int count)
{
    return (int)fread(bytes, 1, (size_t)count, gif->UserData);
}
#endif

static void a_gif_has_every_frame_on_one_scale(void **state)
{
    (void)state;
    figure f = {
        .image = pentad_array_view((int16_t[]){0, 5, 10}, PENTAD_INT16, 3, (int64_t[]){3, 1, 1})};
    FILE *stream = capture_begin();
    bool ok = figure_write_gif(stream, &f);
    input_file file = capture_end(stream);
#ifdef PENTAD_HAVE_GIF
    assert_true(ok);
    stream = fmemopen((void *)file.bytes, file.size, "r");
    GifFileType *gif = DGifOpen(stream, read_bytes, NULL);
    assert_true(DGifSlurp(gif) == GIF_OK && gif->ImageCount == 3);
    for (int frame = 0; frame < 3; frame++)
        assert_int_equal(gif->SavedImages[frame].RasterBits[0], 127 * frame);
    DGifCloseFile(gif, NULL);
    fclose(stream);
#else
    assert_refused(ok, "this build lacks .gif");
    assert_int_equal(file.size, 0);
#endif
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        format_test(ticks_are_round_and_labelled_exactly),
        format_test(any_range_has_labels_that_tell_the_truth),
        format_test(colour_maps_brighten_steadily),
        format_test(a_tiny_image_is_enlarged_crisply_and_the_right_way_up),
        format_test(an_image_keeps_the_proportions_of_its_axes),
        format_test(a_huge_image_is_averaged_and_never_a_sliver),
        format_test(value_scales_are_logarithmic_or_symmetric_on_request),
        format_test(text_stays_text_in_svg),
        format_test(a_long_series_stays_small_and_keeps_its_spikes_and_gaps),
        format_test(what_cannot_be_drawn_is_refused),
        format_test(a_gif_has_every_frame_on_one_scale),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
