/*
 * The course of a run. The library takes the steps, and its progress callback cancels them for a
 * signal or for a chore: a checkpoint, or a look at the energy. Neither changes a bit of the run.
 *
 * All ranks take the same course. The leader's clock times the chores, and any rank may be
 * signalled, so the ranks agree on both before they act.
 */
#include <math.h>
#include <string.h>

#include "fatal_signals.h"
#include "interrupts.h"
#include "nbody/commands.h"
#include "nbody/run/series.h"
#include "nbody/run/state.h"
#include "outputs.h"
#include "progress.h"

typedef struct course {
    run_state *run;
    double checkpoint_due, measure_due; /* By progress_clock(). */

    /* Where this command took the run up. */
    double first_time;
    int64_t first_steps;

    int signal_number; /* That all ranks know of, or 0. */

    bool is_looking, is_stepping; /* Only these calls, which are collective, may be cancelled. */
    double leg_first, leg_last;   /* The shares of the way that the steps in hand lie between. */
    int64_t steps_when_due;       /* -1 until a chore falls due during them. */
} course;

/* ---- Looking at the bodies ---- */

/* A cancelled call fails in silence. */
static bool check(const run_state *run, pentad_status status)
{
    return status != PENTAD_ERROR_CANCELLED && cli_check(status, run->bodies.name);
}

/* The rows are a copy of the simulation's, so they give way to the work space of its forces. */
static void forget_rows(run_state *run)
{
    run->is_measured = false;
    cli_forget(run->bodies.rows);
}

/* The part that the ranks share. */
static bool fetch_motion(run_state *run, bool with_potentials)
{
    bodies *b = &run->bodies;
    b->time = pentad_nbody_simulation_time(run->simulation);
    if (with_potentials) {
        const pentad_array potentials = pentad_vector(b->potentials, PENTAD_FLOAT64, b->count);
        forget_rows(run);
        if (!check(run, pentad_nbody_simulation_potentials(run->simulation, &potentials)))
            return false;
    }
    return check(run,
                 pentad_nbody_simulation_state(run->simulation, &b->positions, &b->velocities));
}

static bool fetch_masses(run_state *run)
{
    return check(run, pentad_nbody_simulation_bodies(run->simulation, &run->bodies.masses, NULL));
}

static bool sum_energy(run_state *run)
{
    const bodies *b = &run->bodies;
    const pentad_array potentials = pentad_vector(b->potentials, PENTAD_FLOAT64, b->count);
    run->is_measured =
        check(run, pentad_nbody_energy(run->job->ctx, &b->velocities, &b->masses, &potentials,
                                       &run->energy.kinetic, &run->energy.potential));
    return run->is_measured;
}

bool run_fetch_rows(run_state *run)
{
    return fetch_motion(run, false) && fetch_masses(run);
}

bool run_measure_start(run_state *run)
{
    if (!fetch_motion(run, true) || !fetch_masses(run) || !sum_energy(run)) return false;
    drift_begin(&run->drift, &run->bodies, run->energy);
    return true;
}

static bool look(course *c, bool with_energy)
{
    c->is_looking = true;
    const bool ok = fetch_motion(c->run, with_energy);
    c->is_looking = false;
    return ok && fetch_masses(c->run) && (!with_energy || sum_energy(c->run));
}

static bool measure(course *c)
{
    const double least_gap = 2, most_share_of_the_time = 0.02;

    run_state *run = c->run;
    if (run->is_measured) return true;
    const double before = progress_clock();
    if (!look(c, true)) return false;
    run->energy_error = drift_measure(&run->drift, &run->bodies, run->energy);
    const double after = progress_clock();
    c->measure_due = after + fmax(least_gap, (after - before) / most_share_of_the_time);
    return true;
}

static bool write_snapshot(run_state *run)
{
    staged_file *file = series_open(run->snapshots, run->schedule.outputs);
    if (!file || !staged_close(file) ||
        !bodies_write_file(run->job, file->temporary, file->path, &run->bodies))
        return false;
    if (!run->checkpoint.path) return staged_commit(file);
    return series_checksum(file->temporary, &run->snapshot_checksum) && staged_commit_durably(file);
}

static bool add_to_files(run_state *run)
{
    const cli_arena_mark mark = cli_mark();
    const int64_t steps = pentad_nbody_simulation_steps(run->simulation);
    const bool ok =
        (!run->snapshots || write_snapshot(run)) &&
        (!film_is_kept(&run->film) || film_add(&run->film, run->job->ctx, &run->bodies)) &&
        (!run->log.path ||
         log_append(&run->log, run->job->ctx, &run->bodies, steps, run->energy, run->energy_error));
    cli_release_to(mark);
    return ok;
}

