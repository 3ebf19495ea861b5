/* A domain made ready for the solver, and the parts of a solve that its callers share. */
#ifndef PENTAD_LAPLACE_PLAN_H
#define PENTAD_LAPLACE_PLAN_H

#include "laplace/problem.h"
#include "laplace/steps.h"
#include "multigrid/multigrid.h"
#include "multigrid/scan.h"

struct pentad_laplace {
    pentad_context *ctx;
    pentad_backend backend;
    pentad_laplace_domain domain; /* Without its arrays. */
    bool has_fixed;
    multigrid solver;

    medium body;
    double least_conductivity, mean_conductivity; /* Over the largest. */
    long double unit;                             /* What a conductance of 1 stands for. */
    int64_t unknowns, fixed_cells;
    bool has_barriers; /* Without them the free cells are all held, or all one region. */

    int32_t floating_regions;
    int32_t *region; /* As in `averaging`. */
    region_total *totals;
};

/* ---- plan.c: setting up, in this order ---- */

pentad_backend pentad_laplace_choose_backend(pentad_context *ctx,
                                             const pentad_laplace_domain *domain,
                                             const pentad_array *result, double seconds_per_cell);

/* Sorts the cells into kinds. `plan` is all zeros but for its context and back end. */
void pentad_laplace_survey(const runner *run, pentad_laplace *plan,
                           const pentad_laplace_domain *domain);

/* Builds the matrix and the hierarchy. `may_float` is false if every region is known to be held. */
void pentad_laplace_assemble(const runner *run, pentad_laplace *plan, bool may_float);

/* No link is weaker, and none is above 1. */
double pentad_laplace_weakest_link(const pentad_laplace *plan);

void pentad_laplace_release(pentad_laplace *plan);

numbers pentad_laplace_numbers(const runner *run, const pentad_array *array, double constant);
loading pentad_laplace_loading(const runner *run, const pentad_laplace_load *load);
results pentad_laplace_results(const runner *run, const pentad_array *array);

/* ---- regions.c ---- */

/* Labels the regions, in the solver's work space. */
labelling pentad_laplace_label(const runner *run, pentad_laplace *plan);

void pentad_laplace_find_floating(const runner *run, pentad_laplace *plan, bool is_any_held);

/* Takes each floating region's mean from the load, or refuses one that is out of balance. */
void pentad_laplace_balance(const runner *run, const pentad_laplace *plan, const double *sizes);

/* Takes each floating region's mean from u. */
void pentad_laplace_centre(const runner *run, const pentad_laplace *plan);

/* ---- faults.c ---- */

/* The arrays that a step read, for the message. */
typedef struct fault_sources {
    const numbers *conductivity;
    const loading *load;
} fault_sources;

/* Fails the call if the step found a fault. */
void pentad_laplace_refuse_faults(const runner *run, const pentad_laplace *plan, const tally *found,
                                  fault_sources sources);

/* ---- iteration.c ---- */

/* An offset in the held values that leaves this much needs no care. */
#define PENTAD_LAPLACE_HARMLESS_SPREAD 0.25

typedef struct iteration {
    const runner *run;
    const pentad_laplace *plan;
    solving given;
    descent state;
    double load_norm;
    double spread;  /* The share of that norm which no offset of the held values could remove. */
    bool may_drift; /* Floating regions may not be all 0. */

    pentad_laplace_monitor monitor;
    void *monitor_user;
    double lowest_residual, progress;
    int lowest_at;
} iteration;

/* Loads `given.load` and starts from its guess or ramp. Those and the monitor are filled in. */
void pentad_laplace_start(const runner *run, const pentad_laplace *plan, iteration *it);

/* |b - A u| / |b| */
double pentad_laplace_residual(const iteration *it);

/* The most of that residual which rounding u may account for. */
double pentad_laplace_rounding(const iteration *it);

/* Takes a step. `share_done` is of the whole job, for the progress report before it. */
void pentad_laplace_iterate(iteration *it, double share_done);

/* Whether more iterations are of no use. */
bool pentad_laplace_has_stalled(const iteration *it);

/* Of the present u, in the caller's units. `outflow` may be NULL. */
long double pentad_laplace_dissipation(const iteration *it, double *outflow);

void pentad_laplace_deliver(iteration *it, const pentad_array *u);

#endif
