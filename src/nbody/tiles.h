/*
 * The plan of a direct sum that visits each pair once, common to the CPU and the GPU.
 *
 * Bodies are scaled to units that suit float32 and cut into tiles. The tiles then meet in the
 * rounds of a tournament. A round gives each body one partial sum, and these are added in an order
 * that the rounds fix, so threads cannot change the bits.
 *
 * The fast kernels test nothing. What they cannot hold, such as a pair so close that 1 / r^3
 * overflows, shows in the body's total, and that body alone is summed again in float64.
 */
#ifndef PENTAD_NBODY_TILES_H
#define PENTAD_NBODY_TILES_H

#include "nbody/body.h"

/* ---- Units ---- */

/*
 * The largest length and the largest mass are scaled to just under these powers of two. In float32
 * that leaves room for distances down to 2^-48 of the one and masses down to 2^-158 of the other.
 */
enum { NBODY_LENGTH_EXPONENT = 16, NBODY_MASS_EXPONENT = 32 };

/* Powers of two, so scaling is exact. */
typedef struct nbody_scales {
    double length, mass;
} nbody_scales;

PENTAD_INLINE double nbody_scale_to(double largest, int wanted_exponent)
{
    int exponent;
    (void)frexp(fmax(largest, NBODY_SMALLEST_MASS), &exponent);
    return ldexp(1.0, wanted_exponent - exponent);
}

PENTAD_INLINE nbody_scales nbody_choose_scales(const nbody_system *system, double farthest,
                                               double heaviest)
{
    const nbody_scales scales = {
        nbody_scale_to(fmax(farthest, system->softening), NBODY_LENGTH_EXPONENT),
        nbody_scale_to(heaviest, NBODY_MASS_EXPONENT)};
    return scales;
}

/* The law's squared length for a body. Under NBODY_PLUMMER any body's will do. */
PENTAD_INLINE double nbody_scaled_size_squared(const nbody_field *field, nbody_scales scales,
                                               int64_t body)
{
    if (body >= field->system.count) return 0;
    return nbody_size_squared(field->system.law, nbody_softening(field, body) * scales.length);
}

/* Past the last body, tiles are padded with massless ones that lie clear of all the rest. */
PENTAD_INLINE double nbody_scaled_coordinate(const nbody_field *field, nbody_scales scales,
                                             int64_t body, int axis)
{
    if (body >= field->system.count) return 2 << NBODY_LENGTH_EXPONENT;
    return nbody_coordinate(field, body, axis) * scales.length;
}

/* A mass too small to keep its digits becomes a NaN, which has every body summed again. */
PENTAD_INLINE double nbody_scaled_mass(const nbody_field *field, nbody_scales scales, int64_t body)
{
    if (body >= field->system.count || field->masses[body] == 0) return 0;
    const double mass = nbody_mass(field, body) * scales.mass;
    return mass < (field->system.single ? FLT_MIN : DBL_MIN) ? NAN : mass;
}

/*
 * Stores a body's scaled sums in the caller's units. Gives false if they must be taken again,
 * because they overflowed or are so faint that underflow may have cost them digits.
 */
PENTAD_INLINE bool nbody_store_scaled(const nbody_field *field, nbody_scales scales, int64_t body,
                                      const double scaled[NBODY_COMPONENTS])
{
    const double faint = field->system.single ? 0x1p-60 : 0x1p-900;
    if (fabs(scaled[0]) + fabs(scaled[1]) + fabs(scaled[2]) < faint) return false;
    if (field->potentials && scaled[NBODY_POTENTIAL] < faint) return false;

    const double potential_unit = scales.length / scales.mass;
    double sums[NBODY_COMPONENTS];
    for (int c = 0; c < NBODY_COMPONENTS; c++)
        sums[c] =
            scaled[c] * (c == NBODY_POTENTIAL ? potential_unit : scales.length * potential_unit);
    return nbody_store(field, body, sums);
}

/* ---- The tournament ---- */

/*
 * With an odd number of tiles there are as many rounds. In each, one tile meets itself and the
 * others pair off symmetrically about it, so that any two meet in exactly one round.
 */
PENTAD_INLINE int nbody_tile_count(int64_t bodies, int tile_size)
{
    return (int)pentad_ceil_div(bodies, tile_size) | 1;
}

PENTAD_INLINE int nbody_meetings_per_round(int tiles)
{
    return (tiles + 1) / 2;
}

/* `targets` <= `sources`, so padding is among the sources unless a tile meets itself. */
typedef struct nbody_meeting {
    int round, targets, sources;
} nbody_meeting;

PENTAD_INLINE nbody_meeting nbody_meeting_number(int tiles, int64_t number)
{
    const int round = (int)(number / nbody_meetings_per_round(tiles));
    const int reach = (int)(number - (int64_t)round * nbody_meetings_per_round(tiles));
    const int ahead = round + reach - (round + reach >= tiles ? tiles : 0);
    const int behind = round - reach + (round < reach ? tiles : 0);
    const nbody_meeting meeting = {round, ahead < behind ? ahead : behind,
                                   ahead < behind ? behind : ahead};
    return meeting;
}

/* ---- Long sums ---- */

/*
 * Moves a short running sum into a long one, and leaves behind what rounding kept out of it, as in
 * Kahan's summation. Without this, each grain of dust added after a sun could cost half an ulp.
 */
#define NBODY_FOLD(Type, total, running)                                                           \
    do {                                                                                           \
        const Type folded = (total) + (running);                                                   \
        (running) -= folded - (total);                                                             \
        (total) = folded;                                                                          \
    } while (0)

#endif
