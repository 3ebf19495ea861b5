/*
 * An image comes a depth at a time, and is stored a line at a time, with depth fastest. So that no
 * large one is held, it is turned in blocks of lines. If it comes in pieces, each block's values
 * wait in the order of their coming, in the block's own place in the file, until the last is there.
 */
#ifdef PENTAD_HAVE_HDF5

#include "beamform/uff_data.h"

#include "arena.h"
#include "beamform/grids.h"
#include "formats/h5.h"

/* Each piece costs a write to every block, so they are few. */
enum { LEAST_BLOCK_VALUES = 1 << 19, MOST_BLOCKS = 64 };

struct uff_data {
    int width;      /* Floats in a value. */
    hid_t parts[2]; /* Real, and perhaps imaginary. */
    int64_t depths, lines, block_lines;
    int64_t taken;     /* Values, of all frames so far. */
    float *turned;     /* One part of a block. */
    float *waiting[2]; /* For pieces. A frame of one block waits here, and not in the file. */
};

typedef struct block {
    int part;
    int64_t first_line, lines;
} block;

/* ---- The datasets ---- */

/* MATLAB drops the leading axes of length 1, down to two. */
static void create_parts(uff_data *d, hid_t parent, const hsize_t shape[4])
{
    const int rank = shape[0] > 1 ? 4 : shape[1] > 1 ? 3 : 2;
    uff_dataset dataset = {"data", "single", H5T_IEEE_F32LE, rank, shape + 4 - rank};
    if (d->width == 1) {
        d->parts[0] = uff_create(parent, dataset);
        return;
    }
    const hid_t pair = h5_put_group(parent, "data");
    h5_put_text(pair, "class", "single");
    h5_put_text(pair, "name", "data");
    uff_put_flag(pair, "complex", true);
    for (int part = 0; part < 2; part++) {
        dataset.name = part ? "imag" : "real";
        d->parts[part] = uff_create(pair, dataset);
    }
    H5Gclose(pair);
}

static uff_data *create(hid_t parent, const uff_target *target, const hsize_t shape[4],
                        uff_data layout)
{
    uff_data *d = cli_alloc(1, sizeof *d);
    if (!d) return NULL;
    *d = layout;
    d->width = 1 + target->is_complex;
    create_parts(d, parent, shape);
    d->turned = cli_alloc(d->block_lines * d->depths, sizeof(float));
    return d->turned ? d : NULL;
}

uff_data *uff_data_of_echoes(hid_t parent, const uff_target *target, int64_t waves,
                             int64_t channels, int64_t samples)
{
    const hsize_t shape[] = {(hsize_t)target->frames, (hsize_t)waves, (hsize_t)channels,
                             (hsize_t)samples};
    const int64_t values = waves * channels * samples;
    return create(parent, target, shape,
                  (uff_data){.depths = 1, .lines = values, .block_lines = values});
}

uff_data *uff_data_of_images(hid_t parent, const uff_target *target,
                             const pentad_beamform_grid *grid)
{
    int64_t sides[3];
    grid_shape(grid, sides);
    const int64_t pixels = grid_pixels(grid);
    const int64_t depths = sides[0] < pixels ? sides[0] : 1; /* One line needs no turning. */
    const int64_t lines = pixels / depths;
    const int64_t blocks = smaller((pixels - 1) / LEAST_BLOCK_VALUES + 1, MOST_BLOCKS);
    const hsize_t shape[] = {(hsize_t)target->frames, 1, 1, (hsize_t)pixels};
    return create(
        parent, target, shape,
        (uff_data){.depths = depths, .lines = lines, .block_lines = (lines - 1) / blocks + 1});
}

int64_t uff_data_close(uff_data *d)
{
    for (int part = 0; part < d->width; part++) H5Dclose(d->parts[part]);
    return d->taken / (d->depths * d->lines);
}

/* ---- One block ---- */

static uff_run run_of(const uff_data *d, block b, int64_t first, int64_t count)
{
    return (uff_run){d->parts[b.part], d->taken / (d->depths * d->lines),
                     b.first_line * d->depths + first, count};
}

/* The block's lines are `line_step` floats apart in `from`, and its depths `depth_step`. */
static void write_turned(const uff_data *d, block b, const float *from, int64_t line_step,
                         int64_t depth_step)
{
    for (int64_t depth = 0; depth < d->depths; depth++)
        for (int64_t line = 0; line < b.lines; line++)
            d->turned[line * d->depths + depth] = from[depth * depth_step + line * line_step];
    uff_write_run(run_of(d, b, 0, b.lines * d->depths), H5T_NATIVE_FLOAT, d->turned);
}

/* How many of the first `count` values of a frame are the block's. */
static int64_t count_in_block(const uff_data *d, block b, int64_t count)
{
    const int64_t beyond = count % d->lines - b.first_line;
    return count / d->lines * b.lines + (beyond > 0 ? smaller(beyond, b.lines) : 0);
}

/* `from` has the block's part of the next `count` values. */
static void add_piece(const uff_data *d, block b, const float *from, int64_t count)
{
    const int64_t before = d->taken % (d->depths * d->lines), all = b.lines * d->depths;
    const int64_t first = count_in_block(d, b, before), end = count_in_block(d, b, before + count);
    if (first == end) return;

    float *waiting = d->waiting[b.part];
    for (int64_t k = first, depth = first / b.lines, line = first % b.lines; k < end; k++) {
        waiting[k] = from[(depth * d->lines + b.first_line + line - before) * d->width];
        if (++line == b.lines) line = 0, depth++;
    }
    const bool waits_in_file = b.lines < d->lines;
    if (waits_in_file && end < all)
        uff_write_run(run_of(d, b, first, end - first), H5T_NATIVE_FLOAT, waiting + first);
    if (end < all) return;
    if (waits_in_file && first > 0) uff_read_run(run_of(d, b, 0, first), H5T_NATIVE_FLOAT, waiting);
    write_turned(d, b, waiting, 1, b.lines);
}

/* ---- Frames ---- */

static bool make_room_to_wait(uff_data *d)
{
    if (d->waiting[0]) return true;
    const int64_t values = d->block_lines * d->depths;
    const int64_t apart = d->block_lines == d->lines ? values * (d->width - 1) : 0;
    d->waiting[0] = cli_alloc(apart + values, sizeof(float));
    if (d->waiting[0]) d->waiting[1] = d->waiting[0] + apart;
    return d->waiting[0] != NULL;
}

static bool add_to_frame(uff_data *d, pentad_array values)
{
    const int64_t count = values.shape[0];
    const bool is_whole = count == d->depths * d->lines;
    if (!is_whole && !make_room_to_wait(d)) return false;
    const cli_arena_mark mark = cli_mark();
    if (!cli_array_as(&values, d->width == 2 ? PENTAD_COMPLEX64 : PENTAD_FLOAT32, &values))
        return false;

    for (int part = 0; part < d->width; part++)
        for (int64_t line = 0; line < d->lines; line += d->block_lines) {
            const block b = {part, line, smaller(d->block_lines, d->lines - line)};
            const float *from = (const float *)values.data + part;
            if (is_whole)
                write_turned(d, b, from + line * d->width, d->width, d->lines * d->width);
            else
                add_piece(d, b, from, count);
        }
    d->taken += count;
    cli_release_to(mark);
    return true;
}

bool uff_data_append(uff_data *d, const pentad_array *values)
{
    for (pentad_array run = pixel_run(values); run.shape[0] > 0 && !h5_fault();)
        if (!add_to_frame(d, pixel_run_take(&run, d->taken, d->depths * d->lines))) return false;
    return true;
}

#endif
