/* pentad nbody forces, and the force law that it shares with run. */
#include "nbody/commands.h"

const option law_options[] = {
    {.name = "G",
     .kind = OPTION_NUMBER,
     .value = "G",
     .help = "the gravitational constant in the file's units; 6.6743e-11 in SI",
     .preset = "1",
     .limit = OPTION_POSITIVE},
    {.name = "softening",
     .kind = OPTION_NUMBER,
     .value = "LENGTH",
     .help = "Plummer softening, in the unit of the positions",
     .mistaken_as = "eps",
     .preset = "0",
     .limit = OPTION_NOT_NEGATIVE},
    {.name = "precision",
     .kind = OPTION_CHOICE,
     .value = "f64|f32",
     .help = "of the forces; results are stored as float64 either way",
     .preset = "f64"},
    {.name = "preset",
     .kind = OPTION_CHOICE,
     .value = "com4521",
     .help = "the COM4521 model: G 9.8, softening 2, Euler steps of 0.01, and its activity "
             "map; other options override it"},
    {.name = "seed",
     .kind = OPTION_INTEGER,
     .value = "S",
     .help = "for the coordinates that a COM4521 file leaves empty",
     .preset = "0",
     .limit = OPTION_NOT_NEGATIVE},
    {0}};

const option forces_options[] = {{0}};

const cli_result forces_results[] = {
    {"forces", FORMAT_ARRAY | FORMAT_TABLE, "(n, 4): ax, ay, az and the potential"}, {0}};

bool nbody_uses_com4521(const cli_job *job)
{
    return option_given(job->options, "preset");
}

pentad_nbody_options nbody_choose_law(const cli_job *job, const bodies *b)
{
    const option_values *options = job->options;
    pentad_nbody_options law;
    pentad_nbody_options_init(&law, sizeof law);
    law.precision = option_precision(options, "precision");
    law.gravity = option_number(options, "G");
    law.softening = option_number(options, "softening");
    if (nbody_uses_com4521(job) && !option_given(options, "G")) law.gravity = COM4521_GRAVITY;
    if (nbody_uses_com4521(job) && !option_given(options, "softening"))
        law.softening = COM4521_SOFTENING;

    report_line("%s, G = %.12g, softening %.12g, forces in %s", bodies_describe(b), law.gravity,
                law.softening, pentad_type_name(law.precision));
    report_value("bodies", json_integer(b->count));
    report_value("dimensions", json_integer(b->dimensions));
    report_value("G", report_number(law.gravity));
    report_value("softening", report_number(law.softening));
    report_value("precision", json_string(option_text(options, "precision")));
    return law;
}

void nbody_report_energy(const char *when, double kinetic, double potential)
{
    report_line("energy%s %.12g: kinetic %.12g, potential %.12g", when, kinetic + potential,
                kinetic, potential);
    report_value("energy", report_number(kinetic + potential));
    report_value("kinetic_energy", report_number(kinetic));
    report_value("potential_energy", report_number(potential));
}

static void destroy_plan(void *plan)
{
    pentad_nbody_destroy(plan);
}

pentad_nbody *nbody_plan(pentad_context *ctx, const bodies *b, const pentad_nbody_options *law)
{
    pentad_nbody *plan;
    const pentad_status status = pentad_nbody_create(ctx, b->count, b->dimensions, law, &plan);
    return cli_check(status, b->name) && cli_defer(destroy_plan, plan) ? plan : NULL;
}

/* Rows of ax, ay, az and potential, with views of them for the library. */
typedef struct forces {
    pentad_array all, accelerations, potentials;
} forces;

static bool forces_alloc(const bodies *b, forces *out)
{
    if (!cli_array(PENTAD_FLOAT64, 2, (int64_t[]){b->count, 4}, &out->all)) return false;
    out->accelerations = pentad_array_slice(&out->all, 1, 0, b->dimensions);
    out->potentials = pentad_array_select(&out->all, 1, 3);
    return true;
}

static bool compute(pentad_nbody *plan, const bodies *b, const forces *f)
{
    return cli_check(
        pentad_nbody_forces(plan, &b->positions, &b->masses, &f->accelerations, &f->potentials),
        b->name);
}

static bool verify(pentad_nbody *plan, const bodies *b, const forces *f, pentad_verification *out)
{
    pentad_verification_init(out, sizeof *out);
    return cli_check(pentad_nbody_forces_verify(plan, &b->positions, &b->masses, &f->accelerations,
                                                &f->potentials, out),
                     b->name);
}

bool nbody_forces(cli_job *job)
{
    bodies b;
    forces f;
    if (!bodies_read(job, nbody_uses_com4521(job), &b) || !forces_alloc(&b, &f)) return false;
    const pentad_nbody_options law = nbody_choose_law(job, &b);
    pentad_nbody *plan = nbody_plan(job->ctx, &b, &law);
    if (!plan || !job_start_clock(job) || !compute(plan, &b, &f) || !job_stop_clock(job))
        return false;

    double kinetic, potential;
    if (!cli_check(pentad_nbody_energy(job->ctx, &b.velocities, &b.masses, &f.potentials, &kinetic,
                                       &potential),
                   b.name))
        return false;
    nbody_report_energy("", kinetic, potential);

    pentad_verification verification;
    if (job->verify && !verify(plan, &b, &f, &verification)) return false;
    if (job->verify) report_verification(&verification, "bodies");
    return deliver_rows(job, "forces", &f.all, (const char *[]){"ax", "ay", "az", "potential"});
}

bool nbody_check(pentad_context *ctx, pentad_verification *verification)
{
    bodies b;
    forces f;
    if (!bodies_alloc(600, 3, &b) || !forces_alloc(&b, &f) ||
        !cli_check(pentad_nbody_make_plummer(ctx, 1, &b.positions, &b.velocities, &b.masses), NULL))
        return false;
    pentad_nbody *plan = nbody_plan(ctx, &b, NULL);
    return plan && compute(plan, &b, &f) && verify(plan, &b, &f, verification);
}
