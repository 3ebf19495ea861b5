#include "memory_file.h"

#include <stdlib.h>
#include <string.h>

#include "arena.h"
#include "error.h"

struct memory_file {
    FILE *stream;
    uint8_t *bytes; /* Not the arena's, since any thread may write. */
    size_t position, size, capacity, limit;
    const char *refusal;
    bool is_full;
};

/* open_memstream() would copy and clear all its bytes each time that it grew. */
static ssize_t write_bytes(void *user, const char *bytes, size_t size)
{
    memory_file *file = user;
    const size_t end = file->position + size;
    file->is_full |= end > file->limit;
    if (file->is_full) return 0;
    if (end > file->capacity) {
        const size_t capacity = 2 * file->capacity + size;
        uint8_t *grown = realloc(file->bytes, capacity);
        if (!grown) return 0;
        file->bytes = grown;
        file->capacity = capacity;
    }
    if (size > 0) memcpy(file->bytes + file->position, bytes, size);
    file->position = end;
    if (end > file->size) file->size = end;
    return (ssize_t)size;
}

static int seek_start(void *user, off64_t *offset, int whence)
{
    memory_file *file = user;
    if (whence != SEEK_SET || *offset != 0) return -1;
    file->position = 0;
    return 0;
}

static void release(void *object)
{
    memory_file *file = object;
    if (file->stream) fclose(file->stream);
    free(file->bytes);
}

static bool refuse_for_memory(void)
{
    return cli_fail("no memory to hold the output");
}

memory_file *memory_file_create(int64_t most_bytes, const char *refusal)
{
    memory_file *file = cli_alloc(1, sizeof *file);
    if (!file || !cli_defer(release, file)) return NULL;
    file->limit = (size_t)most_bytes;
    file->refusal = refusal;
    file->stream =
        fopencookie(file, "w", (cookie_io_functions_t){.write = write_bytes, .seek = seek_start});
    return file->stream || refuse_for_memory() ? file : NULL;
}

FILE *memory_file_stream(const memory_file *file)
{
    return file->stream;
}

bool memory_file_check(const memory_file *file)
{
    if (file->is_full) return cli_fail("%s", file->refusal);
    return !ferror(file->stream) || refuse_for_memory();
}

input_file memory_file_contents(const memory_file *file, const char *name)
{
    return (input_file){.name = name, .extension = "", .bytes = file->bytes, .size = file->size};
}

void memory_file_clear(memory_file *file)
{
    file->position = file->size = 0;
}
