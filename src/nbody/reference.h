/* The plain sum that the other back ends are judged by. */
#ifndef PENTAD_NBODY_REFERENCE_H
#define PENTAD_NBODY_REFERENCE_H

#include "nbody/one_way.h"

/* With G = 1, and the potential positive. */
typedef struct nbody_exact {
    double sums[NBODY_SUMS];
    double magnitude, jerk_magnitude; /* The sums of the lengths of the terms. */
} nbody_exact;

/* Every body of the field, rounded to its precision, in STILL_SOURCE_ROWS at `rows`. */
nbody_sources pentad_nbody_reference_sources(const nbody_field *field, double *rows);

/* The field's body or point, rounded likewise. */
nbody_target pentad_nbody_reference_target(const nbody_field *field, int64_t row);

nbody_exact pentad_nbody_reference_sum(const nbody_sources *sources, const nbody_target *target);

#endif
