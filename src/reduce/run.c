/* Runs a request on a back end, in staged pieces if its arrays lie in other memory. */
#include <stdlib.h>

#include "reduce/request.h"
#include "reduce/totals.h"

#define CPU_BYTES_PER_SECOND 3e10

/* Elements. Longer rows are cut up one by one, so that no staged piece is large. */
enum { LONGEST_WHOLE_ROW = 1 << 18 };

static double bytes_of(const pentad_array *array)
{
    return (double)pentad_array_count(array) * (double)pentad_type_size(array->type);
}

pentad_backend pentad_reduce_choose_backend(pentad_context *ctx, const reduce_request *r,
                                            pentad_memory memory)
{
    const double bytes =
        bytes_of(&r->x) + (reduce_is_dot(r->options.operation) ? bytes_of(&r->y) : 0);
    const pentad_cost cost = {.on_device = r->x.memory == PENTAD_DEVICE ||
                                           r->y.memory == PENTAD_DEVICE || memory == PENTAD_DEVICE,
                              .cpu_seconds = bytes / CPU_BYTES_PER_SECOND,
                              .bytes = bytes};
    return pentad_choose_backend(ctx, cost);
}

/* Where the terms go: into open sums if there are any, and else straight to the output. */
typedef struct destination {
    const pentad_reduce_kernels *kernels;
    pentad_memory memory;
    reduce_output output;
    exact_sums *sums;
} destination;

static void run_kernels(pentad_call *call, const reduce_request *r, const destination *to)
{
    if (call->status != PENTAD_OK) return;
    reduce_problem problem;
    const int64_t origin = pentad_reduce_pose_problem(r, to->output, &problem);
    if (to->sums) {
        to->kernels->accumulate(call, &problem, to->sums + origin);
        return;
    }
    reduce_job job = {0};
    if (to->kernels->enclose && pentad_reduce_can_enclose(&problem))
        to->kernels->enclose(call, &problem, &job);
    if (!job.is_settled) to->kernels->finish(call, &problem, &job);
}

/* ---- Staging ---- */

static bool is_within_reach(const pentad_call *call, const pentad_array *array)
{
    return (array->memory == PENTAD_DEVICE) == (call->memory == PENTAD_DEVICE);
}

static bool needs_staging(const pentad_call *call, const reduce_request *r)
{
    return pentad_array_count(&r->x) > 0 &&
           !(is_within_reach(call, &r->x) && is_within_reach(call, &r->y));
}

/* Points the array at a contiguous copy of itself. */
static void move_array(pentad_array *array, const void *copy, pentad_memory memory)
{
    *array = pentad_array_view(copy, array->type, array->rank, array->shape);
    array->memory = memory;
}

static void stage_whole(pentad_call *call, reduce_request r, const destination *to)
{
    const bool is_one_array = pentad_reduce_reads_one_array(&r);
    move_array(&r.x, pentad_call_input(call, &r.x, r.x.type), call->memory);
    move_array(&r.y, is_one_array ? r.x.data : pentad_call_input(call, &r.y, r.y.type),
               call->memory);
    run_kernels(call, &r, to);
}

/* Rows from `axis` on. The axes before it have length 1. */
typedef struct block {
    const reduce_request *request;
    const destination *to;
    int axis;
} block;

static pentad_status run_piece(pentad_context *ctx, const pentad_piece *piece, void *user)
{
    const block *b = user;
    reduce_request r = pentad_reduce_slice_request(b->request, b->axis, piece->first, piece->rows);
    move_array(&r.x, piece->data[0], b->to->memory);
    move_array(&r.y, piece->data[pentad_reduce_reads_one_array(b->request) ? 0 : 1], b->to->memory);
    pentad_call call;
    pentad_call_begin_in(&call, ctx, b->to->memory);
    run_kernels(&call, &r, b->to);
    return pentad_call_end(&call);
}

static pentad_status stage_block(pentad_context *ctx, block b)
{
    pentad_array x = b.request->x, y = b.request->y;
    for (int k = 0; k < b.axis; k++) {
        x = pentad_array_select(&x, 0, 0);
        y = pentad_array_select(&y, 0, 0);
    }
    const pentad_operand operands[] = {{.array = &x, .type = x.type},
                                       {.array = &y, .type = y.type}};
    pentad_call call; /* Its end hands the buffers on to the next block. */
    pentad_call_begin_in(&call, ctx, b.to->memory);
    pentad_call_in_pieces(&call, operands, pentad_reduce_reads_one_array(b.request) ? 1 : 2, 1,
                          run_piece, &b);
    return pentad_call_end(&call);
}

static void swap_with_next(int64_t *values, int k)
{
    const int64_t first = values[k];
    values[k] = values[k + 1];
    values[k + 1] = first;
}

