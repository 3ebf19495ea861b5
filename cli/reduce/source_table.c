/* A source that is a text table. It holds the values of one run of rows at a time. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "arena.h"
#include "error.h"
#include "formats/number_forms.h"
#include "formats/number_reader.h"
#include "formats/table_runs.h"
#include "formats/text.h"
#include "reduce/columns.h"
#include "reduce/source_reader.h"
#include "report.h"
#include "team.h"

typedef struct table_reader {
    source_reader base;
    table_runs *runs;
    column_choice choice;
    bool missing_is_nan;
    bool is_type_given;

    /*
     * One column is int64 if all of it is written so, and float64 might round some of it. The first
     * run has to choose, and these show whether the whole table would have chosen the same.
     */
    bool is_all_whole;
    int64_t rounded_line; /* The first with a whole number that float64 has changed, or 0. */

    void *values;
    int64_t first_row; /* Of the run. */
    bool has_dealt;
} table_reader;

bool source_table_takes(binary_type type)
{
    return type.part == PENTAD_FLOAT32 || type.part == PENTAD_FLOAT64 ||
           (type.part == PENTAD_INT64 && !type.is_complex);
}

/* ---- Whole numbers, such as time stamps, beyond float64 ---- */

static bool is_written_as_int64(table_text cell)
{
    int64_t value;
    for (size_t k = 0; k < cell.length; k++)
        if (!ascii_is_digit(cell.start[k]) && (k > 0 || !strchr("+-", cell.start[0]))) return false;
    const bool is_short = cell.length > 0 && cell.length < sizeof "9223372036854775807" - 1;
    return is_short ? ascii_is_digit(text_end(cell)[-1]) : number_parse_integer(cell, &value);
}

/* The first row with a cell that is not so written, or -1. Missing cells do not count. */
static int64_t find_other_than_int64(const table *t, int column)
{
    for (int64_t row = 0; row < table_rows(t); row++) {
        const table_text cell = table_cell(t, row, column);
        if (!is_written_as_int64(cell) && !table_text_is_missing(cell)) return row;
    }
    return -1;
}

/* Follows a run of float64 values. Gives whether some are 2^53 or more, and none is missing. */
static bool watch_whole_numbers(table_reader *r, const table *t)
{
    r->is_all_whole = r->is_all_whole && find_other_than_int64(t, r->choice.columns[0]) < 0;
    const double *values = r->values;
    bool is_wide = false, has_missing = false;
    for (int64_t row = 0; r->is_all_whole && row < table_rows(t); row++) {
        has_missing |= isnan(values[row]);
        int64_t exact;
        if (!(fabs(values[row]) >= 0x1p53)) continue;
        is_wide = true;
        if (r->rounded_line == 0 &&
            number_parse_integer(table_cell(t, row, r->choice.columns[0]), &exact) &&
            (values[row] == 0x1p63 || (int64_t)values[row] != exact))
            r->rounded_line = table_line(t, row);
    }
    return is_wide && !has_missing;
}

static bool check_nothing_rounded(source *s)
{
    const table_reader *r = (const table_reader *)s->reader;
    if (s->type == PENTAD_INT64 || !r->is_all_whole || r->rounded_line == 0) return true;
    return cli_fail("%s: line %" PRId64 ": float64 would round this whole number; give "
                    "--input-type int64 to keep every digit, or f64 to round it",
                    s->name, r->rounded_line);
}

static bool read_integers(const source *s, const table *t)
{
    const table_reader *r = (const table_reader *)s->reader;
    const int64_t row = r->is_type_given ? -1 : find_other_than_int64(t, r->choice.columns[0]);
    parsed_number number;
    if (row >= 0 && number_parse(table_cell(t, row, r->choice.columns[0]), &number))
        return cli_fail("%s: line %" PRId64 ": \"%s\" is not written as an int64, as the numbers "
                        "above it are; give --input-type f64 to round them all",
                        s->name, table_line(t, row),
                        text_excerpt(table_cell(t, row, r->choice.columns[0])));
    for (int k = 0; k < r->choice.count; k++) {
        pentad_array column = pentad_vector((int64_t *)r->values + k, PENTAD_INT64, table_rows(t));
        column.strides[0] = r->choice.count;
        if (!table_integers(t, r->choice.columns[k], &column, NULL)) return false;
    }
    return true;
}

/* ---- A run's values ---- */

