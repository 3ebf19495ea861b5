/* A visit to a graph, a stage at a time. A vector takes neighbouring nodes of one slice. */
#include "multigrid/cpu.h"
#include "multigrid/stages.h"

typedef struct graph_stage {
    const level *net;
    int stage;
} graph_stage;

/* `red` and `black` are where those colours are, or NULL if all values are 0. */
PENTAD_INLINE balances balances_of(const level *net, int32_t node, vf32 value, const float *red,
                                   const float *black)
{
    balances sum = grounded_balances(net, node, value);
    const int64_t first = first_entry(net, node),
                  end = first + (int64_t)degree_of(net, node) * SLICE;
    for (int64_t entry = first; entry < end; entry += SLICE) {
        vf32 beyond = {0};
        if (red) {
            const vi32 to = vi32_load(net->neighbor + entry), is_red = to < net->reds;
            if (red == black) {
                beyond = gather_or_zero(red, to);
            } else {
                /* Most neighbours are of the other colour, so one of these is often spared. */
                if (vi32_any(is_red)) beyond = gather_or_zero(red, to | ~is_red);
                if (vi32_any(~is_red)) beyond += gather_or_zero(black, to | is_red);
            }
        }
        add_links(&sum, vf32_load(net->weight + entry), beyond);
    }
    return sum;
}

static void stage_nodes(void *user, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const graph_stage *job = user;
    const level copy = *job->net, *net = &copy;
    const vf32 zero = {0};
    switch (job->stage) {
    case STAGE_START:
        for (int32_t node = (int32_t)begin; node < end; node += F32_LANES) {
            if (node < net->reds)
                vf32_store(net->spare + node, relaxed(balances_of(net, node, zero, NULL, NULL)));
            else
                vf32_store(net->x + node, zero);
        }
        return;
    case STAGE_RESIDUAL:
        for (int32_t node = (int32_t)begin; node < end; node += F32_LANES)
            vf32_store(net->spare + node,
                       balances_of(net, node, vf32_load(net->x + node), net->x, net->x).residual);
        return;
    case STAGE_PROLONG:
        for (int32_t node = (int32_t)begin; node < end; node += F32_LANES)
            vf32_store(net->x + node,
                       vf32_load(net->x + node) +
                           net->boost *
                               gather_or_zero(job->net[1].x, vi32_load(net->parent + node)));
        return;
    default: break;
    }
    const half_sweep sweep = half_sweep_of(net, job->stage);
    const bool is_red = sweep.colour == RED;
    const int32_t offset = is_red ? 0 : net->reds;
    for (int32_t node = offset + (int32_t)begin; node < offset + end; node += F32_LANES)
        vf32_store(sweep.to + node, relaxed(balances_of(net, node, vf32_load(sweep.own + node),
                                                        is_red ? sweep.own : sweep.other,
                                                        is_red ? sweep.other : sweep.own)));
}

/* The lists' lengths cannot be predicted, so one loop runs through them all. */
static void restrict_nodes(void *user, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const level *fine = user, *coarse = fine + 1;
    memset(coarse->b + begin, 0, (size_t)(end - begin) * sizeof *coarse->b);
    for (int32_t seat = coarse->first_member[begin]; seat < coarse->first_member[end]; seat++) {
        const int32_t member = coarse->members[seat];
        coarse->b[fine->parent[member]] += fine->spare[member];
    }
}

void pentad_restrict_to_graph(const runner *run, const level *fine)
{
    pentad_parallel_for(run->call->ctx, fine[1].nodes, NODES_IN_RANGE / 4, restrict_nodes,
                        (void *)fine);
}

void pentad_visit_graph(const runner *run, const level *fine, int first, int end)
{
    for (graph_stage job = {fine, first}; job.stage < end; job.stage = stage_after(job.stage)) {
        if (job.stage == STAGE_RESTRICT)
            pentad_restrict_to_graph(run, fine);
        else
            pentad_parallel_for(run->call->ctx, stage_box(fine, fine + 1, job.stage).cells,
                                NODES_IN_RANGE / 2, stage_nodes, &job);
    }
}
