#include "section.h"

#include <inttypes.h>
#include <math.h>

#include "arena.h"
#include "cells.h"
#include "error.h"
#include "quantity.h"
#include "report.h"

/* ---- Colours ---- */

typedef struct material {
    uint32_t color;
    const char *name;    /* NULL for one of --dielectric. */
    double permittivity; /* 0 for a conductor. */
    double volts;
    int64_t pixels;
} material;

enum { LIVE, GROUND, NEGATIVE, CONDUCTORS };

static const material built_in[] = {[LIVE] = {0xff0000, "red (+1 V)", .volts = 1},
                                    [GROUND] = {0x00ff00, "green (ground)", .volts = 0},
                                    [NEGATIVE] = {0x0000ff, "blue (-1 V)", .volts = -1},
                                    {0xffffff, "vacuum", .permittivity = 1},
                                    {0xffcaca, "air", .permittivity = 1.0006},
                                    {0x8235ef, "PTFE", .permittivity = 2.1},
                                    {0x8e8e8e, "duroid 5880", .permittivity = 2.2},
                                    {0xff00ff, "polyethylene", .permittivity = 2.33},
                                    {0xffff00, "polystyrene", .permittivity = 2.5},
                                    {0xefcc1a, "PVC", .permittivity = 3.3},
                                    {0xbc7f60, "epoxy resin", .permittivity = 3.335},
                                    {0xdff788, "FR4", .permittivity = 3.7},
                                    {0x1aefb3, "glass-fibre board", .permittivity = 4.8},
                                    {0x696969, "duroid 6006", .permittivity = 6.15},
                                    {0xdcdcdc, "duroid 6010", .permittivity = 10.2},
                                    {0xd5a04d, "a test material", .permittivity = 100}};

typedef struct material_list {
    material *items;
    int count;
} material_list;

static material *find_material(const material_list *list, uint32_t color)
{
    for (int k = 0; k < list->count; k++)
        if (list->items[k].color == color) return &list->items[k];
    return NULL;
}

static bool add_material(material_list *list, material m)
{
    list->items = cli_resize(list->items, list->count + 1, sizeof m);
    if (list->items) list->items[list->count++] = m;
    return list->items != NULL;
}

static bool add_dielectric(material_list *list, const char *text)
{
    const char *value = text;
    material m = {0};
    quantity permittivity;
    if (!cells_parse_color(option_next_field(&value, '='), &m.color) || !value ||
        !parse_quantity(value, NULL, &permittivity) || permittivity.value <= 0)
        return cli_fail_usage("--dielectric is '%s'; use RRGGBB=ER, such as c0c0c0=2.2, with a "
                              "relative permittivity above 0",
                              text);
    m.permittivity = permittivity.value;

    material *known = find_material(list, m.color);
    if (!known) return add_material(list, m);
    if (!known->name) return cli_fail_usage("--dielectric gives %06x twice; keep one", m.color);
    if (known->permittivity == 0)
        return cli_fail_usage("--dielectric is '%s', but %s is a conductor; use another colour",
                              text, known->name);
    *known = m;
    return true;
}

static bool list_materials(const option_values *options, material_list *list)
{
    for (size_t k = 0; k < sizeof built_in / sizeof *built_in; k++)
        if (!add_material(list, built_in[k])) return false;
    for (int k = 0; option_text_at(options, "dielectric", k); k++)
        for (const char *rest = option_text_at(options, "dielectric", k); rest;)
            if (!add_dielectric(list, option_next_field(&rest, ','))) return false;
    return true;
}

/* ---- Pixels ---- */

static uint32_t color_at(const pentad_array *rgb, int64_t pixel)
{
    const uint8_t *bytes = (const uint8_t *)rgb->data + 3 * pixel;
    return (uint32_t)bytes[0] << 16 | (uint32_t)bytes[1] << 8 | bytes[2];
}

static const char *place(int64_t pixel, int64_t columns)
{
    return cli_format("column %" PRId64 ", row %" PRId64, pixel % columns, pixel / columns);
}

static const char origin[] = "from 0 at the top left";

static bool refuse_color(const image_data *file, const material_list *list, int64_t first)
{
    const pentad_array *rgb = &file->pixels;
    if (file->is_absent && file->is_absent[first])
        return cli_fail("%s: %s (%s): the pixel is transparent; paint the background, in white, "
                        "ffffff, for vacuum",
                        file->name, place(first, rgb->shape[1]), origin);
    const uint32_t color = color_at(rgb, first);
    int64_t same = 0, others = 0;
    for (int64_t pixel = first; pixel < rgb->shape[0] * rgb->shape[1]; pixel++) {
        same += color_at(rgb, pixel) == color;
        others += !find_material(list, color_at(rgb, pixel));
    }
    others -= same;
    return cli_fail("%s: %s (%s): the colour %06x, of %s, is unknown; give its permittivity with "
                    "--dielectric %06x=ER%s",
                    file->name, place(first, rgb->shape[1]), origin, color,
                    cli_counted(same, "pixel"), color,
                    others ? cli_format(". Other unknown colours cover %s: if they are smoothed "
                                        "edges, draw without anti-aliasing",
                                        cli_counted(others, "pixel"))
                           : "");
}

