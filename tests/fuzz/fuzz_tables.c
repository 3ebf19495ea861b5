/* Tables: read whole and in runs, which must agree; written back; and given to each engine. */
#include "formats/json_text.h"
#include "formats/table_record.h"
#include "formats/table_runs.h"
#include "formats/unpacker.h"
#include "fuzz.h"
#include "report.h"

static bool same_text(table_text a, table_text b)
{
    return a.length == b.length && memcmp(a.start, b.start, a.length) == 0;
}

static void require_same_cells(const table *a, const table *b)
{
    fuzz_require(table_rows(a) == table_rows(b) && table_columns(a) == table_columns(b));
    for (int64_t row = 0; row < table_rows(a); row++)
        for (int column = 0; column < table_columns(a); column++)
            fuzz_require(same_text(table_cell(a, row, column), table_cell(b, row, column)));
}

static void read_in_both_ways(const input_file *file, table_hints hints)
{
    const table *whole = table_read(file, &hints);
    const char *error = cli_format("%s", cli_error_message());
    fuzz_start_over();
    input_stream *stream = input_stream_open(file->name);
    const table_runs *runs = stream ? table_runs_open(stream, &hints) : NULL;
    fuzz_require(strcmp(error, cli_error_message()) == 0);
    if (whole) require_same_cells(whole, table_runs_rows(runs));
    fuzz_start_over();
}

static void write_as_json(const table *t)
{
    const table_content content = {.kept = t};
    json_members members;
    json_text text = {0};
    fuzz_require(json_members_plan(&content, &members));
    json_text_put(&text, "{");
    json_text_put_members(&text, &members, 0);
    json_text_put(&text, "}");
    json_t *row = json_loads(text.bytes, JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL, NULL);
    fuzz_require(row);
    json_decref(row);
}

bool fuzz_target(uint8_t *bytes, size_t size)
{
    static const char *const commands[] = {
        "reduce mean in.csv --axis 0 --skip-nan -o out.csv",
        "reduce sum in.csv --input-type f32 --column all",
        "reduce sum in.csv",
        "qtm index in.csv --level 4 -o out.txt",
        "qtm bin in.csv --level 1",
        "qtm cells in.csv -o out.tsv",
        "nbody convert in.csv -o out.csv",
        "laplace relax in.csv --sweeps 0",
        "laplace solve --fixed in.csv --size 3x2 --max-iterations 2",
        "beamform simulate in.csv --elements 2 --samples 16",
        "compare in.csv in.csv"};
    if (size == 0 || packing_of(bytes, size) != PACKING_NONE) return cli_fail("not plain text");
    const input_file file = fuzz_file(fuzz_save("in.csv", bytes, size), bytes, size);
    read_in_both_ways(&file, (table_hints){.keep_empty_rows = size % 3 == 0,
                                           .keep_inner_empty_rows = size % 3 == 1,
                                           .one_column_is_usual = size % 2 == 0});
    const table *t = table_read(&file, NULL);
    if (!t) return false;
    write_as_json(t);

    /* One command for each input, since they take most of the time. */
    fuzz_command(commands[size % (sizeof commands / sizeof *commands)]);
    fuzz_start_over();
    return true;
}
