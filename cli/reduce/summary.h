/* The readable lines and the JSON of a result. */
#ifndef CLI_REDUCE_SUMMARY_H
#define CLI_REDUCE_SUMMARY_H

#include "reduce/results.h"

enum { PREVIEW_OUTPUTS = 128 };

/* As much of a long result as is printed. Starts as zeros. */
typedef struct preview {
    output head[PREVIEW_OUTPUTS];
    output tail[PREVIEW_OUTPUTS]; /* Output k is at k modulo the size. */
    output peak;                  /* The first of the greatest magnitude. */
    double peak_magnitude;
    int64_t peak_index;
    int64_t nan_count;
} preview;

void preview_add(preview *v, int64_t first, const pentad_array *values);

/* `all` is every output as a vector, or NULL if the JSON is to have none. */
void summary_report(const problem *p, const preview *v, const pentad_array *all, const tally *t);

#endif
