// MUST's demodulator on the GPU.
#include "beamform/front.cuh"

namespace
{

constexpr int WARPS = 4, THREADS = WARPS * WARP_SIZE;
constexpr int RUN = LOW_PASS_RUN; // Odd, so the lanes' runs start in different banks.
constexpr int SEGMENT = RUN * WARP_SIZE;
static_assert(1 << LOW_PASS_LEAPS == WARP_SIZE);

enum Direction { FORWARDS, BACKWARDS };

// A lane's samples of I or of Q, which are filtered apart.
using Run = float[RUN];

// The u of each pole, for one of them.
struct State {
    Complex pairs[LOW_PASS_PAIRS];
    float real;
};

struct Job {
    beamform_low_pass filter;
    const Complex *mixer;
    int64_t traces;
    int samples, decimation, kept, segments;
    State *entries; // (trace, segment, I or Q): the state in which the forward pass enters it.
    Complex *iq;
};

template <typename Move> __device__ __forceinline__ State moved(const State &u, Move move)
{
    State to;
#pragma unroll
    for (int j = 0; j < LOW_PASS_PAIRS; j++)
        to.pairs[j] = {move(u.pairs[j].re), move(u.pairs[j].im)};
    to.real = move(u.real);
    return to;
}

__device__ __forceinline__ State from_lane(const State &u, int lane)
{
    return moved(u, [&](float value) { return __shfl_sync(ALL_LANES, value, lane); });
}

// Adding zeros is much faster here than branching round the addition.
__device__ __forceinline__ State zero_unless(bool is_kept, const State &u)
{
    return moved(u, [&](float value) { return is_kept ? value : 0; });
}

__device__ __forceinline__ State steady_state(const beamform_low_pass &filter, float x)
{
    State u;
#pragma unroll
    for (int j = 0; j < LOW_PASS_PAIRS; j++) u.pairs[j] = x * filter.pairs[j].steady;
    u.real = x * filter.real.steady.re;
    return u;
}

// Adds what is left of `earlier` after 2^k runs.
__device__ __forceinline__ void add_leap(const beamform_low_pass &filter, int k,
                                         const State &earlier, State &u)
{
#pragma unroll
    for (int j = 0; j < LOW_PASS_PAIRS; j++) {
        const Complex a = filter.pairs[j].leaps[k], b = earlier.pairs[j];
        u.pairs[j] = {fmaf(a.re, b.re, fmaf(-a.im, b.im, u.pairs[j].re)),
                      fmaf(a.re, b.im, fmaf(a.im, b.re, u.pairs[j].im))};
    }
    u.real = fmaf(filter.real.leaps[k].re, earlier.real, u.real);
}

// The state in which the filter enters this lane's run. `carry` is the one in which it enters the
// segment, and becomes the one in which it leaves; only the lane that it meets first keeps that.
template <Direction DIRECTION>
__device__ __forceinline__ State scan(const beamform_low_pass &filter, int lane, const Run &x,
                                      State &carry)
{
    const int place = DIRECTION == FORWARDS ? lane : WARP_SIZE - 1 - lane;
    const int back = DIRECTION == FORWARDS ? -1 : 1;
    const auto of_age = [&](int k) { return x[DIRECTION == FORWARDS ? RUN - 1 - k : k]; };

    State after = {{{of_age(0), 0}, {of_age(0), 0}}, of_age(0)};
#pragma unroll
    for (int k = 1; k < RUN; k++) {
#pragma unroll
        for (int j = 0; j < LOW_PASS_PAIRS; j++) {
            const Complex power = filter.pairs[j].powers[k];
            after.pairs[j] = {fmaf(power.re, of_age(k), after.pairs[j].re),
                              fmaf(power.im, of_age(k), after.pairs[j].im)};
        }
        after.real = fmaf(filter.real.powers[k].re, of_age(k), after.real);
    }
    add_leap(filter, 0, zero_unless(place == 0, carry), after);
#pragma unroll
    for (int k = 0; k < LOW_PASS_LEAPS; k++) {
        const State earlier = moved(after, [&](float value) {
            return DIRECTION == FORWARDS ? __shfl_up_sync(ALL_LANES, value, 1 << k)
                                         : __shfl_down_sync(ALL_LANES, value, 1 << k);
        });
        add_leap(filter, k, zero_unless(place >= 1 << k, earlier), after);
    }

    const State received = from_lane(after, lane + back), before = place == 0 ? carry : received;
    carry = received;
    return before;
}

template <Direction DIRECTION>
__device__ __forceinline__ void filter_segment(const beamform_low_pass &filter, int lane, Run &x,
                                               State &carry)
{
    State u = scan<DIRECTION>(filter, lane, x, carry);
#pragma unroll
    for (int k = 0; k < RUN; k++) {
        float &sample = x[DIRECTION == FORWARDS ? k : RUN - 1 - k];
        float y = fmaf(filter.real.residue.re, u.real, filter.direct * sample);
        u.real = fmaf(filter.real.powers[1].re, u.real, sample);
#pragma unroll
        for (int j = 0; j < LOW_PASS_PAIRS; j++) {
            const Complex pole = filter.pairs[j].powers[1], residue = filter.pairs[j].residue;
            const Complex old = u.pairs[j];
            y = fmaf(residue.re, old.re, fmaf(-residue.im, old.im, y));
            u.pairs[j] = {fmaf(pole.re, old.re, fmaf(-pole.im, old.im, sample)),
                          fmaf(pole.re, old.im, pole.im * old.re)};
        }
        sample = y;
    }
}

// A warp's trace, mixed down and padded. The last segment ends where the far pad does, and the
// first repeats the near pad's first value before it, which leaves a steady state as it is.
template <typename Sample> struct Trace {
    const Job &job;
    const Sample *__restrict__ rf;
    Complex *staging; // A segment in shared memory, between the lanes' runs and coalesced order.
    int lane;

    __device__ int first_of(int segment) const
    {
        return job.samples + LOW_PASS_PADDING - (job.segments - segment) * SEGMENT;
    }

    __device__ Complex mixed(int n) const
    {
        return static_cast<float>(rf[n]) * job.mixer[n];
    }

    // Without a branch, so that a lane's loads are all in flight together.
    __device__ Complex padded(int n, Complex near_end, Complex far_end) const
    {
        const int last = job.samples - 1;
        const Complex value = mixed(min(abs(max(n, -LOW_PASS_PADDING)), 2 * last - n));
        const bool is_pad = n < 0 || n > last;
        const float pivot = is_pad ? 2 : 0, sign = is_pad ? -1 : 1;
        return {fmaf(pivot, n < 0 ? near_end.re : far_end.re, sign * value.re),
                fmaf(pivot, n < 0 ? near_end.im : far_end.im, sign * value.im)};
    }

    __device__ void load(int segment, Run (&x)[2]) const
    {
        const int first = first_of(segment);
        __syncwarp();
        if (first >= 0 && first + SEGMENT <= job.samples) {
#pragma unroll
            for (int k = 0; k < SEGMENT; k += WARP_SIZE)
                staging[lane + k] = mixed(first + lane + k);
        } else {
            const Complex near_end = mixed(0), far_end = mixed(job.samples - 1);
#pragma unroll
            for (int k = 0; k < SEGMENT; k += WARP_SIZE)
                staging[lane + k] = padded(first + lane + k, near_end, far_end);
        }
        __syncwarp();
#pragma unroll
        for (int k = 0; k < RUN; k++) {
            const Complex value = staging[lane * RUN + k];
            x[0][k] = value.re;
            x[1][k] = value.im;
        }
    }

    __device__ void store(int segment, const Run (&y)[2], Complex *iq) const
    {
        __syncwarp();
#pragma unroll
        for (int k = 0; k < RUN; k++) staging[lane * RUN + k] = {2 * y[0][k], 2 * y[1][k]};
        __syncwarp();
        const int first = first_of(segment), end = min(first + SEGMENT, job.samples);
        const int step = job.decimation;
        const int kept = (max(first, 0) + step - 1) / step + lane, at = kept * step - first;
#pragma unroll
        for (int k = 0; k < SEGMENT; k += WARP_SIZE) {
            const Complex value = staging[min(at + k * step, SEGMENT - 1)];
            if (at + k * step < end - first) iq[kept + k] = value;
        }
    }
};

// iq = 2 filter(backwards, filter(forwards, rf mixer)), at every so many samples
//
// Work:     a warp owns a trace, and holds a segment of it in registers. Each lane finds what its
//           run adds to the state, a scan gives each its true starting state, and it filters the
//           run. A longer trace is first swept for the state at each segment, and then filtered
//           both ways from its last segment to its first, so nothing is stored between the passes.
// Limit:    arithmetic: about 140 instructions a sample, and 40 for the sweep.
// Edges:    each end is padded by odd reflection, and each pass starts in a steady state.
// Rounding: float32, in a fixed order.
template <typename Sample>
__global__ void __launch_bounds__(THREADS, 4)
    demodulate_butterworth(const __grid_constant__ Job job, const Sample *__restrict__ rf)
{
    __shared__ Complex staging[WARPS][SEGMENT];
    const beamform_low_pass &filter = job.filter;
    const int lane = static_cast<int>(threadIdx.x % WARP_SIZE);
    const int warp = static_cast<int>(threadIdx.x / WARP_SIZE);
    const int64_t index = int64_t{blockIdx.x} * WARPS + warp;
    if (index >= job.traces) return;
    const Trace<Sample> trace = {job, rf + index * job.samples, staging[warp], lane};
    State *entries = job.entries + 2 * index * (job.segments - 1);

    Run x[2];
    State forwards[2], backwards[2];
    for (int segment = 0;; segment++) {
        trace.load(segment, x);
#pragma unroll
        for (int part = 0; part < 2; part++)
            if (segment == 0) forwards[part] = steady_state(filter, x[part][0]);
        if (segment == job.segments - 1) break;
#pragma unroll
        for (int part = 0; part < 2; part++) {
            if (lane == 0) entries[2 * segment + part] = forwards[part];
            scan<FORWARDS>(filter, lane, x[part], forwards[part]);
        }
    }
    for (int segment = job.segments - 1;; segment--) {
#pragma unroll
        for (int part = 0; part < 2; part++) {
            filter_segment<FORWARDS>(filter, lane, x[part], forwards[part]);
            if (segment == job.segments - 1)
                backwards[part] = steady_state(filter, x[part][RUN - 1]);
            filter_segment<BACKWARDS>(filter, lane, x[part], backwards[part]);
        }
        trace.store(segment, x, job.iq + index * job.kept);
        if (segment == 0) break;
#pragma unroll
        for (int part = 0; part < 2; part++)
            if (lane == 0) forwards[part] = entries[2 * (segment - 1) + part];
        trace.load(segment - 1, x);
    }
}

} // namespace

