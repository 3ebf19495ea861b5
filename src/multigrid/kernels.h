/* What each back end does better than the plain steps, which are the reference. */
#ifndef PENTAD_MULTIGRID_KERNELS_H
#define PENTAD_MULTIGRID_KERNELS_H

#include "multigrid/multigrid.h"

PENTAD_BEGIN_C

typedef struct pentad_multigrid_kernels {
    /* Whether a level that a cycle reaches so often had better be the last. */
    bool (*ends_hierarchy)(int32_t nodes, int visits);

    /* Inverts the last level's matrix, and readies whatever else the cycle needs. */
    void (*prepare)(const runner *run, multigrid *solver);

    /* From the first level's b to its x. */
    void (*cycle)(const runner *run, const multigrid *solver);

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
