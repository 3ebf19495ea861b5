/*
 * Enclosures of a sum: head + low <= exact <= head + high. The head takes what it can hold
 * exactly, and the bounds take the rest, rounded outwards. So an enclosure needs no error analysis,
 * survives underflow, and has no width if nothing was rounded, which lets exact ties through.
 * After an overflow or a term that is not finite, it is not finite either and settles nothing.
 */
#ifndef PENTAD_REDUCE_ENCLOSURE_H
#define PENTAD_REDUCE_ENCLOSURE_H

#include <math.h>
#include <string.h>

#include "reduce/kernels.h"

typedef struct enclosure {
    double head, low, high;
} enclosure;

/* What a first pass sums, with the arrays seen as runs of real components. */
typedef enum enclosure_form {
    FORM_VALUES,  /* Even and odd components apart. */
    FORM_SQUARES, /* The same, squared. */
    FORM_PRODUCTS,
    FORM_COMPLEX_SQUARES,
    FORM_COMPLEX_PRODUCTS,
    FORM_CONJUGATE_PRODUCTS
} enclosure_form;

PENTAD_INLINE enclosure_form enclosure_form_of(const reduce_terms *terms)
{
    const bool is_square = terms->x == terms->y;
    if (terms->operation == PENTAD_REDUCE_SUM) return FORM_VALUES;
    if (reduce_parts(terms->x_type) == 1) return is_square ? FORM_SQUARES : FORM_PRODUCTS;
    if (terms->operation == PENTAD_REDUCE_SUMSQ || terms->operation == PENTAD_REDUCE_DOTU)
        return is_square ? FORM_COMPLEX_SQUARES : FORM_COMPLEX_PRODUCTS;

    /* The imaginary terms of conj(x) x cancel exactly, which no enclosure could show. */
    return is_square ? FORM_SQUARES : FORM_CONJUGATE_PRODUCTS;
}

/* Whether the form's two sums are halves of one real result, and not the parts of a complex one. */
PENTAD_INLINE bool enclosure_is_real(const reduce_terms *terms)
{
    return reduce_parts(terms->x_type) == 1 || enclosure_form_of(terms) == FORM_SQUARES;
}

/* Adds `term` to `*sum`, and gives exactly what rounding dropped (Knuth's TwoSum). */
PENTAD_INLINE double two_sum(double *sum, double term)
{
    const double before = *sum;
    *sum = before + term;
    const double taken = *sum - before;
    return (before - (*sum - taken)) + (term - taken);
}

PENTAD_INLINE double add_down(double a, double b)
{
#ifdef __CUDA_ARCH__
    return __dadd_rd(a, b);
#else
    const double dropped = two_sum(&a, b);
    return dropped >= 0 ? a : nextafter(a, -INFINITY);
#endif
}

PENTAD_INLINE double add_up(double a, double b)
{
#ifdef __CUDA_ARCH__
    return __dadd_ru(a, b);
#else
    return -add_down(-a, -b);
#endif
}

PENTAD_INLINE void enclosure_add(enclosure *sum, double term)
{
    const double dropped = two_sum(&sum->head, term);
    sum->low = add_down(sum->low, dropped);
    sum->high = add_up(sum->high, dropped);
}

PENTAD_INLINE void enclosure_merge(enclosure *sum, enclosure other)
{
    const double dropped = two_sum(&sum->head, other.head);
    sum->low = add_down(sum->low, add_down(dropped, other.low));
    sum->high = add_up(sum->high, add_up(dropped, other.high));
}

/*
 * Encloses the square root by one Newton step from its rounded value r. With a residual of d r^2
 * the step errs by at most d^2 r / 2, and the margin covers that and the step's own rounding.
 */
PENTAD_INLINE enclosure enclosure_root(enclosure sum)
{
    if (sum.head == 0 && sum.low == 0 && sum.high == 0) return sum;

    const double root = sqrt(sum.head + sum.low);
    const double square = root * root;
    enclosure_add(&sum, -square);
    enclosure_add(&sum, -fma(root, root, -square)); /* Exact, this far from underflow. */
    const double least = add_down(sum.head, sum.low);
    const double most = add_up(sum.head, sum.high);

    const double residual = (fabs(least) + fabs(most)) / square;
    const double margin = (residual * residual + 0x1p-100) * root;
    sum.head = square > 0x1p-900 && residual < 0.5 ? root : NAN;
    sum.low = least / (2 * root) - margin;
    sum.high = most / (2 * root) + margin;
    return sum;
}

PENTAD_INLINE uint64_t double_bits(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/*
 * The encoding of head + tail, rounded once. Rounding to odd first makes the second rounding, to
 * float32, harmless.
 */
PENTAD_INLINE uint64_t round_pair(double head, double tail, bool is_single)
{
    const double nearest = head + tail;
    if (nearest == 0) return 0;
    if (!is_single) return double_bits(nearest);

    const double below = add_down(head, tail);
    const float narrow = (float)(double_bits(below) & 1 ? below : add_up(head, tail));
    uint32_t bits;
    memcpy(&bits, &narrow, sizeof bits);
    return bits;
}

/* Whether both bounds round to one encoding, which is then the sum's. */
PENTAD_INLINE bool enclosure_round(enclosure sum, bool is_single, uint64_t *encoding)
{
    *encoding = round_pair(sum.head, sum.low, is_single);
    return isfinite(sum.head + sum.low) && isfinite(sum.head + sum.high) &&
           *encoding == round_pair(sum.head, sum.high, is_single);
}

/* Writes the result and gives true, if the two sums of a form leave no doubt about it. */
PENTAD_INLINE bool enclosure_settle(enclosure first, enclosure second, bool is_real,
                                    reduce_output output)
{
    if (is_real) enclosure_merge(&first, second);
    if (output.is_root) first = enclosure_root(first);
    uint64_t real = 0;
    uint64_t imaginary = 0;
    if (!enclosure_round(first, output.is_single, &real)) return false;
    if (!is_real && !enclosure_round(second, output.is_single, &imaginary)) return false;
    reduce_store(output, 0, real);
    if (output.parts == 2) reduce_store(output, 1, imaginary);
    return true;
}

#endif
