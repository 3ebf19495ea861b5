/* pentad_beamform_doppler(): its checks, and the way through a recording in batches. */
#include "beamform/doppler.h"

#include <inttypes.h>

#include "core/array.h"

enum {
    LONGEST_FILTERED_ENSEMBLE = 4096, /* The eigenproblem's cost is cubic. */
    LONGEST_ENSEMBLE = 1 << 30,
    BATCH_BYTES = 256 << 20, /* Of work space, beyond one ensemble's. */
    MOST_BATCH_MAPS = 1024
};

/* ---- Arguments ---- */

void pentad_beamform_doppler_options_init(pentad_beamform_doppler_options *options, size_t size)
{
    const pentad_beamform_doppler_options defaults = {.size = sizeof defaults, .sound_speed = 1540};
    pentad_export_struct(options, size, &defaults, sizeof defaults);
}

static pentad_status take_ensembles(const pentad_beamform_doppler_options *o, int64_t frames,
                                    doppler_job *job)
{
    if (frames < 2)
        return pentad_fail(PENTAD_ERROR_ARGUMENT,
                           "Doppler needs 2 frames or more, and images has %" PRId64, frames);
    job->ensemble = o->ensemble ? o->ensemble : frames;
    if (job->ensemble < 2 || job->ensemble > frames)
        return pentad_fail(PENTAD_ERROR_ARGUMENT,
                           "ensemble is %" PRId64 "; use 2 to the %" PRId64 " frames of images",
                           o->ensemble, frames);
    if (o->stride < 0)
        return pentad_fail(PENTAD_ERROR_ARGUMENT, "stride is %" PRId64 "; use 1 or more",
                           o->stride);
    if (o->clutter < 0 || o->clutter >= job->ensemble)
        return pentad_fail(PENTAD_ERROR_ARGUMENT,
                           "clutter is %" PRId64 "; use 0 to %" PRId64
                           ", which is one less than the ensemble",
                           o->clutter, job->ensemble - 1);
    const int longest = o->clutter > 0 ? LONGEST_FILTERED_ENSEMBLE : LONGEST_ENSEMBLE;
    if (job->ensemble > longest)
        return pentad_fail(PENTAD_ERROR_ARGUMENT,
                           "the ensemble has %" PRId64 " frames; with clutter %" PRId64
                           " use up to %d",
                           job->ensemble, o->clutter, longest);
    job->stride = o->stride ? pentad_min(o->stride, frames) : job->ensemble;
    job->clutter = o->clutter;
    job->maps = 1 + (frames - job->ensemble) / job->stride;
    return PENTAD_OK;
}

static pentad_status check_positive(const char *name, double value)
{
    if (isfinite(value) && value > 0) return PENTAD_OK;
    return pentad_fail(PENTAD_ERROR_ARGUMENT, "%s is %g; the velocity needs a value above 0", name,
                       value);
}

static pentad_status check_maps(const pentad_array *maps, const char *name,
                                const pentad_array *images, int64_t count)
{
    if (!maps) return PENTAD_OK;
    pentad_array like = *images;
    like.shape[0] = count;
    PENTAD_TRY(pentad_check_output(maps, name, PENTAD_FLOAT_TYPES));
    PENTAD_TRY(pentad_check_shape(maps, name, like.rank, like.shape));
    return pentad_check_apart(maps, name, images, "images");
}

pentad_status pentad_doppler_prepare(const pentad_array *images,
                                     const pentad_beamform_doppler_options *options,
                                     const pentad_array *power, const pentad_array *velocity,
                                     doppler_job *job)
{
    pentad_beamform_doppler_options o;
    pentad_beamform_doppler_options_init(&o, sizeof o);
    PENTAD_TRY(pentad_copy_options(&o, sizeof o, options));
    PENTAD_TRY(pentad_check_array(images, "images", PENTAD_COMPLEX_TYPES));
    *job = (doppler_job){0};
    PENTAD_TRY(take_ensembles(&o, images->rank > 0 ? images->shape[0] : 1, job));
    job->pixels = pentad_array_count(images) / images->shape[0];

    if (!power && !velocity)
        return pentad_fail(PENTAD_ERROR_ARGUMENT, "power and velocity are both NULL");
    PENTAD_TRY(check_maps(power, "power", images, job->maps));
    PENTAD_TRY(check_maps(velocity, "velocity", images, job->maps));
    job->is_double =
        (power && power->type == PENTAD_FLOAT64) || (velocity && velocity->type == PENTAD_FLOAT64);
    if (!velocity) return PENTAD_OK;

    PENTAD_TRY(check_positive("prf", o.prf));
    PENTAD_TRY(check_positive("center_frequency", o.center_frequency));
    PENTAD_TRY(check_positive("sound_speed", o.sound_speed));
    job->velocity_per_radian = o.sound_speed * o.prf / (4 * M_PI * o.center_frequency);
    return pentad_check_apart(velocity, "velocity", power, "power");
}

