#include "formats/table_stretches.h"

#include "formats/byte_blocks.h"
#include "widest_vectors.h"

enum { STRETCH_BYTES = 1 << 15, STRETCHES_FOR_THREADS = 8 };

void table_stretches_cut(const table *t, const char *at, const char *stop, table_stretches *out)
{
    out->lines = 0;
    for (out->count = 0; out->count < MOST_STRETCHES && at < stop; out->count++) {
        const char *last = stop - at > STRETCH_BYTES ? at + STRETCH_BYTES : stop - 1;
        const char *end = line_after(last, text_end(t->text));
        const int64_t lines = lines_between(at, end);
        out->items[out->count] = (table_stretch){at, end, lines, t->rows + out->lines, .rest = at};
        out->lines += lines;
        at = end;
    }
}

/* Such a line is not blank, a comment, a rule or separators alone. */
static inline bool starts_plainly(const char *line)
{
    const char first = line[(line[0] == '-') | (line[0] == '"')];
    return ascii_is_digit(first) || ascii_is_letter(first) || (uint8_t)first >= 0x80;
}

/* Lists the places of its separators and line feeds. Says whether there are just `count`. */
__attribute__((always_inline)) static inline bool
list_cell_ends(const table_stretch *s, char separator, uint32_t *ends, int64_t count)
{
    enum { AT_ONCE = 4 };

    const uint32_t *last = ends + count, size = (uint32_t)(s->end - s->start);
    uint32_t at = 0;
    for (; size - at >= 64; at += 64) {
        uint64_t hits = blocks_find(s->start + at, separator, '\n');
        if (last - ends < __builtin_popcountll(hits) + AT_ONCE) break;
        /* To store too many costs less than a branch on each, which would be mispredicted. */
        uint32_t *next = ends;
        for (ends += __builtin_popcountll(hits); next < ends; next += AT_ONCE)
            for (int k = 0; k < AT_ONCE; k++, hits &= hits - 1)
                next[k] = at + (uint32_t)__builtin_ctzll(hits | UINT64_C(1) << 63);
    }
    for (; at < size; at++) {
        if (s->start[at] != separator && s->start[at] != '\n') continue;
        if (ends == last) return false;
        *ends++ = at;
    }
    return ends == last;
}

/* Splits all of a stretch without quotes, if each line is a plain row. */
WIDEST_VECTORS static bool split_bare(const table *t, const table_stretch *s)
{
    const int width = t->layout.width;
    const char *text = s->start;
    const size_t offset = (size_t)(text - t->text.start), size = (size_t)(s->end - text);
    size_t *starts = t->starts + s->first_row;
    uint32_t *ends = t->ends + s->first_row * width, start = 0;
    if (t->layout.separator == ' ' || size > UINT32_MAX || memchr(text, '"', size) ||
        !list_cell_ends(s, t->layout.separator, ends, s->lines * width))
        return false;

    /* If each row ends in a line feed, those are all the line ends, and the others separate. */
    for (const size_t *last = starts + s->lines; starts < last; starts++, ends += width) {
        const uint32_t feed = ends[width - 1];
        if (text[feed] != '\n' || !starts_plainly(text + start)) return false;
        *starts = offset + start;
        for (int k = 0; k < width - 1; k++) ends[k] -= start;
        ends[width - 1] = feed - start - (text[feed - 1] == '\r');
        start = feed + 1;
    }
    return start == size;
}

/* Splits rows until one is not plain. */
static void split_records(const table *t, table_stretch *s)
{
    const int width = t->layout.width;
    const char *line = s->start;
    int64_t row = s->first_row;
    for (; row < s->first_row + s->lines && s->end - line >= 2 && starts_plainly(line); row++) {
        const record r = record_split(line, text_end(t->text), t->layout.separator,
                                      t->ends + row * width, width);
        if (r.count != width || r.doubled_quotes || r.open_quote || r.next - line > UINT32_MAX)
            break;
        t->starts[row] = (size_t)(line - t->text.start);
        line = r.next;
    }
    s->plain_rows = row - s->first_row;
    s->rest = line;
}

static void split_stretch(const table *t, table_stretch *s)
{
    if (s->lines == 0) return;
    s->plain_rows = s->lines;
    s->rest = s->end;
    if (!split_bare(t, s)) split_records(t, s);
}

void table_stretches_split(const table *t, table_stretches *stretches)
{
#pragma omp parallel for if (stretches->count >= STRETCHES_FOR_THREADS)
    for (int k = 0; k < stretches->count; k++) split_stretch(t, &stretches->items[k]);
}

void table_stretch_take(table *t, const table_stretch *stretch)
{
    const int64_t width = t->layout.width, from = stretch->first_row;
    const size_t count = (size_t)stretch->plain_rows;
    if (from != t->rows && count > 0) {
        memmove(t->starts + t->rows, t->starts + from, count * sizeof *t->starts);
        memmove(t->ends + t->rows * width, t->ends + from * width,
                count * (size_t)width * sizeof *t->ends);
    }
    t->rows += stretch->plain_rows;
}
