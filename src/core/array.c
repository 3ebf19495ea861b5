#include "core/array.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name;
    size_t size;
} type_facts[] = {
    [PENTAD_TYPE_AUTO] = {"auto", 0},      [PENTAD_INT8] = {"int8", 1},
    [PENTAD_UINT8] = {"uint8", 1},         [PENTAD_INT16] = {"int16", 2},
    [PENTAD_UINT16] = {"uint16", 2},       [PENTAD_INT32] = {"int32", 4},
    [PENTAD_UINT32] = {"uint32", 4},       [PENTAD_INT64] = {"int64", 8},
    [PENTAD_UINT64] = {"uint64", 8},       [PENTAD_FLOAT16] = {"float16", 2},
    [PENTAD_FLOAT32] = {"float32", 4},     [PENTAD_FLOAT64] = {"float64", 8},
    [PENTAD_COMPLEX64] = {"complex64", 8}, [PENTAD_COMPLEX128] = {"complex128", 16},
    [PENTAD_BFLOAT16] = {"bfloat16", 2},
};

static bool type_is_in(pentad_type type, pentad_types types)
{
    return (size_t)type < PENTAD_LENGTH(type_facts) && (PENTAD_TYPE_BIT(type) & types);
}

size_t pentad_type_size(pentad_type type)
{
    return (size_t)type < PENTAD_LENGTH(type_facts) ? type_facts[type].size : 0;
}

const char *pentad_type_name(pentad_type type)
{
    return (size_t)type < PENTAD_LENGTH(type_facts) ? type_facts[type].name : "unknown";
}

bool pentad_type_is_integer(pentad_type type)
{
    return type_is_in(type, PENTAD_INTEGER_TYPES);
}

bool pentad_type_is_complex(pentad_type type)
{
    return type_is_in(type, PENTAD_COMPLEX_TYPES);
}

/* ---- Views ---- */

static const pentad_array refused_view = {.rank = -1};

static bool has_rank(int rank)
{
    return rank >= 0 && rank <= PENTAD_MAX_RANK;
}

pentad_array pentad_array_view(const void *data, pentad_type type, int rank, const int64_t *shape)
{
    if (!has_rank(rank) || (rank > 0 && !shape)) return refused_view;
    pentad_array array = {.data = (void *)data, .type = type, .rank = rank};
    uint64_t stride = 1; /* An overflow wraps here, and pentad_check_array() refuses the shape. */
    for (int axis = rank - 1; axis >= 0; axis--) {
        array.shape[axis] = shape[axis];
        array.strides[axis] = (int64_t)stride;
        stride *= (uint64_t)shape[axis];
    }
    return array;
}

pentad_array pentad_vector(const void *data, pentad_type type, int64_t count)
{
    return pentad_array_view(data, type, 1, &count);
}

pentad_array pentad_matrix(const void *data, pentad_type type, int64_t rows, int64_t columns)
{
    return pentad_array_view(data, type, 2, (const int64_t[]){rows, columns});
}

pentad_array pentad_array_slice(const pentad_array *array, int axis, int64_t first, int64_t count)
{
    if (!array || !has_rank(array->rank) || axis < 0 || axis >= array->rank) return refused_view;
    if (first < 0 || count < 0 || first > array->shape[axis] || count > array->shape[axis] - first)
        return refused_view;

    pentad_array slice = *array;
    slice.shape[axis] = count;
    if (slice.data && pentad_array_count(&slice) > 0)
        slice.data = (char *)slice.data +
                     first * slice.strides[axis] * (int64_t)pentad_type_size(slice.type);
    return slice;
}

pentad_array pentad_array_select(const pentad_array *array, int axis, int64_t index)
{
    pentad_array view = pentad_array_slice(array, axis, index, 1);
    if (view.rank < 1) return refused_view;
    view.rank--;
    for (int k = axis; k < view.rank; k++) {
        view.shape[k] = view.shape[k + 1];
        view.strides[k] = view.strides[k + 1];
    }
    return view;
}

