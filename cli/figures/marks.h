/* What lies on top of a map: its graticule, and the figure's lines and dots. */
#ifndef CLI_FIGURES_MARKS_H
#define CLI_FIGURES_MARKS_H

#include "figures/raster.h"
#include "figures/svg.h"

/* The map's size in pixels of SVG. */
svg_box marks_box(const picture *p);

void marks_write_svg(FILE *stream, const figure *f, const picture *p, svg_box box);

/* `pixels` is the map as contiguous (y, x, 3) uint8. */
bool marks_paint(const figure *f, const picture *p, const pentad_array *pixels);

#endif
