/* The cycle on the CPU. */
#include "multigrid/cpu.h"

/* The inverse is symmetric, so its rows serve as columns, and no sum runs across a vector. */
static void solve_bottom(const level *last, const dense_matrix *inverse)
{
    enum { VECTORS = SLICE / F64_LANES };

    for (int32_t first = 0; first < last->nodes; first += SLICE) {
        vf64 sums[VECTORS] = {{0}};
        for (int32_t j = 0; j < last->nodes; j++) {
            const double *entries = row_of(inverse, j) + first;
            UNROLLED for (int k = 0; k < VECTORS; k++) sums[k] =
                vf64_madd(vf64_load(entries + k * F64_LANES), vf64_splat(last->b[j]), sums[k]);
        }
        for (int k = 0; k < SLICE && first + k < last->nodes; k++)
            last->x[first + k] = (float)sums[k / F64_LANES][k % F64_LANES];
    }
}

static void cycle(const runner *run, const multigrid *solver)
{
    for (int k = 0; k < solver->move_count; k++) {
        const move next = solver->moves[k];
        const level *net = &solver->levels[next.level];
        if (next.level == solver->level_count - 1)
            solve_bottom(net, &solver->inverse);
        else if (net->is_graph)
            pentad_visit_graph(run, net, next.first_stage, next.end_stage);
        else if (links_like_colours(net))
            pentad_take_stages(run, net, next.first_stage, next.end_stage);
        else
            pentad_visit_grid(run, net, next.first_stage, next.end_stage);
    }
}

const pentad_multigrid_kernels PENTAD_FOR_THIS_ISA(pentad_multigrid_kernels) = {
    pentad_ends_hierarchy_on_host, pentad_invert_on_host, cycle, &pentad_residual_by_rows,
    &pentad_products_by_rows};
