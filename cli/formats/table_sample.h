/* The head of a text table, split at one separator, with what each cell seems to be. */
#ifndef CLI_FORMATS_TABLE_SAMPLE_H
#define CLI_FORMATS_TABLE_SAMPLE_H

#include "formats/table_record.h"

typedef enum cell_kind {
    CELL_MISSING,
    CELL_NUMBER,
    CELL_FIGURES, /* Too like a number to be a name: a date, an id or a damaged value. */
    CELL_WORD,
    CELL_KINDS
} cell_kind;

cell_kind cell_kind_of(table_text cell);

/* A record that is neither blank, a comment nor a rule. */
typedef struct sample_row {
    record record;
    int count;
    int filled; /* Up to the last cell that is not empty. */
    uint32_t *ends;
    int kinds[CELL_KINDS]; /* How many of each. */
    bool torn;             /* Some cell seems to be numbers joined by another separator. */
    bool names_mend;       /* But not if it stands under a row of names. */
    bool after_gap;        /* A blank line or a rule is above it. */
    bool is_title;         /* Beyond doubt, whatever its cells are. */
    const char *comment;   /* The content of the last comment since the row above, or NULL. */
} sample_row;

/* Its memory is the arena's. */
typedef struct sample {
    const char *name; /* Of the file. */
    table_text text;
    char separator;
    sample_row *rows;
    int count;
    int first_voter; /* The rows above it are likely titles. */
    int width;       /* The number of cells that the rows of data agree on. */
    int score;       /* How well the separator suits them. */
} sample;

bool sample_take(const char *name, table_text text, char separator, sample *out);

/* Splits and sorts the cells of a record that is within the limits. */
bool sample_row_of(record r, const char *end, char separator, sample_row *out);

static inline table_text sample_cell(const sample_row *row, int column)
{
    return record_cell(row->record.start, row->ends, column);
}

/* The row's first line, trimmed. */
static inline table_text sample_line(const sample_row *row)
{
    return text_trim(line_text(row->record.start, row->record.next));
}

static inline bool sample_row_has_figures(const sample_row *row)
{
    return row->kinds[CELL_NUMBER] + row->kinds[CELL_FIGURES] > 0;
}

#endif
