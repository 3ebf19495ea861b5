/* The tuned sums against the reference, for every size and geometry. */
#include <stdio.h>
#include <stdlib.h>

#include "cases.h"

/* ---- Sizes ---- */

static void any_number_of_frames(void **state)
{
    pentad_context *ctx = begin_cases(state);
    static const int64_t counts[] = {33, 2, 0, 1, 3, 4, 6, 8, 16, 23, 31, 32, 37, 48, 65, 130};
    scene s = fine_scene(CHAIN_IQ);
    s.probe.elements = 5;
    s.grid.x.count = 9;
    s.grid.z.count = 5;
    for (size_t k = 0; k < CASES(counts, 2); k++)
        for (size_t variant = 0; variant < (small_cases_only() ? 2 : VARIANTS); variant++)
            check_noise(ctx, "frames", as_variant(s, variant), counts[k]);
    end_cases();
}

static void frames_beyond_one_batch(void **state)
{
    pentad_context *ctx = begin_cases(state);
    scene s = small_scene(CHAIN_IQ);
    s.probe.elements = 3;
    s.recording.samples = 40;
    s.grid.x = axis_from(-0.3e-3, 0.2e-3, 4);
    s.grid.z = axis_from(2.1e-3, 0.08e-3, 8);
    check_noise(ctx, "batches", s, small_cases_only() ? 70 : 1059);
    end_cases();
}

static void any_size_and_step_of_grid(void **state)
{
    pentad_context *ctx = begin_cases(state);
    static const int64_t sizes[][2] = {{17, 9}, {1, 133}, {133, 1}, {3, 2},  {7, 3},
                                       {8, 16}, {5, 33},  {16, 8},  {33, 17}};
    static const double steps[] = {0.011e-3, 0.07e-3, 0.19e-3};
    for (size_t k = 0; k < CASES(sizes, 1); k++)
        for (size_t j = 0; j < LENGTH(steps); j++) {
            scene s = as_variant(small_scene(CHAIN_IQ), 3 * k + j);
            s.probe.elements = 7;
            s.recording.samples = 250;
            s.grid.x = axis_from(-0.53e-3, steps[j], sizes[k][0]);
            s.grid.z = axis_from(2.1e-3, steps[j], sizes[k][1]);
            check_both_kernels(ctx, "grids", s);
        }
    end_cases();
}

/* The fewer the tiles, the more of the GPU's warps share each: here two, and then one. */
static void large_grids(void **state)
{
    pentad_context *ctx = begin_cases(state);
    if (small_cases_only()) skip();
    for (int64_t rows = 300; rows <= 600; rows *= 2)
        for (int64_t transmits = 1; transmits <= 2; transmits++) {
            scene s = few_terms(0, transmits);
            s.probe.elements = 9;
            s.grid.x = axis_from(-1.5e-3, 0.013e-3, 227);
            s.grid.z = axis_from(2.1e-3, 0.003e-3, rows);
            check_noise(ctx, "large", s, 1);
        }
    end_cases();
}

static void a_lone_element_s_pitch_means_nothing(void **state)
{
    pentad_context *ctx = begin_cases(state);
    scene s = few_terms(0, 3);
    s.probe.elements = 1;
    s.probe.pitch = 1;
    s.recording.samples = 2500;
    check_both_kernels(ctx, "lone", s);
    end_cases();
}

static void any_number_of_elements(void **state)
{
    pentad_context *ctx = begin_cases(state);
    static const int64_t counts[] = {33, 1, 2, 3, 15, 16, 17, 32, 127, 128, 129, 257, 1031};
    for (size_t k = 0; k < CASES(counts, 2); k++) {
        scene s = as_variant(fine_scene(CHAIN_IQ), k);
        if (counts[k] > 100) s.options.interpolation = PENTAD_BEAMFORM_INTERPOLATION_LINEAR;
        s.probe.elements = counts[k];
        s.probe.pitch = 4e-3 / (double)counts[k];
        s.transmits.count = 1;
        s.recording.samples = 70;
        s.grid.x = axis_from(-0.11e-3, 0.043e-3, 6);
        s.grid.z = axis_from(2.63e-3, 0.021e-3, 3);
        s.options.f_number = k % 3 == 0 ? 0 : 0.8;
        check_both_kernels(ctx, "elements", s);
    }
    end_cases();
}

