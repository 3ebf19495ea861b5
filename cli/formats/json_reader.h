/* The one reader of JSON files, in any encoding that tables may have and as Python writes them. */
#ifndef CLI_FORMATS_JSON_READER_H
#define CLI_FORMATS_JSON_READER_H

#include <jansson.h>

#include "formats/input.h"

enum { JSON_MOST_DEPTH = 128 };

/* The first character that counts, if it is ASCII. */
char json_first_character(const input_file *file);

/*
 * A list of the texts that follow each other in the file, which lasts as long as the arena's newest
 * blocks. NaN and Infinity are null, and no string has a zero byte. `flags` are Jansson's, and
 * `binary_advice` is as for text_decode().
 */
json_t *json_read_texts(const input_file *file, size_t flags, const char *binary_advice);

#endif
