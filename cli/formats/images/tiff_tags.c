/* What ImageJ, OME, tifffile and GIS programs say in a TIFF beside its pixels. */
#include "formats/images/tiff.h"

#ifdef PENTAD_HAVE_TIFF
#include <inttypes.h>
#include <jansson.h>
#include <math.h>
#include <stdlib.h>

#include "arena.h"
#include "error.h"
#include "formats/table_writer.h"
#include "formats/text.h"
#include "report.h"

/* ---- Descriptions ---- */

static const char *description_of(TIFF *tiff)
{
    const char *text;
    return TIFFGetField(tiff, TIFFTAG_IMAGEDESCRIPTION, &text) ? text : "";
}

static bool is_imagej(const char *description)
{
    return strncmp(description, "ImageJ=", 7) == 0 || strncmp(description, "SCIFIO=", 7) == 0;
}

static bool is_ome(const char *description)
{
    return strstr(description, "<OME") != NULL;
}

/* What follows `key`, to the end of an ImageJ line or an XML attribute; empty if there is none. */
static table_text text_after(const char *description, const char *key)
{
    const char *found = strstr(description, key);
    if (!found) return text_of("");
    found += strlen(key);
    return (table_text){found, strcspn(found, "\"\r\n")};
}

static double number_after(const char *description, const char *key)
{
    return strtod(text_after(description, key).start, NULL);
}

static void add_axis(tiff_stack *stack, double length)
{
    if (!(length >= 2 && length * (double)stack->pages < 0x1p53)) return;
    stack->pages *= (int64_t)length;
    stack->axes++;
}

/* tifffile keeps the array's shape, whose last axes are those of a page. */
static tiff_stack stack_of_shape(const char *description, double samples_per_page)
{
    json_t *all = json_loads(description, 0, NULL), *shape = json_object_get(all, "shape");
    tiff_stack stack = {.pages = 1,
                        .is_one_block = json_is_true(json_object_get(all, "truncated"))};
    double samples = 1;
    for (size_t axis = json_array_size(shape); axis-- > 0;) {
        const double length = json_number_value(json_array_get(shape, axis));
        if (samples >= samples_per_page) add_axis(&stack, length);
        samples *= length;
    }
    json_decref(all);
    return stack;
}

tiff_stack tiff_described_stack(TIFF *tiff, double samples_per_page)
{
    const char *description = description_of(tiff);
    if (*description == '{') return stack_of_shape(description, samples_per_page);

    tiff_stack stack = {.pages = 1, .is_one_block = is_imagej(description)};
    if (is_imagej(description)) {
        add_axis(&stack, number_after(description, "\nchannels="));
        add_axis(&stack, number_after(description, "\nslices="));
        add_axis(&stack, number_after(description, "\nframes="));
        if (stack.axes == 0) add_axis(&stack, number_after(description, "\nimages="));
    } else if (is_ome(description)) {
        add_axis(&stack, number_after(description, " SizeC=\"") /
                             fmax(1, number_after(description, " SamplesPerPixel=\"")));
        add_axis(&stack, number_after(description, " SizeZ=\""));
        add_axis(&stack, number_after(description, " SizeT=\""));
    }
    return stack;
}

/* Without a unit of ImageJ's, the resolution is a printer's and says nothing of the sample. */
static void read_imagej_spacing(TIFF *tiff, const char *description, image_data *image)
{
    const table_text unit = text_after(description, "\nunit=");
    float across = 0, down = 0;
    if (unit.length == 0 || !TIFFGetField(tiff, TIFFTAG_XRESOLUTION, &across)) return;
    if (!TIFFGetField(tiff, TIFFTAG_YRESOLUTION, &down) || down == 0) down = across;
    double sides[] = {1.0 / across, 1.0 / down, fabs(number_after(description, "\nspacing="))};
    if (sides[2] == 0 && strstr(description, "\nslices=")) sides[2] = 1; /* ImageJ leaves 1 out. */

    static const char *const own_units[] = {NULL, "\nyunit=", "\nzunit="};
    for (int axis = 0; axis < 3; axis++) {
        /* libtiff keeps a resolution in float32, so the digits beyond it are noise. */
        if (axis < 2) sides[axis] = strtod(cli_format("%.7g", sides[axis]), NULL);
        const table_text own = axis ? text_after(description, own_units[axis]) : unit;
        if (metres_in(own) > 0 && metres_in(unit) > 0)
            sides[axis] *= metres_in(own) / metres_in(unit);
    }
    image_set_spacing(image, sides, text_is(unit, "pixel") ? text_of("") : unit);
}