/* The first row with a cell such as 1+2j, or -1. */
static int64_t find_complex(const table_reader *r, const table *t)
{
    double parts[2];
    for (int64_t row = 0; r->choice.imaginary < 0 && row < table_rows(t); row++)
        for (int k = 0; k < r->choice.count; k++)
            if (number_parse_complex(table_cell(t, row, r->choice.columns[k]), parts)) return row;
    return -1;
}

static bool check_still_real(const source *s, const table *t)
{
    const table_reader *r = (const table_reader *)s->reader;
    const int64_t row = pentad_type_is_complex(s->type) ? -1 : find_complex(r, t);
    return row < 0 || cli_fail("%s: line %" PRId64 " has a complex number, and all above it are "
                               "real; give --input-type complex128",
                               s->name, table_line(t, row));
}

/* Adjacent columns are read together. */
static bool read_columns(const table_reader *r, const table *t, const pentad_array *all)
{
    const int *columns = r->choice.columns;
    for (int first = 0, end = 1; first < r->choice.count; first = end++) {
        while (end < r->choice.count && columns[end] == columns[end - 1] + 1) end++;
        const pentad_array adjacent = pentad_array_slice(all, 1, first, end - first);
        if (!table_block(t, columns[first], r->missing_is_nan, &adjacent)) return false;
    }
    return true;
}

static bool read_floating(const source *s, const table *t)
{
    const table_reader *r = (const table_reader *)s->reader;
    const int64_t shape[] = {table_rows(t), r->choice.count};
    const pentad_array all = pentad_array_view(r->values, s->type, 2, shape);
    if (r->choice.imaginary < 0) return read_columns(r, t, &all);

    pentad_array part = pentad_array_view(r->values, binary_type_of(s->type, false).part, 2, shape);
    part.strides[0] = 2;
    if (!table_block(t, r->choice.columns[0], r->missing_is_nan, &part)) return false;
    part.data = (char *)part.data + pentad_type_size(part.type);
    return table_block(t, r->choice.imaginary, r->missing_is_nan, &part);
}

static bool read_values(source *s)
{
    table_reader *r = (table_reader *)s->reader;
    const table *t = table_runs_rows(r->runs);
    r->values = cli_resize(r->values, table_rows(t) * r->choice.count, source_element_size(s));
    if (!r->values || !(s->type == PENTAD_INT64 ? read_integers : read_floating)(s, t))
        return false;
    if (table_runs_have_ended(r->runs)) s->shape[0] = r->first_row + table_rows(t);
    return true;
}

static bool read_later_run(source *s)
{
    const table_reader *r = (const table_reader *)s->reader;
    return check_still_real(s, table_runs_rows(r->runs)) && read_values(s);
}

static bool next_run(source *s)
{
    table_reader *r = (table_reader *)s->reader;
    const table *t = table_runs_rows(r->runs);
    r->first_row += table_rows(t);
    const cli_arena_mark mark = cli_mark();
    const bool ok = table_runs_next(r->runs) && read_later_run(s);
    if (ok && s->type == PENTAD_FLOAT64) watch_whole_numbers(r, t);
    cli_release_to(mark);
    return ok;
}

static bool read_elements(source *s, int64_t first, int64_t count, void *into, int64_t *got)
{
    const table_reader *r = (const table_reader *)s->reader;
    const int64_t size = (int64_t)source_element_size(s);
    while (*got < count) {
        const int64_t at = first + *got - r->first_row * r->choice.count;
        const int64_t left = table_rows(table_runs_rows(r->runs)) * r->choice.count - at;
        if (at < 0)
            return cli_fail("%s: is a long table, which is read only once; save it as .npy",
                            s->name);
        if (left <= 0 && table_runs_have_ended(r->runs)) break;
        if (left <= 0 && !next_run(s)) return false;
        if (left <= 0) continue;
        const int64_t taken = left < count - *got ? left : count - *got;
        memcpy((char *)into + *got * size, (const char *)r->values + at * size,
               (size_t)(taken * size));
        *got += taken;
    }
    return true;
}

/* ---- On several ranks ---- */

typedef struct source_pair {
    source *each[2];
    int count;
} source_pair;

static bool read_pair(void *user)
{
    const source_pair *pair = user;
    return read_later_run(pair->each[0]) && (pair->count == 1 || read_later_run(pair->each[1]));
}

