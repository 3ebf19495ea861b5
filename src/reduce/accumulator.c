/* Open sums: the public calls that add, merge and round. */
#include "reduce/accumulator.h"

#include <inttypes.h>
#include <string.h>

#include "core/parallel.h"

enum { OUTPUTS_PER_TASK = 256 };

pentad_status pentad_reduce_accumulator_create(pentad_context *ctx, int rank, const int64_t *shape,
                                               const pentad_reduce_options *options,
                                               pentad_reduce_accumulator **out)
{
    PENTAD_REQUIRE(out);
    *out = NULL;
    PENTAD_REQUIRE(ctx);
    if (rank > 0) PENTAD_REQUIRE(shape);
    pentad_reduce_options chosen;
    PENTAD_TRY(pentad_reduce_take_options(options, &chosen));
    pentad_array like = pentad_array_view(NULL, PENTAD_FLOAT64, rank, shape);
    PENTAD_TRY(pentad_check_extent(&like, "the accumulator", PENTAD_FLOAT_TYPES));
    like.type = PENTAD_TYPE_AUTO;

    pentad_reduce_accumulator *a = pentad_calloc(1, sizeof *a);
    if (!a) return pentad_fail(PENTAD_ERROR_MEMORY, "no memory for an accumulator");
    *a = (pentad_reduce_accumulator){ctx, chosen.operation, chosen.ddof, .like = like};
    const int64_t outputs = pentad_array_count(&like);
    const pentad_status status =
        pentad_buffer_reserve(ctx, PENTAD_HOST, outputs, sizeof(totals), &a->totals);
    if (status != PENTAD_OK) {
        pentad_reduce_accumulator_destroy(a);
        return status;
    }
    memset(a->totals.data, 0, (size_t)outputs * sizeof(totals));
    *out = a;
    return PENTAD_OK;
}

void pentad_reduce_accumulator_destroy(pentad_reduce_accumulator *accumulator)
{
    if (!accumulator) return;
    pentad_buffer_release(accumulator->ctx, &accumulator->totals);
    for (size_t k = 0; k < PENTAD_LENGTH(accumulator->pending); k++)
        pentad_buffer_release(accumulator->ctx, &accumulator->pending[k].buffer);
    pentad_free(accumulator);
}

pentad_status pentad_reduce_check_usable(const pentad_reduce_accumulator *accumulator)
{
    PENTAD_REQUIRE(accumulator);
    if (!accumulator->is_spoiled) return PENTAD_OK;
    return pentad_fail(PENTAD_ERROR_ARGUMENT,
                       "the accumulator holds part of a call that failed; start a new one");
}

/* ---- Totals ---- */

static void add_totals(totals *sum, const totals *term, pentad_reduce_operation operation)
{
    sum->count += term->count;
    for (int k = 0; k < SUMS; k++) {
        sum->kinds[k] |= term->kinds[k];
        big_add(&sum->sums[k], &term->sums[k], false);
    }
    accumulator_tidy_totals(sum, operation);
}

typedef struct intake {
    totals *totals;
    const exact_sums *sums;
    const reduce_formula *formula;
} intake;

static void take_in_range(void *user, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const intake *in = user;
    rounding_work work;
    for (int64_t k = begin; k < end; k++) {
        totals_from_sums(&work.scaled, &in->sums[k], in->formula, &work.arithmetic);
        add_totals(&in->totals[k], &work.scaled, in->formula->operation);
    }
}

static pentad_status take_in(pentad_reduce_accumulator *a, pending_sums *pending)
{
    if (!pending->has_terms) return PENTAD_OK;
    const int64_t outputs = pentad_array_count(&a->like);
    intake in = {a->totals.data, pending->buffer.data, &pending->formula};
    pentad_call call;
    pentad_call_begin_in(&call, a->ctx, PENTAD_HOST);
    if (pending->buffer.memory == PENTAD_DEVICE) {
        exact_sums *fetched = pentad_call_scratch(&call, outputs, sizeof *fetched);
        if (call.status == PENTAD_OK)
            call.status = pentad_copy_bytes(a->ctx, in.sums, PENTAD_DEVICE, fetched, PENTAD_HOST,
                                            (size_t)outputs * sizeof *fetched);
        in.sums = fetched;
    }
    if (call.status == PENTAD_OK) {
        pentad_parallel_for(a->ctx, outputs, OUTPUTS_PER_TASK, take_in_range, &in);
        pending->has_terms = false;
    }
    return pentad_call_end(&call);
}

