/* Grids for the tests. All are contiguous host matrices of float32 or float64 unless said. */
#ifndef TESTS_LAPLACE_GRIDS_H
#define TESTS_LAPLACE_GRIDS_H

#include <pentad/laplace.h>

#include "support.h"

#define FOR_EACH_PRECISION(type)                                                                   \
    for (pentad_type type = PENTAD_FLOAT32; (type) <= PENTAD_FLOAT64; (type)++)

/* For costly tests of code that all instruction sets share: the GPU, and the CPU's baseline. */
pentad_context *context_for_costly_test(void **state);

pentad_array zero_grid(pentad_type type, int64_t rows, int64_t columns);
pentad_array random_grid(pentad_type type, int64_t rows, int64_t columns);

double cell(const pentad_array *grid, int64_t row, int64_t column);
void set_cell(const pentad_array *grid, int64_t row, int64_t column, double value);

typedef pentad_status relax_function(pentad_context *ctx, const pentad_array *grid, int64_t sweeps,
                                     const pentad_array *result);

/*
 * Way 0 is pentad_laplace_relax(). On the GPU, where it applies, way 1 forces the kernel of large
 * grids on contiguous device arrays, so that small grids can test it. NULL past the last.
 */
relax_function *way_to_relax(const pentad_array *grid, int k);

/* Sweeps a copy in the memory of the back end under test, in every way; they must agree. */
pentad_array relaxed(pentad_context *ctx, const pentad_array *grid, int64_t sweeps);

/* `grid` may be any host matrix. */
pentad_array relaxed_by_reference(const pentad_array *grid, pentad_type type, int64_t sweeps);

/* `got` may be in any memory, with any strides. `sweeps` is for the message. */
void assert_same_bits(pentad_context *ctx, const pentad_array *got, const pentad_array *wanted,
                      int64_t sweeps);

#endif
