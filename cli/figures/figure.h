/* The one figure writer. A figure is a colour-mapped image, or a plot of some series. */
#ifndef CLI_FIGURES_FIGURE_H
#define CLI_FIGURES_FIGURE_H

#include <pentad/core.h>
#include <stdio.h>

/* All but the last are perceptually uniform. */
typedef enum figure_colors {
    FIGURE_VIRIDIS,
    FIGURE_INFERNO,
    FIGURE_GRAY,
    FIGURE_DIVERGING, /* Blue to red; automatic limits are symmetric about zero. */
    FIGURE_CLASSES    /* A value numbers a colour, and there is no colour bar. */
} figure_colors;

/* Classes from 0 are light and distinct. Adding this count gives the darker shade of each. */
enum { FIGURE_CLASS_COUNT = 10 };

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

/* As in GeoJSON, lines are straight in these coordinates and never wrap. */
typedef struct figure_place {
    double latitude, longitude;
} figure_place;

/* A map's elements along one pixel of SVG: enough for a screen of double density. */
enum { FIGURE_MAP_DENSITY = 2 };

/* Lines or dots on top of a map. */
typedef struct figure_marks {
    const figure_place *places; /* A NaN ends a line. */
    int64_t count;
    bool dots;
    unsigned color; /* 0xRRGGBB. */
    double width;   /* In pixels of SVG. */
    double opacity;
} figure_marks;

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

    bool has_whole_values; /* So only whole numbers get ticks. */

    /* In PNG and SVG: x is longitude and y latitude, elements are square, and NaN is pale. */
    bool is_map;
    bool is_sky; /* A map whose degrees are plain numbers, and not points of the compass. */
    const figure_marks *marks;
    int mark_count;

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
