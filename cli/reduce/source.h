/* One input of `pentad reduce`: an array whose elements are read on demand, in little memory. */
#ifndef CLI_REDUCE_SOURCE_H
#define CLI_REDUCE_SOURCE_H

#include <pentad/reduce.h>

#include "formats/sigmf.h"

/* What the user said about an input. NULL or NAN is nothing said. */
typedef struct source_request {
    const char *path;           /* Or "-". */
    const char *const *columns; /* Each --column, and then NULL. */
    const char *channels;       /* --channel */
    const char *input_type;     /* --input-type */
    double offset, scale, sample_rate;
    bool missing_is_nan; /* A table's missing cell is then no error. */
    bool has_axes;       /* --axis, which suggests that a table's columns are an axis. */
} source_request;

/* Its `label`, and its `start` and `count` in samples of the source. */
typedef sigmf_annotation source_annotation;

/* As the length of axis 0: a stream that has not ended yet. */
#define SOURCE_OPEN_ENDED (-1)

/* Its memory is the arena's. */
typedef struct source {
    const char *name;                /* For messages. */
    pentad_type type;                /* Of what source_read() gives, in the native byte order. */
    pentad_reduce_encoding encoding; /* If paired, an element is two adjacent numbers of `type`. */

    /* In elements. Axis 0 counts samples, or a table's rows; axis 1 any channels or columns. */
    int rank;
    int64_t shape[PENTAD_MAX_RANK];
    bool is_fortran; /* The first axis is the fastest in the file, not the last. */

    bool is_seekable;  /* If not, each read starts at or after the end of the one before. */
    bool is_recording; /* Raw samples or SigMF. */
    bool is_table;
    bool can_be_dealt;               /* A long table in a plain file. */
    const char *const *column_names; /* Of a table with two axes: headings, or numbers from 1. */
    double sample_rate;              /* Or NAN. */
    const source_annotation *annotations;
    int64_t annotation_count;

    struct source_reader *reader;
} source;

/*
 * Says in notes whatever it assumed. `columns` is ignored unless it is a table. A pipe or "-" may
 * be opened twice before the first read; what one of the two is ahead by then stays in memory.
 */
bool source_open(const source_request *request, source *out);

/*
 * Reads `count` elements from number `first`, in the file's order. `*got` is less than `count`
 * only at the end of an open-ended source, which then learns its length. A file that ends early or
 * within a sample is an error.
 */
bool source_read(source *s, int64_t first, int64_t count, void *into, int64_t *got);

/* Some rows of a table, which last until the next are asked for. */
typedef struct source_run {
    int64_t first, rows;
    const void *elements[2]; /* Of x and y. */
} source_run;

/*
 * Collective, in place of source_read() for sources that `can_be_dealt`, until they have learnt
 * their length. Gives this rank's next rows, which may be none. `y` is `x`, or other columns of its
 * file.
 */
bool source_deal(source *x, source *y, source_run *out);

/*
 * After the last read. Checks the file's checksum, if it has one and all of it was read. Collective
 * if the source `is_shared` among the ranks.
 */
bool source_finish(source *s, bool is_shared);

static inline size_t source_element_size(const source *s)
{
    return pentad_type_size(s->type) * (s->encoding.paired ? 2 : 1);
}

#endif
