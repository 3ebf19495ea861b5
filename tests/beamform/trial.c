#include "trial.h"

/* ---- Probes and waves, apart from the library's ---- */

static const double convex_radius = 20 * MM;

point layout_element(layout probe, int64_t e)
{
    const double k = (double)e - (MOST_ELEMENTS - 1) / 2.0, turn = k * 0.45 * MM / convex_radius;
    const int64_t column = e % 8, row = e / 8;
    switch (probe) {
    case LINEAR: return (point){k * 0.3 * MM, 0, 0};
    case PHASED: return (point){k * 0.15 * MM, 0, 0};
    case CONVEX: return (point){convex_radius * sin(turn), 0, convex_radius * (cos(turn) - 1)};
    case MATRIX:
        return (point){((double)column - 3.5) * 0.5 * MM, ((double)row - 2.5) * 0.7 * MM, 0};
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
    for (int e = 0; e < MOST_ELEMENTS; e++) positions[e] = layout_element(SCATTERED, e);
    probe->kind = kinds[kind];
    probe->elements = MOST_ELEMENTS;
    probe->pitch = pitches[kind];
    probe->radius = convex_radius;
    probe->rows = 6;
    probe->row_pitch = 0.7 * MM;
    probe->positions = &positions->x;
}

static bool fires(const wave *w, int e)
{
    return e >= w->first && e < MOST_ELEMENTS - w->idle;
}

static double time_since_origin(layout probe, const wave *w, point p)
{
    const point origin = {0},
                middle = layout_element(probe, (w->first + MOST_ELEMENTS - w->idle) / 2);
    const point v =
        w->kind == PENTAD_BEAMFORM_WAVE_ELEMENT ? layout_element(probe, w->first) : w->source;
    if (w->kind == PENTAD_BEAMFORM_WAVE_PLANE)
        return ((p.x * sin(w->angle) + p.z * cos(w->angle)) * cos(w->elevation) +
                p.y * sin(w->elevation)) /
               speed;
    if (w->kind != PENTAD_BEAMFORM_WAVE_FOCUSED)
        return (distance(p, v) - distance(origin, v)) / speed;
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
        if (fires(w, e))
            first = fmin(first, time_since_origin(job->probe, w, layout_element(job->probe, e)));
    const double zeros[] = {
        [FIRST_FIRE] = first, [ORIGIN] = 0, [DELAYS] = first - 1e-6, [TABLE] = 2e-7};
    return time_since_origin(job->probe, w, p) - zeros[way];
}

double trial_echo_time(const trial *job, int transmit, form way, point p, int element)
{
    return time_at(job, transmit, way, p) + time_offsets[transmit] + job->pulse_delay +
           distance(p, layout_element(job->probe, element)) / speed + job->lens_delay;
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
                lists->delays[t][e] =
                    fires(w, e) ? time_at(job, t, way, layout_element(job->probe, e)) : NAN;
        }
        for (int64_t k = 0; k < pixel_count && way == TABLE; k++)
            times[t * pixel_count + k] = time_at(job, t, way, pixels[k]);
    }
    *transmits = (pentad_beamform_transmits){
        .size = sizeof *transmits,
        .kind = way == DELAYS ? PENTAD_BEAMFORM_WAVE_DELAYS : PENTAD_BEAMFORM_WAVE_TABLE,
        .clock =
            way == FIRST_FIRE ? PENTAD_BEAMFORM_CLOCK_FIRST_FIRE : PENTAD_BEAMFORM_CLOCK_ORIGIN,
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

scene trial_scene(const trial *job, form way, chain kind)
{
    point *pixels = test_memory(PIXELS, sizeof *pixels);
    const point target = {job->target.x * MM, job->target.y * MM, job->target.z * MM};
    const bool is_volume = job->probe >= MATRIX;
    for (int k = 0; k < PIXELS; k++) {
        const double step = k ? speed / carrier / 4 : 0, turn = k * PI / 4;
        pixels[k] = (point){target.x + step * cos(turn), target.y, target.z + step * sin(turn)};
        if (is_volume && k % 2)
            pixels[k] = (point){target.x, target.y + step * cos(turn), pixels[k].z};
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
        const double lit = trial_echo_time(job, t, way, target, 0) -
                           distance(target, layout_element(job->probe, 0)) / speed;
        for (int e = 0; e < MOST_ELEMENTS; e++) {
            first = fmin(first, lit + distance(target, layout_element(job->probe, e)) / speed);
            last = fmax(last, lit + distance(target, layout_element(job->probe, e)) / speed);
        }
    }
    s.recording.center_frequency = carrier;
    s.recording.start_time = first - 1.5e-6;
    s.recording.samples = (int64_t)((last - first + 3e-6) * s.recording.sampling_frequency);
    return s;
}

point trial_pixel(const scene *s, int k)
{
    return (point){s->grid.points[3L * k], s->grid.points[3L * k + 1], s->grid.points[3L * k + 2]};
}

/* ---- Echoes ---- */

pentad_array trial_echoes(const trial *job, form way, const scene *s)
{
    const pentad_beamform_recording *r = &s->recording;
    const pentad_array echoes = silent_echoes(s, 1);
    const bool is_rf = r->signal == PENTAD_BEAMFORM_SIGNAL_RF;
    const double turns = 2 * PI * carrier, width = 0.3e-6;
    for (int64_t trace = 0; trace < (int64_t)job->count * MOST_ELEMENTS; trace++) {
        const double heard = trial_echo_time(job, (int)(trace / MOST_ELEMENTS), way,
                                             trial_pixel(s, 0), (int)(trace % MOST_ELEMENTS));
        for (int64_t n = 0; n < r->samples; n++) {
            const double late = r->start_time + (double)n / r->sampling_frequency - heard;
            if (fabs(late) > 4 * width) continue;
            const double envelope = exp(-pow(late / width, 2));
            const int64_t k = trace * r->samples + n;
            if (is_rf)
                ((float *)echoes.data)[k] = (float)(envelope * cos(turns * late));
            else
                ((float complex *)echoes.data)[k] =
                    (float complex)(envelope * cexp(-I * turns * heard));
        }
    }
    return echoes;
}
