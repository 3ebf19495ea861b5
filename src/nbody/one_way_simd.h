/*
 * The pull of all sources on a few targets, on the CPU. direct_simd.c includes this once for each
 * precision, with the macros that meet_simd.h has, and Mask and Index, the integers of its width.
 *
 * With d and w a source's position and velocity less the target's, a is the sum of m pull d, and
 * its rate is the sum of m pull (w + steepness (d.w) d).
 *
 * Work:     the sources go by in stretches that fit the first-level cache. One or two targets at a
 *           time sweep a stretch, a vector of sources at a time.
 * Limit:    arithmetic.
 * Edges:    only the last stretch, and one that holds a target, are masked.
 * Rounding: a lane adds a stretch's terms in a row, and then folds them into a long sum.
 */

/* A target as the sources are stored, and its sums so far. */
typedef struct TYPED(sweeper) {
    Vector total[NBODY_SUMS], running[NBODY_SUMS];
    Real values[SINGLE_SOURCE_ROWS];
    Index self;
} TYPED(sweeper);

PENTAD_INLINE Vector TYPED(load_sources)(const nbody_sources sources, int row, int64_t first)
{
    return TYPED(load)((const Real *)sources.rows + nbody_source_index(&sources, row, first));
}

PENTAD_INLINE Vector TYPED(source_offset)(const nbody_sources sources, int row, int64_t first,
                                          const TYPED(sweeper) * target)
{
    return TYPED(load_sources)(sources, row, first) - target->values[row];
}

PENTAD_INLINE void TYPED(add_pull)(const nbody_sources sources, int64_t first,
                                   const TYPED(sweeper) * target, const Vector d[3],
                                   TYPED(pair) pair, Vector sums[NBODY_SUMS])
{
    const Vector mass = TYPED(load_sources)(sources, SOURCE_MASS, first), pull = mass * pair.pull;
#pragma GCC unroll 4
    for (int axis = 0; axis < 3; axis++) sums[axis] = TYPED(madd)(pull, d[axis], sums[axis]);
    if (!sources.move) {
        sums[NBODY_POTENTIAL] = TYPED(madd)(mass, pair.depth, sums[NBODY_POTENTIAL]);
        return;
    }
    Vector w[3];
#pragma GCC unroll 4
    for (int axis = 0; axis < 3; axis++)
        w[axis] = TYPED(source_offset)(sources, SOURCE_VELOCITY + axis, first, target);
    const Vector turn =
        pair.steepness * TYPED(madd)(d[2], w[2], TYPED(madd)(d[1], w[1], d[0] * w[0]));
#pragma GCC unroll 4
    for (int axis = 0; axis < 3; axis++)
        sums[NBODY_JERK + axis] =
            TYPED(madd)(pull, TYPED(madd)(turn, d[axis], w[axis]), sums[NBODY_JERK + axis]);
    sums[NBODY_MAGNITUDE] = TYPED(madd)(mass, pair.depth * pair.depth, sums[NBODY_MAGNITUDE]);
    sums[NBODY_TIDE] += pull;
}

/* `masked`, and the sources' `law` and `move`, are constants wherever this is inlined. */
PENTAD_INLINE void TYPED(pull_sweepers)(const nbody_sources sources, int64_t first, bool masked,
                                        const TYPED(sweeper) targets[SWEEPERS],
                                        Vector running[SWEEPERS][NBODY_SUMS])
{
    /* A stage at a time, as in the meeting of tiles. */
    Vector d[SWEEPERS][3], r2[SWEEPERS], size2[SWEEPERS];
    Mask is_near = {0};
#pragma GCC unroll 4
    for (int t = 0; t < SWEEPERS; t++) {
        Vector size = TYPED(splat)(targets[t].values[SOURCE_SOFTENING]);
        if (sources.law != NBODY_PLUMMER)
            size = TYPED(max)(size, TYPED(load_sources)(sources, SOURCE_SOFTENING, first));
        if (sources.law == NBODY_SPLINE) size *= (Real)NBODY_SPLINE_REACH;
        size2[t] = size * size;
        r2[t] = sources.law == NBODY_SPLINE ? TYPED(splat)(SMALLEST) : size2[t];
#pragma GCC unroll 4
        for (int axis = 0; axis < 3; axis++) {
            d[t][axis] = TYPED(source_offset)(sources, SOURCE_POSITION + axis, first, &targets[t]);
            if (sizeof(Real) == sizeof(float))
                d[t][axis] += TYPED(source_offset)(sources, SOURCE_REST + axis, first, &targets[t]);
            r2[t] = TYPED(madd)(d[t][axis], d[t][axis], r2[t]);
        }
        if (sources.law == NBODY_SPLINE) is_near |= r2[t] < size2[t];
    }

    /* Beyond its reach the spline has Newton's very bits, so targets do not affect each other. */
    TYPED(pair) pairs[SWEEPERS];
    if (sources.law == NBODY_SPLINE && vi32_any((vi32)is_near)) {
#pragma GCC unroll 4
        for (int t = 0; t < SWEEPERS; t++) pairs[t] = TYPED(spline)(r2[t], size2[t]);
    } else {
#pragma GCC unroll 4
        for (int t = 0; t < SWEEPERS; t++) pairs[t] = TYPED(plummer)(r2[t]);
    }
#pragma GCC unroll 4
    for (int t = 0; t < SWEEPERS; t++) {
        TYPED(pair) pair = pairs[t];
        const Mask slots = (Index)first + LANE_NUMBERS;
        const Mask counts = (slots != targets[t].self) & (slots < (Index)sources.count);
        if (masked)
            pair = (TYPED(pair)){(Vector)((Mask)pair.pull & counts),
                                 (Vector)((Mask)pair.depth & counts),
                                 (Vector)((Mask)pair.steepness & counts)};
        TYPED(add_pull)(sources, first, &targets[t], d[t], pair, running[t]);
    }
}

