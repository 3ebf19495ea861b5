/* Nearest sites, against the distance to every site. */
#include <math.h>

#include "calls.h"

typedef struct search {
    place *sites;
    int64_t site_count;
    int level;
    int64_t first, count; /* No count means the globe. */
    pentad_qtm_geometry geometry;
    layout how;
    bool is_narrow; /* The results are int32 and float32. */
    bool skips_invalid;
} search;

typedef struct result {
    laid_array nearest, distances;
} result;

static place *sites_near(place centre, double reach, int64_t count)
{
    place *sites = test_memory(count, sizeof *sites);
    for (int64_t i = 0; i < count; i++)
        sites[i] = reach >= 180 ? random_place() : random_place_near(centre, reach);
    return sites;
}

static place *spread_sites(int64_t count)
{
    return sites_near((place){0}, 180, count);
}

static pentad_status run(pentad_context *ctx, const search *s, result *out)
{
    const int64_t count = s->count ? s->count : (int64_t)8 << 2 * s->level;
    pentad_qtm_options options = options_in(s->geometry, PENTAD_QTM_IDS_NATIVE);
    options.skip_invalid = s->skips_invalid;
    const place_columns p = lay_out_places(ctx, s->sites, s->site_count, s->how);
    out->nearest =
        lay_out_blank(ctx, s->is_narrow ? PENTAD_INT32 : PENTAD_INT64, 1, &count, s->how);
    out->distances =
        lay_out_blank(ctx, s->is_narrow ? PENTAD_FLOAT32 : PENTAD_FLOAT64, 1, &count, s->how);
    return finished(ctx, pentad_qtm_voronoi(ctx, &p.latitudes, &p.longitudes, s->level, s->first,
                                            &options, &out->nearest.view, &out->distances.view));
}

static direction centre_of_cell(const search *s, int64_t row)
{
    const triangle t = triangle_of_id(s->first + row, s->level, PENTAD_QTM_IDS_ROW_MAJOR);
    double centre[2];
    assert_true(
        pentad_qtm_cell_center(id_of_triangle(t, PENTAD_QTM_IDS_NATIVE), s->geometry, centre));
    return direction_of((place){centre[0], centre[1]});
}

/* No site is nearer by more than rounding, and no earlier one is as near. */
static void assert_nearest(const direction *sites, int64_t count, direction centre, int64_t found)
{
    assert_in_range(found, 0, count - 1);
    const double chord = chord_between(centre, sites[found]);
    assert_at_most(chord, 2.1);
    for (int64_t i = 0; i < count; i++) {
        const double other = chord_between(centre, sites[i]);
        if (other < chord - 1e-14 || (i < found && other <= chord))
            fail_msg("site %lld at %a beats site %lld at %a", (long long)i, other, (long long)found,
                     chord);
    }
}

/* Measures every cell, or as many as a few million distances allow. */
static void check(pentad_context *ctx, search s)
{
    result r;
    assert_ok(run(ctx, &s, &r));
    const void *nearest = fetch(ctx, &r.nearest), *distances = fetch(ctx, &r.distances);
    direction *sites = test_memory(s.site_count, sizeof *sites);
    for (int64_t i = 0; i < s.site_count; i++)
        sites[i] =
            fabs(s.sites[i].latitude) <= 90 ? direction_of(s.sites[i]) : (direction){NAN, NAN, NAN};
    const int64_t count = r.nearest.view.shape[0];
    const int64_t step = count * (s.site_count + 100) / 4000000 | 1;
    for (int64_t row = count - 1; row >= 0; row -= step) {
        const direction centre = centre_of_cell(&s, row);
        const int64_t found =
            s.is_narrow ? ((const int32_t *)nearest)[row] : ((const int64_t *)nearest)[row];
        assert_nearest(sites, s.site_count, centre, found);
        const double expected = degrees_between(centre, sites[found]);
        const double distance =
            s.is_narrow ? ((const float *)distances)[row] : ((const double *)distances)[row];
        assert_at_most(fabs(distance - expected), 1e-12 + (s.is_narrow ? 0x1p-23 * expected : 0));
    }
}

static void any_number_of_sites_shares_out_any_globe(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    for (size_t k = 1; ragged_counts[k] < 2000; k++)
        check(ctx,
              (search){spread_sites(ragged_counts[k]), ragged_counts[k], (int)(k % 6),
                       .geometry = geometries[k % 4], .how = k / 4 % LAYOUTS, .is_narrow = k % 3});
}

/* The reference measures every site from every cell, so it gets fewer. */
static void fine_cells_are_shared_out(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const bool is_small = small_cases_only() || backend_under_test() == PENTAD_BACKEND_REFERENCE;
    for (size_t g = 0; g < LENGTH(geometries); g++)
        check(ctx, (search){spread_sites(300), 300, is_small ? 5 : 8, .geometry = geometries[g],
                            .is_narrow = true});
    if (!is_small)
        check(ctx,
              (search){spread_sites(3000), 3000, 9, .how = STRIDED_ON_HOST, .is_narrow = true});
}

