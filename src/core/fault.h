/*
 * A fault in the data is one word, its key, so that any number of threads on any back end can keep
 * the lowest. Each engine packs its own keys, with the earliest element lowest.
 */
#ifndef PENTAD_CORE_FAULT_H
#define PENTAD_CORE_FAULT_H

#include "core/base.h"

#define PENTAD_NO_FAULT UINT64_MAX

/* For the host's threads. A kernel has pentad_raise_fault(). */
static inline void pentad_keep_lowest_fault(uint64_t *lowest, uint64_t key)
{
    uint64_t known = __atomic_load_n(lowest, __ATOMIC_RELAXED);
    while (key < known)
        if (__atomic_compare_exchange_n(lowest, &known, key, true, __ATOMIC_RELAXED,
                                        __ATOMIC_RELAXED))
            break;
}

#endif
