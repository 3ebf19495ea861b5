/* The four geometries and five spellings from their definitions, and points to try them on. */
#ifndef TESTS_QTM_GLOBE_H
#define TESTS_QTM_GLOBE_H

#include "mesh.h"

static const pentad_qtm_geometry geometries[] = {
    PENTAD_QTM_GEOMETRY_EQUAL_AREA, PENTAD_QTM_GEOMETRY_WGS84, PENTAD_QTM_GEOMETRY_LINEAR,
    PENTAD_QTM_GEOMETRY_HTM};

static const pentad_qtm_ids all_spellings[] = {PENTAD_QTM_IDS_NATIVE, PENTAD_QTM_IDS_ROW_MAJOR,
                                               PENTAD_QTM_IDS_DUTTON, PENTAD_QTM_IDS_HTM,
                                               PENTAD_QTM_IDS_VGRID};

/* Degrees. */
typedef struct place {
    double latitude, longitude;
} place;

typedef struct direction {
    double x, y, z;
} direction;

direction direction_of(place p);
double chord_between(direction a, direction b);
double degrees_between(direction a, direction b);

/* The share of a hemisphere's area, of the sphere or the ellipsoid, beyond a latitude. */
long double share_beyond(long double latitude, pentad_qtm_geometry geometry);

int finest_level(pentad_qtm_geometry geometry, pentad_qtm_ids ids);
pentad_qtm_options options_in(pentad_qtm_geometry geometry, pentad_qtm_ids ids);

/* The point with these weights on the apex, the left corner and the right. */
place place_in(triangle t, pentad_qtm_geometry geometry, const double weights[3]);

/* From corners and their labels, rather than from the digits of the native id. */
int64_t spelled(triangle t, pentad_qtm_ids ids);

int shared_corners(triangle a, triangle b);

/* Uniform by area. */
place random_place(void);

/* Within `reach` degrees of latitude and of longitude, and in range. */
place random_place_near(place centre, double reach);

#endif
