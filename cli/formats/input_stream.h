/* An input of any size as bytes, read in pieces: a file, a pipe or "-", with gzip and xz undone. */
#ifndef CLI_FORMATS_INPUT_STREAM_H
#define CLI_FORMATS_INPUT_STREAM_H

#include "formats/input.h"

/* It is the arena's. */
typedef struct input_stream input_stream;

/* As input_open(). A pipe may be opened twice, and each stream then gives all of it. */
input_stream *input_stream_open(const char *path);

/* Says how many bytes its header claims for it, against which a packed one is checked. */
bool input_stream_expect(input_stream *stream, double size);

/* Says that it will not be opened again. Until then, what is read of a pipe stays in memory. */
void input_stream_settle(input_stream *stream);

/* The first bytes as a file: `size` or more, or all there are. It lasts until the next peek. */
bool input_stream_peek(input_stream *stream, size_t size, input_file *head);

/* Whether it is a plain file. If not, each read starts at or after the end of the one before. */
bool input_stream_is_seekable(const input_stream *stream);

/* In bytes; or -1 if it is not seekable, and no read has met its end. */
int64_t input_stream_size(const input_stream *stream);

/* `*got` is less than `size` only at the end. */
bool input_stream_read(input_stream *stream, int64_t position, size_t size, void *into,
                       size_t *got);

/* For a plain file, on any thread. Says in silence whether it got all. */
bool input_stream_try_read(const input_stream *stream, int64_t position, size_t size, void *into);

/* Goes to the end, so that the size is known and a packed file's checksum is checked. */
bool input_stream_drain(input_stream *stream);

#endif