int64_t pentad_array_count(const pentad_array *array)
{
    if (!array || !has_rank(array->rank)) return 0;
    uint64_t count = 1;
    for (int axis = 0; axis < array->rank; axis++) count *= (uint64_t)array->shape[axis];
    return (int64_t)count;
}

bool pentad_array_is_contiguous(const pentad_array *array)
{
    if (pentad_array_count(array) == 0) return true;
    int64_t stride = 1;
    for (int axis = array->rank - 1; axis >= 0; axis--) {
        if (array->shape[axis] > 1 && array->strides[axis] != stride) return false;
        stride *= array->shape[axis];
    }
    return true;
}

typedef struct address_range {
    uintptr_t begin, end;
} address_range;

static address_range addresses_of(const pentad_array *array)
{
    const int64_t size = (int64_t)pentad_type_size(array->type);
    address_range range = {(uintptr_t)array->data, (uintptr_t)array->data + (uintptr_t)size};
    for (int axis = 0; axis < array->rank; axis++) {
        const int64_t reach = (array->shape[axis] - 1) * array->strides[axis] * size;
        *(reach < 0 ? &range.begin : &range.end) += (uintptr_t)reach;
    }
    return range;
}

bool pentad_arrays_overlap(const pentad_array *a, const pentad_array *b)
{
    if (pentad_array_count(a) == 0 || pentad_array_count(b) == 0) return false;
    const address_range first = addresses_of(a), second = addresses_of(b);
    return first.begin < second.end && second.begin < first.end;
}

/* One row of the axis with the longest stride, which it gives in bytes; 0 for a lone element. */
static uintptr_t take_outer_row(const pentad_array *array, address_range *row)
{
    pentad_array first = *array;
    int64_t longest = 0;
    for (int axis = 0; axis < array->rank; axis++) {
        const int64_t stride = array->shape[axis] > 1 ? llabs(array->strides[axis]) : 0;
        if (stride <= longest) continue;
        longest = stride;
        first = pentad_array_slice(array, axis, 0, 1);
    }
    *row = addresses_of(&first);
    return (uintptr_t)longest * pentad_type_size(array->type);
}

/* Whether the rows of each lie in the gaps between those of the other. */
static bool are_interleaved(const pentad_array *a, const pentad_array *b)
{
    address_range first, second;
    const uintptr_t period = take_outer_row(a, &first);
    if (period == 0 || take_outer_row(b, &second) != period) return false;
    const uintptr_t lead = (second.begin % period + period - first.begin % period) % period;
    return first.end - first.begin <= lead && lead + (second.end - second.begin) <= period;
}

/* ---- Checks ---- */

typedef struct phrase {
    char text[200];
} phrase;

static void append(phrase *p, const char *separator, const char *word)
{
    const size_t used = strlen(p->text);
    snprintf(p->text + used, sizeof p->text - used, "%s%s", used ? separator : "", word);
}

static phrase describe_types(pentad_types types)
{
    phrase p = {""};
    if ((types & PENTAD_INTEGER_TYPES) == PENTAD_INTEGER_TYPES) {
        append(&p, "", "an integer type");
        types &= ~PENTAD_INTEGER_TYPES;
    }
    for (unsigned type = 0; type < PENTAD_LENGTH(type_facts); type++)
        if (types & PENTAD_TYPE_BIT(type))
            append(&p, types >> type > 1 ? ", " : " or ", type_facts[type].name);
    return p;
}

static phrase describe_shape(int rank, const int64_t *shape)
{
    phrase p = {""};
    for (int axis = 0; axis < rank; axis++) {
        char length[24] = "any";
        if (shape[axis] != PENTAD_ANY_LENGTH)
            snprintf(length, sizeof length, "%" PRId64, shape[axis]);
        append(&p, ", ", length);
    }
    return p;
}

