/* The CPU's evaluator in float32. */
#define FMM_BITS 32
#define FMM_EVALUATOR PENTAD_FOR_THIS_ISA(pentad_nbody_fmm_f32)
#include "nbody/fmm/evaluator_simd.h"
