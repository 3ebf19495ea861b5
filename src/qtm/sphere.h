/*
 * Angles and directions, from fixed polynomials and IEEE operations, so with the same bits on
 * every machine. Angles are in right angles, from 0 to 1.
 *
 * A `real`, a `word` and a `mask` are a double, a uint64_t and a truth value in each lane. There is
 * one lane, unless a file includes lanes_vector.h first.
 */
#ifndef PENTAD_QTM_SPHERE_H
#define PENTAD_QTM_SPHERE_H

#include "qtm/format.h"

#ifndef LANES
#include "qtm/lanes_scalar.h"
#endif

#define QTM_RIGHT_ANGLE 1.5707963267948966 /* Radians. */

#ifdef __CUDACC__
#define UNROLL_FULLY
#else
#define UNROLL_FULLY _Pragma("GCC unroll 20")
#endif

/* ---- The flat geometries, whose rows are parallels ---- */

/* x p(x^2), and its derivative. */
typedef struct tangent {
    real value, slope;
} tangent;

PENTAD_INLINE tangent odd_polynomial(real x, const double *coefficients, size_t count)
{
    const real square = x * x;
    real sum = real_of(coefficients[0]), rate = real_of(0);
    UNROLL_FULLY
    for (size_t k = 1; k < count; k++) {
        rate = real_fma(rate, square, sum);
        sum = real_fma(sum, square, real_of(coefficients[k]));
    }
    const tangent result = {x * sum, real_fma(square + square, rate, sum)};
    return result;
}

PENTAD_INLINE tangent flat_tangent(real down, pentad_qtm_geometry geometry)
{
    const double sphere[] = QTM_EQUAL_AREA_COEFFICIENTS, ellipsoid[] = QTM_WGS84_COEFFICIENTS;
    const tangent linear = {down, real_of(1)};
    if (geometry == PENTAD_QTM_GEOMETRY_LINEAR) return linear;
    if (geometry == PENTAD_QTM_GEOMETRY_WGS84)
        return odd_polynomial(down, ellipsoid, PENTAD_LENGTH(ellipsoid));
    return odd_polynomial(down, sphere, PENTAD_LENGTH(sphere));
}

/* The share of the rows that lie between the pole and a parallel `down` from it. */
PENTAD_INLINE real flat_distance(real down, pentad_qtm_geometry geometry)
{
    return flat_tangent(down, geometry).value;
}

/* The inverse, exact at 0 and 1. The guess is within 0.01, so three Newton steps reach rounding. */
PENTAD_INLINE real flat_down(real distance, pentad_qtm_geometry geometry)
{
    if (geometry == PENTAD_QTM_GEOMETRY_LINEAR) return distance;
    real down = distance - 0.11 * distance * (1 - distance * distance);
    UNROLL_FULLY
    for (int step = 0; step < 3; step++) {
        const tangent at = flat_tangent(down, geometry);
        down -= (at.value - distance) / at.slope;
    }
    return real_min(down, real_of(1));
}

/* ---- Trigonometry ---- */

/* sqrt(1 - cos(angle)), which is the chord over sqrt(2), and the equal-area distance. */
PENTAD_INLINE real reach_of(real angle)
{
    return flat_distance(angle, PENTAD_QTM_GEOMETRY_EQUAL_AREA);
}

PENTAD_INLINE real angle_of_reach(real reach)
{
    return flat_down(reach, PENTAD_QTM_GEOMETRY_EQUAL_AREA);
}

PENTAD_INLINE real cosine_of_reach(real reach)
{
    return 1 - reach * reach;
}

PENTAD_INLINE real sine_of_reach(real reach)
{
    return reach * real_sqrt(2 - reach * reach);
}

/* atan2(y, x), where neither is negative and one is positive. */
PENTAD_INLINE real angle_of_slope(real y, real x)
{
    const real radius = real_sqrt(x * x + y * y);
    return angle_of_reach(y / real_sqrt(radius * (radius + x)));
}

/* ---- Directions ---- */

/* In an octant's frame, x points to its left corner, y to its right corner and z to its pole. */
typedef struct vec3 {
    real x, y, z;
} vec3;

PENTAD_INLINE vec3 vec3_of(real x, real y, real z)
{
    const vec3 v = {x, y, z};
    return v;
}

PENTAD_INLINE vec3 vec3_add(vec3 a, vec3 b)
{
    return vec3_of(a.x + b.x, a.y + b.y, a.z + b.z);
}

