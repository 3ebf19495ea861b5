#include "nbody/maps.h"

#include <math.h>
#include <string.h>

#include "nbody/commands.h"
#include "quantity.h"

enum { LARGEST_PRINTED = 8, LARGEST_IN_JSON = 256 };

static const unsigned map_formats = FORMAT_ARRAY | FORMAT_TABLE | FORMAT_PICTURE;

/* Gives how many numbers there are between commas or colons, or 0 if anything else is. */
static int read_edges(const char *text, double edges[4])
{
    for (int count = 0; count < 4; count++) {
        const size_t length = strcspn(text, ",:");
        quantity edge;
        if (!parse_quantity(cli_format("%.*s", (int)length, text), NULL, &edge)) break;
        edges[count] = edge.value;
        if (!text[length]) return count + 1;
        text += length + 1;
    }
    return 0;
}

static bool choose_box(const cli_job *job, pentad_nbody_grid *grid)
{
    const char *box = option_text(job->options, "box");
    double edges[4] = {0};
    const int count = read_edges(box, edges);
    if (count != 2 && count != 4)
        return cli_fail_usage("--box is '%s'; use XMIN,XMAX,YMIN,YMAX, or MIN,MAX for both axes",
                              box);
    for (int axis = 0; axis < 2; axis++) {
        grid->low[axis] = edges[2 * axis % count];
        grid->high[axis] = edges[2 * axis % count + 1];
        if (grid->low[axis] >= grid->high[axis])
            return cli_fail_usage("--box runs from %g to %g in %c; put the lower edge first",
                                  grid->low[axis], grid->high[axis], "xy"[axis]);
    }
    return true;
}

bool maps_prepare(const cli_job *job, density_maps *out)
{
    *out = (density_maps){.side = option_integer(job->options, "density"),
                          .is_activity = nbody_uses_com4521(job)};
    if (out->side == 0) {
        if (option_given(job->options, "box") || job_wants(job, "density", map_formats) ||
            job_wants(job, "density-sum", map_formats))
            return cli_fail_usage("a density map needs --density D, its cells along each side");
        return true;
    }
    pentad_nbody_grid_init(&out->grid, sizeof out->grid);
    out->grid.cells[0] = out->grid.cells[1] = out->side;
    out->grid.weight = out->is_activity ? PENTAD_NBODY_BY_NUMBER : PENTAD_NBODY_BY_MASS;
    return choose_box(job, &out->grid) &&
           cli_array(PENTAD_FLOAT64, 2, out->grid.cells, &out->last) &&
           cli_array(PENTAD_FLOAT64, 2, out->grid.cells, &out->summed);
}

static void report_cells(const char *key, const char *title, const pentad_array *map)
{
    const int64_t side = map->shape[0];
    const double *cells = map->data;
    if (side > LARGEST_IN_JSON) return;
    if (side <= LARGEST_PRINTED) report_line("%s, lowest y first:", title);

    json_t *rows = json_array();
    for (int64_t y = 0; y < side; y++) {
        json_t *row = json_array();
        const char *line = "";
        for (int64_t x = 0; x < side; x++) {
            json_array_append_new(row, report_number(cells[y * side + x]));
            if (side <= LARGEST_PRINTED) line = cli_format("%s%12.6g", line, cells[y * side + x]);
        }
        if (side <= LARGEST_PRINTED) report_line("%s", line);
        json_array_append_new(rows, row);
    }
    report_value(key, rows);
}

/* A cluster's centre outweighs its edge by decades, which only a logarithmic scale shows. */
static figure_axis value_axis(const char *label, const pentad_array *map)
{
    const double *cells = map->data;
    double least = INFINITY, most = 0;
    for (int64_t k = 0; k < pentad_array_count(map); k++) {
        if (cells[k] > 0) least = fmin(least, cells[k]);
        most = fmax(most, cells[k]);
    }
    if (most == 0) return (figure_axis){label, 0, 1, false};
    if (most < 50 * least) return (figure_axis){label, 0, most, false};
    return (figure_axis){label, fmax(least / 2, most * 1e-5), most, true};
}

static bool deliver_map(cli_job *job, const density_maps *maps, bool is_summed)
{
    const pentad_array *map = is_summed ? &maps->summed : &maps->last;
    double *cells = map->data;
    for (int64_t k = 0; maps->is_activity && k < pentad_array_count(map); k++)
        cells[k] *= (double)maps->side;

    const char *label = maps->is_activity ? "activity" : "share of the mass";
    const char *title =
        cli_format("%s, %s", label, is_summed ? "summed over the steps" : "at the last step");
    report_cells(is_summed ? "density_sum" : "density", title, map);
    const figure picture = {.title = title,
                            .x = {"x", maps->grid.low[0], maps->grid.high[0], false},
                            .y = {"y", maps->grid.low[1], maps->grid.high[1], false},
                            .image = *map,
                            .value = value_axis(label, map),
                            .colors = FIGURE_INFERNO};
    return job_write(job, is_summed ? "density-sum" : "density",
                     &(cli_content){.array = map, .figure = &picture});
}

bool maps_deliver(cli_job *job, pentad_nbody_simulation *simulation, const density_maps *maps)
{
    if (maps->side == 0) return true;
    if (!cli_check(pentad_nbody_simulation_density(simulation, &maps->last, &maps->summed), NULL))
        return false;

    double inside = 0;
    for (int64_t k = 0; k < pentad_array_count(&maps->last); k++)
        inside += ((const double *)maps->last.data)[k];
    const char *whole = maps->is_activity ? "bodies" : "mass";
    report_line("the map's box holds %.4g %% of the %s at the end", 100 * inside, whole);
    if (inside < 0.5 && !option_given(job->options, "box"))
        report_note(
            "the map is of the unit square, which misses most of the %s; --box sets another",
            whole);
    return deliver_map(job, maps, false) && deliver_map(job, maps, true);
}
