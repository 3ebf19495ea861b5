/* A plot in SVG. Points that the eye cannot tell apart are left out, so a long series stays small.
 */
#include "arena.h"
#include "figures/svg.h"

enum { WIDTH = 620, HEIGHT = 390, LEGEND_ROW = 22, SWATCH = 26, LEGEND_GAP = 20 };

typedef struct plot {
    FILE *stream;
    scale x, y;
} plot;

/* In pixels from the box's top left corner. */
typedef struct point {
    double x, y;
} point;

/* Okabe and Ito's colours, which suit colour-blind eyes. Further series are dashed. */
static void write_stroke(FILE *stream, int series, bool dots, double width)
{
    static const char *const colours[] = {"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                          "#e69f00", "#56b4e9", "#333"};
    const int count = sizeof colours / sizeof *colours;
    fprintf(stream,
            "<path fill=\"none\" stroke=\"%s\" stroke-width=\"%.1f\" stroke-linecap=\"round\" "
            "stroke-linejoin=\"round\"%s d=\"",
            colours[series % count], width,
            !dots && series / count % 2 ? " stroke-dasharray=\"6 5\"" : "");
}

/* Gives false for a point that the axes cannot show. */
static bool place(const plot *p, const figure_series *series, int64_t i, point *out)
{
    const double far = 1e6; /* Viewers draw larger coordinates wrongly. */
    double x = scale_fraction(&p->x, series->x[i]), y = scale_fraction(&p->y, series->y[i]);
    *out = (point){fmin(fmax(x * WIDTH, -far), far), fmin(fmax((1 - y) * HEIGHT, -far), far)};
    return isfinite(x) && isfinite(y);
}

static bool draw_dots(const plot *p, const figure_series *series)
{
    bool *taken = cli_alloc((int64_t)(WIDTH + 1) * (HEIGHT + 1), sizeof *taken);
    if (!taken) return false;
    for (int64_t i = 0; i < series->count; i++) {
        point at;
        if (!place(p, series, i, &at)) continue;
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
        point first, next;
        if (!place(p, series, i++, &first)) {
            joined = false;
            continue;
        }
        /* The short stroke shows a point that has no neighbours. */
        fprintf(p->stream, joined ? "L%.1f %.1f" : "M%.1f %.1fh.01", first.x, first.y);
        joined = true;
        point last = first;
        double top = first.y, bottom = first.y;
        int64_t start = i;
        for (; i < series->count && place(p, series, i, &next) && fabs(next.x - first.x) < 0.5;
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

static plot plot_of(FILE *stream, const figure *f)
{
    extent x = EMPTY_EXTENT, y = EMPTY_EXTENT;
    for (const figure_series *s = f->series; s < f->series + f->series_count; s++) {
        for (int64_t i = 0; i < s->count; i++) {
            extent_add(&x, s->x[i], f->x.logarithmic);
            extent_add(&y, s->y[i], f->y.logarithmic);
        }
    }
    return (plot){stream, scale_for(&f->x, x, 0.03), scale_for(&f->y, y, 0.05)};
}

bool svg_write_plot(FILE *stream, const figure *f)
{
    plot p = plot_of(stream, f);
    svg_page page = {.title = f->title,
                     .box = {.width = WIDTH, .height = HEIGHT},
                     .above = draw_legend(NULL, f, 0, 0)};
    svg_axis_fit(&p.x, SVG_BOTTOM, f->x.label, WIDTH, &page.x);
    svg_axis_fit(&p.y, SVG_LEFT, f->y.label, HEIGHT, &page.y);
    svg_begin(stream, &page);
    draw_legend(stream, f, page.box.left, page.box.top - page.above);

    /* An inner <svg> clips as a clip path would, and needs no id. */
    fprintf(stream, "<svg x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" overflow=\"hidden\">\n",
            page.box.left, page.box.top, WIDTH, HEIGHT);
    draw_grid(stream, &page);
    for (int k = 0; k < f->series_count; k++) {
        const figure_series *series = &f->series[k];
        double dot = series->count <= 100 ? 7 : series->count <= 2000 ? 4 : 2;
        write_stroke(stream, k, series->dots, series->dots ? dot : 2);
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
