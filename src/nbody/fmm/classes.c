/*
 * Two cells interact through one softening, so bodies of unlike softenings get subtrees of their
 * own. Each class adds to the near field, and so there are few.
 */
#include <math.h>

#include "nbody/fmm/fmm.h"

/* Lists them in order, or gives false if there are too many. */
static bool list_distinct(const double *softenings, int64_t count, nbody_classes *classes)
{
    for (int64_t body = 0; body < count; body++) {
        int place = 0;
        while (place < classes->count && classes->least[place] < softenings[body]) place++;
        if (place < classes->count && classes->least[place] == softenings[body]) continue;
        if (classes->count == NBODY_MOST_CLASSES) return false;
        for (int k = classes->count++; k > place; k--) classes->least[k] = classes->least[k - 1];
        classes->least[place] = softenings[body];
    }
    return true;
}

nbody_classes pentad_nbody_fmm_classify(const double *softenings, int64_t count)
{
    nbody_classes classes = {0};
    if (list_distinct(softenings, count, &classes)) return classes;

    /* Otherwise each spans a factor of 4, and the lowest also takes all that are tiny. */
    double least = INFINITY, largest = 0;
    for (int64_t body = 0; body < count; body++) {
        least = fmin(least, softenings[body]);
        largest = fmax(largest, softenings[body]);
    }
    const double range = fmin(largest / least, 256);
    classes = (nbody_classes){.count = (int)ceil(log2(range) / 2)};
    for (int k = 1; k < classes.count; k++)
        classes.least[k] = largest * pow(range, (double)k / classes.count - 1);
    return classes;
}
