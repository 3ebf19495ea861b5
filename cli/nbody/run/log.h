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

/* Opens `path`, checks that it begins with those rows, and drops whatever follows them. */
bool log_open(run_log *log);

/* Adds a whole row, or nothing. */
bool log_append(run_log *log, pentad_context *ctx, const bodies *b, int64_t steps, energy e,
                double energy_error);

/* Waits until the rows are on the disk. */
bool log_sync(const run_log *log);

#endif
