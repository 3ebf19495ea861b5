// Jacobi sweeps of a grid that is broad both ways.
#ifndef PENTAD_LAPLACE_RELAX_STRIPS_CUH
#define PENTAD_LAPLACE_RELAX_STRIPS_CUH

#include "laplace/relax.cuh"

constexpr int STEP_ROWS = 3; // See advance().
constexpr int STAGES = 3;    // Steps whose rows are on their way from memory.

// A lane holds two rows of its columns for each sweep, which takes most of its registers.
template <typename Number> struct Strip {
    using Real = Number;
    static constexpr int LANE_CELLS = sizeof(Real) == sizeof(float) ? 6 : 4;
    static constexpr int DEPTH = sizeof(Real) == sizeof(float) ? 16 : 12;
    static constexpr int ACCESS_CELLS = WIDEST_ACCESS / sizeof(Real);
    static constexpr int WIDTH = WARP_SIZE * LANE_CELLS;

    using Row = Cells<Real, LANE_CELLS>;  // A lane's share of one.
    using Stage = Real[STEP_ROWS][WIDTH]; // The rows of one step, in shared memory.

    static __device__ __forceinline__ Row &share(Stage &stage, int row)
    {
        return reinterpret_cast<Row *>(stage[row])[threadIdx.x];
    }
};

// The lines of zeros just outside the grid, as rows of a band or columns of a strip. Those too far
// away to matter are brought nearer.
struct Ghosts {
    int before, after;

    __device__ bool enclose(int line) const
    {
        return line > before && line < after;
    }

    // The line itself, or the one inside the grid of which it is the mirror image.
    __device__ int fold(int line) const
    {
        return min(max(line, 2 * before - line), 2 * after - line);
    }
};

static __device__ __forceinline__ Ghosts find_ghosts(int64_t origin, int64_t lines)
{
    constexpr int64_t FAR = 1 << 28;
    return {static_cast<int>(pentad_max(-1 - origin, -FAR)),
            static_cast<int>(pentad_min(lines - origin, FAR))};
}

// ---- Between global and shared memory, coalesced whatever the alignment ----

// Starts to fill a stage with the rows from `y`. `band` is this lane's first chunk of row 0.
template <typename S, int CHUNK>
static __device__ __forceinline__ void fetch(const typename S::Real *band, int64_t pitch, int y,
                                             Ghosts rows, Ghosts columns, typename S::Stage &stage)
{
    using Chunk = Cells<typename S::Real, CHUNK>;
    const int x = static_cast<int>(threadIdx.x) * CHUNK;
#pragma unroll
    for (int r = 0; r < STEP_ROWS; r++) {
        const int source = rows.fold(y + r);
        const auto *from = band + source * pitch;
#pragma unroll
        for (int k = 0; k < S::WIDTH; k += WARP_SIZE * CHUNK)
            if (k + WARP_SIZE * CHUNK <= S::WIDTH || x + k < S::WIDTH)
                start_copy(reinterpret_cast<const Chunk *>(from + k),
                           rows.enclose(source) && columns.enclose(x + k),
                           reinterpret_cast<Chunk *>(&stage[r][x + k]));
    }
}

// Writes a stage as the rows from `y`: those in [0, height), and `width` columns from `halo` on.
template <typename S, int CHUNK>
static __device__ __forceinline__ void flush(const typename S::Stage &stage, int y, int height,
                                             int halo, int width, typename S::Real *band,
                                             int64_t pitch)
{
    using Chunk = Cells<typename S::Real, CHUNK>;
    constexpr int STRIDE = WARP_SIZE * CHUNK, COUNT = (S::WIDTH + STRIDE - 1) / STRIDE;
    const int x = static_cast<int>(threadIdx.x) * CHUNK;
    Chunk chunks[STEP_ROWS][COUNT];
#pragma unroll
    for (int r = 0; r < STEP_ROWS; r++)
#pragma unroll
        for (int k = 0; k < COUNT; k++)
            chunks[r][k] = *reinterpret_cast<const Chunk *>(
                &stage[r][min(halo + x + k * STRIDE, S::WIDTH - CHUNK)]);
#pragma unroll
    for (int r = 0; r < STEP_ROWS; r++) {
        auto *to = band + (y + r) * pitch + x;
        asm("" : "+l"(to)); // Or each store becomes a branch with its own address arithmetic.
        const int end =
            static_cast<unsigned>(y + r) < static_cast<unsigned>(height) ? width - x : 0;
#pragma unroll
        for (int k = 0; k < COUNT; k++)
            if (k * STRIDE < end) {
                __builtin_assume(__isGlobal(to));
                *reinterpret_cast<Chunk *>(to + k * STRIDE) = chunks[r][k];
            }
    }
}

