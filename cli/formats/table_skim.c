#include "formats/table_skim.h"

#include <omp.h>
#include <stdatomic.h>

#include "arena.h"
#include "formats/table_bare.h"
#include "team.h"

enum {
    PART_ROWS = 4096,       /* There is room for so many, */
    USUAL_PART_ROWS = 3400, /* and the last run's lines give the bytes of so many. */
    MOST_PART_BYTES = 1 << 19,
    LINE_BYTES = 1 << 13 /* A longer line may stop the skim. */
};

typedef struct part {
    int64_t rows;
    int64_t start, end; /* In the file. */
} part;

/* What one thread works in. */
typedef struct desk {
    table table;
    char *bytes;
} desk;

typedef struct skimming {
    const table_skim *skim;
    const table_choice *to;
    int64_t part_bytes;
    int64_t first_part; /* Of this rank's. */
    part *parts;
    desk *desks;
} skimming;

/* A part has the lines that start in its bytes. Those of quoted cells do not pass as bare. */
static bool read_part(const skimming *s, int number, desk *d)
{
    const int64_t before = s->skim->start + (s->first_part + number) * s->part_bytes - 1;
    if (!input_stream_try_read(s->skim->stream, before, (size_t)s->part_bytes + LINE_BYTES,
                               d->bytes))
        return false;
    const char *first = memchr(d->bytes, '\n', LINE_BYTES);
    const char *last = memchr(d->bytes + s->part_bytes, '\n', LINE_BYTES);
    if (!first || !last || (s->first_part + number == 0 && first != d->bytes)) return false;

    table *t = &d->table;
    t->text = text_between(first + 1, last + 1);
    t->rows = 0;
    const int64_t lines = lines_between(t->text.start, text_end(t->text));
    table_choice to = *s->to;
    to.values += (int64_t)number * PART_ROWS;
    s->parts[number] =
        (part){lines, before + (first + 1 - d->bytes), before + (last + 1 - d->bytes)};
    return lines <= t->run.capacity && text_is_utf8(t->text) &&
           table_append_bare(t, t->text, lines) && table_rows_are_ordinary(t) &&
           table_try_numbers(t, &to);
}

/* Gives how many were read before the first that could not be. */
static int read_parts(const skimming *s, int count)
{
    atomic_int read = count;
#pragma omp parallel for schedule(dynamic)
    for (int number = 0; number < count; number++) {
        if (number > read || read_part(s, number, &s->desks[omp_get_thread_num()])) continue;
#pragma omp critical
        if (number < read) read = number;
    }
    return read;
}

static bool make_desks(const table *t, skimming *s)
{
    const int64_t bytes = s->part_bytes + LINE_BYTES, most_rows = bytes / t->layout.width;
    s->desks = cli_alloc(omp_get_max_threads(), sizeof *s->desks);
    for (int k = 0; s->desks && k < omp_get_max_threads(); k++) {
        desk *d = &s->desks[k];
        *d = (desk){*t, cli_alloc(bytes, 1)};
        d->table.run.capacity = most_rows < PART_ROWS ? most_rows : PART_ROWS;
        d->table.starts = cli_alloc(d->table.run.capacity, sizeof *t->starts);
        d->table.ends = cli_alloc(d->table.run.capacity * t->layout.width, sizeof *t->ends);
        if (!d->bytes || !d->table.starts || !d->table.ends) return false;
    }
    return s->desks != NULL;
}

static void close_gaps(const skimming *s, int count, table_stretch *own)
{
    if (count > 0) own->start = s->parts[0].start;
    for (int number = 0; number < count; number++) {
        for (int k = 0; k < s->to->count; k++) {
            double *column = s->to->values + k * s->to->stride;
            memmove(column + own->length.rows, column + (int64_t)number * PART_ROWS,
                    (size_t)s->parts[number].rows * sizeof *column);
        }
        own->length.lines = own->length.rows += s->parts[number].rows;
        own->length.bytes = s->parts[number].end - own->start;
    }
}

bool table_skim_numbers(const table *t, const table_skim *skim, const table_choice *to,
                        int64_t room, table_stretch *own)
{
    skimming s = {skim, to, .part_bytes = USUAL_PART_ROWS * skim->last_bytes / skim->last_lines};
    if (s.part_bytes > MOST_PART_BYTES) s.part_bytes = MOST_PART_BYTES;
    const int64_t ahead = (skim->end - skim->start - LINE_BYTES) / s.part_bytes;
    const int64_t most = room / PART_ROWS * team_size();
    *own = (table_stretch){0};
    if (ahead <= 0 || most <= 0) return true;
    const team_share share = team_share_of(ahead < most ? ahead : most, team_rank());
    const int count = (int)share.count;
    s.first_part = share.first;

    const cli_arena_mark mark = cli_mark();
    s.parts = cli_alloc(count, sizeof *s.parts);
    const bool ok = s.parts && make_desks(t, &s);
    if (ok) close_gaps(&s, read_parts(&s, count), own);
    cli_release_to(mark);
    return ok;
}
