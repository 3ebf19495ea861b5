/* Bad input gets an error that names it. */
#include "trial.h"

/* Each starts from a scene that is accepted. */
#define assert_spoils(base, change, words)                                                         \
    do {                                                                                           \
        scene s = base;                                                                            \
        pentad_beamform_destroy(plan_of(ctx, &s));                                                 \
        s.change;                                                                                  \
        pentad_beamform *plan = NULL;                                                              \
        assert_fails(try_plan(ctx, &s, &plan), PENTAD_ERROR_ARGUMENT, words);                      \
        assert_null(plan);                                                                         \
    } while (0)

#define assert_refused(kind, change, words) assert_spoils(small_scene(kind), change, words)

static void wrong_values_are_refused_by_name(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const double degrees[] = {-10, 10}, not_finite[] = {0, NAN};
    assert_refused(CHAIN_RF, probe.elements = 0, "number of elements is 0");
    assert_refused(CHAIN_RF, probe.pitch = -1, "pitch is -1");
    assert_refused(CHAIN_RF, transmits.count = 0, "number of transmits");
    assert_refused(CHAIN_RF, transmits.angles = degrees, "radians");
    assert_refused(CHAIN_RF, transmits.angles = not_finite, "angle 1");
    assert_refused(CHAIN_RF, transmits.time_offsets = not_finite, "time_offsets");
    assert_refused(CHAIN_RF, recording.samples = 1, "number of samples");
    assert_refused(CHAIN_RF, recording.sampling_frequency = 0, "sampling_frequency");
    assert_refused(CHAIN_RF, recording.sampling_frequency = 20, "units");
    assert_refused(CHAIN_RF, recording.sound_speed = NAN, "sound_speed");
    assert_refused(CHAIN_RF, grid.x.count = 0, "along x");
    assert_refused(CHAIN_RF, grid.x.first = 1, "the lesser first");
    assert_refused(CHAIN_RF, grid.z.first = -1e-3, "behind the probe");
    assert_refused(CHAIN_RF, grid.z.last = 1e4, "units");
    assert_refused(CHAIN_RF, options.f_number = -1, "f_number");
    assert_refused(CHAIN_RF, options.precision = PENTAD_FLOAT64, "precision");
    assert_refused(CHAIN_IQ, options.demodulation = PENTAD_BEAMFORM_DEMODULATION_ANALYTIC, "IQ");
    assert_refused(CHAIN_ANALYTIC, recording.center_frequency = 0, "center_frequency");
    assert_refused(CHAIN_BUTTERWORTH, recording.samples = 18, "19 or more");
    assert_refused(CHAIN_BUTTERWORTH, recording.fractional_bandwidth = 60, "bandwidth");
}

static const double zeros[3 * MOST_ELEMENTS], not_numbers[3 * MOST_ELEMENTS] = {0, NAN};

static scene scene_under(layout probe, wave sent, form way)
{
    const trial job = {.probe = probe, .target = {0, 0, 5}, .count = 1, .waves = {sent}};
    return trial_scene(&job, way, CHAIN_RF);
}

static void wrong_probes_are_refused(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const wave flat = PLANE(0);
    const scene convex = scene_under(CONVEX, flat, ORIGIN),
                matrix = scene_under(MATRIX, flat, ORIGIN);
    const scene custom = scene_under(SCATTERED, flat, ORIGIN);
    assert_spoils(convex, probe.kind = 4, "probe.kind is 4");
    assert_spoils(convex, probe.radius = 0, "radius is 0");
    assert_spoils(convex, probe.pitch = 0.45, "more than once round");
    assert_spoils(convex, probe.lens_delay = NAN, "lens_delay");
    assert_spoils(convex, probe.sensitivity = zeros, "not decibels");
    assert_spoils(convex, probe.sensitivity = not_numbers, "sensitivity[1]");
    assert_spoils(matrix, probe.rows = 5, "a divisor of the 48");
    assert_spoils(matrix, probe.row_pitch = -1, "row_pitch is -1");
    assert_spoils(matrix, probe.pitch = 300, "units");
    assert_spoils(custom, probe.positions = NULL, "positions is NULL");
    assert_spoils(custom, probe.positions = not_numbers, "positions[0, 1]");
    assert_spoils(custom, probe.normals = zeros, "normal 0");
}

