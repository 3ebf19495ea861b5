// RF to IQ on the GPU.
#include "beamform/stages.cuh"
#include "core/cuda.cuh"

namespace
{

using Complex = beamform_complex;

__device__ Complex operator+(Complex a, Complex b)
{
    return {a.re + b.re, a.im + b.im};
}

__device__ Complex operator-(Complex a, Complex b)
{
    return {a.re - b.re, a.im - b.im};
}

__device__ Complex operator*(float a, Complex b)
{
    return {a * b.re, a * b.im};
}

__device__ Complex operator*(Complex a, Complex b)
{
    return {fmaf(a.re, b.re, -a.im * b.im), fmaf(a.re, b.im, a.im * b.re)};
}

// a b + c
__device__ Complex multiply_add(Complex a, Complex b, Complex c)
{
    return {fmaf(a.re, b.re, fmaf(-a.im, b.im, c.re)), fmaf(a.re, b.im, fmaf(a.im, b.re, c.im))};
}

__device__ Complex from_lane(Complex value, int lane)
{
    return {__shfl_sync(ALL_LANES, value.re, lane), __shfl_sync(ALL_LANES, value.im, lane)};
}

// ---- Butterworth ----

constexpr int FILTER_WARPS = 4;
constexpr int LOG_WARP_SIZE = 5, LOG_RUN = LOW_PASS_POWERS - LOG_WARP_SIZE;
constexpr int RUN = 1 << LOG_RUN; // Consecutive samples in a lane.

// Adds one pole's response to a warp's samples. `state` is u before them, and then after.
__device__ __forceinline__ void add_pole(const Complex (&powers)[LOW_PASS_POWERS], Complex residue,
                                         int lane, const Complex (&x)[RUN], Complex &state,
                                         Complex (&y)[RUN])
{
    Complex after = lane == 0 ? state : Complex{};
#pragma unroll
    for (const Complex sample : x) after = multiply_add(powers[0], after, sample);
#pragma unroll
    for (int k = 0; k < LOG_WARP_SIZE; k++) {
        const Complex earlier = from_lane(after, lane - (1 << k));
        if (lane >= 1 << k) after = multiply_add(powers[LOG_RUN + k], earlier, after);
    }

    // Lane 0 alone keeps the state, and receives the next one from the last lane.
    const Complex received = from_lane(after, lane - 1);
    Complex u = lane == 0 ? state : received;
    state = received;
#pragma unroll
    for (int k = 0; k < RUN; k++) {
        y[k] = multiply_add(residue, u, y[k]);
        u = multiply_add(powers[0], u, x[k]);
    }
}

// Filters read(0) to read(count - 1), as if read(0) had always been the input before. The gain at
// zero frequency is 1, so that is the response from rest to the difference, plus read(0).
template <typename Read, typename Write>
__device__ __forceinline__ void filter_pass(const beamform_low_pass &filter, int lane, int count,
                                            Read read, Write write)
{
    const Complex level = read(0);
    Complex states[LOW_PASS_ORDER] = {};
    for (int start = 0; start < count; start += WARP_SIZE * RUN) {
        const int first = start + lane * RUN;
        Complex x[RUN], y[RUN];
#pragma unroll
        for (int k = 0; k < RUN; k++) {
            x[k] = first + k < count ? read(first + k) - level : Complex{};
            y[k] = filter.direct * x[k] + level;
        }
#pragma unroll
        for (int j = 0; j < LOW_PASS_ORDER; j++)
            add_pole(filter.poles[j], filter.residues[j], lane, x, states[j], y);
#pragma unroll
        for (int k = 0; k < RUN; k++)
            if (first + k < count) write(first + k, y[k]);
    }
    __syncwarp();
}

// iq = 2 filter(backwards, filter(forwards, rf mixer))
//
// Work:     a warp owns a trace. Each lane runs a pole's recurrence over its own few samples, a
//           scan over the lanes gives each its true starting state, and it runs them again.
// Limit:    arithmetic, and for few long traces the latency of the scan.
// Edges:    each end is padded by odd reflection. The far pad waits in shared memory between the
//           passes, and the rest in `iq`.
// Rounding: float32, in a fixed order.
__global__ void __launch_bounds__(FILTER_WARPS *WARP_SIZE)
    demodulate_butterworth(const beamform_filters filters, const float *__restrict__ rf,
                           int64_t traces, int samples, Complex *iq)
{
    __shared__ Complex far_pads[FILTER_WARPS][LOW_PASS_PADDING];
    const int lane = static_cast<int>(threadIdx.x % WARP_SIZE);
    const int warp = static_cast<int>(threadIdx.x / WARP_SIZE);
    const int64_t trace = int64_t{blockIdx.x} * FILTER_WARPS + warp;
    if (trace >= traces) return;
    rf += trace * samples;
    iq += trace * samples;

    const int last = samples - 1, padded_last = last + LOW_PASS_PADDING;
    const auto mixed = [&](int n) { return rf[n] * filters.mixer[n]; };
    const auto between_passes = [&](int n) -> Complex & {
        return n <= last ? iq[n] : far_pads[warp][n - samples];
    };
    filter_pass(
        filters.low_pass, lane, samples + 2 * LOW_PASS_PADDING,
        [&](int k) {
            const int n = k - LOW_PASS_PADDING, inside = min(max(n, 0), last);
            const Complex mirrored = mixed(2 * inside - n);
            return n == inside ? mirrored : 2 * mixed(inside) - mirrored;
        },
        [&](int k, Complex y) {
            if (k >= LOW_PASS_PADDING) between_passes(k - LOW_PASS_PADDING) = y;
        });
    filter_pass(
        filters.low_pass, lane, padded_last + 1,
        [&](int k) { return between_passes(padded_last - k); },
        [&](int k, Complex y) {
            if (k >= LOW_PASS_PADDING) iq[padded_last - k] = 2 * y;
        });
}

// ---- Analytic signal ----

constexpr int FFT_THREADS = 512;
constexpr size_t MOST_SHARED_BYTES = size_t{64} << 10; // What every supported GPU gives a block.

// Calls butterfly(a, b, twiddle) for each pair of values `half` apart.
template <typename Butterfly>
__device__ __forceinline__ void fft_stage(const beamform_hilbert &hilbert, int half,
                                          Complex *values, Butterfly butterfly)
{
    __syncthreads();
#pragma unroll 4
    for (int k = static_cast<int>(threadIdx.x); k < hilbert.length / 2; k += FFT_THREADS) {
        const int within = k & (half - 1), at = 2 * k - within;
        butterfly(values[at], values[at + half], hilbert.twiddles[half + within]);
    }
}

// Decimation in frequency, then in time, so nothing is reordered.
__device__ __forceinline__ void hilbert_transform(const beamform_hilbert &hilbert, Complex *values)
{
    for (int half = hilbert.length / 2; half >= 1; half /= 2)
        fft_stage(hilbert, half, values, [](Complex &a, Complex &b, Complex twiddle) {
            const Complex sum = a + b, difference = a - b;
            a = sum;
            b = difference * twiddle;
        });
    __syncthreads();
    for (int k = static_cast<int>(threadIdx.x); k < hilbert.length; k += FFT_THREADS)
        values[k] = hilbert.gains[k] * Complex{-values[k].im, values[k].re};
    for (int half = 1; half < hilbert.length; half *= 2)
        fft_stage(hilbert, half, values, [](Complex &a, Complex &b, Complex twiddle) {
            const Complex kept = a, turned = b * Complex{twiddle.re, -twiddle.im};
            a = kept + turned;
            b = kept - turned;
        });
    __syncthreads();
}

// iq = (rf + i hilbert(rf)) mixer
//
// Work:     a block transforms two traces of one frame at a time, in shared memory if they fit
//           and otherwise in its own part of `spill`.
// Limit:    shared memory's bandwidth.
// Edges:    a frame's odd last trace is paired with itself.
// Rounding: float32, in a fixed order.
template <bool IS_IN_SHARED>
__global__ void __launch_bounds__(FFT_THREADS)
    demodulate_analytic(const beamform_filters filters, const float *__restrict__ rf, int frames,
                        int64_t frame_traces, int samples, Complex *spill, Complex *__restrict__ iq)
{
    extern __shared__ Complex shared_values[];
    const int length = filters.hilbert.length;
    Complex *values = IS_IN_SHARED ? shared_values : spill + int64_t{blockIdx.x} * length;

    const int64_t frame_pairs = pentad_ceil_div(frame_traces, 2);
    for (int64_t pair = blockIdx.x; pair < frames * frame_pairs; pair += gridDim.x) {
        const int64_t trace = pair % frame_pairs * 2;
        const int64_t first = (pair / frame_pairs * frame_traces + trace) * samples;
        const int64_t second = trace + 1 < frame_traces ? first + samples : first;

        for (int n = static_cast<int>(threadIdx.x); n < length; n += FFT_THREADS)
            values[n] = n < samples ? Complex{rf[first + n], rf[second + n]} : Complex{};
        hilbert_transform(filters.hilbert, values);
        for (int n = static_cast<int>(threadIdx.x); n < samples; n += FFT_THREADS) {
            iq[second + n] = Complex{rf[second + n], values[n].im} * filters.mixer[n];
            iq[first + n] = Complex{rf[first + n], values[n].re} * filters.mixer[n];
        }
    }
}

} // namespace

