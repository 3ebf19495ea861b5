#include "nbody/run/schedule.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

#include "nbody/commands.h"

/* In the order of pentad_nbody_integrator. */
#define INTEGRATORS "leapfrog|euler|symplectic-euler|hermite|adaptive"

const option stepping_options[] = {
    {.name = "integrator",
     .kind = OPTION_CHOICE,
     .value = INTEGRATORS,
     .help = "leapfrog suits galaxies, hermite clusters with close encounters, and adaptive a few "
             "bodies",
     .preset = "leapfrog"},
    {.name = "dt",
     .kind = OPTION_NUMBER,
     .value = "DT",
     .help = "the time step, which the first three need; for hermite and adaptive, the longest"},
    {.name = "eta",
     .kind = OPTION_NUMBER,
     .value = "ETA",
     .help = "hermite's steps go as its root",
     .preset = "0.01",
     .limit = OPTION_BETWEEN,
     .least = 1e-8,
     .most = 1},
    {.name = "step-tolerance",
     .kind = OPTION_NUMBER,
     .value = "EPSILON",
     .help = "adaptive's steps go as its 7th root; the default keeps their error near rounding",
     .preset = "1e-9",
     .limit = OPTION_BETWEEN,
     .least = 1e-20,
     .most = 1e10},
    {0}};

const option end_options[] = {
    {.name = "until",
     .kind = OPTION_NUMBER,
     .value = "T",
     .help = "end at this time; a run starts at the file's time, or 0, and may go backwards"},
    {.name = "steps",
     .kind = OPTION_INTEGER,
     .value = "N",
     .help = "or end after this many steps from the start, backwards if --dt is negative",
     .limit = OPTION_NOT_NEGATIVE},
    {0}};

const char *integrator_name(pentad_nbody_integrator integrator)
{
    const char *rest = INTEGRATORS, *name = NULL;
    for (int k = 0; k <= (int)integrator; k++) name = option_next_field(&rest, '|');
    return name;
}

/* ---- Options ---- */

static bool check_applies(const cli_job *job, const char *name, pentad_nbody_integrator owner,
                          pentad_nbody_integrator chosen)
{
    return chosen == owner || !option_given(job->options, name) ||
           cli_fail_usage("--%s is for --integrator %s, and not for %s", name,
                          integrator_name(owner), integrator_name(chosen));
}

static bool choose_stepping(const cli_job *job, pentad_nbody_stepping *out)
{
    const option_values *options = job->options;
    pentad_nbody_stepping_init(out, sizeof *out);
    out->integrator = nbody_uses_com4521(job) && !option_given(options, "integrator")
                          ? PENTAD_NBODY_INTEGRATOR_EULER
                          : (pentad_nbody_integrator)option_choice(options, "integrator");
    out->time_step = option_number(options, "dt");
    out->eta = option_number(options, "eta");
    out->step_tolerance = option_number(options, "step-tolerance");
    if (!check_applies(job, "eta", PENTAD_NBODY_INTEGRATOR_HERMITE, out->integrator) ||
        !check_applies(job, "step-tolerance", PENTAD_NBODY_INTEGRATOR_ADAPTIVE, out->integrator))
        return false;

    if (option_given(options, "dt"))
        return out->time_step != 0 || cli_fail_usage("--dt is 0; use a time step other than 0");
    if (!has_fixed_step(out)) return true;
    out->time_step = COM4521_TIME_STEP;
    return nbody_uses_com4521(job) ||
           cli_fail_usage("%s needs --dt DT, its time step; --integrator hermite and adaptive "
                          "choose their own",
                          integrator_name(out->integrator));
}

static bool read_end(const cli_job *job, const pentad_nbody_stepping *stepping, schedule *plan)
{
    const bool has_steps = option_given(job->options, "steps");
    if (has_steps && option_given(job->options, "until"))
        return cli_fail_usage("--until and --steps both say where to end; keep one");
    if (has_steps && plan->every != 0 && !has_fixed_step(stepping))
        return cli_fail_usage("the steps of %s vary, so a run with --every needs --until T",
                              integrator_name(stepping->integrator));
    plan->steps = has_steps ? option_integer(job->options, "steps") : ENDS_AT_A_TIME;
    plan->until = option_number(job->options, "until");
    return true;
}

static bool is_end_given(const cli_job *job)
{
    return option_given(job->options, "until") || option_given(job->options, "steps");
}

bool schedule_choose(const cli_job *job, pentad_nbody_stepping *stepping, schedule *out)
{
    *out = (schedule){.every = option_number(job->options, "every")};
    if (!is_end_given(job))
        return cli_fail_usage("nbody run needs --until T or --steps N, to know where to end");
    return choose_stepping(job, stepping) && read_end(job, stepping, out);
}

static double largest_time(const schedule *plan)
{
    return fmax(fabs(plan->start), fabs(plan->until));
}

bool schedule_is_resolved(const schedule *plan)
{
    return fabs(plan->every) >= 1e-12 * largest_time(plan);
}

