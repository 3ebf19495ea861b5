#include "nbody/run/reel.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "arena.h"
#include "error.h"
#include "fatal_signals.h"
#include "paths.h"

static bool spool_failed(const reel *r)
{
    return cli_fail("cannot keep a film's frames in %s: %s",
                    *r->folder ? r->folder : "the working directory", strerror(errno));
}

static void close_spool(void *spool)
{
    fclose(spool);
}

static bool put(reel *r, const void *bytes, size_t size)
{
    if (fseeko(r->spool, r->size, SEEK_SET) != 0 || fwrite(bytes, 1, size, r->spool) != size ||
        fflush(r->spool) != 0)
        return spool_failed(r);
    r->size += (int64_t)size;
    return true;
}

static bool get(const reel *r, int64_t at, void *bytes, size_t size)
{
    return (fseeko(r->spool, at, SEEK_SET) == 0 && fread(bytes, 1, size, r->spool) == size) ||
           spool_failed(r);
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

/* A file without a name, so that nothing is left of it after a kill. Gives NULL, and errno. */
static FILE *start_spool(const char *folder, const void *bytes, size_t size)
{
    char *name = (char *)cli_format("%s.pentad-XXXXXX", folder);
    fatal_signals_hold();
    const int descriptor = mkstemp(name);
    if (descriptor >= 0) unlink(name);
    fatal_signals_release();
    if (descriptor < 0) return NULL;
    FILE *spool = fdopen(descriptor, "w+");
    if (spool && (size == 0 || (fwrite(bytes, 1, size, spool) == size && fflush(spool) == 0)))
        return spool;
    const int cause = errno;
    if (spool)
        fclose(spool);
    else
        close(descriptor);
    errno = cause;
    return NULL;
}

bool reel_open(reel *r, const char *neighbor, const void *bytes, size_t size)
{
    *r = (reel){.folder = path_folder(neighbor),
                .size = (int64_t)size,
                .frames = reel_count_frames(bytes, size)};
    r->spool = start_spool(r->folder, bytes, size);
    if (!r->spool) {
        const char *other = getenv("TMPDIR");
        r->folder = cli_format("%s/", other && *other ? other : P_tmpdir);
        r->spool = start_spool(r->folder, bytes, size);
    }
    return r->spool ? cli_defer(close_spool, r->spool) : spool_failed(r);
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
