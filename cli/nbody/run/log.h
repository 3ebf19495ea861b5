/* The table that a run adds a row to at each output. */
#ifndef CLI_NBODY_RUN_LOG_H
#define CLI_NBODY_RUN_LOG_H

#include "nbody/run/drift.h"

typedef struct run_log {
    const char *path; /* NULL if there is none. */
    int descriptor;

    /* Of the rows so far. With these a checkpoint knows its log again, and where to cut it. */
    int64_t length, checksum;
} run_log;

/* How a file begins, as a log. */
typedef struct log_opening {
    bool is_empty; /* Or absent. */
    int rows;      /* Counted up to 2. None in a file that is no log. */
    double first_time;
} log_opening;

bool log_read_opening(const char *path, log_opening *out);

/*
 * Opens `path`, checks that it begins with those rows, and drops whatever follows them. If there
 * are none, it must be empty or begin with the row that comes next, which is of `next_time`.
 */
bool log_open(run_log *log, double next_time);

/* Adds a whole row, or nothing. */
bool log_append(run_log *log, pentad_context *ctx, const bodies *b, int64_t steps, energy e,
                double energy_error);

/* Waits until the rows are on the disk. */
bool log_sync(const run_log *log);

#endif
