/* Where a table keeps each of a body's values. */
#ifndef CLI_NBODY_LAYOUT_H
#define CLI_NBODY_LAYOUT_H

#include "formats/table.h"
#include "nbody/bodies.h"

enum { ABSENT = -1, COM4521_COLUMNS = 5 };

/* What a table may have beside a body's seven numbers. */
enum { BODY_SOFTENING = BODY_COLUMNS, BODY_ID, BODY_TYPE, BODY_VALUES };

/* The table's column for each value, or ABSENT. */
typedef struct layout {
    int columns[BODY_VALUES];
} layout;

extern const layout com4521_layout;

/* "mass", "x" and so on. */
const char *body_value_name(int value);

/* Notes what it assumes. `name` is the file's. */
bool choose_layout(const char *name, const table *t, bool expect_com4521, layout *out);

/* The same for the x, y and z of points. Only z may be absent. */
bool choose_point_columns(const char *name, const table *t, int columns[3]);

/* "line 3" of a table, or "row 2 (from 0)" if `t` is NULL. */
const char *row_place(const table *t, int64_t row);

#endif
