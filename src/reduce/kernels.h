/*
 * What a back end gives the reduction engine: two passes over the terms.
 *
 * `enclose` bounds the sum at the speed of memory, and writes the result if both bounds round
 * alike, as they nearly always do. `accumulate` adds in integers, and is right on any input.
 */
#ifndef PENTAD_REDUCE_KERNELS_H
#define PENTAD_REDUCE_KERNELS_H

#include <pentad/reduce.h>

#include "core/array.h"
#include "core/context.h"

PENTAD_BEGIN_C

/* One contiguous piece of the input. */
typedef struct reduce_terms {
    pentad_reduce_operation operation;
    const void *x, *y; /* `y` repeats `x` unless the operation is a dot product. */
    pentad_type x_type, y_type;
    int64_t count;
    bool is_first, is_last; /* The last piece has the result rounded and written. */
} reduce_terms;

typedef struct reduce_output {
    void *data;
    int parts;      /* 2 if it is complex. */
    bool is_single; /* float32, and not float64. */
    bool is_root;   /* The square root of the sum is wanted. */
} reduce_output;

/* What lasts from piece to piece, and from one pass to the next. */
typedef struct reduce_job {
    reduce_output output;
    void *work;
    bool was_enclosed; /* The first pass ran, or is queued. */
    bool is_settled;   /* The host knows that it wrote the result. A GPU keeps that to itself. */
} reduce_job;

typedef pentad_status (*reduce_pass)(pentad_context *ctx, const reduce_terms *terms,
                                     reduce_job *job);

typedef struct pentad_reduce_kernels {
    size_t (*work_bytes)(const pentad_context *ctx);

    /* Takes one type for both arrays: float32, float64 or a complex one. A GPU takes one piece. */
    reduce_pass enclose;

    /* Takes those types, int64 and uint64, in any pairing. */
    reduce_pass accumulate;
} pentad_reduce_kernels;

PENTAD_DECLARE_KERNELS(pentad_reduce_kernels);

PENTAD_END_C

/* For reading and writing floats as their encodings. */
typedef uint32_t __attribute__((may_alias)) narrow_bits;
typedef uint64_t __attribute__((may_alias)) wide_bits;

/* Real numbers in an element. */
PENTAD_INLINE int reduce_parts(pentad_type type)
{
    return type == PENTAD_COMPLEX64 || type == PENTAD_COMPLEX128 ? 2 : 1;
}

/* Writes one part of the result, given as its IEEE 754 encoding. */
PENTAD_INLINE void reduce_store(reduce_output output, int part, uint64_t encoding)
{
    if (output.is_single)
        ((narrow_bits *)output.data)[part] = (uint32_t)encoding;
    else
        ((wide_bits *)output.data)[part] = encoding;
}

#endif
