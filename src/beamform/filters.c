/* Designs the demodulators in float64, and rounds them for the kernels. */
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

double pentad_beamform_cut_off(const pentad_beamform_recording *recording)
{
    const double carrier = recording->center_frequency / recording->sampling_frequency;
    return recording->bandwidth > 0 ? carrier * recording->bandwidth : fmin(2 * carrier, 0.5);
}

/* The analogue filter is the sum of a / (s - pole); the bilinear transform maps each term. */
static beamform_low_pass design_low_pass(double cut_off)
{
    const double radius = tan(BEAMFORM_PI * cut_off / 2);
    double complex analogue[LOW_PASS_ORDER];
    for (int j = 0; j < LOW_PASS_ORDER; j++)
        analogue[j] = radius * turn(0.25 + (j + 0.5) / (2 * LOW_PASS_ORDER));

    beamform_low_pass filter;
    double complex direct = 0;
    for (int j = 0; j < LOW_PASS_ORDER; j++) {
        double complex gain = radius / (1 - analogue[j]);
        for (int other = 0; other < LOW_PASS_ORDER; other++)
            if (other != j) gain *= radius / (analogue[j] - analogue[other]);
        double complex pole = (1 + analogue[j]) / (1 - analogue[j]);

        direct += gain;
        filter.residues[j] = rounded(gain * (1 + pole));
        for (int k = 0; k < LOW_PASS_POWERS; k++, pole *= pole) filter.poles[j][k] = rounded(pole);
    }
    filter.direct = (float)creal(direct);
    return filter;
}

/* The response at `lag`, not a multiple of `period`, to an impulse that repeats with that period.
 */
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
    const int samples = plan->geometry.samples;
    int length = 2;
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
    const double sign = fmod(plan->geometry.cycles_per_sample, 1) > 0.5 ? -1 : 1;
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
    const beamform_geometry *geometry = &plan->geometry;
    beamform_complex *mixer =
        pentad_call_scratch_in(call, PENTAD_HOST, geometry->samples, sizeof *mixer);
    if (call->status != PENTAD_OK) return;
    for (int n = 0; n < geometry->samples; n++)
        mixer[n] = rounded(turn(-geometry->cycles_at_start - n * geometry->cycles_per_sample));
    plan->filters.mixer = pentad_beamform_keep_table(plan, call, TABLE_MIXER, mixer,
                                                     geometry->samples, sizeof *mixer);
}

void pentad_beamform_design_filters(pentad_beamform *plan, pentad_call *call)
{
    if (!beamform_demodulates(&plan->setup)) return;
    design_mixer(plan, call);
    if (plan->setup.options.demodulation == PENTAD_BEAMFORM_DEMODULATION_ANALYTIC)
        design_hilbert(plan, call);
    else
        plan->filters.low_pass = design_low_pass(pentad_beamform_cut_off(&plan->setup.recording));
}
