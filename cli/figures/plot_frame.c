#include "figures/plot_frame.h"

plot_frame plot_frame_of(const figure *f)
{
    extent x = EMPTY_EXTENT, y = EMPTY_EXTENT;
    for (const figure_series *s = f->series; s < f->series + f->series_count; s++) {
        for (int64_t i = 0; i < s->count; i++) {
            extent_add(&x, s->x[i], f->x.logarithmic);
            extent_add(&y, s->y[i], f->y.logarithmic);
        }
    }
    return (plot_frame){scale_for(&f->x, x, 0.03), scale_for(&f->y, y, 0.05)};
}

bool plot_place(const plot_frame *frame, const figure_series *series, int64_t i, plot_point *out)
{
    const double far = 1e6; /* Viewers draw larger coordinates wrongly. */
    const double x = scale_fraction(&frame->x, series->x[i]);
    const double y = scale_fraction(&frame->y, series->y[i]);
    *out = (plot_point){fmin(fmax(x * PLOT_WIDTH, -far), far),
                        fmin(fmax((1 - y) * PLOT_HEIGHT, -far), far)};
    return isfinite(x) && isfinite(y);
}

/* Okabe and Ito's, which suit colour-blind eyes. */
unsigned plot_colour(int series)
{
    static const unsigned colours[PLOT_COLOURS] = {0x0072b2, 0xd55e00, 0x009e73, 0xcc79a7,
                                                   0xe69f00, 0x56b4e9, 0x333333};
    return colours[series % PLOT_COLOURS];
}

double plot_stroke_width(const figure_series *series)
{
    if (!series->dots || series->count > 2000) return 2;
    return series->count <= 100 ? 7 : 4;
}
