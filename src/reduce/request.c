#include "reduce/request.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static const char *const OPERATION_NAMES[] = {"sum",  "sumsq", "dotu",  "dotc", "energy",
                                              "norm", "mean",  "power", "var",  "std"};

static bool is_operation(pentad_reduce_operation operation)
{
    return (unsigned)operation < PENTAD_LENGTH(OPERATION_NAMES);
}

const char *pentad_reduce_operation_name(pentad_reduce_operation operation)
{
    return is_operation(operation) ? OPERATION_NAMES[operation] : "unknown";
}

/* ---- Options ---- */

void pentad_reduce_options_init(pentad_reduce_options *options, size_t size)
{
    const pentad_reduce_options defaults = {.size = size,
                                            .operation = PENTAD_REDUCE_SUM,
                                            .axes = PENTAD_REDUCE_ALL_AXES,
                                            .x.scale = 1,
                                            .y.scale = 1};
    pentad_export_struct(options, size, &defaults, sizeof defaults);
}

/* By its bits, since the caller's floating-point mode may take a subnormal for zero. */
static bool is_zero(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits << 1 == 0;
}

static pentad_status check_reserved(const char reserved[7], const char *owner)
{
    static const char zeros[7];
    if (memcmp(reserved, zeros, sizeof zeros) == 0) return PENTAD_OK;
    return pentad_fail(PENTAD_ERROR_ARGUMENT, "reserved is set in %s; leave it 0", owner);
}

static pentad_status check_encoding(const pentad_reduce_encoding *encoding, const char *name)
{
    if (!isfinite(encoding->offset))
        return pentad_fail(PENTAD_ERROR_ARGUMENT, "the offset of %s is %g; use a finite one", name,
                           encoding->offset);
    if (!isfinite(encoding->scale) || is_zero(encoding->scale))
        return pentad_fail(PENTAD_ERROR_ARGUMENT,
                           "the scale of %s is %g; use a finite one other than 0", name,
                           encoding->scale);
    return PENTAD_OK;
}

pentad_status pentad_reduce_take_options(const pentad_reduce_options *given,
                                         pentad_reduce_options *out)
{
    pentad_reduce_options_init(out, sizeof *out);
    PENTAD_TRY(pentad_copy_options(out, sizeof *out, given));
    if (!is_operation(out->operation))
        return pentad_fail(PENTAD_ERROR_ARGUMENT, "operation is %d; use a pentad_reduce_operation",
                           (int)out->operation);
    if (out->ddof < 0)
        return pentad_fail(PENTAD_ERROR_ARGUMENT, "ddof is %" PRId64 "; use 0 or more", out->ddof);
    PENTAD_TRY(check_reserved(out->reserved, "the options"));
    PENTAD_TRY(check_reserved(out->x.reserved, "the encoding of x"));
    PENTAD_TRY(check_reserved(out->y.reserved, "the encoding of y"));
    if (!reduce_is_variance(out->operation)) out->ddof = 0;
    if (!reduce_is_dot(out->operation)) out->y = out->x;
    PENTAD_TRY(check_encoding(&out->x, "x"));
    return check_encoding(&out->y, "y");
}

/* ---- Inputs ---- */

/* Gives the array's rank as one of elements. */
static pentad_status check_input(const pentad_array *array, const char *name, bool is_paired,
                                 int *rank)
{
    PENTAD_TRY(pentad_check_array(array, name, is_paired ? PENTAD_REAL_TYPES : PENTAD_ALL_TYPES));
    if (is_paired && (array->rank == 0 || array->shape[array->rank - 1] != 2))
        return pentad_fail(PENTAD_ERROR_ARGUMENT,
                           "%s is paired, so its last axis must have length 2, not %" PRId64, name,
                           array->rank ? array->shape[array->rank - 1] : 0);
    *rank = array->rank - is_paired;
    return PENTAD_OK;
}

static pentad_status check_second_input(const reduce_request *r, const pentad_array *y)
{
    if (!reduce_is_dot(r->options.operation))
        return y ? pentad_fail(PENTAD_ERROR_ARGUMENT,
                               "y is not NULL; only dotu and dotc take two arrays")
                 : PENTAD_OK;
    int rank;
    PENTAD_TRY(check_input(y, "y", r->options.y.paired, &rank));
    pentad_array elements = *y;
    elements.rank = rank;
    return pentad_check_shape(&elements, "y", r->rank, r->x.shape);
}

