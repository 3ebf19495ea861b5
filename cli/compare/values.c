/* Patterns in what the wrong values are: a fill, a multiple of the right ones, or too few. */
#include <inttypes.h>

#include "arena.h"
#include "compare/diagnosis.h"

/* Integers that are off by one agree with a rule half the time, so it takes many to show one. */
enum { TELLING_FRACTIONS = 3, TELLING_INTEGERS = 16 };

static int64_t telling_count(const comparison *c)
{
    return c->is_whole ? TELLING_INTEGERS : TELLING_FRACTIONS;
}

static const char *number_text(double complex z)
{
    return cimag(z) == 0 ? cli_format("%.7g", creal(z))
                         : cli_format("%.7g%+.7gi", creal(z), cimag(z));
}

/* ---- One value ---- */

/* Where the right value is NaN, as in a cell that is left out, mine may hold anything. */
static value_rule find_fill(const comparison *c)
{
    int64_t first = c->first_wrong;
    while (c->states[first] != VALUE_WRONG || !is_finite(side_value(&c->right, first)))
        if (++first == c->count) return (value_rule){0};

    const double complex fill = side_value(&c->mine, first);
    bool right_varies = false, is_everywhere = true;
    for (int64_t at = 0; at < c->count; at++) {
        const double complex mine = side_value(&c->mine, at), right = side_value(&c->right, at);
        if (!is_finite(right)) continue;
        const bool is_filled = is_finite(fill) ? mine == fill : !is_finite(mine);
        if (c->states[at] == VALUE_WRONG && !is_filled) return (value_rule){0};
        right_varies |= c->states[at] == VALUE_WRONG && right != side_value(&c->right, first);
        is_everywhere &= is_filled;
    }
    const bool is_blank = fill == 0 || !is_finite(fill);
    if (!is_blank && (c->wrong < TELLING_FRACTIONS || !(right_varies || is_everywhere)))
        return (value_rule){0};
    return (value_rule){.pattern = fill == 0  ? PATTERN_ZERO
                                   : is_blank ? PATTERN_NAN
                                              : PATTERN_CONSTANT,
                        .text = is_finite(fill) ? number_text(fill) : "NaN or infinite",
                        .is_fill = true,
                        .is_everywhere = is_everywhere,
                        .is_telling =
                            is_everywhere || !is_finite(fill) || c->wrong >= 2 * telling_count(c)};
}

/* ---- A function of the right value ---- */

/* mine = factor * right + added, or the same of right's conjugate. */
typedef struct relation {
    double complex factor, added;
    bool conjugates;
} relation;

static double complex right_value(const comparison *c, relation r, int64_t at)
{
    const double complex right = side_value(&c->right, at);
    return r.conjugates ? conj(right) : right;
}

static bool follows(const comparison *c, relation r, int64_t at, double *miss)
{
    const double complex mine = side_value(&c->mine, at);
    *miss = magnitude(r.added != 0 ? comparison_difference(c, at, at) - r.added
                                   : mine - r.factor * right_value(c, r, at));
    const double own_rounding =
        r.added != 0 && c->is_whole ? 0 : fmax(4 * epsilon_of(c->precision), 1e-14);
    return *miss <= magnitude(r.factor) * comparison_allowed_error(c, at) +
                        own_rounding * magnitude(mine) + comparison_print_error(c, magnitude(mine));
}

