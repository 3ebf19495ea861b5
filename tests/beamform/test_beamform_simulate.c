/* The simulator against its model, summed pulse by pulse from closed-form firing times. */
#include "scene.h"

enum { ELEMENTS = 12 };

/* The grid's own error, and float32's over some hundred terms. */
#define TOLERANCE 2e-5

typedef struct phantom {
    scene s;
    int64_t frames, count;
    double *points, *amplitudes;
    double firings[ELEMENTS]; /* Of the one transmit. NaN is idle. */
    double positions[ELEMENTS][3], normals[ELEMENTS][3];
} phantom;

static void place_elements(phantom *p)
{
    assert_ok(pentad_beamform_probe_elements(&p->s.probe, p->positions[0], p->normals[0]));
}

/* An unsteered wave. Some echoes begin before the recording, and some outlast it. */
static phantom phantom_of(chain kind, int64_t frames, int64_t count)
{
    phantom p = {.s = small_scene(kind), .frames = frames, .count = count};
    p.s.probe.elements = ELEMENTS;
    pentad_beamform_transmits_init(&p.s.transmits, sizeof p.s.transmits);
    p.s.recording.samples = 70;
    p.s.recording.start_time = 4.03e-6;
    place_elements(&p);

    p.points = test_memory(3 * frames * count, sizeof(double));
    p.amplitudes = test_memory(count, sizeof(double));
    for (int64_t k = 0; k < 3 * frames * count; k++)
        p.points[k] = k % 3 == 2 ? random_uniform(2.5e-3, 6e-3) : random_uniform(-1e-3, 1e-3);
    for (int64_t k = 0; k < count; k++) p.amplitudes[k] = random_normal();
    return p;
}

static pentad_status simulate(pentad_context *ctx, const phantom *p, const pentad_array *echoes)
{
    const pentad_array points =
        pentad_array_view(p->points, PENTAD_FLOAT64, 3, (int64_t[]){p->frames, p->count, 3});
    const pentad_array amplitudes = pentad_array_view(p->amplitudes, PENTAD_FLOAT64, 1, &p->count);
    return pentad_beamform_simulate(ctx, &points, p->amplitudes ? &amplitudes : NULL, &p->s.probe,
                                    &p->s.transmits, &p->s.recording, echoes);
}

static pentad_array echoes_of(pentad_context *ctx, const phantom *p, pentad_type type)
{
    const bool is_paired =
        p->s.recording.signal != PENTAD_BEAMFORM_SIGNAL_RF && !pentad_type_is_complex(type);
    const int64_t shape[] = {p->frames, p->s.transmits.count, ELEMENTS,
                             p->s.recording.samples * (is_paired ? 2 : 1)};
    const pentad_array blank = test_array(ctx, PENTAD_HOST, type, 4, shape);
    const pentad_array echoes = copy_to_backend(ctx, &blank);
    assert_ok(simulate(ctx, p, &echoes));
    return copy_to_host(ctx, &echoes);
}

/* ---- The model ---- */

static double distance(const double a[3], const double b[3])
{
    return sqrt(pow(a[0] - b[0], 2) + pow(a[1] - b[1], 2) + pow(a[2] - b[2], 2));
}

/* The tests' one table of sensitivities falls evenly to 0 at a right angle. */
static double gain(const phantom *p, int element, const double point[3])
{
    const double range = distance(p->positions[element], point);
    double along = 0;
    for (int axis = 0; axis < 3; axis++)
        along += (point[axis] - p->positions[element][axis]) * p->normals[element][axis];
    const double sensitivity = p->s.probe.sensitivity ? 1 - acos(along / range) / (PI / 2) : 1;
    return 10e-3 / range * fmax(sensitivity, 0);
}

