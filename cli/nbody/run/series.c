#include "nbody/run/series.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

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

/* The path of the member that has this name, without its folder; or NULL. */
static const char *member_named(const char *pattern, const char *name, int64_t *number)
{
    const size_t stem = (size_t)stem_length(input_short_name(pattern));
    if (strlen(name) <= stem) return NULL;
    *number = strtoll(name + stem + 1, NULL, 10);
    const char *path = series_path(pattern, *number);
    return strcmp(input_short_name(path), name) == 0 ? path : NULL;
}

bool series_holds(const char *pattern, const char *path)
{
    int64_t number;
    const char *member = member_named(pattern, input_short_name(path), &number);
    return member && path_is_same_target(member, path);
}

bool series_count_existing(const char *pattern, int64_t first, const char *input, int64_t *count)
{
    *count = 0;
    DIR *folder = opendir(cli_format("%s.", path_folder(pattern)));
    if (!folder) return cannot_write(pattern);
    const cli_arena_mark mark = cli_mark();
    bool ok = true;
    for (const struct dirent *entry; ok && (entry = readdir(folder));) {
        int64_t number;
        const char *member = member_named(pattern, entry->d_name, &number);
        *count += member && number >= first;
        if (member && input && path_is_same_file(member, input))
            ok = input_refuse_overwriting(member);
        cli_release_to(mark);
    }
    closedir(folder);
    return ok;
}

bool series_checksum(const char *path, int64_t *checksum)
{
    FILE *stream = fopen(path, "re");
    uint8_t block[1 << 16];
    uLong sum = 0;
    while (stream && !feof(stream) && !ferror(stream))
        sum = crc32_z(sum, block, fread(block, 1, sizeof block, stream));
    *checksum = (int64_t)sum;
    const bool ok =
        (stream && !ferror(stream)) || cli_fail("%s: cannot be read: %s", path, strerror(errno));
    if (stream) fclose(stream);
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
