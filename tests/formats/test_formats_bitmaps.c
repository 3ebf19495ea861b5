/* BMP and PNG, and the forms that their pixels are given in. */
#include <png.h>

#include "pictures.h"

/* ---- BMP ---- */

typedef struct bitmap {
    int32_t width, height, bits, compression, header_bytes;
    const void *table; /* The palette or the masks. */
    uint32_t table_bytes;
} bitmap;

#define BYTES(...) (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__})

static const char *bmp_of(bitmap b, const uint8_t *pixels, size_t size)
{
    const int32_t header_bytes = b.header_bytes ? b.header_bytes : 40;
    const int32_t table_at = 14 + (b.compression == 3 ? 40 : header_bytes);
    const int32_t start =
        14 + header_bytes + (header_bytes > 40 && b.compression ? 0 : (int32_t)b.table_bytes);
    uint8_t *file = cli_alloc(start + (int64_t)size, 1);
    file[0] = 'B', file[1] = 'M';
    memcpy(file + 10, (int32_t[]){start, header_bytes}, 8);
    if (header_bytes == 12)
        memcpy(file + 18, (int32_t[]){b.width | b.height << 16, 1 | b.bits << 16}, 8);
    else
        memcpy(file + 18, (int32_t[]){b.width, b.height, 1 | b.bits << 16, b.compression}, 16);
    if (b.table) memcpy(file + table_at, b.table, b.table_bytes);
    memcpy(file + start, pixels, size);
    return saved("a.bmp", file, (size_t)start + size);
}

static const char *text_in(const char *name, image_form form)
{
    return pixels_text(picture_in(name, form).pixels);
}

static const uint32_t three_colors[] = {0xff0000, 0x00ff00, 0x0000ff};

static bitmap indexed(int width, int height, int bits, int compression)
{
    return (bitmap){width, height, bits, compression, .table = three_colors, .table_bytes = 12};
}

static void a_bmp_has_its_top_row_first_whichever_way_it_is_stored(void **state)
{
    (void)state;
    const uint8_t rows[] = {1, 2, 3, 0, 4, 5, 6, 0};
    assert_string_equal(text_in(bmp_of((bitmap){1, 2, .bits = 24}, rows, 8), IMAGE_COLORS),
                        "(2, 1, 3) 6 5 4 3 2 1");
    assert_string_equal(text_in(bmp_of((bitmap){1, -2, .bits = 24}, rows, 7), IMAGE_COLORS),
                        "(2, 1, 3) 3 2 1 6 5 4");
    assert_string_equal(text_in(bmp_of((bitmap){2, 1, .bits = 32}, rows, 8), IMAGE_CHANNELS),
                        "(1, 2, 3) 3 2 1 6 5 4");
    assert_string_equal(
        text_in(bmp_of((bitmap){1, 2, 24, .header_bytes = 12}, rows, 8), IMAGE_COLORS),
        "(2, 1, 3) 6 5 4 3 2 1");
    assert_survives_damage(bmp_of((bitmap){1, 2, .bits = 24}, rows, 8));
}

static void a_bmps_masks_pick_its_channels(void **state)
{
    (void)state;
    const bitmap narrow = {2, 1, 16, 3, 40, (uint32_t[]){0xf800, 0x7e0, 0x1f}, 12};
    assert_string_equal(text_in(bmp_of(narrow, BYTES(0x00, 0xf8, 0xff, 0x07)), IMAGE_COLORS),
                        "(1, 2, 3) 255 0 0 0 255 255");
    const bitmap wide = {1, 1, 32, 3, 124, (uint32_t[]){0xff000000, 0xff0000, 0xff00, 0xff}, 16};
    assert_string_equal(text_in(bmp_of(wide, BYTES(1, 2, 3, 4)), IMAGE_CHANNELS),
                        "(1, 1, 4) 4 3 2 1");
    assert_string_equal(text_in("a.bmp", IMAGE_COLORS), "(1, 1, 3) 4 3 2");
    assert_survives_damage("a.bmp");
}

