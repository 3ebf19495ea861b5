#include "reduce/columns.h"

#include <inttypes.h>
#include <string.h>

#include "arena.h"
#include "error.h"
#include "formats/text.h"
#include "report.h"

enum { MOST_LISTED = 8 };

static const char *column_label(const table *t, int column)
{
    return table_has_header(t) ? cli_format("\"%s\"", table_heading(t, column))
                               : cli_format("%d", column + 1);
}

static const char *list_text(const table *t, const int *columns, int count)
{
    const char *text = count == 1 ? "column" : "columns";
    for (int k = 0; k < count && k < MOST_LISTED; k++)
        text = cli_format("%s%s %s", text, k ? "," : "", column_label(t, columns[k]));
    return count > MOST_LISTED ? cli_format("%s and %d more", text, count - MOST_LISTED) : text;
}

const char *columns_text(const table *t, const column_choice *choice)
{
    bool is_every = choice->is_axis && choice->count == table_columns(t);
    for (int k = 0; k < choice->count; k++) is_every &= choice->columns[k] == k;
    if (is_every) return "every column";
    const char *list = list_text(t, choice->columns, choice->count);
    return choice->imaginary < 0
               ? list
               : cli_format("%s + i column %s", list, column_label(t, choice->imaginary));
}

const char *const *columns_names(const table *t, const column_choice *choice)
{
    const char **names = (const char **)cli_alloc(choice->count, sizeof *names);
    for (int k = 0; names && k < choice->count; k++) {
        const char *heading = table_heading(t, choice->columns[k]);
        names[k] = heading && *heading ? cli_format("%s", heading)
                                       : cli_format("%d", choice->columns[k] + 1);
    }
    return names;
}

/* ---- Columns that the user names ---- */

/* A heading may have a comma of its own. */
static const char *find_parting_comma(const table *t, const char *text)
{
    for (int column = 0; table_has_header(t) && column < table_columns(t); column++)
        if (strcmp(table_heading(t, column), text) == 0) return NULL;
    return strchr(text, ',');
}

static bool pick_complex(const table *t, const char *text, const char *comma, column_choice *choice)
{
    if (strchr(comma + 1, ','))
        return cli_fail_usage("--column %s names more than two; give REAL,IMAGINARY for complex "
                              "values, or --column once for each",
                              text);
    const char *first = cli_format("%.*s", (int)(comma - text), text);
    return table_pick(t, "--column", first, &choice->columns[choice->count++]) &&
           table_pick(t, "--column", comma + 1, &choice->imaginary);
}

static bool pick_columns(const table *t, const char *const *texts, column_choice *choice)
{
    choice->is_axis = texts[1] != NULL;
    for (const char *const *text = texts; *text; text++) {
        const char *comma = find_parting_comma(t, *text);
        if (comma && choice->is_axis)
            return cli_fail_usage("--column %s makes complex values, so it goes alone", *text);
        if (comma) return pick_complex(t, *text, comma, choice);
        int column = 0;
        if (!table_pick(t, "--column", *text, &column)) return false;
        for (int k = 0; k < choice->count; k++)
            if (choice->columns[k] == column)
                return cli_fail_usage("--column names %s twice", list_text(t, &column, 1));
        choice->columns[choice->count++] = column;
    }
    return true;
}

/* ---- Columns that hold numbers ---- */

/* Amounts such as $5 may be the very values that are wanted, and the numbers beside them ids. */
static bool check_other_columns(const char *name, const table *t)
{
    for (int column = 0; column < table_columns(t); column++) {
        if (table_column_seems_numeric(t, column)) continue;
        const int64_t row = table_find_near_number(t, column);
        if (row >= 0)
            return cli_fail("%s: line %" PRId64 ", column %s: \"%s\" is not a plain number; remove "
                            "the signs, units or brackets, or choose another column with --column",
                            name, table_line(t, row), column_label(t, column),
                            text_excerpt(table_cell(t, row, column)));
    }
    return true;
}

/* Spaces split 1 + 2i into three columns, of which the middle one is signs. */
static bool check_for_split_complex(const char *name, const table *t)
{
    for (int column = 1; column + 1 < table_columns(t); column++) {
        const table_text cell = table_cell(t, 0, column);
        if ((text_is(cell, "+") || text_is(cell, "-")) && table_separator(t) == ' ' &&
            table_column_is_complex(t, column + 1))
            return cli_fail("%s: line %" PRId64 ": spaces split a complex number into columns; "
                            "write it as 1+2i, or give its parts as two columns or as .npy",
                            name, table_line(t, 0));
    }
    return true;
}

static bool is_empty(const table *t, int column)
{
    for (int64_t row = 0; row < table_rows(t); row++)
        if (!table_text_is_missing(table_cell(t, row, column))) return false;
    return true;
}

/* All but those of labels, dates and the like. An empty one may have numbers further down. */
static bool take_all(const char *name, const table *t, column_choice *choice)
{
    int *others = cli_alloc(table_columns(t), sizeof *others), other_count = 0;
    if (!others || !check_other_columns(name, t)) return false;
    *choice = (column_choice){.columns = choice->columns, .imaginary = -1, .is_axis = true};
    for (int column = 0; column < table_columns(t); column++)
        if (table_column_seems_numeric(t, column) || is_empty(t, column))
            choice->columns[choice->count++] = column;
        else
            others[other_count++] = column;
    if (choice->count == 0) return cli_fail("%s: no column holds numbers", name);
    if (other_count > 0)
        report_note("%s: left out %s, as text", name, list_text(t, others, other_count));
    return true;
}

/* The only numeric column, or two whose headings say that they are the parts of one. */
static bool guess_columns(const char *name, const table *t, bool has_axes, column_choice *choice)
{
    int *real = &choice->columns[choice->count++];
    if (table_columns(t) == 1) return true;
    int numeric = 0;
    for (int column = 0; column < table_columns(t); column++) {
        if (!table_column_seems_numeric(t, column)) continue;
        *real = column;
        numeric++;
    }
    if (numeric <= 1 && !check_other_columns(name, t)) return false;
    if (numeric == 1) return true;
    if (numeric == 0) return cli_fail("%s: no column holds numbers", name);

    if (!table_find(t, (const char *const[]){"re", "real", "i", NULL}, real) ||
        !table_find(t, (const char *const[]){"im", "imag", "imaginary", "q", NULL},
                    &choice->imaginary))
        return false;
    if (numeric == 2 && *real >= 0 && choice->imaginary >= 0) return true;
    if (has_axes) return take_all(name, t, choice);
    return cli_fail(
        "%s: %d columns hold numbers; choose with --column NAME (or its number), "
        "--column REAL,IMAGINARY or --column all, or give --axis 0 for a value for each",
        name, numeric);
}

bool columns_choose(const char *name, const table *t, const source_request *request,
                    column_choice *choice)
{
    const char *const *texts = request->columns;
    *choice = (column_choice){.columns = cli_alloc(table_columns(t), sizeof(int)), .imaginary = -1};
    if (!choice->columns || !check_for_split_complex(name, t)) return false;
    if (!texts[0]) return guess_columns(name, t, request->has_axes, choice);
    if (strcmp(texts[0], "all") == 0 && !texts[1]) return take_all(name, t, choice);
    return pick_columns(t, texts, choice);
}
