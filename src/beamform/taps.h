/*
 * The interpolators as polynomials in t = fraction - 1/2, where the echo lies `fraction` of the way
 * from sample 0 to sample 1. The taps pair off about that middle: sample 1 + k weighs
 * even(t^2) + t odd(t^2), and sample -k weighs even(t^2) - t odd(t^2).
 */
#ifndef PENTAD_BEAMFORM_TAPS_H
#define PENTAD_BEAMFORM_TAPS_H

#include <pentad/beamform.h>

#include "core/base.h"

enum { BEAMFORM_MOST_TAPS = 6 };

/* The nearest sample is two taps, with the fraction rounded. */
PENTAD_INLINE int beamform_taps(pentad_beamform_interpolation interpolation)
{
    if (interpolation == PENTAD_BEAMFORM_INTERPOLATION_LANCZOS) return 6;
    return interpolation == PENTAD_BEAMFORM_INTERPOLATION_CUBIC ? 4 : 2;
}

/* Of t^power, for pair k of 4 or 6 taps; power < taps. Lanczos' are a fit, good to 5e-5. */
PENTAD_INLINE float beamform_tap_coefficient(int taps, int k, int power)
{
    const float cubic[2][4] = {{0.5625F, 1.375F, -0.25F, -1.5F}, {-0.0625F, -0.125F, 0.25F, 0.5F}};
    const float lanczos[3][6] = {
        {0.60793581F, 1.3287976F, -0.44948131F, -1.4604598F, 0.070821596F, 0.58164363F},
        {-0.13512117F, -0.17994082F, 0.56254416F, 0.82154796F, -0.087840024F, -0.40755373F},
        {0.024355292F, 0.063470733F, -0.089174833F, -0.30211063F, -0.033570018F, 0.1931108F}};
    return taps == 4 ? cubic[k][power] : lanczos[k][power];
}

#endif
