/* Points from a table or an array: all at once, or in runs, so that a file may have any size. */
#ifndef CLI_QTM_POINTS_H
#define CLI_QTM_POINTS_H

#include "qtm/rows.h"

/* --lat and --lon: one of the `shared_options` of every command that reads points. */
extern const option qtm_point_options[];

/* A row for the table of options of a command that streams points. */
#define QTM_VALUE_OPTION                                                                           \
    {"value", OPTION_TEXT, "COLUMN",                                                               \
     .help = "the heading of values to total, or their column from 1"}

/* A row of one of the vectors of a `point_rows`. */
static inline double point_number(const pentad_array *vector, int64_t row)
{
    return ((const double *)vector->data)[row * vector->strides[0]];
}

/* Columns from 0. */
typedef struct point_columns {
    int latitude, longitude;
    int value; /* Or -1. */
} point_columns;

/* Chooses them as --lat and --lon say, and --value if the command `takes_values`. */
bool point_columns_find(const row_file *file, const option_values *options, bool takes_values,
                        point_columns *out);

/* What the rows so far have had. */
typedef struct point_tally {
    int64_t rows;
    int64_t missing;        /* Rows without coordinates. */
    int64_t missing_values; /* Points without a value. */
    int64_t above_180, below_0;
    bool has_values;
} point_tally;

/* Refuses a point out of range while its place is known, and counts the rest. */
bool point_tally_add(point_tally *tally, const point_rows *points);

/* Collective: moves every rank's counts to the leader. */
bool point_tally_gather(point_tally *tally);

/* The JSON's `longitude_range`, with a note if it goes to 360. */
void point_tally_report_longitudes(const point_tally *tally);

/* The JSON's `rows`, `missing` and `longitude_range`, with notes. `fate` ends that on missing rows.
 */
void point_tally_report(const point_tally *tally, const char *fate);

/* Reads and tallies all the rows of `file`. */
bool point_rows_read(const row_file *file, const point_columns *columns, point_rows *out,
                     point_tally *tally);

/* What the visitor allocates, and the run itself, are gone when it returns. */
typedef struct point_stream {
    const option_values *options;
    bool (*visit)(void *user, const point_rows *run);
    void *user;
    bool needs_text;               /* Without it, a run has no `table`, and reading is faster. */
    bool (*end_round)(void *user); /* Called on all ranks, unless it is NULL. */
    int files;
    int64_t earlier_rows;
    point_tally tally; /* On the leader, of every file that has been read. */
} point_stream;

/*
 * Collective. The runs are visited in rounds, in which they follow each other in the order of their
 * ranks. The leader visits the first, and only the last may be empty.
 */
bool point_stream_read(point_stream *stream, const char *path);

#endif
