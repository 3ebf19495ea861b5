/*
 * Delay-and-sum on the CPU, in passes of some frames and transmits over the whole grid.
 *
 * Work:     a thread takes a patch of pixels, and finds its delays a vector of pixels at a time.
 *           For a few frames the lanes then pick those pixels' samples out of the traces. More
 *           frames are first transposed into the lanes, and one delay serves them with whole loads.
 * Limit:    arithmetic, and for batches the loads that feed it.
 * Edges:    where taps reach past a trace's ends, it is copied with zeros either side.
 * Rounding: each run of elements, and then each pass, is summed apart before it joins the total.
 *           The order does not depend on the threads.
 */
#include "beamform/kernels.h"
#include "beamform/lanes.h"
#include "beamform/terms.h"
#include "core/parallel.h"

/* Fewer frames than this are quicker with pixels in the lanes. */
enum { LEAST_IN_LANES = F32_LANES == 16 ? 6 : 3 };

/* A pass's transmits share the elements' routes, and the copy of their traces is of bounded size.
 */
enum { MOST_TRANSMITS = 16, MOST_PACKED_BYTES = 128 << 20 };

/* Each thread's. */
typedef struct workspace {
    patch pixels;
    route transmits[MOST_TRANSMITS], elements[RUN];
    vf32 sums[MOST_GROUPS * GROUP_SUMS];
    int prefetched; /* Frames. */
} workspace;

typedef struct pass {
    const beamform_geometry *geometry;
    variant kind;
    patchwork patches;
    workspace *spaces;

    int frames, first_transmit, end_transmit;
    const float *recorded; /* From the first of both. */
    float *images;
    bool adds; /* To what earlier passes left there. */

    float *packed; /* The traces as the loops read them, or NULL if that is as recorded. */
    int64_t trace_floats, frame_floats;
} pass;

/* ---- Traces ---- */

/* A sample of a packed trace. */
static int64_t sample_floats(variant kind)
{
    return kind.parts * pentad_max((int64_t)kind.groups * F32_LANES, 1);
}

/* The zeros at each end of one. */
static int64_t margin_floats(variant kind)
{
    return (kind.taps / 2 - 1) * sample_floats(kind);
}

static void pad_trace(const pass *job, float *trace)
{
    const int64_t margin = margin_floats(job->kind);
    memset(trace, 0, (size_t)margin * sizeof *trace);
    memset(trace + margin + job->geometry->samples * sample_floats(job->kind), 0,
           (size_t)margin * sizeof *trace);
}

static void transpose_trace(const pass *job, const float *from, int64_t frame_floats, vf32 *to)
{
    const int64_t floats = (int64_t)job->geometry->samples * job->kind.parts;
    for (int64_t first = 0; first < floats; first += F32_LANES)
        for (int64_t group = 0; group < job->kind.groups; group++) {
            const int64_t count = pentad_min(F32_LANES, floats - first), frame = group * F32_LANES;
            vf32 square[F32_LANES];
            to_lanes(from + frame * frame_floats + first, frame_floats, job->frames - frame, count,
                     square);
            for (int64_t k = 0; k < count; k++)
                to[(first + k) * job->kind.groups + group] = square[k];
        }
}

static void pack_traces(void *user, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const pass *job = user;
    const int64_t floats = (int64_t)job->geometry->samples * job->kind.parts;
    const int64_t frame_floats = beamform_frame_samples(job->geometry) * job->kind.parts;
    const int64_t margin = margin_floats(job->kind);
    for (int64_t trace = begin; trace < end; trace++) {
        const float *from = job->recorded + trace * floats;
        float *to = job->packed + trace * job->trace_floats;
        if (job->kind.groups > 0) {
            pad_trace(job, to);
            transpose_trace(job, from, frame_floats, (vf32 *)(to + margin));
            continue;
        }
        for (int frame = 0; frame < job->frames; frame++, to += job->frame_floats) {
            pad_trace(job, to);
            memcpy(to + margin, from + frame * frame_floats, (size_t)floats * sizeof *to);
        }
    }
}

/* ---- Images ---- */

static void store_pixel_lanes(const pass *job, const patch *p, const vf32 *sums)
{
    const int64_t parts = job->kind.parts;
    for (int64_t frame = 0; frame < job->frames; frame++, sums += FRAME_SUMS) {
        float *image = job->images + frame * beamform_frame_pixels(job->geometry) * parts;
        for (int k = 0; k < p->pixels; k++)
            for (int part = 0; part < parts; part++) {
                float *total = &image[p->places[k].index * parts + part];
                *total =
                    (job->adds ? *total : 0) + sums[k / F32_LANES * parts + part][k % F32_LANES];
            }
    }
}

