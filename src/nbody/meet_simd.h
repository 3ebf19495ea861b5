/*
 * The meeting of two tiles on the CPU. direct_simd.c includes this once for each precision, with
 * Real, Vector, TYPED, LANES, LANE_NUMBERS, TERMS_PER_FOLD and SMALLEST defined.
 *
 * For each pair, with d = r_j - r_i and c the law's pull, such as (|d|^2 + softening^2)^(-3/2):
 * a_i += m_j c d and a_j -= m_i c d.
 *
 * Work:     a few targets sweep the sources a vector at a time. Their own sums stay in registers,
 *           and the sources' in the first-level cache.
 * Limit:    arithmetic.
 * Edges:    padding is massless, and whole vectors of it are skipped. Within one tile, targets meet
 *           their own vector one way, and later vectors both ways.
 * Rounding: a target's lanes each add one tile's terms. A source's sum is folded every few targets.
 */

/* `law`, `dimensions` and `potential` are constants wherever this is inlined. */
typedef struct TYPED(meeting) {
    nbody_law law;
    int dimensions;
    bool potential;
    Vector softening2; /* Under NBODY_PLUMMER. */
    ptrdiff_t tile_size;
    const Real *targets, *sources;
    Vector (*reactions)[NBODY_COMPONENTS];
} TYPED(meeting);

PENTAD_INLINE Vector TYPED(clear_lane)(Vector v, int lane)
{
    Vector numbers = {0};
#pragma GCC unroll 16
    for (int k = 0; k < LANES; k++) numbers[k] = (Real)k;
    return TYPED(select)(numbers == (Real)lane, TYPED(splat)(0), v);
}

/* The law's squared length between one target and a vector of sources. */
PENTAD_INLINE Vector TYPED(pair_size)(const TYPED(meeting) m, int target, int vector)
{
    if (m.law == NBODY_PLUMMER) return m.softening2;
    const ptrdiff_t row = NBODY_SIZE_ROW * m.tile_size;
    return TYPED(max)(TYPED(load)(m.sources + row + (ptrdiff_t)vector * LANES),
                      TYPED(splat)(m.targets[row + target]));
}

/* Most pairs lie beyond the spline's reach, where the law is Newton's. */
PENTAD_INLINE bool TYPED(needs_spline)(const TYPED(meeting) m, int first, int vector,
                                       const Vector r2[TARGETS_AT_ONCE])
{
    if (m.law != NBODY_SPLINE) return false;
    Vector margin = r2[0] - TYPED(pair_size)(m, first, vector);
#pragma GCC unroll 4
    for (int t = 1; t < TARGETS_AT_ONCE; t++)
        margin = TYPED(min)(margin, r2[t] - TYPED(pair_size)(m, first + t, vector));
    return vi32_any((vi32)(margin < 0));
}

