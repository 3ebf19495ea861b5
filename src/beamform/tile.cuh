// What the GPU's two delay-and-sum kernels share: a warp's tile of pixels, the elements that hear
// it, and where their echoes lie.
#ifndef PENTAD_BEAMFORM_TILE_CUH
#define PENTAD_BEAMFORM_TILE_CUH

#include "beamform/legs.cuh"
#include "beamform/sum.cuh"
#include "beamform/taps.h"

constexpr int PATCH_WARPS = 1 << BEAMFORM_PATCH_BITS;
constexpr int PATCH_THREADS = PATCH_WARPS * WARP_SIZE;

// Elements are taken four at a time.
constexpr int QUAD = 4;

// Times are added as whole ticks. An int holds a short lag, with samples to spare.
constexpr int TICK_BITS = 20;
constexpr int SPARE_SAMPLES = 512;
static_assert(BEAMFORM_LONGEST_SHORT_LAG + SPARE_SAMPLES + 2 < 1 << (31 - TICK_BITS),
              "a lag has fewer samples than radians");

static __device__ __forceinline__ int warp_max(int value)
{
#if __CUDA_ARCH__ >= 800
    return __reduce_max_sync(ALL_LANES, value);
#else
    for (int step = 1; step < WARP_SIZE; step *= 2)
        value = max(value, __shfl_xor_sync(ALL_LANES, value, step));
    return value;
#endif
}

static __device__ __forceinline__ int ticks_of(float samples)
{
    return __float2int_rn(samples * (1 << TICK_BITS));
}

// A beamform_arrival with its fraction in ticks.
struct alignas(16) Arrival {
    int sample, ticks;
    float phase, weight;
};

// Lives in shared memory. A lane past the edge of the grid repeats a pixel at the edge.
struct Tile {
    beamform_place places[WARP_SIZE];
    float4 ball;      // Its centre and radius, in samples.
    unsigned in_grid; // A bit for each pixel.

    // The whole warp calls this. Deep tiles go first, since their apertures are widest.
    __device__ beamform_pixel open(const beamform_geometry &geometry, const beamform_tiling &tiling,
                                   unsigned turn, int lane)
    {
        const auto tile = static_cast<unsigned>(beamform_tile_count(&tiling)) - 1 - turn;
        const beamform_spot spot = beamform_tile_spot(&tiling, tile, lane);
        const int column = min(spot.column, geometry.columns - 1);
        const int line = min(spot.line, geometry.lines - 1), row = min(spot.row, geometry.rows - 1);
        const beamform_place place =
            beamform_place_at(&geometry, tiling.order ? tiling.order[column] : column, line, row);
        const beamform_pixel pixel = beamform_pixel_at(&geometry, &place);
        places[lane] = place;

        const auto middle = [](float value) {
            return (__shfl_sync(ALL_LANES, value, 0) + __shfl_sync(ALL_LANES, value, 31)) / 2;
        };
        const float x = middle(pixel.x), y = middle(pixel.y), z = middle(pixel.z);
        const float3 step = {pixel.x - x, pixel.y - y, pixel.z - z};
        const int radius = warp_max(__float_as_int(rough_root(dot(step, step))));
        const unsigned inside =
            __ballot_sync(ALL_LANES, column == spot.column && line == spot.line && row == spot.row);
        if (lane == 0) {
            ball = {x, y, z, __int_as_float(radius) + 4 * geometry.doubt};
            in_grid = inside;
        }
        __syncwarp();
        return pixel;
    }

    __device__ Arrival arrival(const beamform_geometry &geometry, int transmit, int lane) const
    {
        const beamform_arrival at = beamform_arrival_at(&geometry, &places[lane], transmit);
        return {at.sample, ticks_of(at.fraction), at.phase, at.weight};
    }

    template <typename Leg>
    __device__ bool may_hear(const beamform_geometry &geometry, int element) const
    {
        const auto sine = static_cast<float>(geometry.exact_edge_sine);
        const Leg leg(geometry, element, {ball.x, ball.y, ball.z});
        const float outside = fmaf(leg.aside(), geometry.edge_cosine, -leg.along * sine);
        return outside <= ball.w && element < geometry.elements;
    }

    // The first element that may hear some of the tile, or one past them all.
    __device__ int first_listener(const beamform_geometry &geometry, int lane) const
    {
        for (int first = 0; first < geometry.elements; first += WARP_SIZE) {
            const int found = __ballot_sync(ALL_LANES, may_hear<AnyLeg>(geometry, first + lane));
            if (found) return first + __ffs(found) - 1;
        }
        return geometry.elements;
    }

    // A bit for each of 32 quads, from element `first`, that may hear some of the tile.
    __device__ unsigned listeners(const beamform_geometry &geometry, int first, int lane) const
    {
        unsigned found = 0;
        if (geometry.line_pitch != 0) {
#pragma unroll
            for (int k = 0; k < QUAD; k++)
                found |= may_hear<LineLeg>(geometry, first + lane * QUAD + k);
        } else { // Neighbouring lanes load neighbouring elements.
#pragma unroll
            for (int k = 0; k < QUAD; k++) {
                const unsigned elements = __ballot_sync(
                    ALL_LANES, may_hear<AnyLeg>(geometry, first + k * WARP_SIZE + lane));
                if (k == lane * QUAD / WARP_SIZE)
                    found = elements >> (lane * QUAD % WARP_SIZE) & 0xF;
            }
        }
        return __ballot_sync(ALL_LANES, found != 0);
    }
};

