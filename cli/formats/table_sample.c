#include "formats/table_sample.h"

#include <string.h>

#include "arena.h"
#include "error.h"
#include "formats/number_forms.h"
#include "formats/number_reader.h"

/* A sample ends at MOST_ROWS, or earlier once it has both LEAST_ROWS and ENOUGH_BYTES. */
enum { MOST_ROWS = 1000, LEAST_ROWS = 8, ENOUGH_BYTES = 1 << 18 };

enum { MOST_TITLES = 20, JUDGED_BYTES = 1024 };

/* What one row adds to a separator's score. */
enum {
    FOR_WORDS = 1,
    FOR_FIGURES = 4,
    FOR_EMPTY_CELLS = 5,
    FOR_TORN_NUMBERS = 6,
    FOR_FIGURES_AT_RARE = 7,
    FOR_ANY_UNDER_NAMES_AT_RARE = 8,
    FOR_NUMBERS = 10,
    FOR_NAMES_ABOVE = 3 /* On top of those. */
};

static table_text judged_part(table_text cell)
{
    return (table_text){cell.start, cell.length < JUDGED_BYTES ? cell.length : JUDGED_BYTES};
}

static bool is_number(table_text text)
{
    parsed_number number;
    return number_parse(text, &number);
}

/* Greek, Cyrillic, Chinese and accented letters count; signs such as ° and € do not. */
static bool starts_letter(char c)
{
    uint8_t byte = (uint8_t)c;
    return ascii_is_letter(c) || (byte > 0xc2 && byte != 0xe2 && byte != 0xef);
}

cell_kind cell_kind_of(table_text cell)
{
    if (is_number(cell)) return CELL_NUMBER;
    if (table_text_is_missing(cell)) return CELL_MISSING;
    double parts[2];
    if (number_parse_complex(cell, parts)) return CELL_FIGURES;

    cell = judged_part(cell);
    size_t digits = 0, letters = 0, hexadecimal = 0;
    bool has_decimals = false;
    for (size_t i = 0; i < cell.length; i++) {
        char c = ascii_lower(cell.start[i]);
        digits += ascii_is_digit(c);
        letters += starts_letter(c);
        hexadecimal += ascii_is_digit(c) || (c >= 'a' && c <= 'f');
        has_decimals |= i > 0 && ascii_is_digit(c) && cell.start[i - 1] == '.';
    }
    const char *content;
    bool spreadsheet_error =
        cell.start[0] == '#' && line_kind_at(cell.start, text_end(cell), &content) == LINE_CELLS;
    bool leads_with_figure = !starts_letter(cell.start[0]) && digits >= letters;
    bool mostly_decimal = has_decimals && (digits > letters || letters == 1);
    bool id = hexadecimal == cell.length && cell.length >= 8;
    if (digits == 0 && cell.length == 1 && cell.start[0] == '#') return CELL_WORD;
    return spreadsheet_error || leads_with_figure || mostly_decimal || id ? CELL_FIGURES
                                                                          : CELL_WORD;
}

/* Commas and spaces are common within cells, and the other separators are not. */
static bool is_rare(char separator)
{
    return separator != ',' && separator != ' ';
}

static bool is_part_of_decimal(char c)
{
    return ascii_is_digit(c) || c == '.' || c == ',';
}

/* Whether the comma at `*at` lies in one number, as in "EUR 3,50". If so, goes to that one's end.
 */
static bool pass_decimal_comma(table_text cell, const char **at)
{
    const char *first = *at, *end = *at;
    while (first > cell.start && is_part_of_decimal(first[-1])) first--;
    while (end < text_end(cell) && is_part_of_decimal(*end)) end++;
    const table_text figures = text_between(first, end);
    if (!is_number(figures) && !number_has_groups(figures)) return false;
    *at = end - 1;
    return true;
}

