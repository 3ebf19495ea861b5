#include "options.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "arena.h"
#include "error.h"
#include "quantity.h"

enum { MOST_SPELLED_OUT = 1 << 24 };

/* One option with one value, typed or preset. */
typedef struct setting {
    const option *option;
    const char *text;
    bool was_typed;
    int64_t integer; /* Also a choice's position. */
    double number;
    option_range range;
    option_list list;
} setting;

struct option_values {
    setting *settings;
    int setting_count;
    const char **operands;
    int operand_count;
};

const char *option_spelling(const option *o)
{
    return cli_format("%s%s", o->one_dash ? "-" : "--", o->name);
}

/* ---- One value ---- */

static bool refuse(const setting *s, const char *advice)
{
    return cli_fail_usage("%s is '%s'; use %s", option_spelling(s->option), s->text, advice);
}

static const char *bound_text(double bound)
{
    const double power = round(log10(fabs(bound)));
    const bool is_long_power =
        bound != 0 && (power < -3 || power > 6) && fabs(bound / pow(10, power) - 1) < 1e-12;
    return is_long_power ? cli_format("1e%.0f", power) : cli_format("%.15g", bound);
}

const char *option_bounds(const option *o)
{
    return cli_format("%s to %s", bound_text(o->least), bound_text(o->most));
}

static bool check_limit(const setting *s, double value)
{
    const option *o = s->option;
    if (o->limit == OPTION_NOT_NEGATIVE && value < 0) return refuse(s, "0 or more");
    if (o->limit == OPTION_POSITIVE && value <= 0) return refuse(s, "a value above 0");
    if (o->limit == OPTION_BETWEEN && (value < o->least || value > o->most))
        return refuse(s, option_bounds(o));
    return true;
}

static bool read_quantity(const setting *s, const char *text, quantity *out)
{
    const char *unit = s->option->unit;
    if (parse_quantity(text, unit, out)) return check_limit(s, out->value);
    return refuse(s, unit ? cli_format("finite numbers, in %s or with a unit of that kind", unit)
                          : "finite numbers, such as 0.5 or 1e-3");
}

const char *option_next_field(const char **rest, char separator)
{
    if (!*rest) return NULL;
    const char *start = *rest, *end = strchrnul(start, separator);
    *rest = *end ? end + 1 : NULL;
    return cli_format("%.*s", (int)(end - start), start);
}

/* In -19:19mm the first number would be metres, which nobody means. */
static bool check_same_style(const setting *s, quantity a, quantity b)
{
    const bool bare_is_zero = (a.has_unit ? b.value : a.value) == 0;
    return a.has_unit == b.has_unit || bare_is_zero ||
           refuse(s, "a unit on each number, or on none");
}

static bool read_range(setting *s)
{
    const char *rest = s->text;
    const char *low = option_next_field(&rest, ':'), *high = option_next_field(&rest, ':');
    if (!rest || !parse_count(rest, &s->range.count) || s->range.count < 1)
        return refuse(s, "MIN:MAX:N, with N of 1 or more");

    quantity first, last;
    if (!read_quantity(s, low, &first) || !read_quantity(s, high, &last) ||
        !check_same_style(s, first, last))
        return false;
    if (s->range.count == 1 && first.value != last.value)
        return refuse(s, "an N of 2 or more, since both ends are included");
    if (!isfinite((last.value - first.value) * (double)s->range.count))
        return refuse(s, "a narrower range");
    s->range.first = first.value;
    s->range.last = last.value;
    return true;
}

static bool spell_out_range(setting *s)
{
    if (!read_range(s)) return false;
    const option_range r = s->range;
    if (r.count > MOST_SPELLED_OUT)
        return refuse(s, cli_format("an N of %d at most", MOST_SPELLED_OUT));
    double *values = cli_alloc(r.count, sizeof *values);
    if (!values) return false;
    for (int64_t k = 0; k < r.count - 1; k++)
        values[k] = r.first + (r.last - r.first) * (double)k / (double)(r.count - 1);
    values[r.count - 1] = r.last;
    s->list = (option_list){values, r.count};
    return true;
}

