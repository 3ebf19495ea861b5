#include "formats/number_reader.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "formats/byte_words.h"
#include "formats/powers_of_ten.h"
#include "formats/text.h"

enum {
    MARGIN = 24,
    EXACT_DIGITS = 15,     /* Always fit float64. */
    WORD_DIGITS = 19,      /* Always fit uint64. */
    DECIDING_DIGITS = 780, /* More than the longest number halfway between two doubles has. */
    SPELLING_BYTES = DECIDING_DIGITS + 32
};

/* A number taken apart. Its value is the digits of `whole` and `fraction` times 10^exponent. */
typedef struct decimal {
    table_text whole, fraction;
    uint64_t digits; /* As one integer, if there are WORD_DIGITS at most. */
    int64_t exponent;
    char mark;
} decimal;

static const char *skip_sign(const char *at, const char *end, bool *negative)
{
    *negative = at < end && *at == '-';
    if (at < end && (*at == '-' || *at == '+')) return at + 1;
    if (end - at < 3 || memcmp(at, "\xe2\x88\x92", 3) != 0) return at;
    *negative = true; /* The typographer's minus. */
    return at + 3;
}

/* Appends a run of digits to `value`, eight at a time where it can. */
static inline const char *take_digits(const char *at, const char *end, uint64_t *value)
{
    uint64_t sum = *value;
    for (; end - at >= 8 && !bytes_not_digits(word_at(at)); at += 8)
        sum = sum * 100000000 + eight_digits(word_at(at));
    for (; at < end && ascii_is_digit(*at); at++) sum = sum * 10 + (uint64_t)(*at - '0');
    *value = sum;
    return at;
}

/* A signed exponent that fills the rest of the text. It saturates far beyond any double's. */
static bool take_exponent(const char *at, const char *end, int64_t *exponent)
{
    bool negative;
    at = skip_sign(at, end, &negative);
    if (at == end) return false;
    int64_t value = 0;
    for (; at < end; at++) {
        if (!ascii_is_digit(*at)) return false;
        if (value < INT64_C(1) << 40) value = value * 10 + (*at - '0');
    }
    *exponent += negative ? -value : value;
    return true;
}

static bool take_suffix(const char *at, const char *end, decimal *d)
{
    if (ascii_lower(end[-1]) == 'f') end--;
    if (at == end) return true;
    if (ascii_lower(*at) == 'e' || ascii_lower(*at) == 'd')
        return take_exponent(at + 1, end, &d->exponent);
    /* Fortran drops the letter to make room for a third digit: 0.1234-105. */
    bool fortran = (*at == '-' || *at == '+') && end - at == 4 && at[1] != '0' &&
                   d->whole.length <= 1 && d->fraction.length >= 3;
    return fortran && take_exponent(at, end, &d->exponent);
}

static inline bool take_decimal(const char *start, const char *end, decimal *d)
{
    *d = (decimal){.fraction = {start, 0}};
    const char *at = start;
    for (; at < end && ascii_is_digit(*at); at++)
        d->digits = d->digits * 10 + (uint64_t)(*at - '0');
    d->whole = text_between(start, at);
    if (at < end && (*at == '.' || *at == ',')) {
        d->mark = *at++;
        d->fraction = text_between(at, take_digits(at, end, &d->digits));
        d->exponent = -(int64_t)d->fraction.length;
        at = text_end(d->fraction);
        if (d->mark == ',' && (d->whole.length == 0 || d->fraction.length == 0)) return false;
    }
    if (d->whole.length + d->fraction.length == 0) return false;
    return at == end || take_suffix(at, end, d);
}

/*
 * digits * 10^exponent from one 64 x 128-bit product (after Eisel and Lemire). The product is short
 * of the truth by under two units of its 128th bit, so it decides the rounding unless it lies that
 * near a tie. Gives false then, and for results that are not normal numbers.
 */
