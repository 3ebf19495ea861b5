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
    const sample_row *example; /* NULL if they cannot be one number. */
    bool one_name, two_names;  /* In the line above them. */
    bool zeros;                /* As in 1,05 or -0,5, which no integer needs. */
} comma_evidence;

static comma_evidence weigh_commas(const sample *s)
{
    comma_evidence evidence = {0};
    parsed_number number;
    int first = 0;
    while (first < s->count && !number_parse(sample_line(&s->rows[first]), &number)) first++;
    for (int i = first; i < s->count; i++) {
        const sample_row *row = &s->rows[i];
        if (row->filled == 0) continue;
        if (!number_parse(sample_line(row), &number) || number.mark == '.')
            return (comma_evidence){0};
        if (number.mark != ',') continue;
        if (!evidence.example) evidence.example = row;
        table_text decimals = sample_cell(row, 1);
        evidence.zeros |=
            text_is(sample_cell(row, 0), "-0") || (decimals.length > 1 && decimals.start[0] == '0');
    }
    if (!evidence.example) return evidence;
    const char *comment = s->rows[first].comment;
    evidence.two_names = comment && text_has_any(line_text(comment, text_end(s->text)), ",");
    for (int i = 0; i < first; i++) evidence.two_names |= s->rows[i].count == 2;
    evidence.one_name = first > 0 && s->rows[first - 1].count == 1 && !s->rows[first].after_gap;
    if (evidence.one_name) evidence.two_names = false;
    return evidence;
}

/* Leaves `s` split at commas, or splits it again as one column with decimal commas. */
static bool settle_commas(const char *name, const table_hints *hints, sample *s)
{
    comma_evidence evidence = weigh_commas(s);
    if (!evidence.example || evidence.two_names) return true;
    bool suggests_decimals = evidence.one_name || evidence.zeros;
    if (hints->one_column_is_usual && suggests_decimals) return sample_take(s->text, ' ', s);

    const char *example = text_excerpt(sample_line(evidence.example));
    if (hints->one_column_is_usual || suggests_decimals)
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
    if (separator == ',' && out->width == 2) return settle_commas(name, hints, out);
    return true;
}
