// The GPU's first pass for two shapes in which the general kernel's bookkeeping would show: one
// dense run, and many sums of a few terms. Both take float32 or float64 as it is, and skip nothing.
#include "reduce/gpu/enclosure.cuh"

namespace
{

// ---- One dense run ----

constexpr int DENSE_BITS = 9;
constexpr int DENSE_THREADS = 1 << DENSE_BITS;
constexpr int DENSE_BLOCKS_PER_SM = 2; // Leaves 64 registers, to hold the loads in flight.

// head + low <= each sum <= head + high
//
// Work:     resident blocks stride over chunks, and the last to finish merges them and rounds.
// Limit:    memory, or for a short run the latency of two launches.
// Edges:    a ragged last chunk loads component by component, and is padded with zeros.
template <typename Terms, typename Real = typename Terms::Real>
__global__ void __launch_bounds__(DENSE_THREADS, DENSE_BLOCKS_PER_SM)
    reduce_enclose_dense(const Real *__restrict__ x, const Real *__restrict__ y, int64_t components,
                         bool conjugates, partial_sums *shares, const __grid_constant__ ending end)
{
    pentad_await_previous_kernel();
    pentad_admit_next_kernel();
    constexpr int PACKET = PACKET_LENGTH<Real>, LENGTH = BATCH_LENGTH<Real>;
    constexpr int64_t CHUNK = int64_t{DENSE_THREADS} * LENGTH;
    constexpr bool READS_Y = Terms::FORM >= FORM_PRODUCTS;

    bounded_sums<Terms> own = {};
    int64_t first = blockIdx.x * CHUNK;
    for (; first + CHUNK <= components; first += gridDim.x * CHUNK) {
        batch<Real> a, b;
#pragma unroll
        for (int k = 0; k < LENGTH; k += PACKET) {
            const int64_t at = first + k * DENSE_THREADS + threadIdx.x * PACKET;
            load_components<PACKET>(x + at, Real{0}, &a.at[k]);
            if (READS_Y) load_components<PACKET>(y + at, Real{0}, &b.at[k]);
        }
        add_components<Terms>(own, conjugates, a.at, READS_Y ? b.at : a.at, LENGTH, false);
    }
#pragma unroll 4
    for (int64_t at = first + threadIdx.x * Terms::PARTS; at < components;
         at += DENSE_THREADS * Terms::PARTS)
        add_terms<Terms>(own, conjugates, x + at, y + at);
    own.excuse_overflow();
    merge_team<Terms::USED, DENSE_THREADS>(own, 0, DENSE_BITS);

    if (gridDim.x > 1) {
        if (threadIdx.x == 0) copy_partial<Terms::USED>(shares[blockIdx.x], own);
        if (!is_last_block(end.doubts.counters->tickets, gridDim.x)) return;
        own = {};
        for (unsigned other = threadIdx.x; other < gridDim.x; other += DENSE_THREADS)
            merge_partial<Terms::USED>(own, shares[other]);
        merge_team<Terms::USED, DENSE_THREADS>(own, 0, DENSE_BITS);
    }
    if (threadIdx.x == 0) write_output<Terms::USED>(end, own, 0, 0);
}

template <typename Real>
void launch_dense(pentad_call *call, const reduce_problem *p, const ending &end)
{
    const auto kernel =
        with_terms<Real>(p, [](auto terms) { return reduce_enclose_dense<decltype(terms)>; });
    const int64_t components = p->reduced.count * reduce_parts(p);
    pentad_launch_shape shape = pentad_shape_resident(
        call->ctx, kernel, components, DENSE_THREADS * BATCH_LENGTH<Real>, DENSE_THREADS);
    shape.early = true;
    auto *shares =
        static_cast<partial_sums *>(pentad_call_scratch(call, shape.blocks, sizeof(partial_sums)));
    if (call->status != PENTAD_OK) return;
    call->status =
        pentad_launch(call->ctx, kernel, shape, static_cast<const Real *>(p->x.data),
                      static_cast<const Real *>(p->y.data), components, p->conjugates, shares, end);
}

bool is_dense_run(const reduce_problem *p)
{
    const reduce_place stride = p->reduced.axes[0].stride;
    return p->kept.count == 1 && stride.x == reduce_parts(p) && stride.y == stride.x &&
           plan_chunks(p, 0).packets > 0;
}

// ---- Many short sums ----

constexpr int SHORT_THREADS = 256;
constexpr int MOST_SHORT_TERMS = 12;

// One operand's elements of the output that a thread is at.
template <typename Real> struct cursor {
    const Real *first;
    int64_t output_step, term_step, part_step;

    // Loads some terms, and asks for the same ones of the output `ahead` components on.
    template <int PARTS, int LENGTH>
    __device__ void load(int from, int terms, int64_t ahead, Real (&to)[LENGTH]) const
    {
        const Real *at = first + from * term_step;
#pragma unroll
        for (int k = 0; k < LENGTH; k += PARTS, at += term_step) {
            if (from + k / PARTS >= terms) break;
            to[k] = __ldg(at);
            if (PARTS == 2) to[k + PARTS - 1] = __ldg(at + part_step);
            asm volatile("prefetch.global.L2 [%0];" : : "l"(at + ahead));
        }
    }
};

// head + low <= each sum of each output <= head + high
//
// Work:     a thread takes one output after another, and fetches the next one's terms meanwhile.
// Limit:    instructions, half of them in the rounding.
template <typename Terms, typename Real = typename Terms::Real>
__global__ void __launch_bounds__(SHORT_THREADS, Terms::FORM >= FORM_PRODUCTS ? 3 : 4)
    reduce_enclose_short(cursor<Real> x, cursor<Real> y, int terms, int64_t outputs,
                         int64_t result_step, bool conjugates, const __grid_constant__ ending end)
{
    pentad_await_previous_kernel();
    pentad_admit_next_kernel();
    constexpr int PARTS = Terms::PARTS, LOADS = 4;
    constexpr bool READS_Y = Terms::FORM >= FORM_PRODUCTS;
    const int64_t threads = int64_t{gridDim.x} * SHORT_THREADS;
    int64_t output = int64_t{blockIdx.x} * SHORT_THREADS + threadIdx.x;
    x.first += output * x.output_step;
    y.first += output * y.output_step;
    const int64_t x_jump = threads * x.output_step, y_jump = threads * y.output_step;

    for (; output < outputs; output += threads, x.first += x_jump, y.first += y_jump) {
        const bool has_next = output < outputs - threads;
        bounded_sums<Terms> own = {};
#pragma unroll 1
        for (int from = 0; from < terms; from += LOADS) {
            Real a[LOADS * PARTS] = {}, b[LOADS * PARTS] = {};
            x.template load<PARTS>(from, terms, has_next ? x_jump : 0, a);
            if (READS_Y) y.template load<PARTS>(from, terms, has_next ? y_jump : 0, b);
            add_components<Terms>(own, conjugates, a, READS_Y ? b : a, (terms - from) * PARTS,
                                  false);
        }
        own.excuse_overflow();
        write_output<Terms::USED>(end, own, output, output * result_step);
    }
}

template <typename Real>
void launch_short(pentad_call *call, const reduce_problem *p, const ending &end)
{
    const auto kernel =
        with_terms<Real>(p, [](auto terms) { return reduce_enclose_short<decltype(terms)>; });
    const reduce_place across = p->kept.axes[0].stride, along = p->reduced.axes[0].stride;
    const cursor<Real> x = {static_cast<const Real *>(p->x.data), across.x, along.x,
                            p->x.part_stride};
    const cursor<Real> y = {static_cast<const Real *>(p->y.data), across.y, along.y,
                            p->y.part_stride};
    pentad_launch_shape shape =
        pentad_shape_resident(call->ctx, kernel, p->kept.count, SHORT_THREADS, SHORT_THREADS);
    shape.early = true;
    call->status = pentad_launch(call->ctx, kernel, shape, x, y, static_cast<int>(p->reduced.count),
                                 p->kept.count, across.result, p->conjugates, end);
}

} // namespace

bool pentad_reduce_enclose_plain_cuda(pentad_call *call, const reduce_problem *p, const ending &end)
{
    if (!has_own_type(p) || p->skips_nan || p->kept.rank > 1 || p->reduced.rank > 1) return false;
    const bool is_single = p->width == WIDTH_FLOAT32;
    if (p->reduced.count <= MOST_SHORT_TERMS)
        (is_single ? launch_short<float> : launch_short<double>)(call, p, end);
    else if (is_dense_run(p))
        (is_single ? launch_dense<float> : launch_dense<double>)(call, p, end);
    else
        return false;
    return true;
}
