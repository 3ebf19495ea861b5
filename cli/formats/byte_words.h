/* Text, eight bytes at a time. A test sets the top bit of the first byte that passes it. */
#ifndef CLI_FORMATS_BYTE_WORDS_H
#define CLI_FORMATS_BYTE_WORDS_H

#include <stdint.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the formats need a little-endian host");

#define EACH_BYTE(value) (UINT64_C(0x0101010101010101) * (uint8_t)(value))

static inline uint64_t word_at(const char *at)
{
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return word;
}

/* `limit` is 128 at most. */
static inline uint64_t bytes_below(uint64_t word, char limit)
{
    return (word - EACH_BYTE(limit)) & ~word & EACH_BYTE(0x80);
}

static inline uint64_t bytes_equal(uint64_t word, char byte)
{
    return bytes_below(word ^ EACH_BYTE(byte), 1);
}

static inline uint64_t bytes_not_digits(uint64_t word)
{
    return ((word + EACH_BYTE(0x7f - '9')) | (word - EACH_BYTE('0'))) & EACH_BYTE(0x80);
}

/* The place of the first byte that passed a test. There must be one. */
static inline int first_hit(uint64_t hits)
{
    return __builtin_ctzll(hits) / 8;
}

/* The number that eight digits spell. A zero byte counts as the digit 0. */
static inline uint32_t eight_digits(uint64_t word)
{
    word &= EACH_BYTE(15);
    word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ff;
    word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffff;
    return (uint32_t)(word * 10000 + (word >> 32));
}

#endif
