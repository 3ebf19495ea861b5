/* The kinds of file that -o can write, and the writer of each. */
#ifndef CLI_OUTPUT_FORMATS_H
#define CLI_OUTPUT_FORMATS_H

#include "command.h"

typedef struct file_format {
    const char *extension;
    unsigned kind;
    bool (*write)(FILE *stream, const cli_content *content); /* NULL: see job_take_path(). */
} file_format;

/* By the extension, or NULL. Standard output, "-", is .csv. */
const file_format *file_format_of(const char *path);

/* Fails if this build lacks the library that writes it. */
bool file_format_check_built(const file_format *format, const char *path);

#endif
