/* Builds the levels, and decides how often a cycle visits each. */
#include "multigrid/kernels.h"
#include "multigrid/scan.h"
#include "multigrid/steps.h"

enum { MOST_VISITS = 256, LEAST_CHUNK = 1 << 16 };

/* No level's visits together may cost more than this many visits to the first. */
static const double most_work = 1.1;

/* Constant interpolation falls short by about half. Below 2, a doubled cycle stays definite. */
static const float overcorrection = 1.8F;

/* u, the load, p, and the first level's three vectors. Set-up needs less. */
static const size_t work_bytes_per_cell = 2 * sizeof(double) + 4 * sizeof(float);

void pentad_multigrid_begin(const runner *run, multigrid *solver, pentad_backend backend,
                            lattice box)
{
    solver->kernels = PENTAD_SELECT_KERNELS(pentad_multigrid_kernels, run->call->ctx, backend);
    solver->system.grid = (level){.box = box, .nodes = box.cells};
    solver->kept.least_chunk = LEAST_CHUNK + (size_t)box.cells;
    solver->work.least_chunk = LEAST_CHUNK + (size_t)box.cells * work_bytes_per_cell;
}

static void take_grid_weights(const runner *run, arena *from, const lattice *box, float **ground,
                              float **forward)
{
    *ground = ARENA_TAKE(run, from, box->cells, float);
    for (int axis = 0; axis < box->axes; axis++)
        forward[axis] = ARENA_TAKE(run, from, box->cells, float);
}

static void expect_floats(const runner *run, arena *from, int64_t nodes, int each)
{
    pentad_arena_expect(run->call, from, nodes * each * (int64_t)sizeof(float));
}

void pentad_multigrid_reserve(const runner *run, multigrid *solver, bool with_rests)
{
    equations *system = &solver->system;
    const lattice *box = &system->grid.box;
    expect_floats(run, &solver->kept, box->cells, (1 + box->axes) * (1 + with_rests));
    take_grid_weights(run, &solver->kept, box, &system->grid.ground, system->grid.forward);
    if (with_rests)
        take_grid_weights(run, &solver->kept, box, &system->ground_rest, system->forward_rest);
}

void pentad_multigrid_release(pentad_context *ctx, multigrid *solver)
{
    pentad_arena_release(ctx, &solver->kept);
    pentad_arena_release(ctx, &solver->work);
}

/* ---- One level from the one before ---- */

static void take_vectors(const runner *run, arena *from, level *net)
{
    net->b = ARENA_TAKE(run, from, net->nodes, float);
    net->x = ARENA_TAKE(run, from, net->nodes, float);
    net->spare = ARENA_TAKE(run, from, net->nodes, float);
}

/* Counts them by colour. */
static tally find_groups(const runner *run, arena *work, coarsening *job)
{
    const lattice nodes = nodes_of(&job->fine);
    job->heaviest = ARENA_TAKE(run, work, nodes.cells, float);
    if (job->fine.is_graph) job->host = ARENA_TAKE(run, work, nodes.cells, int32_t);
    int32_t **const arrays[] = {&job->block, &job->forest, &job->leader, &job->rank[RED],
                                &job->rank[BLACK]};
    for (size_t k = 0; k < PENTAD_LENGTH(arrays); k++)
        *arrays[k] = ARENA_TAKE(run, work, nodes.cells, int32_t);
    run_weigh_node(run, nodes, job);
    run_join_node(run, nodes, job);
    if (job->fine.is_graph) run_join_stray(run, nodes, job);
    return run_find_leader(run, nodes, job);
}

static void make_grid(const runner *run, arena *kept, coarsening *job)
{
    level *coarse = &job->coarse;
    coarse->nodes = coarse->box.cells;
    for (int axis = 0; axis < 3; axis++) coarse->is_periodic[axis] = job->fine.is_periodic[axis];
    expect_floats(run, kept, coarse->nodes, 4 + coarse->box.axes);
    take_grid_weights(run, kept, &coarse->box, &coarse->ground, coarse->forward);
    take_vectors(run, kept, coarse);
    run_merge_block(run, coarse->box, job);
}

