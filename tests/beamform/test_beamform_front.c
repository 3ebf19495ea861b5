/* The front end: each stage against the reference, and the reference against mathematics. */
#include <stdlib.h>

#include "scene.h"

#define CARRIER 5e6

typedef enum front { BUTTERWORTH, ANALYTIC, QUADRATURE, IQ, FRONT_COUNT } front;

/* Three traces a frame, and one pixel, which hears the middle of the middle one. */
static scene scene_of_traces(front kind, double rate, int64_t samples)
{
    static const chain chains[] = {CHAIN_BUTTERWORTH, CHAIN_ANALYTIC, CHAIN_IQ, CHAIN_IQ};
    scene s = small_scene(chains[kind]);
    s.probe.elements = 3;
    pentad_beamform_transmits_init(&s.transmits, sizeof s.transmits);
    if (kind == QUADRATURE) s.recording.signal = PENTAD_BEAMFORM_SIGNAL_QUADRATURE;
    s.recording.center_frequency = CARRIER;
    s.recording.sampling_frequency = rate;
    s.recording.samples = samples;
    const double depth = (s.recording.start_time + 0.3 / rate) * s.recording.sound_speed / 2;
    s.grid.x = (pentad_beamform_axis){0, 0, 1};
    s.grid.z = (pentad_beamform_axis){depth, depth, 1};
    return s;
}

static scene usual_traces(front kind, int64_t samples)
{
    return scene_of_traces(kind, kind == QUADRATURE ? CARRIER : 3.9 * CARRIER, samples);
}

static int64_t parts_of(const scene *s)
{
    return s->recording.signal == PENTAD_BEAMFORM_SIGNAL_RF ? 1 : 2;
}

/* Float32 zeros, in pairs if the signal has two parts. */
static pentad_array real_echoes(pentad_context *ctx, const scene *s, int64_t frames)
{
    const int64_t shape[] = {frames, s->transmits.count, s->probe.elements,
                             parts_of(s) * s->recording.samples};
    return test_array(ctx, PENTAD_HOST, PENTAD_FLOAT32, 4, shape);
}

/* Whole numbers that every type holds. */
static pentad_array real_noise(pentad_context *ctx, const scene *s, int64_t frames)
{
    const pentad_array echoes = real_echoes(ctx, s, frames);
    for (int64_t k = 0, count = floats_in(&echoes); k < count; k++)
        ((float *)echoes.data)[k] = (float)(random_bits() % 128) - 64;
    return echoes;
}

static pentad_array iq_of(pentad_context *ctx, const scene *s, const pentad_array *echoes)
{
    const int64_t step = s->options.decimation;
    const int64_t shape[] = {echoes->shape[0], s->transmits.count, s->probe.elements,
                             (s->recording.samples + step - 1) / step};
    const pentad_array iq = test_array(ctx, PENTAD_HOST, PENTAD_COMPLEX64, 4, shape);
    pentad_beamform *plan = plan_of(ctx, s);
    assert_ok(pentad_beamform_demodulate(plan, echoes, &iq));
    pentad_beamform_destroy(plan);
    return iq;
}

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

