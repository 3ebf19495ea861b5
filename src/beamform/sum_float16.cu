// Delay-and-sum in float16 on tensor cores: find each frame's peak, scale and pack, then multiply.
//
// The product works on signals. A signal is a frame of IQ, or two frames of RF as its real and
// imaginary parts, which a phase of zero keeps apart.
#include <cuda_fp16.h>

#include "beamform/stages.cuh"
#include "beamform/tile.cuh"

namespace
{

// One product takes WINDOW samples of each of PANEL signals.
constexpr int WINDOW = 8;
constexpr int PANEL = 8;

// What a lane loads at once: two consecutive samples of two signals, as the product wants them.
// Each two signals make one stream of packets.
struct alignas(16) Packet {
    unsigned re0, im0, re1, im1; // Each is two float16.
};

constexpr int PEAK_THREADS = 256, PEAK_LOADS = 8;
constexpr int PACK_THREADS = 256;
using Block = TileBlock<4, 1>;
constexpr int THREADS = Block::TILES * WARP_SIZE;
constexpr int RESIDENT = 4; // Blocks on a multiprocessor, which sets the registers of a thread.

static_assert(BEAMFORM_MOST_FRAMES <= PENTAD_ZEROED_WORDS, "each frame's peak takes a word");

// A batch, and the work space through which the three kernels pass it.
struct Frames {
    const float *traces;
    float *images;
    unsigned long long *peaks; // The bits of each frame's largest magnitude. Zero between calls.
    float *scales;             // What each frame's sums are to be multiplied by.
    Packet *packets;
    int64_t stream_length; // In packets, with zeros for a window that overhangs the last trace.
    int streams;
    int count;
};

__device__ __forceinline__ unsigned bits_of(const __half2 &pair)
{
    const __half2_raw raw = pair;
    unsigned bits;
    memcpy(&bits, &raw, sizeof bits);
    return bits;
}

// Magnitudes are compared as integers, which puts NaN above all.
__global__ void __launch_bounds__(PEAK_THREADS) find_peaks(const Frames frames, int64_t floats)
{
    __shared__ int warp_peaks[PEAK_THREADS / WARP_SIZE];
    pentad_admit_next_kernel();

    const float *frame = frames.traces + blockIdx.y * floats;
    const int64_t first = int64_t{blockIdx.x} * PEAK_THREADS * PEAK_LOADS + threadIdx.x;
    int peak = 0;
#pragma unroll
    for (int64_t k = 0; k < PEAK_LOADS; k++)
        peak = max(peak, __float_as_int(frame[pentad_min(first + k * PEAK_THREADS, floats - 1)]) &
                             INT_MAX);
    peak = warp_max(peak);
    if (threadIdx.x % WARP_SIZE == 0) warp_peaks[threadIdx.x / WARP_SIZE] = peak;
    __syncthreads();
    if (threadIdx.x != 0) return;
    for (const int other : warp_peaks) peak = max(peak, other);
    atomicMax(&frames.peaks[blockIdx.y], static_cast<unsigned long long>(peak));
}

// The power of two that a frame is divided by to put its peak just under 2^15, which leaves 28
// binary orders for weaker samples before they lose a bit. NaN for a frame that is not finite.
__device__ float scale_for(unsigned long long peak)
{
    const int exponent = static_cast<int>(peak >> 23);
    return exponent == 255 ? nanf("") : __int_as_float(max(exponent - 14, 1) << 23);
}

// Zero in place of a NaN, which would leak into the other part of the signal.
__device__ unsigned scaled(float first, float second, float scale)
{
    const float inverse = __int_as_float((254 << 23) - __float_as_int(scale));
    return isnan(scale) ? 0 : bits_of(__floats2half2_rn(first * inverse, second * inverse));
}

template <bool IS_COMPLEX> __device__ int frame_of(int signal, int part)
{
    return IS_COMPLEX ? signal : 2 * signal + part;
}

// Zero past the last sample or frame.
template <bool IS_COMPLEX>
__device__ float2 read_sample(const Frames &frames, int64_t samples, int signal, int64_t sample)
{
    const int frame = frame_of<IS_COMPLEX>(signal, 0);
    if (sample >= samples || frame >= frames.count) return {};
    const int64_t at = frame * samples + sample;
    if (IS_COMPLEX) return reinterpret_cast<const float2 *>(frames.traces)[at];
    return {frames.traces[at], frame + 1 < frames.count ? frames.traces[at + samples] : 0};
}

// A thread makes one packet.
template <bool IS_COMPLEX>
__global__ void __launch_bounds__(PACK_THREADS) pack_frames(const Frames frames, int64_t samples)
{
    const int64_t at = int64_t{blockIdx.x} * PACK_THREADS + threadIdx.x, sample = 2 * at;
    const int signal = 2 * static_cast<int>(blockIdx.y);
    float2 values[2][2];
    for (int k = 0; k < 4; k++)
        values[k / 2][k % 2] =
            read_sample<IS_COMPLEX>(frames, samples, signal + k / 2, sample + k % 2);

    pentad_await_previous_kernel();
    const auto scale_of = [&](int frame) {
        return scale_for(frames.peaks[min(frame, frames.count - 1)]);
    };
    const auto real = [&](int k) {
        return scaled(values[k][0].x, values[k][1].x,
                      scale_of(frame_of<IS_COMPLEX>(signal + k, 0)));
    };
    const auto imaginary = [&](int k) {
        return scaled(values[k][0].y, values[k][1].y,
                      scale_of(frame_of<IS_COMPLEX>(signal + k, 1)));
    };
    frames.packets[blockIdx.y * frames.stream_length + at] = {real(0), imaginary(0), real(1),
                                                              imaginary(1)};
    if (blockIdx.x == 0 && blockIdx.y == 0)
        for (int frame = static_cast<int>(threadIdx.x); frame < frames.count; frame += PACK_THREADS)
            frames.scales[frame] = scale_of(frame);
}

// sums (16 x 8) += weights (16 x 16) samples (16 x 8), in the register layout of mma.m16n8k16.
__device__ __forceinline__ void multiply_add(const unsigned (&weights)[4], unsigned re, unsigned im,
                                             float (&sums)[4])
{
#if __CUDA_ARCH__ >= 800
    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32"
        " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
        : "r"(weights[0]), "r"(weights[1]), "r"(weights[2]), "r"(weights[3]), "r"(re), "r"(im));
#else
    asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32"
        " {%0, %1, %2, %3}, {%4, %5}, {%8}, {%0, %1, %2, %3};"
        "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32"
        " {%0, %1, %2, %3}, {%6, %7}, {%9}, {%0, %1, %2, %3};"
        : "+&f"(sums[0]), "+&f"(sums[1]), "+&f"(sums[2]), "+&f"(sums[3])
        : "r"(weights[0]), "r"(weights[1]), "r"(weights[2]), "r"(weights[3]), "r"(re), "r"(im));
