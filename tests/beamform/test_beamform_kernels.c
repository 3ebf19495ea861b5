/* The tuned kernels against the reference, on white noise, which hides no error of delay. */
#include "scene.h"

static const pentad_type precisions[] = {PENTAD_FLOAT32, PENTAD_FLOAT16};

/* Float16 is another kernel only on the GPU. */
static size_t precision_count(void)
{
    return backend_under_test() == PENTAD_BACKEND_CUDA ? 2 : 1;
}

static void assert_verifies(pentad_context *ctx, scene s, const pentad_array *echoes)
{
    for (size_t p = 0; p < precision_count(); p++) {
        s.options.precision = precisions[p];
        const pentad_array images = image_of(ctx, &s, echoes);
        const pentad_verification report = verification_of(ctx, &s, echoes, &images);
        assert_int_equal(report.checked + report.skipped, pentad_array_count(&images));
        assert_true(report.skipped <= report.checked / 10);
        if (!report.passed)
            fail_msg("%s, %d frames of %d x %d samples to %d x %d pixels: error %.3g at %d",
                     pentad_type_name(precisions[p]), (int)echoes->shape[0], (int)echoes->shape[2],
                     (int)echoes->shape[3], (int)images.shape[1], (int)images.shape[2],
                     report.error, (int)report.worst);
    }
}

static void assert_noise_verifies(pentad_context *ctx, scene s, int64_t frames)
{
    const pentad_array echoes = noise_echoes(&s, frames);
    assert_verifies(ctx, s, &echoes);
}

static void any_number_of_frames_matches_the_reference(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    static const int64_t counts[] = {1, 17, 0, 2, 3, 4, 7, 8, 9, 15, 16, 19, 31, 32, 33, 64, 67};
    for (size_t k = 0; k < (small_cases_only() ? 2 : LENGTH(counts)); k++)
        for (chain kind = 0; kind < (small_cases_only() ? CHAIN_BUTTERWORTH : CHAIN_COUNT); kind++)
            assert_noise_verifies(ctx, small_scene(kind), counts[k]);
}

static void frames_beyond_one_batch_match_the_reference(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    scene s = small_scene(CHAIN_IQ);
    s.probe.elements = 3;
    s.recording.samples = 40;
    s.grid.x = (pentad_beamform_axis){-0.4e-3, 0.3e-3, 3};
    s.grid.z = (pentad_beamform_axis){1.7e-3, 2.9e-3, 4};
    assert_noise_verifies(ctx, s, small_cases_only() ? 70 : 2051);
}

static void any_size_of_grid_matches_the_reference(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    static const int64_t sizes[][2] = {{17, 9}, {1, 33}, {33, 1}, {7, 3},  {8, 4},
                                       {9, 5},  {15, 7}, {16, 8}, {65, 35}};
    for (size_t k = 0; k < (small_cases_only() ? 1 : LENGTH(sizes)); k++)
        for (chain kind = CHAIN_IQ; kind <= CHAIN_RF; kind++) {
            scene s = small_scene(kind);
            s.grid.x = (pentad_beamform_axis){-1e-3, 1.3e-3, sizes[k][0]};
            s.grid.z = (pentad_beamform_axis){3.1e-3, 4.2e-3, sizes[k][1]};
            assert_noise_verifies(ctx, s, 9);
        }
}

static void any_number_of_elements_matches_the_reference(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    static const int64_t counts[] = {1, 33, 2, 3, 5, 15, 16, 17, 32, 127, 128, 129, 257};
    for (size_t k = 0; k < (small_cases_only() ? 2 : LENGTH(counts)); k++)
        for (chain kind = 0; kind < CHAIN_COUNT; kind++) {
            scene s = small_scene(kind);
            s.probe.elements = counts[k];
            s.probe.pitch = 6e-3 / (double)counts[k];
            s.transmits.count = 1;
            s.options.f_number = 0;
            assert_noise_verifies(ctx, s, 1);
            if (!small_cases_only()) assert_noise_verifies(ctx, s, 9);
        }
}

