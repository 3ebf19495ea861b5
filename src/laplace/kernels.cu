// Picks a kernel for a pass, and the shape of its launch.
#include "laplace/relax_patches.cuh"
#include "laplace/relax_strips.cuh"

// ---- Thin and small grids ----

constexpr int THIN_SIDE = 64;
constexpr int64_t SMALL_BYTES = 5 << 20;
constexpr int SQUARE_TILE_PATCHES = 16, SQUARE_TILE_DEPTH = 8;
constexpr int LONE_TILE_DEPTH = 1024; // It has no halo; this only keeps launches short.

template <typename Real> static bool suits_patches(int64_t rows, int64_t columns)
{
    return pentad_min(rows, columns) <= THIN_SIDE ||
           rows * columns * int64_t{sizeof(Real)} <= SMALL_BYTES;
}

// One axis of the grid, cut into patches and those into tiles.
struct Cut {
    int64_t length;
    int patch_cells, patches;

    int tile_cells() const
    {
        return patch_cells * patches;
    }

    bool is_whole() const
    {
        return tile_cells() >= length;
    }

    TileAxis axis(int sweeps) const
    {
        return {patches, is_whole() ? 0 : sweeps};
    }

    int64_t tiles(int sweeps) const
    {
        return pentad_ceil_div(length, tile_cells() - 2 * axis(sweeps).halo);
    }
};

struct Tiling {
    Cut down, across;
    int depth;
};

// A thin grid's tiles span it, and are as long as a block allows. Patches are square if they fit.
template <typename Real> static Tiling tiling_of(int64_t rows, int64_t columns)
{
    const int64_t breadth = pentad_min(rows, columns), length = pentad_max(rows, columns);
    Cut brief = {breadth, breadth < 4 ? 1 : 4, SQUARE_TILE_PATCHES};
    Cut lengthy = {length, PATCH_CELLS / brief.patch_cells, SQUARE_TILE_PATCHES};
    int depth = SQUARE_TILE_DEPTH;
    if (breadth <= THIN_SIDE) {
        brief.patches = static_cast<int>(pentad_ceil_div(breadth, brief.patch_cells));
        lengthy.patches = static_cast<int>(pentad_min(pentad_ceil_div(length, lengthy.patch_cells),
                                                      MOST_PATCHES<Real> / brief.patches));
        depth = lengthy.is_whole() ? LONE_TILE_DEPTH : lengthy.tile_cells() / 8;
    }
    return rows <= columns ? Tiling{brief, lengthy, depth} : Tiling{lengthy, brief, depth};
}

template <typename Real>
static pentad_status launch_patches(const pentad_context *ctx, const Grids<Real> &grids)
{
    const auto [down, across, depth] = tiling_of<Real>(grids.rows, grids.columns);
    const auto kernel = down.patch_cells == 1     ? relax_patches<Real, 1, PATCH_CELLS>
                        : across.patch_cells == 1 ? relax_patches<Real, PATCH_CELLS, 1>
                                                  : relax_patches<Real, 4, 4>;
    pentad_launch_shape shape = {down.tiles(grids.sweeps) * across.tiles(grids.sweeps),
                                 down.patches * across.patches};
    shape.early = true;
    return pentad_launch(ctx, kernel, shape, grids, down.axis(grids.sweeps),
                         across.axis(grids.sweeps), across.tiles(grids.sweeps));
}

// ---- Broad grids ----

// Blocks run in waves. More bands leave less of the last wave empty, but each repeats its halos.
static int64_t best_band_rows(int64_t rows, int64_t strips, int sweeps, int64_t resident)
{
    constexpr int MOST_WAVES = 8;
    int64_t best = rows, best_time = INT64_MAX;
    for (int waves = 1; waves <= MOST_WAVES; waves++) {
        const int64_t bands = pentad_max(waves * resident / strips, 1);
        const int64_t band_rows = pentad_max(pentad_ceil_div(rows, bands), STEP_ROWS);
        const int64_t time = pentad_ceil_div(strips * bands, resident) * (band_rows + 2 * sweeps);
        if (time < best_time) best = band_rows, best_time = time;
    }
    return best;
}

static bool is_aligned(const void *address)
{
    return reinterpret_cast<uintptr_t>(address) % WIDEST_ACCESS == 0;
}

template <typename Real>
static pentad_status launch_strips(const pentad_context *ctx, const Grids<Real> &grids)
{
    using S = Strip<Real>;
    const bool rows_are_aligned =
        is_aligned(grids.from) && is_aligned(grids.to) && grids.columns % S::ACCESS_CELLS == 0;
    const auto kernel = rows_are_aligned ? relax_strips<S, S::ACCESS_CELLS> : relax_strips<S, 1>;
    const int64_t resident =
        pentad_resident_blocks(ctx, reinterpret_cast<const void *>(kernel), WARP_SIZE, 0);

    const int64_t halo = pentad_round_up(grids.sweeps, S::ACCESS_CELLS);
    pentad_launch_shape shape =
        pentad_shape_covering(grids.columns, S::WIDTH - 2 * halo, WARP_SIZE);
    const int64_t band_rows = best_band_rows(grids.rows, shape.blocks, grids.sweeps, resident);
    shape.blocks_y = pentad_ceil_div(grids.rows, band_rows);
    shape.early = true;
    return pentad_launch(ctx, kernel, shape, grids, band_rows, halo);
}

// ---- The table ----

template <typename Real, pentad_status LAUNCH(const pentad_context *, const Grids<Real> &)>
static pentad_status run_pass(pentad_context *ctx, const pentad_relax_pass *pass)
{
    Grids<Real> grids = {static_cast<const Real *>(pass->from),
                         static_cast<Real *>(pass->to),
                         pass->rows,
                         pass->columns,
                         pass->sweeps,
                         pass->first_row,
                         nullptr};
    if (pass->screen)
        PENTAD_TRY(pentad_watch_for_fault(ctx, pentad_relax_report_fault, &grids.fault));
    return LAUNCH(ctx, grids);
}

template <typename Real> static pentad_relax_kernel relax_kernel_in(int64_t rows, int64_t columns)
{
    if (suits_patches<Real>(rows, columns))
        return {tiling_of<Real>(rows, columns).depth, run_pass<Real, launch_patches<Real>>};
    return {Strip<Real>::DEPTH, run_pass<Real, launch_strips<Real>>};
}

static pentad_relax_kernel relax_kernel(pentad_type type, int64_t rows, int64_t columns)
{
    return type == PENTAD_FLOAT32 ? relax_kernel_in<float>(rows, columns)
                                  : relax_kernel_in<double>(rows, columns);
}

const pentad_laplace_kernels pentad_laplace_kernels_cuda = {relax_kernel};