static void a_piece_may_start_and_end_anywhere(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    for (size_t k = 1; k < 40; k++) {
        const pentad_qtm_geometry geometry = geometries[k % 4];
        const int level = 6 + (int)(k * 7 % (size_t)(finest_level(geometry, 0) - 5));
        const int64_t count = ragged_counts[1 + k % 19], all = (int64_t)8 << 2 * level;
        const int64_t any =
            id_of_triangle(random_triangle(level), PENTAD_QTM_IDS_ROW_MAJOR) - count / 2;
        search s = {.site_count = 200,
                    .level = level,
                    .count = count,
                    .geometry = geometry,
                    .first = any < 0                       ? 0
                             : any > all - count || k == 1 ? all - count
                                                           : any,
                    .how = k / 4 % LAYOUTS};

        /* The sites are among the piece's own cells, however small those are. */
        const triangle middle =
            triangle_of_id(s.first + count / 2, level, PENTAD_QTM_IDS_ROW_MAJOR);
        s.sites = sites_near(place_in(middle, geometry, (double[]){1, 1, 1}), ldexp(9000, -level),
                             s.site_count);
        check(ctx, s);
    }
}

/* From far away a cluster's sites are nearly tied, so few can be pruned. */
static void clustered_sites_share_out_the_globe(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const int64_t count = small_cases_only() ? 300 : 2500;
    const place centres[] = {{48, 11}, {90, 0}, {0, 180}, {-35.26, 45}};
    const double reaches[] = {3, 0.01, 1e-4, 1e-7};
    for (size_t k = 0; k < LENGTH(centres); k++)
        check(ctx, (search){sites_near(centres[k], reaches[k], count), count, 4,
                            .geometry = geometries[k]});

    place *ring = test_memory(count, sizeof *ring);
    for (int64_t i = 0; i < count; i++) ring[i] = (place){-20, random_uniform(0, 360)};
    check(ctx, (search){ring, count, .level = 4});
}

static void sites_may_far_outnumber_cells(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const int64_t count = small_cases_only() ? 5001 : 70001;
    for (int level = 0; level <= 2; level++)
        check(ctx, (search){spread_sites(count), count, .level = level});
}

/* Each row of cells crosses every site's region, so whole generations of tiles would be huge. */
static void sites_along_a_line_take_little_memory(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    if (small_cases_only() || pentad_context_backend(ctx) == PENTAD_BACKEND_REFERENCE) skip();
    const bool is_cuda = pentad_context_backend(ctx) == PENTAD_BACKEND_CUDA;
    const int level = is_cuda ? 11 : 7;
    const int64_t count = 100000, cells = (int64_t)8 << 2 * level;
    place *sites = spread_sites(count);
    for (int64_t i = 0; i < count; i++) sites[i].latitude = 0;

    const place_columns p = places_on_host(sites, count);
    const pentad_array nearest = lay_out_blank(ctx, PENTAD_INT32, 1, &cells, ON_BACKEND).view;
    assert_ok(pentad_qtm_voronoi(ctx, &p.latitudes, &p.longitudes, level, 0, NULL, &nearest, NULL));
    assert_in_range(pentad_context_peak_bytes(ctx), 1, is_cuda ? 3e9 : 2e8);

    pentad_verification report;
    pentad_verification_init(&report, sizeof report);
    assert_ok(pentad_qtm_voronoi_verify(ctx, &p.latitudes, &p.longitudes, level, 0, NULL, &nearest,
                                        NULL, &report));
    assert_true(report.passed);
}

static void assert_octants_go_to(pentad_context *ctx, place *sites, int64_t count,
                                 const int64_t expected[8])
{
    for (size_t g = 0; g < LENGTH(geometries); g++) {
        result r;
        assert_ok(run(ctx, &(search){sites, count, .geometry = geometries[g]}, &r));
        assert_memory_equal(fetch(ctx, &r.nearest), expected, 8 * sizeof *expected);
    }
}

static void ties_go_to_the_first_site(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    assert_octants_go_to(ctx, (place[]){{0, 180}, {0, 0}, {0, 270}, {0, 90}}, 4,
                         (int64_t[]){1, 0, 0, 1, 1, 0, 0, 1});
    assert_octants_go_to(ctx, (place[]){{90, 10}, {90, 45}, {-90, 300}, {-90, -135}}, 4,
                         (int64_t[]){0, 0, 0, 0, 2, 2, 2, 2});
    assert_octants_go_to(ctx, (place[]){{NAN, 0}, {5, -180}, {5, 180}}, 3,
                         (int64_t[]){1, 1, 1, 1, 1, 1, 1, 1});

    const int64_t count = 1500;
    place *copies = spread_sites(count);
    for (int64_t i = 5; i < count; i++) copies[i] = copies[random_bits() % 5];
    check(ctx, (search){copies, count, .level = 4});
}

static void a_distance_keeps_its_digits_at_a_site_and_opposite_it(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const place site = place_in((triangle){3, 1, 5, 4}, PENTAD_QTM_GEOMETRY_EQUAL_AREA,
                                (double[]){1, 1, 1 + 1e-7});
    check(ctx, (search){(place[]){site}, 1, .level = 3});
    check(ctx, (search){(place[]){{-site.latitude, site.longitude - 180}}, 1, .level = 3});
}