/* The grid covers the whole trace, ends included. Over 4,096 samples outgrow shared memory. */
static void any_length_of_trace_is_demodulated(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    static const int64_t lengths[] = {19, 4104, 20, 31, 64, 92, 93, 110, 111, 129, 257, 4096, 4099};
    for (size_t k = 0; k < (small_cases_only() ? 2 : LENGTH(lengths)); k++)
        for (chain kind = CHAIN_BUTTERWORTH; kind <= CHAIN_ANALYTIC; kind++) {
            scene s = small_scene(kind);
            s.probe.elements = 1;
            s.transmits.count = small_cases_only() ? 1 : 2;
            s.recording.samples = lengths[k];
            s.recording.start_time = 0;
            s.grid.x = (pentad_beamform_axis){0, 0, 1};
            s.grid.z = (pentad_beamform_axis){1e-6, (double)lengths[k] * 1540 / 40e6, 401};
            assert_noise_verifies(ctx, s, 1);
        }
}

static void narrow_and_wide_bands_are_demodulated(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    static const double bandwidths[] = {0.005, 0.15, 1, 3.8};
    for (size_t k = 0; k < LENGTH(bandwidths); k++) {
        scene s = small_scene(CHAIN_BUTTERWORTH);
        s.recording.bandwidth = bandwidths[k];
        assert_noise_verifies(ctx, s, 1);
    }
}

/* Plain float32 delays would be wrong by a hundredth of a sample here. */
static void late_echoes_keep_their_accuracy(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    scene s = small_scene(CHAIN_IQ);
    s.transmits.angles = (double[]){0.001, -0.002};
    s.recording.start_time = 2 * 5.0 / 1540;
    s.grid.z = (pentad_beamform_axis){5.0003, 5.0052, 7};
    assert_noise_verifies(ctx, s, 1);
    assert_noise_verifies(ctx, s, 9);
}

/* Pixels beside the array, whose every lag is long: either side of each limit, and far beyond. */
static void long_lags_keep_their_accuracy(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    static const double distances[] = {20, 0.01, 0.02, 0.027, 0.04, 0.06, 0.09, 0.12, 0.55};
    static const double carriers[] = {20e6, 5.1e6};
    for (size_t k = 0; k < (small_cases_only() ? 1 : LENGTH(distances) * LENGTH(carriers)); k++)
        for (chain kind = CHAIN_IQ; kind <= CHAIN_RF; kind++) {
            const double x = distances[k / LENGTH(carriers)];
            scene s = small_scene(kind);
            s.transmits.angles = NULL;
            s.recording.center_frequency = carriers[k % LENGTH(carriers)];
            s.recording.start_time = (x - 4e-3) / s.recording.sound_speed;
            s.grid.x = (pentad_beamform_axis){x, x + 2.1e-3, 11};
            s.grid.z = (pentad_beamform_axis){1.1e-3, 2.3e-3, 7};
            s.options.f_number = 0;
            assert_noise_verifies(ctx, s, 1);
            assert_noise_verifies(ctx, s, 9);
        }
}

static void a_deep_aperture_of_a_long_array_keeps_its_accuracy(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    scene s = small_scene(CHAIN_IQ);
    s.probe.pitch = 0.2;
    s.transmits.angles = NULL;
    s.recording.samples = small_cases_only() ? 2000 : 20000;
    s.recording.center_frequency = s.recording.sampling_frequency;
    s.recording.start_time = 2 * 3.0 / s.recording.sound_speed;
    s.grid.z = (pentad_beamform_axis){3.001, 3.007, 7};
    assert_noise_verifies(ctx, s, 1);
}

static void pixels_on_the_elements_themselves_are_finite(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    scene s = small_scene(CHAIN_IQ);
    s.recording.start_time = -1.01e-6;
    s.grid.x = (pentad_beamform_axis){-3e-3, 3e-3, 21};
    s.grid.z = (pentad_beamform_axis){0, 0.6e-3, 3};
    assert_noise_verifies(ctx, s, 3);
}

