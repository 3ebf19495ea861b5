/* One cell's names: its native id, which plain code works with, and all the others. */
#ifndef PENTAD_QTM_SPELLINGS_H
#define PENTAD_QTM_SPELLINGS_H

#include "qtm/cells.h"

/* ---- Native ids ---- */

PENTAD_INLINE uint64_t marker_of(uint64_t cell)
{
    return cell & (0 - cell);
}

PENTAD_INLINE int level_of(uint64_t cell)
{
    return PENTAD_QTM_MAX_LEVEL - pentad_trailing_zeros(cell) / 2;
}

PENTAD_INLINE unsigned octant_of(uint64_t cell)
{
    return (unsigned)(cell >> QTM_OCTANT_SHIFT);
}

/* The octant and the path: the cell's position among those of its level. */
PENTAD_INLINE uint64_t position_of(uint64_t cell, int level)
{
    return cell >> (QTM_OCTANT_SHIFT - 2 * level);
}

PENTAD_INLINE uint64_t cell_at_position(uint64_t position, int level)
{
    return (2 * position + 1) * qtm_marker(level);
}

PENTAD_INLINE uint64_t parent_of(uint64_t cell, int level)
{
    return (cell & (0 - qtm_marker(level))) | qtm_marker(level);
}

PENTAD_INLINE uint64_t child_of(uint64_t cell, unsigned digit)
{
    return cell - marker_of(cell) + (2 * digit + 1) * (marker_of(cell) / 4);
}

/* ---- Rows and columns ---- */

typedef struct triangle {
    int level;
    unsigned octant;
    uint64_t row, column;
} triangle;

/* Bit 2k goes to bit k. */
PENTAD_INLINE uint64_t gather_even_bits(uint64_t x)
{
    x &= 0x5555555555555555U;
    x = (x | x >> 1) & 0x3333333333333333U;
    x = (x | x >> 2) & 0x0F0F0F0F0F0F0F0FU;
    x = (x | x >> 4) & 0x00FF00FF00FF00FFU;
    x = (x | x >> 8) & 0x0000FFFF0000FFFFU;
    return (x | x >> 16) & 0xFFFFFFFFU;
}

PENTAD_INLINE triangle triangle_of_level(uint64_t cell, int level)
{
    const uint64_t all = ((uint64_t)1 << level) - 1, path = position_of(cell, level);
    const uint64_t high = gather_even_bits(path >> 1) & all, low = gather_even_bits(path) & all;

    /* Each digit 0 turns the cell over. Bit k says whether it is inverted after digit k. */
    uint64_t turned = all & ~(high | low);
    UNROLL_FULLY
    for (int span = 1; span < 32; span *= 2) turned ^= turned >> span;
    const uint64_t from_equator = (low & ~high) ^ turned >> 1, pairs = (low & high) ^ turned >> 1;
    const triangle t = {level, octant_of(cell), all - from_equator, 2 * pairs + (turned & 1)};
    return t;
}

PENTAD_INLINE triangle triangle_of(uint64_t cell)
{
    return triangle_of_level(cell, level_of(cell));
}

PENTAD_INLINE uint64_t cell_of(triangle t)
{
    return native_id(t.octant, place_in_cell(t.row, t.column, t.level), t.level);
}

PENTAD_INLINE uint64_t row_major_of(triangle t)
{
    return ((uint64_t)t.octant << 2 * t.level) + t.row * t.row + t.column;
}

PENTAD_INLINE triangle triangle_at_row_major(uint64_t id, int level)
{
    const uint64_t offset = id & (((uint64_t)1 << 2 * level) - 1), root = word_rough_root(offset);
    const uint64_t row = root * root > offset ? root - 1 : root;
    const triangle t = {level, (unsigned)(id >> 2 * level), row, offset - row * row};
    return t;
}

/*
 * ---- Addresses: Dutton's, HTM's and vgrid's ----
 *
 * An address is a root from 8 to 15, and a digit for each level. An alphabet holds, two bits each,
 * the written digits for the native digits 0 to 3. It changes after every digit.
 */

#define ALPHABET(a, b, c, d) ((a) | (b) << 2 | (c) << 4 | (d) << 6)

PENTAD_INLINE unsigned written_digit(unsigned alphabet, unsigned digit)
{
    return alphabet >> 2 * digit & 3;
}

PENTAD_INLINE unsigned root_of_octant(unsigned octant, pentad_qtm_ids ids)
{
    if (ids == PENTAD_QTM_IDS_HTM) return octant & QTM_SOUTH ? 4 + octant : 15 - octant;
    return 8 + (ids == PENTAD_QTM_IDS_VGRID ? octant ^ 2 : octant);
}

PENTAD_INLINE unsigned octant_of_root(unsigned root, pentad_qtm_ids ids)
{
    if (ids == PENTAD_QTM_IDS_HTM) return root < 12 ? root - 4 : 15 - root;
    return ids == PENTAD_QTM_IDS_VGRID ? (root - 8) ^ 2 : root - 8;
}

/* Marks vgrid's alphabet while a southern path has only apexes. */
enum { AT_SOUTH_POLE = 1 << 8 };

PENTAD_INLINE unsigned first_alphabet(unsigned octant, pentad_qtm_ids ids)
{
    const unsigned plain = ALPHABET(0, 1, 2, 3), mirrored = ALPHABET(0, 1, 3, 2);
    if (ids == PENTAD_QTM_IDS_HTM) return ALPHABET(3, 1, 2, 0);
    if (ids == PENTAD_QTM_IDS_DUTTON) return (octant ^ octant >> 2) & 1 ? mirrored : plain;
    return octant & QTM_SOUTH ? mirrored | AT_SOUTH_POLE : plain;
}

