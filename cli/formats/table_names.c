/* Finds a table's columns by name. */
#include <string.h>

#include "arena.h"
#include "error.h"
#include "formats/number_reader.h"
#include "formats/table_cells.h"

/* A place in a name. */
typedef struct name_cursor {
    const char *name, *at;
    const char *last_closers[2]; /* Its last ')' and ']', or NULL. */
} name_cursor;

static name_cursor start_of(const char *name)
{
    return (name_cursor){name, name, {strrchr(name, ')'), strrchr(name, ']')}};
}

/* The next byte of a name that counts, in lower case and without an accent; 0 at its end. */
static uint8_t next_significant(name_cursor *c)
{
    /* From À to Þ, and alike from à. A hyphen stands for a letter of its own. */
    static const char unaccented[] = "aaaaaa-ceeeeiiii-nooooo--uuuuy--";
    while (*c->at) {
        const char *here = c->at++;
        const uint8_t byte = (uint8_t)here[0], next = (uint8_t)here[1];
        if (here > c->name && (byte == '(' || byte == '[')) {
            const char *last = c->last_closers[byte == '['];
            if (last && last > here) c->at = strchr(here, *last) + 1;
        } else if ((byte == 0xc2 || byte == 0xcc) && next) {
            c->at++; /* Latin-1's signs, such as degrees; or an accent that macOS writes apart. */
        } else if (byte == 0xc3 && next) {
            c->at++;
            if (unaccented[next % 32] != '-') return (uint8_t)unaccented[next % 32];
            return next < 0x9f ? next + 0x20 : next;
        } else if (byte >= 0x80 || ascii_is_letter(*here) || ascii_is_digit(*here)) {
            return (uint8_t)ascii_lower(*here);
        }
    }
    return 0;
}

bool table_names_match(const char *a, const char *b)
{
    name_cursor in_a = start_of(a), in_b = start_of(b);
    for (bool any = false;; any = true) {
        uint8_t byte = next_significant(&in_a);
        if (byte != next_significant(&in_b)) return false;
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
                            t->name, *column + 1, text_excerpt(text_of(table_heading(t, *column))),
                            k + 1, text_excerpt(text_of(table_heading(t, k))), names[0]);
        *column = k;
    }
    return true;
}

static const char *list_headings(const table *t)
{
    const char *list = "";
    for (int k = 0; k < t->columns; k++) list = text_listed(list, table_heading(t, k));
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
    return cli_fail("%s: %s %s: no column has that name; choose from %s", t->name, option, choice,
                    list_headings(t));
}