static inline bool scale_quickly(uint64_t digits, int64_t exponent, double *out)
{
    if (exponent < LEAST_POWER_OF_TEN || exponent > GREATEST_POWER_OF_TEN) return false;
    int shift = __builtin_clzll(digits);
    uint128 power = power_of_ten((int)exponent), scaled = digits << shift;
    uint128 product = scaled * (uint64_t)(power >> 64) + (scaled * (uint64_t)power >> 64);

    int top = (int)(product >> 127);
    product += product & ((uint128)top - 1); /* Doubles it if its top bit is clear. */
    const uint128 half = (uint128)1 << 74, rest = product & (2 * half - 1);
    if (half - rest <= 4) return false;

    int64_t biased = power_of_ten_log2((int)exponent) + 63 - shift + top + 1023;
    if (biased < 1 || biased > 2045) return false;
    /* The leading bit, and a carry out of the rounding, add to the exponent's field. */
    uint64_t bits = ((uint64_t)(biased - 1) << 52) + (uint64_t)(product >> 75) + (rest > half);
    memcpy(out, &bits, sizeof bits);
    return true;
}

/*
 * Copies up to `limit` significant digits and adjusts the exponent to suit. Gives their count, and
 * whether a digit other than zero was left out.
 */
static int leading_digits(const decimal *d, int limit, char *out, int64_t *exponent, bool *cut)
{
    int count = 0;
    *exponent = d->exponent;
    *cut = false;
    for (size_t i = 0; i < d->whole.length + d->fraction.length; i++) {
        const char *c =
            i < d->whole.length ? d->whole.start + i : d->fraction.start + (i - d->whole.length);
        if (count == limit) {
            ++*exponent;
            *cut |= *c != '0';
        } else if (count > 0 || *c != '0') {
            out[count++] = *c;
        }
    }
    return count;
}

/* Without a decimal mark, strtod() reads the same in every locale. */
static void spell_decimal(const decimal *d, char text[SPELLING_BYTES])
{
    int64_t exponent;
    bool cut;
    const int count = leading_digits(d, DECIDING_DIGITS, text, &exponent, &cut);
    snprintf(text + count, SPELLING_BYTES - (size_t)count, "%de%lld", cut, (long long)exponent - 1);
}

static double long_decimal_value(const decimal *d)
{
    char text[SPELLING_BYTES];
    int64_t exponent;
    bool cut;
    int count = leading_digits(d, WORD_DIGITS, text, &exponent, &cut);
    uint64_t digits = 0;
    take_digits(text, text + count, &digits);
    if (digits == 0) return 0;
    double below, above;
    if (scale_quickly(digits, exponent, &below) && scale_quickly(digits + cut, exponent, &above) &&
        below == above)
        return below;
    spell_decimal(d, text);
    return strtod(text, NULL);
}

static const uint64_t tens[WORD_DIGITS + 1] = {1,
                                               10,
                                               100,
                                               1000,
                                               10000,
                                               100000,
                                               1000000,
                                               10000000,
                                               100000000,
                                               1000000000,
                                               10000000000,
                                               100000000000,
                                               1000000000000,
                                               10000000000000,
                                               100000000000000,
                                               1000000000000000,
                                               10000000000000000,
                                               100000000000000000,
                                               1000000000000000000,
                                               10000000000000000000U};

/* digits * 10^exponent, where `count` digits were written. Gives false for the hard cases. */
static inline bool scale_short(uint64_t digits, size_t count, int64_t exponent, double *out)
{
    if (count > EXACT_DIGITS || exponent > 0 || exponent < -EXACT_DIGITS)
        return count <= WORD_DIGITS && digits != 0 && scale_quickly(digits, exponent, out);
    /* Two exact operands give one rounding. */
    *out = (double)(int64_t)digits / (double)(int64_t)tens[-exponent];
    return true;
}

static int hexadecimal_digit(char c)
{
    if (ascii_is_digit(c)) return c - '0';
    return ascii_lower(c) >= 'a' && ascii_lower(c) <= 'f' ? ascii_lower(c) - 'a' + 10 : -1;
}

static bool has_hexadecimal_prefix(const char *at, const char *end)
{
    return end - at > 2 && at[0] == '0' && ascii_lower(at[1]) == 'x';
}

