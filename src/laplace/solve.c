/* A solve to a residual. */
#include "core/array.h"
#include "laplace/plan.h"

/* Leaves room for another order of summation to find the same residual. */
static const double margin = 0.99;

static bool is_accepted(const iteration *it, const pentad_laplace_options *options, double share)
{
    const double residual = pentad_laplace_residual(it);
    return residual <= share * options->residual ||
           (options->allow_rounding && residual <= share * PENTAD_LAPLACE_MOST_ROUNDING &&
            residual <= share * pentad_laplace_rounding(it));
}

/*
 * An offset in the held values swells |b| and drives nothing, and the dissipation's error is about
 * the residual squared times the contrast. This goal makes up for both, but may be out of reach.
 */
static double closer_goal(const iteration *it, double goal)
{
    return it->spread * fmin(goal / PENTAD_LAPLACE_HARMLESS_SPREAD,
                             sqrt(goal * pentad_laplace_weakest_link(it->plan)));
}

static bool should_go_on(const iteration *it, const pentad_laplace_options *options)
{
    enum { SHORT_PATIENCE = 3 };

    if (!is_running(it->run) || it->state.iterations >= options->max_iterations ||
        pentad_laplace_has_stalled(it))
        return false;
    if (it->state.iterations - it->lowest_at >= SHORT_PATIENCE)
        return !is_accepted(it, options, margin);
    return pentad_laplace_residual(it) >
           fmin(margin * options->residual, closer_goal(it, options->residual));
}

static void converge(iteration *it, const pentad_laplace_options *options)
{
    while (should_go_on(it, options)) {
        do pentad_laplace_iterate(it, log(pentad_laplace_residual(it)) / log(options->residual));
        while (should_go_on(it, options));
        if (!it->may_drift) return;
        /* This rounds u anew, so its residual must be found again. */
        pentad_laplace_centre(it->run, it->plan);
        pentad_descent_measure(it->run, &it->plan->solver, &it->state);
    }
}

static pentad_status refuse_shortfall(const iteration *it, const pentad_laplace_options *options)
{
    const double residual = pentad_laplace_residual(it);
    const int iterations = it->state.iterations;
    if (pentad_laplace_has_stalled(it))
        return pentad_fail(
            PENTAD_ERROR_NOT_CONVERGED,
            "not converged: after %d iterations the residual has stopped falling, at %.2g against "
            "the %g asked for; float64 may allow no less on this problem, so ask for %g",
            iterations, residual, options->residual, pow(10, ceil(log10(residual / margin))));
    return pentad_fail(PENTAD_ERROR_NOT_CONVERGED,
                       "not converged: the residual is %.2g after %d iteration%s, against the %g "
                       "asked for; allow more iterations",
                       residual, iterations, iterations == 1 ? "" : "s", options->residual);
}

/* Each cell of `u` is written after that cell of the fixed values is read, and no sooner. */
static pentad_status check_apart_or_same(const pentad_array *u, const pentad_array *fixed)
{
    if (u && fixed && u->data == fixed->data && u->type == fixed->type &&
        pentad_array_is_contiguous(u) && pentad_array_is_contiguous(fixed))
        return PENTAD_OK;
    return pentad_check_apart(u, "u", fixed, "fixed");
}

pentad_status pentad_laplace_solve(pentad_laplace *plan, const pentad_laplace_load *load,
                                   const pentad_array *guess, const pentad_laplace_options *options,
                                   const pentad_array *u, pentad_laplace_report *report)
{
    PENTAD_REQUIRE(plan);
    pentad_laplace_load whole_load;
    pentad_laplace_options whole_options;
    PENTAD_TRY(pentad_laplace_take_load(&plan->domain, plan->has_fixed, load, &whole_load));
    PENTAD_TRY(pentad_laplace_take_options(options, &whole_options));
    PENTAD_TRY(pentad_laplace_check_cells(&plan->domain, guess, "guess"));
    PENTAD_TRY(pentad_laplace_check_result(&plan->domain, u, "u"));
    PENTAD_TRY(check_apart_or_same(u, whole_load.fixed));
    if (report) PENTAD_TRY(pentad_laplace_check_report(report->size, "pentad_laplace_report_init"));

    pentad_call call;
    pentad_call_begin(&call, plan->ctx, plan->backend);
    const runner run = pentad_runner(&call);
    iteration it = {.given.ramp_axis = -1,
                    .monitor = whole_options.monitor,
                    .monitor_user = whole_options.monitor_user};
    it.given.load = pentad_laplace_loading(&run, &whole_load);
    it.given.guess = pentad_laplace_numbers(&run, guess, 0);
    pentad_laplace_start(&run, plan, &it);
    converge(&it, &whole_options);
    const bool has_converged = is_accepted(&it, &whole_options, 1);

    pentad_laplace_report result = {.iterations = it.state.iterations,
                                    .levels = plan->solver.level_count,
                                    .unknowns = plan->unknowns,
                                    .floating_regions = plan->floating_regions,
                                    .residual = pentad_laplace_residual(&it)};
    if (report) result.dissipation = (double)pentad_laplace_dissipation(&it, result.outflow);
    pentad_laplace_deliver(&it, u);
    PENTAD_TRY(pentad_call_end(&call));
    if (report) pentad_export_struct(report, report->size, &result, sizeof result);
    return has_converged ? PENTAD_OK : refuse_shortfall(&it, &whole_options);
}
