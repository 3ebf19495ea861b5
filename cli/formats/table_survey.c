#include "formats/table_survey.h"

#include "arena.h"
#include "formats/number_reader.h"

/* So many column numbers are no chance. */
enum { LONG_COUNT = 5 };

/* What a row has in the numeric columns. */
typedef struct tally {
    int words, figures;
    int decimals; /* Those of the figures that are numbers, but not plain digits. */
} tally;

bool survey_columns(survey *v)
{
    const sample *s = &v->sample;
    v->numeric = cli_alloc(s->width, sizeof *v->numeric);
    if (!v->numeric) return false;
    for (int column = 0; column < s->width; column++) {
        int figures = 0, words = 0;
        for (const sample_row *row = s->rows + s->first_voter; row < s->rows + s->count; row++) {
            if (row->count != s->width || !sample_row_has_figures(row)) continue;
            cell_kind kind = cell_kind_of(sample_cell(row, column));
            words += kind == CELL_WORD;
            figures += kind == CELL_NUMBER || kind == CELL_FIGURES;
        }
        v->numeric[column] = figures > 0 && figures >= words;
        v->numeric_count += v->numeric[column];
    }
    return true;
}

static bool is_plain_digits(table_text cell)
{
    for (size_t i = 0; i < cell.length; i++)
        if (!ascii_is_digit(cell.start[i])) return false;
    return cell.length > 0;
}

static tally tally_row(const survey *v, const sample_row *row)
{
    tally t = {0};
    for (int column = 0; column < row->count && column < v->sample.width; column++) {
        if (!v->numeric[column]) continue;
        table_text cell = sample_cell(row, column);
        cell_kind kind = cell_kind_of(cell);
        t.words += kind == CELL_WORD;
        t.figures += kind == CELL_NUMBER || kind == CELL_FIGURES;
        t.decimals += kind == CELL_NUMBER && !is_plain_digits(cell);
    }
    return t;
}

bool survey_has_stray_word(const survey *v, const sample_row *row)
{
    return row->count == v->sample.width && tally_row(v, row).words > 0;
}

/* Whether the cells from `first` on are 0, 1, 2 and so on, as pandas names an array's columns. */
static bool counts_columns(const sample_row *row, int first)
{
    for (int column = first; column < row->count; column++) {
        table_text cell = sample_cell(row, column);
        int64_t value;
        if (!is_plain_digits(cell) || !number_parse_integer(cell, &value) ||
            value != column - first)
            return false;
    }
    return row->count > first;
}

/* Whether the first column numbers the rows from `first` on, starting at 0 or 1. */
static bool counts_rows(const sample *s, int first)
{
    int64_t start = 0, value;
    for (int i = first; i < s->count; i++) {
        if (!number_parse_integer(sample_cell(&s->rows[i], 0), &value)) return false;
        if (i == first && value == 1) start = 1;
        if (value != start + i - first) return false;
    }
    return first < s->count;
}

static bool is_pandas_header(const sample *s, int i)
{
    const sample_row *row = &s->rows[i];
    return sample_cell(row, 0).length == 0 && counts_columns(row, 1) && counts_rows(s, i + 1);
}

/* Whether each row from `first` on counts up as well, from `step` more than the row above. */
static bool counts_on(const sample *s, int first, int64_t step)
{
    for (int i = first; i < s->count; i++)
        for (int column = 0; column < s->rows[i].count; column++) {
            table_text cell = sample_cell(&s->rows[i], column);
            int64_t value;
            if (!is_plain_digits(cell) || !number_parse_integer(cell, &value) ||
                value != column + step * (i - first))
                return false;
        }
    return true;
}

static bool is_all_integers(const sample *s, int first, int column)
{
    for (const sample_row *row = s->rows + first; row < s->rows + s->count; row++) {
        if (column >= row->count) continue;
        table_text cell = sample_cell(row, column);
        if (cell.length > 1 && cell.start[0] == '-')
            cell = (table_text){cell.start + 1, cell.length - 1};
        if (!is_plain_digits(cell) && !table_text_is_missing(cell)) return false;
    }
    return true;
}

