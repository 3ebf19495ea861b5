/* The benchmarks of the nbody engine. */
#include <inttypes.h>

#include "nbody/commands.h"
#include "random.h"

/* ---- One evaluation of many bodies ---- */

typedef struct evaluation {
    pentad_nbody *plan;
    pentad_array positions, masses, accelerations;
    const pentad_array *potentials; /* Or NULL. */
} evaluation;

static pentad_status evaluate(void *user)
{
    const evaluation *e = user;
    return pentad_nbody_forces(e->plan, &e->positions, &e->masses, &e->accelerations,
                               e->potentials);
}

/* A Plummer sphere of unequal masses. */
static bool draw_cluster(pentad_context *ctx, int64_t count, bodies *out)
{
    pentad_array masses;
    if (!bodies_alloc(count, 3, out) || !cli_array(PENTAD_FLOAT64, 1, &count, &masses) ||
        !cli_check(pentad_nbody_make_plummer(ctx, 1, &out->positions, &out->velocities, &masses),
                   NULL))
        return false;
    random_fill_uniform(&masses, 2, 0.5 / (double)count, 1.5 / (double)count);
    return cli_check(pentad_array_copy(ctx, &masses, &out->masses), NULL);
}

static pentad_nbody_options softened_law(pentad_type precision)
{
    pentad_nbody_options law;
    pentad_nbody_options_init(&law, sizeof law);
    law.precision = precision;
    law.softening = 1.0 / 128;
    return law;
}

static bool upload_as(bench_run *run, const pentad_array *host, pentad_type type, pentad_array *out)
{
    return bench_array(run, type, host->rank, host->shape, out) &&
           cli_check(pentad_array_copy(run->ctx, host, out), NULL);
}

/* With arrays of `type`. `potentials` is on the back end, or NULL. */
static bool time_forces(bench_run *run, const bodies *b, const pentad_nbody_options *law,
                        pentad_type type, const pentad_array *potentials)
{
    evaluation e = {.plan = nbody_plan(run->ctx, b, law), .potentials = potentials};
    return e.plan && upload_as(run, &b->positions, type, &e.positions) &&
           upload_as(run, &b->masses, type, &e.masses) &&
           bench_array(run, type, 2, b->positions.shape, &e.accelerations) &&
           bench_time(run, evaluate, &e) &&
           cli_check(pentad_nbody_forces_verify(e.plan, &e.positions, &e.masses, &e.accelerations,
                                                potentials, &run->verification),
                     NULL);
}

static bool time_all_pairs(bench_run *run, int64_t count, const pentad_nbody_options *law,
                           pentad_type type)
{
    bodies b;
    run->size = cli_format("%" PRId64 " bodies", count);
    run->work = (double)count * (double)count;
    return draw_cluster(run->ctx, count, &b) && time_forces(run, &b, law, type, NULL);
}

static bool bench_direct(bench_run *run)
{
    const pentad_nbody_options law = softened_law((pentad_type)run->variant);
    return time_all_pairs(run, by_backend(run->backend, 262144, 16384, 2048), &law, law.precision);
}

static bool bench_spline(bench_run *run)
{
    pentad_nbody_options law = softened_law((pentad_type)run->variant);
    law.kernel = PENTAD_NBODY_KERNEL_SPLINE;
    return time_all_pairs(run, by_backend(run->backend, 262144, 16384, 2048), &law, law.precision);
}

static bool bench_tracers(bench_run *run)
{
    const int64_t count = by_backend(run->backend, 1 << 22, 1 << 17, 1 << 12), sources = 1024;
    const pentad_nbody_options law = softened_law(PENTAD_FLOAT64);
    bodies b;
    if (!draw_cluster(run->ctx, count, &b)) return false;
    for (int64_t body = sources; body < count; body++) b.rows[body][BODY_M] = 0;

    run->size = cli_format("%" PRId64 " bodies, %" PRId64 " with mass", count, sources);
    run->work = (double)count * (double)sources;
    return time_forces(run, &b, &law, PENTAD_FLOAT64, NULL);
}

/* ---- The multipole method, with its sort and its tree ---- */

enum { COARSE, FINE };

