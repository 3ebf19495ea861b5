// The walk of the tree on the GPU, and the forces that it finds.
//
// Work:     a warp takes a group and walks from the root. Far cells add to the group's local terms,
//           and each of its leaves then walks on from the near ones. Cells are tested and expanded
//           one to a lane. A list is worked off as it fills, so all of them fit in shared memory.
// Limit:    arithmetic, chiefly that of the pairs in neighbouring leaves. Every warp is at another
//           stage, so the code must fit the instruction cache: all walks share one copy of it.
// Rounding: only its own warp adds to a body, in an order that the tree fixes. Runs repeat bit for
//           bit whichever warp takes which group.
#ifndef PENTAD_NBODY_FMM_WALK_CUH
#define PENTAD_NBODY_FMM_WALK_CUH

#include "nbody/device.cuh"
#include "nbody/fmm/pulls.h"

constexpr int WALK_WARPS = 4;
constexpr int RESIDENT_BLOCKS = FMM_BITS == 32 ? 3 : 2; // More would spill an expansion.
constexpr int STACK_LENGTH = 448;
constexpr int LEAVES_PER_TICKET = 4;

static_assert(STACK_LENGTH > FMM_HEIGHT(FMM_MOST_ROUNDS) + 2 * WARP_SIZE, "see cells_to_pop()");

struct cell_list {
    int32_t *cells;
    int length;
    int count = 0;

    __device__ void append_if(bool condition, int32_t index)
    {
        const unsigned votes = __ballot_sync(ALL_LANES, condition);
        if (condition) cells[count + pentad_lanes_before(votes)] = index;
        count += __popc(votes);
    }

    __device__ bool is_nearly_full() const
    {
        return count > length - WARP_SIZE;
    }
};

constexpr int FAR_LENGTH = 320, NEAR_LENGTH = 128;
constexpr int GROUP_NEAR_LENGTH = FMM_BITS == 32 ? 256 : 512; // Finer tolerances need more.

// In shared memory.
struct warp_room {
    int32_t stack[STACK_LENGTH]; // A cell within a small one is the complement of its number.
    int32_t seeds[GROUP_NEAR_LENGTH + STACK_LENGTH]; // What a group's leaves walk on from.
    int32_t far[FAR_LENGTH], middle[WARP_SIZE], near[NEAR_LENGTH], near_ends[NEAR_LENGTH];
    fmm_walker walkers[2]; // These two are the leaf's and then the group's.
    real local[2][LOCAL_TERMS];
    fmm_body sources[WARP_SIZE];
    real source_sizes2[WARP_SIZE];
};

struct walk {
    const fmm_walker &walker;
    bool is_group;
    int32_t *stack;
    real *local;
    int height, seeds;
    cell_list far, middle, near;
};

// ---- Walks ----

static __device__ __forceinline__ void set_walker(warp_room &room, bool is_group,
                                                  const fmm_walker &walker)
{
    __syncwarp();
    if (pentad_lane() == 0) room.walkers[is_group] = walker;
    __syncwarp();
}

// A group lists its near cells as the seeds.
static __device__ __forceinline__ walk begin_walk(const fmm_cells &all, bool is_group,
                                                  bool from_root, int seeds, warp_room &room)
{
    if (pentad_lane() == 0 && from_root) room.stack[0] = all.tree.counters->cells.root;
    for (int k = pentad_lane(); k < LOCAL_TERMS; k += WARP_SIZE) room.local[is_group][k] = 0;
    __syncwarp();
    return {room.walkers[is_group],
            is_group,
            room.stack,
            room.local[is_group],
            from_root ? 1 : 0,
            from_root ? 0 : seeds,
            {room.far, FAR_LENGTH},
            {room.middle, WARP_SIZE},
            {is_group ? room.seeds : room.near, is_group ? GROUP_NEAR_LENGTH : NEAR_LENGTH}};
}

static __device__ __forceinline__ void top_up_stack(walk &w, const warp_room &room)
{
    const int count = min(w.seeds, WARP_SIZE - w.height);
    if (count <= 0) return;
    w.seeds -= count;
    if (pentad_lane() < count)
        w.stack[w.height + pentad_lane()] = room.seeds[w.seeds + pentad_lane()];
    w.height += count;
    __syncwarp();
}

