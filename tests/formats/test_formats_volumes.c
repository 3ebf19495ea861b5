/* Raw voxels, the headers that describe them, folders of slices, and VTK's image data. */
#include <zlib.h>
#ifdef PENTAD_HAVE_XZ
#include <lzma.h>
#endif

#include "formats/vtk.h"
#include "pictures.h"

static const uint8_t counting[] = {0, 1, 0, 2, 0, 3, 0, 4, 0, 5, 0, 6, 0, 7, 0, 8};

static const char *values_in(const char *name)
{
    return pixels_text(picture_in(name, IMAGE_VALUES).pixels);
}

/* ---- Raw ---- */

static const char *raw_values(const char *name, const char *type, raw_layout layout)
{
    image_data image;
    assert_true(raw_layout_set_type(&layout, type));
    return image_read(name, &(image_request){.raw = &layout}, &image) ? pixels_text(image.pixels)
                                                                      : NULL;
}

static raw_layout plane(int64_t rows, int64_t columns, int64_t offset)
{
    return (raw_layout){.rank = 2, .shape = {rows, columns}, .offset = offset};
}

static void raw_voxels_have_the_given_type_order_and_offset(void **state)
{
    (void)state;
    saved("a", counting, 9);
    assert_string_equal(raw_values("a", "uint16", plane(2, 2, 1)), "(2, 2) 1 2 3 4");
    assert_string_equal(raw_values("a", "<i2", plane(1, 2, 5)), "(1, 2) 3 4");
    assert_string_equal(raw_values("a", ">u2", plane(1, 2, 5)), "(1, 2) 768 1024");
    assert_string_equal(raw_values("a", "Int16BE", plane(1, 1, 7)), "(1, 1) 1024");
    assert_string_equal(raw_values("a", "u1", (raw_layout){3, {2, 1, 2}, .offset = 5}),
                        "(2, 1, 2) 3 0 4 0");

    assert_refused(raw_values("a", "uint8", plane(2, 5, 0)),
                   "a: has 9 bytes of voxels, and (2, 5) uint8 takes 10");
    assert_refused(raw_values("a", "uint8", plane(2, 4, 0)), "takes 8");
    assert_refused(raw_values("a", "uint8", plane(1, 1, 10)), "cannot start at byte 10");
    assert_refused(raw_values("a", "f8", plane(INT64_MAX, 2, 0)), "no file can have the shape");
    for (const char *const *name = (const char *[]){"", "be", ">", "u3", "complex64", NULL}; *name;
         name++)
        assert_false(raw_layout_set_type(&(raw_layout){0}, *name));
}

static void bits_run_on_or_start_anew_with_each_row(void **state)
{
    (void)state;
    const char *wanted = "(3, 3) 1 0 1 0 1 1 0 0 1";
    assert_string_equal(raw_values(saved("a", "\xac\x80", 2), "bits", plane(3, 3, 0)), wanted);
    assert_string_equal(raw_values(saved("a", "\xa0\x60\x20", 3), "bits", plane(3, 3, 0)), wanted);

    /* More than one thread's share. */
    const raw_layout large = {2, {1031, 1024}, .is_bits = true};
    const pentad_array packed = random_pixels(PENTAD_UINT8, 2, (int64_t[]){1031, 128});
    const uint8_t *bytes = packed.data;
    image_data image;
    assert_true(
        image_read(saved("a", bytes, (size_t)1031 * 128), &(image_request){.raw = &large}, &image));
    for (int k = 0; k < 1031 * 1024; k++)
        if (((uint8_t *)image.pixels.data)[k] != (bytes[k / 8] >> (7 - k % 8) & 1))
            fail_msg("bit %d is wrong", k);
}

static void xz_is_unpacked_and_checked(void **state)
{
    (void)state;
#ifdef PENTAD_HAVE_XZ
    uint8_t packed[256];
    size_t size = 0;
    assert_int_equal(
        lzma_easy_buffer_encode(0, LZMA_CHECK_CRC32, NULL, counting, 4, packed, &size, 256),
        LZMA_OK);
    assert_string_equal(raw_values(saved("a.xz", packed, size), "u1", plane(2, 2, 0)),
                        "(2, 2) 0 1 0 2");
    assert_refused(raw_values(saved("a.xz", packed, size - 1), "u1", plane(2, 2, 0)),
                   "a.xz: the xz data is truncated");
    packed[size / 2] ^= 1;
    assert_refused(raw_values(saved("a.xz", packed, size), "u1", plane(2, 2, 0)), "damaged");
#else
    assert_refused(try_to_read(saved("a.xz", "\xfd\x37zXZ", 6), IMAGE_VALUES), "lacks xz");
#endif
}

/* ---- Headers ---- */

static const char *const eight = "(2, 1, 4) 1 2 3 4 5 6 7 8";