/* Spells what follows 0x, as in 0x1f and 0x1.8p-3, for strtod(). */
static bool spell_hexadecimal(const char *at, const char *end, char text[SPELLING_BYTES])
{
    memcpy(text, "0x", sizeof "0x");
    size_t length = 2;
    int64_t exponent = 0;
    bool in_fraction = false;
    for (; at < end && ascii_lower(*at) != 'p'; at++) {
        if (*at == '.' && !in_fraction) {
            in_fraction = true;
            continue;
        }
        if (hexadecimal_digit(*at) < 0 || length == 64) return false;
        text[length++] = *at;
        if (in_fraction) exponent -= 4;
    }
    if (length == 2 || (at < end && !take_exponent(at + 1, end, &exponent))) return false;
    snprintf(text + length, SPELLING_BYTES - length, "p%lld", (long long)exponent);
    return true;
}

static bool parse_hexadecimal(const char *at, const char *end, double *value)
{
    char text[SPELLING_BYTES];
    if (!spell_hexadecimal(at, end, text)) return false;
    *value = strtod(text, NULL);
    return true;
}

static bool parse_other_spelling(const char *at, const char *end, parsed_number *out)
{
    static const char *const infinities[] = {"inf", "infinity", "\xe2\x88\x9e", NULL};
    static const char *const nans[] = {"nan", "nan(ind)", NULL};
    *out = (parsed_number){0};
    if (text_is_one_of(text_between(at, end), infinities))
        out->value = INFINITY;
    else if (text_is_one_of(text_between(at, end), nans))
        out->value = NAN;
    else if (has_hexadecimal_prefix(at, end) && parse_hexadecimal(at + 2, end, &out->value))
        out->overflowed = isinf(out->value);
    else
        return false;
    return true;
}

bool number_parse(table_text text, parsed_number *out)
{
    bool negative;
    const char *end = text_end(text), *at = skip_sign(text.start, end, &negative);
    decimal d;
    if (take_decimal(at, end, &d)) {
        if (!scale_short(d.digits, d.whole.length + d.fraction.length, d.exponent, &out->value))
            out->value = long_decimal_value(&d);
        out->mark = d.mark;
        out->may_group = d.fraction.length == 3 && text_end(d.fraction) == end &&
                         d.whole.length >= 1 && d.whole.length <= 3 && *at != '0';
        out->overflowed = isinf(out->value);
    } else if (!parse_other_spelling(at, end, out)) {
        return false;
    }
    if (negative) out->value = -out->value;
    return true;
}

bool number_narrows_safely(double value)
{
    if (value == 0 || !isfinite(value)) return true;
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    const uint64_t half = UINT64_C(1) << (DBL_MANT_DIG - FLT_MANT_DIG - 1);
    return fabs(value) >= FLT_MIN && fabs(value) <= FLT_MAX && bits % (2 * half) != half;
}

float number_magnitude_as_float32(table_text text)
{
    bool negative;
    const char *end = text_end(text), *at = skip_sign(text.start, end, &negative);
    char spelling[SPELLING_BYTES];
    decimal d;
    if (take_decimal(at, end, &d))
        spell_decimal(&d, spelling);
    else if (!has_hexadecimal_prefix(at, end) || !spell_hexadecimal(at + 2, end, spelling))
        return NAN;
    return strtof(spelling, NULL);
}

/* The value of the last `count` of the eight bytes before `end`. Sets `bad` for any non-digit. */
static inline uint64_t last_digits(const char *end, int count, uint64_t *bad)
{
    uint64_t ignored = UINT64_MAX >> 4 * count >> 4 * count;
    uint64_t word = (word_at(end - 8) & ~ignored) | (EACH_BYTE('0') & ignored);
    *bad |= bytes_not_digits(word);
    return eight_digits(word);
}

/*
 * The like of -12.345, with no branch that depends on its sign or its length, since those are
 * mispredicted and would take most of the time. Reads up to MARGIN bytes to either side.
 */
