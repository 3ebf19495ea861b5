// The meeting of two tiles on the GPU: the inner loop of direct summation.
//
// Templates take the LAW, the arithmetic type, the DIMENSIONS, and the COMPONENTS of a body's sum,
// which are one more if the potential is wanted.
#ifndef PENTAD_NBODY_MEET_CUH
#define PENTAD_NBODY_MEET_CUH

#include <cuda/atomic>

#include "nbody/pull.cuh"

// The targets that one lane keeps in registers.
template <typename Real> constexpr int TARGETS = IS_SINGLE<Real> ? 8 : 4;
template <typename Real> constexpr int TILE = TARGETS<Real> * WARP_SIZE;

// On one multiprocessor, which sets the registers of each.
template <nbody_law LAW, typename Real, int COMPONENTS>
constexpr int RESIDENT_WARPS = LAW == NBODY_PLUMMER && IS_SINGLE<Real> && COMPONENTS <= 3 ? 16 : 12;

// The bound allows float32 some 16 additions in a row, and float64 some 64.
template <typename Real> constexpr int SOURCES_PER_FOLD = IS_SINGLE<Real> ? 16 : 32;

// How many lanes in turn add to a source's reaction before it goes home.
template <typename Real> constexpr int RIDE = IS_SINGLE<Real> ? 1 : 4;

template <typename Real> struct alignas(16) packed_body {
    Real position[3], mass;
};

template <typename Real> struct alignas(2 * sizeof(Real)) long_sum {
    Real total, running;
};

// Round r adds to ledger r % ledgers, so rounds that run together seldom wait for each other.
template <typename Real> struct tournament {
    int count, tiles, ledgers;
    int first_round, rounds; // This rank's, which are counted from its first.
    unsigned long long *next_meeting;
    int *turns;   // (ledger, tile): how many rounds have added to that page.
    Real *sizes2; // The law's squared length, for each body.
    packed_body<Real> *bodies;
    long_sum<Real> *sums; // (ledger, tile, component, body).
};

template <int COMPONENTS, typename Real>
static __device__ long_sum<Real> *ledger_page(const tournament<Real> &all, int ledger, int tile)
{
    return all.sums + (int64_t{ledger} * all.tiles + tile) * COMPONENTS * TILE<Real>;
}

template <typename Real, int COMPONENTS> struct target {
    packed_body<Real> body;
    Real size2; // Unless the law is NBODY_PLUMMER.
    Real total[COMPONENTS], running[COMPONENTS];
};

// A source in shared memory, and later its reaction. An odd multiple of 16 bytes avoids conflicts.
template <typename Real> union source_slot {
    packed_body<Real> body;
    Real reaction[IS_SINGLE<Real> ? 4 : 6];
};

// One source against a lane's targets, of which number `self` is that source, if any is.
template <nbody_law LAW, int DIMENSIONS, typename Real, int COMPONENTS>
static __device__ __forceinline__ void
pull_targets(target<Real, COMPONENTS> (&targets)[TARGETS<Real>], const packed_body<Real> source,
             Real size2, int self, Real (&reaction)[COMPONENTS])
{
#pragma unroll
    for (int t = 0; t < TARGETS<Real>; t++) {
        target<Real, COMPONENTS> &own = targets[t];
        Real d[DIMENSIONS], r2 = LAW == NBODY_PLUMMER ? size2 : max(size2, own.size2);
        for (int axis = 0; axis < DIMENSIONS; axis++) {
            d[axis] = source.position[axis] - own.body.position[axis];
            r2 = fma(d[axis], d[axis], r2);
        }
        const Real cube = t == self ? 0 : inverse_cube(r2);
        const Real pull = source.mass * cube, push = own.body.mass * cube;

        // In this order each operation shares an operand with the last, which saves a read.
        for (int axis = 0; axis < DIMENSIONS; axis++)
            own.running[axis] = fma(pull, d[axis], own.running[axis]);
        if constexpr (COMPONENTS > DIMENSIONS) {
            own.running[DIMENSIONS] = fma(pull, r2, own.running[DIMENSIONS]);
            reaction[DIMENSIONS] = fma(push, r2, reaction[DIMENSIONS]);
        }
        for (int axis = DIMENSIONS - 1; axis >= 0; axis--)
            reaction[axis] = fma(-push, d[axis], reaction[axis]);
    }
}