pentad_status pentad_reduce_make_request(const pentad_array *x, const pentad_array *y,
                                         const pentad_reduce_options *options, reduce_request *out)
{
    PENTAD_TRY(pentad_reduce_take_options(options, &out->options));
    PENTAD_TRY(check_input(x, "x", out->options.x.paired, &out->rank));
    out->x = *x;
    PENTAD_TRY(check_second_input(out, y));
    out->y = y ? *y : *x;

    const uint32_t axes = out->options.axes;
    if (axes != PENTAD_REDUCE_ALL_AXES && axes >> out->rank != 0)
        return pentad_fail(PENTAD_ERROR_ARGUMENT, "axes includes axis %d, but x has rank %d",
                           31 - __builtin_clz(axes), out->rank);
    out->first_output = 0;
    int64_t stride = 1;
    for (int axis = out->rank - 1; axis >= 0; axis--) {
        const bool is_reduced = reduce_request_reduces(out, axis);
        out->output_strides[axis] = is_reduced ? 0 : stride;
        if (!is_reduced) stride *= x->shape[axis];
    }
    return PENTAD_OK;
}

reduce_request pentad_reduce_slice_request(const reduce_request *r, int axis, int64_t first,
                                           int64_t count)
{
    reduce_request part = *r;
    part.x = pentad_array_slice(&r->x, axis, first, count);
    part.y = pentad_array_slice(&r->y, axis, first, count);
    part.first_output += first * r->output_strides[axis];
    return part;
}

int64_t pentad_reduce_count_along(const reduce_request *r, bool is_reduced)
{
    int64_t count = 1;
    for (int axis = 0; axis < r->rank; axis++)
        if (reduce_request_reduces(r, axis) == is_reduced) count *= r->x.shape[axis];
    return count;
}

/* ---- Results ---- */

static bool is_single_or_less(pentad_type type)
{
    return type == PENTAD_FLOAT16 || type == PENTAD_BFLOAT16 ||
           pentad_component_type(type) == PENTAD_FLOAT32;
}

pentad_type pentad_reduce_result_type(pentad_type x, pentad_type y,
                                      const pentad_reduce_options *options, pentad_type precision)
{
    pentad_reduce_options chosen;
    pentad_reduce_options_init(&chosen, sizeof chosen);
    if (options && options->size <= PENTAD_LARGEST_STRUCT) /* The computation refuses bad ones. */
        memcpy(&chosen, options, (size_t)pentad_min((int64_t)options->size, sizeof chosen));
    if (y == PENTAD_TYPE_AUTO) y = x;
    const bool is_single = precision == PENTAD_TYPE_AUTO
                               ? is_single_or_less(x) && is_single_or_less(y)
                               : is_single_or_less(precision);
    const bool is_complex = pentad_type_is_complex(x) || pentad_type_is_complex(y) ||
                            chosen.x.paired || (reduce_is_dot(chosen.operation) && chosen.y.paired);
    if (is_complex && !reduce_is_energy(chosen.operation) && !reduce_is_variance(chosen.operation))
        return is_single ? PENTAD_COMPLEX64 : PENTAD_COMPLEX128;
    return is_single ? PENTAD_FLOAT32 : PENTAD_FLOAT64;
}

pentad_array pentad_reduce_result_like(const reduce_request *r)
{
    int64_t shape[PENTAD_MAX_RANK];
    int rank = 0;
    for (int axis = 0; axis < r->rank; axis++)
        if (!reduce_request_reduces(r, axis)) shape[rank++] = r->x.shape[axis];
    return pentad_array_view(
        NULL, pentad_reduce_result_type(r->x.type, r->y.type, &r->options, PENTAD_TYPE_AUTO), rank,
        shape);
}

/* Copies the lengths other than 1, and gives their number. */
static int squeeze(const pentad_array *array, int64_t shape[PENTAD_MAX_RANK])
{
    int rank = 0;
    for (int axis = 0; axis < array->rank; axis++)
        if (array->shape[axis] != 1) shape[rank++] = array->shape[axis];
    return rank;
}

pentad_status pentad_reduce_check_shape(const pentad_array *array, const char *name,
                                        const pentad_array *like)
{
    int64_t given[PENTAD_MAX_RANK], wanted[PENTAD_MAX_RANK];
    const int rank = squeeze(like, wanted);
    if (squeeze(array, given) == rank && memcmp(given, wanted, (size_t)rank * sizeof *given) == 0)
        return PENTAD_OK;
    if (like->rank == 0)
        return pentad_fail(PENTAD_ERROR_ARGUMENT, "%s has %" PRId64 " elements; it must have one",
                           name, pentad_array_count(array));
    return pentad_check_shape(array, name, like->rank, like->shape);
}

pentad_status pentad_reduce_check_result(const pentad_array *result, const pentad_array *like)
{
    const pentad_types real_types = pentad_type_is_complex(like->type) ? 0 : PENTAD_FLOAT_TYPES;
    PENTAD_TRY(pentad_check_output(result, "result", PENTAD_COMPLEX_TYPES | real_types));
    return pentad_reduce_check_shape(result, "result", like);
}
