#include "nbody/run/series.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "paths.h"

static int stem_length(const char *pattern)
{
    return (int)(strrchr(pattern, '.') - pattern);
}

const char *series_path(const char *pattern, int64_t number)
{
    const int stem = stem_length(pattern);
    return cli_format("%.*s_%04" PRId64 "%s", stem, pattern, number, pattern + stem);
}

const char *series_describe(const char *pattern, int64_t count)
{
    const char *first = series_path(pattern, 0);
    return count > 1 ? cli_format("%s to %s", first, series_path(pattern, count - 1)) : first;
}

/* The path of the member that has this name, without its folder; or NULL. */
static const char *member_named(const char *pattern, const char *name)
{
    const size_t stem = (size_t)stem_length(input_short_name(pattern));
    if (strlen(name) <= stem) return NULL;
    const char *path = series_path(pattern, strtoll(name + stem + 1, NULL, 10));
    return strcmp(input_short_name(path), name) == 0 ? path : NULL;
}

bool series_holds(const char *pattern, const char *path)
{
    const char *member = member_named(pattern, input_short_name(path));
    return member && path_is_same_target(member, path);
}

bool series_count_existing(const char *pattern, const char *input, int64_t *count)
{
    *count = 0;
    DIR *folder = opendir(cli_format("%s.", path_folder(pattern)));
    if (!folder) return cannot_write(pattern);
    const cli_arena_mark mark = cli_mark();
    bool ok = true;
    for (const struct dirent *entry; ok && (entry = readdir(folder));) {
        const char *member = member_named(pattern, entry->d_name);
        *count += member != NULL;
        if (member && path_is_same_file(member, input)) ok = input_refuse_overwriting(member);
        cli_release_to(mark);
    }
    closedir(folder);
    return ok;
}

staged_file *series_open(const char *pattern, int64_t number)
{
    staged_file *file = cli_alloc(1, sizeof *file);
    if (!file || !staged_plan(series_path(pattern, number), file)) return NULL;
    file->namesake = series_path(pattern, 0);
    return staged_open(file) ? file : NULL;
}

void series_remove_leftover(const char *pattern)
{
    staged_remove_leftover(series_path(pattern, 0));
}
