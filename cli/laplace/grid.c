/* Grids from files, and grids as pictures. */
#include <float.h>
#include <inttypes.h>
#include <math.h>

#include "formats/element.h"
#include "formats/npy.h"
#include "laplace.h"

static bool read_array(const input_file *file, grid_file *out)
{
    pentad_array *cells = &out->cells;
    if (!npy_read(file, cells)) return false;
    if (pentad_type_is_complex(cells->type))
        return cli_fail("%s: holds %s values; a grid is real, so save each part by itself",
                        file->name, pentad_type_name(cells->type));
    if (cells->rank != 1 && cells->rank != 2)
        return cli_fail("%s: has shape %s; a grid has two axes, rows and columns", file->name,
                        cli_shape_text(cells));
    if (pentad_array_count(cells) == 0)
        return cli_fail("%s: has shape %s; a grid needs at least one cell", file->name,
                        cli_shape_text(cells));

    out->is_vector = cells->rank == 1;
    if (out->is_vector) {
        report_note("%s has one axis, taken as one row", file->name);
        *cells = pentad_matrix(cells->data, cells->type, 1, cells->shape[0]);
    }
    return true;
}

static bool read_table(const input_file *file, pentad_type precision, grid_file *out)
{
    const table *t = table_read(file, &(table_hints){.keep_inner_empty_rows = true});
    if (!t || !table_matrix(t, &out->cells)) return false;
    if (table_has_header(t)) report_note("%s: the header was taken as labels", file->name);

    /* The library would find these too, but cannot name the line. */
    const double *cells = out->cells.data;
    const int64_t rows = table_rows(t), columns = table_columns(t);
    const double limit = (precision == PENTAD_FLOAT32 ? FLT_MAX : DBL_MAX) / 4;
    for (int64_t k = 0; k < rows * columns; k++) {
        if (fabs(cells[k]) <= limit) continue;
        const char *place = cli_format("%s: line %" PRId64 ", column %" PRId64, file->name,
                                       table_line(t, k / columns), k % columns + 1);
        if (isfinite(cells[k]))
            return cli_fail("%s: the cell is too large to sweep; keep magnitudes within %.4g",
                            place, limit);
        return cli_fail("%s: the cell is %s; give every cell a finite value", place,
                        isnan(cells[k]) ? "NaN" : "infinite");
    }
    return true;
}

bool grid_read(const char *path, pentad_type precision, grid_file *out)
{
    input_file file;
    if (!input_open(path, &file)) return false;
    *out = (grid_file){.name = file.name};
    return npy_matches(&file) ? read_array(&file, out) : read_table(&file, precision, out);
}

value_range grid_range(const pentad_array *grid)
{
    const int64_t count = pentad_array_count(grid);
    value_range range = {INFINITY, -INFINITY};
    for (int64_t k = 0; k < count; k++) {
        const double value = element_real(grid, k);
        if (value < range.least) range.least = value;
        if (value > range.most) range.most = value;
    }
    return range;
}

figure grid_figure(const pentad_array *grid, const char *title)
{
    return (figure){.title = title,
                    .x = {.label = "column", -0.5, (double)grid->shape[1] - 0.5},
                    .y = {.label = "row", -0.5, (double)grid->shape[0] - 0.5},
                    .image = *grid,
                    .value = {.label = "value"},
                    .colors = FIGURE_INFERNO,
                    .y_down = true};
}
