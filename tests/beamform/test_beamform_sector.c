/* Scan conversion, on every back end, against closed forms. */
#include <math.h>
#include <pentad/beamform.h>

#include "support.h"

static pentad_beamform_grid sector_between(double first_angle, double last_angle)
{
    pentad_beamform_grid sector;
    pentad_beamform_grid_init(&sector, sizeof sector);
    sector.kind = PENTAD_BEAMFORM_GRID_SECTOR;
    sector.azimuth = (pentad_beamform_axis){first_angle, last_angle, 23};
    sector.range = (pentad_beamform_axis){0.02, 0.06, 41};
    sector.apex[0] = 0.003;
    sector.apex[2] = -0.02;
    return sector;
}

static pentad_beamform_grid box_round(const pentad_beamform_grid *sector)
{
    pentad_beamform_grid box;
    pentad_beamform_grid_init(&box, sizeof box);
    assert_ok(pentad_beamform_enclose_sector(sector, &box));
    return box;
}

static double position(const pentad_beamform_axis *axis, int64_t k)
{
    return axis->first + (axis->last - axis->first) * (double)k / (double)(axis->count - 1);
}

/* Bilinear interpolation reproduces this exactly. */
static double bilinear(int64_t map, double angle, double range)
{
    return (double)map + (1 + angle) * (2 - 30 * range);
}

static pentad_array bilinear_maps(const pentad_beamform_grid *sector, int64_t count)
{
    const int64_t shape[] = {count, sector->range.count, sector->azimuth.count};
    double *values = test_memory(count * shape[1] * shape[2], sizeof *values), *next = values;
    for (int64_t map = 0; map < count; map++)
        for (int64_t r = 0; r < shape[1]; r++)
            for (int64_t a = 0; a < shape[2]; a++)
                *next++ = bilinear(map, position(&sector->azimuth, a), position(&sector->range, r));
    return pentad_array_view(values, PENTAD_FLOAT64, 3, shape);
}

static void check_conversion(pentad_context *ctx, const pentad_beamform_grid *sector,
                             pentad_type type, double bound)
{
    pentad_beamform_grid box = box_round(sector);
    box.x = (pentad_beamform_axis){box.x.first - 1e-4, box.x.last + 2e-4, 67};
    box.z = (pentad_beamform_axis){box.z.first - 1e-4, box.z.last + 2e-4, 31};
    const pentad_array exact = bilinear_maps(sector, 3);
    const int64_t shape[] = {3, box.z.count, box.x.count};
    const pentad_array maps = test_array(ctx, PENTAD_HOST, type, 3, exact.shape);
    const pentad_array converted = test_array(ctx, PENTAD_HOST, type, 3, shape);
    const pentad_array wide = test_array(ctx, PENTAD_HOST, PENTAD_FLOAT64, 3, shape);
    assert_ok(pentad_array_copy(ctx, &exact, &maps));
    assert_ok(pentad_beamform_scan_convert(ctx, &maps, sector, &box, NAN, &converted));
    assert_ok(pentad_array_copy(ctx, &converted, &wide));

    int64_t inside = 0;
    for (int64_t k = 0; k < pentad_array_count(&wide); k++) {
        const double x = position(&box.x, k % shape[2]) - sector->apex[0];
        const double z = position(&box.z, k / shape[2] % shape[1]) - sector->apex[2];
        const double range = hypot(x, z), got = ((double *)wide.data)[k];
        const double angle = atan2(x, z) + (atan2(x, z) < sector->azimuth.first ? 2 * M_PI : 0);
        if (angle > sector->azimuth.last || range < 0.02 || range > 0.06) {
            assert_true(isnan(got));
            continue;
        }
        assert_at_most(fabs(got - bilinear(k / shape[2] / shape[1], angle, range)), bound);
        inside++;
    }
    assert_true(inside > 2000);
}

static void a_bilinear_map_is_reproduced_and_the_rest_is_filled(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const pentad_beamform_grid ahead = sector_between(-0.4, 0.7), behind = sector_between(2, 4);
    check_conversion(ctx, &ahead, PENTAD_FLOAT64, 1e-13);
    check_conversion(ctx, &behind, PENTAD_FLOAT64, 1e-13);
    check_conversion(ctx, &ahead, PENTAD_FLOAT32, 5e-7); /* Two roundings of values under 8. */
}

