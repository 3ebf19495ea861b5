/* Reads points in runs, and hands them on in batches that repay the start of the threads. */
#include <math.h>
#include <string.h>

#include "formats/npy.h"
#include "formats/packed.h"
#include "formats/table_runs.h"
#include "progress.h"
#include "qtm/points.h"

enum { NUMBERS_IN_RUN = 1 << 20, BATCH_ROWS = 1 << 19 };

/* ---- Any file ---- */

/* Points of several files go into the same totals, so all have values or none has. */
static bool choose_columns(point_stream *stream, const row_file *file, point_columns *columns)
{
    if (!point_columns_find(file, stream->options, true, columns)) return false;
    point_tally *tally = &stream->tally;
    if (stream->files > 0 && (columns->value >= 0) != tally->has_values)
        return cli_fail("%s: has %s, unlike the files before it; give all the same columns",
                        file->name, tally->has_values ? "no values" : "values");
    tally->has_values = columns->value >= 0;
    return true;
}

static bool end_round(point_stream *stream, int64_t rows_of_file)
{
    progress_count(stream->earlier_rows + rows_of_file, "rows");
    return !stream->end_round || stream->end_round(stream->user);
}

/* ---- Tables ---- */

typedef struct table_reader {
    point_stream *stream;
    table_runs *runs;
    table_turn turn;
    row_file run;
    table_choice batch; /* Its stride is the rows that it has room for. */
    int64_t held;       /* Rows that wait in it, */
    int64_t held_end;   /* and the row below them. */
} table_reader;

static point_rows points_in(const table_choice *numbers, row_file file)
{
    point_rows points = {.file = file};
    pentad_array *vectors[] = {&points.latitudes, &points.longitudes, &points.values};
    for (int k = 0; k < numbers->count; k++)
        *vectors[k] =
            pentad_vector(numbers->values + k * numbers->stride, PENTAD_FLOAT64, file.count);
    return points;
}

static table_choice rest_of_batch(const table_reader *r)
{
    table_choice rest = r->batch;
    rest.values += r->held;
    return rest;
}

static bool visit_batch(table_reader *r)
{
    row_file file = r->run;
    file.first = r->held_end - r->held;
    file.count = r->held;
    if (!r->stream->needs_text) file.table = NULL;
    r->held = 0;
    const point_rows points = points_in(&r->batch, file);
    return r->stream->visit(r->stream->user, &points);
}

static bool read_run(void *user)
{
    table_reader *r = user;
    const int64_t count = table_rows(r->run.table);
    if (r->held > 0 && r->held + count > r->batch.stride && !visit_batch(r)) return false;
    if (count > r->batch.stride) {
        double *values = cli_resize(r->batch.values, count * r->batch.count, sizeof *values);
        if (!values) return false;
        r->batch.values = values;
        r->batch.stride = count;
    }
    const table_choice rest = rest_of_batch(r);
    return table_chosen_numbers(r->run.table, &rest);
}

static bool next_run(table_reader *r)
{
    const table_choice rest = rest_of_batch(r);
    bool is_read = false;
    if (!r->stream->needs_text &&
        !table_runs_skim(r->runs, &rest, BATCH_ROWS - r->held, &r->turn, &is_read))
        return false;
    return is_read || table_runs_deal(r->runs, read_run, r, &r->turn);
}

/* The run at hand has its numbers in the batch. Another rank's is checked, to fail in order. */
static bool take_run(table_reader *r)
{
    r->run.first = r->turn.first_row;
    r->run.count = table_rows(r->run.table);
    const table_choice rest = rest_of_batch(r);
    const point_rows points = points_in(&rest, r->run);
    if (!r->turn.is_own) return point_tally_add(&(point_tally){0}, &points);

    r->held += r->run.count;
    r->held_end = r->run.first + r->run.count;
    const bool has_next_rows = team_size() == 1 && !table_runs_have_ended(r->runs);
    const bool can_wait = !r->stream->needs_text && has_next_rows && r->held < r->batch.stride / 2;
    return point_tally_add(&r->stream->tally, &points) && (can_wait || visit_batch(r));
}

static bool stream_table(point_stream *stream, input_stream *input, const char *name)
{
    table_reader r = {stream, .runs = table_runs_open(input, &row_file_hints)};
    if (!r.runs) return false;
    r.run = row_file_of_table(name, table_runs_rows(r.runs));
    r.turn = (table_turn){team_leads(), true, 0, r.run.count};
    point_columns found;
    if (!choose_columns(stream, &r.run, &found)) return false;
    const int columns[] = {found.latitude, found.longitude, found.value};
    const int count = found.value >= 0 ? 3 : 2;
    const int64_t room = table_runs_have_ended(r.runs) ? 0 : BATCH_ROWS;
    r.batch = (table_choice){columns, count, cli_alloc(room * count, sizeof(double)), room};
    if (!r.batch.values || !read_run(&r)) return false;

    for (const cli_arena_mark mark = cli_mark();; cli_release_to(mark)) {
        if (!take_run(&r) || (r.turn.ends_round && !end_round(stream, r.turn.all_rows)))
            return false;
        if (table_runs_have_ended(r.runs)) return true;
        if (!next_run(&r)) return false;
    }
}

/* ---- Arrays ---- */

