/* A pass does one thing, `step(state, item)`, for each of many items. This runs one on the CPU. */
#ifndef PENTAD_NBODY_FMM_PASSES_H
#define PENTAD_NBODY_FMM_PASSES_H

#include "core/parallel.h"

/* Defines a pentad_range_task. */
#define DEFINE_PASS(name, State, step)                                                             \
    static void name(void *user, int64_t begin, int64_t end, int thread)                           \
    {                                                                                              \
        (void)thread;                                                                              \
        const State state = *(const State *)user;                                                  \
        for (int64_t item = begin; item < end; item++) step(&state, item);                         \
    }

#endif
