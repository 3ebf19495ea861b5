#include "faults/shortage.h"

#include <errno.h>
#include <stdlib.h>

enum { MOST_HELD = 256 };

static _Thread_local struct {
    int counted, first, in_a_row, held_count;
    const char *call;
    allocation victim, held[MOST_HELD];
} books;

void shortage_plan(int first, int in_a_row)
{
    books.counted = 0;
    books.first = first;
    books.in_a_row = first ? in_a_row : 0;
}

void shortage_enter(const char *call)
{
    books.call = call;
}

void shortage_leave(void)
{
    books.call = NULL;
    if (shortage_victim()) books.in_a_row = 0;
}

const allocation *shortage_victim(void)
{
    return books.first && books.counted >= books.first ? &books.victim : NULL;
}

const allocation *shortage_take_leak(void)
{
    const bool has_leak = books.held_count > 0;
    books.held_count = 0;
    return has_leak ? books.held : NULL;
}

static bool refuses(const char *kind, size_t bytes)
{
    if (!books.call) return false;
    const int past_first = ++books.counted - books.first;
    if (past_first == 0) books.victim = (allocation){kind, books.call, bytes, books.counted, NULL};
    return past_first >= 0 && past_first < books.in_a_row;
}

static void *remember(const char *kind, size_t bytes, void *address)
{
    if (!books.call || !address) return address;
    if (books.held_count == MOST_HELD) abort();
    books.held[books.held_count++] = (allocation){kind, books.call, bytes, books.counted, address};
    return address;
}

static void forget(const void *address)
{
    for (allocation *a = books.held; a < books.held + books.held_count; a++)
        if (a->address == address) *a = books.held[--books.held_count];
}

// NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses): the linker's names.
#define WRAPPER(Result, name, ...)                                                                 \
    Result __real_##name(__VA_ARGS__);                                                             \
    Result __wrap_##name(__VA_ARGS__);                                                             \
    Result __wrap_##name(__VA_ARGS__)

/* Not calloc() itself, which CUDA's static runtime also calls. */
WRAPPER(void *, pentad_calloc, size_t count, size_t size)
{
    if (refuses("a struct", count * size)) return NULL;
    return remember("a struct", count * size, __real_pentad_calloc(count, size));
}

WRAPPER(int, posix_memalign, void **out, size_t alignment, size_t bytes)
{
    if (refuses("host memory", bytes)) return ENOMEM;
    const int error = __real_posix_memalign(out, alignment, bytes);
    if (!error) remember("host memory", bytes, *out);
    return error;
}

WRAPPER(void, free, void *address)
{
    forget(address);
    __real_free(address);
}

#ifdef PENTAD_HAVE_CUDA

enum { CUDA_OUT_OF_MEMORY = 2 };

#define WRAP_MAKER(name, kind, bytes, arguments, ...)                                              \
    WRAPPER(int, name, __VA_ARGS__)                                                                \
    {                                                                                              \
        if (refuses(kind, bytes)) return CUDA_OUT_OF_MEMORY;                                       \
        const int error = __real_##name arguments;                                                 \
        if (!error) remember(kind, bytes, *out);                                                   \
        return error;                                                                              \
    }

#define WRAP_RELEASER(name)                                                                        \
    WRAPPER(int, name, void *object)                                                               \
    {                                                                                              \
        forget(object);                                                                            \
        return __real_##name(object);                                                              \
    }

WRAP_MAKER(cudaMalloc, "device memory", bytes, (out, bytes), void **out, size_t bytes)
WRAP_MAKER(cudaMallocHost, "pinned memory", bytes, (out, bytes), void **out, size_t bytes)
WRAP_MAKER(cudaStreamCreateWithFlags, "a stream", 0, (out, flags), void **out, unsigned flags)
WRAP_MAKER(cudaEventCreateWithFlags, "an event", 0, (out, flags), void **out, unsigned flags)
WRAP_MAKER(cudaEventCreate, "an event", 0, (out), void **out)
WRAP_RELEASER(cudaFree)
WRAP_RELEASER(cudaFreeHost)
WRAP_RELEASER(cudaStreamDestroy)
WRAP_RELEASER(cudaEventDestroy)

#endif

// NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses)
