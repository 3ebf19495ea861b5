/* pentad beamform simulate */
#include <math.h>

#include "beamform/commands.h"
#include "beamform/settings.h"
#include "beamform/summary.h"
#include "beamform/uff_files.h"
#include "beamform/units.h"
#include "progress.h"
#include "random.h"

const option beamform_simulate_options[] = {
    {"elements", OPTION_INTEGER, "N", "in the probe; else 128, or a square matrix",
     .limit = OPTION_BETWEEN, .least = 1, .most = 65536},
    {"samples", OPTION_INTEGER, "N", "in each trace; else enough for the last echo",
     .limit = OPTION_BETWEEN, .least = 2, .most = 1 << 20},
    {"frame-count", OPTION_INTEGER, "N", "how many frames; scatterers move by their velocities",
     .preset = "1", .mistaken_as = "frames", .limit = OPTION_POSITIVE},
    {"snr", OPTION_NUMBER, "DB",
     "adds white noise, whose RMS is so far below the first frame's largest sample", .unit = "dB",
     .mistaken_as = "noise", .limit = OPTION_BETWEEN, .least = -100, .most = 200},
    {"seed", OPTION_INTEGER, "S", "of that noise", .preset = "0", .limit = OPTION_NOT_NEGATIVE},
    {0}};

typedef struct simulation {
    cli_job *job;
    source setup;
    pentad_beamform_probe probe; /* The set-up's, with the directivity that is simulated. */
    point_table scatterers;
    pentad_array positions; /* (1, count, 3), in the current frame. */
    pentad_array echoes;    /* Of one frame. */
    pentad_array noise;     /* The same, with --snr. */
    double noise_level;
    uff_files *uff;
} simulation;

/* ---- The set-up ---- */

static double wavelength_of(const pentad_beamform_recording *r)
{
    return r->sound_speed / r->center_frequency;
}

const double *beamform_directivity(double width)
{
    double *response = cli_alloc(PENTAD_BEAMFORM_SENSITIVITIES, sizeof *response);
    for (int k = 0; response && k < PENTAD_BEAMFORM_SENSITIVITIES; k++) {
        const double angle = M_PI * (k / (PENTAD_BEAMFORM_SENSITIVITIES - 1.0) - 0.5);
        const double phase = M_PI * width * sin(angle);
        response[k] = fabs(cos(angle) * (phase == 0 ? 1 : sin(phase) / phase));
    }
    return response;
}

/* Stands where a file would, so that the options override it in the same way. */
static void choose_defaults(const settings *s)
{
    source *setup = s->source;
    pentad_beamform_recording *r = &setup->recording;
    r->center_frequency = 5e6;
    r->fractional_bandwidth = 0.6;
    settings_take(s, "fc", &r->center_frequency);
    settings_take(s, "c", &r->sound_speed);
    r->signal = (pentad_beamform_signal)settings_choice(s, "signal", PENTAD_BEAMFORM_SIGNAL_RF);
    static const double samples_a_period[] = {4, 2, 1};
    r->sampling_frequency = samples_a_period[r->signal] * r->center_frequency;
    setup->type = r->signal == PENTAD_BEAMFORM_SIGNAL_IQ ? PENTAD_COMPLEX64 : PENTAD_FLOAT32;

    const int64_t rows = option_integer(s->options, "rows");
    setup->probe.elements = option_integer(s->options, "elements");
    if (setup->probe.elements == 0 && !option_given(s->options, "positions"))
        setup->probe.elements = rows > 1 && rows <= 256 ? rows * rows : 128;
    setup->probe.pitch = wavelength_of(r);
    setup->transmits.count = s->transmits > 0 ? s->transmits : 1;
    setup->frames = option_integer(s->options, "frame-count");
    setup->states = STATES_FS | STATES_FC | STATES_C | STATES_T0 | STATES_PROBE | STATES_CLOCK;
}

