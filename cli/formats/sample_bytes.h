/* The bytes of a file that are samples, as one run: all but its headers and its trailer. */
#ifndef CLI_FORMATS_SAMPLE_BYTES_H
#define CLI_FORMATS_SAMPLE_BYTES_H

#include "formats/input_stream.h"
#include "formats/sha512.h"

/* Samples with no header between them. It reaches to the next one. */
typedef struct sample_stretch {
    int64_t start;    /* In bytes of the samples, */
    int64_t position; /* and of the file. */
} sample_stretch;

typedef struct sample_bytes {
    const char *name;
    input_stream *stream;
    const sample_stretch *stretches; /* In order. The first starts at 0. */
    int64_t stretch_count;
    int64_t size; /* Or -1 until a read meets the end. */

    const char *checksum; /* The file's SHA-512 in hexadecimal, or NULL. */
    sha512 hash;          /* Of the start of the file, as far as it has been read without a gap. */
    int64_t reached;      /* The end of the furthest read. */
    int64_t taken;        /* The sizes of all reads together. */
} sample_bytes;

/* Everything after a header of `offset` bytes. It is the arena's. */
sample_bytes *sample_bytes_after(const char *name, input_stream *stream, int64_t offset);

/* `*got` is less than `size` only at the end of the file. */
bool sample_bytes_read(sample_bytes *b, int64_t start, size_t size, void *into, size_t *got);

/* Reads what is left of the file, which has no `checksum`, to learn `size`. */
bool sample_bytes_drain(sample_bytes *b);

/* Reads what the hash still lacks of a plain file, if it has a `checksum`. */
bool sample_bytes_hash_rest(sample_bytes *b);

/* Compares `checksum` if all the samples were read in order, and says in a note if they were not.
 */
bool sample_bytes_check(sample_bytes *b);

#endif
