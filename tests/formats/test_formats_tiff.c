/* TIFF: files that libtiff writes in each of its layouts, and the tags of ImageJ and GIS. */
#include "pictures.h"

#ifdef PENTAD_HAVE_TIFF
#include <math.h>

#include "formats/images/tiff.h"

static TIFF *create(const char *mode)
{
    remove("a.tif");
    TIFFSetTagExtender(tiff_define_tags);
    TIFF *tiff = TIFFOpen("a.tif", mode);
    assert_non_null(tiff);
    return tiff;
}

static void begin_page(TIFF *tiff, int height, int width, int bits, int photometric)
{
    TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, width);
    TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, height);
    TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, bits);
    TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, photometric);
    TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, photometric == PHOTOMETRIC_RGB ? 3 : 1);
    TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
}

static void end_page(TIFF *tiff, const void *bytes, size_t size)
{
    void *copy = (void *)file_of_bytes(bytes, size).bytes; /* libtiff may swap them in place. */
    assert_true(TIFFWriteEncodedStrip(tiff, 0, copy, (tmsize_t)size) >= 0);
    assert_true(TIFFWriteDirectory(tiff));
}

static const char *text_in(image_form form)
{
    return pixels_text(picture_in("a.tif", form).pixels);
}

typedef struct layout {
    const char *mode;
    int compression;
    bool is_tiled, is_planar;
} layout;

/* `page` is (y, x, 3) uint16, cut into strips of 16 rows or tiles of 16 by 16. */
static void write_blocks(TIFF *tiff, const pentad_array *page, layout how)
{
    const int height = (int)page->shape[0], width = (int)page->shape[1];
    const int samples = how.is_planar ? 1 : 3, across = how.is_tiled ? 16 : width;
    begin_page(tiff, height, width, 16, PHOTOMETRIC_RGB);
    TIFFSetField(tiff, TIFFTAG_COMPRESSION, how.compression);
    if (how.compression == COMPRESSION_LZW) TIFFSetField(tiff, TIFFTAG_PREDICTOR, 2);
    if (how.is_planar) TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_SEPARATE);
    if (how.is_tiled) TIFFSetField(tiff, TIFFTAG_TILEWIDTH, 16);
    TIFFSetField(tiff, how.is_tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP, 16);

    uint32_t index = 0;
    for (int first = 0; first < 3; first += samples) {
        for (int top = 0; top < height; top += 16) {
            for (int left = 0; left < width; left += across, index++) {
                const int rows = how.is_tiled || height - top > 16 ? 16 : height - top;
                const int count = rows * across * samples;
                uint16_t *block = cli_alloc(count, 2);
                for (int k = 0; k < count; k++) {
                    const int y = top + k / samples / across, x = left + k / samples % across;
                    if (y < height && x < width)
                        block[k] =
                            ((uint16_t *)page->data)[(y * width + x) * 3 + first + k % samples];
                }
                assert_true((how.is_tiled ? TIFFWriteEncodedTile : TIFFWriteEncodedStrip)(
                                tiff, index, block, 2 * count) > 0);
            }
        }
    }
    assert_true(TIFFWriteDirectory(tiff));
}

static void save_stack(const pentad_array *stack, layout how)
{
    TIFF *tiff = create(how.mode);
    for (int z = 0; z < stack->shape[0]; z++) {
        const pentad_array page = pentad_array_select(stack, 0, z);
        write_blocks(tiff, &page, how);
    }
    TIFFClose(tiff);
}

static void every_layout_gives_the_same_stack(void **state)
{
    (void)state;
    static const char *const modes[] = {"wl", "wb", "w8"};
    static const int compressions[] = {COMPRESSION_NONE, COMPRESSION_LZW, COMPRESSION_ADOBE_DEFLATE,
                                       COMPRESSION_PACKBITS};
    const pentad_array stack = random_pixels(PENTAD_UINT16, 4, (int64_t[]){3, 19, 35, 3});
    for (int k = 0; k < 48; k++) {
        save_stack(&stack, (layout){modes[k / 16], compressions[k / 4 % 4], k & 1, k & 2});
        assert_same_pixels(picture_in("a.tif", IMAGE_CHANNELS).pixels, stack);
    }
}

