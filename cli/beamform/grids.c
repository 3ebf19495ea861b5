#include "beamform/grids.h"

#include <math.h>
#include <string.h>

double axis_step(const pentad_beamform_axis *axis)
{
    return axis->count > 1 ? (axis->last - axis->first) / (double)(axis->count - 1) : 0;
}

double axis_position(const pentad_beamform_axis *axis, int64_t index)
{
    return axis->first + axis_step(axis) * (double)index;
}

int grid_shape(const pentad_beamform_grid *grid, int64_t *shape)
{
    int rank = 0;
    if (grid->kind == PENTAD_BEAMFORM_GRID_POINTS) {
        shape[rank++] = grid->point_count;
    } else if (grid->kind == PENTAD_BEAMFORM_GRID_SECTOR) {
        shape[rank++] = grid->range.count;
        shape[rank++] = grid->azimuth.count;
    } else {
        shape[rank++] = grid->z.count;
        if (grid->y.count > 0) shape[rank++] = grid->y.count;
        shape[rank++] = grid->x.count;
    }
    return rank;
}

int64_t grid_pixels(const pentad_beamform_grid *grid)
{
    int64_t shape[3], pixels = 1;
    for (int axis = 0, rank = grid_shape(grid, shape); axis < rank; axis++)
        if (__builtin_mul_overflow(pixels, shape[axis], &pixels)) return INT64_MAX;
    return pixels;
}

void grid_position(const pentad_beamform_grid *grid, int64_t pixel, double position[3])
{
    if (grid->kind == PENTAD_BEAMFORM_GRID_POINTS) {
        memcpy(position, grid->points + 3 * pixel, 3 * sizeof *position);
    } else if (grid->kind == PENTAD_BEAMFORM_GRID_SECTOR) {
        const double angle = axis_position(&grid->azimuth, pixel % grid->azimuth.count);
        const double range = axis_position(&grid->range, pixel / grid->azimuth.count);
        position[0] = grid->apex[0] + range * sin(angle);
        position[1] = grid->apex[1];
        position[2] = grid->apex[2] + range * cos(angle);
    } else {
        const int64_t row = pixel / grid->x.count, planes = grid->y.count > 0 ? grid->y.count : 1;
        position[0] = axis_position(&grid->x, pixel % grid->x.count);
        position[1] = grid->y.count > 0 ? axis_position(&grid->y, row % planes) : 0;
        position[2] = axis_position(&grid->z, row / planes);
    }
}

pentad_array pixel_run(const pentad_array *maps)
{
    const int64_t count = pentad_array_count(maps);
    return pentad_array_view(maps->data, maps->type, 1, &count);
}

pentad_array pixel_run_take(pentad_array *run, int64_t taken, int64_t map_pixels)
{
    const int64_t lacking = map_pixels - taken % map_pixels, left = run->shape[0];
    const pentad_array start = pentad_array_slice(run, 0, 0, smaller(lacking, left));
    *run = pentad_array_slice(run, 0, start.shape[0], left - start.shape[0]);
    return start;
}
