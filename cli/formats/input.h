/* Input files as bytes. Every reader starts here. */
#ifndef CLI_FORMATS_INPUT_H
#define CLI_FORMATS_INPUT_H

#include <pentad/core.h>

/* Its memory is the arena's. */
typedef struct input_file {
    const char *name;      /* For messages: the path, or "standard input". */
    const char *extension; /* In lower case, with its dot and without ".gz"; may be empty. */
    const uint8_t *bytes;  /* Aligned to 16 bytes. Mapped where possible, so read-only. */
    size_t size;
    bool is_mapped; /* It is a plain file: not piped, and not gzipped. */
} input_file;

/* Opens a file, a pipe or "-", and inflates gzip. A missing, empty or cut one is an error. */
bool input_open(const char *path, input_file *out);

/* Lets the pages read so far leave memory. The bytes stay valid. */
void input_release_pages(const input_file *file);

/* A file's name without its folder, for titles. */
const char *input_short_name(const char *name);

#endif
