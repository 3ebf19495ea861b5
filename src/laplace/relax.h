/* What pentad_laplace_relax() shares with its verification, and with the passes over a slab. */
#ifndef PENTAD_LAPLACE_RELAX_H
#define PENTAD_LAPLACE_RELAX_H

#include "core/halo.h"
#include "laplace/kernels.h"

pentad_status pentad_relax_check(const pentad_context *ctx, const pentad_array *grid,
                                 int64_t sweeps, const pentad_array *result);

/* The ranks' agreement that their slabs make one grid. `checked` is this rank's verdict on its own.
 */
pentad_status pentad_relax_match_slabs(pentad_context *ctx, pentad_status checked, int64_t sweeps,
                                       const pentad_array *result);

/* Sweeps between contiguous grids in a back end's own memory. Only a slab may be empty. */
typedef struct pentad_relaxation {
    pentad_backend backend;
    const pentad_laplace_kernels *kernels;
    pentad_type type;
    int64_t rows, columns;
    const void *from;
    void *to;
    void *spare; /* A grid to use in turn with `to`. May be `from`; NULL borrows one if need be. */
    int64_t sweeps;
    bool in_place; /* `to` holds the input too, so the first pass, which screens, must spare it. */
    bool stops_at_fault; /* Even on the GPU, where that takes a wait after the first pass. */
    int64_t sweeps_before, sweeps_after; /* Of a longer run, for the progress callback. */

    pentad_slab slab; /* If it has `starts`, the grids are this rank's rows of a larger one. */
    bool is_screened; /* Its cells are known to be sound, or another pass will say if not. */
    pentad_relax_margins spared; /* Of `to`. */
} pentad_relaxation;

/* Chooses a back end. The grids, and the number of sweeps, are left to the caller. */
pentad_relaxation pentad_relax_plan(pentad_context *ctx, const pentad_array *grid, int64_t sweeps,
                                    const pentad_array *result);

/* Does nothing if the call has failed, and leaves its own failure there. Collective for a slab. */
void pentad_relax(pentad_call *call, const pentad_relaxation *job);

/* ---- Slabs ---- */

typedef struct pentad_relax_rim {
    int depth; /* The most sweeps in a pass, on every rank. */
    pentad_halo halo;
    char *rows;  /* A halo, the slab's first and last 2 `depth` rows, and a halo. */
    char *swept; /* As large. */
} pentad_relax_rim;

/* Collective. It borrows the call's work space. */
pentad_relax_rim pentad_relax_plan_rim(pentad_call *call, const pentad_relaxation *job,
                                       int kernel_depth);

/* Collective, after an agreement. */
void pentad_relax_slab_pass(pentad_call *call, const pentad_relaxation *job, pentad_relax_rim *rim,
                            pentad_relax_kernel kernel, pentad_relax_pass pass);

#endif
