/*
 * The grid's arithmetic, without a branch or a loop over levels, for the CPU and the GPU alike.
 */
#ifndef PENTAD_QTM_CELLS_H
#define PENTAD_QTM_CELLS_H

#include "qtm/sphere.h"

#define SOUTH_BIT ((uint64_t)QTM_SOUTH << QTM_OCTANT_SHIFT)
#define FRACTION_MAX (((uint64_t)1 << QTM_FRACTION_BITS) - 1)

/* ---- From a point to its cell ---- */

/* A point in its octant, in right angles from the pole and from the left edge. */
typedef struct bearing {
    mask valid;
    word octant;
    real down, across;
} bearing;

/* The point on the flat triangle: `u` runs from the pole, and `v` from the left edge up to `u`. */
typedef struct place {
    word u, v;
} place;

/*
 * x / 90, correctly rounded. The remainder is exact, so the corrected quotient errs by about
 * 2^-52 of a last place before it is rounded, and no x / 90 lies within 1/90 of one from a tie.
 */
PENTAD_INLINE real in_right_angles(real x)
{
#if LANES_HAVE_FMA
    const real quotient = x * (1.0 / 90);
    return real_fma(real_fma(quotient, real_of(-90), x), real_of(1.0 / 90), quotient);
#else
    return x / 90;
#endif
}

/* A NaN is not out of range, though it has no cell either. */
PENTAD_INLINE mask is_out_of_range(real latitude, real longitude)
{
    return (real_abs(latitude) > 90) | (longitude < -180) | (longitude > 360);
}

/* Beside this, a double counts in whole steps. */
#define ROUNDER 0x1.8p52

/*
 * ROUNDER plus the right angles to the meridian on the west, whose low two bits wrap 180 to 360.
 * The sum rounds to the nearest meridian, and an exact comparison steps back.
 */
PENTAD_INLINE real quadrant_of(real longitude)
{
    const real nearest = longitude * (1.0 / 90) + ROUNDER;
    return real_select(longitude < (nearest - ROUNDER) * 90, nearest - 1, nearest);
}

/* `height` is the latitude's magnitude. */
PENTAD_INLINE bearing bearing_in_quadrant(real quadrant, real height, real longitude, mask south,
                                          mask valid)
{
    const real west = (quadrant - ROUNDER) * 90;
    bearing b;
    b.valid = valid;
    b.octant = (real_bits(quadrant) & 3) | word_select(south, word_of(QTM_SOUTH), word_of(0));
    b.down = in_right_angles(90 - height);
    b.across = in_right_angles(real_select(south, west + 90 - longitude, longitude - west));
    return b;
}

PENTAD_INLINE bearing bearing_of_point(real latitude, real longitude)
{
    const mask valid = (real_abs(latitude) <= 90) & (longitude >= -180) & (longitude <= 360);
    /* Other points stand in at a pole, where the arithmetic cannot overflow. */
    const real height = real_select(valid, real_abs(latitude), real_of(90));
    longitude = real_select(height == 90, real_of(0), longitude);
    return bearing_in_quadrant(quadrant_of(longitude), height, longitude, latitude < 0, valid);
}

PENTAD_INLINE place flat_place(bearing b, pentad_qtm_geometry geometry)
{
    const real distance = flat_distance(b.down, geometry) * 0x1p61;
    place p;
    p.u = word_min(real_truncate(distance), word_of(FRACTION_MAX));
    p.v = word_min(real_truncate(distance * b.across), p.u);
    return p;
}

/* A place well inside a cell. */
PENTAD_INLINE place place_in_cell(word row, word column, int level)
{
    const int shift = QTM_FRACTION_BITS - 2 - level;
    const place p = {(4 * row + 3 - 2 * (column & 1)) << shift, (2 * column + 1 - (column & 1))
                                                                    << shift};
    return p;
}

/* The finest level's path is the top 29 bits of two fractions, interleaved; the rest cut it. */
PENTAD_INLINE word native_id(word octant, place p, int level)
{
    const word low_bits = word_spread_high_half((FRACTION_MAX - p.u) ^ p.v);
    const word high_bits = word_spread_high_half((p.u - p.v) ^ p.v);
    const word finest = octant << QTM_OCTANT_SHIFT | high_bits << 2 | low_bits << 1;
    return (finest & (0 - qtm_marker(level))) | qtm_marker(level);
}

PENTAD_INLINE word row_major_id(word octant, place p, int level)
{
    const int shift = QTM_FRACTION_BITS - level;
    const word row = p.u >> shift;
    const word column = row + (p.v >> shift) - ((p.u - p.v) >> shift);
    return (octant << (2 * level)) + word_square(row) + column;
}

PENTAD_INLINE word no_cell(pentad_qtm_ids ids)
{
    return word_of((uint64_t)qtm_no_cell(ids));
}

