/**
 * Laplace's equation on grids. A grid is (y, x): rows, then columns.
 */
#ifndef PENTAD_LAPLACE_H
#define PENTAD_LAPLACE_H

#include <pentad/core.h>

/**
 * Applies `sweeps` (0 or more) Jacobi sweeps of the 5-point stencil. Each replaces every cell by
 *
 *     0.25 * ((up + down) + (left + right))
 *
 * of the sweep before, with zero outside the grid. Each operation rounds once, subnormals
 * included, so every back end and number of threads gives the same bits.
 *
 * `grid` is a matrix of any real type. `result` has its shape and is float32 or float64, which is
 * the precision of the sweeps. The two may be one array, or overlap in any way. Work space is at
 * most one more grid, beside any staging, and half a megabyte for each CPU thread.
 *
 * A cell that is NaN, infinite or beyond a quarter of the precision's largest number, where a sum
 * could overflow, is PENTAD_ERROR_DATA. The message gives the first one's row and column, from 0,
 * and `grid` is left as it was, even in place. After any failure a separate `result` holds nothing
 * of use, and after a cancellation neither does one in place.
 *
 * With two separate device arrays the call does not wait, unless there is a progress callback, and
 * the next pentad_wait() reports a bad cell. In place it waits for its first few sweeps.
 *
 * @return PENTAD_OK or any of the errors.
 */
PENTAD_API pentad_status pentad_laplace_relax(pentad_context *ctx, const pentad_array *grid,
                                              int64_t sweeps, const pentad_array *result);

/** Where pentad_laplace_relax_verify() changes its method. An update is one sweep of one cell. */
#define PENTAD_LAPLACE_CHECKED_UPDATES 1073741824
#define PENTAD_LAPLACE_TRACED_SWEEPS 256

/**
 * Checks that `result` is `grid` after `sweeps` sweeps, bit for bit. After sweeps in place, `grid`
 * is a copy made before them.
 *
 * Up to PENTAD_LAPLACE_CHECKED_UPDATES, the reference repeats them all. Beyond that it repeats
 * a seeded sample of patches, the corners among them, each from all the cells that it depends on.
 *
 * That work grows as the cube of the sweeps. So a sample of more than
 * PENTAD_LAPLACE_TRACED_SWEEPS is audited instead: the context's back end replays the run in
 * stages, the reference repeats patches of the first stage, the last and two between, and every
 * cell of `result` must equal the replay. This takes three more grids, and the run's time again.
 *
 * `error` is in units in the last place, -0 being one from +0, and `bound` is 0. `worst` is
 * row * columns + column. `checked` counts the cells of `result` that the reference computed.
 *
 * @return PENTAD_OK, whatever the verdict, or any of the errors.
 */
PENTAD_API pentad_status pentad_laplace_relax_verify(pentad_context *ctx, const pentad_array *grid,
                                                     int64_t sweeps, const pentad_array *result,
                                                     pentad_verification *report);

#endif
