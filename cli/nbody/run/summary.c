/* What a run says on its way, and when it has ended. */
#include <inttypes.h>

#include "nbody/commands.h"
#include "nbody/run/series.h"
#include "nbody/run/state.h"
#include "progress.h"

bool run_is_long(const run_state *run)
{
    return progress_clock() >= run->began + LONG_RUN_SECONDS;
}

void run_announce(const run_state *run)
{
    if (!option_given(run->job->options, "quiet")) report_announce();
}

static const char *report_step_length(const run_state *run)
{
    const pentad_nbody_stepping *stepping = &run->stepping;
    report_value("dt", stepping->time_step != 0 ? report_number(stepping->time_step) : json_null());
    if (has_fixed_step(stepping)) return cli_format("of %.12g", stepping->time_step);
    if (stepping->integrator == PENTAD_NBODY_INTEGRATOR_ADAPTIVE) {
        report_value("step_tolerance", report_number(stepping->step_tolerance));
        return cli_format("at step tolerance %g", stepping->step_tolerance);
    }
    const int64_t body_steps = pentad_nbody_simulation_body_steps(run->simulation);
    report_value("eta", report_number(stepping->eta));
    report_value("body_steps", json_integer(body_steps));
    return cli_format("at eta %g (%" PRId64 " of single bodies)", stepping->eta, body_steps);
}

void run_report_end(const run_state *run)
{
    const int64_t steps = pentad_nbody_simulation_steps(run->simulation);
    const char *name = integrator_name(run->stepping.integrator);
    report_value("integrator", json_string(name));
    report_line("%s %s, to time %.12g", cli_counted(steps, cli_format("%s step", name)),
                report_step_length(run), run->bodies.time);
    report_value("steps", json_integer(steps));
    report_value("start_time", report_number(run->schedule.start));
    report_value("time", report_number(run->bodies.time));

    nbody_report_energy(" at the end", run->energy.kinetic, run->energy.potential);
    drift_report(&run->drift, &run->bodies, run->energy_error);
    const char *warning = drift_warning(&run->drift, &run->stepping, run->tolerance, &run->bodies);
    if (warning) report_note("%s", warning);
}

static void report_file(const char *key, const char *path, bool is_written)
{
    if (!path) return;
    if (is_written) report_line("wrote %s", path);
    report_value(key, report_text(path));
}

static void report_series(const char *key, const char *pattern, int64_t first, int64_t end)
{
    if (!pattern || first == end) return;
    const char *from = series_path(pattern, first), *to = series_path(pattern, end - 1);
    report_line("wrote %s", end - first > 1 ? cli_format("%s to %s", from, to) : from);
    report_value(key, json_pack("{so so}", "first", report_text(from), "last", report_text(to)));
}

void run_report_files(const run_state *run)
{
    const schedule *plan = &run->schedule;
    if (plan->every != 0) report_value("outputs", json_integer(plan->outputs));
    if (plan->every != 0 && !schedule_ends_with(plan, plan->outputs - 1))
        report_note("the run ends between two outputs of --every, so the last is at time %.12g",
                    schedule_output_time(plan, plan->outputs - 1));
    report_file("log", run->log.path, plan->outputs > run->first_output);
    report_series("snapshots", run->snapshots, run->first_output, plan->outputs);
    report_series("pictures", run->film.pictures, 0, plan->outputs);
    report_file("checkpoint", run->checkpoint.path, run->checkpoint.is_written);
}
