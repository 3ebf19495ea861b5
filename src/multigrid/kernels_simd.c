/* The cycle on the CPU. */
#include "multigrid/cpu.h"

/* The inverse is symmetric, so its rows serve as columns, and no sum runs across a vector. */
static void solve_bottom(const runner *run, const level *last, const dense_matrix *inverse)
{
    enum { VECTORS = SLICE / F64_LANES };

    (void)run;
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

static void visit(const runner *run, const level *fine, int first, int end)
{
    enum { SHORTEST_VECTOR_ROW = 4 };

    if (fine->is_graph)
        pentad_visit_graph(run, fine, first, end);
    else if (links_like_colours(fine) || fine->box.extent[0] < SHORTEST_VECTOR_ROW)
        pentad_take_stages(run, fine, first, end);
    else
        pentad_visit_grid(run, fine, first, end);
}

const pentad_multigrid_kernels PENTAD_FOR_THIS_ISA(pentad_multigrid_kernels) = {
    pentad_ends_hierarchy_on_host, pentad_invert_on_host,   solve_bottom, visit,
    &pentad_residual_by_rows,      &pentad_products_by_rows};