// Gives the highest bit that is set, and clears it.
static __device__ __forceinline__ int take_bit(unsigned &bits)
{
    const int bit = WARP_SIZE - 1 - __clz(static_cast<int>(bits));
    bits ^= 1U << bit;
    return bit;
}

// values[k] = find(k), for rare work in float64: a loop keeps it small and its registers few.
template <typename Value, int N, typename Find>
__device__ __forceinline__ void fill_in_turn(Value (&values)[N], Find find)
{
#pragma unroll 1
    for (int turn = 0; turn < N; turn++) {
        const Value last = find(turn);
        for (int k = 0; k + 1 < N; k++) values[k] = values[k + 1];
        values[N - 1] = last;
    }
}

struct Pair {
    beamform_pixel pixel;
    int place; // The same pixel, in its tile.
    int element;
};

// What an element adds to a pixel's arrival.
struct Lag {
    float samples, weight;
    float margin; // Positive if the element hears the pixel.
};

template <typename Leg, int N>
__device__ __forceinline__ void measure_lags(const beamform_geometry &geometry,
                                             const Pair (&pairs)[N], Lag (&lags)[N])
{
    const auto leg_of = [&](const Pair &pair) {
        return Leg(geometry, pair.element, {pair.pixel.x, pair.pixel.y, pair.pixel.z});
    };
#pragma unroll
    for (int k = 0; k < N; k++) {
        const Leg leg = leg_of(pairs[k]);
        lags[k] = {leg.excess * rough_inverse(leg.length + pairs[k].pixel.range), 1,
                   fmaf(-geometry.edge_cosine, leg.length, leg.along)};
    }
    if (!geometry.ramps) return;
#pragma unroll
    for (int k = 0; k < N; k++) lags[k].weight = receive_weight(geometry, leg_of(pairs[k]));
}

// The pairs go through each stage together, so that the branches do not keep their latencies apart.
// Their places and elements rise in equal steps, and may pass the probe's last element.
template <int N>
__device__ __forceinline__ void find_lags(const beamform_geometry &geometry, const Tile &tile,
                                          const Pair (&pairs)[N], Lag (&lags)[N])
{
    if (geometry.line_pitch != 0)
        measure_lags<LineLeg>(geometry, pairs, lags);
    else
        measure_lags<AnyLeg>(geometry, pairs, lags);

    bool is_doubtful = pairs[N - 1].element >= geometry.elements;
#pragma unroll
    for (int k = 0; k < N; k++) is_doubtful |= fabsf(lags[k].margin) <= geometry.doubt;
    if (!is_doubtful) return;
    float margins[N] = {};
    fill_in_turn(margins, [&](int k) {
        const int element = pairs[0].element + k * (pairs[1].element - pairs[0].element);
        const int place = pairs[0].place + k * (pairs[1].place - pairs[0].place);
        return element < geometry.elements &&
               beamform_hears(&geometry, tile.places[place].point, element);
    });
    for (int k = 0; k < N; k++) lags[k].margin = margins[k];
}

// Whether an echo between this sample and the next is in the recording.
static __device__ __forceinline__ bool is_recorded(const beamform_geometry &geometry, int sample)
{
    return static_cast<unsigned>(sample) < static_cast<unsigned>(geometry.samples - 1);
}

// Turns a time in ticks into its fraction of a sample, or for the nearest sample into 0 or 1.
struct Fraction {
    static constexpr float BASE = 1 << (23 - TICK_BITS); // Its last bit is worth a tick.
    unsigned mask;
    float gain;

    __device__ explicit Fraction(const beamform_geometry &geometry)
    {
        const bool rounds = geometry.interpolation == PENTAD_BEAMFORM_INTERPOLATION_NEAREST;
        mask = rounds ? 1U << (TICK_BITS - 1) : (1U << TICK_BITS) - 1;
        gain = rounds ? 2 : 1;
    }

    __device__ float operator()(int ticks) const
    {
        return fmaf(__uint_as_float((ticks & mask) | __float_as_uint(BASE)), gain, -BASE * gain);
    }
};

// The weights of TAPS samples, with the echo `fraction` of the way across the middle two.
template <int TAPS> struct Taps {
    static constexpr int BEFORE = TAPS / 2 - 1;
    float weights[TAPS];

    __device__ explicit Taps(float fraction)
    {
        if constexpr (TAPS == 2) {
            weights[0] = 1 - fraction;
            weights[1] = fraction;
        } else {
            const float t = fraction - 0.5F, square = t * t;
#pragma unroll
            for (int k = 0; k < TAPS / 2; k++) {
                float even = beamform_tap_coefficient(TAPS, k, TAPS - 2);
                float odd = beamform_tap_coefficient(TAPS, k, TAPS - 1);
#pragma unroll
                for (int power = TAPS - 4; power >= 0; power -= 2) {
                    even = fmaf(even, square, beamform_tap_coefficient(TAPS, k, power));
                    odd = fmaf(odd, square, beamform_tap_coefficient(TAPS, k, power + 1));
                }
                weights[BEFORE + 1 + k] = fmaf(t, odd, even);
                weights[BEFORE - k] = fmaf(-t, odd, even);
            }
        }
    }
};

#endif
