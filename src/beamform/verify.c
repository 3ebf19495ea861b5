/* Compares images with the reference, frame by frame. */
#include "core/verify.h"

#include "beamform/checks.h"
#include "beamform/front.h"
#include "beamform/reference.h"
#include "beamform/taps.h"
#include "core/parallel.h"
#include "core/ranks.h"

/* How many terms to sum, and as many samples to demodulate: each a fraction of a second. */
enum { TERM_BUDGET = 1 << 24, SAMPLE_BUDGET = 1 << 22 };

/* A steady RMS wants this many pixels. If each costs too much, they shrink to the least. */
enum { LEAST_FRAMES = 2, STEADY_PIXELS = 512, LEAST_PIXELS = 64 };

typedef struct frame_check {
    const pentad_beamform *plan;
    int64_t samples; /* Of the whole image's pixels. */
    const float *traces;
    beamform_exact_pixel *exact;
} frame_check;

/* What one part of a frame shows. Sums are of the pixels off the edges, and of those on them. */
typedef struct findings {
    double noise[2], signal[2];
    pentad_verification differences;
} findings;

/* Counted through the plan's part, or -1 if it is another's. */
static int64_t sampled_pixel(const frame_check *check, int64_t k)
{
    const beamform_part *part = &check->plan->setup.part;
    return beamform_own_pixel(part, pentad_sample_position(part->all_pixels, check->samples, k));
}

static beamform_exact_pixel compound(const beamform_setup *setup, const float *traces,
                                     int64_t pixel)
{
    beamform_exact_pixel total = {0};
    for (int64_t t = 0; t < setup->transmits.count; t++) {
        const beamform_exact_pixel part = pentad_beamform_reference_pixel(setup, traces, t, pixel);
        total.value += beamform_is_incoherent(setup) ? cabs(part.value) : part.value;
        total.is_on_an_edge |= part.is_on_an_edge;
        total.leeway += part.leeway;
    }
    return total;
}

static void find_exact_pixels(void *user, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const frame_check *check = user;
    for (int64_t k = begin; k < end; k++) {
        const int64_t pixel = sampled_pixel(check, k);
        if (pixel >= 0) check->exact[k] = compound(&check->plan->setup, check->traces, pixel);
    }
}

static double power_of(double complex value)
{
    return creal(value) * creal(value) + cimag(value) * cimag(value);
}

static double share(double noise, double signal)
{
    return noise == 0 ? 0 : noise / signal;
}

/*
 * A pixel on an edge is skipped but for any difference past its leeway. So a job in which every
 * pixel has such a term can still fail.
 */
static findings compare(const frame_check *check, const double complex *image)
{
    findings found = {.differences = pentad_tally_begin(0)};
    for (int64_t k = 0; k < check->samples; k++) {
        const beamform_exact_pixel *exact = &check->exact[k];
        const int64_t pixel = sampled_pixel(check, k);
        if (pixel < 0) continue;
        const double excess = cabs(image[pixel] - exact->value) - exact->leeway;
        const double power = excess < 0 ? 0 : excess * excess;
        pentad_tally_note(&found.differences, beamform_whole_pixel(&check->plan->setup.part, pixel),
                          power);
        found.noise[exact->is_on_an_edge] += power;
        found.signal[exact->is_on_an_edge] += power_of(exact->value);
        found.differences.skipped += exact->is_on_an_edge;
        found.differences.checked += !exact->is_on_an_edge;
    }
    return found;
}

/* A dim part's error counts against the whole frame's signal. `first` is the frame's first pixel.
 */
static void tally_frame(const findings *parts, int count, int64_t first, pentad_verification *tally)
{
    pentad_verification differences = pentad_tally_begin(0);
    double noise[2] = {0}, signal[2] = {0};
    for (const findings *part = parts; part < parts + count; part++) {
        pentad_tally_note(&differences, part->differences.worst, part->differences.error);
        for (int k = 0; k < 2; k++) noise[k] += part->noise[k], signal[k] += part->signal[k];
        tally->skipped += part->differences.skipped;
        tally->checked += part->differences.checked;
    }
    pentad_tally_note(tally, first + differences.worst,
                      sqrt(share(noise[0], signal[0]) + share(noise[1], signal[0] + signal[1])));
}

