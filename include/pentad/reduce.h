/**
 * Correctly rounded sums, dot products and norms of real and complex arrays.
 *
 * A result is the exact value, products included, rounded once to nearest with ties to even. The
 * real and imaginary parts round separately. No order, stride, thread count or back end changes a
 * bit, and nor does the caller's rounding mode or flush-to-zero setting.
 *
 * - Only the final value overflows or underflows: 1e308 + 1e308 - 1e308 is 1e308.
 * - An exact zero and an empty sum are +0. Any other value that rounds to zero keeps its sign.
 * - Each part is a sum of real products. A NaN, 0 times infinity, or infinite terms of both signs
 *   make it the positive quiet NaN without payload. Otherwise an infinite term makes it infinite.
 */
#ifndef PENTAD_REDUCE_H
#define PENTAD_REDUCE_H

#include <pentad/core.h>

typedef enum pentad_reduce_operation {
    PENTAD_REDUCE_SUM = 0,    /**< The sum of x. */
    PENTAD_REDUCE_SUMSQ = 1,  /**< The sum of x x, which is complex if x is. */
    PENTAD_REDUCE_DOTU = 2,   /**< The sum of x y. */
    PENTAD_REDUCE_DOTC = 3,   /**< The sum of conj(x) y. */
    PENTAD_REDUCE_ENERGY = 4, /**< The sum of |x|^2, which is real. */
    PENTAD_REDUCE_NORM = 5    /**< The square root of the exact energy. */
} pentad_reduce_operation;

/**
 * Reduces every element of `x`, or of `x` and `y`, to one float64 value on the host.
 *
 *     pentad_array x = pentad_vector(masses, PENTAD_FLOAT64, count);
 *     double total;
 *     pentad_status status = pentad_reduce_scalar(ctx, &x, NULL, PENTAD_REDUCE_SUM, &total, NULL);
 *
 * The arrays are as for pentad_reduce(). `imaginary` may be NULL if the result is real.
 *
 * @return PENTAD_OK, PENTAD_ERROR_ARGUMENT, PENTAD_ERROR_MEMORY, PENTAD_ERROR_DEVICE or
 *         PENTAD_ERROR_CANCELLED.
 */
PENTAD_API pentad_status pentad_reduce_scalar(pentad_context *ctx, const pentad_array *x,
                                              const pentad_array *y,
                                              pentad_reduce_operation operation, double *real,
                                              double *imaginary);

/** Fill with pentad_reduce_options_init(), then change the fields you need. */
typedef struct pentad_reduce_options {
    size_t size;
    pentad_reduce_operation operation; /**< Default: the sum. */
    int32_t reserved;                  /**< Zero. */
} pentad_reduce_options;

PENTAD_API void pentad_reduce_options_init(pentad_reduce_options *options, size_t size);

/**
 * Reduces every element of `x`, or of `x` and `y`, into `result`. `options` may be NULL.
 *
 * `x` has any type, shape and strides, and each element counts at its exact value, 64-bit integers
 * included. `y` is NULL unless the operation is a dot product; then it has the shape of `x` and any
 * type. A real element has no imaginary part, so none meets an infinity in a product.
 *
 * `result` has one element, and its type chooses the precision: float32, float64, complex64 or
 * complex128. A real result may go in a complex array. If all arrays are on the device, the call
 * never waits for the GPU. Host arrays reach the GPU in pieces, and may exceed its memory.
 *
 * @return PENTAD_OK, PENTAD_ERROR_ARGUMENT, PENTAD_ERROR_MEMORY, PENTAD_ERROR_DEVICE or
 *         PENTAD_ERROR_CANCELLED.
 */
PENTAD_API pentad_status pentad_reduce(pentad_context *ctx, const pentad_array *x,
                                       const pentad_array *y, const pentad_reduce_options *options,
                                       const pentad_array *result);

/**
 * The type that suits the result of an operation on elements of types `x` and `y`.
 *
 * `y` is PENTAD_TYPE_AUTO if there is no second array. `precision` is PENTAD_FLOAT32,
 * PENTAD_FLOAT64, or PENTAD_TYPE_AUTO for the inputs' own: float32 if all are float16, float32 or
 * complex64, and otherwise float64.
 */
PENTAD_API pentad_type pentad_reduce_result_type(pentad_type x, pentad_type y,
                                                 pentad_reduce_operation operation,
                                                 pentad_type precision);

/**
 * Checks `result` against the reference, which adds every term again in integer arithmetic.
 *
 * The error is the number of representable values from the result to the right one, in the worse
 * of its parts, with -0 one step below +0. The bound is 0: every bit must match. The right NaN has
 * no error, and any other mismatch that involves a NaN has an infinite one.
 *
 * @return As pentad_reduce().
 */
PENTAD_API pentad_status pentad_reduce_verify(pentad_context *ctx, const pentad_array *x,
                                              const pentad_array *y,
                                              const pentad_reduce_options *options,
                                              const pentad_array *result,
                                              pentad_verification *report);

#endif
