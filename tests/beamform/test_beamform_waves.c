/*
 * Time zero, units and geometry: every probe and wave against arrival times in closed form. Each
 * wave is given in four ways, which must all mean the same.
 */
#include "scene.h"

#define MM 1e-3
#define DEGREE (PI / 180)

enum { MOST_ELEMENTS = 48, MOST_WAVES = 5 };

static const double speed = 1540, carrier = 5e6, wavelength = speed / carrier;

typedef struct point {
    double x, y, z;
} point;

static double distance(point a, point b)
{
    return hypot(hypot(a.x - b.x, a.y - b.y), a.z - b.z);
}

/* ---- Probes and waves, apart from the library's ---- */

typedef enum layout { LINEAR, PHASED, CONVEX, MATRIX, SCATTERED } layout;

static const double convex_radius = 20 * MM;

static point element_at(layout probe, int64_t e)
{
    const double k = (double)e - (MOST_ELEMENTS - 1) / 2.0, turn = k * 0.45 * MM / convex_radius;
    const int64_t column = e % 8, row = e / 8;
    switch (probe) {
    case LINEAR: return (point){k * 0.3 * MM, 0, 0};
    case PHASED: return (point){k * 0.15 * MM, 0, 0};
    case CONVEX: return (point){convex_radius * sin(turn), 0, convex_radius * (cos(turn) - 1)};
    case MATRIX: return (point){((double)column - 3.5) * 0.5 * MM, ((double)row - 2.5) * 0.7 * MM, 0};
    default: /* Off the origin, and not flat. */
        return (point){2 * MM + 4 * MM * sin(2.4 * k), -MM + 3 * MM * cos(1.7 * k),
                       MM + 0.3 * MM * sin(k)};
    }
}

static void describe_probe(layout kind, pentad_beamform_probe *probe)
{
    static const pentad_beamform_probe_kind kinds[] = {
        PENTAD_BEAMFORM_PROBE_LINEAR, PENTAD_BEAMFORM_PROBE_LINEAR, PENTAD_BEAMFORM_PROBE_CONVEX,
        PENTAD_BEAMFORM_PROBE_MATRIX, PENTAD_BEAMFORM_PROBE_CUSTOM};
    static const double pitches[] = {0.3 * MM, 0.15 * MM, 0.45 * MM, 0.5 * MM, 0};
    point *positions = test_memory(MOST_ELEMENTS, sizeof *positions);
    for (int e = 0; e < MOST_ELEMENTS; e++) positions[e] = element_at(SCATTERED, e);
    probe->kind = kinds[kind];
    probe->elements = MOST_ELEMENTS;
    probe->pitch = pitches[kind];
    probe->radius = convex_radius;
    probe->rows = 6;
    probe->row_pitch = 0.7 * MM;
    probe->positions = &positions->x;
}

typedef struct wave {
    pentad_beamform_wave_kind kind;
    double angle, elevation;
    point source;
    int first, idle; /* The first element that fires, and how many at the far end do not. */
} wave;

#define PLANE(degrees) {.kind = PENTAD_BEAMFORM_WAVE_PLANE, .angle = (degrees)*DEGREE}
#define FROM(x, y, z) .kind = PENTAD_BEAMFORM_WAVE_DIVERGING, .source = {(x)*MM, (y)*MM, (z)*MM}
#define ONTO(x, y, z) .kind = PENTAD_BEAMFORM_WAVE_FOCUSED, .source = {(x)*MM, (y)*MM, (z)*MM}
#define ELEMENT(e) {.kind = PENTAD_BEAMFORM_WAVE_ELEMENT, .first = (e), .idle = MOST_ELEMENTS - 1 - (e)}

typedef struct trial {
    layout probe;
    point target; /* In millimetres. */
    int count;
    wave waves[MOST_WAVES];
    double lens_delay, pulse_delay;
} trial;