pentad_status pentad_beamform_butterworth_cuda(pentad_call *call, const pentad_beamform *plan,
                                               const beamform_frames *from, float *iq)
{
    const beamform_setup &setup = plan->setup;
    Job job = {};
    job.filter = plan->filters.low_pass;
    job.mixer = plan->filters.mixer;
    job.traces = from->count * beamform_frame_traces(&setup);
    job.samples = static_cast<int>(setup.recording.samples);
    job.decimation = static_cast<int>(setup.options.decimation);
    job.kept = static_cast<int>(setup.trace_samples);
    job.segments = static_cast<int>(pentad_ceil_div(job.samples + 2 * LOW_PASS_PADDING, SEGMENT));
    job.entries = static_cast<State *>(
        pentad_call_scratch(call, 2 * job.traces * (job.segments - 1), sizeof(State)));
    job.iq = reinterpret_cast<Complex *>(iq);
    PENTAD_TRY(call->status);

    const pentad_launch_shape shape = pentad_shape_covering(job.traces, WARPS, THREADS);
    if (from->type == PENTAD_INT16)
        return pentad_launch(call->ctx, demodulate_butterworth<int16_t>, shape, job,
                             static_cast<const int16_t *>(from->data));
    return pentad_launch(call->ctx, demodulate_butterworth<float>, shape, job,
                         static_cast<const float *>(from->data));
}
