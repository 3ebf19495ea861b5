/* The shortest decimal that reads back as a given float, by Giulietti's Schubfach method. */
#include <math.h>
#include <string.h>

#include "formats/number_writer.h"
#include "formats/powers_of_ten.h"

typedef struct short_decimal {
    uint64_t digits;
    int exponent;
} short_decimal;

/* The top 64 bits of a 192-bit product, made odd if a fraction was lost. */
static uint64_t scale_to_odd(uint128 power, uint64_t factor)
{
    uint128 product = (power >> 64) * factor + ((uint128)(uint64_t)power * factor >> 64);
    return (uint64_t)(product >> 64) | ((uint64_t)product > 1);
}

/*
 * For significand * 2^exponent. Scaled by the right power of ten, the interval that rounds to it
 * holds one multiple of ten at most, and one integer at least. All is in quarters of a unit.
 */
static short_decimal shortest(uint64_t significand, int exponent, bool lower_gap_is_half)
{
    int scale = (exponent * 1262611 - (lower_gap_is_half ? 524031 : 0)) >> 22;
    int shift = exponent + power_of_ten_log2(-scale) + 1;
    uint128 power = power_of_ten(-scale) + (scale > 0 || -scale > GREATEST_EXACT_POWER_OF_TEN);

    uint64_t odd = significand & 1; /* Then the interval's ends round away from it. */
    uint64_t low = scale_to_odd(power, (4 * significand - 2 + lower_gap_is_half) << shift) + odd;
    uint64_t high = scale_to_odd(power, (4 * significand + 2) << shift) - odd;
    uint64_t value = scale_to_odd(power, 4 * significand << shift);

    uint64_t units = value / 4, tens = units / 10;
    bool down = low <= 40 * tens, up = 40 * tens + 40 <= high;
    if (tens > 0 && down != up) return (short_decimal){tens + up, scale + 1};
    down = low <= 4 * units;
    up = 4 * units + 4 <= high;
    if (down == up) up = value + (units & 1) > 4 * units + 2;
    return (short_decimal){units + up, scale};
}

static short_decimal shortest_of_bits(uint64_t bits, int fraction_bits, int bias)
{
    uint64_t leading = UINT64_C(1) << fraction_bits, fraction = bits & (leading - 1);
    int biased = (int)(bits >> fraction_bits);
    short_decimal d = biased ? shortest(leading | fraction, biased - bias - fraction_bits,
                                        fraction == 0 && biased > 1)
                             : shortest(fraction, 1 - bias - fraction_bits, false);
    for (; d.digits % 10000 == 0; d.exponent += 4) d.digits /= 10000;
    for (; d.digits % 10 == 0; d.exponent++) d.digits /= 10;
    return d;
}

static short_decimal shortest_of(double magnitude, pentad_type type)
{
    if (type == PENTAD_FLOAT64) {
        uint64_t bits;
        memcpy(&bits, &magnitude, sizeof bits);
        return shortest_of_bits(bits, 52, 1023);
    }
    float narrow = (float)magnitude;
    uint32_t bits;
    memcpy(&bits, &narrow, sizeof bits);
    return shortest_of_bits(bits, 23, 127);
}

static char *put_text(char *out, const char *text, int length)
{
    memcpy(out, text, (size_t)length);
    return out + length;
}

char *number_put_unsigned(char *out, uint64_t value)
{
    char digits[20], *end = digits + sizeof digits, *first = end;
    for (; value >= 10; value /= 100) {
        unsigned pair = (unsigned)(value % 100);
        *--first = (char)('0' + pair % 10);
        *--first = (char)('0' + pair / 10);
    }
    if (value > 0 || first == end) *--first = (char)('0' + value);
    return put_text(out, first, (int)(end - first));
}

static char *put_scientific(char *out, const char *digits, int count, int exponent)
{
    *out++ = digits[0];
    if (count > 1) *out++ = '.';
    out = put_text(out, digits + 1, count - 1);
    out = put_text(out, exponent < 0 ? "e-0" : "e+0", exponent > -10 && exponent < 10 ? 3 : 2);
    return number_put_unsigned(out, (uint64_t)(exponent < 0 ? -exponent : exponent));
}

char *number_put_real(char *out, double value, pentad_type type)
{
    if (type != PENTAD_FLOAT64) value = (float)value;
    if (isnan(value)) return put_text(out, "nan", 3);
    *out = '-';
    out += signbit(value) != 0;
    value = fabs(value);
    if (isinf(value)) return put_text(out, "inf", 3);
    if (value == 0) return put_text(out, "0", 1);

    short_decimal d = shortest_of(value, type);
    char digits[20];
    int count = (int)(number_put_unsigned(digits, d.digits) - digits), whole = count + d.exponent;
    /* A large integer is written with all its true digits, unless an exponent would be shorter. */
    if (whole > 16 && whole < 20 && d.exponent <= 5)
        return number_put_unsigned(out, (uint64_t)value);
    if (whole > 16 || whole < -3) return put_scientific(out, digits, count, whole - 1);
    if (whole <= 0) return put_text(put_text(out, "0.000", 2 - whole), digits, count);
    if (whole >= count)
        return put_text(put_text(out, digits, count), "000000000000000", d.exponent);
    out = put_text(out, digits, whole);
    *out++ = '.';
    return put_text(out, digits + whole, count - whole);
}

void number_to_text(double value, pentad_type type, char text[NUMBER_TEXT_SIZE])
{
    *number_put_real(text, value, type) = '\0';
}
