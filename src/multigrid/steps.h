/* The solver's steps: see step.h. */
#ifndef PENTAD_MULTIGRID_STEPS_H
#define PENTAD_MULTIGRID_STEPS_H

#include "multigrid/bottom.h"
#include "multigrid/coarsen_steps.h"
#include "multigrid/descent_steps.h"
#include "multigrid/scan_steps.h"
#include "multigrid/stages.h"

#define MULTIGRID_STEPS(STEP)                                                                      \
    STEP(total_stretch, scanning, 0, 0)                                                            \
    STEP(scan_stretch, scanning, 0, 0)                                                             \
    STEP(weigh_node, coarsening, 0, 0)                                                             \
    STEP(join_node, coarsening, 0, 0)                                                              \
    STEP(join_stray, coarsening, 0, 0)                                                             \
    STEP(find_leader, coarsening, 2, 0)                                                            \
    STEP(count_block, coarsening, 1, 0)                                                            \
    STEP(merge_block, coarsening, 0, 0)                                                            \
    STEP(name_parent, coarsening, 0, 0)                                                            \
    STEP(enrol_member, coarsening, 0, 0)                                                           \
    STEP(size_node, coarsening, 0, 0)                                                              \
    STEP(link_node, coarsening, 0, 0)                                                              \
    STEP(spread_node, spreading, 0, 0)                                                             \
    STEP(take_stage, staging, 0, 0)                                                                \
    STEP(find_residual, descending, 1, 0)                                                          \
    STEP(find_products, descending, PRODUCTS, 0)                                                   \
    STEP(advance, descending, 0, 0)

MULTIGRID_STEPS(DECLARE_STEP)

#endif
