#include "core/convert.h"

#include "core/array.h"
#include "core/gpu.h"
#include "core/parallel.h"

enum {
    RUN_LENGTH = 1024, /* The lines of one strided run stay in cache for its neighbours. */
    SHORT_AXIS = 16,
    ELEMENTS_PER_TASK = 1 << 16
};

/* Adds an axis, or folds it into the one before where both arrays allow. */
static void add_axis(pentad_conversion *c, int64_t length, int64_t from_stride, int64_t to_stride)
{
    if (length == 1) return;
    c->count *= length;
    int axis = c->rank - 1;
    if (axis >= 0 && c->from_strides[axis] == length * from_stride &&
        c->to_strides[axis] == length * to_stride) {
        c->shape[axis] *= length;
    } else {
        axis = c->rank++;
        c->shape[axis] = length;
    }
    c->from_strides[axis] = from_stride;
    c->to_strides[axis] = to_stride;
}

static pentad_conversion plan_conversion(const pentad_array *from, const pentad_array *to)
{
    const int from_parts = pentad_type_is_complex(from->type) ? 2 : 1;
    const int to_parts = pentad_type_is_complex(to->type) ? 2 : 1;
    pentad_conversion c = {.from = from->data,
                           .to = to->data,
                           .from_type = pentad_component_type(from->type),
                           .to_type = pentad_component_type(to->type),
                           .count = 1,
                           .shape = {1}};
    if (from->type == to->type && (PENTAD_TYPE_BIT(to->type) & PENTAD_HALF_TYPES))
        c.from_type = c.to_type = PENTAD_UINT16;

    for (int axis = 0; axis < from->rank; axis++)
        if (from->shape[axis] > 1)
            add_axis(&c, from->shape[axis], from->strides[axis] * from_parts,
                     to->strides[axis] * to_parts);
    add_axis(&c, from_parts, 1, 1);
    if (c.rank == 0) c.rank = 1;
    return c;
}

/* The host walks one axis in runs. `others` is the conversion with that axis cut to length 1. */
typedef struct host_walk {
    pentad_conversion others;
    int axis;
    int64_t length, run_length;
} host_walk;

static void convert_runs(void *user, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const host_walk *walk = user;
    const pentad_conversion c = walk->others;
    for (int64_t k = begin; k < end; k++) {
        const int64_t first = k / c.count * walk->run_length;
        pentad_conversion_run run = pentad_locate_element(&c, k % c.count);
        run.from_step = c.from_strides[walk->axis];
        run.to_step = c.to_strides[walk->axis];
        run.from += first * run.from_step;
        run.to += first * run.to_step;
        run.count = pentad_min(walk->run_length, walk->length - first);
        if (run.from_step == 1 && run.to_step == 1) {
            /* Constant steps let the compiler vectorise. */
            pentad_convert_run(&c, (pentad_conversion_run){run.from, 1, run.to, 1, run.count});
        } else {
            pentad_convert_run(&c, run);
        }
    }
}

static void convert_on_host(const pentad_context *ctx, const pentad_conversion *c)
{
    host_walk walk = {.others = *c, .axis = c->rank - 1};
    while (walk.axis > 0 && c->shape[walk.axis] < SHORT_AXIS) walk.axis--;
    walk.length = c->shape[walk.axis];
    const bool is_dense = c->from_strides[walk.axis] == 1 && c->to_strides[walk.axis] == 1;
    walk.run_length = pentad_min(walk.length, is_dense ? ELEMENTS_PER_TASK : RUN_LENGTH);
    walk.others.shape[walk.axis] = 1;
    walk.others.count /= walk.length;

    const int64_t runs = pentad_ceil_div(walk.length, walk.run_length) * walk.others.count;
    pentad_parallel_for(ctx, runs, ELEMENTS_PER_TASK / walk.run_length, convert_runs, &walk);
}

static pentad_status run_conversion(pentad_context *ctx, bool on_device, const pentad_conversion *c)
{
    if (on_device) return ctx->gpu->convert(ctx, c);
    convert_on_host(ctx, c);
    return PENTAD_OK;
}

pentad_status pentad_convert(pentad_context *ctx, const pentad_array *from, const pentad_array *to)
{
    if (pentad_array_count(from) == 0) return PENTAD_OK;
    const bool on_device = to->memory == PENTAD_DEVICE;
    pentad_conversion c = plan_conversion(from, to);
    PENTAD_TRY(run_conversion(ctx, on_device, &c));
    if (pentad_type_is_complex(from->type) || !pentad_type_is_complex(to->type)) return PENTAD_OK;

    /* Those were the real parts. The imaginary ones all come from one zero. */
    static const uint8_t zero = 0;
    c.from = on_device ? ctx->gpu->zero_byte : &zero;
    c.from_type = PENTAD_UINT8;
    c.to = (char *)c.to + pentad_type_size(c.to_type);
    for (int axis = 0; axis < c.rank; axis++) c.from_strides[axis] = 0;
    return run_conversion(ctx, on_device, &c);
}
