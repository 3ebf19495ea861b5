/* Values to reduce, from .npy, raw IQ recordings and tables. */
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "formats/npy.h"
#include "formats/text.h"
#include "reduce/reduce.h"

/* ---- Recordings: no header, I then Q, little-endian ---- */

#define UNSIGNED_BYTE_ZERO 127.5F

static bool has_extension(const input_file *file, const char *usual, const char *other)
{
    return strcmp(file->extension, usual) == 0 || strcmp(file->extension, other) == 0;
}

static bool count_samples(const input_file *file, size_t sample_bytes, int64_t *count)
{
    *count = (int64_t)(file->size / sample_bytes);
    if (file->size % sample_bytes == 0) return true;
    return cli_fail("%s: ends in a partial sample: a %s sample has %zu bytes, and the file %zu; "
                    "it is cut short or has another format",
                    file->name, file->extension, sample_bytes, file->size);
}

static bool read_float_pairs(const input_file *file, reduce_input *out)
{
    int64_t count = 0;
    if (!count_samples(file, pentad_type_size(PENTAD_COMPLEX64), &count)) return false;
    out->values = pentad_vector(file->bytes, PENTAD_COMPLEX64, count);
    out->stored_type = PENTAD_COMPLEX64;
    report_note("%s: read as I, Q pairs of little-endian float32", file->name);
    return true;
}

static bool read_byte_pairs(const input_file *file, reduce_input *out)
{
    int64_t count = 0;
    if (!count_samples(file, 2, &count) || !cli_array(PENTAD_COMPLEX64, 1, &count, &out->values))
        return false;
    float *parts = out->values.data;
    for (size_t k = 0; k < file->size; k++) parts[k] = (float)file->bytes[k] - UNSIGNED_BYTE_ZERO;
    out->stored_type = PENTAD_UINT8;
    report_note("%s: read as I, Q pairs of unsigned bytes, each minus %g and unscaled", file->name,
                UNSIGNED_BYTE_ZERO);
    return true;
}

/* ---- Tables ---- */

/* Columns from 0. `imaginary` is -1 for real values. */
typedef struct column_choice {
    int real, imaginary;
} column_choice;

static const char *column_label(const table *t, int column)
{
    return table_has_header(t) ? cli_format("\"%s\"", table_heading(t, column))
                               : cli_format("%d", column + 1);
}

static bool pick_columns(const table *t, const char *columns, column_choice *choice)
{
    const char *comma = strchr(columns, ',');
    if (!comma) return table_pick(t, "--column", columns, &choice->real);
    if (strchr(comma + 1, ','))
        return cli_fail_usage("--column %s names more than two; give one, REAL,IMAGINARY or all",
                              columns);
    const char *first = cli_format("%.*s", (int)(comma - columns), columns);
    return table_pick(t, "--column", first, &choice->real) &&
           table_pick(t, "--column", comma + 1, &choice->imaginary);
}

/* Amounts such as $5 may be the very values that are wanted, and the numbers beside them ids. */
static bool check_other_columns(const input_file *file, const table *t)
{
    for (int column = 0; column < table_columns(t); column++) {
        if (table_column_seems_numeric(t, column)) continue;
        const int64_t row = table_find_near_number(t, column);
        if (row >= 0)
            return cli_fail("%s: line %" PRId64 ", column %s: \"%s\" is not a plain number; remove "
                            "the signs, units or brackets, or choose another column with --column",
                            file->name, table_line(t, row), column_label(t, column),
                            text_excerpt(table_cell(t, row, column)));
    }
    return true;
}

/* Spaces split 1 + 2i into three columns, of which the middle one is signs. */
static bool check_for_split_complex(const input_file *file, const table *t)
{
    for (int column = 1; column + 1 < table_columns(t); column++) {
        const table_text cell = table_cell(t, 0, column);
        if ((text_is(cell, "+") || text_is(cell, "-")) && table_separator(t) == ' ' &&
            table_column_is_complex(t, column + 1))
            return cli_fail("%s: line %" PRId64 ": spaces split a complex number into columns; "
                            "write it as 1+2i, or give its parts as two columns or as .npy",
                            file->name, table_line(t, 0));
    }
    return true;
}

/* The only numeric column, or two whose headings say that they are the parts of one. */
static bool guess_columns(const input_file *file, const table *t, column_choice *choice)
{
    if (table_columns(t) == 1) return true;
    int numeric = 0;
    for (int column = 0; column < table_columns(t); column++) {
        if (!table_column_seems_numeric(t, column)) continue;
        choice->real = column;
        numeric++;
    }
    if (numeric <= 1 && !check_other_columns(file, t)) return false;
    if (numeric == 1) return true;
    if (numeric == 0) return cli_fail("%s: no column holds numbers", file->name);

    if (!table_find(t, (const char *const[]){"re", "real", "i", NULL}, &choice->real) ||
        !table_find(t, (const char *const[]){"im", "imag", "imaginary", "q", NULL},
                    &choice->imaginary))
        return false;
    if (numeric == 2 && choice->real >= 0 && choice->imaginary >= 0) return true;
    return cli_fail("%s: %d columns hold numbers; choose with --column NAME (or its number), "
                    "--column REAL,IMAGINARY or --column all",
                    file->name, numeric);
}