PENTAD_INLINE void TYPED(sweep_stretch)(const nbody_sources sources, int64_t begin, int64_t end,
                                        TYPED(sweeper) targets[SWEEPERS])
{
    const int components = sources.move ? NBODY_SUMS : NBODY_COMPONENTS;
    bool masked = end % LANES != 0;
    Vector running[SWEEPERS][NBODY_SUMS];
#pragma GCC unroll 4
    for (int t = 0; t < SWEEPERS; t++) {
        masked |= targets[t].self >= begin && targets[t].self < end;
#pragma GCC unroll 8
        for (int c = 0; c < components; c++)
            running[t][c] = begin > 0 ? targets[t].running[c] : TYPED(splat)(0);
    }
    for (int64_t first = begin; first < end && masked; first += LANES)
        TYPED(pull_sweepers)(sources, first, true, targets, running);
    for (int64_t first = begin; first < end && !masked; first += LANES)
        TYPED(pull_sweepers)(sources, first, false, targets, running);

#pragma GCC unroll 4
    for (int t = 0; t < SWEEPERS; t++)
#pragma GCC unroll 8
        for (int c = 0; c < components; c++) {
            Vector total = begin > 0 ? targets[t].total[c] : TYPED(splat)(0);
            NBODY_FOLD(Vector, total, running[t][c]);
            targets[t].total[c] = total;
            targets[t].running[c] = running[t][c];
        }
}

PENTAD_INLINE void TYPED(sum_as)(nbody_law law, bool move, const nbody_sources *given,
                                 const nbody_target *targets, int count, double (*sums)[NBODY_SUMS])
{
    nbody_sources sources = *given;
    sources.law = law;
    sources.move = move;
    sources.single = sizeof(Real) == sizeof(float);

    TYPED(sweeper) sweepers[NBODY_TARGETS_PER_TASK];
    for (int first = 0; first < count; first += SWEEPERS)
        for (int t = first; t < first + SWEEPERS; t++) {
            const nbody_target *target = &targets[pentad_min(t, count - 1)];
            sweepers[t].self = (Index)target->self;
#pragma GCC unroll 16
            for (int row = 0; row < SINGLE_SOURCE_ROWS; row++)
                sweepers[t].values[row] = (Real)nbody_target_as_stored(&sources, target, row);
        }
    const int64_t stretch = (int64_t)TERMS_PER_FOLD * LANES;
    for (int64_t begin = 0; begin == 0 || begin < sources.count; begin += stretch)
        for (int first = 0; first < count; first += SWEEPERS)
            TYPED(sweep_stretch)(sources, begin, pentad_min(begin + stretch, sources.count),
                                 &sweepers[first]);

    for (int t = 0; t < count; t++)
        for (int c = 0; c < (move ? NBODY_SUMS : NBODY_COMPONENTS); c++) {
            Vector sum = sweepers[t].total[c];
#pragma GCC unroll 4
            for (int left = LANES; left > 1; left /= 2) sum = TYPED(add_pairs)(sum, sum);
            sums[t][c] = nbody_sum_in_units(&sources, c, sum[0]);
        }
}

PENTAD_INLINE void TYPED(sum_targets)(bool move, const nbody_sources *sources,
                                      const nbody_target *targets, int count,
                                      double (*sums)[NBODY_SUMS])
{
    if (sources->law == NBODY_SPLINE)
        TYPED(sum_as)(NBODY_SPLINE, move, sources, targets, count, sums);
    else if (sources->law == NBODY_PLUMMER_EACH)
        TYPED(sum_as)(NBODY_PLUMMER_EACH, move, sources, targets, count, sums);
    else
        TYPED(sum_as)(NBODY_PLUMMER, move, sources, targets, count, sums);
}
