#include "core/checksum.h"

#include <string.h>

enum { SLICES = 8 };

/* tables[k][b] is the remainder of byte b followed by k zeros. */
static void fill_tables(uint32_t tables[SLICES][256])
{
    const uint32_t polynomial = 0xEDB88320;
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t remainder = byte;
        for (int bit = 0; bit < 8; bit++)
            remainder = remainder >> 1 ^ (remainder & 1 ? polynomial : 0);
        tables[0][byte] = remainder;
    }
    for (int k = 1; k < SLICES; k++)
        for (int byte = 0; byte < 256; byte++)
            tables[k][byte] = tables[k - 1][byte] >> 8 ^ tables[0][tables[k - 1][byte] & 0xFF];
}

uint32_t pentad_crc32(const void *bytes, size_t size)
{
    _Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a word's first byte is its lowest");
    uint32_t tables[SLICES][256], crc = UINT32_MAX;
    fill_tables(tables);

    const uint8_t *next = bytes;
    for (; size >= SLICES; size -= SLICES, next += SLICES) {
        uint64_t word;
        memcpy(&word, next, sizeof word);
        word ^= crc;
        crc = 0;
        for (int k = 0; k < SLICES; k++) crc ^= tables[SLICES - 1 - k][word >> (8 * k) & 0xFF];
    }
    for (; size > 0; size--) crc = crc >> 8 ^ tables[0][(crc ^ *next++) & 0xFF];
    return ~crc;
}
