/*
 * For a library that trusts the files it parses, and so may crash or spin on a damaged one. Between
 * these calls either ends the command as any bad input does: one line, status 1 and no output
 * files.
 */
#ifndef CLI_GUARD_H
#define CLI_GUARD_H

/* Pairs may nest. All are on one thread. */
void guard_begin(const char *file);
void guard_end(void);

/* That of the latest pair. */
const char *guard_file(void);

/* Within a pair: the processor time that the rest of it may take, or 0 for no limit. */
void guard_limit(int seconds);

#endif
