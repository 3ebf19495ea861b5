/* A table's numbers, and what their digits show of the type and the format that printed them. */
#include <limits.h>
#include <stdlib.h>

#include "arena.h"
#include "compare/side.h"
#include "formats/number_forms.h"
#include "formats/text.h"

/* What printf's %g keeps. It drops zeros at the end, so fewer digits prove nothing. */
enum { USUAL_DIGITS = 6 };

typedef struct spelling {
    int digits;     /* Significant ones. */
    int last_place; /* The power of ten of the last. */
    bool has_mark, has_exponent;
} spelling;

static int exponent_of(const char *at, const char *end)
{
    const int sign = at < end && *at == '-' ? -1 : 1;
    int exponent = 0;
    for (at += at < end && !ascii_is_digit(*at); at < end && ascii_is_digit(*at); at++)
        if (exponent < 1000) exponent = 10 * exponent + (*at - '0');
    return sign * exponent;
}

/* Of the cell's first number. Hexadecimal is exact. */
static spelling spelling_of(table_text cell)
{
    if (text_has_any(cell, "xX")) return (spelling){.digits = 20, .last_place = -400};
    const char *at = cell.start, *end = text_end(cell);
    while (at < end && !ascii_is_digit(*at) && *at != '.' && *at != ',') at++;
    spelling s = {0};
    for (; at < end && (ascii_is_digit(*at) || *at == '.' || *at == ','); at++) {
        s.digits += ascii_is_digit(*at) && (s.digits > 0 || *at != '0');
        s.last_place -= s.has_mark;
        s.has_mark |= !ascii_is_digit(*at);
    }
    s.has_exponent = at < end && (ascii_lower(*at) == 'e' || ascii_lower(*at) == 'd');
    if (s.has_exponent) s.last_place += exponent_of(at + 1, end);
    return s;
}

/* Those of int64 and of uint64. */
static bool parse_whole(table_text cell, long double *out)
{
    int64_t narrow;
    if (text_has_any(cell, ".,")) return false;
    if (number_parse_integer(cell, &narrow)) return *out = narrow, true;
    *out = 0;
    for (const char *at = cell.start; at < text_end(cell); at++) {
        if (!ascii_is_digit(*at)) return false;
        *out = 10 * *out + (*at - '0');
    }
    return cell.length > 0 && *out <= UINT64_MAX;
}

static bool is_integer_column(const table *t, int column, bool *fits_int64)
{
    long double value;
    for (int64_t row = 0; row < table_rows(t); row++) {
        if (!parse_whole(table_cell(t, row, column), &value)) return false;
        *fits_int64 &= value <= INT64_MAX;
    }
    return true;
}

/* What the cells of the columns with fractions have in common. */
typedef struct format_survey {
    int64_t cells, fixed, scientific;
    int most_digits, fewest_decimals, most_decimals;
    bool could_be_float32;
} format_survey;

static void survey_cell(table_text cell, double value, format_survey *all)
{
    if (!isfinite(value)) return;
    char room[UNGROUPED_SIZE];
    const spelling s = spelling_of(number_ungrouped(cell, room));
    all->cells++;
    all->fixed += s.has_mark && !s.has_exponent;
    all->scientific += s.has_mark && s.has_exponent;
    if (s.digits > all->most_digits) all->most_digits = s.digits;
    if (-s.last_place < all->fewest_decimals) all->fewest_decimals = -s.last_place;
    if (-s.last_place > all->most_decimals) all->most_decimals = -s.last_place;
    if (all->could_be_float32)
        all->could_be_float32 =
            fabs(value) < 0x1p127 && fabs(value - (float)value) <= 0.501 * pow(10, s.last_place);
}

static void infer_format(side *s, bool has_fractions)
{
    const int64_t rows = s->array.shape[0], count = s->array.shape[1];
    format_survey all = {.fewest_decimals = INT_MAX, .could_be_float32 = has_fractions};
    for (int64_t row = 0; row < rows; row++)
        for (int k = 0; k < count; k++)
            if (!has_fractions || !s->is_integer[k])
                survey_cell(table_cell(s->table, row, s->columns[k]),
                            creal(side_value(s, row * count + k)), &all);

    const bool is_fixed = all.fixed == all.cells && all.fewest_decimals == all.most_decimals;
    const bool shows_all = all.scientific == all.cells && all.most_digits > 0;
    const int digits = shows_all || all.most_digits > USUAL_DIGITS ? all.most_digits : USUAL_DIGITS;
    s->printed = is_fixed ? (print_error){.absolute = 0.5 * pow(10, -all.most_decimals)}
                          : (print_error){.relative = 5 * pow(10, -digits)};
    s->print_text = !has_fractions || all.cells == 0 ? NULL
                    : is_fixed                       ? cli_counted(all.most_decimals, "decimal")
                                                     : cli_counted(digits, "digit");
    if (!s->states_precision)
        s->precision = !has_fractions         ? PENTAD_INT64
                       : all.could_be_float32 ? PENTAD_FLOAT32
                                              : PENTAD_FLOAT64;
}

/* Ids beside coordinates would lose their last bits in float64. */
static bool keep_exact_values(side *s)
{
    const int64_t rows = s->array.shape[0], count = s->array.shape[1];
    long double *exact = cli_alloc(rows * count, sizeof *exact);
    for (int64_t at = 0; exact && at < rows * count; at++)
        if (!s->is_integer[at % count] ||
            !parse_whole(table_cell(s->table, at / count, s->columns[at % count]), &exact[at]))
            exact[at] = creal(side_value(s, at));
    s->exact = exact;
    return exact != NULL;
}

static bool read_values(side *s, int count)
{
    const bool are_integers = s->array.type == PENTAD_INT64;
    for (int k = 0, run = 1; k < count; k += run) {
        for (run = 1; !are_integers && k + run < count; run++)
            if (s->columns[k + run] != s->columns[k] + run) break;
        const pentad_array block = pentad_array_slice(&s->array, 1, k, run);
        const pentad_array column = pentad_array_select(&s->array, 1, k);
        if (!(are_integers ? table_integers(s->table, s->columns[k], &column, NULL)
                           : table_block(s->table, s->columns[k], true, &block)))
            return false;
    }
    return true;
}

bool side_read_columns(side *s, int count)
{
    const table *t = s->table;
    bool *is_integer = cli_alloc(count, sizeof *is_integer);
    const char **headings = (const char **)cli_alloc(count, sizeof *headings);
    if (!is_integer || !headings) return false;

    int integers = 0;
    bool fits_int64 = true, is_complex = false;
    for (int k = 0; k < count; k++) {
        headings[k] = table_heading(t, s->columns[k]);
        is_integer[k] = is_integer_column(t, s->columns[k], &fits_int64);
        integers += is_integer[k];
        is_complex = is_complex || (!is_integer[k] && table_column_is_complex(t, s->columns[k]));
    }
    s->headings = table_has_header(t) ? headings : NULL;
    s->column_count = count;
    s->is_integer = is_integer;
    s->exact = NULL;

    const pentad_type type = integers == count && fits_int64 ? PENTAD_INT64
                             : is_complex                    ? PENTAD_COMPLEX128
                                                             : PENTAD_FLOAT64;
    if (!cli_array(type, 2, (int64_t[]){table_rows(t), count}, &s->array) || !read_values(s, count))
        return false;
    infer_format(s, integers < count);
    return type != PENTAD_FLOAT64 || integers == 0 || keep_exact_values(s);
}
