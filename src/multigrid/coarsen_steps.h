/*
 * From one level to the next. The nodes that strong links join within a block of cells become one
 * coarse node, with any strays beside them, so the two sides of a wall never share one. Coarse
 * weights are sums of fine ones.
 */
#ifndef PENTAD_MULTIGRID_COARSEN_STEPS_H
#define PENTAD_MULTIGRID_COARSEN_STEPS_H

#include "multigrid/atomics.h"
#include "multigrid/level.h"
#include "multigrid/step.h"

/* A link is strong from this share of the heaviest at either of its ends. */
#define STRONG_SHARE 0.15F

/* A node is pinned if its ground is this many times its links together. */
#define PINNED_RATIO 25.0F

/* The most links from a stray to the group that it joins. */
enum { LONGEST_CHAIN = 2 };

typedef struct coarsening {
    level fine, coarse;

    /* For each fine node. */
    float *heaviest;
    int32_t *block; /* Or IDLE or PINNED, for a node that the next level leaves out. */
    int32_t *forest;
    int32_t *host;    /* Whom a stray would follow, or -1. */
    int32_t *leader;  /* The lowest node of its group, or -1 if it is left out. */
    int32_t *rank[2]; /* By colour: whether it leads such a group, then how many before it do. */

    int32_t *filled; /* For each coarse node, how many members it has been given. */
} coarsening;

enum { IDLE = -1, PINNED = -2 };

/* ---- Groups ---- */

/*
 * Relaxation alone settles a pinned node, and a loose one that shared its coarse node could no
 * longer be moved. Once there is only one cell none is pinned, so that each level halves the nodes.
 */
PENTAD_INLINE void weigh_node(const coarsening *given, place at, NO_TALLY)
{
    const level *fine = &given->fine;
    float heaviest = 0, total = 0;
    WITH_EACH_EDGE(link, fine, at, {
        heaviest = link.weight > heaviest ? link.weight : heaviest;
        total += link.weight;
    });
    const int32_t block = block_of(
        &given->coarse.box, fine->is_graph ? place_of(&fine->box, fine->cell[at.index]) : at);
    const bool is_pinned = fine->box.cells > 1 && fine->ground[at.index] > PINNED_RATIO * total;
    given->heaviest[at.index] = heaviest;
    given->block[at.index] = heaviest == 0 ? IDLE : is_pinned ? PINNED : block;
    given->forest[at.index] = at.index;
}

/* Joins along a strong link in the block. Gives the best there so far: any strong one is best. */
PENTAD_INLINE edge weigh_link(const coarsening *given, int32_t node, edge link, edge best)
{
    if (link.weight < STRONG_SHARE * given->heaviest[node] ||
        given->block[link.to] != given->block[node])
        return best;
    if (link.weight >= STRONG_SHARE * given->heaviest[link.to]) {
        if (link.to < node) unite_sets(given->forest, node, link.to);
        link.weight = INFINITY;
    }
    return link.weight > best.weight || (link.weight == best.weight && link.to < best.to) ? link
                                                                                          : best;
}

/* The far end of a node's heaviest link in any block, if that matters to it, or -1. */
PENTAD_INLINE int32_t find_host(const coarsening *given, place at)
{
    edge best = {-1, 0};
    WITH_EACH_EDGE(link, &given->fine, at,
                   best = link.weight > best.weight && given->block[link.to] >= 0 ? link : best);
    return best.weight >= STRONG_SHARE * given->heaviest[at.index] ? best.to : -1;
}

/*
 * A node with no strong link follows its heaviest in the block, if that matters to the node. In a
 * graph, one that has none to follow is a stray.
 */
PENTAD_INLINE void join_node(const coarsening *given, place at, NO_TALLY)
{
    const bool is_kept = given->block[at.index] >= 0;
    edge best = {-1, 0};
    if (is_kept)
        WITH_EACH_EDGE(link, &given->fine, at, best = weigh_link(given, at.index, link, best));
    if (best.to >= 0 && best.weight < INFINITY) unite_sets(given->forest, at.index, best.to);
    if (given->fine.is_graph)
        given->host[at.index] = is_kept && best.to < 0 ? find_host(given, at) : -1;
}

