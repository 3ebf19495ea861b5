#include "formats/sample_bytes.h"

#include "arena.h"
#include "error.h"
#include "formats/text.h"
#include "report.h"

enum { BLOCK_BYTES = 1 << 16 };

/* Where the file ends decides the size, unless that is known. */
static void learn_size(sample_bytes *b)
{
    const sample_stretch *last = &b->stretches[b->stretch_count - 1];
    const int64_t file_size = input_stream_size(b->stream);
    if (b->size < 0 && file_size >= last->position)
        b->size = last->start + (file_size - last->position);
}

sample_bytes *sample_bytes_after(const char *name, input_stream *stream, int64_t offset)
{
    sample_bytes *b = cli_alloc(1, sizeof *b);
    sample_stretch *all = cli_alloc(1, sizeof *all);
    if (!b || !all) return NULL;
    all->position = offset;
    *b = (sample_bytes){name, stream, all, .stretch_count = 1, .size = -1};
    learn_size(b);
    return b;
}

static const sample_stretch *stretch_at(const sample_bytes *b, int64_t start)
{
    int64_t low = 0, high = b->stretch_count;
    while (high - low > 1) {
        const int64_t middle = low + (high - low) / 2;
        *(b->stretches[middle].start <= start ? &low : &high) = middle;
    }
    return &b->stretches[low];
}

static int64_t position_of(const sample_bytes *b, int64_t start)
{
    const sample_stretch *stretch = stretch_at(b, start);
    return stretch->position + (start - stretch->start);
}

/* Adds the bytes before `position`, or before the end of the file. */
static bool hash_up_to(sample_bytes *b, int64_t position)
{
    uint8_t block[BLOCK_BYTES];
    for (size_t got = 1; got > 0 && b->hash.size < position;) {
        const int64_t left = position - b->hash.size;
        if (!input_stream_read(b->stream, b->hash.size,
                               left < BLOCK_BYTES ? (size_t)left : BLOCK_BYTES, block, &got))
            return false;
        sha512_add(&b->hash, block, got);
    }
    return true;
}

/* Whether the hash has taken all the samples before `start`, so that it lacks headers at most. */
static bool hash_has_reached(const sample_bytes *b, int64_t start)
{
    return b->checksum && (start == 0 || b->hash.size > position_of(b, start - 1));
}

static bool read_within_stretch(sample_bytes *b, int64_t start, size_t size, uint8_t *into,
                                size_t *got)
{
    const int64_t position = position_of(b, start);
    const bool is_hashed = hash_has_reached(b, start);
    if ((is_hashed && !hash_up_to(b, position)) ||
        !input_stream_read(b->stream, position, size, into, got))
        return false;
    const int64_t known = b->hash.size - position;
    if (is_hashed && known >= 0 && known < (int64_t)*got)
        sha512_add(&b->hash, into + known, *got - (size_t)known);
    return true;
}

bool sample_bytes_read(sample_bytes *b, int64_t start, size_t size, void *into, size_t *got)
{
    int64_t at = start, end = start + (int64_t)size;
    if (b->size >= 0 && end > b->size) end = b->size;
    for (size_t more = 1; more > 0 && at < end; at += (int64_t)more) {
        const sample_stretch *next = stretch_at(b, at) + 1;
        const bool is_last = next == b->stretches + b->stretch_count;
        const int64_t stop = is_last || next->start > end ? end : next->start;
        if (!read_within_stretch(b, at, (size_t)(stop - at), (uint8_t *)into + (at - start), &more))
            return false;
    }
    *got = (size_t)(at - start);
    b->taken += at - start;
    if (at > b->reached) b->reached = at;
    learn_size(b);
    return true;
}

bool sample_bytes_drain(sample_bytes *b)
{
    if (!input_stream_drain(b->stream)) return false;
    learn_size(b);
    return true;
}

bool sample_bytes_hash_rest(sample_bytes *b)
{
    return !b->checksum || hash_up_to(b, INT64_MAX);
}

bool sample_bytes_check(sample_bytes *b)
{
    if (!b->checksum) return true;
    if (b->size < 0 || !hash_has_reached(b, b->size)) {
        report_note("%s: its SHA-512 was not checked, since not all of it was read in order",
                    b->name);
        return true;
    }
    if (!sample_bytes_hash_rest(b)) return false;
    char actual[SHA512_DIGITS + 1];
    sha512_text(b->hash, actual);
    if (!text_is(text_of(b->checksum), actual))
        return cli_fail("%s: its SHA-512 is not the core:sha512 of its metadata, so it is damaged "
                        "or was changed; copy it again, or delete that key",
                        b->name);
    report_note("%s: its SHA-512 matches the metadata", b->name);
    return true;
}
