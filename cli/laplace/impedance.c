/* pentad laplace impedance */
#include <math.h>

#include "fields.h"
#include "iteration.h"
#include "laplace.h"
#include "section.h"

static json_t *mode_json(const pentad_laplace_mode *mode)
{
    return json_pack("{so so so so so}", "impedance", report_number(mode->impedance), "capacitance",
                     report_number(mode->capacitance), "inductance",
                     report_number(mode->inductance), "velocity", report_number(mode->velocity),
                     "effective_permittivity", report_number(mode->effective_permittivity));
}

static void describe_mode(const char *name, const pentad_laplace_mode *mode)
{
    report_line("%s %.4f ohm: %.6g pF/m, %.6g nH/m, %.6g m/s, effective permittivity %.6g", name,
                mode->impedance, mode->capacitance * 1e12, mode->inductance * 1e9, mode->velocity,
                mode->effective_permittivity);
}

static void report_coupler(const pentad_laplace_impedance_report *report)
{
    const double odd = report->driven.impedance, even = report->even.impedance;
    const double system = sqrt(odd * even), coupling = (even - odd) / (even + odd);
    describe_mode("odd mode", &report->driven);
    describe_mode("even mode", &report->even);
    report_line("differential %.4f ohm, common %.4f ohm, system %.4f ohm, coupling %.6f", 2 * odd,
                even / 2, system, coupling);
    report_value("odd", mode_json(&report->driven));
    report_value("even", mode_json(&report->even));
    report_value("differential_impedance", report_number(2 * odd));
    report_value("common_impedance", report_number(even / 2));
    report_value("system_impedance", report_number(system));
    report_value("coupling", report_number(coupling));
}

static void report_modes(const grid_box *box, const pentad_laplace_impedance_report *report)
{
    const bool is_coupler = report->conductors == 2;
    report_line("%s: %s", box_size_text(box), is_coupler ? "a coupler" : "a single line");
    box_report(box);
    report_values(mode_json(&report->driven));
    if (is_coupler)
        report_coupler(report);
    else
        describe_mode("impedance", &report->driven);
    iteration_report(report->iterations, report->residual);
}

bool laplace_impedance(cli_job *job)
{
    residual_history history = {0};
    pentad_laplace_options options;
    line_section section;
    if (!iteration_options(job, &history, &options) ||
        !section_read(job->options, option_operand(job->options, 0), &section))
        return false;

    solution s = {.view = view_of_sheet(section.volts.shape), .is_electric = true};
    if (!box_read_spacing(job->options, NULL, &s.view.box) ||
        !cli_array(PENTAD_FLOAT64, 2, section.volts.shape, &s.u))
        return false;
    solution_pose(&s);
    s.domain.fixed_rule = (pentad_laplace_fixed_rule)option_choice(job->options, "fixed-rule");
    s.domain.conductivity.array = &section.permittivity;
    s.domain.fixed = s.load.fixed = &section.volts;

    pentad_laplace_impedance_report report;
    pentad_laplace_impedance_report_init(&report, sizeof report);
    pentad_verification verdict;
    pentad_verification_init(&verdict, sizeof verdict);
    if (!job_start_clock(job) ||
        !iteration_check(pentad_laplace_impedance(job->ctx, &s.domain, &options, &s.u, &report,
                                                  job->verify ? &verdict : NULL),
                         section.name, &history, "residual") ||
        !job_stop_clock(job))
        return false;

    report_modes(&s.view.box, &report);
    s.title = cli_format("%s: %.2f ohm%s", input_short_name(section.name), report.driven.impedance,
                         report.conductors == 2 ? ", odd mode" : "");
    if (!solution_write(job, &s)) return false;
    if (job->verify) report_verification(&verdict, "cells");
    return true;
}
