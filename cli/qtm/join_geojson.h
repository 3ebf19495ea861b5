/* Writes a join as GeoJSON (RFC 7946), with a table's rows as the features' properties. */
#ifndef CLI_QTM_JOIN_GEOJSON_H
#define CLI_QTM_JOIN_GEOJSON_H

#include "formats/table_writer.h"
#include "qtm/points.h"
#include "qtm/shape_file.h"

/* Each does nothing unless an -o file asks for the result as GeoJSON. */

bool qtm_geojson_open_collection(cli_job *job, const char *result);

/* A Point for each row of the run; a null geometry if it is missing. */
bool qtm_geojson_add_points(cli_job *job, const char *result, const point_rows *run,
                            const table_content *properties);

/* A MultiPolygon for each feature, wound as the standard asks; a null geometry if it has none. */
bool qtm_geojson_add_shapes(cli_job *job, const char *result, const qtm_shape_file *file,
                            const table_content *properties);

bool qtm_geojson_close_collection(cli_job *job, const char *result);

#endif
