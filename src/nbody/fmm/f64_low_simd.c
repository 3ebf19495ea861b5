/* The CPU's evaluator in float64, with expansions of low order. */
#define FMM_BITS 64
#define FMM_ORDER FMM_LOW_ORDER
#define FMM_EVALUATOR PENTAD_FOR_THIS_ISA(pentad_nbody_fmm_f64_low)
#include "nbody/fmm/evaluator_simd.h"
