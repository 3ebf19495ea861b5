#include "nbody/body_table.h"

#include <inttypes.h>
#include <string.h>

#include "formats/number_reader.h"
#include "nbody/layout.h"

/* ---- Ids and types ---- */

/* The upper half of uint64 is beyond the table reader's integers. */
static bool parse_digits(table_text cell, uint64_t *out)
{
    *out = 0;
    for (size_t k = 0; k < cell.length; k++)
        if (cell.start[k] < '0' || cell.start[k] > '9' || __builtin_mul_overflow(*out, 10, out) ||
            __builtin_add_overflow(*out, cell.start[k] - '0', out))
            return false;
    return cell.length > 0;
}

static bool parse_label(table_text cell, uint64_t *out)
{
    if (parse_digits(cell, out)) return true;
    int64_t number;
    if (!number_parse_integer(cell, &number) || number < 0) return false;
    *out = (uint64_t)number;
    return true;
}

/* NBabel's files have no ids, and say so with -1. */
static bool is_all_minus_one(const table *t, int column)
{
    for (int64_t row = 0, number; row < table_rows(t); row++)
        if (!number_parse_integer(table_cell(t, row, column), &number) || number != -1)
            return false;
    return true;
}

/*
 * Such a column may as well hold names, and the forces do not need it. So any cell that is not a
 * whole number up to `most` gives a note and NULL.
 */
static uint64_t *read_labels(const table *t, const layout *from, int value, uint64_t most,
                             const bodies *b)
{
    const int column = from->columns[value];
    if (column == ABSENT || is_all_minus_one(t, column)) return NULL;
    uint64_t *labels = cli_alloc(b->count, sizeof *labels);
    for (int64_t row = 0; labels && row < b->count; row++) {
        if (parse_label(table_cell(t, row, column), &labels[row]) && labels[row] <= most) continue;
        report_note("%s: %s: the %s is not a whole number from 0 to %" PRIu64
                    ", so that column is not used or kept",
                    b->name, row_place(t, row), body_value_name(value), most);
        cli_free(labels);
        return NULL;
    }
    return labels;
}

static bool read_ids_and_types(const table *t, const layout *from, bodies *b)
{
    b->ids = read_labels(t, from, BODY_ID, UINT64_MAX, b);
    uint64_t *types = read_labels(t, from, BODY_TYPE, BODY_TYPES - 1, b);
    if (!bodies_add(b, types ? WITH_TYPES : 0)) return false;
    for (int64_t row = 0; types && row < b->count; row++) b->types[row] = (int32_t)types[row];
    cli_free(types);
    return true;
}

/* ---- Numbers ---- */

static bool read_columns(const table *t, const layout *from, bodies *b)
{
    if (from->columns[BODY_SOFTENING] != ABSENT && !bodies_add(b, WITH_SOFTENINGS)) return false;
    for (int value = 0; value <= BODY_SOFTENING; value++) {
        if (from->columns[value] == ABSENT) continue;
        const pentad_array column = value == BODY_SOFTENING
                                        ? pentad_vector(b->softenings, PENTAD_FLOAT64, b->count)
                                        : pentad_array_select(&b->all, 1, value);
        if (!table_numbers(t, from->columns[value], &column, NULL)) return false;
    }
    return read_ids_and_types(t, from, b);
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

/* ---- The table ---- */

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

const table *body_table_read(const cli_job *job, const input_file *file, bool expect_com4521,
                             bodies *out)
{
    const table_hints hints = {
        .keep_empty_rows = has_empty_com4521_row(file),
        .fixed_width = COM4521_COLUMNS,
        .binary_advice = "give a table, a .npy, a Tipsy file or a GADGET snapshot in HDF5"};
    const table *t = table_read(file, &hints);
    layout from;
    if (!t || !choose_layout(file->name, t, expect_com4521, &from) ||
        !bodies_alloc(table_rows(t), 3, out))
        return NULL;
    out->name = file->name;
    out->format = "text table";
    const bool is_com4521 =
        table_columns(t) == COM4521_COLUMNS && memcmp(&from, &com4521_layout, sizeof from) == 0;
    return (is_com4521 ? read_com4521_columns(job, t, out) : read_columns(t, &from, out)) ? t
                                                                                          : NULL;
}
