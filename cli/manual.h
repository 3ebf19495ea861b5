/* The manual page, pentad(1), made from the same tables as --help. */
#ifndef CLI_MANUAL_H
#define CLI_MANUAL_H

#include <stdio.h>

void manual_print(FILE *stream);

#endif
