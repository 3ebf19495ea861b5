/* Points with values, and what bins should make of them: sorted, and summed in 128-bit integers. */
#ifndef TESTS_QTM_TOTALS_H
#define TESTS_QTM_TOTALS_H

#include "globe.h"

enum { VALUE_SCALE = 30 };

typedef struct sample {
    place *places;
    double *values; /* Multiples of 2^-VALUE_SCALE, or NaN. NULL for none. */
    int64_t count;
} sample;

/* The share `crowded` of the points fall, in no order, within metres of five places. */
sample random_sample(int64_t count, double crowded, bool has_values);

typedef struct total {
    int64_t id, count, value_count;
    double minimum, maximum;
    __int128 sum;
} total;

/* Of the occupied cells, by ascending id. */
total *totals_of(sample s, int level, const pentad_qtm_options *options, int64_t *occupied);

/* Element `i` of what pentad_qtm_bins_read() gave is right for a cell of that total and area. */
void assert_statistic(const void *found, int64_t i, pentad_qtm_statistic statistic, const total *t,
                      double area);

/* Equal, or both NaN. */
void assert_same(double found, double expected);

#endif
