/* Made media, for the benchmarks. */
#ifndef CLI_LAPLACE_MEDIA_H
#define CLI_LAPLACE_MEDIA_H

#include <pentad/core.h>

/* White noise under a Gaussian blur, of which the highest `share` is the phase. */
typedef struct medium_recipe {
    int blur; /* The standard deviation, in cells: 1 to 4. */
    double share;
} medium_recipe;

/* A uint8 host array that is 1 in the phase and 0 elsewhere, the same on every run. */
bool medium_make(medium_recipe recipe, int rank, const int64_t *shape, pentad_array *mask);

#endif
