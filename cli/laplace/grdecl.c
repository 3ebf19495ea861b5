#include "grdecl.h"

#include <inttypes.h>
#include <strings.h>

#include "arena.h"
#include "error.h"
#include "formats/number_reader.h"
#include "formats/text.h"
#include "report.h"

enum { MOST_VALUES = INT32_MAX };

/* ---- Words ---- */

typedef struct cursor {
    const char *name, *at, *end;
    int64_t line;
} cursor;

static bool at_comment(const cursor *c)
{
    return c->end - c->at >= 2 && c->at[0] == '-' && c->at[1] == '-';
}

static void skip_line(cursor *c)
{
    while (c->at < c->end && !ascii_is_line_end(*c->at)) c->at++;
}

static bool is_gap(char c)
{
    return ascii_is_blank(c) || ascii_is_line_end(c);
}

/* Empty at the end of the file. A slash is a word, and the rest of its line a comment. */
static table_text next_word(cursor *c)
{
    while (c->at < c->end && (is_gap(*c->at) || at_comment(c))) {
        if (at_comment(c)) {
            skip_line(c);
            continue;
        }
        const char passed = *c->at++;
        c->line += passed == '\n' || (passed == '\r' && (c->at == c->end || *c->at != '\n'));
    }
    const char *start = c->at;
    if (start < c->end && *start == '/') {
        skip_line(c);
        return (table_text){start, 1};
    }
    for (bool is_quoted = false; c->at < c->end && !ascii_is_line_end(*c->at); c->at++) {
        if (!is_quoted && (is_gap(*c->at) || *c->at == '/' || at_comment(c))) break;
        is_quoted ^= *c->at == '\'';
    }
    return text_between(start, c->at);
}

static bool is_slash(table_text word)
{
    return text_is(word, "/");
}

static table_text unquoted(table_text word)
{
    const bool is_quoted = word.length > 2 && *word.start == '\'';
    return is_quoted ? (table_text){word.start + 1, word.length - 2} : word;
}

static const char *place(const cursor *c)
{
    return cli_format("%s: line %" PRId64, c->name, c->line);
}

/* ---- The keywords of a file ---- */

typedef struct entry {
    struct entry *next;
    const char *keyword;
    bool is_edit; /* A record of COPY or the like, whose target is `keyword`; or of INCLUDE. */
    cursor data;
} entry;

static const char *const edits[] = {"add",      "addreg",  "copy",     "copybox",  "copyreg",
                                    "equalreg", "equals",  "maxvalue", "minvalue", "multiply",
                                    "multireg", "operate", "operater", NULL};
static const char *const includes[] = {"include", "import", "gdfile", NULL};
static const char *const geometry[] = {"specgrid", "dimens", "actnum", "coord", "zcorn", "mapaxes",
                                       "tops",     "dx",     "dy",     "dz",    "box",   NULL};

static bool add_entry(entry ***last, table_text keyword, bool is_edit, cursor data)
{
    entry *e = cli_alloc(1, sizeof *e);
    if (!e) return false;
    *e = (entry){.keyword = text_copy(unquoted(keyword)), .is_edit = is_edit, .data = data};
    **last = e;
    *last = &e->next;
    return e->keyword != NULL;
}

/* A title such as "Model 1" has no slash, and must not take the next keyword with it. */
static void skip_record(cursor *c)
{
    for (cursor ahead = *c;; *c = ahead) {
        const table_text word = next_word(&ahead);
        parsed_number number;
        if (!word.length) return;
        if (ahead.line > c->line && ascii_is_letter(*word.start) && !number_parse(word, &number))
            return;
        if (!is_slash(word)) continue;
        *c = ahead;
        return;
    }
}

static bool list_edits(cursor *c, bool target_is_second, entry ***last)
{
    for (table_text word = next_word(c); word.length && !is_slash(word); word = next_word(c)) {
        if (!add_entry(last, target_is_second ? next_word(c) : word, true, *c)) return false;
        skip_record(c);
    }
    return true;
}

/* Whether numbers follow, as they do not after NOECHO or GRIDUNIT. */
static bool has_numbers(cursor c)
{
    const table_text word = next_word(&c);
    return word.length && !ascii_is_letter(*word.start) && *word.start != '\'' && !is_slash(word);
}