// Decides on the cells at the top of the stack.
static __device__ __forceinline__ void take_step(const fmm_cells &all, walk &w)
{
    const int count = cells_to_pop(&all.tree, w.height, STACK_LENGTH, WARP_SIZE);
    w.height -= count;
    fmm_verdict verdict = CELL_IS_IGNORED;
    int32_t index = 0, left = 0, right = 0;
    if (pentad_lane() < count) {
        const int32_t entry = w.stack[w.height + pentad_lane()];
        index = entry < 0 ? ~entry : entry;
        const fmm_cell cell = all.cells[index];
        const cell_lanes numbers = in_every_lane(&cell);
        const bool is_far = is_far_from_target(&w.walker, &numbers);
        verdict = w.is_group ? group_verdict(&w.walker, index, &cell, is_far)
                             : leaf_verdict(&all, &w.walker, index, &cell, is_far, entry < 0);
        left = verdict == CELL_IS_OPENED_SMALL ? ~cell.left : cell.left;
        right = verdict == CELL_IS_OPENED_SMALL ? ~cell.right : cell.right;
    }
    __syncwarp();
    w.far.append_if(verdict == CELL_IS_FAR, index);
    w.near.append_if(verdict == CELL_IS_NEAR, index);
    w.middle.append_if(verdict == CELL_IS_MIDDLE, index);

    const unsigned opened = __ballot_sync(ALL_LANES, verdict >= CELL_IS_OPENED);
    if (verdict >= CELL_IS_OPENED) {
        int32_t *children = w.stack + w.height + 2 * pentad_lanes_before(opened);
        children[0] = left;
        children[1] = right;
    }
    w.height += 2 * __popc(opened);
    __syncwarp();
}

// Adds each term's sum over the warp to `totals`. At each turn a lane hands half of its terms to a
// partner and takes over the partner's other half, so all of them cost one shuffle each.
template <int COUNT, int DISTANCE = WARP_SIZE / 2>
static __device__ __forceinline__ void add_across_warp(const real (&terms)[COUNT], real *totals,
                                                       int wanted = COUNT)
{
    if constexpr (DISTANCE == 0) {
        for (int k = 0; k < COUNT; k++)
            if (k < wanted) totals[k] += terms[k];
    } else {
        constexpr int HALF = (COUNT + 1) / 2;
        const bool is_upper = (pentad_lane() & DISTANCE) != 0;
        real kept[HALF];
#pragma unroll
        for (int k = 0; k < HALF; k++) {
            const real lower = terms[k], upper = k + HALF < COUNT ? terms[k + HALF] : 0;
            kept[k] = (is_upper ? upper : lower) +
                      __shfl_xor_sync(ALL_LANES, is_upper ? lower : upper, DISTANCE);
        }
        add_across_warp<HALF, DISTANCE / 2>(kept, is_upper ? totals + HALF : totals,
                                            is_upper ? wanted - HALF : min(wanted, HALF));
    }
}

// Unless `is_last`, it leaves those that would not fill the warp.
static __device__ __forceinline__ void expand_far_cells(const fmm_cells &all, walk &w, bool is_last)
{
    if (w.far.count == 0) return;
    const int kept = is_last ? 0 : w.far.count % WARP_SIZE;
    real local[LOCAL_TERMS] = {};
    for (int k = kept + pentad_lane(); k < w.far.count; k += WARP_SIZE) {
        const fmm_cell cell = all.cells[w.far.cells[k]];
        const fmm_moments moments = all.moments[w.far.cells[k]];
        const cell_lanes numbers = in_every_lane(&cell);
        far_cell far;
        place_far_cell(&w.walker, &numbers, w.walker.target.centre, &far);
#pragma unroll
        for (int m = 0; m < MOMENTS; m++) far.moments[m] = moments.terms[m];
        add_local_terms(&far, w.walker.target.radius, local);
    }
    add_across_warp(local, w.local);
    w.far.count = kept;
    __syncwarp();
}

// ---- Pairs ----

static __device__ __forceinline__ pulled load_pulled(const fmm_cells &all, int32_t slot)
{
    const fmm_body body = all.bodies[slot];
    return {{body.position[0], body.position[1], body.position[2]}, size2_of(&all, slot), {}};
}

// Lanes past a leaf's last body repeat that one.
static __device__ __forceinline__ int32_t slot_in(const fmm_target &leaf, int body)
{
    return leaf.first + min(body, leaf.count - 1);
}

// Counts the bodies of the near leaves off in one row. Each leaf's number gives way to what must be
// added to a place in that row to give a slot. Returns the row's length.
static __device__ __forceinline__ int line_up_near_leaves(const fmm_cells &all, walk &w,
                                                          warp_room &room)
{
    int total = 0;
    for (int first = 0; first < w.near.count; first += WARP_SIZE) {
        const int k = first + pentad_lane();
        const int32_t *starts = all.tree.leaf_starts + (k < w.near.count ? w.near.cells[k] / 2 : 0);
        const int end =
            total + pentad_warp_running_sum(k < w.near.count ? starts[1] - starts[0] : 0);
        if (k < w.near.count) {
            room.near_ends[k] = end;
            w.near.cells[k] = starts[1] - end;
        }
        total = __shfl_sync(ALL_LANES, end, WARP_SIZE - 1);
    }
    __syncwarp();
    return total;
}

