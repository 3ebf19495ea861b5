// The GPU's evaluator in float64, with expansions of high order.
#define FMM_BITS 64
#define FMM_ORDER FMM_HIGH_ORDER
#define FMM_EVALUATOR pentad_nbody_fmm_f64_high_cuda
#include "nbody/fmm/evaluator.cuh"