// ---- Edges ----

// Negates those rows of a stage that are mirror images.
template <typename S>
static __device__ __forceinline__ void reflect_rows(typename S::Stage &stage, int y, Ghosts rows)
{
#pragma unroll 1
    for (int r = 0; r < STEP_ROWS; r++)
        if (rows.fold(y + r) != y + r)
            for (auto &value : S::share(stage, r).at) value = -value;
    __syncwarp();
}

// Fills the columns beyond a ghost with the negatives of their mirror images.
template <typename S>
static __device__ __forceinline__ void reflect_columns(typename S::Stage &stage, int ghost,
                                                       int outward, int sweeps)
{
    const int distance = static_cast<int>(threadIdx.x) + 1;
    const int image = ghost + outward * distance, source = ghost - outward * distance;
    if (distance < sweeps && image < S::WIDTH) {
#pragma unroll
        for (int r = 0; r < STEP_ROWS; r++) stage[r][image] = -stage[r][source];
    }
    __syncwarp();
}

template <typename S> static __device__ __forceinline__ bool all_usable(typename S::Stage &stage)
{
    bool usable = true;
#pragma unroll
    for (int r = 0; r < STEP_ROWS; r++) {
        const auto row = S::share(stage, r);
#pragma unroll
        for (const auto value : row.at) usable &= is_usable(value);
    }
    return usable;
}

// ---- The pipeline ----

// For each sweep, the last two rows that entered it.
template <typename S> struct Pipeline {
    typename S::Row rows[S::DEPTH + 1][STEP_ROWS];
};

template <typename Real, int COUNT>
static __device__ __forceinline__ Cells<Real, COUNT> sweep_row(const Cells<Real, COUNT> &up,
                                                               const Cells<Real, COUNT> &row,
                                                               const Cells<Real, COUNT> &down)
{
    const Real before = __shfl_up_sync(ALL_LANES, row.at[COUNT - 1], 1);
    const Real after = __shfl_down_sync(ALL_LANES, row.at[0], 1);
    Cells<Real, COUNT> swept;
#pragma unroll
    for (int k = 0; k < COUNT; k++)
        swept.at[k] = average(up.at[k], down.at[k], k > 0 ? row.at[k - 1] : before,
                              k + 1 < COUNT ? row.at[k + 1] : after);
    return swept;
}

// Row R of a step after T sweeps, from the three rows round it after one fewer.
template <typename S, int R, int T>
static __device__ __forceinline__ typename S::Row row_after(const Pipeline<S> &pipe,
                                                            typename S::Stage &stage)
{
    if constexpr (T == 0)
        return S::share(stage, R);
    else
        return sweep_row(pipe.rows[T - 1][(R + 1) % STEP_ROWS],
                         pipe.rows[T - 1][(R + 2) % STEP_ROWS], pipe.rows[T - 1][R]);
}

