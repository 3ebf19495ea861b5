/* Takes the outputs as they come, and passes them to the files, the plot and the report. */
#ifndef CLI_REDUCE_RESULTS_H
#define CLI_REDUCE_RESULTS_H

#include "reduce/verb_problem.h"

typedef struct tally {
    int64_t count, skipped; /* Elements, of all outputs together. */
    pentad_verification verification;

    /* For --compare: the sum of |x| |y| or the like, roughly, over so many of this rank's terms. */
    double term_sizes, sized_terms;
} tally;

typedef struct results results;

/* Checks that each -o can take the result. The problem lives on, and its result may grow. */
results *results_start(cli_job *job, const problem *p);

/* The next outputs in C order, as a contiguous vector: whole rows, unless rows are very long. */
bool results_add(results *r, const pentad_array *values);

/* Collective. Other ranks only keep what they add, and here rank 0 adds it, rank by rank. */
bool results_gather(results *r);

/* On rank 0. */
bool results_finish(results *r, const tally *t);

/* ---- For its parts ---- */

/* The outputs in a row, which is one position of the result's axis 0. */
static inline int64_t result_width(const problem *p)
{
    int64_t width = 1;
    for (int axis = 1; axis < p->result.rank; axis++) width *= p->result.shape[axis];
    return width;
}

/* If the result's last axis goes through the columns of a table, their names; or else NULL. */
static inline const char *const *result_column_names(const problem *p)
{
    if (problem_inputs(p) == 0 || p->rank != 2 || has_axis(p->options.axes, 1)) return NULL;
    const source *s = problem_source(p, 0);
    return s->rank == 2 && s->shape[1] == p->shape[1] ? s->column_names : NULL;
}

static inline pentad_type result_precision(pentad_type type)
{
    return type == PENTAD_FLOAT32 || type == PENTAD_COMPLEX64 ? PENTAD_FLOAT32 : PENTAD_FLOAT64;
}

typedef struct output {
    double real, imaginary;
} output;

static inline output output_at(const pentad_array *vector, int64_t k)
{
    const float *narrow = vector->data;
    const double *wide = vector->data;
    switch (vector->type) {
    case PENTAD_FLOAT32: return (output){narrow[k], 0};
    case PENTAD_FLOAT64: return (output){wide[k], 0};
    case PENTAD_COMPLEX64: return (output){narrow[2 * k], narrow[2 * k + 1]};
    default: return (output){wide[2 * k], wide[2 * k + 1]};
    }
}

#endif
