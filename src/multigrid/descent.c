/*
 * Flexible conjugate gradients. The residual is always computed from u, never updated, so it is the
 * true one, and each step is the best along its direction whatever float32 did to the cycle.
 */
#include "multigrid/kernels.h"
#include "multigrid/steps.h"

/* Of the scaled residual. A small one leaves room for z, which weak links make large. */
static const double wanted_norm = 0x1p-16, norm_leeway = 0x1p20;

double pentad_unit_scale(double magnitude)
{
    enum { MOST_EXPONENT = 1000 };

    if (magnitude == 0 || !isfinite(magnitude)) return 1;
    return ldexp(1, (int)pentad_min(pentad_max(-ilogb(magnitude), -MOST_EXPONENT), MOST_EXPONENT));
}

static double scaled_norm(const runner *run, const multigrid *solver, descent *state,
                          double expected)
{
    state->scale = wanted_norm * pentad_unit_scale(expected);
    const descending given = {.system = solver->system, .scale = state->scale};
    const double norm =
        sqrt(pentad_run_step(run, solver->kernels->residual, given.system.grid.box, &given).sum[0]);
    state->residual = norm / state->scale;
    return norm;
}

void pentad_descent_measure(const runner *run, const multigrid *solver, descent *state)
{
    double expected = state->residual, norm;
    /* A norm of 0 may only have underflowed. */
    do {
        norm = scaled_norm(run, solver, state, expected);
        expected *= 0x1p-400;
    } while (norm == 0 && expected > 0);
    if (norm > wanted_norm * norm_leeway || (norm > 0 && norm < wanted_norm / norm_leeway))
        scaled_norm(run, solver, state, state->residual);
}

descent pentad_descent_start(const runner *run, const multigrid *solver, double magnitude)
{
    descent state = {.residual = magnitude};
    pentad_descent_measure(run, solver, &state);
    return state;
}

/* From a level's b to its x, which at STAGE_DOWN holds a first answer already. */
static void cycle(const runner *run, const multigrid *solver, const level *net, int first_stage)
{
    if (net == &solver->levels[solver->level_count - 1]) {
        solver->kernels->solve_bottom(run, net, &solver->inverse);
        return;
    }
    solver->kernels->visit(run, net, first_stage, STAGE_PROLONG);
    cycle(run, solver, net + 1, STAGE_START);
    if (net[1].visits > net->visits) cycle(run, solver, net + 1, STAGE_DOWN);
    solver->kernels->visit(run, net, STAGE_PROLONG, STAGE_END);
}

void pentad_descent_step(const runner *run, const multigrid *solver, descent *state)
{
    if (!is_running(run)) return;
    cycle(run, solver, solver->levels, STAGE_START);
    descending given = {.system = solver->system};
    const tally found =
        pentad_run_step(run, solver->kernels->products, given.system.grid.box, &given);
    const double *product = found.sum;

    /* If z all but repeats p, what is left of it is rounding, and the search starts afresh. */
    given.turn = state->curvature > 0 ? -product[Z_A_P] / state->curvature : 0;
    if (product[Z_A_Z] + given.turn * product[Z_A_P] < 1e-5 * product[Z_A_Z]) given.turn = 0;
    state->curvature = product[Z_A_Z] + given.turn * product[Z_A_P];
    state->is_stuck = !(state->curvature > 0 && isfinite(state->curvature));
    if (state->is_stuck) return;

    const double slope = (product[Z_R] + given.turn * product[P_R]) / state->scale;
    given.stride = slope / state->curvature;
    run_advance(run, lattice_line(given.system.grid.nodes), &given);
    state->gain = given.stride * slope;
    state->iterations++;
    pentad_descent_measure(run, solver, state);
}