static void make_graph(const runner *run, multigrid *solver, coarsening *job, const tally *groups)
{
    arena *kept = &solver->kept, *work = &solver->work;
    level *fine = &job->fine, *coarse = &job->coarse;
    coarse->is_graph = true;
    coarse->reds = (int32_t)pentad_round_up((int64_t)groups->sum[RED], SLICE);
    coarse->nodes = coarse->reds + (int32_t)pentad_round_up((int64_t)groups->sum[BLACK], SLICE);
    const int32_t slices = coarse->nodes / SLICE;

    expect_floats(run, kept, fine->nodes + 6 * (int64_t)coarse->nodes + slices, 1);
    fine->parent = ARENA_TAKE(run, kept, fine->nodes, int32_t);
    coarse->ground = ARENA_TAKE(run, kept, coarse->nodes, float);
    coarse->cell = pentad_take_counters(run, kept, coarse->nodes);
    coarse->first_member = pentad_take_counters(run, kept, coarse->nodes + 1);
    coarse->first_row = pentad_take_counters(run, kept, slices + 1);
    take_vectors(run, kept, coarse);

    for (int colour = RED; colour <= BLACK; colour++)
        pentad_scan(run, work, job->rank[colour], fine->nodes);
    run_name_parent(run, nodes_of(fine), job);
    const int64_t members = pentad_lay_end_to_end(run, work, coarse->first_member, coarse->nodes);
    coarse->members = ARENA_TAKE(run, kept, members, int32_t);
    job->filled = pentad_take_counters(run, work, coarse->nodes);
    run_enrol_member(run, nodes_of(fine), job);

    run_size_node(run, nodes_of(coarse), job);
    const int64_t entries =
        (int64_t)pentad_lay_end_to_end(run, work, coarse->first_row, slices) * SLICE;
    expect_floats(run, kept, entries, 2);
    coarse->neighbor = ARENA_TAKE(run, kept, entries, int32_t);
    coarse->weight = ARENA_TAKE(run, kept, entries, float);
    run_link_node(run, nodes_of(coarse), job);
}

/* Gives how many of the new level's nodes are live. In an even medium no block splits. */
static int64_t add_level(const runner *run, multigrid *solver, bool is_even)
{
    level *fine = &solver->levels[solver->level_count++ - 1];
    coarsening job = {.fine = *fine, .coarse.box = lattice_halved(&fine->box)};
    int64_t live = job.coarse.box.cells;
    pentad_arena_rewind(&solver->work);
    if (is_even) {
        make_grid(run, &solver->kept, &job);
    } else {
        const tally groups = find_groups(run, &solver->work, &job);
        live = (int64_t)(groups.sum[RED] + groups.sum[BLACK]);
        if (!fine->is_graph && live > 0 && live <= job.coarse.box.cells &&
            run_count_block(run, job.coarse.box, &job).sum[0] == (double)live)
            make_grid(run, &solver->kept, &job);
        else
            make_graph(run, solver, &job, &groups);
    }
    fine[0] = job.fine;
    fine[1] = job.coarse;
    return live;
}

/* ---- The whole ---- */

static void spread_bottom(const runner *run, multigrid *solver)
{
    const level *last = &solver->levels[solver->level_count - 1];
    const int32_t order = (int32_t)pentad_round_up(last->nodes, SLICE), pitch = order + SLICE;
    solver->inverse =
        (dense_matrix){ARENA_TAKE(run, &solver->kept, order * pitch, double), order, pitch};
    pentad_run_zero(run, solver->inverse.entries, (size_t)order * (size_t)pitch * sizeof(double));
    run_spread_node(run, nodes_of(last), &(spreading){*last, solver->inverse});
}

static void take_system_vectors(const runner *run, multigrid *solver)
{
    equations *system = &solver->system;
    pentad_arena_rewind(&solver->work);
    system->u = ARENA_TAKE(run, &solver->work, system->grid.nodes, double);
    system->load = ARENA_TAKE(run, &solver->work, system->grid.nodes, double);
    system->direction = ARENA_TAKE(run, &solver->work, system->grid.nodes, float);
    take_vectors(run, &solver->work, &solver->levels[0]);
    system->grid = solver->levels[0];
}

void pentad_multigrid_build(const runner *run, multigrid *solver, int64_t live_cells,
                            double weakest)
{
    if (!is_running(run)) return;
    solver->levels[0] = solver->system.grid;
    solver->level_count = 1;
    solver->levels[0].visits = 1;
    bool is_last = solver->kernels->ends_hierarchy(solver->levels[0].nodes, 1);
    for (level *fine = solver->levels; !is_last; fine++) {
        const int64_t live = add_level(run, solver, weakest >= STRONG_SHARE);
        if (!is_running(run)) return;
        is_last = solver->kernels->ends_hierarchy(fine[1].nodes, fine->visits);
        const bool is_doubled = !is_last && fine->visits < MOST_VISITS &&
                                2.0 * fine->visits * (double)live <= most_work * (double)live_cells;
        fine[1].visits = is_doubled ? 2 * fine->visits : fine->visits;
        fine->boost = is_doubled || is_last ? overcorrection : 1;
    }
    take_system_vectors(run, solver);
    spread_bottom(run, solver);
    if (is_running(run)) solver->kernels->invert(run, solver);
}
