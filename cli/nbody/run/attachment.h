/*
 * What the command keeps in a checkpoint's attachment. docs/nbody-runs.md has the format, which
 * every later release must read: add records, but change or drop none.
 */
#ifndef CLI_NBODY_RUN_ATTACHMENT_H
#define CLI_NBODY_RUN_ATTACHMENT_H

#include "nbody/run/state.h"

/* Gives the bytes, in the arena, or NULL. */
const void *attachment_write(const run_state *run, size_t *size);

/* Whether the command wrote them, and not some other user of the library. */
bool attachment_is_ours(const void *bytes, size_t size);

/* Checks them, and fills a run that has its bodies. It keeps no pointer into them. */
bool attachment_read(const void *bytes, size_t size, run_state *run);

/* Only the ids, types and units, for bodies that have the rest. */
bool attachment_read_bodies(const void *bytes, size_t size, bodies *b);

#endif