static bool paint(const image_data *file, const material_list *list, line_section *out)
{
    const pentad_array *rgb = &file->pixels;
    if (!cli_array(PENTAD_FLOAT32, 2, rgb->shape, &out->volts) ||
        !cli_array(PENTAD_FLOAT64, 2, rgb->shape, &out->permittivity))
        return false;
    float *volts = out->volts.data;
    double *permittivity = out->permittivity.data;
    int64_t transparent = 0;
    for (int64_t pixel = 0; pixel < rgb->shape[0] * rgb->shape[1]; pixel++) {
        material *m = find_material(list, color_at(rgb, pixel));
        if (!m) return refuse_color(file, list, pixel);
        m->pixels++;
        volts[pixel] = m->permittivity > 0 ? NAN : (float)m->volts;
        permittivity[pixel] = m->permittivity;
        transparent += file->is_absent && file->is_absent[pixel];
    }
    if (transparent)
        report_note("%s has %s, taken as the colour stored beneath", file->name,
                    cli_counted(transparent, "transparent pixel"));
    return true;
}

static const char *conductor_name(float volts)
{
    return built_in[volts > 0 ? LIVE : volts < 0 ? NEGATIVE : GROUND].name;
}

/*
 * Refuses a short. A conductor's pixel also gets the mean permittivity of the dielectric beside
 * it, which under the centre rule fills its outer half.
 */
static bool visit_conductor(const line_section *s, int64_t pixel)
{
    const int64_t rows = s->volts.shape[0], columns = s->volts.shape[1];
    const int64_t row = pixel / columns, column = pixel % columns;
    const int64_t neighbors[] = {
        column > 0 ? pixel - 1 : pixel, column + 1 < columns ? pixel + 1 : pixel,
        row > 0 ? pixel - columns : pixel, row + 1 < rows ? pixel + columns : pixel};
    const float *volts = s->volts.data;
    double *permittivity = s->permittivity.data, sum = 0;
    int dielectrics = 0;
    for (int k = 0; k < 4; k++) {
        const int64_t other = neighbors[k];
        if (isnan(volts[other])) {
            sum += permittivity[other];
            dielectrics++;
        } else if (volts[other] != volts[pixel]) {
            return cli_fail("%s: %s (%s): %s touches %s at %s, which is a short; draw a dielectric "
                            "between them",
                            s->name, place(pixel, columns), origin, conductor_name(volts[pixel]),
                            conductor_name(volts[other]), place(other, columns));
        }
    }
    permittivity[pixel] = dielectrics ? sum / dielectrics : 1;
    return true;
}

static bool visit_pixels(const line_section *s)
{
    const int64_t rows = s->volts.shape[0], columns = s->volts.shape[1];
    bool is_open = false;
    for (int64_t pixel = 0; pixel < rows * columns; pixel++) {
        const int64_t row = pixel / columns, column = pixel % columns;
        if (isnan(((const float *)s->volts.data)[pixel]))
            is_open |= row == 0 || row == rows - 1 || column == 0 || column == columns - 1;
        else if (!visit_conductor(s, pixel))
            return false;
    }
    if (is_open)
        report_note("%s: a dielectric reaches the picture's edge, which no field crosses; frame "
                    "it in green for a shield",
                    s->name);
    return true;
}

static bool check_materials(const char *name, const material_list *list)
{
    const material *items = list->items;
    if (!items[LIVE].pixels)
        return cli_fail("%s: has no live conductor; draw it in pure red, ff0000", name);
    if (!items[GROUND].pixels && !items[NEGATIVE].pixels)
        return cli_fail("%s: has no ground; draw it in pure green, 00ff00", name);
    if (!items[GROUND].pixels)
        report_note("%s has no ground, so red and blue are the two wires of one line", name);

    for (const material *m = items + CONDUCTORS; m < items + list->count; m++) {
        if (m->name && m->pixels && m->permittivity != 1)
            report_note("%06x is %s, of permittivity %g; --dielectric changes that", m->color,
                        m->name, m->permittivity);
        if (m->pixels && m->permittivity < 1)
            report_note("%06x has a permittivity of %g, below the vacuum's 1, so the velocity may "
                        "exceed that of light; --dielectric takes the relative permittivity",
                        m->color, m->permittivity);
        if (!m->name && !m->pixels) report_note("%s has no pixel of %06x", name, m->color);
    }
    return true;
}

bool section_read(const option_values *options, const char *path, line_section *out)
{
    material_list list = {0};
    image_data file;
    const image_request request = {IMAGE_COLORS, .raw_advice = "save the drawing as BMP or PNG"};
    if (!list_materials(options, &list) || !image_read(path, &request, &file)) return false;
    pentad_array *rgb = &file.pixels;
    if (rgb->rank != 3 || rgb->shape[2] != 3 || rgb->type != PENTAD_UINT8)
        return cli_fail("%s: is %s of shape %s; a cross-section is one picture, (y, x, 3) in uint8",
                        file.name, pentad_type_name(rgb->type), cli_shape_text(rgb));
    out->name = file.name;
    return cli_array_as(rgb, PENTAD_UINT8, rgb) && paint(&file, &list, out) && visit_pixels(out) &&
           check_materials(file.name, &list);
}
