/* Elementary functions to about 1e-14 that, unlike libm's, give the same bits on every machine. */
#ifndef PENTAD_NBODY_PORTABLE_MATH_H
#define PENTAD_NBODY_PORTABLE_MATH_H

#include <math.h>

/* For x up to 700. Below -700 it gives 0. */
static inline double portable_exp(double x)
{
    static const double inverse_factorials[] = {
        1.0 / 39916800, 1.0 / 3628800, 1.0 / 362880, 1.0 / 40320, 1.0 / 5040, 1.0 / 720,
        1.0 / 120,      1.0 / 24,      1.0 / 6,      1.0 / 2,     1,          1};

    if (x < -700) return 0;
    const double doublings = floor(x * M_LOG2E + 0.5), rest = x - doublings * M_LN2;
    double sum = 0;
    for (int k = 0; k < 12; k++) sum = sum * rest + inverse_factorials[k];
    return ldexp(sum, (int)doublings);
}

/* For x above 0. The series is that of log((1 + s) / (1 - s)), with |s| at most 0.18. */
static inline double portable_log(double x)
{
    int exponent;
    const double fraction = frexp(x, &exponent),
                 s = (fraction - M_SQRT1_2) / (fraction + M_SQRT1_2);
    double sum = 0;
    for (int power = 19; power > 0; power -= 2) sum = sum * s * s + 2.0 / power;
    return sum * s + (exponent - 0.5) * M_LN2;
}

/* For angles within a turn of 0. */
static inline void portable_sin_cos(double angle, double *sine, double *cosine)
{
    double s = 1, c = 1;
    for (int k = 40; k > 0; k -= 2) {
        s = 1 - s * angle * angle / (k * (k + 1));
        c = 1 - c * angle * angle / (k * (k - 1));
    }
    *sine = s * angle;
    *cosine = c;
}

/* Fused on purpose: where it can, GCC 12 fuses this pattern even under -ffp-contract=off. */
static inline void portable_rotate(double vector[2], double sine, double cosine)
{
    const double x = vector[0], y = vector[1];
    vector[0] = fma(cosine, x, -(sine * y));
    vector[1] = fma(sine, x, cosine * y);
}

#endif