/* Outputs are at times, so the end of a run that has them must be at one too. */
static bool fit_end_to_outputs(const pentad_nbody_stepping *stepping, schedule *plan)
{
    if (plan->every == 0) return true;
    if (plan->steps != ENDS_AT_A_TIME)
        plan->until = plan->start + (double)plan->steps * stepping->time_step;
    plan->steps = ENDS_AT_A_TIME;
    return schedule_is_resolved(plan) ||
           cli_fail_usage("--every is %g, too short to tell times near %g apart", fabs(plan->every),
                          largest_time(plan));
}

bool schedule_begin(double start, pentad_nbody_stepping *stepping, schedule *plan)
{
    plan->start = stepping->start_time = start;
    const bool is_backwards = plan->steps == ENDS_AT_A_TIME && plan->until != start
                                  ? plan->until < start
                                  : stepping->time_step < 0;
    if (stepping->time_step != 0)
        stepping->time_step = copysign(stepping->time_step, is_backwards ? -1 : 1);
    if (is_backwards) plan->every = -plan->every;
    return fit_end_to_outputs(stepping, plan);
}

bool schedule_extend(const cli_job *job, const pentad_nbody_simulation *simulation,
                     const pentad_nbody_stepping *stepping, schedule *plan)
{
    if (!is_end_given(job)) return true;
    if (!read_end(job, stepping, plan) || !fit_end_to_outputs(stepping, plan)) return false;

    const int64_t taken = pentad_nbody_simulation_steps(simulation);
    if (plan->steps != ENDS_AT_A_TIME)
        return plan->steps >= taken ||
               cli_fail_usage("--steps counts from the start, and the run has taken %" PRId64
                              "; use that or more",
                              taken);
    const double time = pentad_nbody_simulation_time(simulation);
    const double direction = plan->every != 0 ? plan->every : time - plan->start;
    const bool is_behind = direction < 0 ? plan->until > time : direction > 0 && plan->until < time;
    if (!is_behind) return true;
    char reached[NUMBER_TEXT_SIZE], wanted[NUMBER_TEXT_SIZE];
    number_to_text(time, PENTAD_FLOAT64, reached);
    number_to_text(plan->until, PENTAD_FLOAT64, wanted);
    return cli_fail_usage(
        "the run has reached time %s, and cannot turn back to %s; start a new one from its bodies",
        reached, wanted);
}

/* ---- Outputs ---- */

double schedule_output_time(const schedule *plan, int64_t number)
{
    return plan->start + (double)number * plan->every;
}

bool schedule_has_output(const schedule *plan)
{
    const double time = schedule_output_time(plan, plan->outputs);
    return plan->every > 0 ? time <= plan->until : plan->every < 0 && time >= plan->until;
}

bool schedule_ends_with(const schedule *plan, int64_t number)
{
    const double rounding = 4 * DBL_EPSILON * largest_time(plan);
    return plan->every != 0 && fabs(schedule_output_time(plan, number) - plan->until) <= rounding;
}

/* ---- The cost ---- */

/* sqrt(R^3 / G M), at the radius that holds half of the mass. Infinite without any. */
static bool find_dynamical_time(pentad_context *ctx, const bodies *b, double *out)
{
    pentad_nbody_totals totals;
    double radius = 0;
    pentad_status status = pentad_nbody_measure(ctx, &b->positions, &b->velocities, &b->masses,
                                                &totals, sizeof totals);
    if (status == PENTAD_OK)
        status = pentad_nbody_lagrangian_radii(ctx, &b->positions, &b->masses,
                                               totals.center_of_mass, (double[]){0.5}, 1, &radius);
    if (!cli_check(status, b->name)) return false;
    radius = fmax(radius, bodies_softening(b).least);
    *out = totals.mass > 0 ? radius * sqrt(radius / (b->gravity * totals.mass)) : INFINITY;
    return true;
}

bool schedule_estimate_evaluations(const cli_job *job, const schedule *plan,
                                   const pentad_nbody_stepping *stepping, const bodies *b,
                                   int64_t *out)
{
    /* Typical of Hermite on a star cluster, at the default eta. */
    const double per_dynamical_time = 200, share_moved_by_a_step = 0.05;

    const double span = fabs(plan->until - plan->start), step = fabs(stepping->time_step);
    double evaluations = step > 0 ? span / step : 0, dynamical_time;
    if (plan->steps != ENDS_AT_A_TIME) {
        evaluations = (double)plan->steps * (has_fixed_step(stepping) ? 1 : share_moved_by_a_step);
    } else if (stepping->integrator == PENTAD_NBODY_INTEGRATOR_HERMITE && span > 0) {
        if (!find_dynamical_time(job->ctx, b, &dynamical_time)) return false;
        evaluations += per_dynamical_time * sqrt(0.01 / stepping->eta) * span / dynamical_time;
    }
    if (plan->every != 0) evaluations += span / fabs(plan->every);
    const int64_t beside_the_steps = 3; /* The first forces, and the two energies. */
    *out = (int64_t)fmin(evaluations, INT32_MAX) + beside_the_steps;
    return true;
}
