/* The inside of an accumulator. */
#ifndef PENTAD_REDUCE_ACCUMULATOR_H
#define PENTAD_REDUCE_ACCUMULATOR_H

#include "reduce/request.h"
#include "reduce/totals.h"

/* What kernels have added in one memory, and the host has yet to scale and take in. */
typedef struct pending_sums {
    pentad_buffer buffer; /* Of exact_sums. */
    reduce_formula formula;
    bool has_terms;
} pending_sums;

struct pentad_reduce_accumulator {
    pentad_context *ctx;
    pentad_reduce_operation operation;
    int64_t ddof;
    pentad_array like;  /* The result's shape and type. That is `auto` until something is added. */
    int64_t most_count; /* No output has counted more elements. */
    bool is_spoiled;

    pentad_buffer totals;    /* In a canonical form, so that equal sums look alike. */
    pending_sums pending[2]; /* On the host and on the device. */
};

/* Refuses NULL and a spoiled accumulator. */
pentad_status pentad_reduce_check_usable(const pentad_reduce_accumulator *accumulator);

/* The same, and takes all pending sums into the totals. */
pentad_status pentad_reduce_settle_accumulator(pentad_reduce_accumulator *accumulator);

/* Whether `more` elements can be counted after `counted`. */
pentad_status pentad_reduce_check_room(int64_t counted, int64_t more);

/* Clears what cannot matter any more, so that it does not show in the saved bytes. */
static inline void accumulator_tidy_totals(totals *t, pentad_reduce_operation operation)
{
    bool is_finite = true;
    for (int k = 0; k < SUMS; k++) is_finite &= t->kinds[k] == FINITE;
    for (int k = 0; k < SUMS && !is_finite; k++) {
        if (reduce_is_variance(operation)) t->kinds[k] = NOT_A_NUMBER;
        if (t->kinds[k] != FINITE) big_clear(&t->sums[k]);
    }
}

/* The result's type for the terms of two results. `auto` is that of no terms. */
static inline pentad_type accumulator_joined_type(pentad_type type, pentad_type added)
{
    return added == PENTAD_TYPE_AUTO
               ? type
               : pentad_reduce_result_type(added, type, NULL, PENTAD_TYPE_AUTO);
}

/* The type for a result, even before anything is added. */
static inline pentad_array accumulator_result_like(const pentad_reduce_accumulator *accumulator)
{
    pentad_array like = accumulator->like;
    if (like.type == PENTAD_TYPE_AUTO) like.type = PENTAD_FLOAT64;
    return like;
}

/* All that the rounding of totals reads. */
static inline reduce_formula accumulator_formula(const pentad_reduce_accumulator *accumulator)
{
    return (reduce_formula){.operation = accumulator->operation,
                            .ddof = accumulator->ddof,
                            .is_complex = pentad_type_is_complex(accumulator->like.type)};
}

#endif
