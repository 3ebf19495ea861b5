/* A row of a grid as vectors. Lanes past its end hold anything, and are never stored or summed. */
#ifndef PENTAD_MULTIGRID_ROWS_H
#define PENTAD_MULTIGRID_ROWS_H

#include "core/simd.h"
#include "multigrid/level.h"

typedef struct row {
    int64_t start;
    int64_t before[3], after[3]; /* From a cell to its neighbours, along y and z. */
    int32_t length, y, z;
} row;

PENTAD_INLINE row row_at(const lattice *box, int32_t y, int32_t z)
{
    const place first = place_at(box, 0, y, z);
    row found = {.start = first.index, .length = box->extent[0], .y = y, .z = z};
    for (int axis = 1; axis < 3; axis++) {
        found.before[axis] = cell_beyond(box, first, 2 * axis) - first.index;
        found.after[axis] = cell_beyond(box, first, 2 * axis + 1) - first.index;
    }
    return found;
}

/* Rows are counted through all pages. */
PENTAD_INLINE row numbered_row(const lattice *box, int64_t number)
{
    return row_at(box, (int32_t)number % box->extent[1], (int32_t)number / box->extent[1]);
}

/*
 * The left or right neighbours of the cells from `x` on, in an array that points at the row. Only a
 * vector `at_end` of the row may hold the cell whose neighbour is at its other end.
 */
#define DEFINE_ROW_NEIGHBORS(name, V, Scalar, Index, load)                                         \
    PENTAD_INLINE V name##_left(const row *line, const Scalar cells[], int32_t x, bool at_end)     \
    {                                                                                              \
        const V plain = load(cells + x - 1);                                                       \
        if (!at_end) return plain;                                                                 \
        return V##_select(Index##_lane_numbers() == -x, V##_splat(cells[line->length - 1]),        \
                          plain);                                                                  \
    }                                                                                              \
    PENTAD_INLINE V name##_right(const row *line, const Scalar cells[], int32_t x, bool at_end)    \
    {                                                                                              \
        const V plain = load(cells + x + 1);                                                       \
        if (!at_end) return plain;                                                                 \
        return V##_select(Index##_lane_numbers() == line->length - 1 - x, V##_splat(cells[0]),     \
                          plain);                                                                  \
    }

DEFINE_ROW_NEIGHBORS(floats, vf32, float, vi32, vf32_load)
DEFINE_ROW_NEIGHBORS(doubles, vf64, double, vi64, vf64_load)
DEFINE_ROW_NEIGHBORS(widened, vf64, float, vi64, vf64_load_floats)

#endif
