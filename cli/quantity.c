#include "quantity.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "arena.h"

static bool parse_whole(const char *text, char **end, int64_t *value)
{
    errno = 0;
    *value = strtoll(text, end, 10);
    return *end != text && errno == 0;
}

bool parse_count(const char *text, int64_t *value)
{
    char *end;
    if (parse_whole(text, &end, value) && !*end) return true;

    if (end != text && *end == '^') {
        const int64_t base = *value;
        int64_t power;
        if (base < 0 || !parse_whole(end + 1, &end, &power) || *end || power < 0 || power > 63)
            return false;
        for (*value = 1; power > 0; power--)
            if (__builtin_mul_overflow(*value, base, value)) return false;
        return true;
    }

    const double number = strtod(text, &end);
    if (end == text || *end || number != floor(number) || fabs(number) >= 0x1p63) return false;
    *value = (int64_t)number;
    return true;
}

static const struct {
    const char *symbol;
    int power_of_ten;
} prefixes[] = {{"", 0},   {"n", -9}, {"u", -6}, {"µ", -6}, {"μ", -6},
                {"m", -3}, {"c", -2}, {"k", 3},  {"M", 6},  {"G", 9}};

static const struct {
    const char *symbol;
    double metres;
} other_lengths[] = {{"ft", 0.3048}, {"in", 0.0254}, {"mil", 0.0000254}};

/* Moves the decimal exponent, so that 0.298mm is the very number that 0.298e-3 is. */
static double scale_decimal(const char *text, const char *end, int power_of_ten)
{
    const char *exponent = text;
    while (exponent < end && tolower((unsigned char)*exponent) != 'e') exponent++;
    const double written = exponent < end ? strtod(exponent + 1, NULL) : 0;
    return strtod(cli_format("%.*se%.0f", (int)(exponent - text), text, written + power_of_ten),
                  NULL);
}

static bool apply_unit(const char *text, const char *end, const char *unit, double *value)
{
    const char *suffix = end + strspn(end, " ");
    if (strcmp(unit, "deg") == 0) {
        const bool is_radians = strcmp(suffix, "rad") == 0;
        if (is_radians) *value *= 180 / M_PI;
        return is_radians || strcmp(suffix, "deg") == 0 || strcmp(suffix, "°") == 0;
    }
    if (strcmp(unit, "dB") == 0 || strcmp(unit, "%") == 0) return strcasecmp(suffix, unit) == 0;

    for (size_t k = 0; k < sizeof other_lengths / sizeof *other_lengths; k++) {
        if (strcmp(unit, "m") != 0 || strcmp(suffix, other_lengths[k].symbol) != 0) continue;
        *value *= other_lengths[k].metres;
        return true;
    }
    for (size_t k = 0; k < sizeof prefixes / sizeof *prefixes; k++) {
        const size_t length = strlen(prefixes[k].symbol);
        if (strncmp(suffix, prefixes[k].symbol, length) != 0 || strcmp(suffix + length, unit) != 0)
            continue;
        *value = scale_decimal(text, end, prefixes[k].power_of_ten);
        return true;
    }
    return false;
}

bool parse_quantity(const char *text, const char *unit, quantity *out)
{
    char *end;
    out->value = strtod(text, &end);
    out->has_unit = *end != '\0';
    if (end == text || !isfinite(out->value)) return false;
    if (!out->has_unit) return true;

    const bool is_hexadecimal = strpbrk(text, "xX") != NULL;
    return unit && !is_hexadecimal && apply_unit(text, end, unit, &out->value) &&
           isfinite(out->value);
}
