#include "reduce/layout.h"

typedef struct axis {
    int64_t length, x_stride, y_stride;
} axis;

static void advance(pentad_array *array, int64_t elements)
{
    array->data = (char *)array->data + elements * (int64_t)pentad_type_size(array->type);
}

/* The axes longer than 1, turned to run forwards in `x` and sorted, slowest first. */
static int sort_axes(pentad_array *x, pentad_array *y, axis axes[PENTAD_MAX_RANK])
{
    int count = 0;
    for (int k = 0; k < x->rank; k++) {
        axis next = {x->shape[k], x->strides[k], y->strides[k]};
        if (next.length == 1) continue;
        if (next.x_stride < 0) {
            advance(x, (next.length - 1) * next.x_stride);
            advance(y, (next.length - 1) * next.y_stride);
            next = (axis){next.length, -next.x_stride, -next.y_stride};
        }
        int place = count++;
        for (; place > 0 && axes[place - 1].x_stride < next.x_stride; place--)
            axes[place] = axes[place - 1];
        axes[place] = next;
    }
    return count;
}

void pentad_reduce_simplify_layout(pentad_array *x, pentad_array *y)
{
    const int64_t elements = pentad_array_count(x);
    axis axes[PENTAD_MAX_RANK] = {{elements, 1, 1}};
    const int count = elements > 1 ? sort_axes(x, y, axes) : 1;

    int rank = 0;
    for (int k = 0; k < count; k++) {
        const axis next = axes[k];
        const bool continues = rank > 0 && x->strides[rank - 1] == next.length * next.x_stride &&
                               y->strides[rank - 1] == next.length * next.y_stride;
        if (!continues) x->shape[rank++] = 1;
        x->shape[rank - 1] *= next.length;
        y->shape[rank - 1] = x->shape[rank - 1];
        x->strides[rank - 1] = next.x_stride;
        y->strides[rank - 1] = next.y_stride;
    }
    x->rank = y->rank = rank;
}