static bool describe(simulation *sim)
{
    settings s;
    if (!settings_begin(sim->job->options, &s)) return false;
    if (option_given(s.options, "fc") && option_number(s.options, "fc") == 0)
        return cli_fail_usage("--fc is 0, but a pulse needs a carrier, such as 5MHz");
    sim->setup = source_blank("the simulation");
    sim->setup.format = "simulated";
    s.source = &sim->setup;
    choose_defaults(&s);
    if (!settings_apply_recording(&s) || !settings_apply_probe(&s) || !settings_apply_waves(&s) ||
        !settings_check_complete(&s) || !check_units(&sim->setup))
        return false;

    pentad_beamform_probe *probe = &sim->probe;
    *probe = sim->setup.probe;
    if (probe->sensitivity || probe->kind == PENTAD_BEAMFORM_PROBE_CUSTOM) return true;
    report_note("assumed elements as wide as their pitch; --sensitivity changes their directivity");
    probe->sensitivity = beamform_directivity(probe->pitch / wavelength_of(&sim->setup.recording));
    return probe->sensitivity != NULL;
}

/* A column and a row, at distances in wavelengths that scale with the probe. */
static bool make_wires(const source *setup, point_table *out)
{
    enum { WIRES = 9 };

    static const double places[WIRES][2] = {{0, 2},  {0, 4},  {0, 6}, {0, 8}, {0, 10},
                                            {-2, 6}, {-1, 6}, {1, 6}, {2, 6}};
    double *points = cli_alloc(WIRES, 3 * sizeof *points);
    if (!points) return false;
    const int64_t columns = setup->probe.elements / setup->probe.rows;
    const double unit = wavelength_of(&setup->recording) * fmax((double)columns / 8, 3);
    for (int k = 0; k < WIRES; k++) {
        points[3 * k] = unit * places[k][0];
        points[3 * k + 2] = unit * places[k][1];
    }
    report_note("without a table of scatterers, there is a cross of wires round z = %.2f mm",
                6e3 * unit);
    *out = (point_table){.count = WIRES, .points = points};
    return true;
}

static bool read_scatterers(simulation *sim)
{
    const char *path = option_operand(sim->job->options, 0);
    point_table *t = &sim->scatterers;
    if (!(path ? point_table_read(path, TABLE_OF_SCATTERERS, t) : make_wires(&sim->setup, t)))
        return false;
    if (t->vectors && sim->setup.frames > 1 && sim->setup.frame_rate == 0)
        return cli_fail("%s: its scatterers move, so the frames need a rate, as in --prf 5kHz",
                        t->name);
    return cli_array(PENTAD_FLOAT64, 3, (int64_t[]){1, t->count, 3}, &sim->positions);
}

static void move_to_frame(const simulation *sim, int64_t frame)
{
    const point_table *t = &sim->scatterers;
    double *positions = sim->positions.data;
    for (int64_t k = 0; k < 3 * t->count; k++)
        positions[k] =
            t->points[k] +
            (t->vectors && frame ? t->vectors[k] * (double)frame / sim->setup.frame_rate : 0);
}

/* ---- The length of a trace ---- */

static double largest(const double *values, int64_t count)
{
    double most = 0;
    for (int64_t k = 0; values && k < count; k++) most = fmax(most, values[k]);
    return most;
}

static double farthest(const double *points, int64_t count)
{
    double most = 0;
    for (const double *p = points; p < points + 3 * count; p += 3)
        most = fmax(most, hypot(hypot(p[0], p[1]), p[2]));
    return most;
}

/* No way back is longer than the farthest scatterer's to the farthest element. */
static double longest_way_back(const simulation *sim, const double *elements)
{
    const double *points = sim->positions.data;
    double square = 0;
    for (const double *p = points; p < points + 3 * sim->scatterers.count; p += 3)
        for (const double *e = elements; e < elements + 3 * sim->setup.probe.elements; e += 3) {
            const double x = p[0] - e[0], y = p[1] - e[1], z = p[2] - e[2];
            if (x * x + y * y + z * z > square) square = x * x + y * y + z * z;
        }
    return sqrt(square);
}

