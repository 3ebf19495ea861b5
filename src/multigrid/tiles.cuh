// Half a visit to a 2D grid in one kernel.
//
// Work:  a block keeps a tile of 64 columns in registers, with a halo that the stages eat away. A
//        thread has two columns of ROWS rows, and so whole blocks of cells. Neighbours come by
//        shuffles along x, and through shared memory between warps.
// Limit: memory on large levels, and the latency of one trip to it on small ones.
// Edges: tiles read each other's cells, so x goes down into `spare` and comes back up from it.
#ifndef PENTAD_MULTIGRID_TILES_CUH
#define PENTAD_MULTIGRID_TILES_CUH

#include "core/cuda.cuh"
#include "multigrid/stages.h"

constexpr int TILE_COLUMNS = 2 * WARP_SIZE, TILE_WARPS = 16;

// A cell is spoilt by each stage that reads its neighbours. Halos are even, to keep blocks whole.
constexpr __host__ __device__ int tile_halo(int first_stage)
{
    return first_stage == STAGE_DOWN ? HALF_SWEEPS + 2 : HALF_SWEEPS;
}

// Where a position of a tile lies on an axis, or -1 for nowhere.
static __device__ __forceinline__ int locate(const level &net, int axis, int position)
{
    const int extent = net.box.extent[axis];
    if (position >= 0 && position < extent) return position;
    return net.is_periodic[axis] ? (position % extent + extent) % extent : -1;
}

// PAIRED says that rows are of even length, so that a thread's two cells are one aligned access.
template <int ROWS, bool PAIRED> struct Tile {
    using Rims = float[TILE_WARPS][2][2][WARP_SIZE]; // By warp, top or bottom, and column.

    float x[ROWS][2], b[ROWS][2], ground[ROWS][2];
    float across[ROWS][3], down[ROWS + 1][2]; // Links, from the one before the first cell.
    int column, rows[ROWS];
    int width;
    Rims &rims;

    __device__ explicit Tile(Rims &shared) : rims(shared)
    {
    }

    static __device__ int lane()
    {
        return static_cast<int>(threadIdx.x) % WARP_SIZE;
    }

    static __device__ int warp()
    {
        return static_cast<int>(threadIdx.x) / WARP_SIZE;
    }

    template <typename T>
    __device__ void load(const T *from, int row, T (&pair)[2], T absent = 0) const
    {
        pair[0] = pair[1] = absent;
        if (row < 0 || column < 0) return;
        from += row * width + column;
        if (PAIRED) {
            const uint2 both = *reinterpret_cast<const uint2 *>(from);
            memcpy(pair, &both, sizeof both);
        } else {
            pair[0] = from[0];
            if (column + 1 < width) pair[1] = from[1];
        }
    }

    __device__ void store(float *to, int row, const float (&pair)[2]) const
    {
        to += row * width + column;
        if (PAIRED) {
            *reinterpret_cast<float2 *>(to) = {pair[0], pair[1]};
        } else {
            to[0] = pair[0];
            if (column + 1 < width) to[1] = pair[1];
        }
    }

    __device__ void load_weights(const level &net, int left, int top)
    {
        width = net.box.extent[0];
        column = locate(net, 0, left);
        load(net.forward[1], locate(net, 1, top - 1), down[0]);
#pragma unroll
        for (int r = 0; r < ROWS; r++) {
            rows[r] = locate(net, 1, top + r);
            float pair[2];
            load(net.ground, rows[r], ground[r]);
            load(net.forward[1], rows[r], down[r + 1]);
            load(net.forward[0], rows[r], pair);
            across[r][0] = 0, across[r][1] = pair[0], across[r][2] = pair[1];
        }
    }

    // A sweep from zero reads no neighbour, and so spoils no cell that knows all of its links.
    __device__ void load_outer_links(const level &net, int left)
    {
        const int before = lane() == 0 ? locate(net, 0, left - 1) : -1;
#pragma unroll
        for (int r = 0; r < ROWS; r++)
            if (before >= 0 && rows[r] >= 0)
                across[r][0] = net.forward[0][rows[r] * width + before];
    }

    // Waits for the loads, so it comes after the last of them.
    __device__ void join_lanes()
    {
#pragma unroll
        for (int r = 0; r < ROWS; r++) {
            const float link = __shfl_up_sync(ALL_LANES, across[r][2], 1);
            if (lane() > 0) across[r][0] = link;
        }
    }

    // A half-sweep reads only the other colour, so one barrier for each is enough.
    __device__ void publish(int colour)
    {
        rims[warp()][0][colour][lane()] = x[0][colour];
        rims[warp()][1][1 - colour][lane()] = x[ROWS - 1][1 - colour];
    }

    __device__ float diagonal(int r, int c) const
    {
        return ground[r][c] + (across[r][c] + across[r][c + 1]) + (down[r][c] + down[r + 1][c]);
    }

    __device__ float residual(int r, int c) const
    {
        const float here = x[r][c];
        const float left = c ? x[r][0] : __shfl_up_sync(ALL_LANES, x[r][1], 1);
        const float right = c ? __shfl_down_sync(ALL_LANES, x[r][0], 1) : x[r][1];
        const float above = r > 0 ? x[max(r - 1, 0)][c] : rims[max(warp() - 1, 0)][1][c][lane()];
        const float below = r < ROWS - 1 ? x[min(r + 1, ROWS - 1)][c]
                                         : rims[min(warp() + 1, TILE_WARPS - 1)][0][c][lane()];
        float sum = fmaf(-ground[r][c], here, b[r][c]);
        sum = fmaf(across[r][c], left - here, sum);
        sum = fmaf(across[r][c + 1], right - here, sum);
        sum = fmaf(down[r][c], above - here, sum);
        return fmaf(down[r + 1][c], below - here, sum);
    }

    __device__ void relax(int colour, bool from_zero)
    {
#pragma unroll
        for (int r = 0; r < ROWS; r++) {
            const int c = (r + colour) % 2;
            const float whole = diagonal(r, c), lack = from_zero ? b[r][c] : residual(r, c);
            x[r][c] = whole > 0 ? x[r][c] + __fdividef(lack, whole) : 0;
        }
        publish(colour);
    }

    __device__ void add_correction(const level &fine, const level &coarse)
    {
#pragma unroll
        for (int r = 0; r < ROWS; r++) {
            int32_t parents[2] = {-1, -1};
            if (coarse.is_graph)
                load(fine.parent, rows[r], parents, -1);
            else if (rows[r] >= 0 && column >= 0)
                parents[0] = parents[1] = rows[r] / 2 * coarse.box.extent[0] + column / 2;
            for (int c = 0; c < 2; c++)
                x[r][c] = fmaf(fine.boost, parents[c] < 0 ? 0 : coarse.x[parents[c]], x[r][c]);
        }
    }
};