/* The pixels' echoes begin before the first sample and end after the last. */
static void terms_run_off_both_ends_of_short_traces(void **state)
{
    pentad_context *ctx = begin_cases(state);
    static const int64_t lengths[] = {2, 33, 3, 5, 12, 16, 29, 32};
    for (size_t k = 0; k < CASES(lengths, 2); k++) {
        scene s = small_scene(CHAIN_IQ);
        s.probe.elements = 4;
        s.transmits.count = 1;
        s.recording.samples = lengths[k];
        s.recording.start_time = 4.03e-6;
        s.grid.x = axis_from(-0.11e-3, 0.05e-3, 4);
        s.grid.z = axis_from(2.6e-3, 0.037e-3, lengths[k] + 20);
        for (size_t variant = 0; variant < (small_cases_only() ? 2 : VARIANTS); variant++)
            check_both_kernels(ctx, "trace ends", as_variant(s, variant));
    }
    end_cases();
}

/* ---- Probes, grids and apertures ---- */

static scene with_probe(scene s, pentad_beamform_probe_kind kind)
{
    s.probe.kind = kind;
    s.probe.elements = 18;
    s.probe.radius = 6e-3;
    s.probe.rows = kind == PENTAD_BEAMFORM_PROBE_MATRIX ? 3 : 1;
    if (kind != PENTAD_BEAMFORM_PROBE_CUSTOM) return s;

    double *positions = test_memory(3 * s.probe.elements, sizeof *positions);
    double *normals = test_memory(3 * s.probe.elements, sizeof *normals);
    for (int64_t k = 0; k < 3 * s.probe.elements; k++) {
        positions[k] = k % 3 == 2 ? random_uniform(-0.4e-3, 0.1e-3) : random_uniform(-1e-3, 2e-3);
        normals[k] = k % 3 == 2 ? 2 : random_uniform(-0.7, 0.7);
    }
    s.probe.positions = positions;
    s.probe.normals = normals;
    return s;
}

enum { PLANE, VOLUME, SIDE_PLANE, SECTOR, ORDERED_POINTS, SHUFFLED_POINTS, GRIDS };

static scene with_grid(scene s, int grid)
{
    if (grid == VOLUME || grid == SIDE_PLANE) {
        s.grid.x = axis_from(-0.21e-3, 0.043e-3, grid == VOLUME ? 9 : 1);
        s.grid.y = axis_from(-0.1e-3, 0.05e-3, grid == VOLUME ? 5 : 19);
        s.grid.z.count = 5;
    } else if (grid == SECTOR) {
        s.grid.kind = PENTAD_BEAMFORM_GRID_SECTOR;
        s.grid.azimuth = axis_from(0.1, 0.013, 17);
        s.grid.range = axis_from(3.6e-3, 0.021e-3, 9);
        s.grid.apex[1] = 0.1e-3;
        s.grid.apex[2] = -1e-3;
    } else if (grid != PLANE) {
        enum { POINTS = 149, SHUFFLE = 61 };

        double (*points)[3] = test_memory(POINTS, sizeof *points);
        for (int k = 0; k < POINTS; k++) {
            const int place = grid == SHUFFLED_POINTS ? k * SHUFFLE % POINTS : k;
            points[k][0] = 0.4e-3 * sin(0.1 * place);
            points[k][1] = 0.2e-3 * cos(0.1 * place);
            points[k][2] = 2e-3 + 0.013e-3 * place;
        }
        s.grid.kind = PENTAD_BEAMFORM_GRID_POINTS;
        s.grid.points = points[0];
        s.grid.point_count = POINTS;
    }
    return s;
}

static void any_probe_on_any_grid(void **state)
{
    pentad_context *ctx = begin_cases(state);
    for (int probe = 0; probe <= PENTAD_BEAMFORM_PROBE_CUSTOM; probe++)
        for (int grid = 0; grid < GRIDS; grid++) {
            if (small_cases_only() && grid % 4 != probe) continue;
            scene s = with_grid(with_probe(fine_scene(CHAIN_IQ), probe), grid);
            s.transmits.count = 1;
            s.transmits.elevations = (double[]){0.1};
            s.options.window = (probe + grid) % 3 == 0 ? PENTAD_BEAMFORM_WINDOW_HAMMING
                                                       : PENTAD_BEAMFORM_WINDOW_BOXCAR;
            char what[64];
            snprintf(what, sizeof what, "probe %d, grid %d", probe, grid);
            check_both_kernels(ctx, what, as_variant(s, (size_t)probe * GRIDS + (size_t)grid));
        }
    end_cases();
}

