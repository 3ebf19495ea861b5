/* The echoes of point scatterers, by the method that simulate.h describes. */
#include "beamform/simulate.h"

#include <complex.h>
#include <inttypes.h>
#include <string.h>

#include "beamform/setup.h"
#include "core/array.h"
#include "core/call.h"
#include "core/parallel.h"

#define USUAL_BANDWIDTH 0.6
#define UNIT_DISTANCE 0.01 /* Where a wavelet has its source's amplitude. */

/* In steps of the grid, the pulse's variance is 4 and each narrow Gaussian's a third of that. */
#define NARROW_VARIANCE (4.0 / 3)

/* Scatterers whose waves are formed before any is heard. They should fit in a cache. */
enum { BLOCK = 128 };

/* Zeros either side of a wave, for a convolution to read. */
enum { WAVE_MARGIN = SPREAD_POINTS + CONVOLUTION_SLACK };

/* The transmitted wave as it leaves a scatterer, on the clock of its echo at the probe's centre. */
typedef struct scattered_wave {
    beamform_point point;
    double range;       /* From the probe's centre. */
    int64_t begin, end; /* On the grid; empty if none of it can be recorded. */
} scattered_wave;

typedef struct simulation {
    const beamform_setup *setup;
    const pentad_beamform_simulator *kernels;
    const double *amplitudes; /* Or NULL. */
    int64_t scatterers;

    double origin, step; /* The grid's times. */
    int64_t points;
    int64_t
        reach; /* The farthest that a pulse is moved and spread. The grid has twice that spare. */

    int64_t values;            /* Floats in a trace, */
    beamform_spread *readings; /* each the real part of one of these times the grid. */

    /* Of the transmit in hand. */
    beamform_firing *firings; /* (element) */
    float *heard;             /* (element, part, point) */
    float *echoes;            /* (element, value) */

    /* Of the block in hand. */
    const double *positions;
    int64_t first, count;
    scattered_wave waves[BLOCK];
    float *scattered; /* (scatterer, part, point) */
} simulation;

static beamform_envelope signal_at(const simulation *job, float *signals, int64_t index)
{
    return (beamform_envelope){signals + 2 * index * job->points,
                               signals + (2 * index + 1) * job->points};
}

static double complex carrier_at(const simulation *job, double time)
{
    const double cycles = job->setup->recording.center_frequency * time;
    const float phase = (float)(2 * BEAMFORM_PI * (cycles - floor(cycles)));
    return cosf(phase) + I * sinf(phase);
}

/* A Gaussian's successive ratios are a geometric series. */
static beamform_spread spread_round(double position, double complex gain)
{
    beamform_spread spread = {.first = (int64_t)floor(position) + 1 - SPREAD_POINTS / 2,
                              .re = (float)creal(gain),
                              .im = (float)cimag(gain)};
    const double offset = (double)spread.first - position;
    double height = exp(-offset * offset / (2 * NARROW_VARIANCE));
    double ratio = exp(-(offset + 0.5) / NARROW_VARIANCE);
    for (int k = 0; k < SPREAD_POINTS; k++) {
        spread.heights[k] = (float)height;
        height *= ratio;
        ratio *= exp(-1 / NARROW_VARIANCE);
    }
    return spread;
}

/* What the way between an element and a point does to a wave's amplitude, in either direction. */
static double path_gain(const simulation *job, int64_t element, beamform_point point,
                        double distance)
{
    const beamform_setup *setup = job->setup;
    const double spreading = UNIT_DISTANCE / fmax(distance, beamform_wavelength(&setup->recording));
    if (!setup->probe.sensitivity) return spreading;

    const beamform_element *from = &setup->elements[element];
    const double along = beamform_dot(beamform_between(from->position, point), from->normal);
    if (along < 0) return 0;
    const double angle = along < distance ? acos(along / distance) : 0;
    return spreading * pentad_beamform_receive_weight(setup, angle);
}

/* ---- Out to a scatterer ---- */

static void clear(beamform_envelope signal, int64_t begin, int64_t end)
{
    memset(signal.re + begin, 0, (size_t)(end - begin) * sizeof(float));
    memset(signal.im + begin, 0, (size_t)(end - begin) * sizeof(float));
}