static void store_frame_lanes(const pass *job, const patch *p, vf32 *sums)
{
    const int64_t parts = job->kind.parts, width = p->size.columns * parts;
    const int64_t image_floats = beamform_frame_pixels(job->geometry) * parts;
    for (int64_t frame = 0; frame < job->frames; frame += F32_LANES, sums += GROUP_SUMS)
        for (int64_t k = 0; k < p->pixels; k += p->size.columns) {
            float *row = job->images + frame * image_floats + p->places[k].index * parts;
            vf32 *totals = sums + k * parts, earlier[GROUP_SUMS];
            if (job->adds) {
                to_lanes(row, image_floats, job->frames - frame, width, earlier);
                for (int64_t j = 0; j < width; j++) totals[j] += earlier[j];
            }
            from_lanes(totals, image_floats, job->frames - frame, width, row);
        }
}

/* The scattered rows of many frames would stall the stores, so each is asked for beforehand. */
static void prefetch_image(const pass *job, const patch *p, int frame)
{
    const int64_t parts = job->kind.parts, line_floats = CACHE_LINE / sizeof(float);
    const float *image = job->images + frame * beamform_frame_pixels(job->geometry) * parts;
    for (int64_t k = 0; k < p->pixels; k += p->size.columns)
        for (int64_t j = 0; j <= p->size.columns * parts; j += line_floats)
            __builtin_prefetch(image + p->places[k].index * parts + j, 0, 2);
}

/* ---- Patches ---- */

/* Routes the next run of elements that hear the patch. Gives the element to go on from. */
static int find_run(const pass *job, workspace *space, int element, run *found)
{
    const patch *p = &space->pixels;
    for (found->count = 0; found->count < RUN && element < job->geometry->elements; element++) {
        route *next = &space->elements[found->count];
        if (!find_element_route(job->geometry, p, element, job->kind.parts, next)) continue;
        found->count++;
        if (space->prefetched < job->frames) prefetch_image(job, p, space->prefetched++);
    }
    return element;
}

static void add_transmits(const pass *job, workspace *space, int transmits)
{
    const beamform_geometry *geometry = job->geometry;
    const float *traces = job->packed ? job->packed : job->recorded;
    run r = {.elements = space->elements,
             .samples = geometry->samples,
             .vectors = space->pixels.vectors,
             .is_nearest = geometry->interpolation == PENTAD_BEAMFORM_INTERPOLATION_NEAREST,
             .frames = job->frames,
             .frame_floats = job->frame_floats};
    for (int element = 0; element < geometry->elements && transmits > 0;) {
        element = find_run(job, space, element, &r);
        for (int t = 0; t < transmits && r.count > 0; t++) {
            r.transmit = &space->transmits[t];
            const int64_t first =
                (int64_t)(r.transmit->index - job->first_transmit) * geometry->elements;
            for (int e = 0; e < r.count; e++)
                r.traces[e] = traces + (first + r.elements[e].index) * job->trace_floats;
            add_run(&r, job->kind, space->sums);
        }
    }
}

static void sum_patch(const pass *job, int64_t index, workspace *space)
{
    const patch *p = &space->pixels;
    find_patch(job->geometry, &job->patches, index, &space->pixels);
    int transmits = 0;
    for (int t = job->first_transmit; t < job->end_transmit; t++)
        transmits +=
            find_transmit_route(job->geometry, p, t, job->kind.parts, &space->transmits[transmits]);
    if (transmits == 0 && job->adds) return;

    const int64_t sums =
        job->kind.groups > 0 ? job->kind.groups * GROUP_SUMS : job->frames * FRAME_SUMS;
    memset(space->sums, 0, (size_t)sums * sizeof(vf32));
    space->prefetched = 0;
    add_transmits(job, space, transmits);
    if (job->kind.groups > 0)
        store_frame_lanes(job, p, space->sums);
    else
        store_pixel_lanes(job, p, space->sums);
}

static void sum_patches(void *user, int64_t begin, int64_t end, int thread)
{
    const pass *job = user;
    for (int64_t index = begin; index < end; index++) sum_patch(job, index, &job->spaces[thread]);
}

/* ---- Passes ---- */

/* Shorter passes take a few percent longer, which is worth it where many ranks each hold a copy. */
static int64_t most_packed_bytes(const pentad_context *ctx)
{
    const int ranks = pentad_context_ranks(ctx);
    return MOST_PACKED_BYTES / (ranks > 2 ? ranks : 1);
}

