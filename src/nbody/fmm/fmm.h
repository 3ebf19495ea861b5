/* The fast multipole method, as the rest of the engine sees it. */
#ifndef PENTAD_NBODY_FMM_FMM_H
#define PENTAD_NBODY_FMM_FMM_H

#include "nbody/kernels.h"

/* Work space, which grows to what its evaluations need. No result depends on an earlier one. */
typedef struct nbody_fmm nbody_fmm;

/* For the CPU or the GPU. `least_softening` is the system's own unless each body has one. */
pentad_status pentad_nbody_fmm_create(pentad_context *ctx, pentad_backend backend,
                                      double least_softening, double tolerance, nbody_fmm **out);

/* NULL is allowed. */
void pentad_nbody_fmm_destroy(nbody_fmm *fmm);

/*
 * Checks the bodies and sums the forces on them, within a call on the back end. It waits, and gives
 * any fault as its status, so the field's `fault`, `order` and `work` are not used.
 */
pentad_status pentad_nbody_fmm_sum(nbody_fmm *fmm, const nbody_field *field);

/* The time of an evaluation, as the pairs that direct summation takes in it: n^2 / 2 for all. */
double pentad_nbody_fmm_cost(const nbody_system *system, pentad_backend backend, double tolerance);

#endif
