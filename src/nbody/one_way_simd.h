/*
 * The pull of all sources on a few targets, on the CPU. With d and w a source's position and
 * velocity less the target's: a = sum of m pull d, and its rate is sum of m (pull w + bend (d.w)
 * d).
 *
 * Work:     the sources go by in stretches that fit the first-level cache. One or two targets at a
 *           time sweep a stretch, a vector of sources at a time.
 * Limit:    arithmetic.
 * Edges:    only the last stretch, and one that holds a target, are masked.
 * Rounding: a lane adds 32 terms in a row, and then folds them into a long sum.
 */
#ifndef PENTAD_NBODY_ONE_WAY_SIMD_H
#define PENTAD_NBODY_ONE_WAY_SIMD_H

#include "nbody/host.h"
#include "nbody/law_simd.h"
#include "nbody/tiles.h"

enum { SWEEPERS = VECTOR_BYTES == 64 ? 2 : 1, SOURCES_PER_STRETCH = 32 * F64_LANES };

/* `law` and `move` of the sources are constants wherever this is inlined. */
PENTAD_INLINE void pull_sweepers(const nbody_sources sources, int64_t first, bool masked,
                                 const nbody_target *const targets[SWEEPERS],
                                 vf64 running[SWEEPERS][NBODY_SUMS])
{
    const int rows = sources.move ? MOVING_SOURCE_ROWS : STILL_SOURCE_ROWS;
    vf64 source[MOVING_SOURCE_ROWS];
    UNROLLED for (int row = 0; row < rows; row++) source[row] =
        vf64_load(nbody_source_row(&sources, row) + first);

    /* A stage at a time, as in the meeting of tiles. */
    vf64 d[SWEEPERS][3], r2[SWEEPERS], size2[SWEEPERS];
    vi64 is_near = {0};
    UNROLLED for (int t = 0; t < SWEEPERS; t++)
    {
        vf64 size = vf64_splat(targets[t]->softening);
        if (sources.law != NBODY_PLUMMER) size = vf64_max(size, source[SOURCE_SOFTENING]);
        if (sources.law == NBODY_SPLINE) size *= NBODY_SPLINE_REACH;
        size2[t] = size * size;
        r2[t] = sources.law == NBODY_SPLINE ? vf64_splat(DBL_MIN) : size2[t];
        UNROLLED for (int axis = 0; axis < 3; axis++)
        {
            d[t][axis] = source[SOURCE_POSITION + axis] - targets[t]->position[axis];
            r2[t] = vf64_madd(d[t][axis], d[t][axis], r2[t]);
        }
        if (sources.law == NBODY_SPLINE) is_near |= r2[t] < size2[t];
    }
    /* Beyond its reach the spline has Newton's very bits, so targets do not affect each other. */
    vf64_pair pairs[SWEEPERS];
    if (sources.law == NBODY_SPLINE && vi32_any((vi32)is_near))
        UNROLLED for (int t = 0; t < SWEEPERS; t++) pairs[t] = vf64_spline(r2[t], size2[t]);
    else
        UNROLLED for (int t = 0; t < SWEEPERS; t++) pairs[t] = vf64_plummer(r2[t]);

    UNROLLED for (int t = 0; t < SWEEPERS; t++)
    {
        vf64_pair pair = pairs[t];
        if (masked) {
            const vi64 slots = first + vi64_lane_numbers();
            const vi64 counts = (slots != targets[t]->self) & (slots < sources.count);
            pair = (vf64_pair){(vf64)((vi64)pair.pull & counts), (vf64)((vi64)pair.depth & counts),
                               (vf64)((vi64)pair.bend & counts)};
        }
        vf64 *sums = running[t];
        const vf64 mass = source[SOURCE_MASS], pull = mass * pair.pull;
        UNROLLED for (int axis = 0; axis < 3; axis++) sums[axis] =
            vf64_madd(pull, d[t][axis], sums[axis]);
        if (!sources.move) {
            sums[NBODY_POTENTIAL] = vf64_madd(mass, pair.depth, sums[NBODY_POTENTIAL]);
            continue;
        }
        sums[NBODY_TIDE] += pull;
        vf64 approach = {0};
        UNROLLED for (int axis = 0; axis < 3; axis++)
        {
            const vf64 w = source[SOURCE_VELOCITY + axis] - targets[t]->velocity[axis];
            approach = axis == 0 ? d[t][0] * w : vf64_madd(d[t][axis], w, approach);
            sums[NBODY_JERK + axis] = vf64_madd(pull, w, sums[NBODY_JERK + axis]);
        }
        const vf64 turn = mass * pair.bend * approach;
        UNROLLED for (int axis = 0; axis < 3; axis++) sums[NBODY_JERK + axis] =
            vf64_madd(turn, d[t][axis], sums[NBODY_JERK + axis]);
    }
}

