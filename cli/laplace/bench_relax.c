/* The sweeps' benchmark, and the doctor's check of them. */
#include <inttypes.h>

#include "laplace.h"
#include "random.h"

enum { BENCH_SWEEPS = 48, SEED = 1 };

typedef struct relax_call {
    pentad_context *ctx;
    pentad_array grid, result;
    int64_t sweeps;
} relax_call;

static pentad_status relax(void *user)
{
    const relax_call *c = user;
    return pentad_laplace_relax(c->ctx, &c->grid, c->sweeps, &c->result);
}

static bool verify(const relax_call *c, pentad_verification *verification)
{
    return cli_check(
        pentad_laplace_relax_verify(c->ctx, &c->grid, c->sweeps, &c->result, verification), NULL);
}

static bool random_grid(pentad_type type, const int64_t shape[2], pentad_array *grid)
{
    if (!cli_array(type, 2, shape, grid)) return false;
    random_fill_uniform(grid, SEED, -1, 1);
    return true;
}

bool laplace_bench_relax(bench_run *run)
{
    const pentad_type type = (pentad_type)run->variant;
    const int64_t side = run->backend == PENTAD_BACKEND_CUDA  ? 16384
                         : run->backend == PENTAD_BACKEND_CPU ? 4096
                                                              : 1024;
    const int64_t shape[] = {side, side};
    run->size = cli_format("%" PRId64 " x %" PRId64 " %s, %d sweeps", side, side,
                           pentad_type_name(type), BENCH_SWEEPS);
    run->work = (double)(side * side * BENCH_SWEEPS);

    pentad_array host;
    relax_call call = {.ctx = run->ctx, .sweeps = BENCH_SWEEPS};
    return random_grid(type, shape, &host) && bench_upload(run, &host, &call.grid) &&
           bench_array(run, type, 2, shape, &call.result) && bench_time(run, relax, &call) &&
           verify(&call, &run->verification);
}

bool laplace_check_sweeps(pentad_context *ctx, pentad_verification *verification)
{
    const int64_t shape[] = {150, 333};
    relax_call call = {.ctx = ctx, .sweeps = 21};
    return random_grid(PENTAD_FLOAT32, shape, &call.grid) &&
           cli_array(PENTAD_FLOAT32, 2, shape, &call.result) && cli_check(relax(&call), NULL) &&
           verify(&call, verification);
}
