/* Runs the chain on a batch of frames at a time, so that work space does not grow with them. */
#include "beamform/checks.h"
#include "beamform/front.h"
#include "beamform/kernels.h"

/* The sums take this many frames in a pass, or twice as many real ones. */
enum { PASS_FRAMES = 32 };

/* A batch of small frames grows to this, which spreads the cost of a launch and stays in cache. */
enum { SMALL_BATCH_BYTES = 48 << 20 };

#define FRONT_SHARE 0.25 /* Of the time, roughly, for reports of progress. */

typedef void batch_runner(pentad_call *call, const pentad_beamform *plan, beamform_frames echoes,
                          float *results);

typedef struct chain {
    const pentad_beamform *plan;
    batch_runner *run;
    int batch;
    pentad_type echo_type, result_type; /* As they are staged. */
    size_t echo_bytes, result_bytes;    /* Of a frame. */
} chain;

static int trace_parts(const beamform_setup *setup)
{
    return beamform_is_complex(setup) ? 2 : 1;
}

static const pentad_beamform_front_kernels *front_kernels(const pentad_beamform *plan)
{
    return PENTAD_SELECT_KERNELS(pentad_beamform_front_kernels, plan->ctx, plan->backend);
}

/* The stages, the staging and the sum each hold a batch, so one gets only a part of the card. */
static int64_t largest_batch_bytes(const pentad_beamform *plan)
{
    if (plan->backend != PENTAD_BACKEND_CUDA) return INT64_C(1) << 30;
    return (int64_t)plan->ctx->gpu_info.memory_bytes / 16;
}

int pentad_beamform_batch_frames(const pentad_beamform *plan)
{
    const beamform_setup *setup = &plan->setup;
    const int64_t value_bytes = trace_parts(setup) * (int64_t)sizeof(float);
    const int64_t frame_bytes = (beamform_frame_traces(setup) * setup->recording.samples +
                                 beamform_frame_pixels(&plan->geometry)) *
                                value_bytes;
    const int pass = 2 * PASS_FRAMES / trace_parts(setup);

    int batch = BEAMFORM_MOST_FRAMES / 2; /* Which leaves room for a remainder. */
    while (batch > pass && batch * frame_bytes > SMALL_BATCH_BYTES) batch /= 2;
    while (batch > 1 && batch * frame_bytes > largest_batch_bytes(plan)) batch /= 2;
    return batch;
}

/* ---- One batch ---- */

/* In a call of its own, which gives the sum's work space back. */
static void sum_transmits(pentad_call *outer, const pentad_beamform *plan,
                          const beamform_batch *batch)
{
    if (outer->status != PENTAD_OK) return;
    const pentad_beamform_kernels *kernels =
        PENTAD_SELECT_KERNELS(pentad_beamform_kernels, plan->ctx, plan->backend);
    pentad_call call;
    pentad_call_begin(&call, plan->ctx, plan->backend);
    if (call.status == PENTAD_OK) call.status = kernels->sum(&call, plan, batch);
    outer->status = pentad_call_end(&call);
}

static void sum_magnitudes(pentad_call *call, const pentad_beamform *plan, beamform_batch batch)
{
    pentad_context *ctx = plan->ctx;
    const int transmits = plan->geometry.transmits, parts = trace_parts(&plan->setup);
    const int64_t pixels = batch.frames * beamform_frame_pixels(&plan->geometry);
    float *totals = batch.images;
    batch.images = pentad_call_scratch(call, pixels * parts, sizeof(float));
    if (call->status == PENTAD_OK)
        call->status =
            pentad_zero_bytes(ctx, totals, call->memory, (size_t)pixels * sizeof *totals);

    for (int t = 0; t < transmits && call->status == PENTAD_OK; t++) {
        batch.first_transmit = t;
        batch.end_transmit = t + 1;
        const pentad_span whole =
            pentad_narrow_progress(ctx, (double)t / transmits, (double)(t + 1) / transmits);
        sum_transmits(call, plan, &batch);
        ctx->progress_span = whole;
        if (call->status == PENTAD_OK)
            call->status =
                front_kernels(plan)->add_magnitudes(ctx, batch.images, parts, pixels, totals);
    }
}

static void image_batch(pentad_call *call, const pentad_beamform *plan, beamform_frames echoes,
                        float *images)
{
    const pentad_span whole = pentad_narrow_progress(plan->ctx, 0, FRONT_SHARE);
    beamform_batch batch = {.frames = echoes.count, .end_transmit = plan->geometry.transmits};
    batch.traces = pentad_beamform_traces(call, plan, front_kernels(plan), echoes, NULL);
    batch.images = images;
    plan->ctx->progress_span = whole;

    pentad_narrow_progress(plan->ctx, batch.traces == echoes.data ? 0 : FRONT_SHARE, 1);
    if (plan->setup.options.compounding == PENTAD_BEAMFORM_COMPOUNDING_INCOHERENT)
        sum_magnitudes(call, plan, batch);
    else
        sum_transmits(call, plan, &batch);
    plan->ctx->progress_span = whole;
}