static bool read_list(setting *s)
{
    if (strchr(s->text, ':')) return spell_out_range(s);
    double *values = cli_alloc((int64_t)strlen(s->text) + 1, sizeof *values);
    if (!values) return false;
    s->list.values = values;

    quantity item, earlier = {0};
    const char *rest = s->text;
    for (const char *field = option_next_field(&rest, ','); field;
         field = option_next_field(&rest, ',')) {
        if (!read_quantity(s, field, &item)) return false;
        if (earlier.value != 0 && !check_same_style(s, earlier, item)) return false;
        if (item.value != 0) earlier = item;
        values[s->list.count++] = item.value;
    }
    return true;
}

static bool read_choice(setting *s)
{
    const char *rest = s->option->value;
    for (const char *word = option_next_field(&rest, '|'); word;
         word = option_next_field(&rest, '|')) {
        if (strcmp(word, s->text) == 0) return true;
        s->integer++;
    }
    return refuse(s, cli_format("one of %s", s->option->value));
}

static bool read_value(setting *s)
{
    quantity number;
    switch (s->option->kind) {
    case OPTION_INTEGER:
        if (!parse_count(s->text, &s->integer)) return refuse(s, "a whole number below 2^63");
        return check_limit(s, (double)s->integer);
    case OPTION_NUMBER:
        if (!read_quantity(s, s->text, &number)) return false;
        s->number = number.value;
        return true;
    case OPTION_NUMBERS: return read_list(s);
    case OPTION_RANGE: return read_range(s);
    case OPTION_CHOICE: return read_choice(s);
    default: return true;
    }
}

/* ---- The command line ---- */

static const setting *find_setting(const option_values *values, const char *name, int position)
{
    for (int k = 0; k < values->setting_count; k++)
        if (strcmp(values->settings[k].option->name, name) == 0 && position-- == 0)
            return &values->settings[k];
    return NULL;
}

static bool add_setting(option_values *values, const option *o, const char *text, bool was_typed)
{
    if (!o->repeatable && find_setting(values, o->name, 0))
        return cli_fail_usage("%s is given twice; keep one", option_spelling(o));
    values->settings = cli_resize(values->settings, values->setting_count + 1, sizeof(setting));
    if (!values->settings) return false;
    setting *s = &values->settings[values->setting_count++];
    *s = (setting){.option = o, .text = text, .was_typed = was_typed};
    return read_value(s);
}

static bool is_option(const char *argument)
{
    if (argument[0] != '-') return false;
    return argument[1] == '-' || isalpha((unsigned char)argument[1]);
}

/* One starts the other, or they differ only in the middle, in case, or in '_' for '-'. */
static bool looks_like(const char *typed, const char *name)
{
    size_t a = strlen(typed), b = strlen(name), same = 0;
    while (same < a && same < b && tolower((unsigned char)typed[same]) == tolower(name[same]))
        same++;
    if (same == a || same == b) return same >= 3 || a == b;
    while (a > same && b > same && typed[a - 1] == name[b - 1]) a--, b--;
    return same > 0 && strlen(name) > 3 && a - same <= 2 && b - same <= 2;
}

static const option *find_option(const option *const *tables, const char *command,
                                 const char *typed)
{
    const bool has_two_dashes = typed[1] == '-';
    const char *name = typed + (has_two_dashes ? 2 : 1);
    const option *meant = NULL, *similar = NULL;
    for (; *tables; tables++)
        for (const option *o = *tables; o->name; o++) {
            if (strcmp(o->name, name) == 0 && (has_two_dashes || strlen(name) == 1)) return o;
            const bool is_meant = o->mistaken_as && strcmp(name, o->mistaken_as) == 0;
            if (is_meant && !meant) meant = o;
            if (!similar && looks_like(name, o->name)) similar = o;
        }
    if (meant) similar = meant;
    cli_error(CLI_EXIT_USAGE, "%s has no option %s; %s", command, typed,
              similar ? cli_format("did you mean %s?", option_spelling(similar))
                      : cli_format("see pentad %s --help", command));
    return NULL;
}

