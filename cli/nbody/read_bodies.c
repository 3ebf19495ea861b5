/* Bodies from any file: its contents choose the reader, and the values are checked here. */
#include <math.h>
#include <string.h>

#include "formats/h5.h"
#include "formats/npy.h"
#include "job.h"
#include "nbody/body_table.h"
#include "nbody/checkpoint_reader.h"
#include "nbody/gadget.h"
#include "nbody/gadget_header.h"
#include "nbody/layout.h"
#include "nbody/tipsy.h"

/* `t` is NULL unless the file is a table. */
static bool check_value(const table *t, const bodies *b, int64_t row, int value, double x)
{
    const bool is_size = value == BODY_M || value == BODY_SOFTENING;
    if (isfinite(x) && (!is_size || x >= 0)) return true;
    if (isfinite(x))
        return cli_fail("%s: %s: the %s is negative (%g); %s are 0 or more", b->name,
                        row_place(t, row), body_value_name(value), x,
                        value == BODY_M ? "masses" : "softenings");
    return cli_fail("%s: %s: the %s%s is %s; correct or remove that body", b->name,
                    row_place(t, row),
                    is_size           ? ""
                    : value < BODY_VX ? "position "
                                      : "velocity ",
                    body_value_name(value), isnan(x) ? "NaN" : "infinite");
}

static bool check_values(const table *t, const bodies *b)
{
    for (int64_t row = 0; row < b->count; row++) {
        for (int value = 0; value < BODY_COLUMNS; value++)
            if (!check_value(t, b, row, value, b->rows[row][value])) return false;
        if (b->softenings && !check_value(t, b, row, BODY_SOFTENING, b->softenings[row]))
            return false;
    }
    return isfinite(b->time) ||
           cli_fail("%s: its time is %g; the file is damaged", b->name, b->time);
}

static bool read_array(const cli_job *job, const input_file *file, bodies *out)
{
    pentad_array array;
    if (!npy_read(file, &array)) return false;
    if (pentad_type_is_complex(array.type))
        return cli_fail("%s: holds %s values; bodies need real ones", file->name,
                        pentad_type_name(array.type));
    if (array.rank != 2 || array.shape[1] != BODY_COLUMNS)
        return cli_fail("%s: has shape %s; use (n, 7), a row of m x y z vx vy vz for each body",
                        file->name, cli_shape_text(&array));
    if (!bodies_alloc(array.shape[0], 3, out)) return false;
    out->format = "NumPy array";
    return cli_check(pentad_array_copy(job->ctx, &array, &out->all), file->name);
}

/* Its first record, which Fortran's lengths enclose, is a header of 256 bytes or the label HEAD. */
static bool is_gadget_binary(const input_file *file)
{
    enum { MARK = 4, HEADER = 256 };

    if (file->size < MARK + HEADER + MARK) return false;
    const uint8_t *bytes = file->bytes;
    uint32_t length;
    memcpy(&length, bytes, sizeof length);
    if (length == HEADER || __builtin_bswap32(length) == HEADER)
        return memcmp(bytes, bytes + MARK + HEADER, MARK) == 0;
    return (length == 8 || __builtin_bswap32(length) == 8) && memcmp(bytes + MARK, "HEAD", 4) == 0;
}

static bool read_gadget(const cli_job *job, const input_file *file, bodies *out)
{
    if (!gadget_read(file, out)) return false;
    out->format = "GADGET HDF5";
    if (out->gravity == 0 && !option_given(job->options, "G"))
        report_note("%s has neither units nor G; for GADGET's usual kpc, km/s and 1e10 solar "
                    "masses, give --G 43018.7",
                    file->name);
    return true;
}

/*
 * Each rank loads it alone, since its run may be of a kind that is not distributed. All then take
 * the leader's state, which another back end might round otherwise.
 */
static bool read_checkpoint(const cli_job *job, const input_file *file, bodies *out)
{
    const pentad_backend backend = (pentad_backend)option_choice(job->options, "backend");
    pentad_context *ctx = team_size() > 1 ? job_context(job, backend) : job->ctx;
    return ctx && checkpoint_read_bodies(ctx, file, out) &&
           team_broadcast(0, out->rows, (size_t)out->count * sizeof *out->rows);
}

/* Sets `*t` if the file is a table. */
static bool read_file(const cli_job *job, const input_file *file, bool expect_com4521,
                      const table **t, bodies *out)
{
    if (checkpoint_matches(file)) return read_checkpoint(job, file, out);
    if (h5_matches(file)) return read_gadget(job, file, out);
    if (is_gadget_binary(file))
        return cli_fail("%s: is in GADGET's older binary format; have the code write HDF5, with "
                        "SnapFormat 3",
                        file->name);
    if (tipsy_matches(file)) return tipsy_read(file, out);
    if (npy_matches(file)) return read_array(job, file, out);
    *t = body_table_read(job, file, expect_com4521, out);
    return *t;
}

static bool peek_time(const input_file *file, double *time)
{
    if (h5_matches(file)) {
        tree_node root;
        if (!h5_open(file, &root)) return false;
        *time = gadget_header_number(root, "Time", *time);
    } else if (tipsy_matches(file)) {
        *time = tipsy_time(file);
    }
    return tree_is_sound();
}

bool bodies_peek_time(const char *path, double *time)
{
    struct stat status;
    if (stat(path, &status) != 0 || status.st_size == 0) return true;
    const cli_arena_mark mark = cli_mark();
    input_file file;
    const bool ok = input_open(path, &file) && peek_time(&file, time);
    cli_release_to(mark);
    return ok;
}

bool bodies_read(const cli_job *job, bool expect_com4521, bodies *out)
{
    input_file file;
    const table *t = NULL;
    if (!input_open(option_operand(job->options, 0), &file) ||
        !read_file(job, &file, expect_com4521, &t, out))
        return false;
    out->name = file.name;
    if (!check_values(t, out)) return false;
    if (!t && out->types && out->types[0] == BODY_GAS) /* Snapshots hold their gas first. */
        report_note("%s: its gas is taken as collisionless, and feels only gravity", file.name);
    input_release_pages(&file);
    bodies_choose_byte_order(job, out);

    bool is_flat = true;
    for (int64_t row = 0; row < out->count && is_flat; row++)
        is_flat = out->rows[row][BODY_Z] == 0 && out->rows[row][BODY_VZ] == 0;
    if (is_flat) bodies_set_dimensions(out, 2);
    return true;
}
