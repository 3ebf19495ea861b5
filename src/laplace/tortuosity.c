/*
 * A sample's conductance is the dissipation at a drop of 1. Every iterate's dissipation lies above
 * it by the energy of that iterate's error, which is what the later steps will gain between them.
 */
#include "laplace/plan.h"

static const double seconds_per_cell = 2e-7;

/* Drops the cells that are not joined to both sides, and reports on the rest. */
static void keep_spanning(const runner *run, pentad_laplace *plan, int axis,
                          pentad_laplace_tortuosity_report *report)
{
    const lattice box = plan->body.box;
    report->porosity = report->connected_porosity = (double)plan->unknowns / box.cells;
    report->depth = box.extent[axis];
    if (!plan->has_barriers) return;

    labelling given = pentad_laplace_label(run, plan);
    given.axis = axis;
    for (int end = INLET; end <= OUTLET; end++)
        given.touches[end] = pentad_take_counters(run, &plan->solver.work, box.cells);
    const tally ends = run_touch_sides(run, box, &given);
    const tally kept = run_drop_unless_spanning(run, box, &given);
    report->blockage = kept.sum[0] > 0         ? PENTAD_LAPLACE_BLOCKAGE_OPEN
                       : plan->unknowns == 0   ? PENTAD_LAPLACE_BLOCKAGE_NO_PHASE
                       : ends.sum[INLET] == 0  ? PENTAD_LAPLACE_BLOCKAGE_NO_INLET
                       : ends.sum[OUTLET] == 0 ? PENTAD_LAPLACE_BLOCKAGE_NO_OUTLET
                                               : PENTAD_LAPLACE_BLOCKAGE_NO_PATH;
    plan->unknowns = (int64_t)kept.sum[0];
    report->connected_porosity = kept.sum[0] / box.cells;
    report->depth = (int64_t)fmax(kept.most[0], 0);
}

/*
 * What is left if gains go on falling at their latest rate, and the last at least. The margin grows
 * with the iterations, since a slow descent has plateaus. Gains also fade if the cycle fails, but
 * the energy is never below |r|^2 over the largest eigenvalue.
 */
static double energy_left(const iteration *it, double gain_before)
{
    const double gain = it->state.gain, residual = it->state.residual;
    if (residual == 0) return 0;
    const double slowest_rate = 0.999, largest_eigenvalue = 4.0 * it->plan->body.box.axes;
    const double rate = gain < slowest_rate * gain_before ? gain / gain_before : slowest_rate;
    const double margin = fmax(2, it->state.iterations - 3);
    return fmax(margin * gain * fmax(1, rate / (1 - rate)),
                residual * residual / largest_eigenvalue);
}

/* Gives the estimate of the dissipation's relative error. */
static double converge(iteration *it, const pentad_laplace_tortuosity_options *options)
{
    double error = it->state.residual == 0 ? 0 : INFINITY, gain_before = 0;
    double summed = 0, energy = 0;
    while (is_running(it->run) && error > options->tolerance &&
           it->state.iterations < options->max_iterations && !it->state.is_stuck) {
        pentad_laplace_iterate(it, log(error) / log(options->tolerance));
        if (it->state.is_stuck) break;
        /* Gains are good to a few digits, so the running figure is summed afresh as it falls. */
        energy -= it->state.gain;
        if (!(energy > 0.1 * summed))
            energy = summed = (double)(pentad_laplace_dissipation(it, NULL) / it->plan->unit);
        error = energy_left(it, gain_before) / energy;
        gain_before = it->state.gain;
    }
    return error;
}

static void find_conductance(iteration *it, const pentad_laplace_tortuosity_options *options,
                             pentad_laplace_tortuosity_report *report)
{
    const pentad_laplace *plan = it->plan;
    report->error = converge(it, options);
    report->iterations = it->state.iterations;
    report->residual = pentad_laplace_residual(it);

    /* Against that of a box full of the best conductor. */
    const lattice *box = &plan->body.box;
    const double length = box->extent[options->axis];
    const double full = plan->body.shape[options->axis] * box->cells / (length * length);
    const double share = (double)(pentad_laplace_dissipation(it, NULL) / plan->unit) / full;
    report->effective_conductivity = share * plan->body.most_conductivity;
    report->tortuosity_factor = plan->mean_conductivity / share;
}

pentad_status pentad_laplace_tortuosity(pentad_context *ctx, const pentad_array *conductivity,
                                        const pentad_laplace_tortuosity_options *options,
                                        const pentad_array *u,
                                        pentad_laplace_tortuosity_report *report)
{
    PENTAD_REQUIRE(ctx);
    pentad_laplace_tortuosity_options whole;
    pentad_laplace_domain domain;
    pentad_laplace_load load;
    PENTAD_TRY(pentad_laplace_take_sample(conductivity, options, &whole, &domain, &load));
    PENTAD_TRY(pentad_laplace_check_result(&domain, u, "u"));
    PENTAD_REQUIRE(report);
    PENTAD_TRY(pentad_laplace_check_report(report->size, "pentad_laplace_tortuosity_report_init"));

    pentad_laplace plan = {
        .ctx = ctx, .backend = pentad_laplace_choose_backend(ctx, &domain, u, seconds_per_cell)};
    pentad_call call;
    pentad_call_begin(&call, ctx, plan.backend);
    const runner run = pentad_runner(&call);
    pentad_laplace_survey(&run, &plan, &domain);
    pentad_laplace_tortuosity_report result = {.mean_conductivity = plan.mean_conductivity *
                                                                    plan.body.most_conductivity,
                                               .tortuosity_factor = INFINITY};
    keep_spanning(&run, &plan, (int)whole.axis, &result);

    iteration it = {.run = &run,
                    .plan = &plan,
                    .given = {.body = plan.body, .ramp_axis = (int)whole.axis},
                    .monitor = whole.monitor,
                    .monitor_user = whole.monitor_user};
    if (result.blockage == PENTAD_LAPLACE_BLOCKAGE_OPEN) {
        it.given.load = pentad_laplace_loading(&run, &load);
        pentad_laplace_assemble(&run, &plan, false);
        pentad_laplace_start(&run, &plan, &it);
        find_conductance(&it, &whole, &result);
    }
    pentad_laplace_deliver(&it, u);
    const pentad_status status = pentad_call_end(&call);
    pentad_laplace_release(&plan);
    PENTAD_TRY(status);

    pentad_export_struct(report, report->size, &result, sizeof result);
    if (result.error <= whole.tolerance) return PENTAD_OK;
    return pentad_fail(
        PENTAD_ERROR_NOT_CONVERGED,
        "not converged: the error is about %.2g after %d iteration%s, against the "
        "%g asked for; %s",
        result.error, result.iterations, result.iterations == 1 ? "" : "s", whole.tolerance,
        it.state.is_stuck ? "no step lowers it, so ask for less" : "allow more iterations");
}
