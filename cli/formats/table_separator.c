#include <inttypes.h>
#include <string.h>

#include "arena.h"
#include "error.h"
#include "formats/number_forms.h"
#include "formats/table_layout.h"
#include "report.h"

/* The separator that Excel's first line "sep=;" declares, or none. */
static char declared_separator(table_text text)
{
    table_text line = line_text(text.start, text_end(text));
    if (line.length != 5 || !text_is((table_text){line.start, 4}, "sep=")) return '\0';
    return (char)(line.start[4] != ' ' && strchr(TABLE_SEPARATORS, line.start[4]) ? line.start[4]
                                                                                  : '\0');
}

static bool best_separator(const char *name, table_text text, char *best)
{
    int best_score = -1;
    for (const char *separator = TABLE_SEPARATORS; *separator; separator++) {
        cli_arena_mark mark = cli_mark();
        sample s;
        if (!sample_take(name, text, *separator, &s)) return false;
        if (s.score > best_score && (s.score > 0 || *separator == ' ')) {
            best_score = s.score;
            *best = *separator;
        }
        cli_release_to(mark);
    }
    return true;
}

/* What there is to say whether lines such as 1,5 are one number or two. */
typedef struct comma_evidence {
    const sample_row *example; /* NULL if there are none, or if other lines are clearly pairs. */
    bool one_name, two_names;  /* In the line above them. */
    bool telling;              /* As in 1,05, -0,5 or 1,5e3: no way to write two integers. */
    bool singles;              /* Some lines have no comma. */
} comma_evidence;

static bool is_all_numbers(const sample_row *row)
{
    return row->kinds[CELL_NUMBER] == row->count || number_has_groups(sample_line(row));
}

static bool ends_in_second_name(table_text comment)
{
    const char *comma = memrchr(comment.start, ',', comment.length);
    return comma &&
           cell_kind_of(text_trim(text_between(comma + 1, text_end(comment)))) == CELL_WORD;
}

/* `s` is split at commas. */
static comma_evidence weigh_commas(const sample *s)
{
    comma_evidence evidence = {0};
    parsed_number number;
    int first = 0;
    while (first < s->count && !is_all_numbers(&s->rows[first])) first++;
    for (const sample_row *row = s->rows + first; row < s->rows + s->count; row++) {
        evidence.singles |= row->count == 1;
        if (row->count == 1 || row->filled == 0) continue;
        if (!number_parse(sample_line(row), &number)) {
            if (!number_has_groups(sample_line(row))) return (comma_evidence){0};
            /* 1.234,5 may stand among pairs or decimals, but 1'234,5 and 2,000.5 are no pairs. */
            const table_text second = sample_cell(row, 1);
            const bool is_padded =
                second.length > 1 && second.start[0] == '0' && ascii_is_digit(second.start[1]);
            if ((row->kinds[CELL_NUMBER] == row->count && !is_padded) ||
                !number_parse_grouped(sample_line(row), &number))
                continue;
            evidence.telling = true;
        }
        if (!evidence.example) evidence.example = row;
        table_text decimals = sample_cell(row, 1);
        evidence.telling |= text_is(sample_cell(row, 0), "-0") || text_has_any(decimals, "eE") ||
                            (decimals.length > 1 && decimals.start[0] == '0');
    }
    if (!evidence.example) return evidence;
    const char *comment = s->rows[first].comment;
    evidence.two_names = comment && ends_in_second_name(line_text(comment, text_end(s->text)));
    for (int i = 0; i < first; i++)
        evidence.two_names |= s->rows[i].count >= 2 && !s->rows[i].is_title;
    evidence.one_name = first > 0 && s->rows[first - 1].count == 1 && !s->rows[first].after_gap;
    if (evidence.one_name) evidence.two_names = false;
    return evidence;
}

/* Where lines such as 1,5 fill the table, splits it into one column or two, or stops. */
static bool settle_commas(const char *name, const table_hints *hints, sample *s)
{
    sample pairs;
    if (!sample_take(name, s->text, ',', &pairs)) return false;
    comma_evidence evidence = weigh_commas(&pairs);
    if (!evidence.example) return true;
    *s = pairs;
    s->width = 2;
    if (evidence.two_names) return true;

    int for_decimals = evidence.one_name + evidence.telling;
    if (for_decimals > 0 && for_decimals + evidence.singles + hints->one_column_is_usual >= 2)
        return sample_take(name, s->text, ' ', s);
    const char *example = text_excerpt(sample_line(evidence.example));
    if (for_decimals > 0 || hints->one_column_is_usual)
        return cli_fail("%s: line %" PRId64 ": \"%s\" may be two numbers, or one with a decimal "
                        "comma; put a name above each column, or write decimal points",
                        name, 1 + lines_between(s->text.start, evidence.example->record.start),
                        example);
    report_note("%s: \"%s\" was read as two numbers, not as one with a decimal comma", name,
                example);
    return true;
}

bool table_separator_find(const char *name, table_text text, const table_hints *hints, sample *out)
{
    char separator = declared_separator(text);
    if (separator) { /* The end of that line stays, so that the others keep their numbers. */
        const char *end = text_end(text);
        return sample_take(name, text_between(text_end(line_text(text.start, end)), end), separator,
                           out);
    }
    if (!best_separator(name, text, &separator) || !sample_take(name, text, separator, out))
        return false;
    bool in_doubt = (separator == ',' && out->width == 2) || (separator == ' ' && out->width == 1);
    return !in_doubt || settle_commas(name, hints, out);
}
