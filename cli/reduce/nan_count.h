/* How many elements --skip-nan leaves out, which pentad_reduce() does not tell. */
#ifndef CLI_REDUCE_NAN_COUNT_H
#define CLI_REDUCE_NAN_COUNT_H

#include "reduce/box.h"

/* The arrays have the lengths of `part`, and perhaps one more axis for their pairs. */
int64_t nan_count(const box *part, const pentad_array *arrays, int array_count);

#endif
