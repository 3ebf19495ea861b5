// The GPU's evaluator in float32.
#define FMM_BITS 32
#define FMM_EVALUATOR pentad_nbody_fmm_f32_cuda
#include "nbody/fmm/evaluator.cuh"
