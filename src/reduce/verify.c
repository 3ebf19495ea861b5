/* Checks a result against the reference: all of a small one, and otherwise a sample. */
#include "core/verify.h"

#include <string.h>

#include "reduce/accumulator.h"
#include "reduce/reference.h"

enum { MOST_SAMPLES = 4096 };

/* Writes the right value of output number `index`, alone. */
typedef void (*right_value)(pentad_call *call, const void *source, int64_t index,
                            reduce_output output);

static pentad_status compare(pentad_context *ctx, const pentad_array *result, right_value compute,
                             const void *source, pentad_verification *report)
{
    const pentad_type part = pentad_component_type(result->type);
    const size_t size = pentad_type_size(result->type), part_size = pentad_type_size(part);
    const int64_t count = pentad_array_count(result), samples = pentad_min(count, MOST_SAMPLES);
    pentad_verification tally = pentad_tally_begin(0);

    pentad_call call;
    pentad_call_begin_in(&call, ctx, PENTAD_HOST);
    const unsigned char *given = pentad_call_input(&call, result, result->type);
    for (int64_t k = 0; k < samples && call.status == PENTAD_OK; k++) {
        const int64_t index = pentad_sample_position(count, samples, k);
        _Alignas(double) unsigned char right[2 * sizeof(double)] = {0};
        const pentad_span whole = pentad_narrow_progress(ctx, (double)k / (double)samples,
                                                         (double)(k + 1) / (double)samples);
        pentad_call one; /* Its end hands the work space on to the next sample. */
        pentad_call_begin_in(&one, ctx, PENTAD_HOST);
        compute(&one, source, index, reduce_output_at(right, result->type));
        call.status = pentad_call_end(&one);
        if (samples > 1 && call.status == PENTAD_OK) call.status = pentad_report_progress(ctx, 1);
        ctx->progress_span = whole;

        tally.checked++;
        const unsigned char *value = given + (size_t)index * size;
        for (size_t at = 0; at < size; at += part_size)
            if (memcmp(value + at, right + at, part_size) != 0) /* The right NaN is no error. */
                pentad_tally_note(&tally, index,
                                  pentad_steps_between(value + at, right + at, part));
    }
    PENTAD_TRY(pentad_call_end(&call));
    pentad_tally_end(&tally, report);
    return PENTAD_OK;
}

static void sum_again(pentad_call *call, const void *source, int64_t index, reduce_output output)
{
    reduce_request r = *(const reduce_request *)source;
    for (int axis = 0; axis < r.rank; axis++)
        if (!reduce_request_reduces(&r, axis))
            r = pentad_reduce_slice_request(&r, axis,
                                            index / r.output_strides[axis] % r.x.shape[axis], 1);
    r.first_output = 0;
    pentad_reduce_compute(call, &pentad_reduce_kernels_reference, &r, output);
}

pentad_status pentad_reduce_verify(pentad_context *ctx, const pentad_array *x,
                                   const pentad_array *y, const pentad_reduce_options *options,
                                   const pentad_array *result, pentad_verification *report)
{
    PENTAD_REQUIRE(ctx);
    reduce_request request;
    PENTAD_TRY(pentad_reduce_make_request(x, y, options, &request));
    const pentad_array like = pentad_reduce_result_like(&request);
    PENTAD_TRY(pentad_reduce_check_result(result, &like));
    PENTAD_TRY(pentad_check_report(report));
    return compare(ctx, result, sum_again, &request, report);
}

static void round_again(pentad_call *call, const void *source, int64_t index, reduce_output output)
{
    (void)call;
    const pentad_reduce_accumulator *accumulator = source;
    const reduce_formula formula = accumulator_formula(accumulator);
    pentad_reduce_reference_round((const totals *)accumulator->totals.data + index, &formula,
                                  output, 0);
}

pentad_status pentad_reduce_accumulator_verify(pentad_reduce_accumulator *accumulator,
                                               const pentad_array *result,
                                               pentad_verification *report)
{
    PENTAD_TRY(pentad_reduce_settle_accumulator(accumulator));
    const pentad_array like = accumulator_result_like(accumulator);
    PENTAD_TRY(pentad_reduce_check_result(result, &like));
    PENTAD_TRY(pentad_check_report(report));
    return compare(accumulator->ctx, result, round_again, accumulator, report);
}
