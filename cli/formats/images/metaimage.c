/* ITK's MetaImage: .mhd beside its voxels, or .mha with them. */
#include "formats/images/headers.h"
#include "formats/text.h"

/* The key ElementDataFile is the last. Gives false if there is none. */
static bool find_header(const input_file *file, text_header *h)
{
    enum { MOST_BYTES = 1 << 20 };

    *h = (text_header){file, '=', file->size < MOST_BYTES ? file->size : MOST_BYTES};
    header_line line;
    for (size_t at = 0; header_next_line(h, &at, &line);) {
        if (!text_is(line.key, "elementdatafile")) continue;
        h->size = at;
        return true;
    }
    return false;
}

bool metaimage_matches(const input_file *file)
{
    text_header h;
    find_header(file, &h);
    return header_value(&h, "ndims").length > 0;
}

static bool is_true(const text_header *h, const char *key)
{
    static const char *const words[] = {"true", "t", "1", NULL};
    return text_is_one_of(header_value(h, key), words);
}

static bool read_type(const text_header *h, raw_layout *layout)
{
    /* A "long" has four bytes here. */
    static const struct {
        const char *name;
        pentad_type type;
    } types[] = {{"met_char", PENTAD_INT8},       {"met_uchar", PENTAD_UINT8},
                 {"met_short", PENTAD_INT16},     {"met_ushort", PENTAD_UINT16},
                 {"met_int", PENTAD_INT32},       {"met_uint", PENTAD_UINT32},
                 {"met_long", PENTAD_INT32},      {"met_ulong", PENTAD_UINT32},
                 {"met_long_long", PENTAD_INT64}, {"met_ulong_long", PENTAD_UINT64},
                 {"met_float", PENTAD_FLOAT32},   {"met_double", PENTAD_FLOAT64}};

    layout->is_big_endian =
        is_true(h, "binarydatabyteordermsb") || is_true(h, "elementbyteordermsb");
    for (size_t k = 0; k < sizeof types / sizeof *types; k++) {
        layout->type = types[k].type;
        if (text_is(header_value(h, "elementtype"), types[k].name)) return true;
    }
    return header_refuse(h, "elementtype", "use one such as MET_UCHAR, MET_USHORT or MET_FLOAT");
}

static bool read_shape(const text_header *h, raw_layout *layout, int64_t *channels)
{
    int64_t rank = 0, lengths[3] = {0};
    if (!header_integers(h, "ndims", 1, 1, &rank)) return false;
    if (rank != 2 && rank != 3) return header_refuse(h, "ndims", "2 or 3 axes are read");
    if (!header_integers(h, "dimsize", (int)rank, 1, lengths) ||
        !header_integers(h, "elementnumberofchannels", 1, 1, channels))
        return false;
    layout_set_lengths(layout, (int)rank, lengths);
    if (lengths[0] == 0) return header_refuse(h, "dimsize", "give the length of each axis");
    return *channels == 1 || *channels == 3 || *channels == 4 ||
           header_refuse(h, "elementnumberofchannels", "save one channel, or RGB");
}

bool metaimage_read(const input_file *file, stored_image *out)
{
    text_header h;
    if (!find_header(file, &h)) return header_refuse(&h, "elementdatafile", "");
    if (header_value(&h, "binarydata").length > 0 && !is_true(&h, "binarydata"))
        return header_refuse(&h, "binarydata", "save the voxels in binary");

    raw_layout layout = {0};
    int64_t channels = 1;
    double sides[3] = {0};
    if (!read_shape(&h, &layout, &channels) || !read_type(&h, &layout) ||
        !header_integers(&h, "headersize", 1, -1, &layout.offset) ||
        !header_numbers(&h, "elementsize", layout.rank, sides) ||
        !header_numbers(&h, "elementspacing", layout.rank, sides))
        return false;
    image_set_spacing(&out->image, sides, text_of(""));

    const bool is_attached = text_is(header_value(&h, "elementdatafile"), "local");
    const header_voxels voxels = {.key = is_attached ? NULL : "elementdatafile",
                                  .layout = layout,
                                  .channels = (int)channels,
                                  .is_deflated = is_true(&h, "compresseddata")};
    return header_read_voxels(&h, voxels, out);
}
