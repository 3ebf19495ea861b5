/*
 * The stages of one visit to a level, node by node. Going down it relaxes red, black, red and
 * black, and sums the residual into the next level. Coming up it adds that level's answer and
 * relaxes the colours in reverse, so the cycle is symmetric.
 *
 * Residuals are sums of differences, which keeps float32 good enough to a contrast of 1e12.
 */
#ifndef PENTAD_MULTIGRID_STAGES_H
#define PENTAD_MULTIGRID_STAGES_H

#include "multigrid/level.h"
#include "multigrid/step.h"

enum { HALF_SWEEPS = 4, LOADS_AT_ONCE = 8 };

enum {
    STAGE_START, /* Takes the place of the next when x is 0. */
    STAGE_DOWN,
    STAGE_RESIDUAL = STAGE_DOWN + HALF_SWEEPS,
    STAGE_RESTRICT,
    STAGE_PROLONG,
    STAGE_UP,
    STAGE_END = STAGE_UP + HALF_SWEEPS
};

PENTAD_INLINE int stage_after(int stage)
{
    return stage + (stage == STAGE_START ? 2 : 1);
}

/*
 * Nodes of one colour are relaxed at once, from each other's old values. Where they can be linked,
 * each colour therefore goes from `x` to `spare` and comes back.
 */
typedef struct half_sweep {
    int colour;
    const float *own, *other; /* Where its colour is, and where the other is. */
    float *to;
} half_sweep;

PENTAD_INLINE int colour_in_stage(int stage)
{
    return stage >= STAGE_UP ? (stage - STAGE_UP + BLACK) % 2 : (stage - STAGE_DOWN + RED) % 2;
}

PENTAD_INLINE half_sweep half_sweep_of(const level *net, int stage)
{
    const int turn = stage - (stage >= STAGE_UP ? STAGE_UP : STAGE_DOWN);
    float *away = links_like_colours(net) ? net->spare : net->x;
    const half_sweep sweep = {colour_in_stage(stage), turn < 2 ? net->x : away,
                              turn == 1 || turn == 2 ? away : net->x, turn < 2 ? away : net->x};
    return sweep;
}

typedef struct balance {
    float value, residual, diagonal;
} balance;

PENTAD_INLINE void add_link(balance *sum, float weight, float beyond)
{
    sum->residual += weight * (beyond - sum->value);
    sum->diagonal += weight;
}

PENTAD_INLINE balance balance_of(const level *net, place at, const float *own, const float *other)
{
    const float value = own[at.index], ground = net->ground[at.index];
    balance sum = {value, net->b[at.index] - ground * value, ground};
    if (net->is_graph) {
        const float *red = at.index < net->reds ? own : other;
        const float *black = at.index < net->reds ? other : own;
        const int64_t first = first_entry(net, at.index);
        const int degree = degree_of(net, at.index);
        /* A batch's loads do not wait for each other. It is padded with links of weight 0. */
        for (int done = 0; done < degree; done += LOADS_AT_ONCE) {
            edge links[LOADS_AT_ONCE];
            FULLY_UNROLLED for (int k = 0; k < LOADS_AT_ONCE; k++)
            {
                links[k] =
                    graph_edge(net, first + (int64_t)(done + k < degree ? done + k : done) * SLICE);
                if (done + k >= degree) links[k].weight = 0;
            }
            FULLY_UNROLLED for (int k = 0; k < LOADS_AT_ONCE; k++) add_link(
                &sum, links[k].weight, (links[k].to < net->reds ? red : black)[links[k].to]);
        }
        return sum;
    }
    FOR_SIDES (side, &net->box) {
        const edge link = grid_edge(net, at, side);
        const bool is_alike = net->box.extent[side / 2] % 2 && is_on_side(&net->box, at, side);
        add_link(&sum, link.weight, (is_alike ? own : other)[link.to]);
    }
    return sum;
}