/* Errors just past the tolerance would follow anything, so it must leave far less than it finds. */
static bool holds(const comparison *c, relation r, bool *is_everywhere)
{
    double miss, left = 0, found = 0;
    for (int k = 0; k < c->wrong_probes.count; k++) {
        const int64_t at = c->wrong_probes.at[k];
        if (!follows(c, r, at, &miss)) return false;
        left += miss;
        found += comparison_error(c, at);
    }
    if (!(left < found / 20)) return false;

    int64_t following = 0, escaping = 0;
    int wrong_columns = 0;
    for (int k = 0; k < c->column_count; k++) wrong_columns += c->columns[k].wrong > 0;
    for (int64_t at = 0; at < c->count; at++) {
        const bool is_spared = c->is_table && c->columns[comparison_column(c, at)].wrong == 0;
        if (is_spared || !is_finite(side_value(&c->right, at))) continue;
        if (c->states[at] == VALUE_BLANK && r.added == 0) continue;
        const bool does_follow = follows(c, r, at, &miss);
        if (!does_follow && c->states[at] == VALUE_WRONG) return false;
        following += does_follow;
        escaping += !does_follow;
    }
    *is_everywhere = escaping <= following / 100 && (wrong_columns > 1 || !c->is_table);
    return true;
}

/* By least squares, with each value relative to its size. */
static relation fit_factor(const comparison *c, bool conjugates)
{
    relation r = {.conjugates = conjugates};
    double squares = 0;
    for (int k = 0; k < c->wrong_probes.count; k++) {
        const int64_t at = c->wrong_probes.at[k];
        const double complex right = right_value(c, r, at) / comparison_size(c, at);
        r.factor += side_value(&c->mine, at) / comparison_size(c, at) * conj(right);
        squares += magnitude(right) * magnitude(right);
    }
    r.factor /= squares;
    if (fabs(cimag(r.factor)) < c->rounding * fabs(creal(r.factor))) r.factor = creal(r.factor);
    return r;
}

/* The difference is most exact where the values are least. */
static relation fit_added(const comparison *c)
{
    int64_t least = c->first_wrong;
    for (int k = 0; k < c->wrong_probes.count; k++)
        if (comparison_size(c, c->wrong_probes.at[k]) < comparison_size(c, least))
            least = c->wrong_probes.at[k];
    return (relation){.factor = 1, .added = comparison_difference(c, least, least)};
}

static const char *multiple_text(double complex factor, const char *of)
{
    const bool is_small = cimag(factor) == 0 && fabs(creal(factor)) < 0.9;
    return cli_format("%s times %s%s", number_text(factor), of,
                      is_small ? cli_format(", or 1/%.7g of it", 1 / creal(factor)) : "");
}

/* One value has some ratio to any other, and only a round one means anything. */
static bool has_round_factor(const comparison *c, double complex factor)
{
    const double ratio = fmax(magnitude(factor), 1 / magnitude(factor));
    const double whole = rint(ratio);
    return !c->is_whole && cimag(factor) == 0 && whole >= 2 && whole <= 1024 &&
           fabs(ratio - whole) <= fmin(c->rounding * whole, 1e-4);
}

static bool right_values_vary(const comparison *c)
{
    const double complex first = side_value(&c->right, c->first_wrong);
    for (int k = 1; k < c->wrong_probes.count; k++)
        if (magnitude(side_value(&c->right, c->wrong_probes.at[k]) - first) >
            magnitude(first) / 100)
            return true;
    return false;
}

static value_rule find_relation(const comparison *c)
{
    value_rule rule = {.is_telling = true};
    bool *is_everywhere = &rule.is_everywhere;
    const relation plain = fit_factor(c, false), mirrored = fit_factor(c, true);
    const relation sum = fit_added(c);
    const bool has_many = c->wrong >= TELLING_FRACTIONS;

    if (holds(c, (relation){.factor = -1}, is_everywhere)) {
        rule.pattern = PATTERN_SIGN;
        rule.text = "minus the right one";
    } else if (c->is_complex && holds(c, (relation){1, .conjugates = true}, is_everywhere)) {
        rule.pattern = PATTERN_CONJUGATE;
        rule.text = "the conjugate of the right one";
    } else if (has_many && (c->is_whole || right_values_vary(c)) && holds(c, sum, is_everywhere)) {
        rule.pattern = PATTERN_ADDED_CONSTANT;
        rule.text = cli_format("the right one plus %s", number_text(sum.added));
    } else if ((has_many || has_round_factor(c, plain.factor)) && plain.factor != 0 &&
               magnitude(plain.factor - 1) > 1e-12 && holds(c, plain, is_everywhere)) {
        rule.pattern = PATTERN_FACTOR;
        rule.text = multiple_text(plain.factor, "the right one");
    } else if (c->is_complex && has_many && holds(c, mirrored, is_everywhere)) {
        rule.pattern = PATTERN_CONJUGATE;
        rule.text = multiple_text(mirrored.factor, "the conjugate of the right one");
    }
    rule.is_telling = rule.is_everywhere || c->wrong >= 2 * telling_count(c);
    return rule;
}

