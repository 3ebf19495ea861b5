/*
 * What a back end gives the reduction engine. Each kernel takes a problem with at least one output
 * in the call's own memory, does nothing if the call has failed, and leaves its status there.
 */
#ifndef PENTAD_REDUCE_KERNELS_H
#define PENTAD_REDUCE_KERNELS_H

#include "core/call.h"
#include "reduce/limbs.h"

PENTAD_BEGIN_C

struct totals;

/* What the first pass leaves for the second. */
typedef struct reduce_job {
    bool was_enclosed; /* The first pass ran, or is queued. */
    bool is_settled;   /* The host knows that it wrote every output. A GPU keeps that to itself. */
    void *work;
} reduce_job;

typedef struct pentad_reduce_kernels {
    /*
     * Bounds the sums at the speed of memory, and writes each output whose bounds round alike, as
     * they nearly always do. Needs a problem that pentad_reduce_can_enclose().
     */
    void (*enclose)(pentad_call *call, const reduce_problem *problem, reduce_job *job);

    /* Writes the other outputs, from exact sums. It must follow a first pass that leaves any. */
    void (*finish)(pentad_call *call, const reduce_problem *problem, const reduce_job *job);

    /* Adds the terms of each output to the exact sums that lie in the place of the result. */
    void (*accumulate)(pentad_call *call, const reduce_problem *problem, exact_sums *sums);

    /* The reference's own way to write one output from totals on the host. Otherwise NULL. */
    void (*round)(const struct totals *from, const reduce_formula *formula, reduce_output output,
                  int64_t position);
} pentad_reduce_kernels;

PENTAD_DECLARE_KERNELS(pentad_reduce_kernels);

PENTAD_END_C

/* The first pass computes in float64, and divides exactly only by counts that are not too large. */
static inline bool pentad_reduce_can_enclose(const reduce_problem *problem)
{
    return problem->width != WIDTH_NEITHER && problem->reduced.count > 0 &&
           problem->reduced.count <= (int64_t)1 << 50;
}

#endif
