/* pentad laplace tortuosity. The axes are dealt round the ranks, and each has its own solve. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "cells.h"
#include "fields.h"
#include "iteration.h"
#include "labels.h"
#include "laplace.h"

enum { AXES = 3 };

enum { ALL_AXES = 3, FIRST_NUMBER = 4 }; /* Positions among the choices of --axis. */

typedef struct axis_outcome {
    pentad_laplace_tortuosity_report report;
    pentad_verification verdict;
    char shortfall[512]; /* Why it did not converge, or "". */
} axis_outcome;

typedef struct sample {
    const char *name;
    grid_box box;
    pentad_array conductivity;
    int first_axis, last_axis;
    axis_outcome outcomes[AXES];
} sample;

/* ---- The sample ---- */

static bool read_rules(const option_values *options, label_rules *rules, bool *uses_own_values)
{
    const char *phase = option_text(options, "phase"),
               *first = option_text(options, "conductivity");
    if (phase && first)
        return cli_fail_usage("--phase V is --conductivity V=1; use one or the other");
    if (phase) return labels_add_phase(rules, phase);
    *uses_own_values =
        first && strcmp(first, "values") == 0 && !option_text_at(options, "conductivity", 1);
    for (int k = 0; !*uses_own_values && option_text_at(options, "conductivity", k); k++)
        if (!labels_add_rules(rules, option_text_at(options, "conductivity", k))) return false;
    return true;
}

static bool choose_axes(const cli_job *job, sample *s)
{
    const int choice = option_choice(job->options, "axis"), rank = s->box.rank;
    const int axis = choice >= FIRST_NUMBER ? rank - 1 - (choice - FIRST_NUMBER) : choice;
    s->first_axis = choice == ALL_AXES ? 0 : axis;
    s->last_axis = choice == ALL_AXES ? rank - 1 : axis;
    if (s->first_axis < 0 || s->last_axis >= rank)
        return cli_fail("%s: is 2D, so it has no axis %s; use x or y", s->name,
                        option_text(job->options, "axis"));
    return choice != ALL_AXES || !solution_is_wanted(job) ||
           cli_fail_usage("each axis has its own potential and flux; choose one with --axis");
}

static bool read_sample(const cli_job *job, sample *s)
{
    const option_values *options = job->options;
    label_rules rules = {0};
    bool uses_own_values = false;
    image_data file;
    if (!read_rules(options, &rules, &uses_own_values) ||
        !cells_read(options, option_operand(options, 0), CELLS_NUMBERS, &file))
        return false;
    s->name = option_given(options, "crop") ? cli_format("the crop of %s", file.name) : file.name;
    s->box = cells_box(&file);
    s->conductivity = file.pixels;
    if (!box_read_spacing(options, &file, &s->box) ||
        !box_crop(options, &s->box, &s->conductivity) || !choose_axes(job, s))
        return false;
    if (uses_own_values) return true;
    if (rules.count) return labels_apply(&rules, s->name, &s->conductivity, &s->conductivity);

    const char *held = labels_describe(&s->conductivity);
    return held && cli_fail_usage("%s holds %s; say which conduct with --phase V[,V] or "
                                  "--conductivity LABEL=K, or give --conductivity values",
                                  s->name, held);
}

/* ---- One axis ---- */

/* Not converging fails in silence, since an earlier axis on another rank may have to speak. */
static bool check(pentad_status status, const sample *s, const residual_history *history,
                  axis_outcome *outcome)
{
    if (status != PENTAD_ERROR_NOT_CONVERGED) return cli_check(status, s->name);
    snprintf(outcome->shortfall, sizeof outcome->shortfall, "%s",
             iteration_explain(history, "tolerance"));
    return false;
}

static bool verify(cli_job *job, sample *s, pentad_laplace_tortuosity_options options,
                   residual_history *history)
{
    axis_outcome *outcome = &s->outcomes[options.axis];
    pentad_verification_init(&outcome->verdict, sizeof outcome->verdict);
    history->label = cli_format("verifying along %c", axis_letter((int)options.axis));
    return check(pentad_laplace_tortuosity_verify(job->ctx, &s->conductivity, &options,
                                                  &outcome->report, &outcome->verdict),
                 s, history, outcome);
}

static bool measure(cli_job *job, sample *s, int axis)
{
    residual_history history = {.label = cli_format("along %c", axis_letter(axis))};
    pentad_laplace_tortuosity_options options;
    pentad_laplace_tortuosity_options_init(&options, sizeof options);
    options.axis = (pentad_laplace_axis)axis;
    options.max_iterations = (int)option_integer(job->options, "max-iterations");
    options.tolerance = option_number(job->options, "tolerance");
    options.monitor = iteration_watch;
    options.monitor_user = &history;
    job->quality = (result_quality){.accuracy = sqrt(options.tolerance)};
    memcpy(options.spacing, s->box.spacing, sizeof options.spacing);

    solution flow = {.title = cli_format("Flow along %c", axis_letter(axis)), .view.box = s->box};
    solution_pose_flow(&flow, &s->conductivity, axis);

    /* The potential's error is about the root of the tolerance, which float32 holds. */
    const bool is_wanted = solution_is_wanted(job);
    axis_outcome *outcome = &s->outcomes[axis];
    pentad_laplace_tortuosity_report *report = &outcome->report;
    pentad_laplace_tortuosity_report_init(report, sizeof *report);
    return box_read_plane(job->options, &s->box, axis, &flow.view.plane) &&
           (!is_wanted || cli_array(PENTAD_FLOAT32, s->box.rank, s->box.shape, &flow.u)) &&
           job_start_clock(job) &&
           check(pentad_laplace_tortuosity(job->ctx, &s->conductivity, &options,
                                           is_wanted ? &flow.u : NULL, report),
                 s, &history, outcome) &&
           job_stop_clock(job) && solution_write(job, &flow) &&
           (!job->verify || verify(job, s, options, &history));
}

