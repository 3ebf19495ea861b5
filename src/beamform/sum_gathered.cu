// Delay-and-sum in float32, straight from the traces: for few frames, coarse grids and long lags.

#include "beamform/tile.cuh"

namespace
{

// An element's lag serves SLOTS traces: its own in so many transmits, or in so many frames. A warp
// takes RUN elements at a time, to keep enough loads in flight. RESIDENT blocks share a
// multiprocessor, which sets the registers of a thread.
template <int SLOTS_, int RUN_, int RESIDENT_> struct Layout {
    static constexpr int SLOTS = SLOTS_, RUN = RUN_, RESIDENT = RESIDENT_;
};

using Single = Layout<1, 4, 8>;
using Several = Layout<4, 1, 8>;

struct Work : beamform_batch {
    bool slots_are_frames;
    int share_bits; // 2^share_bits warps divide a tile's elements among them.
};

__device__ void add_scaled(float &sum, float weight, float value)
{
    sum = fmaf(weight, value, sum);
}

__device__ void add_scaled(float2 &sum, float weight, float2 value)
{
    sum = {fmaf(weight, value.x, sum.x), fmaf(weight, value.y, sum.y)};
}

// The weight of an arrival or a lag and, for IQ, its phase.
template <typename Sample> struct Factor;

template <> struct Factor<float> {
    float weight;

    __device__ explicit Factor(const beamform_arrival &part) : weight(part.weight)
    {
    }

    __device__ void add(float &sum, float value) const
    {
        add_scaled(sum, weight, value);
    }
};

template <> struct Factor<float2> {
    float re = 0, im = 0;

    __device__ explicit Factor(const beamform_arrival &part)
    {
        re = part.weight * __cosf(part.phase);
        im = part.weight * __sinf(part.phase);
    }

    __device__ void add(float2 &sum, float2 value) const
    {
        add_scaled(sum, re, value);
        add_scaled(sum, im, {-value.y, value.x});
    }
};

// A term that does not count reads the first samples, so that no load waits on a branch.
template <int TAPS, typename Sample>
__device__ __forceinline__ Sample interpolate(const beamform_geometry &geometry,
                                              const Sample *traces, int start, const Term &term)
{
    const Sample *at = traces + (term.counts ? start + term.sample : 0);
    const Taps<TAPS> taps(geometry, term.fraction);
    Sample value = __ldg(at);
    if constexpr (TAPS == 2) {
        Sample rise = __ldg(at + 1);
        add_scaled(rise, -1, value);
        add_scaled(value, taps.weights[1], rise);
    } else {
        value = {};
#pragma unroll
        for (int k = 0; k < TAPS; k++) {
            const int offset = k - taps.BEFORE;
            const bool is_recorded =
                offset == 0 || offset == 1 ||
                (term.counts && static_cast<unsigned>(term.sample + offset) < geometry.samples);
            add_scaled(value, taps.weights[k], is_recorded ? __ldg(at + offset) : Sample{});
        }
    }
    return value;
}

template <typename Sample, int SLOTS> struct Slots {
    const Sample *traces[SLOTS];
    beamform_arrival arrivals[SLOTS];
    Sample sums[SLOTS]; // Without the arrivals' weights and phases.
};

template <int TAPS, typename L, typename Sample>
__device__ __forceinline__ void add_run(const beamform_geometry &geometry, const Tile &tile,
                                        Pair first, Slots<Sample, L::SLOTS> &slots)
{
    Pair pairs[L::RUN];
    beamform_arrival lags[L::RUN];
    for (int k = 0; k < L::RUN; k++) pairs[k] = {first.pixel, first.place, first.element + k};
    find_lags(geometry, tile, pairs, lags);
    if (geometry.has_long_lags) {
#pragma unroll
        for (int k = 0; k < L::RUN; k++) {
            const beamform_arrival lag = beamform_long_lag(
                &geometry, &tile.places[first.place], min(pairs[k].element, geometry.elements - 1));
            lags[k] = {lags[k].sample + lag.sample, lag.fraction, lag.phase, lags[k].weight};
        }
    }

    Sample values[L::RUN][L::SLOTS];
    bool counts[L::RUN][L::SLOTS];
#pragma unroll
    for (int k = 0; k < L::RUN; k++) {
        const int start = min(pairs[k].element, geometry.elements - 1) * geometry.samples;
#pragma unroll
        for (int slot = 0; slot < L::SLOTS; slot++) {
            const Term term(geometry, slots.arrivals[slot], lags[k]);
            values[k][slot] = interpolate<TAPS>(geometry, slots.traces[slot], start, term);
            counts[k][slot] = term.counts;
        }
    }
#pragma unroll
    for (int k = 0; k < L::RUN; k++) {
        const Factor<Sample> factor(lags[k]);
#pragma unroll
        for (int slot = 0; slot < L::SLOTS; slot++)
            if (counts[k][slot]) factor.add(slots.sums[slot], values[k][slot]);
    }
}

// image(pixel) = sum over transmits of a exp(i arrival's phase)
//                    sum over elements of w exp(i lag's phase) trace(arrival + lag)
//
// Work:     a lane owns a pixel and gathers from the traces where they lie. A tile's delays span
//           a few samples, so a warp's load touches a cache line or two. The root and the sines of
//           a lag serve every slot.
// Limit:    the issue of instructions, some twenty for each term.
// Edges:    a warp walks every element that may hear its tile. Spare slots repeat the last trace,
//           and nothing of them counts.
// Rounding: float32 sums in a fixed order.
template <typename Sample, int TAPS, typename L>
__global__ void __launch_bounds__(PATCH_THREADS, L::RESIDENT)
    sum_gathered(const __grid_constant__ beamform_geometry geometry, const beamform_tiling tiling,
                 const Work work)
{
    __shared__ Tile tiles[PATCH_WARPS];
    __shared__ beamform_arrival arrivals[L::SLOTS][PATCH_THREADS];
    __shared__ Sample totals[L::SLOTS][PATCH_THREADS];

    const int thread = static_cast<int>(threadIdx.x);
    const int lane = thread % WARP_SIZE, warp = thread / WARP_SIZE;
    const int shares = 1 << work.share_bits, share = warp & (shares - 1);
    const unsigned own_runs = ALL_LANES / ((1U << shares) - 1) << share;
    const int frame_step = work.slots_are_frames ? 1 : 0, transmit_step = 1 - frame_step;
    const int first_frame = static_cast<int>(blockIdx.y) * (work.slots_are_frames ? L::SLOTS : 1);

    Tile &tile = tiles[warp];
    const beamform_pixel pixel =
        tile.open(geometry, tiling, (blockIdx.x * PATCH_WARPS + warp) >> work.share_bits, lane);
    for (int slot = 0; slot < L::SLOTS; slot++) totals[slot][thread] = {};

    for (int transmit = work.first_transmit; transmit < work.end_transmit;
         transmit += work.slots_are_frames ? 1 : L::SLOTS) {
        beamform_arrival arrival = {};
        bool is_lit = false;
#pragma unroll 1
        for (int slot = 0; slot < L::SLOTS; slot++) {
            if (transmit + slot * transmit_step >= work.end_transmit)
                arrival = {UNHEARD, 0, 0, 0};
            else if (slot == 0 || !work.slots_are_frames)
                arrival = tile.arrival(geometry, transmit + slot, lane);
            arrivals[slot][thread] = arrival;
            is_lit |= arrival.weight != 0;
        }
        if (!__any_sync(ALL_LANES, is_lit)) continue;

        Slots<Sample, L::SLOTS> slots = {};
#pragma unroll
        for (int slot = 0; slot < L::SLOTS; slot++) {
            const int64_t frame = min(first_frame + slot * frame_step, work.frames - 1);
            const int64_t shot = frame * geometry.transmits +
                                 min(transmit + slot * transmit_step, work.end_transmit - 1);
            slots.traces[slot] = reinterpret_cast<const Sample *>(work.traces) +
                                 shot * geometry.elements * geometry.samples;
            slots.arrivals[slot] = arrivals[slot][thread];
        }
        for (int first = 0; first < geometry.elements; first += WARP_SIZE * L::RUN) {
            unsigned runs = tile.listeners<L::RUN>(geometry, first, lane) & own_runs;
            while (runs)
                add_run<TAPS, L>(geometry, tile, {pixel, lane, first + take_bit(runs) * L::RUN},
                                 slots);
        }
#pragma unroll
        for (int slot = 0; slot < L::SLOTS; slot++)
            Factor<Sample>(arrivals[slot][thread])
                .add(totals[slot * frame_step][thread], slots.sums[slot]);
    }

    if (shares > 1) __syncthreads();
    if (share != 0 || !(tile.in_grid >> lane & 1)) return;
    const int frames = work.slots_are_frames ? min(L::SLOTS, work.frames - first_frame) : 1;
    for (int frame = 0; frame < frames; frame++) {
        Sample total = totals[frame][thread];
        for (int other = 1; other < shares; other++)
            add_scaled(total, 1, totals[frame][thread + other * WARP_SIZE]);
        const int64_t start = (first_frame + frame) * beamform_frame_pixels(&geometry);
        reinterpret_cast<Sample *>(work.images)[start + tile.places[lane].index] = total;
    }
}

using Kernel = void (*)(beamform_geometry, beamform_tiling, Work);

template <typename Sample, typename L> Kernel kernel_of(int taps)
{
    if (taps == 2) return sum_gathered<Sample, 2, L>;
    return taps == 4 ? sum_gathered<Sample, 4, L> : sum_gathered<Sample, 6, L>;
}

template <typename L> pentad_status launch_sum(const pentad_beamform *plan, Work work)
{
    const int taps = beamform_taps(plan->geometry.interpolation);
    const Kernel kernel =
        beamform_is_complex(&plan->setup) ? kernel_of<float2, L>(taps) : kernel_of<float, L>(taps);

    pentad_launch_shape shape = {beamform_tile_count(&plan->tiling) / PATCH_WARPS, PATCH_THREADS};
    shape.blocks_y = pentad_ceil_div(work.frames, work.slots_are_frames ? L::SLOTS : 1);
    const int64_t resident =
        pentad_resident_blocks(plan->ctx, reinterpret_cast<const void *>(kernel), PATCH_THREADS, 0);
    while (work.share_bits < BEAMFORM_PATCH_BITS && shape.blocks * shape.blocks_y < 2 * resident) {
        work.share_bits++;
        shape.blocks *= 2;
    }
    return pentad_launch(plan->ctx, kernel, shape, plan->geometry, plan->tiling, work);
}

// In terms, for each of `traces` that go `slots` at a time. A lag costs about two.
double cost_of_slots(int traces, int slots)
{
    return static_cast<double>(pentad_ceil_div(traces, slots)) * (2 + slots) / traces;
}

} // namespace

pentad_status pentad_beamform_sum_gathered(const pentad_beamform *plan, const beamform_batch *batch)
{
    const int transmits = batch->end_transmit - batch->first_transmit;
    const double by_frames = cost_of_slots(batch->frames, Several::SLOTS);
    const double by_transmits = cost_of_slots(transmits, Several::SLOTS);
    if (fmin(by_frames, by_transmits) >= cost_of_slots(1, 1))
        return launch_sum<Single>(plan, {*batch, false, 0});
    const Work work = {*batch, by_frames < by_transmits, 0};
    return launch_sum<Several>(plan, work);
}
