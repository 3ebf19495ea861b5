/* What each term of the sum reads and how much it weighs, against the formulas. */
#include "trial.h"

/* ---- Reading a trace ---- */

/* One element at the origin, with a pixel on each of the first samples. */
static scene scene_of_one_trace(int64_t samples, int64_t pixels)
{
    scene s = small_scene(CHAIN_RF);
    s.probe.elements = 1;
    pentad_beamform_transmits_init(&s.transmits, sizeof s.transmits);
    s.recording.samples = samples;
    s.recording.start_time = 0;
    const double step = s.recording.sound_speed / s.recording.sampling_frequency / 2;
    s.grid.x = (pentad_beamform_axis){0, 0, 1};
    s.grid.z = (pentad_beamform_axis){0, (double)(pixels - 1) * step, pixels};
    return s;
}

static void a_ramp_is_interpolated_and_ends_with_the_recording(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    scene s = scene_of_one_trace(10, 14);
    s.recording.start_time = 1.75 / s.recording.sampling_frequency;
    const pentad_array echoes = silent_echoes(&s, 1);
    for (int n = 0; n < 10; n++) ((float *)echoes.data)[n] = (float)(5 + n);

    const float *image = image_of(ctx, &s, &echoes).data;
    for (int k = 0; k < 14; k++)
        assert_at_most(fabs(image[k] - (k >= 2 && k <= 10 ? 5 + k - 1.75 : 0)), 1e-5);
}

/* An impulse on the last sample but one, read from 0.3 past each sample. */
static void each_interpolator_has_its_impulse_response(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    static const double responses[][5] = {
        /* The impulse is 3.7, 2.7, 1.7, 0.7 and -0.3 samples on. */
        [PENTAD_BEAMFORM_INTERPOLATION_NEAREST] = {0, 0, 0, 0, 1},
        [PENTAD_BEAMFORM_INTERPOLATION_LINEAR] = {0, 0, 0, 0.3, 0.7},
        [PENTAD_BEAMFORM_INTERPOLATION_CUBIC] = {0, 0, -0.0315, 0.2895, 0.8155},
        [PENTAD_BEAMFORM_INTERPOLATION_LANCZOS] = {0, 0.010424, -0.083231, 0.335810, 0.844343}};
    scene s = scene_of_one_trace(6, 6);
    s.recording.start_time = -0.3 / s.recording.sampling_frequency;
    const pentad_array echoes = silent_echoes(&s, 1);
    ((float *)echoes.data)[4] = 1;
    for (size_t way = 0; way < LENGTH(responses); way++) {
        s.options.interpolation = (pentad_beamform_interpolation)way;
        const float *image = image_of(ctx, &s, &echoes).data;
        for (int k = 0; k < 5; k++) assert_at_most(fabs(image[k] - responses[way][k]), 1e-4);
        assert_true(image[5] == 0);
    }
}

/* ---- Receive weights ---- */

/* At F = 1 and a depth of 2 k pitches, the aperture's edges fall exactly on elements. */
static void an_aperture_includes_its_edges(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    scene s = small_scene(CHAIN_RF);
    s.transmits.count = 1;
    s.recording.start_time = -1e-6;
    s.options.f_number = 1;
    s.grid.x = (pentad_beamform_axis){-3e-3, 3e-3, 21};
    s.grid.z = (pentad_beamform_axis){0, 3e-3, 6};
    const pentad_array echoes = silent_echoes(&s, 1);
    for (int64_t k = 0; k < floats_in(&echoes); k++) ((float *)echoes.data)[k] = 1;

    const float *image = image_of(ctx, &s, &echoes).data;
    for (int row = 0; row < 6; row++)
        for (int column = 0; column < 21; column++) {
            const double elements = 1 + fmin(row, column) + fmin(row, 20 - column);
            assert_at_most(fabs(image[row * 21 + column] - elements), 1e-5);
        }
}

typedef double weight_formula(double angle, const pentad_beamform_options *options);

/* Frame e has ones in element e's trace alone, so its image is that element's weights. */
static void assert_weights(pentad_context *ctx, layout probe, scene s, weight_formula *formula)
{
    enum { POINTS = 150, STRIDE = 11, FRAMES = 5 };

    point points[POINTS];
    for (int k = 0; k < POINTS; k++)
        points[k] =
            (point){random_uniform(-12, 12) * MM, random_uniform(-3, 3) * MM * (probe >= MATRIX),
                    random_uniform(-1, 12) * MM};
    s.grid.points = &points->x;
    s.grid.point_count = POINTS;
    s.recording.sampling_frequency = 2e6;
    s.recording.start_time = -2e-6;
    s.recording.samples = 60;
    const pentad_array echoes = silent_echoes(&s, FRAMES);
    float (*traces)[MOST_ELEMENTS][60] = echoes.data;
    for (int64_t f = 0; f < FRAMES; f++)
        for (int n = 0; n < 60; n++) traces[f][f * STRIDE][n] = 1;

    const float (*images)[POINTS] = image_of(ctx, &s, &echoes).data;
    int heard = 0;
    for (int64_t f = 0; f < FRAMES; f++) {
        const point r = layout_element(probe, f * STRIDE);
        point n = {0, 0, 1};
        if (probe == CONVEX) n = (point){r.x, 0, r.z + s.probe.radius};
        if (probe == SCATTERED) n = ((const point *)s.probe.normals)[f * STRIDE];
        for (int k = 0; k < POINTS; k++) {
            const point p = points[k];
            const double along = (p.x - r.x) * n.x + (p.y - r.y) * n.y + (p.z - r.z) * n.z;
            const double angle = acos(along / distance(p, r) / distance(n, (point){0}));
            assert_at_most(fabs(images[f][k] - formula(angle, &s.options)), 2e-4);
            heard += images[f][k] != 0;
        }
    }
    assert_in_range(heard, 30, FRAMES * POINTS - 30);
}

