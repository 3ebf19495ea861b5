#include "formats/packed.h"

#include <string.h>
#define ZLIB_CONST
#include <zlib.h>

#include "arena.h"
#include "error.h"
#include "formats/element.h"

enum { BLOCK_BYTES = 16384, RESIDENT_BYTES = 1 << 21 };

/* ---- Bytes ---- */

struct byte_stream {
    input_file file;
    const uint8_t *bytes;
    size_t size;
    bool is_deflated;
    size_t resident; /* The file's pages were last given back when reading had come to here. */
    z_stream inflater;
    int status; /* zlib's last. */
};

static void end_stream(void *object)
{
    byte_stream *stream = object;
    if (stream->inflater.state) inflateEnd(&stream->inflater);
}

byte_stream *stream_open(const input_file *file, const uint8_t *bytes, size_t size,
                         bool is_deflated)
{
    byte_stream *stream = cli_alloc(1, sizeof *stream);
    if (!stream || !cli_defer(end_stream, stream)) return NULL;
    *stream =
        (byte_stream){.file = *file, .bytes = bytes, .size = size, .is_deflated = is_deflated};
    return stream;
}

byte_stream *stream_reopen(const byte_stream *stream)
{
    return stream_open(&stream->file, stream->bytes, stream->size, stream->is_deflated);
}

static void arrive_at(byte_stream *stream, size_t offset)
{
    if (offset >= stream->resident && offset - stream->resident < RESIDENT_BYTES) return;
    input_release_pages(&stream->file);
    stream->resident = offset;
}

static bool restart(byte_stream *stream)
{
    z_stream *inflater = &stream->inflater;
    stream->status = inflater->state ? inflateReset(inflater) : inflateInit(inflater);
    inflater->next_in = stream->bytes;
    inflater->avail_in = (uInt)stream->size;
    return stream->status == Z_OK || cli_fail("%s: no memory to inflate it", stream->file.name);
}

static bool inflate_next(byte_stream *stream, size_t size, void *to)
{
    z_stream *inflater = &stream->inflater;
    inflater->next_out = to;
    inflater->avail_out = (uInt)size;
    while (inflater->avail_out > 0 && stream->status == Z_OK)
        stream->status = inflate(inflater, Z_NO_FLUSH);
    arrive_at(stream, inflater->total_in);
    return inflater->avail_out == 0;
}

static bool inflate_to(byte_stream *stream, uint64_t position)
{
    if ((!stream->inflater.state || position < stream->inflater.total_out) && !restart(stream))
        return false;
    uint8_t skipped[4 * BLOCK_BYTES];
    for (uint64_t left; (left = position - stream->inflater.total_out) > 0;)
        if (!inflate_next(stream, left < sizeof skipped ? left : sizeof skipped, skipped))
            return false;
    return true;
}

bool stream_read(byte_stream *stream, uint64_t position, size_t size, void *to)
{
    if (stream->is_deflated) return inflate_to(stream, position) && inflate_next(stream, size, to);
    if (position > stream->size || size > stream->size - position) return false;
    arrive_at(stream, position);
    memcpy(to, stream->bytes + position, size);
    return true;
}

int64_t stream_finish(byte_stream *stream, uint64_t limit)
{
    if (!stream->is_deflated) return (int64_t)stream->size;
    inflate_to(stream, limit);
    const int64_t end = stream->status == Z_STREAM_END ? (int64_t)stream->inflater.total_out : -1;
    end_stream(stream);
    return end;
}

/* ---- Numbers ---- */

static bool fetch(const packed_numbers *numbers, int64_t first, int64_t count, uint8_t *to)
{
    const size_t size = pentad_type_size(numbers->type);
    const size_t offset = (size_t)first * size, bytes = (size_t)count * size;
    if (numbers->bytes)
        memcpy(to, numbers->bytes + offset, bytes);
    else if (!stream_read(numbers->stream, numbers->position + offset, bytes, to))
        return cli_fail("%s: changed while it was read", numbers->stream->file.name);

    const size_t mirror = size / (pentad_type_is_complex(numbers->type) ? 2 : 1) - 1;
    for (size_t k = 0; numbers->is_big_endian && k < bytes; k++) {
        if ((k ^ mirror) <= k) continue;
        const uint8_t byte = to[k];
        to[k] = to[k ^ mirror];
        to[k ^ mirror] = byte;
    }
    return true;
}

/* Numbers from `first` go to `count` places of `to`, which are `stride` apart from `offset`. */
static bool read_run(const packed_numbers *numbers, int64_t first, int64_t count,
                     const pentad_array *to, int64_t offset, int64_t stride)
{
    const int64_t size = (int64_t)pentad_type_size(numbers->type);
    if (to->type == numbers->type && stride == 1)
        return fetch(numbers, first, count, (uint8_t *)to->data + offset * size);

    _Alignas(16) uint8_t bytes[BLOCK_BYTES];
    const pentad_array block = {.data = bytes, .type = numbers->type};
    for (int64_t done = 0, most = BLOCK_BYTES / size; done < count; done += most) {
        const int64_t length = count - done < most ? count - done : most;
        if (!fetch(numbers, first + done, length, bytes)) return false;
        for (int64_t k = 0; k < length; k++, offset += stride) {
            if (to->type == numbers->type)
                memcpy((uint8_t *)to->data + offset * size, bytes + k * size, (size_t)size);
            else if (to->type == PENTAD_FLOAT32)
                ((float *)to->data)[offset] = (float)element_real(&block, k);
            else
                ((double *)to->data)[offset] = element_real(&block, k);
        }
    }
    return true;
}

bool packed_read(const packed_numbers *numbers, const int64_t *shape, const int64_t *start,
                 const pentad_array *to)
{
    if (to->rank == 0) return read_run(numbers, 0, 1, to, 0, 1);
    const int last = to->rank - 1;
    const int64_t length = to->shape[last], runs = pentad_array_count(to) / length;
    for (int64_t run = 0; run < runs; run++) {
        int64_t first = start[last], offset = 0, step = shape[last], rest = run;
        for (int axis = last - 1; axis >= 0; rest /= to->shape[axis], step *= shape[axis--]) {
            first += (start[axis] + rest % to->shape[axis]) * step;
            offset += rest % to->shape[axis] * to->strides[axis];
        }
        if (!read_run(numbers, first, length, to, offset, to->strides[last])) return false;
    }
    return true;
}