static inline bool parse_plain(table_text text, parsed_number *out)
{
    bool negative = text.start[0] == '-';
    const char *at = text.start + negative, *end = text_end(text);
    int whole = first_hit(bytes_not_digits(word_at(at)) | UINT64_C(1) << 63);
    ptrdiff_t rest = end - at - whole;
    char mark = at[whole];
    if (whole == 0 || rest < 2 || whole + rest > WORD_DIGITS + 1 || (mark != '.' && mark != ','))
        return false;

    int decimals = (int)rest - 1;
    uint64_t bad = 0, digits = last_digits(at + whole, whole, &bad) * tens[decimals];
    digits += last_digits(end, decimals < 8 ? decimals : 8, &bad);
    if (decimals > 8) {
        int beyond = decimals > 16 ? decimals - 16 : 0;
        digits += last_digits(end - 8, decimals - 8 - beyond, &bad) * tens[8];
        digits += last_digits(end - 16, beyond, &bad) * tens[16];
    }
    double value;
    if (bad || !scale_short(digits, (size_t)whole + (size_t)decimals, -decimals, &value))
        return false;
    *out = (parsed_number){.value = value * (1 - 2 * negative),
                           .mark = mark,
                           .may_group = decimals == 3 && whole <= 3 && *at != '0'};
    return true;
}

bool number_parse_within(table_text text, const table_text *all, parsed_number *out)
{
    bool has_margins =
        text.start - all->start >= MARGIN && text_end(*all) - text_end(text) >= MARGIN;
    return (has_margins && parse_plain(text, out)) || number_parse(text, out);
}

/* Sixteen digits are a pattern of bits, so the top one is the sign. */
static bool parse_hexadecimal_integer(const char *at, const char *end, int64_t *out)
{
    uint64_t value = 0;
    for (; at < end; at++) {
        int digit = hexadecimal_digit(*at);
        if (digit < 0 || value >> 60) return false;
        value = value << 4 | (uint64_t)digit;
    }
    *out = (int64_t)value;
    return true;
}

bool number_parse_integer(table_text text, int64_t *out)
{
    const char *end = text_end(text);
    if (has_hexadecimal_prefix(text.start, end))
        return parse_hexadecimal_integer(text.start + 2, end, out);

    bool negative, cut;
    const char *at = skip_sign(text.start, end, &negative);
    decimal d;
    if (!take_decimal(at, end, &d) || text_has_any(text, "dDfF")) return false;
    char digits[WORD_DIGITS];
    int64_t exponent;
    int count = leading_digits(&d, WORD_DIGITS, digits, &exponent, &cut);
    uint64_t value = 0;
    take_digits(digits, digits + count, &value);

    /* A float64 holds 15 digits, and spreadsheets shorten 12 or more to the like of 1.23E+11. */
    int most_digits = text_end(d.whole) == end ? WORD_DIGITS : d.exponent > 0 ? 11 : EXACT_DIGITS;
    if (value == 0) exponent = 0;
    if (cut || count + exponent > most_digits) return false;
    for (; exponent > 0; exponent--) value *= 10;
    for (; exponent < 0; exponent++, value /= 10)
        if (value % 10) return false;
    if (value > (uint64_t)INT64_MAX + negative) return false;
    *out = (int64_t)(negative ? 0 - value : value);
    return true;
}

/* Passes one separator of thousands, which may be a no-break or a thin space. */
static const char *skip_group_mark(const char *at, const char *end)
{
    if (at < end && (*at == ',' || *at == '.' || *at == ' ' || *at == '\'')) return at + 1;
    while (at < end && (uint8_t)*at >= 0x80) at++;
    return at;
}

bool number_has_groups(table_text text)
{
    bool negative;
    uint64_t unused = 0;
    const char *end = text_end(text), *start = skip_sign(text.start, end, &negative);
    const char *at = take_digits(start, end, &unused);
    if (at == start || at - start > 3 || *start == '0') return false;
    for (int groups = 0;; groups++) {
        if (at == end) return groups > 0;
        const char *mark = at, *digits = skip_group_mark(at, end);
        at = take_digits(digits, end, &unused);
        if (at - digits != 3) return groups > 0 && at == end && (*mark == '.' || *mark == ',');
    }
}

bool table_text_is_missing(table_text text)
{
    static const char *const words[] = {"",     "na",   "n/a", "#n/a", "<na>",
                                        "null", "none", "\\n", NULL};
    return text_is_one_of(text, words);
}
