/* What each back end does better than the plain steps, which are the reference. */
#ifndef PENTAD_MULTIGRID_KERNELS_H
#define PENTAD_MULTIGRID_KERNELS_H

#include "multigrid/multigrid.h"

PENTAD_BEGIN_C

typedef struct pentad_multigrid_kernels {
    /* Whether a level that a cycle reaches so often had better be the last. */
    bool (*ends_hierarchy)(int32_t nodes, int visits);

    /* The last level's matrix is inverted once, and then takes its b to its x. */
    void (*invert)(const runner *run, multigrid *solver);
    void (*solve_bottom)(const runner *run, const level *last, const dense_matrix *inverse);

    /* The way down through a level, or the way up: see pentad_take_stages(). */
    void (*visit)(const runner *run, const level *fine, int first, int end);

    const step *residual, *products;
} pentad_multigrid_kernels;

PENTAD_DECLARE_KERNELS(pentad_multigrid_kernels);

/* Parts of the reference that the others use too. */
bool pentad_ends_hierarchy_on_host(int32_t nodes, int visits);
void pentad_invert_on_host(const runner *run, multigrid *solver);

/* Runs stages `first` up to `end` of `fine[0]`, whose next level is `fine[1]`. */
void pentad_take_stages(const runner *run, const level *fine, int first, int end);

PENTAD_END_C

#endif
