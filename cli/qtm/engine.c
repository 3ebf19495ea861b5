/* What `pentad qtm` offers. */
#include <limits.h>

#include "qtm/cell_rows.h"
#include "qtm/commands.h"
#include "qtm/map.h"
#include "qtm/points.h"

static const option *const with_map[] = {qtm_map_options, NULL};
static const option *const with_points_and_map[] = {qtm_point_options, qtm_map_options, NULL};

static const cli_command commands[] = {
    {.verb = "index",
     .operands = "POINTS",
     .least_operands = 1,
     .most_operands = 1,
     .summary = "find the cell that holds each point",
     .details = "POINTS is a table, whose latitude and longitude columns are found by their "
                "headings, or an (n, 2) .npy of latitude, longitude. Both are in degrees; "
                "longitudes run from -180 to 180 or from 0 to 360. A row with an empty or NaN "
                "coordinate gets no cell: an empty field in a table, and in an array 0, or -1 if "
                "row-major.",
     .example = "pentad qtm index airports.csv --level 12 -o cells.csv",
     .options = qtm_index_options,
     .shared_options = with_points_and_map,
     .results = qtm_index_results,
     .is_distributed = true,
     .run = qtm_run_index},
    {.verb = "neighbors",
     .operands = "IDS",
     .least_operands = 1,
     .most_operands = QTM_MOST_TYPED_IDS,
     .summary = "find the cells that share an edge or a corner with each cell, or lie near it",
     .details = "IDS is what another qtm command writes, any table or integer .npy of ids, or the "
                "ids themselves. Left and right are as seen from outside with the nearer pole at "
                "the top, and the base is the edge that faces the apex. A row without a cell has "
                "no neighbours.",
     .example = "pentad qtm neighbors cells.csv -o neighbors.csv",
     .options = qtm_neighbors_options,
     .shared_options = with_map,
     .results = qtm_neighbors_results,
     .run = qtm_run_neighbors},
    {.verb = "cells",
     .operands = "IDS",
     .least_operands = 1,
     .most_operands = QTM_MOST_TYPED_IDS,
     .summary = "give cells' geometry, parents, children and spellings, or combine sets of them",
     .details = "IDS is what another qtm command writes, any table or integer .npy of ids, or the "
                "ids themselves. Results follow it row for row. With --compact, --expand, --union, "
                "--intersection or --difference the cells are one region instead, which is listed "
                "in ascending order: at its finest level, unless the first two say otherwise.",
     .example = "pentad qtm cells 0x1bfb000000000000 --children -o children.geojson",
     .options = qtm_cells_options,
     .shared_options = with_map,
     .results = qtm_cells_results,
     .run = qtm_run_cells},
    {.verb = "cover",
     .operands = "[SHAPES]",
     .most_operands = 1,
     .summary = "find the cells that cover polygons or a circle",
     .details = "SHAPES is GeoJSON of polygons, which may have holes and either winding. Edges "
                "are straight in longitude and latitude, and never wrap: -170 to 170 spans 340 "
                "degrees, and 170 to 190 spans 20. Without -o the cells are only counted, in a "
                "time that follows the perimeter and not the area.",
     .example = "pentad qtm cover countries.geojson --level 8 --property NAME -o cells.csv",
     .options = qtm_cover_options,
     .shared_options = with_map,
     .results = qtm_cover_results,
     .run = qtm_run_cover},
    {.verb = "bin",
     .operands = "POINTS...",
     .least_operands = 1,
     .most_operands = INT_MAX,
     .summary = "count the points in each cell, and total their values",
     .details =
         "POINTS are tables, whose latitude and longitude columns are found by their headings, "
         "or .npy arrays of latitude, longitude and perhaps a value. They are read in runs, so "
         "memory follows the occupied cells and not the rows, but with --verify. Sums are "
         "exact, so the order of the rows changes no bit. A row without coordinates is left "
         "out, and a point without a value counts only as a point.",
     .example =
         "pentad qtm bin airports.csv --level 6 --value elevation -o bins.csv -o count=map.svg",
     .options = qtm_bin_options,
     .shared_options = with_points_and_map,
     .results = qtm_bin_results,
     .is_distributed = true,
     .run = qtm_run_bin},
    {.verb = "join",
     .operands = "POINTS SHAPES",
     .least_operands = 2,
     .most_operands = 2,
     .summary = "find the polygon that holds each point, and total the points of each",
     .details =
         "POINTS is a table or a .npy, as for `pentad qtm bin`, and may have any size. SHAPES "
         "is GeoJSON. A point goes to the first feature that holds it, on its boundary too, or "
         "to none. The answer is exact: the grid only spares most points the geometric test.",
     .example = "pentad qtm join airports.csv countries.geojson --property NAME -o joined.csv -o "
                "totals=totals.csv",
     .options = qtm_join_options,
     .shared_options = with_points_and_map,
     .results = qtm_join_results,
     .is_distributed = true,
     .run = qtm_run_join},
    {.verb = "voronoi",
     .operands = "SITES",
     .least_operands = 1,
     .most_operands = 1,
     .summary = "find the nearest site to every cell of the globe",
     .details =
         "SITES is a table or an (n, 2) .npy of points, as for `pentad qtm index`. Each cell, "
         "in row-major order, gets the site that is nearest to its centre by great circle. A "
         "site is known by its row, counting from 0, and the first wins a tie. The cells are "
         "computed and written in pieces, so memory stays small.",
     .example = "pentad qtm voronoi airports.csv --level 9 -o nearest.npy -o distance=distance.svg",
     .options = qtm_voronoi_options,
     .shared_options = with_points_and_map,
     .results = qtm_voronoi_results,
     .is_distributed = true,
     .run = qtm_run_voronoi},
    {0}};

static const bench_case benchmarks[] = {
    {"qtm-index", "points/s", .run = qtm_bench_index},
    {"qtm-neighbors", "cells/s", .run = qtm_bench_neighbors},
    {"qtm-bin", "points/s", QTM_BIN_UNIFORM, qtm_bench_bin},
    {"qtm-bin-clustered", "points/s", QTM_BIN_CLUSTERED, qtm_bench_bin},
    {"qtm-bin-values", "points/s", QTM_BIN_VALUES, qtm_bench_bin},
    {"qtm-voronoi", "cells/s", .run = qtm_bench_voronoi},
    {"qtm-join", "points/s", .run = qtm_bench_join},
    {0}};

const cli_engine qtm_engine = {.name = "qtm",
                               .summary = "a global grid of equal, nested triangles",
                               .commands = commands,
                               .benchmarks = benchmarks,
                               .demo = qtm_demo,
                               .check = qtm_check};