pentad_status pentad_doppler_refuse_frame(int64_t frame)
{
    return pentad_fail(PENTAD_ERROR_DATA,
                       "frame %" PRId64 " of images has a value that is not finite in float32",
                       frame);
}

/* ---- The clutter ---- */

/* A frame's energy is finite just if all of its values are. */
static pentad_status check_energies(const doppler_job *job, const doppler_complex *band)
{
    for (int64_t map = 0; map < job->maps; map++)
        for (int64_t n = doppler_first_new_frame(job, map); n < job->ensemble; n++)
            if (!isfinite(band[doppler_band_place(job, map, n, n)].re))
                return pentad_doppler_refuse_frame(job->first_frame + map * job->stride + n);
    return PENTAD_OK;
}

static const doppler_complex *find_bases(pentad_call *call, const doppler_job *job,
                                         const pentad_doppler_kernels *kernels)
{
    pentad_context *ctx = call->ctx;
    const bool on_device = call->memory == PENTAD_DEVICE;
    const int64_t band_size = doppler_band_place(job, job->maps - 1, job->ensemble, job->ensemble);
    const int64_t bases_size = job->maps * doppler_basis_size(job);

    const pentad_span whole = pentad_narrow_progress(ctx, 0, 0.7);
    doppler_complex *band = pentad_call_scratch(call, band_size, sizeof *band);
    if (call->status == PENTAD_OK) kernels->correlate(call, job, band);
    if (on_device) {
        const pentad_array far = {band, PENTAD_COMPLEX128, PENTAD_DEVICE, 1, {band_size}, {1}};
        const pentad_array near = pentad_call_scratch_like(call, PENTAD_PINNED, &far, far.type);
        pentad_call_copy(call, &far, &near);
        band = near.data;
    }
    if (call->status == PENTAD_OK) call->status = check_energies(job, band);

    ctx->progress_span = whole;
    pentad_narrow_progress(ctx, 0.7, 0.8);
    doppler_complex *bases = pentad_call_scratch_in(call, PENTAD_HOST, bases_size, sizeof *bases);
    if (call->status == PENTAD_OK)
        PENTAD_CPU_KERNELS(pentad_clutter_kernels, ctx)->find(call, job, band, bases);

    ctx->progress_span = whole;
    pentad_narrow_progress(ctx, 0.8, 1);
    const pentad_array found = pentad_vector(bases, PENTAD_COMPLEX128, bases_size);
    return pentad_call_input(call, &found, found.type);
}

/* ---- The recording ---- */

typedef struct series {
    doppler_job job; /* Of all its ensembles. */
    const pentad_array *images, *power, *velocity;
    pentad_backend backend;
    const pentad_doppler_kernels *kernels;
    bool is_staged;
} series;

static pentad_status append_piece(pentad_context *ctx, const pentad_piece *piece, void *user)
{
    const pentad_array to = pentad_array_slice(user, 0, piece->first, piece->rows);
    return pentad_copy_bytes(ctx, piece->data[0], PENTAD_DEVICE, to.data, PENTAD_DEVICE,
                             (size_t)pentad_array_count(&to) * pentad_type_size(to.type));
}

/* The filter reads an ensemble twice, so all of it must be there at once. */
static const float *stage_frames(pentad_call *call, const pentad_array *frames)
{
    pentad_array staged = pentad_call_scratch_like(call, call->memory, frames, PENTAD_COMPLEX64);
    if (call->memory == PENTAD_DEVICE && frames->memory == PENTAD_HOST)
        pentad_call_in_pieces(call, &(pentad_operand){frames, PENTAD_COMPLEX64, false}, 1, 1,
                              append_piece, &staged);
    else
        pentad_call_copy(call, frames, &staged);
    return staged.data;
}

