// What the GPU's two delay-and-sum kernels share: a warp's tile of pixels, the elements that hear
// it, and where their echoes lie.
#ifndef PENTAD_BEAMFORM_TILE_CUH
#define PENTAD_BEAMFORM_TILE_CUH

#include "beamform/sum.cuh"
#include "beamform/taps.h"
#include "core/cuda.cuh"

constexpr int PATCH_WARPS = 1 << BEAMFORM_PATCH_BITS;
constexpr int PATCH_THREADS = PATCH_WARPS * WARP_SIZE;

// Added to a sample's number, this puts it outside every trace.
constexpr int UNHEARD = -(1 << 29);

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

static __device__ __forceinline__ float rough_root(float value)
{
    asm("sqrt.approx.ftz.f32 %0, %0;" : "+f"(value));
    return value;
}

static __device__ __forceinline__ float rough_inverse(float value)
{
    asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(value));
    return value;
}

// A float's whole part and fraction, found by sums, which spares the unit that takes roots and sines.
struct Floor {
    int whole;
    float fraction;

    __device__ explicit Floor(float value)
    {
        constexpr float STEPS_OF_ONE = 0x1.8p23F;
        const float rounded = __fadd_rd(value, STEPS_OF_ONE);
        whole = __float_as_int(rounded) - __float_as_int(STEPS_OF_ONE);
        fraction = value - (rounded - STEPS_OF_ONE);
    }
};

// From an element to a point, in samples.
struct Leg {
    float3 step, normal;
    float length, along;

    __device__ Leg(const beamform_receiver &from, float x, float y, float z)
        : step{x - from.x, y - from.y, z - from.z},
          normal{from.normal_x, from.normal_y, from.normal_z},
          length(rough_root(step.x * step.x + step.y * step.y + step.z * step.z)),
          along(step.x * normal.x + step.y * normal.y + step.z * normal.z)
    {
    }

    __device__ float aside() const
    {
        const float x = step.x - along * normal.x, y = step.y - along * normal.y,
                    z = step.z - along * normal.z;
        return rough_root(x * x + y * y + z * z);
    }
};

// An element past the last is read as the last.
static __device__ __forceinline__ beamform_receiver receiver_of(const beamform_geometry &geometry,
                                                                int element)
{
    const auto *halves =
        reinterpret_cast<const float4 *>(geometry.receivers + min(element, geometry.elements - 1));
    const float4 place = __ldg(halves), normal = __ldg(halves + 1);
    return {place.x, place.y, place.z, place.w, normal.x, normal.y, normal.z, 0};
}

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
        const float dx = pixel.x - x, dy = pixel.y - y, dz = pixel.z - z;
        const int radius = warp_max(__float_as_int(rough_root(dx * dx + dy * dy + dz * dz)));
        const unsigned inside =
            __ballot_sync(ALL_LANES, column == spot.column && line == spot.line && row == spot.row);
        if (lane == 0) {
            ball = {x, y, z, __int_as_float(radius) + 4 * geometry.doubt};
            in_grid = inside;
        }
        __syncwarp();
        return pixel;
    }

    __device__ beamform_arrival arrival(const beamform_geometry &geometry, int transmit,
                                        int lane) const
    {
        beamform_arrival arrival = beamform_arrival_at(&geometry, &places[lane], transmit);
        if (arrival.weight == 0) arrival.sample = UNHEARD;
        return arrival;
    }

    // A bit for each of 32 runs of elements, from `first`, that may hear some of the tile.
    template <int RUN>
    __device__ unsigned listeners(const beamform_geometry &geometry, int first, int lane) const
    {
        const auto sine = static_cast<float>(geometry.exact_edge_sine);
        const int start = first + lane * RUN;
        bool may_hear = false;
#pragma unroll
        for (int k = 0; k < RUN; k++) {
            const Leg leg(receiver_of(geometry, start + k), ball.x, ball.y, ball.z);
            may_hear |= leg.aside() * geometry.edge_cosine - leg.along * sine <= ball.w;
        }
        return __ballot_sync(ALL_LANES, may_hear && start < geometry.elements);
    }
};