static void demodulate_batch(pentad_call *call, const pentad_beamform *plan, beamform_frames echoes,
                             float *iq)
{
    pentad_beamform_traces(call, plan, front_kernels(plan), echoes, iq);
}

/* The GPU stores complex values whole, and a caller's may be aligned only to a component. */
static pentad_status run_batch(const chain *job, beamform_frames echoes, void *results)
{
    pentad_context *ctx = job->plan->ctx;
    pentad_call call;
    pentad_call_begin(&call, ctx, job->plan->backend);
    void *aligned = results;
    if (call.memory == PENTAD_DEVICE && (uintptr_t)results % pentad_type_size(job->result_type))
        aligned = pentad_call_scratch(&call, echoes.count, job->result_bytes);

    if (call.status == PENTAD_OK) job->run(&call, job->plan, echoes, aligned);
    if (call.status == PENTAD_OK && aligned != results)
        call.status = pentad_copy_bytes(ctx, aligned, call.memory, results, call.memory,
                                        echoes.count * job->result_bytes);
    return pentad_call_end(&call);
}

/* ---- Any number of frames ---- */

static pentad_status run_piece(pentad_context *ctx, const pentad_piece *piece, void *user)
{
    const chain *job = user;
    const int64_t batches = pentad_count_parts(piece->rows, job->batch, job->batch);
    for (int64_t k = 0; k < batches; k++) {
        const int64_t first = k * job->batch,
                      end = k + 1 < batches ? first + job->batch : piece->rows;
        const beamform_frames echoes = {(char *)piece->data[0] + first * job->echo_bytes,
                                        pentad_component_type(job->echo_type), (int)(end - first)};
        const double done = (double)end / (double)piece->rows;
        const pentad_span whole =
            pentad_narrow_progress(ctx, (double)first / (double)piece->rows, done);
        const pentad_status status =
            run_batch(job, echoes, (char *)piece->data[1] + first * job->result_bytes);
        ctx->progress_span = whole;
        PENTAD_TRY(status);
        PENTAD_TRY(pentad_report_progress(ctx, done));
    }
    return PENTAD_OK;
}

static size_t frame_bytes_as(pentad_type type, const pentad_array *array)
{
    size_t bytes = pentad_type_size(type);
    for (int axis = 1; axis < array->rank; axis++) bytes *= (size_t)array->shape[axis];
    return bytes;
}

static pentad_status run_chain(const pentad_beamform *plan, batch_runner *run,
                               const pentad_array *echoes, const pentad_array *results,
                               pentad_type result_type)
{
    const pentad_type echo_type = beamform_staged_type(echoes->type);
    chain job = {.plan = plan,
                 .run = run,
                 .batch = pentad_beamform_batch_frames(plan),
                 .echo_type = echo_type,
                 .result_type = result_type,
                 .echo_bytes = frame_bytes_as(echo_type, echoes),
                 .result_bytes = frame_bytes_as(result_type, results)};
    const pentad_operand operands[] = {{echoes, echo_type, false}, {results, result_type, true}};
    pentad_call call;
    pentad_call_begin(&call, plan->ctx, plan->backend);
    pentad_call_in_pieces(&call, operands, PENTAD_LENGTH(operands), job.batch, run_piece, &job);
    return pentad_call_end(&call);
}

pentad_status pentad_beamform_image(pentad_beamform *plan, const pentad_array *echoes,
                                    const pentad_array *images)
{
    PENTAD_REQUIRE(plan);
    PENTAD_TRY(pentad_beamform_check_arrays(&plan->setup, echoes, images));
    PENTAD_TRY(pentad_check_apart(images, "images", echoes, "echoes"));
    if (beamform_part_pixels(&plan->setup) == 0) return PENTAD_OK;
    return run_chain(plan, image_batch, echoes, images, beamform_image_type(&plan->setup));
}

pentad_status pentad_beamform_demodulate(pentad_beamform *plan, const pentad_array *echoes,
                                         const pentad_array *iq)
{
    PENTAD_REQUIRE(plan);
    const beamform_setup *setup = &plan->setup;
    if (!beamform_is_complex(setup))
        return pentad_fail(PENTAD_ERROR_ARGUMENT,
                           "the plan leaves RF as it is; make one with a demodulation to get IQ");
    PENTAD_TRY(pentad_beamform_check_echoes(setup, echoes));
    const int64_t shape[] = {echoes->shape[0], setup->transmits.count, setup->probe.elements,
                             setup->trace_samples};
    PENTAD_TRY(pentad_check_output(iq, "iq", PENTAD_COMPLEX_TYPES));
    PENTAD_TRY(pentad_check_shape(iq, "iq", 4, shape));
    PENTAD_TRY(pentad_check_apart(iq, "iq", echoes, "echoes"));
    return run_chain(plan, demodulate_batch, echoes, iq, PENTAD_COMPLEX64);
}
