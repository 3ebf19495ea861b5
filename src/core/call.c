#include "core/call.h"

#include "core/array.h"
#include "core/gpu.h"

static bool is_on_device(const pentad_array *array)
{
    return array->memory == PENTAD_DEVICE;
}

static void use_gpu(pentad_call *call)
{
    if (call->status != PENTAD_OK || call->uses_gpu) return;
    call->status = pentad_gpu_enter(call->ctx, &call->callers_device);
    call->uses_gpu = call->status == PENTAD_OK;
    if (call->uses_gpu) call->earlier_faults = call->ctx->gpu->watched_faults;
}

void pentad_call_begin_in(pentad_call *call, pentad_context *ctx, pentad_memory memory)
{
    call->ctx = ctx;
    call->memory = memory;
    call->status = PENTAD_OK;
    call->output_count = 0;
    call->uses_gpu = call->must_wait = false;
    for (size_t k = 0; k < PENTAD_LENGTH(ctx->scratch); k++)
        call->scratch_marks[k] = ctx->scratch[k].used;
    call->callers_float_mode = pentad_float_mode_reset();
    if (memory == PENTAD_DEVICE) use_gpu(call);
}

void pentad_call_begin(pentad_call *call, pentad_context *ctx, pentad_backend backend)
{
    pentad_call_begin_in(call, ctx, pentad_backend_memory(backend));
    if (call->status == PENTAD_OK) ctx->latest = backend;
}

pentad_buffer *pentad_call_borrow(pentad_call *call, pentad_memory memory)
{
    if (call->status != PENTAD_OK) return NULL;
    pentad_scratch_stack *stack = &call->ctx->scratch[memory];
    if (stack->used < PENTAD_SCRATCH_SLOTS) return &stack->slots[stack->used++];
    call->status =
        pentad_fail(PENTAD_ERROR_MEMORY, "a call needs over %d work buffers", PENTAD_SCRATCH_SLOTS);
    return NULL;
}

void *pentad_call_scratch_in(pentad_call *call, pentad_memory memory, int64_t count, size_t size)
{
    pentad_buffer *buffer = pentad_call_borrow(call, memory);
    if (!buffer) return NULL;
    call->status = pentad_buffer_reserve(call->ctx, memory, count, size, buffer);
    return call->status == PENTAD_OK ? buffer->data : NULL;
}

void *pentad_call_scratch(pentad_call *call, int64_t count, size_t size)
{
    return pentad_call_scratch_in(call, call->memory, count, size);
}

pentad_array pentad_call_scratch_like(pentad_call *call, pentad_memory memory,
                                      const pentad_array *like, pentad_type type)
{
    const void *data =
        pentad_call_scratch_in(call, memory, pentad_array_count(like), pentad_type_size(type));
    pentad_array array = pentad_array_view(data, type, like->rank, like->shape);
    array.memory = memory;
    return array;
}

static void convert(pentad_call *call, const pentad_array *from, const pentad_array *to)
{
    if (call->status == PENTAD_OK) call->status = pentad_convert(call->ctx, from, to);
}

static void copy_contiguous(pentad_call *call, const pentad_array *from, const pentad_array *to)
{
    if (call->status != PENTAD_OK) return;
    const size_t bytes = (size_t)pentad_array_count(from) * pentad_type_size(from->type);
    call->status =
        pentad_copy_bytes(call->ctx, from->data, from->memory, to->data, to->memory, bytes);
}

/* Only contiguous bytes cross the link, so either side may need a packed copy. */
static void copy_across_link(pentad_call *call, const pentad_array *from, const pentad_array *to)
{
    pentad_array near = *from;
    if (!pentad_array_is_contiguous(from)) {
        near = pentad_call_scratch_like(call, is_on_device(from) ? PENTAD_DEVICE : PENTAD_HOST,
                                        from, from->type);
        convert(call, from, &near);
    } else if (!is_on_device(from)) {
        call->must_wait = true;
    }

    if (to->type == from->type && pentad_array_is_contiguous(to)) {
        copy_contiguous(call, &near, to);
        return;
    }
    const pentad_array far = pentad_call_scratch_like(
        call, is_on_device(to) ? PENTAD_DEVICE : PENTAD_HOST, from, from->type);
    copy_contiguous(call, &near, &far);
    convert(call, &far, to);
}

