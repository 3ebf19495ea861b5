/* Where one cell lies on the globe: its centre, its boundary and its area. */
#ifndef PENTAD_QTM_OUTLINE_H
#define PENTAD_QTM_OUTLINE_H

#include "qtm/htm.h"
#include "qtm/spellings.h"

/* Degrees. */
typedef struct geo_point {
    double latitude, longitude;
} geo_point;

/* A point of an octant's flat triangle, as in `place`, in steps of the caller's choosing. */
typedef struct lattice_point {
    int64_t u, v;
} lattice_point;

PENTAD_INLINE double western_border(unsigned octant)
{
    return 90.0 * (int)((octant + 2) % 4) - 180;
}

PENTAD_INLINE double latitude_at(double down, unsigned octant)
{
    return octant & QTM_SOUTH ? 90 * down - 90 : 90 - 90 * down;
}

/* `size` steps reach from the pole to the equator. */
PENTAD_INLINE double flat_latitude(int64_t u, int64_t size, unsigned octant,
                                   pentad_qtm_geometry geometry)
{
    return latitude_at(flat_down((double)u / (double)size, geometry), octant);
}

/* Both hemispheres measure from the west, so that they agree along the equator. */
PENTAD_INLINE double flat_longitude(lattice_point p, unsigned octant)
{
    const int64_t east = octant & QTM_SOUTH ? p.u - p.v : p.v;
    return western_border(octant) + (p.u == 0 ? 45 : (double)(90 * east) / (double)p.u);
}

PENTAD_INLINE geo_point flat_point(lattice_point p, int64_t size, unsigned octant,
                                   pentad_qtm_geometry geometry)
{
    const geo_point point = {flat_latitude(p.u, size, octant, geometry), flat_longitude(p, octant)};
    return point;
}

/* `v` is in the octant's frame, and of any length. */
PENTAD_INLINE geo_point point_of_direction(vec3 v, unsigned octant)
{
    const double radius = sqrt(v.x * v.x + v.y * v.y);
    const double west = octant & QTM_SOUTH ? v.y : v.x, east = octant & QTM_SOUTH ? v.x : v.y;
    const geo_point point = {latitude_at(angle_of_slope(radius, v.z), octant),
                             western_border(octant) +
                                 (radius == 0 ? 45 : 90 * angle_of_slope(east, west))};
    return point;
}

/* In the globe's frame. The point is in range. */
PENTAD_INLINE vec3 direction_of_point(double latitude, double longitude)
{
    const bearing b = bearing_of_point(latitude, longitude);
    return on_globe(direction_at(reach_of(b.down), b.across), (unsigned)b.octant);
}

/* Corner 0, 1 or 2, anticlockwise from the apex, in steps of one row. */
PENTAD_INLINE lattice_point lattice_corner(triangle t, int corner)
{
    const int64_t down = corner > 0, right = corner == 2;
    const bool inverted = t.column % 2;
    const lattice_point p = {(int64_t)t.row + (inverted ? 1 - down : down),
                             (int64_t)t.column / 2 + (inverted ? 1 - right : right)};
    return p;
}

/* In thirds of a row. */
PENTAD_INLINE lattice_point lattice_center(uint64_t row, uint64_t column)
{
    const lattice_point p = {(int64_t)(3 * row + 2 - column % 2),
                             (int64_t)(3 * (column / 2) + 1 + column % 2)};
    return p;
}

PENTAD_INLINE geo_point center_of(uint64_t cell, pentad_qtm_geometry geometry)
{
    const triangle t = triangle_of(cell);
    if (geometry == PENTAD_QTM_GEOMETRY_HTM) {
        const corners c = htm_corners(cell, t.level);
        return point_of_direction(htm_center(&c), t.octant);
    }
    return flat_point(lattice_center(t.row, t.column), (int64_t)3 << t.level, t.octant, geometry);
}

/* A point is a sum of two corners in either order, so both cells on an edge get the same bits. */
PENTAD_INLINE void trace_boundary(uint64_t cell, pentad_qtm_geometry geometry, int segments,
                                  double *points)
{
    const triangle t = triangle_of(cell);
    const corners c = htm_corners(cell, geometry == PENTAD_QTM_GEOMETRY_HTM ? t.level : 0);
    for (int from = 0; from < 3; from++) {
        const int to = (from + 1) % 3;
        const lattice_point a = lattice_corner(t, from), b = lattice_corner(t, to);
        for (int done = 0, left = segments; left > 0; done++, left--) {
            const lattice_point p = {a.u * left + b.u * done, a.v * left + b.v * done};
            const vec3 v = vec3_add(vec3_scale(c.at[from], left), vec3_scale(c.at[to], done));
            const geo_point point =
                geometry == PENTAD_QTM_GEOMETRY_HTM
                    ? point_of_direction(v, t.octant)
                    : flat_point(p, (int64_t)segments << t.level, t.octant, geometry);
            *points++ = point.latitude;
            *points++ = point.longitude;
        }
    }
}

/* ---- Areas ---- */

/* The spherical excess E, from tan(E / 2) = det(a, b, c) / (1 + a.b + b.c + c.a). */
PENTAD_INLINE double htm_area(uint64_t cell)
{
    const corners c = htm_corners(cell, level_of(cell));
    const double cosines =
        vec3_dot(c.at[0], c.at[1]) + vec3_dot(c.at[1], c.at[2]) + vec3_dot(c.at[2], c.at[0]);
    return 2 * QTM_RIGHT_ANGLE * angle_of_slope(turn_of(c.at[0], c.at[1], c.at[2]), 1 + cosines);
}

/* Integrates the cell's width down its row. Gauss's rule of 8 points is exact to rounding. */
PENTAD_INLINE double linear_area(triangle t)
{
    const double nodes[] = {0.18343464249564980, 0.52553240991632899, 0.79666647741362674,
                            0.96028985649753623};
    const double weights[] = {0.36268378337836198, 0.31370664587788729, 0.22238103445337447,
                              0.10122853629037626};
    const double rows = (double)((int64_t)1 << t.level);
    double sum = 0;
    for (int k = 0; k < 8; k++) {
        const double depth = (1 + (k % 2 ? nodes[k / 2] : -nodes[k / 2])) / 2;
        const double down = ((double)t.row + depth) / rows,
                     width = t.column % 2 ? 1 - depth : depth;
        sum += weights[k / 2] / 2 * width * sine_of_reach(reach_of(down)) / down;
    }
    return QTM_RIGHT_ANGLE * QTM_RIGHT_ANGLE * sum / (rows * rows);
}

/* Of every cell of the level, in the two geometries where they are equal. */
PENTAD_INLINE double mean_area(int level)
{
    return 8 * QTM_RIGHT_ANGLE / (double)qtm_cell_count(level);
}

PENTAD_INLINE double area_of(uint64_t cell, pentad_qtm_geometry geometry)
{
    if (geometry == PENTAD_QTM_GEOMETRY_HTM) return htm_area(cell);
    if (geometry == PENTAD_QTM_GEOMETRY_LINEAR) return linear_area(triangle_of(cell));
    return mean_area(level_of(cell));
}

#endif
