/* What each row at the head of a table can be, judged by the columns that hold numbers. */
#ifndef CLI_FORMATS_TABLE_SURVEY_H
#define CLI_FORMATS_TABLE_SURVEY_H

#include "formats/table_sample.h"

typedef struct survey {
    sample sample;
    bool *numeric; /* For each column, whether it has mostly figures. */
    int numeric_count;
} survey;

/* Fills `numeric` from the sample. */
bool survey_columns(survey *v);

/* The first row that has figures in most numeric columns and no words there, or the next best. */
int survey_first_sure_row(const survey *v);

/* Whether row `i` can be the header. If so, `out` has it split into names. */
bool survey_is_header(const survey *v, int i, sample_row *out);

/* The same for a comment, where numpy.savetxt puts the header. `comment` may be NULL. */
bool survey_header_in_comment(const survey *v, const char *comment, sample_row *out);

/* Whether a header leaves out the column that numbers the rows from `below` on, as R's does. */
bool survey_omits_index(const survey *v, const sample_row *row, int below);

bool survey_is_unit(table_text cell);
bool survey_is_units(const survey *v, const sample_row *row);

/* Whether a word, such as "of", belongs to prose. */
bool survey_is_joiner(table_text word);

/* Whether a row that is no header may be data, if damaged, rather than a title. */
bool survey_may_be_data(const survey *v, const sample_row *row);

/* Whether a row of full width has a word in a numeric column. */
bool survey_has_stray_word(const survey *v, const sample_row *row);

/* Whether the first row is 0, 1, 2 and so on, as pandas names an array's columns. */
typedef enum column_numbers { NUMBERS_NO, NUMBERS_POSSIBLE, NUMBERS_LIKELY } column_numbers;

column_numbers survey_column_numbers(const survey *v, int first);

#endif
