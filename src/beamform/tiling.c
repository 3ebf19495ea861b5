/* Chooses the GPU's tiles, and which of its kernels sums a batch, from a survey of the delays. */
#include <stdlib.h>

#include "beamform/plan.h"
#include "beamform/taps.h"

enum { SOUNDINGS = 48, TRIES_FOR_A_SOUNDING = 16 };

/* A pixel, with a transmit that reaches it and an element that hears it. */
typedef struct sounding {
    beamform_spot spot;
    int transmit, element;
} sounding;

typedef struct survey {
    const beamform_setup *setup;
    beamform_geometry geometry; /* With its tables on the host. */
    const int *order;
    sounding soundings[SOUNDINGS];
    int count;
    double active_share; /* Of all pairs of pixel and element. */
} survey;

/* ---- A list's order ---- */

typedef struct listed_point {
    float keys[3];
    int index;
} listed_point;

/* Puts the `low` points with the least keys first. */
static void partition(listed_point *points, int count, int low, int axis)
{
    for (int left = 0, right = count - 1; left < right;) {
        const float pivot = points[low].keys[axis];
        int i = left, j = right;
        while (i <= j) {
            while (points[i].keys[axis] < pivot) i++;
            while (pivot < points[j].keys[axis]) j--;
            if (i > j) break;
            const listed_point swapped = points[i];
            points[i++] = points[j];
            points[j--] = swapped;
        }
        if (j < low) left = i;
        if (low < i) right = j;
    }
}

static int widest_axis(const listed_point *points, int count)
{
    int widest = 0;
    float widest_span = 0;
    for (int axis = 0; axis < 3; axis++) {
        float low = INFINITY, high = -INFINITY;
        for (int k = 0; k < count; k++) {
            if (points[k].keys[axis] < low) low = points[k].keys[axis];
            if (points[k].keys[axis] > high) high = points[k].keys[axis];
        }
        if (high - low <= widest_span) continue;
        widest = axis;
        widest_span = high - low;
    }
    return widest;
}

/* A k-d tree, split at powers of two so that every tile and patch is one of its cells. */
static void sort_into_cells(listed_point *points, int count)
{
    for (int64_t half = INT64_C(1) << 30; half >= 1 << BEAMFORM_TILE_BITS; half /= 2)
        for (int64_t first = 0; first + half < count; first += 2 * half) {
            const int length = (int)pentad_min(2 * half, count - first);
            partition(points + first, length, (int)half, widest_axis(points + first, length));
        }
}

static const int *order_points(const beamform_setup *setup, pentad_call *call)
{
    /* A delay changes about this much faster with range than across. */
    const double stretch = 6;
    const int count = (int)setup->grid.point_count;
    listed_point *points = pentad_call_scratch_in(call, PENTAD_HOST, count, sizeof *points);
    int *order = pentad_call_scratch_in(call, PENTAD_HOST, count, sizeof *order);
    if (call->status != PENTAD_OK) return NULL;
    for (int k = 0; k < count; k++) {
        const beamform_point point = beamform_point_at(setup->grid.points, k);
        const beamform_point step = beamform_between(setup->centre, point);
        points[k] = (listed_point){{(float)step.x, (float)step.y, (float)(stretch * step.z)}, k};
    }
    sort_into_cells(points, count);
    for (int k = 0; k < count; k++) order[k] = points[k].index;
    return order;
}

/* ---- The survey ---- */

static beamform_place place_of(const survey *s, beamform_spot spot)
{
    const beamform_geometry *geometry = &s->geometry;
    const int column = s->order ? s->order[spot.column] : spot.column;
    beamform_place place;
    place.index = (spot.row * geometry->lines + spot.line) * geometry->columns + column;
    place.point = pentad_beamform_part_position(s->setup, place.index);
    place.range = beamform_distance(geometry->centre, place.point);
    return place;
}