static bool list_entries(cursor c, entry **first)
{
    entry **last = first;
    *first = NULL;
    for (table_text word = next_word(&c); word.length; word = next_word(&c)) {
        if (text_is_one_of(word, edits)) {
            const bool is_copy = text_is(word, "copy") || text_is(word, "copyreg");
            if (!list_edits(&c, is_copy, &last)) return false;
        } else if (text_is_one_of(word, includes)) {
            if (!add_entry(&last, text_of("INCLUDE"), true, c)) return false;
            next_word(&c);
            skip_record(&c);
        } else if (ascii_is_letter(*word.start) && has_numbers(c)) {
            if (!add_entry(&last, word, false, c)) return false;
            skip_record(&c);
        } else if (!ascii_is_letter(*word.start) && !is_slash(word)) {
            skip_record(&c);
        }
    }
    return true;
}

static const entry *find(const entry *e, const char *keyword)
{
    while (e && strcasecmp(e->keyword, keyword) != 0) e = e->next;
    return e;
}

/* ---- Values ---- */

/* A number, or COUNT*number. */
static bool parse_run(table_text word, int64_t *count, double *value)
{
    const char *star = memchr(word.start, '*', word.length);
    parsed_number number;
    *count = 1;
    if (star && (!number_parse_integer(text_between(word.start, star), count) || *count < 1))
        return false;
    if (!number_parse(star ? text_between(star + 1, text_end(word)) : word, &number)) return false;
    *value = number.value;
    return number.mark != ',' && !number.overflowed;
}

/* Repeats may claim any number, so they are checked and counted before any room is taken. */
static bool count_values(const entry *e, int64_t *total)
{
    cursor c = e->data;
    *total = 0;
    for (table_text word = next_word(&c); !is_slash(word); word = next_word(&c)) {
        if (!word.length)
            return cli_fail("%s: %s has no closing /, so the file may be cut short; copy it again",
                            place(&e->data), e->keyword);
        int64_t count;
        double value;
        if (!parse_run(word, &count, &value))
            return cli_fail("%s: %s has '%s'; use numbers such as 1.5 or 20*1.5, and end them "
                            "with /",
                            place(&c), e->keyword, text_excerpt(word));
        if (count > MOST_VALUES - *total)
            return cli_fail("%s: %s has over %d values, which is the limit; check the repeat '%s'",
                            place(&c), e->keyword, MOST_VALUES, text_excerpt(word));
        *total += count;
    }
    return true;
}

/* Of an entry whose values have been counted. */
static double *read_values(const entry *e, int64_t total)
{
    double *values = cli_alloc(total, sizeof *values), value = 0;
    cursor c = e->data;
    for (int64_t k = 0, count = 0; values && k < total; k++, count--) {
        if (count == 0) parse_run(next_word(&c), &count, &value);
        values[k] = value;
    }
    return values;
}

/* The array, without data, that the file's grid or else `size` makes of the property's values. */
static bool find_shape(const entry *entries, const entry *property, const grid_box *size,
                       pentad_array *out)
{
    int64_t count;
    if (!count_values(property, &count)) return false;
    const char *name = property->data.name, *values = cli_counted(count, "value");
    const entry *grid = find(entries, "SPECGRID");
    if (!grid) grid = find(entries, "DIMENS");
    if (!grid && !size->rank)
        return cli_fail_usage(
            "%s: has %s and no SPECGRID; give the grid with --size x=NX,y=NY[,z=NZ]", name, values);
    if (!grid) {
        *out = pentad_vector(NULL, PENTAD_FLOAT64, count);
        return box_check_count(size, name, count);
    }

    cursor c = grid->data;
    int64_t shape[3];
    double cells = 1;
    for (int k = 2; k >= 0; k--) {
        if (!number_parse_integer(next_word(&c), &shape[k]) || shape[k] < 1)
            return cli_fail("%s: %s starts with the cells along x, y and z, each 1 or more",
                            place(&c), grid->keyword);
        cells *= (double)shape[k];
    }
    if (cells != (double)count)
        return cli_fail("%s: %s has %s, but %s gives %.0f cells; give each cell one",
                        place(&property->data), property->keyword, values, grid->keyword, cells);
    *out = pentad_array_view(NULL, PENTAD_FLOAT64, 3, shape);
    return true;
}

