// The cycle on the GPU. Large levels are bound by memory. Small ones, which a cycle visits up to
// hundreds of times, are bound by launches, which cost less than a barrier across the card.
#include "multigrid/invert.cuh"
#include "multigrid/kernels.h"
#include "multigrid/steps.h"
#include "multigrid/tiles.cuh"

// A larger inverse takes milliseconds to form, which only many visits repay.
static bool ends_hierarchy(int32_t nodes, int visits)
{
    constexpr int MANY_VISITS = 16, MOST_DENSE_NODES = 2048;
    return pentad_ends_hierarchy_on_host(nodes, visits) ||
           (visits >= MANY_VISITS && nodes <= MOST_DENSE_NODES);
}

static void invert(const runner *run, multigrid *solver)
{
    dense_matrix spare = solver->inverse;
    spare.entries = ARENA_TAKE(run, &solver->kept, spare.order * spare.pitch, double);
    double *block_inverse = ARENA_TAKE(run, &solver->kept, SLICE * SLICE, double);
    if (is_running(run))
        run->call->status =
            launch_inversion(run->call->ctx, &solver->inverse, &spare, block_inverse);
}

static void solve_bottom(const runner *run, const level *last, const dense_matrix *inverse)
{
    if (!is_running(run) || last->nodes == 0) return;
    pentad_launch_shape shape =
        pentad_shape_covering(last->nodes, APPLY_THREADS / WARP_SIZE, APPLY_THREADS);
    shape.early = true;
    run->call->status = pentad_launch(run->call->ctx, apply_inverse, shape, *inverse, last->nodes,
                                      last->b, last->x);
}

static bool suits_tiles(const level *net)
{
    constexpr int LEAST_SIDE = 8;
    return net->box.axes == 2 && !links_like_colours(net) &&
           pentad_min(net->box.extent[0], net->box.extent[1]) >= LEAST_SIDE &&
           (net->visits == 1 || !net[1].is_graph);
}

static void visit(const runner *run, const level *fine, int first, int end)
{
    if (!is_running(run)) return;
    if (!suits_tiles(fine)) {
        pentad_take_stages(run, fine, first, end);
        return;
    }
    const auto launch = first == STAGE_START  ? launch_tiles<STAGE_START>
                        : first == STAGE_DOWN ? launch_tiles<STAGE_DOWN>
                                              : launch_tiles<STAGE_PROLONG>;
    run->call->status = launch(run->call->ctx, fine);
    if (first == STAGE_PROLONG || !fine[1].is_graph) return;
    level pair[2] = {fine[0], fine[1]};
    pair[0].spare = fine->x;
    pentad_take_stages(run, pair, STAGE_RESTRICT, STAGE_PROLONG);
}

const pentad_multigrid_kernels pentad_multigrid_kernels_cuda = {ends_hierarchy,
                                                                invert,
                                                                solve_bottom,
                                                                visit,
                                                                &pentad_step_find_residual,
                                                                &pentad_step_find_products};
