/* A box of cells in C order. Every axis wraps around; a link of weight 0 is what makes an end. */
#ifndef PENTAD_MULTIGRID_LATTICE_H
#define PENTAD_MULTIGRID_LATTICE_H

#include "core/base.h"

typedef struct lattice {
    int32_t extent[3], stride[3]; /* By axis, so x is first. */
    int32_t cells;
    int axes;
} lattice;

typedef struct place {
    int32_t index, x, y, z;
} place;

#if defined(__CUDA_ARCH__)
#define FULLY_UNROLLED _Pragma("unroll")
#elif defined(__CUDACC__)
#define FULLY_UNROLLED
#else
#define FULLY_UNROLLED _Pragma("GCC unroll 8")
#endif

// NOLINTBEGIN(bugprone-macro-parentheses): the first argument is declared.
/* Loops that unroll. Side 2 a is the low one of axis a, and 2 a + 1 the high one. */
#define FOR_AXES(axis, box)                                                                        \
    FULLY_UNROLLED for (int axis = 0; axis < 3; axis++) if (axis < (box)->axes)
#define FOR_SIDES(side, box)                                                                       \
    FULLY_UNROLLED for (int side = 0; side < 6; side++) if (side < 2 * (box)->axes)

#define FOR_CORNERS(k, box) FULLY_UNROLLED for (int k = 0; k < 8; k++) if (k < 1 << (box)->axes)

// NOLINTEND(bugprone-macro-parentheses)

PENTAD_INLINE lattice lattice_of(int axes, int32_t columns, int32_t rows, int32_t pages)
{
    const lattice box = {
        {columns, rows, pages}, {1, columns, columns * rows}, columns * rows * pages, axes};
    return box;
}

/* For things that have only a number. */
PENTAD_INLINE lattice lattice_line(int64_t count)
{
    return lattice_of(1, (int32_t)count, 1, 1);
}

/* The lattice of blocks, which are two cells wide on each axis where there is room. */
PENTAD_INLINE lattice lattice_halved(const lattice *box)
{
    return lattice_of(box->axes, (box->extent[0] + 1) / 2, (box->extent[1] + 1) / 2,
                      (box->extent[2] + 1) / 2);
}

PENTAD_INLINE place place_at(const lattice *box, int32_t x, int32_t y, int32_t z)
{
    const place at = {z * box->stride[2] + y * box->stride[1] + x, x, y, z};
    return at;
}

PENTAD_INLINE place place_of(const lattice *box, int32_t index)
{
    const int32_t row = box->axes > 1 ? (int32_t)((uint32_t)index / (uint32_t)box->extent[0]) : 0;
    const int32_t page = box->axes > 2 ? (int32_t)((uint32_t)row / (uint32_t)box->extent[1]) : 0;
    const place at = {index, index - row * box->extent[0], row - page * box->extent[1], page};
    return at;
}

PENTAD_INLINE int32_t position_along(place at, int axis)
{
    return axis == 0 ? at.x : axis == 1 ? at.y : at.z;
}

enum { RED, BLACK };

PENTAD_INLINE int colour_of(place at)
{
    return (at.x ^ at.y ^ at.z) & 1;
}

PENTAD_INLINE bool is_on_side(const lattice *box, place at, int side)
{
    return position_along(at, side / 2) == (side % 2 ? box->extent[side / 2] - 1 : 0);
}

PENTAD_INLINE int32_t cell_beyond(const lattice *box, place at, int side)
{
    const int32_t step = side % 2 ? box->stride[side / 2] : -box->stride[side / 2];
    return at.index + (is_on_side(box, at, side) ? step * (1 - box->extent[side / 2]) : step);
}

PENTAD_INLINE int32_t block_of(const lattice *blocks, place at)
{
    return place_at(blocks, at.x / 2, at.y / 2, at.z / 2).index;
}

/* Finds corner `k`, of 2^axes, of a block. False if that lies outside the box. */
PENTAD_INLINE bool find_corner(const lattice *box, place block, int k, place *corner)
{
    const int32_t x = 2 * block.x + (k & 1), y = 2 * block.y + (k >> 1 & 1);
    const int32_t z = 2 * block.z + (k >> 2);
    if (x >= box->extent[0] || y >= box->extent[1] || z >= box->extent[2]) return false;
    *corner = place_at(box, x, y, z);
    return true;
}

#endif