/* Only as much of the grid is cleared as the wave covers. */
static void widen(scattered_wave *wave, beamform_envelope signal, int64_t begin, int64_t end)
{
    if (wave->begin == wave->end) {
        wave->begin = wave->end = begin;
        clear(signal, begin - WAVE_MARGIN, begin + WAVE_MARGIN);
    }
    if (begin < wave->begin) clear(signal, begin - WAVE_MARGIN, wave->begin - WAVE_MARGIN);
    if (end > wave->end) clear(signal, wave->end + WAVE_MARGIN, end + WAVE_MARGIN);
    wave->begin = pentad_min(wave->begin, begin);
    wave->end = pentad_max(wave->end, end);
}

static scattered_wave form_wave(const simulation *job, int64_t scatterer, beamform_envelope signal)
{
    const beamform_setup *setup = job->setup;
    const double speed = setup->recording.sound_speed;
    const double amplitude = job->amplitudes ? job->amplitudes[scatterer] : 1;
    scattered_wave wave = {.point = beamform_point_at(job->positions, scatterer)};
    wave.range = beamform_distance(setup->centre, wave.point);

    for (int64_t element = 0; element < setup->probe.elements; element++) {
        const beamform_firing firing = job->firings[element];
        if (firing.strength == 0) continue;
        const double distance = beamform_distance(setup->elements[element].position, wave.point);
        const double time = firing.time + setup->transmits.pulse_delay + setup->probe.lens_delay +
                            (distance + wave.range) / speed;
        const double position = (time - job->origin) / job->step;
        if (!(position > (double)job->reach && position < (double)(job->points - job->reach)))
            continue;

        const double gain =
            amplitude * firing.strength * path_gain(job, element, wave.point, distance);
        const beamform_spread pulse = spread_round(position, gain * carrier_at(job, -time));
        widen(&wave, signal, pulse.first, pulse.first + SPREAD_POINTS);
        for (int k = 0; k < SPREAD_POINTS; k++)
            signal.re[pulse.first + k] += pulse.re * pulse.heights[k];
        for (int k = 0; k < SPREAD_POINTS; k++)
            signal.im[pulse.first + k] += pulse.im * pulse.heights[k];
    }
    return wave;
}

static void form_waves(void *user, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    simulation *job = user;
    for (int64_t k = begin; k < end; k++)
        job->waves[k] = form_wave(job, job->first + k, signal_at(job, job->scattered, k));
}

/* ---- And back ---- */

static void hear_waves(void *user, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const simulation *job = user;
    for (int64_t k = 0; k < job->count; k++) {
        const scattered_wave *wave = &job->waves[k];
        for (int64_t element = begin; element < end && wave->begin < wave->end; element++) {
            const double distance =
                beamform_distance(job->setup->elements[element].position, wave->point);
            const double lag = (distance - wave->range) / job->setup->recording.sound_speed;
            const double gain = path_gain(job, element, wave->point, distance);
            const beamform_spread way = spread_round(lag / job->step, gain * carrier_at(job, -lag));
            job->kernels->convolve(&way, signal_at(job, job->scattered, k), wave->begin,
                                   wave->end + SPREAD_POINTS - 1,
                                   signal_at(job, job->heard, element));
        }
    }
}

/* Leaves the grid silent for the next transmit. */
static void record_traces(void *user, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const simulation *job = user;
    const float silence = (float)job->setup->recording.offset;
    for (int64_t element = begin; element < end; element++) {
        const beamform_envelope heard = signal_at(job, job->heard, element);
        for (int64_t value = 0; value < job->values; value++) {
            const beamform_spread *reading = &job->readings[value];
            float re = 0, im = 0;
            for (int k = 0; k < SPREAD_POINTS; k++) {
                re += reading->heights[k] * heard.re[reading->first + k];
                im += reading->heights[k] * heard.im[reading->first + k];
            }
            job->echoes[element * job->values + value] =
                reading->re * re - reading->im * im + silence;
        }
        clear(heard, 0, job->points);
    }
}

/* Progress runs from `done` to one more, of `all`. */
static pentad_status simulate_transmit(pentad_context *ctx, simulation *job, int64_t transmit,
                                       double done, double all)
{
    const int64_t elements = job->setup->probe.elements;
    for (int64_t element = 0; element < elements; element++)
        job->firings[element] = pentad_beamform_firing(job->setup, transmit, element);
    for (job->first = 0; job->first < job->scatterers; job->first += BLOCK) {
        if (job->first > 0)
            PENTAD_TRY(pentad_report_progress(
                ctx, (done + (double)job->first / (double)job->scatterers) / all));
        job->count = pentad_min(BLOCK, job->scatterers - job->first);
        pentad_parallel_for(ctx, job->count, 4, form_waves, job);
        pentad_parallel_for(ctx, elements, 4, hear_waves, job);
    }
    pentad_parallel_for(ctx, elements, 4, record_traces, job);
    return pentad_report_progress(ctx, (done + 1) / all);
}

