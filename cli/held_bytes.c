#include "held_bytes.h"

#include <stdlib.h>
#include <string.h>

#include "arena.h"
#include "error.h"
#include "team.h"

/* So the leader needs little memory, and writes from its cache. */
enum { MESSAGE_BYTES = 1 << 19 };

struct held_bytes {
    FILE *stream;
    char *bytes; /* Not the arena's, since any thread may write. */
    size_t size, capacity;
};

/* open_memstream() would copy and clear all its bytes each time that it grew. */
static ssize_t hold(void *user, const char *bytes, size_t size)
{
    held_bytes *held = user;
    if (held->size + size > held->capacity) {
        const size_t capacity = 2 * held->capacity + size;
        char *grown = realloc(held->bytes, capacity);
        if (!grown) return 0;
        held->bytes = grown;
        held->capacity = capacity;
    }
    if (size > 0) memcpy(held->bytes + held->size, bytes, size);
    held->size += size;
    return (ssize_t)size;
}

static void release(void *object)
{
    held_bytes *held = object;
    if (held->stream) fclose(held->stream);
    free(held->bytes);
}

static bool refuse_for_memory(void)
{
    return cli_fail("no memory to hold a rank's part of the output");
}

held_bytes *held_bytes_create(void)
{
    held_bytes *held = cli_alloc(1, sizeof *held);
    if (!held || !cli_defer(release, held)) return NULL;
    held->stream = fopencookie(held, "w", (cookie_io_functions_t){.write = hold});
    return held->stream || refuse_for_memory() ? held : NULL;
}

FILE *held_bytes_stream(const held_bytes *held)
{
    return held->stream;
}

static size_t message_size(size_t left)
{
    return left < MESSAGE_BYTES ? left : MESSAGE_BYTES;
}

bool held_bytes_send(held_bytes *held)
{
    if (fflush(held->stream) != 0 || ferror(held->stream)) return refuse_for_memory();
    const size_t size = held->size;
    held->size = 0;
    bool ok = team_send(0, &size, sizeof size);
    for (size_t at = 0; ok && at < size; at += MESSAGE_BYTES)
        ok = team_send(0, held->bytes + at, message_size(size - at));
    return ok;
}

bool held_bytes_receive_all(FILE *stream)
{
    static char message[MESSAGE_BYTES];
    for (int rank = 1; rank < team_size(); rank++) {
        size_t size;
        if (!team_receive(rank, &size, sizeof size)) return false;
        for (size_t at = 0; at < size; at += MESSAGE_BYTES) {
            if (!team_receive(rank, message, message_size(size - at))) return false;
            fwrite(message, 1, message_size(size - at), stream);
        }
    }
    return true;
}
