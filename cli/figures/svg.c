#include "figures/svg.h"

#include <string.h>

#include "formats/text.h"

#define INK "#222"

enum { TICK_LENGTH = 5, MINOR_TICK_LENGTH = 3, GAP = 5 };

void figure_write_escaped(FILE *stream, const char *text)
{
    const char *end = text + strlen(text);
    while (text < end) {
        int length = utf8_length(text, end);
        /* XML has no way to write these. */
        bool control = (uint8_t)*text < ' ' && *text != '\n' && *text != '\t';
        bool noncharacter = length == 3 && memcmp(text, "\xef\xbf\xbe", 3) >= 0;
        const char *entity = length == 0 || control || noncharacter ? "\xef\xbf\xbd"
                             : *text == '&'                         ? "&amp;"
                             : *text == '<'                         ? "&lt;"
                             : *text == '>'                         ? "&gt;"
                             : *text == '"'                         ? "&quot;"
                             : *text == '\''                        ? "&#39;"
                                                                    : NULL;
        if (entity)
            fputs(entity, stream);
        else
            fwrite(text, 1, (size_t)length, stream);
        text += length ? length : 1;
    }
}

int svg_text_width(const char *text, int font_size)
{
    double ems = 0;
    for (; text && *text; text++) {
        uint8_t byte = (uint8_t)*text;
        if (byte >= 0x80)
            ems += byte >= 0xe3 ? 1 : byte >= 0xc0 ? 0.75 : 0;
        else
            ems += strchr(" .,:;'()[]/-fijlrt", byte) ? 0.36 : strchr("MWmw", byte) ? 0.95 : 0.64;
    }
    return (int)ceil(ems * font_size);
}

static int larger(int a, int b)
{
    return a > b ? a : b;
}

static int label_width(const tick *t)
{
    return svg_text_width(t->text, SVG_TICK_FONT) +
           svg_text_width(t->exponent, SVG_TICK_FONT * 3 / 4);
}

static int widest_label(const tick_set *set)
{
    int widest = 0;
    for (int k = 0; k < set->count; k++) widest = larger(widest, label_width(&set->ticks[k]));
    return widest;
}

static bool labels_collide(const tick_set *set, svg_side side, int length)
{
    int room = side == SVG_BOTTOM ? widest_label(set) + SVG_TICK_FONT : 3 * SVG_TICK_FONT / 2;
    const tick *previous = NULL;
    for (const tick *t = set->ticks; t < set->ticks + set->count; t++) {
        if (!t->text[0]) continue;
        if (previous && fabs(t->fraction - previous->fraction) * length < room) return true;
        previous = t;
    }
    return false;
}

void svg_axis_fit(const scale *s, svg_side side, const char *label, int length, svg_axis *out)
{
    out->side = side;
    out->label = label && *label ? label : NULL;
    int wanted = larger(length / (side == SVG_BOTTOM ? 60 : 48), 4);
    scale_ticks(s, wanted, &out->ticks);
    if (out->ticks.count < 2) scale_ticks(s, ++wanted, &out->ticks); /* One gives no scale. */
    while (labels_collide(&out->ticks, side, length) && --wanted >= 2) {
        tick_set fewer;
        scale_ticks(s, wanted, &fewer);
        if (fewer.count >= 2) out->ticks = fewer;
    }
    if (labels_collide(&out->ticks, side, length) && out->ticks.count > 2)
        for (int k = 1; k < out->ticks.count - 1; k++)
            out->ticks.ticks[k] = (tick){.fraction = out->ticks.ticks[k].fraction};
    out->tick_depth =
        TICK_LENGTH + GAP + (side == SVG_BOTTOM ? SVG_TICK_FONT : widest_label(&out->ticks));
    out->depth = out->tick_depth + (out->label ? GAP + 5 * SVG_LABEL_FONT / 4 : 0);
}

static void draw_tick(FILE *stream, const tick *t, svg_side side, svg_box box)
{
    int outward = side == SVG_LEFT ? -1 : 1;
    double x = box.left + (side == SVG_RIGHT ? box.width : 0), y = box.top + box.height;
    if (side == SVG_BOTTOM)
        x += t->fraction * box.width;
    else
        y -= t->fraction * box.height;
    fprintf(stream, "<path d=\"M%.1f %.1f%c%d\" stroke=\"" INK "\"/>", x, y,
            side == SVG_BOTTOM ? 'v' : 'h',
            outward * (t->text[0] ? TICK_LENGTH : MINOR_TICK_LENGTH));
    if (t->text[0]) {
        if (side != SVG_BOTTOM) x += outward * (TICK_LENGTH + GAP);
        y += side == SVG_BOTTOM ? TICK_LENGTH + GAP + 0.85 * SVG_TICK_FONT : 0.35 * SVG_TICK_FONT;
        fprintf(stream, "<text x=\"%.1f\" y=\"%.1f\">%s", x, y, t->text);
        if (t->exponent[0])
            fprintf(stream, "<tspan dy=\"-6\" font-size=\"75%%\">%s</tspan>", t->exponent);
        fputs("</text>", stream);
    }
    fputc('\n', stream);
}

