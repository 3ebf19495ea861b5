/* What rounding can explain, and distances in units of the last place. */
#include <string.h>

#include "compare/comparison.h"
#include "report.h"

typedef struct float_format {
    int fraction_bits, least_exponent;
} float_format;

static float_format format_of(pentad_type type)
{
    switch (type) {
    case PENTAD_BFLOAT16: return (float_format){7, -126};
    case PENTAD_FLOAT16: return (float_format){10, -14};
    case PENTAD_FLOAT32: return (float_format){23, -126};
    default: return (float_format){52, -1022};
    }
}

double epsilon_of(pentad_type type)
{
    return pentad_type_is_integer(type) ? 0 : ldexp(1, -format_of(type).fraction_bits);
}

double least_step_of(pentad_type type)
{
    return ldexp(epsilon_of(type), format_of(type).least_exponent);
}

/* The last third of the digits: 200 units of float32, as a plain sum of 10^5 terms may lose. */
double rounding_of(pentad_type type)
{
    return pow(epsilon_of(type), 2.0 / 3);
}

static int64_t count_parts(const side *s)
{
    return pentad_array_count(&s->array) << pentad_type_is_complex(s->array.type);
}

/* Short values such as 0.5 fit any type, so some must need nearly all of a float32's bits. */
static bool holds_widened_float32(const side *s)
{
    const double *parts = s->array.data;
    const int64_t count = count_parts(s);
    bool needs_all_bits = false;
    for (int64_t k = 0; k < count; k++) {
        if (!isfinite(parts[k])) continue;
        if (fabs(parts[k]) >= 0x1p127 || (float)parts[k] != parts[k]) return false;
        uint64_t bits;
        memcpy(&bits, &parts[k], sizeof bits);
        needs_all_bits |= (uint32_t)(bits >> 2) != 0 && parts[k] != rint(parts[k]);
    }
    return needs_all_bits;
}

static void notice_precision(side *s)
{
    if (s->print_text || s->precision != PENTAD_FLOAT64 || !holds_widened_float32(s)) return;
    s->precision = PENTAD_FLOAT32;
    report_note("%s: every value is a float32, so it was taken to be computed in that", s->name);
}

/* Nine digits name a float32, though as a float64 they are not quite it. */
static void restore_float32(side *s, const side *other)
{
    const bool is_other_float32 =
        other->array.type == PENTAD_FLOAT32 || other->array.type == PENTAD_COMPLEX64;
    if (!s->print_text || s->exact || s->precision != PENTAD_FLOAT32 || !is_other_float32) return;
    double *parts = s->array.data;
    for (int64_t k = 0; k < count_parts(s); k++)
        if (fabs(parts[k]) < 0x1p127) parts[k] = (float)parts[k];
}

pentad_type comparison_precision(side *mine, side *right)
{
    notice_precision(mine);
    notice_precision(right);
    restore_float32(mine, right);
    restore_float32(right, mine);
    return epsilon_of(mine->precision) > epsilon_of(right->precision) ? mine->precision
                                                                      : right->precision;
}

/* The position of the nearest number of the format, among them all in order. */
static int64_t ordinal(double value, float_format format)
{
    const int dropped = 52 - format.fraction_bits;
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    const int64_t below_normal = (int64_t)(format.least_exponent + 1022) << 52;
    int64_t place = (int64_t)(bits << 1 >> 1) - below_normal;
    if (place < INT64_C(1) << 52)
        place = llrint(ldexp(fabs(value), format.fraction_bits - format.least_exponent));
    else if (dropped)
        place = (place + (INT64_C(1) << (dropped - 1)) - 1 + (place >> dropped & 1)) >> dropped;
    return bits >> 63 ? -place : place;
}

static double ulps_between(double a, double b, float_format format)
{
    const int64_t x = ordinal(a, format), y = ordinal(b, format);
    return (double)(x > y ? (uint64_t)x - (uint64_t)y : (uint64_t)y - (uint64_t)x);
}

double comparison_ulps(const comparison *c, int64_t at)
{
    const double complex mine = side_value(&c->mine, at), right = side_value(&c->right, at);
    if (c->columns[comparison_column(c, at)].is_whole || !is_finite(mine) || !is_finite(right))
        return comparison_error(c, at);
    const float_format format = format_of(c->precision);
    const double real = ulps_between(creal(mine), creal(right), format);
    return c->is_complex ? fmax(real, ulps_between(cimag(mine), cimag(right), format)) : real;
}
