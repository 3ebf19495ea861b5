/* A text table of any size, read as one run of rows after another. */
#ifndef CLI_FORMATS_TABLE_RUNS_H
#define CLI_FORMATS_TABLE_RUNS_H

#include "formats/input_stream.h"
#include "formats/table.h"

/* It is the arena's, and all that it keeps is allocated when it opens. */
typedef struct table_runs table_runs;

/* Reads the first run, of about 2 MB of text, which decides the layout. `hints` may be NULL. */
table_runs *table_runs_open(input_stream *stream, const table_hints *hints);

/*
 * The run at hand. Its rows count from 0, and its lines from the top of the file. Only the last may
 * have no rows. A column's decimal marks are held against those of the runs before.
 */
const table *table_runs_rows(const table_runs *runs);

bool table_runs_have_ended(const table_runs *runs);

/* Replaces the run by the next. */
bool table_runs_next(table_runs *runs);

/*
 * The same for a reader of numbers alone, which go to `to`. If the file is plain, all threads read
 * up to `room` rows, whose cells cannot be asked for. Says in `*is_read` whether they did; if not,
 * the next run is at hand as usual.
 */
bool table_runs_skim(table_runs *runs, const table_choice *to, int64_t room, bool *is_read);

#endif
