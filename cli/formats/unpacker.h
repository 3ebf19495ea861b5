/* Unpacks gzip, zlib and xz data, a piece at a time. */
#ifndef CLI_FORMATS_UNPACKER_H
#define CLI_FORMATS_UNPACKER_H

#include <pentad/core.h>

typedef enum packing { PACKING_NONE, PACKING_GZIP /* Or zlib. */, PACKING_XZ } packing;

/* What the first bytes of a file announce. Six are enough. */
packing packing_of(const uint8_t *bytes, size_t size);

/*
 * It is the arena's, and refuses data that expands too far. `name` is for messages, and `stored` is
 * the size of the packed data, or -1 for a pipe's.
 */
typedef struct unpacker unpacker;
unpacker *unpacker_create(const char *name, packing kind, int64_t stored);

/* Says how large a header has the data, which then need not be judged by how it starts. */
bool unpacker_expect(unpacker *u, double size);

typedef struct unpack_flow {
    const uint8_t *in, *in_end;
    uint8_t *out, *out_end;
    bool is_last;   /* No input comes after `in_end`. */
    bool has_ended; /* Set once all the data is out, and its checksums hold. */
} unpack_flow;

/* Moves `in` and `out` on, by some megabytes at most. */
bool unpacker_run(unpacker *u, unpack_flow *flow);

#endif