pentad_status pentad_check_extent(const pentad_array *array, const char *name, pentad_types types)
{
    if (!array) return pentad_fail(PENTAD_ERROR_ARGUMENT, "%s is NULL", name);
    if (!has_rank(array->rank))
        return pentad_fail(PENTAD_ERROR_ARGUMENT,
                           "%s has rank %d; use 0 to %d, and slices that lie inside their array",
                           name, array->rank, PENTAD_MAX_RANK);
    if (!type_is_in(array->type, types))
        return pentad_fail(PENTAD_ERROR_ARGUMENT, "%s is of type %s; use %s", name,
                           pentad_type_name(array->type), describe_types(types).text);
    if ((unsigned)array->memory > PENTAD_PINNED)
        return pentad_fail(PENTAD_ERROR_ARGUMENT,
                           "%s has memory %d; use PENTAD_HOST, PENTAD_DEVICE or PENTAD_PINNED",
                           name, (int)array->memory);

    /* With room to stage it in the widest type. */
    int64_t bytes = (int64_t)pentad_type_size(PENTAD_COMPLEX128);
    for (int axis = 0; axis < array->rank; axis++) {
        if (array->shape[axis] < 0)
            return pentad_fail(PENTAD_ERROR_ARGUMENT,
                               "axis %d of %s has length %" PRId64 "; use 0 or more", axis, name,
                               array->shape[axis]);
        if (__builtin_mul_overflow(bytes, pentad_max(array->shape[axis], 1), &bytes))
            return pentad_fail(PENTAD_ERROR_MEMORY,
                               "%s, of shape (%s), is too large for any memory", name,
                               describe_shape(array->rank, array->shape).text);
    }
    return PENTAD_OK;
}

pentad_status pentad_check_array(const pentad_array *array, const char *name, pentad_types types)
{
    PENTAD_TRY(pentad_check_extent(array, name, types));
    if (pentad_array_count(array) == 0) return PENTAD_OK;
    if (!array->data) return pentad_fail(PENTAD_ERROR_ARGUMENT, "the data of %s is NULL", name);

    const int64_t size = (int64_t)pentad_type_size(array->type);
    const int64_t alignment = pentad_type_is_complex(array->type) ? size / 2 : size;
    if ((uintptr_t)array->data & (uintptr_t)(alignment - 1))
        return pentad_fail(PENTAD_ERROR_ARGUMENT,
                           "the data of %s is at %p; align it to %" PRId64 " bytes", name,
                           array->data, alignment);
    for (int axis = 0; axis < array->rank; axis++) {
        int64_t reach;
        if (__builtin_mul_overflow((array->shape[axis] - 1) * size, array->strides[axis], &reach))
            return pentad_fail(PENTAD_ERROR_ARGUMENT,
                               "axis %d of %s has stride %" PRId64 ", which leaves all memory",
                               axis, name, array->strides[axis]);
    }
    return PENTAD_OK;
}

pentad_status pentad_check_output(const pentad_array *array, const char *name, pentad_types types)
{
    PENTAD_TRY(pentad_check_array(array, name, types));
    if (pentad_array_count(array) == 0) return PENTAD_OK;
    for (int axis = 0; axis < array->rank; axis++)
        if (array->shape[axis] > 1 && array->strides[axis] == 0)
            return pentad_fail(PENTAD_ERROR_ARGUMENT,
                               "axis %d of %s has stride 0; give each element of an output its own "
                               "memory",
                               axis, name);
    return PENTAD_OK;
}

pentad_status pentad_check_apart(const pentad_array *output, const char *name,
                                 const pentad_array *other, const char *other_name)
{
    if (!pentad_arrays_overlap(output, other) || are_interleaved(output, other)) return PENTAD_OK;
    return pentad_fail(PENTAD_ERROR_ARGUMENT, "%s overlaps %s; give it its own memory", name,
                       other_name);
}

pentad_status pentad_check_shape(const pentad_array *array, const char *name, int rank,
                                 const int64_t *shape)
{
    bool matches = array->rank == rank;
    for (int axis = 0; matches && axis < rank; axis++)
        matches = shape[axis] == PENTAD_ANY_LENGTH || shape[axis] == array->shape[axis];
    if (matches) return PENTAD_OK;
    return pentad_fail(PENTAD_ERROR_ARGUMENT, "%s has shape (%s); it must be (%s)", name,
                       describe_shape(array->rank, array->shape).text,
                       describe_shape(rank, shape).text);
}
