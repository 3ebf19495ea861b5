/* The benchmarks of the nbody engine. */
#include <inttypes.h>

#include "nbody/commands.h"
#include "random.h"

/* ---- One evaluation of many bodies ---- */

typedef struct evaluation {
    pentad_nbody *plan;
    pentad_array positions, masses, accelerations;
} evaluation;

static pentad_status evaluate(void *user)
{
    const evaluation *e = user;
    return pentad_nbody_forces(e->plan, &e->positions, &e->masses, &e->accelerations, NULL);
}

static bool bench_direct(bench_run *run)
{
    const int64_t count = by_backend(run->backend, 262144, 16384, 2048), vectors[] = {count, 3};
    pentad_nbody_options law;
    pentad_nbody_options_init(&law, sizeof law);
    law.precision = (pentad_type)run->variant;
    law.softening = 1.0 / 128;

    bodies b;
    evaluation e;
    pentad_array masses;
    if (!bodies_alloc(count, 3, &b) || !cli_array(law.precision, 1, &count, &masses) ||
        !bench_array(run, law.precision, 2, vectors, &e.positions) ||
        !bench_array(run, law.precision, 2, vectors, &e.accelerations) ||
        !cli_check(pentad_nbody_make_plummer(run->ctx, 1, &e.positions, &b.velocities, &b.masses),
                   NULL))
        return false;
    random_fill_uniform(&masses, 2, 0.5 / (double)count, 1.5 / (double)count);
    e.plan = nbody_plan(run->ctx, &b, &law);

    run->size = cli_format("%" PRId64 " bodies", count);
    run->work = (double)count * (double)count;
    return e.plan && bench_upload(run, &masses, &e.masses) && bench_time(run, evaluate, &e) &&
           cli_check(pentad_nbody_forces_verify(e.plan, &e.positions, &e.masses, &e.accelerations,
                                                NULL, &run->verification),
                     NULL);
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
    s.simulation =
        nbody_simulation(run->ctx, &b, &law, PENTAD_NBODY_SYMPLECTIC_EULER, COM4521_TIME_STEP);

    run->size = cli_format("%" PRId64 " bodies, %" PRId64 " steps, float64", b.count, s.steps);
    run->work = (double)s.steps;
    return s.simulation && cli_check(pentad_nbody_simulation_set_grid(s.simulation, &grid), NULL) &&
           bench_time(run, step_and_map, &s) &&
           nbody_fetch_state(s.simulation, &b, &run->verification);
}

const bench_case nbody_benchmarks[] = {
    {"nbody-direct-f32", "interactions/s", PENTAD_FLOAT32, bench_direct},
    {"nbody-direct-f64", "interactions/s", PENTAD_FLOAT64, bench_direct},
    {"nbody-small", "steps/s", 0, bench_small},
    {0}};
