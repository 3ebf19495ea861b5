/*
 * Delay-and-sum on the CPU. A pixel's delays are found a vector of elements at a time. For a
 * single frame the lanes then gather those elements' samples. Where there are more frames, they
 * are first transposed into the lanes, and one delay serves up to 32 of them with whole loads.
 *
 * A thread takes a tile of pixels through each transmit, so its samples stay in the first cache.
 */
#include "beamform/lanes.h"

enum { TILE_COLUMNS = 16, TILE_ROWS = 8, TILE_PIXELS = TILE_COLUMNS * TILE_ROWS };

/* A group is a vector of frames. Fewer than the least are quicker one by one. */
enum { LEAST_IN_LANES = 3, MOST_IN_LANES = 32, MOST_GROUPS = MOST_IN_LANES / F32_LANES };

/* The most elements whose delays are found before any is used. */
enum { RUN = 128 };

typedef struct summing {
    const beamform_geometry *geometry;
    int parts;             /* Floats in a sample or a pixel: 2 if complex, else 1. */
    int frames;            /* That are in lanes; 0 for a single frame, which is gathered. */
    const float *traces;   /* Of the first of them. */
    vf32 *packed;          /* (group, transmit, element, sample, part) */
    int64_t trace_vectors; /* From one packed trace to the next, */
    int64_t group_vectors; /* and from one group to the next. */
    float *images;
} summing;

/* ---- Delays ---- */

/* A vector of elements' parts in a pixel. */
typedef struct terms {
    vi32 counts;   /* The element is in the aperture, and the echo in the recording. */
    vi32 at;       /* In the transmit's traces. The echo lies between this sample and the next, */
    vf32 fraction; /* so far along. Where a term does not count, `at` is 0. */
    vf32 cosine, sine;
} terms;

/* Good to 1e-5, which is -100 dB. */
PENTAD_INLINE void sine_and_cosine(vf32 angle, vf32 *sine, vf32 *cosine)
{
    const float whole = 0x1.8p23F; /* Beside this, a float counts in whole steps. */
    const vf32 half_turns = angle * (float)(1 / BEAMFORM_PI), rounded = half_turns + whole;
    const vf32 x = half_turns - (rounded - whole), square = x * x;
    const vu32 sign = (vu32)rounded << 31;

    static const float odd[] = {-0.55460885F, 2.5418871F, -5.1671413F, 3.141582F};
    static const float even[] = {-1.2220318F, 4.0412481F, -4.9339347F, 0.99999325F};
    vf32 s = vf32_splat(odd[0]), c = vf32_splat(even[0]);
    for (int k = 1; k < 4; k++) {
        s = vf32_madd(s, square, vf32_splat(odd[k]));
        c = vf32_madd(c, square, vf32_splat(even[k]));
    }
    *sine = (vf32)((vu32)(s * x) ^ sign);
    *cosine = (vf32)((vu32)c ^ sign);
}

/* A vector of elements' echoes, each `time` samples after `sample`. */
typedef struct delays {
    vi32 sample;
    vf32 time, phase;
} delays;

PENTAD_INLINE delays short_delays(const beamform_geometry *geometry, const beamform_pixel *pixel,
                                  const beamform_arrival *arrival, vi32 element)
{
    const vf32 dx = vf32_madd(__builtin_convertvector(element - pixel->nearest, vf32),
                              vf32_splat(geometry->pitch), vf32_splat(pixel->aside));
    const vf32 lag = dx * dx / (vf32_sqrt(dx * dx + pixel->depth * pixel->depth) + pixel->depth);
    return (delays){
        (vi32){0} + arrival->sample, lag + arrival->fraction,
        vf32_madd(lag, vf32_splat(geometry->radians_per_sample), vf32_splat(arrival->phase))};
}

PENTAD_INLINE delays long_delays(const beamform_geometry *geometry, const beamform_pixel *pixel,
                                 const beamform_arrival *arrival, int first)
{
    int32_t samples[F32_LANES];
    float fractions[F32_LANES], phases[F32_LANES];
    for (int k = 0; k < F32_LANES; k++) {
        const beamform_arrival lag = beamform_long_lag(geometry, pixel, first + k);
        samples[k] = lag.sample;
        fractions[k] = lag.fraction;
        phases[k] = lag.phase;
    }
    return (delays){vi32_load(samples) + arrival->sample, vf32_load(fractions) + arrival->fraction,
                    vf32_load(phases) + arrival->phase};
}

