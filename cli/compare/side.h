/* One of the two arrays of a comparison, from a .npy file, a table or raw bytes. */
#ifndef CLI_COMPARE_SIDE_H
#define CLI_COMPARE_SIDE_H

#include <complex.h>

#include "formats/element.h"
#include "formats/table.h"

/* The most that may hold quantities of different sizes, such as masses and speeds, as no grid does.
 */
enum { MOST_COLUMNS = 64, MOST_UNNAMED_COLUMNS = 8 };

/* How far a number in a table may be from the one that was printed. */
typedef struct print_error {
    double absolute, relative;
} print_error;

/* Its memory is the arena's. */
typedef struct side {
    const char *name;
    pentad_array array;          /* Contiguous, and of no 16-bit floating type. */
    pentad_type precision;       /* The real type whose rounding the values have. */
    bool states_precision;       /* An option gave it, so it is not inferred. */
    const char *const *headings; /* Of the last axis, or NULL. */

    int columns_left_out;

    /* Of a table. */
    const table *table;
    const int *columns; /* Those of the table that `array` has. */
    int column_count;
    print_error printed;
    const char *print_text;   /* "6 decimals", if that matters. */
    const bool *is_integer;   /* Of each of `columns`: whether it is written as integers, */
    const long double *exact; /* whose 64 bits are then kept here. */
} side;

/* What the options say of a file. Either may be NULL. */
typedef struct side_request {
    const char *type, *shape;
    const char *type_option, *shape_option; /* Their names, for messages. */
} side_request;

bool side_read(const char *path, const side_request *request, side *out);
bool side_of_npy(const input_file *file, side *out);

/* Keeps some columns of a (rows, columns) array, in the order given. */
bool side_take_columns(side *s, const int *columns, int count);

/* Reads the table's `columns`, of which there are `count`, into `array`. */
bool side_read_columns(side *s, int count);

static inline double complex side_value(const side *s, int64_t at)
{
    const void *data = s->array.data;
    switch (s->array.type) {
    case PENTAD_FLOAT32: return ((const float *)data)[at];
    case PENTAD_FLOAT64: return ((const double *)data)[at];
    case PENTAD_COMPLEX64: return ((const float complex *)data)[at];
    case PENTAD_COMPLEX128: return ((const double complex *)data)[at];
    default: return element_real(&s->array, at);
    }
}

static inline bool side_is_integer_at(const side *s, int64_t at)
{
    return s->is_integer ? s->is_integer[at % s->column_count]
                         : pentad_type_is_integer(s->array.type);
}

/* Whether it has integers that a double could not hold. */
static inline bool side_is_wide(const side *s)
{
    return s->exact || s->array.type == PENTAD_INT64 || s->array.type == PENTAD_UINT64;
}

static inline long double side_exact_value(const side *s, int64_t at)
{
    if (s->exact) return s->exact[at];
    if (s->array.type == PENTAD_INT64) return ((const int64_t *)s->array.data)[at];
    if (s->array.type == PENTAD_UINT64) return ((const uint64_t *)s->array.data)[at];
    return creal(side_value(s, at));
}

static inline double magnitude(double complex z)
{
    return cimag(z) == 0 ? fabs(creal(z)) : cabs(z);
}

static inline bool is_nan(double complex z)
{
    return isnan(creal(z)) || isnan(cimag(z));
}

static inline bool is_finite(double complex z)
{
    return isfinite(creal(z)) && isfinite(cimag(z));
}

#endif
