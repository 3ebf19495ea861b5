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
    bool is_comparison; /* It is --compare's result, and not the command's. */
} output_request;

/* Each of them, in order; NULLs past the last. */
output_request outputs_at(const cli_job *job, int position);

/* Whether a table goes to standard output, by `-o -`. */
bool outputs_use_stdout(const cli_job *job);

/* The result that the "[NAME=]FILE" of the option `spelling` means, and that FILE. */
const cli_result *outputs_find_result(const cli_command *command, const char *spelling,
                                      const char *argument, const char **path);

/* Has the result written to memory too, as a .npy of `most_bytes` at most. */
bool outputs_capture(cli_job *job, const cli_result *result, int64_t most_bytes);

/* That file, once the command has run, and the names of its columns or NULL. */
bool outputs_captured(const cli_job *job, input_file *out, const char *const **headings);

bool outputs_commit(cli_job *job);

/* ".npy .csv" and so on. */
const char *outputs_extensions(unsigned formats);

#endif
