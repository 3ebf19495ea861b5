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

/* ---- Collectives, by which the ranks share the runs after the first ---- */

/* What came of a step. One rank always has the run, and ends a round. */
typedef struct table_turn {
    bool is_own;       /* The run at hand is this rank's to use, and no other's. */
    bool ends_round;   /* A round's runs follow each other in the order of their ranks. */
    int64_t first_row; /* Of that run, in the file. */
    int64_t all_rows;  /* That the ranks have been through. */
} table_turn;

/*
 * Moves every rank on to a run, just as table_runs_next() would cut it, and calls `read` there to
 * take its numbers. That may be a trial whose errors and notes are dropped, so its work counts only
 * if the run `is_own`. What needs a note or an error is read by all ranks, and so is the last run,
 * and every run of a file that is packed or not UTF-8; `read` must then do the same on all.
 */
bool table_runs_deal(table_runs *runs, bool (*read)(void *user), void *user, table_turn *turn);

/*
 * A faster step for a reader of numbers alone, which go to `to`. If the file is plain, a rank's
 * threads read up to `room` rows, whose cells cannot be asked for. `*is_read` says whether any
 * rank's did; if not, nothing has moved.
 */
bool table_runs_skim(table_runs *runs, const table_choice *to, int64_t room, table_turn *turn,
                     bool *is_read);

#endif
