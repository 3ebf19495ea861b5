// The GPU's first pass: an enclosure of the sum.
#include "reduce/cuda.cuh"

namespace
{

constexpr int THREADS = 512;
constexpr int BLOCKS_PER_SM = 2; // Leaves 64 registers, to hold the loads in flight.
constexpr int WARPS = THREADS / WARP_SIZE;
constexpr int LOADS = 4; // In flight for each thread and array.
constexpr int TILE = THREADS * LOADS;

// What one load fetches.
template <typename Real> struct alignas(16) packet {
    static constexpr int LENGTH = 16 / sizeof(Real);
    Real at[LENGTH];
};

struct sum_pair {
    enclosure first, second;
};

template <typename Real> __device__ void add_product(enclosure *sum, double a, double b)
{
    const double rounded = a * b;
    if constexpr (sizeof(Real) == sizeof(float)) {
        enclosure_add(sum, rounded); // Exact: 48 bits, and far from the ends of the range.
    } else {
        enclosure_merge(sum, {rounded, __fma_rd(a, b, -rounded), __fma_ru(a, b, -rounded)});
    }
}

template <typename Real, enclosure_form FORM>
__device__ void add_packets(sum_pair &sums, const packet<Real> &x, const packet<Real> &y)
{
#pragma unroll
    for (int k = 0; k < packet<Real>::LENGTH; k += 2) {
        const double a = x.at[k];
        const double b = x.at[k + 1];
        const double c = y.at[k];
        const double d = y.at[k + 1];
        if constexpr (FORM == FORM_VALUES) {
            enclosure_add(&sums.first, a);
            enclosure_add(&sums.second, b);
        } else if constexpr (FORM == FORM_SQUARES || FORM == FORM_PRODUCTS) {
            add_product<Real>(&sums.first, a, c);
            add_product<Real>(&sums.second, b, d);
        } else if constexpr (FORM == FORM_COMPLEX_SQUARES) {
            add_product<Real>(&sums.first, a, a);
            add_product<Real>(&sums.second, a + a, b);
            add_product<Real>(&sums.first, -b, b);
        } else {
            const double signed_b = FORM == FORM_CONJUGATE_PRODUCTS ? -b : b;
            add_product<Real>(&sums.first, a, c);
            add_product<Real>(&sums.second, a, d);
            add_product<Real>(&sums.first, -signed_b, d);
            add_product<Real>(&sums.second, signed_b, c);
        }
    }
}

template <typename Real> __device__ packet<Real> load_aligned(const Real *data, int64_t index)
{
    const int4 bits = __ldg(reinterpret_cast<const int4 *>(data) + index);
    packet<Real> loaded;
    memcpy(&loaded, &bits, sizeof loaded);
    return loaded;
}

template <typename Real>
__device__ packet<Real> load_padded(const Real *data, int64_t index, int64_t components)
{
    packet<Real> loaded;
#pragma unroll
    for (int k = 0; k < packet<Real>::LENGTH; k++) {
        const int64_t component = index * packet<Real>::LENGTH + k;
        loaded.at[k] = component < components ? __ldg(data + component) : 0;
    }
    return loaded;
}

// Adds this thread's share of the tiles from `tile` up to `end`, and leaves `tile` at its next.
template <typename Real, enclosure_form FORM, typename Load>
__device__ void add_tiles(sum_pair &sums, const Real *x, const Real *y, int64_t &tile, int64_t end,
                          Load load)
{
    constexpr bool READS_Y =
        FORM == FORM_PRODUCTS || FORM == FORM_COMPLEX_PRODUCTS || FORM == FORM_CONJUGATE_PRODUCTS;
    for (; tile < end; tile += gridDim.x) {
        packet<Real> from_x[LOADS];
        packet<Real> from_y[LOADS];
#pragma unroll
        for (int k = 0; k < LOADS; k++) {
            const int64_t index = (tile * LOADS + k) * THREADS + threadIdx.x;
            from_x[k] = load(x, index);
            from_y[k] = READS_Y ? load(y, index) : from_x[k];
        }
#pragma unroll
        for (int k = 0; k < LOADS; k++) add_packets<Real, FORM>(sums, from_x[k], from_y[k]);
    }
}

__device__ enclosure exchange(enclosure sum, int lane_mask)
{
    return {__shfl_xor_sync(ALL_LANES, sum.head, lane_mask),
            __shfl_xor_sync(ALL_LANES, sum.low, lane_mask),
            __shfl_xor_sync(ALL_LANES, sum.high, lane_mask)};
}

// Merges over the block: even threads their first sums, and odd ones their second. The results
// are in threads 0 and 1. A barrier must come between two calls.
__device__ enclosure merge_block(enclosure sum)
{
    __shared__ enclosure warps[2 * WARPS];
    const unsigned lane = threadIdx.x % WARP_SIZE;
    const unsigned warp = threadIdx.x / WARP_SIZE;
    for (int mask = 2; mask < WARP_SIZE; mask *= 2) enclosure_merge(&sum, exchange(sum, mask));
    if (lane < 2) warps[2 * warp + lane] = sum;
    __syncthreads();
    if (warp > 0) return sum;
    sum = warps[lane % (2 * WARPS)];
    for (int mask = 2; mask < 2 * WARPS; mask *= 2) enclosure_merge(&sum, exchange(sum, mask));
    return sum;
}

// Merges all threads' sums, then writes the result or else prepares for the exact pass.
__device__ void finish(const sum_pair &sums, bool is_real, reduce_output output, reduce_work *work,
                       unsigned *tickets)
{
    const unsigned part = threadIdx.x % 2;
    enclosure sum = part ? sums.second : sums.first;
    enclosure_merge(&sum, exchange(part ? sums.first : sums.second, 1));
    sum = merge_block(sum);
    if (threadIdx.x < 2) work->blocks[blockIdx.x][part] = sum;
    if (!is_last_block(tickets)) return;

    sum = {0, 0, 0};
#pragma unroll 4
    for (unsigned block = threadIdx.x / 2; block < gridDim.x; block += THREADS / 2) {
        const enclosure *other = &work->blocks[block][part];
        enclosure_merge(&sum, {__ldcg(&other->head), __ldcg(&other->low), __ldcg(&other->high)});
    }
    for (unsigned word = threadIdx.x / 2; word < ACCUMULATOR_WORDS; word += THREADS / 2)
        work->sums[part].words[word] = 0;
    sum = merge_block(sum);
    const enclosure second = exchange(sum, 1);
    if (threadIdx.x == 0) work->is_settled = enclosure_settle(sum, second, is_real, output);
}

// head + low <= the sum of the form's terms <= head + high
//
// Work:     resident blocks stride over tiles, and each thread keeps two enclosures. Blocks merge
//           by shuffles, and the last one to finish merges the blocks and rounds.
// Limit:    memory. A product costs 9 float64 operations from float32, and 13 from float64.
// Edges:    a ragged last tile, and arrays not aligned to 16 bytes, load component by component
//           and are padded with zeros.
// Rounding: heads add by TwoSum and bounds round outwards, so the order cannot change the result.
template <typename Real, enclosure_form FORM>
__global__ void __launch_bounds__(THREADS, BLOCKS_PER_SM)
    reduce_enclose(const Real *__restrict__ x, const Real *__restrict__ y, int64_t components,
                   bool is_real, reduce_output output, reduce_work *work, unsigned *tickets)
{
    pentad_await_previous_kernel();
    pentad_admit_next_kernel();
    constexpr int64_t TILE_COMPONENTS = int64_t{TILE} * packet<Real>::LENGTH;
    const uintptr_t addresses = reinterpret_cast<uintptr_t>(x) | reinterpret_cast<uintptr_t>(y);
    const int64_t whole_tiles = addresses % sizeof(packet<Real>) ? 0 : components / TILE_COMPONENTS;

    sum_pair sums = {};
    int64_t tile = blockIdx.x;
    add_tiles<Real, FORM>(sums, x, y, tile, whole_tiles, [](const Real *data, int64_t index) {
        return load_aligned(data, index);
    });
    add_tiles<Real, FORM>(
        sums, x, y, tile, pentad_ceil_div(components, TILE_COMPONENTS),
        [=](const Real *data, int64_t index) { return load_padded(data, index, components); });
    finish(sums, is_real, output, work, tickets);
}

template <typename Real>
pentad_status launch(pentad_context *ctx, const reduce_terms *terms, const reduce_job *job)
{
    static constexpr decltype(&reduce_enclose<Real, FORM_VALUES>) KERNELS[] = {
        reduce_enclose<Real, FORM_VALUES>,           reduce_enclose<Real, FORM_SQUARES>,
        reduce_enclose<Real, FORM_PRODUCTS>,         reduce_enclose<Real, FORM_COMPLEX_SQUARES>,
        reduce_enclose<Real, FORM_COMPLEX_PRODUCTS>, reduce_enclose<Real, FORM_CONJUGATE_PRODUCTS>};
    const auto kernel = KERNELS[enclosure_form_of(terms)];
    const int64_t components = terms->count * reduce_parts(terms->x_type);
    pentad_launch_shape shape =
        pentad_shape_resident(ctx, kernel, components, TILE * packet<Real>::LENGTH, THREADS);
    shape.blocks = pentad_max(1, pentad_min(shape.blocks, MOST_ENCLOSING_BLOCKS));
    shape.early = true;
    return pentad_launch(ctx, kernel, shape, static_cast<const Real *>(terms->x),
                         static_cast<const Real *>(terms->y), components, enclosure_is_real(terms),
                         job->output, static_cast<reduce_work *>(job->work), ticket_counter(ctx));
}

} // namespace

pentad_status pentad_reduce_enclose_cuda(pentad_context *ctx, const reduce_terms *terms,
                                         reduce_job *job)
{
    return pentad_component_type(terms->x_type) == PENTAD_FLOAT32 ? launch<float>(ctx, terms, job)
                                                                  : launch<double>(ctx, terms, job);
}
