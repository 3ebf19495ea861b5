// What the two GPU kernels for Jacobi sweeps share.
#ifndef PENTAD_LAPLACE_RELAX_CUH
#define PENTAD_LAPLACE_RELAX_CUH

#include <cuda_pipeline_primitives.h>

#include "core/cuda.cuh"
#include "laplace/kernels.h"

constexpr int WIDEST_ACCESS = 16; // Bytes.

template <typename Real> struct Grids {
    const Real *from;
    Real *to;
    int64_t rows, columns;
    int sweeps;
    int64_t first_row;        // As a fault numbers it.
    pentad_fault_slot *fault; // NULL unless this pass screens the cells.
};

struct Interval {
    int first, end;

    __device__ bool holds(int place) const
    {
        return place >= first && place < end;
    }
};

// Neighbouring cells, aligned so that they move in as few accesses as can be.
template <typename Real, int COUNT>
struct alignas(COUNT * sizeof(Real) % 16 == 0  ? 16
               : COUNT * sizeof(Real) % 8 == 0 ? 8
                                               : 4) Cells {
    Real at[COUNT];
};

template <typename Real>
static __device__ __forceinline__ Real average(Real up, Real down, Real left, Real right)
{
    return Real(0.25) * ((up + down) + (left + right));
}

// Starts a copy, or a fill with zeros that reads nothing. Before sm_80 it also finishes it.
template <typename Chunk>
static __device__ __forceinline__ void start_copy(const Chunk *global, bool exists, Chunk *shared)
{
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    const auto to = static_cast<unsigned>(__cvta_generic_to_shared(shared));
    const int bytes = exists ? sizeof(Chunk) : 0;
    if constexpr (sizeof(Chunk) == WIDEST_ACCESS)
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(to), "l"(global),
                     "r"(bytes)
                     : "memory");
    else
        asm volatile("cp.async.ca.shared.global [%0], [%1], %3, %2;" ::"r"(to), "l"(global),
                     "r"(bytes), "n"(sizeof(Chunk))
                     : "memory");
#else
    *shared = exists ? *global : Chunk{};
#endif
}

template <typename Real> static __device__ __forceinline__ bool is_usable(Real value)
{
    return fabs(value) <= Real(pentad_relax_limit(sizeof value));
}

// The whole block searches a rectangle in which it has seen a cell that cannot be used.
template <typename Real>
static __device__ void raise_first_fault(const Grids<Real> &grids, int64_t top, Interval rows,
                                         int64_t left, Interval columns)
{
    for (int64_t y = top + rows.first; y < top + rows.end; y++) {
        for (int64_t x = left + columns.first + threadIdx.x; x < left + columns.end;
             x += blockDim.x) {
            const Real value = grids.from[y * grids.columns + x];
            if (is_usable(value)) continue;
            pentad_raise_fault(grids.fault,
                               pentad_relax_fault(grids.first_row + y, x, grids.columns,
                                                  isnan(value), sizeof value));
            return;
        }
    }
}

#endif
