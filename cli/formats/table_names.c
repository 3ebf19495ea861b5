/* Finds a table's columns by name. */
#include <string.h>

#include "arena.h"
#include "error.h"
#include "formats/number_reader.h"
#include "formats/table_cells.h"

enum { HEADINGS_LISTED = 12 };

/* The next byte of a name that counts, in lower case; 0 at its end. */
static uint8_t next_significant(const char *name, const char **at)
{
    while (**at) {
        const char *here = (*at)++;
        uint8_t byte = (uint8_t)*here, before = here > name ? (uint8_t)here[-1] : 0;
        if (here > name && (byte == '(' || byte == '[')) {
            const char *close = strchr(here, byte == '(' ? ')' : ']');
            if (close) *at = close + 1;
        } else if (byte == 0xc2 && here[1]) { /* Latin-1's signs: degrees, a no-break space. */
            (*at)++;
        } else if (before == 0xc3 && byte < 0x9f) { /* Its accented capitals. */
            return byte + 0x20;
        } else if (byte >= 0x80 || ascii_is_letter(*here) || ascii_is_digit(*here)) {
            return (uint8_t)ascii_lower(*here);
        }
    }
    return 0;
}

bool table_names_match(const char *a, const char *b)
{
    const char *in_a = a, *in_b = b;
    for (bool any = false;; any = true) {
        uint8_t byte = next_significant(a, &in_a);
        if (byte != next_significant(b, &in_b)) return false;
        if (byte == 0) return any;
    }
}

static bool has_one_of(const char *heading, const char *const *names)
{
    for (; *names; names++)
        if (table_names_match(heading, *names)) return true;
    return false;
}

bool table_find(const table *t, const char *const *names, int *column)
{
    *column = -1;
    for (int k = 0; table_has_header(t) && k < t->columns; k++) {
        if (!has_one_of(table_heading(t, k), names)) continue;
        if (*column >= 0)
            return cli_fail("%s: columns %d (\"%s\") and %d (\"%s\") could both be %s; rename one",
                            t->name, *column + 1, table_heading(t, *column), k + 1,
                            table_heading(t, k), names[0]);
        *column = k;
    }
    return true;
}

static const char *list_headings(const table *t)
{
    const char *list = "";
    for (int k = 0; k < t->columns && k < HEADINGS_LISTED; k++) {
        const char *heading = table_heading(t, k);
        list = cli_format("%s%s%s", list, k ? ", " : "", text_excerpt(text_of(heading)));
    }
    return list;
}

bool table_pick(const table *t, const char *option, const char *choice, int *column)
{
    /* The exact spelling tells "M" from "m", and a heading such as 2020 from a column's number. */
    int exact = 0;
    for (int k = 0; table_has_header(t) && k < t->columns; k++) {
        if (strcmp(table_heading(t, k), choice) != 0) continue;
        *column = k;
        exact++;
    }
    int64_t number;
    bool is_number = number_parse_integer(text_of(choice), &number);
    bool in_range = is_number && number >= 1 && number <= t->columns;
    if (exact == 1 && in_range && *column != number - 1)
        return cli_fail("%s: %s %s may be that column's number, or the heading of column %d; give "
                        "the columns names",
                        t->name, option, choice, *column + 1);
    if (exact == 1) return true;
    if (in_range) {
        *column = (int)number - 1;
        return true;
    }
    if (!table_find(t, (const char *const[]){choice, NULL}, column)) return false;
    if (*column >= 0) return true;
    if (is_number || !table_has_header(t))
        return cli_fail(
            "%s: %s %s: %sgive a column's number, from 1 to %d", t->name, option, choice,
            is_number ? "there is no such column; " : "the table has no header; ", t->columns);
    return cli_fail("%s: %s %s: no column has that name; choose from %s%s", t->name, option, choice,
                    list_headings(t), t->columns > HEADINGS_LISTED ? ", ..." : "");
}