static void the_edges_and_the_apex_are_inside(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    pentad_beamform_grid sector = sector_between(0, 0.5);
    sector.range.first = 0;
    pentad_beamform_grid ray = box_round(&sector);
    ray.x.count = 1;
    ray.z.count = 7;
    const pentad_array maps = bilinear_maps(&sector, 1);
    double got[7] = {0};
    const pentad_array converted = pentad_array_view(got, PENTAD_FLOAT64, 3, (int64_t[]){1, 7, 1});
    assert_ok(pentad_beamform_scan_convert(ctx, &maps, &sector, &ray, NAN, &converted));
    assert_at_most(fabs(got[0] - bilinear(0, 0.25, 0)), 1e-13);
    for (int k = 1; k < 7; k++) assert_at_most(fabs(got[k] - bilinear(0, 0, 0.01 * k)), 1e-13);
}

static void the_enclosing_grid_touches_the_sector_on_every_side(void **state)
{
    context_or_skip(state);
    static const double angles[][2] = {{-0.4, 0.7}, {0.2, 0.9}, {-2, -0.1}, {2, 4}};
    for (size_t k = 0; k < LENGTH(angles); k++) {
        pentad_beamform_grid sector = sector_between(angles[k][0], angles[k][1]);
        const pentad_beamform_grid box = box_round(&sector);
        double left = INFINITY, right = -INFINITY, top = INFINITY, bottom = -INFINITY;
        sector.azimuth.count = 2001;
        for (int64_t n = 0; n < 2 * sector.azimuth.count; n++) {
            const double angle = position(&sector.azimuth, n / 2), range = n % 2 ? 0.06 : 0.02;
            const double x = 0.003 + range * sin(angle), z = -0.02 + range * cos(angle);
            left = fmin(left, x), right = fmax(right, x), top = fmin(top, z);
            bottom = fmax(bottom, z);
        }
        assert_at_most(fabs(box.x.first - left) + fabs(box.x.last - right), 1e-7);
        assert_at_most(fabs(box.z.first - top) + fabs(box.z.last - bottom), 1e-7);
        assert_at_most(position(&box.z, 1) - box.z.first, 1.0001e-3); /* The step in range. */
    }

    const pentad_beamform_grid sector = sector_between(-0.4, 0.7);
    pentad_beamform_grid box;
    pentad_beamform_grid_init(&box, sizeof box);
    box.x = (pentad_beamform_axis){1, 2, 5};
    assert_ok(pentad_beamform_enclose_sector(&sector, &box));
    assert_true(box.x.first == 1 && box.x.count == 5 && box.z.count > 40);
}

static void wrong_grids_and_shapes_are_refused(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    pentad_beamform_grid sector = sector_between(-0.4, 0.7), box = box_round(&sector);
    const pentad_array maps = bilinear_maps(&sector, 2);
    const pentad_array out =
        test_array(ctx, PENTAD_HOST, PENTAD_FLOAT32, 3, (int64_t[]){1, box.z.count, box.x.count});
    assert_fails(pentad_beamform_scan_convert(ctx, &maps, &sector, &box, 0, &out),
                 PENTAD_ERROR_ARGUMENT, "converted has shape (1, ");
    assert_fails(pentad_beamform_scan_convert(ctx, &maps, &box, &box, 0, &out),
                 PENTAD_ERROR_ARGUMENT, "sector.kind");
    assert_fails(pentad_beamform_scan_convert(ctx, &maps, &sector, &sector, 0, &out),
                 PENTAD_ERROR_ARGUMENT, "not a Cartesian grid");
    sector.azimuth.count = 1;
    assert_fails(pentad_beamform_enclose_sector(&sector, &box), PENTAD_ERROR_ARGUMENT,
                 "azimuth has 1 positions");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bilinear_map_is_reproduced_and_the_rest_is_filled),
        cmocka_unit_test(the_edges_and_the_apex_are_inside),
        cmocka_unit_test(the_enclosing_grid_touches_the_sector_on_every_side),
        cmocka_unit_test(wrong_grids_and_shapes_are_refused),
    };
    return run_on_every_backend(tests, argc, argv);
}
