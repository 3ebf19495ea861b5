#include "paths.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "arena.h"
#include "formats/input.h"

const char *path_folder(const char *path)
{
    return cli_format("%.*s", (int)(input_short_name(path) - path), path);
}

bool path_leads_down(const char *way)
{
    for (const char *dots = way; (dots = strstr(dots, "..")); dots++)
        if ((dots == way || dots[-1] == '/') && (dots[2] == '/' || dots[2] == '\0')) return false;
    return way[0] != '/';
}

static const char *real_path(const char *path)
{
    char real[PATH_MAX];
    return realpath(path, real) ? cli_format("%s", real) : NULL;
}

/* With its last slash. */
static const char *real_folder(const char *path)
{
    const char *folder = real_path(cli_format("%s.", path_folder(path)));
    return folder && strcmp(folder, "/") != 0 ? cli_format("%s/", folder) : folder;
}

const char *path_resolve(const char *path)
{
    if (access(path, F_OK) == 0) return real_path(path);
    const char *folder = real_folder(path);
    return folder ? cli_format("%s%s", folder, input_short_name(path)) : NULL;
}

bool path_look_up(const char *path, struct stat *out)
{
    return (strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, out) : stat(path, out)) == 0;
}

bool path_is_same_file(const char *a, const char *b)
{
    struct stat first, second;
    return path_look_up(a, &first) && path_look_up(b, &second) && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

bool path_is_within(const char *folder, const char *path)
{
    for (const char *rest = path;; rest++) {
        if (path_leads_down(rest) &&
            path_is_same_file(cli_format("%s.", folder),
                              cli_format("%.*s.", (int)(rest - path), path)))
            return true;
        rest = strchr(rest, '/');
        if (!rest) return false;
    }
}

bool path_is_same_target(const char *a, const char *b)
{
    const char *first = path_resolve(a), *second = path_resolve(b);
    return first && second && strcmp(first, second) == 0;
}

/* Both are real folders. */
static const char *way_between(const char *from, const char *to)
{
    size_t shared = 0;
    for (size_t k = 0; from[k] && from[k] == to[k]; k++)
        if (from[k] == '/') shared = k + 1;
    const char *way = to + shared;
    for (const char *c = from + shared; *c; c++)
        if (*c == '/') way = cli_format("../%s", way);
    return way;
}

const char *path_seen_from(const char *anchor, const char *path)
{
    const char *real_anchor = path_resolve(anchor), *folder = real_folder(path);
    if (!real_anchor || !folder) return NULL;
    const char *home = path_folder(real_anchor);
    if (strncmp(folder, home, strlen(home)) == 0)
        return cli_format("%s%s", folder + strlen(home), input_short_name(path));
    if (path[0] == '/') return path;

    /* By way of the working directory, since `path` may go through a link that moves with it. */
    const char *working = real_folder("");
    return working ? cli_format("%s%s", way_between(home, working), path) : NULL;
}

const char *path_beside(const char *anchor, const char *seen)
{
    if (seen[0] == '/') return seen;
    struct stat status;
    const char *real =
        lstat(anchor, &status) == 0 && S_ISLNK(status.st_mode) ? real_path(anchor) : NULL;
    return cli_format("%s%s", path_folder(real ? real : anchor), seen);
}
