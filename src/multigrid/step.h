/*
 * A step is a function of one place, written once and run over a lattice on either processor:
 *
 *     PENTAD_INLINE void name(const Arguments *given, place at, tally *found);
 *
 * A list of STEP(name, Arguments, sums, maxima) gives each one a run_name() here, its host loop in
 * step_host.h and its kernel in step_device.cuh. Tallies are combined in a fixed order.
 */
#ifndef PENTAD_MULTIGRID_STEP_H
#define PENTAD_MULTIGRID_STEP_H

#include <math.h>

#include "core/call.h"
#include "core/parallel.h"
#include "multigrid/lattice.h"

PENTAD_BEGIN_C

enum { MOST_SUMS = 7, MOST_MAXIMA = 3, MOST_PARTS = 2048 };

typedef struct tally {
    double sum[MOST_SUMS], most[MOST_MAXIMA];
} tally;

PENTAD_INLINE tally empty_tally(void)
{
    const tally empty = {{0}, {-INFINITY, -INFINITY, -INFINITY}};
    return empty;
}

PENTAD_INLINE void keep_most(double *most, double value)
{
    *most = value > *most ? value : *most;
}

/* Runs steps within a call. Once the call has failed they do nothing, and tally nothing. */
typedef struct runner {
    pentad_call *call;
    tally *parts; /* MOST_PARTS of them, which both processors can reach. */
} runner;

runner pentad_runner(pentad_call *call);

static inline bool is_running(const runner *run)
{
    return run->call->status == PENTAD_OK;
}

typedef struct step_job {
    const void *arguments;
    lattice box;
    int64_t grain; /* Of the host's ranges, which fill a part each. */
    tally *parts;
} step_job;

typedef pentad_status step_launcher(const pentad_context *ctx, const step_job *job, int64_t *parts);

typedef struct step {
    int sums, maxima;
    pentad_range_task on_host;
    step_launcher *on_device;
} step;

/* A step that tallies anything is waited for. */
tally pentad_run_step(const runner *run, const step *what, lattice box, const void *arguments);

void pentad_run_zero(const runner *run, void *data, size_t bytes);
void pentad_run_copy(const runner *run, const void *from, pentad_memory from_memory, void *to,
                     pentad_memory to_memory, size_t bytes);

PENTAD_END_C

// NOLINTBEGIN(bugprone-macro-parentheses): one argument is a type.
#define DECLARE_STEP(name, Arguments, sums, maxima)                                                \
    PENTAD_BEGIN_C                                                                                 \
    extern const step pentad_step_##name;                                                          \
    step_launcher pentad_launch_##name;                                                            \
    PENTAD_END_C                                                                                   \
    static inline tally run_##name(const runner *run, lattice box, const Arguments *given)         \
    {                                                                                              \
        return pentad_run_step(run, &pentad_step_##name, box, given);                              \
    }
// NOLINTEND(bugprone-macro-parentheses)

/* For a step that has no use for its tally. */
#define NO_TALLY tally *unused __attribute__((unused))

#endif
