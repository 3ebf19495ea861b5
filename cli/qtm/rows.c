#include "qtm/rows.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>

#include "formats/npy.h"

bool row_file_open(const char *path, row_file *out)
{
    input_file input;
    return input_open(path, &input) && row_file_from_input(&input, out);
}

bool row_file_from_input(const input_file *input, row_file *out)
{
    *out = (row_file){.name = input->name};
    if (npy_matches(input)) {
        if (!npy_read(input, &out->array)) return false;
        out->count = out->array.rank > 0 ? out->array.shape[0] : 1;
        out->columns = out->array.rank > 1 ? out->array.shape[1] : 1;
        return true;
    }
    out->table = table_read(input, &(table_hints){.keep_inner_empty_rows = true});
    if (!out->table) return false;
    out->count = table_rows(out->table);
    out->columns = table_columns(out->table);
    return true;
}

bool row_file_pick(const row_file *file, const option_values *options, const char *option_name,
                   int *column)
{
    const char *choice = option_text(options, option_name);
    if (file->table)
        return table_pick(file->table, cli_format("--%s", option_name), choice, column);
    char *end;
    const long number = strtol(choice, &end, 10);
    if (*end || number < 1 || number > file->columns || number > INT_MAX)
        return cli_fail("%s: --%s is \"%s\"; number the array's column, from 1 to %" PRId64,
                        file->name, option_name, choice, file->columns);
    *column = (int)number - 1;
    return true;
}

const char *row_file_place(const row_file *file, int64_t row)
{
    if (!file->table)
        return cli_format("%s: row %" PRId64 " (counting from 0)", file->name, file->first + row);
    return cli_format("%s: line %" PRId64 " (row %" PRId64 ")", file->name,
                      table_line(file->table, row), file->first + row + 1);
}

const char *row_file_column_name(const row_file *file, int column)
{
    const char *heading = file->table ? table_heading(file->table, column) : NULL;
    return heading ? cli_format("\"%s\"", heading) : cli_format("%d", column + 1);
}
