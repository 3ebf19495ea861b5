/* Jacobi sweeps, as plainly as they can be written. */
#ifndef PENTAD_LAPLACE_REFERENCE_H
#define PENTAD_LAPLACE_REFERENCE_H

#include "core/base.h"

/* One sweep between contiguous host grids of `type`, float32 or float64, that do not overlap. */
void pentad_reference_sweep(pentad_type type, const void *from, int64_t rows, int64_t columns,
                            void *to);

#endif
