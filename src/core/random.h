/* Counter-based random numbers: the same on every machine, in any order of drawing. */
#ifndef PENTAD_CORE_RANDOM_H
#define PENTAD_CORE_RANDOM_H

#include "core/base.h"

/* The finaliser of SplitMix64 (Steele, Lea and Flood, 2014). */
PENTAD_INLINE uint64_t pentad_mix_bits(uint64_t x)
{
    x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9ULL;
    x = (x ^ (x >> 27)) * 0x94D049BB133111EBULL;
    return x ^ (x >> 31);
}

PENTAD_INLINE uint64_t pentad_random_bits(uint64_t seed, uint64_t counter)
{
    return pentad_mix_bits(pentad_mix_bits(seed) + (counter + 1) * 0x9E3779B97F4A7C15ULL);
}

/* In [0, 1). */
PENTAD_INLINE double pentad_random_uniform(uint64_t seed, uint64_t counter)
{
    return (double)(pentad_random_bits(seed, counter) >> 11) * 0x1p-53;
}

#endif
