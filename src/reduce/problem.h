/*
 * A reduction as every back end sees it: where the elements lie, which real products of each go
 * into which sum, and the formula that makes a result of the sums.
 */
#ifndef PENTAD_REDUCE_PROBLEM_H
#define PENTAD_REDUCE_PROBLEM_H

#include <pentad/reduce.h>

#include "core/array.h"

/* The sums of one result. Only a variance has the third; an energy is in the first. */
enum { REAL_SUM, IMAGINARY_SUM, SQUARES_SUM, SUMS };

/* The numbers that hold every element of an array exactly, less its offset. */
typedef enum reduce_width { WIDTH_FLOAT32, WIDTH_FLOAT64, WIDTH_NEITHER } reduce_width;

/* Positions and strides in it count real components. */
typedef struct reduce_operand {
    const void *data;
    pentad_type type; /* Of a component. */
    int parts;
    int64_t part_stride; /* 0 if it is real. */
    double offset;
} reduce_operand;

/* A place in both operands and the result, or a step in them. */
typedef struct reduce_place {
    int64_t x, y, result;
} reduce_place;

typedef struct reduce_axis {
    int64_t length;
    reduce_place stride;
} reduce_axis;

/* At least one axis. Kernels run along the first, which is the fastest in x unless it is short. */
typedef struct reduce_space {
    int64_t count;
    int rank;
    reduce_axis axes[PENTAD_MAX_RANK];
} reduce_space;

typedef enum reduce_form {
    FORM_VALUES,
    FORM_SQUARES,          /* |x|^2 */
    FORM_MOMENTS,          /* Both of those. */
    FORM_PRODUCTS,         /* One of x and y is real, or both. */
    FORM_COMPLEX_PRODUCTS, /* Both are complex. */
} reduce_form;

/* In place of a part of y: the factor is 1. */
enum { FACTOR_ONE = -1, MOST_PRODUCTS = 4 };

typedef struct reduce_product {
    int x_part, y_part, sum;
    bool is_negated;
} reduce_product;

typedef struct reduce_formula {
    pentad_reduce_operation operation;
    unsigned used_sums; /* A bit for each. The others are zero. */
    int64_t ddof;
    double x_scale, y_scale;

    /*
     * conj(x) x is summed as an energy, since no bound could show that its imaginary terms cancel.
     * They make 0, or a NaN if the real sum has a term that is not finite.
     */
    bool is_own_conjugate;
    bool is_bare;    /* The sums are the result, with no scale, division or root. */
    bool is_complex; /* If not, the imaginary part of an output is 0. */
} reduce_formula;

typedef struct reduce_output {
    void *data;
    int parts;      /* 2 if it is complex. */
    bool is_single; /* float32, and not float64. */
} reduce_output;

typedef struct reduce_problem {
    reduce_operand x, y; /* y repeats x unless the operation is a dot product. */
    bool reads_y;        /* It is not the same numbers as x. */
    bool skips_nan;
    bool conjugates; /* The imaginary part of x changes sign. */

    /* A 64-bit integer counts as WIDTH_FLOAT64, and kernels watch for those beyond 2^53. */
    reduce_width width;

    reduce_form form;
    int product_count;
    reduce_product products[MOST_PRODUCTS];
    reduce_formula formula;
    reduce_output output;
    reduce_space kept, reduced;
} reduce_problem;

/* The larger number of parts of an element of x and y. */
PENTAD_INLINE int reduce_parts(const reduce_problem *p)
{
    return p->x.parts > p->y.parts ? p->x.parts : p->y.parts;
}

PENTAD_INLINE reduce_place reduce_advance(reduce_place from, reduce_place stride, int64_t steps)
{
    from.x += steps * stride.x;
    from.y += steps * stride.y;
    from.result += steps * stride.result;
    return from;
}

/* Moves to position `index` of the axes from `first_axis` on, of which the first is the fastest. */
PENTAD_INLINE reduce_place reduce_locate(reduce_place from, const reduce_space *space,
                                         int first_axis, int64_t index)
{
#ifdef __CUDA_ARCH__
#pragma unroll 1
#endif
    for (int k = first_axis; k < space->rank; k++) {
        const int64_t rest = k + 1 < space->rank ? index / space->axes[k].length : 0;
        from = reduce_advance(from, space->axes[k].stride, index - rest * space->axes[k].length);
        index = rest;
    }
    return from;
}

/* The place of output number `index` and of its first element. */
PENTAD_INLINE reduce_place reduce_locate_output(const reduce_problem *p, int64_t index)
{
    const reduce_place origin = {0, 0, 0};
    return reduce_locate(origin, &p->kept, 0, index);
}

/* How many runs along its first axis a space has. */
PENTAD_INLINE int64_t reduce_runs(const reduce_space *space)
{
    return space->rank > 1 ? space->count / space->axes[0].length : 1;
}

PENTAD_INLINE bool reduce_is_variance(pentad_reduce_operation operation)
{
    return operation == PENTAD_REDUCE_VAR || operation == PENTAD_REDUCE_STD;
}

PENTAD_INLINE bool reduce_is_average(pentad_reduce_operation operation)
{
    return operation == PENTAD_REDUCE_MEAN || operation == PENTAD_REDUCE_POWER;
}

PENTAD_INLINE bool reduce_is_root(pentad_reduce_operation operation)
{
    return operation == PENTAD_REDUCE_NORM || operation == PENTAD_REDUCE_STD;
}

PENTAD_INLINE bool reduce_is_dot(pentad_reduce_operation operation)
{
    return operation == PENTAD_REDUCE_DOTU || operation == PENTAD_REDUCE_DOTC;
}

PENTAD_INLINE bool reduce_is_energy(pentad_reduce_operation operation)
{
    return operation == PENTAD_REDUCE_ENERGY || operation == PENTAD_REDUCE_NORM ||
           operation == PENTAD_REDUCE_POWER;
}

/* Whether the terms of a sum have two factors, and so both scales. */
PENTAD_INLINE bool reduce_sums_products(pentad_reduce_operation operation, int sum)
{
    if (reduce_is_variance(operation)) return sum == SQUARES_SUM;
    return operation != PENTAD_REDUCE_SUM && operation != PENTAD_REDUCE_MEAN;
}

/* For reading and writing floats as their encodings. */
typedef uint32_t __attribute__((may_alias)) narrow_bits;
typedef uint64_t __attribute__((may_alias)) wide_bits;

/* Writes one part of an element of the result, given as its IEEE 754 encoding. */
PENTAD_INLINE void reduce_store(reduce_output output, int64_t position, int part, uint64_t encoding)
{
    if (output.is_single)
        ((narrow_bits *)output.data)[position * output.parts + part] = (uint32_t)encoding;
    else
        ((wide_bits *)output.data)[position * output.parts + part] = encoding;
}

#endif