static void read_ome_spacing(const char *description, image_data *image)
{
    double sides[3];
    for (int axis = 0; axis < 3; axis++) {
        const char *key = cli_format(" PhysicalSize%c", 'X' + axis);
        const table_text unit = text_after(description, cli_format("%sUnit=\"", key));
        sides[axis] = number_after(description, cli_format("%s=\"", key)) *
                      (unit.length ? metres_in(unit) : 1e-6);
    }
    image_set_spacing(image, sides, text_of("m"));
}

/* Without "images=", since ImageJ would then take the pages to lie one after another. */
static void write_imagej_spacing(TIFF *tiff, const image_data *image, int64_t pages)
{
    const double *sides = image->spacing;
    const bool in_metres = image->unit && strcmp(image->unit, "m") == 0;
    const char *unit = image->unit && *image->unit ? image->unit : "pixel";
    double scale = 1;
    if (in_metres && sides[0] < 1) {
        unit = sides[0] < 1e-7 ? "nm" : sides[0] < 1e-3 ? "micron" : "mm";
        scale = metres_in(text_of(unit));
    }
    const char *text = cli_format("ImageJ=1.11a\nunit=%s\n", unit);
    if (pages > 1)
        text = cli_format("%sslices=%" PRId64 "\nspacing=%.12g\n", text, pages,
                          (sides[2] > 0 ? sides[2] : sides[0]) / scale);
    TIFFSetField(tiff, TIFFTAG_IMAGEDESCRIPTION, text);
    TIFFSetField(tiff, TIFFTAG_RESOLUTIONUNIT, RESUNIT_NONE);
    TIFFSetField(tiff, TIFFTAG_XRESOLUTION, scale / sides[0]);
    TIFFSetField(tiff, TIFFTAG_YRESOLUTION, scale / (sides[1] > 0 ? sides[1] : sides[0]));
}

/* ---- GeoTIFF ---- */

struct tiff_tag {
    const struct tiff_tag *next;
    uint32_t number;
    int count; /* 0 for text. */
    void *values;
};

#define LIST_TAG(number, type, name)                                                               \
    {number, TIFF_VARIABLE, TIFF_VARIABLE, type, FIELD_CUSTOM, true, (type) != TIFF_ASCII, name}

static const TIFFFieldInfo geo_tags[] = {
    LIST_TAG(GEO_PIXEL_SCALE, TIFF_DOUBLE, "ModelPixelScale"),
    LIST_TAG(GEO_TIE_POINTS, TIFF_DOUBLE, "ModelTiepoint"),
    LIST_TAG(GEO_TRANSFORMATION, TIFF_DOUBLE, "ModelTransformation"),
    LIST_TAG(GEO_KEYS, TIFF_SHORT, "GeoKeyDirectory"),
    LIST_TAG(GEO_NUMBERS, TIFF_DOUBLE, "GeoDoubleParams"),
    LIST_TAG(GEO_TEXTS, TIFF_ASCII, "GeoAsciiParams"),
    LIST_TAG(GDAL_METADATA, TIFF_ASCII, "GDALMetadata"),
    LIST_TAG(GDAL_NODATA, TIFF_ASCII, "GDALNoData")};

enum { GEO_TAGS = sizeof geo_tags / sizeof *geo_tags };

void tiff_define_tags(TIFF *tiff)
{
    TIFFMergeFieldInfo(tiff, geo_tags, GEO_TAGS);
}

static bool add_tag(image_data *image, uint32_t number, int count, const void *values, size_t bytes)
{
    struct tiff_tag *tag = cli_alloc(1, sizeof *tag + bytes);
    if (!tag) return false;
    *tag = (struct tiff_tag){image->georeference, number, count, tag + 1};
    memcpy(tag->values, values, bytes);
    image->georeference = tag;
    return true;
}

bool tiff_set_corner(image_data *image, double left, double top)
{
    const double tie[] = {0, 0, 0, left, top, 0};
    return add_tag(image, GEO_PIXEL_SCALE, 3, image->spacing, sizeof image->spacing) &&
           add_tag(image, GEO_TIE_POINTS, 6, tie, sizeof tie);
}

