/* An image in SVG: its pixels as an embedded PNG, between axes and beside a colour bar. */
#include <limits.h>

#include "arena.h"
#include "figures/contours.h"
#include "figures/marks.h"
#include "figures/svg.h"

enum {
    MOST_WIDTH = 640,
    MOST_HEIGHT = 480,
    LONGEST_RASTER = 1280, /* Enough for a projector, or a screen of double density. */
    BAR_GAP = 20,
    BAR_WIDTH = 16,
    ARROW_HEIGHT = 12,
    LEAST_BAR_HEIGHT = 160
};

static void write_base64(FILE *stream, const uint8_t *bytes, size_t size)
{
    static const char alphabet[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t at = 0; at < size; at += 3) {
        size_t count = size - at < 3 ? size - at : 3;
        uint32_t group = 0;
        for (size_t i = 0; i < count; i++) group |= (uint32_t)bytes[at + i] << (16 - 8 * i);
        for (size_t i = 0; i < 4; i++)
            fputc(i <= count ? alphabet[group >> (18 - 6 * i) & 63] : '=', stream);
    }
}

static bool embed(FILE *stream, const raster *r, const palette *colors, svg_box box, bool crisp)
{
    uint8_t *bytes;
    size_t size;
    if (!raster_to_png(r, colors, &bytes, &size)) return false;
    fprintf(stream,
            "<image x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" preserveAspectRatio=\"none\"%s "
            "xlink:href=\"data:image/png;base64,",
            box.left, box.top, box.width, box.height,
            crisp ? " style=\"image-rendering:pixelated\"" : "");
    write_base64(stream, bytes, size);
    fputs("\"/>\n", stream);
    cli_free(bytes);
    return true;
}

/* The lines of each value are one path, with a stroke across the colour bar at that value. */
static void draw_contours(FILE *stream, const contour_set *set, svg_box box, svg_box bar)
{
    for (const contour *c = set->contours; c < set->contours + set->count; c++) {
        fprintf(stream,
                "<path fill=\"none\" stroke=\"%s\" stroke-opacity=\"%g\" stroke-linecap=\"round\" "
                "d=\"M%d %.1fh%d",
                c->is_white ? "#fff" : "#000", set->opacity, bar.left,
                bar.top + (1 - c->fraction) * bar.height, bar.width);
        for (int64_t k = 0; k < c->count; k++) {
            const contour_point *ends = c->pieces[k];
            fprintf(stream, "%sM%.1f %.1f %.1f %.1f", k % 64 ? "" : "\n",
                    box.left + (double)ends[0].x, box.top + (double)ends[0].y,
                    box.left + (double)ends[1].x, box.top + (double)ends[1].y);
        }
        fputs("\"/>\n", stream);
    }
}

static bool draw_colour_bar(FILE *stream, const palette *colors, const svg_axis *axis, svg_box bar)
{
    uint8_t levels[PALETTE_LEVELS];
    for (int row = 0; row < PALETTE_LEVELS; row++)
        levels[row] = (uint8_t)(PALETTE_LEVELS - 1 - row);
    raster ramp = {.width = 1, .height = PALETTE_LEVELS, .levels = levels};
    if (!embed(stream, &ramp, colors, bar, true)) return false;
    svg_outline(stream, bar);
    svg_axis_draw(stream, axis, bar);
    return true;
}

/* The usual sign that values go on beyond the bar's top. */
static void draw_arrow(FILE *stream, const palette *colors, svg_box bar)
{
    const uint8_t *top = colors->rgb[PALETTE_LEVELS - 1];
    fprintf(stream,
            "<polygon fill=\"#%02x%02x%02x\" stroke=\"#000\" points=\"%d,%d %d,%d %d,%d\"/>\n",
            top[0], top[1], top[2], bar.left, bar.top, bar.left + bar.width, bar.top,
            bar.left + bar.width / 2, bar.top - ARROW_HEIGHT);
}

static svg_page page_for(const figure *f, const picture *p)
{
    const double height = fmin(MOST_HEIGHT, MOST_WIDTH / p->aspect);
    svg_page page = {
        .title = f->title,
        .box = {.width = (int)lround(height * p->aspect), .height = (int)lround(height)}};
    if (f->is_map) page.box = marks_box(p);
    scale upright = p->y;
    if (p->y_down) upright = (scale){.low = p->y.high, .high = p->y.low, .whole = p->y.whole};
    svg_axis_fit(&p->x, SVG_BOTTOM, f->x.label, page.box.width, &page.x);
    svg_axis_fit(&upright, SVG_LEFT, f->y.label, page.box.height, &page.y);
    return page;
}

/* Beside a flat image the bar is the taller, and the two stand on one line. */
static svg_box make_room_for_bar(const figure *f, const picture *p, svg_page *page, svg_axis *axis)
{
    const int least = (int)fmax(LEAST_BAR_HEIGHT, svg_text_width(f->value.label, SVG_LABEL_FONT));
    const svg_box bar = {.width = BAR_WIDTH, .height = (int)fmax(page->box.height, least)};
    svg_axis_fit(&p->value, SVG_RIGHT, f->value.label, bar.height, axis);
    page->above = bar.height - page->box.height + (p->is_clipped ? ARROW_HEIGHT : 0);
    page->beside = BAR_GAP + BAR_WIDTH + axis->depth;
    return bar;
}

bool svg_write_image(FILE *stream, const figure *f)
{
    picture p;
    raster r;
    if (!picture_of(f, false, &p) || !raster_for(&p, f->is_map ? INT_MAX : LONGEST_RASTER, &r))
        return false;
    raster_draw(&p, 0, &r);

    svg_page page = page_for(f, &p);
    const bool has_bar = f->colors != FIGURE_CLASSES;
    svg_axis bar_axis;
    svg_box bar = has_bar ? make_room_for_bar(f, &p, &page, &bar_axis) : (svg_box){0};
    svg_begin(stream, &page);
    bar.left = page.box.left + page.box.width + BAR_GAP;
    bar.top = page.box.top + page.box.height - bar.height;
    /* Elements that are large on the page keep their edges; small ones would alias. */
    bool crisp =
        4 * p.frames.shape[2] <= page.box.width && 4 * p.frames.shape[1] <= page.box.height;
    const palette colors = palette_for(f);
    contour_set lines = {0};
    if (!embed(stream, &r, &colors, page.box, crisp) ||
        (has_bar && !draw_colour_bar(stream, &colors, &bar_axis, bar)) ||
        (f->contours && !contours_trace(&p, &colors, page.box.width, page.box.height, &lines)))
        return false;
    draw_contours(stream, &lines, page.box, bar);
    if (f->is_map) marks_write_svg(stream, f, &p, page.box);
    if (p.is_clipped) draw_arrow(stream, &colors, bar);
    svg_end(stream, &page);
    cli_free(r.levels);
    return true;
}