/*
 * Strays left alone would pile up along the edges of blocks, and levels would shrink only by half.
 * A long chain of them is not joined, since a thin wire would be one node from end to end.
 */
PENTAD_INLINE void join_stray(const coarsening *given, place at, NO_TALLY)
{
    int32_t follower = at.index, host = given->host[follower];
    for (int links = 1; host >= 0 && links <= LONGEST_CHAIN; links++) {
        const int32_t next = given->host[host];
        if (next < 0 || next == follower) {
            unite_sets(given->forest, at.index, given->host[at.index]);
            return;
        }
        follower = host;
        host = next;
    }
}

PENTAD_INLINE int colour_of_block(const coarsening *given, int32_t node)
{
    return colour_of(place_of(&given->coarse.box, given->block[node]));
}

/* Counts the groups of each colour. */
PENTAD_INLINE void find_leader(const coarsening *given, place at, tally *found)
{
    const int32_t node = at.index;
    const int32_t leader = given->block[node] >= 0 ? lowest_of_set(given->forest, node) : -1;
    const int colour = leader == node ? colour_of_block(given, node) : -1;
    given->leader[node] = leader;
    given->rank[RED][node] = colour == RED;
    given->rank[BLACK][node] = colour == BLACK;
    found->sum[RED] += colour == RED;
    found->sum[BLACK] += colour == BLACK;
}

/* ---- A grid from a grid ---- */

/* Counts the blocks that have a group, less those with a pinned cell, which no grid can leave out.
 * If there are as many groups, the next level can be a grid. */
PENTAD_INLINE void count_block(const coarsening *given, place block, tally *found)
{
    bool is_live = false, has_pinned = false;
    place corner;
    FOR_CORNERS (k, &given->fine.box) {
        if (!find_corner(&given->fine.box, block, k, &corner)) continue;
        is_live |= given->block[corner.index] >= 0;
        has_pinned |= given->block[corner.index] == PINNED;
    }
    found->sum[0] += is_live - has_pinned;
}

PENTAD_INLINE void merge_block(const coarsening *given, place block, NO_TALLY)
{
    const level *fine = &given->fine, *coarse = &given->coarse;
    float ground = 0, forward[3] = {0, 0, 0};
    place corner;
    FOR_CORNERS (k, &fine->box) {
        if (!find_corner(&fine->box, block, k, &corner)) continue;
        if (!given->leader || given->leader[corner.index] >= 0)
            ground += fine->ground[corner.index];
        FOR_AXES (axis, &fine->box)
            if (k >> axis & 1 || is_on_side(&fine->box, corner, 2 * axis + 1))
                forward[axis] += fine->forward[axis][corner.index];
    }
    coarse->ground[block.index] = ground;
    FOR_AXES (axis, &fine->box)
        coarse->forward[axis][block.index] = coarse->box.extent[axis] > 1 ? forward[axis] : 0;
}

/* ---- A graph from either ---- */

/* Also counts each coarse node's members. */
PENTAD_INLINE void name_parent(const coarsening *given, place at, NO_TALLY)
{
    const int32_t leader = given->leader[at.index];
    int32_t parent = -1;
    if (leader >= 0) {
        const int colour = colour_of_block(given, leader);
        parent = given->rank[colour][leader] + (colour == BLACK ? given->coarse.reds : 0);
        if (leader == at.index) given->coarse.cell[parent] = given->block[leader];
        shared_increment(&given->coarse.first_member[parent]);
    }
    given->fine.parent[at.index] = parent;
}

PENTAD_INLINE void enrol_member(const coarsening *given, place at, NO_TALLY)
{
    const int32_t parent = given->fine.parent[at.index];
    if (parent < 0) return;
    const int32_t seat =
        given->coarse.first_member[parent] + shared_increment(&given->filled[parent]);
    given->coarse.members[seat] = at.index;
}

