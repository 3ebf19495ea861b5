/* Numbers as text. Each call needs NUMBER_TEXT_SIZE bytes, and gives the end of what it wrote. */
#ifndef CLI_FORMATS_NUMBER_WRITER_H
#define CLI_FORMATS_NUMBER_WRITER_H

#include "formats/table_writer.h"

/* number_to_text() without the terminator. */
char *number_put_real(char *out, double value, pentad_type type);

char *number_put_unsigned(char *out, uint64_t value);

#endif
