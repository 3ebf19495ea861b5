/* The CPU's inner loops: a transmit's echoes from a patch, as a run of elements recorded them. */
#ifndef PENTAD_BEAMFORM_TERMS_H
#define PENTAD_BEAMFORM_TERMS_H

#include "beamform/patch.h"
#include "beamform/taps.h"

/* Elements that are summed together. The samples that they give a patch should fit in a cache. */
enum { RUN = 16 };

/* A group is a vector of frames. The sums of this many stay in registers. */
enum { MOST_GROUPS = 4 };

/* What each copy of a loop is compiled for. */
typedef struct variant {
    int parts; /* Floats in a sample or a pixel: 2 if complex, else 1. */
    int taps;
    int groups; /* 0 for a few frames, which have pixels in their lanes. */
} variant;

typedef struct run {
    const route *transmit, *elements;
    int count;
    const float *traces[RUN]; /* At the first tap of an echo in the first sample. */
    int samples, vectors;
    bool is_nearest;

    /* If they are few. */
    int frames;
    int64_t frame_floats;
} run;

/*
 * An echo between samples a and b is
 *
 *     (re + i im) (a + blend (b - a) + the sum of outer[k] times the other taps).
 *
 * The weight of a and b together, which is never under 1, has moved into the gain: that saves a
 * multiplication for each part of each frame.
 */
typedef struct term {
    vi32 sample;
    vf32 re, im;
    vf32 blend, outer[BEAMFORM_MOST_TAPS - 2];
} term;

/* The tap that outer[k] weighs. */
PENTAD_INLINE int outer_tap(int k, int taps)
{
    return k < taps / 2 - 1 ? k : k + 2;
}

PENTAD_INLINE vf32 tap_polynomial(int taps, int pair, int lowest_power, vf32 square)
{
    int power = taps - 2 + lowest_power;
    vf32 sum = vf32_splat(beamform_tap_coefficient(taps, pair, power));
    UNROLLED for (power -= 2; power >= 0; power -= 2) sum =
        vf32_madd(sum, square, vf32_splat(beamform_tap_coefficient(taps, pair, power)));
    return sum;
}

PENTAD_INLINE void weigh_taps(vf32 fraction, int taps, term *found)
{
    const vf32 t = fraction - 0.5F, square = t * t;
    vf32 weights[BEAMFORM_MOST_TAPS];
    UNROLLED for (int pair = 0; pair < taps / 2; pair++)
    {
        const vf32 even = tap_polynomial(taps, pair, 0, square);
        const vf32 odd = tap_polynomial(taps, pair, 1, square);
        weights[taps / 2 + pair] = vf32_madd(t, odd, even);
        weights[taps / 2 - 1 - pair] = vf32_madd(-t, odd, even);
    }
    const vf32 middle = weights[taps / 2 - 1] + weights[taps / 2], scale = 1 / middle;
    found->re *= middle;
    found->im *= middle;
    found->blend = weights[taps / 2] * scale;
    UNROLLED for (int k = 0; k < taps - 2; k++) found->outer[k] =
        weights[outer_tap(k, taps)] * scale;
}

PENTAD_INLINE vf32 where(vi32 mask, vf32 value)
{
    return (vf32)(mask & (vi32)value);
}

/* Gives the lanes that count: they have a weight, and their echo is in the recording. */
PENTAD_INLINE vi32 join_legs(const run *r, const leg *out, const leg *back, variant kind,
                             term *found)
{
    const vf32 time = out->fraction + back->fraction, one = vf32_splat(1);
    const vi32 carry = time >= one;
    const vf32 fraction = time - where(carry, one);
    found->sample = out->sample + back->sample - carry;
    found->re = out->re * back->re;
    found->im = (vf32){0};
    if (kind.parts == 2) {
        found->re = vf32_madd(-out->im, back->im, found->re);
        found->im = vf32_madd(out->re, back->im, out->im * back->re);
    }
    if (kind.taps > 2)
        weigh_taps(fraction, kind.taps, found);
    else
        found->blend = r->is_nearest ? where(fraction >= 0.5F, one) : fraction;
    return (vu32)found->sample < (uint32_t)r->samples - 1;
}

