/* Labels regions, and keeps those that float in balance. */
#include "laplace/plan.h"

static const double rounding_imbalance = 1e-6;

labelling pentad_laplace_label(const runner *run, pentad_laplace *plan)
{
    const lattice box = plan->body.box;
    labelling given = {.body = plan->body};
    given.forest = ARENA_TAKE(run, &plan->solver.work, box.cells, int32_t);
    given.label = ARENA_TAKE(run, &plan->solver.work, box.cells, int32_t);
    run_link_along_row(run, box, &given);
    run_link_across_rows(run, box, &given);
    run_label_cell(run, lattice_line(box.cells), &given);
    return given;
}

static void number_floating(const runner *run, pentad_laplace *plan)
{
    const lattice cells = lattice_line(plan->body.box.cells);
    labelling given = pentad_laplace_label(run, plan);
    given.ground = plan->solver.system.grid.ground;
    given.floats = ARENA_TAKE(run, &plan->solver.work, cells.cells + 1, int32_t);
    run_presume_floating(run, cells, &given);
    run_hold_region(run, cells, &given);
    plan->floating_regions =
        pentad_lay_end_to_end(run, &plan->solver.work, given.floats, cells.cells);
    if (plan->floating_regions == 0) return;
    plan->region = given.region = ARENA_TAKE(run, &plan->solver.kept, cells.cells, int32_t);
    run_number_region(run, cells, &given);
}

void pentad_laplace_find_floating(const runner *run, pentad_laplace *plan, bool is_any_held)
{
    if (plan->has_barriers)
        number_floating(run, plan);
    else
        plan->floating_regions = plan->unknowns > 0 && !is_any_held;
    plan->totals = ARENA_TAKE(run, &plan->solver.kept, plan->floating_regions, region_total);
}

static tally subtract_means(const runner *run, const pentad_laplace *plan, double *values,
                            const double *sizes, double most_imbalance)
{
    const int32_t cells = plan->body.box.cells;
    const averaging given = {plan->region, cells, plan->totals, values, sizes, most_imbalance};
    pentad_run_zero(run, plan->totals, (size_t)plan->floating_regions * sizeof *plan->totals);
    run_bound_region(run, lattice_line(cells), &given);
    run_total_region(run, lattice_line(pentad_ceil_div(cells, CELLS_IN_RUN)), &given);
    return run_subtract_mean(run, lattice_line(cells), &given);
}

void pentad_laplace_balance(const runner *run, const pentad_laplace *plan, const double *sizes)
{
    const tally found =
        subtract_means(run, plan, plan->solver.system.load, sizes, rounding_imbalance);
    pentad_laplace_refuse_faults(run, plan, &found, (fault_sources){0});
}

void pentad_laplace_centre(const runner *run, const pentad_laplace *plan)
{
    subtract_means(run, plan, plan->solver.system.u, plan->solver.system.u, INFINITY);
}