/* `stride` and `parts` are the steps of `at` for an element and for a sample. */
PENTAD_INLINE terms terms_from(const beamform_geometry *geometry, const beamform_pixel *pixel,
                               const beamform_arrival *arrival, int first, int stride, int parts)
{
    const vi32 element = first + vi32_lane_numbers();
    const delays echo = __builtin_expect(geometry->has_long_lags, false)
                            ? long_delays(geometry, pixel, arrival, first)
                            : short_delays(geometry, pixel, arrival, element);
    const vi32 whole = __builtin_convertvector(echo.time, vi32), sample = whole + echo.sample;

    terms found = {.fraction = echo.time - __builtin_convertvector(whole, vf32)};
    found.counts = (element < pixel->end) & ((vu32)sample < (uint32_t)geometry->samples - 1);
    found.at = (element * stride + sample * parts) & found.counts;
    if (parts == 2) sine_and_cosine(echo.phase, &found.sine, &found.cosine);
    return found;
}

PENTAD_INLINE vf32 where(vi32 mask, vf32 value)
{
    return (vf32)(mask & (vi32)value);
}

/* ---- One frame, elements in the lanes ---- */

/* Each lane's from[at] and from[at + 1]. Plain loads outrun the gather instructions. */
PENTAD_INLINE void gather_pairs(const float *from, const int32_t at[F32_LANES], vf32 *first,
                                vf32 *second)
{
    vf64 low = {0}, high = {0};
#pragma GCC unroll 8
    for (int k = 0; k < F64_LANES; k++) {
        double pairs[2];
        memcpy(&pairs[0], from + at[k], sizeof(double));
        memcpy(&pairs[1], from + at[k + F64_LANES], sizeof(double));
        low[k] = pairs[0];
        high[k] = pairs[1];
    }
    *first = vf32_shuffle((vf32)low, (vf32)high, 2 * vi32_lane_numbers());
    *second = vf32_shuffle((vf32)low, (vf32)high, 2 * vi32_lane_numbers() + 1);
}

PENTAD_INLINE void add_gathered(const float *traces, const terms *found, int vectors, int parts,
                                vf32 sums[])
{
    for (const terms *term = found; term < found + vectors; term++) {
        const int32_t *at = (const int32_t *)&term->at;
        vf32 a, b, c, d;
        gather_pairs(traces, at, &a, &b);
        if (parts == 1) {
            sums[0] += where(term->counts, vf32_madd(term->fraction, b - a, a));
            continue;
        }
        gather_pairs(traces + 2, at, &c, &d);
        const vf32 re = where(term->counts, vf32_madd(term->fraction, c - a, a));
        const vf32 im = where(term->counts, vf32_madd(term->fraction, d - b, b));
        sums[0] += vf32_madd(re, term->cosine, -im * term->sine);
        sums[1] += vf32_madd(re, term->sine, im * term->cosine);
    }
}

/* ---- Frames in the lanes ---- */

/* For each element of a run: its place, then the weights of its two samples, by part. */
typedef struct taps {
    _Alignas(vf32) int32_t at[RUN];
    float weights[4][RUN];
} taps;

PENTAD_INLINE void note_taps(const terms *found, int first, int parts, taps *run)
{
    const vf32 early = where(found->counts, 1 - found->fraction);
    const vf32 late = where(found->counts, found->fraction);
    vi32_store(run->at + first, found->at);
    vf32_store(run->weights[0] + first, parts == 2 ? early * found->cosine : early);
    vf32_store(run->weights[1] + first, parts == 2 ? late * found->cosine : late);
    if (parts == 1) return;
    vf32_store(run->weights[2] + first, early * found->sine);
    vf32_store(run->weights[3] + first, late * found->sine);
}

/* Each product has a sum of its own, so that none waits for another. */
PENTAD_INLINE void add_complex_taps(const vf32 *packed, const taps *run, int count, vf32 sums[2])
{
    vf32 re[4] = {0}, im[4] = {0};
    for (int k = 0; k < count; k++) {
        const vf32 *samples = packed + run->at[k];
#pragma GCC unroll 4
        for (int64_t j = 0; j < 4; j++) {
            const vf32 weight = vf32_splat(run->weights[j][k]);
            re[j] = vf32_madd(weight, samples[2 * (j % 2)], re[j]);
            im[j] = vf32_madd(weight, samples[2 * (j % 2) + 1], im[j]);
        }
    }
    sums[0] += (re[0] + re[1]) - (im[2] + im[3]);
    sums[1] += (im[0] + im[1]) + (re[2] + re[3]);
}

