/* JSON that is too long to hold as Jansson's values: text that grows, with tables' rows in it. */
#ifndef CLI_FORMATS_JSON_TEXT_H
#define CLI_FORMATS_JSON_TEXT_H

#include "formats/table_writer.h"

/* Starts as zeros. Its memory is the arena's. */
typedef struct json_text {
    char *bytes; /* Terminated. */
    size_t length, capacity;
    bool failed; /* Memory ran out, which was reported. */
} json_text;

/* As it is. */
void json_text_put(json_text *text, const char *raw);

/* In quotes. A byte that is not UTF-8 becomes the replacement character. */
void json_text_put_string(json_text *text, table_text string);

/* The shortest decimal that reads back as the float32 or float64, or null if it is not finite. */
void json_text_put_real(json_text *text, double value, pentad_type type);

/* How a table's rows become the members of objects. Its memory is the arena's. */
typedef struct json_members {
    const table_content *content;
    const char **keys; /* Of the kept columns and then the others; all distinct. */
    bool *is_numeric;  /* Of the kept columns. A caller may clear it. */
    int count, kept_count;
} json_members;

/* A kept column is numeric if JSON would lose nothing of it, such as the zeros of 007. */
bool json_members_plan(const table_content *content, json_members *out);

/* `"key":value`, with commas between. */
void json_text_put_members(json_text *text, const json_members *members, int64_t row);

#endif
