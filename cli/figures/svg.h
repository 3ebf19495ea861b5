/*
 * What images and plots share in SVG: the page, its text and its axes. Nothing has an id or a style
 * sheet, so any number of figures can stand in one HTML page.
 */
#ifndef CLI_FIGURES_SVG_H
#define CLI_FIGURES_SVG_H

#include "figures/scale.h"

/* In pixels. */
enum { SVG_MARGIN = 16, SVG_TICK_FONT = 14, SVG_LABEL_FONT = 16, SVG_TITLE_FONT = 19 };

typedef struct svg_box {
    int left, top, width, height;
} svg_box;

typedef enum svg_side { SVG_BOTTOM, SVG_LEFT, SVG_RIGHT } svg_side;

typedef struct svg_axis {
    svg_side side;
    const char *label;
    tick_set ticks;
    int tick_depth; /* How far the ticks and their labels reach from the box, */
    int depth;      /* and how far with the axis's own label. */
} svg_axis;

/* Fits ticks to a side of `length` pixels. An upright axis has `low` at the bottom. */
void svg_axis_fit(const scale *s, svg_side side, const char *label, int length, svg_axis *out);

void svg_axis_draw(FILE *stream, const svg_axis *axis, svg_box box);

/* A generous estimate, since the viewer picks the font. */
int svg_text_width(const char *text, int font_size);

/* A box of data, its two axes, and room that is kept free above it and to its right. */
typedef struct svg_page {
    const char *title;
    svg_box box; /* The caller gives its size, and svg_begin() its place. */
    svg_axis x, y;
    int above, beside;
} svg_page;

/* Starts the document, with its background and title. */
void svg_begin(FILE *stream, svg_page *page);

/* Draws the frame and axes over the data, and ends the document. */
void svg_end(FILE *stream, const svg_page *page);

void svg_outline(FILE *stream, svg_box box);

bool svg_write_image(FILE *stream, const figure *f);
bool svg_write_plot(FILE *stream, const figure *f);

#endif
