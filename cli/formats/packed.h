/* Numbers that lie one after another in a file, plain or deflated, and are read in bounded memory.
 */
#ifndef CLI_FORMATS_PACKED_H
#define CLI_FORMATS_PACKED_H

#include "formats/input.h"

/* A stretch of a file. It is the arena's. */
typedef struct byte_stream byte_stream;

byte_stream *stream_open(const input_file *file, const uint8_t *bytes, size_t size,
                         bool is_deflated);

/* Another reader of the same stretch. */
byte_stream *stream_reopen(const byte_stream *stream);

/* False, without a message, if the bytes are not there. Going back inflates from the start. */
bool stream_read(byte_stream *stream, uint64_t position, size_t size, void *to);

/* Goes to the end, and gives its position; or -1 if the checksum fails or is not met by `limit`. */
int64_t stream_finish(byte_stream *stream, uint64_t limit);

typedef struct packed_numbers {
    const uint8_t *bytes; /* If they are at hand; else they lie at `position` of `stream`. */
    byte_stream *stream;
    uint64_t position;
    pentad_type type;
    bool is_big_endian;
} packed_numbers;

/*
 * Reads the box at `start` of a C-ordered array of `shape`. `to` has any strides, and the numbers'
 * own type or, if they are real, float32 or float64.
 */
bool packed_read(const packed_numbers *numbers, const int64_t *shape, const int64_t *start,
                 const pentad_array *to);

#endif