/* Targets from `first` against one vector of sources, which holds them too if `among`. */
PENTAD_INLINE void TYPED(pull_targets)(const TYPED(meeting) m, int first, int vector, bool among,
                                       Vector actions[TARGETS_AT_ONCE][NBODY_COMPONENTS])
{
    Vector source[4], reaction[NBODY_COMPONENTS];
#pragma GCC unroll 4
    for (int row = 0; row < 4; row++) {
        source[row] = TYPED(load)(m.sources + row * m.tile_size + (ptrdiff_t)vector * LANES);
        reaction[row] = m.reactions[vector][row];
    }
    /* A stage at a time, since a target's chain is too long to overlap with the next one's. */
    Vector d[TARGETS_AT_ONCE][3], r2[TARGETS_AT_ONCE], cube[TARGETS_AT_ONCE];
    Vector depth[TARGETS_AT_ONCE]; /* Under the spline. Otherwise it is cube r2. */
#pragma GCC unroll 4
    for (int t = 0; t < TARGETS_AT_ONCE; t++) {
        r2[t] =
            m.law == NBODY_SPLINE ? TYPED(splat)(SMALLEST) : TYPED(pair_size)(m, first + t, vector);
#pragma GCC unroll 4
        for (int axis = 0; axis < m.dimensions; axis++) {
            d[t][axis] = source[axis] - m.targets[axis * m.tile_size + first + t];
            r2[t] = TYPED(madd)(d[t][axis], d[t][axis], r2[t]);
        }
    }
    if (TYPED(needs_spline)(m, first, vector, r2)) {
#pragma GCC unroll 4
        for (int t = 0; t < TARGETS_AT_ONCE; t++) {
            const TYPED(pair) pair = TYPED(spline)(r2[t], TYPED(pair_size)(m, first + t, vector));
            cube[t] = pair.pull;
            depth[t] = pair.depth;
        }
    } else {
#pragma GCC unroll 4
        for (int t = 0; t < TARGETS_AT_ONCE; t++) {
            cube[t] = TYPED(inverse_cube)(r2[t]);
            depth[t] = cube[t] * r2[t];
        }
    }
#pragma GCC unroll 4
    for (int t = 0; t < TARGETS_AT_ONCE; t++) {
        if (among) cube[t] = TYPED(clear_lane)(cube[t], (first + t) % LANES);
        if (among) depth[t] = TYPED(clear_lane)(depth[t], (first + t) % LANES);
        const Vector mass = TYPED(splat)(m.targets[NBODY_MASS_ROW * m.tile_size + first + t]);
        const Vector pull = cube[t] * source[NBODY_MASS_ROW], push = cube[t] * mass;
#pragma GCC unroll 4
        for (int axis = 0; axis < m.dimensions; axis++) {
            actions[t][axis] = TYPED(madd)(pull, d[t][axis], actions[t][axis]);
            reaction[axis] = TYPED(madd)(push, d[t][axis], reaction[axis]);
        }
        if (!m.potential) continue;
        Vector *own = &actions[t][NBODY_POTENTIAL], *other = &reaction[NBODY_POTENTIAL];
        *own = m.law == NBODY_SPLINE ? TYPED(madd)(source[NBODY_MASS_ROW], depth[t], *own)
                                     : TYPED(madd)(pull, r2[t], *own);
        *other = m.law == NBODY_SPLINE ? TYPED(madd)(mass, depth[t], *other)
                                       : TYPED(madd)(push, r2[t], *other);
    }
#pragma GCC unroll 4
    for (int c = 0; c < NBODY_COMPONENTS; c++) {
        if (!among && nbody_is_summed(c, m.dimensions, m.potential))
            m.reactions[vector][c] = reaction[c];
    }
}

/* The sums of neighbouring lanes: those of `a`, and then those of `b`. */
PENTAD_INLINE Vector TYPED(add_pairs)(Vector a, Vector b)
{
    return TYPED(shuffle)(a, b, 2 * LANE_NUMBERS) + TYPED(shuffle)(a, b, 2 * LANE_NUMBERS + 1);
}

/* Lane t is the sum of the lanes of actions[t][c], as a tree, which rounds less than a row. */
PENTAD_INLINE Vector TYPED(tree_sums)(Vector actions[TARGETS_AT_ONCE][NBODY_COMPONENTS], int c)
{
    Vector sums = TYPED(add_pairs)(actions[0][c], actions[1][c]);
    if (TARGETS_AT_ONCE == 4)
        sums = TYPED(add_pairs)(sums, TYPED(add_pairs)(actions[TARGETS_AT_ONCE - 2][c],
                                                       actions[TARGETS_AT_ONCE - 1][c]));
#pragma GCC unroll 4
    for (int left = LANES; left > TARGETS_AT_ONCE; left /= 2) sums = TYPED(add_pairs)(sums, sums);
    return sums;
}

