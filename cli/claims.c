#include "claims.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "arena.h"
#include "fatal_signals.h"
#include "formats/input.h"
#include "paths.h"

typedef struct claim {
    const char *lock_path;
    int descriptor;
    struct claim *older;
} claim;

static claim *volatile newest;

void claims_remove_files(void)
{
    for (const claim *c = newest; c; c = c->older) unlink(c->lock_path);
}

/* The arena releases the newest first. The name goes while the lock is still held. */
static void release(void *object)
{
    const claim *c = object;
    newest = c->older;
    unlink(c->lock_path);
    close(c->descriptor);
}

static bool has_lost_its_name(const claim *c)
{
    struct stat locked, named;
    if (stat(c->lock_path, &named) != 0) return errno == ENOENT;
    return fstat(c->descriptor, &locked) == 0 && locked.st_ino != named.st_ino;
}

static bool take_lock(claim *c)
{
    for (;;) {
        c->descriptor = open(c->lock_path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
        if (c->descriptor < 0) return true;
        const bool is_taken = flock(c->descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
        if (!is_taken && !has_lost_its_name(c)) break;
        close(c->descriptor);
        if (is_taken) return false;
    }
    c->older = newest;
    newest = c;
    cli_defer(release, c);
    return true;
}

bool claim_try(const char *path)
{
    const char *target = path_resolve(path);
    claim *c = cli_alloc(1, sizeof *c);
    if (!target || !c) return true;
    c->lock_path =
        cli_format("%s.pentad.lock-%.240s", path_folder(target), input_short_name(target));
    for (const claim *held = newest; held; held = held->older)
        if (strcmp(held->lock_path, c->lock_path) == 0) return true;

    fatal_signals_hold();
    const bool may_write = take_lock(c);
    fatal_signals_release();
    return may_write;
}