static void any_window_and_sensitivity(void **state)
{
    pentad_context *ctx = begin_cases(state);
    double table[PENTAD_BEAMFORM_SENSITIVITIES];
    for (int k = 0; k < PENTAD_BEAMFORM_SENSITIVITIES; k++)
        table[k] = 3 * pow(sin(PI * k / 100), 4);

    static const struct {
        const char *name;
        pentad_beamform_window window;
        bool is_sensitive;
        double f_number, taper, cutoff;
    } cases[] = {{"Hann, sensitivity", PENTAD_BEAMFORM_WINDOW_HANN, true, 0.8, 0.25, 0},
                 {"Hann", PENTAD_BEAMFORM_WINDOW_HANN, false, 1.5, 0.25, 0},
                 {"Hamming", PENTAD_BEAMFORM_WINDOW_HAMMING, false, 1, 0.25, 0},
                 {"Tukey", PENTAD_BEAMFORM_WINDOW_TUKEY, false, 1, 0.25, 0},
                 {"steep Tukey", PENTAD_BEAMFORM_WINDOW_TUKEY, false, 1, 0.01, 0},
                 {"sensitivity", PENTAD_BEAMFORM_WINDOW_BOXCAR, true, 0, 0.25, 0},
                 {"cut-off", PENTAD_BEAMFORM_WINDOW_BOXCAR, true, 0, 0.25, 2},
                 {"F = 0", PENTAD_BEAMFORM_WINDOW_BOXCAR, false, 0, 0.25, 0},
                 {"F = 8", PENTAD_BEAMFORM_WINDOW_HAMMING, false, 8, 0.25, 0}};

    for (size_t k = 0; k < CASES(cases, 1); k++) {
        scene s = fine_scene(CHAIN_IQ);
        s.transmits.count = 1;
        s.probe.sensitivity = cases[k].is_sensitive ? table : NULL;
        s.options.window = cases[k].window;
        s.options.f_number = cases[k].f_number;
        s.options.taper = cases[k].taper;
        s.options.sensitivity_cutoff = cases[k].cutoff;
        check_both_kernels(ctx, cases[k].name, as_variant(s, k));
        check_both_kernels(ctx, cases[k].name, as_variant(s, k + 1));
    }
    end_cases();
}

/* Round numbers put elements exactly on the edges of apertures, and pixels on the elements. */
static void pixels_on_edges_and_on_elements(void **state)
{
    pentad_context *ctx = begin_cases(state);
    scene s = small_scene(CHAIN_IQ);
    s.recording.start_time = -1.01e-6;
    s.grid.x = axis_from(-0.6e-3, 0.05e-3, 19);
    s.grid.z = axis_from(0, 0.1e-3, 7);
    s.options.f_number = 1;
    check_both_kernels(ctx, "round numbers", s);
    s.options.window = PENTAD_BEAMFORM_WINDOW_HAMMING;
    check_both_kernels(ctx, "round numbers, Hamming", s);
    s.options.window = PENTAD_BEAMFORM_WINDOW_BOXCAR;
    s.options.f_number = 0;
    check_both_kernels(ctx, "round numbers, F = 0", s);
    end_cases();
}

/* ---- Transmits ---- */

static void any_number_of_transmits_coherent_or_not(void **state)
{
    pentad_context *ctx = begin_cases(state);
    static const int64_t counts[] = {29, 1, 2, 3, 4, 5, 8, 9, 26, 27};
    for (size_t k = 0; k < CASES(counts, 1); k++) {
        scene s = few_terms(k, counts[k]);
        check_both_kernels(ctx, "coherent", s);
        if (counts[k] > 16) check_noise(ctx, "coherent", s, 2);
        s.options.compounding = PENTAD_BEAMFORM_COMPOUNDING_INCOHERENT;
        if (k % 3 == 0) check_both_kernels(ctx, "incoherent", s);
    }
    end_cases();
}

/* Each is of either sign. One transmit has none, and another none in half of the pixels. */
static void transmits_take_weights_of_any_size(void **state)
{
    pentad_context *ctx = begin_cases(state);
    static const double sizes[] = {1e12, 1, 1e-20, 1e5, 1e-7};
    for (size_t k = 0; k < CASES(sizes, 1); k++) {
        scene s = few_terms(k, k % 2 == 0 ? 4 : 19);
        const int64_t pixels = pixels_of(&s), count = s.transmits.count * pixels;
        double *weights = test_memory(count, sizeof *weights);
        for (int64_t j = pixels * 3 / 2; j < count; j++)
            weights[j] = j % 7 == 0 ? 0 : sizes[k] * random_uniform(-1, 1);
        s.transmits.weights = weights;
        if (k >= 2) s.options.window = PENTAD_BEAMFORM_WINDOW_HANN;
        char what[64];
        snprintf(what, sizeof what, "weights near %g", sizes[k]);
        check_both_kernels(ctx, what, s);
    }
    end_cases();
}

