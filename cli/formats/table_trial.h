/*
 * How ranks split a table. One that enters it in the middle can only guess where a row starts,
 * since a line may end inside quotes, and knows nothing of the rows just above. So it reads on
 * trial. Its rows stand if they start where those above end, and left nothing to weigh or report;
 * anything else is read again in order, and so has the notes and errors that one rank would give.
 */
#ifndef CLI_FORMATS_TABLE_TRIAL_H
#define CLI_FORMATS_TABLE_TRIAL_H

#include "formats/table_cells.h"

/* A place between two rows, by what lies above it. */
typedef struct table_place {
    int64_t bytes, lines, rows;
} table_place;

/* What one rank has read. It has no bytes if its trial failed. */
typedef struct table_stretch {
    int64_t start;
    table_place length;
} table_stretch;

/* The ranks' stretches, as far as each follows on from the last. */
typedef struct table_chain {
    int ranks;
    table_place own, end; /* The first is where this rank's starts, if it is among them. */
} table_chain;

/*
 * Says whether `read` gave no error and no note, and taught the table nothing that later rows would
 * be held against. All three are undone.
 */
bool table_try(table *t, bool (*read)(void *user), void *user);

/* Collective. */
bool table_chain_from(table_place start, table_stretch own, table_chain *out);

#endif