/* The nth of an evenly spread sequence in 0 to count - 1. Each `root` gives another sequence. */
static int spread(int n, double root, int count)
{
    return (int)(fmod((n + 1) * sqrt(root), 1) * count);
}

static void take_soundings(survey *s)
{
    const beamform_geometry *geometry = &s->geometry;
    int tries = 0;
    while (s->count < SOUNDINGS && tries < SOUNDINGS * TRIES_FOR_A_SOUNDING) {
        const sounding next = {{spread(tries, 2, geometry->columns),
                                spread(tries, 3, geometry->lines),
                                spread(tries, 5, geometry->rows)},
                               spread(tries, 7, geometry->transmits),
                               spread(tries, 11, geometry->elements)};
        const beamform_place place = place_of(s, next.spot);
        if (beamform_hears(geometry, place.point, next.element) &&
            beamform_arrival_at(geometry, &place, next.transmit).weight != 0)
            s->soundings[s->count++] = next;
        tries++;
    }
    s->active_share = (s->count + 1.0) / (tries + 1);
}

/* In samples. */
static double delay_of(const survey *s, const sounding *at, beamform_spot spot)
{
    const beamform_place place = place_of(s, spot);
    const beamform_arrival arrival = beamform_arrival_at(&s->geometry, &place, at->transmit);
    const beamform_arrival lag = beamform_long_lag(&s->geometry, &place, at->element);
    return arrival.sample + lag.sample + (double)(arrival.fraction + lag.fraction);
}

/* How far apart the echoes of a box of pixels lie, in samples, on average. */
static double mean_span(const survey *s, beamform_spot bits)
{
    const beamform_geometry *geometry = &s->geometry;
    const int size = 1 << (bits.column + bits.line + bits.row);
    double total = 0;
    for (int k = 0; k < s->count; k++) {
        const sounding *at = &s->soundings[k];
        const beamform_spot box = {at->spot.column >> bits.column, at->spot.line >> bits.line,
                                   at->spot.row >> bits.row};
        double low = INFINITY, high = -INFINITY;
        for (int index = 0; index < size; index++) {
            const beamform_spot spot = beamform_spot_within(box, bits, index);
            if (spot.column >= geometry->columns || spot.line >= geometry->lines ||
                spot.row >= geometry->rows)
                continue;
            const double delay = delay_of(s, at, spot);
            low = fmin(low, delay);
            high = fmax(high, delay);
        }
        total += high - low;
    }
    return s->count > 0 ? total / s->count : 0;
}

/* ---- The choices ---- */

static int boxes_along(int pixels, int bits)
{
    return ((pixels - 1) >> bits) + 1;
}

/* Doubles a box `times` over, each time along the axis where that costs least. */
static beamform_spot grow(const beamform_geometry *geometry, const double pixel_costs[3],
                          beamform_spot bits, int times)
{
    const int pixels[3] = {geometry->columns, geometry->lines, geometry->rows};
    int *sides[3] = {&bits.column, &bits.line, &bits.row};
    for (int turn = 0; turn < times; turn++) {
        int best = 0;
        double least = INFINITY;
        for (int axis = 0; axis < 3; axis++) {
            const double cost = ldexp(pixel_costs[axis], *sides[axis]);
            if (boxes_along(pixels[axis], *sides[axis]) == 1 || cost >= least) continue;
            best = axis;
            least = cost;
        }
        ++*sides[best];
    }
    return bits;
}

static beamform_tiling tiling_of(const beamform_geometry *geometry, const double pixel_costs[3],
                                 const int *order)
{
    const beamform_spot tile = grow(geometry, pixel_costs, (beamform_spot){0}, BEAMFORM_TILE_BITS);
    const beamform_spot patch = grow(geometry, pixel_costs, tile, BEAMFORM_PATCH_BITS);
    return (beamform_tiling){
        .tile_bits = tile,
        .patch_bits = {patch.column - tile.column, patch.line - tile.line, patch.row - tile.row},
        .patches = {boxes_along(geometry->columns, patch.column),
                    boxes_along(geometry->lines, patch.line),
                    boxes_along(geometry->rows, patch.row)},
        .order = order};
}

