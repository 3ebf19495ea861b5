/* A file that is written to memory, up to a limit. It is the arena's. */
#ifndef CLI_MEMORY_FILE_H
#define CLI_MEMORY_FILE_H

#include <stdio.h>

#include "formats/input.h"

typedef struct memory_file memory_file;

/* `refusal` is the error if it would pass `most_bytes`. */
memory_file *memory_file_create(int64_t most_bytes, const char *refusal);

/* It can go back to the start, but not be read. */
FILE *memory_file_stream(const memory_file *file);

/* Reports a write that failed. */
bool memory_file_check(const memory_file *file);

/* All that has been flushed. It is valid until the next write. */
input_file memory_file_contents(const memory_file *file, const char *name);

/* Empties a flushed file, and keeps its memory. */
void memory_file_clear(memory_file *file);

#endif
