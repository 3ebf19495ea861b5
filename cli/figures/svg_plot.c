/* A plot in SVG. Points that the eye cannot tell apart are left out, so a long series stays small.
 */
#include "arena.h"
#include "figures/plot_frame.h"
#include "figures/svg.h"

enum { WIDTH = PLOT_WIDTH, HEIGHT = PLOT_HEIGHT, LEGEND_ROW = 22, SWATCH = 26, LEGEND_GAP = 20 };

typedef struct plot {
    FILE *stream;
    plot_frame frame;
} plot;

/* Series whose colours repeat are dashed. */
static void write_stroke(FILE *stream, int series, bool dots, double width)
{
    fprintf(stream,
            "<path fill=\"none\" stroke=\"#%06x\" stroke-width=\"%.1f\" stroke-linecap=\"round\" "
            "stroke-linejoin=\"round\"%s d=\"",
            plot_colour(series), width,
            !dots && series / PLOT_COLOURS % 2 ? " stroke-dasharray=\"6 5\"" : "");
}

static bool draw_dots(const plot *p, const figure_series *series)
{
    bool *taken = cli_alloc((int64_t)(WIDTH + 1) * (HEIGHT + 1), sizeof *taken);
    if (!taken) return false;
    for (int64_t i = 0; i < series->count; i++) {
        plot_point at;
        if (!plot_place(&p->frame, series, i, &at)) continue;
        long x = lround(at.x), y = lround(at.y);
        if (x < 0 || x > WIDTH || y < 0 || y > HEIGHT || taken[y * (WIDTH + 1) + x]) continue;
        taken[y * (WIDTH + 1) + x] = true;
        fprintf(p->stream, "M%.1f %.1fh.01", at.x, at.y);
    }
    cli_free(taken);
    return true;
}

/* Of a run of points within half a pixel's width, the first, the extremes and the last will do. */
static void draw_line(const plot *p, const figure_series *series)
{
    bool joined = false;
    for (int64_t i = 0; i < series->count;) {
        plot_point first, next;
        if (!plot_place(&p->frame, series, i++, &first)) {
            joined = false;
            continue;
        }
        /* The short stroke shows a point that has no neighbours. */
        fprintf(p->stream, joined ? "L%.1f %.1f" : "M%.1f %.1fh.01", first.x, first.y);
        joined = true;
        plot_point last = first;
        double top = first.y, bottom = first.y;
        int64_t start = i;
        for (; i < series->count && plot_place(&p->frame, series, i, &next) &&
               fabs(next.x - first.x) < 0.5;
             i++) {
            last = next;
            top = fmin(top, next.y);
            bottom = fmax(bottom, next.y);
        }
        if (top < fmin(first.y, last.y)) fprintf(p->stream, "V%.1f", top);
        if (bottom > fmax(first.y, last.y)) fprintf(p->stream, "V%.1f", bottom);
        if (i > start) fprintf(p->stream, "L%.1f %.1f", last.x, last.y);
    }
}

static void draw_grid(FILE *stream, const svg_page *page)
{
    fputs("<path stroke=\"#e6e6e6\" d=\"", stream);
    for (const tick *t = page->x.ticks.ticks; t < page->x.ticks.ticks + page->x.ticks.count; t++)
        if (t->text[0]) fprintf(stream, "M%.1f 0v%d", t->fraction * WIDTH, HEIGHT);
    for (const tick *t = page->y.ticks.ticks; t < page->y.ticks.ticks + page->y.ticks.count; t++)
        if (t->text[0]) fprintf(stream, "M0 %.1fh%d", (1 - t->fraction) * HEIGHT, WIDTH);
    fputs("\"/>\n", stream);
}

static void draw_legend_entry(FILE *stream, const figure *f, int k, int x, int y)
{
    bool dots = f->series[k].dots;
    write_stroke(stream, k, dots, dots ? 7 : 2.5);
    if (dots)
        fprintf(stream, "M%d %dh.01", x + SWATCH / 2, y);
    else
        fprintf(stream, "M%d %dh%d", x, y, SWATCH - 6);
    fprintf(stream, "\"/><text x=\"%d\" y=\"%d\">", x + SWATCH, y + SVG_TICK_FONT / 3);
    figure_write_escaped(stream, f->series[k].label);
    fputs("</text>\n", stream);
}

/* The legend is above the box, where it hides nothing. Without a stream this gives its height. */
static int draw_legend(FILE *stream, const figure *f, int left, int top)
{
    int rows = 0, used = 0;
    for (int k = 0; k < f->series_count; k++) {
        if (!f->series[k].label) continue;
        int width = SWATCH + svg_text_width(f->series[k].label, SVG_TICK_FONT);
        if (rows == 0 || used + width > WIDTH) {
            rows++;
            used = 0;
        }
        if (stream) draw_legend_entry(stream, f, k, left + used, top + rows * LEGEND_ROW - 12);
        used += width + LEGEND_GAP;
    }
    return rows ? rows * LEGEND_ROW + 4 : 0;
}

bool svg_write_plot(FILE *stream, const figure *f)
{
    plot p = {stream, plot_frame_of(f)};
    svg_page page = {.title = f->title,
                     .box = {.width = WIDTH, .height = HEIGHT},
                     .above = draw_legend(NULL, f, 0, 0)};
    svg_axis_fit(&p.frame.x, SVG_BOTTOM, f->x.label, WIDTH, &page.x);
    svg_axis_fit(&p.frame.y, SVG_LEFT, f->y.label, HEIGHT, &page.y);
    svg_begin(stream, &page);
    draw_legend(stream, f, page.box.left, page.box.top - page.above);

    /* An inner <svg> clips as a clip path would, and needs no id. */
    fprintf(stream, "<svg x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" overflow=\"hidden\">\n",
            page.box.left, page.box.top, WIDTH, HEIGHT);
    draw_grid(stream, &page);
    for (int k = 0; k < f->series_count; k++) {
        const figure_series *series = &f->series[k];
        write_stroke(stream, k, series->dots, plot_stroke_width(series));
        if (!series->dots)
            draw_line(&p, series);
        else if (!draw_dots(&p, series))
            return false;
        fputs("\"/>\n", stream);
    }
    fputs("</svg>\n", stream);
    svg_end(stream, &page);
    return true;
}
