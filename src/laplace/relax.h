/* What pentad_laplace_relax() shares with its verification. */
#ifndef PENTAD_LAPLACE_RELAX_H
#define PENTAD_LAPLACE_RELAX_H

#include "core/call.h"
#include "laplace/kernels.h"

pentad_status pentad_relax_check(const pentad_context *ctx, const pentad_array *grid,
                                 int64_t sweeps, const pentad_array *result);

/* Sweeps between contiguous grids in a back end's own memory, none of them empty. */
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
} pentad_relaxation;

/* Chooses a back end. The grids, and the number of sweeps, are left to the caller. */
pentad_relaxation pentad_relax_plan(pentad_context *ctx, const pentad_array *grid, int64_t sweeps,
                                    const pentad_array *result);

/* Does nothing if the call has failed, and leaves its own failure there. */
void pentad_relax(pentad_call *call, const pentad_relaxation *job);

#endif
