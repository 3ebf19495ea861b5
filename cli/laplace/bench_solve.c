/* The solver's benchmarks, which all include its set-up, and the doctor's check of it. */
#include <inttypes.h>

#include "iteration.h"
#include "laplace.h"
#include "media.h"
#include "random.h"

enum { SEED = 1 };

static const float inclusion_conductivity = 1e6F;

typedef struct solve_call {
    pentad_context *ctx;
    pentad_laplace_domain domain;
    pentad_laplace_load load;
    pentad_array cells; /* The source or the conductivity. */
    pentad_array u;
    pentad_laplace_report report;
} solve_call;

static pentad_status set_up_and_solve(void *user)
{
    solve_call *c = user;
    return iteration_solve(c->ctx, &c->domain, &c->load, NULL, NULL, &c->u, &c->report);
}

static bool pose_poisson(solve_call *c)
{
    if (!cli_array(PENTAD_FLOAT64, 2, c->domain.shape, &c->cells)) return false;
    random_fill_normal(&c->cells, SEED);
    c->load.source.array = &c->cells;
    for (int side = PENTAD_LAPLACE_SIDE_X_LOW; side <= PENTAD_LAPLACE_SIDE_Y_HIGH; side++)
        c->domain.sides[side] = PENTAD_LAPLACE_CONDITION_DIRICHLET;
    return true;
}

/* A drop of 1 along x, through a medium. */
static bool pose_transport(solve_call *c, medium_recipe recipe)
{
    c->domain.conductivity.array = &c->cells;
    c->domain.sides[PENTAD_LAPLACE_SIDE_X_LOW] = PENTAD_LAPLACE_CONDITION_DIRICHLET;
    c->domain.sides[PENTAD_LAPLACE_SIDE_X_HIGH] = PENTAD_LAPLACE_CONDITION_DIRICHLET;
    c->load.sides[PENTAD_LAPLACE_SIDE_X_LOW].constant = 1;
    return medium_make(recipe, 2, c->domain.shape, &c->cells);
}

static bool pose_inclusions(solve_call *c)
{
    if (!pose_transport(c, (medium_recipe){.blur = 3, .share = 0.3}) ||
        !cli_array_as(&c->cells, PENTAD_FLOAT32, &c->cells))
        return false;
    float *conductivity = c->cells.data;
    const int64_t count = pentad_array_count(&c->cells);
    for (int64_t k = 0; k < count; k++)
        conductivity[k] = conductivity[k] > 0 ? inclusion_conductivity : 1;
    return true;
}

static bool pose(solve_call *c, bench_problem problem, int64_t side)
{
    pentad_laplace_domain_init(&c->domain, sizeof c->domain);
    pentad_laplace_load_init(&c->load, sizeof c->load);
    c->domain.rank = 2;
    c->domain.shape[0] = c->domain.shape[1] = side;
    switch (problem) {
    case BENCH_POROUS: return pose_transport(c, (medium_recipe){.blur = 2, .share = 0.6});
    case BENCH_INCLUSIONS: return pose_inclusions(c);
    default: return pose_poisson(c);
    }
}

static bool verify(const solve_call *c, pentad_verification *verification)
{
    return cli_check(
        pentad_laplace_solve_verify(c->ctx, &c->domain, &c->load, NULL, &c->u, verification), NULL);
}

bool laplace_bench_solve(bench_run *run)
{
    const int64_t side = run->backend == PENTAD_BACKEND_CUDA  ? 4096
                         : run->backend == PENTAD_BACKEND_CPU ? 2048
                                                              : 256;
    solve_call call = {.ctx = run->ctx};
    if (!pose(&call, (bench_problem)run->variant, side) ||
        !bench_upload(run, &call.cells, &call.cells) ||
        !bench_array(run, PENTAD_FLOAT64, 2, call.domain.shape, &call.u) ||
        !bench_time(run, set_up_and_solve, &call))
        return false;
    run->size = cli_format("%" PRId64 " x %" PRId64 " to 1e-8 with set-up, %s", side, side,
                           cli_counted(call.report.iterations, "iteration"));
    run->work = (double)call.report.unknowns;
    return verify(&call, &run->verification);
}

bool laplace_check_solver(pentad_context *ctx, pentad_verification *verification)
{
    solve_call call = {.ctx = ctx};
    return pose(&call, BENCH_POROUS, 75) &&
           cli_array(PENTAD_FLOAT64, 2, call.domain.shape, &call.u) &&
           cli_check(set_up_and_solve(&call), NULL) && verify(&call, verification);
}

typedef struct tortuosity_call {
    pentad_context *ctx;
    pentad_array mask;
    pentad_laplace_tortuosity_report report;
} tortuosity_call;

static pentad_status find_tortuosity(void *user)
{
    tortuosity_call *c = user;
    return pentad_laplace_tortuosity(c->ctx, &c->mask, NULL, NULL, &c->report);
}

bool laplace_bench_tortuosity(bench_run *run)
{
    const int64_t side = run->backend == PENTAD_BACKEND_CUDA  ? 500
                         : run->backend == PENTAD_BACKEND_CPU ? 200
                                                              : 48;
    const int64_t shape[] = {side, side, side};
    tortuosity_call call = {.ctx = run->ctx};
    pentad_laplace_tortuosity_report_init(&call.report, sizeof call.report);
    if (!medium_make((medium_recipe){.blur = 2, .share = 0.3}, 3, shape, &call.mask) ||
        !bench_upload(run, &call.mask, &call.mask) || !bench_time(run, find_tortuosity, &call))
        return false;
    run->size = cli_format("%" PRId64 "^3, tortuosity to 1e-5 with set-up, %s", side,
                           cli_counted(call.report.iterations, "iteration"));
    run->work = (double)pentad_array_count(&call.mask);
    return cli_check(pentad_laplace_tortuosity_verify(run->ctx, &call.mask, NULL, &call.report,
                                                      &run->verification),
                     NULL);
}
