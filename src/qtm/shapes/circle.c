/* A circle and one cell, compared by the squared chord from the circle's centre. */
#include "qtm/shapes/cover.h"

enum { MOST_HALVINGS = 52 };

/* No point of a cell of level 0 is further from its centre, in any geometry, and a level halves it.
 */
static const double cell_radius = 3;

qtm_cap pentad_qtm_cap_of(pentad_qtm_circle circle, pentad_qtm_geometry geometry)
{
    const double latitude = circle.latitude, longitude = within_180(circle.longitude);
    const int finest = qtm_finest_level(geometry, PENTAD_QTM_IDS_NATIVE);
    const uint64_t own = (uint64_t)pentad_qtm_cell_at(latitude, longitude, finest, geometry);
    const uint64_t opposite =
        (uint64_t)pentad_qtm_cell_at(-latitude, longitude + 180, finest, geometry);
    const vec3 center = direction_of_point(latitude, longitude);

    const bool is_outside = circle.radius > 90;
    const double radius = is_outside ? greater(180 - circle.radius, 0) : circle.radius;
    return (qtm_cap){vec3_scale(center, is_outside ? -1 : 1),
                     sqrt(2) * reach_of(radius / 90),
                     is_outside,
                     geometry,
                     is_outside ? opposite : own,
                     is_outside ? own : opposite};
}

/* Of a point in the cone of a cell's corners, or for the flat geometries between them. */
static vec3 direction_on_globe(vec3 p, unsigned octant, pentad_qtm_geometry geometry)
{
    if (geometry == PENTAD_QTM_GEOMETRY_HTM) return on_globe(vec3_unit(p), octant);
    const double distance = lesser(p.x + p.y, 1);
    return on_globe(flat_direction(distance, distance > 0 ? p.y / (p.x + p.y) : 0, geometry),
                    octant);
}

double pentad_qtm_cap_clearance(const qtm_cap *cap, uint64_t cell, const corners *c)
{
    const vec3 mean = vec3_scale(vec3_add(c->at[0], vec3_add(c->at[1], c->at[2])), 1.0 / 3);
    const vec3 center = direction_on_globe(mean, octant_of(cell), cap->geometry);
    const double beyond = sqrt(squared_chord(center, cap->center)) - cap->chord;
    return cap->is_outside ? -beyond : beyond;
}

/* A search of a cell's edges for a point as near as `chord` (`sign` 1), or as far (-1). */
typedef struct rim_search {
    const qtm_cap *cap;
    unsigned octant;
    double chord, sign;
} rim_search;

typedef struct probe {
    vec3 at, direction;
    double squared;
    double excess; /* Not positive where the search succeeds. */
} probe;

static probe probe_at(const rim_search *search, vec3 at)
{
    probe p = {at, .direction = direction_on_globe(at, search->octant, search->cap->geometry)};
    p.squared = squared_chord(p.direction, search->cap->center);
    p.excess = search->sign * (p.squared - search->chord * search->chord);
    return p;
}

/* The least value from one end to the other of the parabola through three. */
static double lowest_of_parabola(double first, double middle, double last)
{
    const double slope = (last - first) / 2, bend = first + last - 2 * middle;
    return fabs(slope) < bend ? middle - slope * slope / (2 * bend) : lesser(first, last);
}

/*
 * The excess along an edge is a parabola but for a cubic term. That grows with the angle through
 * which the edge can turn: its length over its distance from the polar axis. The last term is
 * rounding.
 */
// NOLINTNEXTLINE(misc-no-recursion): no deeper than MOST_HALVINGS.
static bool search_edge(const rim_search *search, const probe *from, const probe *to, int halvings)
{
    const probe middle = probe_at(search, vec3_scale(vec3_add(from->at, to->at), 0.5));
    if (middle.excess <= 0) return true;

    const vec3 m = middle.direction;
    const double length = sqrt(squared_chord(from->direction, to->direction));
    const double turn = length == 0 ? 0 : 2 * length / greater(sqrt(m.x * m.x + m.y * m.y), length);
    const double doubt = length * (turn * (length + sqrt(middle.squared) * turn) + 0x1p-49);
    const double lowest = lowest_of_parabola(from->excess, middle.excess, to->excess);
    if (lowest > doubt) return false;
    if (doubt < QTM_GRAZE * (search->chord + QTM_GRAZE) / 8 || halvings == MOST_HALVINGS)
        return lowest <= 0;
    return search_edge(search, from, &middle, halvings + 1) ||
           search_edge(search, &middle, to, halvings + 1);
}

static bool search_edges(const rim_search *search, const corners *c)
{
    probe at_corner[3];
    for (int k = 0; k < 3; k++) {
        at_corner[k] = probe_at(search, c->at[k]);
        if (at_corner[k].excess <= 0) return true;
    }
    for (int k = 0; k < 3; k++)
        if (search_edge(search, &at_corner[k], &at_corner[(k + 1) % 3], 0)) return true;
    return false;
}

/* The rim meets a cell that has a point on each side of it. Extremes are on edges, but for two. */
bool pentad_qtm_rim_meets(const qtm_cap *cap, uint64_t cell, const corners *c, double pad)
{
    const int level = level_of(cell);
    const double clearance = pentad_qtm_cap_clearance(cap, cell, c);
    const double beyond = cap->is_outside ? -clearance : clearance;
    if (fabs(beyond) > cell_radius / (1 << level)) return false;

    const rim_search near = {cap, octant_of(cell), cap->chord + pad, 1};
    const rim_search far = {cap, octant_of(cell), cap->chord - pad, -1};
    const bool has_near =
        (near.chord >= 0 || !cap->is_outside) &&
        (beyond <= pad || parent_of(cap->center_cell, level) == cell || search_edges(&near, c));
    return has_near && (beyond >= -pad || far.chord <= 0 ||
                        parent_of(cap->opposite_cell, level) == cell || search_edges(&far, c));
}
