#include "beamform/tables.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "formats/npy.h"
#include "quantity.h"

/* A file of either kind. */
typedef struct sheet {
    const char *name;
    const table *text;  /* NULL for .npy. */
    pentad_array array; /* Of .npy: contiguous float64. */
    int64_t rows, columns;
} sheet;

/* The axes of an array after the first are all columns. */
static bool open_sheet(const char *path, sheet *out)
{
    input_file file;
    if (!input_open(path, &file)) return false;
    *out = (sheet){.name = file.name};
    if (!npy_matches(&file)) {
        out->text = table_read(&file, &(table_hints){.binary_advice = "use a text table or .npy"});
        if (!out->text) return false;
        out->rows = table_rows(out->text);
        out->columns = table_columns(out->text);
        return true;
    }

    pentad_array *array = &out->array;
    if (!npy_read(&file, array)) return false;
    if (pentad_type_is_complex(array->type) || pentad_array_count(array) == 0)
        return cli_fail("%s: is a %s %s array; a table needs real numbers", file.name,
                        cli_shape_text(array), pentad_type_name(array->type));
    out->rows = array->rank > 1 ? array->shape[0] : 1;
    out->columns = pentad_array_count(array) / out->rows;
    return cli_array_as(array, PENTAD_FLOAT64, array);
}

static bool has_header(const sheet *s)
{
    return s->text && table_has_header(s->text);
}

/* Headings come in any letter case, and no table here is in megametres. */
static bool parse_unit(const char *written, const char *unit, quantity *one)
{
    char text[32];
    snprintf(text, sizeof text, "1 %s", written);
    for (char *c = text; *c; c++) *c = (char)tolower((unsigned char)*c);
    return parse_quantity(text, unit, one);
}

/* From "x (mm)", "x [mm]", "x_mm" or a row of units. */
static const char *written_unit(const sheet *s, int column, const char *unit)
{
    if (!s->text) return "";
    const char *heading = has_header(s) ? table_heading(s->text, column) : "";
    const char *bracket = strpbrk(heading, "([");
    if (bracket) return cli_format("%.*s", (int)strcspn(bracket + 1, ")]"), bracket + 1);

    const char *suffix = strpbrk(heading, "_ /");
    quantity unused;
    if (suffix && parse_unit(suffix + 1, unit, &unused) && unused.has_unit) return suffix + 1;
    const char *below = table_unit(s->text, column);
    below += strspn(below, "([");
    return cli_format("%.*s", (int)strcspn(below, ")]"), below);
}

static bool column_scale(const sheet *s, int column, const char *unit, double *scale)
{
    const char *written = unit ? written_unit(s, column, unit) : "";
    quantity one = {.value = 1};
    if (*written && !parse_unit(written, unit, &one))
        return cli_fail("%s: column %d is in '%s'; use %s, m%s or u%s", s->name, column + 1,
                        written, unit, unit, unit);
    *scale = one.value;
    return true;
}

/* Fills every `stride`th value of `to`. `missing` has room for a column, or is NULL. */
static bool read_column(const sheet *s, int64_t column, const char *unit, bool *missing, double *to,
                        int64_t stride)
{
    double scale = 1;
    pentad_array values = pentad_vector(to, PENTAD_FLOAT64, s->rows);
    values.strides[0] = stride;
    if (s->text && !(column_scale(s, (int)column, unit, &scale) &&
                     table_numbers(s->text, (int)column, &values, missing)))
        return false;

    for (int64_t row = 0; row < s->rows; row++) {
        double *value = &to[row * stride];
        *value = s->text ? *value * scale : ((double *)s->array.data)[row * s->columns + column];
        if (isfinite(*value) || (missing && isnan(*value))) continue;
        return cli_fail("%s: %s %" PRId64 ", column %" PRId64 " is %g; use a finite number",
                        s->name, s->text ? "line" : "row",
                        s->text ? table_line(s->text, row) : row + 1, column + 1, *value);
    }
    return true;
}

/* Rather than remarks, which cannot be told from a column of missing values. */
static bool holds_values(const sheet *s, int64_t column, bool may_be_missing)
{
    return may_be_missing || !has_header(s) || s->columns == 1 ||
           table_column_seems_numeric(s->text, (int)column);
}

bool number_table_read(const char *path, const char *unit, bool may_be_missing, number_table *out)
{
    sheet s;
    if (!open_sheet(path, &s)) return false;
    int64_t columns = 0;
    for (int64_t column = 0; column < s.columns; column++)
        columns += holds_values(&s, column, may_be_missing);
    double *values = cli_alloc(s.rows * columns, sizeof *values), *next = values;
    bool *missing = cli_alloc(s.rows, sizeof *missing);
    if (!values || !missing) return false;

    for (int64_t column = 0; column < s.columns; column++)
        if (holds_values(&s, column, may_be_missing) &&
            !read_column(&s, column, unit, may_be_missing ? missing : NULL, next++, columns))
            return false;
    *out = columns == 1 ? (number_table){s.name, 1, s.rows, values}
                        : (number_table){s.name, s.rows, columns, values};
    return true;
}

/* ---- Points ---- */