static void wrong_waves_are_refused(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const wave flat = PLANE(0), lone = ELEMENT(3), behind = {FROM(0, 0, -5)},
               ahead = {ONTO(0, 0, 9)};
    const scene plane = scene_under(LINEAR, flat, ORIGIN),
                element = scene_under(LINEAR, lone, ORIGIN);
    const scene diverging = scene_under(LINEAR, behind, ORIGIN);
    const scene focused = scene_under(LINEAR, ahead, ORIGIN);
    const scene delays = scene_under(LINEAR, flat, DELAYS),
                table = scene_under(LINEAR, flat, TABLE);
    const double far[] = {0, 0, -1e30}, aside[] = {-9e-3, 0, 1e-3},
                 endless[MOST_ELEMENTS] = {INFINITY};
    assert_spoils(plane, transmits.clock = 2, "clock is 2");
    assert_spoils(plane, transmits.elevations = &(double){10}, "elevation 0 is 10 radians");
    assert_spoils(plane, transmits.apodization = zeros, "no element fires in transmit 0");
    assert_spoils(plane, transmits.apodization = not_numbers, "apodization[0, 1]");
    assert_spoils(plane, transmits.weights = not_numbers, "weights[0, 1]");
    assert_spoils(plane, transmits.pulse_delay = 1, "outside the recording");
    assert_spoils(element, transmits.firing_elements = &(int64_t){48}, "from 0 to 47");
    assert_spoils(diverging, transmits.sources = NULL, "sources is NULL");
    assert_spoils(diverging, transmits.sources = far, "or a plane wave");
    assert_spoils(diverging, transmits.sources = &ahead.source.x, "is the wave focused?");
    assert_spoils(focused, transmits.sources = &behind.source.x, "is the wave diverging?");
    assert_spoils(focused, transmits.sources = aside, "within the beams");
    assert_spoils(delays, transmits.kind = 6, "transmits.kind is 6");
    assert_spoils(delays, transmits.delays = NULL, "delays is NULL");
    assert_spoils(delays, transmits.delays = endless, "delays[0, 0] is infinite");
    assert_spoils(table, transmits.times = not_numbers, "times[0, 1]");
}

static void wrong_options_and_grids_are_refused(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    scene tukey = small_scene(CHAIN_RF), sector = tukey;
    tukey.options.window = PENTAD_BEAMFORM_WINDOW_TUKEY;
    assert_spoils(tukey, options.f_number = 0, "leaves the window no width");
    assert_spoils(tukey, options.f_number = 11, "up to 10");
    assert_spoils(tukey, options.taper = 25, "taper is 25");
    assert_spoils(tukey, options.window = 4, "window is 4");
    assert_spoils(tukey, options.interpolation = 4, "interpolation is 4");
    assert_spoils(tukey, options.compounding = 2, "compounding is 2");
    assert_spoils(tukey, options.sensitivity_cutoff = 0.6, "no sensitivity table");
    assert_spoils(tukey, grid.kind = PENTAD_BEAMFORM_GRID_AUTO, "complete_grid");
    assert_spoils(tukey, grid.kind = PENTAD_BEAMFORM_GRID_POINTS, "number of points is 0");
    assert_spoils(tukey, grid.y.count = -1, "along y");
    tukey.grid.y.count = 1 << 14;
    assert_spoils(tukey, grid.x.count = 1 << 14, "number of pixels");

    sector.grid.kind = PENTAD_BEAMFORM_GRID_SECTOR;
    sector.grid.azimuth = (pentad_beamform_axis){-0.5, 0.5, 9};
    sector.grid.range = sector.grid.z;
    assert_spoils(sector, grid.azimuth.last = 45, "use radians");
    assert_spoils(sector, grid.range.first = -1, "range starts at -1");
    assert_spoils(sector, grid.apex[2] = INFINITY, "apex[2]");
    assert_spoils(sector, grid.apex[2] = 0.05, "outside the recording");
}

