/* The syntax of a text table: lines, comments, separators and quotes. */
#ifndef CLI_FORMATS_TABLE_RECORD_H
#define CLI_FORMATS_TABLE_RECORD_H

#include "formats/text.h"

/* In the order in which they win a tie. A space stands for any run of white space. */
#define TABLE_SEPARATORS "\t;,| "

enum {
    TABLE_MOST_ROW_BYTES = 1 << 27,
    TABLE_MOST_COLUMNS = 1 << 25,
    TABLE_MOST_LEADING_BYTES = 1 << 24 /* Of comments and blank lines above the first row. */
};

typedef enum line_kind {
    LINE_BLANK,
    LINE_COMMENT, /* After #, %, ! or //; or a Markdown fence. */
    LINE_CELLS
} line_kind;

/* One line of cells, or more where quotes hold line ends. */
typedef struct record {
    const char *start, *next;
    int64_t count;
    bool doubled_quotes; /* Some cell has "" for ". */
    bool open_quote;     /* A quote never closes, and was taken as an ordinary character. */
} record;

/* What starts at `at`. For a comment, `content` is what follows its mark. */
line_kind line_kind_at(const char *at, const char *end, const char **content);

/* The rest of the line, without its end. */
table_text line_text(const char *at, const char *end);

const char *line_after(const char *at, const char *end);

/* How many lines end between the two places. */
int64_t lines_between(const char *from, const char *to);

/* Whether the line is a rule, such as "-----" or "|:--|--:|". */
bool line_is_rule(table_text line);

/* Splits a record, and stores where its first `capacity` cells end, counted from its start. */
record record_split(const char *at, const char *end, char separator, uint32_t *ends, int capacity);

static inline bool record_is_within_limits(const record *r)
{
    return r->next - r->start <= TABLE_MOST_ROW_BYTES && r->count <= TABLE_MOST_COLUMNS;
}

/* Reports a record that is not, of which `cells` were counted. Gives false. */
bool record_refuse_size(const char *name, int64_t line, int64_t cells);

table_text text_trim_slowly(table_text text);

/* Without the spaces round it, which may be no-break ones. */
static inline table_text text_trim(table_text text)
{
    bool tight = text.length && (signed char)text.start[0] > ' ' &&
                 (signed char)text.start[text.length - 1] > ' ';
    return tight ? text : text_trim_slowly(text);
}

static inline bool text_is_quoted(table_text text)
{
    return text.length >= 2 && text.start[0] == '"' && text.start[text.length - 1] == '"';
}

/* All that lies between two separators. */
static inline table_text record_whole_cell(const char *start, const uint32_t *ends, int column)
{
    return text_between(start + (column ? ends[column - 1] + 1 : 0), start + ends[column]);
}

/* A cell with its quotes, if it has any. */
static inline table_text record_raw_cell(const char *start, const uint32_t *ends, int column)
{
    return text_trim(record_whole_cell(start, ends, column));
}

static inline table_text record_cell(const char *start, const uint32_t *ends, int column)
{
    table_text cell = record_raw_cell(start, ends, column);
    return text_is_quoted(cell) ? text_trim((table_text){cell.start + 1, cell.length - 2}) : cell;
}

/* Turns each "" into " in place, and gives the new length. */
size_t undouble_quotes(char *text, size_t length);

#endif
