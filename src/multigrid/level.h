/*
 * One level of the hierarchy: a resistor network, whose node i has the equation
 *
 *     ground_i x_i + sum over its links of weight (x_i - x_j) = b_i.
 *
 * A grid has one node for each cell, live or not. A graph has any number in a cell.
 */
#ifndef PENTAD_MULTIGRID_LEVEL_H
#define PENTAD_MULTIGRID_LEVEL_H

#include "multigrid/lattice.h"

/* A graph's links are stored by slices of nodes: each node's first, then each one's second... */
enum { SLICE = 32 };

typedef struct level {
    lattice box;
    int32_t nodes;
    int visits; /* In one cycle: as many as to the level before, or twice that. */
    bool is_graph;
    float *ground;

    /* A grid's links, to the next cell along each axis. */
    float *forward[3];
    bool is_periodic[3];

    /* A graph's red nodes come first. Idle ones pad each colour to whole slices. */
    int32_t reds;
    int32_t *cell;
    int32_t *first_row; /* Of each slice, and the end. A row is one link of each of its nodes. */
    int32_t *neighbor;
    float *weight;                   /* Short rows are padded with 0, to the node itself. */
    int32_t *first_member, *members; /* The finer level's nodes in each, and the end. */

    /* Each node's on the next level, or -1. NULL if that is a grid, where it is the block. */
    int32_t *parent;
    float boost; /* Of the correction from there. */

    float *b, *x, *spare;
} level;

typedef struct edge {
    int32_t to;
    float weight;
} edge;

/* The lattice over which a step visits every node. */
PENTAD_INLINE lattice nodes_of(const level *net)
{
    return net->is_graph ? lattice_line(net->nodes) : net->box;
}

PENTAD_INLINE place place_of_node(const level *net, int32_t node)
{
    const lattice nodes = nodes_of(net);
    return place_of(&nodes, node);
}

PENTAD_INLINE edge grid_edge(const level *net, place at, int side)
{
    const int32_t to = cell_beyond(&net->box, at, side);
    const edge link = {to, net->forward[side / 2][side % 2 ? at.index : to]};
    return link;
}

/* Where a node's first link is. Its others follow, SLICE apart. */
PENTAD_INLINE int64_t first_entry(const level *net, int32_t node)
{
    return (int64_t)net->first_row[node / SLICE] * SLICE + node % SLICE;
}

/* Of a graph's node, padding included. */
PENTAD_INLINE int degree_of(const level *net, int32_t node)
{
    return net->first_row[node / SLICE + 1] - net->first_row[node / SLICE];
}

PENTAD_INLINE edge graph_edge(const level *net, int64_t entry)
{
    const edge link = {net->neighbor[entry], net->weight[entry]};
    return link;
}

// NOLINTBEGIN(bugprone-macro-parentheses): the first argument is declared.
/* Runs the statement for each `link` of a node. It is there twice, so a grid's loop unrolls. */
#define WITH_EACH_EDGE(link, net, at, statement)                                                   \
    do {                                                                                           \
        if ((net)->is_graph) {                                                                     \
            const int64_t first_ = first_entry(net, (at).index);                                   \
            for (int k_ = 0, degree_ = degree_of(net, (at).index); k_ < degree_; k_++) {           \
                const edge link = graph_edge(net, first_ + (int64_t)k_ * SLICE);                   \
                statement;                                                                         \
            }                                                                                      \
        } else {                                                                                   \
            FOR_SIDES (side_, &(net)->box) {                                                       \
                const edge link = grid_edge(net, at, side_);                                       \
                statement;                                                                         \
            }                                                                                      \
        }                                                                                          \
    } while (0)

// NOLINTEND(bugprone-macro-parentheses)

/* Whether nodes of one colour are ever linked, as they are across a seam of odd length. */
PENTAD_INLINE bool links_like_colours(const level *net)
{
    bool found = net->is_graph;
    FOR_AXES (axis, &net->box)
        found |= net->is_periodic[axis] && net->box.extent[axis] % 2 && net->box.extent[axis] > 1;
    return found;
}

#endif
