/* Makes a step's loop on the host, and the object that pentad_run_step() takes. */
#ifndef PENTAD_MULTIGRID_STEP_HOST_H
#define PENTAD_MULTIGRID_STEP_HOST_H

#include "multigrid/step.h"

#ifdef PENTAD_HAVE_CUDA
#define STEP_LAUNCHER(name) pentad_launch_##name
#else
#define STEP_LAUNCHER(name) NULL
#endif

/* The arguments are copied, so that the compiler knows that no store changes them. */
#define DEFINE_STEP(name, Arguments, sums, maxima)                                                 \
    static void name##_on_host(void *user, int64_t begin, int64_t end, int thread)                 \
    {                                                                                              \
        (void)thread;                                                                              \
        const step_job *job = user;                                                                \
        const Arguments given = *(const Arguments *)job->arguments;                                \
        tally found = empty_tally();                                                               \
        for (int64_t next = begin; next < end;) {                                                  \
            place at = place_of(&job->box, (int32_t)next);                                         \
            next = pentad_min(end, next - at.x + job->box.extent[0]);                              \
            for (; at.index < (int32_t)next; at.index++, at.x++) name(&given, at, &found);         \
        }                                                                                          \
        if ((sums) + (maxima) > 0) job->parts[begin / job->grain] = found;                         \
    }                                                                                              \
    const step pentad_step_##name = {sums, maxima, name##_on_host, STEP_LAUNCHER(name)};

#endif