static bool time_multipoles(bench_run *run, int64_t on_gpu, int64_t on_cpu)
{
    const int64_t count = by_backend(run->backend, on_gpu, on_cpu, 2048);
    pentad_nbody_options law = softened_law(PENTAD_FLOAT32);
    law.softening = 1.0 / 1024;
    law.method = PENTAD_NBODY_METHOD_FMM;
    law.tolerance = run->variant == FINE ? 1.3e-4 : 1e-3;

    run->size = cli_format("%" PRId64 " bodies", count);
    run->work = (double)count;
    if (run->backend == PENTAD_BACKEND_REFERENCE) {
        /* It sums directly, so its bodies a second fall as the count rises. */
        run->size = cli_format("%s, at the rate for %" PRId64, run->size, on_cpu);
        run->work *= (double)count / (double)on_cpu;
    }

    bodies b;
    pentad_array potentials;
    return bodies_alloc(count, 3, &b) &&
           cli_check(pentad_nbody_make_plummer(run->ctx, 1, &b.positions, &b.velocities, &b.masses),
                     NULL) &&
           bench_array(run, PENTAD_FLOAT32, 1, &count, &potentials) &&
           time_forces(run, &b, &law, PENTAD_FLOAT32, &potentials);
}

static bool bench_fmm_1m(bench_run *run)
{
    return time_multipoles(run, 1 << 20, 1 << 20);
}

static bool bench_fmm_128m(bench_run *run)
{
    return time_multipoles(run, 1 << 27, 1 << 24);
}

static bool bench_fmm_16m(bench_run *run)
{
    return time_multipoles(run, 1 << 24, 1 << 22);
}

/* ---- A step beside its force ---- */

enum { STEPS_AT_ONCE = 16 };

static int64_t stepped_count(const bench_run *run)
{
    return by_backend(run->backend, 16384, 16384, 512);
}

/* From float64 arrays, as a simulation has them. */
static bool bench_force_of_a_step(bench_run *run)
{
    const pentad_nbody_options law = softened_law(PENTAD_FLOAT32);
    return time_all_pairs(run, stepped_count(run), &law, PENTAD_FLOAT64);
}

static pentad_status take_steps(void *simulation)
{
    return pentad_nbody_simulation_advance(simulation, STEPS_AT_ONCE);
}

static void destroy_simulation(void *simulation)
{
    pentad_nbody_simulation_destroy(simulation);
}

static pentad_status create_simulation(pentad_context *ctx, const bodies *b,
                                       const pentad_nbody_options *law,
                                       pentad_nbody_integrator integrator, double time_step,
                                       pentad_nbody_simulation **out)
{
    pentad_nbody_stepping stepping;
    pentad_nbody_stepping_init(&stepping, sizeof stepping);
    stepping.integrator = integrator;
    stepping.time_step = time_step;
    return pentad_nbody_simulation_create(ctx, &b->positions, &b->velocities, &b->masses, &stepping,
                                          law, out);
}

static bool bench_step(bench_run *run)
{
    const pentad_nbody_options law = softened_law(PENTAD_FLOAT32);
    bodies b;
    pentad_nbody_simulation *simulation;
    if (!draw_cluster(run->ctx, stepped_count(run), &b) ||
        !cli_check(create_simulation(run->ctx, &b, &law, PENTAD_NBODY_INTEGRATOR_LEAPFROG, 0x1p-9,
                                     &simulation),
                   NULL) ||
        !cli_defer(destroy_simulation, simulation) || !bench_time(run, take_steps, simulation))
        return false;

    run->size = cli_format("%" PRId64 " bodies, one of %d steps", b.count, STEPS_AT_ONCE);
    run->work = (double)b.count * (double)b.count;
    run->seconds /= STEPS_AT_ONCE;
    return nbody_fetch_state(simulation, &b, &run->verification);
}

/* ---- A cluster for one unit of time ---- */

typedef struct cluster_run {
    pentad_context *ctx;
    bodies start, end;
    pentad_nbody_options law;
    pentad_nbody_simulation *simulation; /* The latest. */
} cluster_run;

static void end_cluster_run(void *user)
{
    cluster_run *r = user;
    pentad_nbody_simulation_destroy(r->simulation);
    r->simulation = NULL;
}

static pentad_status follow_cluster(void *user)
{
    cluster_run *r = user;
    end_cluster_run(r);
    pentad_status status = create_simulation(r->ctx, &r->start, &r->law,
                                             PENTAD_NBODY_INTEGRATOR_HERMITE, 0, &r->simulation);
    if (status == PENTAD_OK) status = pentad_nbody_simulation_advance_to(r->simulation, 1);
    if (status != PENTAD_OK) return status;
    return pentad_nbody_simulation_state(r->simulation, &r->end.positions, &r->end.velocities);
}

