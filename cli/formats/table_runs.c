/* Keeps a window of decoded text, which ends at a line's end, and moves it through the file. */
#include "formats/table_runs.h"

#include <string.h>

#include "arena.h"
#include "formats/table_cells.h"
#include "formats/table_skim.h"

/* A run's last row may reach into what follows it, if a quoted cell has several lines. */
enum { RUN_BYTES = 2 << 20, FOLLOWING_BYTES = 1 << 18, PIECE_BYTES = 1 << 18 };

struct table_runs {
    input_stream *stream;
    table_hints hints;
    table table;

    text_decoder decoder;
    char piece[PIECE_BYTES];
    size_t piece_size; /* The start of a character, left over from the last piece. */
    bool has_read_all;

    char *text;
    size_t size, capacity;
    size_t whole_lines; /* The bytes of `text` that they take. */

    int runs_to_wait, failed_skims; /* Each failure in a row makes the next try come later. */
};

static bool append(table_runs *runs, table_text text)
{
    if (runs->size + text.length > runs->capacity) {
        runs->capacity += runs->capacity / 2 + text.length;
        runs->text = cli_resize(runs->text, (int64_t)runs->capacity, 1);
        if (!runs->text) return false;
    }
    memcpy(runs->text + runs->size, text.start, text.length);
    const size_t before = runs->size;
    runs->size += text.length;

    /* A return that comes last may be the first half of a line's end. */
    size_t end = runs->size - (text.length > 0 && text_end(text)[-1] == '\r');
    while (end > before && !ascii_is_line_end(runs->text[end - 1])) end--;
    if (end > before) runs->whole_lines = end;
    if (runs->has_read_all) runs->whole_lines = runs->size;
    return true;
}

static bool read_piece(table_runs *runs)
{
    const size_t left = runs->piece_size, wanted = PIECE_BYTES - left;
    const int64_t before = runs->decoder.position;
    size_t got;
    if (!input_stream_read(runs->stream, before + (int64_t)left, wanted, runs->piece + left, &got))
        return false;
    runs->has_read_all = got < wanted;

    const cli_arena_mark mark = cli_mark();
    table_text text = {runs->piece, left + got};
    const bool ok =
        text_decode_piece(&runs->decoder, runs->has_read_all, &text) && append(runs, text);
    cli_release_to(mark);
    const size_t used = (size_t)(runs->decoder.position - before);
    runs->piece_size = left + got - used;
    memmove(runs->piece, runs->piece + used, runs->piece_size);
    return ok;
}

/* Only what follows can tell whether such rows lie inside the data or below it. */
static bool ends_in_empty_rows(const table_runs *runs)
{
    for (size_t k = 1; k <= FOLLOWING_BYTES / 2; k++)
        if (!strchr(",;\"\t\r\n ", runs->text[runs->whole_lines - k])) return false;
    return true;
}

static bool is_full(const table_runs *runs)
{
    return runs->whole_lines >= RUN_BYTES + FOLLOWING_BYTES &&
           !(runs->hints.keep_inner_empty_rows && ends_in_empty_rows(runs));
}

/* Fills the window, and gives it to the table. */
static bool fill(table_runs *runs)
{
    while (!runs->has_read_all && !is_full(runs))
        if (!read_piece(runs)) return false;
    table *t = &runs->table;
    t->text = (table_text){runs->text, runs->whole_lines};
    t->run.own_text = runs->text;
    t->run.following = runs->has_read_all ? 0 : FOLLOWING_BYTES;
    return true;
}

table_runs *table_runs_open(input_stream *stream, const table_hints *hints)
{
    input_file head;
    table_runs *runs = cli_alloc(1, sizeof *runs);
    if (!runs || !input_stream_peek(stream, 0, &head)) return NULL;
    runs->stream = stream;
    if (hints) runs->hints = *hints;
    runs->table.name = head.name;
    runs->decoder = (text_decoder){.name = head.name, .advice = runs->hints.binary_advice};
    runs->capacity = RUN_BYTES + FOLLOWING_BYTES + 2 * PIECE_BYTES;
    runs->text = cli_alloc((int64_t)runs->capacity, 1);
    return runs->text && fill(runs) && table_index_first(&runs->table, &runs->hints) ? runs : NULL;
}

const table *table_runs_rows(const table_runs *runs)
{
    return &runs->table;
}

bool table_runs_have_ended(const table_runs *runs)
{
    return runs->has_read_all;
}

/* Takes the rows of the run at hand out of the window. */
static void leave_run(table_runs *runs)
{
    table *t = &runs->table;
    const size_t used = t->run.is_skimmed ? 0 : t->run.used;
    t->run.is_skimmed = false;
    t->run.lines_above += t->run.lines;
    runs->size -= used;
    runs->whole_lines -= used;
    memmove(runs->text, runs->text + used, runs->size);
}

bool table_runs_next(table_runs *runs)
{
    do {
        leave_run(runs);
        if (!fill(runs) || !table_index_next(&runs->table, &runs->hints)) return false;
    } while (runs->table.rows == 0 && !runs->has_read_all);
    return true;
}

/* ---- Skimming ---- */

static bool may_skim(table_runs *runs)
{
    const bool is_as_stored = runs->decoder.utf16_high_byte < 0 && !runs->decoder.is_windows_1252;
    if (!input_stream_is_seekable(runs->stream) || !is_as_stored || runs->table.run.lines == 0)
        return false;
    if (runs->runs_to_wait > 0) runs->runs_to_wait--;
    return runs->runs_to_wait == 0;
}

/* The window empties, and will fill again from below the skimmed rows. */
static void enter_skimmed(table_runs *runs, const table_skim *skim)
{
    table *t = &runs->table;
    leave_run(runs);
    runs->size = runs->whole_lines = runs->piece_size = 0;
    runs->decoder.position = skim->start + skim->bytes;
    runs->failed_skims = 0;
    t->run.rows_above += t->rows;
    t->rows = t->run.lines = skim->rows;
    t->run.used = (size_t)skim->bytes;
    t->run.is_skimmed = true;
}

bool table_runs_skim(table_runs *runs, const table_choice *to, int64_t room, bool *is_read)
{
    const table *t = &runs->table;
    const size_t unused = t->run.is_skimmed ? 0 : runs->size - t->run.used;
    /* A table's last rows have checks of their own. */
    table_skim skim = {.stream = runs->stream,
                       .start = runs->decoder.position - (int64_t)unused,
                       .end = input_stream_size(runs->stream) - FOLLOWING_BYTES};
    if (may_skim(runs)) {
        if (!table_skim_numbers(t, to, room, &skim)) return false;
        if (skim.rows == 0) runs->runs_to_wait = ++runs->failed_skims;
    }
    *is_read = skim.rows > 0;
    if (*is_read) enter_skimmed(runs, &skim);
    return *is_read || table_runs_next(runs);
}
