// The GPU's direct sum, as its kernel table needs it.
#ifndef PENTAD_NBODY_DEVICE_CUH
#define PENTAD_NBODY_DEVICE_CUH

#include "nbody/kernels.h"

// Whether the system is summed by a warp for each body, without tiles or work space.
bool pentad_nbody_cuda_is_small(const pentad_context *ctx, const nbody_system *system);

double pentad_nbody_cuda_relative_speed(const pentad_context *ctx, const nbody_system *system);
size_t pentad_nbody_cuda_work_bytes(const pentad_context *ctx, const nbody_system *system);
pentad_status pentad_nbody_cuda_sum_forces(pentad_context *ctx, const nbody_field *field);

#endif
