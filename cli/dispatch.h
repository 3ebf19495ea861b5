/* Finds the command that the arguments name, and runs it. */
#ifndef CLI_DISPATCH_H
#define CLI_DISPATCH_H

#include <stdbool.h>

/* `argv` is without the program's name. If it gives false, an error has been reported. */
bool cli_dispatch(int argc, char **argv);

#endif
