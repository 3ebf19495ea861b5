/*
 * Keeps two living commands from writing one file. A claim is a lock on an empty file beside the
 * target, since the target itself may not exist yet, or be replaced again and again.
 */
#ifndef CLI_CLAIMS_H
#define CLI_CLAIMS_H

#include <stdbool.h>

/*
 * False, in silence, only if another command has claimed `path`: a file system without locks or
 * without room is no reason to stop. The claim goes with the arena.
 */
bool claim_try(const char *path);

/* For a signal handler that ends the command. */
void claims_remove_files(void);

#endif
