// Direct summation on the GPU: a warp for each body if they are few, and otherwise tiles.
#include "nbody/meet.cuh"

// ---- The card's speed ----

constexpr int H100_MULTIPROCESSORS = 114; // In its smallest model.
constexpr int H100_DOUBLE_SLOWDOWN = 2;

// Of float64 beside float32. The driver is slow to answer, so the last answer is kept.
static int double_slowdown(const pentad_context *ctx)
{
    constexpr int SLOWEST = 64;
    static thread_local int device = -1, slowdown = 0;
    if (device == ctx->device) return slowdown;
    if (cudaDeviceGetAttribute(&slowdown, cudaDevAttrSingleToDoublePrecisionPerfRatio,
                               ctx->device) != cudaSuccess)
        slowdown = SLOWEST;
    device = ctx->device;
    return slowdown;
}

double pentad_nbody_cuda_relative_speed(const pentad_context *ctx, const nbody_system *system)
{
    const double width =
        fmin(1, static_cast<double>(ctx->gpu_info.multiprocessors) / H100_MULTIPROCESSORS);
    if (system->single && !pentad_nbody_cuda_is_small(ctx, system)) return width;
    return width * fmin(1, static_cast<double>(H100_DOUBLE_SLOWDOWN) / double_slowdown(ctx));
}

// ---- Few bodies ----

template <nbody_law LAW>
static __global__ void __launch_bounds__(THREADS)
    sum_each_body(const nbody_field field, pentad_fault_slot *fault)
{
    const int body = static_cast<int>((blockIdx.x * THREADS + threadIdx.x) / WARP_SIZE);
    if (body < field.system.count) raise_if_any(fault, nbody_input_fault(&field, body));
    sum_one_body<LAW>(field, body < field.system.count ? body : NO_BODY, fault);
}

// Up to here tiles cannot fill the GPU. Cards with slow float64 turn to float32 tiles sooner.
bool pentad_nbody_cuda_is_small(const pentad_context *ctx, const nbody_system *system)
{
    if (system->count > 3072) return false;
    return system->count <= 512 || !system->single || double_slowdown(ctx) <= H100_DOUBLE_SLOWDOWN;
}

// ---- Before and after the meetings ----

// The bits of doubles that are not negative, which order as the doubles do.
struct extremes {
    unsigned long long farthest, heaviest;
};

static __device__ void raise_to_warp_maximum(unsigned long long *extreme, double value)
{
    for (int distance = WARP_SIZE / 2; distance > 0; distance /= 2)
        value = fmax(value, __shfl_xor_sync(ALL_LANES, value, distance));
    if (threadIdx.x % WARP_SIZE == 0) atomicMax(extreme, __double_as_longlong(value));
}

static __global__ void __launch_bounds__(THREADS)
    survey_bodies(const nbody_field field, extremes *found, pentad_fault_slot *fault)
{
    const int64_t body = blockIdx.x * THREADS + threadIdx.x;
    double farthest = 0, heaviest = 0;
    if (body < field.system.count) {
        raise_if_any(fault, nbody_input_fault(&field, body));
        for (int axis = 0; axis < 3; axis++)
            farthest = fmax(farthest, fabs(nbody_coordinate(&field, body, axis)));
        heaviest = fabs(nbody_mass(&field, body));
    }
    raise_to_warp_maximum(&found->farthest, farthest);
    raise_to_warp_maximum(&found->heaviest, heaviest);
}

static __device__ nbody_scales scales_for(const nbody_field &field, const extremes *found)
{
    return nbody_choose_scales(&field.system,
                               __longlong_as_double(static_cast<long long>(found->farthest)),
                               __longlong_as_double(static_cast<long long>(found->heaviest)));
}

template <typename Real>
static __global__ void __launch_bounds__(THREADS)
    pack_bodies(const nbody_field field, const extremes *found, const tournament<Real> all)
{
    const int64_t body = blockIdx.x * THREADS + threadIdx.x;
    if (body >= static_cast<int64_t>(all.tiles) * TILE<Real>) return;
    const nbody_scales scales = scales_for(field, found);
    packed_body<Real> packed;
    for (int axis = 0; axis < 3; axis++)
        packed.position[axis] =
            static_cast<Real>(nbody_scaled_coordinate(&field, scales, body, axis));
    packed.mass = static_cast<Real>(nbody_scaled_mass(&field, scales, body));
    all.bodies[body] = packed;
    all.sizes2[body] = static_cast<Real>(nbody_scaled_size_squared(&field, scales, body));
}

