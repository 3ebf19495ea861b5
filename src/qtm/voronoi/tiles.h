/*
 * Nearest sites, by pruning down the hierarchy. A tile is an upright cell of a coarser level and
 * the inverted one on its right, so its cells form a rectangle of rows and columns. It keeps only
 * those of its parent's sites that can be nearest to some point in it.
 */
#ifndef PENTAD_QTM_VORONOI_TILES_H
#define PENTAD_QTM_VORONOI_TILES_H

#include "qtm/htm.h"
#include "qtm/kernels.h"

/* Chords that differ by no more than this are equal: a few times their rounding. */
#define QTM_TIE 0x1p-47

/* In the globe's frame. */
typedef struct qtm_site {
    double x, y, z;
    int64_t number;
} qtm_site;

typedef struct qtm_tile {
    int32_t octant, row, pair; /* Of its upright cell, whose column is 2 pair. */
    int32_t count;
    int64_t first; /* In its generation's `members`. */
} qtm_tile;

/* The tiles of one size. */
typedef struct qtm_generation {
    int height; /* A tile has 2^height rows. */
    int64_t count, member_count;
    qtm_tile *tiles;
    int32_t *members; /* Positions of sites, in no order. */
    uint64_t *used;   /* Tiles and members so far, while it is being made. */
} qtm_generation;

/* A row, counted through all octants, and a column. */
typedef struct row_and_column {
    int64_t row, column;
} row_and_column;

/* What a piece of a call asks for. */
typedef struct qtm_survey {
    int level;
    pentad_qtm_geometry geometry;
    const qtm_site *sites;
    int64_t first_cell;
    row_and_column first, last;
    void *nearest, *distances; /* From `first_cell` on. There may be no distances. */
    bool nearest_is_wide, distances_are_wide;
} qtm_survey;

PENTAD_BEGIN_C

/* Makes the children of the tiles that are not final. There is room for four times the members. */
typedef pentad_status qtm_divider(pentad_context *ctx, qtm_survey survey, qtm_generation parents,
                                  qtm_generation children);

qtm_divider pentad_qtm_divide_baseline, pentad_qtm_divide_avx2, pentad_qtm_divide_avx512;

typedef struct pentad_qtm_voronoi_kernels {
    qtm_divider *divide;

    /* Writes the cells of the final tiles. */
    pentad_status (*fill)(pentad_context *ctx, qtm_survey survey, qtm_generation tiles);
} pentad_qtm_voronoi_kernels;

PENTAD_DECLARE_KERNELS(pentad_qtm_voronoi_kernels);

PENTAD_END_C

/* The rows of a smaller tile would not fill a vector, nor its cells a warp. */
enum { LEAST_HEIGHT = 2, GREATEST_FINAL_HEIGHT = 6 };

/* Whether to try its sites on every cell costs less than to divide it. */
PENTAD_INLINE bool is_final(qtm_tile tile, int height)
{
    if (height > GREATEST_FINAL_HEIGHT) return false;
    return height <= LEAST_HEIGHT || tile.count <= (height > 4 ? 1 : 4 << 2 * (4 - height));
}

/* The columns of a tile's row that the survey wants, from `begin` up to `end`. There may be none.
 */
typedef struct column_span {
    int64_t begin, end;
} column_span;

PENTAD_INLINE column_span wanted_columns(const qtm_survey *survey, qtm_tile tile, int height,
                                         int64_t row)
{
    const int64_t global_row = ((int64_t)tile.octant << survey->level) + row;
    column_span span = {(int64_t)tile.pair << (height + 1),
                        pentad_min(((int64_t)tile.pair + 1) << (height + 1), 2 * row + 1)};
    if (global_row < survey->first.row || global_row > survey->last.row) span.end = 0;
    if (global_row == survey->first.row) span.begin = pentad_max(span.begin, survey->first.column);
    if (global_row == survey->last.row) span.end = pentad_min(span.end, survey->last.column + 1);
    return span;
}

/* Where column 0 of a row would be in the results. */
PENTAD_INLINE int64_t start_of_row(const qtm_survey *survey, qtm_tile tile, int64_t row)
{
    return ((int64_t)tile.octant << 2 * survey->level) + row * row - survey->first_cell;
}

PENTAD_INLINE void write_nearest(const qtm_survey *survey, int64_t at, int64_t number)
{
    if (survey->nearest_is_wide)
        ((int64_t *)survey->nearest)[at] = number;
    else
        ((int32_t *)survey->nearest)[at] = (int32_t)number;
}

PENTAD_INLINE void write_distance(const qtm_survey *survey, int64_t at, double degrees)
{
    if (survey->distances_are_wide)
        ((double *)survey->distances)[at] = degrees;
    else
        ((float *)survey->distances)[at] = (float)degrees;
}

/* ---- For each lane's cell ---- */

PENTAD_INLINE vec3 direction_of_site(const qtm_site *site)
{
    return vec3_of(real_of(site->x), real_of(site->y), real_of(site->z));
}

/* The largest squared chord that ties with the least. */
PENTAD_INLINE real limit_of_ties(real least)
{
    return least + (2 * real_sqrt(least) + QTM_TIE) * QTM_TIE;
}

typedef struct winner {
    word number;
    vec3 direction;
} winner;

PENTAD_INLINE winner find_winner(const qtm_site *sites, const int32_t *members, int32_t count,
                                 vec3 center)
{
    winner best = {word_of((uint64_t)sites[members[0]].number),
                   direction_of_site(&sites[members[0]])};
    if (count == 1) return best;
    real least = squared_chord(center, best.direction);
    for (int32_t k = 1; k < count; k++)
        least = real_min(least, squared_chord(center, direction_of_site(&sites[members[k]])));

    const real limit = limit_of_ties(least);
    best.number = word_of(INT32_MAX);
    for (int32_t k = 0; k < count; k++) {
        const vec3 direction = direction_of_site(&sites[members[k]]);
        const word number = word_of((uint64_t)sites[members[k]].number);
        const mask wins = (squared_chord(center, direction) <= limit) & (number < best.number);
        best.number = word_select(wins, number, best.number);
        best.direction = vec3_select(wins, direction, best.direction);
    }
    return best;
}

#endif
