#include "reduce/columns.h"

#include <inttypes.h>
#include <string.h>

#include "arena.h"
#include "error.h"
#include "formats/text.h"

const char *column_label(const table *t, int column)
{
    return table_has_header(t) ? cli_format("\"%s\"", table_heading(t, column))
                               : cli_format("%d", column + 1);
}

static bool pick_columns(const table *t, const char *columns, column_choice *choice)
{
    const char *comma = strchr(columns, ',');
    if (!comma) return table_pick(t, "--column", columns, &choice->real);
    if (strchr(comma + 1, ','))
        return cli_fail_usage("--column %s names more than two; give one, REAL,IMAGINARY or all",
                              columns);
    const char *first = cli_format("%.*s", (int)(comma - columns), columns);
    return table_pick(t, "--column", first, &choice->real) &&
           table_pick(t, "--column", comma + 1, &choice->imaginary);
}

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

/* The only numeric column, or two whose headings say that they are the parts of one. */
static bool guess_columns(const char *name, const table *t, column_choice *choice)
{
    if (table_columns(t) == 1) return true;
    int numeric = 0;
    for (int column = 0; column < table_columns(t); column++) {
        if (!table_column_seems_numeric(t, column)) continue;
        choice->real = column;
        numeric++;
    }
    if (numeric <= 1 && !check_other_columns(name, t)) return false;
    if (numeric == 1) return true;
    if (numeric == 0) return cli_fail("%s: no column holds numbers", name);

    if (!table_find(t, (const char *const[]){"re", "real", "i", NULL}, &choice->real) ||
        !table_find(t, (const char *const[]){"im", "imag", "imaginary", "q", NULL},
                    &choice->imaginary))
        return false;
    if (numeric == 2 && choice->real >= 0 && choice->imaginary >= 0) return true;
    return cli_fail("%s: %d columns hold numbers; choose with --column NAME (or its number), "
                    "--column REAL,IMAGINARY or --column all",
                    name, numeric);
}

bool columns_choose(const char *name, const table *t, const char *columns, column_choice *choice)
{
    *choice = (column_choice){.imaginary = -1, .is_all = columns && strcmp(columns, "all") == 0};
    if (!check_for_split_complex(name, t)) return false;
    return choice->is_all ||
           (columns ? pick_columns(t, columns, choice) : guess_columns(name, t, choice));
}