#endif
}

// One element's part in a tile: the samples that the tile needs, and a lane's own term.
struct Band {
    int first, last; // Counted through the transmit's traces. The first is even.
    float time;      // From the first; -1 where the term does not count.
    __half2 phasor;

    __device__ Band(const Term &term, int start_of_trace)
    {
        const int sample = start_of_trace + term.sample;
        last = warp_max(term.counts ? sample + 1 : 0);
        first = min(warp_min(term.counts ? sample : INT_MAX), last) & ~1;
        time = term.counts ? static_cast<float>(sample - first) + term.fraction : -1;
        phasor = __floats2half2_rn(__cosf(term.phase), __sinf(term.phase));
    }

    // Drops the first window, and says whether any samples remain.
    __device__ bool advance()
    {
        first += WINDOW;
        time -= WINDOW;
        return first <= last;
    }
};

// A lane's part of a window of samples.
template <int LOADS> struct Window {
    Packet packets[LOADS];

    __device__ Window(const Packet *const (&streams)[LOADS], int first)
    {
        for (int k = 0; k < LOADS; k++) packets[k] = streams[k][first / 2U];
    }
};

// `time` is that of the first of the lane's two samples.
template <int LOADS>
__device__ __forceinline__ void add_window(const Band &band, const Window<LOADS> &window,
                                           float time, float (&sums)[TILE_ROWS][2 * LOADS][4])
{
#pragma unroll
    for (int row = 0; row < TILE_ROWS; row++) {
        const float after = __shfl_sync(ALL_LANES, band.time, row, TILE_ROWS) - time;
        const __half2 phasor = __shfl_sync(ALL_LANES, band.phasor, row, TILE_ROWS);
        const __half2 hats =
            __floats2half2_rn(__saturatef(1 - fabsf(after)), __saturatef(1 - fabsf(after - 1)));
        const __half2 cosine = __low2half2(phasor), sine = __high2half2(phasor);
        const unsigned weights[4] = {bits_of(hats * cosine), bits_of(hats * sine),
                                     bits_of(-hats * sine), bits_of(hats * cosine)};
#pragma unroll
        for (int k = 0; k < LOADS; k++) {
            const Packet &packet = window.packets[k];
            multiply_add(weights, packet.re0, packet.im0, sums[row][2 * k]);
            multiply_add(weights, packet.re1, packet.im1, sums[row][2 * k + 1]);
        }
    }
}