static void save_compressed_voxels(void)
{
    uint8_t packed[64];
    uLongf size = sizeof packed;
    assert_int_equal(compress(packed, &size, counting, sizeof counting), Z_OK);
    saved("v.zraw", packed, size);
    gzFile file = gzopen("v.raw.gz", "w");
    gzwrite(file, counting, sizeof counting);
    assert_int_equal(gzclose(file), Z_OK);
}

static const char *metaimage(const char *name, const char *last_lines)
{
    return saved_text(name, cli_format("ObjectType = Image\r\nNDims = 3\r\nDimSize = 4 1 2\r\n"
                                       "ElementSpacing = 0.5 2 1e-3\r\nElementType = MET_USHORT\r\n"
                                       "ElementByteOrderMSB = True\r\n%s",
                                       last_lines));
}

static void a_metaimage_finds_its_voxels(void **state)
{
    (void)state;
    mkdir("scan", 0700);
    saved_with_header("scan/my voxels.raw", "abc", counting, 16);
    metaimage("scan/a.mhd", "HeaderSize = -1\nElementDataFile = my voxels.raw");
    assert_string_equal(values_in("scan/a.mhd"), eight);
    const image_data image = picture_in("scan/a.mhd", IMAGE_VALUES);
    assert_memory_equal(image.spacing, ((double[]){0.5, 2, 1e-3}), sizeof image.spacing);
    assert_string_equal(image.unit, "");

    save_compressed_voxels();
    metaimage("a.mhd", "CompressedData = True\nElementDataFile = v.zraw\n");
    assert_string_equal(values_in("a.mhd"), eight);
    const input_file header = contents_of(metaimage("a.mha", "ElementDataFile = LOCAL\n"));
    saved_with_header("a.mha", cli_format("%.*s", (int)header.size, header.bytes), counting, 16);
    assert_string_equal(values_in("a.mha"), eight);
    assert_survives_damage("a.mha");

    assert_refused(try_to_read(metaimage("a.mhd", "ElementDataFile = LIST\n"), IMAGE_VALUES),
                   "a.mhd: line 7: ElementDataFile is 'LIST'");
    assert_refused(try_to_read(metaimage("a.mhd", "ElementDataFile = lost.raw"), IMAGE_VALUES),
                   "a.mhd: line 7: ElementDataFile is 'lost.raw'; no such file");
}

static const char *nrrd(const char *lines, const void *bytes, size_t size)
{
    return saved_with_header(
        "a.nrrd",
        cli_format("NRRD0004\n# type: none\ntype: unsigned short\nendian: big\n%s", lines), bytes,
        size);
}

#define NRRD_SHAPE "dimension: 3\nsizes: 4 1 2\n"

static void a_nrrd_finds_its_voxels(void **state)
{
    (void)state;
    nrrd(NRRD_SHAPE
         "space directions: (0,3,4) (-2, 0, 0) (0,0,1)\nspace units: \"mm\" \"mm\" \"mm\"\n"
         "encoding: raw\n\n",
         counting, 16);
    assert_string_equal(values_in("a.nrrd"), eight);
    const image_data image = picture_in("a.nrrd", IMAGE_VALUES);
    assert_memory_equal(image.spacing, ((double[]){5e-3, 2e-3, 1e-3}), sizeof image.spacing);
    assert_string_equal(image.unit, "m");
    assert_survives_damage("a.nrrd");

    save_compressed_voxels();
    const input_file packed = contents_of("v.raw.gz");
    assert_string_equal(values_in(nrrd(NRRD_SHAPE "encoding: gz\n\n", packed.bytes, packed.size)),
                        eight);
    assert_string_equal(values_in(nrrd(NRRD_SHAPE "encoding: gzip\ndata file: v.raw.gz\n", "", 0)),
                        eight);
    saved_with_header("v.raw", "a title\nxy", counting, 16);
    nrrd(NRRD_SHAPE "encoding: raw\nlineskip: 1\nbyte skip: 2\ndatafile: v.raw", "", 0);
    assert_string_equal(values_in("a.nrrd"), eight);

    nrrd("dimension: 3\nsizes: 4 1 2\nkinds: RGBA-color domain domain\nencoding: raw\n\n", counting,
         16);
    assert_int_equal(picture_in("a.nrrd", IMAGE_CHANNELS).channels, 4);
    assert_refused(try_to_read(nrrd(NRRD_SHAPE "encoding: hex\n\n", "00", 2), IMAGE_VALUES),
                   "line 7: encoding is 'hex'");
    assert_refused(try_to_read(nrrd("dimension: 3\nsizes: 4 2\n\n", "", 0), IMAGE_VALUES),
                   "it should be 3 numbers");
}

/* ---- Folders ---- */