template <typename Real, int DIMENSIONS, int COMPONENTS>
static __device__ void add_ledgers(const tournament<Real> &all, int body,
                                   double (&totals)[NBODY_COMPONENTS])
{
    double running[COMPONENTS] = {};
#pragma unroll 8
    for (int ledger = 0; ledger < all.ledgers; ledger++) {
        const long_sum<Real> *sums = ledger_page<COMPONENTS>(all, ledger, body / TILE<Real>);
        for (int c = 0; c < COMPONENTS; c++) {
            running[c] += sums[c * TILE<Real> + body % TILE<Real>].total;
            NBODY_FOLD(double, totals[c < DIMENSIONS ? c : NBODY_POTENTIAL], running[c]);
        }
    }
}

// This rank's part of each sum, as (component, body), for the ring.
template <typename Real, int DIMENSIONS, int COMPONENTS>
static __global__ void __launch_bounds__(THREADS)
    total_ledgers(const tournament<Real> all, double *parts)
{
    const int body = static_cast<int>(thread_number());
    if (body >= all.count) return;
    double totals[NBODY_COMPONENTS] = {};
    add_ledgers<Real, DIMENSIONS, COMPONENTS>(all, body, totals);
    for (int c = 0; c < COMPONENTS; c++)
        parts[int64_t{c} * all.count + body] = totals[c < DIMENSIONS ? c : NBODY_POTENTIAL];
}

// A thread stores its body's sums, from the ledgers or from the `ring` if there is one. Its warp
// then sums again each body that the tiles failed, unless the input is at fault.
template <nbody_law LAW, typename Real, int DIMENSIONS, int COMPONENTS>
static __global__ void __launch_bounds__(THREADS)
    finish_bodies(const nbody_field field, const extremes *found, const tournament<Real> all,
                  const double *ring, pentad_fault_slot *fault)
{
    const int body = static_cast<int>(blockIdx.x * THREADS + threadIdx.x);
    bool failed = false;
    if (body < field.system.count) {
        double totals[NBODY_COMPONENTS] = {};
        if (!ring) add_ledgers<Real, DIMENSIONS, COMPONENTS>(all, body, totals);
        for (int c = 0; c < COMPONENTS && ring; c++)
            totals[c < DIMENSIONS ? c : NBODY_POTENTIAL] = ring[int64_t{c} * all.count + body];
        failed = !nbody_store_scaled(&field, scales_for(field, found), body, totals) &&
                 __ldcg(fault) >= nbody_fault(NBODY_COINCIDENT, 0, 0);
    }
    const int first_of_warp = body - body % WARP_SIZE;
    for (unsigned lanes = __ballot_sync(ALL_LANES, failed); __syncthreads_or(lanes != 0) != 0;
         lanes &= lanes - 1)
        sum_one_body<LAW>(field,
                          lanes != 0 ? first_of_warp + __ffs(static_cast<int>(lanes)) - 1 : NO_BODY,
                          fault);
}

// ---- Work space ----

struct work_header {
    extremes found;
    unsigned long long next_meeting;
};

// Byte offsets. The header and the turns come first, and start each evaluation as zeros.
struct work_layout {
    int tiles, ledgers;
    size_t bodies, sizes2, sums, end;
};

template <typename Real> static work_layout lay_out(const pentad_context *ctx, int64_t count)
{
    const int tiles = nbody_tile_count(count, TILE<Real>);
    // Ledgers for a third of the meetings that run at once, whose queues are then short.
    const int64_t unqueued =
        int64_t{ctx->gpu_info.multiprocessors} * RESIDENT_WARPS<NBODY_PLUMMER, Real, 3> / 3;
    const int ledgers = static_cast<int>(
        pentad_min(pentad_ceil_div(unqueued, nbody_meetings_per_round(tiles)), tiles));

    const size_t pages = static_cast<size_t>(ledgers) * tiles;
    const size_t bodies =
        pentad_round_up(static_cast<int64_t>(sizeof(work_header) + pages * sizeof(int)), 256);
    const size_t sizes2 = bodies + sizeof(packed_body<Real>) * TILE<Real> * tiles;
    const size_t sums = sizes2 + sizeof(Real) * TILE<Real> * tiles;
    const size_t end = sums + sizeof(long_sum<Real>) * NBODY_COMPONENTS * TILE<Real> * pages;
    return {tiles, ledgers, bodies, sizes2, sums, end};
}

size_t pentad_nbody_cuda_mutual_bytes(const pentad_context *ctx, const nbody_system *system)
{
    if (pentad_nbody_cuda_is_small(ctx, system)) return 0;
    return (system->single ? lay_out<float> : lay_out<double>)(ctx, system->count).end;
}

// ---- Launchers ----