/* Adds one pulse's share to each value of a trace. */
static void add_pulse(const pentad_beamform_recording *r, double arrival, double height,
                      double *trace)
{
    const double band =
        (r->fractional_bandwidth > 0 ? r->fractional_bandwidth : 0.6) * r->center_frequency;
    const int parts = r->signal == PENTAD_BEAMFORM_SIGNAL_RF ? 1 : 2;
    for (int64_t k = 0; k < r->samples * parts; k++) {
        const int64_t sample = k / parts;
        double time = r->start_time + (double)sample / r->sampling_frequency;
        if (r->signal == PENTAD_BEAMFORM_SIGNAL_QUADRATURE && k % 2 == 1)
            time += 0.25 / r->center_frequency;
        const double exponent = pow(PI * band * (time - arrival), 2) / (4 * log(2));
        if (exponent > 20) continue;
        double cycles = r->center_frequency * (time - arrival);
        if (r->signal == PENTAD_BEAMFORM_SIGNAL_IQ)
            cycles = -r->center_frequency * arrival - 0.25 * (double)(k % 2);
        trace[k] += height * exp(-exponent) * cos(2 * PI * cycles);
    }
}

static void model_trace(const phantom *p, int64_t frame, int receiver, double *trace)
{
    const scene *s = &p->s;
    for (int64_t k = 0; k < p->count; k++)
        for (int sender = 0; sender < ELEMENTS; sender++) {
            if (isnan(p->firings[sender])) continue;
            const double *point = p->points + 3 * (frame * p->count + k);
            const double way =
                distance(p->positions[sender], point) + distance(p->positions[receiver], point);
            const double arrival = p->firings[sender] + way / s->recording.sound_speed +
                                   s->probe.lens_delay + s->transmits.pulse_delay;
            const double strength = s->transmits.apodization ? s->transmits.apodization[sender] : 1;
            const double height = (p->amplitudes ? p->amplitudes[k] : 1) * strength *
                                  gain(p, sender, point) * gain(p, receiver, point);
            add_pulse(&s->recording, arrival, height, trace);
        }
}

/* Of the last transmit. */
static void assert_matches_the_model(pentad_context *ctx, const phantom *p, pentad_type type)
{
    const pentad_array echoes = echoes_of(ctx, p, type);
    const int64_t transmits = p->s.transmits.count;
    const int64_t values = floats_in(&echoes) / (p->frames * transmits * ELEMENTS);
    double noise = 0, signal = 0;
    for (int64_t frame = 0; frame < p->frames; frame++)
        for (int e = 0; e < ELEMENTS; e++) {
            const float *got =
                (float *)echoes.data + (((frame + 1) * transmits - 1) * ELEMENTS + e) * values;
            double *wanted = test_memory(values, sizeof *wanted);
            model_trace(p, frame, e, wanted);
            for (int64_t k = 0; k < values; k++) {
                noise += pow(got[k] - p->s.recording.offset - wanted[k], 2);
                signal += pow(wanted[k], 2);
            }
        }
    assert_at_most(sqrt(noise / signal), TOLERANCE);
}

/* ---- Tests ---- */

static void every_signal_matches_the_model(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    phantom p = phantom_of(CHAIN_RF, 2, 3);
    p.s.probe.lens_delay = 0.21e-6;
    p.s.transmits.pulse_delay = 0.17e-6;
    p.s.recording.offset = 128;
    assert_matches_the_model(ctx, &p, PENTAD_FLOAT32);

    p.s.recording.offset = 0;
    p.s.recording.fractional_bandwidth = 0.25;
    p.s.recording.sampling_frequency = p.s.recording.center_frequency * 4 / 3;
    assert_matches_the_model(ctx, &p, PENTAD_FLOAT32);

    p.s.recording.fractional_bandwidth = 1.1;
    p.s.recording.signal = PENTAD_BEAMFORM_SIGNAL_IQ;
    assert_matches_the_model(ctx, &p, PENTAD_COMPLEX64);
    assert_matches_the_model(ctx, &p, PENTAD_FLOAT32);

    p.s.recording.sampling_frequency = p.s.recording.center_frequency;
    p.s.recording.signal = PENTAD_BEAMFORM_SIGNAL_QUADRATURE;
    assert_matches_the_model(ctx, &p, PENTAD_FLOAT32);
}

