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
 * The farthest that a step of at most 1 in both u and v can go in the tile, in radians for an
 * octant's height. It goes du along the meridian and dv - du v / u along the parallel, each times a
 * factor that depends on u; the WGS84 ellipsoid changes those by under 1 %.
 */
PENTAD_INLINE double flat_stretch(qtm_tile tile, double size, pentad_qtm_geometry geometry)
{
    const double top = tile.row * size, bottom = top + size;
    const bool is_linear = geometry == PENTAD_QTM_GEOMETRY_LINEAR;
    const double meridian =
        is_linear ? QTM_RIGHT_ANGLE * QTM_RIGHT_ANGLE : 4 / (2 - bottom * bottom);
    const double parallel = is_linear ? meridian : 2 - top * top; /* Both are squares. */
    const double sideways =
        QTM_RIGHT_ANGLE * (tile.pair < tile.row ? 1 + (tile.pair + 1.0) / tile.row : 2);
    return 1.02 * sqrt(meridian + parallel * sideways * sideways);
}

/* In HTM no edge is longer than sqrt(6) in those units, and all of a tile is within two half edges.
 */
PENTAD_INLINE ball ball_around(const qtm_survey *survey, qtm_tile tile, int height)
{
    const int level = survey->level - height + 1;
    const uint64_t u = 2 * (uint64_t)tile.row + 1, v = 2 * (uint64_t)tile.pair + 1;
    const double half = 1 / (double)((int64_t)1 << level);
    ball b;
    if (survey->geometry == PENTAD_QTM_GEOMETRY_HTM) {
        b.center = htm_corners(native_id(0, place_in_cell(u, 2 * v, level), level), level).at[0];
        b.radius = 4.9 * half;
    } else {
        b.center = flat_direction((double)u * half, (double)v / (double)u, survey->geometry);
        b.radius = flat_stretch(tile, 2 * half, survey->geometry) * half;
    }
    b.center = on_globe(b.center, (unsigned)tile.octant);
    return b;
}

/* The lowest bid is that of the leader, a site about as near to the centre as any. It ends in
 * `member`. */
PENTAD_INLINE int64_t bid_of(vec3 center, vec3 site, int32_t member)
{
    return (int64_t)(real_bits(squared_chord(center, site)) >> 32 << 32) | member;
}

/*
 * False if the whole ball is on the leader's side of the plane between them, by more than a tie.
 * No chord is above 2, so a tie is under 4 QTM_TIE in the squares, and less where they are small.
 */
PENTAD_INLINE bool may_win(vec3 center, double radius, vec3 leader, vec3 site)
{
    const double own = squared_chord(center, site);
    const double tie = 8 * QTM_TIE * real_min(2, own * (1 / radius) + 2 * radius);
    const double lead = own - squared_chord(center, leader) - tie;
    return lead * fabs(lead) <= 4 * radius * radius * squared_chord(leader, site);
}

#endif