/* Only the look can be cancelled, so an output is never half counted. */
static bool write_output(course *c)
{
    run_state *run = c->run;
    const bool ok = (run->log.path || run->snapshots ? measure(c) : look(c, false)) &&
                    (!team_leads() || add_to_files(run));
    run->schedule.outputs += ok;
    return ok;
}

/* ---- Chores ---- */

static bool save(course *c)
{
    run_state *run = c->run;
    const bool ok = run_save(run);
    if (run->checkpoint.path) c->checkpoint_due = progress_clock() + run->checkpoint.interval;
    return ok;
}

static void warn_of_drift(const course *c)
{
    run_state *run = c->run;
    if (run->drift.has_warned || !run_is_long(run) || option_given(run->job->options, "quiet"))
        return;
    const char *warning = drift_warning(&run->drift, &run->stepping, run->tolerance, &run->bodies);
    if (!warning) return;
    progress_clear();
    fprintf(stderr, "pentad: warning: %s\n", warning);
    run->drift.has_warned = true;
}

static bool is_due(double when)
{
    return team_leads() && progress_clock() >= when;
}

/* Also waits for the leader, which may be writing. */
static bool agree_on_signal(course *c)
{
    int64_t signal_number = interrupt_pending();
    if (!team_combine(&signal_number, 1, PENTAD_COMBINE_MAX)) return false;
    c->signal_number = (int)signal_number;
    return true;
}

static bool do_chores(course *c)
{
    enum { STOP, SAVE, MEASURE, CHORES };

    int64_t due[CHORES] = {[STOP] = interrupt_pending(),
                           [SAVE] = is_due(c->checkpoint_due),
                           [MEASURE] = is_due(c->measure_due)};
    if (!team_combine(due, CHORES, PENTAD_COMBINE_MAX) || due[STOP] || (due[SAVE] && !save(c)) ||
        (due[MEASURE] && !measure(c)))
        return false;
    if (run_is_long(c->run)) run_announce(c->run);
    if (team_leads()) warn_of_drift(c);
    return true;
}

/* ---- Steps ---- */

static bool hear_progress(void *user, double fraction)
{
    course *c = user;
    if ((c->is_looking || c->is_stepping) && interrupt_pending()) return false;
    if (run_is_long(c->run)) run_announce(c->run);
    if (!c->is_stepping) return true;
    const pentad_nbody_simulation *simulation = c->run->simulation;
    progress_simulation(pentad_nbody_simulation_time(simulation),
                        c->leg_first + fraction * (c->leg_last - c->leg_first));
    if (!is_due(fmin(c->checkpoint_due, c->measure_due))) return true;

    /* The step in hand ends first. Cancelled, one that is longer than the interval never would. */
    const int64_t steps = pentad_nbody_simulation_steps(simulation);
    if (c->steps_when_due < 0) c->steps_when_due = steps;
    return steps == c->steps_when_due;
}

static double share_of(double place, double first, double last)
{
    return first == last ? 1 : (place - first) / (last - first);
}

/* To `time`, or to the last step of a run that ends by their count. */
static pentad_status take_steps(course *c, double time)
{
    pentad_nbody_simulation *simulation = c->run->simulation;
    const schedule *plan = &c->run->schedule;
    const double now = pentad_nbody_simulation_time(simulation);
    const int64_t taken = pentad_nbody_simulation_steps(simulation);
    const bool is_timed = plan->steps == ENDS_AT_A_TIME;
    if (is_timed ? now == time : taken == plan->steps) return PENTAD_OK;

    c->leg_first = is_timed ? share_of(now, c->first_time, plan->until)
                            : share_of((double)taken, (double)c->first_steps, (double)plan->steps);
    c->leg_last = is_timed ? share_of(time, c->first_time, plan->until) : 1;
    c->steps_when_due = -1;
    forget_rows(c->run);
    c->is_stepping = true;
    const pentad_status status =
        is_timed ? pentad_nbody_simulation_advance_to(simulation, time)
                 : pentad_nbody_simulation_advance(simulation, plan->steps - taken);
    c->is_stepping = false;
    return status;
}

