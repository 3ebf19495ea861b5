/* The public calls: argument checks, and the two passes that every back end makes. */
#include <string.h>

#include "core/array.h"
#include "core/call.h"
#include "core/verify.h"
#include "reduce/kernels.h"
#include "reduce/layout.h"

#define CPU_BYTES_PER_SECOND 3e10

/* Longer rows are cut up one by one, so that no staged piece is large. */
#define LONGEST_WHOLE_ROW (1 << 18)

static bool is_dot(pentad_reduce_operation operation)
{
    return operation == PENTAD_REDUCE_DOTU || operation == PENTAD_REDUCE_DOTC;
}

static bool has_complex_result(pentad_type x, pentad_type y, pentad_reduce_operation operation)
{
    return operation != PENTAD_REDUCE_ENERGY && operation != PENTAD_REDUCE_NORM &&
           (pentad_type_is_complex(x) || pentad_type_is_complex(y));
}

static pentad_type floating_type(bool is_single, bool is_complex)
{
    if (is_complex) return is_single ? PENTAD_COMPLEX64 : PENTAD_COMPLEX128;
    return is_single ? PENTAD_FLOAT32 : PENTAD_FLOAT64;
}

/* The narrowest of the kernels' types that holds every value of `type`. */
static pentad_type kernel_type(pentad_type type)
{
    if (pentad_type_size(type) < sizeof(float)) return PENTAD_FLOAT32;
    return type == PENTAD_INT32 || type == PENTAD_UINT32 ? PENTAD_FLOAT64 : type;
}

/* One floating type that holds both of these kernel types, or PENTAD_TYPE_AUTO if none does. */
static pentad_type common_type(pentad_type x, pentad_type y)
{
    if (pentad_type_is_integer(x) || pentad_type_is_integer(y)) return PENTAD_TYPE_AUTO;
    return floating_type(pentad_component_type(x) == PENTAD_FLOAT32 &&
                             pentad_component_type(y) == PENTAD_FLOAT32,
                         pentad_type_is_complex(x) || pentad_type_is_complex(y));
}

/* ---- Passes ---- */

typedef struct walk {
    reduce_pass pass;
    reduce_job *job;
    reduce_terms terms;
    bool is_one_array; /* `y` is `x`, and is staged only once. */
    int64_t row_length, remaining;
} walk;

static pentad_status visit_piece(pentad_context *ctx, const pentad_piece *piece, void *user)
{
    walk *w = user;
    w->terms.x = piece->data[0];
    w->terms.y = piece->data[w->is_one_array ? 0 : 1];
    w->terms.count = piece->rows * w->row_length;
    w->remaining -= w->terms.count;
    w->terms.is_last = w->remaining == 0;
    const pentad_status status = w->pass(ctx, &w->terms, w->job);
    w->terms.is_first = false;
    return status;
}

static bool is_same_view(const pentad_array *x, const pentad_array *y)
{
    return x->data == y->data && x->type == y->type && x->memory == y->memory &&
           memcmp(x->strides, y->strides, (size_t)x->rank * sizeof *x->strides) == 0;
}

/* Views one of the blocks that fixing the first `axes` indices leaves. */
static pentad_array select_block(pentad_array array, int axes, int64_t block)
{
    for (int k = 0; k < axes; k++) {
        const int64_t length = array.shape[0];
        array = pentad_array_select(&array, 0, block % length);
        block /= length;
    }
    return array;
}

static void run_pass(pentad_call *call, const pentad_array *x, const pentad_array *y,
                     reduce_terms terms, reduce_pass pass, reduce_job *job)
{
    if (call->status != PENTAD_OK) return;
    const int64_t count = pentad_array_count(x);
    walk w = {pass, job, terms, is_same_view(x, y), .row_length = 1, .remaining = count};
    w.terms.is_first = true;
    if (count == 0) {
        call->status = visit_piece(call->ctx, &(pentad_piece){0}, &w);
        return;
    }
    int cut_axis = (int)pentad_max(x->rank - 1, 0);
    while (cut_axis > 0 && w.row_length * x->shape[cut_axis] <= LONGEST_WHOLE_ROW)
        w.row_length *= x->shape[cut_axis--];

    const double blocks = (double)count / (double)(w.row_length * x->shape[cut_axis]);
    for (int64_t block = 0; w.remaining > 0 && call->status == PENTAD_OK; block++) {
        const pentad_array x_block = select_block(*x, cut_axis, block);
        const pentad_array y_block = select_block(*y, cut_axis, block);
        const pentad_operand operands[] = {{.array = &x_block, .type = terms.x_type},
                                           {.array = &y_block, .type = terms.y_type}};
        pentad_call staging; /* Its end hands the buffers on to the next block. */
        pentad_call_begin_in(&staging, call->ctx, call->memory);
        const pentad_span whole =
            pentad_narrow_progress(call->ctx, (double)block / blocks, (double)(block + 1) / blocks);
        pentad_call_in_pieces(&staging, operands, w.is_one_array ? 1 : 2, 1, visit_piece, &w);
        call->status = pentad_call_end(&staging);
        if (cut_axis > 0 && call->status == PENTAD_OK)
            call->status = pentad_report_progress(call->ctx, 1);
        call->ctx->progress_span = whole;
    }
}