static bool can_convert(pentad_type from, pentad_type to)
{
    if (from == to) return true;
    if (pentad_type_is_complex(from)) return pentad_type_is_complex(to);
    if (pentad_type_is_integer(to)) return pentad_type_is_integer(from);
    return !(PENTAD_TYPE_BIT(to) & PENTAD_HALF_TYPES);
}

void pentad_call_copy(pentad_call *call, const pentad_array *from, const pentad_array *to)
{
    if (call->status == PENTAD_OK && !can_convert(from->type, to->type))
        call->status = pentad_fail(PENTAD_ERROR_ARGUMENT, "%s values do not convert to %s",
                                   pentad_type_name(from->type), pentad_type_name(to->type));
    if (is_on_device(from) || is_on_device(to)) use_gpu(call);
    if (call->status != PENTAD_OK || pentad_array_count(from) == 0) return;

    /* Work space is only borrowed for the copy: whatever uses it next is ordered after. */
    pentad_scratch_stack *scratch = call->ctx->scratch;
    const int host_mark = scratch[PENTAD_HOST].used, device_mark = scratch[PENTAD_DEVICE].used;
    if (is_on_device(from) != is_on_device(to))
        copy_across_link(call, from, to);
    else if (is_on_device(from) && from->type == to->type && pentad_array_is_contiguous(from) &&
             pentad_array_is_contiguous(to))
        copy_contiguous(call, from, to);
    else
        convert(call, from, to);
    scratch[PENTAD_HOST].used = host_mark;
    scratch[PENTAD_DEVICE].used = device_mark;
}

bool pentad_call_uses_in_place(const pentad_call *call, const pentad_array *array, pentad_type type)
{
    return array->type == type && is_on_device(array) == (call->memory == PENTAD_DEVICE) &&
           pentad_array_is_contiguous(array);
}

const void *pentad_call_input(pentad_call *call, const pentad_array *array, pentad_type type)
{
    if (!array || call->status != PENTAD_OK) return NULL;
    if (pentad_call_uses_in_place(call, array, type)) return array->data;
    const pentad_array staged = pentad_call_scratch_like(call, call->memory, array, type);
    pentad_call_copy(call, array, &staged);
    return staged.data;
}

void *pentad_call_output(pentad_call *call, const pentad_array *array, pentad_type type)
{
    if (!array || call->status != PENTAD_OK) return NULL;
    if (pentad_call_uses_in_place(call, array, type)) return array->data;
    if (call->output_count == PENTAD_CALL_OUTPUTS) {
        call->status =
            pentad_fail(PENTAD_ERROR_ARGUMENT, "a call has over %d outputs", PENTAD_CALL_OUTPUTS);
        return NULL;
    }
    const int k = call->output_count++;
    call->outputs[k].staged = pentad_call_scratch_like(call, call->memory, array, type);
    call->outputs[k].target = array;
    return call->outputs[k].staged.data;
}

pentad_status pentad_call_end(pentad_call *call)
{
    pentad_context *ctx = call->ctx;
    for (int k = 0; k < call->output_count; k++)
        pentad_call_copy(call, &call->outputs[k].staged, call->outputs[k].target);

    if (call->uses_gpu) {
        if (call->status == PENTAD_OK && call->must_wait) call->status = ctx->gpu->wait(ctx);
        if (call->status != PENTAD_OK) ctx->gpu->drain(ctx, call->earlier_faults);
        ctx->gpu->leave(call->callers_device);
    }
    for (size_t k = 0; k < PENTAD_LENGTH(ctx->scratch); k++)
        ctx->scratch[k].used = call->scratch_marks[k];
    pentad_float_mode_restore(call->callers_float_mode);
    return call->status;
}

pentad_status pentad_array_copy(pentad_context *ctx, const pentad_array *from,
                                const pentad_array *to)
{
    PENTAD_REQUIRE(ctx);
    PENTAD_TRY(pentad_check_array(from, "from", PENTAD_ALL_TYPES));
    PENTAD_TRY(pentad_check_output(to, "to", PENTAD_ALL_TYPES));
    PENTAD_TRY(pentad_check_shape(to, "to", from->rank, from->shape));
    PENTAD_TRY(pentad_check_apart(to, "to", from, "from"));

    pentad_call call;
    pentad_call_begin_in(&call, ctx, PENTAD_HOST);
    pentad_call_copy(&call, from, to);
    return pentad_call_end(&call);
}