static pentad_status run_batch(pentad_context *ctx, const series *s, int64_t first, int64_t maps)
{
    doppler_job job = s->job;
    job.maps = maps;
    job.first_frame = first * job.stride;
    const pentad_array frames =
        pentad_array_slice(s->images, 0, job.first_frame, (maps - 1) * job.stride + job.ensemble);
    const pentad_type type = job.is_double ? PENTAD_FLOAT64 : PENTAD_FLOAT32;
    pentad_array power, velocity;
    if (s->power) power = pentad_array_slice(s->power, 0, first, maps);
    if (s->velocity) velocity = pentad_array_slice(s->velocity, 0, first, maps);

    pentad_call call;
    pentad_call_begin(&call, ctx, s->backend);
    const pentad_span whole = pentad_narrow_progress(ctx, 0, 0);
    job.frames = s->is_staged ? stage_frames(&call, &frames) : frames.data;
    ctx->progress_span = whole;
    job.power = pentad_call_output(&call, s->power ? &power : NULL, type);
    job.velocity = pentad_call_output(&call, s->velocity ? &velocity : NULL, type);
    const bool needs_bases = job.clutter > 0 && s->kernels->correlate;
    const doppler_complex *bases = needs_bases ? find_bases(&call, &job, s->kernels) : NULL;
    if (call.status == PENTAD_OK) s->kernels->filter(&call, &job, bases);
    return pentad_call_end(&call);
}

/* The ensembles of a batch share their Gram matrices' sums, and solve them side by side. */
static int64_t maps_in_a_batch(const series *s)
{
    const doppler_job *job = &s->job;
    const bool would_stage_gaps = s->is_staged && job->stride > job->ensemble;
    if (s->backend == PENTAD_BACKEND_REFERENCE || would_stage_gaps) return 1;
    const double pixels = (double)job->pixels, ensemble = (double)job->ensemble;
    double bytes = 2 * sizeof(double) * pixels;
    if (s->is_staged) bytes += 2 * sizeof(float) * pixels * (double)job->stride;
    if (job->clutter > 0) bytes += 3 * sizeof(doppler_complex) * ensemble * ensemble;
    return (int64_t)fmax(1, fmin(BATCH_BYTES / bytes, MOST_BATCH_MAPS));
}

static bool is_on_device(const pentad_array *array)
{
    return array && array->memory == PENTAD_DEVICE;
}

static pentad_cost cost_of(const series *s)
{
    const doppler_job *job = &s->job;
    const double samples = (double)job->maps * (double)job->ensemble * (double)job->pixels;
    const int64_t products = job->clutter > 0 ? job->ensemble / 2 + 2 * job->clutter : 0;
    return (pentad_cost){
        .on_device = is_on_device(s->images) || is_on_device(s->power) || is_on_device(s->velocity),
        .cpu_seconds = samples * (1.5e-9 + 1.5e-10 * (double)products),
        .bytes = 8 * ((double)pentad_array_count(s->images) + samples / (double)job->ensemble)};
}

pentad_status pentad_beamform_doppler(pentad_context *ctx, const pentad_array *images,
                                      const pentad_beamform_doppler_options *options,
                                      const pentad_array *power, const pentad_array *velocity)
{
    PENTAD_REQUIRE(ctx);
    series s = {.images = images, .power = power, .velocity = velocity};
    PENTAD_TRY(pentad_doppler_prepare(images, options, power, velocity, &s.job));
    s.backend = pentad_choose_backend(ctx, cost_of(&s));
    s.kernels = PENTAD_SELECT_KERNELS(pentad_doppler_kernels, ctx, s.backend);

    pentad_call call;
    pentad_call_begin(&call, ctx, s.backend);
    s.is_staged = !pentad_call_uses_in_place(&call, images, PENTAD_COMPLEX64) ||
                  (uintptr_t)images->data % pentad_type_size(PENTAD_COMPLEX64) != 0;
    const int64_t maps = s.job.pixels > 0 ? s.job.maps : 0, batch = maps_in_a_batch(&s);
    for (int64_t first = 0; first < maps && call.status == PENTAD_OK; first += batch) {
        const int64_t count = pentad_min(batch, maps - first);
        const double done = (double)(first + count) / (double)maps;
        const pentad_span whole = pentad_narrow_progress(ctx, (double)first / (double)maps, done);
        call.status = run_batch(ctx, &s, first, count);
        ctx->progress_span = whole;
        if (maps > batch && call.status == PENTAD_OK)
            call.status = pentad_report_progress(ctx, done);
    }
    return pentad_call_end(&call);
}