value_rule find_value_rule(const comparison *c)
{
    const value_rule fill = find_fill(c);
    return fill.text || c->not_finite > 0 ? fill : find_relation(c);
}

/* ---- Parts of complex values ---- */

bool find_wrong_part(diagnosis *d)
{
    const comparison *c = d->c;
    if (!c->is_complex || c->not_finite > 0 || c->wrong < c->right_count) return false;
    bool is_off[2] = {false, false};
    double errors[2] = {0, 0};
    for (int64_t at = 0; at < c->count && !(is_off[0] && is_off[1]); at++) {
        const double complex difference = comparison_difference(c, at, at);
        const double parts[] = {fabs(creal(difference)), fabs(cimag(difference))};
        for (int k = 0; k < 2; k++) {
            is_off[k] |= parts[k] > comparison_allowed_error(c, at);
            errors[k] += parts[k];
        }
    }
    const bool imaginary = is_off[1];
    return is_off[0] != is_off[1] && errors[imaginary] > 100 * errors[!imaginary] &&
           diagnosis_add(d, PATTERN_COMPONENT,
                         "every %s part is right, and only %s parts are wrong",
                         imaginary ? "real" : "imaginary", imaginary ? "imaginary" : "real");
}

/* ---- Counts ---- */

bool find_low_counts(diagnosis *d)
{
    const comparison *c = d->c;
    if (!c->may_be_counts || c->is_complex || c->not_finite > 0 || c->wrong < TELLING_INTEGERS / 2)
        return false;

    long double lost = 0, total = 0;
    int64_t changes = 0, emptied = 0, empty = 0;
    uint8_t previous = VALUE_BLANK;
    bool are_whole = true;
    for (int64_t at = 0; at < c->count; at++) {
        const column_facts *column = &c->columns[comparison_column(c, at)];
        if (c->is_table && column->wrong == 0) continue;
        empty += c->states[at] == VALUE_BLANK;
        if (c->states[at] == VALUE_BLANK) continue;
        const double mine = creal(side_value(&c->mine, at));
        const double right = creal(side_value(&c->right, at));
        if (mine < 0 || right >= 0x1p40 || (c->states[at] == VALUE_WRONG && mine >= right))
            return false;
        total += right;
        lost += right - mine;
        emptied += mine == 0;
        changes += previous != VALUE_BLANK && c->states[at] != previous;
        previous = c->states[at];
        are_whole &= column->is_whole;
    }
    /* A few counts may all be low by chance. Sums of weights are known by their empty cells. */
    const bool is_scattered = changes > c->wrong / 5;
    const bool is_telling =
        are_whole ? c->wrong >= TELLING_INTEGERS || c->right_count == 0
                  : c->wrong >= TELLING_INTEGERS && is_scattered && empty > c->count / 10;
    if (!is_telling || emptied == c->wrong) return false;
    return diagnosis_add(d, PATTERN_LOW_COUNTS,
                         "%" PRId64 " values are too low and none is too high; %.3g%% of the total "
                         "is missing%s",
                         c->wrong, (double)(100 * lost / total),
                         emptied ? cli_format("; %" PRId64 " fell to 0, which a race alone cannot "
                                              "do, so some input may not have been read",
                                              emptied)
                                 : ", and none fell to 0");
}
