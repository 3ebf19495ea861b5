/* Input files as bytes. Every reader starts here. */
#ifndef CLI_FORMATS_INPUT_H
#define CLI_FORMATS_INPUT_H

#include <pentad/core.h>
#include <sys/stat.h>

/* Its memory is the arena's. */
typedef struct input_file {
    const char *name;      /* For messages: the path, or "standard input". */
    const char *extension; /* In lower case, with its dot and without ".gz" or ".xz". Or "". */
    const uint8_t *bytes;  /* Aligned to 16 bytes. Mapped where possible, so read-only. */
    size_t size;
    bool is_mapped; /* It is a plain file: not piped, and not compressed. */
    bool was_compressed;
} input_file;

/* Opens a file, a pipe or "-", and unpacks gzip and xz. A missing, empty or cut one is an error. */
bool input_open(const char *path, input_file *out);

/* The same where a header says how many bytes it holds; `expected` is negative if none does. */
bool input_open_expecting(const char *path, double expected, input_file *out);

/* Replaces the bytes, which are gzip or zlib data, by what they hold. */
bool input_inflate(input_file *file, double expected);

bool input_starts_with(const input_file *file, const char *prefix);

/* What input_open() would give as the name, and as the extension. */
const char *input_name(const char *path);
const char *input_extension(const char *path);

/* Makes input_open() refuse a file that -o would replace, such as one slice of a folder. */
bool input_exclude_output(const char *path, const struct stat *status);

/* That refusal. Gives false. */
bool input_refuse_overwriting(const char *path);

/* For readers that do not load the file whole. It makes input_open()'s checks. */
bool input_open_descriptor(const char *path, int *descriptor, struct stat *status);
void input_close_descriptor(int descriptor);

/* Says what errno does of a failed read. Gives false. */
bool input_refuse_unreadable(const char *name);

/* Lets the pages read so far leave memory. The bytes stay valid. */
void input_release_pages(const input_file *file);

/* A file's name without its folder, for titles. */
const char *input_short_name(const char *name);

#endif
