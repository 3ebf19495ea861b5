#include "formats/number_forms.h"

#include "formats/table_record.h"

/* ---- Thousands ---- */

/* A plain space is none of them, since it may as well part two numbers. */
static table_text group_mark_at(const char *at, const char *end)
{
    static const char *const marks[] = {",",      ".",      "'",      "\u2019",
                                        "\u00a0", "\u202f", "\u2009", NULL};
    for (const char *const *mark = marks; *mark; mark++)
        if (text_starts_with(text_between(at, end), *mark)) return text_of(*mark);
    return text_of("");
}

static const char *skip_digits(const char *at, const char *end)
{
    while (at < end && ascii_is_digit(*at)) at++;
    return at;
}

table_text number_ungrouped(table_text text, char room[UNGROUPED_SIZE])
{
    if (text.length > UNGROUPED_SIZE || !number_has_groups(text)) return text;
    const char *at = text.start, *end = text_end(text);
    while (!ascii_is_digit(*at)) at++;
    at = skip_digits(at, end);
    const table_text mark = group_mark_at(at, end);
    if (mark.length == 0) return text;

    char *out = mempcpy(room, text.start, (size_t)(at - text.start));
    for (; text_starts_with(text_between(at, end), mark.start); at += mark.length + 3) {
        if (skip_digits(at + mark.length, end) - at != (ptrdiff_t)mark.length + 3) return text;
        out = mempcpy(out, at + mark.length, 3);
    }
    const bool has_decimals = at < end && (*at == '.' || *at == ',');
    if (!has_decimals && (at < end || text_has_any(mark, ".,"))) return text;
    return text_between(room, mempcpy(out, at, (size_t)(end - at)));
}

bool number_parse_grouped(table_text text, parsed_number *out)
{
    char room[UNGROUPED_SIZE];
    const table_text plain = number_ungrouped(text, room);
    return plain.start == room && number_parse(plain, out);
}

/* ---- Complex numbers ---- */

static bool parse_part(table_text text, double *value)
{
    parsed_number number;
    if (!number_parse(text, &number) || number.mark == ',' || number.overflowed) return false;
    *value = number.value;
    return true;
}

/* `real` is empty if there is none. Otherwise the imaginary part's sign stands apart. */
typedef struct complex_text {
    table_text real, imaginary;
    char sign;
} complex_text;

static bool split_complex(table_text text, complex_text *out)
{
    if (text.length > 2 && text.start[0] == '(' && text_end(text)[-1] == ')')
        text = (table_text){text.start + 1, text.length - 2};
    if (text.length < 2 || (text_end(text)[-1] != 'j' && text_end(text)[-1] != 'i')) return false;

    const char *unit = text_end(text) - 1, *sign = unit;
    while (sign > text.start && ((*sign != '+' && *sign != '-') || strchr("eEdDpP", sign[-1])))
        sign--;
    *out = (complex_text){text_between(text.start, sign), text_between(sign, unit), '\0'};
    if (sign == text.start) return true;

    const char *digits = sign + 1;
    while (*digits == ' ') digits++;
    *out = (complex_text){text_trim(out->real), text_between(digits, unit), *sign};
    return true;
}

bool number_parse_complex(table_text text, double parts[2])
{
    complex_text split;
    if (!split_complex(text, &split)) return false;
    parts[0] = 0;
    if ((split.sign && !parse_part(split.real, &parts[0])) ||
        !parse_part(split.imaginary, &parts[1]))
        return false;
    if (split.sign == '-') parts[1] = -parts[1];
    return true;
}

float number_part_as_float32(table_text text, int part)
{
    complex_text split;
    if (split_complex(text, &split)) text = part == 0 ? split.real : split.imaginary;
    char room[UNGROUPED_SIZE];
    return number_magnitude_as_float32(number_ungrouped(text, room));
}

/* ---- Amounts ---- */

/* Signs, brackets and currencies may lead an amount. A word or # makes it a label, as in Site 4. */
static bool may_lead_amount(table_text lead)
{
    size_t letters = 0, capitals = 0;
    for (size_t i = 0; i < lead.length; i++) {
        letters += ascii_is_letter(lead.start[i]) || lead.start[i] == '#';
        capitals += ascii_lower(lead.start[i]) != lead.start[i];
    }
    const bool is_currency_code = capitals == 3 && lead.length == 4 && lead.start[3] == ' ';
    return letters == 0 || is_currency_code || text_has_any(lead, "$([");
}

/* One word may follow it. A date, a time or a code such as 2024Q1 goes on in another way. */
static bool may_follow_amount(table_text rest)
{
    if (rest.length == 0) return true;
    if (strchr("-/:_", rest.start[0]) || text_has_any(text_trim(rest), " ")) return false;
    return !ascii_is_letter(rest.start[0]) || !text_has_any(rest, "0123456789");
}

bool number_is_near(table_text text)
{
    const char *first = text.start, *end = text_end(text);
    while (first < end && !ascii_is_digit(*first)) first++;
    if (!may_lead_amount(text_between(text.start, first))) return false;

    const char *last = first;
    while (last < end && strchr("0123456789.,' eE+-", *last)) last++;
    while (last > first && !ascii_is_digit(last[-1])) last--;
    const table_text amount = text_between(first, last);
    parsed_number number;
    return (number_parse(amount, &number) || number_has_groups(amount)) &&
           may_follow_amount(text_between(last, end));
}
