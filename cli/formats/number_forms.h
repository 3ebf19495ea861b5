/* Cells that hold more than one plain number. */
#ifndef CLI_FORMATS_NUMBER_FORMS_H
#define CLI_FORMATS_NUMBER_FORMS_H

#include "formats/number_reader.h"

enum { UNGROUPED_SIZE = 64 };

/*
 * Takes out separators of thousands that cannot be a decimal mark, as in 1,234.5, 1.234,5 and
 * 1'234, by way of `room`. Any other text comes back as it is.
 */
table_text number_ungrouped(table_text text, char room[UNGROUPED_SIZE]);

/* Whether `text` is a number with such separators. */
bool number_parse_grouped(table_text text, parsed_number *out);

/* Whether `text` has an imaginary part, as in 2j, 1+2i or (1e0-2e0j), and decimal points if any. */
bool number_parse_complex(table_text text, double parts[2]);

/* number_magnitude_as_float32() of part 0 or 1 of such a number, or of a real one. */
float number_part_as_float32(table_text text, int part);

/* Whether `text` is a number with something attached, as in $5, 5%, [1.5 or 5 kg. Dates are not. */
bool number_is_near(table_text text);

#endif
