/*
 * The meeting of two tiles on the CPU. direct_simd.c includes this once for each precision, with
 * Real, Vector, TYPED, LANES, LANE_NUMBERS and TARGETS_PER_FOLD defined.
 *
 * For each pair, with d = r_j - r_i and c = (|d|^2 + softening^2)^(-3/2):
 * a_i += m_j c d and a_j -= m_i c d.
 *
 * Work:     a few targets sweep the sources a vector at a time. Their own sums stay in registers,
 *           and the sources' in the first-level cache.
 * Limit:    arithmetic.
 * Edges:    padding is massless, and whole vectors of it are skipped. Within one tile, targets meet
 *           their own vector one way, and later vectors both ways.
 * Rounding: a target's lanes each add one tile's terms. A source's sum is folded every few targets.
 */

/* `dimensions` and `potential` are constants wherever this is inlined. */
typedef struct TYPED(meeting) {
    int dimensions;
    bool potential;
    Vector softening2;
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
#pragma GCC unroll 4
    for (int t = 0; t < TARGETS_AT_ONCE; t++) {
        r2[t] = m.softening2;
#pragma GCC unroll 4
        for (int axis = 0; axis < m.dimensions; axis++) {
            d[t][axis] = source[axis] - m.targets[axis * m.tile_size + first + t];
            r2[t] = TYPED(madd)(d[t][axis], d[t][axis], r2[t]);
        }
    }
#pragma GCC unroll 4
    for (int t = 0; t < TARGETS_AT_ONCE; t++) {
        cube[t] = TYPED(inverse_cube)(r2[t]);
        if (among) cube[t] = TYPED(clear_lane)(cube[t], (first + t) % LANES);
    }
#pragma GCC unroll 4
    for (int t = 0; t < TARGETS_AT_ONCE; t++) {
        const Vector pull = cube[t] * source[MASS_ROW];
        const Vector push = cube[t] * m.targets[MASS_ROW * m.tile_size + first + t];
#pragma GCC unroll 4
        for (int axis = 0; axis < m.dimensions; axis++) {
            actions[t][axis] = TYPED(madd)(pull, d[t][axis], actions[t][axis]);
            reaction[axis] = TYPED(madd)(push, d[t][axis], reaction[axis]);
        }
        if (!m.potential) continue;
        actions[t][NBODY_POTENTIAL] = TYPED(madd)(pull, r2[t], actions[t][NBODY_POTENTIAL]);
        reaction[NBODY_POTENTIAL] = TYPED(madd)(push, r2[t], reaction[NBODY_POTENTIAL]);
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

PENTAD_INLINE void TYPED(meet_as)(int dimensions, bool potential, double softening2,
                                  const nbody_tile *targets, const nbody_tile *sources)
{
    const int vectors = (int)pentad_ceil_div(sources->count, LANES);
    Vector running[LARGEST_TILE / LANES][NBODY_COMPONENTS];
    Vector totals[LARGEST_TILE / LANES][NBODY_COMPONENTS];
    memset(running, 0, (size_t)vectors * sizeof *running);
    memset(totals, 0, (size_t)vectors * sizeof *totals);
    const TYPED(meeting) m = {dimensions,    potential,       TYPED(splat)((Real)softening2),
                              targets->size, targets->bodies, sources->bodies,
                              running};

    for (int stretch = 0; stretch < targets->count; stretch += TARGETS_PER_FOLD) {
        const int end = (int)pentad_min(stretch + TARGETS_PER_FOLD, targets->count);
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

static void TYPED(meet_tiles)(const nbody_field *field, double softening2,
                              const nbody_tile *targets, const nbody_tile *sources)
{
    if (field->system.dimensions == 2 && field->potentials)
        TYPED(meet_as)(2, true, softening2, targets, sources);
    else if (field->system.dimensions == 2)
        TYPED(meet_as)(2, false, softening2, targets, sources);
    else if (field->potentials)
        TYPED(meet_as)(3, true, softening2, targets, sources);
    else
        TYPED(meet_as)(3, false, softening2, targets, sources);
}

#undef Real
#undef Vector
#undef TYPED
#undef LANES
#undef LANE_NUMBERS
#undef TARGETS_PER_FOLD