PENTAD_INLINE vec3 vec3_subtract(vec3 a, vec3 b)
{
    return vec3_of(a.x - b.x, a.y - b.y, a.z - b.z);
}

PENTAD_INLINE vec3 vec3_scale(vec3 a, real factor)
{
    return vec3_of(a.x * factor, a.y * factor, a.z * factor);
}

PENTAD_INLINE real vec3_dot(vec3 a, vec3 b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

PENTAD_INLINE vec3 vec3_cross(vec3 a, vec3 b)
{
    return vec3_of(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);
}

PENTAD_INLINE vec3 vec3_unit(vec3 a)
{
    return vec3_scale(a, 1 / real_sqrt(vec3_dot(a, a)));
}

PENTAD_INLINE vec3 vec3_select(mask condition, vec3 a, vec3 b)
{
    return vec3_of(real_select(condition, a.x, b.x), real_select(condition, a.y, b.y),
                   real_select(condition, a.z, b.z));
}

/* Unlike a cosine, it keeps its digits for close directions. */
PENTAD_INLINE real squared_chord(vec3 a, vec3 b)
{
    const vec3 gap = vec3_subtract(a, b);
    return vec3_dot(gap, gap);
}

/* The determinant of the three, positive if they run anticlockwise, and accurate if they are close.
 */
PENTAD_INLINE real turn_of(vec3 a, vec3 b, vec3 c)
{
    return vec3_dot(a, vec3_cross(vec3_subtract(b, a), vec3_subtract(c, a)));
}

/* 2 asin(chord / 2) in degrees, up to a right angle. A Chebyshev fit, which needs no division. */
PENTAD_INLINE real degrees_of_squared_chord(real squared)
{
    const double coefficients[] = {
        0x1.0228024502219p-32,  -0x1.fca6a304e91f1p-29, 0x1.dcfc86120b3a4p-26,
        -0x1.1503ed16a6168p-23, 0x1.bd15456ba127ep-22,  -0x1.03e1b8dd33700p-20,
        0x1.cabbdefc76606p-20,  -0x1.30696eeabc45cp-19, 0x1.4bc7773ce2e7dp-19,
        -0x1.82001eb01ec4bp-20, 0x1.bab97483e9aa8p-19,  0x1.409e045be8759p-17,
        0x1.9b42317f399a1p-15,  0x1.fcf31b6449d0fp-13,  0x1.48269bd6da08cp-10,
        0x1.bda23efecb67fp-8,   0x1.47678a5c4c919p-5,   0x1.13050dca17ba0p-2,
        0x1.3193d66ed2c5ap+1,   0x1.ca5dc1a63c1f8p+5};
    real sum = real_of(coefficients[0]);
    UNROLL_FULLY
    for (size_t k = 1; k < PENTAD_LENGTH(coefficients); k++)
        sum = real_fma(sum, squared, real_of(coefficients[k]));
    return real_sqrt(squared) * sum;
}

/* Between unit vectors, from 0 to 180. */
PENTAD_INLINE real degrees_between(vec3 a, vec3 b)
{
    const real near = squared_chord(a, b), far = squared_chord(a, vec3_scale(b, real_of(-1)));
    const real angle = degrees_of_squared_chord(real_select(near <= 2, near, far));
    return real_select(near <= 2, angle, 180 - angle);
}

/* The direction with that reach from the pole, and that angle from the left edge. */
PENTAD_INLINE vec3 direction_at(real reach, real across)
{
    const real radius = sine_of_reach(reach), turn = reach_of(across);
    return vec3_of(radius * cosine_of_reach(turn), radius * sine_of_reach(turn),
                   cosine_of_reach(reach));
}

PENTAD_INLINE vec3 flat_direction(real distance, real across, pentad_qtm_geometry geometry)
{
    if (geometry == PENTAD_QTM_GEOMETRY_EQUAL_AREA) return direction_at(distance, across);
    return direction_at(reach_of(flat_down(distance, geometry)), across);
}

/* From an octant's frame to the globe's, where x points to longitude 0 and z north. Exact. */
PENTAD_INLINE vec3 on_globe(vec3 v, unsigned octant)
{
    if (octant & QTM_SOUTH) v = vec3_of(v.y, v.x, -v.z);
    if (octant & 1) v = vec3_of(-v.y, v.x, v.z);
    return octant & 2 ? vec3_of(-v.x, -v.y, v.z) : v;
}

#endif