static void draw_centred(FILE *stream, const char *text, int x, int y, int font_size, bool upright)
{
    fprintf(stream,
            "<text transform=\"translate(%d %d)%s\" font-size=\"%d\" text-anchor=\"middle\">", x, y,
            upright ? " rotate(-90)" : "", font_size);
    figure_write_escaped(stream, text);
    fputs("</text>\n", stream);
}

void svg_axis_draw(FILE *stream, const svg_axis *axis, svg_box box)
{
    static const char *const anchors[] = {
        [SVG_BOTTOM] = "middle", [SVG_LEFT] = "end", [SVG_RIGHT] = "start"};
    fprintf(stream, "<g text-anchor=\"%s\">\n", anchors[axis->side]);
    for (int k = 0; k < axis->ticks.count; k++)
        draw_tick(stream, &axis->ticks.ticks[k], axis->side, box);
    fputs("</g>\n", stream);
    if (!axis->label) return;

    int baseline = axis->tick_depth + GAP + SVG_LABEL_FONT, middle = box.top + box.height / 2;
    if (axis->side == SVG_BOTTOM)
        draw_centred(stream, axis->label, box.left + box.width / 2, box.top + box.height + baseline,
                     SVG_LABEL_FONT, false);
    else if (axis->side == SVG_LEFT)
        draw_centred(stream, axis->label, box.left - axis->depth + SVG_LABEL_FONT, middle,
                     SVG_LABEL_FONT, true);
    else
        draw_centred(stream, axis->label, box.left + box.width + baseline, middle, SVG_LABEL_FONT,
                     true);
}

void svg_outline(FILE *stream, svg_box box)
{
    fprintf(stream,
            "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" fill=\"none\" stroke=\"" INK
            "\"/>\n",
            box.left, box.top, box.width, box.height);
}

void svg_begin(FILE *stream, svg_page *page)
{
    /* Text that is centred on the box may be longer than its side. */
    svg_box *box = &page->box;
    int widest = larger(svg_text_width(page->title, SVG_TITLE_FONT),
                        svg_text_width(page->x.label, SVG_LABEL_FONT));
    int sideways = larger((widest - box->width) / 2, widest_label(&page->x.ticks) / 2);
    int upwards = larger((svg_text_width(page->y.label, SVG_LABEL_FONT) - box->height) / 2, 0);
    int title_height = page->title ? 7 * SVG_TITLE_FONT / 4 : 0;

    box->left = SVG_MARGIN + larger(page->y.depth, sideways);
    box->top = SVG_MARGIN + title_height + larger(page->above, upwards);
    int width = box->left + box->width + larger(page->beside, sideways) + SVG_MARGIN;
    int height = box->top + box->height + larger(page->x.depth, upwards) + SVG_MARGIN;

    fprintf(
        stream,
        "<svg xmlns=\"http://www.w3.org/2000/svg\" xmlns:xlink=\"http://www.w3.org/1999/xlink\" "
        "role=\"img\" width=\"%d\" height=\"%d\" viewBox=\"0 0 %d %d\" "
        "font-family=\"Helvetica, Arial, sans-serif\" font-size=\"%d\" fill=\"" INK "\">\n",
        width, height, width, height, SVG_TICK_FONT);
    if (page->title) {
        fputs("<title>", stream);
        figure_write_escaped(stream, page->title);
        fputs("</title>\n", stream);
    }
    fprintf(stream, "<rect width=\"%d\" height=\"%d\" fill=\"#fff\"/>\n", width, height);
    if (page->title)
        draw_centred(stream, page->title, box->left + box->width / 2, SVG_MARGIN + SVG_TITLE_FONT,
                     SVG_TITLE_FONT, false);
}

void svg_end(FILE *stream, const svg_page *page)
{
    svg_outline(stream, page->box);
    svg_axis_draw(stream, &page->x, page->box);
    svg_axis_draw(stream, &page->y, page->box);
    fputs("</svg>\n", stream);
}

bool figure_write_svg(FILE *stream, const figure *f)
{
    return f->series_count > 0 ? svg_write_plot(stream, f) : svg_write_image(stream, f);
}
