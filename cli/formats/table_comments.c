/*
 * Any two words could name two columns. So a list counts only after a label such as "columns:", or
 * if it has names whose order matters to some command.
 */
#include "formats/table_comments.h"

#include <inttypes.h>

#include "arena.h"
#include "error.h"
#include "formats/number_reader.h"
#include "formats/table_cells.h"

#define BETWEEN_WORDS " \t,;:=|\"'()[]{}"

enum { MOST_WORDS = 64 };

typedef struct word {
    table_text text; /* With its unit, if one follows in brackets. */
    bool familiar;
    char before; /* ':' after a label, ';' at the start of a remark, or else zero. */
} word;

typedef struct word_list {
    const char *line;
    word words[MOST_WORDS];
    int count;
} word_list;

/* ---- Words ---- */

static const char *find_one_of(const char *at, const char *end, const char *set)
{
    while (at < end && !strchr(set, *at)) at++;
    return at;
}

/* Also as a part of a name, as in "stop_lat" or "x/pc". */
static bool is_familiar(table_text name)
{
    static const char *const names[] = {
        "lat", "latitude", "lon", "long", "lng", "longitude", "x",    "y",    "z", "vx",
        "vy",  "vz",       "m",   "mass", "re",  "im",        "real", "imag", NULL};
    for (const char *at = name.start, *end = text_end(name);; at++) {
        const char *part = at;
        at = find_one_of(at, end, "_/");
        if (text_is_one_of(text_between(part, at), names)) return true;
        if (at == end) return false;
    }
}

/* "lon/lat" and "lon-lat" are two words, but "m/s", "x/m" and "x-ray" are one. */
static const char *word_end(const char *at, const char *end)
{
    const char *stop = find_one_of(at, end, BETWEEN_WORDS), *link = find_one_of(at, stop, "/-");
    const bool is_pair = stop - link > 2 && is_familiar(text_between(at, link)) &&
                         is_familiar(text_between(link + 1, stop));
    return is_pair ? link : stop;
}

/* Passes a unit or remark in brackets, but not a list as in "points (lon, lat)". */
static const char *skip_unit(const char *at, const char *end, bool after_familiar)
{
    const char *open = at;
    while (open < end && ascii_is_blank(*open)) open++;
    if (open == end || (*open != '(' && *open != '[')) return at;
    const char *close = find_one_of(open, end, ")]");
    bool may_be_list = !after_familiar && find_one_of(open, close, " ,") < close;
    return close == end || may_be_list ? at : close + 1;
}

static void split_words(table_text line, word_list *out)
{
    out->line = line.start;
    out->count = 0;
    char before = ':';
    for (const char *at = line.start, *end = text_end(line); at < end && out->count < MOST_WORDS;) {
        if (strchr(BETWEEN_WORDS "/", *at)) {
            if (*at == ':' || *at == '=') before = ':';
            if (!before && strchr(";([", *at)) before = ';';
            at++;
            continue;
        }
        table_text bare = text_between(at, word_end(at, end));
        if (text_end(bare) == end && bare.length > 1 && end[-1] == '.') bare.length--;
        const bool familiar = is_familiar(bare);
        at = skip_unit(text_end(bare), end, familiar);
        if (text_is(bare, "and") || text_is(bare, ".")) continue;
        out->words[out->count++] = (word){text_between(bare.start, at), familiar, before};
        before = '\0';
        at += at < end && *at == '-';
    }
}

static bool can_be_name(table_text text)
{
    return cell_kind_of(text) == CELL_WORD && !survey_is_joiner(text) && text.start[0] != '-';
}

static bool same_word(table_text a, table_text b)
{
    return a.length == b.length && memcmp(a.start, b.start, a.length) == 0;
}

/* ---- Lists ---- */

static bool are_units(const word *words, int count)
{
    for (int k = 0; k < count; k++)
        if (!survey_is_unit(words[k].text)) return false;
    return true;
}

/* Whether the `width` words from `first` on name the columns. */
static naming_strength weigh_list(const word_list *list, int first, int width)
{
    static const char *const labels[] = {"columns", "column", "cols",      "fields",
                                         "names",   "header", "variables", NULL};
    const word *words = list->words + first;
    const word *next = first + width < list->count ? words + width : NULL;
    int familiar = 0;
    bool goes_on = next && next->familiar && !next->before;
    for (int k = 0; k < width; k++) {
        if (!can_be_name(words[k].text) || (k > 0 && words[k].before == ':')) return NAMING_NONE;
        familiar += words[k].familiar;
        goes_on = goes_on && !same_word(words[k].text, next->text);
    }
    if (goes_on || are_units(words, width)) return NAMING_NONE;

    const bool ends = !next || next->before == ';' || !can_be_name(next->text);
    const bool labelled = first > 0 && text_is_one_of(words[-1].text, labels);
    if (words->before == ':' && ends && (labelled || familiar >= 2)) return NAMING_PLAIN;
    const bool starts = first == 0 || words->before || !words[-1].familiar;
    return starts && familiar == width && width >= 2 ? NAMING_IN_PROSE : NAMING_NONE;
}