/* Verification judges each frame by its own RMS. */
static void loud_and_faint_frames_keep_their_digits_side_by_side(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    static const float scales[] = {32767, 1e-6F, 1e30F, 1e-30F, 0, 1};
    for (chain kind = 0; kind < CHAIN_COUNT; kind++) {
        const scene s = small_scene(kind);
        const pentad_array echoes = noise_echoes(&s, LENGTH(scales));
        const int64_t frame_floats = floats_in(&echoes) / echoes.shape[0];
        for (int64_t k = 0; k < floats_in(&echoes); k++)
            ((float *)echoes.data)[k] *= scales[k / frame_floats];
        assert_verifies(ctx, s, &echoes);
    }
}

static void full_scale_int16_sums_without_overflow(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    scene s = small_scene(CHAIN_RF);
    s.options.precision = PENTAD_FLOAT16;
    s.options.f_number = 0;
    s.grid.x = (pentad_beamform_axis){0, 0, 1};
    s.grid.z = (pentad_beamform_axis){4e-3, 4e-3, 1};

    pentad_array echoes = silent_echoes(&s, 1);
    echoes.type = PENTAD_INT16;
    for (int64_t k = 0; k < pentad_array_count(&echoes); k++) ((int16_t *)echoes.data)[k] = -32768;
    const float *pixel = image_of(ctx, &s, &echoes).data;
    assert_at_most(fabs(*pixel / (-32768.0 * 21 * 2) - 1), 1e-3);
}

static void a_nan_spoils_no_other_frame(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    for (chain kind = 0; kind < CHAIN_COUNT; kind++)
        for (size_t p = 0; p < precision_count(); p++) {
            scene s = small_scene(kind);
            s.transmits.count = 1;
            s.options.precision = precisions[p];
            const pentad_array echoes = noise_echoes(&s, 4);
            const pentad_array clean = image_of(ctx, &s, &echoes);

            const pentad_array spoiled = pentad_array_select(&echoes, 0, 1);
            for (int64_t k = 0; k < floats_in(&spoiled); k++) ((float *)spoiled.data)[k] = NAN;
            const pentad_array images = image_of(ctx, &s, &echoes);
            for (int frame = 0; frame < 4; frame++) {
                const pentad_array a = pentad_array_select(&images, 0, frame);
                const pentad_array b = pentad_array_select(&clean, 0, frame);
                const double difference = relative_difference(&a, &b);
                assert_true(frame == 1 ? isnan(difference) : difference == 0);
            }
        }
}

static void the_bits_repeat_on_any_number_of_threads(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    pentad_context *others[] = {ctx, extra_context(backend_under_test(), 1),
                                extra_context(backend_under_test(), 3)};
    for (chain kind = 0; kind < (small_cases_only() ? 1 : CHAIN_COUNT); kind++)
        for (size_t p = 0; p < precision_count(); p++) {
            scene s = small_scene(kind);
            s.grid.x.count = s.grid.z.count = 19;
            s.options.precision = precisions[p];
            const pentad_array echoes = noise_echoes(&s, 17);
            const pentad_array first = image_of(ctx, &s, &echoes);
            for (size_t k = 0; k < LENGTH(others); k++)
                assert_memory_equal(image_of(others[k], &s, &echoes).data, first.data,
                                    (size_t)floats_in(&first) * sizeof(float));
        }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_number_of_frames_matches_the_reference),
        cmocka_unit_test(frames_beyond_one_batch_match_the_reference),
        cmocka_unit_test(any_size_of_grid_matches_the_reference),
        cmocka_unit_test(any_number_of_elements_matches_the_reference),
        cmocka_unit_test(any_length_of_trace_is_demodulated),
        cmocka_unit_test(narrow_and_wide_bands_are_demodulated),
        cmocka_unit_test(late_echoes_keep_their_accuracy),
        cmocka_unit_test(long_lags_keep_their_accuracy),
        cmocka_unit_test(a_deep_aperture_of_a_long_array_keeps_its_accuracy),
        cmocka_unit_test(pixels_on_the_elements_themselves_are_finite),
        cmocka_unit_test(loud_and_faint_frames_keep_their_digits_side_by_side),
        cmocka_unit_test(full_scale_int16_sums_without_overflow),
        cmocka_unit_test(a_nan_spoils_no_other_frame),
        cmocka_unit_test(the_bits_repeat_on_any_number_of_threads),
    };
    return run_on_every_backend(tests, argc, argv);
}