/* The way out is at most the way back, plus half the probe's width to reach its middle. */
static bool choose_samples(simulation *sim)
{
    source *s = &sim->setup;
    pentad_beamform_recording *r = &s->recording;
    r->samples = option_integer(sim->job->options, "samples");
    if (r->samples > 0) return true;

    double *elements = cli_alloc(s->probe.elements, 3 * sizeof *elements), way = 0;
    if (!elements || !cli_check(pentad_beamform_probe_elements(&s->probe, elements, NULL), NULL))
        return false;
    for (int end = 0; end < 2; end++) {
        move_to_frame(sim, end * (s->frames - 1));
        way = fmax(way, longest_way_back(sim, elements));
    }
    const pentad_beamform_transmits *t = &s->transmits;
    const double lateness =
        largest(t->delays, t->count * s->probe.elements) + largest(t->time_offsets, t->count) +
        t->pulse_delay + s->probe.lens_delay + 3 / (r->fractional_bandwidth * r->center_frequency);
    const double end =
        (2 * way + farthest(elements, s->probe.elements)) / r->sound_speed + lateness;
    const double samples = ceil((end - r->start_time) * r->sampling_frequency);
    if (samples < 2)
        return cli_fail("every echo comes before --t0, the last by %.4g us", 1e6 * end);
    if (samples > 1 << 16)
        return cli_fail("a scatterer is %.4g m away, so a trace needs %.0f samples; positions are "
                        "in metres unless a heading gives a unit, as in \"z (mm)\"; if they are "
                        "right, give --samples",
                        way, samples);
    r->samples = (int64_t)samples;
    return true;
}

/* ---- The frames ---- */

static void add_noise(simulation *sim, int64_t frame)
{
    float *echoes = sim->echoes.data;
    const float *noise = sim->noise.data;
    const int64_t count = pentad_array_count(&sim->noise);
    const int64_t parts = count / pentad_array_count(&sim->echoes);
    if (frame == 0) {
        double peak = 0;
        for (int64_t k = 0; k < count; k += parts)
            peak = fmax(peak, hypotf(echoes[k], parts == 2 ? echoes[k + 1] : 0));
        const double snr = option_number(sim->job->options, "snr");
        sim->noise_level = peak * pow(10, -snr / 20) / sqrt((double)parts);
    }
    const uint64_t seed = (uint64_t)option_integer(sim->job->options, "seed");
    random_fill_normal(&sim->noise, seed * (uint64_t)sim->setup.frames + (uint64_t)frame);
    for (int64_t k = 0; k < count; k++) echoes[k] += (float)sim->noise_level * noise[k];
}

static bool make_frame(simulation *sim, int64_t frame)
{
    const source *s = &sim->setup;
    const point_table *t = &sim->scatterers;
    const pentad_array amplitudes = pentad_vector(t->amplitudes, PENTAD_FLOAT64, t->count);
    move_to_frame(sim, frame);
    progress_part((double)frame / (double)s->frames, (double)(frame + 1) / (double)s->frames);
    if (!job_start_clock(sim->job) ||
        !cli_check(pentad_beamform_simulate(sim->job->ctx, &sim->positions,
                                            t->amplitudes ? &amplitudes : NULL, &sim->probe,
                                            &s->transmits, &s->recording, &sim->echoes),
                   t->name) ||
        !job_stop_clock(sim->job))
        return false;
    if (sim->noise.data) add_noise(sim, frame);
    return job_write_frames(sim->job, "echoes", &sim->echoes, s->frames) &&
           uff_files_append(sim->uff, &sim->echoes);
}

static bool make_room(simulation *sim)
{
    const pentad_array frame = source_layout(&sim->setup, 1);
    const int64_t values = pentad_array_count(&frame) * (pentad_type_is_complex(frame.type) + 1);
    return cli_array(frame.type, frame.rank, frame.shape, &sim->echoes) &&
           (!option_given(sim->job->options, "snr") ||
            cli_array(PENTAD_FLOAT32, 1, &values, &sim->noise));
}

bool beamform_run_simulate(cli_job *job)
{
    if (job->verify)
        return cli_fail_usage("simulate has no reference to verify against; leave --verify out");
    simulation sim = {.job = job};
    const source *s = &sim.setup;
    if (!describe(&sim) || !read_scatterers(&sim) || !choose_samples(&sim) || !make_room(&sim))
        return false;
    const uff_target target = {.frames = s->frames,
                               .is_complex = pentad_type_is_complex(s->type),
                               .frame_rate = s->frame_rate};
    if (!uff_files_begin(job, "echoes", target, s, true, &sim.uff)) return false;
    for (int64_t frame = 0; frame < s->frames; frame++)
        if (!make_frame(&sim, frame)) return false;

    const pentad_array all = source_layout(s, s->frames);
    summary_of_recording(s);
    report_line("%s, as %s", cli_counted(sim.scatterers.count, "scatterer"), cli_shape_text(&all));
    report_value("scatterers", json_integer(sim.scatterers.count));
    report_value("shape", report_shape(&all));
    return uff_files_finish(sim.uff);
}
