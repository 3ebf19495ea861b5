/* The CPU's inner loops: a transmit's echoes from a patch, as a run of elements recorded them. */
#ifndef PENTAD_BEAMFORM_TERMS_H
#define PENTAD_BEAMFORM_TERMS_H

#include "beamform/patch.h"
#include "beamform/taps.h"

/* Elements that are summed together. The samples that they give a patch should fit in a cache. */
enum { RUN = 16 };

/* A group is a vector of frames. The sums of this many stay in registers. */
enum { MOST_GROUPS = 4 };

/* More than 64 floats in a sample would crowd the cache. */
PENTAD_INLINE int most_groups(int parts)
{
    return (int)pentad_min(MOST_GROUPS, 64 / (parts * F32_LANES));
}

/* A patch's sums are (frame, vector, part) or (group, pixel, part), with these steps to the next.
 */
enum { FRAME_SUMS = 2 * PATCH_VECTORS, GROUP_SUMS = 2 * PATCH_PIXELS };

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

/* ---- Terms ---- */

/*
 * A vector of pixels' echoes at one element: (re + i im) times the sum of weights[k] times tap k.
 * An echo that does not count has no gain.
 *
 * In a batch the weight of the last tap before the echo moves into the gain, and that tap weighs 1.
 * One division then saves a multiplication for each part of each frame.
 */
typedef struct term {
    const float *start;
    bool is_in_window;
    vi32 at; /* The first tap: in samples into that window, or else in floats from the start. */
    vf32 re, im;
    vf32 weights[BEAMFORM_MOST_TAPS];
} term;

/* Of the tap that moves: no more than rounding adds, and it leaves room for samples to 10^31. */
#define LEAST_WEIGHT 0x1p-24F

PENTAD_INLINE vf32 tap_polynomial(int taps, int pair, int lowest_power, vf32 square)
{
    const int highest = taps - 2 + lowest_power;
    vf32 sum = vf32_splat(beamform_tap_coefficient(taps, pair, highest));
    UNROLLED for (int power = highest - 2; power >= 0; power -= 2)
    {
        sum = vf32_madd(sum, square, vf32_splat(beamform_tap_coefficient(taps, pair, power)));
    }
    return sum;
}

PENTAD_INLINE vf32 where(vi32 mask, vf32 value)
{
    return (vf32)(mask & (vi32)value);
}

PENTAD_INLINE void weigh_taps(vf32 fraction, int taps, bool is_nearest, vf32 weights[])
{
    if (taps == 2) {
        weights[1] = is_nearest ? where(fraction >= 0.5F, vf32_splat(1)) : fraction;
        weights[0] = 1 - weights[1];
        return;
    }
    const vf32 t = fraction - 0.5F, square = t * t;
    UNROLLED for (int pair = 0; pair < taps / 2; pair++)
    {
        const vf32 even = tap_polynomial(taps, pair, 0, square);
        const vf32 odd = tap_polynomial(taps, pair, 1, square);
        weights[taps / 2 + pair] = vf32_madd(t, odd, even);
        weights[taps / 2 - 1 - pair] = vf32_madd(-t, odd, even);
    }
}

/* Gives the lanes that count: they have a weight, and their echo is in the recording. */
PENTAD_INLINE vi32 join_legs(const run *r, const leg *out, const leg *back, variant kind,
                             vi32 *sample, term *found)
{
    const vf32 time = out->fraction + back->fraction, one = vf32_splat(1);
    const vi32 carry = time >= one;
    const vf32 fraction = time - where(carry, one);
    *sample = out->sample + back->sample - carry;
    const vi32 counts = (vu32)*sample < (uint32_t)r->samples - 1;

    vf32 re = out->re * back->re, im = {0};
    if (kind.parts == 2) {
        re = vf32_madd(-out->im, back->im, re);
        im = vf32_madd(out->re, back->im, out->im * back->re);
    }
    vf32 weights[BEAMFORM_MOST_TAPS];
    weigh_taps(fraction, kind.taps, r->is_nearest, weights);
    const int before = kind.taps / 2 - 1;
    const vf32 weight = kind.groups > 0 ? vf32_max(weights[before], vf32_splat(LEAST_WEIGHT)) : one;
    const vf32 scale = 1 / weight;
    UNROLLED for (int k = 0; k < kind.taps; k++)
    {
        if (kind.groups == 0 || k != before) found->weights[k] = weights[k] * scale;
    }
    found->re = where(counts, re * weight);
    if (kind.parts == 2) found->im = where(counts, im * weight);
    return counts;
}

