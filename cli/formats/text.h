/* Text in any common encoding, as UTF-8. Nothing here depends on the locale. */
#ifndef CLI_FORMATS_TEXT_H
#define CLI_FORMATS_TEXT_H

#include <string.h>

#include "formats/table.h"

/*
 * Takes UTF-8, UTF-16 and Windows-1252, and drops a byte-order mark. Binary data is an error, which
 * ends with `advice` unless that is NULL.
 */
bool text_decode(const input_file *file, const char *advice, table_text *out);

/* The same for a file that comes in pieces. It starts as zeros but for what is known. */
typedef struct text_decoder {
    const char *name, *advice;
    int64_t position; /* How many bytes of the file it has used. */
    int utf16_high_byte;
    bool is_windows_1252;
    bool is_known_utf8; /* The caller has seen text_is_utf8() hold throughout. */
} text_decoder;

/* Replaces the bytes at `position` by their text. All but the last piece have 4,096 or more. */
bool text_decode_piece(text_decoder *decoder, bool is_last, table_text *text);

bool text_is_utf16(table_text head);

/* Whether it starts as a table. Floats or 64-bit integers have bytes of every kind, so cannot. */
bool text_seems_likely(const input_file *file);

/* Whether it is valid, and has no zero byte. */
bool text_is_utf8(table_text text);

/* The bytes in the valid UTF-8 character at `at`, or 0 if there is none. */
int utf8_length(const char *at, const char *end);

bool text_starts_with(table_text text, const char *prefix);

/* Whether `text` is `word`, which is in lower case, in any letter case. */
bool text_is(table_text text, const char *word);

/* The same for any word of a list that ends with NULL. */
bool text_is_one_of(table_text text, const char *const *words);

/* Whether `text` has any of the bytes of `set`. */
bool text_has_any(table_text text, const char *set);

/* A terminated copy in the arena. */
char *text_copy(table_text text);

/* The start of `text` on one line and without control characters, for a message. */
const char *text_excerpt(table_text text);

/* A list for a message, with an excerpt of one more item; or, once it is long, with "..." alone. */
const char *text_listed(const char *list, const char *item);

/* The bytes of the control character at `at`, which a terminal might obey, or 0 for any other. */
int text_control_length(const char *at, const char *end);

/* Makes one line for a terminal: a control character becomes a space, and a stray byte '?'. */
void text_make_printable(char *text);

static inline table_text text_of(const char *string)
{
    return (table_text){string, strlen(string)};
}

static inline table_text text_between(const char *start, const char *end)
{
    return (table_text){start, (size_t)(end - start)};
}

static inline const char *text_end(table_text text)
{
    return text.start + text.length;
}

static inline bool ascii_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline char ascii_lower(char c)
{
    return (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
}

static inline bool ascii_is_letter(char c)
{
    return ascii_lower(c) >= 'a' && ascii_lower(c) <= 'z';
}

static inline bool ascii_is_blank(char c)
{
    return c == ' ' || c == '\t';
}

static inline bool ascii_is_line_end(char c)
{
    return c == '\n' || c == '\r';
}

#endif