/* Reads the option at argv[*k], and moves `*k` to its last argument. */
static bool read_option(option_values *values, const option *const *tables, const char *command,
                        char **argv, int *k)
{
    const char *text = argv[*k];
    const option *o = find_option(tables, command, option_next_field(&text, '='));
    if (!o) return false;
    if (o->kind == OPTION_FLAG)
        return text ? cli_fail_usage("%s takes no value", option_spelling(o))
                    : add_setting(values, o, "", true);

    if (!text && argv[*k + 1] && strncmp(argv[*k + 1], "--", 2) != 0) text = argv[++*k];
    if (!text) return cli_fail_usage("%s needs a value: %s", option_spelling(o), o->value);
    return add_setting(values, o, text, true);
}

static bool apply_presets(option_values *values, const option *const *tables, const char *command)
{
    for (; *tables; tables++)
        for (const option *o = *tables; o->name; o++) {
            if (find_setting(values, o->name, 0)) continue;
            if (o->required)
                return cli_fail_usage("%s needs %s %s: %s", command, option_spelling(o), o->value,
                                      o->help);
            if (o->preset && !add_setting(values, o, o->preset, false)) return false;
        }
    return true;
}

option_values *options_parse(const option *const *tables, const char *command, int argc,
                             char **argv)
{
    option_values *values = cli_alloc(1, sizeof *values);
    if (!values) return NULL;
    values->operands = (const char **)cli_alloc(argc, sizeof *values->operands);
    if (!values->operands) return NULL;

    bool options_ended = false;
    for (int k = 0; k < argc; k++) {
        if (options_ended || !is_option(argv[k]))
            values->operands[values->operand_count++] = argv[k];
        else if (strcmp(argv[k], "--") == 0)
            options_ended = true;
        else if (!read_option(values, tables, command, argv, &k))
            return NULL;
    }
    return apply_presets(values, tables, command) ? values : NULL;
}

/* ---- Reading the values back ---- */

static setting setting_of(const option_values *values, const char *name)
{
    const setting *s = find_setting(values, name, 0);
    return s ? *s : (setting){0};
}

bool option_given(const option_values *values, const char *name)
{
    return setting_of(values, name).was_typed;
}

int64_t option_integer(const option_values *values, const char *name)
{
    return setting_of(values, name).integer;
}

double option_number(const option_values *values, const char *name)
{
    return setting_of(values, name).number;
}

option_list option_numbers(const option_values *values, const char *name)
{
    return setting_of(values, name).list;
}

option_range option_span(const option_values *values, const char *name)
{
    return setting_of(values, name).range;
}

const char *option_text(const option_values *values, const char *name)
{
    return setting_of(values, name).text;
}

int option_choice(const option_values *values, const char *name)
{
    const setting s = setting_of(values, name);
    return s.option ? (int)s.integer : -1;
}

pentad_type option_precision(const option_values *values, const char *name)
{
    const char *text = option_text(values, name);
    if (!text) return PENTAD_TYPE_AUTO;
    if (strcmp(text, "f16") == 0) return PENTAD_FLOAT16;
    return strcmp(text, "f32") == 0 ? PENTAD_FLOAT32 : PENTAD_FLOAT64;
}

const char *option_text_at(const option_values *values, const char *name, int position)
{
    const setting *s = find_setting(values, name, position);
    return s ? s->text : NULL;
}

const char *option_operand(const option_values *values, int position)
{
    return position < values->operand_count ? values->operands[position] : NULL;
}
