/* Reads some columns of a plain file as numbers, each thread a part of its own from start to end.
 */
#ifndef CLI_FORMATS_TABLE_SKIM_H
#define CLI_FORMATS_TABLE_SKIM_H

#include "formats/input_stream.h"
#include "formats/table.h"

typedef struct table_skim {
    const input_stream *stream;
    int64_t start, end; /* In the file. A line starts at the first. */
    int64_t rows;       /* That were read, */
    int64_t bytes;      /* and what they take. */
} table_skim;

/*
 * Goes on from the run `t`, for at most `room` rows, as long as each line is a row that leaves
 * nothing to weigh or report. That may be for no row at all. False means no memory.
 */
bool table_skim_numbers(const table *t, const table_choice *to, int64_t room, table_skim *skim);

#endif
