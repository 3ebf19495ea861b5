/* Divides tiles on the CPU. Each site is tried on all four children at once, in one vector. */
#include "core/parallel.h"
#include "core/simd.h"
#include "qtm/voronoi/pruning.h"

enum { CHILDREN = 4, MOST_GRAIN = 64, FEWEST_TASKS = 256 };

typedef struct division {
    qtm_survey survey;
    qtm_generation parents, children;
    int64_t taken; /* Of the children's members. */
} division;

typedef struct four_directions {
    double x[CHILDREN], y[CHILDREN], z[CHILDREN];
} four_directions;

typedef struct brood {
    four_directions centers, leaders;
    double radii[CHILDREN];
} brood;

PENTAD_INLINE vec3 direction_in(const four_directions *four, int child)
{
    return vec3_of(four->x[child], four->y[child], four->z[child]);
}

PENTAD_INLINE void set_direction(four_directions *four, int child, vec3 v)
{
    four->x[child] = v.x;
    four->y[child] = v.y;
    four->z[child] = v.z;
}

PENTAD_INLINE void find_leaders(brood *b, const qtm_site *sites, const int32_t *members,
                                int32_t count)
{
    int64_t bids[CHILDREN] = {INT64_MAX, INT64_MAX, INT64_MAX, INT64_MAX};
    for (int32_t k = 0; k < count; k++) {
        const vec3 site = direction_of_site(&sites[members[k]]);
#pragma omp simd
        for (int c = 0; c < CHILDREN; c++)
            bids[c] = pentad_min(bids[c], bid_of(direction_in(&b->centers, c), site, members[k]));
    }
    for (int c = 0; c < CHILDREN; c++)
        set_direction(&b->leaders, c, direction_of_site(&sites[(int32_t)bids[c]]));
}

/* Child c lists its members from kept + c count. */
PENTAD_INLINE void prune(const brood *b, const qtm_site *sites, const int32_t *members,
                         int32_t count, int32_t *restrict kept, int64_t lengths[restrict CHILDREN])
{
    for (int32_t k = 0; k < count; k++) {
        const int32_t member = members[k];
        const vec3 site = direction_of_site(&sites[member]);
        int64_t stays[CHILDREN];
#pragma omp simd
        for (int c = 0; c < CHILDREN; c++)
            stays[c] = may_win(direction_in(&b->centers, c), b->radii[c],
                               direction_in(&b->leaders, c), site);
        UNROLLED for (int64_t c = 0; c < CHILDREN; c++)
        {
            kept[c * count + lengths[c]] = member;
            lengths[c] += stays[c];
        }
    }
}

/* Lists the children's members from `*next`, and moves that past them. Gives how many children. */
static int divide_tile(const division *d, int64_t parent, int64_t *next,
                       qtm_tile children[CHILDREN])
{
    brood b = {0};
    int count = 0;
    for (int which = 0; which < CHILDREN; which++) {
        if (!find_child(&d->survey, &d->parents, parent, which, &children[count])) continue;
        const ball around = ball_around(&d->survey, children[count], d->children.height);
        set_direction(&b.centers, count, around.center);
        b.radii[count++] = around.radius;
    }
    if (count == 0) return 0;

    const qtm_tile tile = d->parents.tiles[parent];
    const int32_t *members = d->parents.members + tile.first;
    int32_t *kept = d->children.members + *next;
    int64_t lengths[CHILDREN] = {0};
    find_leaders(&b, d->survey.sites, members, tile.count);
    prune(&b, d->survey.sites, members, tile.count, kept, lengths);
    for (int64_t c = 0; c < count; c++) {
        memmove(d->children.members + *next, kept + c * tile.count,
                (size_t)lengths[c] * sizeof *kept);
        children[c].first = *next;
        children[c].count = (int32_t)lengths[c];
        *next += lengths[c];
    }
    return count;
}

/* The range takes room for all its parents' members four times, but counts only those it keeps. */
static void divide_range(void *user, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    division *d = user;
    int64_t room = 0;
    for (int64_t k = begin; k < end; k++) room += CHILDREN * (int64_t)d->parents.tiles[k].count;
    const int64_t first = __atomic_fetch_add(&d->taken, room, __ATOMIC_RELAXED);

    qtm_tile children[CHILDREN * MOST_GRAIN];
    int64_t count = 0, next = first;
    for (int64_t k = begin; k < end; k++) count += divide_tile(d, k, &next, children + count);
    const uint64_t at = __atomic_fetch_add(&d->children.used[0], (uint64_t)count, __ATOMIC_RELAXED);
    memcpy(d->children.tiles + at, children, (size_t)count * sizeof *children);
    __atomic_fetch_add(&d->children.used[1], (uint64_t)(next - first), __ATOMIC_RELAXED);
}

pentad_status PENTAD_FOR_THIS_ISA(pentad_qtm_divide)(pentad_context *ctx, qtm_survey survey,
                                                     qtm_generation parents,
                                                     qtm_generation children)
{
    const int64_t grain = pentad_min(pentad_ceil_div(parents.count, FEWEST_TASKS), MOST_GRAIN);
    pentad_parallel_for(ctx, parents.count, grain, divide_range,
                        &(division){survey, parents, children, 0});
    return PENTAD_OK;
}
