/* The grids of UFF, whose linear scan PICMUS shares. */
#include <inttypes.h>
#include <math.h>

#include "beamform/readers/readers.h"

bool axis_from_values(const double *values, int64_t count, pentad_beamform_axis *out)
{
    *out = (pentad_beamform_axis){values[0], values[count - 1], count};
    const double step = count > 1 ? (out->last - out->first) / (double)(count - 1) : 1;
    const double slack = 1e-3 * step + 2e-7 * fmax(fabs(out->first), fabs(out->last));
    for (int64_t k = 0; k < count; k++)
        if (!(step > 0 && fabs(values[k] - out->first - (double)k * step) <= slack)) return false;
    return true;
}

/* An absent axis has no count. */
static bool read_even_axis(tree_node scan, const char *name, pentad_beamform_axis *out)
{
    const pentad_array found = tree_values(tree_find(scan, name));
    return !found.data || axis_from_values(found.data, pentad_array_count(&found), out);
}

static bool read_linear(tree_node scan, pentad_beamform_grid *grid)
{
    grid->kind = PENTAD_BEAMFORM_GRID_CARTESIAN;
    if (!read_even_axis(scan, "x_axis", &grid->x) || !read_even_axis(scan, "y_axis", &grid->y) ||
        !read_even_axis(scan, "z_axis", &grid->z))
        return false;
    if (grid->y.count == 1 && grid->y.first == 0) grid->y.count = 0;
    return grid->x.count > 0 && grid->z.count > 0;
}

/* Each line may have an origin of its own, and then they are no sector. */
static bool read_sector(tree_node scan, pentad_beamform_grid *grid)
{
    tree_node origin = tree_find(scan, "origin");
    if (origin.kind == TREE_ABSENT) origin = tree_find(scan, "apex");
    const bool is_list = tree_child(origin, 0).kind == TREE_GROUP;
    uff_read_point(is_list ? tree_child(origin, 0) : origin, grid->apex);
    for (int64_t k = 1; is_list && k < origin.count; k++) {
        double other[3];
        uff_read_point(tree_child(origin, k), other);
        for (int axis = 0; axis < 3; axis++)
            if (other[axis] != grid->apex[axis]) return false;
    }
    grid->kind = PENTAD_BEAMFORM_GRID_SECTOR;
    return read_even_axis(scan, "azimuth_axis", &grid->azimuth) &&
           read_even_axis(scan, "depth_axis", &grid->range) && grid->azimuth.count > 0 &&
           grid->range.count > 0;
}

static bool read_points(tree_node scan, pentad_beamform_grid *grid)
{
    static const char *const names[] = {"x", "y", "z"};

    const tree_node x = tree_find(scan, "x");
    const int64_t count = x.kind == TREE_NUMBERS ? pentad_array_count(&x.layout) : 0;
    if (count == 0) return tree_fail(&scan, "has neither even axes nor the x, y and z of pixels");
    double *points = cli_alloc(count, 3 * sizeof *points);
    if (!points) return false;
    for (int axis = 0; axis < 3; axis++) {
        const tree_node node = tree_find(scan, names[axis]);
        const pentad_array found = tree_values(node);
        if (axis == 1 && !found.data) continue;
        if (!found.data || pentad_array_count(&found) != count)
            return tree_fail(&node, "has %" PRId64 " values, but x has %" PRId64,
                             pentad_array_count(&found), count);
        for (int64_t k = 0; k < count; k++) points[3 * k + axis] = ((const double *)found.data)[k];
        cli_free(found.data);
    }
    pentad_beamform_grid_init(grid, sizeof *grid);
    grid->kind = PENTAD_BEAMFORM_GRID_POINTS;
    grid->points = points;
    grid->point_count = count;
    return true;
}

bool scan_read(tree_node scan, source *out)
{
    pentad_beamform_grid grid;
    pentad_beamform_grid_init(&grid, sizeof grid);
    const bool is_sector = tree_find(scan, "azimuth_axis").kind != TREE_ABSENT;
    const bool has_axes = is_sector || tree_find(scan, "x_axis").kind != TREE_ABSENT;
    const bool is_even = is_sector ? read_sector(scan, &grid) : read_linear(scan, &grid);

    /* As a list of points it would give no picture. */
    if (!is_even && has_axes && !out->is_beamformed) {
        report_note("the scan in %s is not an even grid or sector, so it was not used", scan.file);
        return true;
    }
    if (!is_even && !read_points(scan, &grid)) return false;
    out->grid = grid;
    out->states |= STATES_GRID;
    return true;
}
