/* The public calls that reduce whole arrays. */
#include "reduce/request.h"

pentad_status pentad_reduce(pentad_context *ctx, const pentad_array *x, const pentad_array *y,
                            const pentad_reduce_options *options, const pentad_array *result)
{
    PENTAD_REQUIRE(ctx);
    reduce_request request;
    PENTAD_TRY(pentad_reduce_make_request(x, y, options, &request));
    const pentad_array like = pentad_reduce_result_like(&request);
    PENTAD_TRY(pentad_reduce_check_result(result, &like));
    PENTAD_TRY(pentad_check_apart(result, "result", x, "x"));
    PENTAD_TRY(pentad_check_apart(result, "result", y, "y"));

    const pentad_backend backend = pentad_reduce_choose_backend(ctx, &request, result->memory);
    pentad_call call;
    pentad_call_begin(&call, ctx, backend);
    void *outputs = pentad_call_output(&call, result, result->type);
    pentad_reduce_compute(&call, PENTAD_SELECT_KERNELS(pentad_reduce_kernels, ctx, backend),
                          &request, reduce_output_at(outputs, result->type));
    return pentad_call_end(&call);
}

pentad_status pentad_reduce_scalar(pentad_context *ctx, const pentad_array *x,
                                   const pentad_array *y, pentad_reduce_operation operation,
                                   double *real, double *imaginary)
{
    PENTAD_REQUIRE(real);
    pentad_reduce_options options;
    pentad_reduce_options_init(&options, sizeof options);
    options.operation = operation;
    reduce_request request;
    PENTAD_TRY(pentad_reduce_make_request(x, y, &options, &request));
    if (!imaginary && pentad_type_is_complex(pentad_reduce_result_like(&request).type))
        return pentad_fail(PENTAD_ERROR_ARGUMENT, "imaginary is NULL, but the result is complex");

    double parts[2] = {0, 0};
    const pentad_type type =
        pentad_reduce_result_type(request.x.type, request.y.type, &options, PENTAD_FLOAT64);
    const pentad_array result = pentad_vector(parts, type, 1);
    PENTAD_TRY(pentad_reduce(ctx, x, y, &options, &result));
    *real = parts[0];
    if (imaginary) *imaginary = parts[1];
    return PENTAD_OK;
}
