/* Finds the cell ids in a file, and checks them while their place in it is known. */
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "qtm/rows.h"
#include "qtm/spelling.h"

enum { HEX_DIGITS = 16 };

/* ---- Tables ---- */

/* Whether `pentad qtm index` wrote the column, in this spelling. */
static bool is_headed_as(const table *t, int column, pentad_qtm_ids ids)
{
    const char *heading = table_heading(t, column);
    const char *ours = spelling_heading(ids);
    return heading && strncasecmp(heading, ours, strlen(ours)) == 0;
}

static bool find_column(const option_values *options, const cell_rows *rows, int *column)
{
    static const char *const names[] = {"cell", "cells", "cell_id", "qtm", "qtm_id", NULL};
    const row_file *file = &rows->file;
    const table *t = file->table;
    if (option_given(options, "column")) return row_file_pick(file, options, "column", column);

    *column = table_columns(t) == 1 ? 0 : -1;
    if (*column == 0) return true;
    for (int k = 0; k < table_columns(t); k++) {
        if (!is_headed_as(t, k, PENTAD_QTM_NATIVE) && !is_headed_as(t, k, PENTAD_QTM_ROW_MAJOR))
            continue;
        if (*column >= 0)
            return cli_fail("%s: columns %s and %s both hold cells; choose with --column",
                            file->name, row_file_column_name(file, *column),
                            row_file_column_name(file, k));
        *column = k;
    }
    if (*column < 0 && !table_find(t, names, column)) return false;
    if (*column < 0)
        return cli_fail("%s: no heading names cell ids; give their column with --column",
                        file->name);
    report_note("the ids are column %s", row_file_column_name(file, *column));
    return true;
}

/* Reads 16 hexadecimal digits, with or without 0x. */
static bool read_hexadecimal(table_text text, int64_t *value)
{
    const bool prefixed = text.length == HEX_DIGITS + 2 && strncasecmp(text.start, "0x", 2) == 0;
    if (text.length != HEX_DIGITS && !prefixed) return false;
    char digits[HEX_DIGITS + 1] = "";
    memcpy(digits, text.start + text.length - HEX_DIGITS, HEX_DIGITS);
    if (strspn(digits, "0123456789abcdefABCDEF") != HEX_DIGITS) return false;
    *value = (int64_t)strtoull(digits, NULL, 16);
    return true;
}

/* Native ids may lack their 0x. One that cannot be decimal, or all of 16 digits, settles it. */
static bool is_bare_hexadecimal(const table *t, int column)
{
    bool some_are = false;
    bool all_are = true;
    for (int64_t row = 0; row < table_rows(t); row++) {
        const table_text text = table_cell(t, row, column);
        int64_t value;
        if (text.length != HEX_DIGITS || !read_hexadecimal(text, &value)) {
            all_are &= table_text_is_missing(text);
            continue;
        }
        some_are = true;
        for (size_t k = 0; k < HEX_DIGITS; k++)
            if (!isdigit((unsigned char)text.start[k])) return true;
    }
    return some_are && all_are;
}

static bool read_bare_hexadecimal(const row_file *file, int column, int64_t *cells)
{
    report_note("ids of 16 digits are read as hexadecimal");
    for (int64_t row = 0; row < file->count; row++) {
        const table_text text = table_cell(file->table, row, column);
        if (!table_text_is_missing(text) && !read_hexadecimal(text, &cells[row]))
            return cli_fail("%s: the id is not 16 hexadecimal digits, as others in its column are",
                            row_file_place(file, row));
    }
    return true;
}

static bool read_table(const row_file *file, const option_values *options, cell_rows *rows)
{
    int column;
    if (!find_column(options, rows, &column) ||
        !cli_array(PENTAD_INT64, 1, &file->count, &rows->cells))
        return false;
    if (!option_given(options, "ids") && is_headed_as(file->table, column, PENTAD_QTM_ROW_MAJOR))
        rows->ids = PENTAD_QTM_ROW_MAJOR;

    int64_t *cells = rows->cells.data;
    if (rows->ids == PENTAD_QTM_NATIVE && is_bare_hexadecimal(file->table, column))
        return read_bare_hexadecimal(file, column, cells);

    bool *missing = cli_alloc(file->count, sizeof *missing);
    if (!missing || !table_integers(file->table, column, &rows->cells, missing)) return false;
    for (int64_t row = 0; row < file->count; row++)
        if (missing[row]) cells[row] = pentad_qtm_no_cell(rows->ids);
    return true;
}