pentad_status pentad_reduce_settle_accumulator(pentad_reduce_accumulator *accumulator)
{
    PENTAD_TRY(pentad_reduce_check_usable(accumulator));
    for (size_t k = 0; k < PENTAD_LENGTH(accumulator->pending); k++)
        PENTAD_TRY(take_in(accumulator, &accumulator->pending[k]));
    return PENTAD_OK;
}

/* ---- Adding ---- */

static pentad_status check_operation(const pentad_reduce_accumulator *a,
                                     pentad_reduce_operation operation)
{
    if (operation == a->operation) return PENTAD_OK;
    return pentad_fail(PENTAD_ERROR_ARGUMENT, "the operation is %s, but the accumulator's is %s",
                       pentad_reduce_operation_name(operation),
                       pentad_reduce_operation_name(a->operation));
}

pentad_status pentad_reduce_check_room(int64_t counted, int64_t more)
{
    if (more <= INT64_MAX - counted) return PENTAD_OK;
    return pentad_fail(PENTAD_ERROR_ARGUMENT, "an accumulator counts at most 2^63 - 1 elements");
}

/* Notes terms whose own result would be of `type`. */
static void admit(pentad_reduce_accumulator *a, pentad_type type, int64_t count)
{
    a->most_count += count;
    a->like.type = accumulator_joined_type(a->like.type, type);
}

/* Makes the pending sums in the call's memory ready for terms of this formula. */
static pentad_status open_pending(pentad_reduce_accumulator *a, pending_sums *pending,
                                  pentad_memory memory, reduce_formula formula)
{
    const reduce_formula *earlier = &pending->formula;
    if (earlier->x_scale != formula.x_scale || earlier->y_scale != formula.y_scale ||
        earlier->is_own_conjugate != formula.is_own_conjugate)
        PENTAD_TRY(take_in(a, pending));
    if (pending->has_terms) {
        pending->formula.used_sums |= formula.used_sums;
        return PENTAD_OK;
    }
    const int64_t outputs = pentad_array_count(&a->like);
    PENTAD_TRY(
        pentad_buffer_reserve(a->ctx, memory, outputs, sizeof(exact_sums), &pending->buffer));
    PENTAD_TRY(pentad_zero_bytes(a->ctx, pending->buffer.data, memory,
                                 (size_t)outputs * sizeof(exact_sums)));
    pending->formula = formula;
    pending->has_terms = true;
    return PENTAD_OK;
}

pentad_status pentad_reduce_accumulator_add(pentad_reduce_accumulator *accumulator,
                                            const pentad_array *x, const pentad_array *y,
                                            const pentad_reduce_options *options)
{
    pentad_reduce_accumulator *a = accumulator;
    PENTAD_TRY(pentad_reduce_check_usable(a));
    pentad_reduce_options chosen;
    PENTAD_TRY(pentad_reduce_take_options(options, &chosen));
    if (!options) chosen.operation = a->operation;
    PENTAD_TRY(check_operation(a, chosen.operation));
    reduce_request request;
    PENTAD_TRY(pentad_reduce_make_request(x, y, &chosen, &request));
    const pentad_array like = pentad_reduce_result_like(&request);
    PENTAD_TRY(pentad_reduce_check_shape(&like, "the result of x", &a->like));
    const int64_t count = pentad_reduce_count_along(&request, true);
    PENTAD_TRY(pentad_reduce_check_room(a->most_count, count));

    const pentad_backend backend = pentad_reduce_choose_backend(a->ctx, &request, PENTAD_HOST);
    pentad_call call;
    pentad_call_begin(&call, a->ctx, backend);
    pending_sums *pending = &a->pending[call.memory == PENTAD_DEVICE];
    if (call.status == PENTAD_OK)
        call.status = open_pending(a, pending, call.memory, pentad_reduce_formula(&request));
    const bool has_begun = call.status == PENTAD_OK;
    pentad_reduce_accumulate(&call, PENTAD_SELECT_KERNELS(pentad_reduce_kernels, a->ctx, backend),
                             &request, pending->buffer.data);
    const pentad_status status = pentad_call_end(&call);
    if (status == PENTAD_OK) admit(a, like.type, count);
    a->is_spoiled = has_begun && status != PENTAD_OK;
    return status;
}

