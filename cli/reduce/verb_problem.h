/* What a verb is asked to reduce: its inputs on common axes, and the stretches of axis 0. */
#ifndef CLI_REDUCE_VERB_PROBLEM_H
#define CLI_REDUCE_VERB_PROBLEM_H

#include "command.h"
#include "reduce/feed.h"

/* A number of samples that only the end of a source limits. Sums of a few do not overflow. */
#define ENDLESS ((int64_t)1 << 60)

typedef struct operand {
    feed *feed;                       /* x and y may share one. */
    int64_t strides[PENTAD_MAX_RANK]; /* 0 along an axis on which it repeats. */
    int64_t samples; /* Along axis 0: ENDLESS if it repeats, or SOURCE_OPEN_ENDED. */
} operand;

/* The samples k of x and k + lag of y that are both among `count` from `start`. */
typedef struct span {
    int64_t start, count, lag;
    int64_t annotation; /* The number of the one that it is, or -1. */
} span;

/* What a leading axis of the result counts, which the inputs do not have. */
typedef enum series_kind { NO_SERIES, BLOCKS, ANNOTATIONS, LAGS } series_kind;

typedef struct problem {
    pentad_reduce_options options;
    operand inputs[2]; /* Merged states have neither. */
    int rank;
    int64_t shape[PENTAD_MAX_RANK]; /* That of axis 0 is 1: see problem_samples(). */
    double sample_rate;             /* Or NAN. */

    series_kind series;
    span *spans; /* One, unless it is a series of annotations or lags. */
    int64_t span_count;
    int64_t block; /* Samples in each. */
    bool needs_equal_lengths;

    /* Without data. If axis 0 is a series or is kept, its length is known only in the end. */
    pentad_array result;
} problem;

static inline int problem_inputs(const problem *p)
{
    if (!p->inputs[0].feed) return 0;
    return p->inputs[1].feed ? 2 : 1;
}

static inline const source *problem_source(const problem *p, int input)
{
    return p->inputs[input].feed->source;
}

/* That of y, or of x if there is no y. */
static inline const source *problem_last_source(const problem *p)
{
    return problem_source(p, p->inputs[1].feed ? 1 : 0);
}

static inline bool problem_keeps_axis_0(const problem *p)
{
    return !has_axis(p->options.axes, 0);
}

/* The elements at one position of axis 0. */
static inline int64_t problem_width(const problem *p)
{
    int64_t width = 1;
    for (int axis = 1; axis < p->rank; axis++) width *= p->shape[axis];
    return width;
}

/* ---- inputs.c ---- */

/* Opens the files. Unless `count` is 1, x and y may be one source. */
bool inputs_open(const cli_job *job, int count, problem *p);

/* Says how they were read. */
void inputs_report(const problem *p);

/* ---- sharing.c ---- */

/* Collective. Says how many ranks can read the inputs: all, or with a note only rank 0. */
bool inputs_share(const problem *p, int *ranks);

/* ---- axes.c ---- */

/* Lays the inputs on common axes, and reads --axis. */
bool axes_arrange(const cli_job *job, problem *p);

/* "(3, 4)", with "N" for a length that is not known yet. */
const char *axes_shape_text(const source *s);

/* ---- spans.c ---- */

/* Reads --start, --count, --annotation, --lag and --block. */
bool spans_choose(const cli_job *job, problem *p);

/* The length of an input's axis 0, or ENDLESS while that is not known. */
int64_t problem_samples(const problem *p, int input);

/* The first k of a span, and the end as far as it is known. */
int64_t span_first(const span *s);
int64_t span_end(const problem *p, const span *s);

/* Whether a source may yet turn out to end within it. */
bool span_is_open(const problem *p, const span *s);

/* How many of `wanted` samples from `first` exist. It reads ahead, so they must fit a window. */
bool span_reach(const problem *p, const span *s, int64_t first, int64_t wanted, int64_t *reached);

/* What row `row` of a series covers, once it is computed. */
span span_of_row(const problem *p, int64_t row);

/* Checks that the inputs hold what was asked for, as far as their lengths are known. */
bool spans_check(const problem *p);

#endif
