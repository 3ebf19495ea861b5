/* Finds the cell ids in a file, and checks them while their place in it is known. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "formats/number_reader.h"
#include "formats/text.h"
#include "qtm/cell_rows.h"
#include "qtm/spelling.h"

enum { HEX_DIGITS = 16 };

#define H3_ADVICE                                                                                  \
    "H3's cells are not this grid's; index the points themselves with `pentad qtm index`"

static const char *place_of(const cell_rows *rows, int64_t row)
{
    return rows->are_typed ? rows->file.name : row_file_place(&rows->file, row);
}

/* ---- Columns ---- */

static bool heading_ends_with(const table *t, int column, const char *end)
{
    const char *heading = table_heading(t, column), *last_word = strrchr(heading, '_');
    return last_word && strcasecmp(last_word, end) == 0;
}

/* Of the columns that these commands wrote. `last` stays -1 unless they are only a range's ends. */
static bool find_own_column(const row_file *file, int *column, int *last)
{
    const table *t = file->table;
    int ends[2] = {-1, -1};
    for (int k = 0; k < table_columns(t); k++) {
        qtm_record record;
        if (!qtm_record_from_heading(table_heading(t, k), &record)) continue;
        int *found = heading_ends_with(t, k, "_first")  ? &ends[0]
                     : heading_ends_with(t, k, "_last") ? &ends[1]
                                                        : column;
        if (*found >= 0)
            return cli_fail("%s: columns %s and %s both hold cells; choose with --column",
                            file->name, row_file_column_name(file, *found),
                            row_file_column_name(file, k));
        *found = k;
    }
    if (*column < 0 && ends[0] >= 0) {
        *column = ends[0];
        *last = ends[1];
    }
    return true;
}

static bool find_column(const option_values *options, const row_file *file, int *column, int *last)
{
    static const char *const names[] = {"cell",   "cells",    "cell_id", "qtm",
                                        "qtm_id", "qtm_cell", "htm_id",  NULL};
    if (option_given(options, "column")) return row_file_pick(file, options, "column", column);
    *column = file->columns == 1 ? 0 : -1;
    if (*column == 0) return true;
    if (!find_own_column(file, column, last)) return false;
    if (*column < 0 && !table_find(file->table, names, column)) return false;
    if (*column < 0)
        return cli_fail("%s: no heading names cell ids; give their column with --column",
                        file->name);
    if (*last < 0) report_note("the ids are column %s", row_file_column_name(file, *column));
    return true;
}

/* ---- Text ---- */

static table_text text_at(const cell_rows *rows, int column, int64_t row)
{
    return rows->words ? text_of(rows->words[row]) : table_cell(rows->file.table, row, column);
}

