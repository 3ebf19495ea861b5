/* --help, at its three levels. */
#ifndef CLI_HELP_H
#define CLI_HELP_H

#include "command.h"

/* `tools` are the commands of no engine, ending with NULL. */
void help_overview(FILE *stream, const cli_command *const *tools);
void help_engine(FILE *stream, const cli_engine *engine);
void help_command(FILE *stream, const cli_command *command, const char *name);

#endif
