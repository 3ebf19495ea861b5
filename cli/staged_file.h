/* A file that is written beside its target, and takes the target's name only when it is whole. */
#ifndef CLI_STAGED_FILE_H
#define CLI_STAGED_FILE_H

#include <stdbool.h>
#include <stdio.h>

/* Its texts are the arena's. Once opened, it must stay where it is until they are released. */
typedef struct staged_file {
    const char *path;      /* As typed. */
    const char *target;    /* With links resolved, so that two spellings compare equal. */
    const char *temporary; /* NULL before it is opened and once it is renamed. */
    FILE *stream;          /* NULL unless it is open. */
    const char *namesake;  /* If not NULL, the path that its leftover is named after. */
    const char *advice;    /* If not NULL, it ends the message of a failure. */
    struct staged_file *older;
} staged_file;

/* Checks that `path` could be written, and makes no file yet. */
bool staged_plan(const char *path, staged_file *out);

/* Makes the temporary file. Unless it is committed, it goes with the arena or a fatal signal. */
bool staged_open(staged_file *file);

/*
 * The same, as a collective. Only the leader plans and opens it. The other ranks learn its name,
 * and remove it if a signal ends them, as one does when the leader has been killed.
 */
bool staged_open_on_leader(staged_file *file);

/* Reports any write that failed. A writer that opens its own may then fill `temporary`. */
bool staged_close(staged_file *file);

/* Gives the closed file its name. */
bool staged_commit(staged_file *file);

/* The same, and waits until its bytes and then its name are on the disk. */
bool staged_commit_durably(staged_file *file);

/*
 * From here on, a temporary file is named after its path, and replaces one that a killed command
 * left. That takes a claim on the path, so the file of a living command is spared.
 */
void staged_take_over_leftovers(void);

/* Removes what such a command may have left beside `path`, unless it is still going. */
void staged_remove_leftover(const char *path);

/* For a signal handler that ends the command. */
void staged_remove_unfinished(void);

/* Has the disk hold the name `path` as its folder has it. Gives false, and errno, in silence. */
bool sync_folder_of(const char *path);

/* Reports errno, and gives false. */
bool cannot_write(const char *path);

#endif
