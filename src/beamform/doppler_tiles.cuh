// A warp's product of complex float64 tiles, on the matrix units where the GPU has them.
#ifndef PENTAD_BEAMFORM_DOPPLER_TILES_CUH
#define PENTAD_BEAMFORM_DOPPLER_TILES_CUH

#include "core/cuda.cuh"

// The warp is 8 groups of 4 lanes. A lane brings entry (group, member) of an 8 x 4 tile and entry
// (member, group) of a 4 x 8 one, and keeps entries (group, 2 member + 0 and 1) of their product.
constexpr int SIDE = 8, DEPTH = 4;

struct tile {
    double re[2], im[2];
};

static __device__ __forceinline__ int lane_group()
{
    return static_cast<int>(threadIdx.x) % WARP_SIZE / DEPTH;
}

static __device__ __forceinline__ int lane_member()
{
    return static_cast<int>(threadIdx.x) % DEPTH;
}

// Two real products with one right-hand tile.
static __device__ __forceinline__ void add_real_products(tile &sum, double to_re, double to_im,
                                                         double b)
{
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
    asm volatile("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64"
                 " {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
                 : "+d"(sum.re[0]), "+d"(sum.re[1]), "+d"(sum.im[0]), "+d"(sum.im[1])
                 : "d"(to_re), "d"(to_im), "d"(b));
#elif defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%4}, {%6}, {%0, %1};"
                 "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%2, %3}, {%5}, {%6}, {%2, %3};"
                 : "+d"(sum.re[0]), "+d"(sum.re[1]), "+d"(sum.im[0]), "+d"(sum.im[1])
                 : "d"(to_re), "d"(to_im), "d"(b));
#else
#pragma unroll 1
    for (int k = 0; k < DEPTH; k++) {
        const double x = __shfl_sync(ALL_LANES, to_re, k, DEPTH);
        const double y = __shfl_sync(ALL_LANES, to_im, k, DEPTH);
        for (int h = 0; h < 2; h++) {
            const double right = __shfl_sync(ALL_LANES, b, (2 * lane_member() + h) * DEPTH + k);
            sum.re[h] = fma(x, right, sum.re[h]);
            sum.im[h] = fma(y, right, sum.im[h]);
        }
    }
#endif
}

// sum += a conj(b)
static __device__ __forceinline__ void add_product(tile &sum, double2 a, double2 b)
{
    add_real_products(sum, a.x, a.y, b.x);
    add_real_products(sum, a.y, -a.x, b.y);
}

#endif
