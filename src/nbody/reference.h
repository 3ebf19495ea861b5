/* The plain sum that the other back ends are judged by. */
#ifndef PENTAD_NBODY_REFERENCE_H
#define PENTAD_NBODY_REFERENCE_H

#include "nbody/kernels.h"

typedef struct nbody_source {
    double position[3], mass;
} nbody_source;

/* With G = 1, and the potential positive. */
typedef struct nbody_exact {
    double sums[NBODY_COMPONENTS];
    double magnitude; /* The sum of the lengths of the acceleration's terms. */
} nbody_exact;

/* The field's bodies in three dimensions, rounded to its precision. */
void pentad_nbody_reference_sources(const nbody_field *field, nbody_source *sources);

nbody_exact pentad_nbody_reference_sum(const nbody_system *system, const nbody_source *sources,
                                       int64_t body);

#endif
