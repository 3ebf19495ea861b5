/* The cycle as plain steps, and the dense inverse on the host. */
#include "multigrid/kernels.h"
#include "multigrid/steps.h"

enum { MOST_DENSE_NODES = 256 };

bool pentad_ends_hierarchy_on_host(int32_t nodes, int visits)
{
    (void)visits;
    return nodes <= MOST_DENSE_NODES;
}

void pentad_invert_on_host(const runner *run, multigrid *solver)
{
    const dense_matrix *matrix = &solver->inverse;
    const int32_t nodes = solver->levels[solver->level_count - 1].nodes, order = matrix->order;
    for (int32_t k = 0; k < nodes && is_running(run); k++) {
        double *restrict pivot_row = row_of(matrix, k), pivot = 0;
        for (int32_t j = k + 1; j <= order; j++) pivot += pivot_row[j];
        const double reciprocal = pivot > 0 ? 1 / pivot : 0;

        for (int32_t i = 0; i < nodes; i++) {
            if (i == k || row_of(matrix, i)[k] == 0) continue;
            double *restrict row = row_of(matrix, i);
            const double share = row[k] * reciprocal;
            for (int32_t j = 0; j <= order; j++) row[j] += share * pivot_row[j];
            row[k] = share;
        }
        for (int32_t j = 0; j <= order; j++) pivot_row[j] *= reciprocal;
        pivot_row[k] = reciprocal;
    }
}

void pentad_take_stages(const runner *run, const level *fine, int first, int end)
{
    staging given = {fine[0], fine[1], first};
    for (; given.stage < end; given.stage = stage_after(given.stage))
        run_take_stage(run, stage_box(&fine[0], &fine[1], given.stage), &given);
}

static void solve_bottom(const runner *run, const level *last, const dense_matrix *inverse)
{
    (void)run;
    for (int32_t i = 0; i < last->nodes; i++) {
        double sum = 0;
        for (int32_t j = 0; j < last->nodes; j++) sum += row_of(inverse, i)[j] * last->b[j];
        last->x[i] = (float)sum;
    }
}

const pentad_multigrid_kernels pentad_multigrid_kernels_reference = {
    pentad_ends_hierarchy_on_host, pentad_invert_on_host,     solve_bottom, pentad_take_stages,
    &pentad_step_find_residual,    &pentad_step_find_products};
