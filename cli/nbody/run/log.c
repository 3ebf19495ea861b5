#include "nbody/run/log.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "output_formats.h"
#include "staged_file.h"

/* ---- The file ---- */

static void close_log(void *log)
{
    close(((run_log *)log)->descriptor);
}

static bool begins_as_recorded(const run_log *log)
{
    uint8_t block[1 << 16];
    uLong checksum = 0;
    for (int64_t at = 0; at < log->length;) {
        const size_t left = (size_t)(log->length - at);
        const ssize_t got =
            pread(log->descriptor, block, left < sizeof block ? left : sizeof block, at);
        if (got <= 0) return false;
        checksum = crc32_z(checksum, block, (size_t)got);
        at += got;
    }
    return (int64_t)checksum == log->checksum;
}

bool log_read_opening(const char *path, log_opening *out)
{
    char text[4096] = {0}; /* Far more than a header and a row. */
    *out = (log_opening){.is_empty = true};
    FILE *stream = fopen(path, "re");
    if (!stream)
        return errno == ENOENT || cli_fail("%s: cannot be read: %s", path, strerror(errno));
    out->is_empty = fread(text, 1, sizeof text - 1, stream) == 0;
    fclose(stream);

    const char *row = strchr(text, '\n');
    if (!row || strncmp(text, "time", 4) != 0 || strncmp(text + 5, "steps", 5) != 0) return true;
    char *end;
    out->first_time = strtod(row, &end);
    const char *next_row = strchr(end, '\n');
    if (end != row) out->rows = next_row && next_row[1] ? 2 : 1;
    return true;
}

static bool can_start_afresh(const char *path, double time)
{
    log_opening opening;
    return log_read_opening(path, &opening) &&
           (opening.is_empty || (opening.rows > 0 && opening.first_time == time));
}

bool log_open(run_log *log, double next_time)
{
    if (!log->path) return true;
    if (log->length > 0 && access(log->path, F_OK) != 0) {
        report_note("%s is gone, so a new log starts at the checkpoint's time", log->path);
        log->length = log->checksum = 0;
    }
    log->descriptor = open(log->path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (log->descriptor < 0) return cannot_write(log->path);
    if (!cli_defer(close_log, log)) return false;
    if (!(log->length > 0 ? begins_as_recorded(log) : can_start_afresh(log->path, next_time)))
        return cli_fail("%s: is not the log that the checkpoint counts on; restore that, or move "
                        "this away to start a new one",
                        log->path);
    return ftruncate(log->descriptor, log->length) == 0 || cannot_write(log->path);
}

static bool append_text(run_log *log, const char *text, size_t size)
{
    for (size_t done = 0; done < size;) {
        const ssize_t put =
            pwrite(log->descriptor, text + done, size - done, log->length + (int64_t)done);
        if (put < 0) {
            const int cause = errno;
            if (ftruncate(log->descriptor, log->length) == 0) errno = cause;
            return cannot_write(log->path);
        }
        done += (size_t)put;
    }
    log->length += (int64_t)size;
    log->checksum = (int64_t)crc32_z((uLong)log->checksum, (const uint8_t *)text, size);
    return true;
}

bool log_sync(const run_log *log)
{
    return !log->path || (fsync(log->descriptor) == 0 && sync_folder_of(log->path)) ||
           cannot_write(log->path);
}

/* ---- A row ---- */

static const double mass_fractions[] = {0.01, 0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.99};

enum { RADII = sizeof mass_fractions / sizeof *mass_fractions, COLUMNS = 13 + RADII };

typedef struct log_row {
    bool has_header;
    int count;
    double values[COLUMNS];
    table_column columns[COLUMNS];
} log_row;

static table_column *add_cell(log_row *row, const char *heading, double value)
{
    row->values[row->count] = value;
    row->columns[row->count] =
        (table_column){.heading = row->has_header ? heading : NULL,
                       .values = pentad_vector(&row->values[row->count], PENTAD_FLOAT64, 1)};
    return &row->columns[row->count++];
}

static bool add_measures(log_row *row, pentad_context *ctx, const bodies *b, energy e)
{
    pentad_nbody_totals totals;
    double radii[RADII] = {0};
    pentad_status status = pentad_nbody_measure(ctx, &b->positions, &b->velocities, &b->masses,
                                                &totals, sizeof totals);
    if (status == PENTAD_OK)
        status = pentad_nbody_lagrangian_radii(ctx, &b->positions, &b->masses,
                                               totals.center_of_mass, mass_fractions, RADII, radii);
    if (!cli_check(status, b->name)) return false;

    for (int axis = 0; axis < 3; axis++)
        add_cell(row, cli_format("p%c", "xyz"[axis]), totals.momentum[axis]);
    for (int axis = 0; axis < 3; axis++)
        add_cell(row, cli_format("l%c", "xyz"[axis]), totals.angular_momentum[axis]);
    add_cell(row, "virial_ratio",
             e.potential == 0 ? NAN : totals.internal_kinetic_energy / -e.potential);
    for (int k = 0; k < RADII; k++)
        add_cell(row, cli_format("r%02.0f", 100 * mass_fractions[k]), radii[k]);
    return true;
}

static bool append_row(run_log *log, const log_row *row)
{
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    if (!stream) return cannot_write(log->path);
    const table_content cells = {.columns = row->columns, .column_count = row->count};
    const bool is_made = file_format_of(log->path)->write(stream, &(cli_content){.table = &cells});
    const bool ok =
        (fclose(stream) == 0 || cannot_write(log->path)) && is_made && append_text(log, text, size);
    free(text);
    return ok;
}

bool log_append(run_log *log, pentad_context *ctx, const bodies *b, int64_t steps, energy e,
                double energy_error)
{
    log_row row = {.has_header = log->length == 0};
    add_cell(&row, "time", b->time);
    add_cell(&row, "steps", 0)->values = pentad_vector(&steps, PENTAD_INT64, 1);
    add_cell(&row, "energy", e.kinetic + e.potential);
    add_cell(&row, "kinetic_energy", e.kinetic);
    add_cell(&row, "potential_energy", e.potential);
    add_cell(&row, "energy_error", energy_error);
    return add_measures(&row, ctx, b, e) && append_row(log, &row);
}
