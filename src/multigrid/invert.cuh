// The sweeps of bottom.h, a slice of pivots at a time. With K for the slice's nodes and G for the
// inverse of their block, M_ij gains M_iK G M_Kj; then M_iK becomes M_iK G, and M_KK becomes G.
#ifndef PENTAD_MULTIGRID_INVERT_CUH
#define PENTAD_MULTIGRID_INVERT_CUH

#include "core/cuda.cuh"
#include "multigrid/bottom.h"

static_assert(SLICE == WARP_SIZE, "a warp takes a row of a block");

static __device__ __forceinline__ double warp_total(double value)
{
    for (int distance = WARP_SIZE / 2; distance > 0; distance /= 2)
        value += __shfl_xor_sync(ALL_LANES, value, distance);
    return value;
}

// Work:  one block, with a thread for each entry of G. Links to later nodes count as ground.
// Limit: latency, of one barrier for each pivot.
static __global__ void __launch_bounds__(SLICE *SLICE)
    invert_block(dense_matrix matrix, int first, double *inverse)
{
    __shared__ double pivot_rows[2][SLICE + 2]; // Then the ground, and the pivot's reciprocal.
    const int i = static_cast<int>(threadIdx.x) / SLICE, j = static_cast<int>(threadIdx.x) % SLICE;
    const double *row = row_of(&matrix, first + i);
    pentad_await_previous_kernel();
    pentad_admit_next_kernel();
    double entry = row[first + j], ground = 0;
    for (int column = first + SLICE + j; column < matrix.pitch; column += SLICE)
        ground += row[column];
    ground = warp_total(ground);

    for (int k = 0; k < SLICE; k++) {
        double *pivot_row = pivot_rows[k % 2];
        if (i == k) {
            const double pivot = ground + warp_total(j > k ? entry : 0);
            pivot_row[j] = entry;
            if (j == 0) pivot_row[SLICE] = ground, pivot_row[SLICE + 1] = pivot > 0 ? 1 / pivot : 0;
        }
        __syncthreads();
        const double reciprocal = pivot_row[SLICE + 1];
        const double share = __shfl_sync(ALL_LANES, entry, k) * reciprocal;
        if (i == k) {
            entry = j == k ? reciprocal : entry * reciprocal;
        } else {
            entry = j == k ? share : fma(share, pivot_row[j], entry);
            ground = fma(share, pivot_row[SLICE], ground);
        }
    }
    inverse[threadIdx.x] = entry;
}

constexpr int SWEEP_WARPS = 8, SWEEP_ROWS = SLICE / SWEEP_WARPS, SWEEP_TILES = 4;

// Work: a block takes a slice of rows and a few of columns, and a thread SWEEP_ROWS of each.
static __global__ void __launch_bounds__(SWEEP_WARPS *WARP_SIZE)
    sweep_block(dense_matrix from, int first, const double *inverse, dense_matrix to)
{
    const int lane = static_cast<int>(threadIdx.x) % WARP_SIZE;
    const int top = static_cast<int>(threadIdx.x) / WARP_SIZE * SWEEP_ROWS;
    const int row = static_cast<int>(blockIdx.y) * SLICE + top;
    const bool is_pivot_row = row - top == first;
    pentad_await_previous_kernel();
    pentad_admit_next_kernel();

    double shares[SWEEP_ROWS]; // M_iK G, or G itself in K's own rows.
#pragma unroll
    for (int r = 0; r < SWEEP_ROWS; r++) {
        const double link = is_pivot_row ? lane == top + r : row_of(&from, row + r)[first + lane];
        shares[r] = 0;
#pragma unroll
        for (int k = 0; k < SLICE; k++)
            shares[r] = fma(__shfl_sync(ALL_LANES, link, k), inverse[k * SLICE + lane], shares[r]);
    }

    int columns[SWEEP_TILES]; // Tiles past the end repeat the last.
    double sums[SWEEP_TILES][SWEEP_ROWS];
    for (int tile = 0; tile < SWEEP_TILES; tile++) {
        const int left = (static_cast<int>(blockIdx.x) * SWEEP_TILES + tile) * SLICE;
        columns[tile] = min(left, from.pitch - SLICE) + lane;
        for (int r = 0; r < SWEEP_ROWS; r++)
            sums[tile][r] = is_pivot_row ? 0 : row_of(&from, row + r)[columns[tile]];
    }
#pragma unroll 8
    for (int k = 0; k < SLICE; k++) {
        double entries[SWEEP_TILES];
        for (int tile = 0; tile < SWEEP_TILES; tile++)
            entries[tile] = row_of(&from, first + k)[columns[tile]];
        for (int r = 0; r < SWEEP_ROWS; r++) {
            const double share = __shfl_sync(ALL_LANES, shares[r], k);
            for (int tile = 0; tile < SWEEP_TILES; tile++)
                sums[tile][r] = fma(share, entries[tile], sums[tile][r]);
        }
    }
    for (int tile = 0; tile < SWEEP_TILES; tile++)
        for (int r = 0; r < SWEEP_ROWS; r++)
            row_of(&to, row + r)[columns[tile]] =
                columns[tile] == first + lane ? shares[r] : sums[tile][r];
}

// `spare` is as large as the matrix, and the two may have changed places afterwards.
static pentad_status launch_inversion(const pentad_context *ctx, dense_matrix *matrix,
                                      dense_matrix *spare, double *block_inverse)
{
    pentad_launch_shape one = {1, SLICE * SLICE};
    pentad_launch_shape all =
        pentad_shape_covering(matrix->pitch, SWEEP_TILES * SLICE, SWEEP_WARPS * WARP_SIZE);
    all.blocks_y = matrix->order / SLICE;
    one.early = all.early = true;
    for (int first = 0; first < matrix->order; first += SLICE) {
        PENTAD_TRY(pentad_launch(ctx, invert_block, one, *matrix, first, block_inverse));
        PENTAD_TRY(pentad_launch(ctx, sweep_block, all, *matrix, first, block_inverse, *spare));
        const dense_matrix swept = *spare;
        *spare = *matrix;
        *matrix = swept;
    }
    return PENTAD_OK;
}

constexpr int APPLY_THREADS = 256;

// Work:  a warp takes one row of the last level's answer.
// Limit: latency, and then the L2 cache, which holds the inverse.
static __global__ void __launch_bounds__(APPLY_THREADS)
    apply_inverse(dense_matrix inverse, int nodes, const float *b, float *x)
{
    pentad_await_previous_kernel();
    pentad_admit_next_kernel();
    const int row = static_cast<int>((blockIdx.x * APPLY_THREADS + threadIdx.x) / WARP_SIZE);
    if (row >= nodes) return;
    const double *entries = row_of(&inverse, row);
    double sum = 0;
#pragma unroll 8
    for (int column = static_cast<int>(threadIdx.x) % WARP_SIZE; column < nodes;
         column += WARP_SIZE)
        sum = fma(__ldg(&entries[column]), static_cast<double>(b[column]), sum);
    sum = warp_total(sum);
    if (threadIdx.x % WARP_SIZE == 0) x[row] = static_cast<float>(sum);
}

#endif