column_numbers survey_column_numbers(const survey *v, int first)
{
    const sample *s = &v->sample;
    if (first + 1 == s->count || !counts_columns(&s->rows[first], 0)) return NUMBERS_NO;
    int64_t step;
    if (number_parse_integer(sample_cell(&s->rows[first + 1], 0), &step) && step >= 0 &&
        step <= INT32_MAX && counts_on(s, first, step))
        return step > 0 ? NUMBERS_NO : NUMBERS_POSSIBLE;
    if (s->width >= LONG_COUNT) return NUMBERS_LIKELY;
    for (int column = 0; column < s->width; column++)
        if (is_all_integers(s, first, column)) return NUMBERS_POSSIBLE;
    return s->width > 1 ? NUMBERS_LIKELY : NUMBERS_POSSIBLE;
}

static bool is_bracketed(table_text cell)
{
    return cell.length >= 2 && strchr("([", cell.start[0]) && strchr(")]", text_end(cell)[-1]);
}

bool survey_is_unit(table_text cell)
{
    /* clang-format off */
    static const char *const units[] = {
        "", "-", "[-]", "(-)", "%", "$", "€", "£", "unit", "units",
        "°", "°n", "°e", "[°]", "(°)", "deg", "degrees", "degrees_north", "degrees_east", "rad",
        "radians", "m", "km", "cm", "mm", "µm", "um", "nm", "ft", "au", "pc", "kpc", "mpc",
        "s", "ms", "µs", "us", "ns", "h", "yr", "myr", "hz", "khz", "mhz",
        "kg", "g", "msun", "v", "mv", "a", "ma", "w", "k", "°c", "pa", "db", NULL};
    /* clang-format on */
    const char *slash = memchr(cell.start, '/', cell.length);
    return (is_bracketed(cell) && cell_kind_of(cell) == CELL_WORD) ||
           text_is_one_of(slash ? text_between(cell.start, slash) : cell, units);
}

bool survey_is_units(const survey *v, const sample_row *row)
{
    for (int column = 0; column < row->count && column < v->sample.width; column++)
        if (v->numeric[column] && !survey_is_unit(sample_cell(row, column))) return false;
    return true;
}

/* Dashes alone may as well be missing values. */
static bool names_units(const survey *v, const sample_row *row)
{
    if (!survey_is_units(v, row)) return false;
    for (int column = 0; column < row->count && column < v->sample.width; column++) {
        table_text cell = sample_cell(row, column);
        if (v->numeric[column] && cell.length > 0 && !text_is(cell, "-")) return true;
    }
    return false;
}

int survey_first_sure_row(const survey *v)
{
    const sample *s = &v->sample;
    int next_best = s->count;
    for (int i = 0; i < s->count; i++) {
        if (s->rows[i].count != s->width || is_pandas_header(s, i) || s->rows[i].is_title) continue;
        if (s->rows[i].kinds[CELL_NUMBER] == 0 && names_units(v, &s->rows[i])) continue;
        tally t = tally_row(v, &s->rows[i]);
        if (t.words == 0 && 2 * t.figures > v->numeric_count) return i;
        if (t.figures > 0 && t.figures >= t.words && next_best == s->count) next_best = i;
    }
    return next_best;
}

/* Spaces split "x (m) y (m)" too finely, and a lone column's name may have any. */
static void join_names(const sample *s, sample_row *row)
{
    if (s->separator != ' ' || row->count <= s->width) return;
    uint32_t *ends = cli_alloc(row->count, sizeof *ends);
    if (!ends) return;
    int count = 0;
    for (int column = 0; column < row->count; column++) {
        if (count > 0 && (s->width == 1 || is_bracketed(sample_cell(row, column)))) count--;
        ends[count++] = row->ends[column];
    }
    row->ends = ends;
    row->count = row->filled = count;
}

