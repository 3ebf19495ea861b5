/*
 * The bins' table, for the CPU and the GPU alike: a record of words for each cell, by its row-major
 * id if the table is dense, and otherwise by open addressing, behind a key. All zeros is empty.
 *
 * A sum is exact, in the limbs of reduce/limbs.h. Records hold only the window of them that the
 * values so far need, usually four or five, and one more for carries.
 */
#ifndef PENTAD_QTM_BINS_TABLE_H
#define PENTAD_QTM_BINS_TABLE_H

#include "qtm/kernels.h"
#include "qtm/sphere.h"
#include "reduce/products.h"

/* A record that has seen no value ends after its count. Both extremes are kept as maxima. */
enum { COUNT_WORD, VALUES_WORD, MINIMUM_WORD, MAXIMUM_WORD, FIRST_LIMB_WORD };

/* Empty if `end` is not above `first`. */
typedef struct limb_window {
    int first, end;
} limb_window;

typedef struct qtm_table {
    uint64_t *words;
    int64_t slots; /* A power of two. */
    bool is_sparse, has_values;
    limb_window limbs;
    int width;         /* Of a record, without its key. */
    uint64_t *counter; /* Of the occupied slots, if it is sparse. */
} qtm_table;

PENTAD_INLINE uint64_t *record_in_slot(const qtm_table *table, int64_t slot)
{
    return table->words + slot * (table->width + table->is_sparse) + table->is_sparse;
}

PENTAD_INLINE int64_t cell_in_slot(const qtm_table *table, int64_t slot)
{
    return table->is_sparse ? (int64_t)record_in_slot(table, slot)[-1] - 1 : slot;
}

/* The top bits are the best mixed. */
PENTAD_INLINE uint64_t scramble(uint64_t cell)
{
    cell *= 0x9E3779B97F4A7C15U;
    return (cell ^ cell >> 32) * 0xD6E8FEB86659FD93U;
}

PENTAD_INLINE int64_t first_slot(const qtm_table *table, int64_t cell)
{
    if (!table->is_sparse) return cell;
    return (int64_t)(scramble((uint64_t)cell) >>
                     (pentad_leading_zeros((uint64_t)table->slots) + 1));
}

