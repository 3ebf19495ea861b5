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
    LOW_PASS_PADDING = 18, /* Samples of odd reflection at each end of a trace. */
    LOW_PASS_PAIRS = 2,    /* Of conjugate poles. The fifth pole is real. */
    LOW_PASS_RUN = 13,     /* Consecutive samples that a GPU's thread filters. */
    LOW_PASS_LEAPS = 5,
    HILBERT_LEAST_LENGTH = 32,
    QUADRATURE_REACH = 8, /* Pairs on either side from which Q is brought to I's instant. */
    DECIMATION_REACH = 8  /* Kept samples on either side that the decimator's taps span. */
};

/* Decimation's low-pass halves the amplitude at this share of the band that the new rate holds. */
#define DECIMATION_CUT_OFF 0.8

/* A cut-off at this share of the way to the mirror image leaves at most -35 dB of its carrier. */
#define MIRROR_CUT_OFF (2.0 / 3)

/*
 * The Butterworth low-pass of a real signal, in partial fractions:
 *
 *     y[n] = direct x[n] + sum over poles of Re(residue u[n]),    u[n + 1] = pole u[n] + x[n]
 *
 * One pole of each conjugate pair stands for both. Unlike a polynomial or biquads, this stays
 * accurate in float32 at a low cut-off, and a GPU can run it as a scan.
 */
typedef struct beamform_pole {
    beamform_complex residue;
    beamform_complex steady;                /* u for an input that has always been 1. */
    beamform_complex powers[LOW_PASS_RUN];  /* [k] is the pole to the k. */
    beamform_complex leaps[LOW_PASS_LEAPS]; /* [k] is the pole to the LOW_PASS_RUN 2^k. */
} beamform_pole;

typedef struct beamform_low_pass {
    float direct;
    beamform_pole pairs[LOW_PASS_PAIRS], real;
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
    float quadrature_taps[2 * QUADRATURE_REACH]; /* [QUADRATURE_REACH + k] weighs Q[n + k]. */
    const float *decimation_taps;                /* [|k|] weighs sample n + k. */
} beamform_filters;

/*
 * Mixing RF down leaves a mirror image of its band at twice the carrier. This is how far from zero
 * sampling folds that, in cycles a sample, and so the widest band that stays clear of its image.
 */
double pentad_beamform_mirror_distance(const pentad_beamform_recording *recording);

/* The Butterworth cut-off, as a fraction of half the sampling frequency. */
double pentad_beamform_cut_off(const pentad_beamform_recording *recording, int64_t decimation);

/* Fills what the plan's front end needs of its filters. */
void pentad_beamform_design_filters(pentad_beamform *plan, pentad_call *call);

PENTAD_END_C

#endif
