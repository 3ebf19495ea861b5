/* The mesh as plain geometry, to test the library against, and short ways to call the library. */
#ifndef TESTS_QTM_MESH_H
#define TESTS_QTM_MESH_H

#include <pentad/qtm.h>

#include "support.h"

typedef struct triangle {
    int level;
    int64_t octant, row, column;
} triangle;

/* A corner, as a point on the octahedron |x| + |y| + |z| = 2^level. */
typedef struct corner {
    int64_t x, y, z;
} corner;

enum { APEX, LEFT_CORNER, RIGHT_CORNER };

static const pentad_qtm_ids spellings[] = {PENTAD_QTM_IDS_NATIVE, PENTAD_QTM_IDS_ROW_MAJOR};

triangle triangle_of_id(int64_t id, int level, pentad_qtm_ids ids);
int64_t id_of_triangle(triangle t, pentad_qtm_ids ids);
corner corner_of(triangle t, int which);
void centre_of(triangle t, double *latitude, double *longitude);

/* Often on a border of its octant, or of an ancestor. */
triangle random_triangle(int level);

pentad_qtm_options options_for(pentad_qtm_ids ids);

/* Both compute in the memory of the back end under test, and give the result on the host. */
int64_t *index_points(pentad_context *ctx, const double *latitudes, const double *longitudes,
                      int64_t count, int level, pentad_qtm_ids ids);
int64_t *find_neighbors(pentad_context *ctx, const int64_t *cells, int64_t count, int level,
                        pentad_qtm_ids ids);

/* Either side of the vectors, warps and blocks, and of the CPU's grain. */
static const int64_t ragged_counts[] = {0,  1,  2,   3,   4,   5,   7,   8,    9,    31,    33,
                                        63, 65, 255, 257, 511, 512, 513, 1023, 1025, 32767, 32769};

#endif