static pentad_status check_finite(const double *values, int64_t count, int width, const char *what,
                                  int64_t frame)
{
    for (int64_t k = 0; values && k < count * width; k++)
        if (!isfinite(values[k]))
            return pentad_fail(PENTAD_ERROR_DATA,
                               "scatterer %" PRId64 " of frame %" PRId64
                               " has %s of %g; it must be finite",
                               k / width, frame, what, values[k]);
    return PENTAD_OK;
}

static pentad_status simulate_frames(pentad_context *ctx, const pentad_piece *piece, void *user)
{
    simulation *job = user;
    const int64_t transmits = job->setup->transmits.count;
    job->echoes = piece->data[1];
    for (int64_t frame = 0; frame < piece->rows; frame++) {
        if (job->scatterers > 0)
            job->positions = (const double *)piece->data[0] + 3 * frame * job->scatterers;
        PENTAD_TRY(
            check_finite(job->positions, job->scatterers, 3, "a coordinate", piece->first + frame));
        for (int64_t transmit = 0; transmit < transmits; transmit++) {
            PENTAD_TRY(simulate_transmit(ctx, job, transmit, (double)(frame * transmits + transmit),
                                         (double)(piece->rows * transmits)));
            job->echoes += job->setup->probe.elements * job->values;
        }
    }
    return PENTAD_OK;
}

/* ---- Preparation ---- */

static pentad_status lay_grid(simulation *job)
{
    const beamform_setup *setup = job->setup;
    const pentad_beamform_recording *recording = &setup->recording;

    /* The bandwidth is the spectrum's width at half its height. */
    const double bandwidth =
        recording->fractional_bandwidth > 0 ? recording->fractional_bandwidth : USUAL_BANDWIDTH;
    const double deviation =
        sqrt(2 * log(2)) / (BEAMFORM_PI * bandwidth * recording->center_frequency);
    job->step = deviation / sqrt(3 * NARROW_VARIANCE);

    const double reach = ceil(setup->radius / recording->sound_speed / job->step) + 2 * WAVE_MARGIN;
    const double duration = (double)recording->samples / recording->sampling_frequency +
                            0.25 / recording->center_frequency;
    const double points = ceil(duration / job->step) + 4 * reach;
    if (!(points < INT32_MAX))
        return pentad_fail(PENTAD_ERROR_ARGUMENT,
                           "the recording and the probe span %.3g pulses, too many to simulate; "
                           "check the units of the frequencies and lengths",
                           points * job->step / deviation);
    job->reach = (int64_t)reach;
    job->points = (int64_t)points;
    job->origin = recording->start_time - 2 * reach * job->step;
    return PENTAD_OK;
}

static beamform_spread reading_of(const simulation *job, int64_t value)
{
    const pentad_beamform_recording *recording = &job->setup->recording;
    const bool is_paired = recording->signal != PENTAD_BEAMFORM_SIGNAL_RF;
    const bool is_second = is_paired && value % 2 == 1;
    const int64_t sample = is_paired ? value / 2 : value;
    double time = recording->start_time + (double)sample / recording->sampling_frequency;
    if (is_second && recording->signal == PENTAD_BEAMFORM_SIGNAL_QUADRATURE)
        time += 0.25 / recording->center_frequency;

    double complex gain = sqrt(3) / (2 * BEAMFORM_PI * NARROW_VARIANCE); /* For a peak of 1. */
    if (recording->signal != PENTAD_BEAMFORM_SIGNAL_IQ)
        gain *= carrier_at(job, time);
    else if (is_second)
        gain *= -I;
    return spread_round((time - job->origin) / job->step, gain);
}

static void prepare(pentad_call *call, simulation *job)
{
    const int64_t elements = job->setup->probe.elements;
    const size_t signal_bytes = 2 * (size_t)job->points * sizeof(float);
    job->readings = pentad_call_scratch(call, job->values, sizeof *job->readings);
    job->firings = pentad_call_scratch(call, elements, sizeof *job->firings);
    job->heard = pentad_call_scratch(call, elements, signal_bytes);
    job->scattered = pentad_call_scratch(call, pentad_min(BLOCK, job->scatterers), signal_bytes);
    if (call->status != PENTAD_OK) return;

    memset(job->heard, 0, (size_t)elements * signal_bytes);
    for (int64_t value = 0; value < job->values; value++)
        job->readings[value] = reading_of(job, value);
}

