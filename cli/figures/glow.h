/* Makes a map of points look as a telescope would show them: each a sharp core in a wide glow. */
#ifndef CLI_FIGURES_GLOW_H
#define CLI_FIGURES_GLOW_H

#include <pentad/core.h>

/*
 * `map` is contiguous float64, (y, x), and so is `out`, in the arena. `width` is that of the glow,
 * in cells and above 0. The sum stays the same, but for what spills over the edges.
 */
bool glow_develop(const pentad_array *map, double width, pentad_array *out);

/* The brightest cell that a lone point of 1 gives. */
double glow_peak(double width);

#endif
