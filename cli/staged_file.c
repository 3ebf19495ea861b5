#include "staged_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "arena.h"
#include "claims.h"
#include "error.h"
#include "fatal_signals.h"
#include "formats/input.h"
#include "paths.h"
#include "team.h"

static staged_file *volatile newest;
static bool takes_over_leftovers;

bool cannot_write(const char *path)
{
    return cli_fail("%s: cannot write: %s", path, strerror(errno));
}

static bool failed(const staged_file *file)
{
    return file->advice
               ? cli_fail("%s: cannot write: %s; %s", file->path, strerror(errno), file->advice)
               : cannot_write(file->path);
}

/* ---- Files that never became whole ---- */

void staged_remove_unfinished(void)
{
    for (const staged_file *file = newest; file; file = file->older)
        if (file->temporary) unlink(file->temporary);
    claims_remove_files();
}

static void list_for_removal(staged_file *file, const char *temporary)
{
    file->temporary = temporary;
    file->older = newest;
    newest = file;
}

/* The arena releases the newest first. */
static void discard(void *object)
{
    staged_file *file = object;
    if (file->stream) fclose(file->stream);
    if (file->temporary) unlink(file->temporary);
    newest = file->older;
    file->stream = NULL;
    file->temporary = NULL;
}

static const char *name_after(const char *target, const char *namesake)
{
    return cli_format("%s.pentad-%.240s", path_folder(target), input_short_name(namesake));
}

void staged_take_over_leftovers(void)
{
    takes_over_leftovers = true;
    fatal_signals_catch();
}

void staged_remove_leftover(const char *path)
{
    const cli_arena_mark mark = cli_mark();
    const char *target = path_resolve(path);
    if (target && claim_try(path)) unlink(name_after(target, path));
    cli_release_to(mark);
}

/* ---- Writing ---- */

bool staged_plan(const char *path, staged_file *out)
{
    struct stat existing;
    const bool exists = stat(path, &existing) == 0;
    if (exists && !S_ISREG(existing.st_mode))
        return cli_fail("%s: is not an ordinary file; use another name", path);

    *out = (staged_file){.path = path, .target = path_resolve(path)};
    if (!out->target || (exists && access(out->target, W_OK) != 0) ||
        access(path_folder(out->target), W_OK) != 0)
        return cannot_write(path);
    fatal_signals_catch();
    return true;
}

/* Gives its descriptor, or -1. */
static int create_temporary(const staged_file *file, const char **name)
{
    const int flags = O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC;
    const char *namesake = file->namesake ? file->namesake : file->path;
    if (takes_over_leftovers && claim_try(namesake)) {
        *name = name_after(file->target, namesake);
        unlink(*name);
        return open(*name, flags, 0666);
    }
    static int serial;
    int descriptor;
    do {
        *name = cli_format("%s.pentad-%d-%d", path_folder(file->target), (int)getpid(), serial++);
        descriptor = open(*name, flags, 0666);
    } while (descriptor < 0 && errno == EEXIST);
    return descriptor;
}

bool staged_open(staged_file *file)
{
    const char *temporary;
    fatal_signals_hold();
    const int descriptor = create_temporary(file, &temporary);
    if (descriptor >= 0) list_for_removal(file, temporary);
    fatal_signals_release();
    if (descriptor < 0) return failed(file);

    struct stat existing;
    if (stat(file->target, &existing) == 0) fchmod(descriptor, existing.st_mode & 0777);
    file->stream = fdopen(descriptor, "w+"); /* libtiff reads back what it wrote. */
    const bool is_open = file->stream || failed(file);
    if (!is_open) close(descriptor);
    return cli_defer(discard, file) && is_open;
}

static void forget(void *object)
{
    staged_file *file = object;
    newest = file->older;
    file->temporary = NULL;
}

bool staged_open_on_leader(staged_file *file)
{
    if (team_leads() && !staged_open(file)) return false;
    char *name = cli_alloc(PATH_MAX, 1);
    if (name && team_leads()) snprintf(name, PATH_MAX, "%s", file->temporary);
    if (!name || !team_broadcast(0, name, PATH_MAX)) return false;
    if (team_leads()) return true;

    list_for_removal(file, name);
    fatal_signals_catch();
    return cli_defer(forget, file);
}

bool staged_close(staged_file *file)
{
    FILE *stream = file->stream;
    if (fflush(stream) != 0 || ferror(stream)) return failed(file);
    file->stream = NULL;
    return fclose(stream) == 0 || failed(file);
}

bool staged_commit(staged_file *file)
{
    if (rename(file->temporary, file->target) != 0) return failed(file);
    file->temporary = NULL;
    return true;
}

static bool sync_path(const char *path)
{
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return false;
    const int error = fsync(descriptor) == 0 ? 0 : errno;
    close(descriptor);
    errno = error;
    return error == 0 || error == EINVAL; /* Some file systems cannot sync a folder. */
}

bool sync_folder_of(const char *path)
{
    return sync_path(cli_format("%s.", path_folder(path)));
}

bool staged_commit_durably(staged_file *file)
{
    if (!sync_path(file->temporary)) return failed(file);
    return staged_commit(file) && (sync_folder_of(file->target) || failed(file));
}
