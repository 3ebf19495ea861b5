// Delay-and-sum in float32, straight from the traces: for few frames, coarse grids and long lags.
#include <climits>
#include <type_traits>

#include "beamform/tile.cuh"

namespace
{

// An element's lag serves FRAMES frames of up to SHOTS transmits. RESIDENT blocks share a
// multiprocessor, which sets the registers of a thread.
template <int FRAMES_, int SHOTS_, int RESIDENT_> struct Layout {
    static constexpr int FRAMES = FRAMES_, SHOTS = SHOTS_, RESIDENT = RESIDENT_;
};

using Single = Layout<1, 1, 6>;
using Compound = Layout<1, 26, 4>;
using Group = Layout<4, 1, 4>;

struct Work : beamform_batch {
    int shots;      // The transmits to take at a time.
    int share_bits; // 2^share_bits warps divide a tile's elements among them.
    bool is_apart;  // From the kernel before, which sums other frames of the same traces.
};

// Unlike a float2, this needs no padding beside an int.
struct Phasor {
    float re, im;
};

// A weight and, for IQ, the carrier's phase.
template <typename Sample>
using Factor = std::conditional_t<std::is_same_v<Sample, float>, float, Phasor>;

template <typename Sample> __device__ Factor<Sample> factor_of(float weight, float phase)
{
    if constexpr (std::is_same_v<Sample, float>)
        return weight;
    else
        return {weight * __cosf(phase), weight * __sinf(phase)};
}

__device__ void add_scaled(float &sum, float weight, float value)
{
    sum = fmaf(weight, value, sum);
}

__device__ void add_scaled(float2 &sum, float weight, float2 value)
{
    sum = {fmaf(weight, value.x, sum.x), fmaf(weight, value.y, sum.y)};
}

__device__ void add_scaled(float2 &sum, Phasor factor, float2 value)
{
    add_scaled(sum, factor.re, value);
    add_scaled(sum, factor.im, {-value.y, value.x});
}

// One transmit's arrival at a pixel, or one element's lag. Its time is from some whole sample.
template <typename Sample> struct Delay {
    int ticks;
    Factor<Sample> factor;
};

// A run of transmits, as a lane sees them.
template <typename Sample> struct Shots {
    const Sample *traces;    // Of the first.
    Delay<Sample> *arrivals; // In shared memory, WARP_SIZE apart.
    Delay<Sample> only;      // In their place, for a layout of one.
    int count;
    int origin;           // The sample that their ticks count from.
    int earliest, latest; // Of their samples.
};

// `at` is the sample before the echo. Unless the echo is INSIDE, its outer taps may be off the
// trace.
template <bool IS_INSIDE, int TAPS, typename Sample>
__device__ __forceinline__ Sample interpolate(const beamform_geometry &geometry, const Sample *at,
                                              int sample, const Taps<TAPS> &taps)
{
    Sample value = {};
    if constexpr (TAPS == 2) {
        value = __ldg(at);
        Sample rise = __ldg(at + 1);
        add_scaled(rise, -1, value);
        add_scaled(value, taps.weights[1], rise);
    } else {
#pragma unroll
        for (int k = 0; k < TAPS; k++) {
            const int offset = k - taps.BEFORE;
            const bool exists = IS_INSIDE || static_cast<unsigned>(sample + offset) <
                                                 static_cast<unsigned>(geometry.samples);
            add_scaled(value, taps.weights[k], exists ? __ldg(at + offset) : Sample{});
        }
    }
    return value;
}

// `starts` are those of the quad's traces in a transmit, and `nears` the samples that the sums of
// ticks count from. If the echoes are INSIDE, every tap is in the recording.
template <bool IS_INSIDE, int TAPS, typename L, typename Sample>
__device__ __forceinline__ void
add_shots(const beamform_geometry &geometry, const Shots<Sample> &shots,
          const Delay<Sample> (&lags)[QUAD], const int (&starts)[QUAD], const int (&nears)[QUAD],
          Sample (&sums)[L::FRAMES])
{
    const Fraction fraction(geometry);
    const Sample *traces = shots.traces;
    const Delay<Sample> *arrival = L::SHOTS > 1 ? shots.arrivals : &shots.only;
    int next_ticks = arrival->ticks;
    constexpr int AT_ONCE = IS_INSIDE && TAPS == 2 ? 2 : 1; // So that 16 loads are in flight.
#pragma unroll AT_ONCE
    for (int left = L::SHOTS > 1 ? shots.count : 1; left > 0; left--) {
        const Delay<Sample> now = {next_ticks, arrival->factor};
        if (L::SHOTS > 1) { // A turn ahead, so that the loads below need not wait for it.
            arrival += WARP_SIZE;
            next_ticks = arrival->ticks;
        }
        Sample echoes[L::FRAMES] = {};
#pragma unroll
        for (int k = 0; k < QUAD; k++) {
            const int ticks = now.ticks + lags[k].ticks;
            const int sample = nears[k] + (ticks >> TICK_BITS);
            const bool counts = IS_INSIDE || is_recorded(geometry, sample);

            // A term that does not count reads the first samples, so that no load waits on a
            // branch.
            const Sample *at = traces + (counts ? starts[k] + nears[k] + (ticks >> TICK_BITS) : 0);
            const Taps<TAPS> taps(fraction(ticks));
#pragma unroll
            for (int frame = 0; frame < L::FRAMES;
                 frame++, at += beamform_frame_samples(&geometry)) {
                const Sample value =
                    interpolate<IS_INSIDE>(geometry, at, counts ? sample : 0, taps);
                if (counts) add_scaled(echoes[frame], lags[k].factor, value);
            }
        }
        for (int frame = 0; frame < L::FRAMES; frame++)
            add_scaled(sums[frame], now.factor, echoes[frame]);
        traces += geometry.elements * geometry.samples;
        asm("" : "+l"(traces)); // Or the compiler adds the step to each address, in 64 bits.
    }
}

template <int TAPS, typename L, typename Sample>
__device__ __forceinline__ void add_quad(const beamform_geometry &geometry, const Tile &tile,
                                         const Shots<Sample> &shots, Pair first,
                                         Sample (&sums)[L::FRAMES])
{
    Pair pairs[QUAD];
    Lag lags[QUAD];
    for (int k = 0; k < QUAD; k++) pairs[k] = {first.pixel, first.place, first.element + k};
    find_lags(geometry, tile, pairs, lags);

    beamform_arrival parts[QUAD];
    for (int k = 0; k < QUAD; k++)
        parts[k] = {0, lags[k].samples, lags[k].samples * geometry.radians_per_sample, 1};
    if (geometry.has_long_lags) {
        fill_in_turn(parts, [&](int k) {
            return beamform_long_lag(&geometry, &tile.places[first.place],
                                     min(first.element + k, geometry.elements - 1));
        });
    }

    Delay<Sample> delays[QUAD];
    int starts[QUAD], nears[QUAD], least = INT_MAX, most = INT_MIN;
#pragma unroll
    for (int k = 0; k < QUAD; k++) {
        starts[k] = min(pairs[k].element, geometry.elements - 1) * geometry.samples;
        const int ticks = ticks_of(parts[k].fraction);
        nears[k] = shots.origin + parts[k].sample;
        delays[k] = {ticks,
                     factor_of<Sample>(lags[k].margin > 0 ? lags[k].weight : 0, parts[k].phase)};
        const int whole = parts[k].sample + (ticks >> TICK_BITS);
        least = min(least, whole);
        most = max(most, whole);
    }

    // Two fractions may carry a sample.
    const bool is_inside = shots.earliest + least >= Taps<TAPS>::BEFORE &&
                           shots.latest + most + 1 + TAPS / 2 < geometry.samples;
    if (L::SHOTS > 1 && __all_sync(ALL_LANES, is_inside))
        add_shots<true, TAPS, L>(geometry, shots, delays, starts, nears, sums);
    else
        add_shots<false, TAPS, L>(geometry, shots, delays, starts, nears, sums);
}

// Takes the next run of transmits that light the tile, from `*next`, and moves that on. A run ends
// before an arrival that is too far from its first for ticks to count.
template <typename L, typename Sample>
__device__ __forceinline__ void take_shots(const beamform_geometry &geometry, const Tile &tile,
                                           const Work &work, int lane, int *next,
                                           Shots<Sample> &shots)
{
    shots.count = 0;
    while (*next < work.end_transmit && shots.count < (L::SHOTS > 1 ? work.shots : 1)) {
        const Arrival arrival = tile.arrival(geometry, *next, lane);
        const bool is_lit = __any_sync(ALL_LANES, arrival.weight != 0);
        if (shots.count == 0) shots.origin = shots.earliest = shots.latest = arrival.sample;
        const int apart = arrival.sample - shots.origin;
        if (shots.count > 0 && (!is_lit || __any_sync(ALL_LANES, abs(apart) >= SPARE_SAMPLES)))
            return;
        ++*next;
        if (!is_lit) continue;
        shots.only = {apart * (1 << TICK_BITS) + arrival.ticks,
                      factor_of<Sample>(arrival.weight, arrival.phase)};
        if (L::SHOTS > 1) shots.arrivals[shots.count * WARP_SIZE] = shots.only;
        shots.count++;
        shots.earliest = min(shots.earliest, arrival.sample);
        shots.latest = max(shots.latest, arrival.sample);
    }
}

// image(pixel) = sum over transmits of a exp(i arrival's phase)
//                    sum over elements of w exp(i lag's phase) trace(arrival + lag)
//
// Work:     a lane owns a pixel and gathers from the traces where they lie. A tile's delays span
//           a few samples, so a warp's load touches a cache line or two. The roots and sines of a
//           quad's lags serve a run of transmits, whose arrivals wait in shared memory.
// Limit:    the issue of instructions, some twenty for each term, and then the first cache.
// Edges:    a warp walks every quad that may hear its tile. Only where an echo may run off the
//           recording is each term checked.
// Rounding: float32 sums in a fixed order.
template <typename Sample, int TAPS, typename L>
__global__ void __launch_bounds__(PATCH_THREADS, L::RESIDENT)
    sum_gathered(const __grid_constant__ beamform_geometry geometry, const beamform_tiling tiling,
                 const Work work)
{
    __shared__ Tile tiles[PATCH_WARPS];
    __shared__ Sample shared_sums[L::FRAMES][PATCH_THREADS];
    extern __shared__ float4 arrivals[];
    pentad_admit_next_kernel();

    const int thread = static_cast<int>(threadIdx.x);
    const int lane = thread % WARP_SIZE, warp = thread / WARP_SIZE;
    const int shares = 1 << work.share_bits, share = warp & (shares - 1);
    const unsigned own_quads = (shares == 1   ? ALL_LANES
                                : shares == 2 ? 0x55555555
                                              : 0x11111111)
                               << share;
    const int64_t first_frame = int64_t{blockIdx.y} * L::FRAMES;

    Tile &tile = tiles[warp];
    const beamform_pixel pixel =
        tile.open(geometry, tiling, (blockIdx.x * PATCH_WARPS + warp) >> work.share_bits, lane);

    // Quads that start where the aperture does are fuller, which repays the search over many shots.
    const int start = L::SHOTS > 1 ? tile.first_listener(geometry, lane) : 0;

    if (!work.is_apart) pentad_await_previous_kernel();

    Sample sums[L::FRAMES] = {};
    Shots<Sample> shots = {};
    shots.arrivals =
        reinterpret_cast<Delay<Sample> *>(arrivals) + warp * (work.shots + 1) * WARP_SIZE + lane;
    for (int next = tile.in_grid ? work.first_transmit : INT_MAX; next < work.end_transmit;) {
        take_shots<L>(geometry, tile, work, lane, &next, shots);
        if (shots.count == 0) break;
        shots.traces = reinterpret_cast<const Sample *>(work.traces) +
                       (first_frame * geometry.transmits + next - shots.count) *
                           (geometry.elements * geometry.samples);
        for (int first = start; first < geometry.elements; first += WARP_SIZE * QUAD) {
            unsigned quads = tile.listeners(geometry, first, lane) & own_quads;
            while (quads)
                add_quad<TAPS, L>(geometry, tile, shots,
                                  {pixel, lane, first + take_bit(quads) * QUAD}, sums);
        }
    }

    if (shares > 1) {
        for (int frame = 0; frame < L::FRAMES; frame++) shared_sums[frame][thread] = sums[frame];
        __syncthreads();
    }
    if (blockIdx.x + 1 == gridDim.x) pentad_await_previous_kernel(); // So that this one ends last.
    if (share != 0 || !(tile.in_grid >> lane & 1)) return;
#pragma unroll
    for (int frame = 0; frame < L::FRAMES; frame++) {
#pragma unroll 1
        for (int other = 1; other < shares; other++)
            add_scaled(sums[frame], 1, shared_sums[frame][thread + other * WARP_SIZE]);
        const int64_t start = (first_frame + frame) * beamform_frame_pixels(&geometry);
        reinterpret_cast<Sample *>(work.images)[start + tile.places[lane].index] = sums[frame];
    }
}

using Kernel = void (*)(beamform_geometry, beamform_tiling, Work);

template <typename Sample, typename L> Kernel kernel_of(int taps)
{
    if (taps == 2) return sum_gathered<Sample, 2, L>;
    return taps == 4 ? sum_gathered<Sample, 4, L> : sum_gathered<Sample, 6, L>;
}

// The batch's frames are a multiple of the layout's.
template <typename L>
pentad_status launch_sum(const pentad_beamform *plan, const beamform_batch &batch, bool is_apart)
{
    if (batch.frames == 0) return PENTAD_OK;
    const bool is_complex = beamform_is_complex(&plan->setup);
    const int taps = beamform_taps(plan->geometry.interpolation);
    const Kernel kernel = is_complex ? kernel_of<float2, L>(taps) : kernel_of<float, L>(taps);
    const int transmits = batch.end_transmit - batch.first_transmit;
    Work work = {batch, 0, 0, is_apart};
    pentad_launch_shape shape = {beamform_tile_count(&plan->gathered) / PATCH_WARPS, PATCH_THREADS};
    shape.blocks_y = batch.frames / L::FRAMES;
    shape.early = true;

    // Runs are of equal length, and shorter on a card whose shared memory would cost it blocks.
    int64_t resident = 0;
    const int64_t wanted = int64_t{L::RESIDENT} * plan->ctx->gpu_info.multiprocessors;
    for (int most = L::SHOTS; most > 0 && resident < wanted; most /= 2) {
        work.shots = (transmits - 1) / ((transmits - 1) / most + 1) + 1;
        const size_t arrivals = (work.shots + 1) * PATCH_THREADS; // The last is only read ahead.
        shape.shared_bytes = L::SHOTS > 1 ? arrivals * sizeof(Delay<float2>) : 0;
        resident = pentad_resident_blocks(plan->ctx, reinterpret_cast<const void *>(kernel),
                                          PATCH_THREADS, shape.shared_bytes);
    }
    while (work.share_bits < BEAMFORM_PATCH_BITS &&
           2 * shape.blocks * shape.blocks_y < 3 * resident) {
        work.share_bits++;
        shape.blocks *= 2;
    }
    return pentad_launch(plan->ctx, kernel, shape, plan->geometry, plan->gathered, work);
}

} // namespace

pentad_status pentad_beamform_sum_gathered(const pentad_beamform *plan, const beamform_batch *batch,
                                           bool is_apart)
{
    const int grouped = batch->frames - batch->frames % Group::FRAMES;
    PENTAD_TRY(launch_sum<Group>(plan, frames_of(plan, *batch, 0, grouped), is_apart));

    const beamform_batch rest = frames_of(plan, *batch, grouped, batch->frames);
    return batch->end_transmit - batch->first_transmit > 1
               ? launch_sum<Compound>(plan, rest, is_apart)
               : launch_sum<Single>(plan, rest, is_apart);
}
