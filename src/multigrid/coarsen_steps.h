/*
 * From one level to the next. Within each block of cells, the nodes that strong links join become
 * one coarse node, so the two sides of a wall never share one. Coarse weights are sums of fine
 * ones.
 */
#ifndef PENTAD_MULTIGRID_COARSEN_STEPS_H
#define PENTAD_MULTIGRID_COARSEN_STEPS_H

#include "multigrid/atomics.h"
#include "multigrid/level.h"
#include "multigrid/step.h"

/* A link is strong from this share of the heaviest at either of its ends. */
#define STRONG_SHARE 0.15F

/* A node is pinned if its ground is this many times its heaviest link. */
#define PINNED_RATIO 100.0F

typedef struct coarsening {
    level fine, coarse;

    /* For each fine node. */
    float *heaviest;
    int32_t *block; /* Complemented if the node is pinned. */
    int32_t *forest;
    int32_t *leader;  /* The lowest node of its group, or -1 if it has no link. */
    int32_t *rank[2]; /* By colour: whether it leads such a group, then how many before it do. */

    int32_t *filled; /* For each coarse node, how many members it has been given. */
} coarsening;

/* ---- Groups ---- */

PENTAD_INLINE float heaviest_link(const level *net, place at)
{
    float heaviest = 0;
    WITH_EACH_EDGE(link, net, at, heaviest = link.weight > heaviest ? link.weight : heaviest);
    return heaviest;
}

/*
 * A loose node that shared a coarse one with a pinned node could no longer be moved, so the two
 * kinds are kept apart. Once there is only one cell they are not, or coarsening might never end.
 */
PENTAD_INLINE void weigh_node(const coarsening *given, place at, NO_TALLY)
{
    const level *fine = &given->fine;
    const float heaviest = heaviest_link(fine, at);
    const int32_t block = block_of(
        &given->coarse.box, fine->is_graph ? place_of(&fine->box, fine->cell[at.index]) : at);
    const bool is_pinned = fine->box.cells > 1 && fine->ground[at.index] > PINNED_RATIO * heaviest;
    given->heaviest[at.index] = heaviest;
    given->block[at.index] = is_pinned ? ~block : block;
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

/* A node with no strong link follows its heaviest in the block, if that matters to the node. */
PENTAD_INLINE void join_node(const coarsening *given, place at, NO_TALLY)
{
    if (given->heaviest[at.index] == 0) return;
    edge best = {-1, 0};
    WITH_EACH_EDGE(link, &given->fine, at, best = weigh_link(given, at.index, link, best));
    if (best.to >= 0 && best.weight < INFINITY) unite_sets(given->forest, at.index, best.to);
}

PENTAD_INLINE int32_t block_of_node(const coarsening *given, int32_t node)
{
    return given->block[node] < 0 ? ~given->block[node] : given->block[node];
}

PENTAD_INLINE int colour_of_block(const coarsening *given, int32_t node)
{
    return colour_of(place_of(&given->coarse.box, block_of_node(given, node)));
}

/* Counts the groups of each colour. */
PENTAD_INLINE void find_leader(const coarsening *given, place at, tally *found)
{
    const int32_t node = at.index;
    const int32_t leader = given->heaviest[node] > 0 ? lowest_of_set(given->forest, node) : -1;
    const int colour = leader == node ? colour_of_block(given, node) : -1;
    given->leader[node] = leader;
    given->rank[RED][node] = colour == RED;
    given->rank[BLACK][node] = colour == BLACK;
    found->sum[RED] += colour == RED;
    found->sum[BLACK] += colour == BLACK;
}

/* ---- A grid from a grid ---- */

/* Counts the blocks that have a group. If there are as many groups, no block splits. */
PENTAD_INLINE void count_block(const coarsening *given, place block, tally *found)
{
    bool is_live = false;
    place corner;
    FOR_CORNERS (k, &given->fine.box)
        is_live |=
            find_corner(&given->fine.box, block, k, &corner) && given->leader[corner.index] >= 0;
    found->sum[0] += is_live;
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
        if (leader == at.index) given->coarse.cell[parent] = block_of_node(given, leader);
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

/* Finds a coarse node's links to its lowest neighbours above `after`. */
PENTAD_INLINE void collect_links(const coarsening *given, int32_t node, int32_t after,
                                 link_batch *batch)
{
    const level *fine = &given->fine, *coarse = &given->coarse;
    batch->count = 0;
    for (int32_t seat = coarse->first_member[node]; seat < coarse->first_member[node + 1]; seat++) {
        const place member = place_of_node(fine, coarse->members[seat]);
        WITH_EACH_EDGE(link, fine, member, {
            const int32_t to = link.weight > 0 ? fine->parent[link.to] : node;
            if (to != node && to > after) add_to_batch(batch, to, link.weight);
        });
    }
}

/* Puts the members in order, sums their grounds, and makes the node's slice wide enough. */
PENTAD_INLINE void size_node(const coarsening *given, place at, NO_TALLY)
{
    const level *coarse = &given->coarse;
    const int32_t first = coarse->first_member[at.index], end = coarse->first_member[at.index + 1];
    sort_members(coarse->members + first, end - first);
    double ground = 0;
    for (int32_t seat = first; seat < end; seat++)
        ground += given->fine.ground[coarse->members[seat]];
    coarse->ground[at.index] = (float)ground;

    int32_t degree = 0;
    link_batch batch;
    for (int32_t after = -1;; after = batch.to[LINKS_IN_BATCH - 1]) {
        collect_links(given, at.index, after, &batch);
        degree += batch.count;
        if (batch.count < LINKS_IN_BATCH) break;
    }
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