static bool bench_hermite(bench_run *run)
{
    const int64_t count = by_backend(run->backend, 16384, 16384, 256);
    cluster_run *r = cli_alloc(1, sizeof *r);
    if (!r || !cli_defer(end_cluster_run, r) || !bodies_alloc(count, 3, &r->start) ||
        !bodies_alloc(count, 3, &r->end) ||
        !cli_check(pentad_nbody_make_plummer(run->ctx, 1, &r->start.positions, &r->start.velocities,
                                             &r->start.masses),
                   NULL))
        return false;
    r->ctx = run->ctx;
    pentad_nbody_options_init(&r->law, sizeof r->law);
    r->law.precision = (pentad_type)run->variant;
    r->law.softening = 4 / (double)count;
    if (!bench_time(run, follow_cluster, r)) return false;

    run->size = cli_format("%" PRId64 " bodies to time 1, in %" PRId64 " blocks", count,
                           pentad_nbody_simulation_steps(r->simulation));
    run->work = (double)count * (double)pentad_nbody_simulation_body_steps(r->simulation);
    return nbody_fetch_state(r->simulation, &r->end, &run->verification);
}

/* ---- Many steps of a few bodies ---- */

typedef struct stretch {
    pentad_nbody_simulation *simulation;
    int64_t steps;
    pentad_array summed;
} stretch;

static pentad_status step_and_map(void *user)
{
    const stretch *s = user;
    const pentad_status status = pentad_nbody_simulation_advance(s->simulation, s->steps);
    if (status != PENTAD_OK) return status;
    return pentad_nbody_simulation_density(s->simulation, NULL, &s->summed);
}

static bool bench_small(bench_run *run)
{
    pentad_nbody_options law;
    pentad_nbody_options_init(&law, sizeof law);
    law.gravity = COM4521_GRAVITY;
    law.softening = COM4521_SOFTENING;
    pentad_nbody_grid grid;
    pentad_nbody_grid_init(&grid, sizeof grid);
    grid.cells[0] = grid.cells[1] = 3;

    bodies b;
    stretch s = {.steps = by_backend(run->backend, 1000, 250, 5)};
    if (!bodies_alloc(1000, 2, &b) || !cli_array(PENTAD_FLOAT64, 2, grid.cells, &s.summed) ||
        !cli_check(pentad_nbody_make_square(run->ctx, 1, &b.positions, &b.velocities, &b.masses),
                   NULL))
        return false;
    const pentad_nbody_stepping stepping =
        nbody_stepping(PENTAD_NBODY_INTEGRATOR_SYMPLECTIC_EULER, COM4521_TIME_STEP);
    s.simulation = nbody_simulation(run->ctx, &b, &law, &stepping);

    run->size = cli_format("%" PRId64 " bodies, %" PRId64 " steps, float64", b.count, s.steps);
    run->work = (double)s.steps;
    return s.simulation && cli_check(pentad_nbody_simulation_set_grid(s.simulation, &grid), NULL) &&
           bench_time(run, step_and_map, &s) &&
           nbody_fetch_state(s.simulation, &b, &run->verification);
}

const bench_case nbody_benchmarks[] = {
    {"nbody-direct-f32", "interactions/s", PENTAD_FLOAT32, bench_direct},
    {"nbody-direct-f64", "interactions/s", PENTAD_FLOAT64, bench_direct},
    {"nbody-spline-f32", "interactions/s", PENTAD_FLOAT32, bench_spline},
    {"nbody-spline-f64", "interactions/s", PENTAD_FLOAT64, bench_spline},
    {"nbody-tracers", "interactions/s", 0, bench_tracers},
    {"nbody-fmm-1m-coarse", "bodies/s", COARSE, bench_fmm_1m},
    {"nbody-fmm-1m-fine", "bodies/s", FINE, bench_fmm_1m},
    {"nbody-fmm-16m-coarse", "bodies/s", COARSE, bench_fmm_16m},
    {"nbody-fmm-16m-fine", "bodies/s", FINE, bench_fmm_16m},
    {"nbody-step-force", "interactions/s", 0, bench_force_of_a_step},
    {"nbody-step-leapfrog", "interactions/s", 0, bench_step},
    {"nbody-hermite-f32", "interactions/s", PENTAD_FLOAT32, bench_hermite},
    {"nbody-hermite-f64", "interactions/s", PENTAD_FLOAT64, bench_hermite},
    {"nbody-small", "steps/s", 0, bench_small},
    {0}};

const bench_case nbody_huge_benchmark = {"nbody-fmm-128m", "bodies/s", COARSE, bench_fmm_128m};
