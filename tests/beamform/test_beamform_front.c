/* The front end: each stage against the reference, every type of sample, and what it refuses. */
#include "traces.h"

/* ---- Against the reference ---- */

/* The front end may take a thirtieth of the error that an image is allowed. */
static void assert_matches_the_reference(pentad_context *ctx, const scene *s)
{
    const pentad_array echoes = real_noise(ctx, s, 2), got = iq_of(ctx, s, &echoes);
    const pentad_array exact = iq_of(extra_context(PENTAD_BACKEND_REFERENCE, 1), s, &echoes);
    const double error = relative_difference(&got, &exact);
    if (!(error <= 1e-5))
        fail_msg("signal %d, demodulation %d, %d x %d samples, decimation %d: error %.3g",
                 s->recording.signal, s->options.demodulation, (int)s->probe.elements,
                 (int)s->recording.samples, (int)s->options.decimation, error);
}

/* The GPU's low-pass takes 416 samples at a time, 36 of them padding; its FFT, up to 8,192. */
static void any_length_of_trace_matches_the_reference(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    static const int64_t lengths[] = {19,  381, 8195, 20,   31,   32,   33,  64,
                                      128, 129, 256,  380,  398,  399,  416, 512,
                                      796, 797, 900,  1300, 2048, 4096, 4099};
    for (size_t k = 0; k < (small_cases_only() ? 3 : LENGTH(lengths)); k++)
        for (front kind = 0; kind < FRONT_COUNT; kind++) {
            scene s = usual_traces(kind, lengths[k]);
            s.options.decimation = k % 2 ? 1 : 1 + (int64_t)k % 5;
            assert_matches_the_reference(ctx, &s);
        }
}

static void any_number_of_traces_and_decimation_matches_the_reference(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    static const int64_t cases[][2] = {{33, 2}, {1, 256}, {4, 1}, {9, 3}, {16, 4}, {17, 31}};
    for (size_t k = 0; k < (small_cases_only() ? 2 : LENGTH(cases)); k++)
        for (front kind = 0; kind < FRONT_COUNT; kind++) {
            scene s = usual_traces(kind, cases[k][1] > 4 ? 1030 : 50);
            s.probe.elements = cases[k][0];
            s.options.f_number = 0;
            s.options.decimation = cases[k][1];
            assert_matches_the_reference(ctx, &s);
        }
}

static void narrow_and_wide_bands_match_the_reference(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    static const double bandwidths[] = {0.005, 0.15, 1, 2};
    for (size_t k = 0; k < LENGTH(bandwidths); k++) {
        scene s = usual_traces(BUTTERWORTH, 900);
        s.recording.fractional_bandwidth = bandwidths[k];
        assert_matches_the_reference(ctx, &s);
    }
}

/* Powers of two change no digit. Each frame has an odd trace, which the FFT must not pair. */
static void a_frame_owes_nothing_to_loud_faint_or_spoiled_neighbours(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    static const float scales[] = {0x1p90F, 0x1p-70F, NAN, 1, INFINITY, 0x1p-20F};
    for (front kind = 0; kind < FRONT_COUNT; kind++) {
        scene s = usual_traces(kind, 500);
        s.options.decimation = 2;
        const pentad_array echoes = real_noise(ctx, &s, LENGTH(scales));
        const pentad_array plain = iq_of(ctx, &s, &echoes);
        for (int64_t k = 0; k < floats_in(&echoes); k++)
            ((float *)echoes.data)[k] *= scales[k / echoes.strides[0]];
        const float *got = iq_of(ctx, &s, &echoes).data, *wanted = plain.data;
        for (int64_t k = 0; k < floats_in(&plain); k++) {
            const float scale = scales[k / (2 * plain.strides[0])];
            assert_true(isfinite(scale) ? got[k] == scale * wanted[k] : !isfinite(got[k]));
        }
    }
}

static void the_bits_repeat_on_any_number_of_threads(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    pentad_context *other = extra_context(backend_under_test(), pentad_context_threads(ctx) + 1);
    for (front kind = 0; kind < FRONT_COUNT; kind++) {
        scene s = usual_traces(kind, 100);
        s.options.remove_mean = true;
        const pentad_array echoes = real_noise(ctx, &s, 9);
        const pentad_array a = iq_of(ctx, &s, &echoes), b = iq_of(other, &s, &echoes);
        assert_at_most(relative_difference(&a, &b), 0);
    }
}

