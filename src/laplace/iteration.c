/* Takes a load through the solver. When to stop is the caller's to say. */
#include <float.h>

#include "laplace/plan.h"

/* The residual of conjugate gradients may rise for a while, but not for this long. */
enum { PATIENCE = 30 };

double pentad_laplace_residual(const iteration *it)
{
    return it->state.residual == 0 ? 0 : it->state.residual / it->load_norm;
}

double pentad_laplace_rounding(const iteration *it)
{
    const double squares = run_sum_diagonal(it->run, it->plan->body.box, &it->given).sum[0];
    return DBL_EPSILON * sqrt(squares) / (it->load_norm * it->given.scale);
}

/* An offset adds a multiple of the ground to the load, so this is the sine of their angle. */
static double spread_of(const double *products)
{
    const double squares = products[LOAD_LOAD] * products[GROUND_GROUND];
    return squares > 0 ? sqrt(fmax(1 - products[LOAD_GROUND] * products[LOAD_GROUND] / squares, 0))
                       : 1;
}

static void tell_monitor(const iteration *it)
{
    if (it->monitor && is_running(it->run))
        it->monitor(it->monitor_user, it->state.iterations, pentad_laplace_residual(it));
}

void pentad_laplace_start(const runner *run, const pentad_laplace *plan, iteration *it)
{
    solving *given = &it->given;
    it->run = run;
    it->plan = plan;
    given->body = plan->body;
    given->system = plan->solver.system;
    given->sizes = plan->floating_regions > 0 ? given->system.u : NULL;

    const tally load = run_load_cell(run, plan->body.box, given);
    pentad_laplace_refuse_faults(run, plan, &load, (fault_sources){.load = &given->load});
    const bool is_supplied = given->sizes && load.most[LARGEST_SUPPLY] > 0;
    if (is_supplied) pentad_laplace_balance(run, plan, given->sizes);

    given->scale = pentad_unit_scale(load.most[LARGEST_LOAD]);
    tally start = run_start_cell(run, plan->body.box, given);
    it->load_norm = sqrt(start.sum[LOAD_LOAD]) / given->scale;
    it->spread = spread_of(start.sum);
    if (it->spread < PENTAD_LAPLACE_HARMLESS_SPREAD && !given->guess.data && given->ramp_axis < 0) {
        /* The load is mostly an offset, which is then the place to start. */
        given->guess.constant = start.sum[LOAD_GROUND] / start.sum[GROUND_GROUND] / given->scale;
        start = run_start_cell(run, plan->body.box, given);
    }
    if (it->load_norm == 0) {
        pentad_run_zero(run, given->system.u, (size_t)plan->body.box.cells * sizeof(double));
    } else {
        const bool floats_a_guess = plan->floating_regions > 0 && start.most[0] > 0;
        if (floats_a_guess) pentad_laplace_centre(run, plan);
        it->may_drift = is_supplied || floats_a_guess;
        it->state = pentad_descent_start(run, &plan->solver, fmax(it->load_norm, start.most[0]));
    }
    it->lowest_residual = it->state.residual;
    tell_monitor(it);
}

void pentad_laplace_iterate(iteration *it, double share_done)
{
    pentad_call *call = it->run->call;
    it->progress = fmax(it->progress, fmin(share_done, 1));
    if (is_running(it->run)) call->status = pentad_report_progress(call->ctx, it->progress);
    pentad_descent_step(it->run, &it->plan->solver, &it->state);
    if (it->state.is_stuck) return;
    if (it->state.residual < it->lowest_residual || it->state.iterations == 1) {
        it->lowest_residual = it->state.residual;
        it->lowest_at = it->state.iterations;
    }
    tell_monitor(it);
}

bool pentad_laplace_has_stalled(const iteration *it)
{
    return it->state.is_stuck || it->state.iterations - it->lowest_at >= PATIENCE;
}

long double pentad_laplace_dissipation(const iteration *it, double *outflow)
{
    const tally flows = run_sum_flows(it->run, it->plan->body.box, &it->given);
    const long double unit = it->plan->unit / it->given.scale;
    for (int side = 0; outflow && side < PENTAD_LAPLACE_SIDES; side++)
        outflow[side] = (double)(flows.sum[side] * unit);
    return flows.sum[DISSIPATION] * unit / it->given.scale;
}

void pentad_laplace_deliver(iteration *it, const pentad_array *u)
{
    if (!u) return;
    it->given.out = pentad_laplace_results(it->run, u);
    run_deliver_cell(it->run, lattice_line(it->given.body.box.cells), &it->given);
    if (is_running(it->run))
        it->run->call->status = pentad_catch_up(it->plan->ctx, it->plan->backend);
}
