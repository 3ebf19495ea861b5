/* Exact sums of the columns of sheets, at one speed on any data. */
#ifndef PENTAD_REDUCE_CPU_BINS_H
#define PENTAD_REDUCE_CPU_BINS_H

#include "reduce/cpu/sheets.h"
#include "reduce/products.h"

enum {
    BINNED_COLUMNS = 16, /* The longest period. */
    BINNED_WIDTH = BINNED_COLUMNS * F64_LANES,
    BIN_BITS = 8, /* The exponents that share a bin. */
    BINS = 516
};

__extension__ typedef __int128 int128;

/* Bin k of a table counts units of 2^(LEAST_EXPONENT + 8 k). All zeros is empty. */
typedef struct bins {
    int64_t terms;                    /* The most that any table has. */
    double specials[2][BINNED_WIDTH]; /* The IEEE sums of the terms that are not finite. */
    int128 tables[BINNED_COLUMNS][2][BINS];
} bins;

#define add_to_bins PENTAD_FOR_THIS_ISA(pentad_reduce_add_to_bins)
#define empty_bins PENTAD_FOR_THIS_ISA(pentad_reduce_empty_bins)

/* Columns that are a period apart take turns in a few tables, so that additions can overlap. */
PENTAD_INLINE int bin_tables(const group *g)
{
    int tables = g->period;
    while (tables < 4 && tables < g->width) tables *= 2;
    return tables;
}

/* Both take the sums of the group's outputs, of which any may be NULL to drop its terms. */
void add_to_bins(const group *g, const sheet *s, bins *b, exact_sums *const *sums);
void empty_bins(const group *g, bins *b, exact_sums *const *sums);

#endif
