/* Where a polygon's edge, straight in longitude and latitude, runs among the cells. */
#include "qtm/shapes/cover.h"

/* The stretch of a line that is left, from 0 at one end to 1 at the other. */
typedef struct stretch {
    double begin, end;
} stretch;

/* Keeps where a quantity that is linear along the line is not negative. */
static void keep_positive(stretch *left, double at_0, double at_1)
{
    if (at_0 < 0 && at_1 < 0)
        left->end = -1;
    else if (at_0 < 0)
        left->begin = greater(left->begin, at_0 / (at_0 - at_1));
    else if (at_1 < 0)
        left->end = lesser(left->end, at_0 / (at_0 - at_1));
}

/* ---- Clipping ---- */

static double unit_value_at(const double ends[2], double share)
{
    const double value = share == 1 ? ends[1] : ends[0] + share * (ends[1] - ends[0]);
    return greater(0, lesser(value, 1));
}

static qtm_segment segment_in_frame(qtm_edge e, unsigned octant, double turn)
{
    const double west = western_border(octant) + turn;
    const bool south = octant & QTM_SOUTH;
    if (south ? e.ay > e.by : e.ay < e.by) e = (qtm_edge){e.bx, e.by, e.ax, e.ay};
    if (south)
        return (qtm_segment){{(90 + e.ay) / 90, (90 + e.by) / 90},
                             {(west + 90 - e.ax) / 90, (west + 90 - e.bx) / 90}};
    return (qtm_segment){{(90 - e.ay) / 90, (90 - e.by) / 90},
                         {(e.ax - west) / 90, (e.bx - west) / 90}};
}

static bool clip_segment(qtm_segment s, qtm_segment *part)
{
    stretch left = {0, 1};
    keep_positive(&left, 1 + QTM_GRAZE - s.down[0], 1 + QTM_GRAZE - s.down[1]);
    keep_positive(&left, s.across[0] + QTM_GRAZE, s.across[1] + QTM_GRAZE);
    keep_positive(&left, 1 + QTM_GRAZE - s.across[0], 1 + QTM_GRAZE - s.across[1]);
    if (left.begin > left.end) return false;
    *part = (qtm_segment){{unit_value_at(s.down, left.begin), unit_value_at(s.down, left.end)},
                          {unit_value_at(s.across, left.begin), unit_value_at(s.across, left.end)}};
    part->down[1] = greater(part->down[0], part->down[1]);
    return true;
}

/* What moves an octant's border at the antimeridian to the other end of the plane, or 0. */
static double turn_over_antimeridian(unsigned octant)
{
    return octant % 4 == 1 ? -360 : octant % 4 == 2 ? 360 : 0;
}

int pentad_qtm_clip_edge(qtm_edge edge, unsigned octant, pentad_qtm_mode mode,
                         qtm_segment parts[MOST_SEGMENTS_OF_EDGE])
{
    const qtm_segment whole = segment_in_frame(edge, octant, 0);
    const double turn = turn_over_antimeridian(octant);
    int count = clip_segment(whole, &parts[0]);
    if (mode != PENTAD_QTM_MODE_TOUCHING) return count;
    if (turn != 0) count += clip_segment(segment_in_frame(edge, octant, turn), &parts[count]);
    if (whole.down[0] <= QTM_GRAZE) parts[count++] = (qtm_segment){{0, 0}, {0, 0}};
    return count;
}

bool pentad_qtm_box_nears_octant(qtm_box box, unsigned octant)
{
    const double slack = 180 * QTM_GRAZE, highest = octant & QTM_SOUTH ? -box.south : box.north;
    if (highest < -slack) return false;
    const double west = western_border(octant), turned = west + turn_over_antimeridian(octant);
    return highest >= 90 - slack || (box.east >= west - slack && box.west <= west + 90 + slack) ||
           (box.east >= turned - slack && box.west <= turned + 90 + slack);
}

/* ---- An edge and one cell ---- */