static bool copy_georeference(TIFF *tiff, image_data *image)
{
    for (const TIFFFieldInfo *field = geo_tags; field->field_tag < GDAL_METADATA; field++) {
        uint16_t count = 0;
        const void *values;
        const bool is_text = field->field_type == TIFF_ASCII;
        if (is_text ? !TIFFGetField(tiff, field->field_tag, &values)
                    : !TIFFGetField(tiff, field->field_tag, &count, &values) || count == 0)
            continue;
        const size_t bytes =
            is_text ? strlen(values) + 1 : count * (size_t)TIFFDataWidth(field->field_type);
        if (!add_tag(image, field->field_tag, count, values, bytes)) return false;
    }
    return true;
}

/* Keys come in fours after a header: the key, where its value is (0 for here), a count, the value.
 */
static const char *geo_unit(TIFF *tiff)
{
    enum { MODEL_KEY = 1024, GEOGRAPHIC = 2, LINEAR_UNIT_KEY = 3076, METRE = 9001 };

    uint16_t count;
    const uint16_t *keys;
    if (!TIFFGetField(tiff, GEO_KEYS, &count, &keys)) return "";
    for (int k = 4; k + 4 <= count; k += 4) {
        if (keys[k] == MODEL_KEY && keys[k + 3] == GEOGRAPHIC) return "degree";
        if (keys[k] == LINEAR_UNIT_KEY && keys[k + 3] == METRE) return "m";
    }
    return "";
}

static bool read_nodata(TIFF *tiff, image_data *image)
{
    const char *text;
    if (!TIFFGetField(tiff, GDAL_NODATA, &text)) return true;
    char *end;
    image->nodata = strtod(text, &end);
    image->has_nodata = end != text;

    /* The text is often a float32's value cut short, which no pixel would equal. */
    uint16_t format, bits;
    if (TIFFGetField(tiff, TIFFTAG_SAMPLEFORMAT, &format) && format == SAMPLEFORMAT_IEEEFP &&
        TIFFGetField(tiff, TIFFTAG_BITSPERSAMPLE, &bits) && bits == 32)
        image->nodata = strtof(text, NULL);
    return end[strspn(end, " ")] == '\0' || cli_fail("%s: its nodata value '%s' is not a number",
                                                     image->name, text_excerpt(text_of(text)));
}

static void note_scaling(TIFF *tiff, const char *name)
{
    const char *metadata;
    if (!TIFFGetField(tiff, GDAL_METADATA, &metadata)) return;
    const double factor = number_after(metadata, "role=\"scale\">");
    const double offset = number_after(metadata, "role=\"offset\">");
    if ((factor != 0 && factor != 1) || offset != 0)
        report_note("%s has a scale of %g and an offset of %g, which are neither applied nor kept",
                    name, factor != 0 ? factor : 1, offset);
}

/* ---- All of them ---- */

bool tiff_read_tags(TIFF *tiff, image_data *image)
{
    const char *description = description_of(tiff);
    uint16_t count;
    const double *scale;
    if (TIFFGetField(tiff, GEO_PIXEL_SCALE, &count, &scale) && count >= 2)
        image_set_spacing(image, (double[]){fabs(scale[0]), fabs(scale[1]), 0},
                          text_of(geo_unit(tiff)));
    else if (is_imagej(description))
        read_imagej_spacing(tiff, description, image);
    else if (is_ome(description))
        read_ome_spacing(description, image);
    note_scaling(tiff, image->name);
    return read_nodata(tiff, image) && copy_georeference(tiff, image);
}

void tiff_write_tags(TIFF *tiff, const image_data *image, int64_t pages)
{
    for (const struct tiff_tag *tag = image->georeference; tag; tag = tag->next) {
        if (tag->count)
            TIFFSetField(tiff, tag->number, tag->count, tag->values);
        else
            TIFFSetField(tiff, tag->number, tag->values);
    }
    if (!image->georeference && image->spacing[0] > 0) write_imagej_spacing(tiff, image, pages);
    if (image->has_nodata) {
        char text[NUMBER_TEXT_SIZE];
        number_to_text(image->nodata, PENTAD_FLOAT64, text);
        TIFFSetField(tiff, GDAL_NODATA, text);
    }
}

#else
#include "formats/images/stored.h"

/* Only a TIFF could keep it. */
bool tiff_set_corner(image_data *image, double left, double top)
{
    (void)image, (void)left, (void)top;
    return true;
}

#endif
