/* Where elements and pixels are, and the grid that a recording gets when none is chosen. */
#include "trial.h"

static const double half_wavelength = 1540 / 15e6 / 2;

static void a_probe_says_where_its_elements_are_and_face(void **state)
{
    context_or_skip(state);
    for (layout probe = LINEAR; probe <= SCATTERED; probe++) {
        const trial job = {.probe = probe, .target = {0, 0, 5}, .count = 1};
        const scene s = trial_scene(&job, ORIGIN, CHAIN_RF);
        point positions[MOST_ELEMENTS], normals[MOST_ELEMENTS];
        assert_ok(pentad_beamform_probe_elements(&s.probe, &positions->x, NULL));
        assert_ok(pentad_beamform_probe_elements(&s.probe, NULL, &normals->x));
        for (int e = 0; e < MOST_ELEMENTS; e++) {
            const point r = layout_element(probe, e), ahead = {0, 0, 1};
            const point outward = {r.x / s.probe.radius, 0, r.z / s.probe.radius + 1};
            assert_at_most(distance(positions[e], r), 1e-15);
            assert_at_most(distance(normals[e], probe == CONVEX ? outward : ahead), 1e-12);
        }
    }
}

static double along(pentad_beamform_axis axis, int64_t k)
{
    return axis.first + (axis.last - axis.first) * (double)k / (double)(axis.count - 1);
}

static void volumes_and_sectors_are_their_lists_of_points(void **state)
{
    pentad_context *ctx = context_or_skip(state);

    enum { ROWS = 5, LINES = 3, COLUMNS = 4, POINTS = ROWS * LINES * COLUMNS };

    scene s = small_scene(CHAIN_IQ);
    s.probe.kind = PENTAD_BEAMFORM_PROBE_MATRIX;
    s.probe.rows = 3;
    s.transmits.elevations = s.transmits.angles;
    const pentad_beamform_grid g = {.size = sizeof g,
                                    .x = {-1.1 * MM, 2.3 * MM, COLUMNS},
                                    .y = {-0.4 * MM, 1.7 * MM, LINES},
                                    .z = {2.1 * MM, 6.3 * MM, ROWS},
                                    .azimuth = {-0.31, 0.43, (int64_t)LINES * COLUMNS},
                                    .range = {4.1 * MM, 8.3 * MM, ROWS},
                                    .apex = {0.2 * MM, 0.3 * MM, -2 * MM}};
    const pentad_array echoes = noise_echoes(&s, 1);
    for (int kind = 0; kind <= PENTAD_BEAMFORM_GRID_SECTOR; kind++) {
        point points[POINTS];
        for (int k = 0; k < POINTS; k++) {
            const int row = k / (LINES * COLUMNS), rest = k % (LINES * COLUMNS);
            const double range = along(g.range, row), angle = along(g.azimuth, rest);
            points[k] =
                (point){along(g.x, k % COLUMNS), along(g.y, rest / COLUMNS), along(g.z, row)};
            if (kind == PENTAD_BEAMFORM_GRID_SECTOR)
                points[k] = (point){g.apex[0] + range * sin(angle), g.apex[1],
                                    g.apex[2] + range * cos(angle)};
        }
        s.grid = g;
        s.grid.kind = (pentad_beamform_grid_kind)kind;
        const pentad_array image = image_of(ctx, &s, &echoes);
        s.grid.kind = PENTAD_BEAMFORM_GRID_POINTS;
        s.grid.points = &points->x;
        s.grid.point_count = POINTS;
        const pentad_array listed = image_of(ctx, &s, &echoes);
        assert_at_most(relative_difference(&image, &listed), 1e-4);
    }
}

/* ---- Completion ---- */

/* Its recording runs from 2 to 20 mm, after a lens. */
static scene open_scene(trial job, form way)
{
    job.target.z = 5;
    job.lens_delay = 1e-6;
    scene s = trial_scene(&job, way, CHAIN_IQ);
    s.transmits.time_offsets = NULL;
    s.recording.sampling_frequency = 200 / (2 * 18 * MM / speed);
    s.recording.center_frequency = 15e6;
    s.recording.samples = 201;
    s.recording.start_time = job.lens_delay + 2 * 2 * MM / speed;
    pentad_beamform_grid_init(&s.grid, sizeof s.grid);
    s.grid.kind = PENTAD_BEAMFORM_GRID_AUTO;
    return s;
}

