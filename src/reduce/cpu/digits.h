/* Exact sums of the columns of sheets, digit by digit, and the taking apart of their terms. */
#ifndef PENTAD_REDUCE_CPU_DIGITS_H
#define PENTAD_REDUCE_CPU_DIGITS_H

#include "reduce/cpu/sheets.h"
#include "reduce/limbs.h"

enum {
    MOST_EXACT_COLUMNS = 16, /* The longest period. */
    EXACT_WIDTH = MOST_EXACT_COLUMNS * F64_LANES,
    BLOCK = 2 * EXACT_WIDTH, /* Terms that vectors prepare for a scalar loop. */

    SPECIAL_FIELD = 0x7FF,
    BIAS = 1075 /* From an exponent field to the weight of the significand's last bit. */
};

typedef struct decoded {
    vu64 significand;
    vi64 field;
} decoded;

PENTAD_INLINE decoded decode(vf64 value)
{
    const vi64 field = (vi64)((vu64)value << 1 >> (FRACTION_BITS + 1));
    const vi64 is_subnormal = field == 0;
    const int64_t leading_bit = (int64_t)1 << FRACTION_BITS;
    return (decoded){(vu64)(((vi64)value & (leading_bit - 1)) | (~is_subnormal & leading_bit)),
                     field - is_subnormal};
}

#define add_digits PENTAD_FOR_THIS_ISA(pentad_reduce_add_digits)

void add_digits(const reduce_problem *p, const sheet *s, exact_sums *const *sums, int outputs);

#endif
