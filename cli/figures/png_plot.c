/* A plot in PNG. */
#include <string.h>

#include "arena.h"
#include "figures/brush.h"
#include "formats/image.h"

enum { ZOOM = 2, WIDTH = ZOOM * PLOT_WIDTH, HEIGHT = ZOOM * PLOT_HEIGHT };

static void trace(const plot_frame *frame, const figure_series *series, const brush *b)
{
    const double radius = plot_stroke_width(series) * ZOOM / (series->dots ? 2 : 3);
    bool is_joined = false;
    plot_point last = {0}, next;
    for (int64_t i = 0; i < series->count; i++, last = next) {
        const bool is_shown = plot_place(frame, series, i, &next);
        next = (plot_point){ZOOM * next.x, ZOOM * next.y};
        if (is_shown) brush_stroke(b, is_joined ? last : next, next, radius);
        is_joined = is_shown && !series->dots;
    }
}

bool plot_write_png(FILE *stream, const figure *f)
{
    const cli_arena_mark mark = cli_mark();
    image_data image = {.channels = 3};
    brush b;
    if (!cli_array(PENTAD_UINT8, 3, (int64_t[]){HEIGHT, WIDTH, 3}, &image.pixels) ||
        !brush_for(&image.pixels, &b))
        return false;
    memset(image.pixels.data, 255, (size_t)pentad_array_count(&image.pixels));

    const plot_frame frame = plot_frame_of(f);
    for (int k = 0; k < f->series_count; k++) {
        trace(&frame, &f->series[k], &b);
        brush_lay(&b, plot_colour(k), 1);
    }
    const bool ok = image_write_png(stream, &image);
    cli_release_to(mark);
    return ok;
}
