/* The polygons are drawn as their covers, by cells that are smaller than a pixel. */
#include "qtm/feature_map.h"

#include "formats/element.h"
#include "qtm/map_sheet.h"

enum { MOST_CELLS = 2000000 };

typedef struct painted_cells {
    int64_t *cells;
    double *values;
    int64_t count;
} painted_cells;

static bool choose_level(const qtm_shape_file *file, int *level)
{
    for (*level = 0; *level < PENTAD_QTM_MAX_LEVEL; ++*level) {
        double cells, compact;
        if (!cli_check(pentad_qtm_cover_estimate(file->shapes, PENTAD_QTM_ALL_SHAPES, *level + 1,
                                                 &cells, &compact),
                       file->name))
            return false;
        if (cells > MOST_CELLS || compact > MOST_CELLS) break;
    }
    return true;
}

static bool paint_set(const pentad_qtm_set *set, int level, double value, painted_cells *all)
{
    const int64_t first = all->count, count = pentad_qtm_set_count(set, level);
    all->count += count;
    all->cells = cli_resize(all->cells, all->count, sizeof *all->cells);
    all->values = cli_resize(all->values, all->count, sizeof *all->values);
    if (!all->cells || !all->values) return false;
    for (int64_t k = first; k < all->count; k++) all->values[k] = value;
    const pentad_array cells = pentad_vector(all->cells + first, PENTAD_INT64, count);
    return cli_check(pentad_qtm_set_expand(set, level, NULL, &cells), NULL);
}

static bool paint_cover(const qtm_shape_file *file, int64_t feature, int level,
                        pentad_qtm_mode mode, double value, painted_cells *all)
{
    pentad_qtm_set *set;
    const bool ok =
        cli_check(pentad_qtm_cover(file->shapes, feature, level, mode, NULL, &set), file->name) &&
        paint_set(set, level, value, all);
    pentad_qtm_set_destroy(set);
    return ok;
}

static bool add_outlines(qtm_map *map, const geojson_polygons *outlines)
{
    for (int64_t k = 0; k < outlines->polygon_count; k++) {
        qtm_polygon polygon;
        if (!qtm_polygon_arrays(outlines, k, &polygon) ||
            !qtm_map_add_polygon(map, &polygon.latitudes, &polygon.longitudes, &polygon.ring_sizes))
            return false;
    }
    return true;
}

bool qtm_map_features(qtm_map *map, const qtm_shape_file *file, const qtm_map_layer *style,
                      figure *out)
{
    qtm_map_layer layer = *style;
    if (!choose_level(file, &layer.level) || !add_outlines(map, &file->outlines)) return false;
    painted_cells all = {cli_alloc(0, sizeof *all.cells), cli_alloc(0, sizeof *all.values), 0};
    if (!all.cells || !all.values) return false;
    for (int64_t feature = 0; feature < file->count; feature++) {
        const double value = element_real(&style->values, feature);
        const int64_t before = all.count;
        if (style->is_count && value == 0) continue;
        /* A feature too small to hold a centre still shows. */
        if (!paint_cover(file, feature, layer.level, PENTAD_QTM_MODE_CENTER, value, &all) ||
            (all.count == before &&
             !paint_cover(file, feature, layer.level, PENTAD_QTM_MODE_TOUCHING, value, &all)))
            return false;
    }
    map->has_filled_shapes = true;
    layer.ids = PENTAD_QTM_IDS_NATIVE;
    layer.cells = pentad_vector(all.cells, PENTAD_INT64, all.count);
    layer.values = pentad_vector(all.values, PENTAD_FLOAT64, all.count);
    if (!qtm_map_cells(map, &layer, out)) return false;
    out->has_whole_values = pentad_type_is_integer(style->values.type);
    return true;
}
