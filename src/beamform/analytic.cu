// The analytic signal on the GPU.
#include <algorithm>

#include "beamform/front.cuh"

namespace
{

constexpr int RADIX = 16, MOST_THREADS = 256;
static_assert(HILBERT_LEAST_LENGTH == 2 * RADIX);

enum Pass {
    FORWARDS = 1,  // Decimation in frequency...
    BACKWARDS = 2, // ...and in time, so nothing is reordered.
    THROUGH = FORWARDS | BACKWARDS
};

// Shuffles each RADIX values, so that threads which are RADIX apart meet different banks.
__device__ __forceinline__ int place_of(int index)
{
    return index ^ (index / RADIX & (RADIX - 1));
}

__device__ __forceinline__ Complex conjugate(Complex z)
{
    return {z.re, -z.im};
}

// z exp(-i pi eighths / 8), for a constant from 0 to 7.
__device__ __forceinline__ Complex turned(Complex z, int eighths)
{
    constexpr float cosines[] = {1, 0.9238795325F, 0.7071067812F, 0.3826834324F};
    if (eighths >= 4) z = {z.im, -z.re};
    const int rest = eighths % 4;
    return rest == 0 ? z : z * Complex{cosines[rest], -cosines[4 - rest]};
}

// One stage on values that are `span` apart in the transform, of which x[0] is the `within`th.
template <Pass PASS, int HALF, int COUNT>
__device__ __forceinline__ void butterflies(const Complex *twiddles, int span, int within,
                                            Complex (&x)[COUNT])
{
    const Complex first = twiddles[HALF * span + within];
#pragma unroll
    for (int k = 0; k < COUNT / 2; k++) {
        const int at = 2 * k - k % HALF;
        const Complex twiddle = turned(first, k % HALF * 8 / HALF), a = x[at];
        const Complex b = PASS == FORWARDS ? x[at + HALF] : x[at + HALF] * conjugate(twiddle);
        x[at] = a + b;
        x[at + HALF] = PASS == FORWARDS ? (a - b) * twiddle : a - b;
    }
}

// The stages up to HALF. Going through, the spectrum is multiplied by i times the gains.
template <Pass PASS, int HALF, int COUNT>
__device__ __forceinline__ void stages(const beamform_hilbert &hilbert, int span, int first,
                                       Complex (&x)[COUNT])
{
    if constexpr (HALF > 0) {
        const int within = first & (span - 1);
        if (PASS & FORWARDS) butterflies<FORWARDS, HALF>(hilbert.twiddles, span, within, x);
        stages<PASS, HALF / 2>(hilbert, span, first, x);
        if (PASS & BACKWARDS) butterflies<BACKWARDS, HALF>(hilbert.twiddles, span, within, x);
    } else if constexpr (PASS == THROUGH) {
        const auto *gains = reinterpret_cast<const float4 *>(hilbert.gains + first);
#pragma unroll
        for (int k = 0; k < COUNT; k++) {
            const float4 four = __ldg(gains + k / 4);
            const float gain[] = {four.x, four.y, four.z, four.w};
            x[k] = gain[k % 4] * Complex{-x[k].im, x[k].re};
        }
    }
}

// Each thread takes COUNT values that are `span` apart through their stages, in registers.
template <Pass PASS, int COUNT>
__device__ __forceinline__ void run_pass(const beamform_hilbert &hilbert, int span, Complex *values)
{
    __syncthreads();
    const int threads = static_cast<int>(blockDim.x);
    for (int k = static_cast<int>(threadIdx.x); k < hilbert.length / COUNT; k += threads) {
        const int within = k & (span - 1), first = (k - within) * COUNT + within;
        Complex x[COUNT];
#pragma unroll
        for (int j = 0; j < COUNT; j++) x[j] = values[place_of(first + j * span)];
        stages<PASS, COUNT / 2>(hilbert, span, first, x);
#pragma unroll
        for (int j = 0; j < COUNT; j++) values[place_of(first + j * span)] = x[j];
    }
}

// The stages that do not make up a whole radix.
template <Pass PASS>
__device__ __forceinline__ void run_odd_pass(const beamform_hilbert &hilbert, int span,
                                             Complex *values)
{
    if (hilbert.length == 4 * span) run_pass<PASS, 2>(hilbert, span, values);
    if (hilbert.length == 8 * span) run_pass<PASS, 4>(hilbert, span, values);
    if (hilbert.length == 16 * span) run_pass<PASS, 8>(hilbert, span, values);
}

// All of the convolution but its outermost stage.
__device__ __forceinline__ void convolve_halves(const beamform_hilbert &hilbert, Complex *values)
{
    int whole = RADIX;
    while (whole * RADIX < hilbert.length) whole *= RADIX;

    run_odd_pass<FORWARDS>(hilbert, whole, values);
    for (int span = whole / RADIX; span > 1; span /= RADIX)
        run_pass<FORWARDS, RADIX>(hilbert, span, values);
    run_pass<THROUGH, RADIX>(hilbert, 1, values);
    for (int span = RADIX; span < whole; span *= RADIX)
        run_pass<BACKWARDS, RADIX>(hilbert, span, values);
    run_odd_pass<BACKWARDS>(hilbert, whole, values);
    __syncthreads();
}

struct Job {
    beamform_hilbert hilbert;
    const Complex *mixer;
    int64_t frame_traces;
    int frames, samples;
    Complex *spill = nullptr;
};

// iq = (rf + i hilbert(rf)) mixer
//
// Work:     a block transforms two traces of one frame at a time, in shared memory if they fit
//           and otherwise in its own part of `spill`. The outermost stage has only zeros in its
//           upper half, so it is done on the way in and out.
// Limit:    arithmetic.
// Edges:    a frame's odd last trace is paired with itself.
// Rounding: float32, in a fixed order.
template <bool IS_IN_SHARED>
__global__ void __launch_bounds__(MOST_THREADS, 3)
    demodulate_analytic(const Job job, const float *__restrict__ rf, Complex *__restrict__ iq)
{
    extern __shared__ Complex shared_values[];
    const int half = job.hilbert.length / 2, samples = job.samples;
    const int thread = static_cast<int>(threadIdx.x), threads = static_cast<int>(blockDim.x);
    Complex *values = IS_IN_SHARED ? shared_values : job.spill + int64_t{blockIdx.x} * 2 * half;
    const Complex *twiddles = job.hilbert.twiddles + half;

    const int64_t frame_pairs = pentad_ceil_div(job.frame_traces, 2);
    for (int64_t pair = blockIdx.x; pair < job.frames * frame_pairs; pair += gridDim.x) {
        const int64_t trace = pair % frame_pairs * 2;
        const int64_t first = (pair / frame_pairs * job.frame_traces + trace) * samples;
        const int64_t second = trace + 1 < job.frame_traces ? first + samples : first;

#pragma unroll 4
        for (int n = thread; n < half; n += threads) {
            const Complex both = n < samples ? Complex{rf[first + n], rf[second + n]} : Complex{};
            values[place_of(n)] = both;
            values[place_of(half + n)] = both * twiddles[n];
        }
        convolve_halves(job.hilbert, values);
#pragma unroll 4
        for (int n = thread; n < samples; n += threads) {
            const Complex both =
                values[place_of(n)] + values[place_of(half + n)] * conjugate(twiddles[n]);
            iq[second + n] = Complex{rf[second + n], both.im} * job.mixer[n];
            iq[first + n] = Complex{rf[first + n], both.re} * job.mixer[n];
        }
    }
}

} // namespace

