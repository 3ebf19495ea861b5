/* Reads some columns of a plain file as numbers, each thread a part of its own from start to end.
 */
#ifndef CLI_FORMATS_TABLE_SKIM_H
#define CLI_FORMATS_TABLE_SKIM_H

#include "formats/input_stream.h"
#include "formats/table_trial.h"

typedef struct table_skim {
    const input_stream *stream;
    int64_t start, end;             /* In the file. A line starts at the first. */
    int64_t last_bytes, last_lines; /* Of the rows just above, which tell how long lines are. */
} table_skim;

/*
 * Goes on from the run `t`, for at most `room` rows on each rank, as long as each line is a row
 * that leaves nothing to weigh or report. That may be for no row at all. False means no memory.
 */
bool table_skim_numbers(const table *t, const table_skim *skim, const table_choice *to,
                        int64_t room, table_stretch *own);

#endif
