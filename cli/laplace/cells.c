#include "cells.h"

#include <stdlib.h>

#include "arena.h"
#include "cell_table.h"
#include "error.h"
#include "formats/binary_type.h"
#include "formats/element.h"
#include "formats/text.h"
#include "grdecl.h"
#include "report.h"

static const char *const table_extensions[] = {".csv", ".tsv", ".txt", ".dat", NULL};
static const char *const keyword_extensions[] = {".grdecl", ".inc", ".data", ".prop", NULL};

/* Files that say what they hold. One may stand beside a raw file in the same command. */
static const char *const described_extensions[] = {
    ".npy", ".tif", ".tiff", ".png", ".bmp", ".csv", ".tsv", ".inc", ".grdecl", ".asc", NULL};

static bool has_extension(const char *path, const char *const *extensions)
{
    const char *extension = input_extension(path);
    return extension && text_is_one_of(text_of(extension), extensions);
}

static bool read_keywords(const char *path, const char *keyword, const grid_box *size,
                          image_data *out)
{
    input_file file;
    if (!input_open(path, &file)) return false;
    *out = (image_data){.name = file.name, .channels = 1};
    return grdecl_read(&file, keyword, size, &out->pixels);
}

static bool read_raw(const option_values *options, const char *path, const grid_box *size,
                     image_data *out)
{
    const char *type = option_text(options, "input-type");
    raw_layout layout = {.rank = size->rank, .offset = option_integer(options, "skip-bytes")};
    memcpy(layout.shape, size->shape, sizeof layout.shape);
    if (!size->rank) return cli_fail_usage("--input-type needs --size, such as x=500,y=500,z=500");
    if (!raw_layout_set_type(&layout, type))
        return cli_fail_usage("--input-type is '%s'; %s", type,
                              binary_type_advice(type,
                                                 "use bits, or a type such as uint8, int16 or "
                                                 "float32, with be after it if it is big-endian"));
    return image_read(path, &(image_request){.raw = &layout}, out);
}

/* A table is known by its name or, on standard input, by having no zero byte as pictures do. */
static bool read_table_or_image(const char *path, cells_kind kind, const grid_box *size,
                                const char *raw_advice, image_data *out)
{
    image_request request = {.form = kind == CELLS_TO_FILL ? IMAGE_CHANNELS : IMAGE_VALUES,
                             .raw_advice = raw_advice};
    const bool is_named_table = has_extension(path, table_extensions);
    input_file file;
    if (is_named_table || strcmp(path, "-") == 0) {
        if (!input_open(path, &file)) return false;
        const bool is_binary = memchr(file.bytes, 0, file.size) &&
                               !text_is_utf16((table_text){(const char *)file.bytes, file.size});
        const bool is_text = !is_binary || (is_named_table && strcmp(file.extension, ".dat") != 0);
        if (is_text && !esri_matches(&file)) return cell_table_read(&file, kind, size, out);
        request.opened = &file;
    }
    return image_read(path, &request, out);
}

static bool read_any(const option_values *options, const char *path, cells_kind kind,
                     const grid_box *size, image_data *out)
{
    const bool is_raw = option_given(options, "input-type"),
               has_keyword = option_given(options, "variable");
    const bool is_described = has_extension(path, described_extensions);
    if (is_raw && !is_described) return read_raw(options, path, size, out);
    if (!is_raw && option_given(options, "skip-bytes"))
        return cli_fail_usage("--skip-bytes goes with --input-type");
    if (has_extension(path, keyword_extensions) || (has_keyword && !is_described))
        return read_keywords(path, option_text(options, "variable"), size, out);
    return read_table_or_image(path, kind, size, "give --input-type TYPE and --size x=NX,y=NY,z=NZ",
                               out);
}

static bool check_real(const image_data *file)
{
    const pentad_array *cells = &file->pixels;
    if (pentad_type_is_complex(cells->type))
        return cli_fail("%s: holds %s values; a grid is real, so save each part by itself",
                        file->name, pentad_type_name(cells->type));
    return pentad_array_count(cells) > 0 ||
           cli_fail("%s: has shape %s; a grid needs at least one cell", file->name,
                    cli_shape_text(cells));
}

/* A list of values takes the shape of --size, with x fastest; without one it is a row. */
static bool shape_list(const grid_box *size, image_data *file)
{
    pentad_array *cells = &file->pixels;
    const int64_t count = pentad_array_count(cells);
    if (!cli_array_as(cells, cells->type, cells)) return false;
    if (!size->rank) {
        report_note("%s has one axis, taken as one row", file->name);
        *cells = pentad_matrix(cells->data, cells->type, 1, count);
        return true;
    }
    if (!box_check_count(size, file->name, count)) return false;
    *cells = pentad_array_view(cells->data, cells->type, size->rank, size->shape);
    return true;
}

/* A label may well be the nodata value, as 0 often is, so this is no error. */
static void note_missing_cells(const image_data *file)
{
    if (!file->has_nodata && !file->is_absent) return;
    int64_t missing = 0;
    for (int64_t k = 0, count = pentad_array_count(&file->pixels); k < count; k++)
        missing += (file->is_absent && file->is_absent[k]) ||
                   (file->has_nodata && element_real(&file->pixels, k) == file->nodata);
    if (missing)
        report_note("%s marks %s as missing%s; here they count as the values that they hold",
                    file->name, cli_counted(missing, "cell"),
                    file->has_nodata ? cli_format(", with %.9g", file->nodata) : "");
}

grid_box cells_box(const image_data *file)
{
    return box_of_shape(file->pixels.rank - (file->channels > 1), file->pixels.shape);
}

bool cells_read(const option_values *options, const char *path, cells_kind kind, image_data *out)
{
    grid_box size;
    if (!box_read_size(options, &size) || !read_any(options, path, kind, &size, out) ||
        !check_real(out))
        return false;
    if (kind == CELLS_NUMBERS) note_missing_cells(out);

    const pentad_array *cells = &out->pixels;
    const int rank = cells->rank - (out->channels > 1);
    if (rank < 1 || rank > 3)
        return cli_fail("%s: has shape %s; a grid is (y, x) or (z, y, x)", out->name,
                        cli_shape_text(cells));
    if (rank == 1 || (size.rank && cells->rank == 2 && cells->shape[1] == 1))
        return shape_list(&size, out);

    const grid_box own = cells_box(out);
    return !size.rank || strcmp(box_size_text(&own), box_size_text(&size)) == 0 ||
           cli_fail("%s: has the size %s, but --size is %s; leave --size out", out->name,
                    box_size_text(&own), box_size_text(&size));
}

bool cells_read_faces(const char *path, pentad_array *out)
{
    image_data file;
    if (!read_table_or_image(path, CELLS_NUMBERS, &(grid_box){0}, NULL, &file) ||
        !check_real(&file))
        return false;
    *out = file.pixels;
    return true;
}

bool cells_parse_constant(const char *text, double *value)
{
    char *end;
    *value = strtod(text, &end);
    return end != text && !*end;
}

bool cells_parse_color(const char *text, uint32_t *color)
{
    if (*text == '#')
        text++;
    else if (text[0] == '0' && ascii_lower(text[1]) == 'x')
        text += 2;
    *color = (uint32_t)strtoul(text, NULL, 16);
    return strspn(text, "0123456789abcdefABCDEF") == 6 && !text[6];
}
