/* The CPU's evaluator in float64. */
#define FMM_BITS 64
#define FMM_EVALUATOR PENTAD_FOR_THIS_ISA(pentad_nbody_fmm_f64)
#include "nbody/fmm/evaluator_simd.h"
