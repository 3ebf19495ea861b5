/* Cells that hold more than one plain number. */
#ifndef CLI_FORMATS_NUMBER_FORMS_H
#define CLI_FORMATS_NUMBER_FORMS_H

#include "formats/table.h"

/* Whether `text` has an imaginary part, as in 2j, 1+2i or (1e0-2e0j), and decimal points if any. */
bool number_parse_complex(table_text text, double parts[2]);

/* number_magnitude_as_float32() of part 0 or 1 of such a number, or of a real one. */
float number_part_as_float32(table_text text, int part);

/* Whether `text` is a number with something attached, as in $5, 5%, [1.5 or 5 kg. Dates are not. */
bool number_is_near(table_text text);

#endif
