// Finds each frame's peak, then scales and packs its traces. Both kernels run at memory's speed.
#include <climits>

#include "beamform/packets.cuh"
#include "beamform/tile.cuh"

namespace
{

constexpr int PEAK_THREADS = 256, PEAK_LOADS = 16;
constexpr int PACK_THREADS = 256, PACK_STEPS = PACK_THREADS / LINE_PACKETS;

static_assert(BEAMFORM_MOST_FRAMES <= PENTAD_ZEROED_WORDS, "each frame's peak takes a word");

// The transmits to pack.
struct Traces {
    const float *first;
    int64_t frame_stride; // In floats.
    int64_t count;        // In each frame.
    int frames, elements, samples;
};

// Magnitudes are compared as integers, which puts NaN above all.
__global__ void __launch_bounds__(PEAK_THREADS)
    find_peaks(const Traces traces, int64_t floats, unsigned long long *peaks)
{
    __shared__ int warp_peaks[PEAK_THREADS / WARP_SIZE];
    pentad_admit_next_kernel();

    const float *frame = traces.first + blockIdx.y * traces.frame_stride;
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
    atomicMax(&peaks[blockIdx.y], static_cast<unsigned long long>(peak));
}

// It leaves 28 binary orders for weaker samples before they lose a bit. NaN for a frame that is not
// finite.
__device__ float scale_for(unsigned long long peak)
{
    const int exponent = static_cast<int>(peak >> 23);
    return exponent == 255 ? nanf("") : __int_as_float(max(exponent - 14, 1) << 23);
}

// Zero in place of a NaN, which would leak into the other part of the signal.
__device__ float scaled(float value, float scale)
{
    return isnan(scale) ? 0 : value * __int_as_float((254 << 23) - __float_as_int(scale));
}

// Zero outside the trace, and past the last frame.
template <bool IS_COMPLEX>
__device__ float2 read_sample(const Traces &traces, int signal, int64_t trace, int sample)
{
    const int frame = IS_COMPLEX ? signal : 2 * signal;
    if (sample < 0 || sample >= traces.samples || frame >= traces.frames) return {};
    const float *values = traces.first + frame * traces.frame_stride;
    const int64_t at = trace * traces.samples + sample;
    if (IS_COMPLEX) return reinterpret_cast<const float2 *>(values)[at];
    return {values[at], frame + 1 < traces.frames ? values[at + traces.frame_stride] : 0};
}

// A thread makes every piece of one packet, so a warp writes whole lines.
template <bool IS_COMPLEX>
__global__ void __launch_bounds__(PACK_THREADS) pack(const Traces traces, const Packets packets)
{
    pentad_admit_next_kernel();
    const int64_t rows = traces.count * packets.steps;
    const int64_t row = int64_t{blockIdx.x} * PACK_STEPS + threadIdx.x / LINE_PACKETS;
    const int64_t trace = pentad_min(row, rows - 1) / packets.steps;
    const int sample = 2 * static_cast<int>(row - trace * packets.steps) - MARGIN_SAMPLES;
    const int packet = static_cast<int>(threadIdx.x % LINE_PACKETS);
    const int signal = static_cast<int>(blockIdx.y) * LINE_SIGNALS + packet;

    float2 values[2][2];
    for (int k = 0; k < 4; k++)
        values[k / 2][k % 2] =
            read_sample<IS_COMPLEX>(traces, signal + k / 2 * LINE_PACKETS, trace, sample + k % 2);

    pentad_await_previous_kernel();
    const auto scale_of = [&](int frame) {
        return scale_for(packets.peaks[min(frame, traces.frames - 1)]);
    };
    if (blockIdx.x == 0 && blockIdx.y == 0)
        for (int frame = static_cast<int>(threadIdx.x); frame < traces.frames; frame += PACK_THREADS)
            packets.scales[frame] = scale_of(frame);
    if (row >= rows) return;

    for (int k = 0; k < 2; k++) {
        const int own = signal + k * LINE_PACKETS;
        const float re = scale_of(IS_COMPLEX ? own : 2 * own);
        const float im = IS_COMPLEX ? re : scale_of(2 * own + 1);
        for (float2 &value : values[k]) value = {scaled(value.x, re), scaled(value.y, im)};
    }

    const int pass = static_cast<int>(blockIdx.y) / packets.lines;
    const int line = static_cast<int>(blockIdx.y) % packets.lines;
    const int element = static_cast<int>(trace % traces.elements);
    Packet *to = packets.data + place_in_line(packet, element) +
                 ((pass * rows + row) * packets.pieces * packets.lines + line) * LINE_PACKETS;
    for (int piece = 0; piece < packets.pieces; piece++, to += packets.lines * LINE_PACKETS)
        *to = {bits_of(take_piece(values[0][0].x, values[0][1].x)),
               bits_of(take_piece(values[0][0].y, values[0][1].y)),
               bits_of(take_piece(values[1][0].x, values[1][1].x)),
               bits_of(take_piece(values[1][0].y, values[1][1].y))};
}

} // namespace

pentad_status pentad_beamform_pack(pentad_call *call, const pentad_beamform *plan,
                                   const beamform_batch *batch, Packets *packets)
{
    const beamform_geometry &geometry = plan->geometry;
    const bool is_complex = beamform_is_complex(&plan->setup);
    const int parts = is_complex ? 2 : 1;
    const int64_t transmit_floats = int64_t{parts} * geometry.elements * geometry.samples;
    const int64_t transmits = batch->end_transmit - batch->first_transmit;
    const Traces traces = {batch->traces + batch->first_transmit * transmit_floats,
                           geometry.transmits * transmit_floats,
                           transmits * geometry.elements,
                           batch->frames,
                           geometry.elements,
                           geometry.samples};

    const int signals = is_complex ? batch->frames : (batch->frames + 1) / 2;
    packets->is_complex = is_complex;
    packets->steps = (geometry.samples + 1) / 2 + MARGIN_SAMPLES;
    packets->pieces = plan->setup.options.precision == PENTAD_FLOAT16 ? 1 : 2;
    packets->lines = signals <= LINE_SIGNALS ? 1 : BEAMFORM_PASS_SIGNALS / LINE_SIGNALS;
    packets->passes = (signals - 1) / BEAMFORM_PASS_SIGNALS + 1;

    const int64_t rows = traces.count * packets->steps;
    const int64_t lines = int64_t{packets->passes} * packets->lines;
    packets->peaks = pentad_zeroed_words(call->ctx);
    packets->scales = static_cast<float *>(pentad_call_scratch(call, batch->frames, sizeof(float)));
    packets->data = static_cast<Packet *>(
        pentad_call_scratch(call, rows * lines * packets->pieces, LINE_PACKETS * sizeof(Packet)));
    PENTAD_TRY(call->status);

    const int64_t floats = transmits * transmit_floats;
    pentad_launch_shape shape =
        pentad_shape_covering(floats, int64_t{PEAK_THREADS} * PEAK_LOADS, PEAK_THREADS);
    shape.blocks_y = batch->frames;
    PENTAD_TRY(pentad_launch(call->ctx, find_peaks, shape, traces, floats, packets->peaks));

    shape = pentad_shape_covering(rows, PACK_STEPS, PACK_THREADS);
    shape.blocks_y = lines;
    shape.early = true;
    return pentad_launch(call->ctx, is_complex ? pack<true> : pack<false>, shape, traces, *packets);
}
