/* The CPU's kernels, which are compiled for each instruction set. */
#ifndef PENTAD_MULTIGRID_CPU_H
#define PENTAD_MULTIGRID_CPU_H

#include "core/simd.h"
#include "multigrid/kernels.h"

#define pentad_visit_grid PENTAD_FOR_THIS_ISA(pentad_visit_grid)
#define pentad_visit_graph PENTAD_FOR_THIS_ISA(pentad_visit_graph)
#define pentad_residual_by_rows PENTAD_FOR_THIS_ISA(pentad_residual_by_rows)
#define pentad_products_by_rows PENTAD_FOR_THIS_ISA(pentad_products_by_rows)

/* Less is not worth another thread. */
enum { NODES_IN_RANGE = 1 << 13 };

/* Both are as pentad_take_stages(). The grid links no like colours. */
void pentad_visit_grid(const runner *run, const level *fine, int first, int end);
void pentad_visit_graph(const runner *run, const level *fine, int first, int end);

extern const step pentad_residual_by_rows, pentad_products_by_rows;

/* Sums each coarse node's members' residuals, where `fine[1]` is a graph. */
#define pentad_restrict_to_graph PENTAD_FOR_THIS_ISA(pentad_restrict_to_graph)
void pentad_restrict_to_graph(const runner *run, const level *fine);

/* Indices of -1 give 0. */
PENTAD_INLINE vf32 gather_or_zero(const float *from, vi32 indices)
{
#if defined(PENTAD_SIMD_AVX512)
    const __mmask16 wanted = _mm512_cmpge_epi32_mask((__m512i)indices, _mm512_setzero_si512());
    return _mm512_mask_i32gather_ps(_mm512_setzero_ps(), wanted, (__m512i)indices, from,
                                    sizeof *from);
#elif defined(PENTAD_SIMD_AVX2)
    return _mm256_mask_i32gather_ps(_mm256_setzero_ps(), from, (__m256i)indices,
                                    (__m256)(indices >= 0), sizeof *from);
#else
    vf32 found = {0};
    UNROLLED for (int k = 0; k < F32_LANES; k++) found[k] = indices[k] < 0 ? 0 : from[indices[k]];
    return found;
#endif
}

typedef struct balances {
    vf32 value, residual, diagonal;
} balances;

PENTAD_INLINE balances grounded_balances(const level *net, int64_t node, vf32 value)
{
    const vf32 ground = vf32_load(net->ground + node);
    return (balances){value, vf32_madd(-ground, value, vf32_load(net->b + node)), ground};
}

PENTAD_INLINE void add_links(balances *sum, vf32 weight, vf32 beyond)
{
    sum->residual = vf32_madd(weight, beyond - sum->value, sum->residual);
    sum->diagonal += weight;
}

/* A smoother needs only a fixed diagonal that is nearly right, and wide divisions are slow. */
PENTAD_INLINE vf32 relaxed(balances sum)
{
#ifdef PENTAD_SIMD_AVX512
    const vf32 change = sum.residual * _mm512_rcp14_ps(sum.diagonal);
#else
    const vf32 change = sum.residual / sum.diagonal;
#endif
    return vf32_select(sum.diagonal > 0, sum.value + change, (vf32){0});
}

#endif
