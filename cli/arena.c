#include "arena.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "error.h"
#include "staged_file.h"
#include "team.h"

/* Stands before each block. A deferred release is a block with no bytes. */
typedef struct header {
    _Alignas(16) struct header *older;
    struct header *newer;
    cli_arena_mark serial;
    size_t bytes;
    void (*release)(void *object);
    void *object;
} header;

static header *newest;
static cli_arena_mark next_serial;
static size_t held_bytes;

/* Linux would grant the memory, and kill the command when it came to use it. */
static bool fits_in_memory(int64_t count, size_t size, size_t replaced, size_t *bytes)
{
    const size_t others = held_bytes - replaced, limit = pentad_host_memory();
    if (count >= 0 && !__builtin_mul_overflow(count, size, bytes) && others <= limit &&
        *bytes <= limit - others)
        return true;
    return cli_fail("the job needs %.1f GB of memory, and this machine has %.1f GB",
                    ((double)others + (double)count * (double)size) / 1e9, (double)limit / 1e9);
}

static void *out_of_memory(size_t bytes)
{
    cli_error(CLI_EXIT_FAILED, "the job needs another %.3g GB, and memory is full",
              (double)bytes / 1e9);
    return NULL;
}

static void link_neighbors_to(header *h)
{
    if (h->older) h->older->newer = h;
    *(h->newer ? &h->newer->older : &newest) = h;
}

static void *add_block(size_t bytes)
{
    header *h = calloc(1, sizeof *h + bytes);
    if (!h) return out_of_memory(bytes);
    *h = (header){.older = newest, .serial = next_serial++, .bytes = bytes};
    link_neighbors_to(h);
    held_bytes += bytes;
    return h + 1;
}

void *cli_alloc(int64_t count, size_t size)
{
    size_t bytes;
    return fits_in_memory(count, size, 0, &bytes) ? add_block(bytes) : NULL;
}

void *cli_resize(void *block, int64_t count, size_t size)
{
    if (!block) return cli_alloc(count, size);
    header *old = (header *)block - 1;
    size_t bytes;
    if (!fits_in_memory(count, size, old->bytes, &bytes)) return NULL;
    header *h = realloc(old, sizeof *h + bytes);
    if (!h) return out_of_memory(bytes);
    link_neighbors_to(h);
    held_bytes = held_bytes - h->bytes + bytes;
    h->bytes = bytes;
    return h + 1;
}

void cli_free(void *block)
{
    if (!block) return;
    header *h = (header *)block - 1;
    if (h->older) h->older->newer = h->newer;
    if (h->newer) h->newer->older = h->older;
    if (h == newest) newest = h->older;
    held_bytes -= h->bytes;
    if (h->release) h->release(h->object);
    free(h);
}

void cli_forget(void *block)
{
    const size_t page = (size_t)sysconf(_SC_PAGESIZE), bytes = ((header *)block - 1)->bytes;
    const size_t lead = (page - (uintptr_t)block % page) % page;
    const size_t whole = bytes > lead ? (bytes - lead) / page * page : 0;
    if (whole > 0 && madvise((char *)block + lead, whole, MADV_DONTNEED) == 0) {
        memset(block, 0, lead);
        memset((char *)block + lead + whole, 0, bytes - lead - whole);
    } else {
        memset(block, 0, bytes);
    }
}

bool cli_defer(void (*release)(void *object), void *object)
{
    if (!cli_alloc(0, 0)) {
        release(object);
        return false;
    }
    newest->release = release;
    newest->object = object;
    return true;
}

cli_arena_mark cli_mark(void)
{
    return next_serial;
}

void cli_release_to(cli_arena_mark mark)
{
    while (newest && newest->serial >= mark) cli_free(newest + 1);
}

void cli_release_between(cli_arena_mark first, cli_arena_mark end)
{
    for (header *h = newest, *older; h && h->serial >= first; h = older) {
        older = h->older;
        if (h->serial < end) cli_free(h + 1);
    }
}

/* Nobody checks a text or a JSON value, and an empty path or a missing key could do harm. */
static void *unless_fatal(void *block)
{
    if (block) return block;
    if (team_is_joined()) cli_print_held_error("");
    staged_remove_unfinished();
    _exit(CLI_EXIT_FAILED);
}

static void *allocate_for_json(size_t bytes)
{
    void *block = malloc(bytes ? bytes : 1);
    return unless_fatal(block ? block : out_of_memory(bytes));
}

void cli_watch_json_memory(void)
{
    json_set_alloc_funcs(allocate_for_json, free);
}

const char *cli_format_list(const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    const int length = vsnprintf(NULL, 0, format, arguments);
    char *text = length < 0 ? NULL : unless_fatal(add_block((size_t)length + 1));
    if (text) vsnprintf(text, (size_t)length + 1, format, again);
    va_end(again);
    return text ? text : "";
}

const char *cli_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = cli_format_list(format, arguments);
    va_end(arguments);
    return text;
}

const char *cli_shape_text(const pentad_array *array)
{
    const char *lengths = "";
    for (int axis = 0; axis < array->rank; axis++)
        lengths = cli_format("%s%s%" PRId64, lengths, axis ? ", " : "", array->shape[axis]);
    return cli_format("(%s)", lengths);
}

const char *cli_joined(const char *list, const char *separator, const char *item)
{
    return cli_format("%s%s%s", list, *list ? separator : "", item);
}

const char *cli_counted(int64_t count, const char *noun)
{
    return cli_format("%" PRId64 " %s%s", count, noun, count == 1 ? "" : "s");
}

bool cli_array(pentad_type type, int rank, const int64_t *shape, pentad_array *out)
{
    pentad_array array = pentad_array_view(NULL, type, rank, shape);
    int64_t count = 1;
    for (int axis = 0; axis < rank; axis++)
        if (__builtin_mul_overflow(count, shape[axis], &count))
            return cli_fail("an array of shape %s is too large for any memory",
                            cli_shape_text(&array));
    array.data = cli_alloc(count, pentad_type_size(type));
    *out = array;
    return array.data != NULL;
}

bool cli_array_as(const pentad_array *array, pentad_type type, pentad_array *out)
{
    const pentad_array from = *array;
    const pentad_array packed = pentad_array_view(from.data, type, from.rank, from.shape);
    bool is_ready = from.type == type;
    for (int axis = 0; axis < from.rank; axis++)
        is_ready &= from.shape[axis] <= 1 || from.strides[axis] == packed.strides[axis];
    if (is_ready) {
        *out = packed;
        return true;
    }

    pentad_context *ctx = NULL;
    const bool ok = cli_array(type, from.rank, from.shape, out) &&
                    cli_check(pentad_context_create(NULL, &ctx), NULL) &&
                    cli_check(pentad_array_copy(ctx, &from, out), NULL);
    pentad_context_destroy(ctx);
    return ok;
}
