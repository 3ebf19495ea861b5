#include "figures/scale.h"

#include <float.h>
#include <string.h>

#define MINUS "\xe2\x88\x92"
#define TIMES "\xc3\x97"
#define DEGREE "\xc2\xb0"

/* Limits that are closer than this differ by rounding alone, or leave no room for ticks. */
static bool too_close(double a, double b)
{
    return fabs(a - b) <= fmax(1e-12 * fabs(a), 1e-305);
}

bool axis_has_limits(const figure_axis *axis)
{
    return isfinite(axis->low) && isfinite(axis->high) && !too_close(axis->low, axis->high) &&
           (!axis->logarithmic || (axis->low > 0 && axis->high > 0));
}

static double half_span(double low, double high)
{
    return high / 2 - low / 2; /* The whole span may overflow. */
}

/* The quotient keeps the digits of near values, but may overflow for far ones. */
static double log_ratio(double a, double b)
{
    return isnormal(a / b) ? log(a / b) : log(a) - log(b);
}

scale scale_for(const figure_axis *axis, extent data, double margin)
{
    scale s = {.low = axis->low, .high = axis->high, .logarithmic = axis->logarithmic};
    if (axis_has_limits(axis)) return s;
    if (data.least > data.greatest) data = s.logarithmic ? (extent){1, 10} : (extent){0, 1};
    bool constant = too_close(data.least, data.greatest);
    if (s.logarithmic) {
        double factor = constant ? 10 : exp(margin * log_ratio(data.greatest, data.least));
        s.low = fmax(data.least / factor, DBL_TRUE_MIN);
        s.high = fmin(data.greatest * factor, DBL_MAX);
    } else {
        double room = 2 * margin * half_span(data.least, data.greatest);
        if (constant) room = fabs(data.least) > 1e-300 ? fabs(data.least) / 10 : 1;
        s.low = fmax(data.least - room, -DBL_MAX);
        s.high = fmin(data.greatest + room, DBL_MAX);
    }
    return s;
}

double scale_fraction(const scale *s, double value)
{
    if (!s->logarithmic) return half_span(s->low, value) / half_span(s->low, s->high);
    return log_ratio(value < 0 ? 0 : value, s->low) / log_ratio(s->high, s->low);
}

/* Gives NULL for a value that is off the scale. */
static tick *add_tick(const scale *s, double value, tick_set *set)
{
    double fraction = scale_fraction(s, value);
    if (!(fraction > -1e-9 && fraction < 1 + 1e-9) || set->count == MOST_TICKS) return NULL;
    set->ticks[set->count] = (tick){.fraction = fraction};
    return &set->ticks[set->count++];
}

static void write_exponent(tick *t, int exponent)
{
    snprintf(t->exponent, sizeof t->exponent, "%s%d", exponent < 0 ? MINUS : "",
             (exponent < 0 ? -exponent : exponent) % 1000);
}

/* Labels the value digits * 10^power as a multiple of 10^shown, without rounding. */
static void write_label(tick *t, int64_t digits, int power, int shown)
{
    int decimals = digits == 0 && shown != 0 ? 0 : shown - power;
    for (; decimals < 0; decimals++) digits *= 10;
    char plain[24];
    int length = snprintf(plain, sizeof plain, "%0*lld", decimals % 22 + 1,
                          (long long)(digits < 0 ? -digits : digits));
    bool scientific = shown != 0 && digits != 0;
    snprintf(t->text, sizeof t->text, "%s%.*s%s%s%s", digits < 0 ? MINUS : "", length - decimals,
             plain, decimals ? "." : "", plain + length - decimals, scientific ? TIMES "10" : "");
    if (scientific) write_exponent(t, shown);
}

static int decade_of(double value)
{
    return (int)floor(log10(value) + 1e-9);
}

/* The distance between ticks is multiple * 10^power. */
typedef struct spacing {
    int multiple, power;
} spacing;

