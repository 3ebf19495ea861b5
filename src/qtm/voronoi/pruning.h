/* Which sites a tile must keep, for the CPU and the GPU alike. */
#ifndef PENTAD_QTM_VORONOI_PRUNING_H
#define PENTAD_QTM_VORONOI_PRUNING_H

#include "qtm/voronoi/tiles.h"

/* Child 0 to 3, with its parent's sites. Gives false if there is none, or no cell of it is wanted.
 */
PENTAD_INLINE bool find_child(const qtm_survey *survey, const qtm_generation *parents,
                              int64_t parent, int which, qtm_tile *child)
{
    *child = parents->tiles[parent];
    if (is_final(*child, parents->height)) return false;
    child->row = 2 * child->row + which / 2;
    child->pair = 2 * child->pair + which % 2;

    /* Rows widen downwards, and only the survey's last is cut short on the right. */
    const int height = parents->height - 1;
    const int64_t top = (int64_t)child->row << height;
    const int64_t bottom = pentad_min(top + ((int64_t)1 << height) - 1,
                                      survey->last.row - ((int64_t)child->octant << survey->level));
    for (int64_t row = pentad_max(bottom - 1, top); row <= bottom; row++) {
        const column_span span = wanted_columns(survey, *child, height, row);
        if (span.begin < span.end) return true;
    }
    return false;
}

typedef struct ball {
    vec3 center;
    double radius;
} ball;

/*
 * A step of (du, dv) in a flat geometry moves at most 2.02 du along the meridian, and at most
 * 2.47 (dv - du v / u) along the parallel, in radians for an octant's height. In HTM no edge is
 * longer than sqrt(6) of them, and every point of the tile is within two half edges of its middle.
 */
PENTAD_INLINE ball ball_around(const qtm_survey *survey, qtm_tile tile, int height)
{
    const int level = survey->level - height + 1;
    const uint64_t u = 2 * (uint64_t)tile.row + 1, v = 2 * (uint64_t)tile.pair + 1;
    const double half = 1 / (double)((int64_t)1 << level);
    ball b;
    if (survey->geometry == PENTAD_QTM_HTM) {
        b.center = htm_corners(native_id(0, place_in_cell(u, 2 * v, level), level), level).at[0];
        b.radius = 4.9 * half;
    } else {
        const double slant = tile.pair < tile.row ? (tile.pair + 1.0) / tile.row : 1,
                     sideways = 2.47 * (1 + slant);
        b.center = flat_direction((double)u * half, (double)v / (double)u, survey->geometry);
        b.radius = sqrt(2.02 * 2.02 + sideways * sideways) * half;
    }
    b.center = on_globe(b.center, (unsigned)tile.octant);
    return b;
}

/* False if the whole ball is on the leader's side of the plane between them, by more than a tie. */
PENTAD_INLINE bool may_win(const ball *b, vec3 leader, vec3 site)
{
    const double own = squared_chord(b->center, site);
    const double lead =
        own - squared_chord(b->center, leader) - 8 * QTM_TIE * (sqrt(own) + b->radius);
    return lead <= 0 || lead * lead <= 4 * b->radius * b->radius * squared_chord(leader, site);
}

#endif