static void a_palette_gives_indices_as_values_and_otherwise_colours(void **state)
{
    (void)state;
    assert_string_equal(
        text_in(bmp_of(indexed(10, 1, 1, 0), BYTES(0xc1, 0x80, 0, 0)), IMAGE_VALUES),
        "(1, 10) 1 1 0 0 0 0 0 1 1 0");
    assert_string_equal(text_in(bmp_of(indexed(3, 1, 4, 0), BYTES(0x21, 0, 0, 0)), IMAGE_VALUES),
                        "(1, 3) 2 1 0");
    assert_int_equal(picture_in("a.bmp", IMAGE_VALUES).kind, IMAGE_INDEXED);
    assert_contains(reported(), "the indices, so 0 is the colour ff0000");
    assert_string_equal(text_in("a.bmp", IMAGE_COLORS), "(1, 3, 3) 0 0 255 0 255 0 255 0 0");
    assert_string_equal(text_in("a.bmp", IMAGE_CHANNELS), text_in("a.bmp", IMAGE_COLORS));
    assert_refused(try_to_read(bmp_of(indexed(2, 1, 8, 0), BYTES(0, 3, 0, 0)), IMAGE_VALUES),
                   "a.bmp: row 0, column 1 has colour 3 of a palette of 3");

    const bitmap ramp = {2, 1, 8, .table = (uint32_t[]){0, 0x010101, 0x020202}, .table_bytes = 12};
    assert_string_equal(text_in(bmp_of(ramp, BYTES(2, 1, 0, 0)), IMAGE_CHANNELS), "(1, 2) 2 1");
    assert_int_equal(picture_in("a.bmp", IMAGE_VALUES).kind, IMAGE_GRAY);
}

static void runs_in_a_bmp_are_opened_out(void **state)
{
    (void)state;
    bmp_of(indexed(5, 3, 8, 1), BYTES(2, 1, 0, 3, 2, 0, 2, 0, 0, 0, 0, 2, 3, 1, 2, 2, 0, 1));
    assert_string_equal(text_in("a.bmp", IMAGE_VALUES), "(3, 5) 0 0 0 2 2 0 0 0 0 0 1 1 2 0 2");
    bmp_of(indexed(6, 1, 4, 2), BYTES(3, 0x12, 0, 3, 0x20, 0x10, 0, 1));
    assert_string_equal(text_in("a.bmp", IMAGE_VALUES), "(1, 6) 1 2 1 2 0 1");
    assert_refused(try_to_read(bmp_of(indexed(2, 1, 8, 1), BYTES(9, 1, 0, 1)), IMAGE_VALUES),
                   "compressed rows are damaged");
    assert_refused(try_to_read(bmp_of(indexed(4, 1, 8, 1), BYTES(1, 1, 0, 3, 1)), IMAGE_VALUES),
                   "truncated");
    assert_refused(try_to_read(bmp_of(indexed(1, 1, 24, 4), BYTES(0)), IMAGE_VALUES),
                   "compression 4 is not read");
}

/* ---- PNG ---- */

/* Two rows of three samples, a byte each, with a gamma that must change nothing. */
static const char *png_of(int bits, int color_type, int interlace, const uint8_t samples[6])
{
    FILE *stream = capture_begin();
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_infop info = png_create_info_struct(png);
    png_init_io(png, stream);
    png_set_IHDR(png, info, 3, 2, bits, color_type, interlace, 0, 0);
    png_set_gAMA(png, info, 0.8);
    if (color_type == PNG_COLOR_TYPE_PALETTE) {
        png_set_PLTE(png, info, (png_color[]){{9, 8, 7}, {1, 2, 3}}, 2);
        png_set_tRNS(png, info, (png_byte[]){128}, 1, NULL);
    } else {
        png_set_tRNS(png, info, NULL, 0, &(png_color_16){.gray = 1});
    }
    png_set_rows(png, info, (png_bytep[]){(png_bytep)samples, (png_bytep)samples + 3});
    png_write_png(png, info, PNG_TRANSFORM_PACKING, NULL);
    png_destroy_write_struct(&png, &info);
    const input_file file = capture_end(stream);
    return saved("a.png", file.bytes, file.size);
}

static void a_png_of_any_depth_gives_its_samples_as_stored(void **state)
{
    (void)state;
    for (int bits = 1; bits <= 8; bits *= 2) {
        for (int interlace = 0; interlace < 2; interlace++) {
            const uint8_t samples[] = {0, 1, (1 << bits) - 1, 1, 0, 1 << (bits - 1)};
            const image_data gray =
                picture_in(png_of(bits, PNG_COLOR_TYPE_GRAY, interlace, samples), IMAGE_VALUES);
            assert_same_pixels(gray.pixels, pentad_matrix(samples, PENTAD_UINT8, 2, 3));
            assert_true(gray.has_nodata && gray.nodata == 1);
            assert_int_equal(((uint8_t *)picture_in("a.png", IMAGE_COLORS).pixels.data)[8], 255);

            png_of(bits, PNG_COLOR_TYPE_PALETTE, interlace, (uint8_t[]){0, 1, 1, 1, 0, 0});
            assert_string_equal(text_in("a.png", IMAGE_VALUES), "(2, 3) 0 1 1 1 0 0");
            assert_contains(text_in("a.png", IMAGE_CHANNELS), "(2, 3, 4) 9 8 7 128 1 2 3 255");
        }
    }
    assert_survives_damage("a.png");
}