typedef enum form { FIRST_FIRE, ORIGIN, DELAYS, TABLE, FORM_COUNT } form;

static bool fires(const wave *w, int e)
{
    return e >= w->first && e < MOST_ELEMENTS - w->idle;
}

static double time_since_origin(layout probe, const wave *w, point p)
{
    const point origin = {0}, middle = element_at(probe, (w->first + MOST_ELEMENTS - w->idle) / 2);
    const point v = w->kind == PENTAD_BEAMFORM_WAVE_ELEMENT ? element_at(probe, w->first) : w->source;
    if (w->kind == PENTAD_BEAMFORM_WAVE_PLANE)
        return ((p.x * sin(w->angle) + p.z * cos(w->angle)) * cos(w->elevation) +
                p.y * sin(w->elevation)) / speed;
    if (w->kind != PENTAD_BEAMFORM_WAVE_FOCUSED) return (distance(p, v) - distance(origin, v)) / speed;
    const double past = (p.x - v.x) * (v.x - middle.x) + (p.y - v.y) * (v.y - middle.y) +
                        (p.z - v.z) * (v.z - middle.z);
    return (distance(origin, v) + copysign(distance(p, v), past)) / speed;
}

/* On the form's clock, and without the transmit's offset. */
static double time_at(const trial *job, int transmit, form way, point p)
{
    const wave *w = &job->waves[transmit];
    double first = INFINITY;
    for (int e = 0; e < MOST_ELEMENTS; e++)
        if (fires(w, e)) first = fmin(first, time_since_origin(job->probe, w, element_at(job->probe, e)));
    const double zeros[] = {[FIRST_FIRE] = first, [ORIGIN] = 0, [DELAYS] = first - 1e-6, [TABLE] = 2e-7};
    return time_since_origin(job->probe, w, p) - zeros[way];
}

static const double time_offsets[MOST_WAVES] = {0.21e-6, 0, -0.4e-6, 0.05e-6, 1.3e-6};

static double echo_time(const trial *job, int transmit, form way, point p, int element)
{
    return time_at(job, transmit, way, p) + time_offsets[transmit] + job->pulse_delay +
           distance(p, element_at(job->probe, element)) / speed + job->lens_delay;
}

/* ---- The same, as the library takes them ---- */

static void describe_waves(const trial *job, form way, const point *pixels, int64_t pixel_count,
                           pentad_beamform_transmits *transmits)
{
    struct {
        pentad_beamform_wave_kind kinds[MOST_WAVES];
        double angles[MOST_WAVES], elevations[MOST_WAVES];
        point sources[MOST_WAVES];
        int64_t elements[MOST_WAVES];
        double apodization[MOST_WAVES][MOST_ELEMENTS], delays[MOST_WAVES][MOST_ELEMENTS];
    } *lists = test_memory(1, sizeof *lists);
    double *times = test_memory(job->count * pixel_count, sizeof *times);
    for (int t = 0; t < job->count; t++) {
        const wave *w = &job->waves[t];
        lists->kinds[t] = w->kind;
        lists->angles[t] = w->angle;
        lists->elevations[t] = w->elevation;
        lists->sources[t] = w->source;
        lists->elements[t] = w->first;
        for (int e = 0; e < MOST_ELEMENTS; e++) {
            lists->apodization[t][e] = fires(w, e) || w->kind == PENTAD_BEAMFORM_WAVE_ELEMENT;
            if (way == DELAYS)
                lists->delays[t][e] = fires(w, e) ? time_at(job, t, way, element_at(job->probe, e)) : NAN;
        }
        for (int64_t k = 0; k < pixel_count && way == TABLE; k++)
            times[t * pixel_count + k] = time_at(job, t, way, pixels[k]);
    }
    *transmits = (pentad_beamform_transmits){
        .size = sizeof *transmits,
        .kind = way == DELAYS ? PENTAD_BEAMFORM_WAVE_DELAYS : PENTAD_BEAMFORM_WAVE_TABLE,
        .clock = way == FIRST_FIRE ? PENTAD_BEAMFORM_CLOCK_FIRST_FIRE : PENTAD_BEAMFORM_CLOCK_ORIGIN,
        .count = job->count,
        .kinds = way < DELAYS ? lists->kinds : NULL,
        .angles = lists->angles,
        .elevations = lists->elevations,
        .sources = &lists->sources->x,
        .firing_elements = lists->elements,
        .delays = lists->delays[0],
        .apodization = way < DELAYS ? lists->apodization[0] : NULL,
        .times = times,
        .time_offsets = time_offsets,
        .pulse_delay = job->pulse_delay};
}

