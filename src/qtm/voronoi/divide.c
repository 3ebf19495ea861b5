/* Divides tiles on the host. */
#include "core/parallel.h"
#include "qtm/voronoi/pruning.h"

enum { MOST_GRAIN = 256, FEWEST_TASKS = 256 };

typedef struct division {
    qtm_survey survey;
    qtm_generation parents, children;
    int64_t taken; /* Of the children's members. */
} division;

/* Gives how many of the members it copied to `kept`. */
static int32_t prune(const qtm_site *sites, const ball *b, const int32_t *members, int32_t count,
                     int32_t *kept)
{
    int32_t nearest = members[0];
    double least = INFINITY;
    for (int32_t k = 0; k < count; k++) {
        const double squared = squared_chord(b->center, direction_of_site(&sites[members[k]]));
        nearest = squared < least ? members[k] : nearest;
        least = real_min(least, squared);
    }
    const vec3 leader = direction_of_site(&sites[nearest]);
    int32_t length = 0;
    for (int32_t k = 0; k < count; k++) {
        kept[length] = members[k];
        length += may_win(b, leader, direction_of_site(&sites[members[k]]));
    }
    return length;
}

/* A child takes room for all its parent's members, but counts only those that it keeps. */
static void divide_range(void *user, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    division *d = user;
    qtm_tile tiles[MOST_GRAIN];
    int64_t count = 0, room = 0, kept = 0;
    for (int64_t k = begin; k < end; k++)
        if (find_child(&d->survey, &d->parents, k / 4, (int)(k % 4), &tiles[count]))
            room += tiles[count++].count;

    const int64_t first = __atomic_fetch_add(&d->taken, room, __ATOMIC_RELAXED);
    qtm_tile *children = d->children.tiles + __atomic_fetch_add(&d->children.used[0],
                                                                (uint64_t)count, __ATOMIC_RELAXED);
    for (int64_t k = 0; k < count; k++) {
        const ball b = ball_around(&d->survey, tiles[k], d->children.height);
        children[k] = tiles[k];
        children[k].first = first + kept;
        children[k].count = prune(d->survey.sites, &b, d->parents.members + tiles[k].first,
                                  tiles[k].count, d->children.members + first + kept);
        kept += children[k].count;
    }
    __atomic_fetch_add(&d->children.used[1], (uint64_t)kept, __ATOMIC_RELAXED);
}

pentad_status pentad_qtm_divide_on_host(pentad_context *ctx, qtm_survey survey,
                                        qtm_generation parents, qtm_generation children)
{
    const int64_t grain = pentad_min(pentad_ceil_div(4 * parents.count, FEWEST_TASKS), MOST_GRAIN);
    pentad_parallel_for(ctx, 4 * parents.count, grain, divide_range,
                        &(division){survey, parents, children, 0});
    return PENTAD_OK;
}
