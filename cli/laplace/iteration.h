/* What the verbs that iterate share: their limits, the falling residual, and failure. */
#ifndef CLI_LAPLACE_ITERATION_H
#define CLI_LAPLACE_ITERATION_H

#include <pentad/laplace.h>

#include "command.h"

/* The residuals of the latest solve, from iteration 0. */
typedef struct residual_history {
    const char *label; /* Starts the line on the terminal, if not NULL. */
    double *residuals;
    int64_t count;
} residual_history;

/* A pentad_laplace_monitor whose user is a residual_history. It also shows the residual. */
void iteration_watch(void *history, int iteration, double residual);

/* The options of --residual and --max-iterations, watched. */
bool iteration_options(cli_job *job, residual_history *history, pentad_laplace_options *out);

/* The message for a solve that has just failed to converge, which points to the option `goal`. */
const char *iteration_explain(const residual_history *history, const char *goal);

/* As cli_check(). Not converging is status 3, with that message. */
bool iteration_check(pentad_status status, const char *subject, const residual_history *history,
                     const char *goal);

/* Makes a plan, solves with it once and frees it. */
pentad_status iteration_solve(pentad_context *ctx, const pentad_laplace_domain *domain,
                              const pentad_laplace_load *load, const pentad_array *guess,
                              const pentad_laplace_options *options, const pentad_array *u,
                              pentad_laplace_report *report);

/* `iterations` and `residual`, and their readable line. */
void iteration_report(int iterations, double residual);

/* Writes the result "convergence". */
bool iteration_write_history(cli_job *job, const residual_history *history);

#endif
