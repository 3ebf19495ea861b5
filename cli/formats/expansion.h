/* How far a file may expand as it is read. docs/limits.md gives the rule. */
#ifndef CLI_FORMATS_EXPANSION_H
#define CLI_FORMATS_EXPANSION_H

#include <stdbool.h>

/* Whether so few bytes stand for so many that reading them would tie up the machine. */
bool expansion_is_excessive(double stored, double expanded);

/* Refuses such a file. `subject` is "NAME:" or "NAME: PART". */
bool expansion_check(const char *subject, double stored, double expanded);

#endif
