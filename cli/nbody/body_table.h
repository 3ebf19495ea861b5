/* Bodies from tables with named columns, and from three layouts without names. */
#ifndef CLI_NBODY_BODY_TABLE_H
#define CLI_NBODY_BODY_TABLE_H

#include "formats/table.h"
#include "nbody/bodies.h"

/* Gives the table, whose lines a message may need, or NULL on failure. */
const table *body_table_read(const cli_job *job, const input_file *file, bool expect_com4521,
                             bodies *out);

#endif
