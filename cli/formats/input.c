#include "formats/input.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#define ZLIB_CONST
#include <zlib.h>
#ifdef PENTAD_HAVE_XZ
#include <lzma.h>
#endif

#include "arena.h"
#include "error.h"
#include "formats/text.h"

typedef struct byte_buffer {
    uint8_t *bytes;
    size_t size, capacity;
} byte_buffer;

/* Leaves room for at least one more byte. */
static bool make_room(byte_buffer *buffer)
{
    if (buffer->size < buffer->capacity) return true;
    buffer->capacity += buffer->capacity / 2 + 65536;
    buffer->bytes = cli_resize(buffer->bytes, (int64_t)buffer->capacity, 1);
    return buffer->bytes != NULL;
}

static void replace_bytes(input_file *file, const byte_buffer *buffer)
{
    file->bytes = buffer->bytes;
    file->size = buffer->size;
    file->is_mapped = false;
}

static bool read_stream(int descriptor, input_file *file)
{
    byte_buffer buffer = {0};
    for (;;) {
        if (!make_room(&buffer)) return false;
        ssize_t got = read(descriptor, buffer.bytes + buffer.size, buffer.capacity - buffer.size);
        if (got == 0) break;
        if (got > 0)
            buffer.size += (size_t)got;
        else if (errno != EINTR)
            return cli_fail("%s: cannot be read: %s", file->name, strerror(errno));
    }
    replace_bytes(file, &buffer);
    return true;
}

static void unmap(void *object)
{
    byte_buffer *mapping = object;
    munmap(mapping->bytes, mapping->size);
}

typedef struct output_mark {
    const struct output_mark *next;
    const char *path;
    dev_t device;
    ino_t inode;
} output_mark;

static const output_mark *outputs;

static void forget_output(void *object)
{
    outputs = ((const output_mark *)object)->next;
}

bool input_exclude_output(const char *path, const struct stat *status)
{
    output_mark *mark = cli_alloc(1, sizeof *mark);
    if (!mark) return false;
    *mark = (output_mark){outputs, path, status->st_dev, status->st_ino};
    outputs = mark;
    return cli_defer(forget_output, mark);
}

bool input_refuse_overwriting(const char *path)
{
    return cli_fail("%s: is also an input, which is never overwritten; use another name", path);
}

static bool map_or_read(int descriptor, input_file *file)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return cli_fail("%s: cannot be read: %s", file->name, strerror(errno));
    for (const output_mark *mark = outputs; mark; mark = mark->next)
        if (mark->device == status.st_dev && mark->inode == status.st_ino)
            return input_refuse_overwriting(mark->path);
    if (S_ISDIR(status.st_mode)) return cli_fail("%s: is a folder; name a file in it", file->name);
    if (!S_ISREG(status.st_mode) || status.st_size == 0) return read_stream(descriptor, file);

    byte_buffer *mapping = cli_alloc(1, sizeof *mapping);
    if (!mapping) return false;
    mapping->size = (size_t)status.st_size;
    mapping->bytes = mmap(NULL, mapping->size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (mapping->bytes == MAP_FAILED) return read_stream(descriptor, file);
    file->bytes = mapping->bytes;
    file->size = mapping->size;
    file->is_mapped = true;
    return cli_defer(unmap, mapping);
}

/* Raw samples may start with any two bytes, so the method and the reserved flags count too. */
static bool is_gzip(const uint8_t *bytes, size_t size)
{
    return size >= 4 && bytes[0] == 0x1f && bytes[1] == 0x8b && bytes[2] == 8 && bytes[3] < 32;
}

static uInt at_most_uint(size_t size)
{
    return size < UINT_MAX ? (uInt)size : UINT_MAX;
}

/* A gzip file is a run of members, as `cat a.gz b.gz` makes, and may be padded with zeros. */
static bool inflate_members(z_stream *stream, const input_file *file, byte_buffer *out)
{
    const uint8_t *end = file->bytes + file->size;
    stream->next_in = file->bytes;
    while (stream->next_in < end) {
        int status = Z_OK;
        while (status == Z_OK) {
            if (!make_room(out)) return false;
            stream->avail_in = at_most_uint((size_t)(end - stream->next_in));
            stream->next_out = out->bytes + out->size;
            stream->avail_out = at_most_uint(out->capacity - out->size);
            status = inflate(stream, Z_NO_FLUSH);
            out->size = (size_t)(stream->next_out - out->bytes);
        }
        if (status == Z_BUF_ERROR)
            return cli_fail("%s: the gzip data is truncated; copy the file again", file->name);
        if (status != Z_STREAM_END)
            return cli_fail("%s: the gzip data is damaged (%s); copy the file again", file->name,
                            stream->msg ? stream->msg : zError(status));
        while (stream->next_in < end && *stream->next_in == 0) stream->next_in++;
        inflateReset(stream);
    }
    return true;
}