/* Of one part, whose taps lie `stride` apart. `weights` are the blend and then the outer ones. */
PENTAD_INLINE vf32 interpolate(const vf32 *samples, int stride, int taps, vf32 blend,
                               const vf32 *outer)
{
    const vf32 a = samples[(taps / 2 - 1) * stride], b = samples[taps / 2 * stride];
    vf32 value = vf32_madd(blend, b - a, a);
    UNROLLED for (int k = 0; k < taps - 2; k++) value =
        vf32_madd(outer[k], samples[outer_tap(k, taps) * stride], value);
    return value;
}

/* ---- Pixels in the lanes ---- */

/* Where a term's samples count from. */
typedef struct source {
    const float *start;
    bool is_window; /* They all lie within a window of it. */
} source;

/* Leaves the lanes that do not count with no gain, and a sample that can be read. */
PENTAD_INLINE source find_source(const run *r, int element, int vector, variant kind, term *found)
{
    const route *out = r->transmit, *back = &r->elements[element];
    const vi32 counts = join_legs(r, &out->legs[vector], &back->legs[vector], kind, found);
    found->re = where(counts, found->re);
    found->im = where(counts, found->im);

    const int span = WINDOW - kind.taps, last = r->samples - 2 - span;
    const int middle = out->middles[vector] + back->middles[vector];
    const int first = (int)pentad_max(pentad_min(middle - span / 2 + 1, last), 0);
    const vi32 within = found->sample - first;
    if (HAS_WINDOWS && last >= 0 && !vi32_any(counts & ((vu32)within > (uint32_t)span))) {
        found->sample = within;
        return (source){r->traces[element] + (int64_t)first * kind.parts, true};
    }
    found->sample = (found->sample & counts) * kind.parts;
    return (source){r->traces[element], false};
}

/* `samples` is (tap, part). */
PENTAD_INLINE void read_samples(source from, const vi32 *at, variant kind, vf32 *samples)
{
    if (HAS_WINDOWS && from.is_window) {
        UNROLLED for (int part = 0; part < kind.parts; part++)
        {
            const window near = load_window(from.start, kind.parts, part);
            UNROLLED for (int k = 0; k < kind.taps; k++) samples[k * kind.parts + part] =
                pick(near, *at + k);
        }
    } else {
        const float *starts[F32_LANES];
        find_starts(from.start, *at, starts);
        gather_runs(starts, kind.taps * kind.parts, samples);
    }
}

/* `sums` is (frame, vector, part), with room in each frame for a whole complex patch. */
PENTAD_INLINE void add_to_vector(const run *r, int vector, variant kind, vf32 *restrict sums)
{
    term terms[RUN];
    source sources[RUN];
    int count = 0;
    for (int e = 0; e < r->count; e++) {
        if (!(r->elements[e].live >> vector & 1)) continue;
        sources[count] = find_source(r, e, vector, kind, &terms[count]);
        count++;
    }

    for (int64_t frame = 0; frame < r->frames; frame++) {
        vf32 re = {0}, im = {0};
        for (int k = 0; k < count; k++) {
            const term *t = &terms[k];
            const source from = {sources[k].start + frame * r->frame_floats, sources[k].is_window};
            vf32 samples[2 * BEAMFORM_MOST_TAPS];
            read_samples(from, &t->sample, kind, samples);

            const vf32 a = interpolate(samples, kind.parts, kind.taps, t->blend, t->outer);
            re = vf32_madd(t->re, a, re);
            if (kind.parts == 1) continue;
            const vf32 b = interpolate(samples + 1, kind.parts, kind.taps, t->blend, t->outer);
            re = vf32_madd(-t->im, b, re);
            im = vf32_madd(t->re, b, vf32_madd(t->im, a, im));
        }
        vf32 *sum = sums + frame * 2 * PATCH_VECTORS + (int64_t)vector * kind.parts;
        sum[0] += re;
        if (kind.parts == 2) sum[1] += im;
    }
}

