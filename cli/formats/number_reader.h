/* Numbers as people and programs write them, whatever the locale. */
#ifndef CLI_FORMATS_NUMBER_READER_H
#define CLI_FORMATS_NUMBER_READER_H

#include "formats/table.h"

typedef struct parsed_number {
    double value;    /* Correctly rounded. */
    char mark;       /* The decimal mark as written: '.', ',' or none. */
    bool may_group;  /* The mark could as well separate thousands, as in 1,234. */
    bool overflowed; /* Finite as written, but beyond float64. */
} parsed_number;

/*
 * Whether all of `text` is a number: decimal with either mark, an exponent (e, or Fortran's d) and
 * C's suffix f; hexadecimal after 0x; inf or nan.
 */
bool number_parse(table_text text, parsed_number *out);

/* The same, and faster, for a part of `all`, whose other bytes it may look at. */
bool number_parse_within(table_text text, const table_text *all, parsed_number *out);

/* Whether all decimals that round to this float64 round to one finite float32, or it is none. */
bool number_narrows_safely(double value);

/* A finite number that number_parse() takes, without its sign, rounded once to float32. */
float number_magnitude_as_float32(table_text text);

/* Whether `text` is a whole number that int64 holds and that no rounding can have shortened. */
bool number_parse_integer(table_text text, int64_t *out);

/* Whether `text` is a number with its thousands set apart, as in 1,234.5, 1.234.567 or 1 234. */
bool number_has_groups(table_text text);

#endif
