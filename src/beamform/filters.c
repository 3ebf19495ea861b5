/* Designs the front end's filters in float64, and rounds them for the kernels. */
#include <complex.h>

#include "beamform/plan.h"

static beamform_complex rounded(double complex value)
{
    return (beamform_complex){(float)creal(value), (float)cimag(value)};
}

static double complex turn(double cycles)
{
    return cexp(2 * BEAMFORM_PI * I * cycles);
}

static double cycles_per_sample(const pentad_beamform_recording *recording)
{
    return recording->center_frequency / recording->sampling_frequency;
}

double pentad_beamform_mirror_distance(const pentad_beamform_recording *recording)
{
    return fabs(remainder(2 * cycles_per_sample(recording), 1));
}

double pentad_beamform_cut_off(const pentad_beamform_recording *recording, int64_t decimation)
{
    const double carrier = cycles_per_sample(recording);
    const double band = recording->fractional_bandwidth > 0
                            ? carrier * recording->fractional_bandwidth
                            : fmin(2 * carrier, 0.5);
    const double clear =
        fmin(band, 2 * MIRROR_CUT_OFF * pentad_beamform_mirror_distance(recording));
    return fmin(clear, DECIMATION_CUT_OFF / (double)decimation);
}

/* Everything follows the pole as it is rounded, so the gain at zero frequency stays 1. */
static beamform_pole design_pole(double complex exact, double complex residue)
{
    const beamform_complex parts = rounded(exact);
    const double complex pole = parts.re + I * (double)parts.im;
    beamform_pole term = {.residue = rounded(residue * (1 - pole) / (1 - exact)),
                          .steady = rounded(1 / (1 - pole))};
    double complex power = 1;
    for (int k = 0; k < LOW_PASS_RUN; k++, power *= pole) term.powers[k] = rounded(power);
    for (int k = 0; k < LOW_PASS_LEAPS; k++, power *= power) term.leaps[k] = rounded(power);
    return term;
}

/* The analogue filter is the sum of a / (s - pole); the bilinear transform maps each term. */
static beamform_low_pass design_low_pass(double cut_off)
{
    enum { ORDER = 2 * LOW_PASS_PAIRS + 1 };

    const double radius = tan(BEAMFORM_PI * cut_off / 2);
    double complex analogue[ORDER];
    for (int j = 0; j < ORDER; j++) analogue[j] = radius * turn(0.25 + (j + 0.5) / (2 * ORDER));

    beamform_low_pass filter;
    double direct = 0;
    for (int j = 0; j <= LOW_PASS_PAIRS; j++) {
        const bool is_pair = j < LOW_PASS_PAIRS;
        double complex gain = (is_pair ? 2 : 1) * radius / (1 - analogue[j]);
        for (int other = 0; other < ORDER; other++)
            if (other != j) gain *= radius / (analogue[j] - analogue[other]);
        const double complex pole = (1 + analogue[j]) / (1 - analogue[j]);

        direct += creal(gain);
        *(is_pair ? &filter.pairs[j] : &filter.real) = design_pole(pole, gain * (1 + pole));
    }
    filter.direct = (float)direct;
    return filter;
}

/* The response to an impulse that repeats every `period`, at a `lag` between two of them. */
static double hilbert_response(int lag, int period)
{
    const int harmonics = (period - 1) / 2;
    const double angle = BEAMFORM_PI * lag / period;
    return 2 * sin(harmonics * angle) * sin((harmonics + 1) * angle) / (period * sin(angle));
}

/* Leaves the spectrum in bit-reversed order. */
static void transform(double complex *values, int length)
{
    for (int half = length / 2; half >= 1; half /= 2)
        for (int k = 0; k < half; k++) {
            const double complex twiddle = turn(-0.5 * k / half);
            for (int at = k; at < length; at += 2 * half) {
                const double complex difference = values[at] - values[at + half];
                values[at] += values[at + half];
                values[at + half] = difference * twiddle;
            }
        }
}