/* Neighbouring pixels' times are close, or far apart and partly outside the recording. */
static void tables_of_times_may_be_smooth_or_rough(void **state)
{
    pentad_context *ctx = begin_cases(state);
    static const double roughness[] = {6e-6, 0.02e-6, 0.5e-6};
    for (size_t k = 0; k < CASES(roughness, 1); k++) {
        scene s = few_terms(k, 3);
        s.transmits.kind = PENTAD_BEAMFORM_WAVE_TABLE;
        s.transmits.times =
            random_values(3 * pixels_of(&s), 2e-6 - roughness[k], 2e-6 + roughness[k]);
        check_both_kernels(ctx, "table", s);
    }
    end_cases();
}

/* The GPU counts the arrivals of a run of transmits from its first, in 32 bits. */
static void transmits_may_arrive_thousands_of_samples_apart(void **state)
{
    pentad_context *ctx = begin_cases(state);
    scene s = few_terms(0, 7);
    s.transmits.time_offsets = (double[]){0, 25e-6, 26e-6, 1e-6, 250e-6, 225e-6, 0};
    s.recording.samples = 5200;
    check_both_kernels(ctx, "far apart", s);
    end_cases();
}

static void every_kind_of_wave_in_one_sequence(void **state)
{
    pentad_context *ctx = begin_cases(state);
    scene s = few_terms(0, 6);
    s.transmits.kinds = (pentad_beamform_wave_kind[]){
        PENTAD_BEAMFORM_WAVE_FOCUSED, PENTAD_BEAMFORM_WAVE_DIVERGING, PENTAD_BEAMFORM_WAVE_TABLE,
        PENTAD_BEAMFORM_WAVE_ELEMENT, PENTAD_BEAMFORM_WAVE_DELAYS,    PENTAD_BEAMFORM_WAVE_PLANE};
    s.transmits.sources = (double[6 * 3]){-0.2e-3, 0, 2.7e-3, 1e-3, 0, -2e-3};
    s.transmits.firing_elements = (int64_t[6]){[3] = 4};
    s.transmits.delays = random_values(6 * s.probe.elements, 0, 0.5e-6);
    s.transmits.times = random_values(6 * pixels_of(&s), 2e-6, 2.05e-6);
    check_both_kernels(ctx, "mixed waves", as_variant(s, 0));
    check_both_kernels(ctx, "mixed waves", as_variant(s, 1));
    end_cases();
}

/* Most beams miss most pixels, and some pixels have none. */
static void a_scan_of_focused_beams(void **state)
{
    pentad_context *ctx = begin_cases(state);

    enum { BEAMS = 19 };

    double foci[BEAMS][3] = {0};
    for (int t = 0; t < BEAMS; t++) {
        foci[t][0] = (t - 9) * 0.11e-3;
        foci[t][2] = 2.7e-3;
    }
    for (size_t k = 0; k < (small_cases_only() ? 1 : 2); k++) {
        scene s = few_terms(k, BEAMS);
        s.probe.pitch = 0.7e-3;
        s.transmits.kind = PENTAD_BEAMFORM_WAVE_FOCUSED;
        s.transmits.sources = foci[0];
        s.grid.x = axis_from(-2.1e-3, 0.053e-3, 70);
        s.grid.z = axis_from(2.63e-3, 0.031e-3, k == 0 ? 3 : 9);
        check_both_kernels(ctx, "focused", s);
    }
    end_cases();
}

/* ---- Long delays ---- */

/* Plain float32 delays would be wrong by a hundredth of a sample here. */
static void late_echoes_keep_their_accuracy(void **state)
{
    pentad_context *ctx = begin_cases(state);
    scene s = fine_scene(CHAIN_IQ);
    s.transmits.angles = (double[]){0.001, -0.002};
    s.recording.start_time = 2 * 5.0 / 1540;
    s.grid.z = axis_from(5.002, 0.021e-3, 9);
    check_both_kernels(ctx, "late", s);
    end_cases();
}

/* Seen from in line with a probe, every lag is long: either side of float32's limit, and far past.
 */
