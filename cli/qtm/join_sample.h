/*
 * The points by which a join is verified. The reference tests a point against every polygon, so it
 * gets the first rows and a sample of the rest, chosen by their numbers alone.
 */
#ifndef CLI_QTM_JOIN_SAMPLE_H
#define CLI_QTM_JOIN_SAMPLE_H

#include "qtm/points.h"

typedef struct join_sample {
    struct joined_point *points;
    int64_t count;
} join_sample;

bool join_sample_start(join_sample *sample);

/* `found` has the feature of each row of the run. */
bool join_sample_take(join_sample *sample, const point_rows *run, const int64_t *found);

/* Collective. The leader gets the verdict. */
bool join_sample_verify(const join_sample *sample, pentad_qtm_shapes *shapes,
                        pentad_verification *verdict);

#endif