/* ---- Types and levels ---- */

static pentad_array stored_as(pentad_context *ctx, const pentad_array *values, int offset,
                              pentad_type type)
{
    const pentad_array whole = test_array(ctx, PENTAD_HOST, PENTAD_INT32, 4, values->shape);
    const pentad_array stored = test_array(ctx, PENTAD_HOST, type, 4, values->shape);
    for (int64_t k = 0; k < floats_in(values); k++) {
        const int value = (int)((float *)values->data)[k] + offset;
        ((int32_t *)whole.data)[k] = value;
        if (type != PENTAD_FLOAT16 || value == 0) continue;
        int exponent;
        const int digits = (int)(2048 * frexp(fabs((double)value), &exponent));
        ((uint16_t *)stored.data)[k] = (value < 0) << 15 | (exponent + 14) << 10 | (digits - 1024);
    }
    if (type != PENTAD_FLOAT16) assert_ok(pentad_array_copy(ctx, &whole, &stored));
    return stored;
}

static void every_type_less_its_offset_gives_the_same_iq(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    for (front kind = 0; kind < FRONT_COUNT; kind++) {
        scene s = usual_traces(kind, 151);
        const pentad_array echoes = real_noise(ctx, &s, 2), plain = iq_of(ctx, &s, &echoes);
        for (pentad_type type = PENTAD_INT8; type <= PENTAD_FLOAT64; type++) {
            const bool is_unsigned = pentad_type_name(type)[0] == 'u';
            const int offset = !is_unsigned ? 0 : type == PENTAD_UINT8 ? 128 : 32768;
            s.recording.offset = offset;
            const pentad_array stored = stored_as(ctx, &echoes, offset, type);
            const pentad_array resident = copy_to_backend(ctx, &stored);
            const pentad_array iq = iq_of(ctx, &s, type % 3 ? &stored : &resident);
            assert_at_most(relative_difference(&iq, &plain), 0);
        }
    }
}

static void iq_in_real_pairs_is_the_same_as_complex(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const scene s = small_scene(CHAIN_IQ);
    const pentad_array pairs = real_noise(ctx, &s, 2), iq = iq_of(ctx, &s, &pairs);
    assert_memory_equal(iq.data, pairs.data, (size_t)floats_in(&pairs) * sizeof(float));

    const pentad_array narrow = stored_as(ctx, &pairs, 0, PENTAD_INT16);
    const pentad_array a = image_of(ctx, &s, &narrow), b = image_of(ctx, &s, &iq);
    assert_at_most(relative_difference(&a, &b), 0);
}

/* The levels are hundreds of times the signal, and differ between I and Q. */
static void each_trace_loses_its_own_mean(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    for (front kind = 0; kind < FRONT_COUNT; kind++) {
        scene s = usual_traces(kind, 333);
        const int64_t parts = parts_of(&s), samples = s.recording.samples;
        const pentad_array centred = real_noise(ctx, &s, 2), raised = real_echoes(ctx, &s, 2);
        float *x = centred.data, *y = raised.data;
        for (int64_t k = 0; k < floats_in(&centred) / samples; k++) {
            const int64_t first = k / parts * parts * samples + k % parts;
            double mean = 0;
            for (int64_t n = 0; n < samples; n++) mean += x[first + n * parts] / (double)samples;
            for (int64_t at = first; at < first + samples * parts; at += parts) {
                y[at] = x[at] + (float)(30000 - 5000 * k);
                x[at] = (float)(x[at] - mean);
            }
        }
        const pentad_array wanted = iq_of(ctx, &s, &centred);
        s.options.remove_mean = true;
        const pentad_array stored = stored_as(ctx, &raised, 0, PENTAD_INT16);
        const pentad_array got = iq_of(ctx, &s, &stored);
        assert_at_most(relative_difference(&got, &wanted), 1e-6);
    }
}

/* ---- Compounding ---- */

