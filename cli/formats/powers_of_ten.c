#include "formats/powers_of_ten.h"

#include <stdint.h>

/* 5^342 has 795 bits, so a quotient of 2^1023 keeps more than the 128 that are needed. */
enum { LIMBS = 16 };

static uint128 powers[GREATEST_POWER_OF_TEN - LEAST_POWER_OF_TEN + 1];

static uint128 leading_bits(const uint64_t limbs[LIMBS])
{
    int top = LIMBS - 1;
    while (limbs[top] == 0) top--;
    int shift = __builtin_clzll(limbs[top]);
    uint128 bits = ((uint128)limbs[top] << 64 | limbs[top - 1]) << shift;
    return bits | (uint128)limbs[top - 2] << shift >> 64;
}

/* The leading bits of 10^n are those of 5^n. Repeated floor division loses nothing. */
__attribute__((constructor)) static void tabulate(void)
{
    uint64_t product[LIMBS] = {[2] = 1};
    for (int exponent = 0; exponent <= GREATEST_POWER_OF_TEN; exponent++) {
        powers[exponent - LEAST_POWER_OF_TEN] = leading_bits(product);
        uint128 carry = 0;
        for (int i = 0; i < LIMBS; i++, carry >>= 64) {
            carry += (uint128)product[i] * 5;
            product[i] = (uint64_t)carry;
        }
    }
    uint64_t quotient[LIMBS] = {[LIMBS - 1] = UINT64_C(1) << 63};
    for (int exponent = -1; exponent >= LEAST_POWER_OF_TEN; exponent--) {
        uint128 rest = 0;
        for (int i = LIMBS - 1; i >= 0; i--, rest %= 5) {
            rest = rest << 64 | quotient[i];
            quotient[i] = (uint64_t)(rest / 5);
        }
        powers[exponent - LEAST_POWER_OF_TEN] = leading_bits(quotient);
    }
}

uint128 power_of_ten(int exponent)
{
    return powers[exponent - LEAST_POWER_OF_TEN];
}
