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

/* The same for sqrt(1 - sin(authalic latitude)) / x on the WGS84 ellipsoid: a Chebyshev fit. */
#define QTM_WGS84_COEFFICIENTS                                                                     \
    {0x1.130c89378e325p-30, -0x1.73ca2feb0b4a9p-27, 0x1.19833b71bd642p-24, -0x1.548c160c38e9bp-22, \
     0x1.7e6b04f93a4f0p-20, -0x1.a2cf90cf0ab2ap-18, 0x1.cca3037116157p-16, -0x1.0d77ef9f49ba5p-13, \
     0x1.450a631ccd76fp-11, -0x1.50845be8a87acp-9,  0x1.527940dad07e0p-7,  -0x1.fbd2c9666b3d1p-4,  \
     0x1.1d9ecf42c96b6p+0}

#define QTM_ALL_MARKERS 0x0555555555555555U

PENTAD_INLINE uint64_t qtm_marker(int level)
{
    return (uint64_t)1 << 2 * (PENTAD_QTM_MAX_LEVEL - level);
}

PENTAD_INLINE int64_t qtm_cell_count(int level)
{
    return (int64_t)8 << 2 * level;
}

PENTAD_INLINE int64_t qtm_no_cell(pentad_qtm_ids ids)
{
    return ids == PENTAD_QTM_IDS_ROW_MAJOR ? QTM_NO_ROW_MAJOR_CELL : QTM_NO_NATIVE_CELL;
}

PENTAD_INLINE bool qtm_is_address(pentad_qtm_ids ids)
{
    return ids != PENTAD_QTM_IDS_NATIVE && ids != PENTAD_QTM_IDS_ROW_MAJOR;
}

PENTAD_INLINE int qtm_finest_level(pentad_qtm_geometry geometry, pentad_qtm_ids ids)
{
    const bool is_htm = geometry == PENTAD_QTM_GEOMETRY_HTM || ids == PENTAD_QTM_IDS_HTM;
    return is_htm ? PENTAD_QTM_MAX_HTM_LEVEL : PENTAD_QTM_MAX_LEVEL;
}

#endif