static pentad_status complete(scene *s)
{
    return pentad_beamform_complete_grid(&s->probe, &s->transmits, &s->recording, &s->options,
                                         &s->grid);
}

static void assert_axis(pentad_beamform_axis axis, double first, double last, double step)
{
    assert_at_most(fabs(axis.first - first) + fabs(axis.last - last), step / 2);
    assert_at_most(fabs((last - first) / (double)(axis.count - 1) / step - 0.95), 0.051);
}

static const trial compound = {
    .probe = LINEAR, .count = 3, .waves = {PLANE(-16), PLANE(0), PLANE(16)}};

static void a_linear_array_gets_its_own_strip_down_to_the_last_sample(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    for (form way = FIRST_FIRE; way <= ORIGIN; way++) {
        scene s = open_scene(compound, way);
        assert_ok(complete(&s));
        assert_true(s.grid.kind == PENTAD_BEAMFORM_GRID_CARTESIAN && s.grid.y.count == 0);
        assert_axis(s.grid.x, -7.05 * MM, 7.05 * MM, half_wavelength);
        assert_axis(s.grid.z, 2 * MM, 20 * MM, half_wavelength);
        pentad_beamform_destroy(plan_of(ctx, &s));
    }
}

static void real_images_get_finer_rows_and_light_reaches_twice_as_deep(void **state)
{
    context_or_skip(state);
    scene s = open_scene(compound, TABLE);
    s.transmits.times = NULL;
    s.recording.signal = PENTAD_BEAMFORM_SIGNAL_RF;
    assert_ok(complete(&s));
    assert_axis(s.grid.z, 4 * MM, 40 * MM, half_wavelength / 4);
}

static void a_convex_array_gets_a_sector_from_its_centre_however_it_is_given(void **state)
{
    context_or_skip(state);
    const trial job = {.probe = CONVEX, .count = 1, .waves = {{FROM(0, 0, -20)}}};
    for (int is_custom = 0; is_custom < 2; is_custom++) {
        scene s = open_scene(job, FIRST_FIRE);
        point positions[MOST_ELEMENTS], normals[MOST_ELEMENTS];
        assert_ok(pentad_beamform_probe_elements(&s.probe, &positions->x, &normals->x));
        s.probe.positions = &positions->x;
        s.probe.normals = &normals->x;
        if (is_custom) s.probe.kind = PENTAD_BEAMFORM_PROBE_CUSTOM;
        assert_ok(complete(&s));
        assert_int_equal(s.grid.kind, PENTAD_BEAMFORM_GRID_SECTOR);
        assert_at_most(fabs(s.grid.apex[0]) + fabs(s.grid.apex[2] + 20 * MM), 1e-12);
        assert_axis(s.grid.range, 22 * MM, 40 * MM, half_wavelength);
        assert_axis(s.grid.azimuth, -0.52875, 0.52875, half_wavelength / (31 * MM));
    }
}

static void only_waves_that_fan_out_get_a_sector(void **state)
{
    context_or_skip(state);

    static const struct {
        trial job;
        double first, last; /* Degrees, or 0 for no sector. */
    } cases[] = {
        {{.probe = PHASED,
          .count = 2,
          .waves = {{ONTO(-10, 0, 17.3205)}, {ONTO(12.8558, 0, 15.3209)}}},
         -30,
         40},
        {{.probe = PHASED, .count = 1, .waves = {{FROM(0, 0, -2)}}}, -45, 45},
        {{.probe = PHASED, .count = 2, .waves = {PLANE(-35), PLANE(35)}}, -35, 35},
        {{.probe = LINEAR, .count = 2, .waves = {{ONTO(-7, 0, 9), .idle = 30}, {ONTO(7, 0, 9)}}},
         0,
         0},
        {{.probe = LINEAR, .count = 2, .waves = {ELEMENT(0), ELEMENT(47)}}, 0, 0}};

    for (size_t k = 0; k < LENGTH(cases); k++)
        for (form way = FIRST_FIRE; way <= DELAYS; way++) {
            scene s = open_scene(cases[k].job, way);
            assert_ok(complete(&s));
            assert_int_equal(s.grid.kind == PENTAD_BEAMFORM_GRID_SECTOR, cases[k].last != 0);
            assert_at_most(fabs(s.grid.azimuth.first / DEGREE - cases[k].first), 0.01);
            assert_at_most(fabs(s.grid.azimuth.last / DEGREE - cases[k].last), 0.01);

            double f_number;
            assert_ok(pentad_beamform_suggest_f_number(&s.probe, &s.transmits, &s.recording,
                                                       &s.grid, NULL, &f_number));
            assert_true(f_number == (cases[k].last != 0 ? 0 : 1.5));
        }
}

