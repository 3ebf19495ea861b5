/* Checks on the arrays that callers pass. `name` is the argument's name, for the message. */
#ifndef PENTAD_CORE_ARRAY_H
#define PENTAD_CORE_ARRAY_H

#include "core/base.h"

PENTAD_BEGIN_C

/* A set of element types. */
typedef unsigned pentad_types;
#define PENTAD_TYPE_BIT(type) (1U << (type))
#define PENTAD_INTEGER_TYPES (PENTAD_TYPE_BIT(PENTAD_FLOAT16) - PENTAD_TYPE_BIT(PENTAD_INT8))
#define PENTAD_FLOAT_TYPES (PENTAD_TYPE_BIT(PENTAD_FLOAT32) | PENTAD_TYPE_BIT(PENTAD_FLOAT64))
#define PENTAD_HALF_TYPES (PENTAD_TYPE_BIT(PENTAD_FLOAT16) | PENTAD_TYPE_BIT(PENTAD_BFLOAT16))
#define PENTAD_REAL_TYPES (PENTAD_INTEGER_TYPES | PENTAD_HALF_TYPES | PENTAD_FLOAT_TYPES)
#define PENTAD_COMPLEX_TYPES                                                                       \
    (PENTAD_TYPE_BIT(PENTAD_COMPLEX64) | PENTAD_TYPE_BIT(PENTAD_COMPLEX128))
#define PENTAD_ALL_TYPES (PENTAD_REAL_TYPES | PENTAD_COMPLEX_TYPES)

/* In pentad_check_shape(), an axis of any length. */
#define PENTAD_ANY_LENGTH (-1)

/* The array is not NULL, is well formed, and has one of `types`. Comes before all else here. */
pentad_status pentad_check_array(const pentad_array *array, const char *name, pentad_types types);

/* The part of that check which needs no data, for an array yet to be allocated. */
pentad_status pentad_check_extent(const pentad_array *array, const char *name, pentad_types types);

/* As pentad_check_array(), for an array that will be written: no element is repeated. */
pentad_status pentad_check_output(const pentad_array *array, const char *name, pentad_types types);

/* The two, of which either may be NULL, share no byte. Columns of one table do not. */
pentad_status pentad_check_apart(const pentad_array *output, const char *name,
                                 const pentad_array *other, const char *other_name);

pentad_status pentad_check_shape(const pentad_array *array, const char *name, int rank,
                                 const int64_t *shape);

bool pentad_array_is_contiguous(const pentad_array *array);

/* Whether the address ranges of two arrays meet. */
bool pentad_arrays_overlap(const pentad_array *a, const pentad_array *b);

PENTAD_END_C

/* The type of a complex element's parts; any other type is its own. */
PENTAD_INLINE pentad_type pentad_component_type(pentad_type type)
{
    if (type == PENTAD_COMPLEX64) return PENTAD_FLOAT32;
    return type == PENTAD_COMPLEX128 ? PENTAD_FLOAT64 : type;
}

#endif
