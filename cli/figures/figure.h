/* The one figure writer. A figure is a colour-mapped image, or a plot of some series. */
#ifndef CLI_FIGURES_FIGURE_H
#define CLI_FIGURES_FIGURE_H

#include <pentad/core.h>
#include <stdio.h>

/* All are perceptually uniform. */
typedef enum figure_colors {
    FIGURE_VIRIDIS,
    FIGURE_INFERNO,
    FIGURE_GRAY,
    FIGURE_DIVERGING /* Blue to red; automatic limits are symmetric about zero. */
} figure_colors;

typedef struct figure_axis {
    const char *label; /* With its unit: "depth (mm)". */
    double low, high;  /* Equal for automatic limits. For an image's x and y, its outer edges. */
    bool logarithmic;  /* For an image's values, or a plot's x and y. */
} figure_axis;

typedef struct figure_series {
    const char *label;
    const double *x, *y;
    int64_t count;
    bool dots; /* Instead of a line. */
} figure_series;

typedef struct figure {
    const char *title;
    figure_axis x, y;

    /* An image: a real host array, (y, x) or (frame, y, x), with any strides. A NaN is blank. */
    pentad_array image;
    figure_axis value;
    figure_colors colors;
    bool y_down;   /* Row 0, which is always at y.low, is drawn at the top. */
    bool contours; /* In PNG and SVG: lines at round values, and NaN in grey. */

    /* Of a field's magnitude: NaN is grey too, and automatic limits leave out rare peaks. */
    bool is_magnitude;

    /* For a film too long to hold: `image` is one frame, which `load_frame` fills, in order. */
    int64_t frame_count;
    bool (*load_frame)(void *user);
    void *user;

    /* Or a plot, if there are any series. */
    const figure_series *series;
    int series_count;
} figure;

/*
 * An image keeps the proportions of its axes. PNG and SVG show its first frame. The caller checks
 * the stream for errors.
 */
bool figure_write_png(FILE *stream, const figure *f); /* An image or a plot alone. */
bool figure_write_svg(FILE *stream, const figure *f); /* With title, axes and colour bar. */
bool figure_write_gif(FILE *stream, const figure *f); /* Every frame of an image. */

/* Fails if this build cannot write a GIF, so that a long job learns of it at once. */
bool figure_check_gif_is_built(void);

/* Writes text so that it stays text in SVG and HTML. */
void figure_write_escaped(FILE *stream, const char *text);

#endif