/* The pixels are the target, then its neighbours along each axis of the probe's field. */
enum { PIXELS = 9 };

static scene scene_of(const trial *job, form way, chain kind)
{
    point *pixels = test_memory(PIXELS, sizeof *pixels);
    const point target = {job->target.x * MM, job->target.y * MM, job->target.z * MM};
    const bool is_volume = job->probe >= MATRIX;
    for (int k = 0; k < PIXELS; k++) {
        const double step = k ? wavelength / 4 : 0, turn = k * PI / 4;
        pixels[k] = (point){target.x + step * cos(turn), target.y, target.z + step * sin(turn)};
        if (is_volume && k % 2) pixels[k] = (point){target.x, target.y + step * cos(turn), pixels[k].z};
    }

    scene s = small_scene(kind);
    describe_probe(job->probe, &s.probe);
    s.probe.lens_delay = job->lens_delay;
    describe_waves(job, way, pixels, PIXELS, &s.transmits);
    s.grid = (pentad_beamform_grid){.size = sizeof s.grid,
                                    .kind = PENTAD_BEAMFORM_GRID_POINTS,
                                    .points = &pixels->x,
                                    .point_count = PIXELS};
    s.options.f_number = 0;
    s.options.interpolation = PENTAD_BEAMFORM_INTERPOLATION_CUBIC;

    /* The recording just holds the echoes, so no two start alike. */
    double first = INFINITY, last = -INFINITY;
    for (int t = 0; t < job->count; t++) {
        const double lit = echo_time(job, t, way, target, 0) - distance(target, element_at(job->probe, 0)) / speed;
        for (int e = 0; e < MOST_ELEMENTS; e++) {
            first = fmin(first, lit + distance(target, element_at(job->probe, e)) / speed);
            last = fmax(last, lit + distance(target, element_at(job->probe, e)) / speed);
        }
    }
    s.recording.center_frequency = carrier;
    s.recording.start_time = first - 1.5e-6;
    s.recording.samples = (int64_t)((last - first + 3e-6) * s.recording.sampling_frequency);
    return s;
}

static point pixel_of(const scene *s, int k)
{
    return (point){s->grid.points[3L * k], s->grid.points[3L * k + 1], s->grid.points[3L * k + 2]};
}

/* ---- Times, read from ramps ---- */

/* A trace that holds its own sample numbers tells where it was read, and one of ones how heavily. */
static void assert_times(pentad_context *ctx, const trial *job, form way, double periods)
{
    const scene s = scene_of(job, way, CHAIN_RF);
    const int64_t samples = s.recording.samples, frame = (int64_t)job->count * MOST_ELEMENTS * samples;
    const pentad_array echoes = silent_echoes(&s, 2L * job->count);
    for (int64_t t = 0; t < job->count; t++) {
        float *trace = (float *)echoes.data + 2 * t * frame + (t * MOST_ELEMENTS + 11 * t + 1) * samples;
        for (int64_t n = 0; n < samples; n++) trace[n] = (float)n, trace[frame + n] = 1;
    }
    const float(*images)[2][PIXELS] = image_of(ctx, &s, &echoes).data;
    for (int t = 0; t < job->count; t++)
        for (int k = 0; k < PIXELS; k++) {
            const double time = s.recording.start_time +
                                images[t][0][k] / images[t][1][k] / s.recording.sampling_frequency;
            assert_at_most(fabs(time - echo_time(job, t, way, pixel_of(&s, k), 11 * t + 1)) * carrier, periods);
        }
}