// The same under the spline. Most pairs lie beyond its reach, so the warp first asks if any is not.
template <typename Real, int COMPONENTS>
static __device__ __forceinline__ void
pull_by_spline(target<Real, COMPONENTS> (&targets)[TARGETS<Real>], const packed_body<Real> source,
               Real size2, int self, Real (&reaction)[COMPONENTS])
{
    Real d[TARGETS<Real>][3], r2[TARGETS<Real>];
    bool is_near = false;
#pragma unroll
    for (int t = 0; t < TARGETS<Real>; t++) {
        r2[t] = SMALLEST<Real>;
        for (int axis = 0; axis < 3; axis++) {
            d[t][axis] = source.position[axis] - targets[t].body.position[axis];
            r2[t] = fma(d[t][axis], d[t][axis], r2[t]);
        }
        is_near |= r2[t] < targets[t].size2;
        is_near |= r2[t] < size2;
    }
    const auto add = [&](int t, Real cube, Real depth) {
        target<Real, COMPONENTS> &own = targets[t];
        if (t == self) cube = depth = 0;
        const Real pull = source.mass * cube, push = own.body.mass * cube;
        for (int axis = 0; axis < 3; axis++)
            own.running[axis] = fma(pull, d[t][axis], own.running[axis]);
        for (int axis = 2; axis >= 0; axis--)
            reaction[axis] = fma(-push, d[t][axis], reaction[axis]);
        for (int c = 3; c < COMPONENTS; c++) {
            own.running[c] = fma(source.mass, depth, own.running[c]);
            reaction[c] = fma(own.body.mass, depth, reaction[c]);
        }
    };
    if (__any_sync(ALL_LANES, is_near)) {
#pragma unroll
        for (int t = 0; t < TARGETS<Real>; t++) {
            const auto pair = spline(r2[t], max(size2, targets[t].size2));
            add(t, pair.pull, pair.depth);
        }
    } else {
#pragma unroll
        for (int t = 0; t < TARGETS<Real>; t++) {
            const Real cube = inverse_cube(r2[t]);
            add(t, cube, cube * r2[t]);
        }
    }
}

// The warp's targets against the 32 sources of one `group`, whose slots then hold their reactions.
// At each offset a lane meets source lane ^ offset, so the same shuffle takes a reaction home.
template <nbody_law LAW, int DIMENSIONS, bool SAME_TILE, typename Real, int COMPONENTS>
static __device__ __forceinline__ void
meet_group(target<Real, COMPONENTS> (&targets)[TARGETS<Real>], source_slot<Real> *slots, int group,
           const Real *sizes2, Real common_size2)
{
    constexpr int UNROLL = 4;
    const int lane = static_cast<int>(threadIdx.x);
    Real reaction[COMPONENTS] = {};
#pragma unroll 1
    for (int stretch = 0; stretch < WARP_SIZE; stretch += SOURCES_PER_FOLD<Real>) {
#pragma unroll 1
        for (int first = stretch; first < stretch + SOURCES_PER_FOLD<Real>; first += UNROLL) {
            Real riding[COMPONENTS] = {}, arrived[COMPONENTS];
#pragma unroll
            for (int k = 0; k < UNROLL; k++) {
                const int source = lane ^ (first + k);
                const int self = SAME_TILE && first + k == 0 ? group : -1;
                const Real size2 = LAW == NBODY_PLUMMER ? common_size2 : sizes2[source];
                if constexpr (LAW == NBODY_SPLINE)
                    pull_by_spline(targets, slots[source].body, size2, self, riding);
                else
                    pull_targets<LAW, DIMENSIONS>(targets, slots[source].body, size2, self, riding);
                const bool home = (k + 1) % RIDE<Real> == 0;
                for (int c = 0; c < COMPONENTS && !SAME_TILE; c++) {
                    riding[c] = home ? __shfl_sync(ALL_LANES, riding[c], source)
                                     : __shfl_xor_sync(ALL_LANES, riding[c], k ^ (k + 1));
                    if (!home) continue;
                    arrived[c] = k < RIDE<Real> ? riding[c] : arrived[c] + riding[c];
                    riding[c] = 0;
                }
            }
            for (int c = 0; c < COMPONENTS && !SAME_TILE; c++) reaction[c] += arrived[c];
        }
#pragma unroll
        for (target<Real, COMPONENTS> &own : targets)
            for (int c = 0; c < COMPONENTS; c++) NBODY_FOLD(Real, own.total[c], own.running[c]);
    }
    __syncwarp();
    for (int c = 0; c < COMPONENTS; c++) slots[lane].reaction[c] = reaction[c];
}

