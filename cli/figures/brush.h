/* Smooth strokes on pixels. They gather in a mask, so that joints are no darker than the rest. */
#ifndef CLI_FIGURES_BRUSH_H
#define CLI_FIGURES_BRUSH_H

#include "figures/plot_frame.h"

typedef struct brush {
    int width, height;
    uint8_t (*pixels)[3];
    float *mask; /* In the arena. */
} brush;

/* `pixels` is contiguous (y, x, 3) uint8. */
bool brush_for(const pentad_array *pixels, brush *out);

/* With round ends, so that it is a dot if they are the same. */
void brush_stroke(const brush *b, plot_point from, plot_point to, double radius);

/* Lays the strokes so far on the pixels, in 0xRRGGBB. */
void brush_lay(const brush *b, unsigned color, double opacity);

#endif