/* ---- Arrays ---- */

static bool read_array(const row_file *file, const option_values *options, cell_rows *rows)
{
    pentad_array array = file->array;
    int column = 0;
    if (option_given(options, "column") && !row_file_pick(file, options, "column", &column))
        return false;
    if (!pentad_type_is_integer(array.type))
        return cli_fail("%s: the array is %s; ids are integers, as `pentad qtm index` writes them",
                        file->name, pentad_type_name(array.type));
    if (array.rank == 2 && (file->columns == 1 || option_given(options, "column")))
        array = pentad_array_select(&array, 1, column);
    if (array.rank != 1)
        return cli_fail("%s: the shape is %s; give (n) of ids, or number a column with --column",
                        file->name, cli_shape_text(&array));
    return cli_array_as(&array, PENTAD_INT64, &rows->cells);
}

/* ---- Values ---- */

static bool survey_row_major(cell_rows *rows)
{
    if (rows->level == PENTAD_QTM_ANY_LEVEL)
        return cli_fail_usage("row-major ids do not hold their level; give it with --level");
    const int64_t *cells = rows->cells.data;
    const int64_t none = pentad_qtm_no_cell(PENTAD_QTM_ROW_MAJOR);
    const int64_t last = ((int64_t)8 << 2 * rows->level) - 1;
    for (int64_t row = 0; row < rows->file.count; row++) {
        if (cells[row] == none)
            rows->missing++;
        else if (cells[row] < 0 || cells[row] > last)
            return cli_fail("%s: %" PRId64 " is not a row-major id of level %d, which run from 0 "
                            "to %" PRId64 "; check --level and --ids",
                            row_file_place(&rows->file, row), cells[row], rows->level, last);
    }
    return true;
}

static bool refuse_native(const cell_rows *rows, int64_t row, int64_t cell)
{
    const char *place = row_file_place(&rows->file, row);
    const char *text = spelling_text(cell, PENTAD_QTM_NATIVE);
    if (pentad_qtm_level(cell) < 0)
        return cli_fail("%s: %" PRId64 " (%s) is not a native id; for row-major ids give --ids "
                        "row-major and --level",
                        place, cell, text);
    return cli_fail("%s: %s is a native id of level %d, not %d; leave --level out, or give --ids "
                    "row-major",
                    place, text, pentad_qtm_level(cell), rows->level);
}

static bool survey_native(const option_values *options, cell_rows *rows)
{
    const int64_t *cells = rows->cells.data;
    const int64_t none = pentad_qtm_no_cell(PENTAD_QTM_NATIVE);
    uint32_t levels = 0;
    int64_t largest = 0;
    for (int64_t row = 0; row < rows->file.count; row++) {
        if (cells[row] == none) {
            rows->missing++;
            continue;
        }
        const int level = pentad_qtm_level(cells[row]);
        if (level < 0 || (rows->level != PENTAD_QTM_ANY_LEVEL && level != rows->level))
            return refuse_native(rows, row, cells[row]);
        levels |= 1U << level;
        if (cells[row] > largest) largest = cells[row];
    }
    if (__builtin_popcount(levels) == 1) rows->level = __builtin_ctz(levels);
    /* Native ids this small all lie in one triangle of level 8. */
    if (largest > 0 && largest >> 43 == 0 && !option_given(options, "ids"))
        report_note("the ids are read as native, but are small enough to be row-major; if they "
                    "are, give --ids row-major and --level");
    return true;
}

bool read_cells(const row_file *file, const option_values *options, cell_rows *out)
{
    *out = (cell_rows){.file = *file,
                       .ids = (pentad_qtm_ids)option_choice(options, "ids"),
                       .level = PENTAD_QTM_ANY_LEVEL};
    if (option_given(options, "level")) out->level = (int)option_integer(options, "level");
    if (!(file->table ? read_table(file, options, out) : read_array(file, options, out)))
        return false;
    return out->ids == PENTAD_QTM_NATIVE ? survey_native(options, out) : survey_row_major(out);
}