static void a_site_out_of_range_is_named_or_skipped(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    for (layout how = 0; how < LAYOUTS; how++) {
        search s = {spread_sites(700), 700, 3, .how = how};
        s.sites[0].longitude = s.sites[300].latitude = NAN;
        check(ctx, s);
        s.sites[411].latitude = 91;
        s.sites[699].latitude = -INFINITY;
        result r;
        assert_fails(run(ctx, &s, &r), PENTAD_ERROR_DATA, "latitudes[411]");
        s.skips_invalid = true;
        check(ctx, s);
    }
}

static void wrong_arguments_are_refused(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const pentad_status refused = PENTAD_ERROR_ARGUMENT;
    place *sites = spread_sites(3);
    result r;
    assert_fails(run(ctx, &(search){sites, 0, .level = 1}, &r), refused, "sites");
    assert_fails(run(ctx, &(search){sites, 3, 1, .first = 1}, &r), refused, "not among");
    assert_fails(run(ctx, &(search){sites, 3, 1, .first = -1, .count = 2}, &r), refused,
                 "not among");
    assert_fails(run(ctx, &(search){sites, 3, 30, .count = 2}, &r), refused, "level is 30");
    assert_fails(run(ctx, &(search){(place[]){{NAN, 0}}, 1, .level = 1}, &r), PENTAD_ERROR_DATA,
                 "site");

    const place_columns p = places_on_host(sites, 3);
    const pentad_array none = pentad_vector(NULL, PENTAD_INT32, 0);
    assert_ok(pentad_qtm_voronoi(ctx, &p.latitudes, &p.longitudes, 1, 32, NULL, &none, NULL));
    assert_fails(
        pentad_qtm_voronoi(ctx, &p.latitudes, &p.longitudes, 1, 0, NULL, &r.distances.view, NULL),
        refused, "nearest");
    assert_fails(
        pentad_qtm_voronoi(ctx, &p.latitudes, &p.longitudes, 1, 0, NULL, &none, &r.distances.view),
        refused, "distances");
}

static void a_staged_search_can_be_cancelled(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const place_columns p = places_on_host(spread_sites(20), 20);
    const pentad_array nearest =
        lay_out_blank(ctx, PENTAD_INT32, 1, (int64_t[]){16 << 20}, STRIDED_ON_HOST).view;
    cancel_calls(ctx, true);
    assert_fails(pentad_qtm_voronoi(ctx, &p.latitudes, &p.longitudes, 11, 0, NULL, &nearest, NULL),
                 PENTAD_ERROR_CANCELLED, "");
    cancel_calls(ctx, false);
    check(ctx, (search){spread_sites(20), 20, .level = 2});
}

static pentad_verification verify(pentad_context *ctx, const search *s, const pentad_array *nearest,
                                  const pentad_array *distances)
{
    const place_columns p = lay_out_places(ctx, s->sites, s->site_count, ON_BACKEND);
    const pentad_array found = copy_to_backend(ctx, nearest);
    pentad_verification report = blank_report();
    assert_ok(pentad_qtm_voronoi_verify(ctx, &p.latitudes, &p.longitudes, s->level, s->first, NULL,
                                        &found, distances, &report));
    return report;
}

static void a_wrong_site_or_distance_fails_verification(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const search s = {spread_sites(50), 50, 5, 1000, 3000, .how = ON_HOST};
    result r;
    assert_ok(run(ctx, &s, &r));
    pentad_verification report = verify(ctx, &s, &r.nearest.view, &r.distances.view);
    assert_true(report.passed && report.checked == s.count && report.bound == 0);

    ((double *)r.distances.view.data)[77] *= 1 + 1e-9;
    report = verify(ctx, &s, &r.nearest.view, &r.distances.view);
    assert_true(!report.passed && report.error == 1 && report.worst == 77);

    int64_t *nearest = r.nearest.view.data;
    nearest[2999] ^= 1;
    nearest[5] = -1;
    nearest[6] = 50;
    report = verify(ctx, &s, &r.nearest.view, NULL);
    assert_true(!report.passed && report.error == 3);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_number_of_sites_shares_out_any_globe),
        cmocka_unit_test(fine_cells_are_shared_out),
        cmocka_unit_test(a_piece_may_start_and_end_anywhere),
        cmocka_unit_test(clustered_sites_share_out_the_globe),
        cmocka_unit_test(sites_may_far_outnumber_cells),
        cmocka_unit_test(sites_along_a_line_take_little_memory),
        cmocka_unit_test(ties_go_to_the_first_site),
        cmocka_unit_test(a_distance_keeps_its_digits_at_a_site_and_opposite_it),
        cmocka_unit_test(a_site_out_of_range_is_named_or_skipped),
        cmocka_unit_test(wrong_arguments_are_refused),
        cmocka_unit_test(a_staged_search_can_be_cancelled),
        cmocka_unit_test(a_wrong_site_or_distance_fails_verification),
    };
    return run_on_every_backend(tests, argc, argv);
}
