/* The one writer of text tables. Numbers read back to the same bits. */
#ifndef CLI_FORMATS_TABLE_WRITER_H
#define CLI_FORMATS_TABLE_WRITER_H

#include <stdio.h>

#include "formats/table.h"

#define NUMBER_TEXT_SIZE 32

typedef struct table_column {
    const char *heading; /* NULL in all columns leaves the header out. */
    pentad_array values; /* A real host vector, with any stride. */
    bool hexadecimal;    /* Integers as 0x and 16 digits, which spreadsheets leave alone. */
    const bool *missing; /* If not NULL, the rows whose cell stays empty. */

    /* Either of these makes text of an integer. No text is an empty cell. */
    const char *const *labels; /* It picks one. A negative value picks none. */
    size_t (*spell)(int64_t value, int form, char text[NUMBER_TEXT_SIZE]); /* Gives the length. */
    int form;
} table_column;

typedef struct table_content {
    const table *kept; /* If not NULL, an input whose columns come first, row for row. */
    const table_column *columns;
    int column_count;
} table_content;

/* `separator` is ',', '\t' or ' '. The caller checks the stream for errors. */
bool table_write(FILE *stream, char separator, const table_content *content);

/* Collective: has the leader note what writing has had to change on any rank. */
bool table_gather_notes(void);

/* A host array of rank 2 at most, without a header. A complex value takes two columns. */
bool table_write_array(FILE *stream, char separator, const pentad_array *array);

/* The shortest decimal that reads back as `value` in `type`, float32 or float64. */
void number_to_text(double value, pentad_type type, char text[NUMBER_TEXT_SIZE]);

#endif
