/* Single elements of host arrays, whatever their type. */
#ifndef CLI_FORMATS_ELEMENT_H
#define CLI_FORMATS_ELEMENT_H

#include <math.h>
#include <pentad/core.h>

static inline double float16_value(uint16_t bits)
{
    int exponent = bits >> 10 & 31, fraction = bits & 1023;
    double magnitude = exponent ? ldexp(1024 + fraction, exponent - 25) : ldexp(fraction, -24);
    if (exponent == 31) magnitude = fraction ? NAN : INFINITY;
    return bits >> 15 ? -magnitude : magnitude;
}

/* Element `offset` of an array of integers. A uint64 keeps its bits. */
static inline int64_t element_integer(const pentad_array *array, int64_t offset)
{
    switch (array->type) {
    case PENTAD_INT8: return ((const int8_t *)array->data)[offset];
    case PENTAD_UINT8: return ((const uint8_t *)array->data)[offset];
    case PENTAD_INT16: return ((const int16_t *)array->data)[offset];
    case PENTAD_UINT16: return ((const uint16_t *)array->data)[offset];
    case PENTAD_INT32: return ((const int32_t *)array->data)[offset];
    case PENTAD_UINT32: return ((const uint32_t *)array->data)[offset];
    default: return ((const int64_t *)array->data)[offset];
    }
}

/* Element `offset` of a real array. */
static inline double element_real(const pentad_array *array, int64_t offset)
{
    switch (array->type) {
    case PENTAD_FLOAT16: return float16_value(((const uint16_t *)array->data)[offset]);
    case PENTAD_FLOAT32: return ((const float *)array->data)[offset];
    case PENTAD_FLOAT64: return ((const double *)array->data)[offset];
    case PENTAD_UINT64: return (double)((const uint64_t *)array->data)[offset];
    default: return (double)element_integer(array, offset);
    }
}

#endif
