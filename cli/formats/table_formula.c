#include "formats/table_formula.h"

#include <string.h>

#include "formats/number_forms.h"

/* Figures without an operator, such as the declination -05:23:28, compute nothing. */
static bool is_signed_number(table_text text)
{
    size_t usual = 1;
    while (usual < text.length && text.start[usual] && strchr("0123456789.,:% ", text.start[usual]))
        usual++;
    parsed_number number;
    double parts[2];
    return usual == text.length || number_parse(text, &number) || number_has_groups(text) ||
           number_parse_complex(text, parts);
}

bool formula_needs_guard(table_text text)
{
    const char *at = text.start, *end = text_end(text);
    while (at < end && (*at == FORMULA_GUARD || *at == ' ')) at++;
    if (end - at < 2) return false;
    if (*at == '+' || *at == '-') return !is_signed_number(text_between(at, end));
    return *at == '=' || *at == '@' || *at == '\t' || ascii_is_line_end(*at);
}