pentad_status pentad_reduce_accumulator_merge(pentad_reduce_accumulator *accumulator,
                                              pentad_reduce_accumulator *other)
{
    pentad_reduce_accumulator *a = accumulator;
    PENTAD_TRY(pentad_reduce_check_usable(a));
    PENTAD_REQUIRE(other);
    PENTAD_TRY(check_operation(a, other->operation));
    if (other->ddof != a->ddof)
        return pentad_fail(PENTAD_ERROR_ARGUMENT,
                           "ddof is %" PRId64 ", but the accumulator's is %" PRId64, other->ddof,
                           a->ddof);
    PENTAD_TRY(pentad_reduce_check_shape(&other->like, "the other's result", &a->like));
    PENTAD_TRY(pentad_reduce_check_room(a->most_count, other->most_count));
    PENTAD_TRY(pentad_reduce_settle_accumulator(other));

    totals *sums = a->totals.data;
    const totals *terms = other->totals.data;
    for (int64_t k = 0; k < pentad_array_count(&a->like); k++) {
        const totals term = terms[k]; /* A copy, since `other` may be this one. */
        add_totals(&sums[k], &term, a->operation);
    }
    admit(a, other->like.type, other->most_count);
    return PENTAD_OK;
}

/* ---- Results ---- */

pentad_status pentad_reduce_accumulator_set_ddof(pentad_reduce_accumulator *accumulator,
                                                 int64_t ddof)
{
    PENTAD_TRY(pentad_reduce_check_usable(accumulator));
    pentad_reduce_options given, chosen;
    pentad_reduce_options_init(&given, sizeof given);
    given.operation = accumulator->operation;
    given.ddof = ddof;
    PENTAD_TRY(pentad_reduce_take_options(&given, &chosen));
    accumulator->ddof = chosen.ddof;
    return PENTAD_OK;
}

typedef struct rounding {
    const totals *totals;
    reduce_formula formula;
    reduce_output output;
    int64_t *counts;
} rounding;

static void round_range(void *user, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const rounding *r = user;
    big_work work;
    for (int64_t k = begin; k < end; k++) {
        if (r->output.data) totals_write(&r->totals[k], &r->formula, r->output, k, &work);
        if (r->counts) r->counts[k] = r->totals[k].count;
    }
}

pentad_status pentad_reduce_accumulator_round(pentad_reduce_accumulator *accumulator,
                                              const pentad_array *result,
                                              const pentad_array *counts)
{
    PENTAD_TRY(pentad_reduce_check_usable(accumulator));
    const pentad_array like = accumulator_result_like(accumulator);
    if (result) PENTAD_TRY(pentad_reduce_check_result(result, &like));
    if (counts) {
        PENTAD_TRY(pentad_check_output(counts, "counts", PENTAD_TYPE_BIT(PENTAD_INT64)));
        PENTAD_TRY(pentad_reduce_check_shape(counts, "counts", &like));
        PENTAD_TRY(pentad_check_apart(counts, "counts", result, "result"));
    }
    PENTAD_TRY(pentad_reduce_settle_accumulator(accumulator));

    pentad_call call;
    pentad_call_begin_in(&call, accumulator->ctx, PENTAD_HOST);
    const pentad_type type = (result ? result : &like)->type;
    rounding r = {accumulator->totals.data, accumulator_formula(accumulator),
                  reduce_output_at(pentad_call_output(&call, result, type), type), NULL};
    r.counts = pentad_call_output(&call, counts, PENTAD_INT64);
    if (call.status == PENTAD_OK)
        pentad_parallel_for(call.ctx, pentad_array_count(&like), OUTPUTS_PER_TASK, round_range, &r);
    return pentad_call_end(&call);
}

pentad_status pentad_reduce_accumulator_describe(const pentad_reduce_accumulator *accumulator,
                                                 pentad_reduce_accumulator_info *info, size_t size)
{
    PENTAD_TRY(pentad_reduce_check_usable(accumulator));
    PENTAD_REQUIRE(info);
    const pentad_array like = accumulator_result_like(accumulator);
    pentad_reduce_accumulator_info ours = {.size = size,
                                           .operation = accumulator->operation,
                                           .result_type = like.type,
                                           .ddof = accumulator->ddof,
                                           .rank = like.rank};
    memcpy(ours.shape, like.shape, sizeof ours.shape);
    pentad_export_struct(info, size, &ours, sizeof ours);
    return PENTAD_OK;
}