// If the next level is a graph, the residual is left in `x`, so the visit must be one from zero.
template <int FIRST_STAGE, int ROWS, bool PAIRED>
__global__ void __launch_bounds__(TILE_WARPS *WARP_SIZE, 2)
    visit_tiles(const __grid_constant__ level fine, const __grid_constant__ level coarse,
                int tiles_across)
{
    using T = Tile<ROWS, PAIRED>;
    constexpr int HALO = tile_halo(FIRST_STAGE), TILE_ROWS = TILE_WARPS * ROWS;
    constexpr bool IS_UP = FIRST_STAGE == STAGE_PROLONG, FROM_ZERO = FIRST_STAGE == STAGE_START;
    __shared__ typename T::Rims rims;
    const int tile_index = static_cast<int>(blockIdx.x), own_column = 2 * T::lane(),
              own_row = T::warp() * ROWS;
    const int left = tile_index % tiles_across * (TILE_COLUMNS - 2 * HALO) - HALO + own_column;
    const int top = tile_index / tiles_across * (TILE_ROWS - 2 * HALO) - HALO + own_row;

    T tile(rims);
    tile.load_weights(fine, left, top);
    if (FROM_ZERO) tile.load_outer_links(fine, left);
    pentad_await_previous_kernel();
    pentad_admit_next_kernel();
#pragma unroll
    for (int r = 0; r < ROWS; r++) {
        tile.load(fine.b, tile.rows[r], tile.b[r]);
        tile.load(IS_UP ? fine.spare : fine.x, FROM_ZERO ? -1 : tile.rows[r], tile.x[r]);
    }
    if (IS_UP) tile.add_correction(fine, coarse);
    tile.join_lanes();

    if (!FROM_ZERO) tile.publish(IS_UP ? RED : BLACK);
#pragma unroll
    for (int turn = 0; turn < HALF_SWEEPS; turn++) {
        if (turn > 0 || !FROM_ZERO) __syncthreads();
        tile.relax((turn + IS_UP) % 2, FROM_ZERO && turn == 0);
    }
    if (!IS_UP) __syncthreads();

    const bool owns_column =
        own_column >= HALO && own_column < TILE_COLUMNS - HALO && left < fine.box.extent[0];
#pragma unroll
    for (int pair = 0; pair < ROWS; pair += 2) {
        const bool owns =
            owns_column && own_row + pair >= HALO && own_row + pair < TILE_ROWS - HALO;
        float sum = 0;
#pragma unroll
        for (int r = pair; r < pair + 2; r++) {
            const float residuals[2] = {IS_UP ? 0 : tile.residual(r, 0),
                                        IS_UP ? 0 : tile.residual(r, 1)};
            if (!owns || top + r >= fine.box.extent[1]) continue;
            tile.store(IS_UP ? fine.x : fine.spare, top + r, tile.x[r]);
            if (FROM_ZERO && coarse.is_graph) tile.store(fine.x, top + r, residuals);
            sum += residuals[0] + residuals[1];
        }
        if (!IS_UP && !coarse.is_graph && owns && top + pair < fine.box.extent[1])
            coarse.b[(top + pair) / 2 * coarse.box.extent[0] + left / 2] = sum;
    }
}

template <int FIRST_STAGE, int ROWS>
pentad_status launch_tiles_of(const pentad_context *ctx, const level *fine)
{
    constexpr int MARGIN = 2 * tile_halo(FIRST_STAGE);
    const int64_t across = pentad_ceil_div(fine->box.extent[0], TILE_COLUMNS - MARGIN);
    pentad_launch_shape shape = {
        across * pentad_ceil_div(fine->box.extent[1], TILE_WARPS * ROWS - MARGIN),
        TILE_WARPS * WARP_SIZE};
    shape.early = true;
    return pentad_launch(ctx,
                         fine->box.extent[0] % 2 ? visit_tiles<FIRST_STAGE, ROWS, false>
                                                 : visit_tiles<FIRST_STAGE, ROWS, true>,
                         shape, fine[0], fine[1], static_cast<int>(across));
}

// Short tiles finish sooner, while there are too few to fill the card.
template <int FIRST_STAGE> pentad_status launch_tiles(const pentad_context *ctx, const level *fine)
{
    constexpr int SHORT_TILE_CELLS = 1000;
    return fine->nodes <= SHORT_TILE_CELLS * ctx->gpu_info.multiprocessors
               ? launch_tiles_of<FIRST_STAGE, 2>(ctx, fine)
               : launch_tiles_of<FIRST_STAGE, 4>(ctx, fine);
}

#endif