static void design_hilbert(pentad_beamform *plan, pentad_call *call)
{
    const int samples = (int)plan->setup.recording.samples;
    int length = HILBERT_LEAST_LENGTH;
    while (length < 2 * samples) length *= 2;

    double complex *response = pentad_call_scratch_in(call, PENTAD_HOST, length, sizeof *response);
    beamform_complex *twiddles =
        pentad_call_scratch_in(call, PENTAD_HOST, length, sizeof *twiddles);
    float *gains = pentad_call_scratch_in(call, PENTAD_HOST, length, sizeof *gains);
    if (call->status != PENTAD_OK) return;

    for (int k = 0; k < length; k++) response[k] = 0;
    for (int lag = 1; lag < samples; lag++) {
        response[lag] = hilbert_response(lag, samples);
        response[length - lag] = -response[lag];
    }
    transform(response, length);

    /* Band-pass sampling may have folded the carrier onto a negative frequency. */
    const double sign = fmod(cycles_per_sample(&plan->setup.recording), 1) > 0.5 ? -1 : 1;
    for (int k = 0; k < length; k++) gains[k] = (float)(sign * cimag(response[k]) / length);

    twiddles[0] = (beamform_complex){0};
    for (int half = 1; half < length; half *= 2)
        for (int k = 0; k < half; k++) twiddles[half + k] = rounded(turn(-0.5 * k / half));

    plan->filters.hilbert = (beamform_hilbert){
        .length = length,
        .twiddles = pentad_beamform_keep_table(plan, call, TABLE_TWIDDLES, twiddles, length,
                                               sizeof *twiddles),
        .gains = pentad_beamform_keep_table(plan, call, TABLE_GAINS, gains, length, sizeof *gains)};
}

static void design_mixer(pentad_beamform *plan, pentad_call *call)
{
    const pentad_beamform_recording *recording = &plan->setup.recording;
    beamform_complex *mixer =
        pentad_call_scratch_in(call, PENTAD_HOST, recording->samples, sizeof *mixer);
    if (call->status != PENTAD_OK) return;
    const double at_start = recording->center_frequency * recording->start_time;
    for (int n = 0; n < recording->samples; n++)
        mixer[n] = rounded(turn(-at_start - n * cycles_per_sample(recording)));
    plan->filters.mixer = pentad_beamform_keep_table(plan, call, TABLE_MIXER, mixer,
                                                     recording->samples, sizeof *mixer);
}

/* A sinc under a Hann window, `lag` samples from its peak. */
static double low_pass_tap(double lag, double cut_off, double reach)
{
    const double window = 0.5 + 0.5 * cos(BEAMFORM_PI * lag / reach);
    return window * (lag == 0 ? cut_off : sin(BEAMFORM_PI * cut_off * lag) / (BEAMFORM_PI * lag));
}

/* The taps are negated, since a quarter period turns the imaginary part into minus the real. */
static void design_quadrature(pentad_beamform *plan)
{
    const double late = 0.25 / cycles_per_sample(&plan->setup.recording);
    for (int k = -QUADRATURE_REACH; k < QUADRATURE_REACH; k++)
        plan->filters.quadrature_taps[QUADRATURE_REACH + k] =
            (float)-low_pass_tap(k + late, 1, QUADRATURE_REACH);
}

static void design_decimator(pentad_beamform *plan, pentad_call *call)
{
    const int decimation = (int)plan->setup.options.decimation;
    const int reach = DECIMATION_REACH * decimation;
    float *taps = pentad_call_scratch_in(call, PENTAD_HOST, reach, sizeof *taps);
    if (call->status != PENTAD_OK) return;
    for (int k = 0; k < reach; k++)
        taps[k] = (float)low_pass_tap(k, DECIMATION_CUT_OFF / decimation, reach);
    plan->filters.decimation_taps =
        pentad_beamform_keep_table(plan, call, TABLE_TAPS, taps, reach, sizeof *taps);
}

void pentad_beamform_design_filters(pentad_beamform *plan, pentad_call *call)
{
    const beamform_setup *setup = &plan->setup;
    const bool is_quadrature = setup->recording.signal == PENTAD_BEAMFORM_SIGNAL_QUADRATURE;
    if (is_quadrature || beamform_demodulates(setup)) design_mixer(plan, call);
    if (is_quadrature) design_quadrature(plan);
    if (setup->options.demodulation == PENTAD_BEAMFORM_DEMODULATION_ANALYTIC)
        design_hilbert(plan, call);
    if (setup->options.demodulation == PENTAD_BEAMFORM_DEMODULATION_BUTTERWORTH)
        plan->filters.low_pass =
            design_low_pass(pentad_beamform_cut_off(&setup->recording, setup->options.decimation));
    else if (setup->options.decimation > 1)
        design_decimator(plan, call);
}