static void long_lags_keep_their_accuracy(void **state)
{
    pentad_context *ctx = begin_cases(state);
    static const double radii[] = {0.5, 0.01, 0.017, 0.018, 0.048, 0.05, 0.066, 0.067, 0.12};
    for (size_t k = 0; k < CASES(radii, 1); k++)
        for (size_t variant = 2; variant < 6; variant++) {
            scene s = as_variant(fine_scene(CHAIN_IQ), variant == 2   ? 6
                                                       : variant == 5 ? 0
                                                                      : variant);
            const double radius = radii[k];
            s.probe.kind = PENTAD_BEAMFORM_PROBE_CUSTOM;
            s.probe.elements = 4;
            s.probe.positions = (double[]){radius,          0, 0, radius - 0.3e-3, 0, 0,
                                           radius - 0.7e-3, 0, 0, -radius,         0, 0};
            s.transmits.angles = NULL;
            s.recording.center_frequency = variant < 4 ? 20e6 : 5.1e6;
            s.grid.x = axis_from(radius + 3e-3, 0.043e-3, 9);
            s.options.f_number = k % 2 == 0 ? 0 : 0.2;
            s.options.window =
                k % 2 == 0 ? PENTAD_BEAMFORM_WINDOW_BOXCAR : PENTAD_BEAMFORM_WINDOW_HAMMING;
            char what[64];
            snprintf(what, sizeof what, "lags of %g m", radius);
            check_both_kernels(ctx, what, s);
        }
    end_cases();
}

/* ---- The choice of kernel ---- */

static int64_t least_float16_frames(pentad_context *ctx, const scene *s)
{
    pentad_beamform *plan = plan_of(ctx, s);
    pentad_beamform_info info;
    assert_ok(pentad_beamform_describe(plan, &info, sizeof info));
    pentad_beamform_destroy(plan);
    assert_int_equal(info.precision, info.least_float16_frames ? PENTAD_FLOAT16 : PENTAD_FLOAT32);
    return info.least_float16_frames;
}

static void tensor_cores_take_batches_on_fine_grids_unless_told_otherwise(void **state)
{
    pentad_context *ctx = begin_cases(state);
    if (backend_under_test() != PENTAD_BACKEND_CUDA) skip();
    scene fine = fine_scene(CHAIN_IQ);
    fine.options.precision = PENTAD_FLOAT16;
    fine.grid.x = axis_from(-2e-3, 0.016e-3, 250);
    fine.grid.z = axis_from(1e-3, 0.016e-3, 250);
    scene coarse = fine;
    coarse.recording.samples = 20000;
    coarse.grid.z = axis_from(1e-3, 3e-3, 250);
    coarse.grid.x = axis_from(-0.2, 1.6e-3, 250);
    assert_int_equal(least_float16_frames(ctx, &fine), 6);
    assert_int_equal(least_float16_frames(ctx, &coarse), 6);

    pentad_beamform *plan = NULL;
    setenv("PENTAD_BANDED_FRAMES", "many", 1);
    assert_int_equal(try_plan(ctx, &fine, &plan), PENTAD_ERROR_ARGUMENT);

    unsetenv("PENTAD_BANDED_FRAMES");
    assert_in_range(least_float16_frames(ctx, &fine), 2, 16);
    assert_int_equal(least_float16_frames(ctx, &coarse), 0);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_number_of_frames),
        cmocka_unit_test(frames_beyond_one_batch),
        cmocka_unit_test(any_size_and_step_of_grid),
        cmocka_unit_test(large_grids),
        cmocka_unit_test(a_lone_element_s_pitch_means_nothing),
        cmocka_unit_test(any_number_of_elements),
        cmocka_unit_test(terms_run_off_both_ends_of_short_traces),
        cmocka_unit_test(any_probe_on_any_grid),
        cmocka_unit_test(any_window_and_sensitivity),
        cmocka_unit_test(pixels_on_edges_and_on_elements),
        cmocka_unit_test(any_number_of_transmits_coherent_or_not),
        cmocka_unit_test(transmits_take_weights_of_any_size),
        cmocka_unit_test(tables_of_times_may_be_smooth_or_rough),
        cmocka_unit_test(transmits_may_arrive_thousands_of_samples_apart),
        cmocka_unit_test(every_kind_of_wave_in_one_sequence),
        cmocka_unit_test(a_scan_of_focused_beams),
        cmocka_unit_test(late_echoes_keep_their_accuracy),
        cmocka_unit_test(long_lags_keep_their_accuracy),
        cmocka_unit_test(tensor_cores_take_batches_on_fine_grids_unless_told_otherwise),
    };
    return run_on_every_backend(tests, argc, argv);
}
