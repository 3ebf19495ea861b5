/* Reads points in runs that fit the cache. */
#include <math.h>
#include <string.h>

#include "formats/npy.h"
#include "formats/packed.h"
#include "formats/table_runs.h"
#include "progress.h"
#include "qtm/points.h"

enum { NPY_HEADER_BYTES = 1 << 18, NUMBERS_IN_RUN = 1 << 19 };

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

static bool visit(point_stream *stream, const point_rows *run)
{
    if (!point_tally_add(&stream->tally, run) || !stream->visit(stream->user, run)) return false;
    progress_count(stream->tally.rows, "rows");
    return true;
}

/* ---- Tables ---- */

/* `*numbers` is work space, which grows with the run. */
static bool visit_table_run(point_stream *stream, const row_file *file,
                            const point_columns *columns, double **numbers)
{
    const int chosen[] = {columns->latitude, columns->longitude, columns->value};
    const int count = columns->value >= 0 ? 3 : 2;
    *numbers = cli_resize(*numbers, file->count * count, sizeof **numbers);
    if (!*numbers || !table_chosen_numbers(file->table, chosen, count, *numbers)) return false;

    point_rows run = {.file = *file};
    run.latitudes = pentad_vector(*numbers, PENTAD_FLOAT64, file->count);
    run.longitudes = pentad_vector(*numbers + file->count, PENTAD_FLOAT64, file->count);
    if (count == 3)
        run.values = pentad_vector(*numbers + 2 * file->count, PENTAD_FLOAT64, file->count);
    return visit(stream, &run);
}

static bool stream_table(point_stream *stream, input_stream *input, const char *name)
{
    table_runs *runs = table_runs_open(input, &(table_hints){.keep_inner_empty_rows = true});
    double *numbers = cli_alloc(0, sizeof *numbers);
    if (!runs || !numbers) return false;
    const table *t = table_runs_rows(runs);
    row_file file = {.name = name, .table = t, .count = table_rows(t), .columns = table_columns(t)};
    point_columns columns;
    if (!choose_columns(stream, &file, &columns)) return false;

    for (const cli_arena_mark mark = cli_mark();; cli_release_to(mark)) {
        if (!visit_table_run(stream, &file, &columns, &numbers)) return false;
        if (table_runs_have_ended(runs)) return true;
        if (!table_runs_next(runs)) return false;
        file.first += file.count;
        file.count = table_rows(t);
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
    return visit(stream, &run);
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
    if (!input_stream_peek(input, NPY_HEADER_BYTES, &head) || !npy_describe(&head, &r->npy))
        return false;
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
    do {
        r.file.count = rows - r.file.first < most ? rows - r.file.first : most;
        if (!visit_array_run(stream, &r, &columns)) return false;
        cli_release_to(mark);
        r.file.first += r.file.count;
    } while (r.file.first < rows);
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
    return ok;
}