/* Four elements a step: a run is whole vectors, and those past `count` weigh nothing. */
PENTAD_INLINE void add_real_taps(const vf32 *packed, const taps *run, int count, vf32 sums[1])
{
    vf32 partial[4] = {0};
    for (int first = 0; first < count; first += 4)
#pragma GCC unroll 4
        for (int j = 0; j < 4; j++) {
            const vf32 *samples = packed + run->at[first + j];
            partial[j] += vf32_madd(vf32_splat(run->weights[0][first + j]), samples[0],
                                    run->weights[1][first + j] * samples[1]);
        }
    sums[0] += (partial[0] + partial[1]) + (partial[2] + partial[3]);
}

static void pack_traces(void *user, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const summing *job = user;
    const int64_t floats = (int64_t)job->geometry->samples * job->parts;
    const int64_t frame_floats = beamform_frame_samples(job->geometry) * job->parts;
    for (int64_t trace = begin; trace < end; trace++)
        for (int frame = 0, group = 0; frame < job->frames; frame += F32_LANES, group++)
            to_lanes(job->traces + frame * frame_floats + trace * floats, frame_floats,
                     job->frames - frame, floats,
                     job->packed + group * job->group_vectors + trace * job->trace_vectors);
}

/* ---- Tiles ---- */

enum { GROUP_SUMS = 2 * TILE_PIXELS }; /* From one group's sums in a tile to the next one's. */

PENTAD_INLINE void add_transmit(const summing *job, const beamform_pixel *pixel, int transmit,
                                int parts, bool in_lanes, vf32 sums[])
{
    const beamform_geometry *geometry = job->geometry;
    const beamform_arrival arrival = beamform_arrival_at(geometry, pixel, transmit);
    const int stride = in_lanes ? (int)job->trace_vectors : geometry->samples * parts;
    const int64_t start = (int64_t)transmit * geometry->elements * stride;

    for (int first = pixel->first; first < pixel->end; first += RUN) {
        const int count = (int)pentad_min(RUN, pixel->end - first);
        const int vectors = (int)pentad_ceil_div(count, F32_LANES);
        terms found[RUN / F32_LANES];
        taps run;
        for (int k = 0; k < vectors; k++) {
            const terms some =
                terms_from(geometry, pixel, &arrival, first + k * F32_LANES, stride, parts);
            if (in_lanes)
                note_taps(&some, k * F32_LANES, parts, &run);
            else
                found[k] = some;
        }
        if (!in_lanes) add_gathered(job->traces + start, found, vectors, parts, sums);
        for (int64_t group = 0; in_lanes && group * F32_LANES < job->frames; group++) {
            const vf32 *packed = job->packed + group * job->group_vectors + start;
            if (parts == 2)
                add_complex_taps(packed, &run, count, sums + group * GROUP_SUMS);
            else
                add_real_taps(packed, &run, count, sums + group * GROUP_SUMS);
        }
    }
}

/* A tile's place in the first frame's image, in floats. */
typedef struct window {
    float *corner;
    int64_t rows, width, row_step, frame_step;
} window;

/* Asks for one of TILE_PIXELS shares of the window, whose scattered rows would stall the stores. */
PENTAD_INLINE void prefetch_window(const window *to, int frames, int64_t share)
{
    const int64_t row = share / TILE_COLUMNS, line_floats = CACHE_LINE / sizeof(float);
    for (int64_t frame = share % TILE_COLUMNS; frame < frames; frame += TILE_COLUMNS) {
        const float *start = to->corner + frame * to->frame_step + row * to->row_step;
        for (int64_t k = 0; k <= to->width; k += line_floats) __builtin_prefetch(start + k, 0, 2);
    }
}

/* `frames` is as in `summing`. */
PENTAD_INLINE void store_window(const vf32 *sums, int frames, const window *to)
{
    for (int64_t row = 0; row < to->rows; row++, sums += to->width) {
        float *start = to->corner + row * to->row_step;
        for (int64_t k = 0; frames == 0 && k < to->width; k++) start[k] = vf32_sum(sums[k]);
        for (int64_t frame = 0, group = 0; frame < frames; frame += F32_LANES, group++)
            from_lanes(sums + group * GROUP_SUMS, to->frame_step, frames - frame, to->width,
                       start + frame * to->frame_step);
    }
}

