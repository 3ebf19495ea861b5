/* Grids from files and back, in a slab for each rank. */
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "formats/element.h"
#include "formats/npy.h"
#include "laplace.h"

/* ---- Reading ---- */

static bool check_layout(const char *name, const pentad_array *cells)
{
    if (pentad_type_is_complex(cells->type))
        return cli_fail("%s: holds %s values; a grid is real, so save each part by itself", name,
                        pentad_type_name(cells->type));
    if (cells->rank != 1 && cells->rank != 2)
        return cli_fail("%s: has shape %s; a grid has two axes, rows and columns", name,
                        cli_shape_text(cells));
    return pentad_array_count(cells) > 0 ||
           cli_fail("%s: has shape %s; a grid needs at least one cell", name,
                    cli_shape_text(cells));
}

static bool read_array(const input_file *file, grid_file *out)
{
    tree_node node;
    if (!npy_open(file, &node) || !check_layout(file->name, &node.layout)) return false;
    out->is_vector = node.layout.rank == 1;
    out->rows = out->is_vector ? 1 : node.layout.shape[0];
    out->columns = node.layout.shape[node.layout.rank - 1];
    const team_share own = team_share_of(out->rows, team_rank());
    if (!out->is_vector) return npy_read_rows(file, own.first, own.count, &out->slab);

    report_note("%s has one axis, taken as one row", file->name);
    if (!npy_read_rows(file, 0, own.count * out->columns, &out->slab)) return false;
    out->slab = pentad_matrix(out->slab.data, out->slab.type, own.count, out->columns);
    return true;
}

static bool read_table(const input_file *file, pentad_type precision, grid_file *out)
{
    const table *t = table_read(file, &(table_hints){.keep_inner_empty_rows = true});
    pentad_array whole;
    if (!t || !table_matrix(t, &whole)) return false;
    if (table_has_header(t)) report_note("%s: the header was taken as labels", file->name);

    /* The library would find these too, but cannot name the line. */
    const double *cells = whole.data;
    const int64_t rows = table_rows(t), columns = table_columns(t);
    const double limit = (precision == PENTAD_FLOAT32 ? FLT_MAX : DBL_MAX) / 4;
    for (int64_t k = 0; k < rows * columns; k++) {
        if (fabs(cells[k]) <= limit) continue;
        const char *place = cli_format("%s: line %" PRId64 ", column %" PRId64, file->name,
                                       table_line(t, k / columns), k % columns + 1);
        if (isfinite(cells[k]))
            return cli_fail("%s: the cell is too large to sweep; keep magnitudes within %.4g",
                            place, limit);
        return cli_fail("%s: the cell is %s; give every cell a finite value", place,
                        isnan(cells[k]) ? "NaN" : "infinite");
    }
    const team_share own = team_share_of(rows, team_rank());
    out->rows = rows;
    out->columns = columns;
    out->slab = pentad_array_slice(&whole, 0, own.first, own.count);
    return true;
}

bool grid_read(const char *path, pentad_type precision, grid_file *out)
{
    input_file file;
    if (!input_open(path, &file)) return false;
    *out = (grid_file){.name = file.name};
    return npy_matches(&file) ? read_array(&file, out) : read_table(&file, precision, out);
}

value_range grid_range(const pentad_array *grid)
{
    const int64_t count = pentad_array_count(grid);
    value_range range = {INFINITY, -INFINITY};
    for (int64_t k = 0; k < count; k++) {
        const double value = element_real(grid, k);
        if (value < range.least) range.least = value;
        if (value > range.most) range.most = value;
    }
    return range;
}

/* ---- Writing ---- */

enum { PIECE_BYTES = 1 << 20 };

figure grid_figure(const grid_file *grid, const char *title)
{
    return (figure){.title = title,
                    .x = {.label = "column", -0.5, (double)grid->columns - 0.5},
                    .y = {.label = "row", -0.5, (double)grid->rows - 0.5},
                    .value = {.label = "value"},
                    .colors = FIGURE_INFERNO,
                    .y_down = true};
}

