#include "formats/input_pipe.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "arena.h"
#include "paths.h"

struct input_pipe {
    struct shared_pipe *shared; /* NULL for a reader that has not joined. */
    size_t taken;               /* Of the kept bytes. */
};

typedef struct shared_pipe {
    struct shared_pipe *older;
    const char *name;
    int descriptor;
    struct stat status;
    bool is_settled, has_ended;
    input_pipe readers[2];
    uint8_t *kept;
    size_t kept_size, capacity;
} shared_pipe;

static shared_pipe *newest;

static void forget(void *object)
{
    newest = ((shared_pipe *)object)->older;
}

input_pipe *input_pipe_open(const char *name, int descriptor, const struct stat *status)
{
    shared_pipe *p = cli_alloc(1, sizeof *p);
    uint8_t *kept = cli_alloc(0, 1);
    if (!p || !kept) return NULL;
    *p = (shared_pipe){newest, name, descriptor, *status, .readers = {{p, 0}}, .kept = kept};
    newest = p;
    return cli_defer(forget, p) ? &p->readers[0] : NULL;
}

input_pipe *input_pipe_join(const char *path)
{
    struct stat status;
    if (!path_look_up(path, &status)) return NULL;
    for (shared_pipe *p = newest; p; p = p->older) {
        if (p->is_settled || p->status.st_dev != status.st_dev || p->status.st_ino != status.st_ino)
            continue;
        p->is_settled = true;
        p->readers[1].shared = p;
        return &p->readers[1];
    }
    return NULL;
}

void input_pipe_settle(input_pipe *reader)
{
    reader->shared->is_settled = true;
}

static bool read_fully(shared_pipe *p, size_t size, uint8_t *into, size_t *got)
{
    for (*got = 0; *got < size && !p->has_ended;) {
        const ssize_t more = read(p->descriptor, into + *got, size - *got);
        if (more < 0 && errno != EINTR) return input_refuse_unreadable(p->name);
        if (more > 0) *got += (size_t)more;
        p->has_ended = more == 0;
    }
    return true;
}

/* Adds what the leading reader has just read, and drops what both have had once it is half. */
static bool keep(shared_pipe *p, input_pipe *leader, const uint8_t *bytes, size_t size)
{
    input_pipe *other = &p->readers[leader == &p->readers[0]];
    if (other->taken > p->kept_size / 2) {
        p->kept_size -= other->taken;
        memmove(p->kept, p->kept + other->taken, p->kept_size);
        other->taken = 0;
    }
    if (p->kept_size + size > p->capacity) {
        p->capacity = 2 * (p->kept_size + size);
        p->kept = cli_resize(p->kept, (int64_t)p->capacity, 1);
        if (!p->kept) return false;
    }
    memcpy(p->kept + p->kept_size, bytes, size);
    leader->taken = p->kept_size += size;
    return true;
}

bool input_pipe_read(input_pipe *reader, size_t size, uint8_t *into, size_t *got)
{
    shared_pipe *p = reader->shared;
    const size_t waiting = p->kept_size - reader->taken, old = size < waiting ? size : waiting;
    memcpy(into, p->kept + reader->taken, old);
    reader->taken += old;

    size_t fresh;
    if (!read_fully(p, size - old, into + old, &fresh)) return false;
    *got = old + fresh;
    const bool is_alone = p->is_settled && !p->readers[1].shared;
    return fresh == 0 || is_alone || keep(p, reader, into + old, fresh);
}
