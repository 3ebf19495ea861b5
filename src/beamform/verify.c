/* Compares images with the reference, frame by frame. */
#include "core/verify.h"

#include "beamform/kernels.h"
#include "beamform/reference.h"
#include "core/parallel.h"

/* How many terms to sum, and as many samples to demodulate: each a fraction of a second. */
enum { TERM_BUDGET = 1 << 24, SAMPLE_BUDGET = 1 << 22 };

/* However large the job. Fewer pixels would not give a steady RMS. */
enum { LEAST_FRAMES = 2, LEAST_PIXELS = 512 };

typedef struct frame_check {
    const pentad_beamform *plan;
    int64_t pixels; /* In the sample. */
    const float *traces;
    beamform_exact_pixel *exact;
} frame_check;

static int64_t sampled_pixel(const frame_check *check, int64_t k)
{
    return pentad_sample_position(beamform_frame_pixels(&check->plan->geometry), check->pixels, k);
}

static void find_exact_pixels(void *user, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const frame_check *check = user;
    for (int64_t k = begin; k < end; k++)
        check->exact[k] = pentad_beamform_reference_pixel(&check->plan->setup, check->traces,
                                                          sampled_pixel(check, k));
}

static double power_of(double complex value)
{
    return creal(value) * creal(value) + cimag(value) * cimag(value);
}

static void tally_frame(const frame_check *check, const double complex *image, int64_t frame,
                        pentad_verification *tally)
{
    pentad_verification differences = pentad_tally_begin(0);
    double noise = 0, signal = 0;
    for (int64_t k = 0; k < check->pixels; k++) {
        if (check->exact[k].is_on_an_edge) continue;
        const int64_t pixel = sampled_pixel(check, k);
        const double difference = power_of(image[pixel] - check->exact[k].value);
        pentad_tally_add(&differences, pixel, difference);
        noise += difference;
        signal += power_of(check->exact[k].value);
    }

    pentad_tally_note(tally,
                      frame * beamform_frame_pixels(&check->plan->geometry) + differences.worst,
                      noise == 0 ? 0 : sqrt(noise / signal));
    tally->checked += differences.checked;
    tally->skipped += check->pixels - differences.checked;
}

static pentad_status check_frame(frame_check check, const pentad_array *echoes,
                                 const pentad_array *images, int64_t frame,
                                 pentad_verification *tally)
{
    const pentad_beamform *plan = check.plan;
    const pentad_array frame_echoes = pentad_array_select(echoes, 0, frame);
    const pentad_array frame_image = pentad_array_select(images, 0, frame);

    pentad_call call;
    pentad_call_begin_in(&call, plan->ctx, PENTAD_HOST);
    const float *recorded =
        pentad_call_input(&call, &frame_echoes, beamform_echo_type(&plan->setup));
    const double complex *image = pentad_call_input(&call, &frame_image, PENTAD_COMPLEX128);
    check.exact = pentad_call_scratch(&call, check.pixels, sizeof *check.exact);
    check.traces =
        pentad_beamform_demodulated(&call, plan, &pentad_beamform_kernels_reference, recorded, 1);
    if (call.status == PENTAD_OK) {
        pentad_parallel_for(plan->ctx, check.pixels, 16, find_exact_pixels, &check);
        tally_frame(&check, image, frame, tally);
    }
    return pentad_call_end(&call);
}

pentad_status pentad_beamform_image_verify(pentad_beamform *plan, const pentad_array *echoes,
                                           const pentad_array *images, pentad_verification *report)
{
    PENTAD_REQUIRE(plan);
    PENTAD_TRY(pentad_beamform_check_arrays(&plan->setup, echoes, images));
    PENTAD_TRY(pentad_check_report(report));

    const beamform_geometry *geometry = &plan->geometry;
    const int64_t all_frames = echoes->shape[0], all_pixels = beamform_frame_pixels(geometry);
    const int64_t pixel_budget = TERM_BUDGET / ((int64_t)geometry->transmits * geometry->elements);
    const int64_t frame_budget = pentad_min(SAMPLE_BUDGET / beamform_frame_samples(geometry),
                                            pixel_budget / pentad_min(all_pixels, LEAST_PIXELS));
    const int64_t frames = pentad_min(all_frames, pentad_max(frame_budget, LEAST_FRAMES));
    const int64_t pixels = pentad_max(pixel_budget / pentad_max(frames, 1), LEAST_PIXELS);
    const frame_check check = {.plan = plan, .pixels = pentad_min(pixels, all_pixels)};

    const double decibels = plan->setup.options.precision == PENTAD_FLOAT16 ? -60 : -70;
    pentad_verification tally = pentad_tally_begin(pow(10, decibels / 20));
    for (int64_t k = 0; k < frames; k++) {
        const pentad_span whole = pentad_narrow_progress(plan->ctx, (double)k / (double)frames,
                                                         (double)(k + 1) / (double)frames);
        const pentad_status status = check_frame(
            check, echoes, images, pentad_sample_position(all_frames, frames, k), &tally);
        plan->ctx->progress_span = whole;
        PENTAD_TRY(status);
    }
    pentad_tally_end(&tally, report);
    return PENTAD_OK;
}
