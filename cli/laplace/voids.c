#include "voids.h"

#include <stdlib.h>
#include <string.h>

#include "arena.h"
#include "cells.h"
#include "error.h"
#include "formats/element.h"
#include "report.h"

/* What a void holds in each colour channel. NaN marks nothing more. */
typedef struct void_mark {
    double values[3];
} void_mark;

static void_mark mark_of(const image_data *file, double value)
{
    const double held = cells_round(value, file->pixels.type);
    return (void_mark){{held, held, held}};
}

static bool read_mark(const char *text, const image_data *file, void_mark *out)
{
    uint32_t color;
    if (text && file->channels >= 3 && file->pixels.type == PENTAD_UINT8 &&
        cells_parse_color(text, &color)) {
        *out = (void_mark){{color >> 16, color >> 8 & 0xff, color & 0xff}};
        return true;
    }
    double value = NAN;
    if (text && !cells_parse_constant(text, &value))
        return cli_fail_usage("--nodata is '%s'; use a number, or RRGGBB for a picture in 8-bit "
                              "colour",
                              text);
    *out = mark_of(file, value);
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

static bool is_hidden(const image_data *file, int64_t cell)
{
    return (file->is_absent && file->is_absent[cell]) ||
           (has_alpha(file) && element_real(&file->pixels, (cell + 1) * file->channels - 1) == 0);
}

bool voids_find(const option_values *options, image_data *file, grid_voids *out)
{
    const grid_box box = cells_box(file);
    const char *nodata = option_text(options, "nodata");
    const void_mark own = mark_of(file, file->has_nodata ? file->nodata : NAN);
    void_mark typed;
    pentad_array mask;
    if (!read_mark(nodata, file, &typed) || !read_mask(options, file, &mask) ||
        !cli_array_as(&file->pixels, file->pixels.type, &file->pixels) ||
        !cli_array(PENTAD_UINT8, box.rank, box.shape, &out->mask))
        return false;

    const int64_t cells = box_cells(&box);
    uint8_t *is_void = out->mask.data;
    int64_t count = 0, hidden = 0;
#pragma omp parallel for reduction(+ : count, hidden)
    for (int64_t cell = 0; cell < cells; cell++) {
        const bool is_clear = is_hidden(file, cell);
        is_void[cell] = is_clear || has_mark(file, &own, cell) ||
                        (nodata && has_mark(file, &typed, cell)) ||
                        (mask.data && element_real(&mask, cell) != 0);
        count += is_void[cell];
        hidden += is_clear;
    }
    if (!isnan(own.values[0]) && own.values[0] != typed.values[0])
        report_note("%s marks its voids with %.9g%s", file->name, file->nodata,
                    nodata ? ", so those are voids as well as --nodata's" : "");
    if (hidden)
        report_note("%s hides %s, by transparency or a mask; they were taken as voids", file->name,
                    cli_counted(hidden, "pixel"));
    out->count = count;
    out->is_marked = nodata || mask.data || file->has_nodata || file->is_absent ||
                     has_alpha(file) || !pentad_type_is_integer(file->pixels.type);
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
