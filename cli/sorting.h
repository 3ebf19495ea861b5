#ifndef CLI_SORTING_H
#define CLI_SORTING_H

#include <stdint.h>

/* Ascending. None may be NaN. */
void sort_doubles(double *values, int64_t count);

#endif