/* ---- All axes ---- */

static int rank_of_axis(const sample *s, int axis)
{
    return (axis - s->first_axis) % team_size();
}

static bool measure_own_axes(cli_job *job, sample *s)
{
    if (team_rank() >= AXES) return true;
    const cli_arena_mark mark = cli_mark();
    if (!read_sample(job, s)) return false;
    for (int axis = s->first_axis; axis <= s->last_axis; axis++)
        if (rank_of_axis(s, axis) == team_rank() && !measure(job, s, axis))
            return *s->outcomes[axis].shortfall != '\0';
    if (!team_leads()) cli_release_to(mark);
    return true;
}

/* The leader gets them all, and fails as the first axis did that fell short. */
static bool collect_outcomes(sample *s)
{
    const axis_outcome *all = team_gather(s->outcomes, sizeof s->outcomes);
    for (int axis = s->first_axis; all && team_leads() && axis <= s->last_axis; axis++) {
        s->outcomes[axis] = all[rank_of_axis(s, axis) * AXES + axis];
        if (!*s->outcomes[axis].shortfall) continue;
        cli_error(CLI_EXIT_UNVERIFIED, "%s", s->outcomes[axis].shortfall);
        return false;
    }
    return all != NULL;
}

/* ---- The report ---- */

static const char *explain_blockage(const sample *s, int axis)
{
    const char letter = axis_letter(axis);
    switch (s->outcomes[axis].report.blockage) {
    case PENTAD_LAPLACE_BLOCKAGE_OPEN: return NULL;
    case PENTAD_LAPLACE_BLOCKAGE_NO_PHASE: return "no cell conducts";
    case PENTAD_LAPLACE_BLOCKAGE_NO_INLET:
        return cli_format("no cell on side %c- conducts", letter);
    case PENTAD_LAPLACE_BLOCKAGE_NO_OUTLET:
        return cli_format("no cell on side %c+ conducts", letter);
    default:
        return cli_format("no path joins side %c- to %c+: the deepest reaches %" PRId64 " of %s",
                          letter, letter, s->outcomes[axis].report.depth,
                          cli_counted(box_extent(&s->box, axis), "layer"));
    }
}

static void report_axis(const sample *s, int axis, json_t *by_key)
{
    const pentad_laplace_tortuosity_report *r = &s->outcomes[axis].report;
    const char *blockage = explain_blockage(s, axis);
    const char letter[] = {axis_letter(axis), '\0'};
    const int digits = (int)ceil(-log10(fmin(fmax(r->error, 2e-9), 2e-5)));
    report_line("%-4s  %17.*g  %22.*g  %18.6g  %10d", letter, digits, r->tortuosity_factor, digits,
                r->effective_conductivity, r->connected_porosity, r->iterations);
    if (blockage) report_note("the sample is blocked along %s, since %s", letter, blockage);

    const struct {
        const char *key;
        json_t *value;
    } values[] = {{"connected_porosity", report_number(r->connected_porosity)},
                  {"tortuosity_factor", report_number(r->tortuosity_factor)},
                  {"effective_conductivity", report_number(r->effective_conductivity)},
                  {"blockage", blockage ? json_string(blockage) : json_null()},
                  {"error", report_number(r->error)},
                  {"iterations", json_integer(r->iterations)}};

    for (size_t k = 0; k < sizeof values / sizeof *values; k++) {
        if (axis == s->first_axis) json_object_set_new(by_key, values[k].key, json_object());
        json_object_set_new(json_object_get(by_key, values[k].key), letter, values[k].value);
    }
}

static void report_sample(const sample *s)
{
    const pentad_laplace_tortuosity_report *any = &s->outcomes[s->first_axis].report;
    report_line("%s: porosity %.8g%s", box_size_text(&s->box), any->porosity,
                any->mean_conductivity == any->porosity
                    ? ""
                    : cli_format(", mean conductivity %.8g", any->mean_conductivity));
    report_line("axis  tortuosity factor  effective conductivity  connected porosity  iterations");
    box_report(&s->box);
    report_value("porosity", report_number(any->porosity));
    report_value("mean_conductivity", report_number(any->mean_conductivity));

    json_t *by_key = json_object();
    for (int axis = s->first_axis; axis <= s->last_axis; axis++) report_axis(s, axis, by_key);
    report_values(by_key);
}

static void report_verdicts(const sample *s)
{
    pentad_verification verdict;
    pentad_verification_init(&verdict, sizeof verdict);
    for (int axis = s->first_axis; axis <= s->last_axis; axis++)
        report_join_verifications(&verdict, &s->outcomes[axis].verdict, 0);
    report_verification(&verdict, NULL);
}

static void note_idle_ranks(const sample *s)
{
    const int axes = s->last_axis - s->first_axis + 1;
    if (team_size() > axes)
        report_note("each of the %d axes takes one rank, so %s stayed idle", axes,
                    cli_counted(team_size() - axes, "rank"));
}

bool laplace_tortuosity(cli_job *job)
{
    if (option_choice(job->options, "axis") != ALL_AXES &&
        !team_refuse("a single --axis is one multigrid solve, which"))
        return false;
    sample s = {0};
    if (!measure_own_axes(job, &s) || !collect_outcomes(&s)) return false;
    if (!team_leads()) return true;
    note_idle_ranks(&s);
    report_sample(&s);
    if (job->verify) report_verdicts(&s);
    return true;
}
