#include "formats/table_record.h"

#include <inttypes.h>
#include <string.h>

#include "error.h"
#include "formats/byte_blocks.h"
#include "widest_vectors.h"

/* The first of three bytes, or `end`. */
static inline const char *find_any(const char *at, const char *end, char a, char b, char c)
{
    for (; end - at >= 8; at += 8) {
        uint64_t word = word_at(at);
        uint64_t hits = bytes_equal(word, a) | bytes_equal(word, b) | bytes_equal(word, c);
        if (hits) return at + first_hit(hits);
    }
    while (at < end && *at != a && *at != b && *at != c) at++;
    return at;
}

static const char *find_white_space(const char *at, const char *end)
{
    while (end - at >= 8 && !bytes_below(word_at(at), ' ' + 1)) at += 8;
    if (end - at >= 8) at += first_hit(bytes_below(word_at(at), ' ' + 1));
    while (at < end && !ascii_is_blank(*at) && !ascii_is_line_end(*at)) at++;
    return at;
}

/* Skips spaces, and tabs unless they separate. */
static const char *skip_blanks(const char *at, const char *end, char separator)
{
    while (at < end && (*at == ' ' || (*at == '\t' && separator != '\t'))) at++;
    return at;
}

table_text line_text(const char *at, const char *end)
{
    return text_between(at, find_any(at, end, '\n', '\r', '\r'));
}

/* `at` is at a line end, or at the end of the text. */
static const char *skip_line_end(const char *at, const char *end)
{
    if (at == end) return end;
    return at + (at[0] == '\r' && end - at > 1 && at[1] == '\n' ? 2 : 1);
}

const char *line_after(const char *at, const char *end)
{
    return skip_line_end(text_end(line_text(at, end)), end);
}

enum { COUNTED_BYTES = 1024 };

/* Looks at one byte more, since a return ends a line only if no line feed follows. */
WIDEST_VECTORS static int count_line_ends(const char *at)
{
    uint16_t count = 0;
    for (int k = 0; k < COUNTED_BYTES; k++)
        count += (at[k] == '\n') | ((at[k] == '\r') & (at[k + 1] != '\n'));
    return count;
}

int64_t lines_between(const char *from, const char *to)
{
    int64_t count = 0;
    for (; to - from > COUNTED_BYTES; from += COUNTED_BYTES) count += count_line_ends(from);
    for (; (from = text_end(line_text(from, to))) < to; count++) from = skip_line_end(from, to);
    return count;
}

/* Spreadsheets write #N/A and the like into cells, and these are not comments. */
static bool is_spreadsheet_error(const char *at, const char *end)
{
    static const char *const errors[] = {"#n/a",   "#div/0!", "#value!", "#ref!",
                                         "#name?", "#num!",   "#null!",  "#nv",
                                         "#wert!", "#spill!", NULL};
    const char *stop = at;
    while (stop < end && (uint8_t)*stop > ' ' && !strchr(TABLE_SEPARATORS, *stop)) stop++;
    return text_is_one_of(text_between(at, stop), errors);
}

line_kind line_kind_at(const char *at, const char *end, const char **content)
{
    at = skip_blanks(at, end, ' ');
    if (at == end || ascii_is_line_end(*at)) return LINE_BLANK;
    bool comment = *at == '%' || *at == '!' || (*at == '#' && !is_spreadsheet_error(at, end)) ||
                   (*at == '/' && end - at >= 2 && at[1] == '/') ||
                   (*at == '`' && end - at >= 3 && memcmp(at, "```", 3) == 0);
    if (!comment) return LINE_CELLS;
    *content = at;
    while (*content < end && **content == *at) ++*content;
    if (*at == '`') *content = text_end(line_text(at, end));
    return LINE_COMMENT;
}

bool line_is_rule(table_text line)
{
    size_t strokes = 0;
    for (size_t i = 0; i < line.length; i++) {
        char c = line.start[i];
        if (c == '-' || c == '=' || c == '_' || c == '*')
            strokes++;
        else if (!ascii_is_blank(c) && c != '+' && c != '|' && c != ':')
            return false;
    }
    return strokes >= 3;
}

static bool ends_cell(const char *at, const char *end, char separator)
{
    if (separator != ' ') at = skip_blanks(at, end, separator);
    return at == end || *at == separator || ascii_is_line_end(*at) ||
           (separator == ' ' && *at == '\t');
}

