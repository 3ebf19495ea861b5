/* The files that -o names. Each is written beside its target, and renamed when all are whole. */
#ifndef CLI_OUTPUTS_H
#define CLI_OUTPUTS_H

#include "command.h"

/* Checks and opens them all before any work starts. Uncommitted files go with the arena. */
bool outputs_open(cli_job *job);

/* For a command that `is_long`, whose files the above only checks: opens those of one result. */
bool outputs_open_late(cli_job *job, const char *result);

/* Adds one that the user did not name. */
bool outputs_add(cli_job *job, const char *argument);

typedef struct output_request {
    const char *result, *path;
} output_request;

/* Each of them, in order; NULLs past the last. */
output_request outputs_at(const cli_job *job, int position);

/* Whether a table goes to standard output, by `-o -`. */
bool outputs_use_stdout(const cli_job *job);

bool outputs_commit(cli_job *job);

/* ".npy .csv" and so on. */
const char *outputs_extensions(unsigned formats);

#endif
