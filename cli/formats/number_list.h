/* Numbers between white space, where the ends of lines mean nothing. */
#ifndef CLI_FORMATS_NUMBER_LIST_H
#define CLI_FORMATS_NUMBER_LIST_H

#include "formats/table.h"

/* Takes the first word off `rest`. It is empty at the end. */
table_text list_next_word(table_text *rest);

int64_t list_count_words(table_text text);

/* Reads every word into `values`. Gives the first that is no number, else an empty one. */
table_text list_read_numbers(table_text text, double *values);

#endif
