/*
 * Solves a resistor network on a grid by conjugate gradients in float64, over a W-cycle of
 * aggregation multigrid in float32. docs/laplace-method.md gives the reasons.
 *
 * Begin, fill in the weights and build. Then, for each load, start a descent and step it.
 */
#ifndef PENTAD_MULTIGRID_MULTIGRID_H
#define PENTAD_MULTIGRID_MULTIGRID_H

#include "multigrid/arena.h"
#include "multigrid/bottom.h"
#include "multigrid/descent_steps.h"

PENTAD_BEGIN_C

/* At most 31 halvings leave one cell, and within one cell each level halves the nodes. */
enum { MOST_LEVELS = 64 };

typedef struct multigrid {
    const struct pentad_multigrid_kernels *kernels;
    arena kept;
    arena work; /* For anyone until the build, and from then on the vectors of `system`. */

    equations system;
    level levels[MOST_LEVELS];
    int level_count;
    dense_matrix inverse;
} multigrid;

/* `solver` is all zeros. */
void pentad_multigrid_begin(const runner *run, multigrid *solver, pentad_backend backend,
                            lattice box);

/* Makes room for the weights of `system`, of which the largest should be 1. */
void pentad_multigrid_reserve(const runner *run, multigrid *solver, bool with_rests);

/* No link within the box is below `weakest`, so that is 0 if any cell is dead. */
void pentad_multigrid_build(const runner *run, multigrid *solver, int64_t live_cells,
                            double weakest);

void pentad_multigrid_release(pentad_context *ctx, multigrid *solver);

typedef struct descent {
    int iterations;
    double residual; /* |load - A u| */
    double gain;     /* What the last step took from the error's energy, e A e. */
    double scale, curvature;
    bool is_stuck; /* The cycle found no way down. */
} descent;

/* The system's load and u are filled in, and at most about `magnitude`; its direction is 0. */
descent pentad_descent_start(const runner *run, const multigrid *solver, double magnitude);

void pentad_descent_step(const runner *run, const multigrid *solver, descent *state);

/* Finds the residual again, after a change to u. */
void pentad_descent_measure(const runner *run, const multigrid *solver, descent *state);

/* The power of two that brings a magnitude to about 1. */
double pentad_unit_scale(double magnitude);

PENTAD_END_C

#endif
