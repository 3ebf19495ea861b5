#include "formats/input_stream.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "arena.h"
#include "error.h"
#include "formats/input_pipe.h"
#include "formats/unpacker.h"

enum { MAGIC_BYTES = 6, BLOCK_BYTES = 1 << 16 };

struct input_stream {
    input_file head; /* What has been peeked at. */
    int64_t size;
    int64_t position; /* How many bytes have been taken in order. */

    /* The bytes as stored come from `pipe`; or if that is NULL from a file, after `origin`. */
    input_pipe *pipe;
    int descriptor;
    int64_t origin, stored_position;

    unpacker *unpacker; /* Or NULL. */
    unpack_flow flow;
    uint8_t packed[BLOCK_BYTES], skipped[BLOCK_BYTES];
};

static bool read_file(const input_stream *s, int64_t position, size_t size, uint8_t *into,
                      size_t *got)
{
    for (*got = 0; *got < size;) {
        const ssize_t more =
            pread(s->descriptor, into + *got, size - *got, s->origin + position + (int64_t)*got);
        if (more == 0) break;
        if (more < 0 && errno != EINTR) return input_refuse_unreadable(s->head.name);
        if (more > 0) *got += (size_t)more;
    }
    return true;
}

static bool next_stored(input_stream *s, size_t size, uint8_t *into, size_t *got)
{
    if (s->pipe) return input_pipe_read(s->pipe, size, into, got);
    if (!read_file(s, s->stored_position, size, into, got)) return false;
    s->stored_position += (int64_t)*got;
    return true;
}

static bool next_unpacked(input_stream *s, size_t size, uint8_t *into, size_t *got)
{
    unpack_flow *flow = &s->flow;
    flow->out = into;
    flow->out_end = into + size;
    while (flow->out < flow->out_end && !flow->has_ended) {
        if (flow->in == flow->in_end && !flow->is_last) {
            size_t stored;
            if (!next_stored(s, sizeof s->packed, s->packed, &stored)) return false;
            flow->in = s->packed;
            flow->in_end = s->packed + stored;
            flow->is_last = stored < sizeof s->packed;
        }
        if (!unpacker_run(s->unpacker, flow)) return false;
    }
    *got = (size_t)(flow->out - into);
    return true;
}

static bool next_bytes(input_stream *s, size_t size, uint8_t *into, size_t *got)
{
    if (!(s->unpacker ? next_unpacked : next_stored)(s, size, into, got)) return false;
    s->position += (int64_t)*got;
    if (*got < size) s->size = s->position;
    return true;
}

bool input_stream_peek(input_stream *stream, size_t size, input_file *head)
{
    input_file *kept = &stream->head;
    if (size > kept->size) {
        uint8_t *bytes = cli_resize((void *)kept->bytes, (int64_t)size, 1);
        size_t got;
        if (!bytes) return false;
        kept->bytes = bytes;
        if (!next_bytes(stream, size - kept->size, bytes + kept->size, &got)) return false;
        kept->size += got;
    }
    *head = *kept;
    return true;
}

static void close_stream(void *object)
{
    input_close_descriptor(((input_stream *)object)->descriptor);
}

static bool open_stored(input_stream *s, const char *path)
{
    s->pipe = input_pipe_join(path);
    if (s->pipe) return true;
    struct stat status;
    if (!input_open_descriptor(path, &s->descriptor, &status) || !cli_defer(close_stream, s))
        return false;

    /* A shell may have read the start of standard input already. */
    s->origin = lseek(s->descriptor, 0, SEEK_CUR);
    if (S_ISREG(status.st_mode) && s->origin >= 0 && status.st_size > s->origin) {
        s->size = status.st_size - s->origin;
        return true;
    }
    s->pipe = input_pipe_open(s->head.name, s->descriptor, &status);
    return s->pipe != NULL;
}

/* What was peeked at is the start of the packed data, and not of the file's content. */
static bool start_unpacking(input_stream *s, packing kind)
{
    memcpy(s->packed, s->head.bytes, s->head.size);
    s->flow = (unpack_flow){.in = s->packed, .in_end = s->packed + s->head.size};
    s->head.size = 0;
    s->head.was_compressed = true;
    s->position = 0;
    s->unpacker = unpacker_create(s->head.name, kind, s->size);
    s->size = -1;
    return s->unpacker != NULL;
}

input_stream *input_stream_open(const char *path)
{
    input_stream *s = cli_alloc(1, sizeof *s);
    if (!s) return NULL;
    s->head = (input_file){.name = input_name(path), .extension = input_extension(path)};
    s->size = -1;
    input_file head;
    if (!s->head.extension || !open_stored(s, path) || !input_stream_peek(s, MAGIC_BYTES, &head))
        return NULL;
    const packing kind = packing_of(head.bytes, head.size);
    if (kind != PACKING_NONE && !(start_unpacking(s, kind) && input_stream_peek(s, 1, &head)))
        return NULL;
    return head.size > 0 || cli_fail("%s: is empty", head.name) ? s : NULL;
}

bool input_stream_expect(input_stream *stream, double size)
{
    return !stream->unpacker || unpacker_expect(stream->unpacker, size);
}

void input_stream_settle(input_stream *stream)
{
    if (stream->pipe) input_pipe_settle(stream->pipe);
}

bool input_stream_is_seekable(const input_stream *stream)
{
    return !stream->pipe && !stream->unpacker;
}

int64_t input_stream_size(const input_stream *stream)
{
    return stream->size;
}

static bool skip_to(input_stream *s, int64_t position)
{
    for (size_t got; s->position < position && s->size < 0;) {
        const int64_t left = position - s->position;
        if (!next_bytes(s, left < BLOCK_BYTES ? (size_t)left : BLOCK_BYTES, s->skipped, &got))
            return false;
    }
    return true;
}

bool input_stream_read(input_stream *stream, int64_t position, size_t size, void *into, size_t *got)
{
    if (input_stream_is_seekable(stream)) return read_file(stream, position, size, into, got);

    *got = 0;
    if (position < (int64_t)stream->head.size) {
        const size_t left = stream->head.size - (size_t)position;
        *got = size < left ? size : left;
        memcpy(into, stream->head.bytes + position, *got);
        position += (int64_t)*got;
    }
    if (*got == size) return true;
    if (position < stream->position)
        return cli_fail("%s: is piped or compressed, so it cannot be read a second time; save it "
                        "as a plain file",
                        stream->head.name);
    size_t more = 0;
    if (!skip_to(stream, position) ||
        (stream->size < 0 && !next_bytes(stream, size - *got, (uint8_t *)into + *got, &more)))
        return false;
    *got += more;
    return true;
}

bool input_stream_try_read(const input_stream *stream, int64_t position, size_t size, void *into)
{
    return pread(stream->descriptor, into, size, stream->origin + position) == (ssize_t)size;
}

bool input_stream_drain(input_stream *stream)
{
    return skip_to(stream, INT64_MAX);
}
