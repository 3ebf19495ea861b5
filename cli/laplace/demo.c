/* The demo: current through a porous sheet. */
#include "fields.h"
#include "laplace.h"
#include "media.h"

enum { ROWS = 300, COLUMNS = 420 };

bool laplace_demo(demo_run *run)
{
    const grid_view view = view_of_sheet((int64_t[]){ROWS, COLUMNS});
    pentad_array pores, u;
    pentad_laplace_tortuosity_report report;
    pentad_laplace_tortuosity_report_init(&report, sizeof report);
    pentad_context *ctx = run->job->ctx;
    if (!medium_make((medium_recipe){.blur = 4, .share = 0.7}, 2, view.box.shape, &pores) ||
        !cli_array(PENTAD_FLOAT32, 2, view.box.shape, &u) || !job_start_clock(run->job) ||
        !cli_check(pentad_laplace_tortuosity(ctx, &pores, NULL, &u, &report), NULL) ||
        !job_stop_clock(run->job) ||
        !cli_check(pentad_laplace_tortuosity_verify(ctx, &pores, NULL, &report, &run->verification),
                   NULL))
        return false;

    run->task = cli_format("tortuosity of %d x %d cells", COLUMNS, ROWS);
    run->caption = cli_format(
        "Current crosses a porous sheet from left to right, round the grey grains. The potential "
        "drops most in the narrow throats, so the sheet conducts %.2f times less than its %.0f %% "
        "of pores would in straight channels. Multigrid found that in %s.",
        report.tortuosity_factor, 100 * report.porosity,
        cli_counted(report.iterations, "iteration"));
    run->figure = view_plot(&view, &u, "Potential in a porous sheet", "potential");
    run->figure.contours = true;
    return true;
}
