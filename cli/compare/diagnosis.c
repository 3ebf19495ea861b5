/* Tries the patterns in turn, those that explain most first. */
#include "compare/diagnosis.h"

#include <inttypes.h>

#include "arena.h"

const pattern_words pattern_table[PATTERN_COUNT] = {
    [PATTERN_ROUNDING] = {"rounding", "rounding only",
                          "another order of summation, or fused multiply-adds; no bug"},
    [PATTERN_ZERO] = {"zero", "zeros",
                      "a launch that failed unchecked, or a result that was overwritten or never "
                      "copied back"},
    [PATTERN_CONSTANT] =
        {"constant", "one constant",
         "values that nothing wrote, as after a failed launch; or a result that was "
         "overwritten or never copied back"},
    [PATTERN_NAN] = {"nan", "NaN or infinity",
                     "memory that a failed launch or copy never filled; or 0/0, as when a body "
                     "pulls on itself"},
    [PATTERN_PREFIX] = {"prefix", "right up to an offset",
                        "a copy with the wrong sizeof, or too few threads"},
    [PATTERN_FIRST_ROWS] = {"first-rows", "only the first rows or columns are right",
                            "a launch shape that lost a dimension, as dim3 b = (N, N) does"},
    [PATTERN_ONE_PER_BLOCK] = {"one-per-block", "only one in each block is right",
                               "a launch shape that lost a dimension, or an index without "
                               "threadIdx"},
    [PATTERN_BORDER] = {"border", "wrong only on the border",
                        "the halo, a bounds check, or another boundary condition"},
    [PATTERN_LAST_TILE] = {"last-tile", "wrong only in the last partial tile",
                           "a number of blocks that was rounded down, or a bounds check"},
    [PATTERN_PERIODIC] = {"periodic", "wrong at regular steps",
                          "a tile without its halo, or a missing __syncthreads()"},
    [PATTERN_TRANSPOSED] =
        {"transposed", "transposed",
         "index order: x and y exchanged, column-major storage, or a struct of arrays"},
    [PATTERN_FLIPPED] = {"flipped", "flipped", "an index or an axis that runs the other way"},
    [PATTERN_SHIFTED] = {"shifted", "shifted",
                         "an index that is off, as by one, or by the width of a halo"},
    [PATTERN_FACTOR] = {"factor", "one factor", "a constant, a unit or a normalisation"},
    [PATTERN_SIGN] = {"sign", "the sign",
                      "a convention, or a difference taken the other way round"},
    [PATTERN_CONJUGATE] = {"conjugate", "the conjugate",
                           "a convention: the sign of a phase, or which factor is conjugated"},
    [PATTERN_ADDED_CONSTANT] = {"added-constant", "one added constant",
                                "counting from 1, or a sum that did not start from zero"},
    [PATTERN_COMPONENT] = {"component", "one column or component is wrong", "a slip in one line"},
    [PATTERN_LOW_COUNTS] = {"low-counts", "counts are low",
                            "a racing sum that needs an atomic, such as atomicAdd()"}};

bool diagnosis_add(diagnosis *d, pattern found, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    d->findings[d->count++] = (finding){found, cli_format_list(format, arguments)};
    va_end(arguments);
    return true;
}

static bool add_rule(diagnosis *d, const value_rule *rule)
{
    const comparison *c = d->c;
    if (!rule->text || !rule->is_telling) return false;
    const char *subject = c->count == 1                          ? "the value"
                          : rule->is_everywhere && rule->is_fill ? "every value"
                          : c->wrong == 1
                              ? "the one wrong value"
                              : cli_format("each of the %" PRId64 " wrong values", c->wrong);
    return diagnosis_add(d, rule->pattern, "%s is %s", subject, rule->text);
}

/* The places of the wrong values, with what those values are. */
static bool find_places(diagnosis *d, const value_rule *rule)
{
    if (!find_region(d) && !find_wrong_part(d) && !find_period(d) && !find_low_counts(d))
        return false;
    finding *first = &d->findings[0];
    if (rule->text)
        first->evidence = cli_format("%s; each wrong value is %s", first->evidence, rule->text);
    return true;
}

static void explain_rounding(diagnosis *d)
{
    const comparison *c = d->c;
    const bool is_own = c->accuracy > rounding_of(c->precision);
    const bool is_printed = c->largest_relative_error > c->rounding;
    diagnosis_add(
        d, PATTERN_ROUNDING, "the largest relative error is %.2g, and %s",
        c->largest_relative_error,
        is_printed ? "the table's digits explain that"
        : is_own
            ? cli_format("this computation is good to about %.2g%s", c->accuracy,
                         c->largest_relative_error > rounding_of(c->precision)
                             ? "; a fault so small, such as a few lost terms, would look the same"
                             : "")
            : cli_format("%s explains up to %.2g", pentad_type_name(c->precision), c->rounding));
}

diagnosis diagnose(const comparison *c)
{
    diagnosis d = {.c = c};
    if (c->different > 0 && c->beyond_rounding == 0) explain_rounding(&d);
    if (c->wrong == 0) return d;

    const value_rule rule = find_value_rule(c);
    d.is_fill = rule.is_fill;
    if (rule.is_everywhere) add_rule(&d, &rule);
    if (!(rule.is_everywhere && rule.is_fill)) find_move(&d);
    if (d.count > 0 || find_places(&d, &rule) || add_rule(&d, &rule)) return d;

    int64_t lost = 0;
    for (int64_t at = 0; c->not_finite > 0 && at < c->count; at++)
        lost += c->states[at] == VALUE_WRONG && !is_finite(side_value(&c->mine, at));
    if (lost > 0)
        diagnosis_add(&d, PATTERN_NAN, "%" PRId64 " of the %" PRId64 " wrong values are not finite",
                      lost, c->wrong);
    return d;
}
