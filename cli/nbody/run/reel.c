#include "nbody/run/reel.h"

#include <errno.h>
#include <string.h>
#include <zlib.h>

#include "arena.h"
#include "error.h"

static bool spool_failed(void)
{
    return cli_fail("cannot keep a film's frames in a temporary file: %s", strerror(errno));
}

static void close_spool(void *spool)
{
    fclose(spool);
}

static bool put(reel *r, const void *bytes, size_t size)
{
    if (fseeko(r->spool, r->size, SEEK_SET) != 0 || fwrite(bytes, 1, size, r->spool) != size ||
        fflush(r->spool) != 0)
        return spool_failed();
    r->size += (int64_t)size;
    return true;
}

static bool get(const reel *r, int64_t at, void *bytes, size_t size)
{
    return (fseeko(r->spool, at, SEEK_SET) == 0 && fread(bytes, 1, size, r->spool) == size) ||
           spool_failed();
}

int64_t reel_count_frames(const void *bytes, size_t size)
{
    int64_t frames = 0;
    for (size_t at = 0; at < size; frames++) {
        uint64_t length;
        if (size - at < sizeof length) return -1;
        memcpy(&length, (const char *)bytes + at, sizeof length);
        at += sizeof length;
        if (length > size - at) return -1;
        at += length;
    }
    return frames;
}

bool reel_open(reel *r, const void *bytes, size_t size)
{
    *r = (reel){.spool = tmpfile(), .frames = reel_count_frames(bytes, size)};
    if (!r->spool) return spool_failed();
    return cli_defer(close_spool, r->spool) && (size == 0 || put(r, bytes, size));
}

static size_t bytes_of(const pentad_array *map)
{
    return (size_t)pentad_array_count(map) * sizeof(double);
}

bool reel_append(reel *r, const pentad_array *map)
{
    uLongf packed_size = compressBound(bytes_of(map));
    uint8_t *packed = cli_alloc((int64_t)packed_size, 1);
    if (!packed) return false;
    if (compress2(packed, &packed_size, map->data, bytes_of(map), Z_BEST_SPEED) != Z_OK)
        return cli_fail("no memory to pack a film's frame");
    const uint64_t length = packed_size;
    const bool ok = put(r, &length, sizeof length) && put(r, packed, length);
    r->frames += ok;
    cli_free(packed);
    return ok;
}

bool reel_play(reel *r, const pentad_array *map)
{
    uint64_t length;
    if (r->playhead == r->size) r->playhead = 0;
    if (!get(r, r->playhead, &length, sizeof length)) return false;
    r->playhead += (int64_t)sizeof length;
    uint8_t *packed = cli_alloc((int64_t)length, 1);
    if (!packed || !get(r, r->playhead, packed, length)) return false;
    r->playhead += (int64_t)length;

    uLongf size = bytes_of(map);
    const bool ok = uncompress(map->data, &size, packed, length) == Z_OK && size == bytes_of(map);
    cli_free(packed);
    return ok || cli_fail("a frame that was kept for the film is damaged");
}

bool reel_copy(const reel *r, void *bytes)
{
    return get(r, 0, bytes, (size_t)r->size);
}