pentad_array grid_outline(const grid_file *grid, pentad_type type)
{
    return grid->is_vector ? pentad_vector(NULL, type, grid->columns)
                           : pentad_matrix(NULL, type, grid->rows, grid->columns);
}

/* A vector is saved as a column. */
static bool append_rows(cli_job *job, const grid_file *grid, const pentad_array *rows)
{
    const pentad_array saved =
        grid->is_vector ? pentad_vector(rows->data, rows->type, pentad_array_count(rows)) : *rows;
    const cli_content part = {.array = &saved};
    return job_append(job, "grid", FORMAT_ARRAY, &part) &&
           job_append(job, "grid", FORMAT_TABLE, &part);
}

static size_t bytes_of(const pentad_array *rows)
{
    return (size_t)pentad_array_count(rows) * pentad_type_size(rows->type);
}

/* The slab of `rank` goes to the files through `room`, which is the leader's, a piece at a time. */
static bool relay_slab(cli_job *job, const grid_file *grid, int rank, const pentad_array *slab,
                       const pentad_array *room)
{
    const int64_t rows = team_share_of(grid->rows, rank).count, most = room->shape[0];
    bool ok = true;
    for (int64_t first = 0; ok && first < rows; first += most) {
        const int64_t count = rows - first < most ? rows - first : most;
        const pentad_array piece = team_leads() ? pentad_array_slice(room, 0, 0, count)
                                                : pentad_array_slice(slab, 0, first, count);
        ok = team_leads() ? team_receive(rank, piece.data, bytes_of(&piece)) &&
                                append_rows(job, grid, &piece)
                          : team_send(0, piece.data, bytes_of(&piece));
    }
    return ok;
}

static bool write_values(cli_job *job, const grid_file *grid, const pentad_array *slab)
{
    const int64_t row_bytes = grid->columns * (int64_t)pentad_type_size(slab->type);
    pentad_array room = pentad_matrix(NULL, slab->type, PIECE_BYTES / row_bytes + 1, grid->columns);
    if (!team_leads()) return relay_slab(job, grid, team_rank(), slab, &room);

    const pentad_array outline = grid_outline(grid, slab->type);
    bool ok = (team_size() == 1 || cli_array(room.type, 2, room.shape, &room)) &&
              job_start_array(job, "grid", &outline) && append_rows(job, grid, slab);
    for (int rank = 1; ok && rank < team_size(); rank++)
        ok = relay_slab(job, grid, rank, slab, &room);
    return ok && job_end_appending(job, "grid", &outline);
}

/* Only the leader's `whole` is that. */
static bool gather_slabs(const grid_file *grid, const pentad_array *slab, pentad_array *whole)
{
    *whole = *slab;
    if (!team_leads()) return team_send(0, slab->data, bytes_of(slab));
    if (team_size() == 1) return true;

    if (!cli_array(slab->type, 2, (int64_t[]){grid->rows, grid->columns}, whole)) return false;
    memcpy(whole->data, slab->data, bytes_of(slab));
    for (int rank = 1; rank < team_size(); rank++) {
        const team_share share = team_share_of(grid->rows, rank);
        const pentad_array part = pentad_array_slice(whole, 0, share.first, share.count);
        if (!team_receive(rank, part.data, bytes_of(&part))) return false;
    }
    return true;
}

bool grid_write(cli_job *job, const grid_file *grid, const pentad_array *slab, figure picture)
{
    if (job_wants(job, "grid", FORMAT_ARRAY | FORMAT_TABLE) && !write_values(job, grid, slab))
        return false;
    if (!job_wants(job, "grid", FORMAT_PICTURE)) return true;
    const cli_arena_mark mark = cli_mark();
    const bool ok = gather_slabs(grid, slab, &picture.image) &&
                    job_write_as(job, "grid", FORMAT_PICTURE, &(cli_content){.figure = &picture});
    cli_release_to(mark);
    return ok;
}
