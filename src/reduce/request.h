/* A caller's arguments, once checked, and the ways to run them on a back end. */
#ifndef PENTAD_REDUCE_REQUEST_H
#define PENTAD_REDUCE_REQUEST_H

#include "reduce/kernels.h"

PENTAD_BEGIN_C

/* Axes here are those of the elements. A paired array has one more, which comes last. */
typedef struct reduce_request {
    pentad_reduce_options options; /* Unless this is a dot product, its y repeats its x. */
    pentad_array x, y;             /* The same here. */
    int rank;

    /* Of the outputs, which are numbered in C order. A reduced axis has stride 0. */
    int64_t first_output, output_strides[PENTAD_MAX_RANK];
} reduce_request;

static inline bool reduce_request_reduces(const reduce_request *r, int axis)
{
    return r->options.axes >> axis & 1;
}

/* ---- request.c ---- */

/* Lays the caller's options over the defaults, and checks them. */
pentad_status pentad_reduce_take_options(const pentad_reduce_options *given,
                                         pentad_reduce_options *out);

pentad_status pentad_reduce_make_request(const pentad_array *x, const pentad_array *y,
                                         const pentad_reduce_options *options, reduce_request *out);

/* A view without data, of the shape of the kept axes and the type that suits the result. */
pentad_array pentad_reduce_result_like(const reduce_request *r);

/* The array has the shape of `like`, give or take axes of length 1. */
pentad_status pentad_reduce_check_shape(const pentad_array *array, const char *name,
                                        const pentad_array *like);

/* That, and it is an output whose type can hold the values of `like`. */
pentad_status pentad_reduce_check_result(const pentad_array *result, const pentad_array *like);

/* The part of a request with `count` positions along `axis`. */
reduce_request pentad_reduce_slice_request(const reduce_request *r, int axis, int64_t first,
                                           int64_t count);

/* How many elements the reduced axes span, or the kept ones. */
int64_t pentad_reduce_count_along(const reduce_request *r, bool is_reduced);

/* ---- problem.c ---- */

/* Whether y is the same numbers as x, which then need to be read only once. */
bool pentad_reduce_reads_one_array(const reduce_request *r);

reduce_formula pentad_reduce_formula(const reduce_request *r);

/* `output` is where output 0 lies. Gives the number of the output at the problem's origin. */
int64_t pentad_reduce_pose_problem(const reduce_request *r, reduce_output output,
                                   reduce_problem *problem);

/* ---- run.c ---- */

/* The back end for a request, whose result lies in `memory`. */
pentad_backend pentad_reduce_choose_backend(pentad_context *ctx, const reduce_request *r,
                                            pentad_memory memory);

/* Contiguous outputs of a floating type. */
static inline reduce_output reduce_output_at(void *data, pentad_type type)
{
    const reduce_output output = {data, pentad_type_is_complex(type) ? 2 : 1,
                                  pentad_component_type(type) == PENTAD_FLOAT32};
    return output;
}

/* Both take arrays in any memory. The output, or the sums, are in the call's own. */
void pentad_reduce_compute(pentad_call *call, const pentad_reduce_kernels *kernels,
                           const reduce_request *r, reduce_output output);
void pentad_reduce_accumulate(pentad_call *call, const pentad_reduce_kernels *kernels,
                              const reduce_request *r, exact_sums *sums);

PENTAD_END_C

#endif
