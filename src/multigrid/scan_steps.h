/* Prefix sums, a stretch to each place. */
#ifndef PENTAD_MULTIGRID_SCAN_STEPS_H
#define PENTAD_MULTIGRID_SCAN_STEPS_H

#include "multigrid/step.h"

enum { SCAN_STRETCH = 16 };

typedef struct scanning {
    int32_t *values, count;
    int32_t *stretches; /* The total of each, and later the total before each. */
} scanning;

PENTAD_INLINE void total_stretch(const scanning *given, place at, NO_TALLY)
{
    const int32_t first = at.index * SCAN_STRETCH;
    int32_t total = 0;
    for (int32_t k = first; k < first + SCAN_STRETCH; k++)
        total += k < given->count ? given->values[k] : 0;
    given->stretches[at.index] = total;
}

PENTAD_INLINE void scan_stretch(const scanning *given, place at, NO_TALLY)
{
    const int32_t first = at.index * SCAN_STRETCH;
    int32_t values[SCAN_STRETCH], total = given->stretches ? given->stretches[at.index] : 0;
    for (int k = 0; k < SCAN_STRETCH; k++)
        values[k] = first + k < given->count ? given->values[first + k] : 0;
    for (int k = 0; k < SCAN_STRETCH; k++) {
        if (first + k < given->count) given->values[first + k] = total;
        total += values[k];
    }
}

#endif