PENTAD_INLINE unsigned next_alphabet(unsigned alphabet, unsigned digit, pentad_qtm_ids ids)
{
    const unsigned written = written_digit(alphabet, digit);
    if (ids == PENTAD_QTM_IDS_HTM) {
        /* A corner child's own corner becomes its corner 0. */
        const unsigned rotations = ALPHABET(3, 0, 1, 2) << 8 | ALPHABET(3, 2, 0, 1) << 16 |
                                   (unsigned)ALPHABET(3, 1, 2, 0) << 24;
        return digit == 0 ? alphabet : rotations >> 8 * digit & 255;
    }
    if (ids == PENTAD_QTM_IDS_DUTTON) {
        /* A corner child swaps the other two corners' numbers, whose xor is its own. */
        return alphabet ^ (written * ALPHABET(0, 1, 1, 1) & ~(3U << 2 * digit));
    }
    if (digit == 1 && alphabet & AT_SOUTH_POLE) return alphabet;
    if (written == 3 && alphabet & AT_SOUTH_POLE) return ALPHABET(0, 3, 2, 1);
    alphabet &= AT_SOUTH_POLE - 1;
    return digit == 0 ? alphabet ^ (alphabet >> 1 & ALPHABET(1, 1, 1, 1)) : alphabet;
}

PENTAD_INLINE uint64_t address_of(uint64_t cell, pentad_qtm_ids ids)
{
    unsigned alphabet = first_alphabet(octant_of(cell), ids);
    uint64_t address = root_of_octant(octant_of(cell), ids);
    const int level = level_of(cell);
    for (int step = 1; step <= level; step++) {
        const unsigned digit = position_of(cell, step) & 3;
        address = 4 * address + written_digit(alphabet, digit);
        alphabet = next_alphabet(alphabet, digit, ids);
    }
    return address;
}

/*
 * The same for HTM, all digits at once. Its alphabet depends only on the last digit that was not 0,
 * and writes how far on from that one a digit is, round 1, 2 and 3.
 */
PENTAD_INLINE uint64_t htm_address_of(uint64_t cell)
{
    const int bits = 2 * level_of(cell);
    const uint64_t lows = 0x5555555555555555U, top = (uint64_t)1 << bits;
    const uint64_t path = position_of(cell, bits / 2) & (top - 1);
    uint64_t last = (path | 3 * top) >> 2;
    for (int span = 2; span < 64; span *= 2)
        last |= last >> span & 3 * (~(last | last >> 1) & lows);

    const uint64_t following = ((last ^ last >> 1) & lows) << 1 | (last >> 1 & lows);
    const uint64_t zero = ~(path | path >> 1) & lows;
    const uint64_t moved = ((path ^ last) | (path ^ last) >> 1) & lows;
    const uint64_t far = ((path ^ following) | (path ^ following) >> 1) & moved;
    const uint64_t digits = (moved + far + zero) & (top - 1);
    return root_of_octant(octant_of(cell), PENTAD_QTM_IDS_HTM) * top + digits;
}

/* Or -1. */
PENTAD_INLINE int level_of_address(uint64_t address, pentad_qtm_ids ids)
{
    const int bits = 64 - pentad_leading_zeros(address | 1), level = bits / 2 - 2;
    const bool is_valid =
        bits % 2 == 0 && level >= 0 && level <= qtm_finest_level(PENTAD_QTM_GEOMETRY_LINEAR, ids);
    return is_valid ? level : -1;
}

PENTAD_INLINE uint64_t cell_at_address(uint64_t address, int level, pentad_qtm_ids ids)
{
    uint64_t position = octant_of_root((unsigned)(address >> 2 * level), ids);
    unsigned alphabet = first_alphabet((unsigned)position, ids);
    for (int shift = 2 * level - 2; shift >= 0; shift -= 2) {
        const unsigned written = address >> shift & 3;
        unsigned digit = 0;
        for (unsigned k = 1; k < 4; k++) digit += written_digit(alphabet, k) == written ? k : 0;
        position = 4 * position + digit;
        alphabet = next_alphabet(alphabet, digit, ids);
    }
    return cell_at_position(position, level);
}

/* ---- Any spelling ---- */

/* The native id, or 0 if `id` names no cell of `level`, which may be any but for row-major ids. */
PENTAD_INLINE uint64_t read_id(int64_t id, int level, pentad_qtm_ids ids)
{
    const uint64_t bits = (uint64_t)id;
    if (ids == PENTAD_QTM_IDS_NATIVE) return is_native_id(bits, level) ? bits : 0;
    if (ids == PENTAD_QTM_IDS_ROW_MAJOR)
        return id >= 0 && id < qtm_cell_count(level) ? cell_of(triangle_at_row_major(bits, level))
                                                     : 0;
    const int own = level_of_address(bits, ids);
    if (own < 0 || (level != PENTAD_QTM_ANY_LEVEL && level != own)) return 0;
    return cell_at_address(bits, own, ids);
}

/* Of a native id or 0. */
PENTAD_INLINE int64_t spell_id(uint64_t cell, pentad_qtm_ids ids)
{
    if (cell == 0) return qtm_no_cell(ids);
    switch (ids) { /* Each address gets its own loop. */
    case PENTAD_QTM_IDS_ROW_MAJOR: return (int64_t)row_major_of(triangle_of(cell));
    case PENTAD_QTM_IDS_DUTTON: return (int64_t)address_of(cell, PENTAD_QTM_IDS_DUTTON);
    case PENTAD_QTM_IDS_HTM: return (int64_t)htm_address_of(cell);
    case PENTAD_QTM_IDS_VGRID: return (int64_t)address_of(cell, PENTAD_QTM_IDS_VGRID);
    default: return (int64_t)cell;
    }
}

#endif
