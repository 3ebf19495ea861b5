/* The discretisation's steps: see multigrid/step.h. */
#ifndef PENTAD_LAPLACE_STEPS_H
#define PENTAD_LAPLACE_STEPS_H

#include "laplace/load_steps.h"
#include "laplace/medium_steps.h"
#include "laplace/region_steps.h"

#define LAPLACE_STEPS(STEP)                                                                        \
    STEP(survey_cell, surveying, SURVEY_SUMS, SURVEY_MAXIMA)                                       \
    STEP(scale_conductivity, surveying, 1, 0)                                                      \
    STEP(assemble_cell, assembling, 1, 1)                                                          \
    STEP(link_along_row, labelling, 0, 0)                                                          \
    STEP(link_across_rows, labelling, 0, 0)                                                        \
    STEP(label_cell, labelling, 0, 0)                                                              \
    STEP(touch_sides, labelling, 2, 0)                                                             \
    STEP(drop_unless_spanning, labelling, 1, 1)                                                    \
    STEP(presume_floating, labelling, 0, 0)                                                        \
    STEP(hold_region, labelling, 0, 0)                                                             \
    STEP(number_region, labelling, 0, 0)                                                           \
    STEP(bound_region, averaging, 0, 0)                                                            \
    STEP(total_region, averaging, 0, 0)                                                            \
    STEP(subtract_mean, averaging, 0, 1)                                                           \
    STEP(load_cell, solving, 0, LOAD_MAXIMA)                                                       \
    STEP(start_cell, solving, START_SUMS, 1)                                                       \
    STEP(sum_diagonal, solving, 1, 0)                                                              \
    STEP(sum_flows, solving, FLOW_SUMS, 0)                                                         \
    STEP(deliver_cell, solving, 0, 0)                                                              \
    STEP(difference_cell, differencing, 0, 1)

LAPLACE_STEPS(DECLARE_STEP)

#endif
