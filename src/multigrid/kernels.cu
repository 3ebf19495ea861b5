// The cycle on the GPU. Large levels are bound by memory. Small ones, which a cycle visits up to
// hundreds of times, are bound by latency, so each unbroken run of moves on them is one kernel.
#include <cooperative_groups.h>
#include <cstdlib>

#include "multigrid/invert.cuh"
#include "multigrid/kernels.h"
#include "multigrid/steps.h"
#include "multigrid/tiles.cuh"

static int knob(const char *name, int value)
{
    return getenv(name) ? atoi(getenv(name)) : value;
}

constexpr int WALK_THREADS = 512, BOTTOM_THREADS = 256;

static __global__ void __launch_bounds__(BOTTOM_THREADS)
    solve_bottom(const __grid_constant__ level last, dense_matrix inverse)
{
    pentad_await_previous_kernel();
    pentad_admit_next_kernel();
    const int row = static_cast<int>((blockIdx.x * BOTTOM_THREADS + threadIdx.x) / WARP_SIZE);
    if (row < last.nodes) solve_row(&last, inverse, row);
}

// Work:  the whole grid takes each stage of each move, with a barrier after it.
// Limit: those barriers, and the chain of loads from a node to its links to its neighbours.
static __global__ void __launch_bounds__(WALK_THREADS)
    walk(const level *levels, int level_count, dense_matrix inverse, const move *moves,
         int move_count)
{
    const cooperative_groups::grid_group grid = cooperative_groups::this_grid();
    __shared__ level nets[MOST_LEVELS];
    if (threadIdx.x < level_count) nets[threadIdx.x] = levels[threadIdx.x];
    __syncthreads();

    // Warps are dealt to the blocks in turn, so that a small level is spread over them all.
    const int warp = static_cast<int>(threadIdx.x / WARP_SIZE * gridDim.x + blockIdx.x);
    const int warps = static_cast<int>(gridDim.x) * (WALK_THREADS / WARP_SIZE);
    for (int k = 0; k < move_count; k++) {
        const move next = moves[k];
        const level *net = &nets[next.level];
        if (next.level == level_count - 1) {
            for (int row = warp; row < net->nodes; row += warps) solve_row(net, inverse, row);
            grid.sync();
            continue;
        }
        for (int stage = next.first_stage; stage < next.end_stage; stage = stage_after(stage)) {
            const lattice box = stage_box(net, net + 1, stage);
            for (int index = warp * WARP_SIZE + static_cast<int>(threadIdx.x) % WARP_SIZE;
                 index < box.cells; index += warps * WARP_SIZE)
                stage_node(net, net + 1, stage, place_of(&box, index));
            grid.sync();
        }
    }
}

static bool ends_hierarchy(int32_t nodes, int visits)
{
    return pentad_ends_hierarchy_on_host(nodes, visits) ||
           (visits >= 16 && nodes <= knob("DENSE", 1536));
}

template <typename T>
static const T *upload(const runner *run, arena *kept, const T *items, int count)
{
    T *copy = ARENA_TAKE(run, kept, count, T);
    pentad_run_copy(run, items, PENTAD_HOST, copy, PENTAD_DEVICE, count * sizeof *items);
    return copy;
}

static void prepare(const runner *run, multigrid *solver)
{
    dense_matrix spare = solver->inverse;
    spare.entries = ARENA_TAKE(run, &solver->kept, spare.order * spare.pitch, double);
    double *block_inverse = ARENA_TAKE(run, &solver->kept, SLICE * SLICE, double);
    solver->levels_on_device = upload(run, &solver->kept, solver->levels, solver->level_count);
    solver->moves_on_device = upload(run, &solver->kept, solver->moves, solver->move_count);
    if (is_running(run))
        run->call->status = invert(run->call->ctx, &solver->inverse, &spare, block_inverse);
}

static bool suits_tiles(const multigrid *solver, int depth)
{
    constexpr int LEAST_SIDE = 8;
    const level *net = &solver->levels[depth];
    return depth < solver->level_count - 1 && net->box.axes == 2 && !links_like_colours(net) &&
           pentad_min(net->box.extent[0], net->box.extent[1]) >= LEAST_SIDE &&
           (depth == 0 || !net[1].is_graph);
}

static bool suits_walk(const multigrid *solver, int depth)
{
    return solver->levels[depth].nodes <= knob("WALK", 400000) && !suits_tiles(solver, depth);
}

static void move_by_tiles(const runner *run, const level *net, int first_stage)
{
    const auto launch = first_stage == STAGE_START  ? launch_tiles<STAGE_START>
                        : first_stage == STAGE_DOWN ? launch_tiles<STAGE_DOWN>
                                                    : launch_tiles<STAGE_PROLONG>;
    run->call->status = launch(run->call->ctx, net);
    if (first_stage == STAGE_PROLONG || !net[1].is_graph) return;
    level pair[2] = {net[0], net[1]};
    pair[0].spare = net->x;
    pentad_take_stages(run, pair, STAGE_RESTRICT, STAGE_PROLONG);
}

static pentad_status launch_walk(const pentad_context *ctx, const multigrid *solver, int first,
                                 int end)
{
    const level *net = &solver->levels[solver->moves[first].level];
    if (end - first == 1 && solver->moves[first].level == solver->level_count - 1) {
        pentad_launch_shape shape =
            pentad_shape_covering(net->nodes, BOTTOM_THREADS / WARP_SIZE, BOTTOM_THREADS);
        shape.early = true;
        return pentad_launch(ctx, solve_bottom, shape, *net, solver->inverse);
    }
    pentad_launch_shape shape = {knob("BLOCKS", ctx->gpu_info.multiprocessors), WALK_THREADS};
    shape.cooperative = true;
    return pentad_launch(ctx, walk, shape, solver->levels_on_device, solver->level_count,
                         solver->inverse, solver->moves_on_device + first, end - first);
}

static void cycle(const runner *run, const multigrid *solver)
{
    for (int first = 0, end; first < solver->move_count && is_running(run); first = end) {
        const move next = solver->moves[first];
        const level *net = &solver->levels[next.level];
        end = first + 1;
        if (suits_tiles(solver, next.level)) {
            move_by_tiles(run, net, next.first_stage);
        } else if (suits_walk(solver, next.level) || next.level == solver->level_count - 1) {
            while (end < solver->move_count && suits_walk(solver, solver->moves[end].level)) end++;
            run->call->status = launch_walk(run->call->ctx, solver, first, end);
        } else {
            pentad_take_stages(run, net, next.first_stage, next.end_stage);
        }
    }
}

const pentad_multigrid_kernels pentad_multigrid_kernels_cuda = {
    ends_hierarchy, prepare, cycle, &pentad_step_find_residual, &pentad_step_find_products};
