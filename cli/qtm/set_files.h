/* Writes sets of cells as the results "cells" and "ranges", in pieces of bounded size. */
#ifndef CLI_QTM_SET_FILES_H
#define CLI_QTM_SET_FILES_H

#include "qtm/cell_geojson.h"
#include "qtm/map.h"
#include "qtm/shape_file.h"

/* A row for a command's table of options. */
#define QTM_COMPACT_OPTION                                                                         \
    {"compact", .help = "list the fewest cells, of mixed levels, that make up the same region"}

typedef struct set_files {
    cli_job *job;
    qtm_grid grid; /* Of one level. */
    bool is_compact;
    const qtm_shape_file *shapes; /* If not NULL, rows and features say whose they are. */
    qtm_geojson *geojson;
} set_files;

/* Refuses what --compact cannot do, before any work. */
bool set_files_plan(cli_job *job, const qtm_grid *grid, const qtm_shape_file *shapes,
                    set_files *out);

/* Refuses files that so many cells, or so many compact ones, would make too large. */
bool set_files_check_room(const set_files *files, double cells, double compact);

/* Tables and GeoJSON take any number of sets, one after another. */
bool set_files_start(set_files *files);
bool set_files_add(const set_files *files, const pentad_qtm_set *set, int64_t feature);

/* Arrays take the union of those. This ends every file but a picture. */
bool set_files_end(const set_files *files, const pentad_qtm_set *all);

bool set_files_draw(const set_files *files, const qtm_map *map, const char *title,
                    const pentad_qtm_set *all);

/* The grid, `cells`, `area_km2` and with --compact `compact_cells`, and the same in words. */
bool set_files_report(const set_files *files, const pentad_qtm_set *all);

/* The columns that name a feature, for int64 `numbers`. Gives their count: 1, or 2 with labels. */
int set_files_feature_columns(const qtm_shape_file *shapes, pentad_array numbers,
                              table_column *out);

/* Passes on the status of the call that made a set, which then goes with the arena. */
bool qtm_keep_set(pentad_status status, pentad_qtm_set *const *set);

#endif
