/* Exact tests in the plane of longitude (x) and latitude (y), for the CPU and the GPU alike. */
#ifndef PENTAD_QTM_SHAPES_PLANAR_H
#define PENTAD_QTM_SHAPES_PLANAR_H

#include <math.h>

#include "core/base.h"

typedef struct qtm_edge {
    double ax, ay, bx, by;
} qtm_edge;

typedef struct qtm_box {
    double west, south, east, north;
} qtm_box;

PENTAD_INLINE double lesser(double a, double b)
{
    return a < b ? a : b;
}

PENTAD_INLINE double greater(double a, double b)
{
    return a > b ? a : b;
}

PENTAD_INLINE bool box_holds(qtm_box box, double x, double y)
{
    return (x >= box.west) & (x <= box.east) & (y >= box.south) & (y <= box.north);
}

PENTAD_INLINE qtm_box box_around(qtm_box a, qtm_box b)
{
    const qtm_box both = {lesser(a.west, b.west), lesser(a.south, b.south), greater(a.east, b.east),
                          greater(a.north, b.north)};
    return both;
}

PENTAD_INLINE qtm_box box_of_edge(qtm_edge e)
{
    const qtm_box box = {lesser(e.ax, e.bx), lesser(e.ay, e.by), greater(e.ax, e.bx),
                         greater(e.ay, e.by)};
    return box;
}

/* Adds to a sum that is kept exactly, as parts that ascend and share no bit (Shewchuk, 1997). */
PENTAD_INLINE void add_exactly(double *parts, int count, double term)
{
    for (int k = 0; k < count; k++) {
        const double sum = term + parts[k], taken = sum - term;
        parts[k] = (term - (sum - taken)) + (parts[k] - taken);
        term = sum;
    }
    parts[count] = term;
}

/* Products must not underflow, which needs coordinates that are 0 or above 1e-140. */
PENTAD_INLINE int exact_side(qtm_edge e, double x, double y)
{
    const double factors[6][2] = {{e.ax, e.by}, {-e.ay, e.bx}, {e.bx, y},
                                  {-e.by, x},   {x, e.ay},     {-y, e.ax}};
    double parts[12];
    for (int k = 0; k < 6; k++) {
        const double product = factors[k][0] * factors[k][1];
        add_exactly(parts, 2 * k, fma(factors[k][0], factors[k][1], -product));
        add_exactly(parts, 2 * k + 1, product);
    }
    for (int k = 11; k >= 0; k--)
        if (parts[k] != 0) return parts[k] > 0 ? 1 : -1;
    return 0;
}

/* 1 if the point is left of the edge's line, -1 if it is right, and 0 if it is on it. */
PENTAD_INLINE int side_of(qtm_edge e, double x, double y)
{
    const double left = (e.bx - e.ax) * (y - e.ay), right = (e.by - e.ay) * (x - e.ax);
    if (fabs(left - right) > 0x1p-51 * (fabs(left) + fabs(right))) return left > right ? 1 : -1;
    return exact_side(e, x, y);
}

/* Only RAY_CROSSES is odd, so an xor of these has the parity of the crossings. */
enum { RAY_MISSES, RAY_CROSSES, RAY_STARTS_ON };

/* The ray runs east from the point. A vertex on its line counts as below it. */
PENTAD_INLINE int cast_ray(qtm_edge e, double x, double y)
{
    const qtm_box box = box_of_edge(e);
    if (y < box.south || y > box.north || x > box.east) return RAY_MISSES;
    const bool straddles = y < box.north;
    if (x < box.west) return straddles;
    const int side = side_of(e, x, y);
    if (side == 0) return RAY_STARTS_ON;
    return straddles && (side > 0) == (e.by > e.ay);
}

/* Tests every edge of a polygon. */
PENTAD_INLINE bool edges_hold(const qtm_edge *edges, int64_t count, double x, double y)
{
    int parity = 0;
    for (int64_t k = 0; k < count; k++) {
        const int outcome = cast_ray(edges[k], x, y);
        if (outcome == RAY_STARTS_ON) return true;
        parity ^= outcome;
    }
    return parity;
}

#endif
