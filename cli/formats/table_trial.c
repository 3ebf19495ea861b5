#include "formats/table_trial.h"

#include "arena.h"
#include "error.h"
#include "report.h"
#include "team.h"

typedef struct column_lessons {
    column_marks marks;
    bool has_total_label;
} column_lessons;

/* All that one run of rows passes on to the next. */
typedef struct lessons {
    table_run run;
    bool said_decimal_commas;
    column_lessons columns[];
} lessons;

static lessons *note_lessons(const table *t)
{
    lessons *l = cli_alloc(1, sizeof *l + (size_t)t->layout.width * sizeof *l->columns);
    if (!l) return NULL;
    l->run = t->run;
    l->said_decimal_commas = t->memo->said_decimal_commas;
    for (int k = 0; k < t->layout.width; k++)
        l->columns[k] = (column_lessons){t->memo->marks[k], t->run.has_total_label[k]};
    return l;
}

static bool has_learnt(const table *t, const lessons *l)
{
    for (int k = 0; k < t->layout.width; k++)
        if (t->memo->marks[k].mark != l->columns[k].marks.mark ||
            t->memo->marks[k].sure != l->columns[k].marks.sure ||
            t->run.has_total_label[k] != l->columns[k].has_total_label)
            return true;
    return t->run.gap_line != l->run.gap_line || t->run.said_gap != l->run.said_gap ||
           t->memo->said_decimal_commas != l->said_decimal_commas;
}

static void unlearn(table *t, const lessons *l)
{
    t->run.gap_line = l->run.gap_line;
    t->run.rows_above_gap = l->run.rows_above_gap;
    t->run.said_gap = l->run.said_gap;
    t->memo->said_decimal_commas = l->said_decimal_commas;
    for (int k = 0; k < t->layout.width; k++) {
        t->memo->marks[k] = l->columns[k].marks;
        t->run.has_total_label[k] = l->columns[k].has_total_label;
    }
}

/* Several ranks hold their errors, so one can be taken back. */
bool table_try(table *t, bool (*read)(void *user), void *user)
{
    const size_t notes = report_note_count();
    lessons *before = note_lessons(t);
    const bool stands =
        before && read(user) && report_note_count() == notes && !has_learnt(t, before);
    if (!stands) {
        if (before) unlearn(t, before);
        report_drop_notes(notes);
        cli_error_reset();
    }
    cli_free(before);
    return stands;
}

bool table_chain_from(table_place start, table_stretch own, table_chain *out)
{
    table_stretch *all = team_gather(&own, sizeof own);
    if (!all) return false;
    *out = (table_chain){.own = start, .end = start};
    for (; out->ranks < team_size(); out->ranks++) {
        const table_stretch *next = &all[out->ranks];
        if (next->start != out->end.bytes || next->length.bytes == 0) break;
        if (out->ranks == team_rank()) out->own = out->end;
        out->end.bytes += next->length.bytes;
        out->end.lines += next->length.lines;
        out->end.rows += next->length.rows;
    }
    cli_free(all);
    return true;
}
