// The GPU's evaluator in float32, with expansions of low order.
#define FMM_BITS 32
#define FMM_ORDER FMM_LOW_ORDER
#define FMM_EVALUATOR pentad_nbody_fmm_f32_low_cuda
#include "nbody/fmm/evaluator.cuh"
