/* .mat files up to version 7, as MUST, Verasonics and matrix captures fill them. */
#include <zlib.h>

#include "formats/h5.h"
#include "fuzz.h"

enum { HEADER_BYTES = 128, TAG_BYTES = 8, TYPE_COMPRESSED = 15 };

/* Deflates each variable, since a fuzzer gets nowhere by changing bytes that are deflated. */
static input_file deflated(const uint8_t *bytes, size_t size)
{
    const size_t capacity = 8 * size;
    uint8_t *copy = cli_alloc((int64_t)capacity, 1);
    fuzz_require(copy);
    memcpy(copy, bytes, HEADER_BYTES);
    size_t filled = HEADER_BYTES;
    for (size_t at = HEADER_BYTES, length; size - at >= TAG_BYTES; at += length) {
        uint32_t tag[2];
        memcpy(tag, bytes + at, sizeof tag);
        length = tag[1] < size - at - TAG_BYTES ? TAG_BYTES + tag[1] : size - at;
        uLongf packed = capacity - filled - TAG_BYTES;
        fuzz_require(compress2(copy + filled + TAG_BYTES, &packed, bytes + at, length, 0) == Z_OK);
        memcpy(copy + filled, (uint32_t[]){TYPE_COMPRESSED, (uint32_t)packed}, TAG_BYTES);
        filled += TAG_BYTES + packed;
    }
    return fuzz_file("in.mat", copy, filled);
}

bool fuzz_target(uint8_t *bytes, size_t size)
{
    input_file file = fuzz_file("in.mat", bytes, size);
    if (size > HEADER_BYTES && input_starts_with(&file, "MATLAB deflate"))
        file = deflated(bytes, size);
    if (h5_matches(&file)) return cli_fail("it is for another target");
    return fuzz_recording(fuzz_save(file.name, file.bytes, file.size));
}
