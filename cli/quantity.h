/* Numbers as they are typed on a command line. Neither call reports a failure. */
#ifndef CLI_QUANTITY_H
#define CLI_QUANTITY_H

#include <pentad/core.h>

/* 1000, 1e6 or 2^20. */
bool parse_count(const char *text, int64_t *value);

typedef struct quantity {
    double value; /* Finite, in the unit asked for. */
    bool has_unit;
} quantity;

/* A number, which may end in `unit` or another of its kind, such as mm or ft for "m". `unit` may be
 * NULL. */
bool parse_quantity(const char *text, const char *unit, quantity *out);

#endif
