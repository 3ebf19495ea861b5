/*
 * The state of one evaluation by the multipole method, and what each back end provides for it.
 *
 * Bodies are sorted along Morton's curve. The boundary between two neighbours has a *depth*: how
 * many halvings of space it takes to part them. The depths alone define a binary tree, in which a
 * run of bodies splits at its shallowest boundary, until at most FMM_LEAF_SIZE are left.
 */
#ifndef PENTAD_NBODY_FMM_TREE_H
#define PENTAD_NBODY_FMM_TREE_H

#include "core/sort.h"
#include "nbody/fmm/fmm.h"
#include "nbody/tiles.h"

PENTAD_BEGIN_C

enum {
    FMM_LEAF_SIZE = 32,
    FMM_CUTS_PER_WORD = 32,

    /* The bodies whose direct sums judge a trial: some from all over, and some pulled hardest. */
    FMM_EVEN_SAMPLES = 256,
    FMM_STRONG_SAMPLES = 64,
    FMM_SAMPLES = FMM_EVEN_SAMPLES + FMM_STRONG_SAMPLES,

    /* More than a leaf's bodies may share a key. Each further round sorts them in their own box. */
    FMM_MOST_ROUNDS = 8,
    FMM_FIRST_KEY_BITS = 48,
    FMM_LATER_KEY_BITS = 33
};

/* No path from the root is longer, after so many rounds. Bodies that still tie split by number. */
#define FMM_HEIGHT(rounds)                                                                         \
    (NBODY_CLASS_BITS + FMM_FIRST_KEY_BITS + ((rounds) - 1) * FMM_LATER_KEY_BITS + NBODY_INDEX_BITS)

/* Each is the highest of some words, so that zero stands for none and order does not matter. */
enum {
    FMM_HIGH = 0, /* Of x, y and z, as fmm_rank() gives it. */
    FMM_LOW = 3,  /* The same of -x, -y and -z. */
    FMM_HEAVIEST = 6,
    FMM_LIGHTEST, /* Of minus the masses that are not 0. */
    FMM_FAULT,    /* The complement of a fault in the input. */
    FMM_EXTREMES
};

/* L2 norms over the sample. `own` is of each body's error over its own acceleration. */
typedef struct fmm_errors {
    double error, exact, own;
    double strong_error, strong_exact;
} fmm_errors;

typedef struct fmm_round_counters {
    uint64_t is_crowded; /* Another round would part some bodies that overfill a leaf. */
    int32_t leaves;
} fmm_round_counters;

typedef struct fmm_cell_counters {
    int32_t root, groups;
    fmm_errors errors; /* Of the latest trial. */
    uint64_t failed;   /* The complement of the lowest body whose sums were beyond the precision. */
    uint64_t fault;    /* Why not. */
    int32_t next_ticket;
    int32_t near_bodies; /* The mean for a body. */
} fmm_cell_counters;

/* All that the host reads. Each part starts as zeros. */
typedef struct fmm_counters {
    uint64_t extremes[FMM_EXTREMES];
    fmm_round_counters round;
    fmm_cell_counters cells;
} fmm_counters;

typedef struct fmm_tree {
    nbody_field field;
    nbody_classes classes;
    double tolerance;
    fmm_counters *counters;

    /* ---- The order. A body's *slot* is its place in it. ---- */
    pentad_sorting sorting; /* The values are the bodies' numbers. */
    int round;
    uint16_t *depths;  /* Of the boundary before each slot, and after the last. The ends are 0. */
    uint64_t *reaches; /* How far each overfull run extends from its first body. */
    uint32_t *cuts;    /* A bit for each slot: whether a leaf starts there. */
    int32_t *cuts_before; /* For each word of those. */
    int32_t leaf_count;
    int32_t *leaf_starts; /* And, last, the count of bodies. */

    /* ---- The cells, and the forces ---- */
    double strictness;   /* The error allowed to one interaction, over its target's acceleration. */
    nbody_scales scales; /* Of the units that they are in. */
    int group_size;      /* The most bodies that walk the tree from its root together. */
    void *room;
} fmm_tree;

/* Of `cuts` and `cuts_before`; and of `reaches`, as no two overfull runs start in one word. */
PENTAD_INLINE int64_t fmm_word_count(const fmm_tree *tree)
{
    return pentad_ceil_div(tree->sorting.count, FMM_CUTS_PER_WORD);
}

typedef struct pentad_nbody_fmm_sorter {
    /* Takes the tree's round of sorting, and marks and counts the leaves that it would give. */
    pentad_status (*sort)(pentad_context *ctx, fmm_tree *tree);
    pentad_status (*list_leaves)(pentad_context *ctx, const fmm_tree *tree);

    /* Finds the `fault` of the body that `failed`, by a slow search. */
    pentad_status (*explain_failure)(pentad_context *ctx, const fmm_tree *tree);
} pentad_nbody_fmm_sorter;

extern const pentad_nbody_fmm_sorter pentad_nbody_fmm_sorter_cpu, pentad_nbody_fmm_sorter_cuda;

/* One precision, with its order of expansion. */
typedef struct fmm_evaluator {
    size_t (*room_bytes)(const fmm_tree *tree);

    /* Builds the cells, and sums the sample directly. The strictness plays no part. */
    pentad_status (*build)(pentad_context *ctx, const fmm_tree *tree);

    /* Measures the errors of the very sums that `sum` would give the sample. */
    pentad_status (*try_sample)(pentad_context *ctx, const fmm_tree *tree);

    /* Estimates `near_bodies`, without summing any. */
    pentad_status (*count_near)(pentad_context *ctx, const fmm_tree *tree);

    /* Stores the forces of all bodies. */
    pentad_status (*sum)(pentad_context *ctx, const fmm_tree *tree);
} fmm_evaluator;

typedef fmm_evaluator pentad_nbody_fmm_f32, pentad_nbody_fmm_f64;
PENTAD_DECLARE_KERNELS(pentad_nbody_fmm_f32);
PENTAD_DECLARE_KERNELS(pentad_nbody_fmm_f64);

PENTAD_END_C

/* ---- Words that threads share ---- */

/* A word that orders as the number does. */
PENTAD_INLINE uint64_t fmm_rank(double x)
{
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits >> 63 ? ~bits : bits | 1ULL << 63;
}

PENTAD_INLINE double fmm_unrank(uint64_t rank)
{
    const uint64_t bits = rank >> 63 ? rank & ~(1ULL << 63) : ~rank;
    double x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

PENTAD_INLINE void fmm_raise(uint64_t *highest, uint64_t word)
{
#ifdef __CUDA_ARCH__
    if (word > __ldcg(highest)) atomicMax((unsigned long long *)highest, word);
#else
    uint64_t known = __atomic_load_n(highest, __ATOMIC_RELAXED);
    while (word > known && !__atomic_compare_exchange_n(highest, &known, word, true,
                                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED));
#endif
}

/* Gives the count before. */
PENTAD_INLINE int32_t fmm_add(int32_t *count, int32_t more)
{
#ifdef __CUDA_ARCH__
    return atomicAdd(count, more);
#else
    return __atomic_fetch_add(count, more, __ATOMIC_RELAXED);
#endif
}

/* A thread that finds another's value here also sees all that the other wrote before. */
PENTAD_INLINE int32_t fmm_exchange(int32_t *word, int32_t value)
{
#ifdef __CUDA_ARCH__
    __threadfence();
    value = atomicExch(word, value);
    __threadfence();
    return value;
#else
    return __atomic_exchange_n(word, value, __ATOMIC_ACQ_REL);
#endif
}

#endif