PENTAD_INLINE word cell_at(bearing b, place p, int level, pentad_qtm_ids ids)
{
    const word cell = ids == PENTAD_QTM_IDS_NATIVE ? native_id(b.octant, p, level)
                                                   : row_major_id(b.octant, p, level);
    return word_select(b.valid, cell, no_cell(ids));
}

/* ---- From a cell to its neighbours ---- */

typedef struct adjacent {
    word left, right, base;
} adjacent;

/* The octant on the right (`turns` 1) or the left (3). Right is west in the south. */
PENTAD_INLINE word turn_octant(word octant, uint64_t turns)
{
    const word south = octant & QTM_SOUTH;
    return south | ((octant + turns + (south >> 1)) & 3);
}

/* The digits from the last one of `stops` to the end of the path; all of them if there is none. */
PENTAD_INLINE word digits_from_last(word stops, word digits)
{
    return (stops ^ (stops - 1)) & digits;
}

/*
 * To cross edge k, which faces child k, xor with k the path's last digit that is 0 or k, and all
 * later digits. Without such a digit, the edge is on the octant's border. Each set of digits here
 * is a word with the low bit of those digits set.
 */
PENTAD_INLINE adjacent native_neighbors(word cell)
{
    const word digits = (cell ^ (0 - cell)) & 0x02AAAAAAAAAAAAAAU;
    const word high = cell >> 1 & digits;
    const word stops_1 = digits & ~high;
    const word stops_2 = digits & ~cell;
    const word stops_3 = digits & ~(high ^ cell);

    /* Over a side border, digits 2 and 3 trade places; a path along it has only one of them. */
    const word octant = cell >> QTM_OCTANT_SHIFT;
    const word mirrored = (cell ^ high) & (((uint64_t)1 << QTM_OCTANT_SHIFT) - 1);
    const word over_right = turn_octant(octant, 1) << QTM_OCTANT_SHIFT | mirrored;
    const word over_left = turn_octant(octant, 3) << QTM_OCTANT_SHIFT | mirrored;
    const word over_equator = word_select(stops_1 == 0, word_of(SOUTH_BIT), word_of(0));

    const word flips_2 = digits_from_last(stops_2, digits);
    const word flips_3 = digits_from_last(stops_3, digits);
    const word across_2 = word_select(stops_2 == 0, over_right, cell ^ flips_2 << 1);
    const word across_3 = word_select(stops_3 == 0, over_left, cell ^ flips_3 << 1 ^ flips_3);

    const mask inverted = word_has_odd_parity(stops_1 & stops_2); /* Each zero turns it over. */
    adjacent result;
    result.left = word_select(inverted, across_2, across_3);
    result.right = word_select(inverted, across_3, across_2);
    result.base = cell ^ digits_from_last(stops_1, digits) ^ over_equator;
    return result;
}

/* Row r of an octant starts at r^2 and has the columns 0 to 2r. Odd columns are inverted. */
PENTAD_INLINE adjacent row_major_neighbors(word cell, int level)
{
    const int shift = 2 * level;
    const uint64_t last = ((uint64_t)1 << shift) - 1;
    const word octant = cell >> shift;
    const word offset = cell & last;
    const word root = word_rough_root(offset);
    const word row = word_select(word_square(root) > offset, root - 1, root);
    const word column = offset - word_square(row);
    const word width = row + row;

    const word over_left = (turn_octant(octant, 3) << shift) + offset + width;
    const word over_right = (turn_octant(octant, 1) << shift) + offset - width;
    const word over_equator = ((octant ^ QTM_SOUTH) << shift) + last - column;
    const word below =
        word_select(row == ((uint64_t)1 << level) - 1, over_equator, cell + width + 2);

    adjacent result;
    result.left = word_select(column == 0, over_left, cell - 1);
    result.right = word_select(column == width, over_right, cell + 1);
    result.base = word_select((column & 1) == 0, below, cell - width);
    return result;
}

PENTAD_INLINE mask is_native_id(word cell, int level)
{
    const uint64_t markers = level == PENTAD_QTM_ANY_LEVEL ? QTM_ALL_MARKERS : qtm_marker(level);
    return (cell < 2 * SOUTH_BIT) & ((cell & (0 - cell) & markers) != 0);
}

PENTAD_INLINE adjacent neighbors_of_cell(word cell, int level, pentad_qtm_ids ids)
{
    mask valid;
    adjacent result;
    if (ids == PENTAD_QTM_IDS_NATIVE) {
        valid = is_native_id(cell, level);
        result = native_neighbors(cell);
    } else {
        valid = cell < (uint64_t)8 << (2 * level);
        result = row_major_neighbors(cell, level);
    }
    result.left = word_select(valid, result.left, no_cell(ids));
    result.right = word_select(valid, result.right, no_cell(ids));
    result.base = word_select(valid, result.base, no_cell(ids));
    return result;
}

/* An id is bad if it has no neighbours and yet is not the id of no cell. */
PENTAD_INLINE mask is_bad_id(word cell, adjacent found, pentad_qtm_ids ids)
{
    const word none = no_cell(ids);
    return (found.base == none) & (cell != none);
}

#endif
