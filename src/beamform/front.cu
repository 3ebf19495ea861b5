// The front end's light stages on the GPU, all limited by memory, and its table.
#include "beamform/front.cuh"
#include "core/convert.h"

namespace
{

constexpr int THREADS = 128, WARPS = THREADS / WARP_SIZE;

// ---- Levels ----

struct Levelling {
    int values, parts; // In a trace, and in a sample.
    double offset;
    bool removes_mean;
};

struct Float16 {
    uint16_t bits;

    __device__ explicit operator float() const
    {
        return pentad_widen_float16(bits);
    }
};

// A thread meets only I or only Q, and gets the mean of that part.
template <typename Value>
__device__ __forceinline__ double mean_of(const Levelling &job, const Value *__restrict__ trace,
                                          double (&warp_sums)[WARPS][2])
{
    const int thread = static_cast<int>(threadIdx.x), lane = thread % WARP_SIZE;
    double sum = 0;
#pragma unroll 4
    for (int n = thread; n < job.values; n += THREADS) sum += static_cast<float>(trace[n]);
    for (int apart = job.parts; apart < WARP_SIZE; apart *= 2)
        sum += __shfl_xor_sync(ALL_LANES, sum, apart);
    if (lane < 2) warp_sums[thread / WARP_SIZE][lane] = sum;
    __syncthreads();

    sum = 0;
    for (const auto &sums : warp_sums) sum += sums[lane % 2];
    return sum * job.parts / job.values;
}

// The level is subtracted in two parts, or its rounding would stay in a faint signal.
template <typename Value>
__device__ __forceinline__ void level_trace(const Levelling &job, const void *from,
                                            float *__restrict__ to, double (&warp_sums)[WARPS][2])
{
    const int64_t first = int64_t{blockIdx.x} * job.values;
    const Value *__restrict__ trace = static_cast<const Value *>(from) + first;
    const double silence = job.removes_mean ? mean_of(job, trace, warp_sums) : job.offset;
    const auto high = static_cast<float>(silence), low = static_cast<float>(silence - high);
#pragma unroll 4
    for (int n = static_cast<int>(threadIdx.x); n < job.values; n += THREADS)
        to[first + n] = static_cast<float>(trace[n]) - high - low;
}

// A block owns a trace.
__global__ void __launch_bounds__(THREADS)
    level_traces(const Levelling job, const void *from, pentad_type type, float *to)
{
    __shared__ double warp_sums[WARPS][2];
    switch (type) {
    case PENTAD_INT8: level_trace<int8_t>(job, from, to, warp_sums); break;
    case PENTAD_UINT8: level_trace<uint8_t>(job, from, to, warp_sums); break;
    case PENTAD_INT16: level_trace<int16_t>(job, from, to, warp_sums); break;
    case PENTAD_UINT16: level_trace<uint16_t>(job, from, to, warp_sums); break;
    case PENTAD_FLOAT16: level_trace<Float16>(job, from, to, warp_sums); break;
    default: level_trace<float>(job, from, to, warp_sums);
    }
}

pentad_launch_shape block_for_each_trace(const pentad_beamform *plan, const beamform_frames *frames)
{
    return pentad_shape_covering(frames->count * beamform_frame_traces(&plan->setup), 1, THREADS);
}

pentad_status level(pentad_call *call, const pentad_beamform *plan, const beamform_frames *from,
                    float *to)
{
    const beamform_setup &setup = plan->setup;
    const int parts = beamform_recorded_parts(&setup);
    const Levelling job = {parts * static_cast<int>(setup.recording.samples), parts,
                           setup.recording.offset, setup.options.remove_mean};
    return pentad_launch(call->ctx, level_traces, block_for_each_trace(plan, from), job, from->data,
                         from->type, to);
}

// ---- Windowed sincs: a block owns a trace, and taps beyond it read zero ----

__global__ void __launch_bounds__(THREADS)
    align_quadrature(const beamform_filters filters, const Complex *__restrict__ pairs, int samples,
                     Complex *__restrict__ iq)
{
    const int64_t first = int64_t{blockIdx.x} * samples;
    for (int n = static_cast<int>(threadIdx.x); n < samples; n += THREADS) {
        Complex z = {pairs[first + n].re, 0};
#pragma unroll
        for (int k = -QUADRATURE_REACH; k < QUADRATURE_REACH; k++)
            if (n + k >= 0 && n + k < samples)
                z.im = fmaf(filters.quadrature_taps[QUADRATURE_REACH + k], pairs[first + n + k].im,
                            z.im);
        iq[first + n] = z * filters.mixer[n];
    }
}

pentad_status quadrature(pentad_call *call, const pentad_beamform *plan,
                         const beamform_frames *from, float *to)
{
    return pentad_launch(call->ctx, align_quadrature, block_for_each_trace(plan, from),
                         plan->filters, static_cast<const Complex *>(from->data),
                         plan->setup.recording.samples, reinterpret_cast<Complex *>(to));
}

__global__ void __launch_bounds__(THREADS)
    decimate_traces(const float *__restrict__ taps, const Complex *__restrict__ from, int samples,
                    int decimation, int kept, Complex *__restrict__ to)
{
    from += int64_t{blockIdx.x} * samples;
    to += int64_t{blockIdx.x} * kept;
    const int reach = DECIMATION_REACH * decimation;
    for (int n = static_cast<int>(threadIdx.x); n < kept; n += THREADS) {
        const int centre = n * decimation, end = min(centre + reach, samples);
        Complex sum = {};
#pragma unroll 4
        for (int k = max(centre - reach + 1, 0); k < end; k++) {
            const float tap = taps[abs(k - centre)];
            const Complex value = from[k];
            sum = {fmaf(tap, value.re, sum.re), fmaf(tap, value.im, sum.im)};
        }
        to[n] = sum;
    }
}

pentad_status decimate(pentad_call *call, const pentad_beamform *plan, const beamform_frames *from,
                       float *to)
{
    const beamform_setup &setup = plan->setup;
    return pentad_launch(call->ctx, decimate_traces, block_for_each_trace(plan, from),
                         plan->filters.decimation_taps, static_cast<const Complex *>(from->data),
                         setup.recording.samples, setup.options.decimation, setup.trace_samples,
                         reinterpret_cast<Complex *>(to));
}

// ---- Magnitudes ----

__global__ void __launch_bounds__(THREADS)
    add_each_magnitude(const float *__restrict__ values, int parts, int64_t count,
                       float *__restrict__ totals)
{
    const int64_t step = int64_t{gridDim.x} * THREADS;
    for (int64_t k = int64_t{blockIdx.x} * THREADS + threadIdx.x; k < count; k += step)
        totals[k] += hypotf(values[k * parts], parts == 2 ? values[2 * k + 1] : 0);
}

pentad_status add_magnitudes(pentad_context *ctx, const float *values, int parts, int64_t count,
                             float *totals)
{
    return pentad_launch(ctx, add_each_magnitude,
                         pentad_shape_resident(ctx, add_each_magnitude, count, THREADS, THREADS),
                         values, parts, count, totals);
}

} // namespace

const pentad_beamform_front_kernels pentad_beamform_front_kernels_cuda = {
    level,
    pentad_beamform_butterworth_cuda,
    pentad_beamform_analytic_cuda,
    quadrature,
    decimate,
    add_magnitudes,
    true};
