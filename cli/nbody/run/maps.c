#include "nbody/run/maps.h"

#include <math.h>

#include "figures/glow.h"

enum { LARGEST_PRINTED = 8, LARGEST_IN_JSON = 64 };

/* ---- Numbers ---- */

/* What a cell would hold if everything were in it. */
static double whole_of(const map_camera *camera)
{
    return camera->quantity == MAP_OF_ACTIVITY ? sqrt((double)pentad_array_count(&camera->map)) : 1;
}

static void scale_shares(const map_camera *camera)
{
    double *cells = camera->map.data;
    const double whole = whole_of(camera);
    const int64_t count = pentad_array_count(&camera->map);
    for (int64_t k = 0; k < count; k++) cells[k] *= whole;
}

bool map_bodies(pentad_context *ctx, const map_camera *camera, const bodies *b)
{
    if (!cli_check(
            pentad_nbody_density(ctx, &b->positions, &camera->weights, &camera->grid, &camera->map),
            b->name))
        return false;
    scale_shares(camera);
    return true;
}

bool maps_are_summed(const pentad_nbody_simulation *simulation)
{
    pentad_nbody_grid grid;
    return pentad_nbody_simulation_grid(simulation, &grid, sizeof grid) == PENTAD_OK &&
           grid.cells[0] > 0;
}

/* ---- Pictures ---- */

bool map_develop(const map_camera *camera, map_range *range, pentad_array *image)
{
    *image = camera->map;
    if (camera->glow > 0 && !glow_develop(&camera->map, camera->glow, image)) return false;
    const double *cells = camera->map.data, *drawn = image->data;
    const int64_t count = pentad_array_count(image);
    for (int64_t k = 0; k < count; k++) {
        if (cells[k] > 0 && (range->faintest == 0 || cells[k] < range->faintest))
            range->faintest = cells[k];
        if (drawn[k] > range->brightest) range->brightest = drawn[k];
    }
    return true;
}

static const char *quantity_name(const map_camera *camera)
{
    if (camera->quantity == MAP_OF_ACTIVITY) return "activity";
    return camera->quantity == MAP_OF_MASS ? "share of the mass" : "share of the bodies";
}

/* A cluster's centre outweighs its edge by decades, which only a logarithmic scale shows. */
static figure_axis value_axis(const map_camera *camera, map_range range)
{
    const char *label = quantity_name(camera);
    if (range.brightest == 0) return (figure_axis){label, 0, 1, false};
    if (camera->glow == 0 && range.brightest < 50 * range.faintest)
        return (figure_axis){label, 0, range.brightest, false};

    /* A lone body stands out from the black, and so does the rim of its glow. */
    const double dimmest = range.faintest * (camera->glow > 0 ? glow_peak(camera->glow) / 5 : 0.5);
    return (figure_axis){label, fmax(dimmest, range.brightest * 1e-5), range.brightest, true};
}

static figure_axis edge_axis(const map_camera *camera, int axis)
{
    const pentad_nbody_grid *grid = &camera->grid;
    figure_axis edges = {axis == 0 ? "across" : "up", grid->low[axis], grid->high[axis], false};
    for (int k = 0; k < 3; k++)
        if (grid->axes[axis][k] == 1) edges.label = cli_format("%c", "xyz"[k]);
    if (camera->length_unit) edges.label = cli_format("%s (%s)", edges.label, camera->length_unit);
    return edges;
}

figure map_figure(const map_camera *camera, map_range range, const pentad_array *image,
                  const char *when)
{
    return (figure){.title = cli_format("%s, %s", quantity_name(camera), when),
                    .x = edge_axis(camera, 0),
                    .y = edge_axis(camera, 1),
                    .image = *image,
                    .value = value_axis(camera, range),
                    .colors = FIGURE_INFERNO};
}

/* ---- The results ---- */

static void report_cells(const char *key, const char *title, const pentad_array *map)
{
    const int64_t rows = map->shape[0], columns = map->shape[1];
    const double *cells = map->data;
    if (rows > LARGEST_IN_JSON || columns > LARGEST_IN_JSON) return;
    const bool is_printed = rows <= LARGEST_PRINTED && columns <= LARGEST_PRINTED;
    if (is_printed) report_line("%s, lowest y first:", title);

    json_t *all = json_array();
    for (int64_t y = 0; y < rows; y++) {
        json_t *row = json_array();
        const char *line = "";
        for (int64_t x = 0; x < columns; x++, cells++) {
            json_array_append_new(row, report_number(*cells));
            if (is_printed) line = cli_format("%s%12.6g", line, *cells);
        }
        if (is_printed) report_line("%s", line);
        json_array_append_new(all, row);
    }
    report_value(key, all);
}

static void report_share_inside(const map_camera *camera)
{
    const double *cells = camera->map.data;
    const int64_t count = pentad_array_count(&camera->map);
    double inside = 0;
    for (int64_t k = 0; k < count; k++) inside += cells[k];
    inside /= whole_of(camera);

    const char *whole = camera->quantity == MAP_OF_MASS ? "mass" : "bodies";
    report_line("the map's box holds %.4g %% of the %s%s at the end", 100 * inside, whole,
                camera->types != 0 ? " of its types" : "");
    if (camera->quantity == MAP_OF_ACTIVITY && inside < 0.5)
        report_note("the map misses most of the bodies; --box sets another");

    const pentad_nbody_grid *grid = &camera->grid;
    report_value("box",
                 json_pack("[oooo]", report_number(grid->low[0]), report_number(grid->high[0]),
                           report_number(grid->low[1]), report_number(grid->high[1])));
}

static bool deliver_map(cli_job *job, const map_camera *camera, bool is_summed)
{
    map_range range = {0};
    pentad_array image;
    if (!map_develop(camera, &range, &image)) return false;
    const figure picture =
        map_figure(camera, range, &image, is_summed ? "summed over the steps" : "at the last step");
    report_cells(is_summed ? "density_sum" : "density", picture.title, &camera->map);
    return job_write(job, is_summed ? "density-sum" : "density",
                     &(cli_content){.array = &camera->map, .figure = &picture});
}

bool maps_deliver(cli_job *job, const map_camera *camera, const bodies *b,
                  pentad_nbody_simulation *simulation)
{
    if (!camera_is_on(camera)) return true;
    if (!map_bodies(job->ctx, camera, b)) return false;
    report_share_inside(camera);
    if (!deliver_map(job, camera, false)) return false;
    if (!maps_are_summed(simulation)) return true;

    if (!cli_check(pentad_nbody_simulation_density(simulation, NULL, &camera->map), NULL))
        return false;
    scale_shares(camera);
    return deliver_map(job, camera, true);
}
