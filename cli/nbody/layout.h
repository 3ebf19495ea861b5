/* Where a table keeps each of a body's values. */
#ifndef CLI_NBODY_LAYOUT_H
#define CLI_NBODY_LAYOUT_H

#include "formats/table.h"
#include "nbody/bodies.h"

enum { ABSENT = -1, COM4521_COLUMNS = 5 };

/* The table's column for each value, or ABSENT. */
typedef struct layout {
    int columns[BODY_COLUMNS];
} layout;

extern const layout com4521_layout;

/* "mass", "x" and so on to "vz". */
const char *body_value_name(int value);

/* Notes what it assumes. `name` is the file's. */
bool choose_layout(const char *name, const table *t, bool expect_com4521, layout *out);

#endif