static bool is_written_as_int64(table_text cell)
{
    char text[sizeof "-9223372036854775808"] = "";
    if (cell.length >= sizeof text) return false;
    memcpy(text, cell.start, cell.length);
    char *end = NULL;
    errno = 0;
    (void)strtoll(text, &end, 10);
    return errno == 0 && *end == '\0';
}

/* Whether a column of whole numbers, such as time stamps, may have lost digits as float64. */
static bool needs_int64(const table *t, int column, const double *values)
{
    bool is_wide = false;
    for (int64_t row = 0; row < table_rows(t); row++) is_wide |= fabs(values[row]) >= 0x1p53;
    for (int64_t row = 0; is_wide && row < table_rows(t); row++)
        if (!is_written_as_int64(table_cell(t, row, column))) return false;
    return is_wide;
}

static bool read_complex_column(const input_file *file, const table *t, int column,
                                pentad_array *values)
{
    report_note("%s: read column %s, from line %" PRId64 ", as complex128", file->name,
                column_label(t, column), table_line(t, 0));
    return cli_array(PENTAD_COMPLEX128, 1, (int64_t[]){table_rows(t)}, values) &&
           table_complex_numbers(t, column, values);
}

static bool read_columns(const input_file *file, const table *t, column_choice choice,
                         pentad_array *values)
{
    const bool is_complex = choice.imaginary >= 0;
    if (!is_complex && table_column_is_complex(t, choice.real))
        return read_complex_column(file, t, choice.real, values);
    const int columns[] = {choice.real, choice.imaginary};
    const int64_t shape[] = {table_rows(t), is_complex ? 2 : 1};
    pentad_array parts;
    if (!cli_array(PENTAD_FLOAT64, 2, shape, &parts)) return false;
    for (int k = 0; k < (is_complex ? 2 : 1); k++) {
        const pentad_array part = pentad_array_select(&parts, 1, k);
        if (!table_numbers(t, columns[k], &part, NULL)) return false;
    }
    *values = pentad_vector(parts.data, is_complex ? PENTAD_COMPLEX128 : PENTAD_FLOAT64, shape[0]);
    if (!is_complex && needs_int64(t, choice.real, parts.data)) {
        values->type = PENTAD_INT64;
        if (!table_integers(t, choice.real, values, NULL)) return false;
    }

    const char *what = cli_format("column %s", column_label(t, choice.real));
    if (is_complex) what = cli_format("%s + i column %s", what, column_label(t, choice.imaginary));
    report_note("%s: read %s, from line %" PRId64 ", as %s", file->name, what, table_line(t, 0),
                pentad_type_name(values->type));
    return true;
}

static bool read_every_column(const input_file *file, const table *t, pentad_array *values)
{
    bool is_complex = false;
    for (int column = 0; column < table_columns(t) && !is_complex; column++)
        is_complex = table_column_is_complex(t, column);
    report_note("%s: read every column, from line %" PRId64 ", as %s", file->name, table_line(t, 0),
                is_complex ? "complex128" : "float64");
    if (!is_complex) return table_matrix(t, values);

    if (!cli_array(PENTAD_COMPLEX128, 2, (int64_t[]){table_rows(t), table_columns(t)}, values))
        return false;
    for (int column = 0; column < table_columns(t); column++) {
        const pentad_array part = pentad_array_select(values, 1, column);
        if (!table_complex_numbers(t, column, &part)) return false;
    }
    return true;
}

static bool read_table(const input_file *file, const char *columns, pentad_array *values)
{
    static const table_hints hints = {
        .one_column_is_usual = true,
        .binary_advice = "give a raw IQ recording as a file named .cf32 (float32 pairs) or .cu8 "
                         "(byte pairs), and other data as .npy or CSV"};
    const table *t = table_read(file, &hints);
    if (!t || !check_for_split_complex(file, t)) return false;
    if (columns && strcmp(columns, "all") == 0) return read_every_column(file, t, values);
    column_choice choice = {0, -1};
    return (columns ? pick_columns(t, columns, &choice) : guess_columns(file, t, &choice)) &&
           read_columns(file, t, choice, values);
}

bool reduce_read(const input_file *file, const char *columns, reduce_input *out)
{
    *out = (reduce_input){.name = file->name};

    if (npy_matches(file)) {
        if (!npy_read(file, &out->values)) return false;
    } else {
        /* The second names are Universal Radio Hacker's. */
        if (has_extension(file, ".cf32", ".complex")) return read_float_pairs(file, out);
        if (has_extension(file, ".cu8", ".complex16u")) return read_byte_pairs(file, out);
        out->is_table = true;
        if (!read_table(file, columns, &out->values)) return false;
    }
    out->stored_type = out->values.type;
    return true;
}