static void incoherent_compounding_sums_each_transmits_magnitude(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    for (chain kind = 0; kind < CHAIN_COUNT; kind++) {
        scene s = small_scene(kind);
        const pentad_array echoes = noise_echoes(&s, 3);
        pentad_array wanted = blank_images(&s, 3);
        wanted.type = PENTAD_FLOAT32;
        float *totals = wanted.data;
        for (int t = 0; t < s.transmits.count; t++) {
            scene one = s;
            one.transmits.count = 1;
            one.transmits.angles += t;
            one.transmits.time_offsets += t;
            const pentad_array part = pentad_array_slice(&echoes, 1, t, 1);
            const void *image = image_of(ctx, &one, &part).data;
            for (int64_t k = 0; k < floats_in(&wanted); k++)
                totals[k] = (t ? totals[k] : 0) + cabsf(kind == CHAIN_RF
                                                            ? ((const float *)image)[k]
                                                            : ((const float complex *)image)[k]);
        }
        s.options.compounding = PENTAD_BEAMFORM_COMPOUNDING_INCOHERENT;
        const pentad_array got = image_of(ctx, &s, &echoes);
        assert_at_most(relative_difference(&got, &wanted), 2e-5);
        assert_true(verification_of(ctx, &s, &echoes, &got).passed);
    }
}

/* ---- Refusals ---- */

static void assert_refused(pentad_context *ctx, const scene *s, const char *words)
{
    pentad_beamform *plan;
    assert_fails(try_plan(ctx, s, &plan), PENTAD_ERROR_ARGUMENT, words);
}

static void a_front_end_that_cannot_work_is_refused(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    scene s = usual_traces(BUTTERWORTH, 18);
    assert_refused(ctx, &s, "19 or more");
    s = scene_of_traces(QUADRATURE, 2 * CARRIER, 40);
    assert_refused(ctx, &s, "whole multiple");
    s = usual_traces(IQ, 40);
    s.options.decimation = 40;
    assert_refused(ctx, &s, "use 1 to 39");
    s.options.decimation = 0;
    assert_refused(ctx, &s, "decimation is 0");
    s = small_scene(CHAIN_RF);
    s.options.decimation = 2;
    assert_refused(ctx, &s, "lose its carrier");
    s.options.decimation = 1;
    s.recording.offset = NAN;
    assert_refused(ctx, &s, "offset");
}

static void arrays_that_do_not_fit_the_front_end_are_refused(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    scene s = usual_traces(QUADRATURE, 40);
    const pentad_array pairs = real_noise(ctx, &s, 1), iq = iq_of(ctx, &s, &pairs);
    const pentad_array half = pentad_array_slice(&pairs, 3, 0, 40);
    const pentad_array cut = pentad_array_slice(&iq, 3, 0, 39), other = copy_to_host(ctx, &iq);
    pentad_beamform *plan = plan_of(ctx, &s);
    assert_fails(pentad_beamform_demodulate(plan, &half, &iq), PENTAD_ERROR_ARGUMENT, "80 for 40");
    assert_fails(pentad_beamform_demodulate(plan, &other, &iq), PENTAD_ERROR_ARGUMENT, "complex64");
    assert_fails(pentad_beamform_demodulate(plan, &pairs, &cut), PENTAD_ERROR_ARGUMENT, "iq");
    assert_fails(pentad_beamform_demodulate(plan, &pairs, &half), PENTAD_ERROR_ARGUMENT, "float32");
    pentad_beamform_destroy(plan);

    s.recording.signal = PENTAD_BEAMFORM_SIGNAL_RF;
    plan = plan_of(ctx, &s);
    assert_fails(pentad_beamform_demodulate(plan, &half, &iq), PENTAD_ERROR_ARGUMENT, "leaves RF");
    pentad_beamform_destroy(plan);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_length_of_trace_matches_the_reference),
        cmocka_unit_test(any_number_of_traces_and_decimation_matches_the_reference),
        cmocka_unit_test(narrow_and_wide_bands_match_the_reference),
        cmocka_unit_test(a_frame_owes_nothing_to_loud_faint_or_spoiled_neighbours),
        cmocka_unit_test(the_bits_repeat_on_any_number_of_threads),
        cmocka_unit_test(every_type_less_its_offset_gives_the_same_iq),
        cmocka_unit_test(iq_in_real_pairs_is_the_same_as_complex),
        cmocka_unit_test(each_trace_loses_its_own_mean),
        cmocka_unit_test(incoherent_compounding_sums_each_transmits_magnitude),
        cmocka_unit_test(a_front_end_that_cannot_work_is_refused),
        cmocka_unit_test(arrays_that_do_not_fit_the_front_end_are_refused),
    };
    return run_on_every_backend(tests, argc, argv);
}
