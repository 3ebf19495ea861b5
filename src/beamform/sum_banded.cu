// Delay-and-sum of a batch of frames as a banded matrix product on the tensor cores.
#include "beamform/packets.cuh"
#include "beamform/tile.cuh"

namespace
{

// In a product, lane 4 g + q weighs pixel g for element q of a quad, and holds that element's
// samples of signal g. A tile is four such strips of pixels.
constexpr int STRIP_PIXELS = WARP_SIZE / QUAD, STRIPS = WARP_SIZE / STRIP_PIXELS;

// The sample of a term that does not count: far before the trace, or unsigned far after it.
constexpr int NO_SAMPLE = -(1 << 24);

// The largest weight is scaled to this, which keeps small ones normal in float16.
constexpr float TOP_WEIGHT = 0x1p14F;

// Blocks on a multiprocessor. A fourth would cost registers, and the evening out of deep and
// shallow.
constexpr int RESIDENT = 3;

template <int TAPS_, int PIECES_, int LINES_> struct Layout {
    static constexpr int TAPS = TAPS_, PIECES = PIECES_, LINES = LINES_;
    static constexpr int STEP_PACKETS = PIECES * LINES * LINE_PACKETS;

    // Tensor cores round sums towards zero, so after this many steps they move to the image.
    static constexpr int STEPS_IN_SUM = PIECES == 1 ? 2048 : 256;

    // (strip, 8 signals, 2 real parts and then 2 imaginary)
    using Sums = float[STRIPS][2 * LINES][4];
};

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

// The same for the complex weights of two samples, and every signal of one piece.
template <int LINES>
__device__ __forceinline__ void multiply_add(const __half2 &re, const __half2 &im,
                                             const Packet (&packets)[LINES],
                                             float (&sums)[2 * LINES][4])
{
    const unsigned weights[4] = {bits_of(re), bits_of(im), bits_of(-im), bits_of(re)};
#pragma unroll
    for (int k = 0; k < LINES; k++) {
        multiply_add(weights, packets[k].re0, packets[k].im0, sums[2 * k]);
        multiply_add(weights, packets[k].re1, packets[k].im1, sums[2 * k + 1]);
    }
}

// Unlike C's shift, PTX's gives zero for any count but 0 to 63.
__device__ __forceinline__ unsigned shifted_down(const unsigned (&halves)[2], int bits)
{
    unsigned long long word = static_cast<unsigned long long>(halves[1]) << 32 | halves[0];
    asm("shr.b64 %0, %0, %1;" : "+l"(word) : "r"(bits));
    return static_cast<unsigned>(word);
}

// A term's weights along its band of samples: zeros, its taps, and zeros. The taps lie at the top
// of 64-bit words with zeros below, so that a shift brings out the two that a step needs.
template <typename L> struct Row {
    static constexpr int WORD_TAPS = L::TAPS == 6 ? 3 : 2, WORDS = L::TAPS / WORD_TAPS;
    unsigned words[L::PIECES][WORDS][2];
    __half2 phasor[L::PIECES];
    int shift;

    Row() = default;

    // `place` is that of the first tap, from the start of the band.
    __device__ Row(const Taps<L::TAPS> &taps, int place, float weight, float phase)
        : shift(16 * (4 - WORD_TAPS - place))
    {
        float values[WORDS][4] = {};
        for (int k = 0; k < L::TAPS; k++)
            values[k / WORD_TAPS][4 - WORD_TAPS + k % WORD_TAPS] = taps.weights[k];
        float re = weight * __cosf(phase), im = weight * __sinf(phase);
#pragma unroll
        for (int piece = 0; piece < L::PIECES; piece++) {
            phasor[piece] = take_piece(re, im);
#pragma unroll
            for (int k = 0; k < WORDS; k++) {
                words[piece][k][0] =
                    WORD_TAPS == 2 ? 0 : bits_of(take_piece(values[k][0], values[k][1]));
                words[piece][k][1] = bits_of(take_piece(values[k][2], values[k][3]));
            }
        }
    }

    // Of the two samples of this step.
    __device__ __half2 taps(int piece) const
    {
        unsigned bits = 0;
#pragma unroll
        for (int k = 0; k < WORDS; k++)
            bits |= shifted_down(words[piece][k], shift - 16 * WORD_TAPS * k);
        return halves_of(bits);
    }

    __device__ void advance()
    {
        shift += 32;
    }
};

// A lane's part of two samples of every signal.
template <typename L> struct Step {
    Packet pieces[L::PIECES][L::LINES];

    __device__ void load(const Packet *band, int step)
    {
#pragma unroll
        for (int k = 0; k < L::PIECES * L::LINES; k++)
            pieces[k / L::LINES][k % L::LINES] = band[step * L::STEP_PACKETS + k * LINE_PACKETS];
    }

    // In float32, the product of the two small pieces is below rounding.
    template <int PIECES>
    __device__ void add_pieces(Row<L> (&rows)[STRIPS], typename L::Sums &sums) const
    {
#pragma unroll
        for (int strip = 0; strip < STRIPS; strip++) {
            Row<L> &row = rows[strip];
            const __half2 taps = row.taps(0);
            const __half2 cosine = __low2half2(row.phasor[0]), sine = __high2half2(row.phasor[0]);
            const __half2 re = __hmul2_rn(taps, cosine), im = __hmul2_rn(taps, sine);
            multiply_add(re, im, pieces[0], sums[strip]);
            if constexpr (PIECES == 2) {
                const __half2 small_taps = row.taps(1);
                const auto rest = [&](const __half2 &product, const __half2 &factor,
                                      const __half2 &small_factor) {
                    const __half2 rounding = __hfma2(taps, factor, -product);
                    return __hfma2(small_taps, factor, __hfma2(taps, small_factor, rounding));
                };
                multiply_add(re, im, pieces[1], sums[strip]);
                multiply_add(rest(re, cosine, __low2half2(row.phasor[1])),
                             rest(im, sine, __high2half2(row.phasor[1])), pieces[0], sums[strip]);
            }
            row.advance();
        }
    }

    // Of six taps, a band's outer steps hold only the outer two, which are under 0.14. One piece
    // gives those as well as their polynomials do.
    __device__ void add(bool is_outer, Row<L> (&rows)[STRIPS], typename L::Sums &sums) const
    {
        if (L::TAPS == 6 && L::PIECES == 2 && is_outer)
            add_pieces<1>(rows, sums);
        else
            add_pieces<L::PIECES>(rows, sums);
    }
};

struct SharedTile : Tile {
    beamform_pixel pixels[WARP_SIZE];
    Arrival arrivals[WARP_SIZE];
};

// Adds the lane's element and the three beside it, and gives the number of steps that took.
template <typename L>
__device__ __forceinline__ int add_quad(const beamform_geometry &geometry, const SharedTile &tile,
                                        const Packet *traces, int trace_steps, int element,
                                        int lane, typename L::Sums &sums)
{
    Pair pairs[STRIPS];
    Lag lags[STRIPS];
    for (int strip = 0; strip < STRIPS; strip++) {
        const int place = strip * STRIP_PIXELS + lane / QUAD;
        pairs[strip] = {tile.pixels[place], place, element};
    }
    find_lags(geometry, tile, pairs, lags);

    // Counted from the start of the margin, a term's first tap is at sample + LEAD.
    constexpr int LEAD = MARGIN_SAMPLES - Taps<L::TAPS>::BEFORE;
    int ticks[STRIPS], samples[STRIPS], latest = NO_SAMPLE;
    unsigned earliest = geometry.samples;
#pragma unroll
    for (int strip = 0; strip < STRIPS; strip++) {
        const Arrival &arrival = tile.arrivals[pairs[strip].place];
        ticks[strip] = arrival.ticks + ticks_of(lags[strip].samples);
        const int sample = arrival.sample + (ticks[strip] >> TICK_BITS);
        samples[strip] =
            lags[strip].margin > 0 && is_recorded(geometry, sample) ? sample : NO_SAMPLE;
        earliest = min(earliest, static_cast<unsigned>(samples[strip]));
        latest = max(latest, samples[strip]);
    }
    for (int apart = QUAD; apart < WARP_SIZE; apart *= 2)
        earliest = min(earliest, __shfl_xor_sync(ALL_LANES, earliest, apart));
    int first = static_cast<int>((earliest + LEAD) / 2);
    const int steps = warp_max(((latest + LEAD + L::TAPS + 1) >> 1) - first);
    if (steps <= 0) return 0;
    first = min(first, trace_steps - steps);

    const int64_t start = int64_t{min(element, geometry.elements - 1)} * trace_steps + first;
    const Packet *band = traces + start * L::STEP_PACKETS;
    Step<L> even, odd;
    even.load(band, 0);
    if (steps > 1) odd.load(band, 1);

    const Fraction fraction(geometry);
    Row<L> rows[STRIPS];
#pragma unroll
    for (int strip = 0; strip < STRIPS; strip++) {
        const Arrival &arrival = tile.arrivals[pairs[strip].place];
        rows[strip] = Row<L>(Taps<L::TAPS>(fraction(ticks[strip])),
                             samples[strip] + LEAD - 2 * first, arrival.weight * lags[strip].weight,
                             fmaf(lags[strip].samples, geometry.radians_per_sample, arrival.phase));
    }
#pragma unroll 1
    for (int left = steps; left > 0; left -= 2) {
        even.add(left == steps || left == 1, rows, sums);
        if (left == 1) break;
        band += 2 * L::STEP_PACKETS;
        if (left > 2) even.load(band, 0);
        odd.add(left == 2, rows, sums);
        if (left > 3) odd.load(band, 1);
    }
    return steps;
}

// Scales a lane's sums back and moves them out: put(frame, place in an image, real and imaginary).
template <typename L, typename Put>
__device__ __forceinline__ void move_sums(const beamform_geometry &geometry, const Tile &tile,
                                          const Packets &packets, int frames, int lane,
                                          typename L::Sums &sums, Put put)
{
    int indices[STRIPS];
    for (int strip = 0; strip < STRIPS; strip++) {
        const int place = strip * STRIP_PIXELS + lane / QUAD;
        indices[strip] = tile.in_grid >> place & 1 ? tile.places[place].index : -1;
    }
    const float unit = geometry.largest_weight / TOP_WEIGHT;
    const auto signal_at = [&](int k) {
        return static_cast<int>(blockIdx.y) * BEAMFORM_PASS_SIGNALS + k / 2 * LINE_PACKETS +
               lane % QUAD * 2 + k % 2;
    };
    float2 scales[4 * L::LINES];
    for (int k = 0; k < 4 * L::LINES; k++) scales[k] = packets.scales[signal_at(k)];
#pragma unroll
    for (int k = 0; k < 4 * L::LINES; k++) {
        const int frame = packets.frame_of(signal_at(k));
#pragma unroll
        for (int strip = 0; strip < STRIPS; strip++) {
            float &re = sums[strip][k / 2][k % 2], &im = sums[strip][k / 2][2 + k % 2];
            if (frame < frames && indices[strip] >= 0)
                put(frame, indices[strip],
                    float2{re * unit * scales[k].x, im * unit * scales[k].y});
            re = im = 0;
        }
    }
}

// After the first time, the sums add to the images.
template <typename L>
__device__ __forceinline__ void store_sums(const beamform_geometry &geometry, const Tile &tile,
                                           const Packets &packets, const beamform_batch &batch,
                                           int lane, bool is_first, typename L::Sums &sums)
{
    const auto pixels = static_cast<unsigned>(beamform_frame_pixels(&geometry));
    const auto move = [&](auto put) {
        move_sums<L>(geometry, tile, packets, batch.frames, lane, sums, put);
    };
    if (packets.is_complex && is_first) {
        move([&](unsigned frame, int index, float2 value) {
            (reinterpret_cast<float2 *>(batch.images) + uint64_t{frame} * pixels)[index] = value;
        });
        return;
    }
    const unsigned parts = packets.is_complex ? 2 : 1, apart = packets.is_complex ? 1 : pixels;
    move([&](unsigned frame, int index, float2 value) {
        float *to = batch.images + (uint64_t{frame} * pixels + index) * parts;
        const bool has_both = packets.is_complex || static_cast<int>(frame) + 1 < batch.frames;
        if (is_first) {
            *to = value.x;
            if (has_both) to[apart] = value.y;
        } else { // No other thread adds there, so the order is fixed; an atomic is not waited for.
            atomicAdd(to, value.x);
            if (has_both) atomicAdd(to + apart, value.y);
        }
    });
}

// images (pixel, frame) = sum over transmits and elements of weights (pixel, sample) traces
// (sample, frame), where a pixel's weights are zero but for the taps round its delay.
//
// Work:     a warp owns a tile and a pass of frames. For one element the tile's delays span a short
//           band of samples. Four elements walk their bands together, two samples a step. The
//           weights are built in registers, each by the lane that the product wants it in.
// Limit:    the tensor cores, and the latency between a quad's delays and its first samples, since
//           the sums fill the registers and leave room for few warps.
// Edges:    an element whose band is shorter than its quad's reads on with weights of zero.
// Rounding: samples and weights have one or two float16 pieces. Sums are float32, in a fixed order.
template <typename L>
__global__ void __launch_bounds__(PATCH_THREADS, RESIDENT)
    sum_banded(const __grid_constant__ beamform_geometry geometry, const beamform_tiling tiling,
               const Packets packets, const beamform_batch batch)
{
    __shared__ SharedTile tiles[PATCH_WARPS];
    pentad_admit_next_kernel();
    const int lane = static_cast<int>(threadIdx.x % WARP_SIZE);
    const unsigned warp = threadIdx.x / WARP_SIZE;
    SharedTile &tile = tiles[warp];
    tile.pixels[lane] = tile.open(geometry, tiling, blockIdx.x * PATCH_WARPS + warp, lane);

    pentad_await_previous_kernel();
    if (blockIdx.x == 0 && blockIdx.y == 0)
        for (int frame = static_cast<int>(threadIdx.x); frame < batch.frames;
             frame += PATCH_THREADS)
            packets.peaks[frame] = 0;
    if (tile.in_grid == 0) return;

    const int transmits = batch.end_transmit - batch.first_transmit;
    const int64_t transmit_packets = int64_t{geometry.elements} * packets.steps * L::STEP_PACKETS;
    const Packet *traces =
        packets.data + blockIdx.y * transmit_packets * transmits + place_in_line(lane / QUAD, lane);
    typename L::Sums sums = {};
    int steps = 0;
    bool is_first = true;
    for (int transmit = batch.first_transmit; transmit < batch.end_transmit; transmit++) {
        Arrival arrival = tile.arrival(geometry, transmit, lane);
        if (arrival.weight == 0) arrival.sample = NO_SAMPLE;
        arrival.weight = arrival.weight / geometry.largest_weight * TOP_WEIGHT;
        const bool is_lit = __any_sync(ALL_LANES, arrival.weight != 0);
        __syncwarp();
        tile.arrivals[lane] = arrival;
        __syncwarp();

        for (int first = 0; first < geometry.elements; first += WARP_SIZE * QUAD) {
            unsigned quads = is_lit ? tile.listeners(geometry, first, lane) : 0;
            while (quads)
                steps += add_quad<L>(geometry, tile, traces, packets.steps,
                                     first + take_bit(quads) * QUAD + lane % QUAD, lane, sums);

            const bool is_last =
                transmit + 1 == batch.end_transmit && first + WARP_SIZE * QUAD >= geometry.elements;
            if (steps < L::STEPS_IN_SUM && !is_last) continue;
            store_sums<L>(geometry, tile, packets, batch, lane, is_first, sums);
            steps = 0;
            is_first = false;
        }
        traces += transmit_packets;
    }
}

using Kernel = void (*)(beamform_geometry, beamform_tiling, Packets, beamform_batch);

template <int TAPS> Kernel kernel_of(const Packets &packets)
{
    constexpr Kernel KERNELS[2][2] = {
        {sum_banded<Layout<TAPS, 1, 1>>, sum_banded<Layout<TAPS, 1, 2>>},
        {sum_banded<Layout<TAPS, 2, 1>>, sum_banded<Layout<TAPS, 2, 2>>}};
    return KERNELS[packets.pieces - 1][packets.lines - 1];
}

} // namespace

pentad_status pentad_beamform_sum_banded(pentad_call *call, const pentad_beamform *plan,
                                         const beamform_batch *batch)
{
    Packets packets = {};
    PENTAD_TRY(pentad_beamform_pack(call, plan, batch, &packets));

    const int taps = beamform_taps(plan->geometry.interpolation);
    Kernel kernel = kernel_of<2>(packets);
    if (taps > 2) kernel = taps == 4 ? kernel_of<4>(packets) : kernel_of<6>(packets);
    pentad_launch_shape shape = {beamform_tile_count(&plan->banded) / PATCH_WARPS, PATCH_THREADS};
    shape.blocks_y = packets.passes;
    shape.early = true;
    return pentad_launch(call->ctx, kernel, shape, plan->geometry, plan->banded, packets, *batch);
}