static void a_matrix_gets_a_volume_and_no_grid_is_huge_or_tiny(void **state)
{
    context_or_skip(state);
    const trial job = {.probe = MATRIX, .count = 1};
    scene small = open_scene(job, ORIGIN), large = small;
    small.recording.center_frequency /= 3;
    scene flat = small;
    flat.probe.rows = 1;
    assert_ok(complete(&small));
    assert_ok(complete(&flat));
    assert_axis(small.grid.y, -1.75 * MM, 1.75 * MM, 3 * half_wavelength);
    assert_int_equal(flat.grid.x.count, 256);

    large.probe.pitch = large.probe.row_pitch = 5 * MM;
    large.recording.samples = 100000;
    scene deep = large;
    deep.probe.rows = 1;
    assert_ok(complete(&large));
    assert_ok(complete(&deep));
    assert_in_range(large.grid.x.count * large.grid.y.count * large.grid.z.count, 1 << 18, 1 << 21);
    assert_true(deep.grid.y.count == 0 && deep.grid.z.count == 2048);
}

static void a_ring_gets_the_square_that_it_encloses(void **state)
{
    context_or_skip(state);
    const trial job = {.probe = SCATTERED, .count = 1, .waves = {ELEMENT(0)}};
    scene s = open_scene(job, FIRST_FIRE);
    point positions[MOST_ELEMENTS], normals[MOST_ELEMENTS];
    for (int e = 0; e < MOST_ELEMENTS; e++) {
        normals[e] = (point){sin(2 * PI * e / MOST_ELEMENTS), 0, cos(2 * PI * e / MOST_ELEMENTS)};
        positions[e] = (point){-8 * MM * normals[e].x, 0, -8 * MM * normals[e].z};
    }
    s.probe.positions = &positions->x;
    s.probe.normals = &normals->x;
    assert_ok(complete(&s));
    assert_axis(s.grid.x, -8 * MM, 8 * MM, half_wavelength);
    assert_axis(s.grid.z, -8 * MM, 8 * MM, half_wavelength);
}

static void axes_that_are_given_stay_and_choose_the_kind(void **state)
{
    context_or_skip(state);
    const pentad_beamform_axis given = {0.01, 0.02, 7};
    scene s = open_scene(compound, ORIGIN), mixed = s, early = s;
    s.grid.range = mixed.grid.range = mixed.grid.x = given;
    assert_ok(complete(&s));
    assert_true(s.grid.kind == PENTAD_BEAMFORM_GRID_SECTOR && s.grid.azimuth.count > 1);
    assert_memory_equal(&s.grid.range, &given, sizeof given);

    assert_fails(complete(&mixed), PENTAD_ERROR_ARGUMENT, "mixes kinds");
    early.recording.start_time = -1;
    assert_fails(complete(&early), PENTAD_ERROR_ARGUMENT, "start time");
    assert_int_equal(early.grid.kind, PENTAD_BEAMFORM_GRID_AUTO);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_probe_says_where_its_elements_are_and_face),
        cmocka_unit_test(volumes_and_sectors_are_their_lists_of_points),
        cmocka_unit_test(a_linear_array_gets_its_own_strip_down_to_the_last_sample),
        cmocka_unit_test(real_images_get_finer_rows_and_light_reaches_twice_as_deep),
        cmocka_unit_test(a_convex_array_gets_a_sector_from_its_centre_however_it_is_given),
        cmocka_unit_test(only_waves_that_fan_out_get_a_sector),
        cmocka_unit_test(a_matrix_gets_a_volume_and_no_grid_is_huge_or_tiny),
        cmocka_unit_test(a_ring_gets_the_square_that_it_encloses),
        cmocka_unit_test(axes_that_are_given_stay_and_choose_the_kind),
    };
    return run_on_every_backend(tests, argc, argv);
}
