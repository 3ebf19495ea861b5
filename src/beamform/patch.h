/*
 * A patch is the neighbouring pixels that one thread of the CPU sums together. Here is what it has
 * to do with each transmit and each element, a vector of pixels at a time. The two are found apart,
 * and meet only in a term.
 */
#ifndef PENTAD_BEAMFORM_PATCH_H
#define PENTAD_BEAMFORM_PATCH_H

#include "beamform/gather.h"
#include "beamform/geometry.h"

enum { PATCH_PIXELS = 128, PATCH_VECTORS = PATCH_PIXELS / F32_LANES };

/* Its pixels count as the grid's do. Lanes past the last repeat it. */
typedef struct patch {
    beamform_extent size;
    int pixels, vectors;
    beamform_place places[PATCH_PIXELS];
    vf32 x[PATCH_VECTORS], y[PATCH_VECTORS], z[PATCH_VECTORS], range[PATCH_VECTORS];

    /* A ball that holds them with room for rounding, in metres. */
    beamform_point middle;
    double radius;
} patch;

/*
 * One half of an echo's way for a vector of pixels: a transmit's arrival, or an element's lag. Its
 * gain is the weight, turned by the carrier's phase if the traces are complex.
 */
typedef struct leg {
    vi32 sample;
    vf32 fraction;
    vf32 re, im;
} leg;

/* The sample of a leg that has no weight. Added to any other, it is before the trace. */
enum { NEVER = -(1 << 29) };

/* A transmit's or an element's legs. */
typedef struct route {
    int index;
    uint32_t live; /* A bit for each vector with any weight. The others are undefined. */
    int middles[PATCH_VECTORS]; /* About where each vector's samples are centred. */
    leg legs[PATCH_VECTORS];
} route;

/* ---- Pixels ---- */

/* The size of whole patches, and how many cover the grid. */
typedef struct patchwork {
    beamform_extent size, counts;
} patchwork;

/* As compact as the grid allows, with rows of `width` pixels if it is deep enough. */
static inline patchwork cut_patches(const beamform_geometry *geometry, int width)
{
    beamform_extent size = {.lines = pentad_min(geometry->lines, 4),
                            .columns = pentad_min(geometry->columns, width)};
    size.rows = pentad_min(geometry->rows, PATCH_PIXELS / (size.lines * size.columns));
    size.lines = pentad_min(geometry->lines, PATCH_PIXELS / (size.rows * size.columns));
    size.columns = pentad_min(geometry->columns, PATCH_PIXELS / (size.rows * size.lines));
    return (patchwork){size,
                       {pentad_ceil_div(geometry->rows, size.rows),
                        pentad_ceil_div(geometry->lines, size.lines),
                        pentad_ceil_div(geometry->columns, size.columns)}};
}

static inline void enclose_patch(const beamform_geometry *geometry, patch *p)
{
    const beamform_point first = p->places[0].point, last = p->places[p->pixels - 1].point;
    p->middle = beamform_moved(first, 0.5, beamform_between(first, last));
    double square = 0;
    for (int k = 0; k < p->pixels; k++) {
        const beamform_point step = beamform_between(p->middle, p->places[k].point);
        if (beamform_dot(step, step) > square) square = beamform_dot(step, step);
    }
    p->radius = sqrt(square) + geometry->doubt / geometry->samples_per_metre;
}

static inline void find_patch(const beamform_geometry *geometry, const patchwork *all,
                              int64_t index, patch *p)
{
    const beamform_extent full = all->size, counts = all->counts;
    const beamform_extent first = {index / counts.columns / counts.lines * full.rows,
                                   index / counts.columns % counts.lines * full.lines,
                                   index % counts.columns * full.columns};
    p->size = (beamform_extent){pentad_min(full.rows, geometry->rows - first.rows),
                                pentad_min(full.lines, geometry->lines - first.lines),
                                pentad_min(full.columns, geometry->columns - first.columns)};

    int count = 0;
    for (int64_t row = first.rows; row < first.rows + p->size.rows; row++)
        for (int64_t line = first.lines; line < first.lines + p->size.lines; line++)
            for (int64_t column = first.columns; column < first.columns + p->size.columns; column++)
                p->places[count++] = beamform_place_at(geometry, (int)column, (int)line, (int)row);
    p->pixels = count;
    p->vectors = (int)pentad_ceil_div(count, F32_LANES);
    for (; count < p->vectors * F32_LANES; count++) p->places[count] = p->places[count - 1];

    for (int k = 0; k < count; k++) {
        const beamform_pixel pixel = beamform_pixel_at(geometry, &p->places[k]);
        ((float *)p->x)[k] = pixel.x;
        ((float *)p->y)[k] = pixel.y;
        ((float *)p->z)[k] = pixel.z;
        ((float *)p->range)[k] = pixel.range;
    }
    enclose_patch(geometry, p);
}

