// What the GPU's two delay-and-sum kernels share: a warp's tile of pixels, and their delays.
#ifndef PENTAD_BEAMFORM_TILE_CUH
#define PENTAD_BEAMFORM_TILE_CUH

#include <climits>

#include "beamform/kernels.h"
#include "core/cuda.cuh"

// A delay changes faster with depth than across, so a wide tile reads the fewest samples.
constexpr int TILE_COLUMNS = 8;
constexpr int TILE_ROWS = WARP_SIZE / TILE_COLUMNS;

static __device__ __forceinline__ int warp_min(int value)
{
#if __CUDA_ARCH__ >= 800
    return __reduce_min_sync(ALL_LANES, value);
#else
    for (int step = 1; step < WARP_SIZE; step *= 2)
        value = min(value, __shfl_xor_sync(ALL_LANES, value, step));
    return value;
#endif
}

static __device__ __forceinline__ int warp_max(int value)
{
#if __CUDA_ARCH__ >= 800
    return __reduce_max_sync(ALL_LANES, value);
#else
    return ~warp_min(~value);
#endif
}

// A block takes ACROSS x DOWN tiles, whose warps find each other's samples in the cache.
template <int ACROSS, int DOWN> struct TileBlock {
    static constexpr int TILES = ACROSS * DOWN;
    static constexpr int COLUMNS = ACROSS * TILE_COLUMNS, ROWS = DOWN * TILE_ROWS;

    static __host__ __device__ int across(const beamform_geometry &geometry)
    {
        return (geometry.columns + COLUMNS - 1) / COLUMNS;
    }

    static int64_t count(const beamform_geometry &geometry)
    {
        return across(geometry) * pentad_ceil_div(geometry.rows, ROWS);
    }

    // The first column and row of a tile. Deep blocks go first, since their apertures are widest.
    static __device__ int2 corner(const beamform_geometry &geometry, int tile)
    {
        const int block = static_cast<int>(gridDim.x - 1 - blockIdx.x);
        return {block % across(geometry) * COLUMNS + tile % ACROSS * TILE_COLUMNS,
                block / across(geometry) * ROWS + tile / ACROSS * TILE_ROWS};
    }
};

// A lane's pixel, and the elements that any pixel of its tile needs.
struct TilePixel {
    beamform_pixel pixel; // Past the edge of the grid, its aperture is empty.
    int column, row;
    bool is_in_grid;
    int first, end;

    __device__ TilePixel(const beamform_geometry &geometry, int2 corner, int lane)
        : column(corner.x + lane / TILE_ROWS), row(corner.y + lane % TILE_ROWS),
          is_in_grid(column < geometry.columns && row < geometry.rows)
    {
        pixel = beamform_pixel_at(&geometry, min(column, geometry.columns - 1),
                                  min(row, geometry.rows - 1));
        if (!is_in_grid) pixel.end = pixel.first;
        const bool listens = pixel.first < pixel.end;
        first = warp_min(listens ? pixel.first : geometry.elements);
        end = warp_max(listens ? pixel.end : 0);
    }
};

// One element's part in one pixel.
struct Term {
    int sample;     // The echo lies between this one and the next,
    float fraction; // so far along.
    float phase;
    bool counts; // The element is in the aperture, and the echo in the recording.
};

static __device__ __forceinline__ Term term_of(const beamform_geometry &geometry,
                                               const beamform_pixel &pixel,
                                               const beamform_arrival &arrival, int element)
{
    // Beside this number a float counts in whole steps, so sums convert between integers and
    // floats, which spares the unit that takes the roots and sines.
    constexpr float WHOLE = 0x1.8p23F;
    constexpr int WHOLE_BITS = 0x4B400000;

    const float steps = __int_as_float(element + (WHOLE_BITS - pixel.nearest)) - WHOLE;
    const float dx = fmaf(steps, geometry.pitch, pixel.aside);
    float distance = fmaf(dx, dx, pixel.depth * pixel.depth);
    asm("sqrt.approx.ftz.f32 %0, %0;" : "+f"(distance));
    float reciprocal = distance + pixel.depth;
    asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(reciprocal));
    const float lag = dx * dx * reciprocal;

    const float time = lag + arrival.fraction;
    const float rounded = __fadd_rd(time, WHOLE);
    const int sample = __float_as_int(rounded) + (arrival.sample - WHOLE_BITS);
    const bool is_recorded =
        static_cast<unsigned>(sample) < static_cast<unsigned>(geometry.samples - 1);
    return {sample, time - (rounded - WHOLE), fmaf(lag, geometry.radians_per_sample, arrival.phase),
            is_recorded && element >= pixel.first && element < pixel.end};
}

// The same for a plan with long lags.
static __device__ __forceinline__ Term long_term_of(const beamform_geometry &geometry,
                                                    const beamform_pixel &pixel,
                                                    const beamform_arrival &arrival, int element)
{
    const beamform_arrival lag = beamform_long_lag(&geometry, &pixel, element);
    const float time = lag.fraction + arrival.fraction, whole = floorf(time);
    const int sample = lag.sample + arrival.sample + static_cast<int>(whole);
    const bool is_recorded = sample >= 0 && sample < geometry.samples - 1;
    return {sample, time - whole, lag.phase + arrival.phase,
            is_recorded && element >= pixel.first && element < pixel.end};
}

#endif
