/* The constants and tables with which the CPU and GPU kernels demodulate. */
#ifndef PENTAD_BEAMFORM_FILTERS_H
#define PENTAD_BEAMFORM_FILTERS_H

#include <pentad/beamform.h>

#include "core/call.h"

PENTAD_BEGIN_C

typedef struct __attribute__((aligned(8))) beamform_complex {
    float re, im;
} beamform_complex;

enum {
    LOW_PASS_ORDER = 5,
    LOW_PASS_PADDING = 18, /* Samples of odd reflection at each end of a trace. */
    LOW_PASS_POWERS = 7
};

/*
 * The Butterworth low-pass in partial fractions, one first-order recurrence for each pole:
 *
 *     y[n] = direct x[n] + sum of residue u[n],    u[n + 1] = pole u[n] + x[n]
 *
 * Unlike a polynomial or biquads, this stays accurate in float32 at a low cut-off, and a GPU can
 * run it as a scan.
 */
typedef struct beamform_low_pass {
    float direct;
    beamform_complex residues[LOW_PASS_ORDER];
    beamform_complex poles[LOW_PASS_ORDER][LOW_PASS_POWERS]; /* [j][k] is pole j to the 2^k. */
} beamform_low_pass;

/*
 * The Hilbert transform of a trace of any length, as a convolution done by FFTs of `length`, a
 * power of two. The impulse response is real and odd, so its spectrum is i times a real gain, and
 * two traces can share a transform as its real and imaginary parts.
 */
typedef struct beamform_hilbert {
    int length;
    const beamform_complex *twiddles; /* [h + k] is exp(-i pi k / h), for h = 1, 2, 4... > k. */
    const float *gains;               /* In bit-reversed order, and divided by `length`. */
} beamform_hilbert;

/* Tables are in the back end's memory. */
typedef struct beamform_filters {
    const beamform_complex *mixer; /* exp(-2 pi i fc t) at each sample. */
    beamform_low_pass low_pass;
    beamform_hilbert hilbert;
} beamform_filters;

/* The Butterworth cut-off, as a fraction of half the sampling frequency. */
double pentad_beamform_cut_off(const pentad_beamform_recording *recording);

/* Fills what the plan's demodulation needs of its filters. */
void pentad_beamform_design_filters(pentad_beamform *plan, pentad_call *call);

PENTAD_END_C

#endif