enum { X, Y, Z, AMPLITUDE, VECTOR_X, VECTOR_Y, VECTOR_Z, FIELDS, ABSENT = -1 };

static const struct {
    const char *names[FIELDS];
    const char *vector_unit;
    const char *layouts; /* Without a header. */
} kinds[] = {[TABLE_OF_POINTS] = {{"x", "y", "z"}, NULL, "x z, or x y z"},
             [TABLE_OF_ELEMENTS] = {{"x", "y", "z", NULL, "nx", "ny", "nz"},
                                    NULL,
                                    "x z, x y z, or x y z nx ny nz"},
             [TABLE_OF_SCATTERERS] = {{"x", "y", "z", "amplitude", "vx", "vy", "vz"},
                                      "m/s",
                                      "x z, x y z, x y z amplitude, or x y z amplitude vx vy vz"}};

/* Brackets and punctuation do not count, so "x (mm)" is "x", and "x_mm" is "x mm". */
static bool find_field(const sheet *s, int field, const char *name, int *column)
{
    static const char *const lengths[] = {"", "m", "cm", "mm", "um"};

    enum { SPELLINGS = sizeof lengths / sizeof *lengths };

    const char *names[SPELLINGS + 2] = {name};
    for (int k = 1; k < SPELLINGS && field != AMPLITUDE; k++)
        names[k] = cli_format("%s %s%s", name, lengths[k], field > AMPLITUDE ? "/s" : "");
    if (field == Z) names[SPELLINGS] = "depth";
    if (field == AMPLITUDE) names[1] = "amp";
    return table_find(s->text, names, column);
}

static bool find_by_name(const sheet *s, point_table_kind kind, int columns[FIELDS])
{
    for (int field = 0; field < FIELDS; field++) {
        const char *name = kinds[kind].names[field];
        if (name && !find_field(s, field, name, &columns[field])) return false;
    }
    if (kind == TABLE_OF_ELEMENTS && columns[VECTOR_X] != ABSENT && columns[VECTOR_Z] == ABSENT)
        return cli_fail("%s: has a column nx but none named nz; give both", s->name);
    if (columns[X] == ABSENT || columns[Z] == ABSENT)
        return cli_fail("%s: has no column named %s; name the columns %s", s->name,
                        columns[X] == ABSENT ? "x" : "z", kinds[kind].layouts);

    for (int column = 0; column < s->columns; column++) {
        bool is_used = false;
        for (int field = 0; field < FIELDS; field++) is_used |= columns[field] == column;
        if (!is_used && table_column_seems_numeric(s->text, column))
            report_note("%s: the column \"%s\" is not used", s->name,
                        table_heading(s->text, column));
    }
    return true;
}

static bool find_by_place(const sheet *s, point_table_kind kind, int columns[FIELDS])
{
    int placed = 0;
    for (int field = 0; field < FIELDS && placed < s->columns; field++)
        if (kinds[kind].names[field] && (field != Y || s->columns > 2)) columns[field] = placed++;
    const bool has_whole_vector = (columns[VECTOR_X] == ABSENT) == (columns[VECTOR_Z] == ABSENT);
    return (placed == s->columns && columns[Z] != ABSENT && has_whole_vector) ||
           cli_fail("%s: has %" PRId64 " rows of %" PRId64 " values; each row should be %s",
                    s->name, s->rows, s->columns, kinds[kind].layouts);
}

/* Leaves `*out` NULL if the file has none of the fields. Those that it lacks are 0. */
static bool read_fields(const sheet *s, const int *columns, int count, const char *unit,
                        const double **out)
{
    double *values = NULL;
    for (int k = 0; k < count; k++) {
        if (columns[k] == ABSENT) continue;
        if (!values) values = cli_alloc(s->rows, (size_t)count * sizeof *values);
        if (!values || !read_column(s, columns[k], unit, NULL, values + k, count)) return false;
    }
    *out = values;
    return true;
}

/* Three nameless columns of scatterers are plain only if the middle one is 0. */
static bool check_one_reading(const sheet *s, const point_table *t)
{
    for (int64_t k = 0; s->text && !has_header(s) && s->columns == 3 && k < t->count; k++)
        if (t->points[3 * k + Y] != 0)
            return cli_fail("%s: its columns may be x y z, or x z amplitude; add a header",
                            s->name);
    return true;
}

bool point_table_read(const char *path, point_table_kind kind, point_table *out)
{
    sheet s;
    int columns[FIELDS];
    for (int field = 0; field < FIELDS; field++) columns[field] = ABSENT;
    if (!open_sheet(path, &s) ||
        !(has_header(&s) ? find_by_name(&s, kind, columns) : find_by_place(&s, kind, columns)))
        return false;

    *out = (point_table){.name = s.name, .count = s.rows};
    return read_fields(&s, columns + X, 3, "m", &out->points) &&
           read_fields(&s, columns + AMPLITUDE, 1, NULL, &out->amplitudes) &&
           read_fields(&s, columns + VECTOR_X, 3, kinds[kind].vector_unit, &out->vectors) &&
           (kind != TABLE_OF_SCATTERERS || check_one_reading(&s, out));
}