static bool clear_inactive(const entry *entries, const pentad_array *values)
{
    const entry *e = find(entries, "ACTNUM");
    if (!e) return true;
    const int64_t count = pentad_array_count(values);
    int64_t flags;
    if (!count_values(e, &flags)) return false;
    if (flags != count)
        return cli_fail("%s: ACTNUM has %s for %s; give each cell one", place(&e->data),
                        cli_counted(flags, "value"), cli_counted(count, "cell"));
    const double *active = read_values(e, count);
    if (!active) return false;

    int64_t cleared = 0;
    for (int64_t k = 0; k < count; k++) {
        if (active[k] != 0) continue;
        ((double *)values->data)[k] = 0;
        cleared++;
    }
    if (cleared) report_note("%s: ACTNUM sets %s to 0", e->data.name, cli_counted(cleared, "cell"));
    return true;
}

/* ---- The property ---- */

static const entry *choose(const char *name, const entry *entries, const char *keyword)
{
    const entry *only = NULL;
    const char *list = "";
    int count = 0;
    for (const entry *e = entries; e; e = e->next) {
        if (e->is_edit || text_is_one_of(text_of(e->keyword), geometry)) continue;
        list = text_listed(list, e->keyword);
        count++;
        only = e;
    }
    if (!keyword && count == 1) keyword = only->keyword;
    const entry *chosen = find(entries, keyword ? keyword : "PERMX");
    const entry *include = find(entries, "INCLUDE");
    if (!chosen && include)
        cli_error(CLI_EXIT_FAILED,
                  "%s: has no %s, and the file that line %" PRId64 " includes is not opened; name "
                  "the file that holds the values",
                  name, keyword ? keyword : "PERMX", include->data.line);
    else if (!chosen && count == 0)
        cli_error(CLI_EXIT_FAILED, "%s: has no keyword with a value for each cell, such as PERMX",
                  name);
    else if (!chosen)
        cli_error(CLI_EXIT_FAILED, "%s: has no %s; choose among %s with --variable", name,
                  keyword ? keyword : "PERMX", list);
    else if (!keyword)
        report_note("%s has %s; PERMX was taken, and --variable changes that", name, list);
    if (chosen && include)
        report_note("%s: the included file is not opened, so no ACTNUM or edit in it applies",
                    place(&include->data));
    return chosen;
}

static bool check_unedited(const entry *e)
{
    const entry *edit = e->is_edit ? e : find(e->next, e->keyword);
    return !edit || cli_fail("%s: %s is set again or edited here, which is not followed; export "
                             "its final values",
                             place(&edit->data), e->keyword);
}

/* A cell has one conductivity, so a reservoir with several is solved as another one. */
static bool note_anisotropy(const entry *entries, const entry *chosen, const pentad_array *values)
{
    static const char *const components[] = {"permx", "permy", "permz", NULL};
    if (!text_is_one_of(text_of(chosen->keyword), components)) return true;
    for (const char *const *component = components; *component; component++) {
        const entry *e = find(entries, *component);
        if (!e || e == chosen) continue;
        int64_t count = 0;
        const bool is_edited = e->is_edit || find(e->next, *component);
        if (!is_edited && !count_values(e, &count)) return false;
        const bool is_as_long = count == pentad_array_count(values);
        double *other = is_as_long ? read_values(e, count) : NULL;
        if (is_as_long && !other) return false;
        if (!other || memcmp(other, values->data, (size_t)count * sizeof *other) != 0)
            report_note("%s: %s %s from %s, which is used along every axis", e->data.name,
                        e->keyword, is_edited ? "may differ" : "differs", chosen->keyword);
        cli_free(other);
    }
    return true;
}

bool grdecl_read(const input_file *file, const char *keyword, const grid_box *size,
                 pentad_array *out)
{
    table_text text;
    entry *entries;
    if (!text_decode(file, "export the grid as GRDECL text", &text) ||
        !list_entries((cursor){file->name, text.start, text_end(text), 1}, &entries))
        return false;
    const entry *property = choose(file->name, entries, keyword);
    if (!property || !check_unedited(property) || !find_shape(entries, property, size, out))
        return false;
    out->data = read_values(property, pentad_array_count(out));
    return out->data && note_anisotropy(entries, property, out) && clear_inactive(entries, out);
}