static bool reach(course *c, double time)
{
    for (;;) {
        if (!job_start_clock(c->run->job)) return false;
        const pentad_status status = take_steps(c, time);
        if (status != PENTAD_ERROR_CANCELLED)
            return check(c->run, status) && job_stop_clock(c->run->job);
        if (!job_stop_clock(c->run->job) || !do_chores(c)) return false;
    }
}

static bool reach_end(course *c)
{
    const schedule *plan = &c->run->schedule;
    if ((plan->every != 0 && plan->outputs == 0 && !write_output(c)) || !save(c)) return false;
    while (schedule_has_output(plan))
        if (!do_chores(c) || !reach(c, schedule_output_time(plan, plan->outputs)) ||
            !write_output(c))
            return false;
    return reach(c, plan->until) && measure(c) && save(c);
}

/* A failure that has printed nothing is a signal's. After any other, the last checkpoint stays. */
static bool stop_for_signal(course *c)
{
    const run_state *run = c->run;
    if (cli_exit_status() != CLI_EXIT_OK) return false;
    if (!run->checkpoint.path) run_announce(run);
    if (!save(c) || !agree_on_signal(c)) return false;
    if (!run->checkpoint.path) fatal_signal_obey(c->signal_number);
    return cli_fail("stopped by %s at time %.12g; go on with pentad nbody resume %s",
                    interrupt_name(c->signal_number), pentad_nbody_simulation_time(run->simulation),
                    run->checkpoint.path);
}

/* ---- The end ---- */

static bool verify(const course *c)
{
    const run_state *run = c->run;
    pentad_verification verification;
    pentad_verification_init(&verification, sizeof verification);
    if (!nbody_fetch_state(run->simulation, &run->bodies, &verification)) return false;
    const bool has_moved = run->bodies.time != c->first_time;
    report_verification(&verification, has_moved ? "bodies in the last step" : "unmoved bodies");
    if (!has_moved)
        report_note("with no step, --verify checks only that the bodies are as they were read; "
                    "pentad nbody forces --verify checks their forces");
    return true;
}

static void state_quality(cli_job *job)
{
    report_note("a short step hides a wrong force, so compare nbody forces too");
    job->quality.roundings = 0; /* Those of a force count for little in a step. */
    job->quality.adds_up = strcmp(job->compared_result, "bodies") != 0;
    job->quality.caveat = "orbits part at the least difference, so only a few steps compare, and "
                          "only with the same integrator";
}

static bool deliver(course *c)
{
    run_state *run = c->run;
    cli_job *job = run->job;
    run_report_end(run);
    if (job->compared) state_quality(job);
    if ((job->verify && !verify(c)) || !outputs_open_late(job, "bodies") ||
        !bodies_deliver(job, &run->bodies) || !outputs_open_late(job, "density") ||
        !outputs_open_late(job, "density-sum") ||
        !maps_deliver(job, &run->camera, &run->bodies, run->simulation))
        return false;

    /* An output that only rounding puts beyond the end. A longer run has it at that very time. */
    const schedule *plan = &run->schedule;
    c->checkpoint_due = c->measure_due = INFINITY;
    if (schedule_ends_with(plan, plan->outputs) &&
        !(reach(c, schedule_output_time(plan, plan->outputs)) && write_output(c)))
        return false;
    run_report_files(run);
    return outputs_open_late(job, "film") && film_deliver(&run->film, job);
}

static bool follow(course *c)
{
    interrupts_defer();
    if (!option_given(c->run->job->options, "quiet")) cli_before_error(report_announce);
    if (c->run->replaces_files) run_announce(c->run);
    if (!reach_end(c) || !agree_on_signal(c) || c->signal_number) return stop_for_signal(c);
    interrupts_restore();
    if (interrupt_pending()) fatal_signal_obey(interrupt_pending()); /* Too late to agree on. */
    return deliver(c);
}

bool run_follow(run_state *run)
{
    const schedule *plan = &run->schedule;
    course c = {.run = run,
                .checkpoint_due = INFINITY,
                .measure_due = progress_clock() + LONG_RUN_SECONDS,
                .first_time = pentad_nbody_simulation_time(run->simulation),
                .first_steps = pentad_nbody_simulation_steps(run->simulation)};
    pentad_context_set_progress(run->job->ctx, hear_progress, &c);
    const double next_time = schedule_output_time(plan, plan->outputs);
    const bool ok = (!team_leads() || log_open(&run->log, next_time)) && follow(&c);
    pentad_context_set_progress(run->job->ctx, NULL, NULL);
    return ok;
}
