#include "reduce/nan_count.h"

#include <math.h>

enum { RUN = 4096 };

static pentad_type real_type(pentad_type type)
{
    if (type == PENTAD_COMPLEX64) return PENTAD_FLOAT32;
    return type == PENTAD_COMPLEX128 ? PENTAD_FLOAT64 : type;
}

/* Of `count` real numbers from number `first`, `stride` apart. */
static void mark_numbers(const pentad_array *array, int64_t first, int64_t stride, int64_t count,
                         bool *is_nan)
{
    const pentad_type type = real_type(array->type);
    if (type == PENTAD_FLOAT64) {
        const double *values = (const double *)array->data + first;
        for (int64_t k = 0; k < count; k++) is_nan[k] |= isnan(values[k * stride]) != 0;
    } else if (type == PENTAD_FLOAT32) {
        const float *values = (const float *)array->data + first;
        for (int64_t k = 0; k < count; k++) is_nan[k] |= isnan(values[k * stride]) != 0;
    } else {
        const uint16_t *bits = (const uint16_t *)array->data + first;
        const int infinity = type == PENTAD_FLOAT16 ? 0x7c00 : 0x7f80;
        for (int64_t k = 0; k < count; k++) is_nan[k] |= (bits[k * stride] & 0x7fff) > infinity;
    }
}

static void mark_run(const pentad_array *array, const box *run, int along, bool *is_nan)
{
    if (pentad_type_is_integer(array->type)) return;
    const int numbers = pentad_type_is_complex(array->type) ? 2 : 1;
    const int parts = array->rank > run->rank ? 2 : numbers;
    int64_t first = 0;
    for (int axis = 0; axis < run->rank; axis++) first += run->start[axis] * array->strides[axis];
    for (int part = 0; part < parts; part++)
        mark_numbers(array, numbers * first + part, numbers * array->strides[along],
                     run->length[along], is_nan);
}

int64_t nan_count(const box *part, const pentad_array *arrays, int array_count)
{
    bool may_have_any = false;
    for (int k = 0; k < array_count; k++) may_have_any |= !pentad_type_is_integer(arrays[k].type);
    if (!may_have_any || box_count(part, ~0U) == 0) return 0;

    box whole = {.rank = part->rank}, first = {.rank = part->rank};
    int longest = 0;
    for (int axis = 0; axis < part->rank; axis++) {
        whole.length[axis] = part->length[axis];
        first.length[axis] = 1;
        if (part->length[axis] >= part->length[longest]) longest = axis;
    }
    first.length[longest] = lesser(RUN, whole.length[longest]);

    const axis_order order = order_of_strides(part->rank, arrays[0].strides);
    int64_t count = 0;
    bool is_nan[RUN] = {0};
    box run = first;
    do {
        for (int k = 0; k < array_count; k++) mark_run(&arrays[k], &run, longest, is_nan);
        for (int64_t k = 0; k < run.length[longest]; k++) {
            count += is_nan[k];
            is_nan[k] = false;
        }
    } while (box_next_part(&whole, &first, &order, &run));
    return count;
}