corners pentad_qtm_midpoints(const corners *c, pentad_qtm_geometry geometry)
{
    if (geometry == PENTAD_QTM_GEOMETRY_HTM) return htm_midpoints(c);
    corners middle;
    for (int k = 0; k < 3; k++)
        middle.at[k] = vec3_scale(vec3_add(c->at[(k + 1) % 3], c->at[(k + 2) % 3]), 0.5);
    return middle;
}

static vec3 among_corners(double down, double across, pentad_qtm_geometry geometry)
{
    if (geometry == PENTAD_QTM_GEOMETRY_HTM) return direction_at(reach_of(down), across);
    const double distance = flat_distance(down, geometry);
    return vec3_of(distance * (1 - across), distance * across, 1 - distance);
}

static double middle_of(const double ends[2])
{
    return (ends[0] + ends[1]) / 2;
}

static vec3 middle_of_chord(const qtm_arc *arc)
{
    return vec3_scale(vec3_add(arc->from, arc->to), 0.5);
}

qtm_arc pentad_qtm_arc_of(qtm_segment s, pentad_qtm_geometry geometry)
{
    qtm_arc arc = {s, .from = among_corners(s.down[0], s.across[0], geometry),
                   .to = among_corners(s.down[1], s.across[1], geometry)};
    arc.bulge = vec3_subtract(among_corners(middle_of(s.down), middle_of(s.across), geometry),
                              middle_of_chord(&arc));
    return arc;
}

qtm_walls pentad_qtm_walls_of(const corners *c, pentad_qtm_geometry geometry)
{
    qtm_walls walls = {.geometry = geometry};
    for (int k = 0; k < 3; k++) {
        walls.anchors[k] = c->at[k];
        walls.normals[k] =
            vec3_unit(vec3_cross(c->at[k], vec3_subtract(c->at[(k + 1) % 3], c->at[k])));
    }
    return walls;
}

/* `depths` are the chord's ends within each wall, and `slack` moves each wall out by `times` it. */
static bool chord_meets(double depths[3][2], const double slack[3], double times)
{
    stretch left = {0, 1};
    for (int k = 0; k < 3; k++)
        keep_positive(&left, depths[k][0] + times * slack[k], depths[k][1] + times * slack[k]);
    return left.begin <= left.end;
}

/*
 * Across each wall the arc strays from its chord by about its bulge, plus a cubic term that is
 * smaller by the segment's length. Where twice that could change the answer, the arc is halved.
 */
// NOLINTNEXTLINE(misc-no-recursion): the slack falls fourfold with each halving.
bool pentad_qtm_arc_meets(const qtm_arc *arc, const qtm_walls *walls, double pad)
{
    const qtm_segment s = arc->segment;
    const double length = s.down[1] - s.down[0] + fabs(s.across[1] - s.across[0]);
    const double cubic = length * (fabs(arc->bulge.x) + fabs(arc->bulge.y) + fabs(arc->bulge.z));
    double depths[3][2], slack[3], most_slack = 0;
    for (int k = 0; k < 3; k++) {
        depths[k][0] =
            vec3_dot(walls->normals[k], vec3_subtract(arc->from, walls->anchors[k])) + pad;
        depths[k][1] = vec3_dot(walls->normals[k], vec3_subtract(arc->to, walls->anchors[k])) + pad;
        slack[k] = 2 * (fabs(vec3_dot(walls->normals[k], arc->bulge)) + cubic);
        most_slack = greater(most_slack, slack[k]);
    }
    if (!chord_meets(depths, slack, 1)) return false;
    if (chord_meets(depths, slack, -1)) return true;
    if (most_slack < QTM_GRAZE / 8 || length < 0x1p-26) return chord_meets(depths, slack, 0);

    const double down = middle_of(s.down), across = middle_of(s.across);
    const qtm_segment halves[] = {{{s.down[0], down}, {s.across[0], across}},
                                  {{down, s.down[1]}, {across, s.across[1]}}};
    for (int k = 0; k < 2; k++) {
        const qtm_arc half = pentad_qtm_arc_of(halves[k], walls->geometry);
        if (pentad_qtm_arc_meets(&half, walls, pad)) return true;
    }
    return false;
}
