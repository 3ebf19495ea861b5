/* pentad nbody forces. */
#include "nbody/commands.h"
#include "nbody/points.h"

const option forces_options[] = {
    {.name = "points",
     .kind = OPTION_TEXT,
     .value = "FILE",
     .help = "give the field at these points instead: a table or .npy of x y z, or x y",
     .mistaken_as = "at"},
    {0}};

const cli_result forces_results[] = {
    {"forces", FORMAT_ARRAY | FORMAT_TABLE,
     "(n, 4): ax, ay, az and the potential, of each body or point"},
    {0}};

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

enum { FORCE_COLUMNS = 4 };

/* Rows of ax, ay, az and potential, with views of them for the library. */
typedef struct forces {
    const pentad_array *points; /* Where they act, or NULL for on the bodies. */
    pentad_array all, accelerations, potentials;
} forces;

static bool forces_alloc(const bodies *b, const pentad_array *points, forces *out)
{
    const int64_t shape[] = {points ? points->shape[0] : b->count, FORCE_COLUMNS};
    if (!cli_array(PENTAD_FLOAT64, 2, shape, &out->all)) return false;
    out->points = points;
    out->accelerations = pentad_array_slice(&out->all, 1, 0, b->dimensions);
    out->potentials = pentad_array_select(&out->all, 1, 3);
    return true;
}

static bool compute(pentad_nbody *plan, const bodies *b, const forces *f)
{
    const pentad_array *a = &f->accelerations, *phi = &f->potentials;
    return cli_check(f->points
                         ? pentad_nbody_field(plan, &b->positions, &b->masses, f->points, a, phi)
                         : pentad_nbody_forces(plan, &b->positions, &b->masses, a, phi),
                     b->name);
}

static bool verify(pentad_nbody *plan, const bodies *b, const forces *f, pentad_verification *out)
{
    const pentad_array *x = &b->positions, *m = &b->masses;
    const pentad_array *a = &f->accelerations, *phi = &f->potentials;
    pentad_verification_init(out, sizeof *out);
    return cli_check(f->points ? pentad_nbody_field_verify(plan, x, m, f->points, a, phi, out)
                               : pentad_nbody_forces_verify(plan, x, m, a, phi, out),
                     b->name);
}

/* Bodies in a plane are taken in space if any point lies off it. */
static bool read_points(const cli_job *job, const char *path, bodies *b, pentad_array *out)
{
    pentad_array points;
    if (!points_read(job, path, &points)) return false;
    const double (*rows)[3] = points.data;
    for (int64_t row = 0; row < points.shape[0] && b->dimensions == 2; row++)
        if (rows[row][2] != 0) bodies_set_dimensions(b, 3);
    *out = pentad_array_slice(&points, 1, 0, b->dimensions);
    return true;
}

static bool report_sums(cli_job *job, const pentad_nbody *plan)
{
    pentad_nbody_info info;
    if (!cli_check(pentad_nbody_describe(plan, &info, sizeof info), NULL)) return false;
    nbody_report_sums(job, &info, nbody_wanted_method(job));
    return true;
}

static bool report_summary(const cli_job *job, const bodies *b, const forces *f)
{
    if (f->points) {
        report_line("the field at %s", cli_counted(f->points->shape[0], "point"));
        report_value("points", json_integer(f->points->shape[0]));
        return true;
    }
    double kinetic, potential;
    if (!cli_check(pentad_nbody_energy(job->ctx, &b->velocities, &b->masses, &f->potentials,
                                       &kinetic, &potential),
                   b->name))
        return false;
    nbody_report_energy("", kinetic, potential);
    return true;
}

/* `ids` may be NULL. */
static bool deliver(cli_job *job, const forces *f, uint64_t *ids)
{
    static const char *const headings[] = {"ax", "ay", "az", "potential"};

    job_name_columns(job, "forces", headings);
    job->quality.caveat = "the softening must be yours, and that it is added once to the squared "
                          "distance, not to each axis. If you store floats, give --precision f32";
    if (!job_wants(job, "forces", FORMAT_ARRAY | FORMAT_TABLE)) {
        report_first_rows(&f->all, headings);
        return true;
    }
    table_column columns[FORCE_COLUMNS + 1];
    for (int k = 0; k < FORCE_COLUMNS; k++)
        columns[k] =
            (table_column){.heading = headings[k], .values = pentad_array_select(&f->all, 1, k)};
    columns[FORCE_COLUMNS] = (table_column){
        .heading = "id", .values = pentad_vector(ids, PENTAD_UINT64, f->all.shape[0])};
    const table_content headed = {.columns = columns,
                                  .column_count = FORCE_COLUMNS + (ids != NULL)};
    return job_write(job, "forces", &(cli_content){.array = &f->all, .table = &headed});
}

bool nbody_forces(cli_job *job)
{
    const char *at = option_text(job->options, "points");
    bodies b;
    pentad_array points;
    pentad_nbody_options law;
    forces f;
    if (!nbody_check_method(job, at ? "--points" : NULL) ||
        !bodies_read(job, nbody_uses_com4521(job), &b) ||
        (at && !read_points(job, at, &b, &points)) || !nbody_choose_law(job, &b, &law) ||
        !forces_alloc(&b, at ? &points : NULL, &f))
        return false;
    if (at) law.method = PENTAD_NBODY_METHOD_DIRECT;
    if (!at && !nbody_hint_at_method(job, &b, &law)) return false;
    pentad_nbody *plan = nbody_plan(job->ctx, &b, &law);
    if (!plan || !job_start_clock(job) || !compute(plan, &b, &f) || !job_stop_clock(job))
        return false;
    if (!team_leads()) return true;
    if (!report_sums(job, plan) || !report_summary(job, &b, &f)) return false;

    pentad_verification verification;
    if (job->verify && !verify(plan, &b, &f, &verification)) return false;
    if (job->verify) report_verification(&verification, at ? "points" : "bodies");
    return deliver(job, &f, at ? NULL : b.ids);
}

bool nbody_check(pentad_context *ctx, pentad_verification *verification)
{
    bodies b;
    forces f;
    if (!bodies_alloc(600, 3, &b) || !forces_alloc(&b, NULL, &f) ||
        !cli_check(pentad_nbody_make_plummer(ctx, 1, &b.positions, &b.velocities, &b.masses), NULL))
        return false;
    pentad_nbody *plan = nbody_plan(ctx, &b, NULL);
    return plan && compute(plan, &b, &f) && verify(plan, &b, &f, verification);
}