static scene scene_of_one_wave(layout probe)
{
    const trial job = {.probe = probe, .target = {0, 0, 5}, .count = 1, .waves = {PLANE(0)}};
    scene s = trial_scene(&job, ORIGIN, CHAIN_RF);
    s.options.interpolation = PENTAD_BEAMFORM_INTERPOLATION_LINEAR;
    point *normals = test_memory(MOST_ELEMENTS, sizeof *normals);
    for (int e = 0; e < MOST_ELEMENTS; e++) normals[e] = (point){sin(e), 0.5 * cos(e), 2};
    s.probe.normals = &normals->x;
    return s;
}

static double window(double angle, const pentad_beamform_options *options)
{
    const double q = 2 * options->f_number * tan(angle), taper = options->taper;
    if (angle > PI / 2 || q > 1) return 0;
    const double windows[] = {1, pow(cos(PI * q / 2), 2), 0.53836 + 0.46164 * cos(PI * q),
                              q < 1 - taper ? 1 : pow(sin(PI * (1 - q) / (2 * taper)), 2)};
    return windows[options->window];
}

static void windows_span_the_f_numbers_cone_about_each_elements_normal(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    static const layout probes[] = {LINEAR, CONVEX, MATRIX, SCATTERED};
    for (size_t k = 0; k < LENGTH(probes); k++)
        for (int kind = 0; kind <= PENTAD_BEAMFORM_WINDOW_TUKEY; kind++) {
            scene s = scene_of_one_wave(probes[k]);
            s.options.f_number = 0.5 + 0.1 * kind;
            s.options.window = (pentad_beamform_window)kind;
            s.options.taper = 0.4;
            assert_weights(ctx, probes[k], s, window);
        }
}

static double sensitivity(double angle, const pentad_beamform_options *options)
{
    const double response = fmin(2 - 2 * angle / (PI / 2), 1.8);
    if (response < options->sensitivity_cutoff) return 0;
    return options->f_number > 0 ? response * window(angle, options) : response;
}

static void the_sensitivity_weighs_echoes_and_its_cutoff_ends_the_aperture(void **state)
{
    pentad_context *ctx = context_or_skip(state);

    /*
     * A tent, and a tilt that averages away. Its top is flat, as a real element's is: next to the
     * normal, float32 knows the angle only to 5e-4.
     */
    double table[PENTAD_BEAMFORM_SENSITIVITIES];
    for (int k = 0; k <= 100; k++) table[k] = fmin(2 - fabs(k - 50.0) / 25, 1.8) + (k - 50) * 1e-3;

    scene s = scene_of_one_wave(CONVEX);
    s.probe.sensitivity = table;
    assert_weights(ctx, CONVEX, s, sensitivity);
    s.options.sensitivity_cutoff = 1.13;
    assert_weights(ctx, CONVEX, s, sensitivity);
    s.options.window = PENTAD_BEAMFORM_WINDOW_HAMMING;
    for (int k = 1; k <= 2; k++) { /* The cut-off is the nearer edge, and then the window's. */
        s.options.f_number = 0.4 * k;
        assert_weights(ctx, CONVEX, s, sensitivity);
    }
}

/* ---- Compounding ---- */

static void transmits_add_by_their_weights_in_phase_or_in_magnitude(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    scene s = scene_of_one_trace(10, 2);
    s.recording.start_time = -1e-7;
    s.transmits.count = 2;
    s.transmits.weights = (const double[]){1, 0.5, 2, -3};
    const pentad_array echoes = silent_echoes(&s, 1);
    for (int n = 0; n < 20; n++) ((float *)echoes.data)[n] = n < 10 ? 4 : -1;

    const float *coherent = image_of(ctx, &s, &echoes).data;
    assert_at_most(fabsf(coherent[0] - 2) + fabsf(coherent[1] - 5), 1e-5);
    s.options.compounding = PENTAD_BEAMFORM_COMPOUNDING_INCOHERENT;
    const float *incoherent = image_of(ctx, &s, &echoes).data;
    assert_at_most(fabsf(incoherent[0] - 6) + fabsf(incoherent[1] - 5), 1e-5);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_ramp_is_interpolated_and_ends_with_the_recording),
        cmocka_unit_test(each_interpolator_has_its_impulse_response),
        cmocka_unit_test(an_aperture_includes_its_edges),
        cmocka_unit_test(windows_span_the_f_numbers_cone_about_each_elements_normal),
        cmocka_unit_test(the_sensitivity_weighs_echoes_and_its_cutoff_ends_the_aperture),
        cmocka_unit_test(transmits_add_by_their_weights_in_phase_or_in_magnitude),
    };
    return run_on_every_backend(tests, argc, argv);
}
