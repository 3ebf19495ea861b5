/* Where the pixels of a grid are. */
#ifndef CLI_BEAMFORM_GRIDS_H
#define CLI_BEAMFORM_GRIDS_H

#include <pentad/beamform.h>

/* From one position to the next; 0 for a single one. */
double axis_step(const pentad_beamform_axis *axis);

double axis_position(const pentad_beamform_axis *axis, int64_t index);

/* Fills the shape of one image, of up to three axes, and gives its rank. */
int grid_shape(const pentad_beamform_grid *grid, int64_t *shape);

/* 0 while an axis has no count. */
int64_t grid_pixels(const pentad_beamform_grid *grid);

/* The x, y and z of a pixel, counted through the image. */
void grid_position(const pentad_beamform_grid *grid, int64_t pixel, double position[3]);

/* All the values of a contiguous array, as one axis. */
pentad_array pixel_run(const pentad_array *maps);

/*
 * Takes the start of such a run off it: as much as belongs to one map of `map_pixels`, when `taken`
 * pixels of the series have gone before.
 */
pentad_array pixel_run_take(pentad_array *run, int64_t taken, int64_t map_pixels);

static inline int64_t smaller(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

#endif