/* Tries the window round `middle`, or the nearest one that the trace holds. */
PENTAD_INLINE bool fit_window(const run *r, int middle, vi32 sample, vi32 counts, variant kind,
                              term *found)
{
    const int span = WINDOW - kind.taps, last = r->samples - 2 - span;
    const int64_t first = pentad_max(pentad_min(middle - span / 2 + 1, last), 0);
    found->at = sample - (int)first;
    if (last < 0 || vi32_any((vu32)(found->at & counts) > (uint32_t)span)) return false;
    found->start += first * kind.parts;
    return true;
}

/* Gives how many there are. */
PENTAD_INLINE int find_terms(const run *restrict r, int vector, variant kind, term *restrict terms)
{
    const leg out = r->transmit->legs[vector];
    term *found = terms;
    for (int e = 0; e < r->count; e++) {
        if (!(r->elements[e].live >> vector & 1)) continue;
        const route *back = &r->elements[e];
        vi32 sample;
        const vi32 counts = join_legs(r, &out, &back->legs[vector], kind, &sample, found);
        const int middle = r->transmit->middles[vector] + back->middles[vector];
        found->start = r->traces[e];
        found->is_in_window =
            HAS_WINDOWS && kind.groups == 0 && fit_window(r, middle, sample, counts, kind, found);
        if (!found->is_in_window) found->at = (sample & counts) * kind.parts;
        if (kind.groups == 0 || vi32_any(counts)) found++;
    }
    return (int)(found - terms);
}

/* Of one part, whose taps lie `stride` apart. */
PENTAD_INLINE vf32 interpolate(const vf32 *samples, int64_t stride, variant kind,
                               const vf32 *weights)
{
    const int before = kind.taps / 2 - 1;
    vf32 value = samples[before * stride];
    if (kind.groups == 0) value *= weights[before];
    UNROLLED for (int k = 0; k < kind.taps; k++)
    {
        if (k != before) value = vf32_madd(weights[k], samples[k * stride], value);
    }
    return value;
}

/* ---- Pixels in the lanes ---- */

/* `samples` is (tap, part). */
PENTAD_INLINE void read_samples(const term *t, int64_t offset, variant kind, vf32 *samples)
{
    if (!HAS_WINDOWS || !t->is_in_window) {
        const float *starts[F32_LANES];
        find_starts(t->start + offset, t->at, starts);
        gather_runs(starts, kind.taps * kind.parts, samples);
        return;
    }
    UNROLLED for (int part = 0; part < kind.parts; part++)
    {
        const window near = load_window(t->start + offset, kind.parts, part);
        UNROLLED for (int k = 0; k < kind.taps; k++)
        {
            samples[k * kind.parts + part] = pick(near, t->at + k);
        }
    }
}

/* For the frame that lies `offset` floats after the first. */
PENTAD_INLINE void add_to_vector(const term *terms, int count, int64_t offset, variant kind,
                                 vf32 *restrict sums)
{
    vf32 partial[4] = {0};
    for (const term *t = terms; t < terms + count; t++) {
        vf32 samples[2 * BEAMFORM_MOST_TAPS];
        read_samples(t, offset, kind, samples);
        UNROLLED for (int k = 0; k < kind.parts; k++)
        {
            const vf32 value = interpolate(samples + k, kind.parts, kind, t->weights);
            partial[k] = vf32_madd(t->re, value, partial[k]);
            if (kind.parts == 2) partial[2 + k] = vf32_madd(t->im, value, partial[2 + k]);
        }
    }
    sums[0] += partial[0] - partial[3];
    if (kind.parts == 2) sums[1] += partial[1] + partial[2];
}

