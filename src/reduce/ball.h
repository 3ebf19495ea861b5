/*
 * Balls: a value lies within `radius` of head + tail. They carry a sum through the few operations
 * that make a result of it, in rounding to nearest, on a GPU thread or in each lane of a vector.
 *
 * A radius may be short by a few roundings of its own, so ball_round() doubles it. It is zero if
 * nothing was rounded, which lets exact ties through, and an overflow shows in it or in the tail.
 */
#ifndef PENTAD_REDUCE_BALL_H
#define PENTAD_REDUCE_BALL_H

#include <math.h>

#ifdef __CUDACC__

#define BALL_INLINE static __device__ __forceinline__
typedef double real;
typedef bool truth;

#define real_of(x) (x)
#define real_abs fabs
#define real_fma fma
#define real_sqrt sqrt
#define real_select(condition, if_true, if_false) ((condition) ? (if_true) : (if_false))
#define real_as_float32(x) static_cast<double>(static_cast<float>(x))
#define real_bits __double_as_longlong
#define holds_anywhere(condition) (condition)

#else

#include "core/simd.h"

#define BALL_INLINE PENTAD_INLINE
typedef vf64 real;
typedef vi64 truth;

#define real_of vf64_splat
#define real_abs vf64_abs
#define real_fma vf64_fma
#define real_sqrt vf64_sqrt
#define real_select vf64_select
#define real_as_float32 vf64_round_to_float
#define real_bits(x) ((vi64)(x))
#define holds_anywhere(condition) vi32_any((vi32)(condition))

#endif

/* Above this, the error of a product is a float64. Errors that underflow sum to less than FLOOR. */
#define BALL_LEAST_EXACT 0x1p-900
#define BALL_FLOOR 0x1p-1000

/* Of a product or a root of normalised balls, whose tails are formed in float64. */
#define BALL_RELATIVE_ERROR 0x1p-100

typedef struct ball {
    real head, tail, radius;
} ball;

/* Adds `term` to `*sum`, and gives exactly what rounding dropped (Knuth's TwoSum). */
BALL_INLINE real two_sum(real *sum, real term)
{
    const real before = *sum;
    *sum = before + term;
    const real taken = *sum - before;
    return (before - (*sum - taken)) + (term - taken);
}

BALL_INLINE ball ball_of(real value)
{
    const ball b = {value, real_of(0.0), real_of(0.0)};
    return b;
}

BALL_INLINE ball ball_negate(ball b)
{
    b.head = -b.head;
    b.tail = -b.tail;
    return b;
}

/* Leaves the tail below half a unit in the head's last place. */
BALL_INLINE ball ball_normalise(ball b)
{
    b.tail = two_sum(&b.head, b.tail);
    return b;
}

BALL_INLINE ball ball_add(ball a, ball b)
{
    const real dropped = two_sum(&a.head, b.head);
    const real lost = real_abs(two_sum(&a.tail, b.tail));
    a.radius = (a.radius + b.radius) + (lost + real_abs(two_sum(&a.tail, dropped)));
    return a;
}

BALL_INLINE ball ball_multiply(ball a, ball b)
{
    a = ball_normalise(a);
    b = ball_normalise(b);
    const real head = a.head * b.head;
    const real tail = real_fma(a.head, b.head, -head) + (a.head * b.tail + a.tail * b.head);

    const real a_slack = real_abs(a.tail) + a.radius, b_slack = real_abs(b.tail) + b.radius;
    const truth underflows = (real_abs(head) < BALL_LEAST_EXACT) & (a.head != 0) & (b.head != 0);
    const real rounding =
        real_select((a_slack + b_slack > 0) | underflows,
                    real_abs(head) * BALL_RELATIVE_ERROR + BALL_FLOOR, real_of(0.0));
    const ball result = {head, tail,
                         a.radius * (real_abs(b.head) + b_slack) +
                             b.radius * (real_abs(a.head) + a_slack) + rounding};
    return result;
}

/*
 * By a whole number up to 2^50, which makes every remainder here exact. The tail is corrected once
 * so that a quotient which is an exact tie comes out as one.
 */
BALL_INLINE ball ball_divide(ball b, real n)
{
    const real inverse = 1 / n;
    const real head = b.head * inverse;
    real rest = real_fma(-head, n, b.head);
    const real lost = two_sum(&rest, b.tail);
    const real guess = rest * inverse;
    const real tail = real_fma(real_fma(-guess, n, rest), inverse, guess);
    const real doubt = b.radius + real_abs(lost) + real_abs(real_fma(-tail, n, rest));
    const ball result = {head, tail, real_select(doubt == 0, doubt, doubt * inverse + BALL_FLOOR)};
    return result;
}

/* One Newton step from the rounded root. The true value is not negative. */
BALL_INLINE ball ball_root(ball b)
{
    b = ball_normalise(b);
    const truth is_zero = (b.head == 0) & (b.radius == 0);
    const real root = real_sqrt(real_select(b.head > BALL_LEAST_EXACT, b.head, real_of(NAN)));
    const real inverse = 1 / root;
    const real tail = (real_fma(-root, root, b.head) + b.tail) * 0.5 * inverse;
    const real radius = b.radius * inverse + root * BALL_RELATIVE_ERROR;
    const ball result = {real_select(is_zero, b.head, root), real_select(is_zero, b.head, tail),
                         real_select(is_zero, b.radius, radius)};
    return result;
}

/* Whether the whole ball rounds to one number of the precision, which it then gives. */
BALL_INLINE truth ball_round(ball b, bool is_single, real *value)
{
    if (!holds_anywhere(real_abs(b.tail) + b.radius != 0)) { /* As in most short float32 sums. */
        *value = is_single ? real_as_float32(b.head + 0.0) : b.head + 0.0;
        return b.radius == 0;
    }
    if (is_single) { /* Its ends are then float64 numbers, which round only once more. */
        b.radius += real_abs(two_sum(&b.tail, b.head));
        b.head = real_of(0.0);
    }
    const real reach =
        real_select(b.radius == 0, b.radius, 2 * b.radius + real_abs(b.tail) * 0x1p-51);
    real low = b.head + (b.tail - reach), high = b.head + (b.tail + reach);
    const truth is_finite = real_abs(low) + real_abs(high) < INFINITY;
    low += 0.0; /* An exact zero is +0. */
    high += 0.0;
    if (is_single) {
        low = real_as_float32(low);
        high = real_as_float32(high);
    }
    *value = low;
    return is_finite & (real_bits(low) == real_bits(high));
}

#endif
