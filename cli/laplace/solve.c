/* pentad laplace solve */
#include <string.h>

#include "flow.h"
#include "iteration.h"
#include "laplace.h"
#include "problem.h"

/* The library's message names the cell at fault, such as source[3, 4]. */
static const char *file_at_fault(const problem *p)
{
    for (int k = 0; k < PROBLEM_INPUTS; k++)
        if (strstr(pentad_last_error(), cli_format("%s[", p->inputs[k].option)))
            return p->inputs[k].file.name;
    return NULL;
}

static void report_solution(const solution *s, const pentad_laplace_report *report)
{
    const value_range range = grid_range(&s->u);
    report_line("%s: %s", box_size_text(&s->view.box), cli_counted(report->unknowns, "unknown"));
    box_report(&s->view.box);
    report_value("unknowns", json_integer(report->unknowns));
    iteration_report(report->iterations, report->residual);

    if (report->floating_regions)
        report_note("nothing holds %s at a value, so the mean there was set to 0",
                    cli_counted(report->floating_regions, "region"));
    if (report->unknowns == 0)
        report_note("no cell is free: each has a conductivity of 0, or a --fixed value that is "
                    "neither NaN nor --nodata");
    else if (range.least == 0 && range.most == 0)
        report_note("nothing drives the problem; see --side, --fixed and --source");
    report_value("floating_regions", json_integer(report->floating_regions));

    report_line("min %.7g, max %.7g, dissipation %.9g", range.least, range.most,
                report->dissipation);
    report_value("min", report_number(range.least));
    report_value("max", report_number(range.most));
    report_value("dissipation", report_number(report->dissipation));
}

static bool verify(cli_job *job, const solution *s, const pentad_laplace_options *options)
{
    pentad_verification verdict;
    pentad_verification_init(&verdict, sizeof verdict);
    if (!cli_check(
            pentad_laplace_solve_verify(job->ctx, &s->domain, &s->load, options, &s->u, &verdict),
            NULL))
        return false;
    report_verification(&verdict, "cells");
    return true;
}

bool laplace_solve(cli_job *job)
{
    residual_history history = {0};
    pentad_laplace_options options;
    problem p;
    solution *s = &p.solution;
    if (!iteration_options(job, &history, &options) || !problem_read(job->options, &p) ||
        !box_read_plane(job->options, &s->view.box, flow_driven_axis(s), &s->view.plane) ||
        !cli_array(PENTAD_FLOAT64, s->domain.rank, s->domain.shape, &s->u) || !job_start_clock(job))
        return false;

    pentad_laplace_report report;
    const pentad_status status =
        iteration_solve(job->ctx, &s->domain, &s->load, p.guess, &options, &s->u, &report);
    if (!iteration_check(status, file_at_fault(&p), &history, "residual") || !job_stop_clock(job))
        return false;
    report_solution(s, &report);
    if (report.residual > options.residual)
        report_note("the residual is above %g, but as low as float64 allows on this problem",
                    options.residual);
    return flow_report(job->ctx, s, &report) && solution_write(job, s) &&
           iteration_write_history(job, &history) && (!job->verify || verify(job, s, &options));
}
