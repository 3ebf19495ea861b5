/* Windows and OS/2 bitmaps. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "arena.h"
#include "error.h"
#include "formats/images/stored.h"

enum { FILE_HEADER_BYTES = 14, CORE_HEADER_BYTES = 12, INFO_HEADER_BYTES = 40 };

enum { PLAIN = 0, RUNS_OF_8 = 1, RUNS_OF_4 = 2, MASKS = 3, MASKS_WITH_ALPHA = 6 };

typedef struct bitmap {
    const input_file *file;
    uint32_t header_bytes, pixels_at, bits, compression, colors;
    int64_t width, height;
    bool is_top_down;
    uint32_t masks[4];
} bitmap;

/* A little-endian field, or 0 beyond the end of the file. */
static uint32_t field(const input_file *file, size_t at, size_t size)
{
    uint32_t value = 0;
    if (at + size <= file->size) memcpy(&value, file->bytes + at, size);
    return value;
}

/* Two letters are weak evidence, so the header's length counts too. */
bool bmp_matches(const input_file *file)
{
    const uint32_t length = field(file, FILE_HEADER_BYTES, 4);
    return input_starts_with(file, "BM") &&
           (length == CORE_HEADER_BYTES || (length >= INFO_HEADER_BYTES && length <= 124));
}

static bool truncated(const bitmap *b)
{
    return cli_fail("%s: the BMP is truncated; copy the file again", b->file->name);
}

static bool damaged(const bitmap *b, const char *part)
{
    return cli_fail("%s: the BMP's %s damaged; copy the file again", b->file->name, part);
}

static bool read_masks(bitmap *b)
{
    static const uint32_t of_16[] = {0x7c00, 0x3e0, 0x1f}, of_24[] = {0xff0000, 0xff00, 0xff};
    memcpy(b->masks, b->bits == 16 ? of_16 : of_24, sizeof of_24);
    if (b->compression == PLAIN) return true;

    const size_t count = b->compression == MASKS_WITH_ALPHA || b->header_bytes >= 56 ? 4 : 3;
    for (size_t k = 0; k < count; k++)
        b->masks[k] = field(b->file, FILE_HEADER_BYTES + INFO_HEADER_BYTES + 4 * k, 4);
    return (b->masks[0] && b->masks[1] && b->masks[2]) || damaged(b, "colour masks are");
}

static bool read_header(const input_file *file, bitmap *b)
{
    *b =
        (bitmap){.file = file, .pixels_at = field(file, 10, 4), .header_bytes = field(file, 14, 4)};
    if (b->header_bytes == CORE_HEADER_BYTES) {
        b->width = field(file, 18, 2);
        b->height = field(file, 20, 2);
        b->bits = field(file, 24, 2);
    } else {
        b->width = (int32_t)field(file, 18, 4);
        b->height = (int32_t)field(file, 22, 4);
        b->bits = field(file, 28, 2);
        b->compression = field(file, 30, 4);
        b->colors = field(file, 46, 4);
    }
    b->is_top_down = b->height < 0;
    b->height = llabs(b->height);
    if (FILE_HEADER_BYTES + b->header_bytes > file->size || b->pixels_at > file->size)
        return truncated(b);
    if (b->width < 1 || b->height < 1 || b->pixels_at < FILE_HEADER_BYTES + b->header_bytes)
        return damaged(b, "header is");

    const uint32_t bits = b->bits, how = b->compression;
    const bool is_word = bits == 16 || bits == 32;
    if (how == PLAIN ? is_word || bits == 24 || bits == 8 || bits == 4 || bits == 2 || bits == 1
        : how == RUNS_OF_8 ? bits == 8
        : how == RUNS_OF_4 ? bits == 4
                           : is_word && (how == MASKS || how == MASKS_WITH_ALPHA))
        return bits <= 8 || read_masks(b);
    return cli_fail("%s: a BMP of %" PRIu32 " bits with compression %" PRIu32
                    " is not read; save it uncompressed",
                    file->name, bits, how);
}

static bool read_palette(const bitmap *b, stored_image *out)
{
    const uint32_t start = FILE_HEADER_BYTES + b->header_bytes, most = 1U << b->bits;
    const uint32_t entry_bytes = b->header_bytes == CORE_HEADER_BYTES ? 3 : 4;
    const uint32_t room = (b->pixels_at - start) / entry_bytes;
    uint32_t count = b->colors > 0 && b->colors < most ? b->colors : most;
    if (count > room) count = room;
    if (count == 0) return damaged(b, "palette is");

    out->bits = b->bits < 8 ? (int)b->bits : 0;
    out->palette_size = (int)count;
    out->palette = cli_alloc(count, sizeof *out->palette);
    for (uint32_t k = 0; out->palette && k < count; k++) {
        const uint8_t *bgr = b->file->bytes + start + k * entry_bytes;
        memcpy(out->palette[k], (uint8_t[]){bgr[2], bgr[1], bgr[0], 255}, 4);
    }
    return out->palette != NULL;
}