static void save_slice(const char *name, uint8_t value, int64_t width)
{
    const uint8_t row[] = {value, 0, 0};
    saved_image(name, (image_data){.pixels = pentad_matrix(row, PENTAD_UINT8, 1, width)});
}

static void slices_stack_in_the_order_of_their_numbers(void **state)
{
    (void)state;
    assert_refused(try_to_read(".", IMAGE_VALUES), "folder without slices");
    for (int k = 11; k >= 8; k--) save_slice(cli_format("s%d.png", k), (uint8_t)k, 2);
    saved_text("scan.log", "80 kV");
    saved_text("._s8.png", "what a Mac leaves");
    save_slice("mask.npy", 1, 2);
    assert_string_equal(values_in("./"), "(4, 1, 2) 8 0 9 0 10 0 11 0");
    assert_contains(reported(), "4 slices, from s8.png to s11.png; 1 picture of another format");

    save_slice("s13.png", 13, 2);
    assert_refused(try_to_read(".", IMAGE_VALUES), "numbering breaks between s11.png and s13.png");
    save_slice("s12.png", 12, 3);
    assert_refused(try_to_read(".", IMAGE_VALUES),
                   "./s12.png: is (1, 3) uint8, and ./s8.png is (1, 2)");
    save_slice("s12.png", 12, 2);
    save_slice("scout.png", 0, 2);
    assert_refused(try_to_read(".", IMAGE_VALUES), "between s13.png and scout.png");
}

static void raw_slices_take_the_shape_of_one_or_of_all(void **state)
{
    (void)state;
    saved("z010.raw", counting + 2, 2);
    saved("z005.raw", counting, 2);
    assert_string_equal(raw_values(".", "u1", plane(1, 2, 0)), "(2, 1, 2) 0 1 0 2");
    assert_string_equal(raw_values(".", "u1", (raw_layout){.rank = 3, .shape = {2, 1, 2}}),
                        "(2, 1, 2) 0 1 0 2");
    assert_refused(raw_values(".", "u1", (raw_layout){.rank = 3, .shape = {3, 1, 2}}),
                   "has 2 slices");
}

static void a_slice_that_an_output_would_replace_is_refused(void **state)
{
    (void)state;
    save_slice("s1.png", 1, 2);
    save_slice("s2.png", 2, 2);
    struct stat status;
    assert_int_equal(stat("s2.png", &status), 0);
    assert_true(input_exclude_output("s2.png", &status));
    assert_refused(try_to_read(".", IMAGE_VALUES), "s2.png: is also an input");
}

/* ---- VTK ---- */

static void vtk_cells_hold_scalars_and_vectors_of_three(void **state)
{
    (void)state;
    const pentad_array pairs =
        pentad_array_view((float[]){1, 2, 3, 4}, PENTAD_FLOAT32, 3, (int64_t[]){1, 2, 2});
    const vtk_field fields[] = {
        {"a<b", 1, {pentad_matrix((int16_t[]){-7, 9}, PENTAD_INT16, 1, 2)}},
        {"flux", 2, {pentad_array_select(&pairs, 2, 1), pentad_array_select(&pairs, 2, 0)}}};
    FILE *stream = capture_begin();
    assert_true(vtk_write(stream, &(vtk_grid){{0.25, 3}, fields, 2}));
    const char *text = (const char *)capture_end(stream).bytes;
    assert_contains(text, "WholeExtent=\"0 2 0 1 0 0\" Origin=\"0 0 0\" Spacing=\"0.25 3 1\"");
    assert_contains(text, "<CellData Scalars=\"a&lt;b\" Vectors=\"flux\">");
    assert_contains(text, "type=\"Int16\" Name=\"a&lt;b\" NumberOfComponents=\"1\"");
    assert_contains(text, "NumberOfComponents=\"3\" format=\"appended\" offset=\"12\"");

    const char *data = strstr(text, ">\n_") + 3;
    assert_memory_equal(data, ((int16_t[]){4, 0, 0, 0, -7, 9, 24, 0, 0, 0}), 20);
    assert_memory_equal(data + 20, ((float[]){2, 1, 0, 4, 3, 0}), 24);
    assert_string_equal(data + 44, "\n</AppendedData>\n</VTKFile>\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        picture_test(raw_voxels_have_the_given_type_order_and_offset),
        picture_test(bits_run_on_or_start_anew_with_each_row),
        picture_test(xz_is_unpacked_and_checked),
        picture_test(a_metaimage_finds_its_voxels),
        picture_test(a_nrrd_finds_its_voxels),
        picture_test(slices_stack_in_the_order_of_their_numbers),
        picture_test(raw_slices_take_the_shape_of_one_or_of_all),
        picture_test(a_slice_that_an_output_would_replace_is_refused),
        format_test(vtk_cells_hold_scalars_and_vectors_of_three),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
