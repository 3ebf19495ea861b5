/*
 * The gravity of a thick exponential disc, to about 1e-4 and with no function but exp. Plummer's
 * kernel is a sum of Gaussians:
 *
 *     (r^2 + softening^2)^(-1/2) = 2 / sqrt(pi) * integral over u > 0 of exp(-u^2 (r^2 +
 * softening^2))
 *
 * So are the disc's radial and vertical profiles, and one Gaussian blurs another in closed form.
 * The potential is thus a sum over u of a function of R times a function of z. All three integrals
 * go by equal steps in the logarithm, where the trapezium rule converges exponentially.
 */
#include <string.h>

#include "nbody/galaxy.h"
#include "nbody/portable_math.h"

enum { GAUSSIANS = 32, KERNEL_TERMS = 64 };

/* A profile of unit mass on a line or a plane. */
typedef struct mixture {
    int dimensions;
    double masses[GAUSSIANS], variances[GAUSSIANS];
} mixture;

/* exp(-R) / (2 pi), whose half variances have the gamma distribution of shape 3/2. */
static mixture exponential_profile(void)
{
    const double step = 0.5;
    mixture profile = {.dimensions = 2};
    for (int k = 0; k < GAUSSIANS; k++) {
        const double t = portable_exp(3.25 - k * step);
        profile.masses[k] = M_2_SQRTPI * t * sqrt(t) * portable_exp(-t) * step;
        profile.variances[k] = 2 * t;
    }
    return profile;
}

/* sech^2(z / height) / (2 height), whose widths over `height` have Kolmogorov's distribution. */
static mixture sech_squared_profile(double height)
{
    const double step = 0.09;
    mixture profile = {.dimensions = 1};
    for (int k = 0; k < GAUSSIANS; k++) {
        const double width = 0.25 * portable_exp(k * step), square = width * width;
        double series = 0;
        for (int n = 24; n > 0; n--) series = n * n * portable_exp(-2 * n * n * square) - series;
        profile.masses[k] = 8 * square * series * step;
        profile.variances[k] = square * height * height;
    }
    return profile;
}

typedef struct blurred {
    double value, fall; /* The second is minus the slope of the first. */
} blurred;

/* The profile convolved with exp(-u^2 x^2), at `distance` from its centre. */
static blurred blur(const mixture *profile, double u, double distance)
{
    blurred sum = {0, 0};
    for (int k = 0; k < GAUSSIANS; k++) {
        const double spread = 1 + 2 * profile->variances[k] * u * u, rate = u * u / spread;
        const double peak = profile->masses[k] / (profile->dimensions == 2 ? spread : sqrt(spread));
        const double value = peak * portable_exp(-rate * distance * distance);
        sum.value += value;
        sum.fall += 2 * rate * distance * value;
    }
    return sum;
}

void pentad_nbody_tabulate_disc_gravity(const pentad_nbody_galaxy *galaxy, disc_field *field)
{
    const mixture radial = exponential_profile();
    const mixture vertical = sech_squared_profile(galaxy->disc_height);
    const double least_u = 0.01 / field->radii[DISC_RINGS - 1], most_u = 300 / galaxy->disc_height;
    const double step = portable_log(most_u / least_u) / (KERNEL_TERMS - 1);

    memset(field->to_axis, 0, sizeof field->to_axis);
    memset(field->to_plane, 0, sizeof field->to_plane);
    for (int term = 0; term < KERNEL_TERMS; term++) {
        const double u = least_u * portable_exp(term * step), softened = u * galaxy->softening;
        const double weight = M_2_SQRTPI * u * step * portable_exp(-softened * softened);
        if (weight < 1e-20) break;

        blurred layers[DISC_LAYERS];
        for (int layer = 0; layer < DISC_LAYERS; layer++)
            layers[layer] = blur(&vertical, u, field->heights[layer]);
        for (int ring = 0; ring < DISC_RINGS; ring++) {
            const blurred across = blur(&radial, u, field->radii[ring]);
            for (int layer = 0; layer < DISC_LAYERS; layer++) {
                field->to_axis[ring][layer] += weight * across.fall * layers[layer].value;
                field->to_plane[ring][layer] += weight * across.value * layers[layer].fall;
            }
        }
    }
}
