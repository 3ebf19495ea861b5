#include "iteration.h"

#include <math.h>

#include "progress.h"

void iteration_watch(void *history, int iteration, double residual)
{
    residual_history *h = history;
    progress_residual(h->label, iteration, residual);
    double *residuals = cli_resize(h->residuals, iteration + 1LL, sizeof *residuals);
    if (!residuals) return;
    residuals[iteration] = residual;
    h->residuals = residuals;
    h->count = iteration + 1LL;
}

bool iteration_options(cli_job *job, residual_history *history, pentad_laplace_options *out)
{
    pentad_laplace_options_init(out, sizeof *out);
    out->residual = option_number(job->options, "residual");
    out->max_iterations = (int)option_integer(job->options, "max-iterations");
    out->allow_rounding = !option_given(job->options, "residual");
    out->monitor = iteration_watch;
    out->monitor_user = history;
    job->quality = (result_quality){.accuracy = fmin(1000 * out->residual, 0.01),
                                    .caveat = "a solver that stopped early is off everywhere, and "
                                              "--residual sets how far Pentad's goes"};
    return out->residual < 1 || cli_fail_usage("--residual is '%s'; use a value below 1",
                                               option_text(job->options, "residual"));
}

const char *iteration_explain(const residual_history *history, const char *goal)
{
    return cli_format("%s%s%s (see --max-iterations and --%s)",
                      history->label ? history->label : "", history->label ? ": " : "",
                      pentad_last_error(), goal);
}

bool iteration_check(pentad_status status, const char *subject, const residual_history *history,
                     const char *goal)
{
    if (status != PENTAD_ERROR_NOT_CONVERGED) return cli_check(status, subject);
    cli_error(CLI_EXIT_UNVERIFIED, "%s", iteration_explain(history, goal));
    return false;
}

pentad_status iteration_solve(pentad_context *ctx, const pentad_laplace_domain *domain,
                              const pentad_laplace_load *load, const pentad_array *guess,
                              const pentad_laplace_options *options, const pentad_array *u,
                              pentad_laplace_report *report)
{
    pentad_laplace_report_init(report, sizeof *report);
    pentad_laplace *plan;
    pentad_status status = pentad_laplace_create(ctx, domain, &plan);
    if (status == PENTAD_OK) status = pentad_laplace_solve(plan, load, guess, options, u, report);
    pentad_laplace_destroy(plan);
    return status;
}

void iteration_report(int iterations, double residual)
{
    report_line("residual %.3g after %s", residual, cli_counted(iterations, "iteration"));
    report_value("iterations", json_integer(iterations));
    report_value("residual", report_number(residual));
}

bool iteration_write_history(cli_job *job, const residual_history *history)
{
    double *iterations = cli_alloc(history->count, sizeof *iterations);
    if (!iterations) return false;
    for (int64_t k = 0; k < history->count; k++) iterations[k] = (double)k;

    const table_column columns[] = {
        {"iteration", .values = pentad_vector(iterations, PENTAD_FLOAT64, history->count)},
        {"residual", .values = pentad_vector(history->residuals, PENTAD_FLOAT64, history->count)}};
    const figure plot = {
        .title = "Convergence",
        .x = {.label = "iteration"},
        .y = {.label = "relative residual", .logarithmic = true},
        .series = &(figure_series){.x = iterations, .y = history->residuals, history->count},
        .series_count = 1};
    return job_write(job, "convergence",
                     &(cli_content){.array = &columns[1].values,
                                    .table = &(table_content){.columns = columns, 2},
                                    .figure = &plot});
}
