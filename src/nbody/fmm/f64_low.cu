// The GPU's evaluator in float64, with expansions of low order.
#define FMM_BITS 64
#define FMM_ORDER FMM_LOW_ORDER
#define FMM_EVALUATOR pentad_nbody_fmm_f64_low_cuda
#include "nbody/fmm/evaluator.cuh"
