/* Files in memory, and checks on the command's errors. */
#ifndef TESTS_FORMATS_FIXTURES_H
#define TESTS_FORMATS_FIXTURES_H

#include <stdio.h>
#include <string.h>

#include "arena.h"
#include "error.h"
#include "formats/table.h"
#include "support.h"

/* A test after which the arena is empty and the error forgotten. */
#define format_test(test) cmocka_unit_test_teardown(test, release_everything)
int release_everything(void **state);

/* A file named "data", in a block of just its size so that ASan sees any read past it. */
input_file file_of_bytes(const void *bytes, size_t size);
input_file file_of(const char *text);

/* A stream into memory. Closing it gives what was written, with a terminator after it. */
FILE *capture_begin(void);
input_file capture_end(FILE *stream);

/* The table in `text`, which must be readable. */
const table *table_of(const char *text, const table_hints *hints);

/* A column as numbers, or NULL after an error. */
double *numbers_of(const table *t, int column, bool *missing);

/* The call failed, with `words` in its message. The error is then forgotten. */
#define assert_refused(call, words) check_refused(!(call), words, __FILE__, __LINE__)
void check_refused(bool failed, const char *words, const char *file, int line);

#define assert_contains(text, words) check_contains(text, words, __FILE__, __LINE__)
void check_contains(const char *text, const char *words, const char *file, int line);

#endif
