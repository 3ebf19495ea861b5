// The GPU's evaluator in float32, with expansions of high order.
#define FMM_BITS 32
#define FMM_ORDER FMM_HIGH_ORDER
#define FMM_EVALUATOR pentad_nbody_fmm_f32_high_cuda
#include "nbody/fmm/evaluator.cuh"