/* Runs of their own could fall to different ranks. Reading again shows x's table y's decimals. */
static bool follow_runs_of(const source *x, source *y)
{
    ((table_reader *)y->reader)->runs = ((const table_reader *)x->reader)->runs;
    report_mute_notes(true);
    const bool ok = read_values(y);
    report_mute_notes(false);
    return ok;
}

bool source_deal(source *x, source *y, source_run *out)
{
    table_reader *r = (table_reader *)x->reader;
    const table *t = table_runs_rows(r->runs);
    source_pair pair = {{x, y}, x == y ? 1 : 2};
    table_turn turn = {.is_own = team_leads()}; /* All have read the first run. */
    const cli_arena_mark mark = cli_mark();
    if (r->has_dealt ? !table_runs_deal(r->runs, read_pair, &pair, &turn)
                     : x != y && !follow_runs_of(x, y))
        return false;
    r->has_dealt = true;
    for (int k = 0; k < pair.count; k++) {
        source *s = pair.each[k];
        if (turn.is_own && s->type == PENTAD_FLOAT64)
            watch_whole_numbers((table_reader *)s->reader, t);
        s->shape[0] = table_runs_have_ended(r->runs) ? turn.all_rows : SOURCE_OPEN_ENDED;
    }
    cli_release_to(mark);
    *out = (source_run){turn.first_row,
                        turn.is_own ? table_rows(t) : 0,
                        {r->values, ((const table_reader *)y->reader)->values}};
    return true;
}

static bool join(source *s)
{
    table_reader *r = (table_reader *)s->reader;
    int64_t least[] = {r->is_all_whole, r->rounded_line ? r->rounded_line : INT64_MAX};
    if (!team_combine(least, 2, PENTAD_COMBINE_MIN)) return false;
    r->is_all_whole = least[0] != 0;
    r->rounded_line = least[1] == INT64_MAX ? 0 : least[1];
    return true;
}

/* ---- Opening ---- */

static bool choose_type(source *s, const table *t, const binary_type *given)
{
    const table_reader *r = (const table_reader *)s->reader;
    binary_type type = given ? *given : (binary_type){.part = PENTAD_FLOAT64};
    type.is_complex |= r->choice.imaginary >= 0 || find_complex(r, t) >= 0;
    s->type = binary_type_element(type);
    return source_table_takes(type) ||
           cli_fail("%s: its values are complex, so they cannot be int64; give --input-type f64",
                    s->name);
}

bool source_open_table(const source_request *request, input_stream *stream, const binary_type *type,
                       source *out)
{
    static const table_hints hints = {
        .one_column_is_usual = true,
        .missing_advice = "fill it in, or give --skip-nan to leave it out",
        .binary_advice = "name a raw IQ recording .cu8, .cs8, .cs16, .cf32 or .cf64, or say what "
                         "it holds with --input-type"};
    table_reader *r = cli_alloc(1, sizeof *r);
    if (!r) return false;
    *r = (table_reader){.base = {stream, read_elements, join, check_nothing_rounded},
                        .runs = table_runs_open(stream, &hints),
                        .missing_is_nan = request->missing_is_nan,
                        .is_type_given = type != NULL};
    if (!r->runs) return false;
    if (request->channels)
        return cli_fail_usage("%s is a table, so choose with --column and not --channel",
                              out->name);
    const table *t = table_runs_rows(r->runs);
    if (!columns_choose(out->name, t, request, &r->choice)) return false;

    out->reader = &r->base;
    out->is_table = true;
    out->is_seekable = table_runs_have_ended(r->runs);
    out->can_be_dealt = !out->is_seekable && input_stream_is_seekable(stream);
    out->rank = r->choice.is_axis ? 2 : 1;
    out->shape[0] = SOURCE_OPEN_ENDED;
    if (r->choice.is_axis) {
        out->shape[1] = r->choice.count;
        out->column_names = columns_names(t, &r->choice);
        if (!out->column_names) return false;
    }
    if (!choose_type(out, t, type) || !read_values(out)) return false;

    r->is_all_whole = !type && !r->choice.is_axis && out->type == PENTAD_FLOAT64;
    if (watch_whole_numbers(r, t)) {
        out->type = PENTAD_INT64;
        if (!read_values(out)) return false;
    }
    report_note("%s: read %s, from line %" PRId64 ", as %s", out->name, columns_text(t, &r->choice),
                table_line(t, 0), pentad_type_name(out->type));
    if (request->columns[1] && !request->has_axes)
        report_note("the columns are reduced together; --axis 0 gives a value for each");
    return true;
}
