/*
 * A table of several runs must give the numbers that it gives whole. An input is its head, lines
 * that are repeated for some megabytes, and its tail, with a ~ between them.
 */
#include <math.h>

#include "formats/table_runs.h"
#include "formats/text.h"
#include "formats/unpacker.h"
#include "fuzz.h"

enum { REPEATED_BYTES = 3 << 20, LEAST_REPEATED = 24, SKIMMED_ROWS = 1 << 14 };

static const table_hints hints = {.keep_inner_empty_rows = true};

static input_file spell_out(table_text head, table_text middle, table_text tail)
{
    const size_t times = REPEATED_BYTES / middle.length;
    const size_t size = head.length + times * middle.length + tail.length;
    uint8_t *bytes = cli_alloc((int64_t)size, 1), *at = mempcpy(bytes, head.start, head.length);
    for (size_t k = 0; k < times; k++) at = mempcpy(at, middle.start, middle.length);
    memcpy(at, tail.start, tail.length);
    return fuzz_file(fuzz_save("in.csv", bytes, size), bytes, size);
}

/* Of the last column. A row's value is held against the whole table's, if that could be read. */
static bool read_runs(const input_file *file, const double *whole, int64_t whole_rows)
{
    input_stream *stream = input_stream_open(file->name);
    table_runs *runs = stream ? table_runs_open(stream, &hints) : NULL;
    if (!runs) return false;
    const table *t = table_runs_rows(runs);
    const int column = table_columns(t) - 1;
    table_choice to = {&column, 1, cli_alloc((int64_t)file->size / 2 + 1, sizeof(double)), 0};
    if (!to.values) return false;
    int64_t first = 0;
    for (bool is_skimmed = false;;) {
        if (!is_skimmed && !table_chosen_numbers(t, &to)) return false;
        for (int64_t row = 0; whole && row < table_rows(t); row++, first++)
            fuzz_require(first < whole_rows && (to.values[row] == whole[first] ||
                                                (isnan(to.values[row]) && isnan(whole[first]))));
        if (table_runs_have_ended(runs)) break;
        table_turn turn;
        if (!table_runs_skim(runs, &to, SKIMMED_ROWS, &turn, &is_skimmed) ||
            (!is_skimmed && !table_runs_next(runs)))
            return false;
    }
    fuzz_require(!whole || first == whole_rows);
    return true;
}

bool fuzz_target(uint8_t *bytes, size_t size)
{
    const char *start = (const char *)bytes, *end = start + size;
    const char *left = memchr(start, '~', size), *right = memrchr(start, '~', size);
    if (right - left <= LEAST_REPEATED || packing_of(bytes, size) != PACKING_NONE)
        return cli_fail("too little to repeat");
    const input_file file = spell_out(text_between(start, left), text_between(left + 1, right),
                                      text_between(right + 1, end));

    const table *t = table_read(&file, &hints);
    const int column = t ? table_columns(t) - 1 : 0;
    const table_choice all = {&column, 1, t ? cli_alloc(table_rows(t), sizeof(double)) : NULL, 0};
    const bool is_read = all.values && table_chosen_numbers(t, &all);
    fuzz_start_over();
    return read_runs(&file, is_read ? all.values : NULL, is_read ? table_rows(t) : 0);
}
