/* TIFF, PNG, BMP, NRRD, MetaImage and ESRI grids, with their raw voxels, in each form. */
#include <zlib.h>

#include "formats/image.h"
#include "fuzz.h"

/* Gives each chunk its right checksum, which a fuzzer would never find. */
static void mend_png(uint8_t *bytes, size_t size)
{
    for (size_t at = 8; at + 12 <= size;) {
        uint32_t length;
        memcpy(&length, bytes + at, 4);
        length = __builtin_bswap32(length);
        if (length > size - at - 12) return;
        const uint32_t checksum = __builtin_bswap32((uint32_t)crc32(0, bytes + at + 4, length + 4));
        memcpy(bytes + at + 8 + length, &checksum, 4);
        at += 12 + length;
    }
}

bool fuzz_target(uint8_t *bytes, size_t size)
{
    fuzz_memory_bytes = 1 << 18;
    const input_file file = fuzz_file("in", bytes, size);
    if (input_starts_with(&file, "\x89PNG")) mend_png(bytes, size);
    if (memmem(bytes, size, "voxels", 6)) fuzz_save("voxels", "0123456789abcdefghijklmn", 24);

    image_data image;
    image_request request = {.opened = &file};
    for (request.form = IMAGE_VALUES; request.form <= IMAGE_CHANNELS; request.form++) {
        fuzz_start_over();
        if (image_read("in", &request, &image)) fuzz_touch(&image.pixels);
    }
    if (cli_exit_status() != CLI_EXIT_OK) return false;

    /* The writer copies what the file said of its place and spacing. */
    FILE *stream = fopen("out.tif", "w+b");
    fuzz_require(stream);
    if (pentad_array_count(&image.pixels) < 4096) image_write_tiff(stream, &image);
    fclose(stream);
    fuzz_start_over();
    return true;
}
