/* From the balls of a first pass to a result, if they leave no doubt about it. */
#ifndef PENTAD_REDUCE_SETTLE_H
#define PENTAD_REDUCE_SETTLE_H

#include "reduce/ball.h"
#include "reduce/problem.h"

typedef struct verdict {
    real parts[2]; /* Rounded to the output's precision. */
    truth is_sure;
} verdict;

/* n (the sum of |x|^2) - |the sum of x|^2 */
BALL_INLINE ball ball_spread(const ball sums[SUMS], real count, bool is_complex)
{
    ball square = ball_multiply(sums[REAL_SUM], sums[REAL_SUM]);
    if (is_complex)
        square = ball_add(square, ball_multiply(sums[IMAGINARY_SUM], sums[IMAGINARY_SUM]));
    return ball_add(ball_multiply(sums[SQUARES_SUM], ball_of(count)), ball_negate(square));
}

/* Scales, divides and takes the root. Too few elements add to `is_nan`. */
BALL_INLINE ball apply_formula(ball b, real count, const reduce_formula *formula, truth *is_nan)
{
    const pentad_reduce_operation operation = formula->operation;
    const bool is_variance = reduce_is_variance(operation);
    if (formula->x_scale != 1) b = ball_multiply(b, ball_of(real_of(formula->x_scale)));
    if (formula->y_scale != 1 && (is_variance || reduce_sums_products(operation, REAL_SUM)))
        b = ball_multiply(b, ball_of(real_of(formula->y_scale)));
    if (is_variance || reduce_is_average(operation)) {
        b = ball_divide(b, count);
        *is_nan |= count == 0;
    }
    if (is_variance) {
        b = ball_divide(b, count - (double)formula->ddof);
        *is_nan |= count <= (double)formula->ddof;
    }
    if (reduce_is_root(operation)) b = ball_root(b);
    return b;
}

/* Gives whether one part of the result is sure. It is a NaN wherever `is_nan` says so. */
BALL_INLINE truth settle_part(ball b, truth is_nan, real count, const reduce_formula *formula,
                              bool is_single, real *value)
{
    if (!formula->is_bare) b = apply_formula(b, count, formula, &is_nan);
    const truth is_sure = ball_round(b, is_single, value);
    *value = real_select(is_nan, real_of(NAN), *value);
    return is_sure | is_nan;
}

/*
 * A head is a NaN only if its exact sum is one. Any other trouble shows in the tail or the radius.
 * `used_sums` is the formula's own, passed apart so that a caller can make it a constant.
 */
BALL_INLINE verdict settle(const ball sums[SUMS], real count, const reduce_formula *formula,
                           unsigned used_sums, bool is_single)
{
    const bool is_complex = used_sums >> IMAGINARY_SUM & 1;
    verdict v;
    ball first = sums[REAL_SUM];
    truth is_nan = first.head != first.head;
    if (used_sums >> SQUARES_SUM & 1) {
        is_nan |= sums[SQUARES_SUM].head != sums[SQUARES_SUM].head;
        first = ball_spread(sums, count, is_complex);
    }
    v.is_sure = settle_part(first, is_nan, count, formula, is_single, &v.parts[0]);
    v.parts[1] = real_select(is_nan, real_of(formula->is_own_conjugate ? NAN : 0.0), real_of(0.0));
    if (is_complex && !(used_sums >> SQUARES_SUM & 1)) {
        const ball second = sums[IMAGINARY_SUM];
        v.is_sure &=
            settle_part(second, second.head != second.head, count, formula, is_single, &v.parts[1]);
    }
    return v;
}

#endif
