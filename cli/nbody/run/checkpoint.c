#include "nbody/run/checkpoint.h"

#include <sys/stat.h>

#include "claims.h"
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

bool checkpoint_check_new(const checkpoint_file *file)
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
    file->exists = true;
    staged_take_over_leftovers();
    return claim_try(file->path) ||
           cli_fail("%s: its run is still going; stop that first", file->path);
}

static bool replace(checkpoint_file *file, const void *bytes, size_t size)
{
    staged_file *staged = cli_alloc(1, sizeof *staged);
    if (!staged || !staged_plan(file->path, staged)) return false;
    if (file->exists) staged->advice = "the last good checkpoint is still there";
    if (!staged_open(staged)) return false;
    fwrite(bytes, 1, size, staged->stream);
    if (!staged_close(staged) || !staged_commit_durably(staged)) return false;
    file->exists = file->is_written = true;
    return true;
}

bool checkpoint_write(checkpoint_file *file, pentad_nbody_simulation *simulation,
                      const void *attachment, size_t attachment_size)
{
    size_t size;
    if (!cli_check(
            pentad_nbody_simulation_save(simulation, attachment, attachment_size, NULL, 0, &size),
            file->path))
        return false;
    void *bytes = cli_alloc((int64_t)size, 1);
    if (!bytes) return false;
    const pentad_status status =
        pentad_nbody_simulation_save(simulation, attachment, attachment_size, bytes, size, &size);
    const bool ok = cli_check(status, file->path) && replace(file, bytes, size);
    cli_forget(bytes); /* malloc would keep the pages of a block of some megabytes. */
    return ok;
}