/* ---- Legs ---- */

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

/* As beamform_arrival. A short lag's fraction may be a rounding outside 0 to 1. */
typedef struct arrivals {
    vi32 sample;
    vf32 fraction, phase, weight;
} arrivals;

PENTAD_INLINE arrivals arrivals_in_lanes(const beamform_arrival each[F32_LANES])
{
    const float *starts[F32_LANES];
    UNROLLED for (int k = 0; k < F32_LANES; k++) starts[k] = (const float *)&each[k];
    vf32 fields[4];
    gather_fours(starts, 0, fields);
    return (arrivals){(vi32)fields[0], fields[1], fields[2], fields[3]};
}

PENTAD_INLINE void set_leg(route *out, int vector, arrivals way, vi32 counts, int parts)
{
    leg *found = &out->legs[vector];
    out->live |= 1U << vector;
    out->middles[vector] = (way.sample[0] + way.sample[F32_LANES - 1]) / 2;
    found->sample = vi32_select(counts, way.sample, vi32_splat(NEVER));
    found->fraction = way.fraction;
    found->re = way.weight;
    if (parts == 1) return;
    vf32 sine, cosine;
    sine_and_cosine(way.phase, &sine, &cosine);
    found->re = cosine * way.weight;
    found->im = sine * way.weight;
}

/* ---- Transmits ---- */

/* Most beams of a focused scan pass most patches by. */
static inline bool beam_misses(const beamform_wave *wave, const patch *p)
{
    if (wave->front != FRONT_FOCUSED) return false;
    const beamform_point step = beamform_between(wave->source, p->middle);
    const double along = beamform_dot(step, wave->direction);
    const double widest = wave->waist + (fabs(along) + p->radius) * wave->spread + p->radius;
    return beamform_dot(step, step) - along * along > widest * widest;
}

/* Gives whether the transmit has any weight in the patch. */
static inline bool find_transmit_route(const beamform_geometry *restrict geometry,
                                       const patch *restrict p, int transmit, int parts,
                                       route *restrict out)
{
    if (!geometry->weights && beam_misses(&geometry->waves[transmit], p)) return false;

    beamform_arrival each[PATCH_PIXELS];
    for (int k = 0; k < p->vectors * F32_LANES; k++)
        each[k] = beamform_arrival_at(geometry, &p->places[k], transmit);
    out->index = transmit;
    out->live = 0;
    for (int v = 0; v < p->vectors; v++) {
        const arrivals way = arrivals_in_lanes(&each[(int64_t)v * F32_LANES]);
        if (vi32_any(way.weight != 0)) set_leg(out, v, way, way.weight != 0, parts);
    }
    return out->live != 0;
}

/* ---- Elements ---- */

typedef enum audibility { HEARS_NONE, HEARS_SOME, HEARS_ALL } audibility;

/* `inside` is how far the patch's middle is within the aperture's cone, or at least outside it. */
static inline audibility audibility_of(const beamform_geometry *geometry, const patch *p,
                                       int element)
{
    if (geometry->edge_cosine < -1) return HEARS_ALL;
    const beamform_element *e = &geometry->exact_elements[element];
    const beamform_point step = beamform_between(e->position, p->middle);
    const double along = beamform_dot(step, e->normal);
    const double aside =
        beamform_distance(beamform_moved(e->position, along, e->normal), p->middle);
    const double inside = along * geometry->exact_edge_sine - aside * geometry->exact_edge_cosine;
    return inside > p->radius ? HEARS_ALL : inside < -p->radius ? HEARS_NONE : HEARS_SOME;
}

