/* pentad nbody run. */
#include <inttypes.h>
#include <math.h>

#include "nbody/commands.h"
#include "nbody/maps.h"

const option run_options[] = {
    {.name = "dt",
     .kind = OPTION_NUMBER,
     .value = "DT",
     .help = "the time step, negative to run backwards; required without a preset"},
    {.name = "steps",
     .kind = OPTION_INTEGER,
     .value = "N",
     .help = "how many steps to take",
     .required = true,
     .limit = OPTION_NOT_NEGATIVE},
    {.name = "integrator",
     .kind = OPTION_CHOICE,
     .value = "leapfrog|euler|symplectic-euler", /* In the order of pentad_nbody_integrator. */
     .help = "leapfrog is of second order, and the others of first",
     .preset = "leapfrog"},
    {.name = "density",
     .kind = OPTION_INTEGER,
     .value = "D",
     .help = "map the share of the mass in each of D x D cells, seen along z",
     .limit = OPTION_BETWEEN,
     .least = 1,
     .most = 65536},
    {.name = "box",
     .kind = OPTION_TEXT,
     .value = "XMIN,XMAX[,YMIN,YMAX]",
     .help = "the edges of that map; two numbers serve both axes",
     .preset = "0,1"},
    {0}};

const cli_result run_results[] = {
    {"bodies", BODY_FORMATS, "(n, 7): m x y z vx vy vz after the last step"},
    {"density", FORMAT_ARRAY | FORMAT_TABLE | FORMAT_PICTURE, "(y, x): the map of the last step"},
    {"density-sum", FORMAT_ARRAY | FORMAT_TABLE | FORMAT_PICTURE,
     "(y, x): the sum of the maps of all steps"},
    {0}};

static void destroy_simulation(void *simulation)
{
    pentad_nbody_simulation_destroy(simulation);
}

pentad_nbody_simulation *nbody_simulation(pentad_context *ctx, const bodies *b,
                                          const pentad_nbody_options *law,
                                          pentad_nbody_integrator integrator, double time_step)
{
    pentad_nbody_stepping stepping;
    pentad_nbody_stepping_init(&stepping, sizeof stepping);
    stepping.integrator = integrator;
    stepping.time_step = time_step;
    pentad_nbody_simulation *simulation;
    const pentad_status status = pentad_nbody_simulation_create(
        ctx, &b->positions, &b->velocities, &b->masses, law, &stepping, &simulation);
    return cli_check(status, b->name) && cli_defer(destroy_simulation, simulation) ? simulation
                                                                                   : NULL;
}

bool nbody_fetch_state(pentad_nbody_simulation *simulation, const bodies *b,
                       pentad_verification *verification)
{
    pentad_status status = pentad_nbody_simulation_state(simulation, &b->positions, &b->velocities);
    if (status == PENTAD_OK && verification)
        status =
            pentad_nbody_simulation_verify(simulation, &b->positions, &b->velocities, verification);
    return cli_check(status, b->name);
}

typedef struct schedule {
    pentad_nbody_integrator integrator;
    const char *integrator_name;
    double time_step;
    int64_t steps;
} schedule;

static bool choose_schedule(const cli_job *job, schedule *out)
{
    const option_values *options = job->options;
    *out = (schedule){(pentad_nbody_integrator)option_choice(options, "integrator"),
                      option_text(options, "integrator"), option_number(options, "dt"),
                      option_integer(options, "steps")};
    if (nbody_uses_com4521(job) && !option_given(options, "integrator")) {
        out->integrator = PENTAD_NBODY_EULER;
        out->integrator_name = "euler";
    }
    if (nbody_uses_com4521(job) && !option_given(options, "dt")) out->time_step = COM4521_TIME_STEP;
    return out->time_step != 0 ||
           cli_fail_usage("nbody run needs --dt DT, a time step other than 0");
}

static void report_schedule(const schedule *plan, double time)
{
    report_line("%" PRId64 " %s step%s of %.12g, to time %.12g", plan->steps, plan->integrator_name,
                plan->steps == 1 ? "" : "s", plan->time_step, time);
    report_value("integrator", json_string(plan->integrator_name));
    report_value("dt", report_number(plan->time_step));
    report_value("steps", json_integer(plan->steps));
    report_value("time", report_number(time));
}

static bool advance(cli_job *job, pentad_nbody_simulation *simulation, const schedule *plan,
                    const char *name)
{
    double kinetic, potential;
    if (!cli_check(pentad_nbody_simulation_energy(simulation, &kinetic, &potential), name))
        return false;
    const double initial = kinetic + potential;

    const char *subject = cli_format("%s: during the run", name);
    if (!job_start_clock(job) ||
        !cli_check(pentad_nbody_simulation_advance(simulation, plan->steps), subject) ||
        !job_stop_clock(job) ||
        !cli_check(pentad_nbody_simulation_energy(simulation, &kinetic, &potential), subject))
        return false;

    const double change = kinetic + potential - initial;
    const double error = change == 0 ? 0 : fabs(change / initial);
    report_schedule(plan, pentad_nbody_simulation_time(simulation));
    nbody_report_energy(" at the end", kinetic, potential);
    report_line("energy at the start %.12g: a relative change of %.2g", initial, error);
    report_value("initial_energy", report_number(initial));
    report_value("energy_error", report_number(error));
    return true;
}

bool nbody_run(cli_job *job)
{
    schedule plan;
    density_maps maps;
    bodies b;
    if (!choose_schedule(job, &plan) || !maps_prepare(job, &maps) ||
        !bodies_read(job, nbody_uses_com4521(job), &b))
        return false;

    pentad_nbody_options law;
    if (!nbody_choose_law(job, &b, &law)) return false;
    const int64_t evaluations_beside_steps = 3; /* The first forces, and the two energies. */
    law.expected_calls =
        (plan.steps < INT32_MAX ? plan.steps : INT32_MAX) + evaluations_beside_steps;
    pentad_nbody_simulation *simulation =
        nbody_simulation(job->ctx, &b, &law, plan.integrator, plan.time_step);
    if (!simulation) return false;
    if (maps.side > 0 && !cli_check(pentad_nbody_simulation_set_grid(simulation, &maps.grid), NULL))
        return false;

    pentad_verification verification;
    pentad_verification_init(&verification, sizeof verification);
    if (!advance(job, simulation, &plan, b.name) ||
        !nbody_fetch_state(simulation, &b, job->verify ? &verification : NULL))
        return false;
    if (job->verify)
        report_verification(&verification,
                            plan.steps > 0 ? "bodies in the last step" : "unmoved bodies");
    if (job->verify && plan.steps == 0)
        report_note("with no step, --verify checks only that the bodies are as they were read; "
                    "pentad nbody forces --verify checks their forces");
    return bodies_deliver(job, &b) && maps_deliver(job, simulation, &maps);
}
