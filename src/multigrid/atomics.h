/*
 * Integer atomics for steps, on either processor, and disjoint sets built on them. None orders
 * other memory, and each is used so that the outcome does not depend on who comes first.
 */
#ifndef PENTAD_MULTIGRID_ATOMICS_H
#define PENTAD_MULTIGRID_ATOMICS_H

#include "core/base.h"

#ifdef __CUDA_ARCH__
#define ON_DEVICE_OR_HOST(device, host) (device)
#else
#define ON_DEVICE_OR_HOST(device, host) (host)
#endif

PENTAD_INLINE int32_t shared_load(const int32_t *word)
{
    return ON_DEVICE_OR_HOST(*(const volatile int32_t *)word,
                             __atomic_load_n(word, __ATOMIC_RELAXED));
}

PENTAD_INLINE void shared_store(int32_t *word, int32_t value)
{
    ON_DEVICE_OR_HOST(*word = value, __atomic_store_n(word, value, __ATOMIC_RELAXED));
}

/* Gives the count before. */
PENTAD_INLINE int32_t shared_increment(int32_t *word)
{
    return ON_DEVICE_OR_HOST(atomicAdd(word, 1), __atomic_fetch_add(word, 1, __ATOMIC_RELAXED));
}

PENTAD_INLINE void shared_add(int64_t *word, int64_t term)
{
    ON_DEVICE_OR_HOST(atomicAdd((unsigned long long *)word, (unsigned long long)term),
                      __atomic_fetch_add(word, term, __ATOMIC_RELAXED));
}

PENTAD_INLINE bool shared_replace(int32_t *word, int32_t expected, int32_t value)
{
    return ON_DEVICE_OR_HOST(atomicCAS(word, expected, value) == expected,
                             __sync_bool_compare_and_swap(word, expected, value));
}

PENTAD_INLINE void shared_raise(int32_t *word, int32_t value)
{
    int32_t known = shared_load(word);
    while (known < value && !shared_replace(word, known, value)) known = shared_load(word);
}

/* Each item of a forest points to a lower one of its set, and the lowest to itself. */
PENTAD_INLINE int32_t lowest_of_set(int32_t *forest, int32_t item)
{
    for (int32_t above = shared_load(&forest[item]); above != item;) {
        const int32_t next = shared_load(&forest[above]);
        if (next != above) shared_store(&forest[item], next);
        item = above;
        above = next;
    }
    return item;
}

PENTAD_INLINE void unite_sets(int32_t *forest, int32_t a, int32_t b)
{
    do {
        a = lowest_of_set(forest, a);
        b = lowest_of_set(forest, b);
    } while (a != b &&
             !(a > b ? shared_replace(&forest[a], a, b) : shared_replace(&forest[b], b, a)));
}

#endif