/* Whether a cell has half a quotation, a separator beside a digit, or numbers between spaces. */
static bool is_torn(table_text cell, cell_kind kind, char separator)
{
    if (cell.start[0] == '"') return true;
    if (is_rare(separator) && separator != '\t' && number_has_groups(cell)) return false;
    const char *end = text_end(cell), *word = cell.start;
    int numbers = 0;
    for (const char *at = cell.start; at <= end; at++) {
        if (at == end || ascii_is_blank(*at)) {
            numbers += is_number(text_between(word, at));
            word = at + (at < end);
        }
        if (at == end || *at == ' ' || !strchr(TABLE_SEPARATORS, *at)) continue;
        const bool is_prose = kind == CELL_WORD && at + 1 < end && at[1] == ' ';
        if (*at == ',' && is_rare(separator) && (is_prose || pass_decimal_comma(cell, &at)))
            continue;
        if (at > cell.start && ascii_is_digit(at[-1])) return true;
        if (at + 1 < end && (ascii_is_digit(at[1]) || at[1] == '-')) return true;
        if (cell.length == 1) return true;
    }
    return numbers >= 2;
}

/* Under a row of names, 0|1 between commas is a genotype, and 1,234.5 between spaces one number. */
static bool is_whole_under_names(table_text cell, char separator)
{
    if (separator == ' ') return number_has_groups(cell);
    return separator == ',' && text_has_any(cell, "|") && !text_has_any(cell, ";\t");
}

bool sample_row_of(record r, const char *end, char separator, sample_row *out)
{
    *out = (sample_row){.record = r, .count = (int)r.count};
    out->ends = cli_alloc(out->count, sizeof *out->ends);
    if (!out->ends) return false;
    record_split(r.start, end, separator, out->ends, out->count);

    bool torn_beyond_doubt = false;
    for (int column = 0; column < out->count; column++) {
        table_text cell = sample_cell(out, column);
        cell_kind kind = cell_kind_of(cell);
        out->kinds[kind]++;
        if (cell.length) out->filled = column + 1;
        /* A line such as 1,5 leans to being two cells; table_separator_find() settles it. */
        bool suspect = kind >= CELL_FIGURES || (kind == CELL_NUMBER && out->count == 1);
        if (!suspect || text_is_quoted(record_raw_cell(r.start, out->ends, column)) ||
            !is_torn(judged_part(cell), kind, separator))
            continue;
        out->torn = true;
        torn_beyond_doubt |= !is_whole_under_names(judged_part(cell), separator);
    }
    out->names_mend = out->torn && !torn_beyond_doubt;
    /* Text between tabs keeps its spaces. */
    if (separator == ' ' && out->kinds[CELL_NUMBER] < out->count)
        out->torn |= text_has_any(sample_line(out), "\t") && text_has_any(sample_line(out), " ");
    return true;
}

static bool collect_rows(sample *s)
{
    const char *at = s->text.start, *end = text_end(s->text), *comment = NULL;
    bool after_gap = false;
    ptrdiff_t bytes = 0; /* Of its rows. */
    while (at < end && s->count < MOST_ROWS && (s->count < LEAST_ROWS || bytes < ENOUGH_BYTES)) {
        line_kind kind = line_kind_at(at, end, &comment);
        if (kind != LINE_CELLS || line_is_rule(line_text(at, end))) {
            after_gap |= kind != LINE_COMMENT;
            at = line_after(at, end);
            if (at - s->text.start - bytes <= TABLE_MOST_LEADING_BYTES) continue;
            return s->count > 0 ||
                   cli_fail("%s: starts with over %d MiB of comments and blank lines; delete them",
                            s->name, TABLE_MOST_LEADING_BYTES >> 20);
        }
        const record r = record_split(at, end, s->separator, NULL, 0);
        if (!record_is_within_limits(&r))
            return record_refuse_size(s->name, 1 + lines_between(s->text.start, at), r.count);
        sample_row *row = &s->rows[s->count++];
        if (!sample_row_of(r, end, s->separator, row)) return false;
        row->after_gap = after_gap;
        row->comment = comment;
        after_gap = false;
        comment = NULL;
        bytes += row->record.next - at;
        at = row->record.next;
    }
    return true;
}

static bool is_bare_numbers(const sample_row *row)
{
    table_text line = sample_line(row);
    for (size_t i = 0; i < line.length; i++)
        if (!ascii_is_digit(line.start[i]) && !strchr("+-.eEdDf" TABLE_SEPARATORS, line.start[i]))
            return false;
    return text_has_any(line, "0123456789");
}

static bool has_space_after_separator(const sample_row *row)
{
    for (int column = 1; column < row->filled; column++)
        if (*record_whole_cell(row->record.start, row->ends, column).start == ' ') return true;
    return false;
}