PENTAD_INLINE void TYPED(sweep_sources)(const TYPED(meeting) m, int first, int vectors,
                                        double *target_sums)
{
    Vector actions[TARGETS_AT_ONCE][NBODY_COMPONENTS] = {{{0}}};
    int vector = 0;
    if (m.targets == m.sources) {
        vector = first / LANES;
        TYPED(pull_targets)(m, first, vector++, true, actions);
    }
    for (; vector < vectors; vector++) TYPED(pull_targets)(m, first, vector, false, actions);

#pragma GCC unroll 4
    for (int c = 0; c < NBODY_COMPONENTS; c++) {
        if (!nbody_is_summed(c, m.dimensions, m.potential)) continue;
        const Vector sums = TYPED(tree_sums)(actions, c);
#pragma GCC unroll 4
        for (int t = 0; t < TARGETS_AT_ONCE; t++)
            target_sums[c * m.tile_size + first + t] = sums[t];
    }
}

PENTAD_INLINE void TYPED(meet_as)(nbody_law law, int dimensions, bool potential, double softening2,
                                  const nbody_tile *targets, const nbody_tile *sources)
{
    const int vectors = (int)pentad_ceil_div(sources->count, LANES);
    Vector running[LARGEST_TILE / LANES][NBODY_COMPONENTS];
    Vector totals[LARGEST_TILE / LANES][NBODY_COMPONENTS];
    memset(running, 0, (size_t)vectors * sizeof *running);
    memset(totals, 0, (size_t)vectors * sizeof *totals);
    const TYPED(meeting) m = {.law = law,
                              .dimensions = dimensions,
                              .potential = potential,
                              .softening2 = TYPED(splat)((Real)softening2),
                              .tile_size = targets->size,
                              .targets = targets->bodies,
                              .sources = sources->bodies,
                              .reactions = running};

    for (int stretch = 0; stretch < targets->count; stretch += TERMS_PER_FOLD) {
        const int end = (int)pentad_min(stretch + TERMS_PER_FOLD, targets->count);
        for (int first = stretch; first < end; first += TARGETS_AT_ONCE)
            TYPED(sweep_sources)(m, first, vectors, targets->sums);
        for (int vector = 0; vector < vectors; vector++)
#pragma GCC unroll 4
            for (int c = 0; c < NBODY_COMPONENTS; c++) {
                if (nbody_is_summed(c, dimensions, potential))
                    NBODY_FOLD(Vector, totals[vector][c], running[vector][c]);
            }
    }
    for (int c = 0; c < NBODY_COMPONENTS; c++) {
        if (!nbody_is_summed(c, dimensions, potential)) continue;
        double *sums = sources->sums + c * m.tile_size;
        const double sign = c == NBODY_POTENTIAL ? 1 : -1; /* d points away from the targets. */
        if (m.targets != m.sources) memset(sums, 0, (size_t)m.tile_size * sizeof *sums);
        for (int vector = 0; vector < vectors; vector++, sums += LANES)
            for (int lane = 0; lane < LANES; lane++) sums[lane] += sign * totals[vector][c][lane];
    }
}

PENTAD_INLINE void TYPED(meet_under)(nbody_law law, int dimensions, const nbody_field *field,
                                     double softening2, const nbody_tile *targets,
                                     const nbody_tile *sources)
{
    if (field->potentials)
        TYPED(meet_as)(law, dimensions, true, softening2, targets, sources);
    else
        TYPED(meet_as)(law, dimensions, false, softening2, targets, sources);
}

/* Only the commonest law has kernels for a plane. */
static void TYPED(meet_tiles)(const nbody_field *field, double softening2,
                              const nbody_tile *targets, const nbody_tile *sources)
{
    if (field->system.law == NBODY_SPLINE)
        TYPED(meet_under)(NBODY_SPLINE, 3, field, softening2, targets, sources);
    else if (field->system.law == NBODY_PLUMMER_EACH)
        TYPED(meet_under)(NBODY_PLUMMER_EACH, 3, field, softening2, targets, sources);
    else if (field->system.dimensions == 2)
        TYPED(meet_under)(NBODY_PLUMMER, 2, field, softening2, targets, sources);
    else
        TYPED(meet_under)(NBODY_PLUMMER, 3, field, softening2, targets, sources);
}
