/* Exact sums of long columns: faster than digit by digit, but the bins take time to empty. */
#ifndef PENTAD_REDUCE_CPU_BINS_H
#define PENTAD_REDUCE_CPU_BINS_H

#include "reduce/cpu/digits.h"
#include "reduce/products.h"

enum {
    BIN_BITS = 8, /* The exponents that share a wide bin. */
    WIDE_BINS = 516,
    LEAST_TABLES = 4,

    /* The exponent fields of float32 numbers and their products, as float64. */
    LEAST_NARROW_FIELD = 1023 - 298,
    NARROW_BINS = 298 + 256
};

__extension__ typedef __int128 int128;

/* Sheets of float64 use the wide bins, and those of float32 the narrow. */
typedef union bin_table {
    int128 wide[WIDE_BINS];
    int64_t narrow[NARROW_BINS];
} bin_table;

/* Zeros in all that it has are empty. */
typedef struct bins {
    int64_t terms;                   /* The most that any table has. */
    double specials[2][EXACT_WIDTH]; /* The IEEE sums of the terms that are not finite. */
    bin_table *tables;               /* For each column that has them, one for each of its sums. */
} bins;

#define add_to_bins PENTAD_FOR_THIS_ISA(pentad_reduce_add_to_bins)
#define empty_bins PENTAD_FOR_THIS_ISA(pentad_reduce_empty_bins)

/* Columns that are a period apart take turns in a few tables, so that additions can overlap. */
PENTAD_INLINE int bin_tables(const group *g)
{
    int tables = g->period;
    while (tables < LEAST_TABLES && tables < g->width) tables *= 2;
    return tables;
}

/* Both take the sums of the group's outputs, of which any may be NULL to drop its terms. */
void add_to_bins(const group *g, const sheet *s, bins *b, exact_sums *const *sums);
void empty_bins(const group *g, bins *b, exact_sums *const *sums);

#endif
