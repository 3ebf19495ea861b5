/*
 * How the GPU divides an image. A warp takes a tile of 32 pixels, shaped so that their echoes lie
 * close together in a trace. Four tiles make a patch, whose warps share the cache.
 */
#ifndef PENTAD_BEAMFORM_TILING_H
#define PENTAD_BEAMFORM_TILING_H

#include "core/base.h"

enum { BEAMFORM_TILE_BITS = 5, BEAMFORM_PATCH_BITS = 2 };

/* The complex frames in a full pass of the tensor cores. Two real frames count as one. */
enum { BEAMFORM_PASS_SIGNALS = 32 };

/* A place in a grid, or a size along each of its axes. */
typedef struct beamform_spot {
    int column, line, row;
} beamform_spot;

typedef struct beamform_tiling {
    beamform_spot tile_bits;  /* A tile's sides in pixels, as powers of two. */
    beamform_spot patch_bits; /* A patch's, in tiles. */
    beamform_spot patches;    /* In the grid. */
    const int *order;         /* For a list: its points, with neighbours together. */
} beamform_tiling;

PENTAD_INLINE int64_t beamform_tile_count(const beamform_tiling *tiling)
{
    const beamform_spot patches = tiling->patches;
    return ((int64_t)patches.column * patches.line * patches.row) << BEAMFORM_PATCH_BITS;
}

/* Part `index` of the box at `box`, whose sides have `bits`. Parts count along columns first. */
PENTAD_INLINE beamform_spot beamform_spot_within(beamform_spot box, beamform_spot bits, int index)
{
    const beamform_spot spot = {(box.column << bits.column) + (index & ((1 << bits.column) - 1)),
                                (box.line << bits.line) +
                                    (index >> bits.column & ((1 << bits.line) - 1)),
                                (box.row << bits.row) + (index >> (bits.column + bits.line))};
    return spot;
}

/* It may lie past the edge of the grid. */
PENTAD_INLINE beamform_spot beamform_tile_spot(const beamform_tiling *tiling, unsigned tile,
                                               int pixel)
{
    const unsigned patch = tile >> BEAMFORM_PATCH_BITS;
    const unsigned across = (unsigned)tiling->patches.column,
                   lines = (unsigned)tiling->patches.line;
    const beamform_spot at = {(int)(patch % across), (int)(patch / across % lines),
                              (int)(patch / across / lines)};
    const int within = (int)(tile & ((1U << BEAMFORM_PATCH_BITS) - 1));
    return beamform_spot_within(beamform_spot_within(at, tiling->patch_bits, within),
                                tiling->tile_bits, pixel);
}

#endif
