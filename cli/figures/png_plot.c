/* A plot in PNG. Each series is a mask of coverage, which is then laid on in its colour. */
#include <string.h>

#include "arena.h"
#include "figures/plot_frame.h"
#include "formats/image.h"

enum { ZOOM = 2, WIDTH = ZOOM * PLOT_WIDTH, HEIGHT = ZOOM * PLOT_HEIGHT };

static int clamped(double value, int last)
{
    return (int)fmin(fmax(value, 0), last);
}

/* A stroke with round ends. A pixel's coverage falls off over one pixel at its edge. */
static void cover(float *mask, plot_point a, plot_point b, double radius)
{
    const double dx = b.x - a.x, dy = b.y - a.y, squared = fmax(dx * dx + dy * dy, 1e-12);
    const int left = clamped(fmin(a.x, b.x) - radius - 1, WIDTH - 1);
    const int right = clamped(fmax(a.x, b.x) + radius + 1, WIDTH - 1);
    const int top = clamped(fmin(a.y, b.y) - radius - 1, HEIGHT - 1);
    const int bottom = clamped(fmax(a.y, b.y) + radius + 1, HEIGHT - 1);
    for (int row = top; row <= bottom; row++)
        for (int column = left; column <= right; column++) {
            float *coverage = &mask[row * WIDTH + column];
            if (*coverage == 1) continue;
            const double x = column + 0.5 - a.x, y = row + 0.5 - a.y;
            const double along = fmin(fmax((x * dx + y * dy) / squared, 0), 1);
            const double distance = hypot(x - along * dx, y - along * dy);
            *coverage = fmaxf(*coverage, (float)fmin(radius + 0.5 - distance, 1));
        }
}

static void trace(const plot_frame *frame, const figure_series *series, float *mask)
{
    const double radius = plot_stroke_width(series) * ZOOM / (series->dots ? 2 : 3);
    bool is_joined = false;
    plot_point last = {0}, next;
    for (int64_t i = 0; i < series->count; i++, last = next) {
        const bool is_shown = plot_place(frame, series, i, &next);
        next = (plot_point){ZOOM * next.x, ZOOM * next.y};
        if (is_shown) cover(mask, is_joined ? last : next, next, radius);
        is_joined = is_shown && !series->dots;
    }
}

bool plot_write_png(FILE *stream, const figure *f)
{
    const cli_arena_mark mark = cli_mark();
    image_data image = {.channels = 3};
    float *mask = cli_alloc((int64_t)WIDTH * HEIGHT, sizeof *mask);
    if (!mask || !cli_array(PENTAD_UINT8, 3, (int64_t[]){HEIGHT, WIDTH, 3}, &image.pixels))
        return false;
    uint8_t (*pixels)[3] = image.pixels.data;
    memset(pixels, 255, (size_t)WIDTH * HEIGHT * sizeof *pixels);

    const plot_frame frame = plot_frame_of(f);
    for (int k = 0; k < f->series_count; k++) {
        trace(&frame, &f->series[k], mask);
        for (int at = 0; at < WIDTH * HEIGHT; mask[at++] = 0)
            for (int channel = 0; channel < 3 && mask[at] > 0; channel++) {
                const float ink = (float)(plot_colour(k) >> (16 - 8 * channel) & 255);
                const float paper = pixels[at][channel];
                pixels[at][channel] = (uint8_t)lroundf(paper + mask[at] * (ink - paper));
            }
    }
    const bool ok = image_write_png(stream, &image);
    cli_release_to(mark);
    return ok;
}