static void a_cut_stack_is_never_a_shorter_one(void **state)
{
    (void)state;
    const pentad_array stack = random_pixels(PENTAD_UINT16, 4, (int64_t[]){2, 2, 3, 3});
    save_stack(&stack, (layout){.mode = "w", .compression = COMPRESSION_NONE});
    assert_survives_damage("a.tif");
    save_stack(&stack, (layout){"w8", COMPRESSION_ADOBE_DEFLATE, true, false});
    assert_survives_damage("a.tif");
}

static void save_row(int width, int bits, int photometric, const char *bytes)
{
    TIFF *tiff = create("w");
    begin_page(tiff, 1, width, bits, photometric);
    if (bits == 1) TIFFSetField(tiff, TIFFTAG_COMPRESSION, COMPRESSION_CCITTFAX4);
    if (photometric == PHOTOMETRIC_PALETTE)
        TIFFSetField(tiff, TIFFTAG_COLORMAP, (uint16_t[]){65535, 0, 0, 0},
                     (uint16_t[]){0, 0x8000, 0, 0}, (uint16_t[]){0, 0, 0, 0x0100});
    end_page(tiff, bytes, strlen(bytes));
    TIFFClose(tiff);
}

static void packed_samples_keep_their_stored_values(void **state)
{
    (void)state;
    save_row(2, 12, PHOTOMETRIC_MINISBLACK, "\xff\xf1\x02");
    assert_string_equal(text_in(IMAGE_VALUES), "(1, 2) 4095 258");
    assert_string_equal(text_in(IMAGE_COLORS), "(1, 2, 3) 255 255 255 16 16 16");
    save_row(3, 2, PHOTOMETRIC_PALETTE, "\x1c");
    assert_string_equal(text_in(IMAGE_VALUES), "(1, 3) 0 1 3");
    assert_string_equal(text_in(IMAGE_COLORS), "(1, 3, 3) 255 0 0 0 128 0 0 0 1");
    save_row(2, 1, PHOTOMETRIC_MINISWHITE, "\x80");
    assert_string_equal(text_in(IMAGE_COLORS), "(1, 2, 3) 0 0 0 255 255 255");
    assert_string_equal(text_in(IMAGE_VALUES), "(1, 2) 1 0");
    assert_contains(reported(), "a.tif shows 0 as white");

    save_row(1, 24, PHOTOMETRIC_MINISBLACK, "abc");
    assert_refused(try_to_read("a.tif", IMAGE_VALUES), "of 24 bits");
    save_row(1, 8, PHOTOMETRIC_SEPARATED, "a");
    assert_refused(try_to_read("a.tif", IMAGE_VALUES), "colour space");
}

static void save_pages(const char *description, int count, int last_width, int last_kind)
{
    TIFF *tiff = create("w");
    TIFFSetField(tiff, TIFFTAG_IMAGEDESCRIPTION, description);
    TIFFSetField(tiff, TIFFTAG_XRESOLUTION, 1 / 0.3);
    for (int page = 1; page <= count; page++) {
        const int width = page < count ? 2 : last_width;
        begin_page(tiff, 1, width, 8, PHOTOMETRIC_MINISBLACK);
        TIFFSetField(tiff, TIFFTAG_SUBFILETYPE, page < count ? 0 : last_kind);
        end_page(tiff, (uint8_t[]){page, 0}, (size_t)width);
    }
    TIFFClose(tiff);
}