bool input_inflate(input_file *file)
{
    z_stream stream = {0};
    if (inflateInit2(&stream, 32 + MAX_WBITS) != Z_OK)
        return cli_fail("%s: no memory to inflate it", file->name);
    byte_buffer inflated = {0};
    bool ok = inflate_members(&stream, file, &inflated);
    inflateEnd(&stream);
    replace_bytes(file, &inflated);
    file->was_compressed = true;
    return ok;
}

static bool is_xz(const input_file *file)
{
    return input_starts_with(file, "\xfd\x37zXZ") && file->size > 5 && file->bytes[5] == 0;
}

#ifdef PENTAD_HAVE_XZ
static bool unpack_xz(input_file *file)
{
    lzma_stream stream = LZMA_STREAM_INIT;
    lzma_ret status = lzma_stream_decoder(&stream, pentad_host_memory(), LZMA_CONCATENATED);
    stream.next_in = file->bytes;
    stream.avail_in = file->size;
    byte_buffer unpacked = {0};
    while (status == LZMA_OK && make_room(&unpacked)) {
        stream.next_out = unpacked.bytes + unpacked.size;
        stream.avail_out = unpacked.capacity - unpacked.size;
        status = lzma_code(&stream, LZMA_FINISH);
        unpacked.size = (size_t)stream.total_out;
    }
    lzma_end(&stream);
    replace_bytes(file, &unpacked);
    file->was_compressed = true;
    if (status == LZMA_MEM_ERROR || status == LZMA_MEMLIMIT_ERROR)
        return cli_fail("%s: no memory to unpack it", file->name);
    return status == LZMA_STREAM_END ||
           cli_fail("%s: the xz data is %s; copy the file again", file->name,
                    status == LZMA_BUF_ERROR ? "truncated" : "damaged");
}
#else
static bool unpack_xz(input_file *file)
{
    return cli_fail("%s: this build lacks xz; unpack the file, or install liblzma and build again",
                    file->name);
}
#endif

const char *input_extension(const char *path)
{
    const char *slash = strrchr(path, '/');
    char *name = text_copy(text_of(slash ? slash + 1 : path));
    if (!name) return NULL;
    for (char *c = name; *c; c++) *c = ascii_lower(*c);
    char *dot = strrchr(name, '.');
    if (dot && (strcmp(dot, ".gz") == 0 || strcmp(dot, ".xz") == 0)) {
        *dot = '\0';
        dot = strrchr(name, '.');
    }
    return dot ? dot : "";
}

static bool load(const char *path, input_file *file)
{
    if (strcmp(path, "-") == 0) {
        file->name = "standard input";
        return read_stream(STDIN_FILENO, file);
    }
    int descriptor = open(path, O_RDONLY);
    if (descriptor < 0 && errno == ENOENT)
        return cli_fail("%s: no such file; check the name and the folder", path);
    if (descriptor < 0) return cli_fail("%s: cannot be opened: %s", path, strerror(errno));
    bool ok = map_or_read(descriptor, file);
    close(descriptor);
    return ok;
}

bool input_open(const char *path, input_file *out)
{
    *out = (input_file){.name = path, .extension = input_extension(path)};
    if (!out->extension || !load(path, out)) return false;
    if (is_gzip(out->bytes, out->size) && !input_inflate(out)) return false;
    if (is_xz(out) && !unpack_xz(out)) return false;
    if (out->size == 0) return cli_fail("%s: is empty", out->name);
    return true;
}

bool input_starts_with(const input_file *file, const char *prefix)
{
    return file->size >= strlen(prefix) && memcmp(file->bytes, prefix, strlen(prefix)) == 0;
}

void input_release_pages(const input_file *file)
{
    if (file->is_mapped) madvise((void *)file->bytes, file->size, MADV_DONTNEED);
}

const char *input_short_name(const char *name)
{
    const char *slash = strrchr(name, '/');
    return slash ? slash + 1 : name;
}
