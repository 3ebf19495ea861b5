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

_Static_assert(PATCH_VECTORS <= 32, "a route has a bit for each vector");

/* A transmit's or an element's legs. */
typedef struct route {
    int index;
    uint32_t live; /* A bit for each vector with any weight. The others are not to be used. */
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

static inline void enclose_patch(const beamform_geometry *geometry, beamform_point last, patch *p)
{
    const beamform_point first = p->places[0].point;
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
    beamform_place place = {0};
    for (int64_t row = first.rows; row < first.rows + p->size.rows; row++)
        for (int64_t line = first.lines; line < first.lines + p->size.lines; line++)
            for (int64_t column = first.columns; column < first.columns + p->size.columns;
                 column++) {
                place = beamform_place_at(geometry, (int)column, (int)line, (int)row);
                p->places[count++] = place;
            }
    p->pixels = count;
    p->vectors = (int)pentad_ceil_div(count, F32_LANES);
    for (; count < p->vectors * F32_LANES; count++) p->places[count] = place;

    for (int k = 0; k < count; k++) {
        const beamform_pixel pixel = beamform_pixel_at(geometry, &p->places[k]);
        ((float *)p->x)[k] = pixel.x;
        ((float *)p->y)[k] = pixel.y;
        ((float *)p->z)[k] = pixel.z;
        ((float *)p->range)[k] = pixel.range;
    }
    enclose_patch(geometry, place.point, p);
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

PENTAD_INLINE uint32_t all_vectors(const patch *p)
{
    return (uint32_t)((UINT64_C(1) << p->vectors) - 1);
}

/* Until turn_gains(), the gain's two parts are the weight and the phase. */
PENTAD_INLINE void set_leg(route *out, int vector, arrivals way)
{
    out->middles[vector] = (way.sample[0] + way.sample[F32_LANES - 1]) >> 1;
    out->legs[vector] = (leg){way.sample, way.fraction, way.weight, way.phase};
}

PENTAD_INLINE void keep_lanes(route *out, int vector, vi32 kept)
{
    out->legs[vector].sample = vi32_select(kept, out->legs[vector].sample, vi32_splat(NEVER));
    out->live &= ~((uint32_t)!vi32_any(kept) << vector);
}

PENTAD_INLINE void turn_gains(route *out)
{
    for (uint32_t live = out->live; live != 0; live &= live - 1) {
        leg *turned = &out->legs[__builtin_ctz(live)];
        vf32 sine, cosine;
        sine_and_cosine(turned->im, &sine, &cosine);
        turned->im = turned->re * sine;
        turned->re *= cosine;
    }
}

/* ---- Transmits ---- */

/* Most beams of a focused scan pass most patches by. */
static inline bool beam_misses(const beamform_wave *wave, const patch *p)
{
    if (wave->front != FRONT_FOCUSED) return false;
    const beamform_point step = beamform_between(wave->source, p->middle);
    const double along = beamform_dot(step, wave->direction);
    const double widest =
        wave->core + wave->waist + (fabs(along) + p->radius) * wave->spread + p->radius;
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
    out->live = all_vectors(p);
    for (int v = 0; v < p->vectors; v++) {
        const arrivals way = arrivals_in_lanes(&each[(int64_t)v * F32_LANES]);
        set_leg(out, v, way);
        keep_lanes(out, v, way.weight != 0);
    }
    if (parts == 2) turn_gains(out);
    return out->live != 0;
}

/* ---- Elements ---- */

typedef enum audibility { HEARS_NONE, HEARS_SOME, HEARS_ALL } audibility;

/* The patch's middle is `ahead - aside` inside the aperture's cone. Squares spare a root. */
static inline audibility audibility_of(const beamform_geometry *geometry, const patch *p,
                                       int element)
{
    if (geometry->edge_cosine < -1) return HEARS_ALL;
    const beamform_element *e = &geometry->exact_elements[element];
    const beamform_point step = beamform_between(e->position, p->middle);
    const double along = beamform_dot(step, e->normal);
    const double cosine = geometry->exact_edge_cosine, ahead = along * geometry->exact_edge_sine;
    const double aside_square = (beamform_dot(step, step) - along * along) * cosine * cosine;
    const double most = ahead + p->radius, least = ahead - p->radius;
    if (most < 0 || most * most < aside_square) return HEARS_NONE;
    return least > 0 && least * least > aside_square ? HEARS_ALL : HEARS_SOME;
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

/* How an element sees a vector of pixels. */
typedef struct bearing {
    vf32 distance, along; /* The second is along its normal. */
} bearing;

/* As if the element heard every pixel, with a weight of 1. */
PENTAD_INLINE void find_lags(const beamform_geometry *geometry, const patch *p, route *out,
                             bearing *bearings)
{
    const beamform_receiver r = geometry->receivers[out->index];
    const float radians_per_sample = geometry->radians_per_sample;
    const int vectors = p->vectors;
    for (int v = 0; v < vectors; v++) {
        const vf32 x = p->x[v], y = p->y[v], z = p->z[v], dx = x - r.x, dy = y - r.y, dz = z - r.z;
        const vf32 distance = vf32_sqrt(vf32_madd(dx, dx, vf32_madd(dy, dy, dz * dz)));
        const vf32 excess = dot(x, y, z, -2 * r.x, -2 * r.y, -2 * r.z) + r.square;
        bearings[v] = (bearing){distance, dot(dx, dy, dz, r.normal_x, r.normal_y, r.normal_z)};
        set_leg(out, v, short_lags(excess / (distance + p->range[v]), radians_per_sample));
    }
    for (int v = 0; v < vectors && geometry->has_long_lags; v++)
        set_leg(out, v, long_lags(geometry, &p->places[(int64_t)v * F32_LANES], out->index));
    out->live = all_vectors(p);
}

PENTAD_INLINE void close_aperture(const beamform_geometry *geometry, const patch *p,
                                  const bearing *bearings, route *out)
{
    for (int v = 0; v < p->vectors; v++) {
        const vf32 margin = bearings[v].along - geometry->edge_cosine * bearings[v].distance;
        vi32 hears = margin > 0;
        if (vi32_any(vf32_abs(margin) <= geometry->doubt))
            hears = hears_exactly(geometry, &p->places[(int64_t)v * F32_LANES], out->index);
        keep_lanes(out, v, hears);
    }
}

/*
 * Gives whether the element hears any of the patch. Each step is a loop of its own: the processor
 * overlaps short chains of dependent operations better than one long one.
 */
PENTAD_INLINE bool find_element_route(const beamform_geometry *restrict geometry,
                                      const patch *restrict p, int element, int parts,
                                      route *restrict out)
{
    const audibility audible = audibility_of(geometry, p, element);
    if (audible == HEARS_NONE) return false;

    bearing bearings[PATCH_VECTORS];
    out->index = element;
    find_lags(geometry, p, out, bearings);
    if (audible == HEARS_SOME) close_aperture(geometry, p, bearings, out);
    for (uint32_t live = out->live; live != 0 && geometry->ramps; live &= live - 1) {
        const int v = __builtin_ctz(live);
        out->legs[v].re = receive_weights(geometry, bearings[v].distance, bearings[v].along);
    }
    if (parts == 2) turn_gains(out);
    return out->live != 0;
}

#endif
