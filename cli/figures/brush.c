#include "figures/brush.h"

#include "arena.h"

bool brush_for(const pentad_array *pixels, brush *out)
{
    *out = (brush){.width = (int)pixels->shape[1],
                   .height = (int)pixels->shape[0],
                   .pixels = pixels->data,
                   .mask = cli_alloc(pixels->shape[0] * pixels->shape[1], sizeof *out->mask)};
    return out->mask != NULL;
}

static int clamped(double value, int count)
{
    return (int)fmin(fmax(value, 0), count - 1);
}

/* A pixel's coverage falls off over one pixel at the stroke's edge. */
void brush_stroke(const brush *b, plot_point from, plot_point to, double radius)
{
    const double dx = to.x - from.x, dy = to.y - from.y, squared = fmax(dx * dx + dy * dy, 1e-12);
    const int left = clamped(fmin(from.x, to.x) - radius - 1, b->width);
    const int right = clamped(fmax(from.x, to.x) + radius + 1, b->width);
    const int top = clamped(fmin(from.y, to.y) - radius - 1, b->height);
    const int bottom = clamped(fmax(from.y, to.y) + radius + 1, b->height);
    for (int row = top; row <= bottom; row++) {
        for (int column = left; column <= right; column++) {
            float *coverage = &b->mask[row * b->width + column];
            if (*coverage == 1) continue;
            const double x = column + 0.5 - from.x, y = row + 0.5 - from.y;
            const double along = fmin(fmax((x * dx + y * dy) / squared, 0), 1);
            const double distance = hypot(x - along * dx, y - along * dy);
            *coverage = fmaxf(*coverage, (float)fmin(radius + 0.5 - distance, 1));
        }
    }
}

void brush_lay(const brush *b, unsigned color, double opacity)
{
    for (int at = 0; at < b->width * b->height; b->mask[at++] = 0) {
        const float share = (float)opacity * b->mask[at];
        for (int channel = 0; channel < 3 && share > 0; channel++) {
            const float ink = (float)(color >> (16 - 8 * channel) & 255);
            const float paper = b->pixels[at][channel];
            b->pixels[at][channel] = (uint8_t)lroundf(paper + share * (ink - paper));
        }
    }
}