/* The GPU's low-pass takes 416 samples at a time, 36 of them padding; its FFT holds 4,096. */
static void any_length_of_trace_matches_the_reference(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    static const int64_t lengths[] = {19,  381, 4099, 20,  31,  32,  33,  64,   129,  256, 380,
                                      398, 399, 416,  512, 796, 797, 900, 1300, 2048, 4096};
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
    static const double bandwidths[] = {0.005, 0.15, 1, 3.8};
    for (size_t k = 0; k < LENGTH(bandwidths); k++) {
        scene s = usual_traces(BUTTERWORTH, 900);
        s.recording.bandwidth = bandwidths[k];
        assert_matches_the_reference(ctx, &s);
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

/* ---- Against mathematics ---- */

/* Records, as the scene's signal, the wave whose analytic signal is `wave`. */
static void record(const scene *s, double complex (*wave)(double time, double parameter),
                   double parameter, float *trace)
{
    const pentad_beamform_recording *r = &s->recording;
    for (int64_t n = 0; n < r->samples; n++) {
        const double time = r->start_time + (double)n / r->sampling_frequency;
        double complex value = wave(time, parameter);
        if (r->signal == PENTAD_BEAMFORM_SIGNAL_IQ) value *= cexp(-2 * PI * I * CARRIER * time);
        *trace++ = (float)creal(value);
        if (r->signal == PENTAD_BEAMFORM_SIGNAL_IQ) *trace++ = (float)cimag(value);
        if (r->signal == PENTAD_BEAMFORM_SIGNAL_QUADRATURE)
            *trace++ = (float)creal(wave(time + 0.25 / CARRIER, parameter));
    }
}

static double complex tone(double time, double frequency)
{
    return cexp(I * (2 * PI * frequency * time + 1));
}

/* How far the middle fifth of the IQ of a tone, `shift` above the carrier, is from that gain. */
static double tone_error(pentad_context *ctx, const scene *s, double shift, double gain)
{
    const pentad_array echoes = real_echoes(ctx, s, 1);
    record(s, tone, CARRIER + shift, echoes.data);
    const pentad_array iq = iq_of(ctx, s, &echoes);
    const double period = (double)s->options.decimation / s->recording.sampling_frequency;
    double worst = 0;
    for (int64_t n = iq.shape[3] * 2 / 5; n <= iq.shape[3] * 3 / 5; n++) {
        const double time = s->recording.start_time + (double)n * period;
        const double error = cabs(((float complex *)iq.data)[n] - gain * tone(time, shift));
        if (isnan(error) || error > worst) worst = error;
    }
    return worst;
}

/* Two of the rates fold the carrier onto a negative frequency. */
static void the_analytic_signal_of_a_cosine_is_an_exponential(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    static const int64_t lengths[] = {16, 45, 97, 210};
    static const double carriers[] = {0.25, 0.75, 1.25, 1.75}; /* Cycles a sample. */
    for (size_t k = 0; k < LENGTH(lengths) * LENGTH(carriers); k++) {
        const double rate = CARRIER / carriers[k / LENGTH(lengths)];
        const scene s = scene_of_traces(ANALYTIC, rate, lengths[k % LENGTH(lengths)]);
        const double bin = rate / (double)s.recording.samples;
        assert_at_most(tone_error(ctx, &s, (rint(CARRIER / bin) + 2) * bin - CARRIER, 1), 2e-6);
    }
}

static void the_low_pass_has_butterworths_gain_and_no_delay(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    scene s = scene_of_traces(BUTTERWORTH, 4 * CARRIER, 600);
    s.recording.bandwidth = 0.4;
    static const double shifts[] = {0, 0.03, -0.05, 0.05, 0.08}; /* The cut-off is 0.05. */
    for (size_t k = 0; k < 2 * LENGTH(shifts); k++) {
        const double shift = shifts[k / 2];
        const double gain = 1 / (1 + pow(tan(PI * shift) / tan(PI * 0.05), 10));
        s.options.decimation = k % 2 ? 3 : 1;
        assert_at_most(tone_error(ctx, &s, shift * 4 * CARRIER, gain), 3e-6);
    }
}

/* Taking Q as if it were at I's instant would be wrong by 0.25 to 0.5 here. */
static void quadrature_pairs_are_brought_to_one_instant(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    for (int periods = 1; periods <= 2; periods++)
        for (int sign = -1; sign <= 1; sign++) {
            const scene s = scene_of_traces(QUADRATURE, CARRIER / periods, 100);
            assert_at_most(tone_error(ctx, &s, sign * 0.33 * CARRIER / periods, 1), 0.01);
        }
}

/* Shifts are in units of the new rate, so 0.6 would alias to -0.4. */
static void decimation_keeps_the_band_and_stops_what_would_alias(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    for (front kind = 0; kind < FRONT_COUNT; kind++)
        for (int step = 5; step <= 10; step += 5) {
            scene s = scene_of_traces(kind, kind == QUADRATURE ? CARRIER : 4 * CARRIER, 600);
            s.options.decimation = step;
            const double rate = s.recording.sampling_frequency / step;
            assert_at_most(tone_error(ctx, &s, 0.2 * rate, 1), 0.01);
            assert_at_most(tone_error(ctx, &s, -0.6 * rate, 0), 0.02);
            assert_at_most(tone_error(ctx, &s, rate, 0), 0.002);
        }
}

/* Mixing leaves a mirror image of the band at twice the carrier, wherever sampling folds that. */
static void the_mirror_image_is_stopped_at_any_rate_or_the_rate_is_refused(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    static const double rates[] = {8, 3, 2.5, 2.2, 1.8, 4 / 3.0, 1.1, 0.8}; /* Over the carrier. */
    for (size_t k = 0; k < 2 * LENGTH(rates); k++) {
        scene s = scene_of_traces(BUTTERWORTH, rates[k / 2] * CARRIER, 400);
        s.recording.bandwidth = k % 2 ? 0.8 : 0;
        assert_at_most(tone_error(ctx, &s, 0, 1), 0.02);
    }
    static const double hopeless[] = {2, 2.05, 1, 2 / 3.0};
    for (size_t k = 0; k < 2 * LENGTH(hopeless); k++) {
        const scene s = scene_of_traces(k % 2, hopeless[k / 2] * CARRIER, 400);
        pentad_beamform *plan;
        assert_fails(try_plan(ctx, &s, &plan), PENTAD_ERROR_ARGUMENT, "mirror image");
    }
}

static double complex burst(double time, double peak)
{
    return cexp(-pow((time - peak) / 0.6e-6, 2) + 2 * PI * I * CARRIER * (time - peak));
}

/* The brightest of pixels a twentieth of a wavelength deep is the point's own, and in phase. */
static void assert_point_lands(pentad_context *ctx, scene s)
{
    enum { COLUMNS = 5, ROWS = 41, ELEMENTS = 24 };

    const double x = 1.3e-3, z = 15.1e-3, c = s.recording.sound_speed, wavelength = c / CARRIER;
    s.probe.elements = ELEMENTS;
    s.grid.x = (pentad_beamform_axis){x - wavelength / 2, x + wavelength / 2, COLUMNS};
    s.grid.z = (pentad_beamform_axis){z - wavelength, z + wavelength, ROWS};
    s.options.f_number = 0;
    s.options.interpolation = PENTAD_BEAMFORM_INTERPOLATION_LANCZOS;

    const pentad_array echoes = real_echoes(ctx, &s, 1);
    for (int e = 0; e < ELEMENTS; e++)
        record(&s, burst, (z + hypot(x - (e - (ELEMENTS - 1) / 2.0) * s.probe.pitch, z)) / c,
               (float *)echoes.data + e * echoes.shape[3]);
    const float complex *image = image_of(ctx, &s, &echoes).data;

    int peak = 0;
    for (int k = 0; k < ROWS * COLUMNS; k++)
        if (cabsf(image[k]) > cabsf(image[peak])) peak = k;
    const float complex on_point = image[ROWS * COLUMNS / 2] / ELEMENTS;
    if (peak % COLUMNS != COLUMNS / 2 || abs(peak / COLUMNS - ROWS / 2) > 2 ||
        !(fabsf(cargf(on_point)) < 0.02 && cabsf(on_point) > 0.35 && cabsf(on_point) < 1.02))
        fail_msg("signal %d at %g Hz, decimation %d: peak at (%d, %d), and %g%+gi on the point",
                 s.recording.signal, s.recording.sampling_frequency, (int)s.options.decimation,
                 peak % COLUMNS, peak / COLUMNS, creal(on_point), cimag(on_point));
}

static void a_point_lands_in_its_place_from_any_signal_at_any_decimation(void **state)
{
    pentad_context *ctx = context_or_skip(state);

    static const struct {
        front kind;
        double rate; /* Over the carrier. */
    } cases[] = {{BUTTERWORTH, 4}, {ANALYTIC, 4},   {BUTTERWORTH, 4 / 3.0}, {ANALYTIC, 4 / 3.0},
                 {IQ, 1.7},        {QUADRATURE, 1}, {QUADRATURE, 0.5}};

    for (size_t k = 0; k < LENGTH(cases); k++)
        for (int step = 1; step <= 4 && cases[k].rate / step > 0.2; step *= 2) {
            scene s = scene_of_traces(cases[k].kind, cases[k].rate * CARRIER,
                                      (int64_t)(180 * cases[k].rate));
            s.options.decimation = step;
            assert_point_lands(ctx, s);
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
        cmocka_unit_test(every_type_less_its_offset_gives_the_same_iq),
        cmocka_unit_test(iq_in_real_pairs_is_the_same_as_complex),
        cmocka_unit_test(each_trace_loses_its_own_mean),
        cmocka_unit_test(the_analytic_signal_of_a_cosine_is_an_exponential),
        cmocka_unit_test(the_low_pass_has_butterworths_gain_and_no_delay),
        cmocka_unit_test(quadrature_pairs_are_brought_to_one_instant),
        cmocka_unit_test(decimation_keeps_the_band_and_stops_what_would_alias),
        cmocka_unit_test(the_mirror_image_is_stopped_at_any_rate_or_the_rate_is_refused),
        cmocka_unit_test(a_point_lands_in_its_place_from_any_signal_at_any_decimation),
        cmocka_unit_test(incoherent_compounding_sums_each_transmits_magnitude),
        cmocka_unit_test(a_front_end_that_cannot_work_is_refused),
        cmocka_unit_test(arrays_that_do_not_fit_the_front_end_are_refused),
    };
    return run_on_every_backend(tests, argc, argv);
}
