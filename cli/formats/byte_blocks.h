/* Text, sixteen bytes at a time. A comparison sets all the bits of each byte that passes it. */
#ifndef CLI_FORMATS_BYTE_BLOCKS_H
#define CLI_FORMATS_BYTE_BLOCKS_H

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "formats/byte_words.h"

typedef signed char byte_block __attribute__((vector_size(16)));

static inline byte_block block_at(const char *at)
{
    byte_block block;
    memcpy(&block, at, sizeof block);
    return block;
}

/* A bit for each byte that passed a comparison. */
static inline unsigned block_hits(byte_block passed)
{
#ifdef __SSE2__
    return (unsigned)_mm_movemask_epi8((__m128i)passed);
#else
    typedef uint64_t halves __attribute__((vector_size(16)));
    const halves bits = (halves)passed & 0x8040201008040201;
    return (unsigned)(bits[0] * EACH_BYTE(1) >> 56 | bits[1] * EACH_BYTE(1) >> 56 << 8);
#endif
}

/* A bit for each of 64 bytes that is `a` or `b`. */
static inline uint64_t blocks_find(const char *at, char a, char b)
{
    uint64_t hits = 0;
    for (int k = 0; k < 64; k += 16) {
        const byte_block bytes = block_at(at + k);
        hits |= (uint64_t)block_hits((bytes == (signed char)a) | (bytes == (signed char)b)) << k;
    }
    return hits;
}

#endif