// Scales a lane's sums back, and writes them down its column of the tile.
template <bool IS_COMPLEX, int LOADS>
__device__ __forceinline__ void store_sums(const beamform_geometry &geometry, const Frames &frames,
                                           int column, int top, int first_signal,
                                           const float (&sums)[TILE_ROWS][2 * LOADS][4])
{
    // Of the lane's signals, each four come from one load: two columns of each of two products.
    const auto frame_at = [&](int k, int part) {
        return frame_of<IS_COMPLEX>(first_signal + k / 4 * 2 * PANEL + k % 4, part);
    };
    float scales[4 * LOADS][2];
    for (int k = 0; k < 4 * LOADS; k++)
        for (int part = 0; part < 2; part++)
            scales[k][part] = frames.scales[min(frame_at(k, part), frames.count - 1)];

    const int64_t pixels = beamform_frame_pixels(&geometry);
#pragma unroll
    for (int k = 0; k < 4 * LOADS; k++) {
#pragma unroll
        for (int row = 0; row < TILE_ROWS; row++) {
            if (frame_at(k, 0) >= frames.count || top + row >= geometry.rows) continue;
            const float *sum = &sums[row][k / 4 * 2 + k % 2][k / 2 % 2];
            const float2 value = {sum[0] * scales[k][0], sum[2] * scales[k][1]};
            const int64_t at =
                frame_at(k, 0) * pixels + int64_t{top + row} * geometry.columns + column;
            if constexpr (IS_COMPLEX) {
                reinterpret_cast<float2 *>(frames.images)[at] = value;
            } else {
                frames.images[at] = value.x;
                if (frame_at(k, 1) < frames.count) frames.images[at + pixels] = value.y;
            }
        }
    }
}

