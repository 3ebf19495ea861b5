/* What the checks of forces and of steps share. All of it runs on the host. */
#ifndef PENTAD_NBODY_VERIFY_H
#define PENTAD_NBODY_VERIFY_H

#include "core/verify.h"
#include "nbody/plan.h"
#include "nbody/reference.h"

#define NBODY_SINGLE_BOUND 2e-6
#define NBODY_DOUBLE_BOUND 1e-14

/* How far a value is from the exact one, that one's size, and the sum of its terms' sizes. */
typedef struct nbody_miss {
    double distance, size, magnitude;
} nbody_miss;

/* Some of many targets, in a call's memory. If that call has failed, `count` is 0. */
typedef struct nbody_sample {
    pentad_nbody_method method; /* Whose promise it checks. */
    int64_t count;
    int64_t *rows;   /* Which they are. */
    double *weights; /* The root of how many each stands for; NULL if they are all alike. */
    nbody_target *targets;
    nbody_exact *exact;
    nbody_miss *misses;
} nbody_sample;

/* Chooses the rows evenly. The caller then fills `targets`. */
nbody_sample pentad_nbody_choose_sample(pentad_call *call, int64_t targets, int64_t sources,
                                        pentad_nbody_method method);

/* Fills `exact`. */
void pentad_nbody_sum_sample(pentad_call *call, const nbody_sources *sources, nbody_sample *sample);

/* How hard each body was pulled, by the result under test: `vectors`, less `base` unless NULL. */
typedef struct nbody_pulls {
    const double *vectors, *base;
} nbody_pulls;

/*
 * All three, for a field on the host. Fails the call if the field is at fault. A few bodies can
 * make up most of an L2 norm, so under the multipole method those pulled hardest join the sample.
 */
nbody_sample pentad_nbody_sample_field(pentad_call *call, const nbody_field *field,
                                       pentad_nbody_method method, nbody_pulls pulls);

/* A tally with the method's bound. `single` says whether float32 has a part in the result. */
pentad_verification pentad_nbody_begin_tally(const pentad_nbody *plan, pentad_nbody_method method,
                                             bool single);

/* Tallies `misses`, which the caller has filled for one quantity, in the method's measure. */
void pentad_nbody_judge(const nbody_sample *sample, pentad_verification *tally);

/* The plan's law with masses in the plan's memory, as a field on the host. */
nbody_field pentad_nbody_fetch_field(pentad_call *call, const pentad_nbody *plan,
                                     const double *masses);

/* The length of the acceleration, with G = 1. */
static inline double nbody_exact_size(const nbody_exact *exact)
{
    return hypot(hypot(exact->sums[0], exact->sums[1]), exact->sums[2]);
}

/* An exact result has no error even where there is nothing to measure it against. */
static inline double nbody_relative(double difference, double scale)
{
    return difference == 0 ? 0 : fabs(difference / scale);
}

static inline double nbody_worse(double a, double b)
{
    return isnan(a) || a > b ? a : b;
}

/* How far `got` is from start + first + second, less a few roundings on either side. */
static inline double nbody_unexplained(double got, double start, double first, double second)
{
    const double rounding = 2 * DBL_EPSILON * (fabs(start) + fabs(first) + fabs(second));
    const double excess = fabs(got - (start + (first + second))) - rounding;
    return excess < 0 ? 0 : excess;
}

#endif
