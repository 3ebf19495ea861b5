#include <inttypes.h>
#include <string.h>

#include "arena.h"
#include "error.h"
#include "formats/number_reader.h"
#include "formats/table_layout.h"
#include "report.h"

/* The separator that Excel's first line "sep=;" declares, or none. */
static char declared_separator(table_text text)
{
    table_text line = line_text(text.start, text_end(text));
    if (line.length != 5 || !text_is((table_text){line.start, 4}, "sep=")) return '\0';
    return (char)(strchr(",;\t", line.start[4]) ? line.start[4] : '\0');
}

static bool best_separator(table_text text, char *best)
{
    int best_score = -1;
    for (const char *separator = "\t;, "; *separator; separator++) { /* A tie goes to the first. */
        cli_arena_mark mark = cli_mark();
        sample s;
        if (!sample_take(text, *separator, &s)) return false;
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

/* `s` is split at commas. */
static comma_evidence weigh_commas(const sample *s)
{
    comma_evidence evidence = {0};
    parsed_number number;
    int first = 0;
    while (first < s->count && s->rows[first].kinds[CELL_NUMBER] < s->rows[first].count) first++;
    for (const sample_row *row = s->rows + first; row < s->rows + s->count; row++) {
        evidence.singles |= row->count == 1;
        if (row->count == 1 || row->filled == 0) continue;
        if (!number_parse(sample_line(row), &number)) return (comma_evidence){0};
        if (!evidence.example) evidence.example = row;
        table_text decimals = sample_cell(row, 1);
        evidence.telling |= text_is(sample_cell(row, 0), "-0") || text_has_any(decimals, "eE") ||
                            (decimals.length > 1 && decimals.start[0] == '0');
    }
    if (!evidence.example) return evidence;
    const char *comment = s->rows[first].comment;
    evidence.two_names = comment && text_has_any(line_text(comment, text_end(s->text)), ",");
    for (int i = 0; i < first; i++) evidence.two_names |= s->rows[i].count >= 2;
    evidence.one_name = first > 0 && s->rows[first - 1].count == 1 && !s->rows[first].after_gap;
    if (evidence.one_name) evidence.two_names = false;
    return evidence;
}

/* Where lines such as 1,5 fill the table, splits it into one column or two, or stops. */
static bool settle_commas(const char *name, const table_hints *hints, sample *s)
{
    sample pairs;
    if (!sample_take(s->text, ',', &pairs)) return false;
    comma_evidence evidence = weigh_commas(&pairs);
    if (!evidence.example) return true;
    *s = pairs;
    s->width = 2;
    if (evidence.two_names) return true;

    int for_decimals = evidence.one_name + evidence.telling;
    if (for_decimals > 0 && for_decimals + evidence.singles + hints->one_column_is_usual >= 2)
        return sample_take(s->text, ' ', s);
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
        return sample_take(text_between(text_end(line_text(text.start, end)), end), separator, out);
    }
    if (!best_separator(text, &separator) || !sample_take(text, separator, out)) return false;
    bool in_doubt = (separator == ',' && out->width == 2) || (separator == ' ' && out->width == 1);
    return !in_doubt || settle_commas(name, hints, out);
}