pentad_status pentad_beamform_butterworth_cuda(pentad_call *call, const pentad_beamform *plan,
                                               const float *rf, int frames, float *iq)
{
    const beamform_geometry &geometry = plan->geometry;
    const int64_t traces = int64_t{frames} * geometry.transmits * geometry.elements;
    return pentad_launch(call->ctx, demodulate_butterworth,
                         pentad_shape_covering(traces, FILTER_WARPS, FILTER_WARPS * WARP_SIZE),
                         plan->filters, rf, traces, geometry.samples,
                         reinterpret_cast<Complex *>(iq));
}

pentad_status pentad_beamform_analytic_cuda(pentad_call *call, const pentad_beamform *plan,
                                            const float *rf, int frames, float *iq)
{
    const beamform_geometry &geometry = plan->geometry;
    const int64_t frame_traces = int64_t{geometry.transmits} * geometry.elements;
    const size_t bytes = plan->filters.hilbert.length * sizeof(Complex);
    const bool fits = bytes <= MOST_SHARED_BYTES;

    const auto kernel = fits ? demodulate_analytic<true> : demodulate_analytic<false>;
    const pentad_launch_shape shape =
        pentad_shape_resident(call->ctx, kernel, frames * pentad_ceil_div(frame_traces, 2), 1,
                              FFT_THREADS, fits ? bytes : 0);
    void *spill = fits ? nullptr : pentad_call_scratch(call, shape.blocks, bytes);
    PENTAD_TRY(call->status);
    return pentad_launch(call->ctx, kernel, shape, plan->filters, rf, frames, frame_traces,
                         geometry.samples, static_cast<Complex *>(spill),
                         reinterpret_cast<Complex *>(iq));
}