/* ---- Points ---- */

/* The target returns a Gaussian burst of unit height, whose carrier peaks with it. */
static pentad_array echoes_of(const trial *job, form way, const scene *s)
{
    const pentad_beamform_recording *r = &s->recording;
    const pentad_array echoes = silent_echoes(s, 1);
    const bool is_rf = r->signal == PENTAD_BEAMFORM_SIGNAL_RF;
    const double turns = 2 * PI * carrier, width = 0.3e-6;
    for (int64_t trace = 0; trace < (int64_t)job->count * MOST_ELEMENTS; trace++) {
        const double heard = echo_time(job, (int)(trace / MOST_ELEMENTS), way, pixel_of(s, 0), trace % MOST_ELEMENTS);
        for (int64_t n = 0; n < r->samples; n++) {
            const double late = r->start_time + (double)n / r->sampling_frequency - heard;
            if (fabs(late) > 4 * width) continue;
            const double envelope = exp(-pow(late / width, 2));
            const int64_t k = trace * r->samples + n;
            if (is_rf)
                ((float *)echoes.data)[k] = (float)(envelope * cos(turns * late));
            else
                ((float complex *)echoes.data)[k] = (float complex)(envelope * cexp(-I * turns * heard));
        }
    }
    return echoes;
}

/* The target outshines all that lies a quarter wavelength from it. Gives its mean term. */
static double complex assert_lands(pentad_context *ctx, const trial *job, form way, scene s)
{
    double *weights = test_memory((int64_t)job->count * PIXELS, sizeof *weights);
    for (int k = 0; k < job->count * PIXELS; k++) weights[k] = 1;
    s.transmits.weights = weights; /* A lone focused beam's own slope would draw the peak. */

    const pentad_array echoes = echoes_of(job, way, &s);
    const float complex *image = image_of(ctx, &s, &echoes).data;
    for (int k = 1; k < PIXELS; k++) assert_true(cabsf(image[k]) < cabsf(image[0]));
    return image[0] / (double)(job->count * MOST_ELEMENTS);
}

/* In every form, times are right to so many periods, and all terms are 1 as RF and as IQ. */
static void assert_right(void **state, trial job, double periods)
{
    pentad_context *ctx = context_or_skip(state);
    for (form way = 0; way < FORM_COUNT; way++) {
        assert_times(ctx, &job, way, periods);
        const chain kinds[] = {CHAIN_IQ, way % 2 ? CHAIN_ANALYTIC : CHAIN_BUTTERWORTH};
        for (size_t k = 0; k < (small_cases_only() ? 1 : LENGTH(kinds)); k++) {
            const double complex term = assert_lands(ctx, &job, way, scene_of(&job, way, kinds[k]));
            assert_at_most(cabs(term - 1), 0.005 + 2 * PI * periods);
        }
    }
}

#define EXACT 1e-4 /* What float32 leaves of a ramp some hundreds of samples long. */

static const trial steered = {.probe = LINEAR,
                              .target = {1.3, 0, 9.1},
                              .count = 5,
                              .waves = {PLANE(-15), PLANE(-10), PLANE(0), PLANE(10), PLANE(15)}};

static void steered_plane_waves_meet_at_a_point(void **state)
{
    assert_right(state, steered, EXACT);
}

static void the_first_element_that_fires_starts_the_clock(void **state)
{
    trial job = steered;
    for (int t = 0; t < job.count; t++) job.waves[t].first = 9, job.waves[t].idle = 5;
    assert_right(state, job, EXACT);
}

static void a_lens_and_a_long_pulse_do_not_move_a_point(void **state)
{
    trial job = steered;
    job.lens_delay = 1.15e-6;
    job.pulse_delay = 0.37e-6;
    assert_right(state, job, EXACT);
}

