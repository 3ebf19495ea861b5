/* Powers of ten to 128 bits, from which numbers are both read and printed exactly. */
#ifndef CLI_FORMATS_POWERS_OF_TEN_H
#define CLI_FORMATS_POWERS_OF_TEN_H

__extension__ typedef unsigned __int128 uint128;

enum { LEAST_POWER_OF_TEN = -342, GREATEST_POWER_OF_TEN = 324, GREATEST_EXACT_POWER_OF_TEN = 55 };

/* The leading 128 bits of 10^exponent, rounded down. */
uint128 power_of_ten(int exponent);

/* floor(log2(10^exponent)), over the same range. */
static inline int power_of_ten_log2(int exponent)
{
    return (exponent * 1741647) >> 19;
}

#endif
