#include "globe.h"

#include <math.h>

#define RADIANS (3.14159265358979323846264338327950288L / 180)

direction direction_of(place p)
{
    const double latitude = p.latitude * (double)RADIANS;
    const double longitude = remainder(p.longitude, 360) * (double)RADIANS;
    return (direction){cos(latitude) * cos(longitude), cos(latitude) * sin(longitude),
                       sin(latitude)};
}

double chord_between(direction a, direction b)
{
    const double x = a.x - b.x, y = a.y - b.y, z = a.z - b.z;
    return sqrt(x * x + y * y + z * z);
}

double degrees_between(direction a, direction b)
{
    const direction opposite = {-b.x, -b.y, -b.z};
    return 2 * atan2(chord_between(a, b), chord_between(a, opposite)) / (double)RADIANS;
}

/* Snyder's q(90) - q(latitude), of `gap` = 1 - sin(latitude), in a form that keeps its digits. */
static long double ellipsoid_cap(long double gap)
{
    const long double flattening = 1 / 298.257223563L, e2 = flattening * (2 - flattening);
    const long double e = sqrtl(e2), sine = 1 - gap;
    return gap * (1 + e2 * sine) / ((1 - e2) * (1 - e2 * sine * sine)) +
           atanhl(e * gap / (1 - e2 * sine)) / e;
}

long double share_beyond(long double latitude, pentad_qtm_geometry geometry)
{
    const long double half = sinl((90 - fabsl(latitude)) * RADIANS / 2), gap = 2 * half * half;
    return geometry == PENTAD_QTM_GEOMETRY_WGS84 ? ellipsoid_cap(gap) / ellipsoid_cap(1) : gap;
}

int finest_level(pentad_qtm_geometry geometry, pentad_qtm_ids ids)
{
    return geometry == PENTAD_QTM_GEOMETRY_HTM || ids == PENTAD_QTM_IDS_HTM
               ? PENTAD_QTM_MAX_HTM_LEVEL
               : PENTAD_QTM_MAX_LEVEL;
}

pentad_qtm_options options_in(pentad_qtm_geometry geometry, pentad_qtm_ids ids)
{
    pentad_qtm_options options = options_for(ids);
    options.geometry = geometry;
    return options;
}

static bool is_same(corner a, corner b)
{
    return a.x == b.x && a.y == b.y && a.z == b.z;
}

int shared_corners(triangle a, triangle b)
{
    int shared = 0;
    for (int k = 0; k < 9; k++) shared += is_same(corner_of(a, k / 3), corner_of(b, k % 3));
    return shared;
}

static triangle ancestor_of(triangle t, int level)
{
    return triangle_of_id(id_of_triangle(t, PENTAD_QTM_IDS_NATIVE) >> (59 - 2 * level)
                                                                          << (59 - 2 * level) |
                              (int64_t)1 << (58 - 2 * level),
                          level, PENTAD_QTM_IDS_NATIVE);
}

/* ---- From a triangle's corners to its child's ---- */

/* A corner, with its number in Dutton's scheme and its place on HTM's sphere. */
typedef struct vertex {
    corner lattice;
    int basis;
    long double unit[3];
} vertex;

static vertex midpoint_of(vertex a, vertex b)
{
    vertex m = {{a.lattice.x + b.lattice.x, a.lattice.y + b.lattice.y, a.lattice.z + b.lattice.z},
                6 - a.basis - b.basis,
                {a.unit[0] + b.unit[0], a.unit[1] + b.unit[1], a.unit[2] + b.unit[2]}};
    const long double length =
        sqrtl(m.unit[0] * m.unit[0] + m.unit[1] * m.unit[1] + m.unit[2] * m.unit[2]);
    for (int k = 0; k < 3; k++) m.unit[k] /= length;
    return m;
}

static bool has_corner(triangle t, corner c)
{
    return is_same(corner_of(t, 0), c) || is_same(corner_of(t, 1), c) ||
           is_same(corner_of(t, 2), c);
}

/* The corners are in HTM's order. */
typedef struct descent {
    vertex at[3];
    int64_t dutton, htm;
} descent;

static void step_to(descent *d, triangle child)
{
    const vertex facing[3] = {midpoint_of(d->at[1], d->at[2]), midpoint_of(d->at[2], d->at[0]),
                              midpoint_of(d->at[0], d->at[1])};
    for (int k = 0; k < 3; k++) {
        vertex kept = d->at[k];
        kept.lattice = (corner){2 * kept.lattice.x, 2 * kept.lattice.y, 2 * kept.lattice.z};
        if (!has_corner(child, kept.lattice)) continue;
        *d = (descent){{kept, facing[(k + 2) % 3], facing[(k + 1) % 3]},
                       4 * d->dutton + kept.basis,
                       4 * d->htm + k};
        return;
    }
    *d = (descent){{facing[0], facing[1], facing[2]}, 4 * d->dutton, 4 * d->htm + 3};
}