static void a_written_png_reads_back(void **state)
{
    (void)state;
    for (int channels = 1; channels <= 4; channels++) {
        for (int wide = 0; wide < 2; wide++) {
            pentad_array pixels = random_pixels(wide ? PENTAD_UINT16 : PENTAD_UINT8,
                                                2 + (channels > 1), (int64_t[]){5, 9, channels});
            pixels = pentad_array_slice(&pixels, 1, 1, 7);
            saved_image("a.png", (image_data){.pixels = pixels, .channels = channels});
            assert_same_pixels(picture_in("a.png", IMAGE_CHANNELS).pixels, pixels);
        }
    }
    const image_data reals = {.pixels = random_pixels(PENTAD_FLOAT32, 2, (int64_t[]){2, 2})};
    assert_refused(image_write_png(stdout, &reals), "(2, 2) float32; write it as .tif or .npy");
}

/* ---- Forms ---- */

static const char *saved_row(const char *name, const uint16_t *samples, int width, int channels)
{
    const int64_t shape[] = {1, width, channels};
    return saved_image(name,
                       (image_data){.channels = channels,
                                    .pixels = pentad_array_view(samples, PENTAD_UINT16, 3, shape)});
}

static void rgb_counts_as_grey_only_if_every_pixel_is(void **state)
{
    (void)state;
    saved_row("gray.png", (uint16_t[]){514, 514, 514, 9, 65535, 65535, 65535, 7}, 2, 4);
    assert_string_equal(text_in("gray.png", IMAGE_VALUES), "(1, 2) 514 65535");
    assert_string_equal(text_in("gray.png", IMAGE_CHANNELS), "(1, 2, 2) 514 9 65535 7");
    assert_string_equal(text_in("gray.png", IMAGE_COLORS), "(1, 2, 3) 2 2 2 255 255 255");
    assert_int_equal(picture_in("gray.png", IMAGE_COLORS).kind, IMAGE_GRAY);

    saved_row("blue.png", (uint16_t[]){5, 5, 5, 5, 5, 6}, 2, 3);
    assert_int_equal(picture_in("blue.png", IMAGE_COLORS).kind, IMAGE_RGB);
    assert_refused(try_to_read("blue.png", IMAGE_VALUES),
                   "blue.png: is in colour: row 0, column 1 has red 5, green 5 and blue 6");
}

static void an_array_is_a_volume_unless_colours_are_asked_for(void **state)
{
    (void)state;
    saved_row("a.npy", (uint16_t[]){257, 0, 65535, 9}, 1, 4);
    assert_string_equal(text_in("a.npy", IMAGE_VALUES), "(1, 1, 4) 257 0 65535 9");
    assert_string_equal(text_in("a.npy", IMAGE_COLORS), "(1, 1, 3) 1 0 255");
    assert_refused(try_to_read(saved_row("a.npy", (uint16_t[]){1, 2}, 1, 2), IMAGE_COLORS),
                   "(rows, columns, 3)");
    saved_image("a.npy", (image_data){.pixels = pentad_matrix((float[]){1}, PENTAD_FLOAT32, 1, 1)});
    assert_refused(try_to_read("a.npy", IMAGE_COLORS), "a.npy: holds float32");
}

static void the_content_decides_the_format(void **state)
{
    (void)state;
    const input_file png = contents_of(saved_row("a.png", (uint16_t[]){4, 4}, 1, 2));
    assert_string_equal(text_in(saved("a.bmp", png.bytes, png.size), IMAGE_VALUES), "(1, 1) 4");
    assert_refused(try_to_read(saved_text("a.png", "\xff\xd8\xff\xe0"), IMAGE_VALUES), "is a JPEG");
    assert_refused(try_to_read(saved_text("a.TIF", "<html>"), IMAGE_VALUES), "misnamed");
    image_data image;
    assert_refused(image_read(saved_text("a.raw", "BMW and other voxels"),
                              &(image_request){.raw_advice = "give --shape"}, &image),
                   "if it is raw, give --shape");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        picture_test(a_bmp_has_its_top_row_first_whichever_way_it_is_stored),
        picture_test(a_bmps_masks_pick_its_channels),
        picture_test(a_palette_gives_indices_as_values_and_otherwise_colours),
        picture_test(runs_in_a_bmp_are_opened_out),
        picture_test(a_png_of_any_depth_gives_its_samples_as_stored),
        picture_test(a_written_png_reads_back),
        picture_test(rgb_counts_as_grey_only_if_every_pixel_is),
        picture_test(an_array_is_a_volume_unless_colours_are_asked_for),
        picture_test(the_content_decides_the_format),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
