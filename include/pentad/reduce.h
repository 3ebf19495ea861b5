/**
 * Correctly rounded sums, dot products, norms and statistics of real and complex arrays.
 *
 * A result is the exact value, products included, rounded once to nearest with ties to even. The
 * real and imaginary parts round separately. No order, stride, thread count or back end changes a
 * bit, and nor does the caller's rounding mode or flush-to-zero setting.
 *
 * - Only the final value overflows or underflows: 1e308 + 1e308 - 1e308 is 1e308.
 * - An exact zero and an empty sum are +0. Any other value that rounds to zero keeps its sign.
 * - Each part is a sum of real products. A NaN, 0 times infinity, or infinite terms of both signs
 *   make it the positive quiet NaN without payload. Otherwise an infinite term makes it infinite.
 * - The mean and power of no elements are that NaN. So are the variance and deviation of `ddof`
 *   elements or fewer, and of elements that are not all finite.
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
    PENTAD_REDUCE_NORM = 5,   /**< The square root of the exact energy. */
    PENTAD_REDUCE_MEAN = 6,   /**< The sum over n, the number of elements. */
    PENTAD_REDUCE_POWER = 7,  /**< The energy over n. */
    PENTAD_REDUCE_VAR = 8,    /**< The sum of |x - mean|^2, over n - ddof. */
    PENTAD_REDUCE_STD = 9     /**< The square root of the exact variance. */
} pentad_reduce_operation;

/** "sum", "sumsq" and so on, or "unknown". */
PENTAD_API const char *pentad_reduce_operation_name(pentad_reduce_operation operation);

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

/** What an array's numbers stand for: each real component is (stored - offset) scale, exactly. */
typedef struct pentad_reduce_encoding {
    double offset; /**< Finite. Default: 0. */
    double scale;  /**< Finite and not zero. Default: 1. */

    /**
     * The array is of a real type, and its last axis, of length 2 and any stride, holds the real
     * and imaginary parts of complex elements: integer IQ samples, or two channels of many. That
     * axis then counts neither in `axes` nor in the shape. Default: false.
     */
    bool paired;
    char reserved[7]; /**< Zero. */
} pentad_reduce_encoding;

#define PENTAD_REDUCE_ALL_AXES UINT32_MAX

/** Fill with pentad_reduce_options_init(), then change the fields you need. */
typedef struct pentad_reduce_options {
    size_t size;
    pentad_reduce_operation operation; /**< Default: the sum. */
    uint32_t axes; /**< Bit k is set if axis k is reduced. Default: PENTAD_REDUCE_ALL_AXES. */
    int64_t ddof;  /**< For the variance and deviation: 0, the default, or more. */
    pentad_reduce_encoding x, y;

    /** An element with a NaN in any part, in x or y, is left out and not counted. Default: no. */
    bool skip_nan;
    char reserved[7]; /**< Zero. */
} pentad_reduce_options;

PENTAD_API void pentad_reduce_options_init(pentad_reduce_options *options, size_t size);

/**
 * Reduces `x`, or `x` and `y`, along the chosen axes into `result`. `options` may be NULL.
 *
 * `x` has any type, shape and strides, and each element counts at its exact value, 64-bit integers
 * included. `y` is NULL unless the operation is a dot product; then it has the shape of `x` and any
 * type, and a stride of 0 repeats it along an axis. A real element has no imaginary part, so none
 * meets an infinity in a product.
 *
 * `result` has the shape of the axes that are kept, give or take axes of length 1, and does not
 * overlap an input. Its type chooses the precision: float32, float64, complex64 or complex128. A
 * real result may go in a complex array. If all arrays are on the device, the call waits for the
 * GPU only to enlarge its work space. Host arrays reach it in pieces, and may exceed its memory.
 *
 * @return PENTAD_OK, PENTAD_ERROR_ARGUMENT, PENTAD_ERROR_MEMORY, PENTAD_ERROR_DEVICE or
 *         PENTAD_ERROR_CANCELLED.
 */
PENTAD_API pentad_status pentad_reduce(pentad_context *ctx, const pentad_array *x,
                                       const pentad_array *y, const pentad_reduce_options *options,
                                       const pentad_array *result);

/**
 * The type that suits the result for arrays of types `x` and `y`. `options` may be NULL.
 *
 * `y` is PENTAD_TYPE_AUTO if there is no second array. `precision` is PENTAD_FLOAT32,
 * PENTAD_FLOAT64, or PENTAD_TYPE_AUTO for the inputs' own: float32 if all are float16, bfloat16,
 * float32 or complex64, and otherwise float64.
 */
PENTAD_API pentad_type pentad_reduce_result_type(pentad_type x, pentad_type y,
                                                 const pentad_reduce_options *options,
                                                 pentad_type precision);

/**
 * Checks `result` against the reference, which adds every term again in integer arithmetic: all of
 * it up to 4,096 elements, and otherwise a sample of that many.
 *
 * The error is the number of representable values from an element to the right one, in the worse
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

/* ---- Accumulators ---- */

/**
 * The exact sums behind a result, kept open for data that comes in parts. However the data is split
 * among calls, accumulators and machines, rounding gives the bits of pentad_reduce() on the whole.
 * One holds about 7 KB for each element of the result.
 */
typedef struct pentad_reduce_accumulator pentad_reduce_accumulator;

