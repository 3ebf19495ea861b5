/* pentad laplace solve */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "iteration.h"
#include "laplace.h"
#include "problem.h"
#include "sides.h"

/* The library's message names the cell at fault, such as source[3, 4]. */
static const char *file_at_fault(const problem *p)
{
    for (int k = 0; k < PROBLEM_INPUTS; k++)
        if (strstr(pentad_last_error(), cli_format("%s[", p->inputs[k].option)))
            return p->inputs[k].file.name;
    return NULL;
}

/* ---- What follows from a solution ---- */

static void report_outflow(const solution *s, const pentad_laplace_report *report)
{
    json_t *outflow = json_object();
    const char *line = "";
    for (int side = 0; side < 2 * s->domain.rank; side++) {
        json_object_set_new(outflow, side_name(side), report_number(report->outflow[side]));
        if (s->domain.sides[side] != PENTAD_LAPLACE_INSULATED)
            line = cli_format("%s, %s %.7g", line, side_name(side), report->outflow[side]);
    }
    report_value("outflow", outflow);
    if (*line) report_line("outflow: %s", line + 2);
}

static bool is_held_evenly(const solution *s, int side)
{
    const pentad_laplace_condition condition = s->domain.sides[side];
    return (condition == PENTAD_LAPLACE_DIRICHLET || condition == PENTAD_LAPLACE_GHOST) &&
           !s->load.sides[side].array;
}

/* The axis whose two sides alone drive the flow, or -1. */
static int driven_axis(const solution *s)
{
    if (s->load.fixed || s->load.source.array || s->load.source.constant != 0) return -1;
    int driven = -1;
    for (int side = 0; side < 2 * s->domain.rank; side++) {
        const pentad_laplace_condition condition = s->domain.sides[side];
        const pentad_laplace_values value = s->load.sides[side];
        const bool is_passive =
            condition == PENTAD_LAPLACE_INSULATED || condition == PENTAD_LAPLACE_PERIODIC ||
            (condition == PENTAD_LAPLACE_NEUMANN && !value.array && !value.constant);
        if (is_passive) continue;
        if (!is_held_evenly(s, side) || !is_held_evenly(s, side ^ 1) ||
            value.constant == s->load.sides[side ^ 1].constant ||
            (driven >= 0 && driven != side / 2))
            return -1;
        driven = side / 2;
    }
    return driven;
}

static void report_effective_conductivity(const solution *s, double dissipation)
{
    const int axis = driven_axis(s);
    if (axis < 0) return;
    const grid_box *box = &s->view.box;
    const int low = 2 * axis, high = low + 1;
    const int ghosts = (s->domain.sides[low] == PENTAD_LAPLACE_GHOST) +
                       (s->domain.sides[high] == PENTAD_LAPLACE_GHOST);
    const double length = ((double)box_extent(box, axis) + 0.5 * ghosts) * box->spacing[axis];
    double area = 1;
    for (int other = 0; other < 3; other++)
        if (other != axis) area *= (double)box_extent(box, other) * box->spacing[other];

    const double drop = s->load.sides[low].constant - s->load.sides[high].constant;
    const double conductance = dissipation / (drop * drop), effective = conductance * length / area;
    const char letter[] = {axis_letter(axis), '\0'};
    report_line("along %s: effective conductivity %.9g, conductance %.9g", letter, effective,
                conductance);
    report_value("conductance", report_number(conductance));
    report_value("effective_conductivity", json_pack("{so}", letter, report_number(effective)));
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
    report_outflow(s, report);
    report_effective_conductivity(s, report->dissipation);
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
        !box_read_plane(job->options, &s->view.box, driven_axis(s), &s->view.plane) ||
        !cli_array(PENTAD_FLOAT64, s->domain.rank, s->domain.shape, &s->u) || !job_start_clock(job))
        return false;

    pentad_laplace_report report;
    const pentad_status status =
        iteration_solve(job->ctx, &s->domain, &s->load, p.guess, &options, &s->u, &report);
    if (!iteration_check(status, file_at_fault(&p), &history, "residual") || !job_stop_clock(job))
        return false;
    report_solution(s, &report);
    return solution_write(job, s) && iteration_write_history(job, &history) &&
           (!job->verify || verify(job, s, &options));
}