static void dropping_samples_and_raising_the_start_time_does_not_move_a_point(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    for (chain kind = CHAIN_BUTTERWORTH; kind <= CHAIN_ANALYTIC; kind++) {
        scene s = scene_of(&steered, FIRST_FIRE, kind);
        pentad_array echoes = echoes_of(&steered, FIRST_FIRE, &s);
        const pentad_array whole = image_of(ctx, &s, &echoes);
        s.recording.samples -= 7;
        s.recording.start_time += 7 / s.recording.sampling_frequency;
        echoes = pentad_array_slice(&echoes, 3, 7, s.recording.samples);
        const pentad_array cut = image_of(ctx, &s, &echoes);
        assert_at_most(relative_difference(&cut, &whole), 1e-4);
    }
}

static void a_point_stays_put_when_decimated_or_band_pass_sampled(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    for (chain kind = CHAIN_BUTTERWORTH; kind <= CHAIN_ANALYTIC; kind++)
        for (int decimation = 1; decimation <= 4; decimation *= 2) {
            scene s = scene_of(&steered, FIRST_FIRE, kind);
            s.options.decimation = decimation;
            if (decimation == 1) s.recording.sampling_frequency = carrier * 4 / 3;
            assert_at_most(fabs(carg(assert_lands(ctx, &steered, FIRST_FIRE, s))), 0.02);
        }
}

static void a_phased_array_finds_a_point_at_40_degrees(void **state)
{
    const trial job = {.probe = PHASED,
                       .target = {12.856, 0, 15.321},
                       .count = 4,
                       .waves = {PLANE(40), {FROM(-2, 0, -3.5)}, {FROM(1, 0, -6)}, {FROM(0, 0, -1)}}};
    assert_right(state, job, EXACT);
}

static void a_convex_array_finds_a_point_at_its_edge(void **state)
{
    const trial job = {.probe = CONVEX,
                       .target = {17.5, 0, 10.3}, /* 30 degrees round, and 15 mm out. */
                       .count = 5,
                       .waves = {{FROM(0, 0, -20)}, {FROM(-3, 0, -30)}, PLANE(20),
                                 {FROM(4, 0, -10), .first = 30}, ELEMENT(47)}};
    assert_right(state, job, EXACT);
}

static void lone_elements_make_a_synthetic_aperture(void **state)
{
    const trial job = {.probe = LINEAR,
                       .target = {-2.2, 0, 6.4},
                       .count = 3,
                       .waves = {ELEMENT(0), ELEMENT(20), ELEMENT(47)}};
    assert_right(state, job, EXACT);
}

static void matrix_and_scattered_probes_find_a_point_in_a_volume(void **state)
{
    trial job = {.target = {0.9, -1.4, 8.2},
                 .count = 4,
                 .waves = {{.angle = 0.2, .elevation = -0.15}, {.angle = -0.1, .elevation = 0.25},
                           {FROM(1, -2, -5)}, ELEMENT(13)}};
    for (job.probe = MATRIX; job.probe <= SCATTERED; job.probe++) assert_right(state, job, EXACT);
}

/*
 * The echoes come from a sphere, and a beam is flatter within its Rayleigh range r. At x from its
 * axis and z from its focus they differ by x^2 r^2 / (2 z (z^2 + r^2)): here under 0.1 wavelength.
 */