PENTAD_INLINE void sum_tile(const summing *job, int64_t tile, int parts, bool in_lanes)
{
    const beamform_geometry *geometry = job->geometry;
    const int64_t across = pentad_ceil_div(geometry->columns, TILE_COLUMNS);
    const int left = (int)(tile % across) * TILE_COLUMNS, top = (int)(tile / across) * TILE_ROWS;
    const int columns = (int)pentad_min(TILE_COLUMNS, geometry->columns - left);
    const int rows = (int)pentad_min(TILE_ROWS, geometry->rows - top);
    const window to = {job->images + ((int64_t)top * geometry->columns + left) * parts, rows,
                       .width = (int64_t)columns * parts,
                       .row_step = (int64_t)geometry->columns * parts,
                       .frame_step = beamform_frame_pixels(geometry) * parts};

    beamform_pixel pixels[TILE_PIXELS];
    const int count = rows * columns, frames = in_lanes ? job->frames : 0;
    for (int k = 0; k < count; k++)
        pixels[k] = beamform_pixel_at(geometry, left + k % columns, top + k / columns);
    vf32 sums[MOST_GROUPS * GROUP_SUMS];
    for (int64_t group = 0; group == 0 || group * F32_LANES < frames; group++)
        memset(sums + group * GROUP_SUMS, 0, (size_t)count * (size_t)parts * sizeof *sums);

    for (int transmit = 0; transmit < geometry->transmits; transmit++)
        for (int64_t k = 0; k < count; k++) {
            if (transmit == geometry->transmits - 1) prefetch_window(&to, frames, k);
            add_transmit(job, &pixels[k], transmit, parts, in_lanes, sums + k * parts);
        }
    store_window(sums, frames, &to);
}

/* Each kind of tile is compiled apart. */
static void sum_tiles(void *user, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const summing *job = user;
    for (int64_t tile = begin; tile < end; tile++) {
        if (job->frames > 0 && job->parts == 2)
            sum_tile(job, tile, 2, true);
        else if (job->frames > 0)
            sum_tile(job, tile, 1, true);
        else if (job->parts == 2)
            sum_tile(job, tile, 2, false);
        else
            sum_tile(job, tile, 1, false);
    }
}

/* Of the frames that are left, those to take next. */
static int frames_in_lanes(int left)
{
    if (left >= MOST_IN_LANES) return MOST_IN_LANES;
    return left % F32_LANES < LEAST_IN_LANES ? left - left % F32_LANES : left;
}

static pentad_status sum(pentad_call *call, const pentad_beamform *plan, const float *traces,
                         int frames, float *images)
{
    const beamform_geometry *geometry = &plan->geometry;
    const int64_t frame_traces = (int64_t)geometry->transmits * geometry->elements;
    const int64_t tiles = pentad_ceil_div(geometry->columns, TILE_COLUMNS) *
                          pentad_ceil_div(geometry->rows, TILE_ROWS);

    /* An odd stride spreads the traces over the cache's sets. */
    summing job = {.geometry = geometry, .parts = beamform_is_complex(&plan->setup) ? 2 : 1};
    job.trace_vectors = (geometry->samples * job.parts) | 1;
    job.group_vectors = frame_traces * job.trace_vectors;
    const int64_t groups = pentad_ceil_div(frames_in_lanes(frames), F32_LANES);
    if (groups > 0)
        job.packed = pentad_call_scratch(call, groups * job.group_vectors, sizeof(vf32));
    PENTAD_TRY(call->status);

    for (int done = 0; done < frames; done += job.frames > 0 ? job.frames : 1) {
        job.frames = frames_in_lanes(frames - done);
        job.traces = traces + done * beamform_frame_samples(geometry) * job.parts;
        job.images = images + done * beamform_frame_pixels(geometry) * job.parts;
        if (job.frames > 0) pentad_parallel_for(call->ctx, frame_traces, 4, pack_traces, &job);

        const pentad_span whole = pentad_narrow_progress(
            call->ctx, (double)done / frames, (double)(done + pentad_max(job.frames, 1)) / frames);
        const pentad_status status =
            pentad_parallel_for_watched(call->ctx, tiles, 1, sum_tiles, &job);
        call->ctx->progress_span = whole;
        PENTAD_TRY(status);
    }
    return PENTAD_OK;
}

const pentad_beamform_kernels PENTAD_FOR_THIS_ISA(pentad_beamform_kernels) = {
    .butterworth = PENTAD_FOR_THIS_ISA(pentad_beamform_butterworth),
    .analytic = PENTAD_FOR_THIS_ISA(pentad_beamform_analytic),
    .sum = sum};
