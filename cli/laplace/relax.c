/* pentad laplace relax */
#include <inttypes.h>

#include "formats/input.h"
#include "laplace.h"

static pentad_type choose_precision(const cli_job *job, const grid_file *grid)
{
    const pentad_type asked = option_precision(job->options, "precision"), given = grid->slab.type;
    if (asked != PENTAD_TYPE_AUTO) return asked;
    const pentad_type type =
        given == PENTAD_FLOAT16 || given == PENTAD_FLOAT32 ? PENTAD_FLOAT32 : PENTAD_FLOAT64;
    if (type != given)
        report_note("%s holds %s, swept in %s; --precision changes that", grid->name,
                    pentad_type_name(given), pentad_type_name(type));
    return type;
}

static bool verify(cli_job *job, const grid_file *grid, int64_t sweeps, const pentad_array *result)
{
    pentad_verification verdict;
    pentad_verification_init(&verdict, sizeof verdict);
    if (!cli_check(
            pentad_laplace_relax_slabs_verify(job->ctx, &grid->slab, sweeps, result, &verdict),
            grid->name))
        return false;
    if (sweeps > PENTAD_LAPLACE_TRACED_SWEEPS &&
        (double)(grid->rows * grid->columns) * (double)sweeps > PENTAD_LAPLACE_CHECKED_UPDATES)
        report_note("too long a run for the reference alone: --verify replayed it, compared every "
                    "cell, and had the reference repeat patches of four stages");
    report_verification(&verdict, "cells");
    return true;
}

static bool find_range(const pentad_array *slab, value_range *range)
{
    *range = grid_range(slab);
    const value_range *parts = team_gather(range, sizeof *range);
    for (int rank = 0; parts && rank < team_size(); rank++) {
        if (parts[rank].least < range->least) range->least = parts[rank].least;
        if (parts[rank].most > range->most) range->most = parts[rank].most;
    }
    return parts != NULL;
}

static bool deliver(cli_job *job, const grid_file *grid, int64_t sweeps, const pentad_array *result)
{
    const pentad_array saved = grid_outline(grid, result->type);
    value_range range;
    if (!find_range(result, &range)) return false;
    const char *after = cli_format("%" PRId64 " sweep%s", sweeps, sweeps == 1 ? "" : "s");
    report_line("%" PRId64 " x %" PRId64 " cells of %s after %s", grid->rows, grid->columns,
                pentad_type_name(result->type), after);
    report_line("min %.7g, max %.7g", range.least, range.most);
    report_value("shape", report_shape(&saved));
    report_value("precision", json_string(result->type == PENTAD_FLOAT32 ? "f32" : "f64"));
    report_value("sweeps", json_integer(sweeps));
    report_value("min", report_number(range.least));
    report_value("max", report_number(range.most));

    figure picture =
        grid_figure(grid, cli_format("%s after %s", input_short_name(grid->name), after));
    if (range.least < 0 && range.most > 0) picture.colors = FIGURE_DIVERGING;
    return grid_write(job, grid, result, picture);
}

bool laplace_relax(cli_job *job)
{
    const int64_t sweeps = option_integer(job->options, "sweeps");
    grid_file grid;
    pentad_array result;
    return grid_read(option_operand(job->options, 0), option_precision(job->options, "precision"),
                     &grid) &&
           cli_array(choose_precision(job, &grid), 2, grid.slab.shape, &result) &&
           job_start_clock(job) &&
           cli_check(pentad_laplace_relax_slabs(job->ctx, &grid.slab, sweeps, &result),
                     grid.name) &&
           job_stop_clock(job) && deliver(job, &grid, sweeps, &result) &&
           (!job->verify || verify(job, &grid, sweeps, &result));
}