// Feeds a stage's three rows to the pipeline, and replaces them by the three that come out, which
// lie `sweeps` rows higher. The second row runs one sweep behind the first, and the third two. So
// each result goes to registers that have just come free: a sweep costs two rows of them, not
// three. The exit in every round also keeps the compiler from undoing that order.
template <typename S, int T = 0>
static __device__ __forceinline__ void advance(Pipeline<S> &pipe, typename S::Stage &stage,
                                               int sweeps)
{
    pipe.rows[T][0] = row_after<S, 0, T>(pipe, stage);
    if constexpr (T >= 1) pipe.rows[T - 1][1] = row_after<S, 1, T - 1>(pipe, stage);
    if constexpr (T >= 2) pipe.rows[T - 2][2] = row_after<S, 2, T - 2>(pipe, stage);
    if (T == S::DEPTH || __builtin_expect(T == sweeps, false)) {
        S::share(stage, 0) = pipe.rows[T][0];
        S::share(stage, 1) = row_after<S, 1, T>(pipe, stage);
        if constexpr (T >= 1) pipe.rows[T - 1][2] = row_after<S, 2, T - 1>(pipe, stage);
        S::share(stage, 2) = row_after<S, 2, T>(pipe, stage);
    } else if constexpr (T < S::DEPTH) {
        advance<S, T + 1>(pipe, stage, sweeps);
    }
}

// Work:     a block is one warp, which walks down a band of one strip. Each lane holds a few
//           columns of every sweep in registers and shuffles for its neighbours'. Rows come and go
//           through shared memory, CHUNK cells to an access, several steps ahead.
// Limit:    instruction issue: four operations for each update, and as many for the halos.
// Edges:    the grid is continued by its negated mirror image, across a line of zeros. That line
//           then stays exactly zero, so the pipeline has no tests. Both sides must exceed `sweeps`.
// Rounding: as the reference.
template <typename S, int CHUNK>
static __global__ void __launch_bounds__(WARP_SIZE)
    relax_strips(const Grids<typename S::Real> grids, int band_rows, int halo)
{
    __shared__ alignas(WIDEST_ACCESS) typename S::Stage stages[STAGES];

    const int sweeps = grids.sweeps, yield = S::WIDTH - 2 * halo;
    const int64_t top = static_cast<int64_t>(blockIdx.y) * band_rows;
    const int64_t left = static_cast<int64_t>(blockIdx.x) * yield;
    const Ghosts rows = find_ghosts(top, grids.rows);
    const Ghosts columns = find_ghosts(left - halo, grids.columns);
    const int height = min(rows.after, band_rows), width = min(columns.after - halo, yield);
    const int64_t corner = top * grids.columns + left;

    const auto fetch_step = [&](int y, typename S::Stage &stage) {
        if (y < height + sweeps)
            fetch<S, CHUNK>(grids.from + corner - halo + threadIdx.x * CHUNK, grids.columns, y,
                            rows, columns, stage);
        __pipeline_commit();
    };
    pentad_admit_next_kernel();
    pentad_await_previous_kernel();
#pragma unroll 1
    for (int k = 0; k < STAGES; k++) fetch_step(k * STEP_ROWS - sweeps, stages[k]);

    Pipeline<S> pipe = {};
    bool usable = true;
    for (int y = -sweeps, k = 0; y < height + sweeps; y += STEP_ROWS) {
        __pipeline_wait_prior(STAGES - 1);
        __syncwarp();
        if (grids.fault) {
            usable &= all_usable<S>(stages[k]);
            __syncwarp();
        }
        if (y < rows.before || y + STEP_ROWS > rows.after) reflect_rows<S>(stages[k], y, rows);
        if (columns.before >= 0) reflect_columns<S>(stages[k], columns.before, -1, sweeps);
        if (columns.after < S::WIDTH) reflect_columns<S>(stages[k], columns.after, 1, sweeps);

        advance<S>(pipe, stages[k], sweeps);
        __syncwarp();
        flush<S, CHUNK>(stages[k], y - sweeps, height, halo, width, grids.to + corner,
                        grids.columns);
        __syncwarp();
        fetch_step(y + STAGES * STEP_ROWS, stages[k]);
        k = k + 1 < STAGES ? k + 1 : 0;
    }
    if (__any_sync(ALL_LANES, !usable))
        raise_first_fault(grids, top, {0, height}, left, {0, width});
}

#endif
