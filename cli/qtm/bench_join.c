/*
 * The benchmark of points in polygons. In number, corners and share of the globe, these are like
 * the countries of a small-scale map. The warm-up indexes them.
 */
#include <math.h>

#include "qtm/bench_points.h"
#include "qtm/commands.h"
#include "random.h"

enum { ROWS = 9, COLUMNS = 20, SHAPES = ROWS * COLUMNS, CORNERS = 60, SPACING = 360 / COLUMNS };

typedef struct joining {
    pentad_qtm_shapes *shapes;
    qtm_sample points;
    pentad_array found;
} joining;

/* A ragged star in its own square of the map. */
static pentad_status add_star(pentad_qtm_shapes *shapes, int shape)
{
    double radii[CORNERS] = {0}, latitudes[CORNERS], longitudes[CORNERS];
    const pentad_array reaches = pentad_vector(radii, PENTAD_FLOAT64, CORNERS);
    random_fill_uniform(&reaches, (uint64_t)shape, 0.25 * SPACING, 0.4 * SPACING);
    const int row = shape / COLUMNS, column = shape % COLUMNS;
    for (int k = 0; k < CORNERS; k++) {
        const double angle = 2 * M_PI * k / CORNERS;
        latitudes[k] = SPACING * (row - (ROWS - 1) / 2.0) + radii[k] * sin(angle);
        longitudes[k] = SPACING * (column - (COLUMNS - 1) / 2.0) + radii[k] * cos(angle);
    }
    const pentad_array lat = pentad_vector(latitudes, PENTAD_FLOAT64, CORNERS);
    const pentad_array lon = pentad_vector(longitudes, PENTAD_FLOAT64, CORNERS);
    return pentad_qtm_shapes_add(shapes, shape, &lat, &lon, NULL);
}

static void destroy_shapes(void *shapes)
{
    pentad_qtm_shapes_destroy(shapes);
}

static bool make_shapes(pentad_context *ctx, pentad_qtm_shapes **out)
{
    bool ok = cli_check(pentad_qtm_shapes_create(ctx, SHAPES, out), NULL) &&
              cli_defer(destroy_shapes, *out);
    for (int shape = 0; ok && shape < SHAPES; shape++) ok = cli_check(add_star(*out, shape), NULL);
    return ok;
}

static pentad_status call_join(void *user)
{
    const joining *j = user;
    return pentad_qtm_join(j->shapes, &j->points.latitudes, &j->points.longitudes, NULL, &j->found);
}

bool qtm_bench_join(bench_run *run)
{
    const int exponent =
        run->backend == PENTAD_BACKEND_REFERENCE ? 16 : qtm_bench_exponent(run->backend);
    const int64_t count = (int64_t)1 << exponent;
    run->size = cli_format("2^%d points, %d polygons", exponent, SHAPES);
    run->work = (double)count;
    joining j = {0};
    return make_shapes(run->ctx, &j.shapes) &&
           qtm_bench_sample(run, count, QTM_OVER_SPHERE, &j.points) &&
           bench_array(run, PENTAD_INT32, 1, &count, &j.found) && bench_time(run, call_join, &j) &&
           cli_check(pentad_qtm_join_verify(j.shapes, &j.points.latitudes, &j.points.longitudes,
                                            NULL, &j.found, &run->verification),
                     NULL);
}
