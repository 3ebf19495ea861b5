/* The names of files. Texts are the arena's. */
#ifndef CLI_PATHS_H
#define CLI_PATHS_H

#include <stdbool.h>
#include <sys/stat.h>

/* What stands before the file's own name: "out/", or "" for the working directory. */
const char *path_folder(const char *path);

/* Whether it is relative and has no "..", so that it cannot lead out of the folder it starts in. */
bool path_leads_down(const char *way);

/* Whether `path` passes through `folder`, as path_folder() gives one, and from there only leads
 * down. */
bool path_is_within(const char *folder, const char *path);

/* The absolute path without links, of the folder alone if the file is new; or NULL, and errno. */
const char *path_resolve(const char *path);

/* stat(), where "-" is standard input. */
bool path_look_up(const char *path, struct stat *out);

/* Whether both exist and are one file. "-" is standard input. */
bool path_is_same_file(const char *a, const char *b);

/* Whether writing either would write the other, though neither may exist yet. */
bool path_is_same_target(const char *a, const char *b);

/*
 * How to reach `path` from the folder of the file `anchor`, so that the way still holds when both
 * have moved. An absolute path that leads out of that folder stays as it is. NULL, and errno.
 */
const char *path_seen_from(const char *anchor, const char *path);

/* The reverse: a path to open. */
const char *path_beside(const char *anchor, const char *seen);

#endif
