#include "formats/unpacker.h"

#include <limits.h>
#include <math.h>
#include <string.h>
#define ZLIB_CONST
#include <zlib.h>
#ifdef PENTAD_HAVE_XZ
#include <lzma.h>
#endif

#include "arena.h"
#include "error.h"
#include "formats/expansion.h"

enum {
    STRETCH_BYTES = 1 << 22, /* Of output, between two looks at how far the data expands. */
    FREE_BYTES = 1 << 26,    /* So much is unpacked whatever the data is. */
    SAMPLED_PART = 128       /* A file's start speaks for it only once it is this part of it. */
};

struct unpacker {
    const char *name;
    packing kind;
    double stored, expected;           /* Negative if they are not known. */
    double taken, given;               /* Bytes in and out so far, */
    double taken_before, given_before; /* and at the last look. */
    z_stream gzip;
    bool is_between_members;
#ifdef PENTAD_HAVE_XZ
    lzma_stream xz;
#endif
};

packing packing_of(const uint8_t *bytes, size_t size)
{
    /* Raw samples may start with any two bytes, so the method and the reserved flags count too. */
    if (size >= 4 && bytes[0] == 0x1f && bytes[1] == 0x8b && bytes[2] == 8 && bytes[3] < 32)
        return PACKING_GZIP;
    return size >= 6 && memcmp(bytes, "\xfd\x37zXZ", 6) == 0 ? PACKING_XZ : PACKING_NONE;
}

/* ---- gzip ---- */

static void end_gzip(void *stream)
{
    inflateEnd(stream);
}

static bool start_gzip(unpacker *u)
{
    if (inflateInit2(&u->gzip, 32 + MAX_WBITS) != Z_OK)
        return cli_fail("%s: no memory to inflate it", u->name);
    return cli_defer(end_gzip, &u->gzip);
}

static uInt at_most_uint(ptrdiff_t size)
{
    return size < UINT_MAX ? (uInt)size : UINT_MAX;
}

/* A gzip file is a run of members, as `cat a.gz b.gz` makes, and may be padded with zeros. */
static bool run_gzip(unpacker *u, unpack_flow *flow)
{
    z_stream *stream = &u->gzip;
    while (flow->out < flow->out_end) {
        while (u->is_between_members && flow->in < flow->in_end && *flow->in == 0) flow->in++;
        if (flow->in == flow->in_end && (u->is_between_members || !flow->is_last)) {
            flow->has_ended = flow->is_last;
            return true;
        }
        stream->next_in = flow->in;
        stream->avail_in = at_most_uint(flow->in_end - flow->in);
        stream->next_out = flow->out;
        stream->avail_out = at_most_uint(flow->out_end - flow->out);
        const int status = inflate(stream, Z_NO_FLUSH);
        flow->in = stream->next_in;
        flow->out = stream->next_out;
        if (status == Z_BUF_ERROR)
            return cli_fail("%s: the gzip data is truncated; copy the file again", u->name);
        if (status != Z_OK && status != Z_STREAM_END)
            return cli_fail("%s: the gzip data is damaged (%s); copy the file again", u->name,
                            stream->msg ? stream->msg : zError(status));
        u->is_between_members = status == Z_STREAM_END;
        if (u->is_between_members) inflateReset(stream);
    }
    return true;
}

/* ---- xz ---- */

#ifdef PENTAD_HAVE_XZ
static void end_xz(void *stream)
{
    lzma_end(stream);
}

static bool start_xz(unpacker *u)
{
    if (lzma_stream_decoder(&u->xz, pentad_host_memory(), LZMA_CONCATENATED) != LZMA_OK)
        return cli_fail("%s: no memory to unpack it", u->name);
    return cli_defer(end_xz, &u->xz);
}

static bool run_xz(unpacker *u, unpack_flow *flow)
{
    lzma_stream *stream = &u->xz;
    stream->next_in = flow->in;
    stream->avail_in = (size_t)(flow->in_end - flow->in);
    stream->next_out = flow->out;
    stream->avail_out = (size_t)(flow->out_end - flow->out);
    lzma_ret status = LZMA_OK;
    while (status == LZMA_OK && stream->avail_out > 0 && (stream->avail_in > 0 || flow->is_last))
        status = lzma_code(stream, flow->is_last ? LZMA_FINISH : LZMA_RUN);
    flow->in = stream->next_in;
    flow->out = stream->next_out;
    flow->has_ended = status == LZMA_STREAM_END;
    if (status == LZMA_MEM_ERROR || status == LZMA_MEMLIMIT_ERROR)
        return cli_fail("%s: no memory to unpack it", u->name);
    return status == LZMA_OK || flow->has_ended ||
           cli_fail("%s: the xz data is %s; copy the file again", u->name,
                    status == LZMA_BUF_ERROR ? "truncated" : "damaged");
}
#else
static bool start_xz(unpacker *u)
{
    return cli_fail("%s: this build lacks xz; unpack the file, or install liblzma and build again",
                    u->name);
}
#endif

/* ---- Either ---- */

unpacker *unpacker_create(const char *name, packing kind, int64_t stored)
{
    unpacker *u = cli_alloc(1, sizeof *u);
    if (!u) return NULL;
    u->name = name;
    u->kind = kind;
    u->stored = (double)stored;
    u->expected = -1;
    return (kind == PACKING_XZ ? start_xz(u) : start_gzip(u)) ? u : NULL;
}

static bool check_size(const unpacker *u, double stored, double size)
{
    return !expansion_is_excessive(stored, size) ||
           expansion_check(cli_format("%s:", u->name), stored, size);
}

bool unpacker_expect(unpacker *u, double size)
{
    u->expected = size;
    return u->stored < 0 || check_size(u, u->stored, size);
}

/* What is left is taken to expand as all before it did, or as the last stretch if that did less. */
static bool check_growth(unpacker *u)
{
    const double ratio =
        fmin(u->given / u->taken, (u->given - u->given_before) / (u->taken - u->taken_before));
    u->taken_before = u->taken;
    u->given_before = u->given;
    if (u->expected >= 0 && u->given > u->expected + FREE_BYTES)
        return cli_fail("%s: unpacks to far more than the %.0f bytes that its shape and type take; "
                        "check those, or copy the file again",
                        u->name, u->expected);
    if (u->stored < 0) return check_size(u, u->taken, u->given);
    if (u->expected >= 0 || u->given < FREE_BYTES || u->taken < u->stored / SAMPLED_PART)
        return true;
    const double size = u->given + ratio * (u->stored - u->taken);
    return !expansion_is_excessive(u->stored, size) ||
           expansion_check(cli_format("%s: judged by its start, it", u->name), u->stored, size);
}

static bool run(unpacker *u, unpack_flow *flow)
{
#ifdef PENTAD_HAVE_XZ
    if (u->kind == PACKING_XZ) return run_xz(u, flow);
#endif
    return run_gzip(u, flow);
}

bool unpacker_run(unpacker *u, unpack_flow *flow)
{
    const unpack_flow before = *flow;
    if (flow->out_end - flow->out > STRETCH_BYTES) flow->out_end = flow->out + STRETCH_BYTES;
    const bool ok = run(u, flow);
    flow->out_end = before.out_end;
    u->taken += (double)(flow->in - before.in);
    u->given += (double)(flow->out - before.out);
    return ok && (u->given - u->given_before < STRETCH_BYTES || check_growth(u));
}