bool survey_omits_index(const survey *v, const sample_row *row, int below)
{
    return row->count == v->sample.width - 1 && row->kinds[CELL_WORD] == row->count &&
           (row->count > 1 || *row->record.start == '"' || *row->record.start == ' ') &&
           counts_rows(&v->sample, below);
}

static bool fits_width(const survey *v, const sample_row *row, int below)
{
    const sample *s = &v->sample;
    if (row->filled > s->width) return false;
    /* The rows may end with a separator that the header lacks. */
    return row->count >= s->width ||
           (row->count > 1 && below < s->count && s->rows[below].filled <= row->count) ||
           (s->width == 2 && below < s->count && s->rows[below].filled == 1);
}

static bool has_names(const survey *v, const sample_row *row)
{
    if (v->numeric_count == 0) return row->kinds[CELL_WORD] > 0;
    tally t = tally_row(v, row);
    if (t.figures > 0 && names_units(v, row)) return true;
    if (t.figures > 0) { /* Years, say, among names. */
        bool names_lead = cell_kind_of(sample_cell(row, 0)) == CELL_WORD && t.words >= 2;
        return t.decimals == 0 && (t.words > t.figures || names_lead) && v->sample.separator != ' ';
    }
    bool unnamed_index = v->numeric[0] && sample_cell(row, 0).length == 0;
    return t.words >= 2 || (t.words == 1 && v->numeric_count - unnamed_index == 1);
}

bool survey_is_header(const survey *v, int i, sample_row *out)
{
    *out = v->sample.rows[i];
    if (out->count == v->sample.width && is_pandas_header(&v->sample, i)) return true;
    if (survey_omits_index(v, out, i + 1)) return true;
    join_names(&v->sample, out);
    return fits_width(v, out, i + 1) && has_names(v, out);
}

bool survey_may_be_data(const survey *v, const sample_row *row)
{
    const sample *s = &v->sample;
    if (row->is_title) return false;
    int numbers = row->kinds[CELL_NUMBER] + row->kinds[CELL_FIGURES];
    if (row->count == s->width) {
        tally t = tally_row(v, row);
        return t.words == 0 || (t.figures > 0 && (s->separator != ' ' || t.figures >= t.words));
    }
    if (s->width == 1) return true;
    if (s->separator != ' ') return numbers > 0;
    if (v->numeric_count < s->width) /* A name in the row may have spaces. */
        return numbers > 0 && (row->count < s->width || numbers >= v->numeric_count);
    return 2 * numbers > row->count || (numbers >= 2 && 2 * numbers == row->count);
}

bool survey_is_joiner(table_text word)
{
    static const char *const joiners[] = {"the",  "of", "in",  "and",  "for", "with", "by",
                                          "from", "is", "are", "this", "on",  NULL};
    return text_is_one_of(word, joiners);
}

static bool is_prose(const sample_row *row)
{
    for (int column = 0; column < row->filled; column++) {
        table_text cell = sample_cell(row, column);
        if (cell.length == 0) continue;
        const char *space = memchr(cell.start, ' ', cell.length);
        if (space && !is_bracketed(text_trim(text_between(space, text_end(cell))))) return true;
        if (survey_is_joiner(cell) || strchr(":.,", text_end(cell)[-1])) return true;
    }
    return false;
}

bool survey_header_in_comment(const survey *v, const char *comment, sample_row *out)
{
    const sample *s = &v->sample;
    if (!comment) return false;
    table_text line = line_text(comment, text_end(s->text));
    const char separators[] = {s->separator, ' ', ','};
    for (size_t k = 0; k < sizeof separators; k++) {
        const record r = record_split(line.start, text_end(line), separators[k], NULL, 0);
        if (!record_is_within_limits(&r) || !sample_row_of(r, text_end(line), separators[k], out))
            return false;
        join_names(s, out);
        if (out->count == s->width && tally_row(v, out).figures == 0 && has_names(v, out) &&
            !is_prose(out))
            return true;
    }
    return false;
}
