/* Bodies from .npy, from tables with named columns, and from three layouts without names. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "formats/npy.h"
#include "nbody/layout.h"

/* ---- Values ---- */

static bool read_columns(const table *t, const layout *from, const bodies *b)
{
    for (int value = 0; value < BODY_COLUMNS; value++) {
        const pentad_array column = pentad_array_select(&b->all, 1, value);
        if (from->columns[value] != ABSENT &&
            !table_numbers(t, from->columns[value], &column, NULL))
            return false;
    }
    return true;
}

/* An empty field takes the value that the body would have in `make square`. */
static bool read_com4521_columns(const cli_job *job, const table *t, const bodies *b)
{
    const int64_t seed = option_integer(job->options, "seed");
    double *values = cli_alloc(b->count, sizeof *values);
    bool *is_empty = cli_alloc(b->count, sizeof *is_empty);
    if (!values || !is_empty ||
        !cli_check(pentad_nbody_make_square(job->ctx, (uint64_t)seed, &b->positions, &b->velocities,
                                            &b->masses),
                   b->name))
        return false;

    const pentad_array column = pentad_vector(values, PENTAD_FLOAT64, b->count);
    int64_t empty[BODY_COLUMNS] = {0};
    for (int value = 0; value < BODY_COLUMNS; value++) {
        if (com4521_layout.columns[value] == ABSENT) continue;
        if (!table_numbers(t, com4521_layout.columns[value], &column, is_empty)) return false;
        for (int64_t row = 0; row < b->count; row++) {
            if (!is_empty[row]) b->rows[row][value] = values[row];
            empty[value] += is_empty[row];
        }
    }
    if (empty[BODY_X] + empty[BODY_Y] > 0)
        report_note("%s: empty coordinates are drawn from 0 to 1, with --seed %" PRId64, b->name,
                    seed);
    if (empty[BODY_VX] + empty[BODY_VY] > 0) report_note("%s: empty velocities are 0", b->name);
    if (empty[BODY_M] > 0) report_note("%s: empty masses are 1/%" PRId64, b->name, b->count);
    return true;
}

/* `t` is NULL for an array. */
static bool check_values(const table *t, const bodies *b)
{
    for (int64_t row = 0; row < b->count; row++)
        for (int value = 0; value < BODY_COLUMNS; value++) {
            const double x = b->rows[row][value];
            if (isfinite(x) && (value != BODY_M || x >= 0)) continue;
            const char *place = t ? cli_format("line %" PRId64, table_line(t, row))
                                  : cli_format("row %" PRId64 " (from 0)", row);
            if (isfinite(x))
                return cli_fail("%s: %s: the mass is negative (%g); masses are 0 or more", b->name,
                                place, x);
            return cli_fail("%s: %s: the %s%s is %s; correct or remove that body", b->name, place,
                            value == BODY_M   ? ""
                            : value < BODY_VX ? "position "
                                              : "velocity ",
                            body_value_name(value), isnan(x) ? "NaN" : "infinite");
        }
    return true;
}

/* ---- Files ---- */

/* In a COM4521 file, a line of four commas alone is a body with every default. */
static bool has_empty_com4521_row(const input_file *file)
{
    int commas = 0;
    bool is_blank = true;
    for (size_t k = 0; k <= file->size; k++) {
        const uint8_t byte = k < file->size ? file->bytes[k] : '\n';
        if (byte == '\n' || byte == '\r') {
            if (is_blank && commas == COM4521_COLUMNS - 1) return true;
            commas = 0;
            is_blank = true;
        } else if (byte == ',' && commas < COM4521_COLUMNS) {
            commas++;
        } else if (byte != ' ' && byte != '\t' && byte != '\0') {
            is_blank = false;
        }
    }
    return false;
}

static bool read_table(const cli_job *job, const input_file *file, bool expect_com4521, bodies *out)
{
    const table_hints hints = {.keep_empty_rows = has_empty_com4521_row(file),
                               .fixed_width = COM4521_COLUMNS};
    const table *t = table_read(file, &hints);
    layout from;
    if (!t || !choose_layout(file->name, t, expect_com4521, &from) ||
        !bodies_alloc(table_rows(t), 3, out))
        return false;
    out->name = file->name;
    const bool is_com4521 =
        table_columns(t) == COM4521_COLUMNS && memcmp(&from, &com4521_layout, sizeof from) == 0;
    return (is_com4521 ? read_com4521_columns(job, t, out) : read_columns(t, &from, out)) &&
           check_values(t, out);
}

static bool read_array(const cli_job *job, const input_file *file, bodies *out)
{
    pentad_array array;
    if (!npy_read(file, &array)) return false;
    if (pentad_type_is_complex(array.type))
        return cli_fail("%s: holds %s values; bodies need real ones", file->name,
                        pentad_type_name(array.type));
    if (array.rank != 2 || array.shape[1] != BODY_COLUMNS)
        return cli_fail("%s: has shape %s; use (n, 7), a row of m x y z vx vy vz for each body",
                        file->name, cli_shape_text(&array));
    if (!bodies_alloc(array.shape[0], 3, out)) return false;
    out->name = file->name;
    return cli_check(pentad_array_copy(job->ctx, &array, &out->all), file->name) &&
           check_values(NULL, out);
}

bool bodies_read(const cli_job *job, bool expect_com4521, bodies *out)
{
    input_file file;
    if (!input_open(option_operand(job->options, 0), &file)) return false;
    if (!(npy_matches(&file) ? read_array(job, &file, out)
                             : read_table(job, &file, expect_com4521, out)))
        return false;
    out->format = npy_matches(&file) ? ".npy" : "a table";
    bodies_choose_byte_order(job, out);

    bool is_flat = true;
    for (int64_t row = 0; row < out->count && is_flat; row++)
        is_flat = out->rows[row][BODY_Z] == 0 && out->rows[row][BODY_VZ] == 0;
    if (is_flat) bodies_set_dimensions(out, 2);
    return true;
}
