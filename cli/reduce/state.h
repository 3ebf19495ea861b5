/* Accumulators: their rounding, and the files of --save that `pentad reduce merge` reads. */
#ifndef CLI_REDUCE_STATE_H
#define CLI_REDUCE_STATE_H

#include <pentad/reduce.h>

#include "command.h"
#include "staged_file.h"

/* Rounds into `values`, and adds to `*count` the elements that they cover. */
bool state_round(cli_job *job, pentad_reduce_accumulator *sums, const pentad_array *values,
                 int64_t *count);

/* Checks the file of --save before any work. Without that option `*out` is NULL. */
bool state_plan(const cli_job *job, staged_file **out);

bool state_write(staged_file *file, pentad_reduce_accumulator *sums);

/* Gives the written file its name. NULL is allowed. */
bool state_commit(staged_file *file);

/* The caller destroys it. */
bool state_read(const cli_job *job, const char *path, const char **name,
                pentad_reduce_accumulator **out);

#endif