/* "Sales, 2024" splits like data. Above a gap and rows without such a space, it is a title. */
static int mark_written_titles(sample *s)
{
    int gap = 1;
    while (gap < s->count && gap <= MOST_TITLES && !s->rows[gap].after_gap) gap++;
    if (s->separator != ',' || gap >= s->count || gap > MOST_TITLES) return 0;
    for (int i = gap; i < s->count; i++)
        if (has_space_after_separator(&s->rows[i])) return 0;
    int marked = 0;
    for (sample_row *row = s->rows; row < s->rows + gap; row++) {
        row->is_title =
            has_space_after_separator(row) && cell_kind_of(sample_cell(row, 0)) == CELL_WORD;
        marked += row->is_title;
    }
    return marked == gap ? gap : 0;
}

/*
 * Titles have no say. They are the prose above the first bare numbers if the table ends in such, or
 * else the few lines above a gap and a row of words.
 */
static int first_voting_row(const sample *s)
{
    if (s->count > 0 && is_bare_numbers(&s->rows[s->count - 1])) {
        int first = 0;
        while (!is_bare_numbers(&s->rows[first])) first++;
        return first;
    }
    for (int i = 1; i + 1 < s->count && i <= MOST_TITLES && !is_bare_numbers(&s->rows[i - 1]);
         i++) {
        const int *kinds = s->rows[i].kinds;
        if (s->rows[i].after_gap && kinds[CELL_WORD] > 2 * kinds[CELL_NUMBER]) return i;
    }
    return 0;
}

/* A row counts for more if it yields a number, and for more again if it tears none. */
static int row_score(const sample *s, const sample_row *row, bool words_count)
{
    if (row->count < 2 && s->separator != ' ') return 0;
    if (row->kinds[CELL_MISSING] == row->count) return FOR_EMPTY_CELLS;
    if (row->kinds[CELL_NUMBER] > 0) return row->torn ? FOR_TORN_NUMBERS : FOR_NUMBERS;
    if (row->torn) return 0;
    if (!sample_row_has_figures(row)) return words_count ? FOR_WORDS : 0;
    return is_rare(s->separator) ? FOR_FIGURES_AT_RARE : FOR_FIGURES;
}

/* Whether a row of names, as wide as the data, stands right above the first row of data. */
static bool has_names_above(const sample *s)
{
    int first = s->first_voter;
    while (first < s->count &&
           (s->rows[first].count != s->width || !sample_row_has_figures(&s->rows[first])))
        first++;
    if (first == 0 || first == s->count) return false;
    const sample_row *above = &s->rows[first - 1];
    return above->count == s->width && above->kinds[CELL_WORD] >= 2;
}

/* Names vouch even for rows that seem torn, the more so the rarer their separator is in text. */
static int score_under_names(const sample *s, bool words_count)
{
    const int least = is_rare(s->separator) ? FOR_ANY_UNDER_NAMES_AT_RARE
                      : s->separator == ',' ? FOR_FIGURES
                                            : 0;
    int score = 0;
    for (const sample_row *row = s->rows + s->first_voter; row < s->rows + s->count; row++) {
        if (row->count != s->width) continue;
        int points = row->names_mend ? FOR_NUMBERS : row_score(s, row, words_count);
        if (points < least) points = least;
        score += points > 0 ? points + FOR_NAMES_ABOVE : 0;
    }
    return score;
}

static void choose_width(sample *s)
{
    const sample_row *first = s->rows + s->first_voter, *end = s->rows + s->count;
    bool all_words = true;
    for (const sample_row *row = first; row < end; row++) all_words &= !sample_row_has_figures(row);

    for (const sample_row *candidate = first; candidate < end; candidate++) {
        int width = candidate->count, score = 0;
        if (width == s->width) continue;
        for (const sample_row *row = first; row < end; row++)
            if (row->count == width) score += row_score(s, row, all_words);
        if (score < s->score || (score == s->score && width < s->width)) continue;
        s->score = score;
        s->width = width;
    }
    if (has_names_above(s)) s->score = score_under_names(s, all_words);
}

bool sample_take(const char *name, table_text text, char separator, sample *out)
{
    *out = (sample){.name = name, .text = text, .separator = separator};
    out->rows = cli_alloc(MOST_ROWS, sizeof *out->rows);
    if (!out->rows || !collect_rows(out)) return false;
    const int titles = mark_written_titles(out), first = first_voting_row(out);
    out->first_voter = first > titles ? first : titles;
    choose_width(out);
    return true;
}
