/* Bodies to a file of any format, with notes on what that format cannot keep. */
#include <string.h>
#include <unistd.h>

#include "nbody/gadget.h"
#include "nbody/tipsy.h"
#include "output_formats.h"
#include "staged_file.h"

const option byte_order_options[] = {
    {.name = "byte-order",
     .kind = OPTION_CHOICE,
     .value = "big|little",
     .help = "of the Tipsy files that are written; big is Tipsy's \"standard\"",
     .preset = "big"},
    {0}};

void bodies_choose_byte_order(const cli_job *job, bodies *b)
{
    if (option_given(job->options, "byte-order"))
        b->is_little_endian = strcmp(option_text(job->options, "byte-order"), "little") == 0;
}

/* ---- Arrays and tables ---- */

static const char *const body_headings[] = {"m", "x", "y", "z", "vx", "vy", "vz"};

/* Whether the bodies are more than their seven columns and what a few options would restore. */
static bool is_detailed(const bodies *b)
{
    const body_range softening = bodies_softening(b);
    return b->is_converted || b->ids || b->types || bodies_have_units(b) ||
           softening.least != softening.most;
}

typedef struct body_table {
    table_column columns[BODY_COLUMNS + 3];
    table_content content;
} body_table;

static void add_column(body_table *t, const char *heading, pentad_array values)
{
    t->columns[t->content.column_count++] = (table_column){.heading = heading, .values = values};
}

static cli_content content_of(const bodies *b, body_table *t)
{
    t->content = (table_content){.columns = t->columns};
    for (int k = 0; k < BODY_COLUMNS; k++)
        add_column(t, body_headings[k], pentad_array_select(&b->all, 1, k));
    if (b->ids) add_column(t, "id", pentad_vector(b->ids, PENTAD_UINT64, b->count));
    if (b->types) add_column(t, "type", pentad_vector(b->types, PENTAD_INT32, b->count));
    if (b->softenings && is_detailed(b))
        add_column(t, "softening", pentad_vector(b->softenings, PENTAD_FLOAT64, b->count));
    return (cli_content){.array = &b->all, .table = &t->content};
}

static void note_plain_losses(unsigned format, const bodies *b)
{
    const bool is_array = format == FORMAT_ARRAY;
    const char *const losses[] = {
        is_array && b->ids ? "the ids" : NULL,
        is_array && b->types ? "the types" : NULL,
        (is_array || !is_detailed(b)) && bodies_softening(b).most > 0 ? "the softenings" : NULL,
        b->has_kernel && b->kernel == PENTAD_NBODY_KERNEL_SPLINE ? "the spline kernel" : NULL,
        b->gravity > 0 && b->gravity != 1 ? cli_format("G = %.12g", b->gravity) : NULL,
        bodies_have_units(b) ? "the units" : NULL,
        b->time != 0 && is_detailed(b) ? cli_format("the time %.12g", b->time) : NULL};
    const char *list = "";
    for (size_t k = 0; k < sizeof losses / sizeof *losses; k++)
        if (losses[k]) list = cli_joined(list, ", ", losses[k]);
    if (*list)
        report_note("%s leaves out %s; .hdf5 keeps everything", is_array ? ".npy" : "a table",
                    list);
}

/* ---- Any format ---- */

/* Once for each format, however many snapshots a run writes. */
static void note_losses(unsigned format, const bodies *b)
{
    static unsigned noted;
    if (noted & format) return;
    noted |= format;
    if (format == FORMAT_GADGET)
        gadget_note_losses(b);
    else if (format == FORMAT_TIPSY)
        tipsy_note_losses(b);
    else
        note_plain_losses(format, b);
}

static void note_side_ids(const char *name)
{
    const char *side = cli_format("%s.iord", name);
    if (access(side, F_OK) == 0)
        report_note("%s is older than %s, and readers may take the ids from it; remove it unless "
                    "it fits these bodies",
                    side, name);
}

bool bodies_check_fit(const char *name, const bodies *b)
{
    const file_format *format = file_format_of(name);
    return !format || format->kind != FORMAT_TIPSY || tipsy_check(name, b);
}

static bool write_stream(const char *path, const char *name, const file_format *format,
                         const bodies *b)
{
    FILE *stream = fopen(path, "we");
    if (!stream) return cannot_write(name);
    body_table columns;
    const cli_content content = content_of(b, &columns);
    bool ok = format->kind == FORMAT_TIPSY ? tipsy_write(stream, name, b)
                                           : format->write(stream, &content);
    if (fflush(stream) != 0 || ferror(stream)) ok = cannot_write(name);
    return fclose(stream) == 0 ? ok : cannot_write(name);
}

bool bodies_write_file(const cli_job *job, const char *path, const char *name, const bodies *b)
{
    const file_format *format = file_format_of(name);
    if (!format || !(format->kind & BODY_FORMATS))
        return cli_fail_usage("%s: %s cannot write bodies in a file of that kind", name,
                              job->command->verb);
    const cli_arena_mark mark = cli_mark();
    const bool ok = format->kind == FORMAT_GADGET ? gadget_write(path, name, b)
                                                  : write_stream(path, name, format, b);
    if (ok) note_losses(format->kind, b);
    if (ok && format->kind == FORMAT_TIPSY) note_side_ids(name);
    cli_release_to(mark);
    return ok;
}

static bool deliver_snapshots(cli_job *job, unsigned format, const bodies *b)
{
    for (job_path file; (file = job_take_path(job, "bodies", format)).path;)
        if (!bodies_write_file(job, file.path, file.name, b) || !job_finish_path(job, file))
            return false;
    return true;
}

/* The format that keeps everything goes first, and the one that can refuse a value last. */
bool bodies_deliver(cli_job *job, const bodies *b)
{
    job_name_columns(job, "bodies", body_headings);
    if (!job_wants(job, "bodies", BODY_FORMATS)) {
        report_first_rows(&b->all, body_headings);
        return true;
    }
    if (!deliver_snapshots(job, FORMAT_GADGET, b)) return false;
    if (job_wants_file(job, "bodies", FORMAT_ARRAY)) note_losses(FORMAT_ARRAY, b);
    if (job_wants(job, "bodies", FORMAT_TABLE)) note_losses(FORMAT_TABLE, b);

    body_table columns;
    const cli_content content = content_of(b, &columns);
    return job_write(job, "bodies", &content) && deliver_snapshots(job, FORMAT_TIPSY, b) &&
           cli_exit_status() != CLI_EXIT_FAILED;
}
