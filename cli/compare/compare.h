/* pentad compare, and the option --compare of the commands that have results. */
#ifndef CLI_COMPARE_COMPARE_H
#define CLI_COMPARE_COMPARE_H

#include "command.h"

extern const cli_command compare_command;

/* --compare and then its settings; and the result that it adds. */
extern const option compare_options[];
extern const cli_result comparing_results[];

/* Whether the command has an array to compare. */
bool compare_applies_to(const cli_command *command);

/* With --compare, reads the user's file before the work starts, and asks the job for its result. */
bool compare_begin(cli_job *job);

/* On the leader. */
bool compare_finish(cli_job *job);

#endif