static uint8_t *row_of(const bitmap *b, const image_data *image, int64_t stored_row)
{
    const int64_t row = b->is_top_down ? stored_row : b->height - 1 - stored_row;
    return (uint8_t *)image->pixels.data + row * b->width * image->channels;
}

static void split_channels(const bitmap *b, const uint8_t *from, int channels, uint8_t *to)
{
    for (int channel = 0; channel < channels; channel++) {
        const uint32_t mask = b->masks[channel];
        const int shift = __builtin_ctz(mask);
        const uint64_t most = mask >> shift | 1;
        for (int64_t x = 0; x < b->width; x++) {
            const uint8_t *bytes = from + x * (b->bits / 8);
            uint32_t word = 0;
            for (uint32_t k = 0; k < b->bits / 8; k++) word |= (uint32_t)bytes[k] << 8 * k;
            const uint64_t level = (word & mask) >> shift;
            to[x * channels + channel] =
                (uint8_t)(most == 255 ? level : (level * 255 + most / 2) / most);
        }
    }
}

static bool read_rows(const bitmap *b, image_data *image)
{
    /* Rows are padded to four bytes, but some programs leave the last row's padding out. */
    const int64_t used = (b->width * b->bits + 7) / 8, pitch = (used + 3) / 4 * 4;
    const int64_t spare = (int64_t)(b->file->size - b->pixels_at) - used;
    if (spare < 0 || spare / pitch < b->height - 1) return truncated(b);

    const int channels = b->bits <= 8 ? 1 : b->masks[3] ? 4 : 3;
    if (!image_allocate(image, PENTAD_UINT8, 1, b->height, b->width, channels)) return false;
    for (int64_t row = 0; row < b->height; row++) {
        const uint8_t *from = b->file->bytes + b->pixels_at + row * pitch;
        if (channels == 1)
            unpack_samples(from, (int)b->bits, b->width, row_of(b, image, row));
        else
            split_channels(b, from, channels, row_of(b, image, row));
    }
    return true;
}

/* Pairs of a count and a value. A count of 0 ends a row or the picture, moves, or quotes pixels. */
static bool read_runs(const bitmap *b, image_data *image)
{
    enum { END_OF_ROW, END_OF_PICTURE, MOVE };

    if (!image_allocate(image, PENTAD_UINT8, 1, b->height, b->width, 1)) return false;
    const int64_t padded_width = (b->width * b->bits + 31) / 32 * 32 / b->bits;
    const uint8_t *at = b->file->bytes + b->pixels_at, *end = b->file->bytes + b->file->size;
    for (int64_t x = 0, row = 0; row < b->height;) {
        if (end - at < 2) return truncated(b);
        const int repeats = *at++, code = *at++;
        if (repeats == 0 && code == END_OF_PICTURE) break;
        if (repeats == 0 && code == END_OF_ROW) {
            x = 0, row++;
            continue;
        }
        const int count = repeats ? repeats : code;
        const int64_t quoted_bytes = repeats        ? 0
                                     : code == MOVE ? 2
                                                    : (count * b->bits + 15) / 16 * 2;
        if (end - at < quoted_bytes) return truncated(b);
        if (repeats == 0 && code == MOVE) {
            x += at[0], row += at[1];
        } else {
            if (x + count > padded_width) return damaged(b, "compressed rows are");
            uint8_t *to = row_of(b, image, row);
            for (int k = 0; k < count && x + k < b->width; k++) {
                const int byte = repeats ? code : at[k * b->bits / 8];
                to[x + k] = (uint8_t)(b->bits == 8 ? byte : k % 2 ? byte & 15 : byte >> 4);
            }
            x += count;
        }
        at += quoted_bytes;
    }
    return true;
}

bool bmp_read(const input_file *file, stored_image *out)
{
    bitmap b;
    if (!read_header(file, &b)) return false;
    if (b.bits > 8) return read_rows(&b, &out->image);
    return read_palette(&b, out) &&
           (b.compression == PLAIN ? read_rows(&b, &out->image) : read_runs(&b, &out->image)) &&
           check_palette_indices(out);
}
