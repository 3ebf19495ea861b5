// Doppler's two passes over the pixels, as float64 matrix products.
#include "beamform/doppler.h"
#include "beamform/doppler_tiles.cuh"

namespace
{

constexpr int WARPS = 4, THREADS = WARPS * WARP_SIZE;
static_assert(DOPPLER_BASIS_MULTIPLE == SIDE);

__device__ __forceinline__ double2 widen(float2 value)
{
    return make_double2(value.x, value.y);
}

__device__ __forceinline__ const float2 *frames_of(const doppler_job &job, int64_t map)
{
    return reinterpret_cast<const float2 *>(job.frames) + map * job.stride * job.pixels;
}

// ---- The Gram matrices ----

constexpr int PATCH_TILES = 4, PATCH = PATCH_TILES * SIDE; // A patch is so many frames square.
constexpr int AHEAD = 2, TURN_PIXELS = WARPS * AHEAD * DEPTH;
constexpr int LEAST_SLICE_PIXELS = 8 * TURN_PIXELS, GATHER_WARPS = 8;

struct correlation {
    doppler_job job;
    int64_t patches, slices, slice_pixels;
    double2 *sums; // (maps, slices, patches, PATCH, PATCH)
};

// The frames that one lane reads, and a pixel of each.
struct lane_frames {
    const float2 *rows[PATCH_TILES], *columns[PATCH_TILES];
};

struct lane_pixels {
    float2 rows[PATCH_TILES], columns[PATCH_TILES];
};

template <bool ON_DIAGONAL>
__device__ __forceinline__ lane_pixels fetch(const lane_frames &frames, int64_t pixel, int64_t end)
{
    lane_pixels got = {};
#pragma unroll
    for (int k = 0; k < PATCH_TILES; k++) {
        if (pixel < end) got.rows[k] = __ldg(frames.rows[k] + pixel);
        if (pixel < end && !ON_DIAGONAL) got.columns[k] = __ldg(frames.columns[k] + pixel);
    }
    return got;
}

// Only the rows of tiles that have a bit in `wanted`.
template <bool ON_DIAGONAL>
__device__ __forceinline__ void sum_patch(const lane_frames &frames, unsigned wanted, int64_t begin,
                                          int64_t end, tile (&sums)[PATCH_TILES][PATCH_TILES])
{
    const int offset = static_cast<int>(threadIdx.x) / WARP_SIZE * AHEAD * DEPTH + lane_member();
    lane_pixels coming[AHEAD];
#pragma unroll
    for (int step = 0; step < AHEAD; step++)
        coming[step] = fetch<ON_DIAGONAL>(frames, begin + offset + step * DEPTH, end);

    for (int64_t next = begin + TURN_PIXELS; next < end + TURN_PIXELS; next += TURN_PIXELS) {
#pragma unroll
        for (int step = 0; step < AHEAD; step++) {
            double2 rows[PATCH_TILES], columns[PATCH_TILES];
#pragma unroll
            for (int k = 0; k < PATCH_TILES; k++) {
                rows[k] = widen(coming[step].rows[k]);
                columns[k] = ON_DIAGONAL ? rows[k] : widen(coming[step].columns[k]);
            }
            coming[step] = fetch<ON_DIAGONAL>(frames, next + offset + step * DEPTH, end);
#pragma unroll
            for (int i = 0; i < PATCH_TILES; i++) {
                if (!(wanted >> i & 1)) continue;
#pragma unroll
                for (int j = 0; j < PATCH_TILES; j++)
                    if (!ON_DIAGONAL || j <= i) add_product(sums[i][j], rows[i], columns[j]);
            }
        }
    }
}

// sums[map, slice, patch] = the sum over a slice of pixels of x[row] conj(x[column])
//
// Work:     a block owns a patch on or under the diagonal, and its warps take the pixels in turn.
//           Neighbouring blocks read the same slice, so most loads come from the L2 cache.
// Limit:    the float64 matrix units; memory for an ensemble of one patch.
// Edges:    pixels past the slice are zeros. Frames past the ensemble repeat its last, in sums that
//           nothing reads. Rows that the ensemble before has are left out.
// Rounding: the products are exact, and the warps' sums join in a fixed order.
__global__ void __launch_bounds__(THREADS) correlate_patches(correlation c)
{
    const doppler_job &job = c.job;
    const int64_t map = blockIdx.y, slice = blockIdx.x / c.patches, patch = blockIdx.x % c.patches;
    int row = 0;
    while (doppler_tiles_above(row + 1) <= patch) row++;
    const int64_t column = patch - doppler_tiles_above(row);

    lane_frames frames;
    unsigned wanted = 0;
#pragma unroll
    for (int k = 0; k < PATCH_TILES; k++) {
        const int64_t top = row * PATCH + k * SIDE, left = column * PATCH + k * SIDE;
        if (top < job.ensemble && top + SIDE > doppler_first_new_frame(&job, map))
            wanted |= 1U << k;
        const int64_t last = job.ensemble - 1;
        frames.rows[k] = frames_of(job, map) + pentad_min(top + lane_group(), last) * job.pixels;
        frames.columns[k] =
            frames_of(job, map) + pentad_min(left + lane_group(), last) * job.pixels;
    }
    if (!wanted) return;

    tile sums[PATCH_TILES][PATCH_TILES] = {};
    const int64_t begin = slice * c.slice_pixels;
    const int64_t end = pentad_min(begin + c.slice_pixels, job.pixels);
    if (row == column)
        sum_patch<true>(frames, wanted, begin, end, sums);
    else
        sum_patch<false>(frames, wanted, begin, end, sums);

    __shared__ double2 total[PATCH][PATCH + 1];
    for (unsigned warp = 0; warp < WARPS; warp++) {
        if (threadIdx.x / WARP_SIZE == warp) {
#pragma unroll
            for (int k = 0; k < 2 * PATCH_TILES * PATCH_TILES; k++) {
                const int h = k % 2, j = k / 2 % PATCH_TILES, i = k / 2 / PATCH_TILES;
                double2 &to = total[i * SIDE + lane_group()][j * SIDE + 2 * lane_member() + h];
                const double2 before = warp == 0 ? make_double2(0, 0) : to;
                to = make_double2(before.x + sums[i][j].re[h], before.y + sums[i][j].im[h]);
            }
        }
        __syncthreads();
    }
    double2 *to = c.sums + (map * gridDim.x + blockIdx.x) * PATCH * PATCH;
    for (unsigned k = threadIdx.x; k < PATCH * PATCH; k += THREADS)
        to[k] = total[k / PATCH][k % PATCH];
}

// band = the sum of the slices. A block owns one row of a patch, and its warps share the slices.
__global__ void __launch_bounds__(GATHER_WARPS *WARP_SIZE)
    gather_slices(correlation c, doppler_complex *band)
{
    static_assert(PATCH == WARP_SIZE);
    const int64_t map = blockIdx.y, row = blockIdx.x % c.job.ensemble;
    const int64_t across = blockIdx.x / c.job.ensemble;
    if (across * PATCH > row || row < doppler_first_new_frame(&c.job, map)) return;

    const unsigned lane = threadIdx.x % WARP_SIZE, warp = threadIdx.x / WARP_SIZE;
    const int64_t patch = doppler_tiles_above(row / PATCH) + across;
    const double2 *from =
        c.sums + ((map * c.slices * c.patches + patch) * PATCH + row % PATCH) * PATCH + lane;
    double2 sum = make_double2(0, 0);
#pragma unroll 8
    for (int64_t slice = warp; slice < c.slices; slice += GATHER_WARPS) {
        const double2 term = from[slice * c.patches * PATCH * PATCH];
        sum = make_double2(sum.x + term.x, sum.y + term.y);
    }
    __shared__ double2 parts[GATHER_WARPS][WARP_SIZE];
    parts[warp][lane] = sum;
    __syncthreads();

    const int64_t column = across * PATCH + lane;
    if (warp > 0 || column > row) return;
    for (int k = 1; k < GATHER_WARPS; k++)
        sum = make_double2(sum.x + parts[k][lane].x, sum.y + parts[k][lane].y);
    band[doppler_band_place(&c.job, map, row, column)] = {sum.x, sum.y};
}

void correlate(pentad_call *call, const doppler_job *job, doppler_complex *band)
{
    constexpr int64_t WAVES = 6, PARTIAL_SUM_BYTES = 128 << 20;
    const int64_t side = pentad_ceil_div(job->ensemble, PATCH);
    correlation c = {*job, doppler_tiles_above(side), 0, 0, nullptr};

    // Patches differ in cost, so the GPU should hold only a share of the blocks at a time.
    const int64_t resident = pentad_resident_blocks(
        call->ctx, reinterpret_cast<const void *>(correlate_patches), THREADS, 0);
    const int64_t new_frames = (job->maps - 1) * pentad_min(job->stride, job->ensemble);
    const int64_t busy = c.patches * (1 + new_frames / job->ensemble);
    const int64_t slice_bytes = job->maps * c.patches * PATCH * PATCH * int64_t{sizeof(double2)};
    const int64_t slices = pentad_min(WAVES * resident / busy, PARTIAL_SUM_BYTES / slice_bytes);
    c.slice_pixels = pentad_round_up(
        pentad_max(pentad_ceil_div(job->pixels, pentad_max(slices, 1)), LEAST_SLICE_PIXELS),
        TURN_PIXELS);
    c.slices = pentad_ceil_div(job->pixels, c.slice_pixels);
    c.sums = static_cast<double2 *>(pentad_call_scratch(call, c.slices, slice_bytes));

    if (call->status == PENTAD_OK)
        call->status = pentad_launch(call->ctx, correlate_patches,
                                     {c.slices * c.patches, THREADS, 0, job->maps}, c);
    if (call->status == PENTAD_OK)
        call->status =
            pentad_launch(call->ctx, gather_slices,
                          {side * job->ensemble, GATHER_WARPS * WARP_SIZE, 0, job->maps}, c, band);
}

// ---- The filter and the maps ----

// A warp's strip of pixels is so many tiles tall, and it sums so many across at a time.
constexpr int TALL = 2, ACROSS = 4, STRIP_PIXELS = TALL * SIDE;

// One lane's part of a strip.
struct strip {
    const float2 *pixels[TALL]; // In the first frame.
    int64_t frame_size;
    int frames, columns; // Of the ensemble, and of the basis.
    const double2 *basis;
    double2 *shares; // (columns / SIDE, 2, TALL), WARP_SIZE apart: -conj(U^H x).
};

__device__ __forceinline__ float2 sample(const strip &s, int t, int frame)
{
    return frame < s.frames ? __ldg(s.pixels[t] + frame * s.frame_size) : make_float2(0, 0);
}

__device__ __forceinline__ double2 &share(const strip &s, int column, int h, int t)
{
    return s.shares[((column / SIDE * 2 + h) * TALL + t) * WARP_SIZE];
}

// So many tiles of the basis's columns, from `first`.
template <int TILES> __device__ __forceinline__ void find_shares(const strip &s, int first)
{
    constexpr int STEPS = 2 * SIDE / DEPTH;
    tile sums[TILES][TALL] = {};
    float2 coming[STEPS][TALL];
#pragma unroll
    for (int k = 0; k < STEPS * TALL; k++)
        coming[k / TALL][k % TALL] = sample(s, k % TALL, k / TALL * DEPTH + lane_member());

    for (int top = 0; top < s.frames; top += STEPS * DEPTH) {
#pragma unroll
        for (int step = 0; step < STEPS; step++) {
            const int frame = top + step * DEPTH + lane_member();
            const double2 *u =
                s.basis + min(frame, s.frames - 1) * s.columns + first + lane_group();
#pragma unroll
            for (int t = 0; t < TALL; t++) {
                const double2 x = widen(coming[step][t]);
                coming[step][t] = sample(s, t, frame + STEPS * DEPTH);
#pragma unroll
                for (int j = 0; j < TILES; j++) add_product(sums[j][t], x, __ldg(u + j * SIDE));
            }
        }
    }
#pragma unroll
    for (int k = 0; k < TILES * 2 * TALL; k++) {
        const int t = k % TALL, h = k / TALL % 2, j = k / TALL / 2;
        share(s, first + j * SIDE, h, t) = make_double2(-sums[j][t].re[h], sums[j][t].im[h]);
    }
}

struct moments {
    double energy;
    double2 lag, last; // `last` is this lane's later frame of the tile before.
};

__device__ __forceinline__ void add_frame(moments &m, double re, double im, double2 before)
{
    m.energy = fma(re, re, fma(im, im, m.energy));
    m.lag.x = fma(re, before.x, fma(im, before.y, m.lag.x));
    m.lag.y = fma(re, before.y, fma(-im, before.x, m.lag.y)); // Both are conjugates.
}

__device__ __forceinline__ void add_tile(moments &m, const tile &y)
{
    const double2 later = make_double2(y.re[1], y.im[1]);
    const double2 offered = lane_member() == DEPTH - 1 ? m.last : later;
    const int neighbor = (lane_member() + DEPTH - 1) % DEPTH;
    add_frame(m, y.re[0], y.im[0],
              make_double2(__shfl_sync(ALL_LANES, offered.x, neighbor, DEPTH),
                           __shfl_sync(ALL_LANES, offered.y, neighbor, DEPTH)));
    add_frame(m, y.re[1], y.im[1], make_double2(y.re[0], y.im[0]));
    m.last = later;
}

// Filters so many tiles of frames from `first`, as conjugates, and adds them to the moments.
template <int TILES>
__device__ __forceinline__ void filter_frames(const strip &s, int first, moments (&m)[TALL])
{
    tile y[TILES][TALL];
#pragma unroll
    for (int k = 0; k < TILES * 2 * TALL; k++) {
        const int t = k % TALL, h = k / TALL % 2, j = k / TALL / 2;
        const float2 x = sample(s, t, first + j * SIDE + 2 * lane_member() + h);
        y[j][t].re[h] = x.x;
        y[j][t].im[h] = -x.y;
    }

    // The order of a sum's terms is free, so the two shares that a lane found make a step each.
#pragma unroll 1
    for (int column = 0; column < s.columns; column += SIDE)
#pragma unroll
        for (int h = 0; h < 2; h++) {
            const double2 *u =
                s.basis + (first + lane_group()) * s.columns + column + 2 * lane_member() + h;
#pragma unroll
            for (int k = 0; k < TILES * TALL; k++)
                add_product(y[k / TALL][k % TALL], share(s, column, h, k % TALL),
                            __ldg(u + k / TALL * SIDE * s.columns));
        }
#pragma unroll
    for (int k = 0; k < TILES * TALL; k++) add_tile(m[k % TALL], y[k / TALL][k % TALL]);
}

__device__ __forceinline__ double sum_over_group(double value)
{
    value += __shfl_xor_sync(ALL_LANES, value, 1);
    return value + __shfl_xor_sync(ALL_LANES, value, 2);
}

// y = x - U U^H x, and from it each pixel's power and velocity
//
// Work:     a warp takes a strip of pixels at a time. U^H x waits in the warp's own work space,
//           where each lane reads only what it wrote, and y never leaves the registers.
// Limit:    memory, up to about 16 components; then the float64 matrix units.
// Edges:    frames past the ensemble are zeros, and stay so. Pixels past the image repeat
//           its last, and are not written.
// Rounding: float64 in a fixed order, rounded once at the end.
__global__ void __launch_bounds__(THREADS, 2)
    map_strips(doppler_job job, const double2 *bases, double2 *work)
{
    const int64_t warp = (int64_t{blockIdx.x} * THREADS + threadIdx.x) / WARP_SIZE;
    const int64_t strips = pentad_ceil_div(job.pixels, STRIP_PIXELS);
    strip s;
    s.frame_size = job.pixels;
    s.frames = static_cast<int>(job.ensemble);
    s.columns = static_cast<int>(doppler_basis_columns(&job));
    s.shares = work + warp * STRIP_PIXELS * s.columns + threadIdx.x % WARP_SIZE;

    for (int64_t task = warp; task < job.maps * strips; task += int64_t{gridDim.x} * WARPS) {
        const int64_t map = task / strips, pixel = task % strips * STRIP_PIXELS + lane_group();
        s.basis = bases + map * doppler_basis_size(&job);
#pragma unroll
        for (int t = 0; t < TALL; t++)
            s.pixels[t] = frames_of(job, map) + pentad_min(pixel + t * SIDE, job.pixels - 1);
        int first = 0;
        for (; first + ACROSS * SIDE <= s.columns; first += ACROSS * SIDE)
            find_shares<ACROSS>(s, first);
        if (s.columns - first == 3 * SIDE) find_shares<3>(s, first);
        if (s.columns - first == 2 * SIDE) find_shares<2>(s, first);
        if (s.columns - first == SIDE) find_shares<1>(s, first);

        moments m[TALL] = {};
        for (first = 0; first + (ACROSS - 1) * SIDE < s.frames; first += ACROSS * SIDE)
            filter_frames<ACROSS>(s, first, m);
        for (; first < s.frames; first += SIDE) filter_frames<1>(s, first, m);

        // Member t of each group writes tile t's pixel.
        double energy = 0;
        doppler_complex lag = {0, 0};
#pragma unroll
        for (int t = 0; t < TALL; t++) {
            const double sum = sum_over_group(m[t].energy);
            const doppler_complex lags = {sum_over_group(m[t].lag.x), sum_over_group(m[t].lag.y)};
            if (lane_member() == t) energy = sum, lag = lags;
        }
        const int64_t own = pixel + lane_member() * SIDE;
        if (lane_member() < TALL && own < job.pixels)
            doppler_write(&job, map * job.pixels + own, energy, lag);
    }
}

void filter(pentad_call *call, const doppler_job *job, const doppler_complex *bases)
{
    const int64_t strips = job->maps * pentad_ceil_div(job->pixels, STRIP_PIXELS);
    const auto shape = pentad_shape_resident(call->ctx, map_strips, strips, WARPS, THREADS);
    void *work = pentad_call_scratch(
        call, shape.blocks * WARPS * STRIP_PIXELS * doppler_basis_columns(job), sizeof(double2));
    if (call->status == PENTAD_OK)
        call->status =
            pentad_launch(call->ctx, map_strips, shape, *job,
                          reinterpret_cast<const double2 *>(bases), static_cast<double2 *>(work));
}

} // namespace

const pentad_doppler_kernels pentad_doppler_kernels_cuda = {correlate, filter};
