/* Keeps a window of decoded text, which ends at a line's end, and moves it through the file. */
#include "formats/table_runs.h"

#include <inttypes.h>
#include <string.h>

#include "arena.h"
#include "error.h"
#include "formats/table_skim.h"
#include "formats/table_trial.h"
#include "team.h"

/* A run's last row may reach into what follows it, if a quoted cell has several lines. */
enum { RUN_BYTES = 2 << 20, FOLLOWING_BYTES = 1 << 18, PIECE_BYTES = 1 << 18 };

enum { LEAST_PIECE_BYTES = 4096, PROBE_BYTES = 1 << 16 };

/* The first run has so many lines of cells. */
enum { HEAD_LINES = 4 };

struct table_runs {
    input_stream *stream;
    table_hints hints;
    table table;

    text_decoder decoder;
    char piece[PIECE_BYTES + 2 * LEAST_PIECE_BYTES];
    size_t piece_size; /* The start of a character, left over from the last piece. */
    bool has_read_all;

    char *text;
    size_t size, capacity;
    size_t whole_lines; /* The bytes of `text` that they take. */
    size_t extra_bytes; /* By which the first run is longer than the others. */

    table_place above, below; /* The last step's rows, on all ranks. */
    bool is_astray;           /* The window does not go on from there. */
    int next_owner;           /* Of a run that all ranks read. */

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

/* Pieces and runs end at fixed places, so they are the same wherever the file was entered. */
static bool read_piece(table_runs *runs)
{
    const size_t left = runs->piece_size;
    const int64_t before = runs->decoder.position;
    size_t wanted = PIECE_BYTES - ((size_t)before + left) % PIECE_BYTES, got;
    if (wanted < LEAST_PIECE_BYTES) wanted += PIECE_BYTES;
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

/* Only what follows can tell whether such rows, among any comments, lie inside the data or below
 * it. */
static bool ends_in_empty_rows(const table_runs *runs)
{
    const char *end = runs->text + runs->whole_lines, *at = end - FOLLOWING_BYTES / 2, *content;
    while (at > runs->text && !ascii_is_line_end(at[-1])) at--;
    for (; at < end; at = line_after(at, end)) {
        if (line_kind_at(at, end, &content) == LINE_COMMENT) continue;
        for (const char *c = at; c < end && !ascii_is_line_end(*c); c++)
            if (!strchr(TABLE_SEPARATORS "\"", *c)) return false;
    }
    return true;
}

static bool is_as_stored(const table_runs *runs)
{
    return runs->decoder.utf16_high_byte < 0 && !runs->decoder.is_windows_1252;
}

static int64_t window_start(const table_runs *runs)
{
    return is_as_stored(runs) ? runs->decoder.position - (int64_t)runs->size : 0;
}

static size_t run_bytes_from(int64_t start)
{
    return (size_t)(RUN_BYTES + RUN_BYTES / 2 - (start + RUN_BYTES / 2) % RUN_BYTES);
}

/* The window's size once it has a run and what follows. */
static size_t least_window(const table_runs *runs)
{
    return run_bytes_from(window_start(runs)) + runs->extra_bytes + FOLLOWING_BYTES;
}

static bool is_full(const table_runs *runs)
{
    return runs->whole_lines >= least_window(runs) &&
           !(runs->hints.keep_inner_empty_rows && ends_in_empty_rows(runs));
}

/* The window may not grow without end, as on a packed file of one endless line. */
static bool check_growth(const table_runs *runs)
{
    const bool is_long_row = runs->size - runs->whole_lines > TABLE_MOST_ROW_BYTES;
    if (!is_long_row && runs->whole_lines <= least_window(runs) + TABLE_MOST_ROW_BYTES) return true;
    const table *t = &runs->table;
    const int64_t line =
        t->run.lines_above + 1 + lines_between(runs->text, runs->text + runs->whole_lines);
    if (is_long_row) return record_refuse_size(t->name, line, 0);
    return cli_fail("%s: over %d MiB of empty rows and comments stand above line %" PRId64
                    "; delete them",
                    t->name, TABLE_MOST_ROW_BYTES >> 20, line);
}

/* Fills the window, and gives it to the table. */
static bool fill(table_runs *runs)
{
    while (!runs->has_read_all && !is_full(runs))
        if (!check_growth(runs) || !read_piece(runs)) return false;
    table *t = &runs->table;
    t->text = (table_text){runs->text, runs->whole_lines};
    t->run.own_text = runs->text;
    t->run.following = runs->has_read_all
                           ? 0
                           : FOLLOWING_BYTES + (runs->whole_lines - least_window(runs)) % RUN_BYTES;
    return true;
}

/* The first run decides the layout, so it grows to pass long comments or a long header. */
static bool fill_first(table_runs *runs)
{
    const table *t = &runs->table;
    size_t at = 0, skipped = 0;
    int found = 0;
    if (!fill(runs)) return false;
    while (found < HEAD_LINES && skipped <= TABLE_MOST_LEADING_BYTES && !runs->has_read_all) {
        if (at >= t->text.length - t->run.following) {
            runs->extra_bytes += RUN_BYTES;
            if (!fill(runs)) return false;
            continue;
        }
        const char *line = t->text.start + at, *end = text_end(t->text), *content;
        const size_t length = (size_t)(line_after(line, end) - line);
        if (line_kind_at(line, end, &content) == LINE_CELLS)
            found++;
        else
            skipped += length;
        at += length;
    }
    runs->extra_bytes = 0;
    return true;
}

/* Records where the run at hand lies, which was read in order. */
static void place_run(table_runs *runs)
{
    const table *t = &runs->table;
    runs->above = (table_place){window_start(runs), t->run.lines_above, t->run.rows_above};
    runs->below = (table_place){runs->above.bytes + (int64_t)t->run.used,
                                runs->above.lines + t->run.lines, runs->above.rows + t->rows};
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
    if (!runs->text || !fill_first(runs) || !table_index_first(&runs->table, &runs->hints))
        return NULL;
    place_run(runs);
    return runs;
}

const table *table_runs_rows(const table_runs *runs)
{
    return &runs->table;
}

bool table_runs_have_ended(const table_runs *runs)
{
    return runs->has_read_all;
}

/* Empties the window, which will fill from `position`. */
static void move_window(table_runs *runs, int64_t position)
{
    runs->size = runs->whole_lines = runs->piece_size = 0;
    runs->decoder.position = position;
}

/* Takes the rows of the run at hand out of the window. */
static void leave_run(table_runs *runs)
{
    table *t = &runs->table;
    if (runs->is_astray) {
        move_window(runs, runs->below.bytes);
    } else {
        runs->size -= t->run.used;
        runs->whole_lines -= t->run.used;
        memmove(runs->text, runs->text + t->run.used, runs->size);
    }
    runs->is_astray = t->run.is_skimmed = false;
    t->run.lines_above = runs->below.lines;
    t->run.rows_above = runs->below.rows;
}

bool table_runs_next(table_runs *runs)
{
    do {
        leave_run(runs);
        if (!fill(runs) || !table_index_next(&runs->table, &runs->hints)) return false;
        place_run(runs);
    } while (runs->table.rows == 0 && !runs->has_read_all);
    return true;
}

/* ---- Dealing ---- */

static bool can_be_entered(const table_runs *runs)
{
    return input_stream_is_seekable(runs->stream) && is_as_stored(runs);
}

/* Makes a chain's rows the last step's, and this rank's among them the run at hand. */
static table_turn take_chain(table_runs *runs, const table_chain *chain, table_place own)
{
    table *t = &runs->table;
    runs->above = runs->below;
    runs->below = chain->end;
    runs->is_astray = true;
    t->run.lines_above = chain->own.lines;
    t->run.rows_above = chain->own.rows;
    t->rows = team_rank() < chain->ranks ? own.rows : 0;
    return (table_turn){t->rows > 0, true, chain->own.rows, chain->end.rows};
}

typedef struct attempt {
    table_runs *runs;
    bool (*read)(void *user);
    void *user;
    int64_t start;
} attempt;

/* Where this rank's run starts, unless quotes hold the line's end before it. */
static bool guess_start(table_runs *runs, int64_t *start)
{
    *start = runs->below.bytes;
    if (team_leads()) return true;
    *start += (int64_t)run_bytes_from(*start) + (int64_t)(team_rank() - 1) * RUN_BYTES - 1;
    if (!input_stream_try_read(runs->stream, *start, PROBE_BYTES, runs->piece)) return false;
    const int64_t skipped = line_after(runs->piece, runs->piece + PROBE_BYTES) - runs->piece;
    *start += skipped;
    return skipped < PROBE_BYTES;
}

static bool read_own_run(void *user)
{
    attempt *a = user;
    table_runs *runs = a->runs;
    if (!guess_start(runs, &a->start)) return false;
    move_window(runs, a->start);
    return fill(runs) && is_as_stored(runs) && !runs->has_read_all &&
           table_index_next(&runs->table, &runs->hints) &&
           (runs->table.rows == 0 || a->read(a->user));
}

static bool try_own_run(attempt *a, table_turn *turn, bool *is_read)
{
    table_runs *runs = a->runs;
    table *t = &runs->table;
    runs->is_astray = true;
    leave_run(runs);
    table_place own = {0};
    if (table_try(t, read_own_run, a))
        own = (table_place){(int64_t)t->run.used, t->run.lines, t->rows};
    runs->is_astray = true;
    runs->has_read_all = runs->decoder.is_windows_1252 = false;

    table_chain chain;
    if (!table_chain_from(runs->below, (table_stretch){a->start, own}, &chain)) return false;
    *is_read = chain.ranks > 0;
    if (*is_read) *turn = take_chain(runs, &chain, own);
    return true;
}

bool table_runs_deal(table_runs *runs, bool (*read)(void *user), void *user, table_turn *turn)
{
    bool is_read = false;
    if (team_size() > 1 && can_be_entered(runs) &&
        !try_own_run(&(attempt){runs, read, user, 0}, turn, &is_read))
        return false;
    if (is_read) return true;

    if (!table_runs_next(runs) || !read(user)) return false;
    const int owner = runs->next_owner;
    const bool ends_round = can_be_entered(runs) || runs->has_read_all || owner + 1 == team_size();
    runs->next_owner = ends_round ? 0 : owner + 1;
    *turn = (table_turn){owner == team_rank(), ends_round, runs->above.rows, runs->below.rows};
    return true;
}

/* ---- Skimming ---- */

static bool may_skim(table_runs *runs)
{
    if (!can_be_entered(runs) || runs->below.lines == runs->above.lines) return false;
    if (runs->runs_to_wait > 0) runs->runs_to_wait--;
    return runs->runs_to_wait == 0;
}

bool table_runs_skim(table_runs *runs, const table_choice *to, int64_t room, table_turn *turn,
                     bool *is_read)
{
    *is_read = false;
    if (!may_skim(runs)) return true;
    /* A table's last rows have checks of their own. */
    const table_skim skim = {.stream = runs->stream,
                             .start = runs->below.bytes,
                             .end = input_stream_size(runs->stream) - FOLLOWING_BYTES,
                             .last_bytes = runs->below.bytes - runs->above.bytes,
                             .last_lines = runs->below.lines - runs->above.lines};
    table_stretch own;
    table_chain chain;
    if (!table_skim_numbers(&runs->table, &skim, to, room, &own) ||
        !table_chain_from(runs->below, own, &chain))
        return false;
    *is_read = chain.ranks > 0;
    runs->runs_to_wait = runs->failed_skims = *is_read ? 0 : runs->failed_skims + 1;
    if (*is_read) {
        *turn = take_chain(runs, &chain, own.length);
        runs->table.run.is_skimmed = true;
    }
    return true;
}
