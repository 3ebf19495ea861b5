/* The tables that options name: text or .npy, in SI units unless a heading gives another. */
#ifndef CLI_BEAMFORM_TABLES_H
#define CLI_BEAMFORM_TABLES_H

#include "command.h"

/* Their memory is the arena's. */
typedef struct number_table {
    const char *name;
    int64_t rows, columns; /* A lone column is read as one row. */
    const double *values;
} number_table;

typedef struct point_table {
    const char *name;
    int64_t count;
    const double *points;     /* (count, 3) */
    const double *vectors;    /* (count, 3): normals or velocities; or NULL. */
    const double *amplitudes; /* Or NULL. */
} point_table;

/* `unit` is "s" or NULL. With `may_be_missing`, NaN passes and an empty cell is NaN. */
bool number_table_read(const char *path, const char *unit, bool may_be_missing, number_table *out);

typedef enum point_table_kind {
    TABLE_OF_POINTS,    /* x [y] z */
    TABLE_OF_ELEMENTS,  /* and nx [ny] nz */
    TABLE_OF_SCATTERERS /* and amplitude, and vx [vy] vz */
} point_table_kind;

bool point_table_read(const char *path, point_table_kind kind, point_table *out);

#endif
