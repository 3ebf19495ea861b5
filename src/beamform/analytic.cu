// The analytic signal on the GPU.
#include "beamform/front.cuh"

namespace
{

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
    demodulate_analytic(const beamform_hilbert hilbert, const Complex *__restrict__ mixer, const float *__restrict__ rf, int frames,
                        int64_t frame_traces, int samples, Complex *spill, Complex *__restrict__ iq)
{
    extern __shared__ Complex shared_values[];
    const int length = hilbert.length;
    Complex *values = IS_IN_SHARED ? shared_values : spill + int64_t{blockIdx.x} * length;

    const int64_t frame_pairs = pentad_ceil_div(frame_traces, 2);
    for (int64_t pair = blockIdx.x; pair < frames * frame_pairs; pair += gridDim.x) {
        const int64_t trace = pair % frame_pairs * 2;
        const int64_t first = (pair / frame_pairs * frame_traces + trace) * samples;
        const int64_t second = trace + 1 < frame_traces ? first + samples : first;

        for (int n = static_cast<int>(threadIdx.x); n < length; n += FFT_THREADS)
            values[n] = n < samples ? Complex{rf[first + n], rf[second + n]} : Complex{};
        hilbert_transform(hilbert, values);
        for (int n = static_cast<int>(threadIdx.x); n < samples; n += FFT_THREADS) {
            iq[second + n] = Complex{rf[second + n], values[n].im} * mixer[n];
            iq[first + n] = Complex{rf[first + n], values[n].re} * mixer[n];
        }
    }
}

} // namespace

pentad_status pentad_beamform_analytic_cuda(pentad_call *call, const pentad_beamform *plan,
                                            const beamform_frames *from, float *iq)
{
    const int64_t frame_traces = beamform_frame_traces(&plan->setup);
    const size_t bytes = plan->filters.hilbert.length * sizeof(Complex);
    const bool fits = bytes <= MOST_SHARED_BYTES;

    const auto kernel = fits ? demodulate_analytic<true> : demodulate_analytic<false>;
    const pentad_launch_shape shape =
        pentad_shape_resident(call->ctx, kernel, from->count * pentad_ceil_div(frame_traces, 2), 1,
                              FFT_THREADS, fits ? bytes : 0);
    void *spill = fits ? nullptr : pentad_call_scratch(call, shape.blocks, bytes);
    PENTAD_TRY(call->status);
    return pentad_launch(call->ctx, kernel, shape, plan->filters.hilbert, plan->filters.mixer, static_cast<const float *>(from->data), from->count, frame_traces,
                         plan->setup.recording.samples, static_cast<Complex *>(spill),
                         reinterpret_cast<Complex *>(iq));
}
