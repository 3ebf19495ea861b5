/* Compares whole Doppler maps with the reference's. */
#include "beamform/doppler.h"
#include "core/verify.h"

static const double bound = 1e-5;

/* Blood this far under the tissue, or less far, is judged against its own power. */
static const double floor_under_tissue = 1e-6;

static const double affordable_products = 2e8;

typedef struct comparison {
    doppler_job job;
    const pentad_array *images, *power, *velocity;
    pentad_verification tally;
} comparison;

static double share_of(double error, double scale)
{
    return error == 0 ? 0 : error / scale;
}

static void compare_pixel(comparison *c, int64_t position, const doppler_exact *exact, double scale,
                          const double *power, const double *velocity)
{
    c->tally.checked++;
    if (power) {
        const double error = fabs(*power * (double)c->job.ensemble - exact->energy);
        pentad_tally_note(&c->tally, position, share_of(error, scale));
    }
    if (velocity) {
        const double turn =
            *velocity / c->job.velocity_per_radian - atan2(exact->lag.im, exact->lag.re);
        const double error = fabs(remainder(turn, 2 * M_PI)) * hypot(exact->lag.re, exact->lag.im);
        pentad_tally_note(&c->tally, position, share_of(error, scale));
    }
}

static const double *fetch_map(pentad_call *call, const pentad_array *maps, int64_t map)
{
    if (!maps) return NULL;
    const pentad_array one = pentad_array_slice(maps, 0, map, 1);
    return pentad_call_input(call, &one, PENTAD_FLOAT64);
}

static pentad_status compare_map(pentad_context *ctx, comparison *c, int64_t map)
{
    doppler_job *job = &c->job;
    job->first_frame = map * job->stride;
    const pentad_array frames = pentad_array_slice(c->images, 0, job->first_frame, job->ensemble);

    pentad_call call;
    pentad_call_begin_in(&call, ctx, PENTAD_HOST);
    job->frames = pentad_call_input(&call, &frames, PENTAD_COMPLEX64);
    const double *power = fetch_map(&call, c->power, map);
    const double *velocity = fetch_map(&call, c->velocity, map);
    doppler_exact *exact = pentad_call_scratch(&call, job->pixels, sizeof *exact);
    const double doubt = pentad_doppler_reference(&call, job, exact);
    if (call.status != PENTAD_OK) return pentad_call_end(&call);

    double kept = 0, unfiltered = 0;
    for (int64_t p = 0; p < job->pixels; p++) {
        kept += exact[p].energy;
        unfiltered += exact[p].unfiltered;
    }
    if (doubt > bound * (kept + floor_under_tissue * unfiltered)) {
        c->tally.skipped += job->pixels;
        return pentad_call_end(&call);
    }
    for (int64_t p = 0; p < job->pixels; p++) {
        const double tissue = exact[p].unfiltered + unfiltered / (double)job->pixels;
        compare_pixel(c, map * job->pixels + p, &exact[p],
                      exact[p].energy + floor_under_tissue * tissue, power ? power + p : NULL,
                      velocity ? velocity + p : NULL);
    }
    return pentad_call_end(&call);
}

/* The filter depends on every pixel, so the sample is of maps: the first and last at least. */
static int64_t maps_to_check(const doppler_job *job)
{
    const double n = (double)job->ensemble, samples = n * (double)job->pixels;
    double products = samples;
    if (job->clutter > 0) products += samples * (n / 2 + 2 * (double)job->clutter) + 30 * n * n * n;
    if (job->pixels == 0) return 0;
    return (int64_t)fmin((double)job->maps, fmax(affordable_products / products, 2));
}

pentad_status pentad_beamform_doppler_verify(pentad_context *ctx, const pentad_array *images,
                                             const pentad_beamform_doppler_options *options,
                                             const pentad_array *power,
                                             const pentad_array *velocity,
                                             pentad_verification *report)
{
    PENTAD_REQUIRE(ctx);
    comparison c = {.images = images, .power = power, .velocity = velocity};
    PENTAD_TRY(pentad_doppler_prepare(images, options, power, velocity, &c.job));
    PENTAD_TRY(pentad_check_report(report));

    c.tally = pentad_tally_begin(bound);
    const int64_t samples = maps_to_check(&c.job);
    for (int64_t k = 0; k < samples; k++) {
        const pentad_span whole = pentad_narrow_progress(ctx, (double)k / (double)samples,
                                                         (double)(k + 1) / (double)samples);
        const pentad_status status =
            compare_map(ctx, &c, pentad_sample_position(c.job.maps, samples, k));
        ctx->progress_span = whole;
        PENTAD_TRY(status);
    }
    pentad_tally_end(&c.tally, report);
    return PENTAD_OK;
}