template <nbody_law LAW, typename Real, int DIMENSIONS, int COMPONENTS>
static pentad_status hold_meetings(pentad_context *ctx, const nbody_field &field,
                                   const tournament<Real> &all)
{
    const int64_t meetings = int64_t{all.rounds} * nbody_meetings_per_round(all.tiles);
    const double pairs = PAIRS_PER_LAUNCH * pentad_nbody_cuda_relative_speed(ctx, &field.system);
    const auto per_launch = static_cast<int64_t>(ceil(pairs / (TILE<Real> * TILE<Real>)));
    for (int64_t held = 0; held < meetings; held += per_launch) {
        PENTAD_TRY(
            report_launches(ctx, field, static_cast<double>(held) / static_cast<double>(meetings)));
        PENTAD_TRY(pentad_launch(ctx, meet_tiles<LAW, Real, DIMENSIONS, COMPONENTS>,
                                 {pentad_min(per_launch, meetings - held), WARP_SIZE}, all));
    }
    return PENTAD_OK;
}

template <nbody_law LAW, typename Real, int DIMENSIONS, int COMPONENTS>
static pentad_status sum_tiles(pentad_context *ctx, const nbody_field &field,
                               pentad_fault_slot *fault)
{
    const int64_t count = field.system.count;
    const work_layout layout = lay_out<Real>(ctx, count);
    auto *header = static_cast<work_header *>(field.work);
    auto *bytes = static_cast<char *>(field.work);
    const nbody_share own = pentad_nbody_share(ctx, &field, layout.tiles);
    const int rounds = static_cast<int>(own.end - own.first);
    const tournament<Real> all = {static_cast<int>(count),
                                  layout.tiles,
                                  rounds < layout.ledgers ? rounds : layout.ledgers,
                                  static_cast<int>(own.first),
                                  rounds,
                                  &header->next_meeting,
                                  reinterpret_cast<int *>(header + 1),
                                  reinterpret_cast<Real *>(bytes + layout.sizes2),
                                  reinterpret_cast<packed_body<Real> *>(bytes + layout.bodies),
                                  reinterpret_cast<long_sum<Real> *>(bytes + layout.sums)};
    const pentad_launch_shape each_body =
        pentad_shape_covering(int64_t{layout.tiles} * TILE<Real>, THREADS, THREADS);

    PENTAD_TRY(pentad_zero_bytes(ctx, header, PENTAD_DEVICE, layout.bodies));
    PENTAD_TRY(pentad_launch(ctx, survey_bodies, each_body, field, &header->found, fault));
    PENTAD_TRY(pentad_launch(ctx, pack_bodies<Real>, each_body, field, &header->found, all));
    PENTAD_TRY((hold_meetings<LAW, Real, DIMENSIONS, COMPONENTS>(ctx, field, all)));
    double *ring = field.ring ? static_cast<double *>(field.ring->totals.data) : nullptr;
    if (ring) {
        PENTAD_TRY(
            pentad_launch(ctx, total_ledgers<Real, DIMENSIONS, COMPONENTS>, each_body, all, ring));
        PENTAD_TRY(pentad_nbody_ring_add(ctx, field.ring, ring, COMPONENTS * count));
        PENTAD_TRY(find_fault_slot(ctx, field, &fault));
    }
    return pentad_launch(ctx, finish_bodies<LAW, Real, DIMENSIONS, COMPONENTS>, each_body, field,
                         &header->found, all, ring, fault);
}

// Only the commonest law has kernels for a plane.
template <nbody_law LAW, typename Real>
static pentad_status sum_tiles_in(pentad_context *ctx, const nbody_field &field,
                                  pentad_fault_slot *fault)
{
    auto *sum = field.potentials ? sum_tiles<LAW, Real, 3, 4> : sum_tiles<LAW, Real, 3, 3>;
    if constexpr (LAW == NBODY_PLUMMER)
        if (field.system.dimensions == 2)
            sum = field.potentials ? sum_tiles<LAW, Real, 2, 3> : sum_tiles<LAW, Real, 2, 2>;
    return sum(ctx, field, fault);
}

pentad_status pentad_nbody_cuda_sum_mutual(pentad_context *ctx, const nbody_field &field,
                                           pentad_fault_slot *fault)
{
    return under_law(field.system.law, [&](auto law) {
        constexpr nbody_law LAW = decltype(law)::value;
        if (pentad_nbody_cuda_is_small(ctx, &field.system))
            return pentad_launch(ctx, sum_each_body<LAW>,
                                 pentad_shape_covering(field.system.count, WARPS, THREADS), field,
                                 fault);
        return field.system.single ? sum_tiles_in<LAW, float>(ctx, field, fault)
                                   : sum_tiles_in<LAW, double>(ctx, field, fault);
    });
}