static void plane_waves_fire_on_either_clock(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    phantom p = phantom_of(CHAIN_IQ, 2, 3);
    p.s.transmits.count = 2;
    p.s.transmits.angles = (double[]){-0.1, 0.3};
    const double step = p.s.probe.pitch * sin(0.3) / p.s.recording.sound_speed;
    for (int e = 0; e < ELEMENTS; e++) p.firings[e] = e * step;
    assert_matches_the_model(ctx, &p, PENTAD_COMPLEX64);

    p.s.transmits.clock = PENTAD_BEAMFORM_CLOCK_ORIGIN;
    p.s.transmits.time_offsets = (double[]){0, 0.4e-6};
    for (int e = 0; e < ELEMENTS; e++) p.firings[e] = (e - 5.5) * step + 0.4e-6;
    assert_matches_the_model(ctx, &p, PENTAD_COMPLEX64);
}

static void a_convex_probe_sends_a_diverging_wave_through_its_sensitivity(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    double table[PENTAD_BEAMFORM_SENSITIVITIES];
    for (int k = 0; k < PENTAD_BEAMFORM_SENSITIVITIES; k++) table[k] = 1 - fabs(k / 50.0 - 1);

    phantom p = phantom_of(CHAIN_RF, 1, 4);
    p.s.probe.kind = PENTAD_BEAMFORM_PROBE_CONVEX;
    p.s.probe.radius = 1.5e-3; /* So that the end elements face away. */
    p.s.probe.sensitivity = table;
    place_elements(&p);
    p.s.transmits.kind = PENTAD_BEAMFORM_WAVE_DIVERGING;
    p.s.transmits.sources = (double[]){0, 0, -1.5e-3}; /* Its centre: all fire at once. */
    assert_matches_the_model(ctx, &p, PENTAD_FLOAT32);
}

static void a_matrix_focuses_with_apodization(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    static const double focus[] = {0.4e-3, -0.2e-3, 4e-3}, origin[3] = {0};
    phantom p = phantom_of(CHAIN_RF, 1, 4);
    p.s.probe.kind = PENTAD_BEAMFORM_PROBE_MATRIX;
    p.s.probe.rows = 3;
    place_elements(&p);
    p.s.transmits.kind = PENTAD_BEAMFORM_WAVE_FOCUSED;
    p.s.transmits.clock = PENTAD_BEAMFORM_CLOCK_ORIGIN;
    p.s.transmits.sources = focus;
    p.s.transmits.apodization = (double[ELEMENTS]){0, 0.5, 1, 0.25, 1, 2, -1, 0, 0.5, 1, 1, 0.1};
    for (int e = 0; e < ELEMENTS; e++)
        p.firings[e] = (distance(origin, focus) - distance(p.positions[e], focus)) / 1540;
    assert_matches_the_model(ctx, &p, PENTAD_FLOAT32);
}

static void any_delays_and_lone_elements_fire_as_told(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    phantom p = phantom_of(CHAIN_RF, 1, 4);
    p.s.transmits.kind = PENTAD_BEAMFORM_WAVE_DELAYS;
    p.s.transmits.delays = p.firings;
    for (int e = 0; e < ELEMENTS; e++)
        p.firings[e] = e % 5 == 1 ? NAN : random_uniform(-9e-6, 9e-6);
    assert_matches_the_model(ctx, &p, PENTAD_FLOAT32);

    p.s.transmits.kind = PENTAD_BEAMFORM_WAVE_ELEMENT;
    p.s.transmits.firing_elements = (int64_t[]){7};
    p.amplitudes = NULL;
    for (int e = 0; e < ELEMENTS; e++) p.firings[e] = e == 7 ? 0 : NAN;
    assert_matches_the_model(ctx, &p, PENTAD_FLOAT32);
}

