// Finds each frame's peak, then scales and packs its traces. Both kernels run at memory's speed.
#include <climits>

#include "beamform/packets.cuh"
#include "beamform/tile.cuh"

namespace
{

constexpr int PEAK_THREADS = 256, PEAK_LOADS = 16;
constexpr int PACK_THREADS = 128, PACK_TURNS = 4;
constexpr int TURN_STEPS = PACK_THREADS / LINE_PACKETS, BLOCK_STEPS = PACK_TURNS * TURN_STEPS;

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

// One trace of one signal. It is zero outside the trace, and past the last frame.
template <bool IS_COMPLEX> struct Signal {
    const float *re, *im;
    int frames[2];
    unsigned lengths[2];

    __device__ Signal(const Traces &traces, int signal, int64_t trace)
    {
        for (int part = 0; part < 2; part++) {
            const int frame = IS_COMPLEX ? signal : 2 * signal + part;
            frames[part] = min(frame, traces.frames - 1);
            lengths[part] = frame < traces.frames ? traces.samples : 0;
        }
        const float *start = traces.first + trace * traces.samples * (IS_COMPLEX ? 2 : 1);
        re = start + frames[0] * traces.frame_stride;
        im = start + frames[1] * traces.frame_stride;
    }

    __device__ float2 operator[](unsigned sample) const
    {
        if (IS_COMPLEX)
            return sample < lengths[0] ? reinterpret_cast<const float2 *>(re)[sample] : float2{};
        return {sample < lengths[0] ? re[sample] : 0, sample < lengths[1] ? im[sample] : 0};
    }

    __device__ float2 scales(const unsigned long long *peaks) const
    {
        return {scale_for(peaks[frames[0]]), scale_for(peaks[frames[1]])};
    }
};

// A block takes a stretch of one trace of a line of signals. In each turn a thread makes every
// piece of one packet, so a warp writes whole lines.
template <bool IS_COMPLEX>
__global__ void __launch_bounds__(PACK_THREADS)
    pack(const Traces traces, const Packets packets, unsigned stretches)
{
    pentad_admit_next_kernel();
    const unsigned trace = blockIdx.x / stretches;
    const auto step =
        static_cast<int>(blockIdx.x % stretches * BLOCK_STEPS + threadIdx.x / LINE_PACKETS);
    const int packet = static_cast<int>(threadIdx.x % LINE_PACKETS);
    const int signal = static_cast<int>(blockIdx.y) * LINE_SIGNALS + packet;
    const Signal<IS_COMPLEX> signals[2] = {{traces, signal, trace},
                                           {traces, signal + LINE_PACKETS, trace}};
    float2 values[PACK_TURNS][2][2];
#pragma unroll
    for (int turn = 0; turn < PACK_TURNS; turn++)
        for (int k = 0; k < 4; k++)
            values[turn][k / 2][k % 2] =
                signals[k / 2][2 * (step + turn * TURN_STEPS) - MARGIN_SAMPLES + k % 2];

    pentad_await_previous_kernel();
    const float2 scales[2] = {signals[0].scales(packets.peaks), signals[1].scales(packets.peaks)};
    if (blockIdx.x == 0 && step == 0)
        for (int k = 0; k < 2; k++) packets.scales[signal + k * LINE_PACKETS] = scales[k];

    const unsigned pass = blockIdx.y / packets.lines, line = blockIdx.y % packets.lines;
    const int piece_packets = packets.lines * LINE_PACKETS;
    const int step_packets = packets.pieces * piece_packets;
    Packet *to =
        packets.data + ((pass * traces.count + trace) * packets.steps + step) * step_packets +
        line * LINE_PACKETS + place_in_line(packet, static_cast<int>(trace % traces.elements));
#pragma unroll
    for (int turn = 0; turn < PACK_TURNS; turn++, to += TURN_STEPS * step_packets) {
        if (step + turn * TURN_STEPS >= packets.steps) return;
        auto &pairs = values[turn];
        for (int k = 0; k < 2; k++)
            for (float2 &value : pairs[k])
                value = {scaled(value.x, scales[k].x), scaled(value.y, scales[k].y)};
        const auto take_packet = [&]() -> Packet {
            return {bits_of(take_piece(pairs[0][0].x, pairs[0][1].x)),
                    bits_of(take_piece(pairs[0][0].y, pairs[0][1].y)),
                    bits_of(take_piece(pairs[1][0].x, pairs[1][1].x)),
                    bits_of(take_piece(pairs[1][0].y, pairs[1][1].y))};
        };
        *to = take_packet();
        if (packets.pieces == 2) to[piece_packets] = take_packet();
    }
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
    packets->scales =
        static_cast<float2 *>(pentad_call_scratch(call, lines * LINE_SIGNALS, sizeof(float2)));
    packets->data = static_cast<Packet *>(
        pentad_call_scratch(call, rows * lines * packets->pieces, LINE_PACKETS * sizeof(Packet)));
    PENTAD_TRY(call->status);

    const int64_t floats = transmits * transmit_floats;
    pentad_launch_shape shape =
        pentad_shape_covering(floats, int64_t{PEAK_THREADS} * PEAK_LOADS, PEAK_THREADS);
    shape.blocks_y = batch->frames;
    PENTAD_TRY(pentad_launch(call->ctx, find_peaks, shape, traces, floats, packets->peaks));

    const int stretches = (packets->steps - 1) / BLOCK_STEPS + 1;
    shape = {traces.count * stretches, PACK_THREADS};
    shape.blocks_y = lines;
    shape.early = true;
    return pentad_launch(call->ctx, is_complex ? pack<true> : pack<false>, shape, traces, *packets,
                         stretches);
}