// Leaves are rarely full. So the warp splits into teams, each of which holds all of the targets,
// several to a lane, and takes a share of the sources. Only the last few targets then leave lanes
// idle, and a source that is read once serves several pairs.
constexpr int TEAM_SIZE = 8, TEAMS = WARP_SIZE / TEAM_SIZE;

template <nbody_law LAW, int TARGETS>
static __device__ __forceinline__ void pull_in_teams(const fmm_cells &all, const walk &w,
                                                     warp_room &room, int source_count, pulled &own)
{
    const int team = pentad_lane() / TEAM_SIZE;
    pulled targets[TARGETS];
    for (int t = 0; t < TARGETS; t++)
        targets[t] =
            load_pulled(all, slot_in(w.walker.target, t * TEAM_SIZE + pentad_lane() % TEAM_SIZE));

    int near = 0;
    fmm_body next;
    real next_size2 = 0;
    const auto fetch = [&](int place) {
        next = {};
        if (place >= source_count) return;
        while (place >= room.near_ends[near]) near++;
        next = all.bodies[place + w.near.cells[near]];
        if (LAW != NBODY_PLUMMER) next_size2 = size2_of(&all, place + w.near.cells[near]);
    };
    fetch(pentad_lane());
    for (int first = 0; first < source_count; first += WARP_SIZE) {
        __syncwarp();
        room.sources[pentad_lane()] = as_source(next);
        if (LAW != NBODY_PLUMMER) room.source_sizes2[pentad_lane()] = next_size2;
        __syncwarp();
        fetch(first + WARP_SIZE + pentad_lane());
#pragma unroll(LAW == NBODY_SPLINE ? 1 : 2)
        for (int k = 0; k < TEAM_SIZE; k++) {
            const fmm_body source = room.sources[k * TEAMS + team];
            const real size2 =
                LAW == NBODY_PLUMMER ? all.size2 : room.source_sizes2[k * TEAMS + team];
            for (pulled &target : targets) add_pull(LAW, &source, size2, &target);
        }
    }

    for (int t = 0; t < TARGETS; t++)
        for (int c = 0; c < NBODY_COMPONENTS; c++) {
            real sum = targets[t].sums[c];
            for (int distance = TEAM_SIZE; distance < WARP_SIZE; distance *= 2)
                sum += __shfl_xor_sync(ALL_LANES, sum, distance);
            if (team == t) own.sums[c] += sum;
        }
}

// Only the commonest law has code for each size of leaf.
static __device__ __forceinline__ void pull_by_near_leaves(const fmm_cells &all, walk &w,
                                                           warp_room &room, pulled &own)
{
    const int sources = line_up_near_leaves(all, w, room), count = w.walker.target.count;
    if (all.tree.field.system.law == NBODY_SPLINE)
        pull_in_teams<NBODY_SPLINE, 4>(all, w, room, sources, own);
    else if (all.tree.field.system.law == NBODY_PLUMMER_EACH)
        pull_in_teams<NBODY_PLUMMER_EACH, 4>(all, w, room, sources, own);
    else if (count <= 2 * TEAM_SIZE)
        pull_in_teams<NBODY_PLUMMER, 2>(all, w, room, sources, own);
    else if (count <= 3 * TEAM_SIZE)
        pull_in_teams<NBODY_PLUMMER, 3>(all, w, room, sources, own);
    else
        pull_in_teams<NBODY_PLUMMER, 4>(all, w, room, sources, own);
    w.near.count = 0;
    __syncwarp();
}

static __device__ __forceinline__ void
pull_within_leaf(const fmm_cells &all, const fmm_target &leaf, warp_room &room, pulled &own)
{
    __syncwarp();
    room.sources[pentad_lane()] = as_source(all.bodies[slot_in(leaf, pentad_lane())]);
    room.source_sizes2[pentad_lane()] = own.size2;
    __syncwarp();
    const auto sum = [&, count = leaf.count](nbody_law law) {
#pragma unroll 1
        for (int k = 0; k < count; k++) {
            const fmm_body source = room.sources[k];
            add_pull_unless(law, &source, room.source_sizes2[k], &own, true, k == pentad_lane());
        }
    };
    if (all.tree.field.system.law == NBODY_SPLINE)
        sum(NBODY_SPLINE);
    else
        sum(NBODY_PLUMMER_EACH);
}

// ---- Leaves and groups ----