/**
 * Makes an empty accumulator for the `operation` and `ddof` of `options`, and for a result of this
 * shape; rank 0 is one value. `ctx` outlives it. On failure `*out` is NULL.
 *
 * @return PENTAD_OK, PENTAD_ERROR_ARGUMENT or PENTAD_ERROR_MEMORY.
 */
PENTAD_API pentad_status pentad_reduce_accumulator_create(pentad_context *ctx, int rank,
                                                          const int64_t *shape,
                                                          const pentad_reduce_options *options,
                                                          pentad_reduce_accumulator **out);

/** NULL is allowed. */
PENTAD_API void pentad_reduce_accumulator_destroy(pentad_reduce_accumulator *accumulator);

/**
 * Adds the terms that pentad_reduce() would sum, to which the accumulator is as `result`.
 *
 * `options` has the accumulator's operation, and its `ddof` has no effect; NULL stands for the
 * defaults of the rest. Types, axes and encodings may change from call to call, and even an empty
 * array counts towards the result's type. A call on device arrays does not wait for the GPU, unless
 * a scale changes, or dotc changes between two arrays and one with itself.
 *
 * @return As pentad_reduce(). PENTAD_ERROR_ARGUMENT leaves the sums as they were. After a failure
 *         that may have left part of the terms added, every later call but destroy is refused.
 */
PENTAD_API pentad_status pentad_reduce_accumulator_add(pentad_reduce_accumulator *accumulator,
                                                       const pentad_array *x, const pentad_array *y,
                                                       const pentad_reduce_options *options);

/**
 * Adds the sums of `other`, which keeps them. It may belong to another context.
 *
 * @return PENTAD_OK; PENTAD_ERROR_ARGUMENT if the operations, shapes or `ddof` differ, or if more
 *         than 2^63 - 1 elements would be counted; or PENTAD_ERROR_DEVICE.
 */
PENTAD_API pentad_status pentad_reduce_accumulator_merge(pentad_reduce_accumulator *accumulator,
                                                         pentad_reduce_accumulator *other);

/**
 * Collective (see <pentad/ranks.h>): gives every rank's accumulator the sums of all of them, as if
 * they were merged. A second call would count them again. On an ordinary context nothing changes.
 *
 * The sums travel in one all-reduce of integers: about 100 bytes a value for ordinary data, and
 * never more than 7 KB. A rank may have added nothing, but `accumulator` is NULL on none.
 *
 * @return As pentad_reduce_accumulator_merge(), PENTAD_ERROR_MEMORY or PENTAD_ERROR_TRANSPORT. Any
 *         failure but the last leaves the sums of every rank as they were.
 */
PENTAD_API pentad_status
pentad_reduce_accumulator_all_reduce(pentad_reduce_accumulator *accumulator);

/** Changes `ddof`, which affects only the rounding. */
PENTAD_API pentad_status pentad_reduce_accumulator_set_ddof(pentad_reduce_accumulator *accumulator,
                                                            int64_t ddof);

/**
 * Rounds the sums so far, on the host, and keeps them. `result` is as for pentad_reduce().
 * `counts`, int64 of the same shape, receives how many elements each value covers.
 * Either may be NULL.
 */
PENTAD_API pentad_status pentad_reduce_accumulator_round(pentad_reduce_accumulator *accumulator,
                                                         const pentad_array *result,
                                                         const pentad_array *counts);

/**
 * As pentad_reduce_verify(), with the reference's rounding of these sums. To check the sums too,
 * call it on a second accumulator that took the same data in a context of the reference back end.
 */
PENTAD_API pentad_status pentad_reduce_accumulator_verify(pentad_reduce_accumulator *accumulator,
                                                          const pentad_array *result,
                                                          pentad_verification *report);

typedef struct pentad_reduce_accumulator_info {
    size_t size;
    pentad_reduce_operation operation;

    /** What pentad_reduce_result_type() gives for all that was added; float64 for nothing. */
    pentad_type result_type;
    int64_t ddof;
    int64_t shape[PENTAD_MAX_RANK];
    int rank;
    int32_t reserved; /**< Zero. */
} pentad_reduce_accumulator_info;

/** `size` is sizeof *info. */
PENTAD_API pentad_status
pentad_reduce_accumulator_describe(const pentad_reduce_accumulator *accumulator,
                                   pentad_reduce_accumulator_info *info, size_t size);

/**
 * Writes the accumulator as bytes, with a version and a checksum. Every later release opens them,
 * on any machine. Equal sums and counts, from data of one result type, give equal bytes.
 *
 * `*size` receives their number. If `bytes` is NULL, that is all; otherwise it is host memory of
 * `capacity` bytes, and too few of them are PENTAD_ERROR_ARGUMENT.
 */
PENTAD_API pentad_status pentad_reduce_accumulator_save(pentad_reduce_accumulator *accumulator,
                                                        void *bytes, size_t capacity, size_t *size);

/**
 * Makes a saved accumulator again. On failure `*out` is NULL.
 *
 * @return PENTAD_OK, PENTAD_ERROR_ARGUMENT, PENTAD_ERROR_MEMORY, or PENTAD_ERROR_DATA for bytes
 *         that are no accumulator, are damaged, or are of a later version.
 */
PENTAD_API pentad_status pentad_reduce_accumulator_load(pentad_context *ctx, const void *bytes,
                                                        size_t size,
                                                        pentad_reduce_accumulator **out);

#endif
