/* What must hold before several ranks start on a job. */
#ifndef CLI_TEAM_CHECKS_H
#define CLI_TEAM_CHECKS_H

#include "command.h"

/*
 * Collective. The command is distributed, all ranks have its arguments but for --backend and
 * --threads, and all can read the same inputs. `name` and `argv` are as for job_run().
 */
bool team_check_job(const cli_job *job, const char *name, int argc, char **argv);

#endif
