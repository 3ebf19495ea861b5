/* The two ways to cover a region, and the tests of one cell that the second is built on. */
#ifndef PENTAD_QTM_SHAPES_COVER_H
#define PENTAD_QTM_SHAPES_COVER_H

#include "qtm/outline.h"
#include "qtm/shapes/shapes.h"

/*
 * In right angles, about 0.1 micrometres on the Earth, and well above rounding. A boundary this
 * near a cell touches it, and one no deeper than this leaves it inside.
 */
#define QTM_GRAZE 0x1p-46

typedef struct qtm_covering {
    int level;
    pentad_qtm_mode mode;
    pentad_qtm_geometry geometry;
} qtm_covering;

/* ---- Edges in an octant ---- */

/* Straight in `down` and `across`, as in a `bearing`, with down[0] <= down[1]. */
typedef struct qtm_segment {
    double down[2], across[2];
} qtm_segment;

enum { MOST_SEGMENTS_OF_EDGE = 3 };

/* Gives the parts of an edge in the octant or on its border; to touch, over the pole and the
 * antimeridian too. */
int pentad_qtm_clip_edge(qtm_edge edge, unsigned octant, pentad_qtm_mode mode,
                         qtm_segment parts[MOST_SEGMENTS_OF_EDGE]);

/* False only if none of the box's edges can have such a part. */
bool pentad_qtm_box_nears_octant(qtm_box box, unsigned octant);

/* ---- One cell ----
 *
 * Its `corners` are in the octant's frame: on the sphere for HTM, and otherwise on the flat face
 * x + y + z = 1. Either way the cell is the cone of the three. A positive `pad` grows it by that
 * much, and a negative one shrinks it.
 */

corners pentad_qtm_midpoints(const corners *c, pentad_qtm_geometry geometry);

/* A segment as a curve among the corners: its chord, and its middle's offset from the chord's. */
typedef struct qtm_arc {
    qtm_segment segment;
    vec3 from, to, bulge;
} qtm_arc;

qtm_arc pentad_qtm_arc_of(qtm_segment segment, pentad_qtm_geometry geometry);

typedef struct qtm_walls {
    vec3 anchors[3], normals[3]; /* Unit normals, inwards. */
    pentad_qtm_geometry geometry;
} qtm_walls;

qtm_walls pentad_qtm_walls_of(const corners *c, pentad_qtm_geometry geometry);

bool pentad_qtm_arc_meets(const qtm_arc *arc, const qtm_walls *walls, double pad);

/* A circle of at most 90 degrees, where chords are well conditioned, or all that is outside one. */
typedef struct qtm_cap {
    vec3 center; /* In the globe's frame. */
    double chord;
    bool is_outside;
    pentad_qtm_geometry geometry;
    uint64_t center_cell, opposite_cell; /* Of the finest level. */
} qtm_cap;

qtm_cap pentad_qtm_cap_of(pentad_qtm_circle circle, pentad_qtm_geometry geometry);

/* How far the cell's centre is outside the cap, as a chord; negative if it is inside. */
double pentad_qtm_cap_clearance(const qtm_cap *cap, uint64_t cell, const corners *c);

bool pentad_qtm_rim_meets(const qtm_cap *cap, uint64_t cell, const corners *c, double pad);

/* ---- Whole covers, appended to `ranges` in no order ---- */

/* For the flat geometries. */
void pentad_qtm_scan_polygons(pentad_call *call, qtm_polygons polygons, qtm_covering covering,
                              qtm_list *ranges);

void pentad_qtm_descend_polygons(pentad_call *call, qtm_polygons polygons, qtm_covering covering,
                                 qtm_list *ranges);

void pentad_qtm_descend_circle(pentad_call *call, pentad_qtm_circle circle, qtm_covering covering,
                               qtm_list *ranges);

/* ---- Arguments ---- */

pentad_status pentad_qtm_check_covering(int level, pentad_qtm_mode mode,
                                        const pentad_qtm_options *options, qtm_covering *covering);

pentad_status pentad_qtm_check_circle(const pentad_qtm_circle *circle);

#endif
