/*
 * Accumulators: their rounding, and the files of --save that `pentad reduce merge` reads. A file
 * may have more values than memory holds open sums, so it is written and read in parts.
 */
#ifndef CLI_REDUCE_STATE_H
#define CLI_REDUCE_STATE_H

#include <pentad/reduce.h>

#include "command.h"

/* Each takes 7 KB, and as much again to be verified, saved or merged. */
enum { MOST_OPEN_SUMS = 8192 };

/* Rounds into `values`, and adds to `*count` the elements that they cover. */
bool state_round(cli_job *job, pentad_reduce_accumulator *sums, const pentad_array *values,
                 int64_t *count);

/* Collective: merges every rank's sums into those of rank 0, by way of their saved bytes. */
bool state_merge_on_leader(pentad_context *ctx, pentad_reduce_accumulator *sums);

/* The words before the first value, as docs/reduce.md lists them. */
typedef struct state_header {
    char magic[8];
    int64_t version, size, operation, ddof, type, rank, shape[PENTAD_MAX_RANK];
} state_header;

/* ---- Writing ---- */

typedef struct state_writer state_writer;

/* Opens the file of --save, which only rank 0 then writes. Without that option `*out` is NULL. */
bool state_plan(const cli_job *job, state_writer **out);

/* The sums of the next values, in C order, of a result with `rank` axes. */
bool state_append(state_writer *writer, int rank, pentad_reduce_accumulator *sums);

/* Completes the file. NULL is allowed here and below. */
bool state_finish(state_writer *writer, const int64_t *shape);

/* Gives the file its name. */
bool state_commit(state_writer *writer);

/* ---- Reading ---- */

/* Starts as a path and zeros. */
typedef struct state_reader {
    const char *path;
    state_header header;
    int64_t values_left, position;
    uint32_t checksum; /* Of the header and the values so far. */
    struct input_stream
        *pipe; /* A plain file is closed between parts, as there may be thousands. */
} state_reader;

/* The next MOST_OPEN_SUMS values, or the rest, as a vector. The caller destroys it. */
bool state_read_part(const cli_job *job, state_reader *reader, pentad_reduce_accumulator **out);

#endif
