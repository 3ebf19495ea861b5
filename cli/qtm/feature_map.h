/* A map of polygons, each in the colour of its value. */
#ifndef CLI_QTM_FEATURE_MAP_H
#define CLI_QTM_FEATURE_MAP_H

#include "qtm/map.h"
#include "qtm/shape_file.h"

/* `style` has a value for each feature, and no cells. The map's geometry is equal-area. */
bool qtm_map_features(qtm_map *map, const qtm_shape_file *file, const qtm_map_layer *style,
                      figure *out);

#endif
