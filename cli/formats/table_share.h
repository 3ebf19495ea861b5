/* A whole text table, of which each rank holds a range of rows. */
#ifndef CLI_FORMATS_TABLE_SHARE_H
#define CLI_FORMATS_TABLE_SHARE_H

#include "formats/table.h"

/*
 * Takes the numbers that are wanted from some rows. Those that are `is_top` start the table, and
 * always come first. Only the last call's work counts; the others were trials.
 */
typedef bool (*table_share_reader)(void *user, const table *t, bool is_top);

/*
 * Collective. Gives the notes and errors of table_read() and `read` on the whole table. A share has
 * a thousand rows or more if it is the leader's, and does not know its lines; to write it is
 * collective. A table that is small or cannot be split is the leader's alone, and `*out` is NULL on
 * the other ranks.
 */
bool table_read_share(const input_file *file, const table_hints *hints, table_share_reader read,
                      void *user, const table **out);

#endif
