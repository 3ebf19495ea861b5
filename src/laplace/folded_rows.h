/*
 * Rows folded so that a sweep needs no shuffles. A row of `length` vectors is cut into LANES
 * stretches, one for each lane: lane l of vector j is cell l * length + j. A cell's left and right
 * neighbours are then in the same lane of the vectors beside it, but for the first and the last.
 *
 * The including file defines `real`, its vector `vreal`, and `vindex` of as many integers.
 */
#ifndef PENTAD_LAPLACE_FOLDED_ROWS_H
#define PENTAD_LAPLACE_FOLDED_ROWS_H

enum {
    LANES = sizeof(vreal) / sizeof(real),
    ROWS_AT_ONCE = 4 /* Each takes two registers, and six rows fit the first-level cache. */
};

#define pick(a, b, lanes) _Generic((vreal){0}, vf32: vf32_shuffle, vf64: vf64_shuffle)(a, b, lanes)
#define transpose(square) _Generic((vreal){0}, vf32: vf32_transpose, vf64: vf64_transpose)(square)
#define lane_numbers() _Generic((vreal){0}, vf32: vi32_lane_numbers, vf64: vi64_lane_numbers)()

/* Reads up to a vector past the end of `cells`, and writes up to LANES past the end of `row`. */
static void fold(const real *cells, int64_t length, vreal *row)
{
    for (int64_t j = 0; j < length; j += LANES) {
        vreal square[LANES];
        UNROLLED for (int l = 0; l < LANES; l++)
            memcpy(&square[l], cells + l * length + j, sizeof(vreal));
        transpose(square);
        UNROLLED for (int k = 0; k < LANES; k++) row[j + k] = square[k];
    }
}

/* Overruns as fold() does. It starts at the ragged end, whose overrun the rest then overwrites. */
static void unfold(const vreal *row, int64_t length, real *cells)
{
    for (int64_t j = (length - 1) / LANES * LANES; j >= 0; j -= LANES) {
        vreal square[LANES];
        UNROLLED for (int k = 0; k < LANES; k++) square[k] = row[j + k];
        transpose(square);
        UNROLLED for (int l = 0; l < LANES; l++)
            memcpy(cells + l * length + j, &square[l], sizeof(vreal));
    }
}

typedef struct row_layout {
    int64_t length; /* In vectors. */
    int64_t ghost; /* Where the cell after the last one is, in reals, if the row has room for it. */
} row_layout;

static row_layout layout_of(int64_t cells)
{
    const int64_t length = pentad_ceil_div(cells, LANES);
    return (row_layout){length, cells < length * LANES ? cells % length * LANES + cells / length
                                                       : length * LANES};
}

/*
 * Sweeps rows[1] to rows[count], which lie between `above` and `below`, with zero beyond their
 * ends. Each result replaces the row before it, so rows[0] may be `above`.
 */
PENTAD_INLINE void sweep_rows(const vreal *above, vreal *const *rows, int count, const vreal *below,
                              row_layout layout)
{
    const vreal zero = {0};
    vreal *row[ROWS_AT_ONCE + 1] = {rows[0]};
    vreal left[ROWS_AT_ONCE + 1], centre[ROWS_AT_ONCE + 2];
    UNROLLED for (int r = 1; r <= count; r++)
    {
        row[r] = rows[r];
        ((real *)row[r])[layout.ghost] = 0;
        centre[r] = row[r][0];
        left[r] = pick(zero, row[r][layout.length - 1], lane_numbers() + (LANES - 1));
        row[r][layout.length] = pick(centre[r], zero, lane_numbers() + 1);
    }
    for (int64_t j = 0; j < layout.length; j++) {
        vreal up = above[j];
        centre[count + 1] = below[j];
        UNROLLED for (int r = 1; r <= count; r++)
        {
            const vreal right = row[r][j + 1];
            row[r - 1][j] = (real)0.25 * ((up + centre[r + 1]) + (left[r] + right));
            up = left[r] = centre[r];
            centre[r] = right;
        }
    }
}

#endif
