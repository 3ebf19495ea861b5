#include "figures/marks.h"

#include "arena.h"
#include "figures/brush.h"

/* In pixels of SVG. A place that is nearer than this to the last one drawn is left out. */
#define LEAST_STEP 0.4

/* Draws marks in either format. Its points are in pixels of SVG. */
typedef struct pen {
    const picture *picture;
    svg_box box;
    FILE *stream;       /* For SVG, */
    const brush *brush; /* or else this. */
    const figure_marks *marks;
    plot_point at; /* Where the last stroke ended. */
    int64_t strokes;
} pen;

svg_box marks_box(const picture *p)
{
    return (svg_box){.width = (int)(p->frames.shape[2] / FIGURE_MAP_DENSITY),
                     .height = (int)(p->frames.shape[1] / FIGURE_MAP_DENSITY)};
}

static void start(pen *p, const figure_marks *marks)
{
    p->marks = marks;
    p->at = (plot_point){NAN, NAN};
    if (p->stream)
        fprintf(p->stream, "<path stroke=\"#%06x\" stroke-width=\"%g\" stroke-opacity=\"%g\" d=\"",
                marks->color, marks->width, marks->opacity);
}

static void finish(const pen *p)
{
    if (p->stream)
        fputs("\"/>\n", p->stream);
    else
        brush_lay(p->brush, p->marks->color, p->marks->opacity);
}

static plot_point between(plot_point a, plot_point b, double share)
{
    return (plot_point){a.x + share * (b.x - a.x), a.y + share * (b.y - a.y)};
}

/* Narrows the shares of a stroke that are kept to those where `from + share * step` is in view. */
static void clip(double from, double step, int size, double kept[2])
{
    const double margin = 4, low = -margin - from, high = size + margin - from;
    if (step == 0) {
        if (low > 0 || high < 0) kept[1] = -1;
        return;
    }
    kept[0] = fmax(kept[0], fmin(low / step, high / step));
    kept[1] = fmin(kept[1], fmax(low / step, high / step));
}

static void write_stroke(pen *p, plot_point from, plot_point to)
{
    if (++p->strokes % 64 == 0) fputc('\n', p->stream);
    if (from.x != p->at.x || from.y != p->at.y) fprintf(p->stream, "M%.1f %.1f", from.x, from.y);
    if (hypot(to.x - from.x, to.y - from.y) < LEAST_STEP)
        fputs("h.01", p->stream);
    else
        fprintf(p->stream, "L%.1f %.1f", to.x, to.y);
    p->at = to;
}

/* In short pieces, since the brush visits a rectangle round each. */
static void paint_stroke(const pen *p, plot_point from, plot_point to)
{
    const double zoom = (double)p->brush->width / p->box.width;
    from = (plot_point){zoom * from.x, zoom * from.y};
    to = (plot_point){zoom * to.x, zoom * to.y};
    const int pieces = 1 + (int)(hypot(to.x - from.x, to.y - from.y) / 16);
    for (int k = 0; k < pieces; k++)
        brush_stroke(p->brush, between(from, to, (double)k / pieces),
                     between(from, to, (k + 1.0) / pieces), zoom * p->marks->width / 2);
}

static void stroke(pen *p, plot_point from, plot_point to)
{
    double kept[2] = {0, 1};
    clip(from.x, to.x - from.x, p->box.width, kept);
    clip(from.y, to.y - from.y, p->box.height, kept);
    if (kept[0] > kept[1]) return;
    const plot_point first = between(from, to, kept[0]);
    const plot_point last = kept[1] < 1 ? between(from, to, kept[1]) : to;
    if (p->stream)
        write_stroke(p, first, last);
    else
        paint_stroke(p, first, last);
}

static plot_point point_of(const pen *p, figure_place place, int turns)
{
    return (plot_point){scale_fraction(&p->picture->x, place.longitude + 360.0 * turns) *
                            p->box.width,
                        (1 - scale_fraction(&p->picture->y, place.latitude)) * p->box.height};
}

/* Draws the marks, moved east by some turns of the globe. */
static void trace(pen *p, int turns)
{
    const figure_marks *marks = p->marks;
    plot_point last = {NAN, NAN};
    for (int64_t i = 0; i < marks->count; i++) {
        const plot_point next = point_of(p, marks->places[i], turns);
        const bool is_end = i + 1 == marks->count || isnan(marks->places[i + 1].latitude);
        if (!is_end && hypot(next.x - last.x, next.y - last.y) < LEAST_STEP) continue;
        if (marks->dots) last = next;
        if (!isnan(last.x + last.y + next.x + next.y)) stroke(p, last, next);
        last = next;
    }
}

static void draw_graticule(pen *p)
{
    static const figure_marks style = {.color = 0x707880, .width = 0.6, .opacity = 0.35};
    const double width = p->box.width, height = p->box.height;
    svg_axis x, y;
    svg_axis_fit(&p->picture->x, SVG_BOTTOM, NULL, p->box.width, &x);
    svg_axis_fit(&p->picture->y, SVG_LEFT, NULL, p->box.height, &y);
    start(p, &style);
    for (const tick *t = x.ticks.ticks; t < x.ticks.ticks + x.ticks.count; t++)
        stroke(p, (plot_point){t->fraction * width, 0}, (plot_point){t->fraction * width, height});
    for (const tick *t = y.ticks.ticks; t < y.ticks.ticks + y.ticks.count; t++)
        stroke(p, (plot_point){0, (1 - t->fraction) * height},
               (plot_point){width, (1 - t->fraction) * height});
    finish(p);
}

static void draw(pen *p, const figure *f)
{
    /* Both the view and the marks may lie far from the usual longitudes. */
    enum { MOST_TURNS = 3 };

    draw_graticule(p);
    for (int k = 0; k < f->mark_count; k++) {
        if (f->marks[k].count == 0) continue;
        start(p, &f->marks[k]);
        for (int turns = -MOST_TURNS; turns <= MOST_TURNS; turns++) trace(p, turns);
        finish(p);
    }
}

void marks_write_svg(FILE *stream, const figure *f, const picture *p, svg_box box)
{
    fprintf(stream,
            "<svg x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" overflow=\"hidden\" fill=\"none\" "
            "stroke-linecap=\"round\" stroke-linejoin=\"round\">\n",
            box.left, box.top, box.width, box.height);
    draw(&(pen){.picture = p, .box = box, .stream = stream}, f);
    fputs("</svg>\n", stream);
}

bool marks_paint(const figure *f, const picture *p, const pentad_array *pixels)
{
    brush b;
    if (!brush_for(pixels, &b)) return false;
    draw(&(pen){.picture = p, .box = marks_box(p), .brush = &b}, f);
    cli_free(b.mask);
    return true;
}