static void only_pages_that_are_slices_make_a_volume(void **state)
{
    (void)state;
    save_pages("", 3, 1, FILETYPE_REDUCEDIMAGE);
    assert_string_equal(text_in(IMAGE_VALUES), "(2, 1, 2) 1 0 2 0");
    save_pages("", 3, 1, 0);
    assert_refused(try_to_read("a.tif", IMAGE_VALUES), "a.tif: page 2 (1 wide and 1 high");

    static const char *const hyperstacks[] = {"ImageJ=1.54\nimages=4\nchannels=2\nslices=2\n",
                                              "<OME><Pixels SizeT=\"2\" SizeZ=\"2\"/></OME>",
                                              "{\"shape\": [2, 2, 1, 2]}"};
    for (int k = 0; k < 3; k++) {
        save_pages(hyperstacks[k], 4, 2, 0);
        assert_refused(try_to_read("a.tif", IMAGE_VALUES), "hyperstack");
    }
    save_pages("ImageJ=1.54\nimages=3\nslices=3\n", 1, 2, 0);
    assert_string_equal(text_in(IMAGE_VALUES), "(1, 2) 1 0");
    assert_contains(reported(), "a.tif has 1 page, though its description speaks of 3");
}

static void assert_spacing(const char *unit, double x, double y, double z)
{
    const image_data image = picture_in("a.tif", IMAGE_VALUES);
    assert_string_equal(image.unit, unit);
    for (int axis = 0; axis < 3; axis++) {
        const double wanted = (double[]){x, y, z}[axis];
        assert_at_most(fabs(image.spacing[axis] - wanted), 1e-15 * wanted);
    }
}

static void spacing_comes_from_imagej_or_ome_and_not_from_a_printer(void **state)
{
    (void)state;
    save_pages("ImageJ=1.54\nslices=2\nunit=\\u00B5m\nzunit=nm\nspacing=40\n", 2, 2, 0);
    assert_spacing("m", 0.3e-6, 0.3e-6, 40e-9);
    save_pages("ImageJ=1.54\nslices=2\nunit=yard\n", 2, 2, 0);
    assert_spacing("yard", 0.3, 0.3, 1);
    save_pages("ImageJ=1.54\nslices=2\nunit=ft\n", 2, 2, 0);
    assert_spacing("m", 0.3 * 0.3048, 0.3 * 0.3048, 0.3048);
    save_pages("<OME PhysicalSizeX=\"2\" PhysicalSizeY=\"3\" PhysicalSizeYUnit=\"mm\">", 2, 2, 0);
    assert_spacing("m", 2e-6, 3e-3, 0);
    save_pages("a scan", 2, 2, 0);
    assert_spacing("", 0, 0, 0);
}

/* ImageJ's own layout: big-endian, and the directory before the pixels. */
static void a_stack_with_one_directory_is_read_whole(void **state)
{
    (void)state;

    enum { ENTRIES = 7, TEXT_AT = 14 + 12 * ENTRIES, PIXELS_AT = TEXT_AT + 32 };

    static const uint8_t entries[ENTRIES][3] = {{0, 1, 2}, {1, 1, 1},         {2, 1, 16},
                                                {6, 1, 1}, {14, 32, TEXT_AT}, {17, 1, PIXELS_AT},
                                                {23, 1, 4}};
    uint8_t file[PIXELS_AT + 12] = {'M', 'M', 0, 42, 0, 0, 0, 8, 0, ENTRIES};
    for (int k = 0; k < ENTRIES; k++) {
        const uint8_t *e = entries[k], type = e[1] > 1 ? TIFF_ASCII : TIFF_LONG;
        memcpy(file + 10 + 12 * k, (uint8_t[]){1, e[0], 0, type, 0, 0, 0, e[1], 0, 0, 0, e[2]}, 12);
    }
    snprintf((char *)file + TEXT_AT, 32, "ImageJ=1.54\nimages=3\n");
    for (int k = 0; k < 6; k++) file[PIXELS_AT + 2 * k + 1] = (uint8_t)(k + 1);
    saved("a.tif", file, sizeof file);
    assert_string_equal(text_in(IMAGE_VALUES), "(3, 1, 2) 1 2 3 4 5 6");
    for (size_t cut = 1; cut <= 6; cut++)
        assert_refused(try_to_read(saved("a.tif", file, sizeof file - cut), IMAGE_VALUES),
                       "truncated");
}

