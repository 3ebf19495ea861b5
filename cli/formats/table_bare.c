#include "formats/table_bare.h"

#include "formats/byte_blocks.h"
#include "widest_vectors.h"

static inline bool is_content(char c)
{
    return ascii_is_digit(c) || ascii_is_letter(c) || (uint8_t)c >= 0x80;
}

/* Such a line is not blank, a comment, a rule or separators alone. */
static inline bool is_row(const char *line, const char *end)
{
    if (is_content(line[line[0] == '-'])) return true;
    return (line[0] == ',' || line[0] == ';') && is_content(end[-1 - (end[-1] == '\r')]);
}

/* Lists the places of its separators and line feeds. Says whether there are just `count`. */
__attribute__((always_inline)) static inline bool list_cell_ends(table_text lines, char separator,
                                                                 uint32_t *ends, int64_t count)
{
    enum { AT_ONCE = 4 };

    const uint32_t *last = ends + count, size = (uint32_t)lines.length;
    uint32_t at = 0;
    for (; size - at >= 64; at += 64) {
        uint64_t hits = blocks_find(lines.start + at, separator, '\n');
        if (last - ends < __builtin_popcountll(hits) + AT_ONCE) break;
        /* To store too many costs less than a branch on each, which would be mispredicted. */
        uint32_t *next = ends;
        for (ends += __builtin_popcountll(hits); next < ends; next += AT_ONCE)
            for (int k = 0; k < AT_ONCE; k++, hits &= hits - 1)
                next[k] = at + (uint32_t)__builtin_ctzll(hits | UINT64_C(1) << 63);
    }
    for (; at < size; at++) {
        if (lines.start[at] != separator && lines.start[at] != '\n') continue;
        if (ends == last) return false;
        *ends++ = at;
    }
    return ends == last;
}

WIDEST_VECTORS static bool split_rows(const table *t, table_text lines, int64_t count)
{
    const int width = t->layout.width;
    const char *text = lines.start;
    const size_t offset = (size_t)(text - t->text.start);
    size_t *starts = t->starts + t->rows;
    uint32_t *ends = t->ends + t->rows * width, start = 0;
    if (!list_cell_ends(lines, t->layout.separator, ends, count * width)) return false;

    /* If each row ends in a line feed, those are all the line ends, and the others separate. */
    for (const size_t *last = starts + count; starts < last; starts++, ends += width) {
        const uint32_t feed = ends[width - 1];
        if (text[feed] != '\n' || !is_row(text + start, text + feed)) return false;
        *starts = offset + start;
        for (int k = 0; k < width - 1; k++) ends[k] -= start;
        ends[width - 1] = feed - start - (text[feed - 1] == '\r');
        start = feed + 1;
    }
    return start == lines.length;
}

bool table_append_bare(table *t, table_text lines, int64_t count)
{
    const bool is_bare = t->layout.separator != ' ' && lines.length <= TABLE_MOST_ROW_BYTES &&
                         !memchr(lines.start, '"', lines.length) && split_rows(t, lines, count);
    if (is_bare) t->rows += count;
    return is_bare;
}
