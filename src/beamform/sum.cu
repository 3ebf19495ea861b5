// Delay-and-sum in float32 on the GPU.
#include "beamform/stages.cuh"
#include "beamform/tile.cuh"

namespace
{

// How a block is laid out: each thread sums FRAMES frames of a pixel, SHARES warps divide a tile's
// elements among them, and each takes RUN elements at a time to keep several loads in flight.
// RESIDENT blocks share a multiprocessor, which sets the registers of a thread.
template <int FRAMES_, int SHARES_, int RUN_, int ACROSS, int DOWN, int RESIDENT_>
struct Layout : TileBlock<ACROSS, DOWN> {
    static constexpr int FRAMES = FRAMES_, SHARES = SHARES_, RUN = RUN_, RESIDENT = RESIDENT_;
    static constexpr int THREADS = ACROSS * DOWN * SHARES * WARP_SIZE;
    static constexpr bool HAS_LONG_LAGS = false;
};

// One frame has too few pixels to fill the GPU; in a batch, a delay serves several frames.
using Single = Layout<1, 4, 4, 1, 1, 8>;
using Batch = Layout<8, 1, 1, 4, 1, 6>;

template <typename L> struct WithLongLags : L {
    static constexpr bool HAS_LONG_LAGS = true;
};

// The weights of two neighbouring samples: interpolation and, for IQ, the carrier's phase.
template <typename Sample> struct Taps;

template <> struct Taps<float> {
    float fraction;

    __device__ explicit Taps(const Term &term) : fraction(term.fraction)
    {
    }

    __device__ void add(float early, float late, float &sum) const
    {
        sum += fmaf(fraction, late - early, early);
    }
};

template <> struct Taps<float2> {
    float fraction, sine = 0, cosine = 0;

    __device__ explicit Taps(const Term &term) : fraction(term.fraction)
    {
        __sincosf(term.phase, &sine, &cosine);
    }

    __device__ void add(float2 early, float2 late, float2 &sum) const
    {
        const float re = fmaf(fraction, late.x - early.x, early.x);
        const float im = fmaf(fraction, late.y - early.y, early.y);
        sum.x = fmaf(re, cosine, fmaf(-im, sine, sum.x));
        sum.y = fmaf(re, sine, fmaf(im, cosine, sum.y));
    }
};

__device__ void operator+=(float2 &sum, float2 term)
{
    sum.x += term.x;
    sum.y += term.y;
}

// Adds the terms of RUN elements of one transmit, from `first`.
template <typename Sample, typename L>
__device__ __forceinline__ void
add_run(const beamform_geometry &geometry, const beamform_pixel &pixel,
        const beamform_arrival &arrival, int first, const Sample *__restrict__ traces, Sample *sums)
{
    Term terms[L::RUN];
    Sample early[L::RUN][L::FRAMES], late[L::RUN][L::FRAMES];
#pragma unroll
    for (int k = 0; k < L::RUN; k++) {
        terms[k] = L::HAS_LONG_LAGS ? long_term_of(geometry, pixel, arrival, first + k)
                                    : term_of(geometry, pixel, arrival, first + k);
        const unsigned sample = (first + k) * geometry.samples + terms[k].sample;
        const Sample *at = traces + (terms[k].counts ? sample : 0U);
#pragma unroll
        for (int frame = 0; frame < L::FRAMES; frame++) {
            early[k][frame] = at[0];
            late[k][frame] = at[1];
            at += beamform_frame_samples(&geometry);
        }
    }
#pragma unroll
    for (int k = 0; k < L::RUN; k++) {
        const Taps<Sample> taps(terms[k]);
#pragma unroll
        for (int frame = 0; frame < L::FRAMES; frame++)
            if (terms[k].counts) taps.add(early[k][frame], late[k][frame], sums[frame]);
    }
}

// image(pixel) = sum over transmits and elements of trace(delay) exp(i phase)
//
// Work:     a lane owns a pixel and gathers from the traces where they lie. A tile's delays span
//           a few samples, so a warp's load touches a cache line or two.
// Limit:    for one frame, the arithmetic of the delays; for a batch, loads from the first cache.
// Edges:    a warp walks the union of its pixels' apertures; a term that does not count reads
//           the first sample, so that no load waits on a branch, and drops it.
// Rounding: float32 sums in a fixed order.
template <typename Sample, typename L>
__global__ void __launch_bounds__(L::THREADS, L::RESIDENT)
    sum_gathered(const beamform_geometry geometry, const Sample *__restrict__ traces,
                 Sample *__restrict__ images)
{
    const int lane = static_cast<int>(threadIdx.x % WARP_SIZE);
    const int warp = static_cast<int>(threadIdx.x / WARP_SIZE);
    const int share = warp % L::SHARES;
    const int64_t first_frame = int64_t{blockIdx.y} * L::FRAMES;
    const TilePixel tile(geometry, L::corner(geometry, warp / L::SHARES), lane);

    Sample sums[L::FRAMES] = {};
    traces += first_frame * beamform_frame_samples(&geometry);
    for (int transmit = 0; transmit < geometry.transmits; transmit++) {
        const beamform_arrival arrival = beamform_arrival_at(&geometry, &tile.pixel, transmit);
#pragma unroll 1
        for (int first = tile.first + share * L::RUN; first < tile.end; first += L::SHARES * L::RUN)
            add_run<Sample, L>(geometry, tile.pixel, arrival, first, traces, sums);
        traces += geometry.elements * geometry.samples;
    }

    if constexpr (L::SHARES > 1) {
        __shared__ Sample shares[L::FRAMES][L::THREADS];
        for (int frame = 0; frame < L::FRAMES; frame++) shares[frame][threadIdx.x] = sums[frame];
        __syncthreads();
        if (share != 0) return;
        for (int frame = 0; frame < L::FRAMES; frame++)
            for (int other = 1; other < L::SHARES; other++)
                sums[frame] += shares[frame][threadIdx.x + other * WARP_SIZE];
    }
    if (!tile.is_in_grid) return;
    for (int frame = 0; frame < L::FRAMES; frame++)
        images[((first_frame + frame) * geometry.rows + tile.row) * geometry.columns +
               tile.column] = sums[frame];
}

// Sums frames [first, end), a multiple of the layout's.
template <typename Sample, typename L>
pentad_status launch_sum(const pentad_beamform *plan, const float *traces, int first, int end,
                         float *images)
{
    if (first == end) return PENTAD_OK;
    const beamform_geometry &geometry = plan->geometry;
    pentad_launch_shape shape = {L::count(geometry), L::THREADS};
    shape.blocks_y = (end - first) / L::FRAMES;
    const auto kernel =
        geometry.has_long_lags ? sum_gathered<Sample, WithLongLags<L>> : sum_gathered<Sample, L>;
    return pentad_launch(
        plan->ctx, kernel, shape, geometry,
        reinterpret_cast<const Sample *>(traces) + first * beamform_frame_samples(&geometry),
        reinterpret_cast<Sample *>(images) + first * beamform_frame_pixels(&geometry));
}

template <typename Sample>
pentad_status sum_frames(const pentad_beamform *plan, const float *traces, int frames,
                         float *images)
{
    const int batched = frames - frames % Batch::FRAMES;
    PENTAD_TRY((launch_sum<Sample, Batch>(plan, traces, 0, batched, images)));
    return launch_sum<Sample, Single>(plan, traces, batched, frames, images);
}

pentad_status sum(pentad_call * /*call*/, const pentad_beamform *plan, const float *traces,
                  int frames, float *images)
{
    return beamform_is_complex(&plan->setup) ? sum_frames<float2>(plan, traces, frames, images)
                                             : sum_frames<float>(plan, traces, frames, images);
}

} // namespace

const pentad_beamform_kernels pentad_beamform_kernels_cuda = {pentad_beamform_butterworth_cuda,
                                                              pentad_beamform_analytic_cuda, sum,
                                                              pentad_beamform_sum_float16_cuda};
