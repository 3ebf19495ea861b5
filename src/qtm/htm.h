/*
 * The HTM geometry, which has no closed form: each level splits three great circles. Cells keep the
 * grid's own rows, columns and digits. Directions are in the octant's frame.
 */
#ifndef PENTAD_QTM_HTM_H
#define PENTAD_QTM_HTM_H

#include "qtm/cells.h"

/* Anticlockwise from the apex. Corner k belongs to child k + 1. */
typedef struct corners {
    vec3 at[3];
} corners;

PENTAD_INLINE corners octant_corners(void)
{
    const real zero = real_of(0), one = real_of(1);
    const corners c = {{{zero, zero, one}, {one, zero, zero}, {zero, one, zero}}};
    return c;
}

/* The central child, whose corner k is on the edge that faces its parent's corner k. */
PENTAD_INLINE corners htm_midpoints(const corners *c)
{
    const corners middle = {{vec3_unit(vec3_add(c->at[1], c->at[2])),
                             vec3_unit(vec3_add(c->at[2], c->at[0])),
                             vec3_unit(vec3_add(c->at[0], c->at[1]))}};
    return middle;
}

PENTAD_INLINE vec3 by_digit(word digit, vec3 if_0, vec3 if_1, vec3 if_2, vec3 if_3)
{
    return vec3_select(digit == 0, if_0,
                       vec3_select(digit == 1, if_1, vec3_select(digit == 2, if_2, if_3)));
}

PENTAD_INLINE corners corners_of_child(const corners *c, const corners *middle, word digit)
{
    const vec3 *m = middle->at;
    const corners child = {{by_digit(digit, m[0], c->at[0], m[2], m[1]),
                            by_digit(digit, m[1], m[2], c->at[1], m[0]),
                            by_digit(digit, m[2], m[1], m[0], c->at[2])}};
    return child;
}

/* Of a native id. */
PENTAD_INLINE corners htm_corners(word cell, int level)
{
    corners c = octant_corners();
    for (int step = 1; step <= level; step++) {
        const corners middle = htm_midpoints(&c);
        c = corners_of_child(&c, &middle, cell >> (QTM_OCTANT_SHIFT - 2 * step) & 3);
    }
    return c;
}

PENTAD_INLINE vec3 htm_center(const corners *c)
{
    return vec3_unit(vec3_add(c->at[0], vec3_add(c->at[1], c->at[2])));
}

/* ---- From a point to its cell ---- */

typedef struct htm_search {
    vec3 point;
    corners cell;
    word row, column;
} htm_search;

PENTAD_INLINE htm_search htm_search_for(bearing b)
{
    const htm_search search = {direction_at(reach_of(b.down), b.across), octant_corners(),
                               word_of(0), word_of(0)};
    return search;
}

/* A point on an edge goes to the child at the corner. */
PENTAD_INLINE void htm_search_step(htm_search *s)
{
    const corners middle = htm_midpoints(&s->cell);
    const vec3 *m = middle.at;
    word digit = word_select(turn_of(s->point, m[1], m[0]) >= 0, word_of(3), word_of(0));
    digit = word_select(turn_of(s->point, m[0], m[2]) >= 0, word_of(2), digit);
    digit = word_select(turn_of(s->point, m[2], m[1]) >= 0, word_of(1), digit);
    s->cell = corners_of_child(&s->cell, &middle, digit);

    /* The children of an inverted cell are those of an upright one, turned about. */
    const word down = word_select(digit == 1, word_of(0), word_of(1));
    const word right =
        word_select(digit == 3, word_of(2), word_select(digit == 0, down, word_of(0)));
    const mask inverted = (s->column & 1) != 0;
    s->row = 2 * s->row + word_select(inverted, 1 - down, down);
    s->column = 2 * s->column + word_select(inverted, 1 - right, right);
}

/* ---- Any geometry ---- */

/* Good for `level` and coarser ones. */
PENTAD_INLINE place place_of(bearing b, pentad_qtm_geometry geometry, int level)
{
    if (geometry != PENTAD_QTM_GEOMETRY_HTM) return flat_place(b, geometry);
    htm_search search = htm_search_for(b);
    for (int step = 0; step < level; step++) htm_search_step(&search);
    return place_in_cell(search.row, search.column, level);
}

/* In the octant's frame. */
PENTAD_INLINE vec3 center_direction(word row, word column, int level, pentad_qtm_geometry geometry)
{
    if (geometry == PENTAD_QTM_GEOMETRY_HTM) {
        const word cell = native_id(word_of(0), place_in_cell(row, column, level), level);
        const corners c = htm_corners(cell, level);
        return htm_center(&c);
    }
    const real u = real_of_word(3 * row + 2 - (column & 1));
    const real v = real_of_word(3 * (column >> 1) + 1 + (column & 1));
    return flat_direction(u / (double)((int64_t)3 << level), v / u, geometry);
}

#endif
