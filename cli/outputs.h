/* The files that -o names. Each is written beside its target, and renamed when all are whole. */
#ifndef CLI_OUTPUTS_H
#define CLI_OUTPUTS_H

#include "command.h"

/* Checks and opens them all before any work starts. Uncommitted files go with the arena. */
bool outputs_open(cli_job *job);

/* Adds one that the user did not name. */
bool outputs_add(cli_job *job, const char *argument);

/* Whether a table goes to standard output, by `-o -`. */
bool outputs_use_stdout(const cli_job *job);

bool outputs_commit(cli_job *job);

/* For a signal handler that ends the command. */
void outputs_remove_unfinished(void);

/* ".npy .csv" and so on. */
const char *outputs_extensions(unsigned formats);

#endif