/* NumPy and MATLAB write a gap as NaN. */
static bool is_missing(table_text text)
{
    return table_text_is_missing(text) || text_is_one_of(text, (const char *const[]){"nan", NULL});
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
static bool is_bare_hexadecimal(const cell_rows *rows, int column)
{
    bool some_are = false;
    bool all_are = true;
    for (int64_t row = 0; row < rows->file.count; row++) {
        const table_text text = text_at(rows, column, row);
        int64_t value;
        if (text.length != HEX_DIGITS || !read_hexadecimal(text, &value)) {
            all_are &= is_missing(text);
            continue;
        }
        some_are = true;
        for (size_t k = 0; k < HEX_DIGITS; k++)
            if (!ascii_is_digit(text.start[k])) return true;
    }
    return some_are && all_are;
}

static bool read_id(table_text text, pentad_qtm_ids ids, int64_t *id)
{
    const bool is_address = ids == PENTAD_QTM_IDS_DUTTON || ids == PENTAD_QTM_IDS_VGRID;
    if (!is_address && number_parse_integer(text, id)) return true;
    /* pandas makes floats of a column of digits that has a gap. */
    if (is_address && text.length > 2 && memcmp(text_end(text) - 2, ".0", 2) == 0 &&
        number_parse_integer(text, id))
        text.length -= 2;
    *id = pentad_qtm_cell_from_text(text.start, text.length, ids);
    return ids != PENTAD_QTM_IDS_NATIVE && *id != pentad_qtm_no_cell(ids);
}

/* Mode 1, and ones in the three bits of each resolution beyond its own. */
static bool is_like_h3(int64_t id)
{
    const int64_t unused = (INT64_C(1) << 3 * (15 - (id >> 52 & 15))) - 1;
    return id >> 56 == 8 && unused > 0 && (id & unused) == unused;
}

static bool refuse_text(const cell_rows *rows, int64_t row, table_text text)
{
    const pentad_qtm_ids ids = rows->grid.options.ids;
    const char *advice = "correct it, or give another --ids";
    parsed_number number;
    if (ascii_is_letter(text.start[0]) &&
        pentad_qtm_cell_from_text(text.start, text.length, PENTAD_QTM_IDS_HTM))
        advice = "for HTM's names give --geometry htm";
    else if (text.length == HEX_DIGITS - 1 && is_like_h3(strtoll(text_excerpt(text), NULL, 16)))
        advice = H3_ADVICE;
    else if (number_parse(text, &number) && text_has_any(text, ".eE"))
        advice = "a spreadsheet or a float may have rounded it, so keep ids as text";
    else if (ids == PENTAD_QTM_IDS_DUTTON || ids == PENTAD_QTM_IDS_VGRID)
        advice = "an address is a digit from 1 to 8, and one from 0 to 3 for each level";
    return cli_fail("%s: \"%s\" is not a valid %s id; %s", place_of(rows, row), text_excerpt(text),
                    qtm_ids_name(ids), advice);
}

static bool read_texts(const cell_rows *rows, int column, pentad_array *out)
{
    if (!cli_array(PENTAD_INT64, 1, &rows->file.count, out)) return false;
    int64_t *cells = out->data;
    const pentad_qtm_ids ids = rows->grid.options.ids;
    const bool is_bare = ids == PENTAD_QTM_IDS_NATIVE && is_bare_hexadecimal(rows, column);
    if (is_bare) report_note("ids of 16 digits are read as hexadecimal");
    for (int64_t row = 0; row < rows->file.count; row++) {
        const table_text text = text_at(rows, column, row);
        if (is_bare ? read_hexadecimal(text, &cells[row]) : read_id(text, ids, &cells[row]))
            continue;
        cells[row] = pentad_qtm_no_cell(ids);
        if (is_missing(text)) continue;
        if (!is_bare) return refuse_text(rows, row, text);
        return cli_fail("%s: \"%s\" is not 16 hexadecimal digits, as the other ids are",
                        place_of(rows, row), text_excerpt(text));
    }
    return true;
}

/* ---- Arrays ---- */

static bool read_array(const option_values *options, cell_rows *rows)
{
    const row_file *file = &rows->file;
    pentad_array array = file->array;
    int column = 0;
    if (option_given(options, "column") && !row_file_pick(file, options, "column", &column))
        return false;
    if (!pentad_type_is_integer(array.type))
        return cli_fail("%s: the array is %s; ids are integers, as `pentad qtm index` writes them",
                        file->name, pentad_type_name(array.type));
    const bool are_ranges = file->columns == 2 && !option_given(options, "column");
    if (array.rank == 2 && are_ranges) {
        const pentad_array lasts = pentad_array_select(&array, 1, 1);
        report_note("%s: each row is read as a range, first and last; for one column, use --column",
                    file->name);
        if (!cli_array_as(&lasts, PENTAD_INT64, &rows->lasts)) return false;
    }
    if (array.rank == 2 && (file->columns == 1 || are_ranges || option_given(options, "column")))
        array = pentad_array_select(&array, 1, column);
    if (array.rank != 1)
        return cli_fail("%s: the shape is %s; give (n) of ids or (n, 2) of ranges, or number a "
                        "column with --column",
                        file->name, cli_shape_text(&array));
    return cli_array_as(&array, PENTAD_INT64, &rows->cells);
}

/* ---- Values ---- */

/* Or -1. */
static int level_of(const qtm_grid *grid, int64_t id)
{
    const pentad_qtm_ids ids = grid->options.ids;
    if (ids == PENTAD_QTM_IDS_ROW_MAJOR)
        return pentad_qtm_cell_is_valid(id, grid->level, ids) ? grid->level : -1;
    if (ids != PENTAD_QTM_IDS_NATIVE)
        id = pentad_qtm_cell_convert(id, PENTAD_QTM_ANY_LEVEL, ids, PENTAD_QTM_IDS_NATIVE);
    return pentad_qtm_cell_level(id);
}

static bool refuse_id(const cell_rows *rows, int64_t row, int64_t id)
{
    const char *place = place_of(rows, row);
    const pentad_qtm_ids ids = rows->grid.options.ids;
    const int level = level_of(&rows->grid, id), wanted = rows->grid.level;
    if (ids == PENTAD_QTM_IDS_ROW_MAJOR)
        return cli_fail("%s: %" PRId64 " is not a row-major id of level %d, which run from 0 "
                        "to %" PRId64 "; check --level and --ids",
                        place, id, wanted, ((int64_t)8 << 2 * wanted) - 1);
    if (level < 0 && ids == PENTAD_QTM_IDS_NATIVE)
        return cli_fail("%s: %" PRId64 " (0x%016" PRIx64 ") is not a native id; name its spelling "
                        "with --ids, and for row-major ids give --level too",
                        place, id, (uint64_t)id);
    if (level < 0)
        return cli_fail("%s: %" PRId64 " is not a valid %s id; name its spelling with --ids", place,
                        id, qtm_ids_name(ids));
    if (wanted == PENTAD_QTM_ANY_LEVEL)
        return cli_fail("%s: %s is of level %d, and the htm geometry ends at %d; check --geometry",
                        place, spelling_text(id, ids), level, PENTAD_QTM_MAX_HTM_LEVEL);
    return cli_fail("%s: the %s id %s is of level %d, not %d; leave --level out, or give another "
                    "--ids",
                    place, qtm_ids_name(ids), spelling_text(id, ids), level, wanted);
}

/* Sets a bit of `levels` for each that it meets. */
static bool check_ids(const cell_rows *rows, const int64_t *ids, uint32_t *levels, int64_t *missing)
{
    const qtm_grid *grid = &rows->grid;
    const int64_t none = pentad_qtm_no_cell(grid->options.ids);
    const int most = grid->options.geometry == PENTAD_QTM_GEOMETRY_HTM ? PENTAD_QTM_MAX_HTM_LEVEL
                                                                       : PENTAD_QTM_MAX_LEVEL;
    *missing = 0;
    for (int64_t row = 0; row < rows->file.count; row++) {
        if (ids[row] == none) {
            ++*missing;
            continue;
        }
        const int level = level_of(grid, ids[row]);
        if (level < 0 || level > most ||
            (grid->level != PENTAD_QTM_ANY_LEVEL && level != grid->level))
            return refuse_id(rows, row, ids[row]);
        *levels |= 1U << level;
    }
    return true;
}

static bool check_ranges(const cell_rows *rows)
{
    const pentad_qtm_ids ids = rows->grid.options.ids;
    const int64_t *firsts = rows->cells.data, *lasts = rows->lasts.data;
    for (int64_t row = 0; lasts && row < rows->file.count; row++)
        if (firsts[row] > lasts[row] ||
            level_of(&rows->grid, firsts[row]) != level_of(&rows->grid, lasts[row]))
            return cli_fail("%s: %s to %s is not a range; give its first and then its last id, "
                            "both of one level",
                            place_of(rows, row), spelling_text(firsts[row], ids),
                            spelling_text(lasts[row], ids));
    return true;
}

/* Native ids this small all lie in one triangle of level 8. */
static bool is_small(int64_t id)
{
    return id >> 43 == 0;
}

static bool all_cells_pass(const cell_rows *rows, bool (*test)(int64_t id))
{
    const int64_t *cells = rows->cells.data;
    for (int64_t row = 0; row < rows->file.count; row++)
        if (cells[row] != 0 && !test(cells[row])) return false;
    return true;
}

/* Many ids of other kinds are valid native ones too. */
static void note_if_foreign(const cell_rows *rows)
{
    if (all_cells_pass(rows, is_small))
        report_note("the ids are read as native, but are small enough to be row-major or HTM's; if "
                    "they are, give --ids row-major and --level, or --geometry htm");
    else if (all_cells_pass(rows, is_like_h3))
        report_note("the ids are read as native, but look like H3's. " H3_ADVICE);
}

static bool survey(const option_values *options, cell_rows *rows)
{
    uint32_t levels = 0;
    if ((rows->lasts.data && !check_ids(rows, rows->lasts.data, &levels, &rows->missing)) ||
        !check_ids(rows, rows->cells.data, &levels, &rows->missing) || !check_ranges(rows))
        return false;
    rows->coarsest = levels ? __builtin_ctz(levels) : -1;
    rows->finest = levels ? 31 - __builtin_clz(levels) : -1;
    if (levels && rows->coarsest == rows->finest) rows->grid.level = rows->finest;
    if (levels && rows->grid.options.ids == PENTAD_QTM_IDS_NATIVE && rows->record.ids < 0 &&
        !option_given(options, "ids"))
        note_if_foreign(rows);
    return true;
}

/* ---- Files ---- */

static bool adopt_grid(const cell_rows *first, cell_rows *rows)
{
    const pentad_qtm_options *its = &first->grid.options;
    qtm_record *record = &rows->record;
    if (record->geometry >= 0 && record->geometry != (int)its->geometry)
        return cli_fail("%s has the geometry %s, and %s has %s, so their cells do not match; make "
                        "both with one --geometry",
                        first->file.name, qtm_geometry_name(its->geometry), rows->file.name,
                        qtm_geometry_name((pentad_qtm_geometry)record->geometry));
    record->geometry = (int)its->geometry;
    if (record->ids < 0) record->ids = (int)its->ids;
    if (record->ids == PENTAD_QTM_IDS_ROW_MAJOR && record->level < 0)
        record->level = first->grid.level;
    return true;
}

static bool read_rows(const option_values *options, const cell_rows *first, cell_rows *rows)
{
    const table *t = rows->file.table;
    const char *source = rows->file.name;
    int column = 0, last = -1;
    if (t && !find_column(options, &rows->file, &column, &last)) return false;
    if (t && qtm_record_from_heading(table_heading(t, column), &rows->record))
        source = cli_format("%s: the heading \"%s\"", source, table_heading(t, column));
    if ((first && !adopt_grid(first, rows)) ||
        !qtm_grid_from_record(options, rows->record, source, &rows->grid))
        return false;
    if (rows->grid.options.ids == PENTAD_QTM_IDS_ROW_MAJOR &&
        rows->grid.level == PENTAD_QTM_ANY_LEVEL)
        return cli_fail_usage("row-major ids do not hold their level; give it with --level");

    if (!t && !rows->words) return read_array(options, rows) && survey(options, rows);
    return read_texts(rows, column, &rows->cells) &&
           (last < 0 || read_texts(rows, last, &rows->lasts)) && survey(options, rows);
}

bool cell_rows_read(const option_values *options, cell_rows *rows)
{
    return read_rows(options, NULL, rows);
}

bool cell_rows_read_other(const char *path, const cell_rows *first, cell_rows *out)
{
    const option_values *none = options_parse((const option *const[]){NULL}, "", 0, NULL);
    return none && cell_rows_open_file(path, NULL, out) && read_rows(none, first, out);
}

bool cell_rows_repeat(const cell_rows *rows, int64_t times, pentad_array *out)
{
    if (!cli_array(PENTAD_INT64, 1, (int64_t[]){rows->file.count * times}, out)) return false;
    const int64_t *cells = rows->cells.data;
    int64_t *repeated = out->data;
    for (int64_t k = 0; k < out->shape[0]; k++) repeated[k] = cells[k / times];
    return true;
}

bool cell_rows_refuse_ranges(const cell_rows *rows)
{
    return !rows->lasts.data ||
           cli_fail("%s holds ranges of cells; list them with `pentad qtm cells --expand L`",
                    rows->file.name);
}

const char *cell_rows_text(const cell_rows *rows)
{
    const char *count =
        cli_counted(rows->file.count - rows->missing, rows->lasts.data ? "range" : "cell");
    if (rows->finest < 0) return count;
    if (rows->coarsest == rows->finest) return cli_format("%s of level %d", count, rows->finest);
    return cli_format("%s of levels %d to %d", count, rows->coarsest, rows->finest);
}

int64_t cell_rows_previewed(const cell_rows *rows, int64_t count)
{
    return rows->are_typed || count < PREVIEW_ROWS ? count : PREVIEW_ROWS;
}