/* Gives the slot's key, which is `key` if it had none. Counts in `claimed` if it had none. */
PENTAD_INLINE uint64_t claim_key(uint64_t *slot, uint64_t key, int64_t *claimed)
{
#ifdef __CUDA_ARCH__
    uint64_t held = *(volatile uint64_t *)slot;
    if (held == 0) held = atomicCAS((unsigned long long *)slot, 0, key);
#else
    uint64_t held = __atomic_load_n(slot, __ATOMIC_RELAXED);
    if (held == 0)
        __atomic_compare_exchange_n(slot, &held, key, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
#endif
    *claimed += held == 0;
    return held == 0 ? key : held;
}

/* Makes the record if there is none. The table has room. */
PENTAD_INLINE uint64_t *claim_record(const qtm_table *table, int64_t cell, int64_t *claimed)
{
    int64_t slot = first_slot(table, cell);
    const uint64_t key = (uint64_t)cell + 1;
    while (table->is_sparse && claim_key(record_in_slot(table, slot) - 1, key, claimed) != key)
        slot = (slot + 1) & (table->slots - 1);
    return record_in_slot(table, slot);
}

/* Or else an empty one. */
PENTAD_INLINE const uint64_t *find_record(const qtm_table *table, int64_t cell)
{
    int64_t slot = first_slot(table, cell);
    while (cell_in_slot(table, slot) != cell && cell_in_slot(table, slot) >= 0)
        slot = (slot + 1) & (table->slots - 1);
    return record_in_slot(table, slot);
}

/* ---- Values ---- */

PENTAD_INLINE double real_from_bits(uint64_t bits)
{
    double x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

/* Ascends with the value. Only a NaN gives 0 or all ones. */
PENTAD_INLINE uint64_t rank_of(double value)
{
    const uint64_t bits = real_bits(value);
    return bits ^ ((0 - (bits >> 63)) | (uint64_t)1 << 63);
}

PENTAD_INLINE double value_of_rank(uint64_t rank)
{
    return real_from_bits(rank >> 63 ? rank ^ (uint64_t)1 << 63 : ~rank);
}

/* What a value adds to three limbs in a row. */
typedef struct addend {
    int limb; /* -1 for 0, an infinity or a NaN, which add nothing. */
    int64_t digits[FLOAT64_DIGITS];
} addend;

PENTAD_INLINE addend addend_of(double value)
{
    const factor f = decode_double(value);
    const unsigned position = (unsigned)(f.exponent - LEAST_EXPONENT),
                   shift = position % DIGIT_BITS;
    const uint64_t upper = f.magnitude >> (DIGIT_BITS - shift);
    const int64_t sign = 1 - 2 * (int64_t)f.is_negative;
    const addend a = {
        f.magnitude == 0 || f.exponent == SPECIAL_EXPONENT ? -1 : (int)(position / DIGIT_BITS),
        {sign * (uint32_t)(f.magnitude << shift), sign * (uint32_t)upper,
         sign * (int64_t)(upper >> DIGIT_BITS)}};
    return a;
}

PENTAD_INLINE limb_window no_limbs(void)
{
    const limb_window none = {LIMBS, 0};
    return none;
}

PENTAD_INLINE limb_window widen_for(limb_window window, double value)
{
    const int limb = addend_of(value).limb;
    if (limb >= 0 && limb < window.first) window.first = limb;
    if (limb >= 0 && limb + FLOAT64_DIGITS >= window.end) window.end = limb + FLOAT64_DIGITS + 1;
    return window;
}

PENTAD_INLINE int record_width(const qtm_table *table)
{
    const int count = table->limbs.end - table->limbs.first;
    return table->has_values ? FIRST_LIMB_WORD + (count > 0 ? count : 0) : 1;
}

/* Copies a record into an empty one of a table that is no narrower, and carries its limbs. */
PENTAD_INLINE void copy_record(const qtm_table *old, const uint64_t *from, const qtm_table *table,
                               uint64_t *to)
{
    for (int k = 0; k < old->width && k < FIRST_LIMB_WORD; k++) to[k] = from[k];

    int64_t carry = 0;
    for (int limb = old->limbs.first; limb < table->limbs.end; limb++) {
        if (limb < old->limbs.end)
            carry += (int64_t)from[FIRST_LIMB_WORD + limb - old->limbs.first];
        to[FIRST_LIMB_WORD + limb - table->limbs.first] =
            limb + 1 < table->limbs.end ? (uint32_t)carry : (uint64_t)carry;
        carry >>= DIGIT_BITS;
    }
}

PENTAD_INLINE void move_record(const qtm_table *old, int64_t slot, const qtm_table *table,
                               int64_t *claimed)
{
    const uint64_t *from = record_in_slot(old, slot);
    if (from[COUNT_WORD] != 0)
        copy_record(old, from, table, claim_record(table, cell_in_slot(old, slot), claimed));
}

/* ---- Kernels ---- */

/* Row-major ids, or if there are none, points for a kernel that `takes_points`. */
typedef struct qtm_entries {
    const int64_t *cells;
    qtm_points points;
    const double *values; /* May be NULL. */
} qtm_entries;

typedef struct pentad_qtm_bin_kernels {
    bool takes_points; /* In the flat geometries. */
    int64_t chunk;     /* Rows that repay a launch. */

    /* Widens `window`, which is on the host, to suit the values. */
    pentad_status (*survey)(pentad_context *ctx, const double *values, int64_t count,
                            limb_window *window);

    pentad_status (*add)(pentad_context *ctx, qtm_batch batch, qtm_entries entries,
                         qtm_table table);
    pentad_status (*move)(pentad_context *ctx, qtm_table old, qtm_table table);

    /* Counts the occupied cells in a zeroed `counter`, and lists them in no order, if `cells`. */
    pentad_status (*collect)(pentad_context *ctx, qtm_table table, int64_t *cells,
                             uint64_t *counter);

    /* Without `cells`, the batch's rows are their own ids. */
    pentad_status (*read)(pentad_context *ctx, qtm_batch batch, qtm_table table,
                          const int64_t *cells, pentad_qtm_statistic statistic, uint64_t *result);
} pentad_qtm_bin_kernels;

PENTAD_BEGIN_C

PENTAD_DECLARE_KERNELS(pentad_qtm_bin_kernels);

PENTAD_END_C

#endif