// Adds partial(t, component) to a page of a ledger. The first turn finds it undefined.
template <int COMPONENTS, typename Real, typename Partial>
static __device__ __forceinline__ void add_to_page(long_sum<Real> *page, int turn, Partial partial)
{
    const auto entry = [&](int t, int c) -> long_sum<Real> & {
        return page[c * TILE<Real> + t * WARP_SIZE + threadIdx.x];
    };
    long_sum<Real> sums[TARGETS<Real>][COMPONENTS] = {};
#pragma unroll
    for (int t = 0; t < TARGETS<Real>; t++)
        for (int c = 0; c < COMPONENTS && turn > 0; c++) sums[t][c] = entry(t, c);
#pragma unroll
    for (int t = 0; t < TARGETS<Real>; t++)
        for (int c = 0; c < COMPONENTS; c++) {
            sums[t][c].running += partial(t, c);
            NBODY_FOLD(Real, sums[t][c].total, sums[t][c].running);
            entry(t, c) = sums[t][c];
        }
}

// For each pair of two tiles, with d = r_j - r_i and c the law's pull, such as
// (|d|^2 + softening^2)^(-3/2): a_i += m_j c d and a_j -= m_i c d.
//
// Work:     a block is one warp and holds one meeting, with its targets in registers and its
//           sources in shared memory.
// Limit:    a pair takes 17 float32 instructions, whose operands saturate the register file, or 20
//           of float64, which saturate its units.
// Edges:    groups of nothing but padding are skipped. A tile that meets itself sums one way only,
//           and is the only one to test for a body's own pull.
// Rounding: short sums are folded into long ones. A meeting adds to a ledger only in its turn, so
//           runs repeat bit for bit. Meetings are numbered as they start and wait only for lower
//           numbers, so there is no deadlock.
template <nbody_law LAW, typename Real, int DIMENSIONS, int COMPONENTS>
static __global__ void __launch_bounds__(WARP_SIZE, RESIDENT_WARPS<LAW, Real, COMPONENTS>)
    meet_tiles(const tournament<Real> all)
{
    __shared__ source_slot<Real> slots[TARGETS<Real>][WARP_SIZE];
    __shared__ Real sizes2[TARGETS<Real>][WARP_SIZE];
    const int lane = static_cast<int>(threadIdx.x);
    const int64_t ticket = lane == 0 ? static_cast<int64_t>(atomicAdd(all.next_meeting, 1)) : 0;
    const int64_t earlier = int64_t{all.first_round} * nbody_meetings_per_round(all.tiles);
    nbody_meeting meeting =
        nbody_meeting_number(all.tiles, earlier + __shfl_sync(ALL_LANES, ticket, 0));
    meeting.round -= all.first_round;
    const bool same_tile = meeting.targets == meeting.sources;

    target<Real, COMPONENTS> targets[TARGETS<Real>] = {};
#pragma unroll
    for (int t = 0; t < TARGETS<Real>; t++) {
        targets[t].body = all.bodies[meeting.targets * TILE<Real> + t * WARP_SIZE + lane];
        slots[t][lane].body = all.bodies[meeting.sources * TILE<Real> + t * WARP_SIZE + lane];
        if (LAW == NBODY_PLUMMER) continue;
        targets[t].size2 = all.sizes2[meeting.targets * TILE<Real> + t * WARP_SIZE + lane];
        sizes2[t][lane] = all.sizes2[meeting.sources * TILE<Real> + t * WARP_SIZE + lane];
    }
    const Real size2 = all.sizes2[0];
    __syncwarp();

    const int sources = min(all.count - meeting.sources * TILE<Real>, TILE<Real>);
    for (int group = 0; group * WARP_SIZE < sources && same_tile; group++)
        meet_group<LAW, DIMENSIONS, true>(targets, slots[group], group, sizes2[group], size2);
    for (int group = 0; group * WARP_SIZE < sources && !same_tile; group++)
        meet_group<LAW, DIMENSIONS, false>(targets, slots[group], group, sizes2[group], size2);

    // Lane 0 watches the targets' page, and lane 1 the sources'.
    const int ledger = meeting.round % all.ledgers, turn = meeting.round / all.ledgers;
    const cuda::atomic_ref<int, cuda::thread_scope_device> turns_taken(
        all.turns[ledger * all.tiles + (lane == 0 ? meeting.targets : meeting.sources)]);
    while (turns_taken.load(cuda::memory_order_acquire) != turn) __nanosleep(200);
    __syncwarp();
    add_to_page<COMPONENTS>(ledger_page<COMPONENTS>(all, ledger, meeting.targets), turn,
                            [&](int t, int c) { return targets[t].total[c]; });
    if (!same_tile)
        add_to_page<COMPONENTS>(ledger_page<COMPONENTS>(all, ledger, meeting.sources), turn,
                                [&](int t, int c) { return slots[t][lane].reaction[c]; });
    __syncwarp();
    if (lane < (same_tile ? 1 : 2)) turns_taken.store(turn + 1, cuda::memory_order_release);
}

#endif
