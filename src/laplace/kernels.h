/* What each back end provides for grids, and what its kernels share. */
#ifndef PENTAD_LAPLACE_KERNELS_H
#define PENTAD_LAPLACE_KERNELS_H

#include <float.h>

#include "core/context.h"

PENTAD_BEGIN_C

typedef struct pentad_relax_margins {
    int64_t top, bottom; /* In rows. */
} pentad_relax_margins;

/*
 * One trip through memory, between contiguous grids that are not empty and do not overlap.
 * A wrong value spreads one cell a sweep, so a piece of a grid with a halo of `sweeps` cells
 * may be relaxed as if it were the whole. Every tiling here rests on that.
 */
typedef struct pentad_relax_pass {
    const void *from;
    void *to;
    int64_t rows, columns;
    int sweeps;                  /* From 0, which copies, to the kernel's `depth`. */
    bool screen;                 /* Whether to look for cells that cannot be used. */
    int64_t first_row;           /* The number by which a fault calls row 0. */
    pentad_relax_margins spared; /* Rows that nobody needs, which may be left undefined. */
} pentad_relax_pass;

typedef struct pentad_relax_kernel {
    int depth; /* The most sweeps in one pass. */
    pentad_status (*run)(pentad_context *ctx, const pentad_relax_pass *pass);
} pentad_relax_kernel;

typedef struct pentad_laplace_kernels {
    /* The best kernel for a grid of float32 or float64. */
    pentad_relax_kernel (*relax_kernel)(pentad_type type, int64_t rows, int64_t columns);
} pentad_laplace_kernels;

PENTAD_DECLARE_KERNELS(pentad_laplace_kernels);

/* ---- Cells that cannot be used ---- */

/* Sweeps never raise the largest magnitude, so from below this limit no sum ever overflows. */
PENTAD_INLINE double pentad_relax_limit(size_t cell_bytes)
{
    return cell_bytes == sizeof(float) ? FLT_MAX / 4 : DBL_MAX / 4;
}

/*
 * A fault is one word that sorts by position and holds all that its message needs. From the top:
 * the column's width in bits, the row, the column, and these flags.
 */
enum { RELAX_FAULT_NAN = 1, RELAX_FAULT_FLOAT64 = 2, RELAX_FAULT_FLAG_BITS = 2 };

enum { RELAX_FAULT_WIDTH_SHIFT = 58 };

PENTAD_INLINE uint64_t pentad_relax_fault(int64_t row, int64_t column, int64_t columns, bool is_nan,
                                          size_t cell_bytes)
{
    uint64_t width = 0;
    while (columns >> width) width++;
    const uint64_t place = (uint64_t)row << width | (uint64_t)column;
    return width << RELAX_FAULT_WIDTH_SHIFT | place << RELAX_FAULT_FLAG_BITS |
           (is_nan ? RELAX_FAULT_NAN : 0) |
           (cell_bytes == sizeof(double) ? RELAX_FAULT_FLOAT64 : 0);
}

pentad_status pentad_relax_report_fault(uint64_t fault);

PENTAD_END_C

#endif