static descent descend_to(triangle t)
{
    static const int order[3] = {RIGHT_CORNER, APEX, LEFT_CORNER};
    descent d = {.dutton = 8 + t.octant, .htm = t.octant < 4 ? 15 - t.octant : 4 + t.octant};
    for (int k = 0; k < 3; k++) {
        const corner c = corner_of(ancestor_of(t, 0), order[k]);
        d.at[k] = (vertex){c,
                           c.z   ? 1
                           : c.x ? 2
                                 : 3,
                           {(long double)c.x, (long double)c.y, (long double)c.z}};
    }
    for (int level = 1; level <= t.level; level++) step_to(&d, ancestor_of(t, level));
    return d;
}

/* ---- Spellings ---- */

static int64_t vgrid_id(triangle t)
{
    const int64_t native = id_of_triangle(t, PENTAD_QTM_IDS_NATIVE);
    const bool is_south = t.octant >= 4;
    int64_t id = 8 + (t.octant + 2) % 4 + (t.octant & 4);
    int meant[4] = {0, 1, 2 + is_south, 3 - is_south};
    bool is_polar = is_south;
    for (int level = 1; level <= t.level; level++) {
        int written = 0;
        while (written < 3 && meant[written] != (native >> (59 - 2 * level) & 3)) written++;
        id = 4 * id + written;
        const int west = meant[2];
        if (written == 0) meant[2] = meant[3], meant[3] = west;
        if (written == 3 && is_polar) meant[1] = 3, meant[2] = 2, meant[3] = 1;
        is_polar &= written == 1;
    }
    return id;
}

int64_t spelled(triangle t, pentad_qtm_ids ids)
{
    switch (ids) {
    case PENTAD_QTM_IDS_DUTTON: return descend_to(t).dutton;
    case PENTAD_QTM_IDS_HTM: return descend_to(t).htm;
    case PENTAD_QTM_IDS_VGRID: return vgrid_id(t);
    default: return id_of_triangle(t, ids);
    }
}

/* ---- Geometries ---- */

static place place_in_htm(triangle t, const double weights[3])
{
    const descent d = descend_to(t);
    long double sum[3] = {0};
    for (int k = 0; k < 9; k++)
        if (is_same(d.at[k / 3].lattice, corner_of(t, k % 3)))
            for (int axis = 0; axis < 3; axis++)
                sum[axis] += weights[k % 3] * d.at[k / 3].unit[axis];
    return (place){(double)(atan2l(sum[2], hypotl(sum[0], sum[1])) / RADIANS),
                   (double)(atan2l(sum[1], sum[0]) / RADIANS)};
}

/* Where `share` of the rows, and so its square of the area, lies towards the pole. */
static long double latitude_of(long double share, pentad_qtm_geometry geometry)
{
    if (geometry == PENTAD_QTM_GEOMETRY_LINEAR) return 90 * (1 - share);
    long double gap = share * share;
    /* The ellipsoid's cap is within 2 % of the sphere's, so each step gains six bits. */
    for (int step = 0; geometry == PENTAD_QTM_GEOMETRY_WGS84 && gap > 0 && step < 12; step++)
        gap *= share * share * ellipsoid_cap(1) / ellipsoid_cap(gap);
    return 90 - 2 * asinl(sqrtl(gap / 2)) / RADIANS;
}

place place_in(triangle t, pentad_qtm_geometry geometry, const double weights[3])
{
    if (geometry == PENTAD_QTM_GEOMETRY_HTM) return place_in_htm(t, weights);

    /* Turned to the first quarter, x + y counts rows from the pole, and y steps to the east. */
    triangle turned = t;
    turned.octant &= 4;
    long double x = 0, y = 0, total = 0;
    for (int k = 0; k < 3; k++) {
        x += weights[k] * (long double)corner_of(turned, k).x;
        y += weights[k] * (long double)corner_of(turned, k).y;
        total += weights[k];
    }
    const long double height = latitude_of(ldexpl((x + y) / total, -t.level), geometry);
    const long double east = 90 * ((long double)(t.octant % 4) + (x + y > 0 ? y / (x + y) : 0));
    return (place){(double)(t.octant < 4 ? height : -height), (double)remainderl(east, 360)};
}

place random_place(void)
{
    const double latitude = asin(random_uniform(-1, 1)) / (double)RADIANS;
    return (place){latitude, random_uniform(-180, 180)};
}

place random_place_near(place centre, double reach)
{
    const double latitude = centre.latitude + random_uniform(-reach, reach);
    return (place){fabs(latitude) > 90 ? copysign(180, latitude) - latitude : latitude,
                   remainder(centre.longitude + random_uniform(-reach, reach), 360)};
}
