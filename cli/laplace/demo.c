/* The demo: current through the pores of an electrode of round grains. */
#include <math.h>
#include <string.h>

#include "fields.h"
#include "laplace.h"
#include "random.h"

enum { DARTS = 4000 };

/* In widths of the sheet, and that in metres. */
static const double largest_radius = 0.09, least_radius = 0.014, least_gap = 0.005;
static const double sheet_width = 100e-6;

typedef struct grain {
    double x, y, radius;
} grain;

static bool has_room(const grain *grains, int count, grain next)
{
    for (const grain *g = grains; g < grains + count; g++) {
        const double x = g->x - next.x, y = g->y - next.y;
        const double reach = g->radius + next.radius + least_gap;
        if (x * x + y * y < reach * reach) return false;
    }
    return true;
}

static void fill_grain(const pentad_array *pores, grain g)
{
    const double rows = (double)pores->shape[0], columns = (double)pores->shape[1];
    g = (grain){g.x * columns - 0.5, g.y * columns - 0.5, g.radius * columns};
    const int64_t last_row = (int64_t)fmin(g.y + g.radius, rows - 1);
    const int64_t last_column = (int64_t)fmin(g.x + g.radius, columns - 1);
    uint8_t *cells = pores->data;
    for (int64_t y = (int64_t)fmax(g.y - g.radius, 0); y <= last_row; y++)
        for (int64_t x = (int64_t)fmax(g.x - g.radius, 0); x <= last_column; x++)
            if (hypot((double)x - g.x, (double)y - g.y) < g.radius)
                cells[y * pores->shape[1] + x] = 0;
}

/* Throws ever smaller grains at the sheet, and keeps those that touch no other. */
static bool pack_grains(const int64_t shape[2], pentad_array *pores)
{
    grain *grains = cli_alloc(DARTS, sizeof *grains);
    if (!grains || !cli_array(PENTAD_UINT8, 2, shape, pores)) return false;
    memset(pores->data, 1, (size_t)pentad_array_count(pores));
    const pentad_array numbers = pentad_vector(grains, PENTAD_FLOAT64, 3LL * DARTS);
    random_fill_uniform(&numbers, 1, 0, 1);

    for (int dart = 0, kept = 0; dart < DARTS; dart++) {
        const grain next = {grains[dart].x, grains[dart].y * (double)shape[0] / (double)shape[1],
                            largest_radius *
                                pow(dart + 1, log(least_radius / largest_radius) / log(DARTS))};
        if (!has_room(grains, kept, next)) continue;
        grains[kept++] = next;
        fill_grain(pores, next);
    }
    return true;
}

/* Against the current that the same voltage would drive through an empty sheet. */
static bool draw_current(cli_job *job, const solution *flow, figure *out)
{
    pentad_array current;
    if (!solution_flux_magnitudes(job, flow, &current)) return false;
    float *cells = current.data;
    for (int64_t k = 0; k < pentad_array_count(&current); k++) cells[k] *= (float)sheet_width;
    *out = view_plot(&flow->view, &current, "Current through a porous electrode",
                     "current density (1 without grains)");
    out->colors = FIGURE_INFERNO;
    out->is_magnitude = true;
    return true;
}

bool laplace_demo(demo_run *run)
{
    pentad_context *ctx = run->job->ctx;
    const int64_t columns = by_backend(pentad_context_backend(ctx), 1280, 1024, 384);
    const int64_t shape[] = {columns * 3 / 4, columns};
    solution flow = {.view = view_of_sheet(shape)};
    flow.view.box.spacing[0] = flow.view.box.spacing[1] = sheet_width / (double)columns;
    flow.view.box.unit = "m";

    pentad_array pores;
    pentad_laplace_tortuosity_report report;
    pentad_laplace_tortuosity_report_init(&report, sizeof report);
    if (!pack_grains(shape, &pores) || !cli_array(PENTAD_FLOAT32, 2, shape, &flow.u) ||
        !job_start_clock(run->job) ||
        !cli_check(pentad_laplace_tortuosity(ctx, &pores, NULL, &flow.u, &report), NULL) ||
        !job_stop_clock(run->job) ||
        !cli_check(pentad_laplace_tortuosity_verify(ctx, &pores, NULL, &report, &run->verification),
                   NULL))
        return false;

    run->task = cli_format("tortuosity of %d x %d cells", (int)shape[1], (int)shape[0]);
    run->caption = cli_format(
        "Current crosses from left to right, round the grey grains, and crowds into the throats "
        "between them. The porosity is %.1f %%, and the tortuosity factor %.3f, where Bruggeman's "
        "rule for discs would give %.3f. Multigrid found that in %s.",
        100 * report.porosity, report.tortuosity_factor, 1 / report.porosity,
        cli_counted(report.iterations, "iteration"));
    run->check =
        "The solve is repeated to a thousandth of the tolerance, and separate code sums its "
        "dissipation. The error is the relative one of the tortuosity factor.";
    solution_pose_flow(&flow, &pores, PENTAD_LAPLACE_AXIS_X);
    return draw_current(run->job, &flow, &run->figure);
}