static pentad_status check_job(const beamform_setup *setup, const pentad_array *scatterers,
                               const pentad_array *amplitudes, const pentad_array *echoes)
{
    if (!(setup->recording.center_frequency > 0))
        return pentad_fail(PENTAD_ERROR_ARGUMENT,
                           "center_frequency is 0; a simulation needs the pulse's carrier");
    for (int64_t t = 0; t < setup->transmits.count; t++)
        if (beamform_wave_kind(&setup->transmits, t) == PENTAD_BEAMFORM_WAVE_TABLE)
            return pentad_fail(PENTAD_ERROR_ARGUMENT,
                               "transmit %" PRId64 " is a table of times, which does not say when "
                               "the elements fire; give their delays to simulate it",
                               t);

    PENTAD_TRY(pentad_check_array(scatterers, "scatterers", PENTAD_REAL_TYPES));
    PENTAD_TRY(pentad_check_shape(scatterers, "scatterers", 3,
                                  (int64_t[]){PENTAD_ANY_LENGTH, PENTAD_ANY_LENGTH, 3}));
    if (amplitudes) {
        PENTAD_TRY(pentad_check_array(amplitudes, "amplitudes", PENTAD_REAL_TYPES));
        PENTAD_TRY(pentad_check_shape(amplitudes, "amplitudes", 1, &scatterers->shape[1]));
    }

    const pentad_beamform_signal signal = setup->recording.signal;
    PENTAD_TRY(pentad_check_output(
        echoes, "echoes",
        PENTAD_FLOAT_TYPES | (signal == PENTAD_BEAMFORM_SIGNAL_IQ ? PENTAD_COMPLEX_TYPES : 0)));
    const bool has_pairs =
        signal != PENTAD_BEAMFORM_SIGNAL_RF && !pentad_type_is_complex(echoes->type);
    const int64_t shape[] = {scatterers->shape[0], setup->transmits.count, setup->probe.elements,
                             setup->recording.samples * (has_pairs ? 2 : 1)};
    PENTAD_TRY(pentad_check_shape(echoes, "echoes", 4, shape));
    PENTAD_TRY(pentad_check_apart(echoes, "echoes", scatterers, "scatterers"));
    return pentad_check_apart(echoes, "echoes", amplitudes, "amplitudes");
}

static pentad_status simulate(pentad_call *call, const beamform_setup *setup,
                              const pentad_array *scatterers, const pentad_array *amplitudes,
                              const pentad_array *echoes)
{
    const bool is_complex = pentad_type_is_complex(echoes->type);
    simulation job = {.setup = setup,
                      .kernels = PENTAD_CPU_KERNELS(pentad_beamform_simulator, call->ctx),
                      .amplitudes = pentad_call_input(call, amplitudes, PENTAD_FLOAT64),
                      .scatterers = scatterers->shape[1],
                      .values = echoes->shape[3] * (is_complex ? 2 : 1)};
    PENTAD_TRY(call->status);
    PENTAD_TRY(check_finite(job.amplitudes, job.scatterers, 1, "an amplitude", 0));
    PENTAD_TRY(lay_grid(&job));
    prepare(call, &job);

    const pentad_operand operands[] = {
        {scatterers, PENTAD_FLOAT64, false},
        {echoes, is_complex ? PENTAD_COMPLEX64 : PENTAD_FLOAT32, true}};
    pentad_call_in_pieces(call, operands, PENTAD_LENGTH(operands), 1, simulate_frames, &job);
    return call->status;
}

pentad_status pentad_beamform_simulate(pentad_context *ctx, const pentad_array *scatterers,
                                       const pentad_array *amplitudes,
                                       const pentad_beamform_probe *probe,
                                       const pentad_beamform_transmits *transmits,
                                       const pentad_beamform_recording *recording,
                                       const pentad_array *echoes)
{
    PENTAD_REQUIRE(ctx);
    beamform_setup setup;
    pentad_status status = pentad_beamform_begin_bare_setup(probe, transmits, recording, &setup);
    if (status == PENTAD_OK) status = check_job(&setup, scatterers, amplitudes, echoes);
    if (status == PENTAD_OK) {
        setup.half_angle = BEAMFORM_PI / 2; /* With no window, the weight is the sensitivity. */
        pentad_call call;
        pentad_call_begin(&call, ctx, PENTAD_BACKEND_CPU);
        call.status = simulate(&call, &setup, scatterers, amplitudes, echoes);
        status = pentad_call_end(&call);
    }
    pentad_beamform_release_setup(&setup);
    return status;
}
