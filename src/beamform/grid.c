/* Where a grid's pixels are. */
#include "beamform/setup.h"

beamform_extent pentad_beamform_grid_extent(const pentad_beamform_grid *grid)
{
    switch (grid->kind) {
    case PENTAD_BEAMFORM_GRID_SECTOR:
        return (beamform_extent){grid->range.count, 1, grid->azimuth.count};
    case PENTAD_BEAMFORM_GRID_POINTS: return (beamform_extent){1, 1, grid->point_count};
    default: return (beamform_extent){grid->z.count, pentad_max(grid->y.count, 1), grid->x.count};
    }
}

int pentad_beamform_image_shape(const beamform_setup *setup, int64_t shape[3])
{
    const pentad_beamform_grid *grid = &setup->grid;
    const beamform_extent extent = setup->part.extent;
    int rank = 0;
    if (grid->kind != PENTAD_BEAMFORM_GRID_POINTS) shape[rank++] = extent.rows;
    if (grid->kind == PENTAD_BEAMFORM_GRID_CARTESIAN && grid->y.count > 0)
        shape[rank++] = extent.lines;
    shape[rank++] = extent.columns;
    return rank;
}

static double position(const pentad_beamform_axis *axis, int64_t index)
{
    return axis->count > 0 ? axis->first + (double)index * beamform_axis_step(axis) : 0;
}

static beamform_point in_sector(const pentad_beamform_grid *grid, double range, double angle)
{
    return beamform_moved(beamform_point_at(grid->apex, 0), range,
                          (beamform_point){sin(angle), 0, cos(angle)});
}

static beamform_point position_at(const pentad_beamform_grid *grid, beamform_extent at)
{
    switch (grid->kind) {
    case PENTAD_BEAMFORM_GRID_SECTOR:
        return in_sector(grid, position(&grid->range, at.rows),
                         position(&grid->azimuth, at.columns));
    case PENTAD_BEAMFORM_GRID_POINTS: return beamform_point_at(grid->points, at.columns);
    default:
        return (beamform_point){position(&grid->x, at.columns), position(&grid->y, at.lines),
                                position(&grid->z, at.rows)};
    }
}

beamform_point pentad_beamform_pixel_position(const pentad_beamform_grid *grid, int64_t pixel)
{
    const beamform_extent all = pentad_beamform_grid_extent(grid);
    const int64_t line = pixel / all.columns;
    return position_at(grid,
                       (beamform_extent){line / all.lines, line % all.lines, pixel % all.columns});
}

beamform_point pentad_beamform_part_position(const beamform_setup *setup, int64_t pixel)
{
    const bool is_list = setup->grid.kind == PENTAD_BEAMFORM_GRID_POINTS;
    return pentad_beamform_pixel_position(
        &setup->grid, is_list ? pixel : beamform_whole_pixel(&setup->part, pixel));
}

/* An arc reaches farthest at its ends, and where it crosses an axis. */
static void enclose_arc(beamform_box *box, const pentad_beamform_grid *grid, double range,
                        double first, double last)
{
    const double quarter = BEAMFORM_PI / 2;
    for (int k = (int)floor(first / quarter); k <= (int)ceil(last / quarter); k++)
        beamform_enclose(box, in_sector(grid, range, fmin(fmax(k * quarter, first), last)));
}

beamform_box pentad_beamform_block_box(const pentad_beamform_grid *grid, beamform_extent first,
                                       beamform_extent end)
{
    const beamform_extent last = {end.rows - 1, end.lines - 1, end.columns - 1};
    beamform_box box = beamform_empty_box();
    if (grid->kind == PENTAD_BEAMFORM_GRID_CARTESIAN) {
        box = (beamform_box){position_at(grid, first), position_at(grid, last)};
    } else if (grid->kind == PENTAD_BEAMFORM_GRID_SECTOR) {
        const double from = position(&grid->azimuth, first.columns);
        const double to = position(&grid->azimuth, last.columns);
        enclose_arc(&box, grid, position(&grid->range, first.rows), from, to);
        enclose_arc(&box, grid, position(&grid->range, last.rows), from, to);
    } else {
        for (int64_t k = first.columns; k < end.columns; k++)
            beamform_enclose(&box, beamform_point_at(grid->points, k));
    }
    return box;
}

beamform_box pentad_beamform_grid_box(const pentad_beamform_grid *grid)
{
    return pentad_beamform_block_box(grid, (beamform_extent){0}, pentad_beamform_grid_extent(grid));
}
