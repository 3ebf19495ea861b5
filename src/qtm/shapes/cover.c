/* The calls that make covers, and the estimates that refuse hopeless ones at once. */
#include "qtm/shapes/cover.h"

#include "qtm/arguments.h"
#include "qtm/sets/set.h"

pentad_status pentad_qtm_check_covering(int level, pentad_qtm_mode mode,
                                        const pentad_qtm_options *options, qtm_covering *covering)
{
    qtm_batch grid;
    PENTAD_TRY(pentad_qtm_check_grid(level, options, &grid));
    if ((unsigned)mode > PENTAD_QTM_MODE_TOUCHING)
        return pentad_fail(PENTAD_ERROR_ARGUMENT, "mode is %d; use a pentad_qtm_mode", (int)mode);
    *covering = (qtm_covering){level, mode, grid.geometry};
    return PENTAD_OK;
}

pentad_status pentad_qtm_check_circle(const pentad_qtm_circle *circle)
{
    PENTAD_REQUIRE(circle);
    if (!(fabs(circle->latitude) <= 90))
        return pentad_fail(
            PENTAD_ERROR_ARGUMENT,
            "the circle's latitude is %g; use -90 to 90. Are latitude and longitude swapped?",
            circle->latitude);
    if (!(circle->longitude >= -180 && circle->longitude <= 360))
        return pentad_fail(PENTAD_ERROR_ARGUMENT, "the circle's longitude is %g; use -180 to 360",
                           circle->longitude);
    if (!(circle->radius >= 0))
        return pentad_fail(PENTAD_ERROR_ARGUMENT,
                           "the circle's radius is %g; use 0 degrees or more", circle->radius);
    return PENTAD_OK;
}

/* ---- Estimates ---- */

/* Compact cells for each radian of boundary, over the rows of an octant. As for Brazil or a circle.
 */
static const double compact_cells_per_row = 1.25;

static pentad_status estimate(double area, double perimeter, int level, double *cells,
                              double *compact)
{
    PENTAD_TRY(pentad_qtm_check_level(level, "level", &(qtm_batch){0}));
    if (cells) *cells = area / (8 * QTM_RIGHT_ANGLE) * (double)qtm_cell_count(level);
    if (compact) *compact = compact_cells_per_row * perimeter * (1 << level);
    return PENTAD_OK;
}

pentad_status pentad_qtm_cover_estimate(const pentad_qtm_shapes *shapes, int64_t shape, int level,
                                        double *cells, double *compact)
{
    qtm_polygons polygons;
    PENTAD_TRY(pentad_qtm_select_shape(shapes, shape, &polygons));
    double area = 0, perimeter = 0;
    for (int64_t k = 0; k < polygons.count; k++) {
        area += polygons.items[k].area;
        perimeter += polygons.items[k].perimeter;
    }
    return estimate(area, perimeter, level, cells, compact);
}

pentad_status pentad_qtm_cover_circle_estimate(const pentad_qtm_circle *circle, int level,
                                               double *cells, double *compact)
{
    PENTAD_TRY(pentad_qtm_check_circle(circle));
    const double half = lesser(circle->radius, 180) / 180 * QTM_RIGHT_ANGLE,
                 turn = 4 * QTM_RIGHT_ANGLE;
    return estimate(2 * turn * sin(half) * sin(half), turn * sin(2 * half), level, cells, compact);
}

static pentad_status check_fit(double cells, double compact, int level)
{
    const double bytes = compact * sizeof(qtm_range);
    if (bytes < 1e6 || bytes <= (double)pentad_qtm_list_limit()) return PENTAD_OK;
    return pentad_fail(
        PENTAD_ERROR_MEMORY,
        "the cover at level %d has about %.3g cells, and even as ranges it would need "
        "some %.0f GB; use a coarser level",
        level, cells, 4 * bytes / 1e9);
}

/* ---- Covers ---- */

static pentad_backend host_backend(const pentad_context *ctx)
{
    return ctx->requested == PENTAD_BACKEND_REFERENCE ? PENTAD_BACKEND_REFERENCE
                                                      : PENTAD_BACKEND_CPU;
}

pentad_status pentad_qtm_cover(pentad_qtm_shapes *shapes, int64_t shape, int level,
                               pentad_qtm_mode mode, const pentad_qtm_options *options,
                               pentad_qtm_set **out)
{
    PENTAD_REQUIRE(out);
    *out = NULL;
    qtm_polygons polygons;
    qtm_covering covering;
    double cells, compact;
    PENTAD_TRY(pentad_qtm_select_shape(shapes, shape, &polygons));
    PENTAD_TRY(pentad_qtm_check_covering(level, mode, options, &covering));
    PENTAD_TRY(pentad_qtm_cover_estimate(shapes, shape, level, &cells, &compact));
    PENTAD_TRY(check_fit(cells, compact, level));

    const pentad_backend backend = host_backend(shapes->ctx);
    pentad_call call;
    pentad_call_begin(&call, shapes->ctx, backend);
    qtm_list ranges = {0};
    if (backend == PENTAD_BACKEND_REFERENCE || covering.geometry == PENTAD_QTM_GEOMETRY_HTM)
        pentad_qtm_descend_polygons(&call, polygons, covering, &ranges);
    else
        pentad_qtm_scan_polygons(&call, polygons, covering, &ranges);
    return pentad_qtm_end_with_set(&call, &ranges, out);
}

pentad_status pentad_qtm_cover_circle(pentad_context *ctx, const pentad_qtm_circle *circle,
                                      int level, pentad_qtm_mode mode,
                                      const pentad_qtm_options *options, pentad_qtm_set **out)
{
    PENTAD_REQUIRE(out);
    *out = NULL;
    PENTAD_REQUIRE(ctx);
    qtm_covering covering;
    double cells, compact;
    PENTAD_TRY(pentad_qtm_check_covering(level, mode, options, &covering));
    PENTAD_TRY(pentad_qtm_cover_circle_estimate(circle, level, &cells, &compact));
    PENTAD_TRY(check_fit(cells, compact, level));

    pentad_call call;
    pentad_call_begin(&call, ctx, host_backend(ctx));
    qtm_list ranges = {0};
    pentad_qtm_descend_circle(&call, *circle, covering, &ranges);
    return pentad_qtm_end_with_set(&call, &ranges, out);
}