typedef struct long_sums {
    vf64 total[NBODY_SUMS], running[NBODY_SUMS];
} long_sums;

PENTAD_INLINE void sweep_stretch(const nbody_sources sources, int64_t begin,
                                 const nbody_target *const targets[SWEEPERS],
                                 long_sums sums[SWEEPERS])
{
    const int components = sources.move ? NBODY_SUMS : NBODY_COMPONENTS;
    const int64_t end = pentad_min(begin + SOURCES_PER_STRETCH, sources.count);
    bool masked = end % F64_LANES != 0;
    vf64 running[SWEEPERS][NBODY_SUMS];
    UNROLLED for (int t = 0; t < SWEEPERS; t++)
    {
        masked |= targets[t]->self >= begin && targets[t]->self < end;
        UNROLLED for (int c = 0; c < components; c++) running[t][c] =
            begin > 0 ? sums[t].running[c] : vf64_splat(0);
    }
    if (masked)
        for (int64_t first = begin; first < end; first += F64_LANES)
            pull_sweepers(sources, first, true, targets, running);
    else
        for (int64_t first = begin; first < end; first += F64_LANES)
            pull_sweepers(sources, first, false, targets, running);

    UNROLLED for (int t = 0; t < SWEEPERS; t++) UNROLLED for (int c = 0; c < components; c++)
    {
        vf64 total = begin > 0 ? sums[t].total[c] : vf64_splat(0);
        NBODY_FOLD(vf64, total, running[t][c]);
        sums[t].total[c] = total;
        sums[t].running[c] = running[t][c];
    }
}

PENTAD_INLINE void sum_targets_as(nbody_law law, bool move, const nbody_sources *given,
                                  const nbody_target *targets, int count,
                                  double (*sums)[NBODY_SUMS])
{
    const nbody_sources sources = {given->rows, given->count, law, move};
    long_sums lanes[NBODY_TARGETS_PER_TASK];
    for (int64_t begin = 0; begin == 0 || begin < sources.count; begin += SOURCES_PER_STRETCH)
        for (int first = 0; first < count; first += SWEEPERS) {
            const nbody_target *sweepers[SWEEPERS];
            for (int t = 0; t < SWEEPERS; t++)
                sweepers[t] = &targets[pentad_min(first + t, count - 1)];
            sweep_stretch(sources, begin, sweepers, &lanes[first]);
        }
    for (int t = 0; t < count; t++)
        for (int c = 0; c < (move ? NBODY_SUMS : NBODY_COMPONENTS); c++)
            sums[t][c] = vf64_sum(lanes[t].total[c]);
}

PENTAD_INLINE void sum_targets_under(nbody_law law, const nbody_sources *sources,
                                     const nbody_target *targets, int count,
                                     double (*sums)[NBODY_SUMS])
{
    if (sources->move)
        sum_targets_as(law, true, sources, targets, count, sums);
    else
        sum_targets_as(law, false, sources, targets, count, sums);
}

static void sum_targets(const nbody_sources *sources, const nbody_target *targets, int count,
                        double (*sums)[NBODY_SUMS])
{
    if (sources->law == NBODY_SPLINE)
        sum_targets_under(NBODY_SPLINE, sources, targets, count, sums);
    else if (sources->law == NBODY_PLUMMER_EACH)
        sum_targets_under(NBODY_PLUMMER_EACH, sources, targets, count, sums);
    else
        sum_targets_under(NBODY_PLUMMER, sources, targets, count, sums);
}

#endif
