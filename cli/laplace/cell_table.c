#include "cell_table.h"

#include <inttypes.h>

#include "arena.h"
#include "error.h"
#include "formats/number_list.h"
#include "formats/table_record.h"
#include "report.h"

static bool is_blank(const table *t, int64_t row, int column, bool is_row)
{
    for (int64_t k = 0; k < (is_row ? table_columns(t) : table_rows(t)); k++)
        if (table_cell(t, is_row ? row : k, is_row ? (int)k : column).length) return false;
    return true;
}

/* An edge of empty cells may as well be a spreadsheet's padding. Among fixed cells it is usual. */
static bool check_blank_edges(const table *t, const char *name, cells_kind kind)
{
    const char *edge = is_blank(t, 0, 0, true)                       ? "first row"
                       : is_blank(t, table_rows(t) - 1, 0, true)     ? "last row"
                       : is_blank(t, 0, 0, false)                    ? "first column"
                       : is_blank(t, 0, table_columns(t) - 1, false) ? "last column"
                                                                     : NULL;
    if (edge && kind == CELLS_TO_FILL)
        return cli_fail("%s: the %s is empty, so it may be voids or padding; write nan in one of "
                        "its cells, or delete it",
                        name, edge);
    if (edge)
        report_note("%s: the %s is empty; empty rows and columns were taken as cells", name, edge);
    return true;
}

static bool read_with_gaps(const table *t, pentad_array *out)
{
    const int64_t shape[] = {table_rows(t), table_columns(t)};
    bool *is_missing = cli_alloc(shape[0], sizeof *is_missing);
    if (!is_missing || !cli_array(PENTAD_FLOAT64, 2, shape, out)) return false;
    for (int column = 0; column < shape[1]; column++) {
        const pentad_array values = pentad_array_select(out, 1, column);
        if (!table_numbers(t, column, &values, is_missing)) return false;
    }
    return true;
}

/* A list with so many values a line that its last is short, which no table may be. */
static bool is_wrapped_list(table_text text, const grid_box *size)
{
    const int64_t width = list_count_words(line_text(text.start, text_end(text)));
    return width > 0 && box_cells(size) % width != 0 && !text_has_any(text, ",;") &&
           list_count_words(text) == box_cells(size);
}

/* Bare rows may be one list. Those with x and y exchanged are more likely a mistake in --size. */
static bool fit_rows(const grid_box *size, image_data *file)
{
    pentad_array *cells = &file->pixels;
    const int64_t rows = cells->shape[0], columns = cells->shape[1], count = rows * columns;
    if (!size->rank || columns == 1 || box_has_shape(size, cells)) return true;

    const char *held =
        cli_format("%s of %s", cli_counted(rows, "row"), cli_counted(columns, "value"));
    const int64_t wanted = box_cells(size);
    if (count != wanted)
        return cli_fail(
            "%s: has %s, %" PRId64 " in all, but --size %s has %s; %s", file->name, held, count,
            box_size_text(size), cli_counted(wanted, "cell"),
            count % wanted ? "make them agree"
                           : cli_format("if it lists %" PRId64 " grids, keep one", count / wanted));
    if (rows > 1 && rows != columns && rows == box_extent(size, 0) &&
        columns == box_extent(size, 1))
        return cli_fail("%s: has the size x=%" PRId64 ",y=%" PRId64 ", but --size is %s; a row "
                        "runs along x, so exchange x and y, or transpose the table",
                        file->name, columns, rows, box_size_text(size));
    report_note("%s has %s, taken as one list with x fastest", file->name, held);
    if (!cli_array_as(cells, cells->type, cells)) return false;
    *cells = pentad_vector(cells->data, cells->type, count);
    return true;
}

bool cell_table_read(const input_file *file, cells_kind kind, const grid_box *size, image_data *out)
{
    *out = (image_data){.name = file->name, .channels = 1};
    table_text text = {0};
    if (size->rank && !text_decode(file, NULL, &text)) return false;
    if (size->rank && is_wrapped_list(text, size)) {
        if (!cli_array(PENTAD_FLOAT64, 1, (int64_t[]){box_cells(size)}, &out->pixels)) return false;
        if (!list_read_numbers(text, out->pixels.data).length) {
            report_note("%s was taken as one list with x fastest", file->name);
            return true;
        }
    }

    const bool has_gaps = kind != CELLS_NUMBERS;
    const table *t = table_read(
        file, &(table_hints){.keep_empty_rows = has_gaps, .keep_inner_empty_rows = !has_gaps});
    if (!t) return false;
    if (table_has_header(t)) report_note("%s: the header was taken as labels", file->name);
    const bool is_read =
        has_gaps ? read_with_gaps(t, &out->pixels) && check_blank_edges(t, file->name, kind)
                 : table_matrix(t, &out->pixels);
    return is_read && (table_has_header(t) || fit_rows(size, out));
}