/* Lays the traces out, with room for their copy if they need one. Gives the transmits in a pass. */
static int lay_traces(pentad_call *call, pass *job, int all_transmits)
{
    const beamform_geometry *geometry = job->geometry;
    const variant kind = job->kind;
    job->trace_floats = (geometry->samples + kind.taps - 2) * sample_floats(kind);
    job->frame_floats = beamform_frame_samples(geometry) * kind.parts;
    if (kind.groups == 0 && kind.taps == 2) return MOST_TRANSMITS;

    /* An odd number of vectors spreads the traces over the cache's sets. */
    job->trace_floats = (pentad_ceil_div(job->trace_floats, F32_LANES) | 1) * F32_LANES;
    const int copies = kind.groups > 0 ? 1 : job->frames;
    const int64_t floats = geometry->elements * job->trace_floats;
    const int64_t most = most_packed_bytes(call->ctx) / (copies * floats * (int64_t)sizeof(float));
    const int64_t transmits =
        pentad_min(pentad_max(most, 1), pentad_min(all_transmits, MOST_TRANSMITS));
    job->frame_floats = transmits * floats;
    job->packed = pentad_call_scratch(call, copies * job->frame_floats, sizeof(float));
    return (int)transmits;
}

static pentad_status run_pass(pentad_context *ctx, pass *job)
{
    const int64_t transmits = job->end_transmit - job->first_transmit;
    const beamform_extent counts = job->patches.counts;
    if (job->packed)
        pentad_parallel_for(ctx, transmits * job->geometry->elements, 4, pack_traces, job);
    return pentad_parallel_for_watched(ctx, counts.rows * counts.lines * counts.columns, 1,
                                       sum_patches, job);
}

/* As many frames as one pass takes, in a call of their own, which gives its work space back. */
static pentad_status sum_frames(const pentad_beamform *plan, const beamform_batch *batch, int parts)
{
    const beamform_geometry *geometry = &plan->geometry;
    pentad_context *ctx = plan->ctx;
    pass job = {.geometry = geometry,
                .kind = {parts, beamform_taps(geometry->interpolation), 0},
                .frames = batch->frames,
                .images = batch->images};
    if (batch->frames >= LEAST_IN_LANES)
        job.kind.groups = (int)pentad_ceil_div(batch->frames, F32_LANES);

    /* A square of pixels has the closest samples, but a transposed row must fill a vector. */
    job.patches = cut_patches(geometry, job.kind.groups > 0 ? 16 : 4);

    pentad_call call;
    pentad_call_begin(&call, ctx, PENTAD_BACKEND_CPU);
    job.spaces = pentad_call_scratch(&call, ctx->threads, sizeof *job.spaces);
    const int all = batch->end_transmit - batch->first_transmit;
    const int step = lay_traces(&call, &job, all);
    for (int done = 0; done < all && call.status == PENTAD_OK; done += step) {
        const int end = (int)pentad_min(done + step, all);
        job.first_transmit = batch->first_transmit + done;
        job.end_transmit = batch->first_transmit + end;
        job.recorded = batch->traces +
                       (int64_t)job.first_transmit * geometry->elements * geometry->samples * parts;
        job.adds = done > 0;
        const pentad_span whole =
            pentad_narrow_progress(ctx, (double)done / all, (double)end / all);
        call.status = run_pass(ctx, &job);
        ctx->progress_span = whole;
    }
    return pentad_call_end(&call);
}

/* Of the frames that are left, those to take next. */
static int frames_in_pass(int left, int parts)
{
    const int most = most_groups(parts) * F32_LANES;
    if (left >= most) return most;
    const int odd = left % F32_LANES;
    return left > odd && odd < LEAST_IN_LANES ? left - odd : left;
}

static pentad_status sum(pentad_call *call, const pentad_beamform *plan,
                         const beamform_batch *batch)
{
    const int parts = beamform_is_complex(&plan->setup) ? 2 : 1;
    beamform_batch some = *batch;
    for (int done = 0; done < batch->frames; done += some.frames) {
        some.frames = frames_in_pass(batch->frames - done, parts);
        some.traces = batch->traces + done * beamform_frame_samples(&plan->geometry) * parts;
        some.images = batch->images + done * beamform_frame_pixels(&plan->geometry) * parts;
        const pentad_span whole = pentad_narrow_progress(
            call->ctx, (double)done / batch->frames, (double)(done + some.frames) / batch->frames);
        const pentad_status status = sum_frames(plan, &some, parts);
        call->ctx->progress_span = whole;
        PENTAD_TRY(status);
    }
    return PENTAD_OK;
}

const pentad_beamform_kernels PENTAD_FOR_THIS_ISA(pentad_beamform_kernels) = {.sum = sum};