static void a_grid_outside_the_recording_is_refused(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const pentad_beamform_axis deep = {9e-3, 20e-3, 50}, shallow = {0, 0.2e-3, 5};
    const pentad_beamform_axis aside = {8e-3, 20e-3, 50}, astride = {0.1e-3, 20e-3, 2};
    assert_refused(CHAIN_RF, grid.z = deep, "outside the recording");
    assert_refused(CHAIN_RF, grid.z = shallow, "outside the recording");
    assert_refused(CHAIN_RF, grid.x = aside, "outside the recording");
    assert_refused(CHAIN_RF, grid.z = astride, "outside the recording");
}

static void a_table_that_no_memory_could_hold_is_an_error(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    if (small_cases_only()) skip(); /* A sanitizer's allocator would end the program. */
    scene s = small_scene(CHAIN_RF);
    s.probe.elements = 2;
    s.transmits = (pentad_beamform_transmits){.size = sizeof s.transmits,
                                              .kind = PENTAD_BEAMFORM_WAVE_DELAYS,
                                              .count = 1 << 16,
                                              .delays = test_memory(2 << 16, sizeof(double))};
    s.grid.x.count = s.grid.z.count = 1 << 15;
    pentad_beamform *plan = NULL;
    assert_fails(try_plan(ctx, &s, &plan), PENTAD_ERROR_MEMORY, "no memory");
    assert_null(plan);
}

static void wrong_arrays_are_refused(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const scene s = small_scene(CHAIN_BUTTERWORTH), iq = small_scene(CHAIN_IQ);
    const scene rf = small_scene(CHAIN_RF);
    const pentad_array echoes = silent_echoes(&s, 2), images = blank_images(&s, 2);
    pentad_array inside_echoes = images;
    inside_echoes.data = echoes.data;

    const struct {
        pentad_array echoes, images;
        const char *words;
    } cases[] = {{silent_echoes(&iq, 2), images, "echoes"},
                 {pentad_array_slice(&echoes, 2, 0, 20), images, "echoes"},
                 {pentad_array_select(&echoes, 0, 0), images, "echoes"},
                 {echoes, blank_images(&s, 1), "images"},
                 {echoes, blank_images(&rf, 2), "images"},
                 {echoes, inside_echoes, "overlaps"}};

    pentad_beamform *plan = plan_of(ctx, &s);
    for (size_t k = 0; k < LENGTH(cases); k++)
        assert_fails(pentad_beamform_image(plan, &cases[k].echoes, &cases[k].images),
                     PENTAD_ERROR_ARGUMENT, cases[k].words);
    assert_fails(pentad_beamform_image(NULL, &echoes, &images), PENTAD_ERROR_ARGUMENT, "plan");
    assert_fails(pentad_beamform_image_verify(plan, &echoes, &images, NULL), PENTAD_ERROR_ARGUMENT,
                 "report");
    pentad_beamform_destroy(plan);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(wrong_values_are_refused_by_name),
        cmocka_unit_test(wrong_probes_are_refused),
        cmocka_unit_test(wrong_waves_are_refused),
        cmocka_unit_test(wrong_options_and_grids_are_refused),
        cmocka_unit_test(a_grid_outside_the_recording_is_refused),
        cmocka_unit_test(a_table_that_no_memory_could_hold_is_an_error),
        cmocka_unit_test(wrong_arrays_are_refused),
    };
    return run_on_every_backend(tests, argc, argv);
}
