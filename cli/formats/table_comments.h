/* Finds the names and units of a table's columns in the comments and titles above it. */
#ifndef CLI_FORMATS_TABLE_COMMENTS_H
#define CLI_FORMATS_TABLE_COMMENTS_H

#include "formats/table_survey.h"

typedef enum naming_strength {
    NAMING_NONE,
    NAMING_IN_PROSE, /* As in "the lon and lat of each gauge". */
    NAMING_PLAIN     /* As in "columns: lon lat". */
} naming_strength;

typedef struct comment_names {
    naming_strength strength;
    const char *line;   /* The content of the line that has the names. */
    const char **names; /* One for each column, */
    const char **units; /* and the same, or NULL if no line gives them. */
} comment_names;

/* Searches the text above `end`. Two lines that plainly put a name in two places are an error. */
bool comments_find_names(const survey *v, const char *end, comment_names *out);

#endif