static __device__ __forceinline__ void walk_on(const fmm_cells &all, walk &w, warp_room &room,
                                               pulled &own)
{
    for (bool is_done = w.height + w.seeds == 0; !is_done;) {
        top_up_stack(w, room);
        take_step(all, w);
        is_done = w.height + w.seeds == 0 || (w.is_group && w.near.is_nearly_full());
        if (is_done || w.far.is_nearly_full()) expand_far_cells(all, w, is_done);
        if (!w.is_group && (is_done || w.near.is_nearly_full()))
            pull_by_near_leaves(all, w, room, own);
        for (; w.middle.count > 0; w.middle.count--)
            add_middle_pull(&all, &w.walker, w.middle.cells[w.middle.count - 1], &own);
    }
}

// If a group's near cells filled their list, its leaves also get those still undecided.
static __device__ __forceinline__ int leave_seeds(const walk &w, warp_room &room)
{
    for (int k = pentad_lane(); k < w.height; k += WARP_SIZE)
        room.seeds[w.near.count + k] = w.stack[k];
    return w.near.count + w.height;
}

static __device__ __forceinline__ fmm_sums finish_leaf(const fmm_cells &all, warp_room &room,
                                                       bool from_root, pulled &own)
{
    pull_within_leaf(all, room.walkers[0].target, room, own);
#pragma unroll 1
    for (int k = 0; k < (from_root ? 1 : 2); k++)
        add_local_forces(room.local[k], room.walkers[k].target.centre,
                         room.walkers[k].target.radius, own.position, own.sums);
    return {{own.sums[0], own.sums[1], own.sums[2], own.sums[3]}};
}

static __device__ __forceinline__ real total_across_warp(real value)
{
    for (int distance = 1; distance < WARP_SIZE; distance *= 2)
        value += __shfl_xor_sync(ALL_LANES, value, distance);
    return value;
}

constexpr int NO_SAMPLE = -1;

// For all of a group's bodies, or for one of the sample. One loop takes the group's walk, and then
// each leaf's, and takes a faint leaf's again.
static __device__ __forceinline__ void sum_group(const fmm_cells &all, warp_room &room,
                                                 int32_t first_leaf, int sample)
{
    const bool is_trial = sample != NO_SAMPLE;
    int32_t leaf = is_trial ? leaf_of_slot(&all.tree, sample_slot(&all, sample)) : first_leaf;
    const int32_t end = is_trial ? leaf + 1 : all.group_ends[first_leaf];
    set_walker(room, true, group_walker(&all, first_leaf));
    int seeds = 0;

#pragma unroll 1
    for (bool is_group = true, from_root = true;; is_group = false) {
        walk w = begin_walk(all, is_group, from_root, seeds, room);
        const int32_t slot = slot_in(w.walker.target, pentad_lane());
        pulled own = load_pulled(all, slot);
        walk_on(all, w, room, own);
        if (is_group) {
            seeds = leave_seeds(w, room);
        } else {
            const fmm_sums sums = finish_leaf(all, room, from_root, own);
            fmm_walker walker = w.walker;
            const bool has_body = pentad_lane() < walker.target.count;
            const real total = total_across_warp(has_body ? size_of_acceleration(&sums) : 0);
            from_root = tighten_if_faint(&all, &room.walkers[1], &walker, total);
            if (from_root) {
                set_walker(room, false, walker);
                continue;
            }
            if (has_body && !is_trial) store_result(&all, slot, &sums);
            if (has_body && is_trial && slot == sample_slot(&all, sample))
                all.sample_trial[sample] = sums;
            if (++leaf == end) return;
        }
        set_walker(room, false, leaf_walker(&all, &room.walkers[1], leaf));
        from_root = false;
    }
}

// For the groups that start from leaf `begin` to `end`, which warps take by a counter that starts
// at 0; or, if `is_trial`, for those of the sample.
static __global__ void __launch_bounds__(WALK_WARPS *WARP_SIZE, RESIDENT_BLOCKS)
    sum_groups(const __grid_constant__ fmm_cells all, int32_t begin, int32_t end, bool is_trial)
{
    __shared__ warp_room rooms[WALK_WARPS];
    const int per_ticket = is_trial ? 1 : LEAVES_PER_TICKET;
    for (;;) {
        int32_t first = 0;
        if (pentad_lane() == 0)
            first = atomicAdd(&all.tree.counters->cells.next_ticket, per_ticket);
        first = begin + __shfl_sync(ALL_LANES, first, 0);
        if (first >= end) return;
#pragma unroll 1
        for (int32_t item = first; item < min(first + per_ticket, end); item++) {
            const int32_t leaf =
                is_trial ? group_of_leaf(&all, leaf_of_slot(&all.tree, sample_slot(&all, item)))
                         : item;
            if (all.group_ends[leaf] != 0)
                sum_group(all, rooms[threadIdx.x / WARP_SIZE], leaf, is_trial ? item : NO_SAMPLE);
        }
    }
}

#endif
