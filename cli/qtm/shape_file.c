#include "qtm/shape_file.h"

#include <inttypes.h>

bool qtm_polygon_arrays(const geojson_polygons *all, int64_t polygon, qtm_polygon *out)
{
    const int64_t *starts = all->ring_starts + all->polygon_starts[polygon];
    const int64_t rings = all->polygon_starts[polygon + 1] - all->polygon_starts[polygon];
    if (!cli_array(PENTAD_INT64, 1, &rings, &out->ring_sizes)) return false;
    int64_t *sizes = out->ring_sizes.data;
    for (int64_t k = 0; k < rings; k++) sizes[k] = starts[k + 1] - starts[k];

    double *first = all->positions[starts[0]];
    out->latitudes = pentad_vector(first, PENTAD_FLOAT64, starts[rings] - starts[0]);
    out->longitudes = pentad_vector(first + 1, PENTAD_FLOAT64, starts[rings] - starts[0]);
    out->latitudes.strides[0] = out->longitudes.strides[0] = 2;
    return true;
}

static bool add_feature(const qtm_shape_file *file, int64_t feature)
{
    const int64_t *starts = file->outlines.feature_starts;
    for (int64_t k = starts[feature]; k < starts[feature + 1]; k++) {
        qtm_polygon p;
        if (!qtm_polygon_arrays(&file->outlines, k, &p)) return false;
        const pentad_status status = pentad_qtm_shapes_add(file->shapes, feature, &p.latitudes,
                                                           &p.longitudes, &p.ring_sizes);
        if (status != PENTAD_OK)
            return cli_check(status, cli_format("%s: feature %" PRId64 " (counting from 0)",
                                                file->name, feature));
        cli_free(p.ring_sizes.data);
    }
    return true;
}

static void destroy_shapes(void *shapes)
{
    pentad_qtm_shapes_destroy(shapes);
}

bool qtm_read_shapes(const cli_job *job, const char *path, qtm_shape_file *out)
{
    input_file input;
    if (!input_open(path, &input)) return false;
    geojson_file file;
    const cli_arena_mark before_json = cli_mark();
    if (!geojson_read(&input, &file)) return false;
    const cli_arena_mark after_json = cli_mark();

    *out = (qtm_shape_file){.name = input.name, .count = (int64_t)json_array_size(file.features)};
    const char *property = option_text(job->options, "property");
    if (!geojson_read_polygons(&file, &out->outlines) ||
        (property &&
         !geojson_pick_property(&file, "--property", property, &out->property, &out->labels)))
        return false;
    cli_release_between(before_json, after_json);

    if (!cli_check(pentad_qtm_shapes_create(job->ctx, out->count, &out->shapes), out->name) ||
        !cli_defer(destroy_shapes, out->shapes))
        return false;
    for (int64_t feature = 0; feature < out->count; feature++)
        if (!add_feature(out, feature)) return false;
    return true;
}
