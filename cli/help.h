/* --help, at its three levels, and the phrases that it shares with the manual page. */
#ifndef CLI_HELP_H
#define CLI_HELP_H

#include "command.h"

#define HELP_SUMMARY "five computations, fast on GPUs and CPUs, that prove their answers"

void help_overview(FILE *stream);
void help_engine(FILE *stream, const cli_engine *engine);
void help_command(FILE *stream, const cli_command *command, const char *name);

/* "pentad qtm index POINTS --level L [options]", where `name` is "qtm index". */
const char *help_usage(const cli_command *command, const char *name);

/* "--level L". */
const char *help_option_usage(const option *o);

/* What it means, with its unit, limits and default. */
const char *help_option_text(const option *o);

/* What it holds, with its formats. */
const char *help_result_text(const cli_result *result);

#endif