/* The finest round spacing that cuts the scale into `wanted` parts at most. */
static spacing spacing_for(const scale *s, int wanted)
{
    double half = fabs(half_span(s->low, s->high)), rough = half / wanted * 2;
    if (s->compass && rough > 10)
        return (spacing){rough <= 15 ? 15 : rough <= 30 ? 30 : rough <= 60 ? 60 : 90, 0};
    if (s->whole) rough = fmax(rough, 1);
    int power = decade_of(rough);
    double leading = rough / pow(10, power) - 1e-9;
    if (leading <= 2) return (spacing){leading <= 1 ? 1 : 2, power};
    if (leading <= 2.5 && power != 0) return (spacing){25, power - 1};
    return leading <= 5 ? (spacing){5, power} : (spacing){1, power + 1};
}

static void linear_ticks(const scale *s, int wanted, tick_set *out)
{
    double least = fmin(s->low, s->high), greatest = fmax(s->low, s->high);
    spacing gap = spacing_for(s, wanted);
    double step = gap.multiple * pow(10, gap.power);

    int64_t first = (int64_t)ceil(least / step - 1e-9),
            last = (int64_t)floor(greatest / step + 1e-9);
    double largest = fmax(fabs((double)first), fabs((double)last)) * step;
    int decade = largest > 0 && isfinite(largest) ? decade_of(largest) : gap.power;
    int shown = decade >= 6 || decade <= -4 ? decade : 0;
    for (int64_t k = first; k <= last; k++) {
        tick *t = add_tick(s, (double)k * step, out);
        if (t) write_label(t, k * gap.multiple, gap.power, shown);
    }
}

static void degree_ticks(const scale *s, int wanted, tick_set *out)
{
    linear_ticks(s, wanted, out);
    for (tick *t = out->ticks; t < out->ticks + out->count; t++) {
        const size_t length = strlen(t->text);
        snprintf(t->text + length, sizeof t->text - length, DEGREE);
    }
}

/* Longitudes beyond the antimeridian get their usual names. */
static void compass_ticks(const scale *s, int wanted, tick_set *out)
{
    const spacing gap = spacing_for(s, wanted);
    const double step = gap.multiple * pow(10, gap.power);
    const int decimals = gap.power < 0 ? -gap.power % 16 : 0;
    const int64_t last = (int64_t)floor(s->high / step + 1e-9);
    for (int64_t k = (int64_t)ceil(s->low / step - 1e-9); k <= last; k++) {
        tick *t = add_tick(s, (double)k * step, out);
        const double angle = remainder((double)k * step, 360);
        const bool has_side = fabs(remainder(angle, 180)) > step / 4;
        if (t)
            snprintf(t->text, sizeof t->text, "%.*f" DEGREE "%.*s", decimals, fabs(angle), has_side,
                     &s->compass[angle > 0]);
    }
}

static void logarithmic_ticks(const scale *s, int wanted, tick_set *out)
{
    double least = log10(fmin(s->low, s->high)), greatest = log10(fmax(s->low, s->high));
    double decades = greatest - least;
    int stride = 1;
    for (int k = 0; decades > stride * wanted; k++)
        stride = k % 3 == 1 ? stride / 2 * 5 : 2 * stride;
    bool label_between = 3 * decades <= wanted + 1 || decades < 1.5;
    bool plain = least > -3.001 && greatest < 4.001;

    for (int decade = (int)floor(least); decade <= greatest + 1e-9; decade++) {
        if (decade % stride != 0 && decades > 40) continue;
        for (int digit = 1; digit < (stride == 1 && decades <= 8 ? 10 : 2); digit++) {
            tick *t = add_tick(s, digit * pow(10, decade), out);
            bool labelled = digit == 1 || (label_between && (digit == 2 || digit == 5));
            if (!t || !labelled || decade % stride != 0) continue;
            write_label(t, digit, decade, plain ? 0 : decade);
            if (plain || digit > 1) continue;
            strcpy(t->text, "10");
            write_exponent(t, decade);
        }
    }
}

void scale_ticks(const scale *s, int wanted, tick_set *out)
{
    out->count = 0;
    if (s->compass && !*s->compass)
        degree_ticks(s, wanted, out);
    else if (s->compass)
        compass_ticks(s, wanted, out);
    else if (s->logarithmic && fabs(log10(s->high) - log10(s->low)) >= 0.9)
        logarithmic_ticks(s, wanted, out);
    else
        linear_ticks(s, wanted, out);
}