/*
 * The fewest frames for which the tensor cores are faster, or 0. Costs are fitted to an H100, in
 * picoseconds for one tile, transmit and element. Too few warps leave part of it idle.
 */
static int least_banded_frames(const survey *s, const beamform_tiling *tiling)
{
    const beamform_geometry *geometry = &s->geometry;
    const double span = mean_span(s, tiling->tile_bits),
                 tiles = (double)beamform_tile_count(tiling);
    const int taps = beamform_taps(geometry->interpolation);
    const int parts = beamform_is_complex(s->setup) ? 2 : 1;
    const int pass = 2 * BEAMFORM_PASS_SIGNALS / parts;
    const int products = s->setup->options.precision == PENTAD_FLOAT16 ? 1 : 3;

    const double half_pass = 25 * products * (1.2 * span + taps + 1) / 2;
    const double packing = 3.0 * parts * geometry->samples / (tiles * s->active_share);
    const double gathering = 14 + (4 + 4 * parts) * taps + fmin(span * parts / 8, 100);
    for (int frames = 2; frames <= pass; frames++) {
        const double banded =
            (130 + half_pass * (frames > pass / 2 ? 2 : 1)) * fmax(1, 800 / tiles);
        if (banded + packing * frames < gathering * fmax(frames, 1500 / tiles)) return frames;
    }
    return 0;
}

/* For cards on which those costs are wrong, and for tests of small jobs. */
static pentad_status read_forced_frames(int *frames)
{
    const char *forced = getenv("PENTAD_BANDED_FRAMES");
    if (!forced || !*forced) return PENTAD_OK;
    char *end;
    const long count = strtol(forced, &end, 10);
    if (*end || count < 0 || count > BEAMFORM_PASS_SIGNALS)
        return pentad_fail(PENTAD_ERROR_ARGUMENT, "PENTAD_BANDED_FRAMES is '%s'; use 0 to %d",
                           forced, BEAMFORM_PASS_SIGNALS);
    *frames = (int)count;
    return PENTAD_OK;
}

void pentad_beamform_choose_tiling(pentad_beamform *plan, pentad_call *call)
{
    beamform_setup *setup = &plan->setup;
    survey s = {.setup = setup, .geometry = plan->geometry};
    s.geometry.waves = setup->waves;
    s.geometry.times = setup->times;
    s.geometry.weights = setup->weights;
    s.geometry.exact_elements = setup->elements;
    const int *order = NULL;
    if (setup->grid.kind == PENTAD_BEAMFORM_GRID_POINTS) {
        s.order = order_points(setup, call);
        order = pentad_beamform_keep_table(plan, call, TABLE_ORDER, s.order, s.geometry.columns,
                                           sizeof *s.order);
    }
    if (call->status != PENTAD_OK) return;
    take_soundings(&s);

    /*
     * A band's cost is its length, so its tiles are flat. Gathering minds that less, and a squarer
     * tile has fewer elements that only some of its pixels hear.
     */
    const beamform_spot neighbours[3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    double banded_costs[3], gathered_costs[3];
    for (int axis = 0; axis < 3; axis++) {
        banded_costs[axis] = mean_span(&s, neighbours[axis]) + 0.02;
        gathered_costs[axis] = sqrt(banded_costs[axis]);
    }
    plan->banded = tiling_of(&s.geometry, banded_costs, order);
    plan->gathered = tiling_of(&s.geometry, gathered_costs, order);
    plan->least_banded_frames = least_banded_frames(&s, &plan->banded);
    call->status = read_forced_frames(&plan->least_banded_frames);
    if (s.geometry.has_long_lags) plan->least_banded_frames = 0;

    if (plan->least_banded_frames == 0) setup->options.precision = PENTAD_FLOAT32;
    if (setup->options.precision == PENTAD_FLOAT16)
        plan->least_float16_frames = plan->least_banded_frames;
}