/* Slowest first. With `kept_first`, no cut along a leading axis parts the terms of an output. */
static void sort_axes(reduce_request *r, bool kept_first)
{
    for (int unsorted = r->rank; unsorted > 1; unsorted--) {
        for (int k = 0; k + 1 < unsorted; k++) {
            const bool reduces = reduce_request_reduces(r, k);
            const bool differ = reduces != reduce_request_reduces(r, k + 1);
            const bool is_faster = llabs(r->x.strides[k]) < llabs(r->x.strides[k + 1]);
            if (!(kept_first && differ ? reduces : is_faster)) continue;
            int64_t *const lists[] = {r->x.shape, r->x.strides, r->y.shape, r->y.strides,
                                      r->output_strides};
            for (size_t list = 0; list < PENTAD_LENGTH(lists); list++)
                swap_with_next(lists[list], k);
            if (differ) r->options.axes ^= 3U << k;
        }
    }
}

// NOLINTBEGIN(clang-analyzer-security.ArrayBound): the rank is checked, and is not 0 here.
static void stage_in_pieces(pentad_call *call, reduce_request r, const destination *to)
{
    sort_axes(&r, !to->sums);
    int cut_axis = r.rank - 1;
    for (int64_t row = 1; cut_axis > 0 && row * r.x.shape[cut_axis] <= LONGEST_WHOLE_ROW;)
        row *= r.x.shape[cut_axis--];
    int64_t blocks = 1;
    for (int k = 0; k < cut_axis; k++) blocks *= r.x.shape[k];

    pentad_context *ctx = call->ctx;
    for (int64_t number = 0; number < blocks && call->status == PENTAD_OK; number++) {
        reduce_request part = r;
        for (int64_t k = cut_axis - 1, rest = number; k >= 0; rest /= r.x.shape[k--])
            part = pentad_reduce_slice_request(&part, (int)k, rest % r.x.shape[k], 1);
        const pentad_span whole = pentad_narrow_progress(ctx, (double)number / (double)blocks,
                                                         (double)(number + 1) / (double)blocks);
        call->status = stage_block(ctx, (block){&part, to, cut_axis});
        if (blocks > 1 && call->status == PENTAD_OK) call->status = pentad_report_progress(ctx, 1);
        ctx->progress_span = whole;
    }
}

// NOLINTEND(clang-analyzer-security.ArrayBound)

static void run(pentad_call *call, const reduce_request *r, const destination *to)
{
    const int64_t outputs = pentad_reduce_count_along(r, false);
    if (call->status != PENTAD_OK || outputs == 0) return;
    if (!needs_staging(call, r))
        run_kernels(call, r, to);
    else if (outputs * pentad_reduce_count_along(r, true) <= LONGEST_WHOLE_ROW)
        stage_whole(call, *r, to);
    else
        stage_in_pieces(call, *r, to);
}

void pentad_reduce_accumulate(pentad_call *call, const pentad_reduce_kernels *kernels,
                              const reduce_request *r, exact_sums *sums)
{
    run(call, r, &(destination){kernels, call->memory, .sums = sums});
}

/* Staging is slower than the exact pass, so long sums take that alone and round on the host. */
static void compute_through_open_sums(pentad_call *call, const pentad_reduce_kernels *kernels,
                                      const reduce_request *r, reduce_output output)
{
    const int64_t outputs = pentad_reduce_count_along(r, false);
    const size_t size = (size_t)output.parts * (output.is_single ? sizeof(float) : sizeof(double));
    const size_t bytes = (size_t)outputs * sizeof(exact_sums);
    exact_sums *sums = pentad_call_scratch(call, outputs, sizeof *sums);
    exact_sums *fetched = pentad_call_scratch_in(call, PENTAD_HOST, outputs, sizeof *fetched);
    reduce_output rounded = output;
    rounded.data = pentad_call_scratch_in(call, PENTAD_HOST, outputs, size);
    if (call->status == PENTAD_OK)
        call->status = pentad_zero_bytes(call->ctx, sums, call->memory, bytes);
    pentad_reduce_accumulate(call, kernels, r, sums);
    if (call->status == PENTAD_OK)
        call->status =
            pentad_copy_bytes(call->ctx, sums, call->memory, fetched, PENTAD_HOST, bytes);
    if (call->status != PENTAD_OK) return;

    const reduce_formula formula = pentad_reduce_formula(r);
    rounding_work work;
    for (int64_t k = 0; k < outputs; k++) {
        totals_from_sums(&work.scaled, &fetched[k], &formula, &work.arithmetic);
        if (kernels->round)
            kernels->round(&work.scaled, &formula, rounded, k);
        else
            totals_write(&work.scaled, &formula, rounded, k, &work.arithmetic);
    }
    call->must_wait = true;
    call->status = pentad_copy_bytes(call->ctx, rounded.data, PENTAD_HOST, output.data,
                                     call->memory, (size_t)outputs * size);
}

void pentad_reduce_compute(pentad_call *call, const pentad_reduce_kernels *kernels,
                           const reduce_request *r, reduce_output output)
{
    if (needs_staging(call, r) && pentad_reduce_count_along(r, true) > LONGEST_WHOLE_ROW)
        compute_through_open_sums(call, kernels, r, output);
    else
        run(call, r, &(destination){kernels, call->memory, .output = output});
}
