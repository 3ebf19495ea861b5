#include "qtm/rows.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "formats/npy.h"
#include "formats/text.h"

const table_hints row_file_hints = {.keep_inner_empty_rows = true};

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
    const table *t = table_read(input, &row_file_hints);
    if (t) *out = row_file_of_table(input->name, t);
    return t != NULL;
}

row_file row_file_of_table(const char *name, const table *t)
{
    return (row_file){name, t, .count = table_rows(t), .columns = table_columns(t)};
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
    return heading ? cli_format("\"%s\"", text_excerpt(text_of(heading)))
                   : cli_format("%d", column + 1);
}

bool gather_rows(const pentad_array *own, pentad_array *all)
{
    const pentad_array mine = *own;
    *all = mine;
    if (team_size() == 1) return true;
    const size_t row_bytes =
        pentad_type_size(mine.type) * (size_t)(mine.rank > 1 ? mine.shape[1] : 1);
    const int64_t *counts = team_gather(mine.shape, sizeof *counts);
    if (!counts) return false;
    if (!team_leads()) return team_send(0, mine.data, (size_t)mine.shape[0] * row_bytes);

    int64_t shape[] = {0, mine.shape[1]};
    for (int rank = 0; rank < team_size(); rank++) shape[0] += counts[rank];
    if (!cli_array(mine.type, mine.rank, shape, all)) return false;
    char *next = memcpy(all->data, mine.data, (size_t)counts[0] * row_bytes);
    for (int rank = 1; rank < team_size(); rank++) {
        next += (size_t)counts[rank - 1] * row_bytes;
        if (!team_begin_receive(rank, next, (size_t)counts[rank] * row_bytes)) return false;
    }
    return team_wait();
}
