/* Which grid a command works on, and how its outputs say so. */
#ifndef CLI_QTM_GRID_H
#define CLI_QTM_GRID_H

#include <pentad/qtm.h>

#include "command.h"

/* In the orders of pentad_qtm_geometry and pentad_qtm_ids. */
#define QTM_GEOMETRIES "equal-area|wgs84|linear|htm"
#define QTM_SPELLINGS "native|row-major|dutton|htm|vgrid"

/* Rows for a command's table of options. */
#define QTM_LEVEL_OPTION                                                                           \
    {"level",                                                                                      \
     OPTION_INTEGER,                                                                               \
     "L",                                                                                          \
     "the grid has 8 x 4^L cells: 39 km wide at 8, 9.5 m at 20",                                   \
     .required = true,                                                                             \
     .limit = OPTION_BETWEEN,                                                                      \
     .most = PENTAD_QTM_MAX_LEVEL}
#define QTM_GEOMETRY_OPTION                                                                        \
    {"geometry", OPTION_CHOICE, QTM_GEOMETRIES,                                                    \
     "where the cells lie: equal in area on the sphere or on the ellipsoid, as Dutton's, or as "   \
     "the astronomers' HTM",                                                                       \
     .preset = "equal-area"}
#define QTM_IDS_OPTION                                                                             \
    {"ids", OPTION_CHOICE, QTM_SPELLINGS,                                                          \
     .help = "how cells are spelled: native ids hold their level and nest, and row-major ids "     \
             "count from 0, to index arrays; without it native, or htm with --geometry htm"}

typedef struct qtm_grid {
    int level;                  /* PENTAD_QTM_ANY_LEVEL if the cells' levels differ. */
    pentad_qtm_options options; /* The geometry and the spelling, ready for the library. */
} qtm_grid;

/* As the options say, of which a command may lack any. Notes what may not be meant. */
bool qtm_grid_from_options(const option_values *options, qtm_grid *out);

/* The same for a command that gives points their cells. */
bool qtm_grid_for_points(const option_values *options, qtm_grid *out);

/* Refuses a level, which `option_name` gave, that the geometry or the spelling lacks. */
bool qtm_grid_check_level(const qtm_grid *grid, int level, const char *option_name);

/* "equal-area" and "row-major", as they are typed. */
const char *qtm_geometry_name(pentad_qtm_geometry geometry);
const char *qtm_ids_name(pentad_qtm_ids ids);

/* "equal-area, native ids". */
const char *qtm_grid_text(const qtm_grid *grid);

/* How far apart the ids in a range are. */
int64_t qtm_grid_id_step(const qtm_grid *grid);

/* About how many characters an id has. */
int qtm_grid_id_length(const qtm_grid *grid);

/* A new object of `level`, `geometry` and `ids`. Every command gives it to report_values(). */
json_t *qtm_grid_json(const qtm_grid *grid);

/*
 * The heading of a column of cells, which records what the ids themselves do not: qtm_cell,
 * qtm_cell_wgs84, qtm_row_major_L8, qtm_htm, qtm_dutton_linear.
 */
const char *qtm_grid_heading(const qtm_grid *grid);

/* What a file says of its cells: a pentad_qtm_ids, a pentad_qtm_geometry and a level, or -1. */
typedef struct qtm_record {
    int ids, geometry, level;
} qtm_record;

#define QTM_NO_RECORD ((qtm_record){-1, -1, -1})

/* Whether the heading, which may be NULL, is one of the above. */
bool qtm_record_from_heading(const char *heading, qtm_record *out);

/* The same for what qtm_grid_json() made. */
bool qtm_record_from_json(const json_t *object, qtm_record *out);

/* The grid that `source` records, and the options for the rest. A contradiction is an error. */
bool qtm_grid_from_record(const option_values *options, qtm_record record, const char *source,
                          qtm_grid *out);

#endif