static pentad_status check_frame(frame_check check, const pentad_array *echoes,
                                 const pentad_array *images, int64_t frame,
                                 pentad_verification *tally)
{
    const pentad_beamform *plan = check.plan;
    const pentad_array frame_echoes = pentad_array_select(echoes, 0, frame);
    const pentad_array frame_image = pentad_array_select(images, 0, frame);
    const int count = plan->sharers ? pentad_context_ranks(plan->sharers) : 1;

    pentad_call call;
    pentad_call_begin_in(&call, plan->ctx, PENTAD_HOST);
    const double complex *image = pentad_call_input(&call, &frame_image, PENTAD_COMPLEX128);
    findings *parts = pentad_call_scratch(&call, count, sizeof *parts);
    check.exact = pentad_call_scratch(&call, check.samples, sizeof *check.exact);
    check.traces = pentad_beamform_exact_traces(&call, plan, &frame_echoes);
    call.status = pentad_ranks_agree(plan->sharers, call.status);
    if (call.status == PENTAD_OK) {
        pentad_parallel_for(plan->ctx, check.samples, 4, find_exact_pixels, &check);
        const findings own = parts[0] = compare(&check, image);
        if (plan->sharers)
            call.status = pentad_ranks_gather(plan->sharers, &own, sizeof own, parts);
        tally_frame(parts, count, frame * plan->setup.part.all_pixels, tally);
    }
    return pentad_call_end(&call);
}

/* That of the coarsest part. */
static pentad_status find_bound(const pentad_beamform *plan, double *bound)
{
    int64_t decibels = plan->setup.options.precision == PENTAD_FLOAT16 ? -60 : -70;
    if (plan->sharers)
        PENTAD_TRY(pentad_ranks_combine(plan->sharers, &decibels, 1, PENTAD_COMBINE_MAX));
    *bound = pow(10, (double)decibels / 20);
    return PENTAD_OK;
}

static pentad_status verify(const pentad_beamform *plan, const pentad_array *echoes,
                            const pentad_array *images, pentad_verification *report)
{
    PENTAD_TRY(pentad_beamform_check_arrays(&plan->setup, echoes, images));
    PENTAD_TRY(pentad_check_report(report));

    const beamform_setup *setup = &plan->setup;
    const int64_t all_frames = echoes->shape[0], all_pixels = setup->part.all_pixels;
    const int64_t traces = beamform_frame_traces(setup);
    const int64_t pixel_budget =
        TERM_BUDGET / (traces * beamform_taps(setup->options.interpolation) / 2);
    const int64_t least_pixels = pentad_min(pentad_max(pixel_budget, LEAST_PIXELS), STEADY_PIXELS);
    const int64_t frame_budget = pentad_min(SAMPLE_BUDGET / (traces * setup->recording.samples),
                                            pixel_budget / pentad_min(all_pixels, least_pixels));
    const int64_t frames = pentad_min(all_frames, pentad_max(frame_budget, LEAST_FRAMES));
    const int64_t pixels = pentad_max(pixel_budget / pentad_max(frames, 1), least_pixels);
    const frame_check check = {plan, .samples = pentad_min(pixels, all_pixels)};

    pentad_verification tally = pentad_tally_begin(0);
    PENTAD_TRY(pentad_ranks_match(plan->sharers, PENTAD_OK, all_frames, "their numbers of frames"));
    PENTAD_TRY(find_bound(plan, &tally.bound));
    for (int64_t k = 0; k < frames; k++) {
        const pentad_span whole = pentad_narrow_progress(plan->ctx, (double)k / (double)frames,
                                                         (double)(k + 1) / (double)frames);
        const pentad_status status = check_frame(
            check, echoes, images, pentad_sample_position(all_frames, frames, k), &tally);
        plan->ctx->progress_span = whole;
        PENTAD_TRY(status);
    }
    if (tally.checked == 0) { /* Then the leeways alone have judged them. */
        tally.checked = tally.skipped;
        tally.skipped = 0;
    }
    pentad_tally_end(&tally, report);
    return PENTAD_OK;
}

pentad_status pentad_beamform_image_verify(pentad_beamform *plan, const pentad_array *echoes,
                                           const pentad_array *images, pentad_verification *report)
{
    PENTAD_REQUIRE(plan);
    return pentad_ranks_conclude(plan->sharers, verify(plan, echoes, images, report));
}
