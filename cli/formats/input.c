#include "formats/input.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "arena.h"
#include "error.h"
#include "formats/npy.h"
#include "formats/text.h"
#include "formats/unpacker.h"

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
            return input_refuse_unreadable(file->name);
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

bool input_refuse_unreadable(const char *name)
{
    return cli_fail("%s: cannot be read: %s", name, strerror(errno));
}

const char *input_name(const char *path)
{
    return strcmp(path, "-") == 0 ? "standard input" : path;
}

static bool check_descriptor(const char *name, int descriptor, struct stat *status)
{
    if (fstat(descriptor, status) != 0) return input_refuse_unreadable(name);
    for (const output_mark *mark = outputs; mark; mark = mark->next)
        if (mark->device == status->st_dev && mark->inode == status->st_ino)
            return input_refuse_overwriting(mark->path);
    return !S_ISDIR(status->st_mode) || cli_fail("%s: is a folder; name a file in it", name);
}

bool input_open_descriptor(const char *path, int *descriptor, struct stat *status)
{
    *descriptor = strcmp(path, "-") == 0 ? STDIN_FILENO : open(path, O_RDONLY);
    if (*descriptor < 0 && errno == ENOENT)
        return cli_fail("%s: no such file; check the name and the folder", path);
    if (*descriptor < 0) return cli_fail("%s: cannot be opened: %s", path, strerror(errno));
    if (check_descriptor(input_name(path), *descriptor, status)) return true;
    input_close_descriptor(*descriptor);
    return false;
}

void input_close_descriptor(int descriptor)
{
    if (descriptor != STDIN_FILENO) close(descriptor);
}

static bool map_or_read(int descriptor, const struct stat *status, input_file *file)
{
    if (descriptor == STDIN_FILENO || !S_ISREG(status->st_mode) || status->st_size == 0)
        return read_stream(descriptor, file);

    byte_buffer *mapping = cli_alloc(1, sizeof *mapping);
    if (!mapping) return false;
    mapping->size = (size_t)status->st_size;
    mapping->bytes = mmap(NULL, mapping->size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (mapping->bytes == MAP_FAILED) return read_stream(descriptor, file);
    file->bytes = mapping->bytes;
    file->size = mapping->size;
    file->is_mapped = true;
    return cli_defer(unmap, mapping);
}

static bool expect_array(const char *name, const byte_buffer *start, unpacker *u)
{
    const input_file head = {name, .extension = "", .bytes = start->bytes, .size = start->size};
    npy_description npy;
    return !npy_matches(&head) || (npy_describe(&head, &npy) && unpacker_expect(u, npy.file_size));
}

static bool unpack(input_file *file, packing kind, double expected)
{
    const cli_arena_mark before = cli_mark();
    unpacker *u = unpacker_create(file->name, kind, (int64_t)file->size);
    const cli_arena_mark after = cli_mark();
    if (!u || (expected >= 0 && !unpacker_expect(u, expected))) return false;

    unpack_flow flow = {.in = file->bytes, .in_end = file->bytes + file->size, .is_last = true};
    byte_buffer unpacked = {0};
    while (!flow.has_ended) {
        if (!make_room(&unpacked)) return false;
        flow.out = unpacked.bytes + unpacked.size;
        flow.out_end = unpacked.bytes + unpacked.capacity;
        if (!unpacker_run(u, &flow)) return false;
        const bool is_first = unpacked.size == 0;
        unpacked.size = (size_t)(flow.out - unpacked.bytes);
        if (is_first && expected < 0 && !flow.has_ended && !expect_array(file->name, &unpacked, u))
            return false;
    }
    cli_release_between(before, after);
    replace_bytes(file, &unpacked);
    file->was_compressed = true;
    return true;
}

bool input_inflate(input_file *file, double expected)
{
    return unpack(file, PACKING_GZIP, expected);
}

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
    int descriptor;
    struct stat status;
    if (!input_open_descriptor(path, &descriptor, &status)) return false;
    const bool ok = map_or_read(descriptor, &status, file);
    input_close_descriptor(descriptor);
    return ok;
}

bool input_open(const char *path, input_file *out)
{
    return input_open_expecting(path, -1, out);
}

bool input_open_expecting(const char *path, double expected, input_file *out)
{
    *out = (input_file){.name = input_name(path), .extension = input_extension(path)};
    if (!out->extension || !load(path, out)) return false;
    const packing kind = packing_of(out->bytes, out->size);
    if (kind != PACKING_NONE && !unpack(out, kind, expected)) return false;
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
