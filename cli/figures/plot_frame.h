/* What a plot is in every format: its scales, the places of its points, and its colours. */
#ifndef CLI_FIGURES_PLOT_FRAME_H
#define CLI_FIGURES_PLOT_FRAME_H

#include "figures/scale.h"

/* In pixels of SVG. */
enum { PLOT_WIDTH = 620, PLOT_HEIGHT = 390, PLOT_COLOURS = 7 };

typedef struct plot_frame {
    scale x, y;
} plot_frame;

/* From the top left corner. */
typedef struct plot_point {
    double x, y;
} plot_point;

plot_frame plot_frame_of(const figure *f);

/* Gives false for a point that the axes cannot show. */
bool plot_place(const plot_frame *frame, const figure_series *series, int64_t i, plot_point *out);

/* As 0xRRGGBB. They repeat after PLOT_COLOURS. */
unsigned plot_colour(int series);

/* Of its line, or its dots. */
double plot_stroke_width(const figure_series *series);

/* The series alone on white, without axes or text. */
bool plot_write_png(FILE *stream, const figure *f);

#endif