pentad_status pentad_beamform_analytic_cuda(pentad_call *call, const pentad_beamform *plan,
                                            const beamform_frames *from, float *iq)
{
    Job job = {plan->filters.hilbert, plan->filters.mixer, beamform_frame_traces(&plan->setup),
               from->count, static_cast<int>(plan->setup.recording.samples)};
    const size_t bytes = job.hilbert.length * sizeof(Complex);
    int most_shared = 0;
    PENTAD_CUDA_TRY(cudaDeviceGetAttribute(&most_shared, cudaDevAttrMaxSharedMemoryPerBlockOptin,
                                           call->ctx->device));
    const bool fits = bytes <= static_cast<size_t>(most_shared);
    const int threads = std::clamp(job.hilbert.length / RADIX, WARP_SIZE, MOST_THREADS);

    const auto kernel = fits ? demodulate_analytic<true> : demodulate_analytic<false>;
    const pentad_launch_shape shape =
        pentad_shape_resident(call->ctx, kernel, job.frames * pentad_ceil_div(job.frame_traces, 2),
                              1, threads, fits ? bytes : 0);
    if (!fits) job.spill = static_cast<Complex *>(pentad_call_scratch(call, shape.blocks, bytes));
    PENTAD_TRY(call->status);
    return pentad_launch(call->ctx, kernel, shape, job, static_cast<const float *>(from->data),
                         reinterpret_cast<Complex *>(iq));
}