/* Copies `width` words, or with a step of 0 the same one for every column. */
static bool copy_words(const word *words, int step, int width, const char ***out)
{
    *out = cli_alloc(width, sizeof **out);
    if (!*out) return false;
    for (int k = 0; k < width; k++, words += step) {
        (*out)[k] = text_copy(words->text);
        if (!(*out)[k]) return false;
    }
    return true;
}

static bool moves_a_name(const char **a, const char **b, int width)
{
    for (int i = 0; i < width; i++)
        for (int k = 0; k < width; k++)
            if (table_names_match(a[i], b[k]) && !table_names_match(a[i], b[i])) return true;
    return false;
}

static bool offer(const survey *v, const char *line, const word *words, naming_strength strength,
                  comment_names *best)
{
    if (strength == NAMING_NONE || strength < best->strength) return true;
    const sample *s = &v->sample;
    const char **names;
    if (!copy_words(words, 1, s->width, &names)) return false;
    if (strength == best->strength && moves_a_name(best->names, names, s->width))
        return cli_fail("%s: line %" PRId64 ": \"%s\" and the text before it name the columns in "
                        "different orders; put a row of names above the data",
                        v->sample.name, 1 + lines_between(s->text.start, line),
                        text_excerpt(text_trim(line_text(line, text_end(s->text)))));
    *best = (comment_names){strength, line, names, best->units};
    return true;
}

/* "rad rad", "units: rad rad", "units: rad", or names and then "in radians". */
static bool take_units(const word_list *list, int width, comment_names *best)
{
    const word *words = list->words, *end = words + list->count;
    if (list->count > 1 && text_is(words->text, "units")) words++;
    if (end - words == width && are_units(words, width))
        return copy_words(words, 1, width, &best->units);
    const bool one_for_all =
        (list->count == 2 && words > list->words) ||
        (list->count > 2 && best->line == list->line && text_is(end[-2].text, "in"));
    return !one_for_all || copy_words(end - 1, 0, width, &best->units);
}

/* A list such as "lon in degrees, lat in degrees", whose every phrase starts with a familiar name.
 */
static bool offer_phrases(const survey *v, table_text line, comment_names *best)
{
    const int width = v->sample.width;
    const char *end = text_end(line), *colon = find_one_of(line.start, end, ":");
    const char *at = colon < end ? colon + 1 : line.start;
    word phrases[MOST_WORDS];
    word_list list;
    for (int k = 0; k < width; k++) {
        const char *comma = find_one_of(at, end, ",;");
        phrases[k] = (word){.text = text_trim(text_between(at, comma))};
        split_words(phrases[k].text, &list);
        int familiar = 0;
        for (int i = 0; i < list.count; i++) familiar += list.words[i].familiar;
        if (familiar != 1 || !list.words->familiar || (comma == end) != (k == width - 1))
            return true;
        at = comma + (comma < end);
    }
    return width < 2 || best->line == line.start || are_units(phrases, width) ||
           offer(v, line.start, phrases, NAMING_IN_PROSE, best);
}

/* Gathers "column 1: lon", "column 2: lat" and so on, from one line or several. */
static void gather_numbered(const word_list *list, int width, word_list *numbered)
{
    for (int k = 0; k + 1 < list->count && numbered->count < width; k++) {
        table_text text = list->words[k].text;
        text.length -= text_end(text)[-1] == '.';
        int64_t number;
        if (!number_parse_integer(text, &number) || !can_be_name(list->words[k + 1].text)) continue;
        if (number == 1) *numbered = (word_list){.line = list->line};
        if (number != numbered->count + 1) continue;
        numbered->words[numbered->count] = list->words[k + 1];
        numbered->words[numbered->count++].before = number == 1 ? ':' : '\0';
    }
}

bool comments_find_names(const survey *v, const char *end, comment_names *out)
{
    *out = (comment_names){0};
    const int width = v->sample.width;
    if (width < 1 || width > MOST_WORDS) return true;
    word_list list, numbered = {0};
    for (const char *at = v->sample.text.start; at < end; at = line_after(at, end)) {
        const char *content = at;
        line_kind_at(at, end, &content);
        split_words(line_text(content, end), &list);
        for (int first = 0; first + width <= list.count; first++)
            if (!offer(v, content, list.words + first, weigh_list(&list, first, width), out))
                return false;
        if (!take_units(&list, width, out) || !offer_phrases(v, line_text(content, end), out))
            return false;
        gather_numbered(&list, width, &numbered);
    }
    return numbered.count < width ||
           offer(v, numbered.line, numbered.words, weigh_list(&numbered, 0, width), out);
}