static void a_geotiff_keeps_its_place_and_its_nodata(void **state)
{
    (void)state;
    static const double tie[] = {0, 0, 0, 5e5, 4e6, 0};
    TIFF *tiff = create("w");
    begin_page(tiff, 2, 1, 32, PHOTOMETRIC_MINISBLACK);
    TIFFSetField(tiff, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_IEEEFP);
    TIFFSetField(tiff, TIFFTAG_ROWSPERSTRIP, 1);
    TIFFSetField(tiff, TIFFTAG_COMPRESSION, COMPRESSION_LZW);
    TIFFSetField(tiff, GEO_PIXEL_SCALE, 3, (double[]){30, 25, 0});
    TIFFSetField(tiff, GEO_TIE_POINTS, 6, tie);
    TIFFSetField(tiff, GEO_KEYS, 8, (uint16_t[]){1, 1, 0, 1, 3076, 0, 1, 9001});
    TIFFSetField(tiff, GDAL_NODATA, "-3.40282e+38");
    TIFFSetField(tiff, GDAL_METADATA, "<Item name=\"SCALE\" role=\"scale\">0.1</Item>");
    end_page(tiff, (float[]){812.5F}, 4); /* The second strip is left out. */
    TIFFClose(tiff);

    for (int copy = 0; copy < 2; copy++) {
        const image_data map = picture_in("a.tif", IMAGE_VALUES);
        assert_string_equal(pixels_text(map.pixels), "(2, 1) 812.5 -3.40282e+38");
        assert_true(map.has_nodata && map.nodata == ((float *)map.pixels.data)[1]);
        assert_spacing("m", 30, 25, 0);
        saved_image("a.tif", map);
    }
    assert_contains(reported(), "a scale of 0.1 and an offset of 0");
    uint16_t count;
    const double *kept;
    tiff = TIFFOpen("a.tif", "r");
    assert_true(TIFFGetField(tiff, GEO_TIE_POINTS, &count, &kept) && count == 6);
    assert_memory_equal(kept, tie, sizeof tie);
    TIFFClose(tiff);
}

static void a_written_tiff_reads_back_in_any_real_type(void **state)
{
    (void)state;
    for (pentad_type type = PENTAD_INT8; type <= PENTAD_FLOAT64; type++) {
        /* The widest pages take several strips. */
        pentad_array volume = random_pixels(type, 3, (int64_t[]){2, 130, 301});
        volume = pentad_array_slice(&volume, 2, 1, 299);
        saved_image("a.tif",
                    (image_data){.pixels = volume, .spacing = {2e-6, 3e-6, 5e-7}, .unit = "m"});
        assert_same_pixels(picture_in("a.tif", IMAGE_VALUES).pixels, volume);
        assert_spacing("m", 2e-6, 3e-6, 5e-7);
    }
    for (int channels = 2; channels <= 4; channels++) {
        const pentad_array pixels = random_pixels(PENTAD_UINT8, 3, (int64_t[]){4, 5, channels});
        saved_image("a.tif", (image_data){.pixels = pixels, .channels = channels});
        assert_same_pixels(picture_in("a.tif", IMAGE_CHANNELS).pixels, pixels);
    }
    const image_data row = {.pixels = pentad_vector("ab", PENTAD_UINT8, 2)};
    assert_refused(image_write_tiff(stdout, &row), "(2) uint8 array cannot be a TIFF");
}

static const struct CMUnitTest tests[] = {
    picture_test(every_layout_gives_the_same_stack),
    picture_test(a_cut_stack_is_never_a_shorter_one),
    picture_test(packed_samples_keep_their_stored_values),
    picture_test(only_pages_that_are_slices_make_a_volume),
    picture_test(spacing_comes_from_imagej_or_ome_and_not_from_a_printer),
    picture_test(a_stack_with_one_directory_is_read_whole),
    picture_test(a_geotiff_keeps_its_place_and_its_nodata),
    picture_test(a_written_tiff_reads_back_in_any_real_type),
};

#else

static void a_build_without_libtiff_says_so(void **state)
{
    (void)state;
    assert_refused(try_to_read(saved("a.tif", "II*", 4), IMAGE_VALUES), "a.tif: this build lacks");
}

static const struct CMUnitTest tests[] = {picture_test(a_build_without_libtiff_says_so)};

#endif

int main(void)
{
    return cmocka_run_group_tests(tests, NULL, NULL);
}
