// Jacobi sweeps of a grid that is too thin to fill a strip, or too small to fill the GPU with them.
#ifndef PENTAD_LAPLACE_RELAX_PATCHES_CUH
#define PENTAD_LAPLACE_RELAX_PATCHES_CUH

#include "laplace/relax.cuh"

constexpr int PATCH_CELLS = 16;

// As many as have room in 48 KB of shared memory.
template <typename Real> constexpr int MOST_PATCHES = 48 * 1024 / (PATCH_CELLS * sizeof(Real));

// While one waits at a barrier another can work, but sm_75 has threads for only one.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 800
constexpr int FULL_BLOCKS_AT_ONCE = 1;
#else
constexpr int FULL_BLOCKS_AT_ONCE = 2;
#endif

// One axis of a block's tile. A tile that spans the grid has no halo.
struct TileAxis {
    int patches;
    int halo;
};

// Where one tile lies on that axis. Places count from the start of its halo.
struct TileExtent {
    int64_t origin;
    Interval inside, owned;
};

static __device__ __forceinline__ TileExtent find_extent(int64_t tile, int cells, int halo,
                                                         int64_t grid_cells)
{
    const int64_t origin = tile * (cells - 2 * halo) - halo;
    const int end = static_cast<int>(pentad_min(grid_cells - origin, cells));
    return {origin, {tile == 0 ? halo : 0, end}, {halo, min(end, cells - halo)}};
}

template <typename Real, int ROWS, int COLUMNS> struct Patch {
    Cells<Real, COLUMNS> rows[ROWS];
};

// Calls visit(y, x) for each place of a patch, unrolled.
template <int ROWS, int COLUMNS, typename Visit>
static __device__ __forceinline__ void for_each_place(Visit visit)
{
#pragma unroll
    for (int y = 0; y < ROWS; y++)
#pragma unroll
        for (int x = 0; x < COLUMNS; x++) visit(y, x);
}

// Where a thread's patch is among the block's.
struct Seat {
    int row, column, rows, columns;
};

// Bit y * COLUMNS + x of `inside` says that the cell is part of the grid. Others stay zero.
template <typename Real, int ROWS, int COLUMNS>
static __device__ __forceinline__ void sweep_patch(Patch<Real, ROWS, COLUMNS> &patch, Seat seat,
                                                   unsigned inside, Real *shared)
{
    const auto shown = [&](int y, int x, int neighbour) -> Real & {
        return shared[(y * COLUMNS + x) * MOST_PATCHES<Real> + static_cast<int>(threadIdx.x) +
                      neighbour];
    };
    __syncthreads();
    for_each_place<ROWS, COLUMNS>([&](int y, int x) {
        if (y == 0 || y == ROWS - 1 || x == 0 || x == COLUMNS - 1)
            shown(y, x, 0) = patch.rows[y].at[x];
    });
    __syncthreads();

    const Patch<Real, ROWS, COLUMNS> old = patch;
    const auto cell = [&](int y, int x) -> Real {
        if (y < 0) return seat.row > 0 ? shown(ROWS - 1, x, -seat.columns) : 0;
        if (y == ROWS) return seat.row + 1 < seat.rows ? shown(0, x, seat.columns) : 0;
        if (x < 0) return seat.column > 0 ? shown(y, COLUMNS - 1, -1) : 0;
        if (x == COLUMNS) return seat.column + 1 < seat.columns ? shown(y, 0, 1) : 0;
        return old.rows[y].at[x];
    };
    for_each_place<ROWS, COLUMNS>([&](int y, int x) {
        patch.rows[y].at[x] =
            average(cell(y - 1, x), cell(y + 1, x), cell(y, x - 1), cell(y, x + 1));
    });
    if (inside == (1U << PATCH_CELLS) - 1) return;
    for_each_place<ROWS, COLUMNS>([&](int y, int x) {
        if (!(inside >> (y * COLUMNS + x) & 1)) patch.rows[y].at[x] = 0;
    });
}

// Work:     a block holds a tile, with its halo, for all the sweeps. A thread keeps a patch of
//           ROWS x COLUMNS cells in registers, and shows the rim to its neighbours in shared
//           memory. The tile also comes and goes through that memory, so that accesses coalesce.
// Limit:    shared memory on a long grid; the barriers and the launch on a small one.
// Edges:    cells outside the grid are set back to zero after each sweep.
// Rounding: as the reference.
template <typename Real, int ROWS, int COLUMNS>
static __global__ void __launch_bounds__(MOST_PATCHES<Real>, FULL_BLOCKS_AT_ONCE)
    relax_patches(const Grids<Real> grids, TileAxis down, TileAxis across, unsigned tiles_across)
{
    __shared__ alignas(WIDEST_ACCESS) Real shared[MOST_PATCHES<Real> * PATCH_CELLS];
    const int thread = static_cast<int>(threadIdx.x), width = across.patches * COLUMNS;
    const Seat seat = {thread / across.patches, thread % across.patches, down.patches,
                       across.patches};
    const TileExtent rows =
        find_extent(blockIdx.x / tiles_across, down.patches * ROWS, down.halo, grids.rows);
    const TileExtent columns =
        find_extent(blockIdx.x % tiles_across, width, across.halo, grids.columns);
    const int64_t corner = rows.origin * grids.columns + columns.origin;

    // A thread carries cells that are spread over the tile, and sweeps cells that lie together.
    const auto for_each_carried = [&](auto visit) {
#pragma unroll 1
        for (int y = 0; y < ROWS; y++)
#pragma unroll 4
            for (int x = 0; x < COLUMNS; x++)
                visit(seat.row + y * seat.rows, seat.column + x * seat.columns);
    };
    const auto patch_row = [&](int y) -> auto & {
        return reinterpret_cast<Cells<Real, COLUMNS> *>(
            shared)[(seat.row * ROWS + y) * seat.columns + seat.column];
    };

    pentad_await_previous_kernel();
    for_each_carried([&](int y, int x) {
        start_copy(grids.from + corner + y * grids.columns + x,
                   rows.inside.holds(y) && columns.inside.holds(x), &shared[y * width + x]);
    });
    __pipeline_commit();
    __pipeline_wait_prior(0);
    __syncthreads();

    Patch<Real, ROWS, COLUMNS> patch;
    unsigned inside = 0;
    bool usable = true;
    for_each_place<ROWS, COLUMNS>([&](int y, int x) {
        if (x == 0) patch.rows[y] = patch_row(y);
        usable &= is_usable(patch.rows[y].at[x]);
        if (rows.inside.holds(seat.row * ROWS + y) &&
            columns.inside.holds(seat.column * COLUMNS + x))
            inside |= 1U << (y * COLUMNS + x);
    });
    if (grids.fault && __syncthreads_or(!usable))
        raise_first_fault(grids, rows.origin, rows.owned, columns.origin, columns.owned);

    for (int sweep = 0; sweep < grids.sweeps; sweep++) sweep_patch(patch, seat, inside, shared);
    pentad_admit_next_kernel(); // Any sooner, its blocks would pile up on the idle multiprocessors.

    __syncthreads();
#pragma unroll
    for (int y = 0; y < ROWS; y++) patch_row(y) = patch.rows[y];
    __syncthreads();
    for_each_carried([&](int y, int x) {
        if (rows.owned.holds(y) && columns.owned.holds(x))
            grids.to[corner + y * grids.columns + x] = shared[y * width + x];
    });
}

#endif