typedef struct array_reader {
    input_stream *input;
    npy_description npy;
    row_file file;
    uint8_t *bytes;
    double *numbers;
} array_reader;

static bool check_array_size(const array_reader *r)
{
    const int64_t size = input_stream_size(r->input);
    return size < 0 || npy_check_size(r->file.name, &r->npy.array, (size_t)(size - r->npy.offset));
}

/* Reads `count` elements from number `first`, in the file's order. */
static bool read_elements(const array_reader *r, int64_t first, int64_t count, double *into)
{
    const size_t size = pentad_type_size(r->npy.array.type), wanted = (size_t)count * size;
    size_t got;
    if (count == 0) return true;
    if (!input_stream_read(r->input, r->npy.offset + first * (int64_t)size, wanted, r->bytes, &got))
        return false;
    if (got < wanted)
        return check_array_size(r) && cli_fail("%s: changed while it was read", r->file.name);
    const packed_numbers packed = {
        .bytes = r->bytes, .type = r->npy.array.type, .is_big_endian = r->npy.is_big_endian};
    const pentad_array to = pentad_vector(into, PENTAD_FLOAT64, count);
    return packed_read(&packed, &count, (int64_t[]){0}, &to);
}

static bool visit_array_run(point_stream *stream, const array_reader *r,
                            const point_columns *columns)
{
    const int64_t first = r->file.first, count = r->file.count, width = r->file.columns;
    pentad_array block =
        pentad_array_view(r->numbers, PENTAD_FLOAT64, 2, (int64_t[]){count, width});
    if (r->npy.is_fortran) {
        block.strides[0] = 1;
        block.strides[1] = count;
        for (int64_t k = 0; k < width; k++)
            if (!read_elements(r, k * r->npy.array.shape[0] + first, count, r->numbers + k * count))
                return false;
    } else if (!read_elements(r, first * width, count * width, r->numbers)) {
        return false;
    }

    point_rows run = {.file = r->file,
                      .latitudes = pentad_array_select(&block, 1, columns->latitude),
                      .longitudes = pentad_array_select(&block, 1, columns->longitude)};
    if (columns->value >= 0) run.values = pentad_array_select(&block, 1, columns->value);
    return point_tally_add(&stream->tally, &run) && stream->visit(stream->user, &run);
}

/* In Fortran order a row is spread over the file, so what cannot be read twice has to be held. */
static bool hold_if_spread(const array_reader *r)
{
    if (!r->npy.is_fortran || input_stream_is_seekable(r->input)) return true;
    const size_t bytes =
        (size_t)pentad_array_count(&r->npy.array) * pentad_type_size(r->npy.array.type);
    input_file all;
    return input_stream_peek(r->input, (size_t)r->npy.offset + bytes, &all) && check_array_size(r);
}

static bool open_array(input_stream *input, array_reader *r)
{
    input_file head;
    *r = (array_reader){.input = input};
    if (!npy_describe_stream(input, &head, &r->npy)) return false;
    if (r->npy.is_void)
        return cli_fail("%s: its type 'V2' is not numeric; save an array of numbers", head.name);
    const pentad_array *array = &r->npy.array;
    r->file = (row_file){.name = head.name,
                         .array = *array,
                         .count = array->rank > 0 ? array->shape[0] : 1,
                         .columns = array->rank > 1 ? array->shape[1] : 1};
    return check_array_size(r);
}

static bool stream_array(point_stream *stream, input_stream *input)
{
    array_reader r;
    point_columns columns;
    if (!open_array(input, &r) || !choose_columns(stream, &r.file, &columns) || !hold_if_spread(&r))
        return false;
    const int64_t rows = r.file.count, most = NUMBERS_IN_RUN / r.file.columns + 1;
    r.bytes = cli_alloc(most * r.file.columns, pentad_type_size(r.npy.array.type));
    r.numbers = cli_alloc(most * r.file.columns, sizeof *r.numbers);
    if (!r.bytes || !r.numbers) return false;

    const cli_arena_mark mark = cli_mark();
    int64_t done = 0;
    do {
        r.file.first = done + team_rank() * most;
        r.file.count = rows - r.file.first < most ? rows - r.file.first : most;
        if ((r.file.count > 0 || team_leads()) && !visit_array_run(stream, &r, &columns))
            return false;
        cli_release_to(mark);
        /* Which keeps the ranks in step, so that the first bad row is the one reported. */
        int64_t count = r.file.count > 0 ? r.file.count : 0;
        if (!team_combine(&count, 1, PENTAD_COMBINE_SUM)) return false;
        done += count;
        if (!end_round(stream, done)) return false;
    } while (done < rows);
    return (input_stream_is_seekable(input) || input_stream_drain(input)) && check_array_size(&r);
}

bool point_stream_read(point_stream *stream, const char *path)
{
    const cli_arena_mark mark = cli_mark();
    input_stream *input = input_stream_open(path);
    input_file head;
    if (!input || !input_stream_peek(input, sizeof "\x93NUMPY", &head)) return false;
    input_stream_settle(input);
    const bool ok =
        npy_matches(&head) ? stream_array(stream, input) : stream_table(stream, input, head.name);
    cli_release_to(mark);
    stream->files++;
    if (!ok || !point_tally_gather(&stream->tally)) return false;
    stream->earlier_rows = stream->tally.rows;
    return true;
}
