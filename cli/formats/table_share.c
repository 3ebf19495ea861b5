/* Every rank reads the head, which decides the layout, and then its own bytes on trial. */
#include "formats/table_share.h"

#include "arena.h"
#include "error.h"
#include "formats/table_trial.h"
#include "report.h"
#include "team.h"

/* The head must have the rows that are searched for decimal marks. */
enum { LEAST_HEAD_ROWS = 1000, HEAD_LINES = 2048, MOST_HEAD_BYTES = 1 << 21 };

/* As far as a share's last row may reach into the next. */
enum { FOLLOWING_BYTES = 1 << 18 };

typedef struct sharing {
    const table_hints *hints;
    table_share_reader read;
    void *user;
    table_text text;
    table *table;
    table_text own;
} sharing;

/* The first line that starts at or after a place. */
static const char *line_from(table_text text, int64_t offset)
{
    if (offset >= (int64_t)text.length) return text_end(text);
    return offset > 0 ? line_after(text.start + offset - 1, text_end(text)) : text.start;
}

static table_text own_lines(table_text text)
{
    const team_share share = team_share_of((int64_t)text.length, team_rank());
    return text_between(line_from(text, share.first), line_from(text, share.first + share.count));
}

/* Each rank looks through only its own bytes, unless the text needs converting. */
static bool decode(const input_file *file, const table_hints *hints, table_text *out)
{
    *out = (table_text){(const char *)file->bytes, file->size};
    bool is_other = text_is_utf16(*out) || !text_is_utf8(own_lines(*out));
    if (!team_any(&is_other)) return false;
    text_decoder decoder = {file->name, hints->binary_advice, .is_known_utf8 = !is_other};
    return text_decode_piece(&decoder, true, out);
}

/* Rows may be long, or have several lines each. */
static size_t head_bytes(table_text text)
{
    const char *at = text.start;
    for (int line = 0; line < HEAD_LINES; line++) at = line_after(at, text_end(text));
    const size_t lines = (size_t)(at - text.start), part = text.length / (size_t)team_size() / 8;
    const size_t bytes = part < MOST_HEAD_BYTES ? part : MOST_HEAD_BYTES;
    return lines > bytes ? lines : bytes;
}

static bool read_head(const sharing *s, size_t bytes)
{
    table *t = s->table;
    t->text = s->text;
    t->run.following = s->text.length - bytes;
    return table_index_first(t, s->hints) && t->rows >= LEAST_HEAD_ROWS &&
           s->read(s->user, t, true);
}

static bool read_own(void *user)
{
    const sharing *s = user;
    table *t = s->table;
    const int64_t reach = text_end(s->own) - s->text.start + FOLLOWING_BYTES;
    cli_free(t->run.own_text);
    t->run.own_text = NULL;
    t->text = text_between(s->own.start, line_from(s->text, reach));
    t->run.following = t->text.length - s->own.length;
    t->run.rows_above = team_leads() ? 0 : LEAST_HEAD_ROWS; /* Only "some" matters. */
    t->run.is_share = true;
    return table_index_next(t, s->hints) && t->rows > 0 && s->read(s->user, t, false);
}

/* A quoted cell may hold the line's end before a rank's bytes. It then tries again further on. */
static bool try_shares(sharing *s, bool *is_split)
{
    const char *body = s->table->layout.body;
    s->own = own_lines(s->text);
    if (team_leads()) s->own = text_between(body, text_end(s->own));
    table_stretch own = {0};
    table_chain chain = {.end.bytes = body - s->text.start};
    bool reads = true;
    for (int tried = -1; tried < chain.ranks && chain.ranks < team_size();) {
        tried = chain.ranks;
        if (reads) {
            own = (table_stretch){.start = s->own.start - s->text.start};
            if (table_try(s->table, read_own, s)) own.length.bytes = (int64_t)s->table->run.used;
        }
        if (!table_chain_from((table_place){.bytes = body - s->text.start}, own, &chain))
            return false;
        const char *start = s->text.start + chain.end.bytes;
        reads = chain.ranks == team_rank() && start != s->own.start && start < text_end(s->own);
        if (reads) s->own = text_between(start, text_end(s->own));
    }
    *is_split = chain.ranks == team_size();
    return true;
}

/* The head is the same on every rank, and if it fails, so may the whole in another way. */
static bool try_splitting(sharing *s, const char *name, bool *is_small, bool *is_split)
{
    const size_t head = head_bytes(s->text);
    *is_small = head >= s->text.length / (size_t)team_size();
    if (*is_small) return true;

    s->table = cli_alloc(1, sizeof *s->table);
    if (!s->table) return false;
    s->table->name = name;
    bool has_failed = !read_head(s, head);
    cli_error_reset();
    return team_any(&has_failed) && (has_failed || try_shares(s, is_split));
}

bool table_read_share(const input_file *file, const table_hints *hints, table_share_reader read,
                      void *user, const table **out)
{
    sharing s = {hints, read, .user = user};
    const size_t notes = report_note_count();
    const cli_arena_mark mark = cli_mark();
    bool is_small = true, is_split = false;
    if (team_size() > 1 &&
        !(decode(file, hints, &s.text) && try_splitting(&s, file->name, &is_small, &is_split)))
        return false;
    *out = is_split ? s.table : NULL;
    if (is_split) return true;

    report_drop_notes(notes);
    cli_release_to(mark);
    if (!team_leads()) return true;
    *out = table_read(file, hints);
    if (!*out || !read(user, *out, true)) return false;
    if (!is_small)
        report_note("%s: one rank read it all, since some rows can only be judged in order",
                    file->name);
    return true;
}
