/* NRRD: .nrrd with its voxels, or .nhdr beside them. */
#include <math.h>

#include "formats/images/headers.h"
#include "formats/text.h"

bool nrrd_matches(const input_file *file)
{
    enum { MAGIC_BYTES = 7, FIRST_LINE_BYTES = 16 };

    const text_header h = {file, ':',
                           file->size < FIRST_LINE_BYTES ? file->size : FIRST_LINE_BYTES};
    header_line line;
    return header_next_line(&h, &(size_t){0}, &line) && line.key.length >= MAGIC_BYTES &&
           text_is((table_text){line.key.start, MAGIC_BYTES}, "nrrd000");
}

/* A blank line ends it. */
static text_header header_of(const input_file *file)
{
    text_header h = {file, ':', file->size};
    header_line line;
    for (size_t at = 0; header_next_line(&h, &at, &line);)
        if (line.key.length == 0) h.size = at;
    return h;
}

/* Some keys may be written without their space. */
static const char *spelling(const text_header *h, const char *spaced, const char *joined)
{
    return header_value(h, joined).length > 0 ? joined : spaced;
}

static bool read_type(const text_header *h, raw_layout *layout)
{
    static const struct {
        pentad_type type;
        const char *names[7];
    } types[] = {
        {PENTAD_INT8, {"int8_t", "signed char"}},
        {PENTAD_UINT8, {"uint8_t", "uchar", "unsigned char"}},
        {PENTAD_INT16, {"int16_t", "short", "short int", "signed short", "signed short int"}},
        {PENTAD_UINT16, {"uint16_t", "ushort", "unsigned short", "unsigned short int"}},
        {PENTAD_INT32, {"int32_t", "int", "signed int"}},
        {PENTAD_UINT32, {"uint32_t", "uint", "unsigned int"}},
        {PENTAD_INT64,
         {"int64_t", "longlong", "long long", "long long int", "signed long long",
          "signed long long int"}},
        {PENTAD_UINT64, {"uint64_t", "ulonglong", "unsigned long long", "unsigned long long int"}},
        {PENTAD_FLOAT32, {"float"}},
        {PENTAD_FLOAT64, {"double"}}};

    const table_text name = header_value(h, "type"), order = header_value(h, "endian");
    for (size_t k = 0; k < sizeof types / sizeof *types; k++)
        if (text_is(name, pentad_type_name(types[k].type)) || text_is_one_of(name, types[k].names))
            layout->type = types[k].type;
    if (layout->type == PENTAD_TYPE_AUTO)
        return header_refuse(h, "type", "use one such as uint8, uint16 or float");
    layout->is_big_endian = text_is(order, "big");
    return layout->is_big_endian || text_is(order, "little") ||
           pentad_type_size(layout->type) == 1 || header_refuse(h, "endian", "use little or big");
}

/* Whether the fastest axis runs through colours or components, and not through space. */
static bool starts_with_channels(const text_header *h)
{
    static const char *const spatial[] = {"", "domain", "space", "time", "???", "none", NULL};
    table_text kind = header_value(h, "kinds");
    const char *gap = memchr(kind.start, ' ', kind.length);
    if (gap) kind = text_between(kind.start, gap);
    const table_text directions = header_value(h, "space directions");
    return !text_is_one_of(kind, spatial) ||
           (directions.length > 0 && ascii_lower(*directions.start) == 'n');
}

static bool read_shape(const text_header *h, raw_layout *layout, int *channels)
{
    const int first = starts_with_channels(h);
    int64_t axes = 0, lengths[4] = {0};
    if (!header_integers(h, "dimension", 1, 1, &axes)) return false;
    if (axes - first != 2 && axes - first != 3)
        return header_refuse(h, "dimension", "2 or 3 axes in space are read");
    if (!header_integers(h, "sizes", (int)axes, 1, lengths)) return false;
    if (lengths[0] == 0) return header_refuse(h, "sizes", "give the length of each axis");
    if (first && (lengths[0] == 2 || lengths[0] > 4))
        return header_refuse(h, "sizes", "the first counts channels; save one channel, or RGB");
    *channels = first ? (int)lengths[0] : 1;
    layout_set_lengths(layout, (int)axes - first, lengths + first);
    return true;
}

/* The first quoted unit that is not empty. */
static table_text unit_of(const text_header *h)
{
    table_text units = header_value(h, "space units");
    if (units.length == 0) units = header_value(h, "units");
    const char *start = units.start, *end = text_end(units);
    while (start < end && (*start == '"' || *start == ' ')) start++;
    const char *quote = memchr(start, '"', (size_t)(end - start));
    return text_between(start, quote ? quote : start);
}

static bool read_spacing(const text_header *h, int rank, image_data *image)
{
    const int first = starts_with_channels(h);
    double sides[4] = {0}, vectors[3 * 4];
    if (!header_numbers(h, "spacings", first + rank, sides)) return false;

    /* Each axis has a step through a space of as many dimensions as the step has numbers. */
    const table_text directions = header_value(h, "space directions");
    int dimensions = 1;
    for (size_t k = 0; k < directions.length && directions.start[k] != ')'; k++)
        dimensions += directions.start[k] == ',' && dimensions < 4;
    if (!header_numbers(h, "space directions", rank * dimensions, vectors)) return false;
    for (int axis = 0; axis < rank; axis++) {
        double *side = &sides[first + axis];
        *side = directions.length > 0 ? 0 : fabs(*side);
        for (int k = 0; directions.length > 0 && k < dimensions; k++)
            *side = hypot(*side, vectors[axis * dimensions + k]);
    }
    image_set_spacing(image, sides + first, unit_of(h));
    return true;
}

bool nrrd_read(const input_file *file, stored_image *out)
{
    const text_header h = header_of(file);
    header_voxels voxels = {.key = spelling(&h, "data file", "datafile")};
    raw_layout *layout = &voxels.layout;
    if (!read_shape(&h, layout, &voxels.channels) || !read_type(&h, layout) ||
        !read_spacing(&h, layout->rank, &out->image) ||
        !header_integers(&h, spelling(&h, "byte skip", "byteskip"), 1, -1, &layout->offset) ||
        !header_integers(&h, spelling(&h, "line skip", "lineskip"), 1, 0, &voxels.skipped_lines))
        return false;

    const table_text encoding = header_value(&h, "encoding");
    voxels.is_deflated = text_is(encoding, "gzip") || text_is(encoding, "gz");
    if (!voxels.is_deflated && !text_is(encoding, "raw"))
        return header_refuse(&h, "encoding", "save it as raw or gzip");
    if (header_value(&h, voxels.key).length == 0) voxels.key = NULL;
    return header_read_voxels(&h, voxels, out);
}
