/* Text that a spreadsheet would run is written after a guard, which the reader takes off again. */
#ifndef CLI_FORMATS_TABLE_FORMULA_H
#define CLI_FORMATS_TABLE_FORMULA_H

#include "formats/text.h"

#define FORMULA_GUARD '\''

/* Also if it only looks guarded, so that every text reads back as it was. Numbers need none. */
bool formula_needs_guard(table_text text);

static inline table_text formula_unguarded(table_text text)
{
    const bool is_guarded =
        text.length && *text.start == FORMULA_GUARD && formula_needs_guard(text);
    return is_guarded ? (table_text){text.start + 1, text.length - 1} : text;
}

#endif
