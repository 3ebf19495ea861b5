/* What the differences fit. Each finder adds a pattern only if chance is unlikely to explain it. */
#ifndef CLI_COMPARE_DIAGNOSIS_H
#define CLI_COMPARE_DIAGNOSIS_H

#include "compare/comparison.h"

typedef enum pattern {
    PATTERN_ROUNDING,
    PATTERN_ZERO,
    PATTERN_CONSTANT,
    PATTERN_NAN,
    PATTERN_PREFIX,
    PATTERN_FIRST_ROWS,
    PATTERN_ONE_PER_BLOCK,
    PATTERN_BORDER,
    PATTERN_LAST_TILE,
    PATTERN_PERIODIC,
    PATTERN_TRANSPOSED,
    PATTERN_FLIPPED,
    PATTERN_SHIFTED,
    PATTERN_FACTOR,
    PATTERN_SIGN,
    PATTERN_CONJUGATE,
    PATTERN_ADDED_CONSTANT,
    PATTERN_COMPONENT,
    PATTERN_LOW_COUNTS,
    PATTERN_COUNT
} pattern;

typedef struct pattern_words {
    const char *name; /* In JSON. */
    const char *title, *cause;
} pattern_words;

extern const pattern_words pattern_table[PATTERN_COUNT];

typedef struct finding {
    pattern pattern;
    const char *evidence;
} finding;

typedef struct diagnosis {
    const comparison *c;
    finding findings[PATTERN_COUNT]; /* Several only where the evidence cannot tell them apart. */
    int count;
    bool is_fill; /* All wrong values are the same, as those that were never written would be. */
} diagnosis;

diagnosis diagnose(const comparison *c);

/* ---- For the finders, which give whether they added one ---- */

bool diagnosis_add(diagnosis *d, pattern found, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* A rule that all wrong values follow, wherever they are. */
typedef struct value_rule {
    pattern pattern;
    const char *text; /* Such as "0" or "minus the right one". NULL if there is no rule. */
    bool is_fill;
    bool is_everywhere; /* Few values escape it, so their places need no explaining. */
    bool is_telling;    /* Enough follow it to name it on its own. */
} value_rule;

value_rule find_value_rule(const comparison *c);
bool find_low_counts(diagnosis *d);
bool find_wrong_part(diagnosis *d); /* Real or imaginary. */
bool find_move(diagnosis *d);
bool find_region(diagnosis *d);
bool find_period(diagnosis *d);

#endif