/* Passes the quoted part of the cell whose opening quote is at `quote`. */
static const char *skip_quoted(const char *quote, const char *end, char separator, record *r)
{
    const char *at = quote + 1;
    while ((at = find_any(at, end, '"', '"', '"')) < end) {
        at++;
        if (at < end && *at == '"') {
            r->doubled_quotes = true;
            at++;
            continue;
        }
        /* "Big" Apple is one cell. But a stray quote must not swallow the rows below it. */
        if (ends_cell(at, end, separator) || lines_between(quote, at) == 0) return at;
        break;
    }
    r->open_quote = true;
    return quote + 1;
}

static void add_cell(record *r, const char *cell_end, uint32_t *ends, int capacity)
{
    if (r->count < capacity) ends[r->count] = (uint32_t)(cell_end - r->start);
    r->count++;
}

static record split_at_white_space(const char *at, const char *end, uint32_t *ends, int capacity)
{
    record r = {.start = at};
    const char *content;
    while ((at = skip_blanks(at, end, ' ')) < end && !ascii_is_line_end(*at)) {
        if (*at == '#' && r.count > 0 && line_kind_at(at, end, &content) == LINE_COMMENT) break;
        if (*at == '"') at = skip_quoted(at, end, ' ', &r);
        at = find_white_space(at, end);
        add_cell(&r, at, ends, capacity);
    }
    r.next = line_after(at, end);
    return r;
}

/*
 * Takes cells 64 bytes at a time, which keeps the branches clear of their lengths, until a quote or
 * the end of the text is near. Gives the start of the next cell, or NULL after the last.
 */
static inline const char *split_unquoted(const char *cell, const char *end, char separator,
                                         record *r, uint32_t *ends, int capacity)
{
    for (const char *at = cell; end - at >= 64; at += 64) {
        const uint64_t stops = blocks_find(at, '\n', '\r') | blocks_find(at, '"', '"');
        uint64_t separators = blocks_find(at, separator, separator);
        for (separators &= stops ^ (stops - 1); separators; separators &= separators - 1) {
            cell = at + __builtin_ctzll(separators);
            add_cell(r, cell++, ends, capacity);
        }
        if (!stops) continue;
        const char *stop = at + __builtin_ctzll(stops);
        if (*stop == '"') return cell;
        add_cell(r, stop, ends, capacity);
        r->next = skip_line_end(stop, end);
        return NULL;
    }
    return cell;
}

record record_split(const char *at, const char *end, char separator, uint32_t *ends, int capacity)
{
    if (separator == ' ') return split_at_white_space(at, end, ends, capacity);
    record r = {.start = at};
    at = split_unquoted(at, end, separator, &r, ends, capacity);
    if (!at) return r;
    for (;; at++) {
        at = skip_blanks(at, end, separator);
        if (at < end && *at == '"') at = skip_quoted(at, end, separator, &r);
        at = find_any(at, end, separator, '\n', '\r');
        add_cell(&r, at, ends, capacity);
        if (at == end || *at != separator) break;
    }
    r.next = skip_line_end(at, end);
    return r;
}

bool record_refuse_size(const char *name, int64_t line, int64_t cells)
{
    const bool is_wide = cells > TABLE_MOST_COLUMNS;
    return cli_fail("%s: line %" PRId64
                    " has over %d %s, the limit for a row; break it into lines, "
                    "or save the data as .npy",
                    name, line, is_wide ? TABLE_MOST_COLUMNS : TABLE_MOST_ROW_BYTES >> 20,
                    is_wide ? "cells" : "MiB");
}

table_text text_trim_slowly(table_text text)
{
    static const char no_break_space[] = "\xc2\xa0";
    const char *at = text.start, *end = text_end(text);
    while (at < end) {
        if (ascii_is_blank(*at))
            at++;
        else if (ascii_is_blank(end[-1]))
            end--;
        else if (end - at >= 2 && memcmp(at, no_break_space, 2) == 0)
            at += 2;
        else if (end - at >= 2 && memcmp(end - 2, no_break_space, 2) == 0)
            end -= 2;
        else
            break;
    }
    return text_between(at, end);
}

size_t undouble_quotes(char *text, size_t length)
{
    size_t kept = 0;
    for (size_t i = 0; i < length; i++) {
        text[kept++] = text[i];
        if (text[i] == '"' && i + 1 < length && text[i + 1] == '"') i++;
    }
    return kept;
}