static void a_point_lands_on_either_side_of_a_focus_and_off_its_axis(void **state)
{
    static const trial jobs[] = {
        {LINEAR, {1.2, 0, 11}, 1, {{ONTO(1, 0, 12), .first = 7}}, 0, 0},
        {LINEAR, {0.8, 0, 13}, 1, {{ONTO(1, 0, 12), .first = 7}}, 0, 0},
        {LINEAR, {-1.5, 0, 4}, 2, {{ONTO(0, 0, 12)}, {ONTO(-3, 0, 12), .idle = 20}}, 0, 0},
        {LINEAR, {-1.5, 0, 22}, 2, {{ONTO(0, 0, 12)}, {ONTO(-3, 0, 12), .idle = 20}}, 0, 0},
        {PHASED, {8.6, 0, 10.5}, 1, {{ONTO(9.642, 0, 11.491)}}, 0, 0},
        {PHASED, {10.7, 0, 12.5}, 1, {{ONTO(9.642, 0, 11.491)}}, 0, 0},
        {CONVEX, {15, 0, 16.5}, 1, {{ONTO(11.6, 0, 7.7), .first = 34}}, 0, 0},
        {MATRIX, {1.3, -0.9, 12}, 1, {{ONTO(0.5, -0.5, 5)}}, 0, 0}};
    for (size_t k = 0; k < LENGTH(jobs); k++) assert_right(state, jobs[k], 0.1);
}

/* ---- Delays that make no simple wave ---- */

static void other_delays_give_the_first_arrival(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    trial job = steered;
    job.count = 1;
    scene s = scene_of(&job, DELAYS, CHAIN_RF);
    double delays[MOST_ELEMENTS];
    for (int e = 0; e < MOST_ELEMENTS; e++) delays[e] = e % 7 ? random_uniform(0, 2e-6) : NAN;
    s.transmits.delays = delays;
    s.recording.start_time = 0;
    s.recording.samples = 400;
    const pentad_array echoes = silent_echoes(&s, 1);
    for (int n = 0; n < 400; n++) ((float *)echoes.data)[n] = (float)n;

    const float *image = image_of(ctx, &s, &echoes).data;
    for (int k = 0; k < PIXELS; k++) {
        const point p = pixel_of(&s, k);
        double first = INFINITY;
        for (int e = 0; e < MOST_ELEMENTS; e++)
            first = fmin(first, delays[e] + distance(element_at(LINEAR, e), p) / speed);
        const double heard = first + time_offsets[0] + distance(p, element_at(LINEAR, 0)) / speed;
        assert_at_most(fabs(image[k] / s.recording.sampling_frequency - heard) * carrier, EXACT);
    }
}

static void delays_that_a_scanners_clock_rounds_are_still_a_focus(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const trial job = {LINEAR, {2.5, 0, 20}, 1, {{ONTO(1, 0, 12), .first = 7}}, 0, 0};
    scene s = scene_of(&job, DELAYS, CHAIN_IQ);
    double delays[MOST_ELEMENTS];
    for (int e = 0; e < MOST_ELEMENTS; e++) delays[e] = 16e-9 * rint(s.transmits.delays[e] / 16e-9);
    s.transmits.delays = delays;
    assert_at_most(cabs(assert_lands(ctx, &job, DELAYS, s) - 1), 0.1);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(steered_plane_waves_meet_at_a_point),
        cmocka_unit_test(the_first_element_that_fires_starts_the_clock),
        cmocka_unit_test(a_lens_and_a_long_pulse_do_not_move_a_point),
        cmocka_unit_test(dropping_samples_and_raising_the_start_time_does_not_move_a_point),
        cmocka_unit_test(a_point_stays_put_when_decimated_or_band_pass_sampled),
        cmocka_unit_test(a_phased_array_finds_a_point_at_40_degrees),
        cmocka_unit_test(a_convex_array_finds_a_point_at_its_edge),
        cmocka_unit_test(lone_elements_make_a_synthetic_aperture),
        cmocka_unit_test(matrix_and_scattered_probes_find_a_point_in_a_volume),
        cmocka_unit_test(a_point_lands_on_either_side_of_a_focus_and_off_its_axis),
        cmocka_unit_test(other_delays_give_the_first_arrival),
        cmocka_unit_test(delays_that_a_scanners_clock_rounds_are_still_a_focus),
    };
    return run_on_every_backend(tests, argc, argv);
}