/* ---- Frames in the lanes ---- */

/* Traces are (sample, part, group). */
PENTAD_INLINE void add_to_pixel(const run *r, const term terms[RUN], int lane, uint32_t counted,
                                variant kind, vf32 *restrict sums)
{
    /* With few groups each product has a sum of its own, so that none waits for another. */
    const int stride = kind.parts * kind.groups;
    const int apart = kind.parts == 2 && kind.groups <= 2 ? stride : 0;
    vf32 partial[2 * MOST_GROUPS] = {0};
    for (; counted != 0; counted &= counted - 1) {
        const int e = __builtin_ctz(counted);
        const term *t = &terms[e];
        const vf32 *samples = (const vf32 *)r->traces[e] + (int64_t)t->sample[lane] * stride;
        const vf32 blend = vf32_splat(t->blend[lane]);
        const vf32 re = vf32_splat(t->re[lane]), im = vf32_splat(t->im[lane]);
        vf32 outer[BEAMFORM_MOST_TAPS - 2];
        UNROLLED for (int k = 0; k < kind.taps - 2; k++) outer[k] = vf32_splat(t->outer[k][lane]);

        UNROLLED for (int k = 0; k < stride; k++)
        {
            const vf32 value = interpolate(samples + k, stride, kind.taps, blend, outer);
            partial[k] = vf32_madd(re, value, partial[k]);
            if (kind.parts == 1) continue;
            vf32 *other = &partial[apart + (k + kind.groups) % stride];
            *other = vf32_madd(im, k < kind.groups ? value : -value, *other);
        }
    }
    UNROLLED for (int k = 0; k < stride; k++)
    {
        if (apart) partial[k] += partial[apart + k];
        sums[k % kind.groups * 2 * PATCH_PIXELS + k / kind.groups] += partial[k];
    }
}

/* `sums` is (group, pixel, part), with room in each group for a whole complex patch. */
PENTAD_INLINE void add_to_pixels(const run *r, int vector, variant kind, vf32 *restrict sums)
{
    term terms[RUN];
    vi32 counted = {0}; /* For each pixel, a bit for each element. */
    for (int e = 0; e < r->count; e++)
        if (r->elements[e].live >> vector & 1)
            counted |= (1 << e) & join_legs(r, &r->transmit->legs[vector],
                                            &r->elements[e].legs[vector], kind, &terms[e]);
    sums += (int64_t)vector * F32_LANES * kind.parts;
    for (int lane = 0; lane < F32_LANES; lane++, sums += kind.parts)
        if (counted[lane] != 0) add_to_pixel(r, terms, lane, (uint32_t)counted[lane], kind, sums);
}

/* ---- A copy of the loops for each variant ---- */

PENTAD_INLINE void add_by_groups(const run *r, int vector, variant kind, vf32 *sums)
{
    if (kind.groups == 0) add_to_vector(r, vector, kind, sums);
    UNROLLED for (int groups = 1; groups <= MOST_GROUPS; groups++) if (kind.groups == groups)
        add_to_pixels(r, vector, (variant){kind.parts, kind.taps, groups}, sums);
}

PENTAD_INLINE void add_by_taps(const run *r, int vector, variant kind, vf32 *sums)
{
    if (kind.taps == 2) add_by_groups(r, vector, (variant){kind.parts, 2, kind.groups}, sums);
    if (kind.taps == 4) add_by_groups(r, vector, (variant){kind.parts, 4, kind.groups}, sums);
    if (kind.taps == 6) add_by_groups(r, vector, (variant){kind.parts, 6, kind.groups}, sums);
}

__attribute__((noinline, unused)) static void add_run(const run *r, variant kind, vf32 *sums)
{
    for (int v = 0; v < r->vectors; v++) {
        if (!(r->transmit->live >> v & 1)) continue;
        if (kind.parts == 1) add_by_taps(r, v, (variant){1, kind.taps, kind.groups}, sums);
        if (kind.parts == 2) add_by_taps(r, v, (variant){2, kind.taps, kind.groups}, sums);
    }
}

#endif