/* ---- Frames in the lanes ---- */

/* Traces are (sample, part, group). */
PENTAD_INLINE void add_to_pixel(const term *terms, int count, int lane, variant kind,
                                vf32 *restrict sums)
{
    /* With few groups each product has a sum of its own, so that none waits for another. */
    const int stride = kind.parts * kind.groups;
    const int apart = kind.parts == 2 && kind.groups <= 2 ? stride : 0;
    vf32 partial[2 * MOST_GROUPS] = {0};
    for (const term *t = terms; t < terms + count; t++) {
        const vf32 *samples = (const vf32 *)t->start + (int64_t)t->at[lane] * kind.groups;
        __asm__("" : "+r"(samples)); /* Or each load finds its own address from the start. */
        const vf32 re = vf32_splat(t->re[lane]);
        vf32 weights[BEAMFORM_MOST_TAPS];
        UNROLLED for (int k = 0; k < kind.taps; k++)
        {
            weights[k] = vf32_splat(k == kind.taps / 2 - 1 ? 1 : t->weights[k][lane]);
        }

        UNROLLED for (int k = 0; k < stride; k++)
        {
            const vf32 value = interpolate(samples + k, stride, kind, weights);
            partial[k] = vf32_madd(re, value, partial[k]);
            if (kind.parts == 1) continue;
            vf32 *other = &partial[apart + (k + kind.groups) % stride];
            *other = vf32_madd(vf32_splat(t->im[lane]), k < kind.groups ? value : -value, *other);
        }
    }
    UNROLLED for (int k = 0; k < stride; k++)
    {
        if (apart) partial[k] += partial[apart + k];
        sums[k % kind.groups * GROUP_SUMS + k / kind.groups] += partial[k];
    }
}

/* ---- A copy of the loops for each variant ---- */

PENTAD_INLINE void add_terms(const run *r, variant kind, vf32 *restrict sums)
{
    for (int v = 0; v < r->vectors; v++) {
        if (!(r->transmit->live >> v & 1)) continue;
        term terms[RUN];
        const int count = find_terms(r, v, kind, terms);
        if (count == 0) continue;

        const int64_t first = (int64_t)v * kind.parts;
        for (int64_t frame = 0; kind.groups == 0 && frame < r->frames; frame++)
            add_to_vector(terms, count, frame * r->frame_floats, kind,
                          &sums[frame * FRAME_SUMS + first]);
        for (int lane = 0; kind.groups > 0 && lane < F32_LANES; lane++)
            add_to_pixel(terms, count, lane, kind,
                         &sums[first * F32_LANES + (int64_t)lane * kind.parts]);
    }
}

PENTAD_INLINE void add_by_groups(const run *r, variant kind, vf32 *sums)
{
    UNROLLED for (int groups = 0; groups <= most_groups(kind.parts); groups++)
    {
        if (kind.groups == groups) add_terms(r, (variant){kind.parts, kind.taps, groups}, sums);
    }
}

PENTAD_INLINE void add_by_taps(const run *r, variant kind, vf32 *sums)
{
    if (kind.taps == 2) add_by_groups(r, (variant){kind.parts, 2, kind.groups}, sums);
    if (kind.taps == 4) add_by_groups(r, (variant){kind.parts, 4, kind.groups}, sums);
    if (kind.taps == 6) add_by_groups(r, (variant){kind.parts, 6, kind.groups}, sums);
}

__attribute__((noinline, unused)) static void add_run(const run *r, variant kind, vf32 *sums)
{
    if (kind.parts == 1) add_by_taps(r, (variant){1, kind.taps, kind.groups}, sums);
    if (kind.parts == 2) add_by_taps(r, (variant){2, kind.taps, kind.groups}, sums);
}

#endif