__attribute__((noinline, unused)) static vi32
hears_exactly(const beamform_geometry *geometry, const beamform_place *places, int element)
{
    int32_t hears[F32_LANES];
    for (int k = 0; k < F32_LANES; k++)
        hears[k] = -(int32_t)beamform_hears(geometry, places[k].point, element);
    return vi32_load(hears);
}

__attribute__((noinline, unused)) static arrivals
long_lags(const beamform_geometry *geometry, const beamform_place *places, int element)
{
    beamform_arrival each[F32_LANES];
    for (int k = 0; k < F32_LANES; k++) each[k] = beamform_long_lag(geometry, &places[k], element);
    return arrivals_in_lanes(each);
}

PENTAD_INLINE arrivals short_lags(vf32 lag, float radians_per_sample)
{
    const float whole = 0x1.8p23F;
    const vf32 rounded = (lag - 0.5F) + whole;
    return (arrivals){(vi32)rounded - (vi32)vf32_splat(whole), lag - (rounded - whole),
                      lag * radians_per_sample, vf32_splat(1)};
}

PENTAD_INLINE vf32 dot(vf32 x, vf32 y, vf32 z, float by_x, float by_y, float by_z)
{
    return vf32_madd(x, vf32_splat(by_x), vf32_madd(y, vf32_splat(by_y), z * by_z));
}

/* A pixel within rounding of the element itself is on its normal. */
PENTAD_INLINE vf32 receive_weights(const beamform_geometry *geometry, vf32 distance, vf32 along)
{
    const vf32 square = (distance - along) / (distance + along + (float)BEAMFORM_APERTURE_SLACK);
    const vf32 tangent = vf32_sqrt(vf32_max(square, (vf32){0}));
    const vf32 last = vf32_splat((float)geometry->last_ramp);
    const vf32 position = vf32_min(tangent * geometry->ramps_per_tangent, last + 1);
    const vi32 whole = __builtin_convertvector(vf32_min(position, last), vi32);

    const float *starts[F32_LANES];
    find_starts((const float *)geometry->ramps, 2 * whole, starts);
    vf32 ramp[2];
    gather_twos(starts, 0, ramp);
    return vf32_madd(ramp[1], position - __builtin_convertvector(whole, vf32), ramp[0]);
}

/* Gives whether the element hears any of the patch. */
PENTAD_INLINE bool find_element_route(const beamform_geometry *restrict geometry,
                                      const patch *restrict p, int element, int parts,
                                      route *restrict out)
{
    const audibility audible = audibility_of(geometry, p, element);
    if (audible == HEARS_NONE) return false;

    const beamform_receiver r = geometry->receivers[element];
    out->index = element;
    out->live = 0;
    for (int v = 0; v < p->vectors; v++) {
        const beamform_place *places = &p->places[(int64_t)v * F32_LANES];
        const vf32 dx = p->x[v] - r.x, dy = p->y[v] - r.y, dz = p->z[v] - r.z;
        const vf32 distance = vf32_sqrt(vf32_madd(dx, dx, vf32_madd(dy, dy, dz * dz)));
        const vf32 along = dot(dx, dy, dz, r.normal_x, r.normal_y, r.normal_z);

        vi32 hears = vi32_splat(-1);
        if (audible == HEARS_SOME) {
            const vf32 margin = along - geometry->edge_cosine * distance;
            hears = margin > 0;
            if (vi32_any(vf32_abs(margin) <= geometry->doubt))
                hears = hears_exactly(geometry, places, element);
            if (!vi32_any(hears)) continue;
        }

        const vf32 toward = dot(p->x[v], p->y[v], p->z[v], r.x, r.y, r.z);
        const vf32 lag =
            vf32_madd(toward, vf32_splat(-2), vf32_splat(r.square)) / (distance + p->range[v]);
        arrivals way = geometry->has_long_lags ? long_lags(geometry, places, element)
                                               : short_lags(lag, geometry->radians_per_sample);
        if (geometry->ramps) way.weight = receive_weights(geometry, distance, along);
        set_leg(out, v, way, hears, parts);
    }
    return out->live != 0;
}

#endif
