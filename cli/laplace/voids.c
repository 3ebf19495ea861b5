#include "voids.h"

#include <stdlib.h>
#include <string.h>

#include "arena.h"
#include "cells.h"
#include "error.h"
#include "formats/element.h"
#include "report.h"

/* What a void holds in each colour channel. */
typedef struct void_mark {
    double values[3];
    bool is_given;
} void_mark;

static bool read_mark(const option_values *options, const image_data *file, void_mark *out)
{
    const char *text = option_text(options, "nodata");
    double value = file->has_nodata ? file->nodata : NAN;
    uint32_t color = 0;
    const bool is_color = text && file->channels >= 3 && file->pixels.type == PENTAD_UINT8 &&
                          cells_parse_color(text, &color);
    if (text && !is_color && !cells_parse_constant(text, &value))
        return cli_fail_usage("--nodata is '%s'; use a number, or RRGGBB for a picture in 8-bit "
                              "colour",
                              text);
    if (!text && !isnan(value))
        report_note("%s marks its voids with %.9g; --nodata changes that", file->name, value);

    out->is_given = text || file->has_nodata;
    for (int channel = 0; channel < 3; channel++)
        out->values[channel] =
            is_color ? color >> 8 * (2 - channel) & 0xff : cells_round(value, file->pixels.type);
    return true;
}

static bool read_mask(const option_values *options, const image_data *file, pentad_array *mask)
{
    *mask = (pentad_array){0};
    if (!option_given(options, "mask")) return true;
    image_data given;
    if (!cells_read(options, option_text(options, "mask"), CELLS_NUMBERS, &given)) return false;
    const grid_box box = cells_box(file), own = cells_box(&given);
    if (!box_has_shape(&box, &given.pixels))
        return cli_fail("%s: has the size %s, but %s has %s; give every cell one value", given.name,
                        box_size_text(&own), file->name, box_size_text(&box));
    return cli_array_as(&given.pixels, given.pixels.type, mask);
}

static bool has_mark(const image_data *file, const void_mark *mark, int64_t cell)
{
    bool equals_mark = true;
    for (int channel = 0; channel < file->channels - has_alpha(file); channel++) {
        const double value = element_real(&file->pixels, cell * file->channels + channel);
        if (isnan(value)) return true;
        equals_mark &= value == mark->values[channel < 3 ? channel : 0];
    }
    return equals_mark;
}

bool voids_find(const option_values *options, image_data *file, grid_voids *out)
{
    const grid_box box = cells_box(file);
    void_mark mark;
    pentad_array mask;
    if (!read_mark(options, file, &mark) || !read_mask(options, file, &mask) ||
        !cli_array_as(&file->pixels, file->pixels.type, &file->pixels) ||
        !cli_array(PENTAD_UINT8, box.rank, box.shape, &out->mask))
        return false;

    const bool by_alpha = has_alpha(file) && !mark.is_given && !mask.data;
    if (by_alpha) report_note("%s: transparent pixels were taken as the voids", file->name);
    const int64_t cells = box_cells(&box);
    uint8_t *is_void = out->mask.data;
    int64_t count = 0;
#pragma omp parallel for reduction(+ : count)
    for (int64_t cell = 0; cell < cells; cell++) {
        is_void[cell] =
            has_mark(file, &mark, cell) || (mask.data && element_real(&mask, cell) != 0) ||
            (by_alpha && element_real(&file->pixels, (cell + 1) * file->channels - 1) == 0);
        count += is_void[cell];
    }
    out->count = count;
    out->is_marked =
        mark.is_given || mask.data || by_alpha || !pentad_type_is_integer(file->pixels.type);
    return true;
}

bool voids_blank(const grid_voids *voids, const image_data *file, int channel, pentad_array *out)
{
    const pentad_array pixels = file->pixels;
    const bool is_narrow = pixels.type == PENTAD_FLOAT32 || pentad_type_size(pixels.type) <= 2;
    if (!cli_array(is_narrow ? PENTAD_FLOAT32 : PENTAD_FLOAT64, voids->mask.rank, voids->mask.shape,
                   out))
        return false;
    const int64_t cells = pentad_array_count(out);
    const uint8_t *is_void = voids->mask.data;
#pragma omp parallel for
    for (int64_t cell = 0; cell < cells; cell++)
        cells_set(out, cell,
                  is_void[cell] ? NAN : element_real(&pixels, cell * file->channels + channel));
    return true;
}