static void run_passes(pentad_call *call, const pentad_reduce_kernels *kernels, pentad_array x,
                       pentad_array y, pentad_reduce_operation operation,
                       const pentad_array *result)
{
    pentad_reduce_simplify_layout(&x, &y);
    reduce_job job = {.output = {.data = pentad_call_output(call, result, result->type),
                                 .parts = reduce_parts(result->type),
                                 .is_single = pentad_component_type(result->type) == PENTAD_FLOAT32,
                                 .is_root = operation == PENTAD_REDUCE_NORM},
                      .work = pentad_call_scratch(call, 1, kernels->work_bytes(call->ctx))};
    const reduce_terms exact = {
        .operation = operation, .x_type = kernel_type(x.type), .y_type = kernel_type(y.type)};
    const pentad_type common = common_type(exact.x_type, exact.y_type);

    /* Staging for a GPU is slower than its exact pass, and is not worth doing twice. */
    job.was_enclosed =
        kernels->enclose && common != PENTAD_TYPE_AUTO &&
        (call->memory == PENTAD_HOST || (pentad_call_uses_in_place(call, &x, common) &&
                                         pentad_call_uses_in_place(call, &y, common)));
    if (job.was_enclosed) {
        const reduce_terms enclosed = {.operation = operation, .x_type = common, .y_type = common};
        run_pass(call, &x, &y, enclosed, kernels->enclose, &job);
    }
    if (!job.is_settled) run_pass(call, &x, &y, exact, kernels->accumulate, &job);
}

/* ---- Arguments ---- */

static pentad_status check_inputs(const pentad_array *x, const pentad_array *y,
                                  pentad_reduce_operation operation)
{
    if ((unsigned)operation > PENTAD_REDUCE_NORM)
        return pentad_fail(PENTAD_ERROR_ARGUMENT, "operation is %d; use a pentad_reduce_operation",
                           (int)operation);
    PENTAD_TRY(pentad_check_array(x, "x", PENTAD_ALL_TYPES));
    if (is_dot(operation)) {
        PENTAD_TRY(pentad_check_array(y, "y", PENTAD_ALL_TYPES));
        return pentad_check_shape(y, "y", x->rank, x->shape);
    }
    if (y)
        return pentad_fail(PENTAD_ERROR_ARGUMENT,
                           "y is not NULL; only dotu and dotc take two arrays");
    return PENTAD_OK;
}

static pentad_status check_arguments(const pentad_array *x, const pentad_array *y,
                                     const pentad_reduce_options *options,
                                     const pentad_array *result, pentad_reduce_options *chosen)
{
    pentad_reduce_options_init(chosen, sizeof *chosen);
    PENTAD_TRY(pentad_copy_options(chosen, sizeof *chosen, options));
    PENTAD_TRY(check_inputs(x, y, chosen->operation));

    const bool is_complex = has_complex_result(x->type, (y ? y : x)->type, chosen->operation);
    PENTAD_TRY(pentad_check_array(result, "result",
                                  PENTAD_COMPLEX_TYPES | (is_complex ? 0 : PENTAD_FLOAT_TYPES)));
    if (pentad_array_count(result) != 1)
        return pentad_fail(PENTAD_ERROR_ARGUMENT, "result has %lld elements; it must have one",
                           (long long)pentad_array_count(result));
    return PENTAD_OK;
}

/* ---- Public calls ---- */

void pentad_reduce_options_init(pentad_reduce_options *options, size_t size)
{
    const pentad_reduce_options defaults = {.size = size, .operation = PENTAD_REDUCE_SUM};
    pentad_export_struct(options, size, &defaults, sizeof defaults);
}

