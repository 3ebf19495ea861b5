/* Unpacks gzip, zlib and xz data, a piece at a time. */
#ifndef CLI_FORMATS_UNPACKER_H
#define CLI_FORMATS_UNPACKER_H

#include <pentad/core.h>

typedef enum packing { PACKING_NONE, PACKING_GZIP /* Or zlib. */, PACKING_XZ } packing;

/* What the first bytes of a file announce. Six are enough. */
packing packing_of(const uint8_t *bytes, size_t size);

/* It is the arena's. `name` is for messages. */
typedef struct unpacker unpacker;
unpacker *unpacker_create(const char *name, packing kind);

typedef struct unpack_flow {
    const uint8_t *in, *in_end;
    uint8_t *out, *out_end;
    bool is_last;   /* No input comes after `in_end`. */
    bool has_ended; /* Set once all the data is out, and its checksums hold. */
} unpack_flow;

/* Moves `in` and `out` on, until one is at its end or the data is. */
bool unpacker_run(unpacker *u, unpack_flow *flow);

#endif
