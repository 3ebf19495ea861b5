/* From a record of the bins' table to its statistics, for the CPU and the GPU alike. */
#ifndef PENTAD_QTM_BINS_STATISTICS_H
#define PENTAD_QTM_BINS_STATISTICS_H

#include "qtm/bins/table.h"
#include "qtm/outline.h"
#include "reduce/totals.h"

/* The top digits of a sum: four in `lead`, the next, and whether any other is not zero. */
typedef struct top_digits {
    leading_bits lead;
    uint32_t next;
} top_digits;

/* Of sign times the limbs, which is not negative. They are carried on the way up. */
PENTAD_INLINE top_digits find_top_digits(const uint64_t *sum, limb_window window, int64_t sign)
{
    top_digits passing = {{0, 0, false}, 0}, top = passing;
    int64_t carry = 0;
    for (int limb = window.first; limb <= window.end; limb++) {
        if (limb < window.end) carry += sign * (int64_t)sum[limb - window.first];
        passing.lead.is_inexact |= passing.next != 0;
        passing.next = (uint32_t)passing.lead.bits;
        passing.lead.bits = passing.lead.bits >> DIGIT_BITS | (uint128)(uint32_t)carry
                                                                  << 3 * DIGIT_BITS;
        passing.lead.exponent = LEAST_EXPONENT + (limb - 3) * DIGIT_BITS;
        if ((uint32_t)carry != 0) top = passing;
        carry >>= DIGIT_BITS;
    }
    return top;
}

/* The nearest float64 to sum / divisor. A quotient of 128 bits by 63 still has enough to round. */
PENTAD_INLINE double round_quotient(const uint64_t *sum, limb_window window, uint64_t divisor)
{
    int64_t carry = 0;
    for (int k = 0; k < window.end - window.first; k++)
        carry = (carry + (int64_t)sum[k]) >> DIGIT_BITS;
    const top_digits top = find_top_digits(sum, window, carry < 0 ? -1 : 1);
    if (top.lead.bits == 0) return 0;

    const int raised = pentad_leading_zeros((uint64_t)(top.lead.bits >> WORD_BITS));
    const uint64_t next = (uint64_t)top.next << raised;
    const uint128 dividend = top.lead.bits << raised | next >> DIGIT_BITS,
                  quotient = dividend / divisor;
    const int lowered = pentad_leading_zeros((uint64_t)(quotient >> WORD_BITS));
    const leading_bits lead = {quotient << lowered, top.lead.exponent - raised - lowered,
                               top.lead.is_inexact || (uint32_t)next != 0 ||
                                   quotient * divisor != dividend};
    const double size = real_from_bits(leading_round(lead, float_format_of(false)));
    return carry < 0 ? -size : size;
}

/* The record has a value. The extremes tell of infinities. */
PENTAD_INLINE double divide_sum(const uint64_t *record, limb_window window, uint64_t divisor)
{
    const double least = value_of_rank(~record[MINIMUM_WORD]),
                 most = value_of_rank(record[MAXIMUM_WORD]);
    if (least == -(double)INFINITY) return most == (double)INFINITY ? (double)NAN : least;
    if (most == (double)INFINITY) return most;
    return round_quotient(record + FIRST_LIMB_WORD, window, divisor);
}

/* The bits of an int64 or a float64. `cell` is a row-major id or no cell. */
PENTAD_INLINE uint64_t statistic_of(const qtm_table *table, const qtm_batch *grid, int64_t cell,
                                    pentad_qtm_statistic statistic)
{
    const uint64_t *record = cell >= 0 ? find_record(table, cell) : NULL;
    const uint64_t count = record ? record[COUNT_WORD] : 0;
    const uint64_t values = record && table->has_values ? record[VALUES_WORD] : 0;
    if (statistic == PENTAD_QTM_STATISTIC_COUNT) return count;
    if (statistic == PENTAD_QTM_STATISTIC_VALUE_COUNT) return values;
    if (statistic == PENTAD_QTM_STATISTIC_DENSITY_PER_SR) {
        if (count == 0 || grid->geometry == PENTAD_QTM_GEOMETRY_EQUAL_AREA ||
            grid->geometry == PENTAD_QTM_GEOMETRY_WGS84)
            return real_bits((double)count / mean_area(grid->level));
        return real_bits(
            (double)count /
            area_of(cell_of(triangle_at_row_major((uint64_t)cell, grid->level)), grid->geometry));
    }
    if (values == 0) return real_bits(statistic == PENTAD_QTM_STATISTIC_SUM ? 0 : (double)NAN);
    if (statistic == PENTAD_QTM_STATISTIC_MIN)
        return real_bits(value_of_rank(~record[MINIMUM_WORD]));
    if (statistic == PENTAD_QTM_STATISTIC_MAX)
        return real_bits(value_of_rank(record[MAXIMUM_WORD]));
    return real_bits(
        divide_sum(record, table->limbs, statistic == PENTAD_QTM_STATISTIC_SUM ? 1 : values));
}

#endif