static void speckle_matches_the_model_and_repeats_on_any_threads(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    phantom p = phantom_of(CHAIN_RF, 1, 131);
    p.s.recording.samples = 12;
    assert_matches_the_model(ctx, &p, PENTAD_FLOAT32);

    const pentad_array one = echoes_of(extra_context(backend_under_test(), 1), &p, PENTAD_FLOAT32);
    const pentad_array three =
        echoes_of(extra_context(backend_under_test(), 3), &p, PENTAD_FLOAT32);
    assert_memory_equal(one.data, three.data, (size_t)floats_in(&one) * sizeof(float));
}

static void no_scatterer_within_reach_gives_silence(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    for (int64_t count = 0; count <= 2; count += 2) {
        phantom p = phantom_of(CHAIN_RF, 2, count);
        for (int64_t k = 0; k < 2 * count; k++) p.points[3 * k + 2] = k % 2 ? 0.1 : 1e300;
        p.s.recording.offset = 128;
        const pentad_array echoes = echoes_of(ctx, &p, PENTAD_FLOAT64);
        for (int64_t k = 0; k < pentad_array_count(&echoes); k++)
            assert_true(((double *)echoes.data)[k] == 128);
    }
}

static bool cancel(void *user, double fraction)
{
    *(double *)user = fraction;
    return false;
}

static void a_simulation_can_be_cancelled_within_a_transmit(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const phantom p = phantom_of(CHAIN_RF, 1, 300);
    const pentad_array echoes = silent_echoes(&p.s, 1);
    double fraction = NAN;
    pentad_context_set_progress(ctx, cancel, &fraction);
    assert_fails(simulate(ctx, &p, &echoes), PENTAD_ERROR_CANCELLED, "cancel");
    assert_at_most(fraction, 0.5);
}

static void what_cannot_be_simulated_is_refused(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const phantom good = phantom_of(CHAIN_RF, 2, 3);
    const pentad_array echoes = silent_echoes(&good.s, 2), too_few = silent_echoes(&good.s, 1);
    assert_fails(simulate(ctx, &good, &too_few), PENTAD_ERROR_ARGUMENT, "echoes");
    pentad_array integers = echoes;
    integers.type = PENTAD_INT32;
    assert_fails(simulate(ctx, &good, &integers), PENTAD_ERROR_ARGUMENT, "int32");

    phantom p = good;
    p.s.recording.center_frequency = 0;
    assert_fails(simulate(ctx, &p, &echoes), PENTAD_ERROR_ARGUMENT, "center_frequency");
    p = good;
    p.s.transmits.kind = PENTAD_BEAMFORM_WAVE_TABLE;
    p.s.transmits.times = p.points;
    assert_fails(simulate(ctx, &p, &echoes), PENTAD_ERROR_ARGUMENT, "table of times");

    good.points[3 * 4 + 1] = NAN;
    assert_fails(simulate(ctx, &good, &echoes), PENTAD_ERROR_DATA, "scatterer 1 of frame 1");
    good.amplitudes[2] = INFINITY;
    assert_fails(simulate(ctx, &good, &echoes), PENTAD_ERROR_DATA, "amplitude of inf");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_signal_matches_the_model),
        cmocka_unit_test(plane_waves_fire_on_either_clock),
        cmocka_unit_test(a_convex_probe_sends_a_diverging_wave_through_its_sensitivity),
        cmocka_unit_test(a_matrix_focuses_with_apodization),
        cmocka_unit_test(any_delays_and_lone_elements_fire_as_told),
        cmocka_unit_test(speckle_matches_the_model_and_repeats_on_any_threads),
        cmocka_unit_test(no_scatterer_within_reach_gives_silence),
        cmocka_unit_test(a_simulation_can_be_cancelled_within_a_transmit),
        cmocka_unit_test(what_cannot_be_simulated_is_refused),
    };
    return run_on_every_backend(tests, argc, argv);
}