PENTAD_INLINE void start_node(const level *net, place at)
{
    if (net->is_graph ? at.index >= net->reds : colour_of(at) == BLACK) {
        net->x[at.index] = 0;
        return;
    }
    float diagonal = net->ground[at.index];
    WITH_EACH_EDGE(link, net, at, diagonal += link.weight);
    half_sweep_of(net, STAGE_DOWN).to[at.index] = diagonal > 0 ? net->b[at.index] / diagonal : 0;
}

/* `among` is a place among the nodes of the sweep's colour. */
PENTAD_INLINE void relax_node(const level *net, half_sweep sweep, place among)
{
    place at = among;
    if (net->is_graph) {
        at.index += sweep.colour == BLACK ? net->reds : 0;
    } else {
        const int32_t x = 2 * among.x + ((among.y ^ among.z ^ sweep.colour) & 1);
        if (x >= net->box.extent[0]) return;
        at = place_at(&net->box, x, among.y, among.z);
    }
    const balance sum = balance_of(net, at, sweep.own, sweep.other);
    sweep.to[at.index] = sum.diagonal > 0 ? sum.value + sum.residual / sum.diagonal : 0;
}

PENTAD_INLINE void restrict_node(const level *fine, const level *coarse, place at)
{
    double sum = 0;
    if (coarse->is_graph) {
        const int32_t end = coarse->first_member[at.index + 1];
        for (int32_t done = coarse->first_member[at.index]; done < end; done += LOADS_AT_ONCE) {
            int32_t members[LOADS_AT_ONCE];
            FULLY_UNROLLED for (int k = 0; k < LOADS_AT_ONCE; k++) members[k] =
                done + k < end ? coarse->members[done + k] : -1;
            FULLY_UNROLLED for (int k = 0; k < LOADS_AT_ONCE; k++) sum +=
                members[k] < 0 ? 0 : fine->spare[members[k]];
        }
    } else {
        place corner;
        FOR_CORNERS (k, &fine->box)
            if (find_corner(&fine->box, at, k, &corner)) sum += fine->spare[corner.index];
    }
    coarse->b[at.index] = (float)sum;
}

PENTAD_INLINE void prolong_node(const level *fine, const level *coarse, place at)
{
    const int32_t parent = coarse->is_graph ? fine->parent[at.index] : block_of(&coarse->box, at);
    if (parent >= 0) fine->x[at.index] += fine->boost * coarse->x[parent];
}

/* The places that a stage is run over. */
PENTAD_INLINE lattice stage_box(const level *fine, const level *coarse, int stage)
{
    if (stage == STAGE_RESTRICT) return nodes_of(coarse);
    if (stage == STAGE_START || stage == STAGE_RESIDUAL || stage == STAGE_PROLONG)
        return nodes_of(fine);
    if (fine->is_graph)
        return lattice_line(colour_in_stage(stage) == RED ? fine->reds : fine->nodes - fine->reds);
    const lattice *box = &fine->box;
    return lattice_of(box->axes, (box->extent[0] + 1) / 2, box->extent[1], box->extent[2]);
}

PENTAD_INLINE void stage_node(const level *fine, const level *coarse, int stage, place at)
{
    switch (stage) {
    case STAGE_START: start_node(fine, at); break;
    case STAGE_RESIDUAL:
        fine->spare[at.index] = balance_of(fine, at, fine->x, fine->x).residual;
        break;
    case STAGE_RESTRICT: restrict_node(fine, coarse, at); break;
    case STAGE_PROLONG: prolong_node(fine, coarse, at); break;
    default: relax_node(fine, half_sweep_of(fine, stage), at);
    }
}

typedef struct staging {
    level fine, coarse;
    int stage;
} staging;

PENTAD_INLINE void take_stage(const staging *given, place at, NO_TALLY)
{
    stage_node(&given->fine, &given->coarse, given->stage, at);
}

#endif
