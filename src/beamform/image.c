/* Forms images a batch of frames at a time, so that work space does not grow with their number. */
#include "beamform/kernels.h"
#include "core/array.h"

/* The GPU and the CPU both run best on multiples of this many frames. */
enum { FULL_BATCH = 32 };

#define DEMODULATION_SHARE 0.25 /* Of the time, roughly, for reports of progress. */

typedef struct imaging {
    const pentad_beamform *plan;
    int batch;
} imaging;

/* Frames in a batch: a power of two, fuller if they are small and less if they are huge. */
static int batch_size(const beamform_geometry *geometry)
{
    const int64_t frame_bytes =
        (beamform_frame_samples(geometry) + beamform_frame_pixels(geometry)) *
        (int64_t)sizeof(beamform_complex);
    int batch = BEAMFORM_MOST_FRAMES;
    while (batch > FULL_BATCH && batch * frame_bytes > INT64_C(32) << 20) batch /= 2;
    while (batch > 1 && batch * frame_bytes > INT64_C(1) << 30) batch /= 2;
    return batch;
}

const float *pentad_beamform_demodulated(pentad_call *call, const pentad_beamform *plan,
                                         const pentad_beamform_kernels *kernels,
                                         const float *echoes, int frames)
{
    if (!beamform_demodulates(&plan->setup)) return echoes;
    beamform_stage *demodulate =
        plan->setup.options.demodulation == PENTAD_BEAMFORM_DEMODULATION_ANALYTIC
            ? kernels->analytic
            : kernels->butterworth;
    float *iq = pentad_call_scratch(call, frames * beamform_frame_samples(&plan->geometry),
                                    sizeof(beamform_complex));
    if (call->status == PENTAD_OK) call->status = demodulate(call, plan, echoes, frames, iq);
    return iq;
}

/* The GPU loads complex values whole, and a caller's may be aligned only to a component. */
static bool is_misaligned(const pentad_call *call, const void *data, pentad_type type)
{
    return call->memory == PENTAD_DEVICE && (uintptr_t)data % pentad_type_size(type) != 0;
}

static void copy_within(pentad_call *call, const void *from, void *to, size_t bytes)
{
    if (call->status == PENTAD_OK)
        call->status = pentad_copy_bytes(call->ctx, from, call->memory, to, call->memory, bytes);
}

static size_t echo_bytes(const pentad_beamform *plan, int64_t frames)
{
    return (size_t)(frames * beamform_frame_samples(&plan->geometry)) *
           pentad_type_size(beamform_echo_type(&plan->setup));
}

static size_t image_bytes(const pentad_beamform *plan, int64_t frames)
{
    return (size_t)(frames * beamform_frame_pixels(&plan->geometry)) *
           pentad_type_size(beamform_image_type(&plan->setup));
}

static pentad_status image_batch(const pentad_beamform *plan, const void *echoes, int frames,
                                 void *images)
{
    const pentad_beamform_kernels *kernels =
        PENTAD_SELECT_KERNELS(pentad_beamform_kernels, plan->ctx, plan->backend);
    beamform_stage *sum =
        plan->setup.options.precision == PENTAD_FLOAT16 ? kernels->sum_float16 : kernels->sum;

    pentad_call call;
    pentad_call_begin(&call, plan->ctx, plan->backend);
    if (is_misaligned(&call, echoes, beamform_echo_type(&plan->setup))) {
        void *aligned = pentad_call_scratch(&call, frames, echo_bytes(plan, 1));
        copy_within(&call, echoes, aligned, echo_bytes(plan, frames));
        echoes = aligned;
    }
    void *sums = images;
    if (is_misaligned(&call, images, beamform_image_type(&plan->setup)))
        sums = pentad_call_scratch(&call, frames, image_bytes(plan, 1));

    const double demodulating = beamform_demodulates(&plan->setup) ? DEMODULATION_SHARE : 0;
    const pentad_span whole = pentad_narrow_progress(plan->ctx, 0, demodulating);
    const float *traces = pentad_beamform_demodulated(&call, plan, kernels, echoes, frames);
    plan->ctx->progress_span = whole;
    pentad_narrow_progress(plan->ctx, demodulating, 1);
    if (call.status == PENTAD_OK) call.status = sum(&call, plan, traces, frames, sums);
    plan->ctx->progress_span = whole;

    if (sums != images) copy_within(&call, sums, images, image_bytes(plan, frames));
    return pentad_call_end(&call);
}

static pentad_status image_piece(pentad_context *ctx, const pentad_piece *piece, void *user)
{
    const imaging *job = user;
    for (int64_t done = 0; done < piece->rows;) {
        const int frames = (int)pentad_min(job->batch, piece->rows - done);
        const double end = (double)(done + frames) / (double)piece->rows;
        const pentad_span whole =
            pentad_narrow_progress(ctx, (double)done / (double)piece->rows, end);
        const pentad_status status =
            image_batch(job->plan, (char *)piece->data[0] + echo_bytes(job->plan, done), frames,
                        (char *)piece->data[1] + image_bytes(job->plan, done));
        ctx->progress_span = whole;
        PENTAD_TRY(status);
        PENTAD_TRY(pentad_report_progress(ctx, end));
        done += frames;
    }
    return PENTAD_OK;
}

pentad_status pentad_beamform_image(pentad_beamform *plan, const pentad_array *echoes,
                                    const pentad_array *images)
{
    PENTAD_REQUIRE(plan);
    PENTAD_TRY(pentad_beamform_check_arrays(&plan->setup, echoes, images));
    PENTAD_TRY(pentad_check_apart(images, "images", echoes, "echoes"));

    imaging job = {.plan = plan, .batch = batch_size(&plan->geometry)};
    const pentad_operand operands[] = {{echoes, beamform_echo_type(&plan->setup), false},
                                       {images, beamform_image_type(&plan->setup), true}};
    pentad_call call;
    pentad_call_begin(&call, plan->ctx, plan->backend);
    pentad_call_in_pieces(&call, operands, PENTAD_LENGTH(operands), job.batch, image_piece, &job);
    return pentad_call_end(&call);
}
