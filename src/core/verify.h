/* What the engines' verify calls share: the sample and the verdict. */
#ifndef PENTAD_CORE_VERIFY_H
#define PENTAD_CORE_VERIFY_H

#include "core/base.h"

PENTAD_BEGIN_C

struct pentad_call;

/*
 * Position `k` of a fixed, ascending sample of `samples` out of `count`, for samples <= count. It
 * takes one from each equal stretch, and always the first and the last, where edge faults show.
 */
int64_t pentad_sample_position(int64_t count, int64_t samples, int64_t k);

/* Refuses a report that is NULL or that pentad_verification_init() has not filled. */
pentad_status pentad_check_report(const pentad_verification *report);

/* A tally with nothing checked yet. */
pentad_verification pentad_tally_begin(double bound);

/* Counts one element and keeps the largest error. A NaN is larger than any. */
void pentad_tally_add(pentad_verification *tally, int64_t position, double error);

/* The same for the error of a group of elements, without counting it. */
void pentad_tally_note(pentad_verification *tally, int64_t position, double error);

/*
 * How many representable values lie from one float32 or float64 to another, with -0 one step below
 * +0. A NaN is infinitely far from anything.
 */
double pentad_steps_between(const void *a, const void *b, pentad_type type);

/* Collective, with an agreement first: makes each rank's tally that of them all. */
void pentad_tally_join_ranks(struct pentad_call *call, pentad_verification *tally);

/* Judges the tally and writes it to the caller's report. */
void pentad_tally_end(pentad_verification *tally, pentad_verification *report);

PENTAD_END_C

#endif