static bool is_single_or_less(pentad_type type)
{
    return type == PENTAD_FLOAT16 || pentad_component_type(type) == PENTAD_FLOAT32;
}

pentad_type pentad_reduce_result_type(pentad_type x, pentad_type y,
                                      pentad_reduce_operation operation, pentad_type precision)
{
    if (y == PENTAD_TYPE_AUTO) y = x;
    const bool is_single = precision == PENTAD_TYPE_AUTO
                               ? is_single_or_less(x) && is_single_or_less(y)
                               : is_single_or_less(precision);
    return floating_type(is_single, has_complex_result(x, y, operation));
}

pentad_status pentad_reduce(pentad_context *ctx, const pentad_array *x, const pentad_array *y,
                            const pentad_reduce_options *options, const pentad_array *result)
{
    PENTAD_REQUIRE(ctx);
    pentad_reduce_options chosen;
    PENTAD_TRY(check_arguments(x, y, options, result, &chosen));

    const double bytes = (double)pentad_array_count(x) *
                         (double)(pentad_type_size(x->type) + (y ? pentad_type_size(y->type) : 0));
    if (!y) y = x;
    const pentad_cost cost = {.on_device = x->memory == PENTAD_DEVICE ||
                                           y->memory == PENTAD_DEVICE ||
                                           result->memory == PENTAD_DEVICE,
                              .cpu_seconds = bytes / CPU_BYTES_PER_SECOND,
                              .bytes = bytes};
    const pentad_backend backend = pentad_choose_backend(ctx, cost);
    const pentad_reduce_kernels *kernels =
        PENTAD_SELECT_KERNELS(pentad_reduce_kernels, ctx, backend);
    pentad_call call;
    pentad_call_begin(&call, ctx, backend);
    if (kernels) run_passes(&call, kernels, *x, *y, chosen.operation, result);
    return pentad_call_end(&call);
}

pentad_status pentad_reduce_scalar(pentad_context *ctx, const pentad_array *x,
                                   const pentad_array *y, pentad_reduce_operation operation,
                                   double *real, double *imaginary)
{
    PENTAD_REQUIRE(real);
    PENTAD_TRY(check_inputs(x, y, operation));
    if (!imaginary && has_complex_result(x->type, (y ? y : x)->type, operation))
        return pentad_fail(PENTAD_ERROR_ARGUMENT, "imaginary is NULL, but the result is complex");

    const pentad_reduce_options options = {.size = sizeof options, .operation = operation};
    double parts[2] = {0, 0};
    const pentad_array result = pentad_vector(parts, floating_type(false, imaginary != NULL), 1);
    PENTAD_TRY(pentad_reduce(ctx, x, y, &options, &result));
    *real = parts[0];
    if (imaginary) *imaginary = parts[1];
    return PENTAD_OK;
}

/* ---- Verification ---- */

pentad_status pentad_reduce_verify(pentad_context *ctx, const pentad_array *x,
                                   const pentad_array *y, const pentad_reduce_options *options,
                                   const pentad_array *result, pentad_verification *report)
{
    PENTAD_REQUIRE(ctx);
    pentad_reduce_options chosen;
    PENTAD_TRY(check_arguments(x, y, options, result, &chosen));
    PENTAD_TRY(pentad_check_report(report));

    _Alignas(double) unsigned char given[2 * sizeof(double)] = {0}, right[sizeof given] = {0};
    const pentad_array given_array =
        pentad_array_view(given, result->type, result->rank, result->shape);
    const pentad_array right_array = pentad_vector(right, result->type, 1);
    PENTAD_TRY(pentad_array_copy(ctx, result, &given_array));
    pentad_call call;
    pentad_call_begin_in(&call, ctx, PENTAD_HOST);
    run_passes(&call, &pentad_reduce_kernels_reference, *x, y ? *y : *x, chosen.operation,
               &right_array);
    PENTAD_TRY(pentad_call_end(&call));

    const pentad_type part = pentad_component_type(result->type);
    const size_t size = pentad_type_size(part);
    pentad_verification tally = pentad_tally_begin(0);
    tally.checked = 1;
    for (size_t at = 0; at < 2 * size; at += size)
        if (memcmp(given + at, right + at, size) != 0) /* The right NaN is no error. */
            pentad_tally_note(&tally, 0, pentad_steps_between(given + at, right + at, part));
    pentad_tally_end(&tally, report);
    return PENTAD_OK;
}