// images (pixel, frame) = sum over transmits and elements of weights (pixel, sample) traces
// (sample, frame), where a pixel's weights are zero but for the two samples round its delay.
//
// Work:     a warp owns a tile and a group of frames. For one element the tile's delays span a
//           short band of samples. The weights over that band are built in registers, a row of
//           the tile to each product, and multiply every frame. While one element's samples load,
//           the next one's delays are found.
// Limit:    the latency of that chain in the deepest tiles, since the sums fill the registers and
//           leave room for few warps.
// Edges:    a window may overhang into the next trace, or the stream's zeros, with weights of
//           zero. Lanes past the last stream reread it, and their sums are dropped.
// Rounding: samples and weights are float16 and sums float32, in a fixed order.
template <bool IS_COMPLEX, int LOADS>
__global__ void __launch_bounds__(THREADS, RESIDENT)
    sum_banded(const beamform_geometry geometry, const Frames frames)
{
    const int lane = static_cast<int>(threadIdx.x % WARP_SIZE);
    const int2 corner = Block::corner(geometry, static_cast<int>(threadIdx.x / WARP_SIZE));
    const TilePixel tile(geometry, corner, lane);

    // In a product, each four lanes weigh one column of pixels and hold one signal of a panel.
    static_assert(TILE_ROWS == 4 && TILE_COLUMNS == PANEL);
    const int column = lane / 4, quarter = lane % 4;
    const auto time = static_cast<float>(2 * quarter);
    const int first_signal = static_cast<int>(blockIdx.y) * LOADS * 2 * PANEL;

    pentad_await_previous_kernel();
    if (blockIdx.x == 0 && blockIdx.y == 0)
        for (int frame = static_cast<int>(threadIdx.x); frame < frames.count; frame += THREADS)
            frames.peaks[frame] = 0;

    float sums[TILE_ROWS][2 * LOADS][4] = {};
    for (int transmit = 0; transmit < geometry.transmits; transmit++) {
        const int64_t start = int64_t{transmit} * geometry.elements * geometry.samples;
        const Packet *streams[LOADS];
        for (int k = 0; k < LOADS; k++) {
            const int stream = first_signal / 2 + k * PANEL + column;
            streams[k] = frames.packets + min(stream, frames.streams - 1) * frames.stream_length +
                         start / 2 + quarter;
        }
        const beamform_arrival arrival = beamform_arrival_at(&geometry, &tile.pixel, transmit);
        const auto band_of = [&](int element) {
            return Band(term_of(geometry, tile.pixel, arrival, element),
                        element * geometry.samples + static_cast<int>(start & 1));
        };

        Band band = band_of(tile.first), next = band_of(tile.first + 1);
        Window<LOADS> window(streams, band.first);
#pragma unroll 1
        for (int element = tile.first; element < tile.end; element++) {
            add_window(band, window, time, sums);
#pragma unroll 1
            while (band.advance()) add_window(band, Window<LOADS>(streams, band.first), time, sums);
            band = next;
            window = Window<LOADS>(streams, band.first);
            next = band_of(element + 2);
        }
    }

    if (tile.column < geometry.columns)
        store_sums<IS_COMPLEX, LOADS>(geometry, frames, tile.column, corner.y,
                                      first_signal + 4 * quarter, sums);
}

template <bool IS_COMPLEX>
pentad_status sum_frames(pentad_call *call, const beamform_geometry &geometry, Frames frames)
{
    const int64_t signals = pentad_ceil_div(frames.count, IS_COMPLEX ? 1 : 2);
    const int64_t samples = beamform_frame_samples(&geometry);
    const int64_t floats = IS_COMPLEX ? 2 * samples : samples;

    frames.streams = static_cast<int>(pentad_ceil_div(signals, 2));
    frames.stream_length = pentad_round_up((samples + WINDOW + 1) / 2, PACK_THREADS);
    frames.peaks = pentad_zeroed_words(call->ctx);
    frames.scales = static_cast<float *>(pentad_call_scratch(call, frames.count, sizeof(float)));
    frames.packets = static_cast<Packet *>(
        pentad_call_scratch(call, frames.streams * frames.stream_length, sizeof(Packet)));
    PENTAD_TRY(call->status);

    pentad_launch_shape shape =
        pentad_shape_covering(floats, int64_t{PEAK_THREADS} * PEAK_LOADS, PEAK_THREADS);
    shape.blocks_y = frames.count;
    PENTAD_TRY(pentad_launch(call->ctx, find_peaks, shape, frames, floats));

    shape = pentad_shape_covering(frames.stream_length, PACK_THREADS, PACK_THREADS);
    shape.blocks_y = frames.streams;
    shape.early = true;
    PENTAD_TRY(pentad_launch(call->ctx, pack_frames<IS_COMPLEX>, shape, frames, samples));

    const int64_t loads = signals <= int64_t{2} * PANEL ? 1 : 2;
    shape.blocks = Block::count(geometry);
    shape.blocks_y = pentad_ceil_div(signals, loads * 2 * PANEL);
    shape.threads = THREADS;
    return pentad_launch(call->ctx,
                         loads == 1 ? sum_banded<IS_COMPLEX, 1> : sum_banded<IS_COMPLEX, 2>, shape,
                         geometry, frames);
}

} // namespace

pentad_status pentad_beamform_sum_float16_cuda(pentad_call *call, const pentad_beamform *plan,
                                               const float *traces, int count, float *images)
{
    Frames frames = {};
    frames.traces = traces;
    frames.images = images;
    frames.count = count;
    return beamform_is_complex(&plan->setup) ? sum_frames<true>(call, plan->geometry, frames)
                                             : sum_frames<false>(call, plan->geometry, frames);
}