/* Shell's sort: nearly all lists are short, but nothing bounds them. */
PENTAD_INLINE void sort_members(int32_t *members, int32_t count)
{
    int32_t gap = 1;
    while (gap < count / 9) gap = 3 * gap + 1;
    for (; gap > 0; gap /= 3) {
        for (int32_t next = gap; next < count; next++) {
            const int32_t member = members[next];
            int32_t seat = next;
            for (; seat >= gap && members[seat - gap] > member; seat -= gap)
                members[seat] = members[seat - gap];
            members[seat] = member;
        }
    }
}

enum { LINKS_IN_BATCH = 24 };

typedef struct link_batch {
    int count;
    int32_t to[LINKS_IN_BATCH]; /* Rising. */
    double weight[LINKS_IN_BATCH];
    double ground; /* The members', and their links to pinned nodes. */
} link_batch;

/* A full batch drops its highest neighbour, who can then never come back. */
PENTAD_INLINE void add_to_batch(link_batch *batch, int32_t to, float weight)
{
    int seat = 0;
    while (seat < batch->count && batch->to[seat] < to) seat++;
    if (seat == LINKS_IN_BATCH) return;
    if (seat == batch->count || batch->to[seat] != to) {
        batch->count += batch->count < LINKS_IN_BATCH;
        for (int k = batch->count - 1; k > seat; k--) {
            batch->to[k] = batch->to[k - 1];
            batch->weight[k] = batch->weight[k - 1];
        }
        batch->to[seat] = to;
        batch->weight[seat] = 0;
    }
    batch->weight[seat] += weight;
}

/* Finds a coarse node's links to its lowest neighbours above `after`, and its ground. */
PENTAD_INLINE void collect_links(const coarsening *given, int32_t node, int32_t after,
                                 link_batch *batch)
{
    const level *fine = &given->fine, *coarse = &given->coarse;
    batch->count = 0;
    batch->ground = 0;
    for (int32_t seat = coarse->first_member[node]; seat < coarse->first_member[node + 1]; seat++) {
        const place member = place_of_node(fine, coarse->members[seat]);
        batch->ground += fine->ground[member.index];
        WITH_EACH_EDGE(link, fine, member, {
            const int32_t to = link.weight > 0 ? fine->parent[link.to] : node;
            if (to < 0) batch->ground += link.weight;
            if (to != node && to > after) add_to_batch(batch, to, link.weight);
        });
    }
}

/* Puts the members in order, sums the ground, and makes the node's slice wide enough. */
PENTAD_INLINE void size_node(const coarsening *given, place at, NO_TALLY)
{
    const level *coarse = &given->coarse;
    const int32_t first = coarse->first_member[at.index], end = coarse->first_member[at.index + 1];
    sort_members(coarse->members + first, end - first);

    int32_t degree = 0;
    link_batch batch;
    for (int32_t after = -1;; after = batch.to[LINKS_IN_BATCH - 1]) {
        collect_links(given, at.index, after, &batch);
        degree += batch.count;
        if (batch.count < LINKS_IN_BATCH) break;
    }
    coarse->ground[at.index] = (float)batch.ground;
    shared_raise(&coarse->first_row[at.index / SLICE], degree);
}

PENTAD_INLINE void link_node(const coarsening *given, place at, NO_TALLY)
{
    const level *coarse = &given->coarse;
    int64_t entry = first_entry(coarse, at.index);
    const int64_t end = entry + (int64_t)degree_of(coarse, at.index) * SLICE;
    link_batch batch;
    for (int32_t after = -1;; after = batch.to[LINKS_IN_BATCH - 1]) {
        collect_links(given, at.index, after, &batch);
        for (int k = 0; k < batch.count; k++, entry += SLICE) {
            coarse->neighbor[entry] = batch.to[k];
            coarse->weight[entry] = (float)batch.weight[k];
        }
        if (batch.count < LINKS_IN_BATCH) break;
    }
    for (; entry < end; entry += SLICE) {
        coarse->neighbor[entry] = at.index;
        coarse->weight[entry] = 0;
    }
}

#endif
