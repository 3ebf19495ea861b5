// The GPU's evaluator in float64.
#define FMM_BITS 64
#define FMM_EVALUATOR pentad_nbody_fmm_f64_cuda
#include "nbody/fmm/evaluator.cuh"