// Gives the lowest bit that is set, and clears it.
static __device__ __forceinline__ int take_bit(unsigned &bits)
{
    const int bit = __ffs(static_cast<int>(bits)) - 1;
    bits &= bits - 1;
    return bit;
}

struct Pair {
    beamform_pixel pixel;
    int place; // The same pixel, in its tile.
    int element;
};

static __device__ __forceinline__ float receive_weight(const beamform_geometry &geometry,
                                                       const Leg &leg)
{
    const float tangent = leg.aside() * rough_inverse(fabsf(leg.length + leg.along) + 1e-20F);
    const float end = static_cast<float>(geometry.last_ramp) + 0.999F;
    const Floor at(fminf(tangent * geometry.ramps_per_tangent, end));
    const float2 ramp = __ldg(reinterpret_cast<const float2 *>(geometry.ramps) + at.whole);
    return fmaf(ramp.y, at.fraction, ramp.x);
}

// What each pair's element adds to its pixel's arrival. A short lag is all in `fraction`. The pairs
// go through each stage together, so that the branches do not keep their latencies apart.
template <int N>
__device__ __forceinline__ void find_lags(const beamform_geometry &geometry, const Tile &tile,
                                          const Pair (&pairs)[N], beamform_arrival (&lags)[N])
{
    const auto leg_of = [&](const Pair &pair) {
        return Leg(receiver_of(geometry, pair.element), pair.pixel.x, pair.pixel.y, pair.pixel.z);
    };
    float margins[N], closest = INFINITY;
#pragma unroll
    for (int k = 0; k < N; k++) {
        const beamform_pixel &p = pairs[k].pixel;
        const beamform_receiver r = receiver_of(geometry, pairs[k].element);
        const Leg leg = leg_of(pairs[k]);
        const float lag = fmaf(-2, p.x * r.x + p.y * r.y + p.z * r.z, r.square) *
                          rough_inverse(leg.length + p.range);
        lags[k] = {0, lag, lag * geometry.radians_per_sample, 1};
        margins[k] = leg.along - geometry.edge_cosine * leg.length;
        closest = fminf(closest, fabsf(margins[k]));
    }
    if (geometry.ramps) {
#pragma unroll
        for (int k = 0; k < N; k++) lags[k].weight = receive_weight(geometry, leg_of(pairs[k]));
    }
    if (closest <= geometry.doubt) {
#pragma unroll
        for (int k = 0; k < N; k++) {
            const int element = min(pairs[k].element, geometry.elements - 1);
            margins[k] = beamform_hears(&geometry, tile.places[pairs[k].place].point, element);
        }
    }
#pragma unroll
    for (int k = 0; k < N; k++)
        if (!(margins[k] > 0 && pairs[k].element < geometry.elements)) lags[k].sample = UNHEARD;
}

// One element's part in one pixel.
struct Term {
    int sample;     // The echo lies between this one and the next,
    float fraction; // so far along.
    bool counts;    // The element is in the aperture, and the echo in the recording.

    Term() = default;

    __device__ Term(const beamform_geometry &geometry, const beamform_arrival &arrival,
                    const beamform_arrival &lag)
    {
        const Floor time(arrival.fraction + lag.fraction);
        sample = time.whole + arrival.sample + lag.sample;
        fraction = time.fraction;
        counts = static_cast<unsigned>(sample) < static_cast<unsigned>(geometry.samples - 1);
    }
};

// The weights of TAPS samples, with the term's in the middle.
template <int TAPS> struct Taps {
    static constexpr int BEFORE = TAPS / 2 - 1;
    float weights[TAPS];

    __device__ Taps(const beamform_geometry &geometry, float fraction)
    {
        if constexpr (TAPS == 2) {
            // A steep enough ramp rounds to the nearest sample.
            const bool rounds = geometry.interpolation == PENTAD_BEAMFORM_INTERPOLATION_NEAREST;
            weights[1] = __saturatef(fmaf(fraction, rounds ? 0x1p25F : 1, rounds ? 1 - 0x1p24F : 0));
            weights[0] = 1 - weights[1];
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
