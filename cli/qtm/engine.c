/* What `pentad qtm` offers. */
#include "qtm/commands.h"

/* In the order of pentad_qtm_ids. */
#define SPELLINGS "native|row-major"

static const option index_options[] = {
    {"level", OPTION_INTEGER, "L", "the grid has 8 x 4^L cells: 39 km wide at 8, 9.5 m at 20",
     .required = true, .limit = OPTION_BETWEEN, .most = PENTAD_QTM_MAX_LEVEL},
    {"ids", OPTION_CHOICE, SPELLINGS,
     "native ids hold their level and nest; row-major ids count from 0, to index arrays",
     .preset = "native"},
    {"lat", OPTION_TEXT, "COLUMN", .help = "the latitudes' heading, or their column from 1"},
    {"lon", OPTION_TEXT, "COLUMN", .help = "the longitudes' heading, or their column from 1"},
    {0}};

static const cli_result index_results[] = {
    {"cells", FORMAT_ARRAY | FORMAT_TABLE, "(n) int64, or the input's columns and the cell"}, {0}};

static const option neighbors_options[] = {
    {"level", OPTION_INTEGER, "L", "the cells' level; row-major ids need it",
     .limit = OPTION_BETWEEN, .most = PENTAD_QTM_MAX_LEVEL},
    {"ids", OPTION_CHOICE, SPELLINGS, "how the cells and their neighbours are spelled",
     .preset = "native"},
    {"column", OPTION_TEXT, "COLUMN", .help = "the ids' heading, or their column from 1"},
    {0}};

static const cli_result neighbors_results[] = {
    {"neighbors", FORMAT_ARRAY | FORMAT_TABLE,
     "(n, 3) int64, or the input's columns and left, right, base"},
    {0}};

static const cli_command commands[] = {
    {.verb = "index",
     .operands = "POINTS",
     .least_operands = 1,
     .most_operands = 1,
     .summary = "find the cell that holds each point",
     .details = "POINTS is a table, whose latitude and longitude columns are found by their "
                "headings, or an (n, 2) .npy of latitude, longitude. Both are in degrees; "
                "longitudes run from -180 to 180 or from 0 to 360. A row with an empty or NaN "
                "coordinate gets no cell: an empty field in a table, and in an array 0 (native) "
                "or -1 (row-major).",
     .example = "pentad qtm index airports.csv --level 12 -o cells.csv",
     .options = index_options,
     .results = index_results,
     .run = qtm_run_index},
    {.verb = "neighbors",
     .operands = "IDS",
     .least_operands = 1,
     .most_operands = 1,
     .summary = "find the three cells that share an edge with each cell",
     .details = "IDS is what `pentad qtm index` writes, or any table or integer .npy of ids. Left "
                "and right are as seen from outside with the nearer pole at the top, and the base "
                "is the edge that lies on a parallel. A row without a cell has no neighbours.",
     .example = "pentad qtm neighbors cells.csv -o neighbors.csv",
     .options = neighbors_options,
     .results = neighbors_results,
     .run = qtm_run_neighbors},
    {0}};

static const bench_case benchmarks[] = {{"qtm-index", "points/s", .run = qtm_bench_index},
                                        {"qtm-neighbors", "cells/s", .run = qtm_bench_neighbors},
                                        {0}};

const cli_engine qtm_engine = {.name = "qtm",
                               .summary = "a global grid of equal, nested triangles",
                               .commands = commands,
                               .benchmarks = benchmarks,
                               .demo = qtm_demo,
                               .check = qtm_check};
