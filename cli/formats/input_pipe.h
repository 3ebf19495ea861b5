/* A pipe that may have two readers, as when both factors of a product come from standard input. */
#ifndef CLI_FORMATS_INPUT_PIPE_H
#define CLI_FORMATS_INPUT_PIPE_H

#include "formats/input.h"

/* One reader. It is the arena's. */
typedef struct input_pipe input_pipe;

/* The first reader of an open descriptor. */
input_pipe *input_pipe_open(const char *name, int descriptor, const struct stat *status);

/* The second reader, from the start, if `path` is a pipe that can still have one; or NULL. */
input_pipe *input_pipe_join(const char *path);

/* Ends the time for joining, until which all that is read is also kept. */
void input_pipe_settle(input_pipe *reader);

/* `*got` is less than `size` only at the end. What one reader is ahead by stays in memory. */
bool input_pipe_read(input_pipe *reader, size_t size, uint8_t *into, size_t *got);

#endif
