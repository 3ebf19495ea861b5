/* The tuned sums on values that are huge, tiny or not finite, and to the bit. */
#include "cases.h"

static void loud_and_faint_frames_keep_their_digits_side_by_side(void **state)
{
    pentad_context *ctx = begin_cases(state);
    static const float scales[BATCH] = {32767, 1e-6F, 1e30F, 1e-30F, 0, 1, 1e-6F, 65536, 3};
    for (size_t variant = 0; variant < (small_cases_only() ? 1 : 4); variant++) {
        const scene s = as_variant(fine_scene(CHAIN_IQ), variant);
        const pentad_array echoes = noise_echoes(&s, BATCH);
        const int64_t frame_floats = floats_in(&echoes) / BATCH;
        for (int64_t k = 0; k < floats_in(&echoes); k++)
            ((float *)echoes.data)[k] *= scales[k / frame_floats];
        check_echoes(ctx, "scales", s, &echoes);
    }
    end_cases();
}

static void full_scale_int16_sums_without_overflow(void **state)
{
    pentad_context *ctx = begin_cases(state);
    scene s = fine_scene(CHAIN_RF);
    s.options.precision = PENTAD_FLOAT16;
    s.options.f_number = 0;

    pentad_array echoes = silent_echoes(&s, BATCH);
    echoes.type = PENTAD_INT16;
    for (int64_t k = 0; k < pentad_array_count(&echoes); k++) ((int16_t *)echoes.data)[k] = -32768;
    const pentad_array images = image_of(ctx, &s, &echoes);
    const double total = -32768.0 * (double)(s.probe.elements * s.transmits.count);
    for (int64_t k = 0; k < floats_in(&images); k++)
        assert_at_most(fabs(((float *)images.data)[k] / total - 1), 1e-3);
}

static void check_spoiled_frame(pentad_context *ctx, const scene *s, int64_t frames, float value)
{
    const pentad_array echoes = noise_echoes(s, frames), clean = image_of(ctx, s, &echoes);
    const pentad_array spoiled = pentad_array_select(&echoes, 0, 1);
    for (int64_t k = 0; k < floats_in(&spoiled); k++) ((float *)spoiled.data)[k] = value;

    const pentad_array images = image_of(ctx, s, &echoes);
    for (int frame = 0; frame < frames; frame++) {
        const pentad_array a = pentad_array_select(&images, 0, frame);
        const pentad_array b = pentad_array_select(&clean, 0, frame);
        const double difference = relative_difference(&a, &b);
        if (frame == 1 ? !isfinite(difference) : difference == 0) continue;
        fail_case("frame 1 is not finite", s, &images);
        print_error(": frame %d changes by %.1f dB\n", frame, 20 * log10(difference));
    }
}

/* The grid reaches past both ends of the traces, where the next frame's begin. */
static void a_frame_that_is_not_finite_spoils_no_other(void **state)
{
    pentad_context *ctx = begin_cases(state);
    for (size_t variant = 0; variant < (small_cases_only() ? 1 : VARIANTS); variant++)
        for (size_t p = 0; p < precision_count(); p++) {
            scene s = few_terms(variant, 1);
            s.options.precision = case_precisions[p];
            s.recording.samples = 33;
            s.grid.x.count = 9;
            s.grid.z = axis_from(1.1e-3, 0.037e-3, 60);
            check_spoiled_frame(ctx, &s, 3, NAN);
            check_spoiled_frame(ctx, &s, BATCH, variant % 4 < 2 ? NAN : INFINITY);
        }
    end_cases();
}

static void the_bits_repeat_on_any_number_of_threads(void **state)
{
    pentad_context *ctx = begin_cases(state);
    pentad_context *others[] = {ctx, extra_context(backend_under_test(), 1),
                                extra_context(backend_under_test(), 3)};
    for (size_t variant = 0; variant < (small_cases_only() ? 1 : 2); variant++)
        for (size_t p = 0; p < precision_count(); p++) {
            scene s = few_terms(variant, 17);
            s.grid.z = axis_from(2.63e-3, 0.021e-3, 35);
            s.options.precision = case_precisions[p];
            const pentad_array echoes = noise_echoes(&s, 17), first = image_of(ctx, &s, &echoes);
            for (size_t k = 0; k < LENGTH(others); k++)
                assert_memory_equal(image_of(others[k], &s, &echoes).data, first.data,
                                    (size_t)floats_in(&first) * sizeof(float));
        }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(loud_and_faint_frames_keep_their_digits_side_by_side),
        cmocka_unit_test(full_scale_int16_sums_without_overflow),
        cmocka_unit_test(a_frame_that_is_not_finite_spoils_no_other),
        cmocka_unit_test(the_bits_repeat_on_any_number_of_threads),
    };
    return run_on_every_backend(tests, argc, argv);
}
