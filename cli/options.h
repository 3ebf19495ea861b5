/* Options are rows of a table, which drives parsing, --help, completion and the manual page. */
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include <pentad/core.h>

typedef enum option_kind {
    OPTION_FLAG,
    OPTION_INTEGER, /* 1000, 1e6 or 2^20. */
    OPTION_NUMBER,  /* Finite. With a `unit` it may carry one: 5MHz, -19mm. */
    OPTION_NUMBERS, /* The same, separated by commas; or MIN:MAX:N, which is spelled out. */
    OPTION_RANGE,   /* MIN:MAX:N, both ends included. */
    OPTION_CHOICE,  /* One of the words of `value`, which are separated by '|'. */
    OPTION_TEXT
} option_kind;

typedef enum option_limit {
    OPTION_ANY,
    OPTION_NOT_NEGATIVE,
    OPTION_POSITIVE,
    OPTION_BETWEEN /* `least` to `most`, both included. */
} option_limit;

/* A table ends with a row of zeros. */
typedef struct option {
    const char *name; /* "level" for --level. A single letter takes one dash or two. */
    option_kind kind;
    /* Its placeholder in --help. With FILE in it, shells complete names; FILE alone is an input. */
    const char *value;
    const char *help;
    const char *preset;      /* The default, as a user would type it. */
    const char *mistaken_as; /* What other programs call it, for a suggestion. */
    bool required;
    bool repeatable;
    bool one_dash;    /* Shown as -n rather than --n. */
    const char *unit; /* "m", "s", "Hz", "m/s", "deg", "dB" or "%". */
    option_limit limit;
    double least, most;
} option;

typedef struct option_range {
    double first, last;
    int64_t count;
} option_range;

typedef struct option_list {
    const double *values;
    int64_t count;
} option_list;

/* What was typed, checked against some tables. */
typedef struct option_values option_values;

/* Whether the user typed it, as opposed to its default applying. This also reads a flag. */
bool option_given(const option_values *values, const char *name);

/* The value typed, else the default, else zero or NULL. Quantities are SI, and angles degrees. */
int64_t option_integer(const option_values *values, const char *name);
double option_number(const option_values *values, const char *name);
option_list option_numbers(const option_values *values, const char *name);
option_range option_span(const option_values *values, const char *name);
const char *option_text(const option_values *values, const char *name);

/* The position of the chosen word among the option's choices, or -1. */
int option_choice(const option_values *values, const char *name);

/* A choice among f16, f32 and f64, as a type; PENTAD_TYPE_AUTO if there is none. */
pentad_type option_precision(const option_values *values, const char *name);

/* Every value typed for an option of text, in order; NULL past the last. */
const char *option_text_at(const option_values *values, const char *name, int position);

/* The arguments that are not options, in order; NULL past the last. */
const char *option_operand(const option_values *values, int position);

/* The text up to the next separator, which `*rest` moves past; NULL after the last. */
const char *option_next_field(const char **rest, char separator);

/* "--level" or "-n". */
const char *option_spelling(const option *o);

/* "1e-6 to 0.1", for OPTION_BETWEEN. */
const char *option_bounds(const option *o);

/* `tables` and `argv` end with NULL. `command` is for messages. Faults are usage errors. */
option_values *options_parse(const option *const *tables, const char *command, int argc,
                             char **argv);

#endif
