/* What the files of pentad nbody make share. */
#ifndef CLI_NBODY_MAKE_H
#define CLI_NBODY_MAKE_H

#include "nbody/bodies.h"

/* As cli_check(), but a parameter that the library refuses is a usage error about its option. */
bool make_check(pentad_status status);

/* Each fills bodies that are allocated, and reports what a run of them should use. */
bool make_galaxy(const cli_job *job, bodies *b);
bool make_merger(const cli_job *job, bodies *b);

static inline uint64_t make_seed(const cli_job *job)
{
    return (uint64_t)option_integer(job->options, "seed");
}

static inline double make_eccentricity(const cli_job *job, double otherwise)
{
    return option_given(job->options, "eccentricity") ? option_number(job->options, "eccentricity")
                                                      : otherwise;
}

#endif
