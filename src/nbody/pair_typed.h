/*
 * The laws between two unit masses, for one type of number or vector. Include it with Real, Vector
 * and TYPED defined, where TYPED names a splat, madd, max, select and inverse_root.
 */

typedef struct TYPED(pair) {
    Vector pull;      /* The acceleration is pull d, */
    Vector depth;     /* the potential is -depth, */
    Vector steepness; /* and the derivative of pull with r is steepness pull r. */
} TYPED(pair);

PENTAD_INLINE Vector TYPED(line)(Vector x, double slope, double intercept)
{
    return TYPED(madd)(x, TYPED(splat)((Real)slope), TYPED(splat)((Real)intercept));
}

PENTAD_INLINE Vector TYPED(horner)(Vector sum, Vector x, double next)
{
    return TYPED(madd)(sum, x, TYPED(splat)((Real)next));
}

/*
 * The cubic spline that reaches to h. With u = r / h, its outer half is Newton's law less a
 * polynomial in w = 1 - u. Unlike the usual polynomial in u, that loses no digits to cancellation,
 * and at w = 0 it serves beyond h as well.
 *
 * `r2` is above 0. If `h2` is 0, u is infinite or NaN, and either leaves Newton's law.
 */
PENTAD_INLINE TYPED(pair) TYPED(spline)(Vector r2, Vector h2)
{
    const Vector y = TYPED(inverse_root)(r2), y2 = y * y, y3 = y2 * y;
    const Vector g = TYPED(inverse_root)(h2), g2 = g * g, g3 = g2 * g;
    const Vector u = r2 * y * g, u2 = u * u;
    const Vector w = TYPED(max)(1 - u, TYPED(splat)(0)), w2 = w * w, w4 = w2 * w2;

    const Vector mass_within =
        TYPED(horner)(TYPED(horner)(TYPED(line)(w, -32.0 / 3, 128.0 / 5), w, -16), w4, 1);
    const Vector outer_depth = TYPED(horner)(TYPED(line)(w, 32.0 / 15, -16.0 / 5), w4 * w, 1);
    const Vector shell = (1 - w) * w;
    const Vector outer_slope = 64 * shell * shell * shell - 3 * mass_within;

    const Vector inner_pull = TYPED(horner)(TYPED(line)(u, 32, -192.0 / 5), u2, 32.0 / 3);
    const Vector inner_depth = TYPED(horner)(
        TYPED(horner)(TYPED(line)(u, -32.0 / 5, 48.0 / 5), u2, -16.0 / 3), u2, 14.0 / 5);
    const Vector inner_slope = TYPED(line)(u, 96, -384.0 / 5);

    const TYPED(pair) pair = {TYPED(select)(u < (Real)0.5, g3 * inner_pull, y3 * mass_within),
                              TYPED(select)(u < (Real)0.5, g * inner_depth, y * outer_depth),
                              TYPED(select)(u < (Real)0.5, g2 * inner_slope, y2 * outer_slope) /
                                  TYPED(select)(u < (Real)0.5, inner_pull, mass_within)};
    return pair;
}

/* Plummer's, where `s2` is r^2 plus the softening squared. With no softening it is Newton's. */
PENTAD_INLINE TYPED(pair) TYPED(plummer)(Vector s2)
{
    const Vector y = TYPED(inverse_root)(s2), y2 = y * y, y3 = y2 * y;
    const TYPED(pair) pair = {y3, y, -3 * y2};
    return pair;
}
