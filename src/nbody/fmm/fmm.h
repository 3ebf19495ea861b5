/* The fast multipole method, as the rest of the engine sees it. */
#ifndef PENTAD_NBODY_FMM_FMM_H
#define PENTAD_NBODY_FMM_FMM_H

#include "nbody/kernels.h"

PENTAD_BEGIN_C

enum { NBODY_CLASS_BITS = 4, NBODY_MOST_CLASSES = 1 << NBODY_CLASS_BITS };

/* The bodies' softenings, in rising classes. All zeros stands for a softening that serves all. */
typedef struct nbody_classes {
    int count;
    double least[NBODY_MOST_CLASSES];
} nbody_classes;

/* From softenings on the host. */
nbody_classes pentad_nbody_fmm_classify(const double *softenings, int64_t count);

/* Work space, which grows to what its evaluations need. No result depends on an earlier one. */
typedef struct nbody_fmm nbody_fmm;

/* For the CPU or the GPU. */
pentad_status pentad_nbody_fmm_create(pentad_context *ctx, pentad_backend backend,
                                      const nbody_classes *classes, double tolerance,
                                      nbody_fmm **out);

/* NULL is allowed. */
void pentad_nbody_fmm_destroy(nbody_fmm *fmm);

/*
 * Checks the bodies and sums the forces on them, within a call on the back end. It waits, and gives
 * any fault as its status, so the field's `fault`, `order` and `work` are not used.
 */
pentad_status pentad_nbody_fmm_sum(nbody_fmm *fmm, const nbody_field *field);

/* The time of an evaluation, as the pairs that direct summation takes in it: n^2 / 2 for all. */
double pentad_nbody_fmm_cost(const nbody_system *system, const nbody_classes *classes,
                             pentad_backend backend, double tolerance);

/*
 * What wide softenings add to that, by bringing pairs near that would be far. It sorts the field's
 * bodies and builds their tree to see.
 */
pentad_status pentad_nbody_fmm_cost_of_softening(nbody_fmm *fmm, const nbody_field *field,
                                                 double *pairs);

PENTAD_END_C

#endif
