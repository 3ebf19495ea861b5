/* Copies between strided arrays of real elements, changing their type, on the host or the GPU. */
#ifndef PENTAD_CORE_CONVERT_H
#define PENTAD_CORE_CONVERT_H

#include <math.h>
#include <string.h>

#include "core/base.h"

PENTAD_BEGIN_C

/* The two parts of a complex array are one more axis. Strides count real elements. */
typedef struct pentad_conversion {
    const void *from;
    void *to;
    pentad_type from_type, to_type;
    int rank; /* At least 1. */
    int64_t count;
    int64_t shape[PENTAD_MAX_RANK + 1];
    int64_t from_strides[PENTAD_MAX_RANK + 1], to_strides[PENTAD_MAX_RANK + 1];
} pentad_conversion;

/* Both arrays are checked, of one shape, and both on the host or both on the device. */
pentad_status pentad_convert(pentad_context *ctx, const pentad_array *from, const pentad_array *to);

PENTAD_END_C

PENTAD_INLINE float pentad_float_of_bits(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Without branches or subnormal operands, so that a loop of these runs in vectors at one speed. */
PENTAD_INLINE float pentad_widen_float16(uint16_t bits)
{
    const uint32_t exponent = bits >> 10 & 31;
    const uint32_t is_tiny = 0 - (uint32_t)(exponent == 0);
    const uint32_t is_special = 0 - (uint32_t)(exponent == 31);
    const uint32_t sign = (uint32_t)(bits >> 15) << 31;
    const uint32_t rebias = 112 + (is_special & 112) + (is_tiny & 1);
    const float moved = pentad_float_of_bits(sign + ((bits & 0x7FFFU) << 13) + (rebias << 23));

    /* A subnormal gained a leading bit, of 2^-14. */
    return copysignf(moved - pentad_float_of_bits(is_tiny & (sign + (113U << 23))), moved);
}

PENTAD_INLINE float pentad_widen_bfloat16(uint16_t bits)
{
    return pentad_float_of_bits((uint32_t)bits << 16);
}

/* `count` elements along one axis. Positions and steps count elements. */
typedef struct pentad_conversion_run {
    int64_t from, from_step, to, to_step, count;
} pentad_conversion_run;

/* Finds element number `index`, counted in C order. */
PENTAD_INLINE pentad_conversion_run pentad_locate_element(const pentad_conversion *c, int64_t index)
{
    pentad_conversion_run run = {0, 0, 0, 0, 1};
    for (int axis = c->rank - 1; axis >= 0; axis--) {
        const int64_t position = axis ? index % c->shape[axis] : index;
        index = axis ? index / c->shape[axis] : 0;
        run.from += position * c->from_strides[axis];
        run.to += position * c->to_strides[axis];
    }
    return run;
}

// NOLINTBEGIN(bugprone-macro-parentheses,bugprone-signed-char-misuse): the arguments are types.
#define CONVERT_LOOP(From, To, decode)                                                             \
    for (int64_t k = 0; k < run.count; k++)                                                        \
        ((To *)c->to)[run.to + k * run.to_step] =                                                  \
            (To)decode(((const From *)c->from)[run.from + k * run.from_step]);                     \
    return

#define CONVERT_FLOATING(From, decode)                                                             \
    if (c->to_type == PENTAD_FLOAT32) {                                                            \
        CONVERT_LOOP(From, float, decode);                                                         \
    }                                                                                              \
    CONVERT_LOOP(From, double, decode)

/* Wrapping gives the same bits whether the target is signed or not. */
#define CONVERT_INTEGER(From)                                                                      \
    switch (c->to_type) {                                                                          \
    case PENTAD_INT8:                                                                              \
    case PENTAD_UINT8: CONVERT_LOOP(From, uint8_t, +);                                             \
    case PENTAD_INT16:                                                                             \
    case PENTAD_UINT16: CONVERT_LOOP(From, uint16_t, +);                                           \
    case PENTAD_INT32:                                                                             \
    case PENTAD_UINT32: CONVERT_LOOP(From, uint32_t, +);                                           \
    case PENTAD_INT64:                                                                             \
    case PENTAD_UINT64: CONVERT_LOOP(From, uint64_t, +);                                           \
    default: CONVERT_FLOATING(From, +);                                                            \
    }

PENTAD_INLINE void pentad_convert_run(const pentad_conversion *c, pentad_conversion_run run)
{
    switch (c->from_type) {
    case PENTAD_INT8: CONVERT_INTEGER(int8_t)
    case PENTAD_UINT8: CONVERT_INTEGER(uint8_t)
    case PENTAD_INT16: CONVERT_INTEGER(int16_t)
    case PENTAD_UINT16: CONVERT_INTEGER(uint16_t)
    case PENTAD_INT32: CONVERT_INTEGER(int32_t)
    case PENTAD_UINT32: CONVERT_INTEGER(uint32_t)
    case PENTAD_INT64: CONVERT_INTEGER(int64_t)
    case PENTAD_UINT64: CONVERT_INTEGER(uint64_t)
    case PENTAD_FLOAT16: CONVERT_FLOATING(uint16_t, pentad_widen_float16);
    case PENTAD_BFLOAT16: CONVERT_FLOATING(uint16_t, pentad_widen_bfloat16);
    case PENTAD_FLOAT32: CONVERT_FLOATING(float, +);
    default: CONVERT_FLOATING(double, +);
    }
}

// NOLINTEND(bugprone-macro-parentheses,bugprone-signed-char-misuse)

#endif
