/*
 * The constants of version 1 of the cell ids. Users store ids, so none of these may change.
 *
 *     bits 63..62: zeros | 61..59: octant | two bits a level: the path | the marker, 1 | zeros
 */
#ifndef PENTAD_QTM_FORMAT_H
#define PENTAD_QTM_FORMAT_H

#include <pentad/qtm.h>

#include "core/base.h"

#define QTM_OCTANT_SHIFT 59
#define QTM_SOUTH 4U /* Added to an octant's number. */

#define QTM_NO_NATIVE_CELL 0
#define QTM_NO_ROW_MAJOR_CELL (-1)

/* A position in an octant is a pair of fractions with this many bits. */
#define QTM_FRACTION_BITS 61

/* sqrt(2) sin(pi x / 4) / x as a polynomial in x^2, highest power first. */
#define QTM_EQUAL_AREA_COEFFICIENTS                                                                \
    {0x1.2de1411bcfb09p-54,  -0x1.03fcf07b172c0p-45, 0x1.59be1dab08d63p-37,                        \
     -0x1.558d827798ad9p-29, 0x1.dbd6fd56afe6bp-22,  -0x1.b1e9f34ca91f1p-15,                       \
     0x1.cda1063820e18p-9,   -0x1.d3ba5c1c5f47ep-4,  0x1.1c5831add62e4p+0}

#define QTM_ALL_MARKERS 0x0555555555555555U

PENTAD_INLINE uint64_t qtm_marker(int level)
{
    return (uint64_t)1 << 2 * (PENTAD_QTM_MAX_LEVEL - level);
}

#endif
