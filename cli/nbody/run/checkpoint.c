#include "nbody/run/checkpoint.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "staged_file.h"

const option checkpoint_options[] = {
    {.name = "checkpoint-every",
     .kind = OPTION_NUMBER,
     .value = "SECONDS",
     .help = "the wall time between two checkpoints; a resumed run keeps its own",
     .preset = "300",
     .unit = "s",
     .limit = OPTION_POSITIVE},
    {0}};

/* False only if another holds it. A file system without locks is no reason to stop. */
static bool try_lock(int descriptor)
{
    return flock(descriptor, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

bool checkpoint_claim_new(checkpoint_file *file)
{
    struct stat existing;
    if (stat(file->path, &existing) == 0 && existing.st_size > 0)
        return cli_fail("%s: exists, and may hold a long run; go on with pentad nbody resume %s, "
                        "or remove it to start afresh",
                        file->path, file->path);
    staged_take_over_leftovers();
    return true;
}

bool checkpoint_claim_existing(checkpoint_file *file)
{
    file->lock = open(file->path, O_RDWR | O_CLOEXEC);
    if (file->lock < 0) return cannot_write(file->path);
    file->exists = true;

    /* A living run lets go of a checkpoint only after it has put a newer one in its place. */
    struct stat locked, named;
    if (!try_lock(file->lock) || fstat(file->lock, &locked) != 0 || stat(file->path, &named) != 0 ||
        locked.st_ino != named.st_ino)
        return cli_fail("%s: its run is still going; stop that first", file->path);
    staged_take_over_leftovers();
    return true;
}

static bool replace(checkpoint_file *file, const void *bytes, size_t size)
{
    staged_file *staged = cli_alloc(1, sizeof *staged);
    if (!staged || !staged_plan(file->path, staged)) return false;
    if (file->exists) staged->advice = "the last good checkpoint is still there";
    if (!staged_open(staged)) return false;

    const int lock = fcntl(fileno(staged->stream), F_DUPFD_CLOEXEC, 0);
    if (lock < 0) return cannot_write(file->path);
    try_lock(lock);
    fwrite(bytes, 1, size, staged->stream);
    if (!staged_close(staged) || !staged_commit_durably(staged)) {
        close(lock);
        return false;
    }
    if (file->exists) close(file->lock);
    file->lock = lock;
    file->exists = true;
    return true;
}

bool checkpoint_write(checkpoint_file *file, pentad_nbody_simulation *simulation,
                      const void *attachment, size_t attachment_size)
{
    const size_t size = pentad_nbody_checkpoint_size(simulation, attachment_size);
    void *bytes = cli_alloc((int64_t)size, 1);
    return bytes &&
           cli_check(
               pentad_nbody_checkpoint_save(simulation, attachment, attachment_size, bytes, size),
               file->path) &&
           replace(file, bytes, size);
}
